(** * Sampled candidates

    The candidates are the references. By coverage, the best of them has a gap of at most
    [coverage_gap], except with a chance of delta / 2. The pick scores at least as high, so it is
    behind by at most the range of the excess over the candidates. Three theorems bound that range
    with the other half of delta. The fourth, [sampled_quarter_holds], needs no coverage. *)

Require Export Kernels Coverage ScoreDeviations.

Lemma coverage_gap_nonneg S : well_formed S -> 0 <= coverage_gap S.
Proof.
  intros Hwell. apply Rmult_le_pos; [apply indicator_range|].
  apply (gap_nonneg Hwell), argmax_in, (Y_inhabited Hwell).
Qed.

Section Sampled.
Context {S : Setting} (Hwell : well_formed S) {picks : Picks} (Hpicks : decodes S picks).
Local Notation Y := (size S).

Lemma best_reference_in t : is_trial S t ->
  In (best_drawn S (references t)) (references t) /\ (best_drawn S (references t) < Y)%nat.
Proof. intros (_ & _ & Hreferences). apply (best_drawn_in S Hreferences), Hwell. Qed.

Lemma pick_near_best_reference t : TRUE_UTILITY S -> SAMPLED_CANDIDATES S -> is_trial S t ->
  gap S (pick S picks t)
  <= gap S (best_drawn S (references t)) + excess_range Y (law S) (utility S) (references t).
Proof.
  intros Htrue Hsampled Ht. destruct (best_reference_in t Ht) as [Hin HinY].
  apply (pick_within_excess_range Hwell Hpicks (or_intror Htrue)); auto.
  unfold is_candidate. now rewrite Hsampled.
Qed.

Lemma sampled_pick_maximises t :
  decoder S = MBR -> TRUE_UTILITY S -> SAMPLED_CANDIDATES S -> is_trial S t ->
  is_maximiser (fun y => In y (references t)) (fun y => mean (references t) (u S y))
    (pick S picks t).
Proof.
  intros Hmbr Htrue Hsampled Ht. destruct (Hpicks t Ht) as [Hmaximiser _].
  unfold pick, is_candidate in *. now rewrite Hmbr, <- Htrue; rewrite Hsampled in Hmaximiser.
Qed.

Lemma sampled_regret_tail behind : KNOWN_LAW S ->
  Pr S (fun t => gap S (best_drawn S (references t)) + behind < gap S (pick S picks t))
    <= delta S / 2 ->
  Pr S (fun t => coverage_gap S + behind + model_gap S < regret S picks t) <= delta S.
Proof.
  intros Hknown. apply (regret_in_two_halves Hwell Hpicks (fun t => best_drawn S (references t))).
  eapply Rle_trans; [|apply (best_drawn_quantile Hwell (law_is_law Hwell) (n_positive S Hwell))].
  now apply (Pr_le_sample Hwell).
Qed.

Lemma sampled_regret_by_range width :
  decoder S = MBR -> TRUE_UTILITY S -> SAMPLED_CANDIDATES S -> KNOWN_LAW S ->
  chance (sample Y (law S) (m S) (n S)) (fun ys => width < excess_range Y (law S) (u S) ys)
    <= delta S / 2 ->
  Pr S (fun t => coverage_gap S + width + model_gap S < regret S picks t) <= delta S.
Proof.
  intros Hmbr Htrue Hsampled Hknown Hwidth. apply (sampled_regret_tail _ Hknown).
  eapply Rle_trans; [|apply Hwidth]. apply (Pr_le_sample Hwell _ _ Hknown).
  intros t Ht%(occurring_is_trial Hwell)%(pick_near_best_reference t Htrue Hsampled).
  rewrite (utility_of_mbr Hmbr) in Ht. lra.
Qed.

End Sampled.

(** ** Kernels *)

Theorem sampled_kernel_holds : Verdict.sampled_kernel_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hsampled & Hkernel & Hknown & _) Hpicks.
  apply (sampled_regret_by_range Hwell Hpicks); auto.
  rewrite <- (root_log_tail 2 (delta S)) by (destruct (delta_in_range S Hwell); lra).
  apply (kernel_range_tail (law_is_law Hwell) Hkernel Hrange _ _ (n_positive S Hwell)), sqrt_pos.
Qed.

(** No score is more than 1/4 above the references' mean score, since a mu <= mu^2 + a^2 / 4 in
    each coordinate of the embeddings. *)
Lemma score_le_mean_score {size count v ys} y :
  is_kernel size v -> in_unit_range size v -> is_sample size count ys ->
  (y < size)%nat -> mean ys (v y) <= mean ys (fun z => mean ys (v z)) + 1 / 4.
