(** * Counterexamples with two hypotheses

    These are "unsampled best", "twins", "hidden best" and "asymmetric pair" of docs/paper.md.
    In each, P_human is certain of hypothesis 0 and all references are equal. So every trial has
    the same positive regret, while the printed bound vanishes as the samples grow. *)

Require Export Refutations.

Local Lemma two_hypotheses (A : nat -> nat -> Prop) :
  (A 0 0 /\ A 0 1 /\ A 1 0 /\ A 1 1)%nat -> forall y x, (y < 2)%nat -> (x < 2)%nat -> A y x.
Proof. intros Hcases [| [| y]] [| [| x]]; try lia; tauto. Qed.

(** MBR picks hypothesis 0 if it is the only reference, and the decoder's utility prefers it. *)
Local Lemma preferred_reference_is_picked {S picks t} :
  well_formed S -> is_printed_choice (candidates S) -> decodes S picks -> can_occur S t ->
  size S = 2%nat -> decoder S = MBR -> can_be_drawn 2 (same 0) (n S) (references t) ->
  u_decoder S 1%nat 0%nat < u_decoder S 0%nat 0%nat -> pick S picks t = 0%nat.
Proof.
  intros Hwell Hchoice Hdecodes Ht Hsize Hdecoder Hdrawn Hprefers.
  apply (occurring_is_trial Hwell) in Ht. pose proof (n_positive S Hwell) as Hn.
  pose proof (pick_in_Y Hwell picks t Hdecodes Ht) as Hpick.
  assert (Hsampled : In 0%nat (references t)).
  { apply frequency_positive. rewrite (certain_frequencies Hdrawn _ Hn), same_refl. lra. }
  destruct (Hdecodes t Ht) as [[_ Hmaximal] _].
  specialize (Hmaximal _ (sampled_is_candidate t _ Hchoice Ht Hsampled)).
  rewrite !(certain_mean Hdrawn _ Hn) in Hmaximal. unfold pick in *. rewrite Hdecoder in *.
  destruct (mbr_pick picks t) as [| [| y]]; [reflexivity | lra | lia].
Qed.

(** ** Unsampled best

    The embeddings are 1/2 and 1, with probabilities 1 and 0. The second hypothesis is better by
    1/4, but it is never a sampled candidate. *)

Definition half_and_one := from_rows [[1 / 2]; [1]].

Local Lemma half_and_one_in_range : in_unit_range 2 (inner_utility half_and_one).
Proof. refine (two_hypotheses _ _). cbn. lra. Qed.

(** The model is P_human with one stage, and the frequencies in the dataset with two. *)
Definition unsampled_best (dataset_size count : nat) (chosen : R) : Setting := {|
  size := 2; P_human := same 0; u := inner_utility half_and_one;
  u_decoder := inner_utility half_and_one; d := 4; alpha := half_and_one;
  alpha_proxy := half_and_one; cost := euclidean_cost half_and_one; m := dataset_size;
  P_model := if (dataset_size =? 0)%nat then fun _ => same 0 else frequencies;
  temper := fun p => p; n := count; candidates := Sampled; decoder := MBR; delta := chosen;
  rate := fun _ _ => 0
|}.

Section UnsampledBest.
Context {count : nat} {chosen : R} (Hchosen : 0 < chosen <= 0.2) (Hlarge : is_large chosen count).
Variable dataset_size : nat.
Local Notation S := (unsampled_best dataset_size count chosen).

Local Lemma unsampled_best_model : IDENTICAL S \/ EMPIRICAL S.
Proof. destruct dataset_size; [left | right]; split; cbn; now auto with arith. Qed.

Lemma unsampled_best_well_formed : well_formed S.
Proof.
  pose proof (certain_is_law 2 0 ltac:(lia)) as Hcertain.
  apply printed_setting_well_formed; cbn; auto using (large_positive Hlarge); [now left |].
  destruct dataset_size; [now right | left; split; cbn; auto with arith].
Qed.

Lemma unsampled_best_picks picks t : decodes S picks -> can_occur S t ->
  pick S picks t = 0%nat /\ map_pick picks t = 0%nat.
Proof.
  intros Hdecodes Ht. pose proof unsampled_best_well_formed as Hwell.
  assert (Hunbiased : UNBIASED S) by (split; [apply unsampled_best_model | reflexivity]).
  pose proof (references_can_be_drawn Hwell t (or_introl Hunbiased) Ht) as Hdrawn.
  rewrite (law_unbiased Hwell Hunbiased) in Hdrawn. apply (occurring_is_trial Hwell) in Ht.
  split; apply (certain_draw Hdrawn).
  - apply (Hdecodes t Ht).
  - exact (map_pick_is_sampled Hwell picks t Hdecodes Ht).
Qed.

Lemma unsampled_best_regret picks t : decodes S picks -> can_occur S t -> 1 / 4 <= regret S picks t.
Proof.
  intros Hdecodes Ht. unfold regret. destruct (unsampled_best_picks picks t Hdecodes Ht) as [-> _].
  eapply Rle_trans; [| apply (certain_regret 0 1); cbn; auto]. cbn. lra.
Qed.

End UnsampledBest.

Lemma unsampled_best_wd count chosen t : wd (unsampled_best 0 count chosen) t <= 0.
Proof.
  rewrite <- (distance_to_itself 4 (half_and_one 0)). apply (wasserstein_between_certain 2). lia.
Qed.

(** The problem refutes any claim that it breaks whose assumptions are among these. *)
Lemma unsampled_best_refutes (one_stage : bool) claim : about claim = MBR ->
  (forall S, meets S [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; SMOOTH; HIGH_D;
    SMALL_DELTA; if one_stage then IDENTICAL else EMPIRICAL] -> meets S (assumes claim)) ->
  (forall count chosen picks, 0 < chosen <= 0.2 -> is_large chosen count ->
    let S := unsampled_best (if one_stage then 0%nat else count) count chosen in
    well_formed S -> decodes S picks -> ~ asserts claim S picks) ->
  fails claim [SAMPLED_CANDIDATES] 0.2.
Proof.
  intros Habout Hassumes Hbreaks. apply fails_with_choice. intros chosen Hchosen.
  destruct (some_count_is_large chosen) as [count Hlarge].
  exists (unsampled_best (if one_stage then 0%nat else count) count chosen).
  split; auto using unsampled_best_well_formed.
  { apply one_best_of_two; [reflexivity | cbn; lra]. }
  pose proof half_and_one_in_range as Hrange. pose proof (large_positive Hlarge) as Hcount.
  apply Hassumes. repeat apply conj; try easy.
  - now apply euclidean_cost_is_smooth.
  - apply le_n.
  - unfold SMALL_DELTA. cbn. lra.
  - now destruct one_stage, count.
Qed.

(** Reads n, m, d and delta off a setting, and writes out the printed formulas. *)
Local Ltac write_out setting :=
  cbn [setting n m d delta];
  unfold Formula.observation1, Formula.corollary1_wd, Formula.corollary1_dataset,
    Formula.corollary2, Formula.identical_model, Formula.mds_repair, Formula.theorem1,
    Formula.theorem2, Formula.theorem3, Formula.theorem4, Formula.lemma1, Formula.lemma2.

Theorem theorem1_fails : Verdict.theorem1_fails.
Proof.
  apply (unsampled_best_refutes true); [reflexivity | cbn; tauto |].
  intros count chosen picks Hchosen Hlarge S Hwell Hdecodes.
  apply (always_exceeded Hwell); [cbn; lra |]. intros t Ht.
  pose proof (unsampled_best_regret Hchosen Hlarge _ picks t Hdecodes Ht).
  pose proof (unsampled_best_wd count chosen t). pose proof (large_terms Hlarge).
  subst S. write_out unsampled_best. lra.
Qed.

Theorem identical_model_fails : Verdict.identical_model_fails.
Proof.
  apply (unsampled_best_refutes true); [reflexivity | cbn; tauto |].
  intros count chosen picks Hchosen Hlarge S Hwell Hdecodes.
  apply (always_exceeded Hwell); [cbn; lra |]. intros t Ht.
  pose proof (unsampled_best_regret Hchosen Hlarge _ picks t Hdecodes Ht).
  pose proof (large_terms Hlarge). subst S. write_out unsampled_best. lra.
Qed.

Theorem theorem2_fails : Verdict.theorem2_fails.
Proof.
  apply (unsampled_best_refutes false); [reflexivity | cbn; tauto |].
  intros count chosen picks Hchosen Hlarge S Hwell Hdecodes.
  apply (always_exceeded Hwell); [cbn; lra |]. intros t Ht.
  pose proof (unsampled_best_regret Hchosen Hlarge _ picks t Hdecodes Ht).
  pose proof (large_terms Hlarge). subst S. write_out unsampled_best. lra.
Qed.

(** Corollary 1 adds delta to the bound, and that is still below 1/4. *)
Theorem corollary1_wd_fails : Verdict.corollary1_wd_fails.
Proof.
  apply (unsampled_best_refutes true); [reflexivity | cbn; tauto |].
  intros count chosen picks Hchosen Hlarge S Hwell Hdecodes.
  apply (mean_exceeded Hwell _ _ 0.01); [lra |]. intros t Ht.
  pose proof (unsampled_best_regret Hchosen Hlarge _ picks t Hdecodes Ht).
  pose proof (unsampled_best_wd count chosen t). pose proof (large_terms Hlarge).
  subst S. write_out unsampled_best. lra.
Qed.

Theorem corollary1_dataset_fails : Verdict.corollary1_dataset_fails.
Proof.
  apply (unsampled_best_refutes false); [reflexivity | cbn; tauto |].
  intros count chosen picks Hchosen Hlarge S Hwell Hdecodes.
  apply (mean_exceeded Hwell _ _ 0.01); [lra |]. intros t Ht.
  pose proof (unsampled_best_regret Hchosen Hlarge _ picks t Hdecodes Ht).
  pose proof (large_terms Hlarge). subst S. write_out unsampled_best. lra.
Qed.

(** MAP and MBR agree, so the term is the regret. MAP's pick has probability 1. *)
Theorem observation1_fails : Verdict.observation1_fails.
Proof.
  apply (unsampled_best_refutes false); [reflexivity | cbn; tauto |].
  intros count chosen picks Hchosen Hlarge S Hwell Hdecodes.
  apply (always_exceeded Hwell); [cbn; lra |]. intros t Ht.
  pose proof (unsampled_best_regret Hchosen Hlarge _ picks t Hdecodes Ht) as Hregret.
  destruct (unsampled_best_picks Hchosen Hlarge _ picks t Hdecodes Ht) as [Hmbr Hmap].
  unfold map_probability, map_utility_term, regret, regret_of in *. subst S.
  rewrite Hmbr, Hmap in *. change (P_human _ 0%nat) with 1. write_out unsampled_best.
  pose proof (large_terms Hlarge). rewrite Rmax_left; lra.
Qed.

(** ** Twins

    Two hypotheses have the same embedding, so that WD = 0. The model is certain of the one that
    P_human never gives, so MAP's regret is 1. *)

Definition twin_embeddings := from_rows [[1]; [1]].

Definition twins (choice : Candidates) (count : nat) (chosen : R) : Setting := {|
  size := 2; P_human := same 0; u := inner_utility twin_embeddings;
  u_decoder := inner_utility twin_embeddings; d := 4; alpha := twin_embeddings;
  alpha_proxy := twin_embeddings; cost := euclidean_cost twin_embeddings; m := 0;
  P_model := fun _ => same 1; temper := fun p => p; n := count; candidates := choice;
  decoder := MAP; delta := chosen; rate := fun _ _ => 0
|}.

Theorem theorem3_fails : Verdict.theorem3_fails.
Proof.
  apply fails_with_both_choices. intros choice chosen Hchoice Hchosen.
  destruct (some_count_is_large chosen) as [count [Hcount Hterms]].
  set (S := twins choice count chosen). exists S.
  assert (Hwell : well_formed S).
  { apply printed_setting_well_formed; cbn; auto using certain_is_law. }
  assert (Hrange : UNIT_RANGE S) by (refine (two_hypotheses _ _); cbn; lra).
  split; [easy | exact Hwell | apply one_best_of_two; [reflexivity | cbn; lra] | |].
  { repeat apply conj; try easy; [now apply euclidean_cost_is_smooth | apply le_n]. }
  intros picks Hdecodes. apply (always_exceeded Hwell); [cbn; lra |]. intros t Ht.
  assert (Hpick : pick S picks t = 1%nat).
  { apply (certain_draw (proj2 (proj2 Ht))).
    exact (map_pick_is_sampled Hwell picks t Hdecodes (occurring_is_trial Hwell t Ht)). }
  assert (Hregret : 1 <= regret S picks t).
  { unfold regret. rewrite Hpick.
    eapply Rle_trans; [| apply (certain_regret 1 0); cbn; auto]. cbn. lra. }
  assert (Hwd : wd S t <= 0).
  { rewrite <- (distance_to_itself 4 (twin_embeddings 0)).
    apply (wasserstein_between_certain 2 twin_embeddings 1). lia. }
  subst S. write_out twins. lra.
Qed.

(** ** Hidden best

    This is the unsampled best, with the proxy embedding 0 for the best hypothesis. The proxy is
    exact on the references, so the printed error term is 0. *)

Definition half_and_zero := from_rows [[1 / 2]; [0]].

Definition hidden_best (choice : Candidates) (count : nat) (chosen : R) : Setting := {|
  size := 2; P_human := same 0; u := inner_utility half_and_one;
  u_decoder := inner_utility half_and_zero; d := 4; alpha := half_and_one;
  alpha_proxy := half_and_zero; cost := euclidean_cost half_and_one; m := count;
  P_model := frequencies; temper := fun p => p; n := count; candidates := choice; decoder := MBR;
  delta := chosen; rate := fun _ _ => 0
|}.

Lemma hidden_best_alpha_err choice count chosen t : can_be_drawn 2 (same 0) count (references t) ->
  alpha_err (hidden_best choice count chosen) t <= 0.
Proof.
  intros Hdrawn. apply max_over_le; [cbn; lia |]. intros y _.
  apply max_over_le; [cbn; lia |]. intros x _.
  destruct (indicator_cases (In y (references t) /\ In x (references t)))
    as [[[Hy Hx] ->] | [_ ->]]; [| lra].
  rewrite (certain_draw Hdrawn y Hy), (certain_draw Hdrawn x Hx), Rmult_1_l.
  right. exact (distance_to_itself 4 (half_and_one 0)).
Qed.

Theorem corollary2_fails : Verdict.corollary2_fails.
Proof.
  apply fails_with_both_choices. intros choice chosen Hchoice Hchosen.
  destruct (some_count_is_large chosen) as [count [Hcount Hterms]].
  set (S := hidden_best choice count chosen). exists S.
  assert (Hempirical : EMPIRICAL S) by easy.
  assert (Hwell : well_formed S).
  { apply printed_setting_well_formed; auto; cbn; auto using certain_is_law. }
  split; [easy | exact Hwell | apply one_best_of_two; [reflexivity | cbn; lra] | |].
  { repeat apply conj; try easy; [exact half_and_one_in_range |].
    intros [| [| y]] Hy; cbn in *; [lra | lra | lia]. }
  intros picks Hdecodes. apply (always_exceeded Hwell); [cbn; lra |]. intros t Ht.
  assert (Hunbiased : UNBIASED S) by (split; [now right | reflexivity]).
  pose proof (references_can_be_drawn Hwell t (or_introl Hunbiased) Ht) as Hdrawn.
  rewrite (law_unbiased Hwell Hunbiased) in Hdrawn.
  assert (Hregret : 1 / 4 <= regret S picks t).
  { unfold regret. rewrite preferred_reference_is_picked by (auto; cbn; lra).
    eapply Rle_trans; [| apply (certain_regret 0 1); cbn; auto]. cbn. lra. }
  pose proof (hidden_best_alpha_err choice count chosen t Hdrawn).
  subst S. write_out hidden_best. change (INR 4) with (1 + 1 + 1 + 1). lra.
Qed.

(** ** Asymmetric pair

    The nearest kernel to these rows is their symmetric part. Against the only reference it lowers
    the better hypothesis from 1 to 0.5, below the other's 0.6. So the regret is 0.4. *)

Definition asymmetric_rows := from_rows [[0.6; 0]; [1; 1]].
Definition symmetrised_rows := from_rows [[0.6; 0.5]; [0.5; 1]].

Definition asymmetric_pair (choice : Candidates) (count : nat) (chosen : R) : Setting := {|
  size := 2; P_human := same 0; u := asymmetric_rows; u_decoder := symmetrised_rows; d := 1;
  alpha := fun _ _ => 0; alpha_proxy := fun _ _ => 0; cost := fun _ _ => 0; m := 0;
  P_model := fun _ => same 0; temper := fun p => p; n := count; candidates := choice;
  decoder := MBR; delta := chosen; rate := fun _ _ => 0
|}.

Lemma asymmetric_pair_repaired choice count chosen : REPAIRED (asymmetric_pair choice count chosen).
Proof.
  split; [split |].
  - now refine (two_hypotheses _ _).
  - intros c. pose proof (pow2_ge_0 (c 0%nat)). pose proof (pow2_ge_0 (c 0%nat + 2 * c 1%nat)).
    cbn. lra.
  - intros v [Hsymmetric _]. cbn. rewrite (Hsymmetric 1%nat 0%nat) by (cbn; lia).
    pose proof (pow2_ge_0 (0.6 - v 0%nat 0%nat)). pose proof (pow2_ge_0 (0.5 - v 0%nat 1%nat)).
    pose proof (pow2_ge_0 (1 - v 1%nat 1%nat)). lra.
Qed.

Theorem mds_repair_fails : Verdict.mds_repair_fails.
Proof.
  apply fails_with_both_choices. intros choice chosen Hchoice Hchosen.
  destruct (some_count_is_large chosen) as [count [Hcount Hterms]].
  set (S := asymmetric_pair choice count chosen). exists S.
  assert (Hwell : well_formed S).
  { apply printed_setting_well_formed; cbn; auto using certain_is_law. }
  assert (Hrange : UNIT_RANGE S) by (refine (two_hypotheses _ _); cbn; lra).
  assert (Hrepaired : REPAIRED S) by apply asymmetric_pair_repaired.
  split; [easy | exact Hwell | apply one_best_of_two; [reflexivity | cbn; lra] | now cbn |].
  intros picks Hdecodes. apply (always_exceeded Hwell); [cbn; lra |]. intros t Ht.
  pose proof (proj2 (proj2 Ht)) as Hdrawn.
  assert (Hregret : 0.4 <= regret S picks t).
  { unfold regret. rewrite preferred_reference_is_picked by (auto; cbn; lra).
    eapply Rle_trans; [| apply (certain_regret 0 1); cbn; auto]. cbn. lra. }
  subst S. write_out asymmetric_pair. lra.
Qed.
