(** * The certificate for one source

    Fix two candidates, and bet on each reference that the first leads by less than a limit. The
    wealth grows with the limit, and its mean is at most 1 when the limit is the true mean lead. So
    by Markov's inequality it is rarely large at any smaller limit. A wrong certificate makes it
    large for the best candidate and the pick, and a union over the possible pairs ends the proof.
    If the candidates are the references, the pair's two draws are independent of those bet on. *)

Require Export Bets.

(** ** Draws at chosen places *)

Local Notation places keep count := (filter keep (seq 0 count)).

Local Lemma product_over_later_places keep (f : nat -> R) count : forall start,
  product (filter keep (seq (S start) count)) f =
  product (filter (fun i => keep (S i)) (seq start count)) (fun i => f (S i)).
Proof.
  induction count as [|count IH]; intros start; [reflexivity|]. cbn [seq filter].
  destruct (keep (S start)); [apply (f_equal (Rmult _))|]; apply IH.
Qed.

Local Lemma product_at_places_mean {size p} h count : is_law size p -> 0 <= expect size p h <= 1 ->
  forall keep,
  draws size p count (fun xs => product (places keep count) (fun i => h (nth i xs O))) <= 1.
Proof.
  intros Hlaw Hmean. pose proof (expect_is_average Hlaw) as Hone.
  induction count as [|count IH]; intros keep; [apply Rle_refl|].
  specialize (IH (fun i => keep (S i))). set (later := draws _ _ _ _) in IH. cbn [draws seq filter].
  rewrite (average_ext Hone _ (fun x => (if keep O then h x else 1) * later)).
  - rewrite (average_scale_right Hone).
    destruct (keep O); [change (expect size p h * later <= 1); nra|].
    rewrite (average_const Hone). lra.
  - intros x _. unfold later. rewrite <- (average_scale (draws_is_average count Hlaw)).
    apply draws_ext; intros xs _.
    destruct (keep O); [apply (f_equal (Rmult _)) | rewrite Rmult_1_l];
      apply product_over_later_places.
Qed.

Local Notation agree_except place xs xs' := (forall i, i <> place -> nth i xs O = nth i xs' O).

