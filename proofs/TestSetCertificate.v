(** * The certificate for a test set

    In each source, let d be the lead of the truly best candidate over the pick, so that its mean mu
    is the regret. For a bet b, each held-out reference multiplies the wealth by
    (1 - b d) / (1 - b mu), which has mean 1. If the certificate is below the mean regret, then by
    Jensen's inequality some bet's wealth is large. Markov's inequality and a union over the bets
    show that this is rare. *)

Require Export Bets.

Local Notation Test := (Source * nat)%type.
Local Notation are_tests tests :=
  (forall s picked, In (s, picked) tests -> is_source s /\ In picked (pool s)).

Definition can_be_held_out (tests : list Test) (count : nat) : list (list nat) -> Prop :=
  Forall2 (fun '(s, _) xs => can_be_drawn (outputs s) (P s) count xs) tests.

Lemma held_out_is_average (tests : list Test) count :
  are_tests tests -> is_average (can_be_held_out tests count) (held_out tests count).
Proof.
  induction tests as [|[s picked] rest IH]; intros Htests.
  - split; try reflexivity. intros f g Hle. apply Hle. constructor.
  - destruct (Htests s picked (or_introl eq_refl)) as [[Hlaw _] _].
    apply (average_bind _ (fun _ => can_be_held_out rest count) _ _ (fun _ => held_out rest count)
      cons (draws_is_average count Hlaw)).
    + intros _ _. apply IH. intros s' picked' Hin. apply Htests. now right.
    + now constructor.
Qed.

Local Notation best_of s := (nth (best_place s (pool s)) (pool s) O).
Local Notation regret_in s picked := (regret_among s (pool s) picked).

Local Lemma best_place_in_pool s picked :
  In picked (pool s) -> (best_place s (pool s) < length (pool s))%nat.
Proof. intros Hin. apply argmax_in. destruct (pool s); [easy | simpl; lia]. Qed.

Local Lemma regret_in_at_most_one s picked :
  is_source s /\ In picked (pool s) -> regret_in s picked <= 1.
Proof.
  intros [Hsource Hin]. rewrite regret_is_mean_lead by assumption.
  apply mean_lead_at_most_one; [assumption | | now apply Hsource].
  now apply Hsource, nth_In, (best_place_in_pool s picked).
Qed.

Section OneBet.
Variables (b : R) (count : nat).
Hypotheses (Hb : 0 < b < 1) (Hcount : (0 < count)%nat).

(** The logarithm of the factor by which one reference multiplies the wealth. *)
Local Definition gain (s : Source) (picked x : nat) : R :=
  ln (1 - b * source_lead s (best_of s) picked x) - ln (1 - b * regret_in s picked).
Local Definition log_wealth (tests : list Test) (held : list (list nat)) : R :=
  total (combine tests held) (fun '((s, picked), xs) => total xs (gain s picked)).

(** One source's term of L(b), with the maximum over candidates in place of the unknown best. *)
Local Notation loss := (fun '((s, picked), xs) => max_over (length (pool s)) (fun i =>
  mean xs (fun x => - ln (1 - b * (score s (nth i (pool s) O) x - score s picked x))))).
Local Notation log_share := (fun '(s, picked) => ln (1 - b * regret_in s picked)).

Local Lemma factor_mean s picked : is_source s /\ In picked (pool s) ->
  expect (outputs s) (P s) (fun x => exp (gain s picked x)) = 1.
Proof.
  intros Htest. pose proof (regret_in_at_most_one s picked Htest) as Hregret.
  destruct Htest as [Hsource Hin]. pose proof (expect_is_average (proj1 Hsource)) as Havg.
  rewrite (average_ext Havg _
    (fun x => (1 - b * source_lead s (best_of s) picked x) * / (1 - b * regret_in s picked))).
  - rewrite (average_scale_right Havg), (average_minus Havg), (average_scale Havg).
    rewrite (average_const Havg). fold (mean_lead s (best_of s) picked).
    rewrite <- regret_is_mean_lead by assumption. field. nra.
  - intros x [Hx _]. assert (Hlead : source_lead s (best_of s) picked x <= 1).
    { apply source_lead_at_most_one; [assumption | | now apply Hsource | assumption].
      now apply Hsource, nth_In, (best_place_in_pool s picked). }
    unfold gain, Rminus at 1. rewrite exp_plus, exp_Ropp, !exp_ln; [reflexivity | nra..].
Qed.

Local Lemma wealth_mean (tests : list Test) :
  are_tests tests -> held_out tests count (fun held => exp (log_wealth tests held)) = 1.
Proof.
  induction tests as [|[s picked] rest IH]; intros Htests; [apply exp_0|].
  assert (Hrest : are_tests rest) by (intros; apply Htests; now right).
  pose proof (held_out_is_average rest count Hrest) as Havg. cbn [held_out].
  rewrite (draws_ext _ _ _ _ (fun xs => product xs (fun x => exp (gain s picked x)))).
  - rewrite draws_product, factor_mean by (apply Htests; now left). apply pow1.
  - intros xs _. rewrite <- exp_total, <- Rmult_1_r, <- (IH Hrest), <- (average_scale Havg).
    apply (average_ext Havg). intros held _. apply exp_plus.
Qed.

Local Lemma source_gain_at_least s picked xs : In picked (pool s) -> length xs = count ->
  - INR count * (loss ((s, picked), xs) + log_share (s, picked)) <= total xs (gain s picked).
Proof.
  intros Hin Hlength. pose proof (lt_0_INR _ Hcount) as Hpositive. cbv beta iota.
  set (L := fun i : nat => mean xs _).
  pose proof (max_over_ge _ L _ (best_place_in_pool s picked Hin)) as Hmax.
  apply Rle_trans
    with (- INR count * (L (best_place s (pool s)) + ln (1 - b * regret_in s picked))); [nra|].
  rewrite (total_ext xs _ (fun x =>
    -1 * - ln (1 - b * source_lead s (best_of s) picked x) + - ln (1 - b * regret_in s picked)))
    by (intros; unfold gain; ring).
  rewrite total_plus, total_scale, total_const. unfold L, mean, source_lead.
  rewrite Hlength. right. field. lra.
Qed.

Local Lemma log_wealth_at_least (tests : list Test) held :
  are_tests tests -> can_be_held_out tests count held ->
  - INR count * (total (combine tests held) loss + total tests log_share) <= log_wealth tests held.
Proof.
  intros Htests Hheld. induction Hheld as [|[s picked] xs rest others [Hlength _] _ IH].
  - unfold log_wealth. simpl. lra.
  - specialize (IH (fun s picked Hin => Htests s picked (or_intror Hin))).
    destruct (Htests s picked (or_introl eq_refl)) as [_ Hin].
    apply Rle_trans
      with (2 := Rplus_le_compat _ _ _ _ (source_gain_at_least s picked xs Hin Hlength) IH).
    unfold total. cbn [combine fold_right]. lra.
Qed.

(** Jensen's inequality passes from the regrets of the sources to their mean. *)
Local Lemma mean_log_share_le (tests : list Test) : tests <> [] -> are_tests tests ->
  exp (mean tests log_share) <= 1 - b * mean tests (fun '(s, picked) => regret_in s picked).
Proof.
  intros Hsome Htests. pose proof (mean_is_average tests Hsome) as Havg.
  apply (Rle_trans _ _ _ (jensen_exp Havg _)).
  rewrite (average_ext Havg _
    (fun test => 1 - b * (let '(s, picked) := test in regret_in s picked))).
  - rewrite (average_minus Havg), (average_scale Havg), (average_const Havg). apply Rle_refl.
  - intros [s picked] Hin. apply exp_ln.
    pose proof (regret_in_at_most_one s picked (Htests s picked Hin)). nra.
Qed.

(** If this bet's limit is below the mean regret, then the bet has won. *)
Local Lemma wrong_limit_wins (tests : list Test) held level :
  tests <> [] -> are_tests tests -> can_be_held_out tests count held ->
  (1 - exp (- mean (combine tests held) loss - level / (INR (length tests) * INR count))) / b <
    mean tests (fun '(s, picked) => regret_in s picked) ->
  level <= log_wealth tests held.
Proof.
  intros Hsome Htests Hheld Hwrong. set (exponent := - _ - _) in Hwrong.
  assert (Hshare : mean tests log_share < exponent).
  { apply exp_lt_inv, (Rle_lt_trans _ _ _ (mean_log_share_le tests Hsome Htests)).
    apply (Rmult_lt_compat_l b) in Hwrong; [|lra].
    replace (b * (_ / b)) with (1 - exp exponent) in Hwrong by (field; lra). lra. }
  assert (Hlength : length (combine tests held) = length tests)
    by (clear - Hheld; induction Hheld; simpl; congruence).
  assert (Hsources : 0 < INR (length tests))
    by (apply lt_0_INR; destruct tests; simpl; easy || lia).
  pose proof (lt_0_INR _ Hcount) as Hreferences.
  apply Rle_trans with (2 := log_wealth_at_least tests held Htests Hheld).
  apply Rle_trans
    with (level + INR (length tests) * INR count * (exponent - mean tests log_share)).
  - pose proof (Rmult_lt_0_compat _ _ Hsources Hreferences). nra.
  - unfold exponent, mean at 1 3. rewrite Hlength. right. field. lra.
Qed.

End OneBet.

Lemma mean_certificate_valid_for bets : are_bets bets -> mean_certificate_is_valid bets.
Proof.
  intros [Hbets Hshares] delta tests count Hdelta Hsome Hcount Htests mean_regret.
  pose proof (held_out_is_average tests count Htests) as Havg.
  assert (Hnumber : 0 < INR (length bets)) by (apply lt_0_INR; destruct bets; simpl; easy || lia).
  set (target := INR (length bets) / delta).
  assert (Htarget : 0 < target) by (apply Rdiv_lt_0_compat; lra).
  replace delta with (INR (length bets) * (1 / target)) at 1 by (unfold target; field; lra).
  eapply Rle_trans;
    [|apply (union_over_list Havg bets (fun b held => target <= exp (log_wealth b tests held)))].
  - (* The mean regret is at most 1, so a wrong certificate is the limit of some bet. *)
    apply (chance_le Havg). intros held Hheld.
    assert (Hone : mean_regret <= 1).
    { apply (average_at_most (mean_is_average tests Hsome)). intros [s picked] Hin.
      exact (regret_in_at_most_one s picked (Htests s picked Hin)). }
    unfold mean_certificate. apply Rmin_case; [|lra]. set (limits := map _ bets).
    assert (Hleast : In (least limits) limits) by (apply least_in; now destruct bets).
    apply in_map_iff in Hleast as (b & <- & Hin). intros Hwrong. exists b. split; [assumption|].
    rewrite <- (exp_ln target Htarget).
    apply exp_le, (wrong_limit_wins b count); auto.
  - intros b Hin. rewrite <- (wealth_mean b count (Hshares b Hin) tests Htests).
    apply (markov Havg); [assumption | intros; left; apply exp_pos].
Qed.

Theorem mean_certificate_holds : Verdict.mean_certificate_holds.
Proof. exact (mean_certificate_valid_for _ formula_bets_are_bets). Qed.
