(** * Hoeffding's lemma

    The logarithm of the moment generating function of a centred variable vanishes at 0, and so
    does its slope. Its second derivative is the variance under a tilted law, which is at most r^2
    if the variable stays within r of some point. So it lies below the parabola (lambda r)^2 / 2. *)

Require Export Laws Derivatives.

(** The mean value theorem between 0 and x, whatever the sign of x. *)
Local Lemma mean_value_from_zero f (f' : R -> R) x : has_slope f f' ->
  exists share, 0 <= share /\ f x = f 0 + x * f' (share * x).
Proof.
  intros Hf. destruct (Rtotal_order x 0) as [Hx|[->|Hx]].
  - destruct (mean_value x 0 Hf Hx) as (t & Heq & Ht). exists (t / x).
    assert (Hshare : t / x * x = t) by (field; lra). rewrite Hshare. split; nra.
  - exists 0. lra.
  - destruct (mean_value 0 x Hf Hx) as (t & Heq & Ht). exists (t / x).
    assert (Hshare : t / x * x = t) by (field; lra). rewrite Hshare. split; nra.
Qed.

(** Taylor's bound for a function that is flat at 0. *)
Local Lemma below_parabola (f f' f'' : R -> R) curvature x :
  has_slope f f' -> has_slope f' f'' ->
  f' 0 = 0 -> (forall t, f'' t <= curvature) -> f x <= f 0 + curvature / 2 * x ^ 2.
Proof.
  intros Hf Hf' Hflat Hcurvature.
  destruct (mean_value_from_zero (fun t => f t - curvature / 2 * t ^ 2)
    (fun t => f' t - curvature * t) x) as (share & Hshare & Hvalue).
  { check_derivative. }
  destruct (mean_value_from_zero f' f'' (share * x) Hf') as (inner & _ & Hslope).
  rewrite Hslope, Hflat in Hvalue. specialize (Hcurvature (inner * (share * x))). simpl in Hvalue.
  assert (0 <= share * x ^ 2) by (apply Rmult_le_pos; [exact Hshare|apply pow2_ge_0]). nra.
Qed.

Section MomentGeneratingFunction.
Context {size : nat} {p : Law} (Hp : is_law size p) (f : nat -> R).
Let Havg := expect_is_average Hp.

(** The k-th derivative of the moment generating function. *)
Let M k t := expect size p (fun x => f x ^ k * exp (t * f x)).

Local Lemma mgf_derivative k t : derivable_pt_lim (M k) t (M (S k) t).
Proof.
  apply (expect_derivative size p (fun s x => f x ^ k * exp (s * f x))). intros x.
  cbn [pow]. generalize (f x ^ k). check_derivative.
Qed.

Local Lemma mgf_value t : M 0 t = expect size p (fun x => exp (t * f x)).
Proof. apply expect_pointwise. intros. ring. Qed.

Local Lemma mgf_positive t : 0 < M 0 t.
Proof. rewrite mgf_value. apply (mean_exp_positive Havg). Qed.

(** The tilted variance is at most the tilted mean square distance from any centre. *)
Local Lemma tilted_variance_le centre radius t :
  (forall x, (x < size)%nat -> (f x - centre) ^ 2 <= radius ^ 2) ->
  (M 2 t * M 0 t - M 1 t * M 1 t) / (M 0 t)² <= radius ^ 2.
Proof.
  intros Hnear. pose proof (mgf_positive t) as Hpositive.
  assert (Hdistance : M 2 t + centre ^ 2 * M 0 t <= 2 * centre * M 1 t + radius ^ 2 * M 0 t).
  { unfold M. rewrite <- !(average_scale Havg), <- !(average_plus Havg). apply (average_le Havg).
    intros x [Hx%Hnear _]. pose proof (exp_pos (t * f x)). nra. }
  apply Rmult_le_reg_r with (M 0 t)²; [apply Rlt_0_sqr; lra|].
  unfold Rdiv, Rsqr. rewrite Rmult_assoc, Rinv_l by nra.
  apply (Rmult_le_compat_r (M 0 t)) in Hdistance; [|lra].
  pose proof (pow2_ge_0 (M 1 t - centre * M 0 t)). lra.
Qed.

Lemma hoeffding_centred centre radius lambda :
  expect size p f = 0 -> (forall x, (x < size)%nat -> (f x - centre) ^ 2 <= radius ^ 2) ->
  expect size p (fun x => exp (lambda * f x)) <= exp ((lambda * radius) ^ 2 / 2).
Proof.
  intros Hcentred Hnear.
  assert (Hmass : M 0 0 = 1).
  { rewrite <- (average_const Havg 1). apply expect_pointwise. intros.
    rewrite Rmult_0_l, exp_0. ring. }
  assert (Hmean : M 1 0 = expect size p f).
  { apply expect_pointwise. intros. rewrite Rmult_0_l, exp_0. ring. }
  rewrite <- mgf_value, <- (exp_ln _ (mgf_positive lambda)). apply exp_le.
  replace (_ / 2) with (ln (M 0 0) + radius ^ 2 / 2 * lambda ^ 2) by (rewrite Hmass, ln_1; lra).
  apply (below_parabola (fun t => ln (M 0 t)) (fun t => M 1 t / M 0 t)
    (fun t => (M 2 t * M 0 t - M 1 t * M 1 t) / (M 0 t)²)).
  - intros t. unfold Rdiv. rewrite Rmult_comm. apply (derivable_pt_lim_comp (M 0) ln).
    + apply mgf_derivative.
    + apply derivable_pt_lim_ln, mgf_positive.
  - intros t. apply (derivable_pt_lim_div (M 1) (M 0)); try apply mgf_derivative.
    apply Rgt_not_eq, mgf_positive.
  - rewrite Hmean, Hcentred. lra.
  - intros t. now apply (tilted_variance_le centre).
Qed.

End MomentGeneratingFunction.