Proof.
  intros (dimension & a & Hembeds)%kernel_has_embeddings Hrange Hys Hy.
  rewrite <- !(expect_frequencies _ Hys), (embedded_value _ _ Hembeds Hy).
  rewrite (expect_pointwise _ _ _ _ (fun z _ => eq_sym (expect_frequencies (v z) Hys))).
  rewrite (embedded_form _ Hembeds). set (mu := mean_embedding _ _ _).
  apply Rle_trans with (dot dimension mu mu + 1 / 4 * v y y); [|destruct (Hrange y y Hy Hy); lra].
  rewrite Hembeds by assumption. unfold dot. rewrite <- sum_scale, <- sum_plus.
  apply sum_le. intros i _. pose proof (pow2_ge_0 (mu i - a y i / 2)). lra.
Qed.

Theorem sampled_quarter_holds : Verdict.sampled_quarter_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hsampled & Hkernel & Hunbiased & _) Hpicks.
  pose proof (n_positive S Hwell) as Hn. pose proof (law_is_law Hwell) as Hlaw.
  eapply Rle_trans; [|exact (kernel_excess_bound Hlaw Hkernel Hrange (m S) (n S) Hn _ _
    (leader_in_Y Hwell) (delta_in_range S Hwell))].
  apply (Pr_le_sample Hwell); [now left|]. intros t Ht%(occurring_is_trial Hwell).
  change (Formula.sampled_quarter _ _ _)
    with (0.25 + (1 + root_log 1 (delta S)) * noise (m S) (n S)).
  pose proof (pick_in_Y Hwell picks t Hpicks Ht) as Hpick.
  destruct (sampled_pick_maximises Hpicks t Hmbr Htrue Hsampled Ht) as [Hin Hhighest].
  assert (Hys : references t <> []) by (intros Hempty; now rewrite Hempty in Hin).
  (* The pick has at least the mean score, so the leader scores at most 1/4 more. *)
  pose proof (average_at_most (mean_is_average _ Hys) _ _ Hhighest) as Habove_mean.
  pose proof (score_le_mean_score _ Hkernel Hrange (proj2 (proj2 Ht)) (leader_in_Y Hwell)).
  (* The rest of the gap is the excess of the pick's lead over the leader. *)
  pose proof (excess_difference_le _ (law S) (u S) (leader S) (references t) _ Hpick) as Hexcess.
  pose proof (regret_le_gap Hwell _ Hpick) as Hregret. unfold gap, value in Hregret.
  rewrite (model_gap_unbiased Hwell Hunbiased), (utility_of_mbr Hmbr) in Hregret.
  unfold regret. lra.
Qed.

(** ** A finite set of hypotheses *)

Theorem sampled_finite_holds : Verdict.sampled_finite_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hsampled & Hknown & _) Hpicks.
  apply (sampled_regret_by_range Hwell Hpicks); auto.
  apply (finite_range_tail _ _ _ (law_is_law Hwell) Hrange); apply Hwell.
Qed.

(** ** Any bounded utility: each reference is scored against the others *)

