(** * Using every gap

    When every hypothesis is a candidate, y is picked only if it scores at least as high as the
    leader. Chernoff's bound on that, summed over the hypotheses with a gap of g or more, bounds the
    tail of the pick's gap. Regret exceeds that gap by at most the model gap. *)

Require Export Statements Chernoff Levels.

Section AllCandidates.
Context {S : Setting} {picks : Picks} (Hwell : well_formed S) (Hdecodes : decodes S picks).
Hypotheses (Hscores : SCORES_TRULY S) (Hall : ALL_CANDIDATES S) (Hknown : KNOWN_LAW S).
Local Set Default Proof Using "All".
Local Notation wins y :=
  (chernoff S (fun x => exp (rate S y (leader S) * lead S y (leader S) x)) []).

Lemma chance_of_winning y : Pr S (fun t => pick S picks t = y) <= wins y.
Proof.
  apply (Pr_le_chernoff Hwell); auto using Rlt_le, exp_pos, NoDup_nil; [easy|].
  intros t Ht <-. split; [apply incl_nil_l|].
  apply exp_product_reaches_one; [apply Hwell|].
  apply (pick_beats_candidate Hwell); auto using occurring_is_trial, leader_in_Y.
  right. unfold is_candidate. rewrite Hall. now apply leader_in_Y.
Qed.

Lemma tail_of_picked_gap g :
  Pr S (fun t => g <= gap S (pick S picks t)) <=
  sum (size S) (fun y => indicator (g <= gap S y) * wins y).
Proof.
  pose proof (E_is_average Hwell) as Havg.
  apply (chance_le_cases Havg _ _ (fun y t => g <= gap S y /\ pick S picks t = y)).
  - intros t Ht Hgap. exists (pick S picks t). auto using pick_in_Y, occurring_is_trial.
  - intros y _. apply (chance_given_fact Havg). intros _. apply chance_of_winning.
Qed.

Lemma picked_gap_le_tail_gap : Pr S (fun t => tail_gap S < gap S (pick S picks t)) <= delta S.
Proof.
  apply (quantile_bound (E_is_average Hwell) S (gap S) _ (pick S picks)).
  - auto using pick_in_Y, occurring_is_trial.
  - apply (gap_nonneg Hwell).
  - apply tail_of_picked_gap.
  - apply Rlt_le, Hwell.
Qed.

End AllCandidates.

Theorem instance_tails_holds : Verdict.instance_tails_holds.
Proof.
  intros S picks (Hwell & _ & _ & Htrue & Hall & Hknown & _) Hdecodes.
  eapply Rle_trans; [|exact (picked_gap_le_tail_gap Hwell Hdecodes (or_intror Htrue) Hall Hknown)].
  now apply regret_tail_le_gap_tail.
Qed.
