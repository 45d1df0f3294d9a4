(** * The lower bound from a spike and a cloud

    Take orthonormal e0, e and v_0 ... v_(M-1). The spike e0 has the probability p, and the M rare
    hypotheses sqrt c e + sqrt (1 - c) v_i share the rest. Each possible sample is a hypothesis too:
    sqrt c e + sqrt (1 - c) w, where the unit vector w points along the sample's counts of the rare
    hypotheses. If j of these are drawn, the sample's own hypothesis has a total score of at least
    c j + (1 - c) sqrt j. That beats the spike if the spike is drawn seldom enough. For large M, all
    hypotheses but the spike have a value close to c (1 - p), against the spike's p. *)

From Coq Require Import QArith Qreals.
Require Export Statements.
Require Import Embeddings Tallies.
Local Open Scope R_scope.

Local Lemma samples_can_be_listed outcomes count : exists samples : list (list nat),
  (forall ys, In ys samples -> length ys = count) /\
  forall ys, is_sample outcomes count ys -> In ys samples.
Proof.
  induction count as [|count (shorter & Hlengths & Hall)].
  - exists [[]]. split; [now intros ys [<- | []] | intros [|y ys] [Hlength _]; [now left | easy]].
  - exists (flat_map (fun y => map (cons y) shorter) (seq 0 outcomes)). split.
    + intros ys (y & _ & (rest & <- & Hrest)%in_map_iff)%in_flat_map. simpl. auto.
    + intros [|y ys] [Hlength Hys]; [easy|]. apply in_flat_map. exists y. split.
      * apply in_seq. specialize (Hys y (or_introl eq_refl)). lia.
      * apply in_map, Hall. split; auto with datatypes.
Qed.

(** ** The direction of a list of rare hypotheses *)

Section Directions.
Variable M : nat.

Local Notation counts ys := (fun i => INR (hits ys i)).
Local Definition norm (ys : list nat) : R := length_of M (counts ys).
Local Definition direction (ys : list nat) (i : nat) : R := INR (hits ys i) / norm ys.

Local Lemma norm_square ys : norm ys * norm ys = dot M (counts ys) (counts ys).
Proof. apply sqrt_sqrt, dot_square_nonneg. Qed.

Local Lemma direction_nonneg ys i : 0 <= direction ys i.
Proof.
  apply Rmult_le_pos; [apply pos_INR|]. unfold norm, length_of.
  destruct (sqrt_pos (dot M (counts ys) (counts ys))) as [Hpositive | <-].
  - left. now apply Rinv_0_lt_compat.
  - rewrite Rinv_0. lra.
Qed.

(** The direction of a list with no rare hypothesis is zero. *)
Local Lemma direction_is_short ys : dot M (direction ys) (direction ys) <= 1.
Proof.
  replace (dot _ _ _) with (norm ys * norm ys * (/ norm ys * / norm ys)).
  - destruct (Req_dec (norm ys) 0) as [-> | Hnonzero]; [lra | right; now field].
  - rewrite norm_square. unfold dot, direction, Rdiv. rewrite <- sum_scale_right.
    apply sum_ext; intros; ring.
Qed.

Local Lemma directions_overlap ys xs : 0 <= dot M (direction ys) (direction xs) <= 1.
Proof.
  split; [apply sum_nonneg; intros; apply Rmult_le_pos; apply direction_nonneg|].
  rewrite <- Rmult_1_r, <- sqrt_1.
  apply (Rle_trans _ _ _ (Rle_abs _)), dot_abs_le; apply sqrt_le_1_alt, direction_is_short.
Qed.

Local Lemma overlap_with_single ys x :
  (x < M)%nat -> dot M (direction ys) (direction [x]) = direction ys x.
Proof.
  intros Hx. assert (Hcounts : forall i, INR (hits [x] i) = same x i)
    by (intros; rewrite hits_cons; apply Rplus_0_r).
  assert (Hnorm : norm [x] = 1).
  { unfold norm, length_of, dot. rewrite (sum_ext _ _ (fun i => same x i * same x i))
      by (intros; now rewrite Hcounts).
    now rewrite sum_same, same_refl, sqrt_1. }
  rewrite <- (sum_same M x (direction ys) Hx). apply sum_ext; intros i _.
  unfold direction at 2. rewrite Hcounts, Hnorm. field.
Qed.

(** A short list has few coordinates that are not zero. *)
Local Lemma direction_is_sparse ys : sum M (direction ys) <= INR (length ys).
Proof.
  apply Rle_trans with (2 := hits_add_up_to_at_most M ys), sum_le; intros i Hi.
  destruct (hits ys i) as [|more] eqn:Hhits; [unfold direction; rewrite Hhits; simpl; lra|].
  pose proof (directions_overlap ys [i]) as Hone. rewrite overlap_with_single in Hone by assumption.
  rewrite S_INR. pose proof (pos_INR more). lra.
Qed.

Local Lemma direction_fits_its_list ys :
  sqrt (sum M (counts ys)) <= dot M (counts ys) (direction ys).
Proof.
  replace (dot _ _ _) with (norm ys).
  - apply sqrt_le_1_alt, sum_le; intros i _. rewrite <- mult_INR. apply le_INR. nia.
  - transitivity (norm ys * norm ys * / norm ys).
    + destruct (Req_dec (norm ys) 0) as [-> | Hnonzero]; [ring | now field].
    + rewrite norm_square. unfold dot. rewrite <- sum_scale_right.
      apply sum_ext; intros. apply Rmult_assoc.
Qed.

End Directions.

(** ** The problem *)

Section SpikeAndCloud.
Variables (M count : nat) (p c level : R) (samples : list (list nat)).
Hypotheses (HM : (0 < M)%nat) (Hcount : (0 < count)%nat).
Hypotheses (Hp : 0 <= p <= 1) (Hc : 0 <= c <= 1) (Hlevel : 0 < level < 1).
Hypothesis Hlengths : forall ys, In ys samples -> length ys = count.
Hypothesis Hall : forall ys, is_sample (S M) count ys -> In ys samples.

(** The rare hypotheses come first, then the spike at the place M, and then the samples. *)
Local Notation Y := (S M + length samples)%nat.
Local Definition members (y : nat) : list nat :=
  if (y <=? M)%nat then [y] else nth (y - S M) samples [].

Local Definition cloud_law : Law := fun y => if (y <? M)%nat then (1 - p) / INR M else same M y * p.
Local Definition cloud_utility : Utility := fun y x =>
  same M y * same M x + (1 - same M y) * (1 - same M x) *
  (c + (1 - c) * dot M (direction M (members y)) (direction M (members x))).

Local Definition spike_and_cloud : Setting := {|
  size := Y; P_human := cloud_law; u := cloud_utility; u_decoder := cloud_utility;
  d := 1; alpha := fun _ _ => 0; alpha_proxy := fun _ _ => 0; cost := fun _ _ => 0;
  m := 0; P_model := fun _ => cloud_law; temper := fun q => q; n := count;
  candidates := All; decoder := MBR; delta := level; rate := fun _ _ => 0
|}.

Local Lemma spike_probability : cloud_law M = p.
Proof. unfold cloud_law. rewrite Nat.ltb_irrefl, same_refl. ring. Qed.

Local Lemma samples_are_never_drawn y : (M < y)%nat -> cloud_law y = 0.
Proof. intros Hy. unfold cloud_law. rewrite (proj2 (Nat.ltb_ge y M)), same_other by lia. ring. Qed.

Local Lemma cloud_expect f : expect Y cloud_law f = (1 - p) / INR M * sum M f + p * f M.
Proof.
  unfold expect. rewrite sum_split, (sum_zero (length samples)), Rplus_0_r
    by (intros; rewrite samples_are_never_drawn by lia; ring).
  cbn [sum]. rewrite spike_probability, <- sum_scale. f_equal.
  apply sum_ext; intros y Hy. unfold cloud_law. now rewrite (proj2 (Nat.ltb_lt y M)).
Qed.

Local Lemma cloud_law_is_law : is_law Y cloud_law.
Proof.
  pose proof (lt_0_INR M HM) as Hpositive. split.
  - intros y _. unfold cloud_law. destruct (y <? M)%nat; apply Rmult_le_pos; try lra.
    + left. now apply Rinv_0_lt_compat.
    + apply same_range.
  - transitivity (expect Y cloud_law (fun _ => 1)); [apply sum_ext; intros; ring|].
    rewrite cloud_expect, sum_const. field. lra.
Qed.

Local Lemma cloud_in_unit_range : in_unit_range Y cloud_utility.
Proof.
  intros y x _ _. unfold cloud_utility, same.
  pose proof (directions_overlap M (members y) (members x)) as Hoverlap.
  destruct (M =? y)%nat, (M =? x)%nat; nra.
Qed.

Local Lemma cloud_is_kernel : is_kernel Y cloud_utility.
Proof.
  apply (inner_product_is_kernel _ (S (S M)) (fun y i =>
    match (i ?= M)%nat with
    | Lt => (1 - same M y) * sqrt (1 - c) * direction M (members y) i
    | Eq => (1 - same M y) * sqrt c
    | Gt => same M y
    end)).
  intros y x _ _. unfold dot. cbn [sum].
  rewrite Nat.compare_refl, (proj2 (Nat.compare_gt_iff (S M) M)) by lia.
  rewrite (sum_ext _ _ (fun i => (1 - same M y) * (1 - same M x) * (sqrt (1 - c) * sqrt (1 - c)) *
    (direction M (members y) i * direction M (members x) i)))
    by (intros i Hi; rewrite (proj2 (Nat.compare_lt_iff i M) Hi); ring).
  rewrite sum_scale, sqrt_sqrt by lra. unfold cloud_utility, dot.
  rewrite <- (sqrt_sqrt c) at 1 by lra. ring.
Qed.

Local Lemma spike_and_cloud_applies : applies Stated.kernel_sharp [IDENTICAL] spike_and_cloud.
Proof.
  assert (Hidentical : IDENTICAL spike_and_cloud) by now split.
  split; [split; cbn [spike_and_cloud size P_human P_model temper candidates n d delta rate];
    auto using cloud_law_is_law, Rle_refl; discriminate|].
  split; [reflexivity|]. split; [exact cloud_in_unit_range|]. do 2 (split; [reflexivity|]).
  split; [exact cloud_is_kernel|]. split; now split; auto.
Qed.

Local Lemma spike_utility x : cloud_utility M x = same M x.
Proof. unfold cloud_utility. rewrite same_refl. ring. Qed.

Local Lemma utility_against_spike y : y <> M -> cloud_utility y M = 0.
Proof. intros Hy. unfold cloud_utility. rewrite same_refl, same_other by congruence. ring. Qed.

Local Lemma utility_against_rare y x : y <> M -> (x < M)%nat ->
  cloud_utility y x = c + (1 - c) * direction M (members y) x.
Proof.
  intros Hy Hx. unfold cloud_utility, members at 2.
  rewrite (proj2 (Nat.leb_le x M)), !same_other, overlap_with_single by lia. ring.
Qed.

(** Every hypothesis but the spike has a regret close to p - c (1 - p), or larger. *)
Local Lemma regret_of_others y : (y < Y)%nat -> y <> M ->
  p - (1 - p) * (c + (1 - c) * (INR count / INR M)) <= regret_of spike_and_cloud y.
Proof.
  intros Hy Hother. pose proof (lt_0_INR M HM) as Hpositive.
  apply Rplus_le_compat; [|apply Ropp_le_contravar].
  - apply Rle_trans with (expect Y cloud_law (cloud_utility M));
      [|apply (max_over_ge Y (value spike_and_cloud cloud_law)); lia].
    rewrite cloud_expect, spike_utility, same_refl, sum_zero; [lra|].
    intros x Hx. rewrite spike_utility. apply same_other. lia.
  - assert (Hsparse : sum M (direction M (members y)) <= INR count).
    { apply (Rle_trans _ _ _ (direction_is_sparse _ _)), le_INR. unfold members.
      destruct (Nat.leb_spec y M); [exact Hcount|]. rewrite Hlengths; [|apply nth_In]; lia. }
    change (value _ _ y) with (expect Y cloud_law (cloud_utility y)).
    rewrite cloud_expect, utility_against_spike by assumption.
    rewrite (sum_ext _ _ _ (fun x => utility_against_rare y x Hother)).
    rewrite sum_plus, sum_const, sum_scale.
    apply Rle_trans with ((1 - p) * (c + (1 - c) * (sum M (direction M (members y)) / INR M)));
      [right; field; lra|].
    apply Rmult_le_compat_l, Rplus_le_compat_l, Rmult_le_compat_l, Rmult_le_compat_r; try lra.
    left. now apply Rinv_0_lt_compat.
Qed.

(** The sample's own hypothesis overfits it. *)
Local Lemma sample_scores_high ys : is_sample (S M) count ys ->
  let rare := INR count - INR (hits ys M) in
  exists y, (y < Y)%nat /\ c * rare + (1 - c) * sqrt rare <= total ys (cloud_utility y).
Proof.
  intros Hys rare. destruct (In_nth _ _ [] (Hall ys Hys)) as (place & Hplace & Hnth).
  destruct Hys as [Hlength Hys]. exists (S M + place)%nat. split; [lia|].
  assert (Hmembers : members (S M + place) = ys).
  { unfold members. rewrite (proj2 (Nat.leb_gt _ M)), <- Hnth by lia. f_equal. lia. }
  assert (Hrare : rare = sum M (fun i => INR (hits ys i))).
  { pose proof (total_by_hits (S M) ys (fun _ => 1) Hys) as Htotal.
    rewrite total_const, Hlength, sum_scale_right in Htotal. cbn [sum] in Htotal.
    unfold rare. lra. }
  rewrite (total_by_hits (S M) ys _ Hys). cbn [sum]. rewrite utility_against_spike by lia.
  rewrite (sum_ext _ _
    (fun x => c * INR (hits ys x) + (1 - c) * (INR (hits ys x) * direction M ys x)))
    by (intros; rewrite utility_against_rare, Hmembers by lia; ring).
  rewrite sum_plus, !sum_scale, Rmult_0_r, Rplus_0_r, Hrare.
  apply Rplus_le_compat_l, Rmult_le_compat_l; [lra | apply direction_fits_its_list].
Qed.

Variable k : nat.
Hypothesis Hoverfits : INR k < c * (INR count - INR k) + (1 - c) * sqrt (INR count - INR k).

Local Lemma spike_loses ys : can_be_drawn Y cloud_law count ys -> (hits ys M <= k)%nat ->
  exists y, (y < Y)%nat /\ mean ys (cloud_utility M) < mean ys (cloud_utility y).
Proof.
  intros [Hlength Hsupport] Hfew%le_INR.
  assert (Hys : forall x, In x ys -> (x < S M)%nat).
  { intros x [_ Hpositive]%Hsupport. apply Nat.nle_gt. intros Hlate.
    rewrite samples_are_never_drawn in Hpositive by assumption. lra. }
  destruct (sample_scores_high ys (conj Hlength Hys)) as (y & Hy & Hscore).
  exists y. split; [assumption|].
  apply Rmult_lt_compat_r; [apply Rinv_0_lt_compat, lt_0_INR; lia|].
  rewrite (total_by_hits (S M) ys _ Hys), (sum_ext _ _ (fun x => same M x * INR (hits ys x)))
    by (intros; rewrite spike_utility; ring).
  rewrite sum_same by lia.
  assert (Hroots : sqrt (INR count - INR k) <= sqrt (INR count - INR (hits ys M)))
    by (apply sqrt_le_1_alt; lra).
  nra.
Qed.

Local Lemma regret_is_likely picks limit : decodes spike_and_cloud picks ->
  limit <= p - (1 - p) * (c + (1 - c) * (INR count / INR M)) ->
  chance (draws Y cloud_law count) (fun ys => (hits ys M <= k)%nat) <=
  Pr spike_and_cloud (fun t => limit <= regret spike_and_cloud picks t).
Proof.
  intros Hdecodes Hlimit. apply (chance_le (draws_is_average count cloud_law_is_law)).
  intros ys Hys Hfew. set (t := {| references := ys |}).
  destruct (Hdecodes t) as [[Hpick Hbest] _].
  { do 2 (split; [easy|]). exact (drawn_is_sample Hys). }
  apply (Rle_trans _ _ _ Hlimit), regret_of_others; [exact Hpick | intros Hspike].
  destruct (spike_loses ys Hys Hfew) as (y & Hy & Hbetter).
  apply (Rlt_not_le _ _ Hbetter). rewrite <- Hspike. exact (Hbest y Hy).
Qed.

End SpikeAndCloud.

(** ** The numbers: n = 500, k = 116, p = 73/283, c = 0.26456 and M = 10^8 *)

Local Lemma few_hits_are_likely : 0.1 < Q2R (lower_tail 500 (210 # 283) (73 # 210) 116).
Proof. apply Qlt_Rlt. vm_compute. reflexivity. Qed.

Theorem lower_bound_holds : Verdict.lower_bound_holds.
Proof.
  (* M stays a variable, so that it is never written out in unary. *)
  assert (Hsize : exists M, INR M = 100000000)
    by (exists (Z.to_nat 100000000); rewrite INR_IZR_INZ, Z2Nat.id; easy).
  destruct Hsize as [M Hsize]. assert (HM : (0 < M)%nat) by (apply INR_lt; simpl; lra).
  assert (Hn : INR 500 = 500) by apply INR_IZR_INZ.
  assert (Hk : INR 116 = 116) by apply INR_IZR_INZ.
  destruct (samples_can_be_listed (S M) 500) as (samples & Hlengths & Hall).
  exists (spike_and_cloud M 500 (73 / 283) 0.26456 0.1 samples).
  split; [apply spike_and_cloud_applies; lia || lra || assumption|]. do 2 (split; [reflexivity|]).
  intros picks Hdecodes. apply (Rlt_le_trans _ _ _ few_hits_are_likely).
  assert (Hlaw : is_law (S M + length samples) (cloud_law M (73 / 283)))
    by (apply (cloud_law_is_law M 500); lia || lra).
  rewrite <- (chance_of_few_hits Hlaw M) by (lia || rewrite spike_probability; lra).
  apply regret_is_likely; try assumption; try lia; rewrite ?Hn, ?Hk, ?Hsize; try lra.
  assert (Hroot : sqrt (19.595 ^ 2) <= sqrt (500 - 116)) by (apply sqrt_le_1_alt; lra).
  rewrite sqrt_pow2 in Hroot; lra.
Qed.