(** The allowance for the pick's gap over the best reference, with [others] = n - 1. *)
Definition allowance_against_others (others delta : R) : R :=
  1 / others + root_log (4 * (others + 1)) delta * sqrt (1 / others).

Lemma allowance_against_others_falls few many delta : 1 <= few <= many -> 0 < delta < 1 ->
  allowance_against_others many delta <= allowance_against_others few delta.
Proof.
  intros Hfew Hdelta. unfold allowance_against_others, root_log.
  assert (Hinverse : 0 < / many <= / few).
  { split; [apply Rinv_0_lt_compat|apply Rinv_le_contravar]; lra. }
  apply Rplus_le_compat; [lra|]. rewrite !(Rmult_comm (sqrt (2 * _))), <- !sqrt_mult_alt by lra.
  apply sqrt_le_1_alt. set (log_few := ln (4 * (few + 1)) - ln delta).
  (* The logarithm is at least 1, and its slope is at most 1 / few. *)
  assert (Hlarge : 1 <= log_few).
  { pose proof (ln_le delta 1) as Hnegative. rewrite ln_1 in Hnegative.
    pose proof (ln_le (exp 1) (4 * (few + 1)) (exp_pos 1)) as Hone. rewrite ln_exp in Hone.
    pose proof exp_le_3. unfold log_few. lra. }
  set (growth := many / few - 1).
  assert (Hmany : many = few + few * growth) by (unfold growth; field; lra).
  assert (Hgrowth : 0 <= growth) by nra.
  assert (Hslope : ln (4 * (many + 1)) <= ln (4 * (few + 1)) + growth).
  { rewrite <- (ln_exp growth), <- ln_mult by (lra || apply exp_pos). apply ln_le; [lra|].
    pose proof (exp_ineq1_le growth). nra. }
  replace (1 / few * (2 * log_few)) with (1 / many * (2 * (log_few * (1 + growth))))
    by (unfold growth; field; lra).
  apply Rmult_le_compat_l; [lra|]. unfold log_few in *. nra.
Qed.

Section AnyUtility.
Context {S : Setting} (Hwell : well_formed S) {picks : Picks} (Hpicks : decodes S picks).
Context (Hmbr : decoder S = MBR) (Htrue : TRUE_UTILITY S) (Hsampled : SAMPLED_CANDIDATES S).
Context (Hrange : UNIT_RANGE S) (Hone : ONE_STAGE S).

Lemma behind_best_reference_tail k behind :
  n S = (1 + k)%nat -> (0 < k)%nat -> allowance_against_others (INR k) (delta S) <= behind ->
  Pr S (fun t => gap S (best_drawn S (references t)) + behind < gap S (pick S picks t))
  <= delta S / 2.
Proof.
  intros Hn Hk Hbehind. pose proof (law_is_law Hwell) as Hlaw.
  eapply Rle_trans;
    [|apply (excess_against_others_tail k _ Hlaw Hrange Hk (delta_in_range S Hwell))].
  replace (draws _ _ _) with (sample (size S) (law S) (m S) (n S)) by now rewrite Hone, Hn.
  apply (Pr_le_sample Hwell); [now right|]. intros t Ht%(occurring_is_trial Hwell).
  destruct (sampled_pick_maximises Hpicks t Hmbr Htrue Hsampled Ht) as [Hpick Hhighest].
  destruct (best_reference_in Hwell t Ht) as [Hbest _]. specialize (Hhighest _ Hbest).
  destruct Ht as (_ & _ & Hsample). rewrite Hn in Hsample.
  (* The pick is reference i, and the best reference is reference j. *)
  destruct (In_nth _ _ O Hpick) as (i & Hi & Hat_i), (In_nth _ _ O Hbest) as (j & Hj & Hat_j).
  rewrite (proj1 Hsample) in Hi, Hj. rewrite <- Hat_i, <- Hat_j in Hhighest |- *.
  pose proof (compare_against_others (law S) i j Hrange Hsample Hk Hi Hj Hhighest) as Hcompare.
  unfold gap, value. rewrite (utility_of_mbr Hmbr), S_INR, noise_one_stage.
  unfold allowance_against_others in Hbehind. set (width := root_log _ _ * sqrt _) in *.
  intros Hfar.
  destruct (Rlt_dec (width / 2) (excess_against_others (size S) (law S) (u S) i (references t)));
    [exists i|exists j]; (split; [assumption|unfold Rabs; destruct (Rcase_abs _); lra]).
Qed.

Lemma pick_behind_by_at_most_one t y : is_trial S t -> (y < size S)%nat ->
  gap S (pick S picks t) <= gap S y + 1.
Proof.
  intros Ht%(pick_in_Y Hwell picks t Hpicks) Hy.
  pose proof (expect_is_average (law_is_law Hwell)) as Havg.
  unfold gap, value. rewrite (utility_of_mbr Hmbr).
  enough (expect (size S) (law S) (u S y) <= 1 /\
    0 <= expect (size S) (law S) (u S (pick S picks t))) by lra.
  split; [apply (average_at_most Havg)|apply (average_at_least Havg)];
    intros x [Hx _]; now apply Hrange.
Qed.

End AnyUtility.

Theorem sampled_any_utility_holds : Verdict.sampled_any_utility_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hsampled & Hone & _) Hpicks.
  pose proof (delta_in_range S Hwell) as Hdelta. pose proof (n_positive S Hwell) as Hn.
  cbn. unfold exceeds_with_chance_at_most, Formula.sampled_any_utility.
  set (others := Rmin _ _). cbv zeta. rewrite (Rplus_assoc (coverage_gap S)).
  apply (sampled_regret_tail Hwell Hpicks (allowance_against_others others (delta S)));
    [now right|].
  destruct (Nat.eq_dec (n S) 1) as [Hsingle|Hseveral].
  - (* With one reference the allowance is at least 1. *)
    replace others with 1 by (unfold others; rewrite Hsingle, Rmax_right, Rmin_left; simpl; lra).
    apply (average_at_most (E_is_average Hwell)). intros t Ht%(occurring_is_trial Hwell).
    rewrite indicator_false; [lra|]. unfold allowance_against_others.
    pose proof (pick_behind_by_at_most_one Hwell Hpicks Hmbr Hrange t _ Ht
      (proj2 (best_reference_in Hwell t Ht))).
    enough (0 <= root_log (4 * (1 + 1)) (delta S) * sqrt (1 / 1)) by lra.
    apply Rmult_le_pos; apply sqrt_pos.
  - (* Otherwise the formula clips n - 1 from above only, which can only raise the allowance. *)
    apply (behind_best_reference_tail Hwell Hpicks Hmbr Htrue Hsampled Hrange Hone (n S - 1));
      try lia.
    apply allowance_against_others_falls; [|assumption].
    assert (Htwo : INR 2 <= INR (n S)) by (apply le_INR; lia).
    rewrite minus_INR by lia. simpl in *. unfold others. rewrite Rmax_left by lra.
    split; [apply Rmin_glb; lra|apply Rmin_l].
Qed.
