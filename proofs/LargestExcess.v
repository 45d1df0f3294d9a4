(** * Concentration: regret is at most the largest excess

    If all of Y are candidates, the pick scores at least as high as the leader. Its gap is then at
    most Z, the largest excess of a lead over the leader. Z is sub-Gaussian about its mean, so any
    bound on that mean gives a bound on the tail of regret. *)

Require Export Trials Concentration.

(** The anchor's own excess has mean zero, so it does not enter the mean of Z. *)
Lemma largest_excess_mean_le {size p} v m n anchor (limit : list nat -> R) :
  is_law size p -> (0 < n)%nat ->
  (forall ys y, is_sample size n ys -> (y < size)%nat -> excess size p (v y) ys <= limit ys) ->
  sample size p m n (largest_excess size p v anchor) <= sample size p m n limit.
Proof.
  intros Hlaw Hn Hlimit. pose proof (sample_is_average m n Hlaw) as Havg.
  apply Rle_trans with (sample size p m n (fun ys => limit ys - excess size p (v anchor) ys)).
  - apply (average_le Havg); intros ys Hys.
    apply max_over_le; [exact (law_has_outcomes Hlaw) | intros y Hy].
    rewrite excess_of_difference. specialize (Hlimit ys y (drawn_is_sample Hys) Hy). lra.
  - rewrite (average_minus Havg), excess_mean by assumption. lra.
Qed.

Lemma tail_from_mean {A possible avg} (Z : A -> R) scale centre r :
  is_average possible avg -> sub_gaussian avg (fun a => Z a - avg Z) scale ->
  avg Z <= centre * scale -> 0 < scale -> 0 <= r ->
  chance avg (fun a => (centre + r) * scale < Z a) <= exp (- r ^ 2 / 2).
Proof.
  intros Havg Hsub Hmean Hscale Hr.
  apply Rle_trans with (2 := sub_gaussian_tail _ _ r Havg Hsub Hscale Hr).
  apply (chance_le Havg). intros a _ Hlarge. lra.
Qed.

Lemma regret_tail_le_excess_tail {S} picks limit :
  well_formed S -> decodes S picks -> decoder S = MBR -> TRUE_UTILITY S -> ALL_CANDIDATES S ->
  KNOWN_LAW S ->
  Pr S (fun t => limit + model_gap S < regret S picks t) <=
  chance (sample (size S) (law S) (m S) (n S))
    (fun ys => limit < largest_excess (size S) (law S) (u S) (leader S) ys).
Proof.
  intros Hwell Hdecodes Hmbr Htrue Hall Hknown.
  apply (Pr_le_sample Hwell _ _ Hknown). intros t Hoccurs Hregret.
  pose proof (occurring_is_trial Hwell t Hoccurs) as Htrial.
  pose proof (pick_in_Y Hwell picks t Hdecodes Htrial) as Hpick.
  pose proof (leader_in_Y Hwell) as Hleader.
  assert (Hcandidate : is_candidate S t (leader S)) by (unfold is_candidate; now rewrite Hall).
  pose proof (gap_le_excess Hwell picks t _ (or_intror Htrue) Hdecodes Htrial Hleader
    (or_intror Hcandidate)) as Hgap.
  pose proof (regret_le_gap Hwell _ Hpick) as Hmodel.
  apply Rlt_le_trans with (2 := max_over_ge _ _ _ Hpick).
  unfold gap at 2, lead, utility in Hgap. rewrite Hmbr in Hgap. unfold regret in Hregret. lra.
Qed.
