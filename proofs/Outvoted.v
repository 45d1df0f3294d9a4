(** * Outvoted: Corollary 3 needs twice the Wasserstein distance

    P_human is certain of one hypothesis, and there are two copies of a wrong one. At temperature 2
    the copies hold about 55% of the mass, so they usually win and the regret is 1. Moving that
    mass costs only about 0.55 sqrt 2, which is less than 1. *)

Require Export Refutations Deviations.

Definition right_and_two_wrong := from_rows [[1; 0]; [0; 1]; [0; 1]].
Definition softmax_of_three (p : Law) : Law :=
  fun y => exp (p y / 2) / sum 3 (fun x => exp (p x / 2)).

Definition outvoted (choice : Candidates) (count : nat) (chosen : R) : Setting := {|
  size := 3; P_human := same 0; u := inner_utility right_and_two_wrong;
  u_decoder := inner_utility right_and_two_wrong; d := 4; alpha := right_and_two_wrong;
  alpha_proxy := right_and_two_wrong; cost := euclidean_cost right_and_two_wrong; m := count;
  P_model := frequencies; temper := softmax_of_three; n := count; candidates := choice;
  decoder := MBR; delta := chosen; rate := fun _ _ => 0
|}.

Lemma softmax_of_three_is_law p : is_law 3 (softmax_of_three p).
Proof. apply (softmax_is_law 3 (fun y => p y / 2)). lia. Qed.

(** The right hypothesis keeps the mass e^(1/2) / (e^(1/2) + 2). *)
Lemma tempered_mass_of_right p : (forall y, p y = same 0 y) ->
  0.42 <= softmax_of_three p 0%nat <= 0.47.
Proof.
  intros Hp. unfold softmax_of_three. cbn [sum]. rewrite !Hp. cbn [same Nat.eqb].
  replace (0 / 2) with 0 by lra. rewrite exp_0.
  pose proof (exp_ineq1 (1 / 2) ltac:(lra)) as Hlow.
  assert (Hsquare : exp (1 / 2) * exp (1 / 2) <= 3).
  { rewrite <- exp_plus. replace (1 / 2 + 1 / 2) with 1 by lra. exact exp_le_3. }
  set (e := exp (1 / 2)) in *. assert (Hhigh : e <= 1.75) by nra.
  assert (Hratio : e / (0 + e + 1 + 1) * (e + 2) = e) by (field; lra).
  split; apply Rmult_le_reg_r with (e + 2); lra.
Qed.

Lemma outvoted_transport p : (forall y, p y = same 0 y) ->
  wasserstein 3 (euclidean_cost right_and_two_wrong) p (softmax_of_three p) <= 0.9.
Proof.
  intros Hp. pose proof (softmax_of_three_is_law p) as Hlaw.
  eapply Rle_trans; [now apply wasserstein_from_certain |].
  pose proof (tempered_mass_of_right p Hp) as Hmass. destruct Hlaw as [_ Htotal].
  assert (Hfar : euclidean_cost right_and_two_wrong 0 1 <= 1.5).
  { rewrite <- (sqrt_pow2 1.5) by lra. apply sqrt_le_1_alt. cbn. lra. }
  unfold expect. cbn [sum] in *.
  change (euclidean_cost right_and_two_wrong 0 2) with (euclidean_cost right_and_two_wrong 0 1).
  unfold euclidean_cost at 1. rewrite distance_to_itself. nra.
Qed.

Section Outvoted.
Context {choice : Candidates} {count : nat} {chosen : R}.
Hypotheses (Hchoice : is_printed_choice choice) (Hchosen : 0 < chosen <= 0.2).
Hypothesis Hlarge : is_large chosen count.
Local Notation S := (outvoted choice count chosen).

Lemma outvoted_well_formed : well_formed S.
Proof.
  pose proof (large_positive Hlarge) as Hcount.
  apply printed_setting_well_formed; cbn; auto using certain_is_law, softmax_of_three_is_law.
  now left.
Qed.

