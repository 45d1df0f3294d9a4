(** * Chernoff's bound for a pair, with one stage or two

    For h >= 0, [chernoff S h rare] bounds the mean product of h over the references, on the event
    that each hypothesis in [rare] is drawn. That event has an indicator of at most the product of
    the hypotheses' counts, and the mean of a count is a sum over the places of the sample. With two
    stages, x^n <= exp(n (x - 1)) turns the bound given D into a product over the slots of D, which
    are independent. *)

From Coq Require Import Permutation.
Require Export Trials.

(** ** Independent draws *)

(** The number of ways to choose a place in [ys] for each hypothesis in [rare]. *)
Definition placements (rare ys : list nat) : R := product rare (fun y => total ys (same y)).

Local Lemma count_of_member y ys : In y ys -> 1 <= total ys (same y).
Proof. intros Hin. rewrite total_same_is_hits. now apply (le_INR 1), count_occ_In. Qed.

Lemma placements_nonneg rare ys : 0 <= placements rare ys.
Proof. apply product_nonneg. intros y _. rewrite total_same_is_hits. apply pos_INR. Qed.

Lemma drawn_le_placements rare ys : indicator (incl rare ys) <= placements rare ys.
Proof.
  destruct (indicator_cases (incl rare ys)) as [[Hdrawn ->]|[_ ->]]; [|apply placements_nonneg].
  unfold placements. induction rare as [|y rare IH]; simpl; [lra|].
  apply incl_cons_inv in Hdrawn as [Hy Hrest].
  rewrite <- (Rmult_1_r 1). apply Rmult_le_compat; auto using count_of_member, Rle_0_1.
Qed.

Lemma placements_skip rare y ys : ~ In y rare -> placements rare (y :: ys) = placements rare ys.
Proof.
  intros Hy. apply product_ext. intros x Hx. simpl. rewrite same_other by congruence. ring.
Qed.

(** G does not depend on the order of the sample. *)
Definition ignores_order (G : list nat -> R) : Prop :=
  forall xs ys, Permutation xs ys -> G xs = G ys.

Local Lemma weighted_placements_ignore_order rare h :
  ignores_order (fun ys => placements rare ys * product ys h).
Proof.
  intros xs ys Hperm. f_equal.
  - apply product_ext. intros y _. induction Hperm; simpl; lra.
  - induction Hperm; simpl; try congruence. ring.
Qed.

Section OneLaw.
Context {Y : nat} {p : Law} (Hlaw : is_law Y p).

(** Each place holds y with the chance p y, and the other draws are independent of it. *)
Lemma draws_count y count G : (y < Y)%nat -> ignores_order G ->
  draws Y p count (fun ys => total ys (same y) * G ys) =
  INR count * p y * draws Y p (count - 1) (fun ys => G (y :: ys)).
Proof using Hlaw.
  intros Hy. revert G. induction count as [|count IH]; intros G HG; [simpl; ring|].
  pose proof (draws_is_average count Hlaw) as Hdraws. pose proof (expect_is_average Hlaw) as Hone.
  (* Split the count into the first place and the others. *)
  transitivity (expect Y p (fun x => same y x * draws Y p count (fun ys => G (x :: ys)) +
    INR count * p y * draws Y p (count - 1) (fun ys => G (y :: x :: ys)))).
  { apply (average_ext Hone). intros x _.
    rewrite (draws_ext Y p (count - 1) _ (fun ys => G (x :: y :: ys)))
      by (intros; apply HG, perm_swap).
    rewrite <- (IH (fun ys => G (x :: ys))) by (intros xs ys Hperm; apply HG, perm_skip, Hperm).
    rewrite <- (average_scale Hdraws), <- (average_plus Hdraws).
    apply draws_ext. intros ys _. simpl. ring. }
  rewrite (average_plus Hone), (average_scale Hone), S_INR, Nat.sub_succ, Nat.sub_0_r.
  unfold expect at 1. rewrite (sum_single Y _ y Hy), same_refl.
  - destruct count as [|count]; [simpl; ring|]. rewrite Nat.sub_succ, Nat.sub_0_r.
    cbn [draws]. ring.
  - intros x _ Hx. rewrite same_other by congruence. ring.
Qed.

Variable h : nat -> R.
Hypothesis Hh : forall x, 0 <= h x.

Local Lemma weighted_mass_nonneg count y : (y < Y)%nat -> 0 <= INR count * p y * h y.
Proof using Hlaw Hh.
  intros Hy. repeat apply Rmult_le_pos; [apply pos_INR | now apply Hlaw | apply Hh].
Qed.

