(** * How far a sample mean deviates, from above and from below

    The counterexamples need two estimates. Chebyshev's inequality shows that a mean over many
    references is close to its expectation. The second and fourth moments show that a sum of
    independent centred terms still deviates by half of its standard deviation on average. *)

Require Export Draws.

Section Chebyshev.
Context {size : nat} {p : Law} (Hlaw : is_law size p).
Variables (m n : nat) (margin : R).
Hypotheses (Hn : (0 < n)%nat) (Hmargin : 0 < margin).

Lemma excess_chebyshev f : (forall x, (x < size)%nat -> 0 <= f x <= 1) ->
  chance (sample size p m n) (fun ys => margin <= Rabs (excess size p f ys))
  <= noise m n ^ 2 / margin ^ 2.
Proof.
  intros Hrange.
  pose proof (sample_is_average m n Hlaw) as Hsample.
  pose proof (expect_is_average Hlaw) as Hexpect.
  assert (Hmean : 0 <= expect size p f <= 1).
  { split; [apply (average_at_least Hexpect) | apply (average_at_most Hexpect)];
      intros x [Hx _]; apply Hrange, Hx. }
  assert (Hvariance : expect size p (fun x => (f x - expect size p f) ^ 2) <= 1).
  { apply (average_at_most Hexpect). intros x [Hx _]. specialize (Hrange x Hx). nra. }
  apply Rle_trans with
    (chance (sample size p m n) (fun ys => margin ^ 2 <= excess size p f ys ^ 2)).
  { apply (chance_le Hsample). intros ys _ Hfar. rewrite <- (pow2_abs (excess _ _ _ _)). nra. }
  eapply Rle_trans; [apply (markov Hsample); [nra | intros; apply pow2_ge_0] |].
  apply Rmult_le_compat_r; [left; apply Rinv_0_lt_compat; nra |].
  eapply Rle_trans; [apply (excess_variance m n f Hlaw Hn) |].
  pose proof (pow2_ge_0 (noise m n)). nra.
Qed.

(** Some hypothesis has a sample mean utility that is [margin] or more from its expectation. *)
Definition some_mean_strays (v : Utility) (ys : list nat) : Prop :=
  exists y, (y < size)%nat /\ margin <= Rabs (excess size p (v y) ys).

Lemma some_mean_strays_rarely v : in_unit_range size v ->
  chance (sample size p m n) (some_mean_strays v) <= INR size * (noise m n ^ 2 / margin ^ 2).
Proof.
  intros Hrange.
  eapply Rle_trans; [apply (union_bound (sample_is_average m n Hlaw)) |].
  rewrite <- sum_const. apply sum_le. intros y Hy.
  apply excess_chebyshev. intros x Hx. now apply Hrange.
Qed.

End Chebyshev.
Arguments some_mean_strays : clear implicits.

(** This quartic lies below the absolute value, and touches it at 0 and at s and -s. *)
Lemma quartic_below_abs s x : 0 <= s -> 3 * s ^ 2 * x ^ 2 - x ^ 4 <= 2 * s ^ 3 * Rabs x.
Proof.
  intros Hs. replace (x ^ 4) with ((x ^ 2) ^ 2) by ring. rewrite <- (pow2_abs x).
  pose proof (Rabs_pos x) as Habs.
  enough (0 <= Rabs x * (Rabs x + 2 * s) * (Rabs x - s) ^ 2) by lra.
  apply Rmult_le_pos; [nra | apply pow2_ge_0].
Qed.

Section CentredSum.
Context {size : nat} {p : Law} (Hlaw : is_law size p).
Variables (f : nat -> R) (v : R).
Hypotheses (Hcentred : expect size p f = 0) (Hvariance : expect size p (fun x => f x ^ 2) = v).
Hypothesis Hbounded : forall x, -1 <= f x <= 1.

Local Notation moment k count := (draws size p count (fun ys => total ys f ^ k)).

Local Lemma quartic_average {A possible avg} (g : A -> R) a b c e k : is_average possible avg ->
  avg (fun x => a * g x ^ 4 + b * g x ^ 3 + c * g x ^ 2 + e * g x + k) =
  a * avg (fun x => g x ^ 4) + b * avg (fun x => g x ^ 3) + c * avg (fun x => g x ^ 2) +
  e * avg g + k.