(** The right hypothesis seldom has half of the references. *)
Lemma right_seldom_leads : Pr S (fun t => 1 / 2 <= frequencies (references t) 0%nat) <= 1 / 2.
Proof.
  pose proof outvoted_well_formed as Hwell. pose proof (large_positive Hlarge) as Hcount.
  apply (E_at_most_given_dataset Hwell (fun _ ys => indicator (1 / 2 <= frequencies ys 0%nat))).
  intros D HD. pose proof (softmax_of_three_is_law (frequencies D)) as Hlaw.
  pose proof (tempered_mass_of_right _ (fun y => certain_frequencies HD y Hcount)) as Hmass.
  eapply Rle_trans; [| eapply Rle_trans].
  2: exact (excess_chebyshev Hlaw 0 count 0.03 Hcount ltac:(lra) _ (fun x _ => same_range 0 x)).
  - apply (chance_le (draws_is_average count Hlaw)). intros ys _ Hhalf.
    eapply Rle_trans; [| apply Rle_abs]. unfold excess. rewrite expect_same by lia.
    fold (frequencies ys 0%nat). lra.
  - rewrite noise_square, one_over_zero.
    pose proof (large_terms Hlarge). lra.
Qed.

Lemma outvoted_regret picks t : decodes S picks -> is_trial S t ->
  frequencies (references t) 0%nat < 1 / 2 -> 1 <= regret S picks t.
Proof.
  intros Hdecodes Ht Hminority. pose proof Ht as (_ & _ & Hsample).
  destruct (frequencies_is_law Hsample (large_positive Hlarge)) as [_ Htotal]. cbn in Htotal.
  assert (Hwrong : exists y, (y = 1 \/ y = 2)%nat /\ 0 < frequencies (references t) y).
  { destruct (Rlt_dec 0 (frequencies (references t) 1%nat)); [exists 1%nat | exists 2%nat];
      split; auto; lra. }
  destruct Hwrong as (y & Hy & Hsampled). apply frequency_positive in Hsampled.
  destruct (Hdecodes t Ht) as [[_ Hmaximal] _].
  specialize (Hmaximal y (sampled_is_candidate (S := S) t y Hchoice Ht Hsampled)).
  rewrite <- !(expect_frequencies _ Hsample) in Hmaximal.
  pose proof (pick_in_Y outvoted_well_formed picks t Hdecodes Ht) as Hpick.
  eapply Rle_trans; [| apply (certain_regret _ 0); cbn; auto].
  change (pick S picks t) with (mbr_pick picks t) in *.
  destruct (mbr_pick picks t) as [| [| [| z]]]; [| cbn; lra | cbn; lra | cbn in Hpick; lia].
  destruct Hy as [-> | ->]; cbn in Hmaximal; lra.
Qed.

End Outvoted.

Theorem corollary3_fails : Verdict.corollary3_fails.
Proof.
  apply fails_with_both_choices. intros choice chosen Hchoice Hchosen.
  destruct (some_count_is_large chosen) as [count Hlarge]. pose proof Hlarge as [Hcount Hterms].
  pose proof (outvoted_well_formed Hchoice Hchosen Hlarge) as Hwell.
  pose proof (right_seldom_leads Hchoice Hchosen Hlarge) as Hseldom.
  set (S := outvoted choice count chosen) in *. exists S.
  assert (Hrange : UNIT_RANGE S).
  { intros [| [| [| y]]] [| [| [| x]]] Hy Hx; cbn in Hy, Hx; try lia; cbn; lra. }
  split; [easy | exact Hwell | | |].
  { apply (one_best_if_ahead 0); [cbn; lia |].
    intros [| [| [| y]]] Hy Hother; cbn in Hy; try lia; cbn; lra. }
  { repeat apply conj; try easy; [| now apply euclidean_cost_is_smooth | apply le_n].
    exists 2. split; [lra | reflexivity]. }
  intros picks Hdecodes.
  apply (often_exceeded Hwell _ _ (fun t => 1 / 2 <= frequencies (references t) 0%nat)).
  { change (delta S) with chosen. lra. }
  intros t Ht Hminority.
  assert (Hregret : 1 <= regret S picks t).
  { apply outvoted_regret; auto using (occurring_is_trial Hwell). lra. }
  assert (Hwd : wd_temperature S t <= 0.9).
  { apply outvoted_transport. intros y. exact (certain_frequencies (proj1 Ht) y Hcount). }
  unfold Formula.corollary3, Formula.theorem2. cbn [S outvoted n m d delta]. lra.
Qed.
