(** * Observation 1, made sound

    The observation compares the best hypothesis with a rival under P_human, and a decoder's pick
    with the same rival under the model. The difference is an error of D plus the pick's regret
    under the model, so it is at most the sum of the two stages' excesses. No probability of a pick
    divides the bound. *)

Require Export Stages.

(** Here [chosen] scores at least as high as [anchor] on the references. *)
Lemma rival_term_le {S} v anchor chosen rival t :
  EMPIRICAL S -> UNTEMPERED S -> can_occur S t -> (chosen < size S)%nat -> (rival < size S)%nat ->
  mean (references t) (v anchor) <= mean (references t) (v chosen) ->
  let human y := expect (size S) (P_human S) (v y) in
  let model y := expect (size S) (P_model S (dataset t)) (v y) in
  human anchor - human rival - (model chosen - model rival) <=
  dataset_excess S v anchor t + sampling_excess S v anchor t.
Proof.
  intros Hempirical Huntempered Ht Hchosen Hrival Hbeats.
  pose proof (dataset_excess_ge v anchor t rival Hempirical Ht Hrival) as Hdataset.
  pose proof (sampling_excess_ge v anchor t chosen Hchosen) as Hsample.
  rewrite reference_law_untempered in Hsample by assumption. cbv beta zeta in *. lra.
Qed.

Lemma map_utility_term_bound {S} picks : well_formed S -> decoder S = MBR ->
  UNIT_RANGE S -> TRUE_UTILITY S -> ALL_CANDIDATES S -> KERNEL S -> EMPIRICAL S -> UNTEMPERED S ->
  decodes S picks ->
  exceeds_with_chance_at_most S (map_utility_term S picks)
    (fun _ => Formula.map_utility_gap (INR (n S)) (INR (m S)) (delta S)) (delta S).
Proof.
  intros Hwell Hmbr Hrange Htrue Hall Hkernel Hempirical Huntempered Hdecodes.
  apply (exceeds_follows Hwell
    (both_excesses_tail Hwell Hkernel Hrange (best_in_Y Hwell) (proj1 Hempirical)) (Rle_refl _)).
  intros t Ht. apply Rplus_le_compat_r.
  unfold map_utility_term. rewrite !mbr_value_is_expect by assumption.
  apply rival_term_le; try assumption.
  - now apply occurring_pick_in_Y.
  - apply (Hdecodes t (occurring_is_trial Hwell t Ht)).
  - rewrite <- Htrue. apply mbr_pick_beats_all; auto using best_in_Y.
Qed.

Theorem map_utility_gap_holds : Verdict.map_utility_gap_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hkernel & [_ Huntempered] & Hfresh & _).
  now apply map_utility_term_bound.
Qed.

(** The same argument with the kernel 1{y = y'}: MAP is the decoder, and MBR's pick the rival. *)
Lemma mbr_probability_term_bound {S} picks :
  well_formed S -> EMPIRICAL S -> UNTEMPERED S -> decodes S picks ->
  exceeds_with_chance_at_most S (mbr_probability_term S picks)
    (fun _ => Formula.map_utility_gap (INR (n S)) (INR (m S)) (delta S)) (delta S).
Proof.
  intros Hwell Hempirical Huntempered Hdecodes.
  pose proof (argmax_in _ (P_human S) (Y_inhabited Hwell)) as Hmode.
  apply (exceeds_follows Hwell (both_excesses_tail Hwell
    (same_is_kernel _) (same_in_unit_range _) Hmode (proj1 Hempirical)) (Rle_refl _)).
  intros t Ht. apply Rplus_le_compat_r.
  pose proof (occurring_pick_in_Y Hwell picks t Hdecodes Ht) as Hpick.
  destruct (Hdecodes t (occurring_is_trial Hwell t Ht)) as [_ [Hmap Hmost_frequent]].
  eapply Rle_trans; [| apply (rival_term_le same _ _ _ t Hempirical Huntempered Ht Hmap Hpick
    (Hmost_frequent _ Hmode))].
  cbv beta. rewrite !expect_same by assumption. apply Rle_refl.
Qed.
