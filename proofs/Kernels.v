(** * Kernels in any dimension

    A kernel with values in [0, 1] has embeddings of length at most 1, and any two are at most
    sqrt 2 apart. The excess of a hypothesis is the inner product of its embedding with xi, the
    error of the sample's mean embedding. The mean length of xi is at most the noise scale s,
    whatever the dimension. So the largest excess Z has a mean of at most s, and the range W one of
    at most s sqrt 2. Both are sub-Gaussian about their means, which gives their tails. *)

Require Export Statements LargestExcess Embeddings.

(** ** The error of the mean embedding *)

Section MeanEmbedding.
Context {size : nat} {p : Law} {v : Utility} {dimension : nat} {a : nat -> nat -> R}.
Context (Hlaw : is_law size p) (Hembeds : embeds size dimension a v).
Context (Hrange : in_unit_range size v).

Local Notation xi ys := (fun i => excess size p (fun x => a x i) ys).
Local Notation mu := (mean_embedding size p a).

Lemma excess_as_inner_product n ys y : is_sample size n ys -> (y < size)%nat ->
  excess size p (v y) ys = dot dimension (a y) (xi ys).
Proof.
  intros Hys Hy. unfold excess.
  rewrite <- (expect_frequencies _ Hys), !(embedded_value _ _ Hembeds Hy), <- dot_of_difference.
  apply sum_ext; intros i _. unfold mean_embedding. now rewrite (expect_frequencies _ Hys).
Qed.

Local Lemma excess_le_error n ys y : is_sample size n ys -> (y < size)%nat ->
  excess size p (v y) ys <= length_of dimension (xi ys).
Proof.
  intros Hys Hy. rewrite (excess_as_inner_product n), <- Rmult_1_l by assumption.
  now apply dot_le, (embedding_is_short y Hembeds), Hrange.
Qed.

Local Lemma range_le_error n ys : is_sample size n ys ->
  excess_range size p v ys <= sqrt 2 * length_of dimension (xi ys).
Proof.
  intros Hys. pose proof (law_has_outcomes Hlaw) as Hsize.
  apply max_over_le; [assumption | intros z Hz]. apply max_over_le; [assumption | intros y Hy].
  rewrite excess_of_difference, !(excess_as_inner_product n ys) by assumption.
  rewrite !(dot_commutes _ (a _)), Rmult_comm.
  apply dot_difference_le; [apply Rle_refl | now apply (embeddings_are_close Hembeds Hrange)].
Qed.

(** The mean squared length of xi is the sum of the variances of its coordinates. *)
Lemma error_mean_le_deviation m n : (0 < n)%nat ->
  sample size p m n (fun ys => length_of dimension (xi ys)) <=
  sqrt (expect size p (fun x => dot dimension (fun i => a x i - mu i) (fun i => a x i - mu i))) *
  noise m n.
Proof.
  intros Hn. pose proof (sample_is_average m n Hlaw) as Hall.
  pose proof (expect_is_average Hlaw) as Hone.
  eapply Rle_trans; [apply (jensen_sqrt Hall); intros; apply dot_square_nonneg|].
  rewrite <- (sqrt_pow2 (noise m n)), Rmult_comm, <- sqrt_mult_alt
    by (apply sqrt_pos || apply pow2_ge_0).
  apply sqrt_le_1_alt. unfold dot.
  rewrite (average_sum Hall), (average_sum Hone), <- sum_scale. apply sum_le. intros i _.
  rewrite (average_ext Hall _ (fun ys => xi ys i ^ 2)) by (intros; ring).
  rewrite (average_ext Hone _ (fun x => (a x i - mu i) ^ 2)) by (intros; ring).
  now apply excess_variance.
Qed.

(** The mean squared distance from mu is at most the mean squared length of an embedding. *)
Local Lemma error_mean m n : (0 < n)%nat ->
  sample size p m n (fun ys => length_of dimension (xi ys)) <= noise m n.
Proof.
  intros Hn. pose proof (expect_is_average Hlaw) as Hone.
  apply (Rle_trans _ _ _ (error_mean_le_deviation m n Hn)). rewrite <- Rmult_1_l, <- sqrt_1.
  apply Rmult_le_compat_r, sqrt_le_1_alt; [apply sqrt_pos|].
  apply Rle_trans
    with (expect size p (fun x => 1 - 2 * dot dimension mu (a x) + dot dimension mu mu)).
  - apply (average_le Hone). intros x [Hx _].
    rewrite square_of_difference, <- Hembeds, (dot_commutes _ (a x)) by assumption.
    pose proof (Hrange x x Hx Hx). lra.
  - rewrite (average_plus Hone), (average_minus Hone), (average_scale Hone), !(average_const Hone).
    rewrite dot_mean_embedding. pose proof (dot_square_nonneg dimension mu). lra.
