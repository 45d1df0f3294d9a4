(** * Laws on a finite set

    The expectation is a weighted sum, so it is linear both in the function and in the weights. If
    the weights form a law, it is an average over the law's support. The point masses, the uniform
    law and the softmax of any scores are laws. *)

Require Export Averages.

(** ** Any weights, which need not form a law *)

Lemma expect_pointwise size p f g :
  (forall y, (y < size)%nat -> f y = g y) -> expect size p f = expect size p g.
Proof. intros Heq. apply sum_ext. intros y Hy. now rewrite Heq. Qed.

Lemma expect_times size p c f : expect size p (fun y => c * f y) = c * expect size p f.
Proof. unfold expect. rewrite <- sum_scale. apply sum_ext. intros. ring. Qed.

Lemma expect_of_difference size p f g :
  expect size p (fun x => f x - g x) = expect size p f - expect size p g.
Proof. unfold expect. rewrite <- sum_minus. apply sum_ext. intros. ring. Qed.

Lemma expect_exchange size p size' q (f : nat -> nat -> R) :
  expect size p (fun x => expect size' q (f x)) =
  expect size' q (fun y => expect size p (fun x => f x y)).
Proof.
  unfold expect at 1. erewrite sum_ext by (intros; symmetry; apply expect_times).
  unfold expect. rewrite sum_swap. apply sum_ext. intros y _.
  rewrite <- sum_scale. apply sum_ext. intros. ring.
Qed.

Lemma expect_same size p y : (y < size)%nat -> expect size p (same y) = p y.
Proof. intros Hy. rewrite <- (sum_same size y p Hy). apply sum_ext. intros. ring. Qed.

(** The expectation is linear in the weights too. *)
Lemma expect_law_difference size q p h :
  expect size (fun x => q x - p x) h = expect size q h - expect size p h.
Proof. unfold expect. rewrite <- sum_minus. apply sum_ext. intros. ring. Qed.

Lemma expect_add_point size e a y h : (y < size)%nat ->
  expect size (fun x => e x + a * same y x) h = expect size e h + a * h y.
Proof.
  intros Hy. unfold expect. rewrite <- (sum_same size y h Hy), <- sum_scale, <- sum_plus.
  apply sum_ext. intros. ring.
Qed.

(** ** Laws *)

Definition in_support (size : nat) (p : Law) (y : nat) : Prop := (y < size)%nat /\ 0 < p y.

Lemma expect_is_average {size p} : is_law size p -> is_average (in_support size p) (expect size p).
Proof.
  intros [Hnonneg Htotal]. split.
  - intros f g Hle. apply sum_le. intros y Hy. destruct (Hnonneg y Hy) as [Hpositive| <-]; [|lra].
    apply Rmult_le_compat_l; [lra|now apply Hle].
  - intros f g. unfold expect. rewrite <- sum_plus. apply sum_ext. intros. ring.
  - apply expect_times.
  - intros c. unfold expect. rewrite sum_scale_right, Htotal. ring.
Qed.

Lemma law_has_outcomes {size p} : is_law size p -> (0 < size)%nat.
Proof. intros [_ Htotal]. destruct size; [simpl in Htotal; lra|lia]. Qed.

Lemma law_range {size p} y : is_law size p -> (y < size)%nat -> 0 <= p y <= 1.
Proof. intros [Hnonneg <-] Hy. split; [auto|now apply term_le_sum]. Qed.

Lemma term_le_expect {size p} f x : is_law size p -> (x < size)%nat ->
  (forall y, (y < size)%nat -> 0 <= f y) -> p x * f x <= expect size p f.
Proof.
  intros [Hnonneg _] Hx Hf. apply (term_le_sum size (fun y => p y * f y) x Hx).
  auto using Rmult_le_pos.
Qed.

(** [same x] is the point mass at x. *)
Lemma certain_is_law size x : (x < size)%nat -> is_law size (same x).
Proof.
  intros Hx. split; [intros; apply same_range |].
  rewrite (sum_single size _ x Hx); [apply same_refl |]. intros y _ Hy. apply same_other. lia.
Qed.

Definition equal_weights (count : nat) : Law := fun _ => 1 / INR count.

Lemma equal_weights_is_law count : (0 < count)%nat -> is_law count (equal_weights count).
Proof.
  intros Hcount%lt_0_INR. unfold equal_weights. split.
  - intros. apply Rle_mult_inv_pos; lra.
  - rewrite sum_const. field. lra.
Qed.

Lemma fair_coin_is_law : is_law 2 (fun _ => 1 / 2).
Proof. exact (equal_weights_is_law 2 Nat.lt_0_2). Qed.

Lemma softmax_is_law size (score : nat -> R) :
  (0 < size)%nat -> is_law size (fun y => exp (score y) / sum size (fun x => exp (score x))).
Proof.
  intros Hsize. assert (Htotal : 0 < sum size (fun x => exp (score x))).
  { apply (Rlt_le_trans _ _ _ (exp_pos (score O))).
    apply (term_le_sum size (fun x => exp (score x)) O Hsize). intros. apply Rlt_le, exp_pos. }
  split.
  - intros y _. apply Rlt_le, Rdiv_lt_0_compat; [apply exp_pos|exact Htotal].
  - unfold Rdiv. rewrite sum_scale_right. apply Rinv_r. lra.
Qed.
