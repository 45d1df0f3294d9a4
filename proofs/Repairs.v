(** * The least repairs

    These false claims of the paper become true with a further assumption or a changed term. Every
    repair follows from a sound bound, whose constant is below the printed one in the given range of
    delta. *)

Require Export PaperClaims ProxyUtility SampledCandidates Temperature.

Local Lemma delta_to_two_thirds S limit :
  well_formed S -> DELTA_TO_TWO_THIRDS S -> 2 / 3 <= limit -> 0 < delta S <= limit.
Proof.
  intros Hwell Hdelta Hlimit. apply (delta_up_to S _ Hwell), (Rle_trans _ _ _ Hdelta Hlimit).
Qed.

Local Lemma without_dataset x : sqrt (x / INR 0) = 0.
Proof. simpl. unfold Rdiv. now rewrite Rinv_0, Rmult_0_r, sqrt_0. Qed.

Theorem lemma4_repaired_holds : Verdict.lemma4_repaired_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & _ & _ & Hempirical & Hinner & _ & Hdelta & _) Hdecodes.
  apply (exceeds_follows Hwell (dataset_excess_tail Hwell (embedded_utility_is_kernel S Hinner)
    Hrange (best_in_Y Hwell) (proj1 Hempirical)) (Rle_refl _)).
  intros t Ht. pose proof (model_term_le_excess Hwell Hmbr Hdecodes t Hempirical Ht).
  pose proof (kernel_one_stage_le_3 (m S) _ (delta_to_two_thirds S 0.671 Hwell Hdelta ltac:(lra))).
  unfold Formula.lemma4_repaired, Formula.lemma4. lra.
Qed.

(** ** Sampled candidates need the coverage gap *)

(** [sampled_kernel], with the paper's constant. *)
Lemma sampled_regret_bound S picks : well_formed S -> decoder S = MBR -> decodes S picks ->
  UNIT_RANGE S -> TRUE_UTILITY S -> INNER_PRODUCT S -> SAMPLED_CANDIDATES S -> KNOWN_LAW S ->
  DELTA_TO_A_QUARTER S ->
  exceeds_with_chance_at_most S (regret S picks) (fun _ =>
    3 * sqrt (- ln (delta S) / INR (n S)) + 3 * sqrt (- ln (delta S) / INR (m S)) +
    coverage_gap S + model_gap S) (delta S).
Proof.
  intros Hwell Hmbr Hdecodes Hrange Htrue Hinner Hsampled Hknown Hdelta.
  eapply (exceeds_follows Hwell); [| apply Rle_refl |].
  - apply (sampled_kernel_holds S picks); [| assumption].
    unfold applies. simpl. auto 10 using embedded_utility_is_kernel.
  - intros t _.
    pose proof (two_stage_le_printed _ 3 (delta S) (m S) (n S) (conj
      (Rplus_le_le_0_compat _ _ (sqrt_pos _) (sqrt_pos _))
      (constant_3_sampled _ (delta_up_to S _ Hwell Hdelta)))).
    unfold Formula.sampled_kernel, noise in *. lra.
Qed.

Theorem theorem1_repaired_holds : Verdict.theorem1_repaired_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Htrue & Hinner & Hsmooth & _ & Hone &
    Hsampled & Hdelta & _) Hdecodes.
  apply (exceeds_follows Hwell (sampled_regret_bound S picks Hwell Hmbr Hdecodes Hrange Htrue Hinner
    Hsampled (or_intror Hone) Hdelta) (Rle_refl _)).
  intros t Ht. rewrite Hone, without_dataset.
  pose proof (model_gap_le_wd Hwell t Hmbr Hsmooth Hone Huntempered Ht).
  pose proof (lemma1_ge (n S) (INR (d S)) (delta S)).
  unfold Formula.theorem1_repaired, Formula.theorem1. lra.
Qed.

Theorem theorem2_repaired_holds : Verdict.theorem2_repaired_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Htrue & Hinner & _ & _ & Hfresh &
    Hsampled & Hdelta & _) Hdecodes.
  assert (Hunbiased : UNBIASED S) by (split; [now right | assumption]).
  apply (exceeds_follows Hwell (sampled_regret_bound S picks Hwell Hmbr Hdecodes Hrange Htrue Hinner
    Hsampled (or_introl Hunbiased) Hdelta) (Rle_refl _)).
  intros t _. rewrite (model_gap_unbiased Hwell Hunbiased).
  pose proof (theorem2_ge (n S) (INR (m S)) (INR (d S)) (delta S)).
  pose proof (sqrt_pos (- ln (delta S) / INR (n S))).
  pose proof (sqrt_pos (- ln (delta S) / INR (m S))). unfold Formula.theorem2_repaired. lra.
Qed.

(** A quantity of at most 1 has a mean of at most its bound plus the chance of exceeding it. *)
Lemma mean_from_tail {S quantity bound allowed} printed : well_formed S ->
  exceeds_with_chance_at_most S quantity bound allowed ->
  (forall t, can_occur S t -> quantity t <= 1) ->
  (forall t, can_occur S t -> 0 <= bound t /\ bound t + allowed <= printed t) ->
  mean_at_most S quantity printed.
Proof.
  intros Hwell Htail Hcap Hbound. pose proof (E_is_average Hwell) as HE.
  assert (Hmean : E S (fun t => quantity t + allowed) <=
    E S (fun t => printed t + indicator (bound t < quantity t))).
  { apply (average_le HE). intros t Ht. specialize (Hcap t Ht). specialize (Hbound t Ht).
    destruct (indicator_cases (bound t < quantity t)) as [[Hcase ->] | [Hcase ->]]; lra. }
  rewrite !(average_plus HE), (average_const HE) in Hmean.
  unfold exceeds_with_chance_at_most, Pr, mean_at_most in *. lra.
