(** * The spread of a kernel

    The excess of a hypothesis is the inner product of its embedding with xi, the error of the
    sample's mean embedding. As xi has the mean 0, embeddings may be centred at 0 or at their mean
    mu without changing the mean of the largest excess Z. So EZ is at most rho sigma s, where rho
    is the less of the two radii and sigma^2 is the mean squared distance from mu. *)

Require Import Kernels LargestExcess.

Section Embedded.
Context {size : nat} {p : Law} {v : Utility} {dimension : nat} {a : nat -> nat -> R}.
Context (Hlaw : is_law size p) (Hembeds : embeds size dimension a v).
Variables (m n : nat).
Hypothesis Hn : (0 < n)%nat.
Local Set Default Proof Using "All".
Let Hone := expect_is_average Hlaw.
Let Hall := sample_is_average m n Hlaw.

Let mu (i : nat) : R := expect size p (fun x => a x i).
Let xi (ys : list nat) (i : nat) : R := excess size p (fun x => a x i) ys.
Let square_distance (centre : nat -> R) (y : nat) : R :=
  dot dimension (fun i => a y i - centre i) (fun i => a y i - centre i).
Let from_centre (y : nat) : R :=
  v y y - 2 * expect size p (v y) + expect size p (fun x => expect size p (v x)).

Local Lemma mean_inner_product w :
  expect size p (fun x => dot dimension w (a x)) = dot dimension w mu.
Proof.
  unfold dot. rewrite (average_sum Hone). apply sum_ext. intros i _. apply (average_scale Hone).
Qed.

Local Lemma from_centre_is_distance y : (y < size)%nat -> from_centre y = square_distance mu y.
Proof.
  assert (Hvalue : forall z, (z < size)%nat -> expect size p (v z) = dot dimension mu (a z)).
  { intros z Hz. transitivity (dot dimension (a z) mu); [|apply sum_ext; intros; ring].
    rewrite <- mean_inner_product. apply (average_ext Hone). intros x [Hx _]. now apply Hembeds. }
  intros Hy. unfold from_centre. rewrite Hembeds, Hvalue by assumption.
  rewrite (average_ext Hone _ (fun x => dot dimension mu (a x))), mean_inner_product
    by (intros x [Hx _]; now apply Hvalue).
  unfold dot. rewrite <- sum_scale, <- sum_minus, <- sum_plus. apply sum_ext. intros. ring.
Qed.

(** The mean squared length of xi is the sum of the variances of its coordinates. *)
Local Lemma mean_error_length :
  sample size p m n (fun ys => sqrt (dot dimension (xi ys) (xi ys))) <=
  sqrt (expect size p from_centre) * noise m n.
Proof.
  eapply Rle_trans.
  { apply (jensen_sqrt Hall). intros ys _. apply sum_nonneg. intros i _. apply Rle_0_sqr. }
  rewrite <- (sqrt_pow2 (noise m n)), Rmult_comm, <- sqrt_mult_alt
    by (apply sqrt_pos || apply pow2_ge_0).
  rewrite (average_ext Hone _ (square_distance mu))
    by (intros y [Hy _]; now apply from_centre_is_distance).
  apply sqrt_le_1_alt. unfold square_distance, dot.
  rewrite (average_sum Hall), (average_sum Hone), <- sum_scale. apply sum_le. intros i _.
  rewrite (average_ext Hall _ (fun ys => xi ys i ^ 2)) by (intros; ring).
  rewrite (average_ext Hone _ (fun x => (a x i - mu i) ^ 2)) by (intros; ring).
  now apply excess_variance.
Qed.

Local Lemma excess_mean_about centre limit anchor :
  (forall y, (y < size)%nat -> square_distance centre y <= limit) ->
  sample size p m n (largest_excess size p v anchor) <=
  sqrt limit * (sqrt (expect size p from_centre) * noise m n).
Proof.
  intros Hnear. eapply Rle_trans.
  - apply (largest_excess_mean_le v m n anchor (fun ys =>
      sqrt limit * sqrt (dot dimension (xi ys) (xi ys)) + dot dimension centre (xi ys)) Hlaw Hn).
    intros ys y Hys Hy. rewrite (Kernels.excess_as_inner_product Hembeds n ys y Hys Hy).
    eapply Rle_trans; [right | apply Rplus_le_compat_r, Kernels.inner_product_le, (Hnear y Hy)].
    unfold dot, xi. rewrite <- sum_plus. apply sum_ext. intros. ring.
  - assert (Hcentred : sample size p m n (fun ys => dot dimension centre (xi ys)) = 0).
    { unfold dot, xi. rewrite (average_sum Hall). apply sum_zero. intros i _.
      rewrite (average_scale Hall), excess_mean by assumption. ring. }
    rewrite (average_plus Hall), (average_scale Hall), Hcentred, Rplus_0_r.
    apply Rmult_le_compat_l; [apply sqrt_pos | exact mean_error_length].
Qed.

Lemma excess_mean_le_spread anchor : in_unit_range size v ->
  sample size p m n (largest_excess size p v anchor) <=
  sqrt (expect size p from_centre * Rmin (max_over size from_centre) 1) * noise m n.
Proof.
  intros Hrange. rewrite sqrt_mult_alt.
  - rewrite (Rmult_comm (sqrt _) (sqrt _)), Rmult_assoc. apply Rmin_case.
    + apply (excess_mean_about mu). intros y Hy.
      rewrite <- from_centre_is_distance by exact Hy. now apply max_over_ge.
    + apply (excess_mean_about (fun _ => 0)). intros y Hy.
      apply Rle_trans with (v y y); [right | now apply Hrange].
      rewrite Hembeds by exact Hy. apply sum_ext. intros. ring.
  - apply (average_at_least Hone). intros y [Hy _]. rewrite from_centre_is_distance by exact Hy.
    apply sum_nonneg. intros i _. apply Rle_0_sqr.
Qed.

End Embedded.
