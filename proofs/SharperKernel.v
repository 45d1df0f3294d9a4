(** * The sharper kernel bound

    If the pick's gap exceeds a level, then the error xi of the mean embedding is far from a
    multiple c a* of the leader's embedding. The statistic Q of TwoMoments.v bounds that squared
    distance, and Cantelli's inequality bounds Q. Each shift c = g S gives a valid bound that does
    not depend on the sample, so the least over the grid is valid too. *)

Require Export Kernels TwoMoments Cantelli.

(** The bound at the shift g, in the manual's notation, with [s2] for S^2. *)
Definition shifted_bound (s2 nu e3 e4 delta g : R) : R :=
  let z := 1 + nu - 2 * e4 in
  let H := cantelli_level (z + 1) ((1 + nu - e4) / (z + 1)) (g ^ 2 * (1 + e3 ^ 2 / z)) delta in
  sqrt s2 * Rmax g (sqrt (2 * (H + g ^ 2)) - g).

Section OneKernel.
Context {size : nat} {p : Law} {v : Utility}.
Context (Hlaw : is_law size p) (Hkernel : is_kernel size v) (Hrange : in_unit_range size v).
Variables (anchor m n : nat).
Hypotheses (Hanchor : (anchor < size)%nat) (Hn : (0 < n)%nat).

(** ** Geometry

    A signed measure e stands for the vector sum_x e(x) a(x), so no embedding has to be chosen. *)

Local Notation squared_length e := (expect size e (fun y => expect size e (v y))).

(** Inequality (1) of the manual. The vector xi + (r - c) a* - r a(y) has a non-negative squared
    length, where r = (R + c) / 2 and R is the excess of y's lead. *)
Local Lemma lead_forces_distance e y c : (y < size)%nat ->
  let R := expect size e (v y) - expect size e (v anchor) in 0 <= c <= R ->
  (R + c) ^ 2 / 2 <= squared_length e - 2 * c * expect size e (v anchor) + c ^ 2.
Proof.
  intros Hy R Hc. set (r := (R + c) / 2).
  pose proof (proj2 Hkernel (fun x => e x + (r - c) * same anchor x + - r * same y x)) as Hlength.
  rewrite (form_add_point (fun x => e x + (r - c) * same anchor x)) in Hlength by easy.
  rewrite form_add_point, expect_add_point in Hlength by easy.
  assert (Hfirst : (r - c) ^ 2 * v anchor anchor <= (r - c) ^ 2 * 1).
  { apply Rmult_le_compat_l; [apply pow2_ge_0 | now apply Hrange]. }
  assert (Hsecond : r ^ 2 * v y y <= r ^ 2 * 1).
  { apply Rmult_le_compat_l; [apply pow2_ge_0 | now apply Hrange]. }
  assert (Hcross : 0 <= r * (r - c) * v y anchor).
  { apply Rmult_le_pos; [apply Rmult_le_pos; unfold r; lra | now apply Hrange]. }
  unfold r, R in *. lra.
Qed.

(** The squared length of xi is the mean of the centred kernel over pairs of references. *)
Local Lemma squared_error q : is_law size q ->
  squared_length (fun x => q x - p x) =
  expect size q (fun x => expect size q (@centred_kernel size p v x)).
Proof.
  intros Hq%expect_is_average. pose proof (expect_is_average Hlaw) as Hp.
  assert (Hcross : expect size p (fun y => expect size q (v y)) =
    expect size q (fun y => expect size p (v y))).
  { rewrite expect_exchange.
    apply sum_ext. intros y Hy. f_equal. apply sum_ext. intros x Hx. f_equal. now apply Hkernel. }
  rewrite (average_ext Hq _ (fun x => expect size q (v x) - expect size p (v x) -
    expect size q (fun y => expect size p (v y)) + (1 - @dispersion size p v))).
  - unfold expect at 1. erewrite sum_ext by (intros; now rewrite expect_law_difference).
    change (sum size _) with
      (expect size (fun x => q x - p x) (fun y => expect size q (v y) - expect size p (v y))).
    rewrite expect_law_difference, (average_plus Hq), !(average_minus Hq), !(average_const Hq).
    rewrite (average_minus Hp), Hcross. unfold dispersion. ring.
  - intros x _. unfold centred_kernel.
    now rewrite (average_plus Hq), (average_const Hq), !(average_minus Hq), (average_const Hq).
Qed.

Local Notation Z := (largest_excess size p v anchor).
Local Notation Q c := (@quadratic_statistic size p v anchor c).

(** Inequality (1) for the largest excess Z, with Q in place of the squared distance. *)
Local Lemma excess_forces_statistic c ys w D count :
  is_sample size n ys -> is_sample size count D ->
  (forall h, mean ys h = slot_sum w D h) -> 0 <= c <= Z ys -> (Z ys + c) ^ 2 / 2 <= Q c w D + c ^ 2.
Proof.
  intros Hys [_ HD] Hmeans. pose proof (frequencies_is_law Hys Hn) as Hq.
  set (e x := frequencies ys x - p x).
  assert (exists y, (y < size)%nat /\ Z ys = expect size e (v y) - expect size e (v anchor))
    as (y & Hy & ->).
  { unfold largest_excess, max_over. set (y := argmax _ _). exists y.
    split; [apply argmax_in; lia |]. unfold excess, e.
    rewrite !expect_law_difference, <- (expect_frequencies _ Hys).
    rewrite (average_minus (expect_is_average Hq)), (average_minus (expect_is_average Hlaw)). lra. }
  intros Hc. eapply Rle_trans; [now apply lead_forces_distance |]. apply Rplus_le_compat_r.
  eapply Rle_trans; [right | now apply (quadratic_statistic_ge Hkernel Hrange)].
  unfold e. rewrite squared_error, <- !Hmeans, <- !(expect_frequencies _ Hys) by exact Hq. f_equal.
  - apply sum_ext. intros x _. now rewrite <- Hmeans, (expect_frequencies _ Hys).
  - now rewrite expect_law_difference, (average_minus (expect_is_average Hq)),
      (average_const (expect_is_average Hq)).
Qed.

(** ** The tail of Z *)

Local Lemma excess_tail_le s g H : 0 < s -> 0 <= g ->
  chance (sample size p m n) (fun ys => s * Rmax g (sqrt (2 * (H + g ^ 2)) - g) < Z ys) <=
  chance (@over_slots size p m n) (fun a => s ^ 2 * H < uncurry (Q (g * s)) a).
Proof.
  intros Hs Hg. apply (sample_le_slots m n _ _ Hlaw). intros ys w D Hys HD Hmeans.
  apply indicator_le. cbn [uncurry]. rewrite <- RmaxRmult by lra. intros [Hshift Hroot]%Rmax_Rlt.
  assert (Hstatistic : (Z ys + g * s) ^ 2 / 2 <= Q (g * s) w D + (g * s) ^ 2).
  { apply (excess_forces_statistic _ _ _ _ _ Hys HD Hmeans). nra. }
  set (radicand := 2 * (H + g ^ 2)) in *.
  assert (Hsquare : radicand <= sqrt radicand ^ 2).
  { destruct (Rle_dec 0 radicand); [rewrite pow2_sqrt; lra |].
    pose proof (pow2_ge_0 (sqrt radicand)). lra. }
  apply (Rmult_le_compat_l (s ^ 2)) in Hsquare; [| apply pow2_ge_0].
  assert (Hnonneg : 0 <= s * sqrt radicand) by (apply Rmult_le_pos; [lra | apply sqrt_pos]).
  assert (Hfar : s * sqrt radicand * (s * sqrt radicand) < (Z ys + g * s) * (Z ys + g * s)).
  { apply Rmult_le_0_lt_compat; lra. }
  unfold radicand in *. lra.
Qed.

Local Notation o j := (over_weights m n (power_sum (slot_count m n) j)).

(** Any [s2] of at least E o_2 may serve as S^2, so the formula's floor of 1e-100 is sound. *)
Local Lemma shifted_bound_tail s2 spread delta g :
  let nu := spread / s2 ^ 2 in let e3 := o 3 / (s2 * sqrt s2) in let e4 := o 4 / s2 ^ 2 in
  over_weights m n (fun w => power_sum (slot_count m n) 2 w ^ 2) = o 2 ^ 2 + spread ->
  0 < s2 -> o 2 <= s2 -> 0 < 1 + nu - 2 * e4 -> 0 < delta < 1 -> 0 <= g ->
  chance (sample size p m n) (fun ys => shifted_bound s2 nu e3 e4 delta g < Z ys) <= delta.
Proof.
  intros nu e3 e4 Hspread Hs2 Hfloor Hz Hdelta Hg. pose proof (over_weights_is_average m n) as Hw.
  pose proof (sqrt_lt_R0 s2 Hs2) as Hs. pose proof (pow2_sqrt s2 ltac:(lra)) as Hsquare.
  assert (Hnu : 0 <= nu).
  { apply Rle_mult_inv_pos; [| now apply pow_lt].
    pose proof (jensen_square Hw (power_sum (slot_count m n) 2)). lra. }
  assert (Ho2 : 0 <= o 2).
  { apply (average_at_least Hw). intros. apply sum_nonneg. intros. apply pow2_ge_0. }
  eapply Rle_trans; [now apply excess_tail_le |]. set (s := sqrt s2) in *.
  apply (cantelli_level_tail (over_slots_is_average Hlaw m n) _ _ (@dispersion size p v)); try lra.
  - apply Rdiv_lt_0_compat; lra.
  - apply Rmult_le_pos; [apply pow2_ge_0 |].
    pose proof (Rle_mult_inv_pos _ _ (pow2_ge_0 e3) Hz). lra.
  - rewrite (quadratic_statistic_mean Hlaw Hkernel), Hsquare, Rmult_comm.
    apply Rmult_le_compat_r; [now apply dispersion_nonneg | exact Hfloor].
  - eapply Rle_trans.
    + apply (quadratic_statistic_variance Hlaw Hkernel Hrange anchor _ Hanchor m n s g nu e3 e4);
        try lra; rewrite ?Hspread; unfold nu, e3, e4; rewrite <- Hsquare; field; lra.
    + right. field. lra.
Qed.

Local Lemma shifts_nonneg : Forall (Rle 0) Formula.shifts.
Proof. repeat (apply Forall_cons; [lra |]). apply Forall_nil. Qed.

Lemma sharp_excess_tail delta : 0 < delta < 1 ->
  chance (sample size p m n) (fun ys => Formula.kernel_sharp (INR n) delta (INR m) < Z ys) <= delta.
Proof using All.
  intros Hdelta.
  pose proof (kernel_excess_bound Hlaw Hkernel Hrange m n Hn anchor _ Hanchor Hdelta) as Hfallback.
  (* The bound is one of its entries, and which one does not depend on the sample. *)
  unfold Formula.kernel_sharp. set (entries := map _ Formula.shifts).
  unfold Rmin. destruct (Rle_dec _ _) as [_ | _]; [exact Hfallback |].
  assert (Hleast : In (least entries) entries) by (apply least_in; discriminate).
  apply in_map_iff in Hleast as (g & <- & Hg). cbv zeta.
  destruct (Rlt_dec _ _) as [Hz | _]; [| exact Hfallback].
  destruct (weight_moments m n Hn) as (Ho2 & Ho3 & Ho4 & Hspread).
  rewrite <- Ho4 in *. rewrite <- Ho3. apply shifted_bound_tail.
  - now rewrite Ho2.
  - eapply Rlt_le_trans; [| apply Rmax_r]. lra.
  - rewrite Ho2. apply Rmax_l.
  - lra.
  - exact Hdelta.
  - exact (proj1 (Forall_forall _ _) shifts_nonneg g Hg).
Qed.

End OneKernel.

(** The bound for MBR with a kernel and all of Y, and for MAP, under the law of the references. *)
Lemma sharp_gap_bound S picks : well_formed S -> decodes S picks -> KNOWN_LAW S ->
  decoder S = MAP \/ UNIT_RANGE S /\ TRUE_UTILITY S /\ ALL_CANDIDATES S /\ KERNEL S ->
  Pr S (fun t => Formula.kernel_sharp (INR (n S)) (delta S) (INR (m S)) < gap S (pick S picks t))
  <= delta S.
Proof.
  intros Hwell Hpicks Hknown Hcase. pose proof (leader_in_Y Hwell) as Hleader.
  assert (is_kernel (size S) (utility S) /\ in_unit_range (size S) (utility S)) as [Hkernel Hrange].
  { unfold utility. destruct (decoder S); [now destruct Hcase |].
    split; [apply same_is_kernel | apply same_in_unit_range]. }
  eapply Rle_trans; [eapply (Pr_le_sample Hwell _ _ Hknown) |
    apply (sharp_excess_tail (law_is_law Hwell) Hkernel Hrange (leader S)); trivial; apply Hwell].
  intros t Ht%(occurring_is_trial Hwell) Habove. eapply Rlt_le_trans; [exact Habove |].
  apply gap_le_largest_excess; tauto.
Qed.

Theorem kernel_sharp_holds : Verdict.kernel_sharp_holds.
Proof.
  intros S picks (Hwell & _ & Hrange & Htrue & Hall & Hkernel & Hunbiased & _) Hpicks.
  eapply Rle_trans; [| apply (sharp_gap_bound S picks Hwell Hpicks); [now left | now right]].
  eapply Rle_trans; [| now apply regret_tail_le_gap_tail].
  rewrite (model_gap_unbiased Hwell Hunbiased), Rplus_0_r. apply Rle_refl.
Qed.
