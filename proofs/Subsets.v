(** * Subsets: Lemma 4 fails because the pick depends on the dataset

    There are K pairs of atoms. Each hypothesis selects one atom of each pair, and as a reference it
    lies in one atom. Its match is 1 against the references in the atoms that it selects, and 0
    against the others. P_human is uniform, so all hypotheses have the mean match 1/2. The utility
    is (match + bonus) / 2, where only hypothesis 0 has a bonus, of 1 / sqrt m. So it alone is best.

    On a dataset of m samples, the hypothesis that selects the more frequent atom of each pair has
    its match overrated by at least sqrt (K / m) / 4 on average. With enough references, all
    hypotheses are sampled and the pick is overrated almost as much. A large K then breaks the
    printed bound 3 sqrt (ln (1 / delta) / m), with either set of candidates. *)

Require Export Refutations Deviations LargestExcess.

Local Lemma sum_of_remainders blocks width g : (0 < width)%nat ->
  sum (blocks * width) (fun y => g (y mod width)%nat) = INR blocks * sum width g.
Proof.
  intros Hwidth. induction blocks as [| blocks IH]; [cbn; ring |].
  rewrite Nat.mul_succ_l, sum_split, IH, S_INR.
  rewrite (sum_ext width (fun _ => g (_ mod _)%nat) g); [ring |].
  intros y Hy. now rewrite Nat.add_comm, Nat.mod_add, Nat.mod_small by lia.
Qed.

Local Lemma number_with_bits count : forall wanted : nat -> bool,
  exists code, (code < 2 ^ count)%nat /\ forall k, (k < count)%nat -> Nat.testbit code k = wanted k.
Proof.
  induction count as [| count IH]; intros wanted; [exists 0%nat; split; cbn; lia |].
  destruct (IH (fun k => wanted (S k))) as (code & Hcode & Hbits).
  exists (2 * code + Nat.b2n (wanted 0))%nat. split; [destruct (wanted 0%nat); cbn; lia |].
  intros [| k] Hk; [apply Nat.testbit_0_r |]. rewrite Nat.testbit_succ_r. apply Hbits. lia.
Qed.

(** ** The problem *)

Section Problem.
Variable K : nat.

(** The remainder of y by 2K is its atom. Pair k has the atoms k and K + k, and bit k of the
    quotient says which of them y selects. *)
Definition subsets_size : nat := (2 ^ K * (K + K))%nat.
Definition subsets_law : Law := equal_weights subsets_size.
Definition in_atom (a x : nat) : R := same a (x mod (K + K)).
Definition pair_contrast (k x : nat) : R := in_atom k x - in_atom (K + k) x.
Definition selected_side (y k : nat) : R := if Nat.testbit (y / (K + K)) k then 1 else -1.
Definition subsets_match : Utility :=
  fun y x => (1 + sum K (fun k => selected_side y k * pair_contrast k x)) / 2.
Definition subsets_utility (dataset_size : nat) : Utility :=
  fun y x => (subsets_match y x + noise 0 dataset_size * same 0 y) / 2.

Definition subsets (choice : Candidates) (dataset_size count : nat) (chosen : R) : Setting := {|
  size := subsets_size; P_human := subsets_law; u := subsets_utility dataset_size;
  u_decoder := subsets_utility dataset_size; d := 1; alpha := fun _ _ => 0;
  alpha_proxy := fun _ _ => 0; cost := fun _ _ => 0; m := dataset_size; P_model := frequencies;
  temper := fun p => p; n := count; candidates := choice; decoder := MBR; delta := chosen;
  rate := fun _ _ => 0
|}.

Hypothesis HK : (0 < K)%nat.
Local Notation Y := subsets_size.
Local Notation P := subsets_law.
Local Notation v := subsets_match.

Lemma pairs_below_size : (K <= Y)%nat.
Proof. pose proof (Nat.pow_nonzero 2 K). unfold subsets_size. nia. Qed.

Lemma subsets_is_law : is_law Y P.
Proof. apply equal_weights_is_law. pose proof pairs_below_size. lia. Qed.

