(** * Coverage

    A sample misses a set of probability alpha with a chance of at most exp(-alpha / s^2), with one
    stage or two. Applied to the hypotheses whose gap is below g, this bounds the tail of the least
    gap drawn, and so its quantiles and its mean. The rest of the pick's gap is how far it is
    behind the best hypothesis drawn, and each part is given half of delta. *)

Require Export Trials Levels.

(** ** The chance of missing a set *)

Lemma miss_one_stage {size p} n (inside : nat -> Prop) : is_law size p ->
  chance (draws size p n) (fun ys => forall y, In y ys -> ~ inside y)
  <= exp (- INR n * chance (expect size p) inside).
Proof.
  intros Hlaw. pose proof (chance_range (expect_is_average Hlaw) inside) as Hmass.
  apply Rle_trans with (draws size p n (fun ys => product ys (fun y => indicator (~ inside y)))).
  - apply (average_le (draws_is_average n Hlaw)). intros ys _.
    destruct (indicator_cases (forall y, In y ys -> ~ inside y)) as [[Hmissed ->]|[_ ->]].
    + induction ys as [|y ys IH]; simpl in *; [lra|].
      rewrite indicator_true, Rmult_1_l; auto.
    + apply product_nonneg. intros. apply indicator_range.
  - pose proof (chance_not (expect_is_average Hlaw) inside) as Houtside.
    unfold chance at 1 in Houtside. rewrite draws_product, Houtside.
    eapply Rle_trans; [apply pow_le_exp|apply exp_le]; lra.
Qed.

(** The Laplace transform of the count of D in a set, bounded by 1 - exp(-x) >= x / (1 + x). *)
Lemma share_transform {size p} m (inside : nat -> Prop) x : is_law size p -> 0 <= x ->
  draws size p m (fun D => exp (total D (fun y => - x * indicator (inside y))))
  <= exp (- INR m * chance (expect size p) inside * (x / (1 + x))).
Proof.
  intros Hlaw Hx. pose proof (expect_is_average Hlaw) as Havg.
  rewrite (draws_ext _ _ _ _ _ (fun D _ => exp_total D _)), draws_product.
  set (slot := expect size p (fun y => exp _)).
  assert (Hslot : slot <= 1 + - (x / (1 + x)) * chance (expect size p) inside).
  { unfold chance. rewrite <- (average_scale Havg), <- (average_const Havg 1) at 1.
    rewrite <- (average_plus Havg). apply (average_le Havg). intros y _.
    destruct (indicator_cases (inside y)) as [[_ ->]|[_ ->]].
    - rewrite !Rmult_1_r, exp_Ropp. replace (1 + - (x / (1 + x))) with (/ (1 + x)) by (field; lra).
      apply Rinv_le_contravar; [lra|apply exp_ineq1_le].
    - rewrite !Rmult_0_r, exp_0. lra. }
  eapply Rle_trans; [apply pow_le_exp|apply exp_le].
  - apply (average_at_least Havg). intros. apply Rlt_le, exp_pos.
  - apply (Rmult_le_compat_l _ _ _ (pos_INR m)) in Hslot. lra.
Qed.

Lemma miss_any_stages {size p} m n (inside : nat -> Prop) : is_law size p -> (0 < n)%nat ->
  chance (sample size p m n) (fun ys => forall y, In y ys -> ~ inside y)
  <= exp (- chance (expect size p) inside / (1 / INR n + 1 / INR m)).
Proof.
  intros Hlaw Hn%lt_0_INR. destruct m as [|slots].
  - eapply Rle_trans; [apply (miss_one_stage n inside Hlaw)|].
    right. f_equal. rewrite one_over_zero. field. lra.
  - unfold sample, chance at 1. assert (Hm : (0 < S slots)%nat) by lia.
    revert Hm. generalize (S slots). intros m Hm. pose proof (lt_0_INR _ Hm) as Hpositive.
    eapply Rle_trans; [|eapply Rle_trans; [apply (share_transform m inside (INR n / INR m) Hlaw)|]].
    + (* Given D, the references are one stage of draws from its frequencies. *)
      apply (average_le (draws_is_average m Hlaw)). intros D HD%drawn_is_sample.
      eapply Rle_trans; [apply (miss_one_stage n inside (frequencies_is_law HD Hm))|].
      right. f_equal. unfold chance. rewrite (expect_frequencies _ HD), total_scale.
      unfold mean. rewrite (proj1 HD). field. lra.
    + now apply Rlt_le, Rdiv_lt_0_compat.
    + right. f_equal. field. lra.
Qed.

(** A set of probability 1 is never missed. *)
Lemma miss_sure_set {size p} m n (inside : nat -> Prop) : is_law size p -> (0 < n)%nat ->
  1 <= chance (expect size p) inside ->
  chance (sample size p m n) (fun ys => forall y, In y ys -> ~ inside y) = 0.