Qed.

End MeanEmbedding.

(** ** The means and tails of Z and W *)

Section OneKernel.
Context {size : nat} {p : Law} {v : Utility}.
Context (Hlaw : is_law size p) (Hkernel : is_kernel size v) (Hrange : in_unit_range size v).
Variables (m n : nat).
Hypothesis Hn : (0 < n)%nat.
Local Set Default Proof Using "All".

Lemma kernel_excess_mean anchor : (anchor < size)%nat ->
  sample size p m n (largest_excess size p v anchor) <= noise m n.
Proof.
  intros _. destruct (kernel_has_embeddings _ _ Hkernel) as (dimension & a & Hembeds).
  apply Rle_trans with (2 := error_mean Hlaw Hembeds Hrange m n Hn).
  apply largest_excess_mean_le; [assumption.. | exact (excess_le_error Hembeds Hrange n)].
Qed.

Lemma kernel_range_mean : sample size p m n (excess_range size p v) <= sqrt 2 * noise m n.
Proof.
  destruct (kernel_has_embeddings _ _ Hkernel) as (dimension & a & Hembeds).
  pose proof (sample_is_average m n Hlaw) as Havg.
  apply Rle_trans
    with (2 := Rmult_le_compat_l _ _ _ (sqrt_pos 2) (error_mean Hlaw Hembeds Hrange m n Hn)).
  rewrite <- (average_scale Havg). apply (average_le Havg); intros ys Hys.
  exact (range_le_error Hlaw Hembeds Hrange n ys (drawn_is_sample Hys)).
Qed.

Lemma kernel_excess_tail anchor r : (anchor < size)%nat -> 0 <= r ->
  chance (sample size p m n) (fun ys => (1 + r) * noise m n < largest_excess size p v anchor ys) <=
  exp (- r ^ 2 / 2).
Proof.
  intros Hanchor Hr.
  apply (tail_from_mean _ _ _ _ (sample_is_average m n Hlaw)); auto using noise_positive.
  - now apply largest_excess_sub_gaussian.
  - rewrite Rmult_1_l. now apply kernel_excess_mean.
Qed.

(** The same tail, at the level that has a chance of delta. *)
Lemma kernel_excess_bound anchor delta : (anchor < size)%nat -> 0 < delta < 1 ->
  chance (sample size p m n)
    (fun ys => (1 + root_log 1 delta) * noise m n < largest_excess size p v anchor ys) <= delta.
Proof.
  intros Hanchor Hdelta. apply (Rle_trans _ _ _ (kernel_excess_tail _ _ Hanchor (sqrt_pos _))).
  now apply Req_le, root_log_one_tail.
Qed.

Lemma kernel_range_tail r : 0 <= r ->
  chance (sample size p m n) (fun ys => (sqrt 2 + r) * noise m n < excess_range size p v ys) <=
  exp (- r ^ 2 / 2).
Proof.
  intros Hr.
  apply (tail_from_mean _ _ _ _ (sample_is_average m n Hlaw)); auto using noise_positive.
  - now apply excess_range_sub_gaussian.
  - exact kernel_range_mean.
Qed.

End OneKernel.

(** ** Regret *)

(** Both theorems are this bound, which holds with one stage or two. *)
Lemma kernel_regret_tail {S} picks :
  well_formed S -> decodes S picks -> decoder S = MBR ->
  UNIT_RANGE S -> TRUE_UTILITY S -> ALL_CANDIDATES S -> KERNEL S -> UNBIASED S ->
  Pr S (fun t => (1 + root_log 1 (delta S)) * noise (m S) (n S) < regret S picks t) <= delta S.
Proof.
  intros Hwell Hdecodes Hmbr Hrange Htrue Hall Hkernel Hunbiased.
  rewrite <- (Rplus_0_r (_ * _)), <- (model_gap_unbiased Hwell Hunbiased).
  eapply Rle_trans; [apply regret_tail_le_excess_tail; try assumption; now left|].
  apply (kernel_excess_bound (law_is_law Hwell) Hkernel Hrange);
    [apply Hwell | exact (leader_in_Y Hwell) | apply Hwell].
Qed.

Theorem kernel_one_stage_holds : Verdict.kernel_one_stage_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & Hunbiased & Hone & _) Hdecodes.
  pose proof (kernel_regret_tail picks Hwell Hdecodes Hmbr Hrange Htrue Hall Hkernel Hunbiased)
    as Htail.
  now rewrite Hone, noise_one_stage in Htail.
Qed.

Theorem kernel_two_stage_holds : Verdict.kernel_two_stage_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & Hunbiased & _) Hdecodes.
  now apply kernel_regret_tail.
Qed.
