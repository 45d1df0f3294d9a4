(** * The paper's claims

    These are the claims of Ichihara et al. that are true, each in its range of delta and with its
    set of candidates. Each follows from a sound bound and an inequality between constants. The
    claims with one stage hold for any model, so they are proved given the dataset. *)

Require Export Constants Map ModelMismatch Observation1 RademacherBound.

Section OneSetting.
Context {S : Setting} (Hwell : well_formed S) (Hmbr : decoder S = MBR).
Context {picks : Picks} (Hdecodes : decodes S picks).

Lemma regret_le_one t : UNIT_RANGE S -> can_occur S t -> regret S picks t <= 1.
Proof.
  intros Hrange Ht. unfold regret, regret_of.
  rewrite !mbr_value_is_expect, <- expect_of_difference by assumption.
  apply (average_at_most (expect_is_average (human_is_law S Hwell))). intros x [Hx _].
  pose proof (Hrange _ x (best_in_Y Hwell) Hx).
  pose proof (Hrange _ x (occurring_pick_in_Y Hwell picks t Hdecodes Ht) Hx). lra.
Qed.

Lemma sample_value t y : can_occur S t ->
  value S (frequencies (references t)) y = mean (references t) (u S y).
Proof.
  intros (_ & _ & Hreferences). rewrite mbr_value_is_expect by assumption.
  apply (expect_frequencies _ (drawn_is_sample Hreferences)).
Qed.

Lemma regret_le_both_terms t : TRUE_UTILITY S -> ALL_CANDIDATES S -> can_occur S t ->
  regret S picks t <= sampling_term S picks t + model_term S picks t.
Proof.
  intros Htrue Hall Ht.
  pose proof (mbr_pick_beats_all Hwell picks t _ Hmbr Hall Hdecodes Ht (best_in_Y Hwell)) as Hbeats.
  rewrite Htrue in Hbeats. unfold regret, regret_of, sampling_term, model_term.
  rewrite !sample_value by assumption. lra.
Qed.

Lemma sampling_term_le_excess t : UNTEMPERED S -> can_occur S t ->
  sampling_term S picks t <= sampling_excess S (u S) (best S) t.
Proof.
  intros Huntempered Ht.
  eapply Rle_trans; [| apply sampling_excess_ge, (occurring_pick_in_Y Hwell picks t Hdecodes Ht)].
  unfold sampling_term.
  rewrite !sample_value, !mbr_value_is_expect, reference_law_untempered by assumption. lra.
Qed.

Lemma model_term_le_excess t : EMPIRICAL S -> can_occur S t ->
  model_term S picks t <= dataset_excess S (u S) (best S) t.
Proof.
  intros Hempirical Ht. pose proof (occurring_pick_in_Y Hwell picks t Hdecodes Ht) as Hpick.
  eapply Rle_trans; [| apply (dataset_excess_ge _ _ t _ Hempirical Ht Hpick)].
  unfold model_term. rewrite !mbr_value_is_expect by assumption. lra.
Qed.

Lemma model_term_le_wd t : SMOOTH S -> can_occur S t -> model_term S picks t <= 2 * wd S t.
Proof.
  intros Hsmooth Ht.
  pose proof (overrating_ge (P_human S) (P_model S (dataset t)) _
    (occurring_pick_in_Y Hwell picks t Hdecodes Ht)).
  pose proof (overrating_le_wasserstein Hwell _ _ Hmbr Hsmooth
    (human_is_law S Hwell) (model_of_trial_is_law Hwell t Ht)).
  unfold model_term, wd. lra.
Qed.

Lemma wd_nonneg t : SMOOTH S -> can_occur S t -> 0 <= wd S t.
Proof.
  intros Hsmooth Ht.
  apply wasserstein_nonneg; auto using human_is_law, model_of_trial_is_law, smooth_cost_nonneg.
Qed.

(** Lemmas 1 and 2 print different bounds, each above the sound one. *)
Lemma sampling_term_bound printed : UNIT_RANGE S -> UNTEMPERED S -> KERNEL S ->
  Formula.kernel_one_stage (INR (n S)) (delta S) <= printed ->
  exceeds_with_chance_at_most S (sampling_term S picks) (fun _ => printed) (delta S).
Proof.
  intros Hrange Huntempered Hkernel Hprinted.
  apply (exceeds_follows Hwell
    (sampling_excess_tail Hwell Hkernel Hrange (best_in_Y Hwell)) (Rle_refl _)).
  intros t Ht. pose proof (sampling_term_le_excess t Huntempered Ht). lra.
Qed.

End OneSetting.

Lemma embedded_utility_is_kernel S : INNER_PRODUCT S -> KERNEL S.
Proof. apply inner_product_is_kernel. Qed.