(** If F y ignores one place, the draw at that place may be replaced by a fresh draw y. *)
Local Lemma redraw_place {size p} count : is_law size p ->
  forall place (F : nat -> list nat -> R), (place < count)%nat ->
  (forall y xs xs', agree_except place xs xs' -> F y xs = F y xs') ->
  draws size p count (fun xs => F (nth place xs O) xs) =
  expect size p (fun y => draws size p count (F y)).
Proof.
  intros Hlaw. pose proof (expect_is_average Hlaw) as Hone.
  induction count as [|count IH]; intros [|place] F Hplace Hignores; try lia; cbn [draws nth].
  - apply (average_ext Hone); intros y _. symmetry.
    etransitivity; [|apply (average_const Hone)]. apply (average_ext Hone); intros x _.
    apply draws_ext; intros xs _. apply Hignores. now intros [|i].
  - transitivity (expect size p (fun x =>
      expect size p (fun y => draws size p count (fun xs => F y (x :: xs))))).
    + apply (average_ext Hone); intros x _. apply (IH place (fun y xs => F y (x :: xs))); [lia|].
      intros y xs xs' Hagree. apply Hignores. intros [|i] Hi; [reflexivity | apply Hagree; lia].
    + apply expect_exchange.
Qed.

(** ** Betting on one pair *)

Local Notation factor b limit lead := (1 - b + b * (1 - lead) / (1 - limit)).

Section OneLead.
Context {size : nat} {p : Law} (Hlaw : is_law size p) (f : nat -> R).
Hypothesis Hf : forall x, (x < size)%nat -> f x <= 1.
Local Notation mu := (expect size p f).

Local Lemma shortfall_mean : expect size p (fun x => 1 - f x) = 1 - mu.
Proof.
  now rewrite (average_minus (expect_is_average Hlaw)), (average_const (expect_is_average Hlaw)).
Qed.

(** If the mean lead is 1, then so is every lead that can be drawn. *)
Local Lemma mean_below_one_or_sure x : in_support size p x -> mu < 1 \/ f x = 1.
Proof.
  intros [Hx Hpositive]. destruct (Hf x Hx) as [Hbelow | Hsure]; [left | now right].
  assert (p x * (1 - f x) <= 1 - mu); [|nra].
  rewrite <- shortfall_mean. apply (term_le_expect (fun x => 1 - f x) x Hlaw Hx).
  intros y Hy. specialize (Hf y Hy). lra.
Qed.

Local Lemma factor_grows b limit x : 0 < b < 1 -> limit <= mu -> in_support size p x ->
  0 <= factor b limit (f x) <= factor b mu (f x).
Proof.
  intros Hb Hlimit Hx. destruct (mean_below_one_or_sure x Hx) as [Hmu | ->]; [|unfold Rdiv; lra].
  assert (Hstake : 0 <= b * (1 - f x)) by (specialize (Hf x (proj1 Hx)); nra).
  assert (Hodds : 0 < / (1 - limit) <= / (1 - mu))
    by (split; [apply Rinv_0_lt_compat | apply Rinv_le_contravar]; lra).
  unfold Rdiv. set (stake := b * (1 - f x)) in *. nra.
Qed.

Local Lemma fair_factor_mean b : 0 < b < 1 -> 0 <= expect size p (fun x => factor b mu (f x)) <= 1.
Proof.
  intros Hb. pose proof (expect_is_average Hlaw) as Havg. unfold Rdiv.
  rewrite (average_plus Havg), (average_const Havg), (average_scale_right Havg).
  rewrite (average_scale Havg), shortfall_mean, Rmult_assoc.
  destruct (Req_dec (1 - mu) 0) as [-> | Hnonzero]; [|rewrite Rinv_r by assumption]; lra.
Qed.

Variables (bets : list R) (keep : nat -> bool) (count : nat).
Hypothesis Hbets : are_bets bets.

Local Definition wealth (limit : R) (xs : list nat) : R :=
  mean bets (fun b => product (places keep count) (fun i => factor b limit (f (nth i xs O)))).

(** The wealth reaches the target at a limit below the mean lead. *)
Local Definition misleads (target : R) (xs : list nat) : Prop :=
  exists limit, limit < mu /\ target <= wealth limit xs.

Local Lemma wealth_grows limit xs : limit <= mu -> can_be_drawn size p count xs ->
  0 <= wealth limit xs <= wealth mu xs.
Proof.
  intros Hlimit [Hlength Hsupport]. pose proof (mean_is_average bets (proj1 Hbets)) as Havg.
  assert (Hfactors : forall b i, In b bets -> In i (places keep count) ->
    0 <= factor b limit (f (nth i xs O)) <= factor b mu (f (nth i xs O))).
  { intros b i Hb [Hi%in_seq _]%filter_In.
    apply factor_grows; [now apply Hbets | assumption | apply Hsupport, nth_In; lia]. }
  split.
  - apply (average_at_least Havg); intros b Hb. apply product_nonneg; intros. now apply Hfactors.
  - apply (average_le Havg); intros b Hb. apply product_le; intros. now apply Hfactors.
Qed.

Local Lemma fair_wealth_mean : draws size p count (wealth mu) <= 1.
Proof.
  pose proof (draws_is_average count Hlaw) as Havg.
  apply Rle_trans with (mean bets (fun b => draws size p count (fun xs =>
    product (places keep count) (fun i => factor b mu (f (nth i xs O)))))).
  - right. unfold wealth, mean, Rdiv at 1. rewrite (average_scale_right Havg).
    apply (f_equal (fun x => x * _)). clear Hbets.
    induction bets as [|b rest IH]; [apply (average_const Havg 0)|].
    etransitivity; [apply (average_plus Havg) | apply (f_equal (Rplus _)), IH].
  - apply (average_at_most (mean_is_average bets (proj1 Hbets))); intros b Hb.
    now apply (product_at_places_mean (fun x => factor b mu (f x))), fair_factor_mean, Hbets.
Qed.

Local Lemma misleads_rarely pairs delta : (0 < pairs)%nat -> 0 < delta ->
  chance (draws size p count) (misleads (INR pairs / delta)) <= delta / INR pairs.
Proof.
  intros Hpairs%lt_0_INR Hdelta. pose proof (draws_is_average count Hlaw) as Havg.
  apply Rle_trans with (chance (draws size p count) (fun xs => INR pairs / delta <= wealth mu xs)).
  - apply (chance_le Havg). intros xs Hxs (limit & Hlimit & Hlarge).
    apply (Rle_trans _ _ _ Hlarge), wealth_grows; [lra | assumption].
  - eapply Rle_trans; [apply (markov Havg); [now apply Rdiv_lt_0_compat|]|].
    + intros xs Hxs. now apply (wealth_grows mu xs (Rle_refl _)).
    + unfold Rdiv at 1. rewrite Rinv_div, <- Rmult_1_l.
      apply Rmult_le_compat_r; [left; now apply Rdiv_lt_0_compat | exact fair_wealth_mean].
Qed.

Local Lemma misleads_ignores place target xs xs' :
  keep place = false -> agree_except place xs xs' ->
  indicator (misleads target xs) = indicator (misleads target xs').
Proof.
  intros Hskipped Hagree. assert (Hequal : forall limit, wealth limit xs = wealth limit xs').
  { intros limit. apply (average_ext (mean_is_average bets (proj1 Hbets))); intros b _.
    apply product_ext. intros i [_ Hkept]%filter_In. rewrite Hagree; congruence. }
  apply indicator_iff. split; intros [limit Hlimit]; exists limit; congruence.
Qed.

End OneLead.

(** ** Counting the pairs *)

Section OneSource.
Variables (bets : list R) (delta : R) (s : Source) (count : nat).
Hypotheses (Hbets : are_bets bets) (Hdelta : 0 < delta) (Hsource : is_source s).

Local Notation references := (draws (outputs s) (P s) count).
Local Notation kept independent rival picked :=
  (fun i => independent || negb ((i =? rival) || (i =? picked)))%nat%bool.
Local Notation pair_misleads y z keep pairs :=
  (@misleads (outputs s) (P s) (source_lead s y z) bets keep count (INR pairs / delta)).

Local Lemma fixed_pair_misleads_rarely y z keep pairs :
  (y < outputs s)%nat -> (z < outputs s)%nat -> (0 < pairs)%nat ->
  chance references (pair_misleads y z keep pairs) <= delta / INR pairs.
Proof.
  intros Hy Hz Hpairs. apply (misleads_rarely (proj1 Hsource)); try assumption.
  intros x Hx. now apply source_lead_at_most_one.
Qed.

(** The pair's own draws are left out of the wealth, so they can be taken as fixed. *)
Local Lemma drawn_pair_misleads_rarely rival picked pairs :
  (rival < count)%nat -> (picked < count)%nat -> picked <> rival -> (0 < pairs)%nat ->
  chance references (fun xs =>
    pair_misleads (nth rival xs O) (nth picked xs O) (kept false rival picked) pairs xs) <=
  delta / INR pairs.
Proof.
  intros Hrival Hpicked Hdistinct Hpairs. pose proof (proj1 Hsource) as Hlaw.
  set (F y z xs := indicator (pair_misleads y z (kept false rival picked) pairs xs)).
  change (references (fun xs => F (nth rival xs O) (nth picked xs O) xs) <= delta / INR pairs).
  rewrite (redraw_place count Hlaw rival (fun y xs => F y (nth picked xs O) xs) Hrival).
  - apply (average_at_most (expect_is_average Hlaw)); intros y [Hy _].
    rewrite (redraw_place count Hlaw picked (F y) Hpicked).
    + apply (average_at_most (expect_is_average Hlaw)); intros z [Hz _].
      now apply fixed_pair_misleads_rarely.
    + intros z xs xs'. apply misleads_ignores; [assumption|].
      now rewrite Nat.eqb_refl, Bool.orb_true_r.
  - intros y xs xs' Hagree. rewrite (Hagree picked Hdistinct). revert Hagree.
    apply misleads_ignores; [assumption | now rewrite Nat.eqb_refl].
Qed.

Local Definition is_wrong (independent : bool) (xs : list nat) : Prop :=
  let ys := if independent then pool s else xs in
  exists picked limit, (picked < length ys)%nat /\
    certifies bets delta s independent xs picked limit /\
    limit < regret_among s ys (nth picked ys O).

(** A wrong certificate means that betting on the best candidate and the pick has misled. *)
Local Lemma wrong_certificate_misleads (independent : bool) xs :
  is_sample (outputs s) count xs -> is_wrong independent xs ->
  let ys := if independent then pool s else xs in let rival := best_place s ys in
  exists picked, (picked < length ys)%nat /\ picked <> rival /\
    pair_misleads (nth rival ys O) (nth picked ys O) (kept independent rival picked)
      ((if independent then 1 else length ys) * (length ys - 1))%nat xs.
Proof.
  intros [Hlength Hxs] (picked & limit & Hpicked & Hcertifies & Hwrong) ys rival.
  fold ys in Hpicked, Hwrong. assert (Hrival : (rival < length ys)%nat) by (apply argmax_in; lia).
  assert (Hys : forall i, (i < length ys)%nat -> (nth i ys O < outputs s)%nat)
    by (intros i Hi; destruct independent; [apply Hsource | apply Hxs]; now apply nth_In).
  assert (Hsame : nth rival ys O = nth picked ys O -> limit < 0).
  { intros Hequal. rewrite <- Hequal in Hwrong. unfold regret_among, max_over in Hwrong.
    fold (best_place s ys) rival in Hwrong. lra. }
  rewrite regret_is_mean_lead in Hwrong by assumption. fold rival in Hwrong.
  destruct Hcertifies as [Htrivial | [Hnonneg Hwealth]].
  - pose proof (mean_lead_at_most_one s _ _ Hsource (Hys _ Hrival) (Hys _ Hpicked)). lra.
  - assert (Hdistinct : nth rival ys O <> nth picked ys O) by (intros Hlimit%Hsame; lra).
    exists picked. repeat split; [assumption | congruence |]. exists limit. split; [assumption|].
    rewrite <- Hlength. exact (Hwealth rival Hrival Hdistinct).
Qed.

Local Lemma shares_add_up pairs : INR pairs * (delta / INR pairs) <= delta.
Proof. destruct (Req_dec (INR pairs) 0) as [-> | Hnonzero]; [lra | right; now field]. Qed.

(** With independent candidates the best one is fixed, and the pick is one of the others. *)
Local Lemma independent_wrong_rarely : chance references (is_wrong true) <= delta.
Proof.
  pose proof (draws_is_average count (proj1 Hsource)) as Havg.
  destruct (Nat.eq_0_gt_0_cases (length (pool s))) as [Hempty | Hsome].
  { rewrite (chance_never Havg); [lra | intros xs _ (picked & _ & Hpicked & _); lia]. }
  assert (Hbest : (best_place s (pool s) < length (pool s))%nat) by now apply argmax_in.
  eapply Rle_trans.
  { apply (chance_le Havg). intros xs Hxs.
    exact (wrong_certificate_misleads true xs (drawn_is_sample Hxs)). }
  cbv beta iota zeta. rewrite Nat.mul_1_l.
  apply Rle_trans with (2 := shares_add_up (length (pool s) - 1)).
  apply (union_over_rivals Havg _ _ _ _ Hbest). intros picked Hpicked Hdistinct.
  apply fixed_pair_misleads_rarely; [now apply Hsource, nth_In.. | lia].
Qed.

(** If the candidates are the references, the best one may be at any place. *)
Local Lemma sampled_wrong_rarely : chance references (is_wrong false) <= delta.
Proof.
  pose proof (draws_is_average count (proj1 Hsource)) as Havg.
  set (pairs := (count * (count - 1))%nat).
  apply Rle_trans with (chance references (fun xs => exists rival, (rival < count)%nat /\
    exists picked, (picked < count)%nat /\ picked <> rival /\
      pair_misleads (nth rival xs O) (nth picked xs O) (kept false rival picked) pairs xs)).
  - apply (chance_le Havg). intros xs Hxs Hwrong.
    destruct (wrong_certificate_misleads false xs (drawn_is_sample Hxs) Hwrong) as [picked Hpair].
    exists (best_place s xs). unfold pairs. destruct Hxs as [Hlength _].
    split; [rewrite <- Hlength; apply argmax_in; lia | exists picked; now rewrite Hlength in Hpair].
  - apply (Rle_trans _ _ _ (union_bound Havg _ _)), Rle_trans with (2 := shares_add_up pairs).
    replace (INR pairs * _) with (sum count (fun _ => INR (count - 1) * (delta / INR pairs)))
      by (now rewrite sum_const, <- Rmult_assoc, <- mult_INR).
    apply sum_le; intros rival Hrival.
    apply (union_over_rivals Havg _ _ _ _ Hrival). intros picked Hpicked Hdistinct.
    apply drawn_pair_misleads_rarely; [assumption.. | apply Nat.mul_pos_pos; lia].
Qed.

End OneSource.

Lemma certificate_valid_for bets independent :
  are_bets bets -> certificate_is_valid bets independent.
Proof.
  intros Hbets delta s count [Hdelta _] Hsource.
  destruct independent; [now apply independent_wrong_rarely | now apply sampled_wrong_rarely].
Qed.

Theorem certificate_holds : Verdict.certificate_holds.
Proof. intros independent. exact (certificate_valid_for _ independent formula_bets_are_bets). Qed.