Proof. intros H. now rewrite !(average_plus H), !(average_scale H), (average_const H). Qed.

(** The effect of one more draw on the mean of a polynomial a x^4 + c x^2 + e x of the sum. *)
Local Lemma centred_sum_step count a c e : draws size p count (fun ys => total ys f) = 0 ->
  draws size p (S count) (fun ys => a * total ys f ^ 4 + c * total ys f ^ 2 + e * total ys f) =
  a * (moment 4 count + 6 * v * moment 2 count + expect size p (fun x => f x ^ 4)) +
  c * (moment 2 count + v).
Proof.
  intros Hfirst. cbn [draws].
  pose proof (draws_is_average count Hlaw) as Hdraws.
  pose proof (expect_is_average Hlaw) as Hexpect.
  rewrite (average_ext Hexpect _ (fun x =>
    a * f x ^ 4 + 0 * f x ^ 3 + (6 * a * moment 2 count + c) * f x ^ 2 +
    (4 * a * moment 3 count + e) * f x + (a * moment 4 count + c * moment 2 count))).
  { rewrite (quartic_average _ _ _ _ _ _ Hexpect), Hcentred, Hvariance. ring. }
  intros x _.
  rewrite (average_ext Hdraws _ (fun ys =>
    a * total ys f ^ 4 + 4 * a * f x * total ys f ^ 3 + (6 * a * f x ^ 2 + c) * total ys f ^ 2 +
    (4 * a * f x ^ 3 + 2 * c * f x + e) * total ys f + (a * f x ^ 4 + c * f x ^ 2 + e * f x))).
  - rewrite (quartic_average (fun ys => total ys f) _ _ _ _ _ Hdraws), Hfirst. ring.
  - intros ys _. change (total (x :: ys) f) with (f x + total ys f). ring.
Qed.

Lemma centred_sum_moments count :
  draws size p count (fun ys => total ys f) = 0 /\ moment 2 count = INR count * v /\
  moment 4 count <= 3 * (INR count * v) ^ 2 + INR count * v.
Proof.
  induction count as [| count (Hfirst & Hsecond & Hfourth)]; [cbn; lra |].
  assert (Hone : expect size p (fun x => f x ^ 4) <= v).
  { rewrite <- Hvariance. apply (average_le (expect_is_average Hlaw)). intros x _.
    assert (0 <= f x ^ 2 <= 1) by (specialize (Hbounded x); nra). nra. }
  pose proof (fun a c e => centred_sum_step count a c e Hfirst) as Hstep.
  pose proof (draws_is_average (S count) Hlaw) as Hdraws.
  assert (Hnext := conj (Hstep 1 0 0) (conj (Hstep 0 1 0) (Hstep 0 0 1))).
  rewrite !(average_plus Hdraws), !(average_scale Hdraws), Hsecond in Hnext.
  rewrite S_INR. pose proof (pow2_ge_0 v). lra.
Qed.

Lemma centred_sum_deviates count : 1 <= INR count * v ->
  sqrt (INR count * v) / 2 <= draws size p count (fun ys => Rabs (total ys f)).
Proof.
  intros Hlarge. destruct (centred_sum_moments count) as (_ & Hsecond & Hfourth).
  pose proof (draws_is_average count Hlaw) as Hdraws.
  assert (Hpositive : 0 < sqrt (INR count * v)) by (apply sqrt_lt_R0; lra).
  pose proof (pow2_sqrt (INR count * v) ltac:(lra)) as Hsquare.
  set (s := sqrt (INR count * v)) in *. rewrite <- Hsquare in *.
  pose proof (average_le Hdraws _ _
    (fun ys _ => quartic_below_abs (2 * s) (total ys f) ltac:(lra))) as Hquartic.
  rewrite (average_minus Hdraws), !(average_scale Hdraws), Hsecond in Hquartic.
  assert (s ^ 2 <= s ^ 2 * s ^ 2).
  { rewrite <- (Rmult_1_r (s ^ 2)) at 1. apply Rmult_le_compat_l; lra. }
  apply Rmult_le_reg_l with (s ^ 3); [now apply pow_lt | lra].
Qed.

End CentredSum.
