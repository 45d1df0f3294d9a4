(** * The spread of a kernel

    The excess of a hypothesis is the inner product of its embedding with xi, the error of the
    sample's mean embedding. As xi has the mean 0, embeddings may be centred at 0 or at their mean
    mu without changing the mean of the largest excess Z. So EZ is at most rho sigma s, where rho
    is the lesser of the two radii and sigma^2 is the mean squared distance from mu. *)

Require Export Kernels.

Section Embedded.
Context {size : nat} {p : Law} {v : Utility} {dimension : nat} {a : nat -> nat -> R}.
Context (Hlaw : is_law size p) (Hembeds : embeds size dimension a v).
Variables (m n : nat).
Hypothesis Hn : (0 < n)%nat.
Local Set Default Proof Using "All".
Let Hone := expect_is_average Hlaw.
Let Hall := sample_is_average m n Hlaw.

Let mu := mean_embedding size p a.
Let xi (ys : list nat) (i : nat) : R := excess size p (fun x => a x i) ys.
Let square_distance (centre : nat -> R) (y : nat) : R :=
  dot dimension (fun i => a y i - centre i) (fun i => a y i - centre i).
Let from_centre (y : nat) : R :=
  v y y - 2 * expect size p (v y) + expect size p (fun x => expect size p (v x)).

Local Lemma from_centre_is_distance y : (y < size)%nat -> from_centre y = square_distance mu y.
Proof.
  intros Hy. unfold from_centre, square_distance.
  rewrite square_of_difference.
  now rewrite (embedded_form _ Hembeds), (embedded_value _ _ Hembeds), Hembeds.
Qed.

Local Lemma mean_error_length :
  sample size p m n (fun ys => length_of dimension (xi ys)) <=
  sqrt (expect size p from_centre) * noise m n.
Proof.
  rewrite (expect_pointwise _ _ _ _ from_centre_is_distance).
  exact (error_mean_le_deviation Hlaw m n Hn).
Qed.

(** Centre the embeddings at any point from which all are within sqrt(limit). *)
Local Lemma excess_mean_about centre limit anchor :
  (forall y, (y < size)%nat -> square_distance centre y <= limit) ->
  sample size p m n (largest_excess size p v anchor) <=
  sqrt limit * (sqrt (expect size p from_centre) * noise m n).
Proof.
  intros Hnear. eapply Rle_trans.
  - apply (largest_excess_mean_le v m n anchor (fun ys =>
      sqrt limit * length_of dimension (xi ys) + dot dimension centre (xi ys)) Hlaw Hn).
    intros ys y Hys Hy. rewrite (excess_as_inner_product Hembeds n ys y Hys Hy).
    eapply Rle_trans; [right | apply Rplus_le_compat_r, dot_le, sqrt_le_1_alt, (Hnear y Hy)].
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
    apply dot_square_nonneg.
Qed.

End Embedded.
