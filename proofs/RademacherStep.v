(** * Two points: the Rademacher complexity is of order 1 / sqrt n

    Appendix C bounds the complexity by a multiple of 1 / n. Take two orthogonal hypotheses, here
    with the probabilities 2/3 and 1/3. The larger of their signed sums is the average of the two,
    which is centred, plus half of their distance. Whatever the references are, their difference
    has the law of a sum of n fair signs, whose mean absolute value is at least (sqrt n) / 2. So the
    complexity is at least 1 / (4 sqrt n), even without an absolute value in its definition. *)

Require Export Refutations Deviations.

Local Notation over_signs := (draws 2 (fun _ => 1 / 2)).

(** ** The complexity without the absolute value, as some textbooks define it *)

Definition signed_rademacher (S : Setting) (t : Trial) : R :=
  over_signs (n S) (fun signs => max_over (size S) (fun y =>
    mean (combine signs (references t)) (fun '(sign, x) => (-1) ^ sign * u S y x))).

Definition step_without_absolute_value : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; INNER_PRODUCT];
  asserts := fun S _ => mean_at_most S (signed_rademacher S) (fun _ =>
    Formula.rademacher_step (INR (n S)) (INR (d S)))
|}.

Lemma signed_rademacher_le S t : (0 < size S)%nat -> signed_rademacher S t <= rademacher S t.
Proof.
  intros Hsize. apply (average_le (draws_is_average _ fair_coin_is_law)). intros signs _.
  apply max_over_le; [exact Hsize |]. intros y Hy.
  eapply Rle_trans; [| apply (max_over_ge _ _ y Hy)]. apply Rle_abs.
Qed.

(** ** Signed sums *)

Lemma sum_of_signs_deviates count : (0 < count)%nat ->
  sqrt (INR count) / 2 <= over_signs count (fun signs => Rabs (total signs (pow (-1)))).
Proof.
  intros Hcount. rewrite <- (Rmult_1_r (INR count)). apply (centred_sum_deviates fair_coin_is_law).
  - cbn. lra.
  - cbn. lra.
  - intros sign. pose proof (pow_1_abs sign) as Habs. split_Rabs; lra.
  - apply le_INR in Hcount. cbn in Hcount. lra.
Qed.

Local Definition signed_sum (ys : list nat) (y : nat) (signs : list nat) : R :=
  total (combine signs ys) (fun '(sign, x) => (-1) ^ sign * same y x).

Local Lemma signed_sum_cons x ys y sign signs :
  signed_sum (x :: ys) y (sign :: signs) = (-1) ^ sign * same y x + signed_sum ys y signs.
Proof. reflexivity. Qed.

Local Lemma signed_sum_centred ys y : over_signs (length ys) (signed_sum ys y) = 0.
Proof.
  induction ys as [| x ys IH]; [reflexivity |].
  pose proof (draws_is_average (length ys) fair_coin_is_law) as Hdraws.
  cbn [length draws]. rewrite (expect_pointwise _ _ _ (fun sign => (-1) ^ sign * same y x)).
  - cbn. lra.
  - intros sign _. rewrite (draws_ext _ _ _ _ _ (fun signs _ => signed_sum_cons x ys y sign signs)).
    rewrite (average_plus Hdraws), (average_const Hdraws), IH. ring.
Qed.

(** The difference of the two signed sums is the sum of all signs, with those at hypothesis 1
    reversed. Reversing a fair sign does not change its law. *)
Local Lemma difference_is_sum_of_signs ys : (forall y, In y ys -> (y < 2)%nat) -> forall F,
  over_signs (length ys) (fun signs => F (signed_sum ys 0 signs - signed_sum ys 1 signs)) =
  over_signs (length ys) (fun signs => F (total signs (pow (-1)))).
Proof.
  induction ys as [| x ys IH]; intros Hys F; [cbn; f_equal; ring |].
  set (after first := over_signs (length ys) (fun signs => F (first + total signs (pow (-1))))).
  transitivity (expect 2 (fun _ => 1 / 2) (fun sign => after ((-1) ^ sign * (-1) ^ x))).
  - apply expect_pointwise. intros sign _. unfold after.
    rewrite <- (IH (fun y Hy => Hys y (or_intror Hy)) (fun rest => F (_ + rest))).
    apply draws_ext. intros signs _. rewrite !signed_sum_cons. f_equal.
    specialize (Hys x (or_introl eq_refl)). destruct x as [| [| x]]; [cbn; ring .. | lia].
  - transitivity (expect 2 (fun _ => 1 / 2) (fun sign => after ((-1) ^ sign))); [| reflexivity].
    specialize (Hys x (or_introl eq_refl)). unfold expect. cbn [sum].
    destruct x as [| [| x]]; [| | lia]; cbn [pow]; rewrite ?Rmult_1_r, ?Rmult_1_l; [reflexivity |].
    replace (-1 * -1) with 1 by lra. ring.
Qed.

(** ** The problem *)

Definition two_to_one : Law := fun y => if (y =? 0)%nat then 2 / 3 else 1 / 3.

Definition uneven_two_points (choice : Candidates) (count : nat) (chosen : R) : Setting := {|
  size := 2; P_human := two_to_one; u := same; u_decoder := same; d := 2; alpha := same;
  alpha_proxy := same; cost := fun _ _ => 0; m := 0; P_model := fun _ => two_to_one;
  temper := fun p => p; n := count; candidates := choice; decoder := MBR; delta := chosen;
  rate := fun _ _ => 0
|}.

Lemma two_to_one_is_law : is_law 2 two_to_one.
Proof. split; [intros [| y] _ |]; cbn; lra. Qed.

Lemma uneven_two_points_complexity choice count chosen t :
  (0 < count)%nat -> is_sample 2 count (references t) ->
  sqrt (INR count) / (4 * INR count) <= signed_rademacher (uneven_two_points choice count chosen) t.
Proof.
  intros Hcount [Hlength Hys]. pose proof (sum_of_signs_deviates count Hcount) as Hsigns.
  pose proof (draws_is_average count fair_coin_is_law) as Hdraws. apply lt_0_INR in Hcount.
  assert (Hinverse : 0 < / INR count) by now apply Rinv_0_lt_compat.
  set (A := signed_sum (references t) 0). set (B := signed_sum (references t) 1).
  apply Rle_trans with (over_signs count (fun signs =>
    / INR count / 2 * (A signs + B signs + Rabs (A signs - B signs)))).
  - rewrite (average_scale Hdraws), !(average_plus Hdraws). subst A B count.
    rewrite !signed_sum_centred, (difference_is_sum_of_signs _ Hys).
    unfold Rdiv at 1. rewrite Rinv_mult. nra.
  - apply (average_le Hdraws). intros signs [Hcount_signs _]. cbn [uneven_two_points size u].
    set (largest := max_over _ _).
    assert (Hlargest : forall y, (y < 2)%nat ->
      signed_sum (references t) y signs / INR count <= largest).
    { intros y Hy. eapply Rle_trans; [| apply (max_over_ge _ _ y Hy)].
      unfold mean. rewrite combine_length, Hcount_signs, Hlength, Nat.min_id. apply Rle_refl. }
    pose proof (Hlargest 0%nat ltac:(lia)). pose proof (Hlargest 1%nat ltac:(lia)).
    subst A B. split_Rabs; lra.
Qed.

(** ** The verdicts *)

Theorem step_fails_without_absolute_value :
  fails step_without_absolute_value [SAMPLED_CANDIDATES] 0.2 /\
  fails step_without_absolute_value [ALL_CANDIDATES] 0.2.
Proof.
  apply fails_with_both_choices. intros choice chosen Hchoice Hchosen.
  set (factor := sqrt (INR 2 * ln (2 * sqrt (INR 2))) + 2 * sqrt (INR 2)).
  destruct (root_count_above (24 * factor + 4)) as (count & Hcount & Hroot).
  set (S := uneven_two_points choice count chosen). exists S.
  assert (Hwell : well_formed S).
  { apply printed_setting_well_formed; cbn; auto using two_to_one_is_law. }
  split; [easy | exact Hwell | apply one_best_of_two; [reflexivity | cbn; lra] | |].
  { repeat apply conj; [apply same_in_unit_range | | exact I].
    intros y x Hy _. cbn [S uneven_two_points u alpha d].
    rewrite same_sym. symmetry. now apply sum_same. }
  assert (Hinverse : 0 < / INR count) by now apply Rinv_0_lt_compat, lt_0_INR.
  intros picks _. apply (mean_exceeded Hwell _ _ _ Hinverse).
  intros t (_ & _ & Hsample%drawn_is_sample).
  eapply Rle_trans; [| exact (uneven_two_points_complexity _ _ _ t Hcount Hsample)].
  change (6 / INR count * factor + / INR count <= sqrt (INR count) * / (4 * INR count)).
  rewrite Rinv_mult. nra.
Qed.

(** The absolute value only raises the complexity, so the same problems refute the printed step. *)
Local Lemma fails_with_absolute_value scope limit :
  fails step_without_absolute_value scope limit -> fails Stated.rademacher_step scope limit.
Proof.
  intros Hfails chosen Hchosen.
  destruct (Hfails chosen Hchosen) as (S & Hdelta & Happlies & Hbest & Hpicks & Hbreaks).
  exists S. do 4 (split; [assumption |]). intros picks Hdecodes Hprinted.
  apply (Hbreaks picks Hdecodes). eapply Rle_trans; [| exact Hprinted].
  destruct Happlies as [Hwell _]. apply (average_le (E_is_average Hwell)). intros t _.
  exact (signed_rademacher_le S t (Y_inhabited Hwell)).
Qed.

Theorem rademacher_step_fails : Verdict.rademacher_step_fails.
Proof. split; apply fails_with_absolute_value, step_fails_without_absolute_value. Qed.
