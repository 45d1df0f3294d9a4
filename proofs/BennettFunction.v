(** * Bennett's function

    The inequalities of Bernstein and Bousquet bound the logarithm of a moment generating function
    by a multiple of e^t - 1 - t. They need two comparisons that are equalities at x = 0 and at
    x = 1, and one lemma on functions with these two roots gives both. A third comparison passes
    from Bennett's form of a tail bound to Bernstein's. *)

Require Export Derivatives.

Definition bennett (t : R) : R := exp t - 1 - t.

(** The entropy method meets the conjugate of Bennett's function, at the point e^t - 1. *)
Definition bennett_dual (t : R) : R := 1 - (1 - t) * exp t.

#[export] Hint Unfold bennett bennett_dual : derivatives.

(** ** A function with a double root and a simple one *)

(** Let k vanish at 0 and 1, with the derivative x w(x) r(x), where w is positive and r falls.
    Then k falls to 0, rises, and falls to 0 again. *)
Lemma nonneg_up_to_second_root (k k' w r : R -> R) :
  has_slope k k' -> k 0 = 0 -> k 1 = 0 ->
  (forall x, x <> 0 -> k' x = x * w x * r x) -> (forall x, 0 < w x) ->
  (forall a b, a <> 0 -> b <> 0 -> a < b -> r b <= r a) ->
  forall x, x <= 1 -> 0 <= k x.
Proof.
  intros Hderivative H0 H1 Hfactors Hw Hfalls x Hx.
  (* By Rolle's theorem r has a root c between 0 and 1. *)
  destruct (MVT_cor2 k k' 0 1 Rlt_0_1) as (c & Hrolle & Hc); [auto|].
  assert (Hroot : r c = 0).
  { rewrite H0, H1, Hfactors in Hrolle by lra.
    assert (0 < c * w c) by (specialize (Hw c); nra). nra. }
  assert (Hbefore : forall y, y <> 0 -> y < c -> 0 <= w y * r y).
  { intros y Hy Hyc. apply Rmult_le_pos; [left; apply Hw|]. rewrite <- Hroot. apply Hfalls; lra. }
  destruct (Rtotal_order x 0) as [Hneg | [-> | Hpos]]; [|lra|destruct (Rle_dec x c)].
  - destruct (MVT_cor2 k k' x 0 Hneg) as (y & Hchange & Hy); [auto|].
    rewrite Hfactors in Hchange by lra. specialize (Hbefore y ltac:(lra) ltac:(lra)).
    assert (y * w y * r y <= 0) by nra. nra.
  - rewrite <- H0. apply (grows_with_derivative k k'); [lra | auto |].
    intros y Hy. rewrite Hfactors, Rmult_assoc by lra. apply Rmult_le_pos, Hbefore; lra.
  - destruct Hx as [Hx | ->]; [|lra].
    destruct (MVT_cor2 k k' x 1 Hx) as (y & Hchange & Hy); [auto|].
    rewrite Hfactors in Hchange by lra.
    specialize (Hfalls c y ltac:(lra) ltac:(lra) ltac:(lra)).
    assert (0 < y * w y) by (specialize (Hw y); nra).
    assert (y * w y * r y <= 0) by nra. nra.
Qed.

(** ** Convexity of the exponential *)

Lemma exp_secant_grows lambda a b : a <> 0 -> b <> 0 -> a < b ->
  (exp (lambda * a) - 1) / a <= (exp (lambda * b) - 1) / b.
Proof.
  intros Ha Hb Hab.
  assert (Hconvex : forall x y z, x < y -> y < z ->
    (z - x) * exp (lambda * y) <= (z - y) * exp (lambda * x) + (y - x) * exp (lambda * z)).
  { intros x y z Hxy Hyz.
    pose proof (exp_above_its_tangent (lambda * y) (lambda * x)) as Hleft.
    pose proof (exp_above_its_tangent (lambda * y) (lambda * z)) as Hright.
    apply (Rmult_le_compat_l (z - y)) in Hleft; [|lra].
    apply (Rmult_le_compat_l (y - x)) in Hright; lra. }
  pose proof (Hconvex 0 a b) as Hleft. pose proof (Hconvex a 0 b) as Hmiddle.
  pose proof (Hconvex a b 0) as Hright. clear Hconvex. rewrite Rmult_0_r, exp_0 in *.
  replace (exp (lambda * a)) with (1 + a * ((exp (lambda * a) - 1) / a))
    in Hleft, Hmiddle, Hright by (field; lra).
  replace (exp (lambda * b)) with (1 + b * ((exp (lambda * b) - 1) / b))
    in Hleft, Hmiddle, Hright by (field; lra).
  destruct (Rlt_dec 0 a); [|destruct (Rlt_dec 0 b)].
  - apply (Rmult_le_reg_l (a * b)); [apply Rmult_lt_0_compat|]; lra.
  - apply (Rmult_le_reg_l (- a * b)); [apply Rmult_lt_0_compat|]; lra.
  - apply (Rmult_le_reg_l (- a * - b)); [apply Rmult_lt_0_compat|]; lra.
Qed.

(** ** Bounds on Bennett's function and its conjugate *)

Lemma bennett_nonneg t : 0 <= bennett t.
Proof. unfold bennett. pose proof (exp_ineq1_le t). lra. Qed.

Lemma bennett_dual_nonneg t : 0 <= bennett_dual t.
Proof. unfold bennett_dual. pose proof (exp_above_its_tangent t 0). rewrite exp_0 in *. lra. Qed.

Lemma bennett_below_square lambda x :
  0 <= lambda -> x <= 1 -> bennett (lambda * x) <= x ^ 2 * bennett lambda.
Proof.
  intros Hlambda Hx.
  enough (0 <= x ^ 2 * bennett lambda - bennett (lambda * x)) by lra.
  apply (nonneg_up_to_second_root (fun x => x ^ 2 * bennett lambda - bennett (lambda * x))
    (fun x => 2 * x * bennett lambda - lambda * (exp (lambda * x) - 1)) (fun _ => 1)
    (fun x => 2 * bennett lambda - lambda * ((exp (lambda * x) - 1) / x))); trivial.
  - check_derivative.
  - unfold bennett. rewrite Rmult_0_r, exp_0. ring.
  - rewrite Rmult_1_r. ring.
  - intros y Hy. now field.
  - intros _. lra.
  - intros a b Ha Hb Hab. pose proof (exp_secant_grows lambda a b Ha Hb Hab). nra.
Qed.

(** This is the step from Bennett's form of a tail bound to Bernstein's. *)
Lemma bennett_below_bernstein t : 0 <= t -> (3 - t) * bennett t <= 3 * t ^ 2 / 2.
Proof.
  set (room t := 3 * t ^ 2 / 2 - (3 - t) * bennett t).
  set (slope t := t + 2 + (t - 2) * exp t).
  intros Ht. enough (room 0 <= room t) by (unfold room, bennett in *; rewrite exp_0 in *; lra).
  apply (grows_with_derivative room slope); trivial.
  - intros x _. unfold room, slope. check_derivative.
  - intros x Hx. replace 0 with (slope 0) by (unfold slope; rewrite exp_0; ring).
    apply (grows_with_derivative slope bennett_dual); [lra | | auto using bennett_dual_nonneg].
    intros y _. unfold slope. check_derivative.
Qed.

(** This factor makes the next bound an equality at x = 1. *)
Definition bousquet_factor (lambda : R) : R := bennett_dual lambda / (exp lambda - 1 / 2).

Lemma bousquet_factor_nonneg lambda : 0 <= lambda -> 0 <= bousquet_factor lambda.
Proof.
  intros Hlambda. pose proof (exp_ineq1_le lambda).
  apply Rmult_le_pos; [apply bennett_dual_nonneg | left; apply Rinv_0_lt_compat; lra].
Qed.

Lemma bennett_dual_bound lambda x : 0 <= lambda -> x <= 1 ->
  bennett_dual (lambda * x) <= bousquet_factor lambda * (x * exp (lambda * x) + x ^ 2 / 2 - x).
Proof.
  intros Hlambda Hx. pose proof (bousquet_factor_nonneg lambda Hlambda) as Hc.
  set (c := bousquet_factor lambda) in *.
  set (k x := c * (x * exp (lambda * x) + x ^ 2 / 2 - x) - bennett_dual (lambda * x)).
  enough (0 <= k x) by (unfold k in *; lra).
  apply (nonneg_up_to_second_root k
    (fun x => c * ((1 + lambda * x) * exp (lambda * x) + x - 1) - lambda ^ 2 * x * exp (lambda * x))
    (fun x => exp (lambda * x))
    (fun x => c * (lambda + exp (- lambda * x) - (exp (- lambda * x) - 1) / x) - lambda ^ 2));
    trivial; unfold k.
  - check_derivative.
  - unfold bennett_dual. rewrite Rmult_0_r, exp_0. field.
  - unfold c, bousquet_factor. rewrite Rmult_1_r. pose proof (exp_ineq1_le lambda). field. lra.
  - intros y Hy. rewrite Ropp_mult_distr_l_reverse, exp_Ropp.
    pose proof (exp_pos (lambda * y)). field. lra.
  - intros y. apply exp_pos.
  - intros a b Ha Hb Hab. pose proof (exp_secant_grows (- lambda) a b Ha Hb Hab).
    assert (exp (- lambda * b) <= exp (- lambda * a)) by (apply exp_le; nra).
    apply Rplus_le_compat_r, Rmult_le_compat_l; lra.
Qed.