Lemma delta_up_to S limit : well_formed S -> delta S <= limit -> 0 < delta S <= limit.
Proof. intros Hwell Hlimit. split; [apply Hwell | assumption]. Qed.

Lemma kernel_one_stage_le_3 count delta : 0 < delta <= 0.671 ->
  Formula.kernel_one_stage (INR count) delta <= 3 * sqrt (- ln delta / INR count).
Proof. intros Hdelta. now apply one_stage_le_printed, constant_3. Qed.

(** ** The lemmas *)

Lemma lemma1_bound S picks : well_formed S -> decoder S = MBR -> decodes S picks ->
  UNIT_RANGE S -> UNTEMPERED S -> INNER_PRODUCT S -> delta S <= 0.671 ->
  asserts Stated.lemma1 S picks.
Proof.
  intros Hwell Hmbr Hdecodes Hrange Huntempered Hinner Hdelta.
  apply sampling_term_bound; auto using embedded_utility_is_kernel.
  eapply Rle_trans; [now apply kernel_one_stage_le_3, delta_up_to | apply lemma1_ge].
Qed.

Theorem lemma1_holds : Verdict.lemma1_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & _ & Hinner & _ & _ & Hdelta & _) Hdecodes.
  now apply lemma1_bound.
Qed.

Theorem lemma1_low_d_holds : Verdict.lemma1_low_d_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & _ & Hinner & _ & _ & Hdelta & _) Hdecodes.
  apply sampling_term_bound; auto using embedded_utility_is_kernel.
  pose proof (kernel_one_stage_le_3 (n S) _ (delta_up_to S _ Hwell Hdelta)).
  enough (0 <= 72 * sqrt (INR (d S)) / INR (n S)) by (unfold Formula.lemma1_low_d; lra).
  apply per_count_nonneg, Rmult_le_pos; [lra | apply sqrt_pos].
Qed.

Theorem lemma2_holds : Verdict.lemma2_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & _ & Hkernel & _) Hdecodes.
  apply sampling_term_bound; try assumption.
  assert (Hroot : root_log 1 (delta S) <= 3 * sqrt (- ln (delta S))).
  { pose proof (root_log_le (delta S)). pose proof (sqrt_pos (- ln (delta S))). lra. }
  apply (one_stage_le_printed _ _ _ (n S)) in Hroot.
  pose proof (one_over_sqrt (INR (n S))). pose proof (sqrt_pos (1 / INR (n S))).
  unfold Formula.kernel_one_stage, Formula.lemma2, root_log in *. lra.
Qed.

Theorem lemma3_holds : Verdict.lemma3_holds.
Proof.
  intros S picks (Hwell & Hmbr & _ & _ & _ & Hsmooth & _) Hdecodes.
  apply Req_le. rewrite Rmult_0_l. apply (chance_never (E_is_average Hwell)).
  intros t Ht. now apply Rle_not_lt, model_term_le_wd.
Qed.

(** ** The theorems *)

Theorem theorem1_holds : Verdict.theorem1_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Htrue & Hinner & Hsmooth & _ & Hall &
    Hdelta & _) Hdecodes.
  apply (exceeds_follows Hwell
    (lemma1_bound S picks Hwell Hmbr Hdecodes Hrange Huntempered Hinner Hdelta) (Rle_refl _)).
  intros t Ht. pose proof (regret_le_both_terms Hwell Hmbr Hdecodes t Htrue Hall Ht).
  pose proof (model_term_le_wd Hwell Hmbr Hdecodes t Hsmooth Ht). unfold Formula.theorem1. lra.
Qed.

Theorem identical_model_holds : Verdict.identical_model_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Htrue & Hinner & _ & [Hone Hidentical] &
    Hall & Hdelta & _) Hdecodes.
  apply (exceeds_follows Hwell
    (lemma1_bound S picks Hwell Hmbr Hdecodes Hrange Huntempered Hinner Hdelta) (Rle_refl _)).
  intros t Ht. pose proof (regret_le_both_terms Hwell Hmbr Hdecodes t Htrue Hall Ht) as Hterms.
  unfold model_term in Hterms. rewrite (one_stage_has_no_dataset t Hone Ht), Hidentical in Hterms.
  unfold Formula.identical_model. lra.
Qed.

Theorem theorem2_holds : Verdict.theorem2_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Htrue & Hinner & Hempirical & _ & Hall &
    Hdelta & _) Hdecodes.
  assert (Hunbiased : UNBIASED S) by (split; [now right | assumption]).
  apply (exceeds_follows Hwell (kernel_regret_tail picks Hwell Hdecodes Hmbr Hrange Htrue Hall
    (embedded_utility_is_kernel S Hinner) Hunbiased) (Rle_refl _)).
  intros t _. apply Rplus_le_compat_l, Ropp_le_contravar.
  eapply Rle_trans; [| apply theorem2_ge].
  now apply kernel_two_stage_le_printed, constant_4, delta_up_to.
