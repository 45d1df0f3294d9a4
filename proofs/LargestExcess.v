(** * The largest excess

    The excess of a function is how far its sample mean is above its true mean. Z is the largest
    excess of any hypothesis's lead over an anchor. The pick scores at least as high as any
    candidate, so it is at most Z behind an anchor that is a candidate. One reference moves Z by at
    most 2/n, so Z is sub-Gaussian about its mean, and a bound on that mean bounds the tail of
    regret. This is "Concentration" in the manual's section "Setting". *)

Require Export Trials Concentration.

(** Z of the manual: the largest excess of any hypothesis's lead over [anchor]. *)
Definition largest_excess (size : nat) (p : Law) (v : Utility) (anchor : nat) (ys : list nat) : R :=
  max_over size (fun y => excess size p (fun x => v y x - v anchor x) ys).

(** W of the manual: the range of the excess over all of Y. *)
Definition excess_range (size : nat) (p : Law) (v : Utility) (ys : list nat) : R :=
  max_over size (fun anchor => largest_excess size p v anchor ys).

Lemma excess_difference_le size p v anchor ys y : (y < size)%nat ->
  (mean ys (v y) - expect size p (v y)) - (mean ys (v anchor) - expect size p (v anchor)) <=
  largest_excess size p v anchor ys.
Proof.
  intros Hy. eapply Rle_trans; [| apply (max_over_ge _ _ y Hy)].
  unfold excess. rewrite mean_of_difference, expect_of_difference. lra.
Qed.

(** ** Z and W concentrate *)

Lemma largest_excess_bounded_differences {size v} p n anchor :
  in_unit_range size v -> (anchor < size)%nat ->
  has_bounded_differences size n (largest_excess size p v anchor) (2 / INR n).
Proof.
  intros Hv Hanchor. apply maximum_bounded_differences; [lia|]. intros y Hy.
  now apply shifted_mean_bounded_differences, lead_has_range.
Qed.

Lemma largest_excess_sub_gaussian {size p v} m n anchor :
  is_law size p -> (0 < n)%nat -> in_unit_range size v -> (anchor < size)%nat ->
  let Z := largest_excess size p v anchor in
  sub_gaussian (sample size p m n) (fun ys => Z ys - sample size p m n Z) (noise m n).
Proof.
  intros Hp Hn Hv Hanchor Z. replace (noise m n) with (2 / 2 * noise m n) by lra.
  now apply sample_mcdiarmid, largest_excess_bounded_differences.
Qed.

Lemma excess_range_sub_gaussian {size p v} m n :
  is_law size p -> (0 < n)%nat -> in_unit_range size v -> let W := excess_range size p v in
  sub_gaussian (sample size p m n) (fun ys => W ys - sample size p m n W) (noise m n).
Proof.
  intros Hp Hn Hv W. replace (noise m n) with (2 / 2 * noise m n) by lra.
  apply (sample_mcdiarmid m n W 2 Hp Hn), maximum_bounded_differences.
  - exact (law_has_outcomes Hp).
  - intros anchor. now apply largest_excess_bounded_differences.
Qed.

(** ** The mean of Z *)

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

(** ** A union over the rivals of the anchor *)

(** Hoeffding's inequality for one lead. *)
Lemma lead_excess_tail {size p v} m n y z r :
  is_law size p -> in_unit_range size v -> (0 < n)%nat -> (y < size)%nat -> (z < size)%nat ->
  0 <= r ->
  chance (sample size p m n) (fun ys => r * noise m n < excess size p (fun x => v y x - v z x) ys)
  <= exp (- r ^ 2 / 2).
Proof.
  intros Hlaw Hrange Hn Hy Hz Hr. pose proof (sample_is_average m n Hlaw) as Havg.
  pose proof (excess_sub_gaussian m n _ _ Hlaw Hn (lead_has_range y z Hrange Hy Hz)) as Hlead.
  replace (2 / 2 * noise m n) with (noise m n) in Hlead by lra.
  eapply Rle_trans; [|exact (sub_gaussian_tail _ _ r Havg Hlead (noise_positive m n Hn) Hr)].
  apply (chance_le Havg). intros ys _. apply Rlt_le.
Qed.

(** The anchor's lead over itself has no excess, so if Z is positive then a rival attains it. *)
Lemma largest_excess_by_union {possible avg} size p v anchor level c :
  is_average possible avg -> (anchor < size)%nat -> 0 <= level ->
  (forall y, (y < size)%nat ->
    chance avg (fun ys => level < excess size p (fun x => v y x - v anchor x) ys) <= c) ->
  chance avg (fun ys => level < largest_excess size p v anchor ys) <= (INR size - 1) * c.
Proof.
  intros Havg Hanchor Hlevel Heach.
  replace (INR size - 1) with (INR (size - 1)) by (apply minus_INR; lia).
  eapply Rle_trans; [|exact (union_over_rivals Havg _ _ _ _ Hanchor (fun y Hy _ => Heach y Hy))].
  apply (chance_le Havg). intros ys _ Hlarge. unfold largest_excess, max_over in Hlarge.
  set (y := argmax _ _) in Hlarge. exists y. repeat split; [apply argmax_in; lia | | exact Hlarge].
  intros Hequal. rewrite Hequal, excess_of_difference in Hlarge. lra.
Qed.

(** ** The pick's gap *)

Section OneSetting.
Context {S : Setting} (Hwell : well_formed S) {picks : Picks} (Hpicks : decodes S picks).
Local Notation Y := (size S).

Section WithinCandidate.
Hypothesis Htrue : SCORES_TRULY S.

(** The pick is behind a candidate y by at most the largest excess with the anchor y. *)
Lemma pick_within_largest_excess t y :
  is_trial S t -> (y < Y)%nat -> decoder S = MAP \/ is_candidate S t y ->
  gap S (pick S picks t) <= gap S y + largest_excess Y (law S) (utility S) y (references t).
Proof.
  intros Ht Hy Hcandidate. eapply Rle_trans; [now apply (gap_le_excess Hwell picks t y)|].
  apply Rplus_le_compat_l, (max_over_ge Y (fun z => excess Y (law S) (lead S z y) (references t))).
  now apply (pick_in_Y Hwell).
Qed.

Lemma pick_within_excess_range t y : is_trial S t -> (y < Y)%nat -> is_candidate S t y ->
  gap S (pick S picks t) <= gap S y + excess_range Y (law S) (utility S) (references t).
Proof.
  intros Ht Hy Hcandidate. eapply Rle_trans; [apply (pick_within_largest_excess t y); auto|].
  now apply Rplus_le_compat_l, (max_over_ge Y (fun z => largest_excess Y _ _ z _)).
Qed.

End WithinCandidate.

(** The leader can be picked by MAP, and by MBR if all of Y are candidates. *)
Lemma gap_le_largest_excess t :
  decoder S = MAP \/ TRUE_UTILITY S /\ ALL_CANDIDATES S -> is_trial S t ->
  gap S (pick S picks t) <= largest_excess Y (law S) (utility S) (leader S) (references t).
Proof.
  intros Hdecoder Ht. pose proof (leader_in_Y Hwell) as Hleader.
  eapply Rle_trans; [apply pick_within_largest_excess with (y := leader S); auto|].
  - unfold SCORES_TRULY. tauto.
  - unfold is_candidate. destruct Hdecoder as [Hmap|[_ ->]]; auto.
  - unfold gap. lra.
Qed.

Lemma regret_tail_le_excess_tail limit :
  decoder S = MBR -> TRUE_UTILITY S -> ALL_CANDIDATES S -> KNOWN_LAW S ->
  Pr S (fun t => limit + model_gap S < regret S picks t) <=
  chance (sample Y (law S) (m S) (n S))
    (fun ys => limit < largest_excess Y (law S) (u S) (leader S) ys).
Proof.
  intros Hmbr Htrue Hall Hknown. eapply Rle_trans; [now apply regret_tail_le_gap_tail|].
  apply (Pr_le_sample Hwell _ _ Hknown). intros t Ht%(occurring_is_trial Hwell) Hgap.
  rewrite <- (utility_of_mbr Hmbr). apply (Rlt_le_trans _ _ _ Hgap), gap_le_largest_excess; auto.
Qed.

End OneSetting.
