(** * Temperature

    The references follow any law Q built from a fresh D. The pick beats the best hypothesis on the
    sample, so its regret is at most the sum of three errors: D against P_human, Q against the
    model, and the sample against Q. The second is at most [temperature_gap], and the other two are
    the excesses of the two stages. *)

Require Export ModelMismatch.

Lemma regret_le_three_errors {S} picks t : well_formed S -> decoder S = MBR ->
  TRUE_UTILITY S -> ALL_CANDIDATES S -> EMPIRICAL S -> decodes S picks -> can_occur S t ->
  regret S picks t <=
  dataset_excess S (u S) (best S) t + temperature_gap S t + sampling_excess S (u S) (best S) t.
Proof.
  intros Hwell Hmbr Htrue Hall Hempirical Hdecodes Ht.
  pose proof (occurring_pick_in_Y Hwell picks t Hdecodes Ht) as Hpick.
  pose proof (mbr_pick_beats_all Hwell picks t _ Hmbr Hall Hdecodes Ht (best_in_Y Hwell)) as Hbeats.
  pose proof (dataset_excess_ge (u S) (best S) t _ Hempirical Ht Hpick) as Hdataset.
  pose proof (overrating_ge (P_model S (dataset t)) (reference_law S (dataset t)) _ Hpick)
    as Hmodel.
  pose proof (sampling_excess_ge (u S) (best S) t _ Hpick) as Hsample.
  unfold regret, regret_of, temperature_gap, reference_law in *. rewrite Htrue in Hbeats.
  rewrite !(mbr_value_is_expect _ _ Hmbr) in *. cbv beta zeta in *. lra.
Qed.

Theorem temperature_two_stage_holds : Verdict.temperature_two_stage_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & Hfresh & _) Hdecodes.
  apply (exceeds_follows Hwell
    (both_excesses_tail Hwell Hkernel Hrange (best_in_Y Hwell) (proj1 Hfresh)) (Rle_refl _)).
  intros t Ht. pose proof (regret_le_three_errors picks t Hwell Hmbr Htrue Hall Hfresh Hdecodes Ht).
  unfold Formula.temperature_two_stage, Formula.map_utility_gap. lra.
Qed.