Qed.

(** [map_sharp], with the simpler of the two bounds that it takes the lesser of. *)
Lemma map_regret_bound S picks : well_formed S -> decoder S = MAP -> KNOWN_LAW S ->
  decodes S picks ->
  exceeds_with_chance_at_most S (regret S picks)
    (fun _ => Formula.kernel_two_stage (INR (n S)) (INR (m S)) (delta S) + model_gap S) (delta S).
Proof.
  intros Hwell Hmap Hknown Hdecodes.
  apply (exceeds_follows Hwell
    (map_sharp_holds S picks (conj Hwell (conj Hmap (conj Hknown I))) Hdecodes) (Rle_refl _)).
  intros t _. apply Rplus_le_compat_l, Ropp_le_contravar, Rplus_le_compat_r, Rmin_l.
Qed.

Theorem theorem4_holds : Verdict.theorem4_holds.
Proof.
  intros S picks (Hwell & Hmap & _ & Huntempered & _ & _ & Hempirical & _ & _ & Hdelta & _)
    Hdecodes.
  assert (Hunbiased : UNBIASED S) by (split; [now right | assumption]).
  apply (exceeds_follows Hwell
    (map_regret_bound S picks Hwell Hmap (or_introl Hunbiased) Hdecodes) (Rle_refl _)).
  intros t _. rewrite (model_gap_unbiased Hwell Hunbiased), Rplus_0_r.
  apply Rplus_le_compat_l, Ropp_le_contravar.
  now apply kernel_two_stage_le_printed, constant_8, delta_up_to.
Qed.

(** ** The corollaries *)

(** The manual's min(t, 1) <= t sqrt(L) + delta. *)
Lemma capped_le_printed x scale delta :
  0 < delta < 1 -> 0 <= scale -> x <= scale -> x <= 1 -> x <= sqrt (- ln delta) * scale + delta.
Proof. intros Hdelta Hscale Hx Hcap. pose proof (root_of_log_ge_complement delta Hdelta). nra. Qed.

Theorem corollary1_wd_holds : Verdict.corollary1_wd_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Htrue & Hinner & Hsmooth & _ & Hall & _)
    Hdecodes.
  pose proof (E_is_average Hwell) as HE.
  assert (Hcapped : E S (fun t => regret S picks t - 2 * wd S t) <=
    sqrt (- ln (delta S) / INR (n S)) + delta S).
  { rewrite sqrt_per_count. apply capped_le_printed; [apply Hwell | apply sqrt_pos | |].
    - eapply Rle_trans; [| apply (sampling_excess_mean Hwell
        (embedded_utility_is_kernel S Hinner) Hrange (best_in_Y Hwell))].
      apply (average_le HE). intros t Ht.
      pose proof (regret_le_both_terms Hwell Hmbr Hdecodes t Htrue Hall Ht).
      pose proof (sampling_term_le_excess Hwell Hmbr Hdecodes t Huntempered Ht).
      pose proof (model_term_le_wd Hwell Hmbr Hdecodes t Hsmooth Ht). lra.
    - apply (average_at_most HE). intros t Ht. pose proof (wd_nonneg Hwell t Hsmooth Ht).
      pose proof (regret_le_one Hwell Hmbr Hdecodes t Hrange Ht). lra. }
  rewrite (average_minus HE) in Hcapped.
  pose proof (lemma1_ge (n S) (INR (d S)) (delta S)).
  pose proof (sqrt_pos (- ln (delta S) / INR (n S))).
  cbn [asserts Stated.corollary1_wd]. unfold mean_at_most, Formula.corollary1_wd, Formula.theorem1.
  rewrite !(average_plus HE), !(average_const HE). lra.
Qed.

