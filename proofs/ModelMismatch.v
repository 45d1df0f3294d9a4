(** * Model mismatch

    If the references follow a fixed law Q in place of P_human, regret is at most the regret under Q
    plus [model_gap], the most that Q overrates any hypothesis against the best one. That gap is at
    most sqrt(2) MMD for a kernel, 2 TV for any utility in [0, 1], and 2 WD for a smooth one. *)

Require Export SharperKernel Wasserstein Stages.

Section OneSetting.
Context {S : Setting} (Hwell : well_formed S).
Local Notation Y := (size S).
Local Notation overrated p q y :=
  ((value S q y - value S p y) - (value S q (best S) - value S p (best S))).

Lemma overrating_ge p q y : (y < Y)%nat -> overrated p q y <= overrating S p q.
Proof.
  intros Hy. apply Rplus_le_compat_r. apply (max_over_ge _ (fun z => _ - value S p z) y Hy).
Qed.

Lemma overrating_le p q c :
  (forall y, (y < Y)%nat -> overrated p q y <= c) -> overrating S p q <= c.
Proof. intros Hbound. apply Hbound, argmax_in, (Y_inhabited Hwell). Qed.

Lemma smooth_cost_nonneg : SMOOTH S -> is_nonnegative_cost Y (cost S).
Proof. intros Hsmooth y x Hy Hx. exact (Rle_trans _ _ _ (Rabs_pos _) (Hsmooth y y x Hy Hy Hx)). Qed.

(** The paper's Lemma 3: half the lead of the best hypothesis over y is Lipschitz for the cost. *)
Lemma overrating_le_wasserstein p q : decoder S = MBR -> SMOOTH S -> is_law Y p -> is_law Y q ->
  overrating S p q <= 2 * wasserstein Y (cost S) p q.
Proof.
  intros Hmbr Hsmooth Hp Hq. apply overrating_le. intros y Hy.
  assert (Hlead : is_lipschitz Y (cost S) (fun x => / 2 * (u S (best S) x - u S y x))).
  { intros x x' Hx Hx'. pose proof (Hsmooth y x x' Hy Hx Hx').
    pose proof (Hsmooth (best S) x x' (best_in_Y Hwell) Hx Hx'). split_Rabs; lra. }
  apply (lipschitz_le_wasserstein _ _ _ _ _ Hp Hq) in Hlead.
  rewrite (average_scale (expect_is_average Hp)), (average_scale (expect_is_average Hq)) in Hlead.
  rewrite !expect_of_difference in Hlead. rewrite !mbr_value_is_expect by assumption. lra.
Qed.

Lemma model_gap_le_wd t : decoder S = MBR -> SMOOTH S -> ONE_STAGE S -> UNTEMPERED S ->
  can_occur S t -> model_gap S <= 2 * wd S t.
Proof.
  intros Hmbr Hsmooth Hone Huntempered Ht. unfold model_gap.
  replace (law S) with (P_model S (dataset t)).
  - apply overrating_le_wasserstein; auto using human_is_law, model_of_trial_is_law.
  - unfold law. now rewrite Huntempered, Hone, (one_stage_has_no_dataset t Hone Ht).
Qed.

Lemma model_gap_le_tv : in_unit_range Y (utility S) -> model_gap S <= 2 * tv S.
Proof.
  intros Hrange. apply overrating_le. intros y Hy. unfold value, tv.
  rewrite <- !expect_law_difference, <- expect_of_difference.
  apply Rle_trans with (sum Y (fun x => Rabs (law S x - P_human S x))); [| lra].
  apply sum_le. intros x Hx.
  pose proof (Hrange y x Hy Hx). pose proof (Hrange (best S) x (best_in_Y Hwell) Hx).
  split_Rabs; nra.
Qed.

(** The gap is the inner product of a(y) - a(best) with the difference of the mean embeddings. *)
Lemma model_gap_le_mmd :
  decoder S = MBR -> UNIT_RANGE S -> KERNEL S -> model_gap S <= sqrt 2 * mmd S.
Proof.
  intros Hmbr Hrange Hkernel. apply overrating_le. intros y Hy.
  destruct (kernel_has_embeddings _ _ Hkernel) as (dimension & a & Hembeds).
  rewrite !mbr_value_is_expect, <- !expect_law_difference by assumption.
  rewrite !(embedded_value _ _ Hembeds), !(dot_commutes _ (a _)) by auto using best_in_Y.
  unfold mmd. cbv zeta. rewrite (embedded_form _ Hembeds), Rmult_comm.
  apply dot_difference_le; [apply Rle_refl |].
  apply (embeddings_are_close Hembeds Hrange); [assumption | apply (best_in_Y Hwell)].
Qed.

Lemma mismatch_bound picks (allowance : Trial -> R) : decodes S picks ->
  UNIT_RANGE S -> TRUE_UTILITY S -> ALL_CANDIDATES S -> KERNEL S -> ONE_STAGE S ->
  (forall t, can_occur S t -> model_gap S <= allowance t) ->
  exceeds_with_chance_at_most S (regret S picks)
    (fun t => Formula.mismatch_exact (INR (n S)) (delta S) (allowance t)) (delta S).
Proof.
  intros Hdecodes Hrange Htrue Hall Hkernel Hone Hallowance.
  eapply (exceeds_follows Hwell); [| apply Rle_refl |].
  - apply (sharp_gap_bound S picks Hwell Hdecodes); now right.
  - intros t Ht. specialize (Hallowance t Ht).
    pose proof (regret_le_gap Hwell _ (occurring_pick_in_Y Hwell picks t Hdecodes Ht)).
    rewrite Hone. unfold regret, Formula.mismatch_exact. simpl INR. lra.
Qed.

End OneSetting.

Theorem mismatch_exact_holds : Verdict.mismatch_exact_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & [Hone _] & _) Hdecodes.
  apply mismatch_bound; auto using Rle_refl.
Qed.

Theorem mismatch_mmd_holds : Verdict.mismatch_mmd_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & [Hone _] & _) Hdecodes.
  apply mismatch_bound; auto using model_gap_le_mmd.
Qed.

Theorem mismatch_tv_holds : Verdict.mismatch_tv_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & [Hone _] & _) Hdecodes.
  apply mismatch_bound; try assumption. intros _ _.
  apply (model_gap_le_tv Hwell). unfold utility. now rewrite Hmbr.
Qed.

Theorem mismatch_wd_holds : Verdict.mismatch_wd_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & [Hone _] & Hsmooth &
    Huntempered & _) Hdecodes.
  apply mismatch_bound; auto using model_gap_le_wd.
Qed.
