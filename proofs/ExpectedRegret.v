(** * Expected regret

    If the leader can be picked, the pick's gap is at most the largest excess Z, whose mean is known
    for a kernel and for any bounded utility. MAP is the kernel 1{y = y'}. With sampled candidates,
    the gap is at most that of the best reference plus the range W of the excess. In each case the
    regret is at most the gap plus [model_gap]. *)

Require Export AnyUtility SampledCandidates.

Section MeanRegret.
Context {S : Setting} (Hwell : well_formed S) {picks : Picks} (Hpicks : decodes S picks).
Hypothesis Hknown : KNOWN_LAW S.
Local Notation Y := (size S).
Local Notation avg := (sample Y (law S) (m S) (n S)).

Lemma mean_regret_by_references (g : list nat -> R) limit :
  (forall t, is_trial S t -> gap S (pick S picks t) <= g (references t)) -> avg g <= limit ->
  mean_at_most S (regret S picks) (fun _ => limit + model_gap S).
Proof.
  intros Hgap Hmean. pose proof (sample_is_average (m S) (n S) (law_is_law Hwell)) as Havg.
  unfold mean_at_most. rewrite (average_const (E_is_average Hwell)).
  apply Rle_trans with (avg (fun ys => g ys + model_gap S)).
  - apply (E_le_sample Hwell _ _ Hknown). intros t Ht%(occurring_is_trial Hwell).
    eapply Rle_trans; [now apply (regret_le_gap Hwell), (pick_in_Y Hwell)|].
    now apply Rplus_le_compat_r, Hgap.
  - rewrite (average_plus Havg), (average_const Havg). lra.
Qed.

Lemma mean_regret_by_largest_excess limit :
  decoder S = MAP \/ TRUE_UTILITY S /\ ALL_CANDIDATES S ->
  avg (largest_excess Y (law S) (utility S) (leader S)) <= limit ->
  mean_at_most S (regret S picks) (fun _ => limit + model_gap S).
Proof.
  intros Hdecoder. apply mean_regret_by_references. intros t. now apply gap_le_largest_excess.
Qed.

End MeanRegret.

Theorem expected_kernel_holds : Verdict.expected_kernel_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & Hknown & _) Hpicks.
  apply (mean_regret_by_largest_excess Hwell Hpicks Hknown); auto. rewrite (utility_of_mbr Hmbr).
  apply (kernel_excess_mean (law_is_law Hwell) Hkernel Hrange _ _ (n_positive S Hwell)).
  apply (leader_in_Y Hwell).
Qed.

Theorem expected_any_utility_holds : Verdict.expected_any_utility_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hknown & _) Hpicks.
  apply (mean_regret_by_largest_excess Hwell Hpicks Hknown); auto. rewrite (utility_of_mbr Hmbr).
  apply (any_excess_mean _ _ _ (law_is_law Hwell) Hrange (n_positive S Hwell) (leader_in_Y Hwell)).
Qed.

Theorem expected_map_holds : Verdict.expected_map_holds.
Proof.
  intros S picks (Hwell & Hmap & Hknown & _) Hpicks.
  apply (mean_regret_by_largest_excess Hwell Hpicks Hknown); auto. unfold utility. rewrite Hmap.
  apply (kernel_excess_mean (law_is_law Hwell) (same_is_kernel _) (same_in_unit_range _)).
  - apply Hwell.
  - apply (leader_in_Y Hwell).
Qed.

Theorem expected_sampled_holds : Verdict.expected_sampled_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hsampled & Hkernel & Hknown & _) Hpicks.
  pose proof (law_is_law Hwell) as Hlaw. pose proof (n_positive S Hwell) as Hn.
  apply (mean_regret_by_references Hwell Hpicks Hknown (fun ys =>
    gap S (best_drawn S ys) + excess_range (size S) (law S) (utility S) ys)).
  - intros t. now apply (pick_near_best_reference Hwell Hpicks).
  - rewrite (average_plus (sample_is_average _ _ Hlaw)), (utility_of_mbr Hmbr).
    apply Rplus_le_compat; [apply (best_drawn_mean Hwell Hlaw Hn)|].
    eapply Rle_trans; [apply (kernel_range_mean Hlaw Hkernel Hrange _ _ Hn)|].
    (* Halving both sample sizes multiplies the noise by sqrt 2. *)
    unfold noise. rewrite <- sqrt_mult_alt by lra. apply sqrt_le_1_alt.
    unfold Rdiv. rewrite !Rinv_mult, Rinv_inv. lra.
Qed.
