(** * Bousquet's inequality

    Let Z be the largest of finitely many sums over the same independent draws, whose terms are
    centred, at most 1, and of variance at most v. Then Z - EZ obeys Bennett's bound for the
    variance n v + 2 EZ. The proof is the entropy method. Leaving out one draw bounds the entropy
    of e^(lambda Z) in that draw, and sub-additivity adds these bounds up. The result is a
    differential inequality, which Bennett's function solves with equality. *)

Require Export Bernstein Entropy.

(** ** The differential inequality *)

(** If K starts flat at 0, and K/g falls for a g that starts with a positive slope, then K <= 0. *)
Lemma flat_start_stays_nonpositive (K K' g g' : R -> R) :
  has_slope K K' -> has_slope g g' ->
  K 0 = 0 -> K' 0 = 0 -> (forall t, 0 < t -> t / 2 <= g t /\ K' t * g t <= g' t * K t) ->
  forall t, 0 <= t -> K t <= 0.
Proof.
  intros HK Hg H0 Hflat Hcompare t [Ht | <-]; [|lra].
  assert (Hpositive : forall s, 0 < s -> 0 < g s) by (intros s Hs; specialize (Hcompare s Hs); lra).
  apply Rnot_lt_le. intros HKt. set (c := K t / g t).
  assert (Hc : 0 < c) by (apply Rdiv_lt_0_compat; auto).
  (* Near 0, the slope of K is below c/2. *)
  destruct (HK 0 (c / 2)) as [[radius Hradius] Hnear]; [lra|].
  assert (exists s, 0 < s < radius /\ s <= t) as (s & Hs & Hst).
  { exists (Rmin t (radius / 2)). unfold Rmin. destruct Rle_dec; lra. }
  specialize (Hnear s ltac:(lra) ltac:(cbn; rewrite Rabs_right; lra)).
  rewrite Rplus_0_l, H0, Hflat, !Rminus_0_r in Hnear. apply Rabs_def2 in Hnear as [Hnear _].
  (* But K/g is at least c there. *)
  assert (Hratio : - (K s / g s) <= - c).
  { apply (grows_with_derivative (fun x => - (K x / g x))
      (fun x => - ((K' x * g x - g' x * K x) / (g x)²))); trivial; intros x Hx.
    - apply (derivable_pt_lim_opp (K / g)%F), derivable_pt_lim_div; trivial.
      specialize (Hpositive x). lra.
    - rewrite <- Ropp_div. specialize (Hcompare x ltac:(lra)).
      apply Rmult_le_pos; [lra | left; apply Rinv_0_lt_compat, Rsqr_pos_lt; lra]. }
  destruct (Hcompare s) as [Hgs _]; [lra|].
  assert (Hequal : K s / s * s = K s / g s * g s) by (field; lra).
  assert (K s / s * s < c / 2 * s) by (apply Rmult_lt_compat_r; lra).
  assert (c * (s / 2) <= K s / g s * g s) by (apply Rmult_le_compat; lra). lra.
Qed.

(** Herbst's argument, for the logarithm H of a moment generating function. *)
Lemma bousquet_differential_inequality (H H' : R -> R) V :
  has_slope H H' -> H 0 = 0 ->
  (forall t, 0 < t -> t * H' t - H t <= bousquet_factor t * (H' t + V / 2)) ->
  forall t, 0 <= t -> H t <= t * H' 0 + (V + 2 * H' 0) * bennett t.
Proof.
  intros Hderivative H0 Hinequality t Ht. apply Rminus_le. revert t Ht.
  apply (flat_start_stays_nonpositive _ (fun t => H' t - H' 0 - (V + 2 * H' 0) * (exp t - 1))
    (fun t => exp t - 1 - t / 2) (fun t => exp t - 1 / 2)).
  - check_derivative.
  - check_derivative.
  - unfold bennett. rewrite H0, exp_0. ring.
  - rewrite exp_0. ring.
  - intros t Ht. pose proof (exp_ineq1_le t). split; [lra|].
    specialize (Hinequality t Ht).
    apply (Rmult_le_compat_l (exp t - 1 / 2)) in Hinequality; [|lra].
    replace (_ * (bousquet_factor t * _)) with (bennett_dual t * (H' t + V / 2)) in Hinequality
      by (unfold bousquet_factor; field; lra).
    unfold bennett_dual, bennett in *. lra.
Qed.

Section LargestSum.
Context {size : nat} {p : Law} (Hlaw : is_law size p).
Variables (members : nat) (f : nat -> nat -> R) (v : R).
Hypothesis Hmembers : (0 < members)%nat.
Hypothesis Hterms : forall i, (i < members)%nat -> is_bernstein_term size p v (f i).
Local Set Default Proof Using "All".
Let Hone := expect_is_average Hlaw.

Let winner (ys : list nat) : nat := argmax members (fun i => total ys (f i)).
Let Z (ys : list nat) : R := max_over members (fun i => total ys (f i)).

(** ** Leaving out one draw *)

Section OnePlace.
Variables (before after : list nat).
Local Notation others := (before ++ after).
Local Notation with_draw x := (before ++ x :: after).

(** The draw x adds at least its term in the old largest sum, and at most that in the new one. *)
Local Lemma increment_between x :
  f (winner others) x <= Z (with_draw x) - Z others <= f (winner (with_draw x)) x.
Proof.
  assert (Hinsert : forall i, total (with_draw x) (f i) = total others (f i) + f i x).
  { intros i. rewrite !total_app. unfold total. cbn. ring. }
  assert (Hlargest : forall xs ys, total xs (f (winner ys)) <= total xs (f (winner xs))).
  { intros xs ys. now apply (max_over_ge members (fun i => total xs (f i))), argmax_in. }
  pose proof (Hlargest others (with_draw x)). pose proof (Hlargest (with_draw x) others).
  change Z with (fun ys => total ys (f (winner ys))). cbv beta. rewrite !Hinsert in *. lra.
Qed.

Local Lemma winner_is_term ys : is_bernstein_term size p v (f (winner ys)).
Proof. now apply Hterms, argmax_in. Qed.

(** One more draw raises Z on average, so by Jensen's inequality it raises e^(lambda Z). *)
Local Lemma draw_raises_exponential lambda : 0 <= lambda ->
  exp (lambda * Z others) <= expect size p (fun x => exp (lambda * Z (with_draw x))).
Proof.
  intros Hlambda. eapply Rle_trans; [apply exp_le | apply (jensen_exp Hone)].
  rewrite (average_scale Hone). apply Rmult_le_compat_l; [exact Hlambda|].
  apply Rle_trans with (expect size p (fun x => Z others + f (winner others) x)).
  - rewrite (average_plus Hone), (average_const Hone), (term_centred _ _ _ _ (winner_is_term _)).
    lra.
  - apply (average_le Hone). intros x _. pose proof (increment_between x). lra.
Qed.

(** This uses that D^2/2 - D falls as the increment D grows to 1. *)
Local Lemma increment_divergence lambda x : 0 <= lambda -> (x < size)%nat ->
  exp (lambda * Z others) * bennett_dual (lambda * Z (with_draw x) - lambda * Z others) <=
  bousquet_factor lambda * (f (winner (with_draw x)) x * exp (lambda * Z (with_draw x)) +
    exp (lambda * Z others) * (/ 2 * f (winner others) x ^ 2 - f (winner others) x)).
Proof.
  intros Hlambda Hx. pose proof (increment_between x) as Hbetween.
  pose proof (term_at_most_one _ _ _ _ (winner_is_term (with_draw x)) x Hx) as Hlimit.
  set (D := Z (with_draw x) - Z others) in *.
  replace (lambda * Z (with_draw x) - _) with (lambda * D) by (unfold D; ring).
  replace (exp (lambda * Z (with_draw x))) with (exp (lambda * Z others) * exp (lambda * D))
    by (rewrite <- exp_plus; f_equal; unfold D; ring).
  set (low := f (winner others) x) in *. set (high := f (winner (with_draw x)) x) in *.
  enough (bennett_dual (lambda * D) <=
          bousquet_factor lambda * (high * exp (lambda * D) + (/ 2 * low ^ 2 - low))) as Hbound
    by (apply (Rmult_le_compat_l _ _ _ (Rlt_le _ _ (exp_pos (lambda * Z others)))) in Hbound; lra).
  eapply Rle_trans; [apply bennett_dual_bound; lra|].
  apply Rmult_le_compat_l; [now apply bousquet_factor_nonneg|].
  assert (D * exp (lambda * D) <= high * exp (lambda * D))
    by (apply Rmult_le_compat_r; [left; apply exp_pos | lra]).
  assert (0 <= (D - low) * (2 - D - low)) by (apply Rmult_le_pos; lra). lra.
Qed.

Local Lemma entropy_in_one_place lambda : 0 <= lambda ->
  entropy (expect size p) (fun x => lambda * Z (with_draw x)) <=
  expect size p (fun x =>
    bousquet_factor lambda * exp (lambda * Z (with_draw x)) * (f (winner (with_draw x)) x + v / 2)).
Proof.
  intros Hlambda. destruct (winner_is_term others) as [Hcentred _ Hvariance].
  eapply Rle_trans; [apply (entropy_from_constant Hone _ (lambda * Z others))|].
  eapply Rle_trans; [apply (average_le Hone); intros x [Hx _]; now apply increment_divergence|].
  apply Rle_trans with (expect size p (fun x => bousquet_factor lambda *
    (f (winner (with_draw x)) x * exp (lambda * Z (with_draw x)) +
     v / 2 * exp (lambda * Z (with_draw x))))); [|apply (average_le Hone); intros; lra].
  rewrite !(average_scale Hone), !(average_plus Hone), !(average_scale Hone).
  rewrite (average_minus Hone), (average_scale Hone), Hcentred.
  apply Rmult_le_compat_l; [now apply bousquet_factor_nonneg|].
  assert (0 <= expect size p (fun x => f (winner others) x ^ 2))
    by (apply (average_at_least Hone); intros; apply pow2_ge_0).
  apply Rplus_le_compat_l. rewrite Rmult_comm.
  apply Rmult_le_compat; [lra | left; apply exp_pos | lra | now apply draw_raises_exponential].
Qed.

End OnePlace.

(** ** All draws together *)

Variable count : nat.
Local Notation avg := (draws size p count).
Let Hall := draws_is_average count Hlaw.

(** The terms of the largest sum add up to Z itself. *)
Local Lemma largest_sum_entropy lambda : 0 <= lambda ->
  entropy avg (fun ys => lambda * Z ys) <= bousquet_factor lambda *
    (avg (fun ys => Z ys * exp (lambda * Z ys)) +
     INR count * v / 2 * avg (fun ys => exp (lambda * Z ys))).
Proof.
  intros Hlambda. eapply Rle_trans.
  - apply (entropy_subadditive Hlaw count _
      (fun ys x => bousquet_factor lambda * exp (lambda * Z ys) * (f (winner ys) x + v / 2))).
    intros before after. now apply entropy_in_one_place.
  - rewrite <- (average_scale Hall), <- (average_plus Hall), <- (average_scale Hall).
    apply (average_le Hall). intros ys [Hlength _].
    rewrite total_scale, total_plus, total_const, Hlength.
    change (total ys (f (winner ys))) with (Z ys). lra.
Qed.

Local Lemma largest_sum_log_moments lambda : 0 <= lambda ->
  log_mean_exp avg (fun ys => lambda * Z ys) <=
  lambda * avg Z + (INR count * v + 2 * avg Z) * bennett lambda.
Proof.
  set (F t := avg (fun ys => exp (t * Z ys))). set (F' t := avg (fun ys => Z ys * exp (t * Z ys))).
  assert (HF0 : F 0 = 1).
  { rewrite <- (average_const Hall 1). apply (average_ext Hall). intros.
    now rewrite Rmult_0_l, exp_0. }
  replace (avg Z) with (F' 0 / F 0).
  2: { rewrite HF0. unfold Rdiv. rewrite Rinv_1, Rmult_1_r.
       apply (average_ext Hall). intros. rewrite Rmult_0_l, exp_0. ring. }
  apply (bousquet_differential_inequality (fun t => ln (F t)) (fun t => F' t / F t)).
  - intros t. exact (log_mean_exp_derivative count Z t Hlaw).
  - now rewrite HF0, ln_1.
  - intros t Ht. pose proof (mean_exp_positive Hall _ : 0 < F t) as HF.
    pose proof (largest_sum_entropy t (Rlt_le _ _ Ht)) as Hentropy.
    unfold entropy, log_mean_exp in Hentropy.
    rewrite (average_ext Hall _ (fun ys => t * (Z ys * exp (t * Z ys)))), (average_scale Hall)
      in Hentropy by (intros; ring).
    fold (F t) (F' t) in Hentropy. apply (Rmult_le_reg_r (F t) _ _ HF).
    replace (F' t) with (F' t / F t * F t) in Hentropy by (field; lra). lra.
Qed.

Theorem bousquet_inequality :
  sub_poisson avg (fun ys => Z ys - avg Z) (INR count * v + 2 * avg Z).
Proof.
  intros lambda Hlambda.
  rewrite (average_ext Hall _ (fun ys => exp (- lambda * avg Z) * exp (lambda * Z ys)))
    by (intros; rewrite <- exp_plus; f_equal; ring).
  rewrite (average_scale Hall), <- (exp_log_mean_exp Hall), <- exp_plus. apply exp_le.
  pose proof (largest_sum_log_moments lambda Hlambda). lra.
Qed.

End LargestSum.
