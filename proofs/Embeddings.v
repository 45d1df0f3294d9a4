(** * Embeddings: a kernel on a finite set is an inner product

    A utility in [0, 1] has embeddings of length at most 1, any two of which are at most sqrt(2)
    apart. Cauchy-Schwarz turns such facts into bounds on scores.

    Every kernel has embeddings, by Cholesky's factorisation. A row of the kernel, divided by the
    root of its diagonal entry, is one coordinate of the embeddings. Subtracting that coordinate's
    share leaves a kernel in which the row is zero, and the step is repeated until all rows are. *)

Require Export Laws.

(** ** Dot products and lengths *)

Definition length_of (dimension : nat) (a : nat -> R) : R := sqrt (dot dimension a a).

Lemma dot_commutes dimension a b : dot dimension a b = dot dimension b a.
Proof. apply sum_ext. intros. ring. Qed.

Lemma dot_square_nonneg dimension a : 0 <= dot dimension a a.
Proof. apply sum_nonneg. intros i _. apply Rle_0_sqr. Qed.

Lemma dot_of_difference dimension w a b :
  dot dimension w (fun i => a i - b i) = dot dimension w a - dot dimension w b.
Proof. unfold dot. rewrite <- sum_minus. apply sum_ext. intros. ring. Qed.

Lemma square_of_difference dimension a b :
  dot dimension (fun i => a i - b i) (fun i => a i - b i) =
  dot dimension a a - 2 * dot dimension a b + dot dimension b b.
Proof.
  unfold dot. rewrite <- sum_scale, <- sum_minus, <- sum_plus. apply sum_ext. intros. ring.
Qed.

Lemma distance_is_length dimension a b :
  distance dimension a b = length_of dimension (fun i => a i - b i).
Proof. apply (f_equal sqrt), sum_ext. intros. ring. Qed.

Lemma distance_to_itself dimension a : distance dimension a a = 0.
Proof. unfold distance. rewrite sum_zero; [apply sqrt_0 | intros; ring]. Qed.

Lemma cauchy_schwarz dimension a b :
  Rabs (dot dimension a b) <= sqrt (dot dimension a a) * sqrt (dot dimension b b).
Proof.
  rewrite <- sqrt_mult, <- sqrt_Rsqr_abs by apply dot_square_nonneg. apply sqrt_le_1_alt.
  (* By Lagrange's identity, the difference of the two sides is half a sum of squares. *)
  assert (Hlagrange : 0 <= sum dimension (fun i => sum dimension (fun j =>
    a i * a i * (b j * b j) + b i * b i * (a j * a j) - 2 * (a i * b i) * (a j * b j)))).
  { apply sum_nonneg. intros i _. apply sum_nonneg. intros j _.
    pose proof (pow2_ge_0 (a i * b j - a j * b i)). lra. }
  erewrite sum_ext in Hlagrange by (intros; now rewrite sum_minus, sum_plus, 3 sum_scale).
  rewrite sum_minus, sum_plus, 3 sum_scale_right, sum_scale in Hlagrange. unfold Rsqr, dot. lra.
Qed.

Lemma dot_abs_le dimension a b long far :
  length_of dimension a <= long -> length_of dimension b <= far ->
  Rabs (dot dimension a b) <= long * far.
Proof.
  intros Ha Hb. eapply Rle_trans; [apply cauchy_schwarz |].
  apply Rmult_le_compat; auto using sqrt_pos.
Qed.

Lemma dot_le dimension a b long :
  length_of dimension a <= long -> dot dimension a b <= long * length_of dimension b.
Proof. intros Ha. apply (Rle_trans _ _ _ (Rle_abs _)), dot_abs_le; [exact Ha | apply Rle_refl]. Qed.

Lemma dot_difference_abs dimension w a b long far :
  length_of dimension w <= long -> distance dimension a b <= far ->
  Rabs (dot dimension w a - dot dimension w b) <= long * far.
Proof. rewrite distance_is_length, <- dot_of_difference. apply dot_abs_le. Qed.

Lemma dot_difference_le dimension w a b long far :
  length_of dimension w <= long -> distance dimension a b <= far ->
  dot dimension w a - dot dimension w b <= long * far.
Proof. intros Hlong Hfar. eapply Rle_trans; [apply Rle_abs | now apply dot_difference_abs]. Qed.

(** ** The embeddings of a utility *)

Lemma embedding_is_short {size dimension a v} y :
  embeds size dimension a v -> (y < size)%nat -> v y y <= 1 -> length_of dimension (a y) <= 1.
Proof. intros Hembeds Hy Hle. rewrite <- sqrt_1. apply sqrt_le_1_alt. now rewrite <- Hembeds. Qed.

Lemma embeddings_are_close {size dimension a v} :
  embeds size dimension a v -> in_unit_range size v ->
  forall y x, (y < size)%nat -> (x < size)%nat -> distance dimension (a y) (a x) <= sqrt 2.
Proof.
  intros Hembeds Hrange y x Hy Hx. rewrite distance_is_length. apply sqrt_le_1_alt.
  rewrite square_of_difference, <- !Hembeds by assumption.
  generalize (Hrange y y Hy Hy), (Hrange y x Hy Hx), (Hrange x x Hx Hx). lra.
Qed.

(** The mean embedding under the weights q, which need not form a law. *)
Definition mean_embedding (size : nat) (q : Law) (a : nat -> nat -> R) (i : nat) : R :=
  expect size q (fun x => a x i).

Lemma dot_mean_embedding size dimension q a w :
  expect size q (fun x => dot dimension w (a x)) = dot dimension w (mean_embedding size q a).
Proof. apply (expect_exchange size q dimension w). Qed.

Lemma embedded_value {size dimension a v} q y : embeds size dimension a v -> (y < size)%nat ->
  expect size q (v y) = dot dimension (a y) (mean_embedding size q a).
Proof. intros Hembeds Hy. rewrite <- dot_mean_embedding. apply expect_pointwise. auto. Qed.

Lemma embedded_form {size dimension a v} q : embeds size dimension a v ->
  expect size q (fun y => expect size q (v y)) =
  dot dimension (mean_embedding size q a) (mean_embedding size q a).
Proof.
  intros Hembeds. rewrite <- dot_mean_embedding. apply expect_pointwise. intros y Hy.
  rewrite (dot_commutes dimension). now apply embedded_value.
Qed.

Lemma inner_product_is_kernel size dimension a v : embeds size dimension a v -> is_kernel size v.
Proof.
  intros Hembeds. split.
  - intros y x Hy Hx. rewrite !Hembeds by assumption. apply dot_commutes.
  - intros c. rewrite (embedded_form c Hembeds). apply dot_square_nonneg.
Qed.

(** MAP's utility 1{y = y'} is a kernel too. *)
Lemma same_is_kernel size : is_kernel size same.
Proof.
  split; [intros; apply same_sym|]. intros c. apply sum_nonneg. intros y Hy.
  rewrite expect_same by exact Hy. apply Rle_0_sqr.