Local Lemma in_one_atom x : sum (K + K) (fun a => in_atom a x) = 1.
Proof.
  rewrite (sum_ext _ _ (same (x mod (K + K)))) by (intros; apply same_sym).
  apply certain_is_law, Nat.mod_upper_bound. lia.
Qed.

Local Lemma atom_mass a : (a < K + K)%nat -> expect Y P (in_atom a) = / INR K / 2.
Proof.
  intros Ha. unfold expect, subsets_law, equal_weights, in_atom, subsets_size.
  rewrite sum_scale, (sum_of_remainders _ _ (same a)), (proj2 (certain_is_law _ _ Ha)) by lia.
  rewrite mult_INR, plus_INR. pose proof (lt_0_INR K HK). field.
  repeat split; [lra | lra | now apply not_0_INR, Nat.pow_nonzero].
Qed.

Lemma subsets_match_in_range : in_unit_range Y v.
Proof.
  intros y x _ _. unfold subsets_match.
  enough (Rabs (sum K (fun k => selected_side y k * pair_contrast k x)) <= 1) by (split_Rabs; lra).
  eapply Rle_trans; [apply sum_abs |]. rewrite <- (in_one_atom x), sum_split, <- sum_plus.
  apply sum_le. intros k _. unfold selected_side, pair_contrast, in_atom, same.
  destruct (Nat.testbit _ _), (k =? _)%nat, (K + k =? _)%nat; apply Rabs_le; lra.
Qed.

Local Lemma contrast_centred k : (k < K)%nat -> expect Y P (pair_contrast k) = 0.
Proof.
  intros Hk. unfold pair_contrast.
  rewrite (average_minus (expect_is_average subsets_is_law)), !atom_mass by lia. ring.
Qed.

Local Lemma contrast_variance k : (k < K)%nat ->
  expect Y P (fun x => pair_contrast k x ^ 2) = / INR K.
Proof.
  intros Hk. pose proof (expect_is_average subsets_is_law) as Hexpect.
  rewrite (average_ext Hexpect _ (fun x => in_atom k x + in_atom (K + k) x)).
  - rewrite (average_plus Hexpect), !atom_mass by lia. lra.
  - intros x _. unfold pair_contrast, in_atom, same.
    destruct (Nat.eqb_spec k (x mod (K + K))), (Nat.eqb_spec (K + k) (x mod (K + K)));
      [lia | lra ..].
Qed.

Local Lemma average_match {possible avg} y : is_average possible avg ->
  avg (v y) = (1 + sum K (fun k => selected_side y k * avg (pair_contrast k))) / 2.
Proof.
  intros H. unfold subsets_match, Rdiv.
  rewrite (average_scale_right H), (average_plus H), (average_const H), (average_sum H).
  do 2 f_equal. apply sum_ext. intros k _. apply (average_scale H).
Qed.

Lemma subsets_mean_match y : expect Y P (v y) = 1 / 2.
Proof.
  rewrite (average_match y (expect_is_average subsets_is_law)), sum_zero; [lra |].
  intros k Hk. rewrite (contrast_centred k Hk). ring.
Qed.

(** ** The most overrated hypothesis *)

(** Some hypothesis selects the more frequent atom of each pair. *)
Lemma some_subset_fits D : D <> [] -> exists y, (y < Y)%nat /\
  mean D (v y) = (1 + sum K (fun k => Rabs (mean D (pair_contrast k)))) / 2.
Proof.
  intros HD.
  set (first_leads k := if Rcase_abs (mean D (pair_contrast k)) then false else true).
  destruct (number_with_bits K first_leads) as (code & Hcode & Hbits).
  exists (code * (K + K))%nat. split; [unfold subsets_size; nia |].
  rewrite (average_match _ (mean_is_average D HD)). do 2 f_equal. apply sum_ext. intros k Hk.
  unfold selected_side, Rabs. rewrite Nat.div_mul, Hbits by lia.
  unfold first_leads. destruct Rcase_abs; ring.
Qed.

Local Lemma lead_excess y anchor D : D <> [] ->
  excess Y P (fun x => v y x - v anchor x) D = mean D (v y) - mean D (v anchor).