(** Each rare hypothesis takes a draw of its own, in one of at most [places] places. *)
Lemma draws_placements rare count places :
  NoDup rare -> (forall y, In y rare -> (y < Y)%nat) -> (count <= places)%nat ->
  draws Y p count (fun ys => placements rare ys * product ys h) <=
  product rare (fun y => INR places * p y * h y) * expect Y p h ^ (count - length rare).
Proof using Hlaw Hh.
  intros Hdistinct. revert count.
  induction Hdistinct as [|y rare Hnew _ IH]; intros count Hrare Hplaces.
  - simpl. rewrite (average_scale (draws_is_average count Hlaw) 1), draws_product, Nat.sub_0_r. lra.
  - assert (Hy : (y < Y)%nat) by (apply Hrare; now left).
    set (G ys := placements rare ys * product ys h).
    rewrite (draws_ext Y p count _ (fun ys => total ys (same y) * G ys))
      by (intros; apply Rmult_assoc).
    rewrite (draws_count y count G Hy (weighted_placements_ignore_order rare h)).
    rewrite (draws_ext Y p _ _ (fun ys => h y * G ys))
      by (intros; unfold G; rewrite placements_skip by assumption; simpl; ring).
    pose proof (draws_is_average (count - 1) Hlaw) as Hothers.
    rewrite (average_scale Hothers), <- Rmult_assoc. cbn [product fold_right length].
    rewrite (Rmult_assoc (INR places * p y * h y)). apply Rmult_le_compat.
    + now apply weighted_mass_nonneg.
    + apply (average_at_least Hothers). intros ys _.
      apply Rmult_le_pos; [apply placements_nonneg | now apply product_nonneg].
    + apply Rmult_le_compat_r, Rmult_le_compat_r; [apply Hh | now apply Hlaw | now apply le_INR].
    + replace (count - S (length rare))%nat with (count - 1 - length rare)%nat by lia.
      apply IH; [auto with datatypes | lia].
Qed.

Lemma one_stage_chernoff rare count : NoDup rare -> (forall y, In y rare -> (y < Y)%nat) ->
  draws Y p count (fun ys => indicator (incl rare ys) * product ys h) <=
  product rare (fun y => INR count * p y * h y) * expect Y p h ^ (count - length rare).
Proof using Hlaw Hh.
  intros Hdistinct Hrare. eapply Rle_trans; [|now apply draws_placements].
  apply (average_le (draws_is_average count Hlaw)). intros ys _.
  apply Rmult_le_compat_r; [now apply product_nonneg | apply drawn_le_placements].
Qed.

End OneLaw.

(** ** Draws from a dataset *)

Section OneDataset.
Context {Y slots : nat} {D : list nat} (HD : is_sample Y slots D) (Hslots : (0 < slots)%nat).
Variable h : nat -> R.
Hypothesis Hh : forall x, 0 <= h x.
Local Notation slot reads := (fun x => exp (INR reads / INR slots * (h x - 1))).

(** The inequality x^n <= exp(n (x - 1)) makes a power of the mean a product over the slots. *)
Lemma power_le_slots reads : expect Y (frequencies D) h ^ reads <= product D (slot reads).
Proof using HD Hslots Hh.
  eapply Rle_trans.
  - apply pow_le_exp, (average_at_least (expect_is_average (frequencies_is_law HD Hslots))). auto.
  - rewrite <- exp_total, total_scale, (expect_frequencies h HD). right. f_equal.
    unfold mean, Rminus. rewrite total_plus, total_const, (proj1 HD).
    field. apply not_0_INR. lia.
Qed.

(** With few references, a union fixes a draw for each rare hypothesis and the slot it reads. *)
Lemma few_reads_le_slots rare count : NoDup rare -> (forall y, In y rare -> (y < Y)%nat) ->
  draws Y (frequencies D) count (fun ys => indicator (incl rare ys) * product ys h) <=
  product rare (fun y => INR count / INR slots * h y) *
  (placements rare D * product D (slot (count - length rare)%nat)).
Proof using HD Hslots Hh.
  intros Hdistinct Hrare. pose proof (frequencies_is_law HD Hslots) as Hlaw.
  eapply Rle_trans; [now apply one_stage_chernoff|].
  unfold placements. rewrite <- Rmult_assoc, <- product_of_products.
  eapply Rle_trans; [apply Rmult_le_compat_l, power_le_slots|].
  - apply product_nonneg. intros y Hy. apply (weighted_mass_nonneg Hlaw); auto.
  - right. f_equal. apply product_ext. intros y _. unfold frequencies, mean, Rdiv.
    rewrite (proj1 HD). ring.
Qed.

