(** * The best candidate drawn

    Rank the hypotheses by their gaps. In each trial some z is the best one drawn. The pick is then
    z, or a later y that was drawn too and scores at least as high. [P_z] bounds the chance of the
    first event, and [upset] that of the second. Their sum over z bounds the tail of the regret,
    which gives a quantile and the mean. MAP is the case of the utility 1{y = y'}. *)

From Coq Require Import Classical.
Require Export Statements Chernoff Levels.

(** ** The ranking *)

Section Ranking.
Variable S : Setting.
Local Notation before := (precedes (gap S)).

(** E_z of the manual. *)
Definition is_best_drawn (z : nat) (ys : list nat) : Prop :=
  In z ys /\ forall x, In x ys -> ~ before x z.

Lemma onward_nonneg z x : 0 <= onward S z x.
Proof. apply indicator_range. Qed.

Lemma product_onward z ys : (forall x, In x ys -> ~ before x z) -> product ys (onward S z) = 1.
Proof.
  induction ys as [|y ys IH]; intros Hfirst; simpl; [reflexivity|].
  rewrite IH by auto with datatypes. unfold onward.
  rewrite indicator_true by auto with datatypes. ring.
Qed.

(** z is the best one drawn if all draws are from z on, but not all are after z. *)
Lemma best_drawn_le_products z ys :
  indicator (is_best_drawn z ys) <=
  product ys (onward S z) - product ys (fun x => onward S z x - same z x).
Proof.
  assert (Hown : onward S z z = 1) by apply indicator_true, precedes_irreflexive.
  destruct (indicator_cases (is_best_drawn z ys)) as [[[Hin Hfirst] ->]|[_ ->]].
  - rewrite (product_onward z ys Hfirst). clear Hfirst.
    enough (product ys (fun x => onward S z x - same z x) = 0) by lra.
    induction ys as [|y ys IH]; [easy|]. simpl. destruct Hin as [->|Hin].
    + rewrite Hown, same_refl. ring.
    + rewrite (IH Hin). ring.
  - apply Rge_le, Rge_minus, Rle_ge, product_le. intros x _.
    destruct (Nat.eq_dec z x) as [<-|Hother].
    + rewrite Hown, same_refl. lra.
    + rewrite same_other by assumption. pose proof (onward_nonneg z x). lra.
Qed.

End Ranking.

(** ** The chance of each pair *)

Section KnownLaw.
Context {S : Setting} (Hwell : well_formed S) (Hknown : KNOWN_LAW S).
Local Set Default Proof Using "All".
Local Notation Y := (size S).

Lemma chance_of_best_drawn z : (z < Y)%nat ->
  Pr S (fun t => is_best_drawn S z (references t)) <= P_z S z.
Proof.
  intros Hz. pose proof (law_is_law Hwell) as Hlaw. unfold P_z.
  destruct (Nat.eqb_spec (m S) 0) as [Hone|_].
  - eapply Rle_trans.
    { apply (E_le_sample Hwell _ (fun ys =>
        product ys (onward S z) - product ys (fun x => onward S z x - same z x)) Hknown).
      intros t _. apply best_drawn_le_products. }
    rewrite Hone. cbn [sample].
    rewrite (average_minus (draws_is_average (n S) Hlaw)), !draws_product.
    rewrite (average_minus (expect_is_average Hlaw)), expect_same by assumption. apply Rle_refl.
  - apply Rmin_glb; apply (Pr_le_chernoff Hwell); auto using onward_nonneg, NoDup_nil, NoDup_cons.
    + easy.
    + intros t _ [_ Hfirst]. rewrite product_onward by assumption. split; [easy | lra].
    + now intros y [<-|[]].
    + intros t _ [Hin Hfirst]. rewrite product_onward by assumption.
      split; [now intros y [<-|[]] | lra].
Qed.

(** With one reference, or one slot in D, only one hypothesis is drawn. *)
Lemma only_one_is_drawn t y z :
  (if m S =? 0 then n S else Nat.min (n S) (m S))%nat = 1%nat -> can_occur S t ->
  In y (references t) -> In z (references t) -> y = z.
Proof.
  intros Hone ([Hslots _] & _ & [Hcount Hdrawn]) Hy Hz.
  assert (Hsingle : forall xs : list nat, length xs = 1%nat -> In y xs -> In z xs -> y = z).
  { intros [|x [|]] Hlength; try discriminate. now intros [<-|[]] [<-|[]]. }
  assert (n S = 1 \/ m S = 1)%nat as [Hn|Hm] by (destruct (m S =? 0)%nat; lia).
  - apply (Hsingle (references t)); congruence.
  - destruct (known_law_cases Hwell Hknown) as [Hstage|([_ Hmodel] & Htemper & _)]; [congruence|].
    rewrite Htemper, Hmodel in Hdrawn.
    apply (Hsingle (dataset t)); [congruence | now apply frequency_positive, Hdrawn ..].
Qed.

Lemma chance_of_upset y z : (y < Y)%nat -> (z < Y)%nat -> y <> z ->
  Pr S (fun t => is_best_drawn S z (references t) /\ In y (references t) /\
    0 <= mean (references t) (lead S y z)) <= upset S y z.
Proof.
  intros Hy Hz Hother. unfold upset. cbv zeta.
  destruct (Nat.eqb_spec (if m S =? 0 then n S else Nat.min (n S) (m S))%nat 1) as [Hone|_].
  { right. apply (chance_never (E_is_average Hwell)). intros t Ht ([Hz_in _] & Hy_in & _).
    now apply Hother, (only_one_is_drawn t). }
  apply (Pr_le_chernoff Hwell).
  - intros x. apply Rmult_le_pos; [apply onward_nonneg | apply Rlt_le, exp_pos].
  - apply NoDup_filter. repeat constructor; simpl; intuition.
  - now intros x [[<-|[<-|[]]] _]%filter_In.
  - assumption.
  - intros t _ ([Hz_in Hfirst] & Hy_in & Hlead). split.
    + now intros x [[<-|[<-|[]]] _]%filter_In.
    + rewrite product_of_products, product_onward, Rmult_1_l by assumption.
      apply exp_product_reaches_one; [apply Hwell | assumption].
Qed.

End KnownLaw.

(** ** The tail of the regret *)

Section SampledCandidates.
Context {S : Setting} {picks : Picks} (Hwell : well_formed S) (Hdecodes : decodes S picks).
Hypothesis Hknown : KNOWN_LAW S.
Hypothesis Hdecoder : decoder S = MAP \/ TRUE_UTILITY S /\ SAMPLED_CANDIDATES S.
Local Set Default Proof Using "All".
Local Notation Y := (size S).

Lemma pick_is_best_reference t : can_occur S t ->
  In (pick S picks t) (references t) /\
  forall z, In z (references t) -> 0 <= mean (references t) (lead S (pick S picks t) z).
Proof.
  intros Ht%(occurring_is_trial Hwell). split.
  - unfold pick. destruct (decoder S); [|now apply (map_pick_is_sampled Hwell)].
    destruct Hdecoder as [Hmap|[_ Hsampled]]; [discriminate|].
    destruct (Hdecodes t Ht) as [[Hcandidate _] _].
    unfold is_candidate in Hcandidate. now rewrite Hsampled in Hcandidate.
  - intros z Hz. apply (pick_beats_candidate Hwell); try assumption.
    + unfold SCORES_TRULY. tauto.
    + now apply Ht.
    + destruct Hdecoder as [Hmap|[_ Hsampled]]; [now left | right].
      unfold is_candidate. now rewrite Hsampled.
Qed.

(** If z is the best one drawn, a bad pick is z itself or a later y that upsets it. *)
Lemma chance_of_bad_pick (bad : nat -> Prop) z : (z < Y)%nat ->
  Pr S (fun t => is_best_drawn S z (references t) /\ bad (pick S picks t)) <=
  indicator (bad z) * P_z S z +
  sum Y (fun y => indicator (precedes (gap S) z y) * indicator (bad y) * upset S y z).
Proof.
  intros Hz. pose proof (E_is_average Hwell) as Havg.
  set (upsets y t := is_best_drawn S z (references t) /\ In y (references t) /\
    0 <= mean (references t) (lead S y z)).
  apply Rle_trans with (Pr S (fun t => bad z /\ is_best_drawn S z (references t) \/
    exists y, (y < Y)%nat /\ precedes (gap S) z y /\ bad y /\ upsets y t)).
  { apply (chance_le Havg). intros t Ht [Hbest Hbad].
    destruct (pick_is_best_reference t Ht) as [Hdrawn Hbeats].
    destruct (same_or_later _ _ z (proj2 Hbest _ Hdrawn)) as [<-|Hlater]; [now left | right].
    exists (pick S picks t). unfold upsets. specialize (Hbeats z (proj1 Hbest)).
    auto 7 using pick_in_Y, occurring_is_trial. }
  eapply Rle_trans; [apply (chance_or Havg) | apply Rplus_le_compat].
  - apply (chance_given_fact Havg). intros _. now apply chance_of_best_drawn.
  - eapply Rle_trans; [apply (union_bound Havg) | apply sum_le]. intros y Hy. rewrite Rmult_assoc.
    apply (chance_given_fact Havg). intros Hlater. apply (chance_given_fact Havg). intros _.
    apply chance_of_upset; try assumption. intros ->. exact (precedes_irreflexive _ z Hlater).
Qed.

Lemma chance_le_share g z : (z < Y)%nat ->
  Pr S (fun t => is_best_drawn S z (references t) /\ g <= regret S picks t) <= ranked_share S g z.
Proof.
  intros Hz. apply Rmin_glb; [|now apply (chance_of_bad_pick (fun y => g <= regret_of S y))].
  eapply Rle_trans; [apply (chance_le (E_is_average Hwell)) | now apply chance_of_best_drawn].
  now intros t _ [].
Qed.

Lemma trial_has_best_drawn t : can_occur S t ->
  exists z, (z < Y)%nat /\ is_best_drawn S z (references t).
Proof.
  intros Ht. assert (Hinside : forall z, In z (references t) -> (z < Y)%nat) by apply Ht.
  destruct (first_by_level Y (gap S) (fun z => In z (references t)))
    as [Hnone|(z & Hz & Hdrawn & Hfirst)].
  - destruct (pick_is_best_reference t Ht) as [Hdrawn _]. now destruct (Hnone _ (Hinside _ Hdrawn)).
  - exists z. repeat split; auto.
Qed.

(** Either the best one drawn comes before [stop], or nothing before [stop] is drawn. *)
Lemma regret_tail_le_stopped_sum g stop :
  Pr S (fun t => g <= regret S picks t) <=
  sum Y (fun z => indicator (precedes (gap S) z stop) * ranked_share S g z) +
  chernoff S (onward S stop) [].
Proof.
  pose proof (E_is_average Hwell) as Havg.
  set (missed t := forall x, In x (references t) -> ~ precedes (gap S) x stop).
  apply Rle_trans with (Pr S (fun t => ~ missed t /\ g <= regret S picks t \/ missed t)).
  { apply (chance_le Havg). intros t _ Hbad. destruct (classic (missed t)); auto. }
  eapply Rle_trans; [apply (chance_or Havg) | apply Rplus_le_compat].
  - apply (chance_le_cases Havg _ _ (fun z t =>
      precedes (gap S) z stop /\ is_best_drawn S z (references t) /\ g <= regret S picks t)).
    + intros t Ht [Hhit Hbad]. destruct (trial_has_best_drawn t Ht) as (z & Hz & Hbest).
      exists z. enough (precedes (gap S) z stop) by auto.
      apply NNPP. intros Hlate. apply Hhit. intros x Hx Hearly. apply Hlate.
      destruct (same_or_later _ x z (proj2 Hbest x Hx)) as [<-|Hzx]; [assumption|].
      exact (precedes_transitive _ z x stop Hzx Hearly).
    + intros z Hz. apply (chance_given_fact Havg). intros _. now apply chance_le_share.
  - apply (Pr_le_chernoff Hwell); auto using onward_nonneg, NoDup_nil; [easy|].
    intros t _ Hmissed. rewrite product_onward by assumption. split; [easy | lra].
Qed.

(** Inequality (2) of the manual. *)
Lemma regret_tail_le_ranked_tail g : Pr S (fun t => g <= regret S picks t) <= ranked_tail S g.
Proof.
  unfold ranked_tail. cbv zeta. set (bounds := _ :: _).
  destruct (least_in bounds) as [<-|(stop & <- & _)%in_map_iff]; [discriminate| |].
  - eapply (chance_le_cases (E_is_average Hwell)); [|apply chance_le_share].
    intros t Ht Hbad. destruct (trial_has_best_drawn t Ht) as (z & Hz & Hbest). now exists z.
  - apply regret_tail_le_stopped_sum.
Qed.

Lemma regret_le_ranked_gap : Pr S (fun t => ranked_gap S < regret S picks t) <= delta S.
Proof.
  apply (quantile_bound (E_is_average Hwell) S (regret_of S) _ (pick S picks)).
  - auto using pick_in_Y, occurring_is_trial.
  - apply (regret_nonneg Hwell).
  - apply regret_tail_le_ranked_tail.
  - apply Rlt_le, Hwell.
Qed.

Lemma mean_regret_le_ranked_gap : mean_at_most S (regret S picks) (fun _ => mean_ranked_gap S).
Proof.
  pose proof (E_is_average Hwell) as Havg. unfold mean_at_most. rewrite (average_const Havg).
  apply (area_bound Havg S (regret_of S) _ (pick S picks)).
  - auto using pick_in_Y, occurring_is_trial.
  - apply (regret_nonneg Hwell).
  - intros g. apply Rmin_glb; [apply (chance_range Havg) | apply regret_tail_le_ranked_tail].
Qed.

End SampledCandidates.

Theorem sampled_ranked_holds : Verdict.sampled_ranked_holds.
Proof.
  intros S picks (Hwell & _ & _ & Htrue & Hsampled & Hknown & _) Hdecodes.
  apply regret_le_ranked_gap; auto.
Qed.

Theorem expected_ranked_holds : Verdict.expected_ranked_holds.
Proof.
  intros S picks (Hwell & _ & _ & Htrue & Hsampled & Hknown & _) Hdecodes.
  apply mean_regret_le_ranked_gap; auto.
Qed.

Theorem map_ranked_holds : Verdict.map_ranked_holds.
Proof. intros S picks (Hwell & Hmap & Hknown & _) Hdecodes. apply regret_le_ranked_gap; auto. Qed.

Theorem expected_map_ranked_holds : Verdict.expected_map_ranked_holds.
Proof.
  intros S picks (Hwell & Hmap & Hknown & _) Hdecodes. apply mean_regret_le_ranked_gap; auto.
Qed.