Proof.
  intros HD. unfold excess. rewrite (average_minus (mean_is_average D HD)).
  rewrite (average_minus (expect_is_average subsets_is_law)), !subsets_mean_match. ring.
Qed.

Variable dataset_size : nat.
Hypothesis Hdataset : (K <= dataset_size)%nat.
Local Notation over_datasets := (draws Y P dataset_size).
Local Notation s := (noise 0 dataset_size).

Local Lemma dataset_not_empty D : can_be_drawn Y P dataset_size D -> D <> [].
Proof. intros [Hlength _] ->. cbn in Hlength. lia. Qed.

(** The frequencies of a pair's atoms differ by at least 1 / (2 sqrt (K m)) on average. *)
Lemma contrast_deviates k : (k < K)%nat ->
  s / sqrt (INR K) / 2 <= over_datasets (fun D => Rabs (mean D (pair_contrast k))).
Proof.
  intros Hk. pose proof (draws_is_average dataset_size subsets_is_law) as Hdraws.
  pose proof (lt_0_INR _ HK) as Hpairs. pose proof (le_INR _ _ Hdataset) as Hsamples.
  assert (Hinverse : 0 < / INR dataset_size) by (apply Rinv_0_lt_compat; lra).
  rewrite (average_ext Hdraws _ (fun D => Rabs (total D (pair_contrast k)) * / INR dataset_size)).
  2: { intros D [<- _]. unfold mean, Rdiv. rewrite Rabs_mult, (Rabs_pos_eq (/ _)); lra. }
  rewrite (average_scale_right Hdraws).
  replace (s / _ / 2) with (sqrt (INR dataset_size / INR K) / 2 * / INR dataset_size).
  - apply Rmult_le_compat_r; [lra |].
    apply (centred_sum_deviates subsets_is_law).
    + exact (contrast_centred k Hk).
    + exact (contrast_variance k Hk).
    + intros x. unfold pair_contrast, in_atom, same. destruct (k =? _)%nat, (K + k =? _)%nat; lra.
    + apply Rmult_le_reg_r with (INR K); [lra |]. field_simplify; lra.
  - rewrite noise_one_stage, !sqrt_div_alt, sqrt_1 by lra.
    rewrite <- (sqrt_sqrt (INR dataset_size)) at 2 by lra.
    field. split; apply Rgt_not_eq, sqrt_lt_R0; lra.
Qed.

Lemma subsets_mean_largest_excess anchor :
  sqrt (INR K) / 4 * s <= over_datasets (largest_excess Y P v anchor).
Proof.
  pose proof (draws_is_average dataset_size subsets_is_law) as Hdraws.
  apply Rle_trans with (over_datasets (fun D =>
    (1 + sum K (fun k => Rabs (mean D (pair_contrast k)))) * / 2 - mean D (v anchor))).
  - rewrite (average_minus Hdraws), (average_scale_right Hdraws), (average_plus Hdraws).
    rewrite (average_const Hdraws), (average_sum Hdraws).
    rewrite (draws_mean _ _ subsets_is_law), subsets_mean_match by lia.
    pose proof (sum_le _ _ _ contrast_deviates) as Hpairs. rewrite sum_const in Hpairs.
    replace (INR K * _) with (sqrt (INR K) * s / 2) in Hpairs; [lra |].
    rewrite <- (sqrt_sqrt (INR K)) at 2 by apply pos_INR.
    field. now apply Rgt_not_eq, sqrt_lt_R0, lt_0_INR.
  - apply (average_le Hdraws). intros D HD. apply dataset_not_empty in HD.
    destruct (some_subset_fits D HD) as (y & Hy & Hfits).
    eapply Rle_trans; [| apply (max_over_ge _ _ y Hy)].
    cbv beta. rewrite (lead_excess _ _ _ HD). lra.
Qed.

Definition fits_poorly (anchor : nat) (D : list nat) : Prop :=
  largest_excess Y P v anchor D <= (sqrt (INR K) / 4 - 3) * s.

(** By McDiarmid's inequality, the largest excess is seldom far below its mean. *)
Lemma seldom_fits_poorly anchor : (anchor < Y)%nat ->
  chance over_datasets (fits_poorly anchor) <= 0.2.
Proof.
  intros Hanchor. pose proof (draws_is_average dataset_size subsets_is_law) as Hdraws.
  assert (Hpositive : (0 < dataset_size)%nat) by lia.
  pose proof (subsets_mean_largest_excess anchor) as Hmean.
  pose proof (largest_excess_sub_gaussian 0 dataset_size anchor subsets_is_law Hpositive
    subsets_match_in_range Hanchor) as Hupper.
  unfold fits_poorly. set (Z := largest_excess Y P v anchor) in *.
  pose proof (sub_gaussian_negated _ _ Hdraws Hupper) as Hlower. cbn [sample] in Hlower.
  apply (sub_gaussian_tail _ _ 3 Hdraws) in Hlower; [| now apply noise_positive | lra].
  eapply Rle_trans; [| eapply Rle_trans; [exact Hlower |]].
  - apply (chance_le Hdraws). intros D _ Hpoor. lra.
  - replace (- 3 ^ 2 / 2) with (- (4.5)) by lra. replace 0.2 with (/ 5) by lra. rewrite exp_Ropp.
    apply Rinv_le_contravar; [lra |]. pose proof (exp_ineq1 4.5). lra.
Qed.

(** ** The pick is overrated almost as much *)

Variables (choice : Candidates) (count : nat) (chosen : R).
Hypotheses (Hchoice : is_printed_choice choice) (Hchosen : 0 < chosen <= 0.2).
Hypothesis Hmany_samples : 10 * INR Y ^ 3 <= INR dataset_size.
Hypothesis Hmany_references : 10 * INR Y * INR dataset_size <= INR count.
Local Notation S := (subsets choice dataset_size count chosen).

Local Lemma sizes_positive : 1 <= INR Y /\ 0 < INR dataset_size <= INR count /\ (0 < count)%nat.
Proof.
  assert (1 <= INR Y) by (apply (le_INR 1); pose proof pairs_below_size; lia).
  assert (0 < INR dataset_size) by (apply lt_0_INR; lia).
  repeat split; [| | | apply INR_lt; cbn [INR]]; nra.
Qed.

Lemma subsets_well_formed : well_formed S.
Proof.
  destruct sizes_positive as (_ & _ & Hcount).
  apply printed_setting_well_formed; cbn; auto using subsets_is_law. left. split; cbn; [lia | easy].
Qed.

Local Lemma bonus_range : 0 < s <= 1.
Proof.
  split; [apply noise_positive; lia |]. rewrite noise_one_stage.
  assert (1 <= INR dataset_size) by (apply (le_INR 1); lia).
  rewrite <- sqrt_1 at 2. apply sqrt_le_1_alt.
  apply Rmult_le_reg_r with (INR dataset_size); [lra |]. field_simplify; lra.
Qed.

Local Lemma average_with_bonus {possible avg} y : is_average possible avg ->
  avg (subsets_utility dataset_size y) = (avg (v y) + s * same 0 y) / 2.
Proof.
  intros H. unfold subsets_utility, Rdiv.
  now rewrite (average_scale_right H), (average_plus H), (average_const H).
Qed.

Lemma subsets_value y : value S P y = (1 / 2 + s * same 0 y) / 2.
Proof.
  rewrite <- (subsets_mean_match y).
  exact (average_with_bonus y (expect_is_average subsets_is_law)).
Qed.

Lemma subsets_has_one_best : has_one_best S.
Proof.
  apply (one_best_if_ahead 0); [exact (Y_inhabited subsets_well_formed) |]. intros y _ Hother.
  cbn [subsets P_human]. rewrite !subsets_value, same_refl, same_other by lia.
  pose proof bonus_range. lra.
Qed.

Lemma subsets_in_unit_range : UNIT_RANGE S.
Proof.
  intros y x Hy Hx. pose proof (subsets_match_in_range y x Hy Hx).
  pose proof (same_range 0 y). pose proof bonus_range. cbn [subsets u]. unfold subsets_utility. nra.
Qed.

Definition misses_a_hypothesis (ys : list nat) : Prop := some_mean_strays Y P (/ INR Y) same ys.

(** A hypothesis that is not sampled has a frequency 1 / |Y| below its probability. *)
Local Lemma unsampled_strays ys y : (y < Y)%nat -> ~ In y ys -> misses_a_hypothesis ys.
Proof.
  intros Hy Hmissed. exists y. split; [exact Hy |]. rewrite <- frequency_positive in Hmissed.
  unfold excess. rewrite (expect_same _ _ _ Hy), <- Rabs_Ropp. eapply Rle_trans; [| apply Rle_abs].
  unfold frequencies, subsets_law, equal_weights in *. lra.
Qed.

Lemma seldom_misses_a_hypothesis : Pr S (fun t => misses_a_hypothesis (references t)) <= 0.2.
Proof.
  destruct sizes_positive as (HY & Hsamples & Hcount). pose proof subsets_well_formed as Hwell.
  assert (Hunbiased : UNBIASED S) by (split; [right; split; cbn; [lia |] |]; reflexivity).
  eapply Rle_trans.
  { apply (Pr_le_sample Hwell _ misses_a_hypothesis (or_introl Hunbiased)). auto. }
  rewrite (law_unbiased Hwell Hunbiased). eapply Rle_trans.
  { apply (some_mean_strays_rarely subsets_is_law dataset_size count _ Hcount).
    - apply Rinv_0_lt_compat. lra.
    - apply same_in_unit_range. }
  rewrite noise_square.
  replace (INR Y * _) with (INR Y ^ 3 / INR count + INR Y ^ 3 / INR dataset_size) by (field; lra).
  assert (Htenth : forall x, INR dataset_size <= x -> INR Y ^ 3 / x <= 0.1).
  { intros x Hx. apply Rmult_le_reg_r with x; [lra |]. field_simplify; lra. }
  pose proof (Htenth (INR count)). pose proof (Htenth (INR dataset_size)). lra.
Qed.

Definition strays_from_model (D ys : list nat) : Prop := some_mean_strays Y (frequencies D) s v ys.

Lemma seldom_strays_from_model :
  Pr S (fun t => strays_from_model (dataset t) (references t)) <= 0.1.
Proof.
  destruct sizes_positive as (HY & Hsamples & Hcount).
  apply (E_at_most_given_dataset subsets_well_formed
    (fun D ys => indicator (strays_from_model D ys))).
  intros D HD.
  pose proof (model_is_law S subsets_well_formed D (drawn_is_sample HD)) as Hmodel.
  eapply Rle_trans.
  { apply (some_mean_strays_rarely Hmodel 0 count s Hcount), subsets_match_in_range.
    apply noise_positive. lia. }
  rewrite !noise_square, one_over_zero. cbn [subsets size].
  apply Rmult_le_reg_r with (INR count); [lra |]. field_simplify; lra.
Qed.

Definition unusual_trial (t : Trial) : Prop :=
  fits_poorly (best S) (dataset t) \/ misses_a_hypothesis (references t) \/
  strays_from_model (dataset t) (references t).

Lemma seldom_unusual : Pr S unusual_trial <= 0.5.
Proof.
  pose proof subsets_well_formed as Hwell. pose proof (E_is_average Hwell) as HE.
  replace 0.5 with (0.2 + (0.2 + 0.1)) by lra.
  eapply Rle_trans; [apply (chance_or HE) | apply Rplus_le_compat].
  - eapply Rle_trans; [| apply (seldom_fits_poorly _ (best_in_Y Hwell))].
    right. exact (E_of_dataset Hwell (fun D => indicator (fits_poorly (best S) D))).
  - eapply Rle_trans; [apply (chance_or HE) | apply Rplus_le_compat].
    + exact seldom_misses_a_hypothesis.
    + exact seldom_strays_from_model.
Qed.

Lemma subsets_model_term picks t : decodes S picks -> can_occur S t -> ~ unusual_trial t ->
  (sqrt (INR K) / 8 - 3) * s < model_term S picks t.
Proof.
  intros Hdecodes Ht Husual. pose proof subsets_well_formed as Hwell.
  pose proof (dataset_not_empty _ (proj1 Ht)) as HD. apply (occurring_is_trial Hwell) in Ht.
  (* Each hypothesis is a candidate, and its mean match is within s of that under the model. *)
  assert (Hcandidate : forall y, (y < Y)%nat -> is_candidate S t y).
  { intros y Hy. apply sampled_is_candidate; [exact Hchoice | exact Ht |].
    destruct (in_dec Nat.eq_dec y (references t)) as [Hsampled | Hmissed]; [exact Hsampled |].
    destruct Husual. right. left. now apply (unsampled_strays _ y). }
  assert (Hclose : forall y, (y < Y)%nat ->
    - s < mean (references t) (v y) - mean (dataset t) (v y) < s).
  { intros y Hy. rewrite <- (expect_frequencies _ (proj1 Ht)).
    apply and_comm, Rabs_def2, Rnot_le_lt.
    intros Hfar. apply Husual. right. right. now exists y. }
  (* So, with the bonus, the pick is within 3 s of the most overrated hypothesis. *)
  assert (Hterm : 2 * model_term S picks t =
    mean (dataset t) (v (mbr_pick picks t)) - mean (dataset t) (v (best S))).
  { unfold model_term. rewrite !subsets_value. unfold value.
    rewrite !(expect_frequencies _ (proj1 Ht)). cbn [subsets utility decoder u pick].
    rewrite !(average_with_bonus _ (mean_is_average _ HD)). lra. }
  enough (largest_excess Y P v (best S) (dataset t) <= 2 * model_term S picks t + 3 * s)
    by (unfold unusual_trial, fits_poorly in Husual; lra).
  apply max_over_le; [exact (Y_inhabited Hwell) |]. intros y Hy. rewrite (lead_excess _ _ _ HD).
  destruct (Hdecodes t Ht) as [[_ Hmaximal] _]. specialize (Hmaximal y (Hcandidate y Hy)).
  pose proof (Hclose y Hy).
  pose proof (Hclose (mbr_pick picks t) (pick_in_Y Hwell _ t Hdecodes Ht)).
  cbn [subsets u_decoder] in Hmaximal.
  rewrite !(average_with_bonus _ (sample_mean_is_average (proj2 (proj2 Ht)) (n_positive S Hwell)))
    in Hmaximal.
  pose proof bonus_range. pose proof (same_range 0 y). pose proof (same_range 0 (mbr_pick picks t)).
  nra.
Qed.

Lemma subsets_refutes_lemma4 : 24 * sqrt (- ln chosen) + 24 <= sqrt (INR K) ->
  refutes Stated.lemma4 choice chosen S.
Proof.
  intros Hpairs. destruct sizes_positive as (_ & Hsamples & _).
  split; [easy | exact subsets_well_formed | exact subsets_has_one_best | |].
  { repeat apply conj; try easy; [exact subsets_in_unit_range | cbn; lia]. }
  intros picks Hdecodes. apply (often_exceeded subsets_well_formed _ _ unusual_trial).
  { pose proof seldom_unusual. cbn [subsets delta]. lra. }
  intros t Ht Husual. eapply Rle_lt_trans; [| now apply subsets_model_term].
  unfold Formula.lemma4. cbn [subsets m delta].
  rewrite noise_one_stage, !sqrt_div_alt, sqrt_1 by lra.
  assert (0 < / sqrt (INR dataset_size)) by (apply Rinv_0_lt_compat, sqrt_lt_R0; lra). nra.
Qed.

End Problem.

Theorem lemma4_fails : Verdict.lemma4_fails.
Proof.
  apply fails_with_both_choices. intros choice chosen Hchoice Hchosen.
  destruct (root_count_above (24 * sqrt (- ln chosen) + 24)) as (K & HK & Hpairs).
  destruct (count_above (Rmax (INR K) (10 * INR (subsets_size K) ^ 3))) as (samples & _ & Hsamples).
  apply Rmax_Rlt in Hsamples as [Habove_pairs%INR_lt Hsamples].
  destruct (count_above (10 * INR (subsets_size K) * INR samples)) as (count & _ & Hcount).
  exists (subsets K choice samples count chosen).
  apply subsets_refutes_lemma4; auto using Rlt_le, Nat.lt_le_incl.
Qed.