Proof.
  intros Hlaw Hn Hsure. apply (chance_never (sample_is_average m n Hlaw)).
  intros [|y ys] [Hlength Hsupport] Hmissed; simpl in *; [lia|].
  destruct (Hsupport y) as [Hy Hpositive]; auto.
  pose proof (term_le_expect (fun x => indicator (~ inside x)) y Hlaw Hy
    (fun x _ => proj1 (indicator_range _))) as Hterm. cbv beta in Hterm.
  pose proof (chance_not (expect_is_average Hlaw) inside).
  rewrite indicator_true in Hterm by auto. unfold chance in *. lra.
Qed.

(** ** The best hypothesis drawn *)

Definition best_drawn (S : Setting) (ys : list nat) : nat :=
  nth (argmax (length ys) (fun i => - gap S (nth i ys O))) ys O.

Lemma best_drawn_in S {count ys} : is_sample (size S) count ys -> (0 < count)%nat ->
  In (best_drawn S ys) ys /\ (best_drawn S ys < size S)%nat.
Proof.
  intros [<- Hinside] Hcount. enough (In (best_drawn S ys) ys) by auto.
  now apply nth_In, argmax_in.
Qed.

Lemma best_drawn_least S ys y : In y ys -> gap S (best_drawn S ys) <= gap S y.
Proof.
  intros (i & Hi & <-)%(In_nth _ _ O). apply Ropp_le_cancel.
  exact (max_over_ge _ (fun i => - gap S (nth i ys O)) i Hi).
Qed.

Section BestDrawn.
Context {S : Setting} (Hwell : well_formed S) {p : Law} (Hlaw : is_law (size S) p).
Context {count : nat} (Hcount : (0 < count)%nat).
Local Notation avg := (sample (size S) p (m S) count).

Lemma best_drawn_tail g :
  chance avg (fun ys => g <= gap S (best_drawn S ys)) <= miss_chance S p count g.
Proof.
  apply Rle_trans with (chance avg (fun ys => forall y, In y ys -> ~ gap S y < g)).
  - apply (chance_le (sample_is_average _ _ Hlaw)).
    intros ys _ Hlarge y Hy%(best_drawn_least S). lra.
  - unfold miss_chance. set (mass := expect _ _ _).
    destruct (indicator_cases (mass < 1)) as [[_ ->]|[Hsure%Rnot_lt_le ->]].
    + rewrite Rmult_1_l. now apply (miss_any_stages _ _ (fun y => gap S y < g)).
    + rewrite (miss_sure_set _ _ (fun y => gap S y < g)) by assumption. lra.
Qed.

Lemma best_drawn_quantile :
  chance avg (fun ys =>
    quantile S (gap S) (miss_chance S p count) (delta S / 2) < gap S (best_drawn S ys))
  <= delta S / 2.
Proof.
  apply (quantile_bound (sample_is_average _ _ Hlaw)).
  - intros ys Hys%drawn_is_sample. now apply (best_drawn_in S Hys).
  - apply (gap_nonneg Hwell).
  - apply best_drawn_tail.
  - destruct (delta_in_range S Hwell). lra.
Qed.

Lemma best_drawn_mean :
  avg (fun ys => gap S (best_drawn S ys)) <= area S (gap S) (miss_chance S p count).
Proof.
  apply (area_bound (sample_is_average _ _ Hlaw)).
  - intros ys Hys%drawn_is_sample. now apply (best_drawn_in S Hys).
  - apply (gap_nonneg Hwell).
  - apply best_drawn_tail.
Qed.

End BestDrawn.

(** ** The two parts of the gap *)

Section TwoHalves.
Context {S : Setting} (Hwell : well_formed S) {picks : Picks} (Hpicks : decodes S picks).

(** Half of delta goes to the gap of a candidate, and half to how far the pick is behind it. *)
Lemma regret_in_two_halves (candidate : Trial -> nat) covered behind :
  Pr S (fun t => covered < gap S (candidate t)) <= delta S / 2 ->
  Pr S (fun t => gap S (candidate t) + behind < gap S (pick S picks t)) <= delta S / 2 ->
  Pr S (fun t => covered + behind + model_gap S < regret S picks t) <= delta S.
Proof.
  intros Hcovered Hbehind. rewrite (double_var (delta S)).
  eapply Rle_trans; [|apply (Rplus_le_compat _ _ _ _ Hcovered Hbehind)].
  eapply Rle_trans; [|apply (chance_or (E_is_average Hwell))].
  apply (chance_le (E_is_average Hwell)). intros t Ht%(occurring_is_trial Hwell).
  pose proof (regret_le_gap Hwell _ (pick_in_Y Hwell picks t Hpicks Ht)). unfold regret. lra.
Qed.

End TwoHalves.
