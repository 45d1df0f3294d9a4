(** * Using the variance

    With one stage, the excess of a hypothesis's lead over the leader is a mean of independent
    centred terms. Each is at most 2, and its variance is at most [variance]. Bernstein's
    inequality with a union over the rivals bounds the largest excess for any utility. *)

Require Export Statements Trials Concentration Bernstein.

Lemma root_log_positive events delta : 0 < delta < events -> 0 < root_log events delta.
Proof. intros Hdelta. apply sqrt_lt_R0. pose proof (ln_increasing delta events). lra. Qed.

Section OneStage.
Context {S : Setting} (Hwell : well_formed S) (Hmbr : decoder S = MBR) (Hrange : UNIT_RANGE S).
Local Set Default Proof Using "All".
Local Notation Y := (size S).
Local Notation N := (INR (n S)).
Local Notation over_references := (draws Y (law S) (n S)).
Local Notation lead_excess y := (excess Y (law S) (lead S y (leader S))).

Let Hlaw := law_is_law Hwell.
Let Hone := expect_is_average Hlaw.
Let Hall := draws_is_average (n S) Hlaw.
Let HN : 0 < N := lt_0_INR _ (n_positive S Hwell).

(** The lead of y over the leader, centred and halved so that it is at most 1. *)
Local Definition half_lead (y x : nat) : R := / 2 * (lead S y (leader S) x + gap S y).

Local Lemma mean_lead y : expect Y (law S) (lead S y (leader S)) = - gap S y.
Proof. unfold lead, gap, value. rewrite (average_minus Hone). ring. Qed.

Local Lemma half_lead_is_term y :
  (y < Y)%nat -> is_bernstein_term Y (law S) (variance S / 4) (half_lead y).
Proof.
  intros Hy. unfold half_lead.
  assert (Hlead : forall x, (x < Y)%nat -> -1 <= lead S y (leader S) x <= 1).
  { intros x Hx. unfold lead, utility. rewrite Hmbr.
    pose proof (Hrange y x Hy Hx). pose proof (Hrange _ x (leader_in_Y Hwell) Hx). lra. }
  split.
  - rewrite (average_scale Hone), (average_plus Hone), (average_const Hone), mean_lead. ring.
  - intros x Hx. enough (-1 <= - gap S y) by (specialize (Hlead x Hx); lra).
    rewrite <- mean_lead. apply (average_at_least Hone). intros z [Hz _]. now apply Hlead.
  - rewrite (average_ext Hone _ (fun x => (lead S y (leader S) x + gap S y) ^ 2 * / 4))
      by (intros; field).
    rewrite (average_scale_right Hone). apply Rmult_le_compat_r; [lra|].
    exact (max_over_ge Y (fun y => expect Y (law S) _) y Hy).
Qed.

Local Lemma total_half_lead y ys :
  length ys = n S -> total ys (half_lead y) = N / 2 * lead_excess y ys.
Proof.
  intros Hlength. unfold half_lead, excess, mean.
  rewrite total_scale, total_plus, total_const, mean_lead, Hlength. field. lra.
Qed.

Local Lemma variance_nonneg : 0 <= variance S.
Proof. apply (average_at_least Hone). intros. apply pow2_ge_0. Qed.

(** The regret is at most the largest excess plus the model gap. *)
Local Lemma regret_tail_from_excess picks level :
  TRUE_UTILITY S -> ALL_CANDIDATES S -> ONE_STAGE S -> decodes S picks ->
  Pr S (fun t => level + model_gap S < regret S picks t) <=
  chance over_references (fun ys => exists y, (y < Y)%nat /\ level < lead_excess y ys).