(** With many references, the union is over the slots alone: what is drawn from D lies in D. *)
Lemma many_reads_le_slots rare count :
  draws Y (frequencies D) count (fun ys => indicator (incl rare ys) * product ys h) <=
  placements rare D * product D (slot count).
Proof using HD Hslots Hh.
  pose proof (draws_is_average count (frequencies_is_law HD Hslots)) as Hdraws.
  eapply Rle_trans; [|apply Rmult_le_compat_l; [apply placements_nonneg | apply power_le_slots]].
  rewrite <- draws_product, <- (average_scale Hdraws). apply (average_le Hdraws).
  intros ys [_ Hys]. apply Rmult_le_compat_r; [now apply product_nonneg|].
  eapply Rle_trans; [|apply drawn_le_placements]. apply indicator_le.
  intros Hdrawn y Hy. now apply frequency_positive, Hys, Hdrawn.
Qed.

End OneDataset.

(** ** The bound of a setting *)

Section OneSetting.
Context {S : Setting} (Hwell : well_formed S).
Variables (h : nat -> R) (rare : list nat).
Hypothesis Hh : forall x, 0 <= h x.
Hypothesis Hdistinct : NoDup rare.
Hypothesis Hrare : forall y, In y rare -> (y < size S)%nat.
Local Set Default Proof Using "All".

Theorem chernoff_bounds_product :
  sample (size S) (law S) (m S) (n S) (fun ys => indicator (incl rare ys) * product ys h) <=
  chernoff S h rare.
Proof.
  pose proof (law_is_law Hwell) as Hlaw. unfold sample, chernoff.
  destruct (m S) as [|k]; [now apply one_stage_chernoff|].
  cbn [Nat.eqb]. cbv zeta. set (slots := Datatypes.S k).
  assert (Hslots : (0 < slots)%nat) by apply Nat.lt_0_succ. clearbody slots.
  pose proof (draws_is_average slots Hlaw) as Hdataset. pose proof (lt_0_INR _ Hslots) as Hpositive.
  destruct (n S <=? slots)%nat.
  - (* Bound the mean given D, and then average over the independent slots. *)
    eapply Rle_trans.
    { apply (average_le Hdataset). intros D HD.
      now apply (few_reads_le_slots (drawn_is_sample HD) Hslots). }
    rewrite (average_scale Hdataset). eapply Rle_trans.
    + apply Rmult_le_compat_l; [|apply (draws_placements Hlaw); auto using Rlt_le, exp_pos].
      apply product_nonneg. intros y _. apply Rmult_le_pos; [|apply Hh].
      apply Rle_mult_inv_pos; [apply pos_INR | assumption].
    + rewrite <- Rmult_assoc, <- product_of_products. right. f_equal.
      apply product_ext. intros y _. field. lra.
  - eapply Rle_trans; [|apply (draws_placements Hlaw); auto using Rlt_le, exp_pos].
    apply (average_le Hdataset). intros D HD.
    now apply (many_reads_le_slots (drawn_is_sample HD) Hslots).
Qed.

(** Markov's inequality, for an event on which the rare ones are drawn and the product reaches 1. *)
Lemma Pr_le_chernoff (event : Trial -> Prop) : KNOWN_LAW S ->
  (forall t, can_occur S t -> event t ->
    incl rare (references t) /\ 1 <= product (references t) h) ->
  Pr S event <= chernoff S h rare.
Proof.
  intros Hknown Hevent. eapply Rle_trans; [|apply chernoff_bounds_product].
  apply (E_le_sample Hwell); [assumption|]. intros t Ht.
  destruct (indicator_cases (event t)) as [[Hoccurs ->]|[_ ->]].
  - destruct (Hevent t Ht Hoccurs) as [Hdrawn Hproduct]. rewrite indicator_true by assumption. lra.
  - apply Rmult_le_pos; [apply indicator_range | now apply product_nonneg].
Qed.

End OneSetting.

(** The product that Chernoff's method uses for the event that a sample mean is at least 0. *)
Lemma exp_product_reaches_one (ys : list nat) f lambda : 0 <= lambda -> 0 <= mean ys f ->
  1 <= product ys (fun x => exp (lambda * f x)).
Proof.
  intros Hlambda Hmean. rewrite <- exp_total, total_scale, <- exp_0.
  apply exp_le, Rmult_le_pos; [assumption|]. destruct ys as [|y ys]; [simpl; lra|].
  replace (total (y :: ys) f) with (mean (y :: ys) f * INR (length (y :: ys))).
  - apply Rmult_le_pos; [assumption | apply pos_INR].
  - unfold mean. field. now apply not_0_INR.
Qed.
