(** * Embeddings: a kernel on a finite set is an inner product

    This is Cholesky's factorisation. A row of the kernel, divided by the root of its diagonal
    entry, is one coordinate of the embeddings. Subtracting that coordinate's share leaves a kernel
    in which the row is zero, and the step is repeated until all rows are. *)

Require Export Sums.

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

Lemma inner_product_is_kernel size dimension a v : embeds size dimension a v -> is_kernel size v.
Proof.
  intros Hembeds. split.
  - intros y x Hy Hx. rewrite !Hembeds by assumption. apply sum_ext; intros i _. ring.
  - intros c. rewrite (form_ext _ _ _ _ Hembeds). clear Hembeds. unfold dot.
    induction dimension as [|i IH]; cbn [sum].
    + right. symmetry. apply sum_zero; intros y _.
      unfold expect. rewrite sum_zero; intros; ring.
    + rewrite (form_with_coordinate size _ (fun y => a y i)).
      apply Rplus_le_le_0_compat; [exact IH | apply pow2_ge_0].
Qed.

Local Lemma expect_with_atom size c k t f : (k < size)%nat ->
  expect size (fun y => c y + t * same k y) f = expect size c f + t * f k.
Proof.
  intros Hk. unfold expect. rewrite <- (sum_same size k f Hk), <- sum_scale, <- sum_plus.
  apply sum_ext; intros y _. ring.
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
  apply (Rle_trans _ _ _ (proj2 Hkernel (fun y => c y + t * same k y))). right.
  rewrite !expect_with_atom by assumption.
  replace (expect size c _) with (form size v c + t * expect size c (v k)) at 1; [ring|].
  unfold expect at 1 3 4. rewrite <- sum_scale, <- sum_plus. apply sum_ext; intros y Hy.
  rewrite expect_with_atom, (proj1 Hkernel y k) by assumption. ring.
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