Qed.

Lemma same_in_unit_range size : in_unit_range size same.
Proof. intros y x _ _. apply same_range. Qed.

(** ** Cholesky's factorisation *)

Local Notation form size v c := (expect size c (fun y => expect size c (v y))).

Local Lemma form_ext size (v w : Utility) c :
  (forall y x, (y < size)%nat -> (x < size)%nat -> v y x = w y x) -> form size v c = form size w c.
Proof.
  intros Hequal. apply sum_ext; intros y Hy. f_equal.
  apply sum_ext; intros x Hx. now rewrite Hequal.
Qed.

(** Adding a coordinate r to the embeddings adds a square to the quadratic form. *)
Local Lemma form_with_coordinate size (v : Utility) r c :
  expect size c (fun y => expect size c (fun x => v y x + r y * r x)) =
  form size v c + expect size c r ^ 2.
Proof.
  replace (expect size c r ^ 2) with (expect size c r * expect size c r) by ring.
  unfold expect. rewrite <- sum_scale_right, <- sum_plus. apply sum_ext; intros y _.
  rewrite <- !sum_scale, <- sum_plus. apply sum_ext; intros x _. ring.
Qed.

(** The quadratic form after the weight t is added at the hypothesis k. *)
Lemma form_add_point {size v} c t k : is_kernel size v -> (k < size)%nat ->
  form size v (fun y => c y + t * same k y) =
  form size v c + 2 * t * expect size c (v k) + t ^ 2 * v k k.
Proof.
  intros [Hsymmetric _] Hk. rewrite !expect_add_point by exact Hk.
  replace (expect size c _) with (form size v c + t * expect size c (v k)) at 1; [ring|].
  unfold expect at 1 3 4. rewrite <- sum_scale, <- sum_plus. apply sum_ext; intros y Hy.
  rewrite expect_add_point, (Hsymmetric y k) by assumption. ring.
Qed.

Local Lemma discriminant_nonpositive a b c :
  0 <= a -> (forall t, 0 <= c + 2 * t * b + t ^ 2 * a) -> b ^ 2 <= a * c.
Proof.
  intros [Ha | <-] Hnonneg.
  - specialize (Hnonneg (- b / a)).
    replace (c + _ + _) with ((a * c - b ^ 2) / a) in Hnonneg by (field; lra).
    apply (Rmult_le_compat_r a) in Hnonneg; [|lra].
    replace (_ / a * a) with (a * c - b ^ 2) in Hnonneg by (field; lra). lra.
  - destruct (Req_dec b 0) as [-> | Hb]; [lra|].
    specialize (Hnonneg (- (c + 1) / (2 * b))).
    replace (c + _ + _) with (-1) in Hnonneg by (field; lra). lra.
Qed.

Section Pivot.
Variables (size : nat) (v : Utility) (k : nat).
Hypotheses (Hkernel : is_kernel size v) (Hk : (k < size)%nat).

Local Lemma diagonal_nonneg : 0 <= v k k.
Proof.
  pose proof (proj2 Hkernel (same k)) as Hform. unfold expect in Hform.
  now rewrite !sum_same in Hform.
Qed.

(** The Cauchy-Schwarz inequality between the hypothesis k and a combination c of hypotheses. *)
Local Lemma row_bound c : expect size c (v k) ^ 2 <= v k k * form size v c.
Proof.
  apply discriminant_nonpositive; [exact diagonal_nonneg | intros t].
  rewrite <- (form_add_point c t k Hkernel Hk). apply Hkernel.
Qed.

(** If the diagonal entry is zero then so is its row, and so is this coordinate, as 1/0 = 0. *)
Local Notation coordinate y := (v k y / sqrt (v k k)).

Local Lemma coordinate_explains_row x : (x < size)%nat -> coordinate k * coordinate x = v k x.
Proof.
  intros Hx. destruct diagonal_nonneg as [Hpositive | Hzero].
  - rewrite <- (sqrt_sqrt (v k k)) at 1 by lra. field. apply Rgt_not_eq, sqrt_lt_R0, Hpositive.
  - pose proof (row_bound (same x)) as Hrow. unfold expect at 1 in Hrow.
    rewrite sum_same, <- Hzero in Hrow by assumption.
    replace (v k x) with 0 by nra. unfold Rdiv. ring.
Qed.

Local Lemma remainder_is_kernel : is_kernel size (fun y x => v y x - coordinate y * coordinate x).
Proof.
  split; [intros y x Hy Hx; rewrite (proj1 Hkernel y x) by assumption; ring | intros c].
  assert (Hsquare : expect size c (fun y => coordinate y) ^ 2 <= form size v c).
  { replace (expect size c (fun y => coordinate y)) with (expect size c (v k) * / sqrt (v k k))
      by (unfold expect; rewrite <- sum_scale_right; apply sum_ext; intros; unfold Rdiv; ring).
    rewrite Rpow_mult_distr, pow_inv, pow2_sqrt by exact diagonal_nonneg.
    destruct diagonal_nonneg as [Hpositive | <-].
    - apply (Rmult_le_reg_r (v k k) _ _ Hpositive).
      rewrite Rmult_assoc, Rinv_l by lra. pose proof (row_bound c). lra.
    - rewrite Rinv_0, Rmult_0_r. apply Hkernel. }
  rewrite (form_ext size v
    (fun y x => v y x - coordinate y * coordinate x + coordinate y * coordinate x)) in Hsquare
    by (intros; ring).
  rewrite form_with_coordinate in Hsquare. lra.
Qed.

End Pivot.

(** A kernel whose rows are zero from [rank] on has embeddings of that dimension. *)
Local Lemma cholesky size rank : forall v, (rank <= size)%nat -> is_kernel size v ->
  (forall y x, (rank <= y < size)%nat -> (x < size)%nat -> v y x = 0) ->
  exists a, embeds size rank a v.
Proof.
  induction rank as [|k IH]; intros v Hk Hkernel Hzero.
  - exists (fun _ _ => 0). intros y x Hy Hx. apply Hzero; lia.
  - destruct (IH _ (Nat.lt_le_incl _ _ Hk) (remainder_is_kernel size v k Hkernel Hk))
      as [a Hembeds].
    + intros y x Hy Hx. destruct (Nat.eq_dec y k) as [-> | Hother].
      * rewrite (coordinate_explains_row size) by assumption. ring.
      * rewrite (proj1 Hkernel k y), !(Hzero y) by lia. unfold Rdiv. ring.
    + exists (fun y i => if (i <? k)%nat then a y i else v k y / sqrt (v k k)).
      intros y x Hy Hx. unfold dot. cbn [sum]. rewrite Nat.ltb_irrefl.
      rewrite (sum_ext _ _ (fun i => a y i * a x i))
        by (intros i Hi; now rewrite (proj2 (Nat.ltb_lt i k))).
      specialize (Hembeds y x Hy Hx). unfold dot in Hembeds. lra.
Qed.

Lemma kernel_has_embeddings size v :
  is_kernel size v -> exists dimension a, embeds size dimension a v.
Proof. intros Hkernel. exists size. apply cholesky; [lia | assumption | lia]. Qed.
