(** * The Rademacher complexity of a kernel

    By Cauchy-Schwarz, every signed mean utility is at most the length of the signed mean embedding.
    The signs are uncorrelated, so that length has a mean square of at most 1/n. *)

Require Export Draws Embeddings.

Local Notation fair := (fun _ : nat => 1 / 2).

Definition signed_total (signs xs : list nat) (f : nat -> R) : R :=
  total (combine signs xs) (fun '(sign, x) => (-1) ^ sign * f x).

Local Lemma signs_average count : is_average (can_be_drawn 2 fair count) (draws 2 fair count).
Proof. exact (draws_is_average count fair_coin_is_law). Qed.

Lemma signed_total_mean_square xs f : forall start,
  draws 2 fair (length xs) (fun signs => (start + signed_total signs xs f) ^ 2) =
  start ^ 2 + total xs (fun x => f x * f x).
Proof.
  induction xs as [| x xs IH]; intros start; [cbn; ring |].
  transitivity (expect 2 fair (fun sign =>
    (start + (-1) ^ sign * f x) ^ 2 + total xs (fun x => f x * f x))).
  - apply sum_ext. intros sign _. f_equal. rewrite <- IH. apply draws_ext. intros signs _.
    now rewrite Rplus_assoc.
  - unfold expect, total. simpl. field.
Qed.

Section Embedded.
Context {size dimension : nat} {a : nat -> nat -> R} {v : Utility}.
Context (Hembeds : embeds size dimension a v) (Hrange : in_unit_range size v).
Context {xs : list nat} (Hxs : forall x, In x xs -> (x < size)%nat).
Local Notation signed_sum signs := (fun i => signed_total signs xs (fun x => a x i)).

Lemma signed_score_le_length signs y :
  (y < size)%nat -> Rabs (signed_total signs xs (v y)) <= length_of dimension (signed_sum signs).
Proof.
  intros Hy. replace (signed_total signs xs (v y)) with (dot dimension (a y) (signed_sum signs)).
  - rewrite <- Rmult_1_l.
    apply dot_abs_le; [now apply (embedding_is_short y Hembeds), Hrange | apply Rle_refl].
  - unfold dot, signed_total. erewrite sum_ext by (intros; symmetry; apply total_scale).
    rewrite sum_of_totals. apply total_ext. intros [sign x] Hx%in_combine_r.
    rewrite Hembeds by auto. unfold dot. rewrite <- sum_scale. apply sum_ext. intros. ring.
Qed.

Lemma signed_sum_mean_length :
  draws 2 fair (length xs) (fun signs => length_of dimension (signed_sum signs)) <=
  sqrt (INR (length xs)).
Proof.
  eapply Rle_trans.
  { apply (jensen_sqrt (signs_average _)). intros. apply dot_square_nonneg. }
  apply sqrt_le_1_alt. unfold dot. rewrite (average_sum (signs_average _)).
  rewrite (sum_ext _ _ (fun i => total xs (fun x => a x i * a x i))).
  - rewrite sum_of_totals, <- (Rmult_1_r (INR _)), <- total_const. apply total_le. intros x Hx%Hxs.
    fold (dot dimension (a x) (a x)). rewrite <- Hembeds by assumption. now apply Hrange.
  - intros i _. transitivity (0 ^ 2 + total xs (fun x => a x i * a x i)); [| ring].
    rewrite <- signed_total_mean_square. apply draws_ext. intros. ring.
Qed.

End Embedded.

Lemma rademacher_of_kernel S t : UNIT_RANGE S -> KERNEL S -> (0 < size S)%nat -> (0 < n S)%nat ->
  is_sample (size S) (n S) (references t) -> rademacher S t <= 1 / sqrt (INR (n S)).
Proof.
  intros Hrange Hkernel Hsize Hn%lt_0_INR [Hlength Hxs].
  destruct (kernel_has_embeddings _ _ Hkernel) as (dimension & a & Hembeds).
  pose proof (signed_sum_mean_length Hembeds Hrange Hxs) as Hmean. rewrite Hlength in Hmean.
  pose proof (Rinv_0_lt_compat _ Hn) as Hshare. pose proof (sqrt_lt_R0 _ Hn).
  replace (1 / sqrt (INR (n S))) with (sqrt (INR (n S)) * / INR (n S))
    by (rewrite <- (sqrt_sqrt (INR (n S))) at 2 by lra; field; lra).
  eapply Rle_trans; [| apply Rmult_le_compat_r, Hmean; lra].
  rewrite <- (average_scale_right (signs_average _)).
  apply (average_le (signs_average _)). intros signs [Hsigns _].
  apply max_over_le; [assumption |]. intros y Hy.
  unfold mean, Rdiv. rewrite combine_length, Hsigns, Hlength, Nat.min_id.
  rewrite Rabs_mult, (Rabs_pos_eq (/ _)) by lra.
  apply Rmult_le_compat_r; [lra | now apply (signed_score_le_length Hembeds Hrange Hxs)].
Qed.