Qed.

Theorem corollary1_wd_repaired_holds : Verdict.corollary1_wd_repaired_holds.
Proof.
  intros S picks Happlies Hdecodes. pose proof (theorem1_repaired_holds S picks Happlies) as Htail.
  destruct Happlies as (Hwell & Hmbr & Hrange & _ & _ & _ & Hsmooth & _).
  apply (mean_from_tail _ Hwell (Htail Hdecodes)); intros t Ht; [now apply regret_le_one |].
  pose proof (wd_nonneg Hwell t Hsmooth Ht). pose proof (coverage_gap_nonneg S Hwell).
  pose proof (lemma1_ge (n S) (INR (d S)) (delta S)).
  pose proof (sqrt_pos (- ln (delta S) / INR (n S))).
  unfold Formula.corollary1_wd_repaired, Formula.corollary1_wd.
  unfold Formula.theorem1_repaired, Formula.theorem1. lra.
Qed.

Theorem corollary1_dataset_repaired_holds : Verdict.corollary1_dataset_repaired_holds.
Proof.
  intros S picks Happlies Hdecodes. pose proof (theorem2_repaired_holds S picks Happlies) as Htail.
  destruct Happlies as (Hwell & Hmbr & Hrange & _).
  apply (mean_from_tail _ Hwell (Htail Hdecodes)); intros t Ht; [now apply regret_le_one |].
  pose proof (coverage_gap_nonneg S Hwell).
  pose proof (theorem2_nonneg (n S) (INR (m S)) (INR (d S)) (delta S)).
  unfold Formula.corollary1_dataset_repaired, Formula.corollary1_dataset, Formula.theorem2_repaired.
  lra.
Qed.

(** ** MAP needs the total variation *)

Theorem theorem3_repaired_holds : Verdict.theorem3_repaired_holds.
Proof.
  intros S picks (Hwell & Hmap & _ & _ & _ & _ & _ & _ & Hone & Hdelta & _) Hdecodes.
  apply (exceeds_follows Hwell
    (map_regret_bound S picks Hwell Hmap (or_intror Hone) Hdecodes) (Rle_refl _)).
  intros t _. rewrite Hone.
  assert (model_gap S <= 2 * tv S).
  { apply (model_gap_le_tv Hwell). unfold utility. rewrite Hmap. apply same_in_unit_range. }
  pose proof (kernel_two_stage_le_printed 3 _ 0 (n S)
    (constant_3 _ (delta_to_two_thirds S 0.671 Hwell Hdelta ltac:(lra)))) as Hprinted.
  rewrite without_dataset in Hprinted. pose proof (sqrt_pos (- ln (delta S) / INR (n S))).
  unfold Formula.theorem3_repaired, Formula.theorem3. lra.
Qed.

(** ** A proxy needs the error of every embedding, and a temperature twice the distance *)

Theorem corollary2_repaired_holds : Verdict.corollary2_repaired_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Hinner & _ & Hproxy & Hall & Hfresh &
    Hdelta & _) Hdecodes.
  assert (Hshortfall : forall t, can_occur S t ->
    shortfall S picks t <= 2 * INR (d S) * embedding_error S).
  { intros t Ht. destruct (Nat.eq_dec (d S) 1) as [Hline | Hhigher].
    - rewrite Hline, Rmult_1_r. now apply shortfall_on_a_line.
    - (* From d = 2 on, 2 + sqrt(2) <= 2d. *)
      eapply Rle_trans; [now apply shortfall_le_embedding_error |].
      apply Rmult_le_compat_r; [apply sqrt_pos |].
      assert (Hd : INR 2 <= INR (d S)) by (pose proof (d_positive S Hwell); apply le_INR; lia).
      simpl in Hd. pose proof sqrt_2_le. lra. }
  apply (exceeds_follows Hwell (proxy_kernel_bound Hwell Hmbr Hdecodes _
    (conj (or_intror Hfresh) Huntempered) Hrange (embedded_utility_is_kernel S Hinner) Hshortfall)
    (Rle_refl _)).
  intros t _.
  pose proof (kernel_two_stage_le_printed 4 _ (m S) (n S)
    (constant_4 _ (delta_to_two_thirds S 0.861 Hwell Hdelta ltac:(lra)))).
  unfold Formula.corollary2_repaired, Formula.corollary2. lra.
Qed.

Theorem corollary3_repaired_holds : Verdict.corollary3_repaired_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & _ & Hinner & Hsmooth & _ & _ & Hall & Hfresh &
    Hdelta & _) Hdecodes.
  eapply (exceeds_follows Hwell); [| apply Rle_refl |].
  - apply (temperature_two_stage_holds S picks); [| assumption].
    unfold applies. simpl. auto 10 using embedded_utility_is_kernel.
  - intros t Ht.
    assert (temperature_gap S t <= 2 * wd_temperature S t).
    { apply overrating_le_wasserstein; auto using tempered_is_law, model_of_trial_is_law. }
    pose proof (map_utility_gap_le_printed 4 _ (m S) (n S)
      (constant_4 _ (delta_to_two_thirds S 0.861 Hwell Hdelta ltac:(lra)))).
    pose proof (theorem2_ge (n S) (INR (m S)) (INR (d S)) (delta S)).
    unfold Formula.corollary3_repaired, Formula.corollary3, Formula.temperature_two_stage,
      Formula.map_utility_gap in *.
    lra.
Qed.
