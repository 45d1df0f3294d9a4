(** * Bernstein's inequality

    A sum of independent centred terms, each at most 1, has a moment generating function below
    that of a centred Poisson variable with the same variance. Chernoff's bound turns any such
    comparison into Bernstein's tail, so the same step also serves Bousquet's inequality. *)

Require Export Draws BennettFunction.

(** For positive rates, f has the moment generating function of a centred Poisson variable with
    the variance v, or less. *)
Definition sub_poisson {A} (avg : (A -> R) -> R) (f : A -> R) (v : R) : Prop :=
  forall lambda, 0 <= lambda -> avg (fun a => exp (lambda * f a)) <= exp (v * bennett lambda).

(** On Y, f has the mean 0, the upper limit 1, and a variance of at most v. *)
Record is_bernstein_term (size : nat) (p : Law) (v : R) (f : nat -> R) : Prop := {
  term_centred : expect size p f = 0;
  term_at_most_one : forall x, (x < size)%nat -> f x <= 1;
  term_variance : expect size p (fun x => f x ^ 2) <= v
}.

Lemma term_sub_poisson {size p} v f :
  is_law size p -> is_bernstein_term size p v f -> sub_poisson (expect size p) f v.
Proof.
  intros Hlaw [Hcentred Hlimit Hvariance] lambda Hlambda.
  pose proof (expect_is_average Hlaw) as Havg.
  apply Rle_trans with (expect size p (fun x => 1 + lambda * f x + bennett lambda * f x ^ 2)).
  - apply (average_le Havg). intros x [Hx _].
    pose proof (bennett_below_square lambda (f x) Hlambda (Hlimit x Hx)). unfold bennett in *. lra.
  - rewrite !(average_plus Havg), !(average_scale Havg), (average_const Havg), Hcentred.
    pose proof (exp_ineq1_le (v * bennett lambda)). pose proof (bennett_nonneg lambda). nra.
Qed.

Lemma total_sub_poisson {size p} count v f :
  is_law size p -> is_bernstein_term size p v f ->
  sub_poisson (draws size p count) (fun ys => total ys f) (INR count * v).
Proof.
  intros Hlaw Hterm lambda Hlambda.
  rewrite (draws_ext _ _ _ _ (fun ys => product ys (fun x => exp (lambda * f x))))
    by (intros; now rewrite <- total_scale, exp_total).
  rewrite draws_product, Rmult_assoc.
  replace (exp (INR count * _)) with (exp (v * bennett lambda) ^ count)
    by (rewrite <- Rpower_pow by apply exp_pos; unfold Rpower; now rewrite ln_exp).
  apply pow_incr. split.
  - apply (average_at_least (expect_is_average Hlaw)). intros. left. apply exp_pos.
  - now apply term_sub_poisson.
Qed.

Lemma sub_poisson_weaken {A possible avg} (f g : A -> R) v w :
  is_average possible avg -> sub_poisson avg f v ->
  (forall a, possible a -> g a <= f a) -> v <= w -> sub_poisson avg g w.
Proof.
  intros Havg Hpoisson Hgf Hvw lambda Hlambda.
  eapply Rle_trans; [|eapply Rle_trans; [exact (Hpoisson lambda Hlambda)|]].
  - apply (average_le Havg). intros a Ha. apply exp_le, Rmult_le_compat_l; auto.
  - apply exp_le, Rmult_le_compat_r; [apply bennett_nonneg | exact Hvw].
Qed.

Lemma sub_poisson_tail {A possible avg} (f : A -> R) sd r :
  is_average possible avg -> sub_poisson avg f (sd ^ 2) -> 0 <= sd -> 0 < r ->
  chance avg (fun a => r * sd + r ^ 2 / 6 <= f a) <= exp (- r ^ 2 / 2).
Proof.
  intros Havg Hpoisson Hsd Hr.
  set (lambda := r / (sd + r / 3)).
  assert (Hlambda : 0 <= lambda) by (left; apply Rdiv_lt_0_compat; lra).
  eapply Rle_trans; [exact (chernoff_bound Havg f _ lambda Hlambda)|].
  eapply Rle_trans; [apply Rmult_le_compat_l; [left; apply exp_pos | now apply Hpoisson]|].
  rewrite <- exp_plus. apply exp_le.
  (* At this rate, Bernstein's bound on Bennett's function makes the exponent exactly -r^2/2. *)
  set (weight := sd * (sd + r / 3) / 3).
  replace (sd ^ 2 * bennett lambda) with (weight * ((3 - lambda) * bennett lambda))
    by (unfold weight, lambda; field; lra).
  replace (- r ^ 2 / 2) with (- lambda * (r * sd + r ^ 2 / 6) + weight * (3 * lambda ^ 2 / 2))
    by (unfold weight, lambda; field; lra).
  apply Rplus_le_compat_l, Rmult_le_compat_l; [unfold weight; nra|].
  now apply bennett_below_bernstein.
Qed.

(** The same tail for a mean of N terms with the upper limit 2 and the variance v. *)
Lemma bernstein_tail {A possible avg} (f : A -> R) N v r :
  is_average possible avg -> sub_poisson avg (fun a => N / 2 * f a) (N * (v / 4)) ->
  0 < N -> 0 <= v -> 0 < r ->
  chance avg (fun a => r * sqrt (v / N) + r ^ 2 / (3 * N) <= f a) <= exp (- r ^ 2 / 2).
Proof.
  intros Havg Hpoisson HN Hv Hr.
  assert (Hratio : 0 <= v / N) by (apply Rmult_le_pos; [|left; apply Rinv_0_lt_compat]; lra).
  set (sd := N / 2 * sqrt (v / N)).
  replace (N * (v / 4)) with (sd ^ 2) in Hpoisson
    by (unfold sd; rewrite Rpow_mult_distr, pow2_sqrt by exact Hratio; field; lra).
  assert (Hsd : 0 <= sd) by (apply Rmult_le_pos; [lra | apply sqrt_pos]).
  eapply Rle_trans; [|exact (sub_poisson_tail _ sd r Havg Hpoisson Hsd Hr)].
  apply (chance_le Havg). intros a _ Hlarge.
  replace (r * sd + r ^ 2 / 6) with (N / 2 * (r * sqrt (v / N) + r ^ 2 / (3 * N)))
    by (unfold sd; field; lra).
  apply Rmult_le_compat_l; lra.
Qed.
