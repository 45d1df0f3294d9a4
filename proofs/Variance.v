(** * Using the variance

    With one stage, the excess of a hypothesis's lead over the leader is a mean of independent
    centred terms. Each is at most 2, and its variance is at most [variance]. Bernstein's
    inequality with a union over the rivals bounds the largest excess Z for any utility. For a
    kernel, the mean of Z is at most spread / sqrt n, and Bousquet's inequality bounds the rest. *)

Require Export Spread Bousquet.

Section OneStage.
Context {S : Setting} (Hwell : well_formed S) (Hmbr : decoder S = MBR) (Hrange : UNIT_RANGE S).
Local Set Default Proof Using "All".
Local Notation Y := (size S).
Local Notation N := (INR (n S)).
Local Notation over_references := (draws Y (law S) (n S)).
Local Notation lead_excess y := (excess Y (law S) (lead S y (leader S))).
Local Notation Z := (largest_excess Y (law S) (u S) (leader S)).

Let Hlaw := law_is_law Hwell.
Let Hone := expect_is_average Hlaw.
Let Hall := draws_is_average (n S) Hlaw.
Let HN : 0 < N := lt_0_INR _ (n_positive S Hwell).

(** The lead of y over the leader, centred and halved so that it is at most 1. *)
Local Definition half_lead (y x : nat) : R := / 2 * (lead S y (leader S) x + gap S y).

Local Lemma lead_mean_from_gap y : expect Y (law S) (lead S y (leader S)) = - gap S y.
Proof. unfold lead, gap, value. rewrite (average_minus Hone). ring. Qed.

Local Lemma half_lead_is_term y :
  (y < Y)%nat -> is_bernstein_term Y (law S) (variance S / 4) (half_lead y).
Proof.
  intros Hy. unfold half_lead.
  assert (Hlead : forall x, (x < Y)%nat -> -1 <= lead S y (leader S) x <= 1).
  { intros x Hx. unfold lead, utility. rewrite Hmbr.
    pose proof (Hrange y x Hy Hx). pose proof (Hrange _ x (leader_in_Y Hwell) Hx). lra. }
  split.
  - rewrite (average_scale Hone), (average_plus Hone), (average_const Hone), lead_mean_from_gap.
    ring.
  - intros x Hx. enough (-1 <= - gap S y) by (specialize (Hlead x Hx); lra).
    rewrite <- lead_mean_from_gap. apply (average_at_least Hone). intros z [Hz _]. now apply Hlead.
  - rewrite (average_ext Hone _ (fun x => (lead S y (leader S) x + gap S y) ^ 2 * / 4))
      by (intros; field).
    rewrite (average_scale_right Hone). apply Rmult_le_compat_r; [lra|].
    exact (max_over_ge Y (fun y => expect Y (law S) _) y Hy).
Qed.

Local Lemma total_half_lead y ys :
  length ys = n S -> total ys (half_lead y) = N / 2 * lead_excess y ys.
Proof.
  intros Hlength. unfold half_lead, excess, mean.
  rewrite total_scale, total_plus, total_const, lead_mean_from_gap, Hlength. field. lra.
Qed.

Local Lemma variance_nonneg : 0 <= variance S.
Proof. apply (average_at_least Hone). intros. apply pow2_ge_0. Qed.

Local Lemma largest_lead_excess ys : Z ys = max_over Y (fun y => lead_excess y ys).
Proof. unfold lead, utility. now rewrite Hmbr. Qed.

(** ** Any utility *)

(** Bernstein's inequality for one hypothesis. *)
Local Lemma rival_tail y r level :
  (y < Y)%nat -> 0 < r -> r * sqrt (variance S / N) + r ^ 2 / (3 * N) <= level ->
  chance over_references (fun ys => level < lead_excess y ys) <= exp (- r ^ 2 / 2).
Proof.
  intros Hy Hr Hlevel. eapply Rle_trans;
    [|apply (bernstein_tail (lead_excess y) N (variance S) r Hall); auto using variance_nonneg].
  - apply (chance_le Hall). intros. lra.
  - apply (sub_poisson_weaken _ _ _ _ Hall
      (total_sub_poisson (n S) _ _ Hlaw (half_lead_is_term y Hy))); [|lra].
    intros ys [Hlength _]. rewrite total_half_lead by exact Hlength. lra.
Qed.

Local Lemma any_rival_tail r level :
  0 < r -> r * sqrt (variance S / N) + r ^ 2 / (3 * N) <= level ->
  chance over_references (fun ys => level < Z ys) <= (INR Y - 1) * exp (- r ^ 2 / 2).
Proof.
  intros Hr Hlevel. rewrite <- (utility_of_mbr Hmbr).
  apply (largest_excess_by_union _ _ _ _ _ _ Hall (leader_in_Y Hwell)).
  - pose proof (sqrt_pos (variance S / N)).
    assert (0 < r ^ 2 / (3 * N)) by (apply Rdiv_lt_0_compat; nra). nra.
  - intros y Hy. now apply rival_tail.
Qed.

(** ** Kernels *)

Local Lemma largest_total ys :
  length ys = n S -> max_over Y (fun y => total ys (half_lead y)) = N / 2 * Z ys.
Proof.
  intros Hlength. rewrite largest_lead_excess. pose proof (Y_inhabited Hwell) as HY.
  apply Rle_antisym.
  - apply max_over_le; [exact HY|]. intros y Hy. rewrite total_half_lead by exact Hlength.
    apply Rmult_le_compat_l; [lra | exact (max_over_ge Y (fun y => lead_excess y ys) y Hy)].
  - unfold max_over at 1. rewrite <- total_half_lead by exact Hlength.
    now apply (max_over_ge Y (fun y => total ys (half_lead y))), argmax_in.
Qed.

(** Bousquet's inequality for Z, with any upper limit M of its mean. *)
Local Lemma largest_excess_tail M r : 0 <= M -> over_references Z <= M -> 0 < r ->
  chance over_references
    (fun ys => M + r * sqrt ((variance S + 4 * M) / N) + r ^ 2 / (3 * N) < Z ys) <=
  exp (- r ^ 2 / 2).
Proof.
  intros HM Hmean Hr. pose proof variance_nonneg as Hvariance.
  eapply Rle_trans;
    [|apply (bernstein_tail (fun ys => Z ys - M) N (variance S + 4 * M) r Hall); try lra].
  - apply (chance_le Hall). intros. lra.
  - pose proof (bousquet_inequality Hlaw Y half_lead _ (Y_inhabited Hwell) half_lead_is_term (n S))
      as Hbousquet.
    rewrite (average_ext Hall _ (fun ys => N / 2 * Z ys)), (average_scale Hall) in Hbousquet
      by (intros ys [Hlength _]; now apply largest_total).
    apply (Rmult_le_compat_l N) in Hmean; [|lra].
    apply (sub_poisson_weaken _ _ _ _ Hall Hbousquet); [|lra].
    intros ys [Hlength _]. rewrite largest_total by exact Hlength. lra.
Qed.

Local Lemma largest_excess_mean : KERNEL S -> over_references Z <= spread S * sqrt (1 / N).
Proof.
  intros Hkernel. destruct (kernel_has_embeddings _ _ Hkernel) as (dimension & a & Hembeds).
  unfold spread, value, utility. rewrite Hmbr, <- noise_one_stage.
  exact (excess_mean_le_spread Hlaw Hembeds 0 (n S) (n_positive S Hwell) (leader S) Hrange).
Qed.

End OneStage.

Theorem variance_any_utility_holds : Verdict.variance_any_utility_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hcandidates & Hstage & _) Hdecodes.
  eapply Rle_trans; [apply regret_tail_le_excess_tail; trivial; now right | rewrite Hstage].
  set (rivals := Rmax (INR (size S) - 1) 1). fold (root_log rivals (delta S)).
  pose proof (delta_in_range S Hwell) as Hdelta.
  assert (Hrivals : INR (size S) - 1 <= rivals /\ 1 <= rivals)
    by (split; [apply Rmax_l | apply Rmax_r]).
  assert (Hr : 0 < root_log rivals (delta S)) by (apply root_log_positive; lra).
  eapply Rle_trans; [apply (any_rival_tail Hwell Hmbr Hrange _ _ Hr)|].
  - pose proof (lt_0_INR _ (n_positive S Hwell)).
    assert (0 < root_log rivals (delta S) ^ 2 / (3 * INR (n S))) by (apply Rdiv_lt_0_compat; nra).
    lra.
  - rewrite root_log_tail by lra.
    replace (delta S) with (rivals * (delta S / rivals)) at 2 by (field; lra).
    apply Rmult_le_compat_r; [left; apply Rdiv_lt_0_compat|]; lra.
Qed.

Theorem variance_kernel_holds : Verdict.variance_kernel_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hcandidates & Hkernel & Hstage & _) Hdecodes.
  eapply Rle_trans; [apply regret_tail_le_excess_tail; trivial; now right | rewrite Hstage].
  fold (root_log 1 (delta S)). pose proof (delta_in_range S Hwell) as Hdelta.
  eapply Rle_trans; [apply (largest_excess_tail Hwell Hmbr Hrange)|].
  - apply Rmult_le_pos; apply sqrt_pos.
  - now apply largest_excess_mean.
  - now apply root_log_positive.
  - now apply Req_le, root_log_one_tail.
Qed.
