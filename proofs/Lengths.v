(** * Lengths and distances of embeddings

    A utility in [0, 1] has embeddings of length at most 1, any two of which are at most sqrt(2)
    apart. Cauchy-Schwarz turns such facts into bounds on scores. *)

Require Export Sums.

Definition length_of (dimension : nat) (a : nat -> R) : R := sqrt (dot dimension a a).

Lemma dot_commutes dimension a b : dot dimension a b = dot dimension b a.
Proof. apply sum_ext. intros. ring. Qed.

Lemma dot_of_mixture dimension size weight (a : nat -> nat -> R) b :
  dot dimension (fun i => expect size weight (fun x => a x i)) b =
  expect size weight (fun x => dot dimension (a x) b).
Proof.
  transitivity (sum dimension (fun i => sum size (fun x => weight x * (a x i * b i)))).
  - apply sum_ext. intros i _. unfold expect. rewrite <- sum_scale_right.
    apply sum_ext. intros. ring.
  - rewrite sum_swap. apply sum_ext. intros x _. apply sum_scale.
Qed.

Lemma dot_of_difference dimension w a b :
  dot dimension w (fun i => a i - b i) = dot dimension w a - dot dimension w b.
Proof. unfold dot. rewrite <- sum_minus. apply sum_ext. intros. ring. Qed.

Lemma distance_is_length dimension a b :
  distance dimension a b = length_of dimension (fun i => a i - b i).
Proof. apply (f_equal sqrt), sum_ext. intros. ring. Qed.

Lemma dot_difference_abs dimension w a b long far :
  length_of dimension w <= long -> distance dimension a b <= far ->
  Rabs (dot dimension w a - dot dimension w b) <= long * far.
Proof.
  rewrite distance_is_length, <- dot_of_difference. intros Hlong Hfar.
  eapply Rle_trans; [apply cauchy_schwarz |]. apply Rmult_le_compat; auto using sqrt_pos.
Qed.

Lemma dot_difference_le dimension w a b long far :
  length_of dimension w <= long -> distance dimension a b <= far ->
  dot dimension w a - dot dimension w b <= long * far.
Proof. intros Hlong Hfar. eapply Rle_trans; [apply Rle_abs | now apply dot_difference_abs]. Qed.

Lemma embedding_is_short {size dimension a v} y :
  embeds size dimension a v -> (y < size)%nat -> v y y <= 1 -> length_of dimension (a y) <= 1.
Proof. intros Hembeds Hy Hle. rewrite <- sqrt_1. apply sqrt_le_1_alt. now rewrite <- Hembeds. Qed.

Lemma embeddings_are_close {size dimension a v} :
  embeds size dimension a v -> in_unit_range size v ->
  forall y x, (y < size)%nat -> (x < size)%nat -> distance dimension (a y) (a x) <= sqrt 2.
Proof.
  intros Hembeds Hrange y x Hy Hx. rewrite distance_is_length. apply sqrt_le_1_alt.
  rewrite dot_of_difference, !(dot_commutes _ (fun i => _ - _)), !dot_of_difference.
  rewrite <- !Hembeds by assumption.
  pose proof (Hrange y y Hy Hy). pose proof (Hrange y x Hy Hx).
  pose proof (Hrange x y Hx Hy). pose proof (Hrange x x Hx Hx). lra.
Qed.
