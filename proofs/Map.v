(** * MAP

    MAP is MBR with the kernel 1{y = y'}, so the sharper kernel bound applies to it. For the bound
    in terms of the largest probability p, the light hypotheses are merged into at most 8/p bins.
    One of them wins only if its bin is drawn as often as the mode, and Chernoff's bound makes that
    rare. *)

Require Export SharperKernel.

Theorem map_sharp_holds : Verdict.map_sharp_holds.
Proof.
  intros S picks (Hwell & Hmap & Hknown & _) Hpicks.
  eapply Rle_trans; [now apply regret_tail_le_gap_tail |]. apply sharp_gap_bound; auto.
Qed.

Section OneLaw.
Context {size : nat} {p : Law} (Hlaw : is_law size p).
Variables (n mode : nat).
Hypothesis Hmode : (mode < size)%nat.
Let H := expect_is_average Hlaw.
Let Hdraws := draws_is_average n Hlaw.
Local Notation mass := (chance (expect size p)).

(** The chance that some hypothesis in [bin] is drawn at least as often as the mode. *)
Local Definition win_chance (bin : nat -> Prop) : R :=
  chance (draws size p n) (fun ys => exists y, bin y /\ total ys (same mode) <= total ys (same y)).

Local Lemma mass_of_point y : (y < size)%nat -> mass (eq y) = p y.
Proof.
  intros Hy. rewrite <- (expect_same size p y Hy). apply (average_ext H). intros x _.
  destruct (indicator_cases (y = x)) as [[<- ->] | [Hother ->]];
    [now rewrite same_refl | now rewrite same_other].
Qed.

(** Chernoff's bound, for a bin of mass at most b^2 against a mode of mass a^2. *)
Local Lemma bin_win_chance bin a b : 0 < b < a -> p mode = a ^ 2 -> mass bin <= b ^ 2 ->
  win_chance bin <= exp (- (INR n * (a - b) ^ 2)).
Proof.
  intros Hab Hpeak Hmass. set (f x := indicator (bin x) + -1 * same mode x).
  assert (Houtside : ~ bin mode).
  { intros Hin. assert (Hheavy : mass (eq mode) <= mass bin) by (apply (chance_le H); congruence).
    rewrite mass_of_point in Hheavy by exact Hmode. nra. }
  assert (Hratio : 1 < a / b) by (apply Rmult_lt_reg_r with b; [| field_simplify]; lra).
  (* The best rate is ln(a/b). *)
  assert (Hmoment : expect size p (fun x => exp (ln (a / b) * f x)) <= 1 - (a - b) ^ 2).
  { rewrite (average_ext H _
      (fun x => 1 + (a / b - 1) * indicator (bin x) + (/ (a / b) - 1) * same mode x)).
    - rewrite !(average_plus H), (average_const H), !(average_scale H), expect_same, Hpeak by easy.
      apply (Rmult_le_compat_l (a / b - 1)) in Hmass; [| lra]. unfold chance in Hmass.
      replace ((a - b) ^ 2) with (- (a / b - 1) * b ^ 2 - (/ (a / b) - 1) * a ^ 2) by (field; lra).
      lra.
    - intros x _. unfold f. destruct (Nat.eq_dec mode x) as [<- | Hother].
      + rewrite same_refl, indicator_false by exact Houtside.
        replace (_ * (0 + _)) with (- ln (a / b)) by ring. rewrite exp_Ropp, exp_ln; lra.
      + rewrite same_other, !Rmult_0_r, !Rplus_0_r by exact Hother.
        destruct (indicator_cases (bin x)) as [[_ ->] | [_ ->]];
          [rewrite Rmult_1_r, exp_ln | rewrite Rmult_0_r, exp_0]; lra. }
  (* If a member of the bin wins, then f has a non-negative total over the references. *)
  apply Rle_trans with (draws size p n (fun ys => product ys (fun x => exp (ln (a / b) * f x)))).
  - apply Hdraws. intros ys _. rewrite <- exp_total, total_scale. set (wins := exists y, _).
    destruct (indicator_cases wins) as [[(y & Hy & Hcount) ->] | [_ ->]]; [| left; apply exp_pos].
    rewrite <- exp_0. apply exp_le, Rmult_le_pos; [rewrite <- ln_1; apply ln_le; lra |].
    unfold f. rewrite total_plus, total_scale.
    enough (total ys (same y) <= total ys (fun x => indicator (bin x))) by lra.
    apply total_le. intros x _. destruct (Nat.eq_dec y x) as [<- | Hother].
    + rewrite same_refl, indicator_true by exact Hy. lra.
    + rewrite same_other by exact Hother. apply indicator_range.
  - rewrite draws_product. eapply Rle_trans; [apply pow_le_exp | apply exp_le].
    + apply (average_at_least H). intros. left. apply exp_pos.
    + apply (Rmult_le_compat_l (INR n)) in Hmoment; [lra | apply pos_INR].
Qed.

Local Lemma win_chance_cover (bin first second : nat -> Prop) :
  (forall y, bin y -> first y \/ second y) ->
  win_chance bin <= win_chance first + win_chance second.
Proof.
  intros Hcover. eapply Rle_trans; [apply (chance_le Hdraws) | apply (chance_or Hdraws)].
  intros ys _ (y & [Hy | Hy]%Hcover & Hcount); eauto.
Qed.

Local Lemma win_chance_le (bin wider : nat -> Prop) :
  (forall y, bin y -> wider y) -> win_chance bin <= win_chance wider.
Proof. intros Hwider. apply (chance_le Hdraws). intros ys _ (y & Hy & Hcount). eauto. Qed.

(** The light hypotheses below [count] are added one by one to an open bin. If one does not fit, the
    heavier of it and the bin is set aside, which uses up a mass of more than c/2. *)
Local Lemma merge_into_bins c rate count : 0 <= rate -> (count <= size)%nat ->
  (forall bin, mass bin <= c -> win_chance bin <= rate * c) ->
  forall bin, mass bin <= c ->
  win_chance (fun y => bin y \/ (y < count)%nat /\ p y <= c) <=
  rate * (c + 2 * (mass bin + sum count (fun y => indicator (p y <= c) * p y))).
Proof.
  intros Hrate Hcount Hsingle. induction count as [| x IH]; intros bin Hbin.
  { eapply Rle_trans; [apply (win_chance_le _ bin); intros y [Hy | [Hy _]]; [easy | lia] |].
    pose proof (Hsingle bin Hbin). pose proof (chance_range H bin). cbn [sum]. nra. }
  specialize (IH ltac:(lia)). pose proof (mass_of_point x Hcount) as Hpoint. cbn [sum].
  assert (Hsplit : forall y, (y < S x)%nat -> (y < x)%nat \/ x = y) by lia.
  destruct (indicator_cases (p x <= c)) as [[Hlight ->] | [Hheavy ->]].
  - destruct (Rle_dec (mass bin + p x) c) as [Hfits | Hfull];
      [| destruct (Rle_dec (p x) (mass bin)) as [Hbin_heavier | Hpoint_heavier]].
    + pose proof (chance_or H bin (eq x)) as Hmerged.
      eapply Rle_trans; [| eapply Rle_trans; [apply (IH (fun y => bin y \/ x = y)); lra |]].
      * apply win_chance_le. intros y [Hy | [Hy%Hsplit Hy']]; tauto.
      * apply Rmult_le_compat_l; lra.
    + eapply Rle_trans;
        [apply (win_chance_cover _ bin (fun y => x = y \/ (y < x)%nat /\ p y <= c)) |].
      * intros y [Hy | [Hy%Hsplit Hy']]; tauto.
      * eapply Rle_trans; [apply Rplus_le_compat; [apply Hsingle | apply (IH (eq x))]; lra |].
        rewrite <- Rmult_plus_distr_l. apply Rmult_le_compat_l; lra.
    + eapply Rle_trans;
        [apply (win_chance_cover _ (eq x) (fun y => bin y \/ (y < x)%nat /\ p y <= c)) |].
      * intros y [Hy | [Hy%Hsplit Hy']]; tauto.
      * eapply Rle_trans; [apply Rplus_le_compat; [apply Hsingle | apply IH]; lra |].
        rewrite <- Rmult_plus_distr_l. apply Rmult_le_compat_l; lra.
  - rewrite Rmult_0_l, Rplus_0_r. eapply Rle_trans; [apply win_chance_le | now apply IH].
    intros y [Hy | [[Hy | <-]%Hsplit Hy']]; tauto.
Qed.

(** There are at most 8/p bins, since the light hypotheses have a mass of at most 1 - p. *)
Local Lemma light_win_chance a w : p mode = a ^ 2 -> 0 < w <= a / 2 ->
  win_chance (fun y => (y < size)%nat /\ p y <= (a - w) ^ 2) <= 8 / a ^ 2 * exp (- (INR n * w ^ 2)).
Proof.
  intros Hpeak Hw. set (c := (a - w) ^ 2). pose proof (exp_pos (- (INR n * w ^ 2))) as Htail.
  assert (Hc : 0 < a ^ 2 / 4 <= c /\ c < a ^ 2) by (unfold c; nra).
  assert (Hempty : mass (fun _ => False) = 0) by (apply (chance_never H); auto).
  assert (Hlight : mass (fun y => p y <= c) <= 1 - a ^ 2).
  { rewrite <- Hpeak, <- mass_of_point, <- (chance_not H) by exact Hmode.
    apply (chance_le H). intros y _ Hy <-. lra. }
  assert (Hrate : 0 <= 4 / a ^ 2 * exp (- (INR n * w ^ 2))).
  { apply Rmult_le_pos; [apply Rle_mult_inv_pos |]; lra. }
  eapply Rle_trans; [| eapply Rle_trans;
    [apply (merge_into_bins c _ size Hrate (le_n size)) with (bin := fun _ => False) |]].
  - apply win_chance_le. auto.
  - intros bin Hbin. eapply Rle_trans; [apply (bin_win_chance bin a (a - w)); trivial; lra |].
    replace (a - (a - w)) with w by ring.
    eapply Rle_trans; [right | apply Rmult_le_compat_l; [exact Hrate | apply Hc]]. field. lra.
  - lra.
  - rewrite (sum_ext _ _ (fun y => p y * indicator (p y <= c))) by (intros; ring).
    change (sum size _) with (mass (fun y => p y <= c)).
    apply Rle_trans with (4 / a ^ 2 * exp (- (INR n * w ^ 2)) * 2); [| lra].
    apply Rmult_le_compat_l; lra.
Qed.

(** The chance that a hypothesis far below the mode is drawn as often as the mode. *)
Local Lemma peak_win_chance delta : (0 < n)%nat -> 0 < delta < 1 -> 0 < p mode ->
  let level := sqrt (2 * p mode / INR n) * root_log (8 / p mode) delta in
  win_chance (fun y => (y < size)%nat /\ level < p mode - p y) <= delta.
Proof.
  intros Hn%lt_0_INR Hdelta Hpeak. pose proof (law_range mode Hlaw Hmode) as Hrange.
  assert (Hbins : 1 < 8 / p mode) by (apply Rmult_lt_reg_r with (p mode); [| field_simplify]; lra).
  pose proof (root_log_tail (8 / p mode) delta ltac:(lra)) as Htail.
  pose proof (root_log_positive (8 / p mode) delta ltac:(lra)) as Hroot.
  (* With a = sqrt p and the manual's w, the level is 2 w a. *)
  set (a := sqrt (p mode)). set (b := sqrt (2 * INR n)). set (w := root_log (8 / p mode) delta / b).
  assert (0 < a /\ 0 < b) as [Ha Hb] by (split; apply sqrt_lt_R0; lra).
  assert (a ^ 2 = p mode /\ b ^ 2 = 2 * INR n) as [Ha2 Hb2] by (split; apply pow2_sqrt; lra).
  assert (Hw : 0 < w) by now apply Rdiv_lt_0_compat.
  replace (root_log _ delta) with (w * b) in * by (unfold w; field; lra). clearbody w.
  replace (2 * p mode / INR n) with ((2 * a / b) ^ 2) by (field [Ha2 Hb2]; lra).
  rewrite sqrt_pow2 by (apply Rle_mult_inv_pos; lra).
  replace (2 * a / b * (w * b)) with (2 * w * a) by (field; lra). cbv zeta.
  destruct (Rle_dec w (a / 2)) as [Hsmall | Hlarge].
  - (* A hypothesis with a gap above the level is light. *)
    eapply Rle_trans;
      [apply win_chance_le | eapply Rle_trans; [now apply (light_win_chance a w) |]].
    + intros y [Hy Hgap]. split; [exact Hy |]. pose proof (pow2_ge_0 w). lra.
    + replace (- (INR n * w ^ 2)) with (- (w * b) ^ 2 / 2) by (rewrite Rpow_mult_distr, Hb2; lra).
      rewrite Htail, Ha2. right. field. lra.
  - (* The level exceeds every gap. *)
    unfold win_chance. rewrite (chance_never Hdraws); [lra |]. intros ys _ (y & [Hy Hgap] & _).
    pose proof (law_range y Hlaw Hy). nra.
Qed.

End OneLaw.

Theorem map_peak_holds : Verdict.map_peak_holds.
Proof.
  intros S picks (Hwell & Hmap & Hone & _) Hpicks. cbn in Hmap.
  eapply Rle_trans; [now apply regret_tail_le_gap_tail |].
  pose proof (law_is_law Hwell) as Hlaw. pose proof (Y_inhabited Hwell) as HY.
  set (mode := argmax (size S) (law S)).
  assert (Hmode : (mode < size S)%nat) by now apply argmax_in.
  assert (Hpeak : 0 < p_max S).
  { pose proof (sum_le _ (law S) (fun _ => p_max S) (max_over_ge _ (law S))) as Htotal.
    rewrite sum_const, (proj2 Hlaw) in Htotal. pose proof (pos_INR (size S)). nra. }
  eapply Rle_trans; [| apply (peak_win_chance Hlaw (n S) mode Hmode); trivial; apply Hwell].
  eapply Rle_trans; [apply (Pr_le_sample Hwell); [now right |] | rewrite Hone; apply Rle_refl].
  intros t Ht%(occurring_is_trial Hwell) Hgap. exists (pick S picks t).
  pose proof (pick_in_Y Hwell picks t Hpicks Ht) as Hpick. repeat split; trivial.
  - eapply Rlt_le_trans; [exact Hgap |]. unfold gap, value, utility. rewrite Hmap.
    rewrite !expect_same by auto using leader_in_Y.
    apply Rplus_le_compat_r, (max_over_ge _ (law S)), (leader_in_Y Hwell).
  - unfold pick. rewrite Hmap. apply Rmult_le_reg_r with (/ INR (length (references t))).
    + destruct Ht as (_ & _ & -> & _). apply Rinv_0_lt_compat, lt_0_INR, Hwell.
    + now apply (Hpicks t Ht).
Qed.