Theorem corollary1_dataset_holds : Verdict.corollary1_dataset_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Htrue & Hinner & Hempirical & _ & Hall & _)
    Hdecodes.
  pose proof (E_is_average Hwell) as HE. apply embedded_utility_is_kernel in Hinner as Hkernel.
  assert (Hcapped : E S (regret S picks) <=
    sqrt (- ln (delta S) / INR (n S)) + sqrt (- ln (delta S) / INR (m S)) + delta S).
  { rewrite !(sqrt_per_count (- ln _)), <- Rmult_plus_distr_l.
    apply capped_le_printed; [apply Hwell | apply Rplus_le_le_0_compat; apply sqrt_pos | |].
    - eapply Rle_trans; [| apply (Rplus_le_compat _ _ _ _
        (sampling_excess_mean Hwell Hkernel Hrange (best_in_Y Hwell))
        (dataset_excess_mean Hwell Hkernel Hrange (best_in_Y Hwell) (proj1 Hempirical)))].
      rewrite <- (average_plus HE). apply (average_le HE). intros t Ht.
      pose proof (regret_le_both_terms Hwell Hmbr Hdecodes t Htrue Hall Ht).
      pose proof (sampling_term_le_excess Hwell Hmbr Hdecodes t Huntempered Ht).
      pose proof (model_term_le_excess Hwell Hmbr Hdecodes t Hempirical Ht). lra.
    - apply (average_at_most HE). intros t. now apply regret_le_one. }
  apply (average_at_least HE). intros _ _. unfold Formula.corollary1_dataset.
  pose proof (theorem2_ge (n S) (INR (m S)) (INR (d S)) (delta S)).
  pose proof (sqrt_pos (- ln (delta S) / INR (n S))).
  pose proof (sqrt_pos (- ln (delta S) / INR (m S))). lra.
Qed.

Theorem corollary4_holds : Verdict.corollary4_holds.
Proof.
  intros S picks (Hwell & _ & Hrange & Hkernel & _) _.
  apply (average_le (E_is_average Hwell)). intros t (_ & _ & Hreferences%drawn_is_sample).
  apply rademacher_of_kernel; auto using Y_inhabited, n_positive.
Qed.

(** ** The observations *)

Local Lemma over_floored_nonneg x divisor : 0 <= x -> 0 <= x / Rmax divisor 1e-200.
Proof.
  intros Hx. apply Rle_mult_inv_pos; [assumption |]. eapply Rlt_le_trans; [| apply Rmax_r]. lra.
Qed.

Theorem observation1_holds : Verdict.observation1_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Huntempered & Htrue & Hinner & Hempirical & _ & Hsmall &
    Hall & _) Hdecodes.
  pose proof (delta_in_range S Hwell) as Hdelta. unfold SMALL_DELTA in Hsmall.
  apply (exceeds_follows Hwell (map_utility_term_bound picks Hwell Hmbr Hrange Htrue Hall
    (embedded_utility_is_kernel S Hinner) Hempirical Huntempered Hdecodes)); [lra |].
  intros t _. unfold Formula.observation1.
  pose proof (map_utility_gap_le_printed 4 _ (m S) (n S) (constant_4 (delta S) ltac:(lra))).
  pose proof (theorem2_ge (n S) (INR (m S)) (INR (d S)) (delta S)).
  pose proof (sqrt_pos ((ln 8 - ln (delta S)) / (2 * INR (m S)))).
  pose proof (over_floored_nonneg _ (map_probability S picks t)
    (theorem4_nonneg (INR (n S)) (INR (m S)) (delta S))).
  lra.
Qed.

Theorem observation1_map_holds : Verdict.observation1_map_holds.
Proof.
  intros S picks (Hwell & _ & _ & Huntempered & _ & _ & Hempirical & _ & Hsmall & _) Hdecodes.
  pose proof (delta_in_range S Hwell) as Hdelta. unfold SMALL_DELTA in Hsmall.
  apply (exceeds_follows Hwell
    (mbr_probability_term_bound picks Hwell Hempirical Huntempered Hdecodes)); [lra |].
  intros t _. unfold Formula.observation1_map, Formula.theorem4.
  pose proof (map_utility_gap_le_printed 8 _ (m S) (n S) (constant_8 (delta S) ltac:(lra))).
  pose proof (sqrt_pos ((ln 8 - ln (delta S)) / (2 * INR (m S)))).
  pose proof (over_floored_nonneg _ (pick_utility S picks t)
    (theorem2_nonneg (n S) (INR (m S)) (INR (d S)) (delta S))).
  lra.
Qed.

(** Here n = 0 stands for infinitely many references, as Coq has 1/0 = 0. *)
Theorem observation2_holds : Verdict.observation2_holds.
Proof.
  intros n m d delta Hdelta. unfold Formula.theorem2, Formula.theorem4. split.
  - intros -> Hm. rewrite !(Rmult_eq_0_compat_l _ (/ 0) Rinv_0 : _ / 0 = 0), sqrt_0.
    enough (0 < sqrt (- ln delta / m)) by lra.
    apply sqrt_lt_R0, Rdiv_lt_0_compat; [| assumption].
    enough (ln delta < ln 1) by (rewrite ln_1 in *; lra). apply ln_increasing; lra.
  - intros Hn Hdimension.
    apply (Rmult_le_compat_l (36 / n)) in Hdimension; [| apply Rle_mult_inv_pos; lra].
    rewrite <- Rmult_assoc in Hdimension.
    replace (36 / n * (n / 9)) with 4 in Hdimension by (field; lra). lra.
Qed.
