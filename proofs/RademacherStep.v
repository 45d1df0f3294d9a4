(** * Two points: the Rademacher complexity is of order 1 / sqrt n

    Appendix C bounds the complexity by a multiple of 1 / n. Take two unrelated hypotheses, here
    equally likely. Their signed sums add up to the sum of all signs, whatever the references are.
    That sum has a mean absolute value of at least (sqrt n) / 2, so the complexity is at least
    1 / (4 sqrt n). *)

Require Export Refutations Deviations.

Definition even_two_points (choice : Candidates) (count : nat) (chosen : R) : Setting := {|
  size := 2; P_human := fun _ => 1 / 2; u := same; u_decoder := same; d := 2; alpha := same;
  alpha_proxy := same; cost := fun _ _ => 0; m := 0; P_model := fun _ _ => 1 / 2;
  temper := fun p => p; n := count; candidates := choice; decoder := MBR; delta := chosen;
  rate := fun _ _ => 0
|}.

Lemma sum_of_signs_deviates count : (0 < count)%nat ->
  sqrt (INR count) / 2 <=
  draws 2 (fun _ => 1 / 2) count (fun signs => Rabs (total signs (pow (-1)))).
Proof.
  intros Hcount. rewrite <- (Rmult_1_r (INR count)). apply (centred_sum_deviates fair_coin_is_law).
  - cbn. lra.
  - cbn. lra.
  - intros sign. pose proof (pow_1_abs sign) as Habs. split_Rabs; lra.
  - apply le_INR in Hcount. cbn in Hcount. lra.
Qed.

Local Notation signed y := (fun '(sign, x) => (-1) ^ sign * same y x).

Lemma signed_sums_add_up signs : forall ys, is_sample 2 (length signs) ys ->
  total (combine signs ys) (signed 0) + total (combine signs ys) (signed 1) =
  total signs (pow (-1)).
Proof.
  unfold total. induction signs as [| sign signs IH]; intros ys [Hlength Hys]; [cbn; lra |].
  destruct ys as [| x ys]; [discriminate |]. cbn [combine fold_right].
  rewrite <- (IH ys) by (split; auto with datatypes).
  specialize (Hys x (or_introl eq_refl)). destruct x as [| [| x]]; [cbn; lra | cbn; lra | lia].
Qed.

Lemma even_two_points_complexity choice count chosen t :
  (0 < count)%nat -> is_sample 2 count (references t) ->
  sqrt (INR count) / (4 * INR count) <= rademacher (even_two_points choice count chosen) t.
Proof.
  intros Hcount Hsample. pose proof (sum_of_signs_deviates count Hcount) as Hsigns.
  pose proof (draws_is_average count fair_coin_is_law) as Hdraws. apply lt_0_INR in Hcount.
  assert (Hinverse : 0 < / INR count) by now apply Rinv_0_lt_compat.
  apply Rle_trans with
    (draws 2 (fun _ => 1 / 2) count (fun signs => / INR count / 2 * Rabs (total signs (pow (-1))))).
  { rewrite (average_scale Hdraws). unfold Rdiv at 1. rewrite Rinv_mult. nra. }
  apply (average_le Hdraws). intros signs [Hlength _]. cbn [even_two_points size u].
  set (signed_mean y := Rabs (mean (combine signs (references t)) (signed y))).
  (* The larger of the two signed means is at least half of their sum. *)
  pose proof (max_over_ge 2 signed_mean 0 ltac:(lia)).
  pose proof (max_over_ge 2 signed_mean 1 ltac:(lia)).
  enough (Rabs (total signs (pow (-1)) / INR count) <= signed_mean 0%nat + signed_mean 1%nat)
    as Hsum by (unfold Rdiv in Hsum; rewrite Rabs_mult, (Rabs_pos_eq (/ _)) in Hsum; lra).
  rewrite <- (signed_sums_add_up signs (references t)), Rdiv_plus_distr by now rewrite Hlength.
  unfold signed_mean, mean. rewrite combine_length, Hlength, (proj1 Hsample), Nat.min_id.
  apply Rabs_triang.
Qed.

Theorem rademacher_step_fails : Verdict.rademacher_step_fails.
Proof.
  apply fails_with_both_choices. intros choice chosen Hchoice Hchosen.
  set (factor := sqrt (INR 2 * ln (2 * sqrt (INR 2))) + 2 * sqrt (INR 2)).
  destruct (root_count_above (24 * factor + 4)) as (count & Hcount & Hroot).
  set (S := even_two_points choice count chosen). exists S.
  assert (Hwell : well_formed S).
  { apply printed_setting_well_formed; cbn; auto using fair_coin_is_law. }
  split; [easy | exact Hwell | |].
  { repeat apply conj; [apply same_in_unit_range | | exact I].
    intros y x Hy _. cbn [S even_two_points u alpha d].
    rewrite same_sym. symmetry. now apply sum_same. }
  assert (Hinverse : 0 < / INR count) by now apply Rinv_0_lt_compat, lt_0_INR.
  intros picks _. apply (mean_exceeded Hwell _ _ _ Hinverse). intros t (_ & _ & Hdrawn).
  eapply Rle_trans; [| exact (even_two_points_complexity _ _ _ t Hcount (drawn_is_sample Hdrawn))].
  change (6 / INR count * factor + / INR count <= sqrt (INR count) * / (4 * INR count)).
  rewrite Rinv_mult. nra.
Qed.