Proof.
  intros Htrue Hcandidates Hstage Hdecodes.
  replace over_references with (sample Y (law S) (m S) (n S)) by now rewrite Hstage.
  apply (Pr_le_sample Hwell); [now right|]. intros t Ht Hregret.
  apply (occurring_is_trial Hwell) in Ht.
  pose proof (pick_in_Y Hwell picks t Hdecodes Ht) as Hpick.
  pose proof (leader_in_Y Hwell) as Hleader.
  assert (Hcandidate : is_candidate S t (leader S)) by (unfold is_candidate; now rewrite Hcandidates).
  pose proof (regret_le_gap Hwell _ Hpick).
  pose proof (gap_le_excess Hwell picks t _ (or_intror Htrue) Hdecodes Ht Hleader
    (or_intror Hcandidate)).
  exists (pick S picks t). split; [exact Hpick|]. unfold regret, gap in *. lra.
Qed.

(** Bernstein's inequality for one hypothesis. The leader has no excess over itself. *)
Local Lemma rival_tail y r level :
  (y < Y)%nat -> 0 < r -> r * sqrt (variance S / N) + r ^ 2 / (3 * N) <= level ->
  chance over_references (fun ys => level < lead_excess y ys) <=
  exp (- r ^ 2 / 2) - same (leader S) y * exp (- r ^ 2 / 2).
Proof.
  intros Hy Hr Hlevel. destruct (Nat.eq_dec (leader S) y) as [<- | Hrival].
  - rewrite same_refl, (chance_never Hall); [lra|]. intros ys _.
    unfold excess, mean. rewrite mean_lead. unfold gap, lead.
    rewrite (total_ext _ _ (fun _ => 0)), total_const by (intros; ring).
    pose proof (sqrt_pos (variance S / N)).
    assert (0 < r ^ 2 / (3 * N)) by (apply Rdiv_lt_0_compat; nra). nra.
  - rewrite same_other, Rmult_0_l, Rminus_0_r by exact Hrival.
    eapply Rle_trans;
      [|apply (bernstein_tail (lead_excess y) N (variance S) r Hall); auto using variance_nonneg].
    + apply (chance_le Hall). intros. lra.
    + apply (sub_poisson_weaken _ _ _ _ Hall
        (total_sub_poisson (n S) _ _ Hlaw (half_lead_is_term y Hy))); [|lra].
      intros ys [Hlength _]. rewrite total_half_lead by exact Hlength. lra.
Qed.

Local Lemma any_rival_tail r level :
  0 < r -> r * sqrt (variance S / N) + r ^ 2 / (3 * N) <= level ->
  chance over_references (fun ys => exists y, (y < Y)%nat /\ level < lead_excess y ys) <=
  (INR Y - 1) * exp (- r ^ 2 / 2).
Proof.
  intros Hr Hlevel. eapply Rle_trans; [apply (union_bound Hall)|].
  eapply Rle_trans; [apply sum_le; intros y Hy; exact (rival_tail y r level Hy Hr Hlevel)|].
  rewrite sum_minus, sum_const, sum_same by exact (leader_in_Y Hwell). lra.
Qed.

End OneStage.

Theorem variance_any_utility_holds : Verdict.variance_any_utility_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hcandidates & Hstage & _) Hdecodes.
  eapply Rle_trans; [now apply (regret_tail_from_excess Hwell Hmbr Hrange)|].
  set (rivals := Rmax (INR (size S) - 1) 1). fold (root_log rivals (delta S)).
  pose proof (delta_in_range S Hwell) as Hdelta.
  assert (Hrivals : INR (size S) - 1 <= rivals /\ 1 <= rivals) by (split; [apply Rmax_l | apply Rmax_r]).
  assert (Hr : 0 < root_log rivals (delta S)) by (apply root_log_positive; lra).
  eapply Rle_trans; [apply (any_rival_tail Hwell Hmbr Hrange _ _ Hr)|].
  - pose proof (lt_0_INR _ (n_positive S Hwell)).
    assert (0 < root_log rivals (delta S) ^ 2 / (3 * INR (n S))) by (apply Rdiv_lt_0_compat; nra).
    lra.
  - rewrite root_log_tail by lra.
    replace (delta S) with (rivals * (delta S / rivals)) at 2 by (field; lra).
    apply Rmult_le_compat_r; [left; apply Rdiv_lt_0_compat|]; lra.
Qed.
