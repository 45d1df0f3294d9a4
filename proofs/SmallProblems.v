(** * Evaluating the definitions on small problems

    bridge/comparisons.py writes small problems as lists of numbers, with the values that Python
    gives on them. These tactics confirm such a value from the definitions. They decide one
    comparison of numbers at a time, innermost first, and end with interval arithmetic. *)

From Coq Require Import FunctionalExtensionality.
From Interval Require Import Tactic.
Require Export Statements Trials Embeddings Wasserstein.

Definition vector (entries : list R) (y : nat) : R := nth y entries 0.
Definition matrix (rows : list (list R)) (y : nat) : nat -> R := vector (nth y rows []).

(** ** Arithmetic *)

Fixpoint running_max (size : nat) (f : nat -> R) : R :=
  match size with O | 1%nat => f O | S y => Rmax (running_max y f) (f y) end.

Lemma max_over_is_running_max : max_over = running_max.
Proof.
  extensionality size. extensionality f. unfold max_over.
  induction size as [|y IH]; [reflexivity|]. cbn [argmax running_max].
  destruct y as [|y]; [destruct (Rlt_dec _ _); reflexivity|].
  rewrite <- IH. unfold Rmax. destruct (Rlt_dec _ _), (Rle_dec _ _); lra.
Qed.

Lemma argmax_is size f k :
  (k < size)%nat -> Forall (fun y => y = k \/ f y < f k) (seq 0 size) -> argmax size f = k.
Proof.
  intros Hk Hothers. rewrite Forall_forall in Hothers.
  pose proof (argmax_in size f ltac:(lia)) as Hin.
  destruct (Hothers (argmax size f)) as [|Hless]; [apply in_seq; lia|assumption|].
  pose proof (max_over_ge size f k Hk). unfold max_over in *. lra.
Qed.

(** These need no decision, which interval arithmetic cannot make at a tie. *)
Lemma max_by_absolute_value : Rmax = fun a b => (a + b + Rabs (a - b)) / 2.
Proof.
  extensionality a. extensionality b. unfold Rmax, Rabs.
  destruct (Rle_dec _ _), (Rcase_abs _); lra.
Qed.

Lemma min_by_absolute_value : Rmin = fun a b => (a + b - Rabs (a - b)) / 2.
Proof.
  extensionality a. extensionality b. unfold Rmin, Rabs.
  destruct (Rle_dec _ _), (Rcase_abs _); lra.
Qed.

Lemma least_between xs low high :
  Forall (Rle low) xs -> Exists (fun x => x <= high) xs -> low <= least xs <= high.
Proof.
  rewrite Forall_forall, Exists_exists. intros Hall (x & Hin & Hx). split.
  - apply Hall, least_in. now intros ->.
  - pose proof (least_le xs x Hin). lra.
Qed.

(** Unfold everything but the arithmetic of real numbers, and what needs a decision. *)
Ltac expand :=
  cbv -[Rplus Rminus Rmult Rdiv Ropp Rinv IZR Q2R pow sqrt exp ln Rabs Rmin Rmax Rle Rlt Rlt_dec
        Req_EM_T indicator argmax max_over wasserstein Formula.kernel_sharp lt].

Ltac divide_by_zero :=
  try replace (0 / 2) with 0 by lra; try replace (2 * 0) with 0 by lra;
  repeat match goal with |- context [?x / 0] =>
    replace (x / 0) with 0 by (unfold Rdiv; rewrite Rinv_0; lra) end.

Ltac numerically :=
  lazymatch goal with
  | |- context [exp] => first [interval with (i_prec 53) | apply Rle_refl | lra]
  | _ => first [lra | interval with (i_prec 53)]
  end.

Ltac is_decided term :=
  lazymatch term with
  | context [indicator] => fail | context [Rmax] => fail | context [Rmin] => fail
  | context [Rlt_dec] => fail | _ => idtac
  end.

Ltac prove_condition :=
  lazymatch goal with
  | |- ~ _ < _ => apply Rle_not_lt; numerically
  | |- _ < _ => numerically
  | _ => intuition (discriminate || lia || lra)
  end.

Ltac decide_indicator A :=
  first [rewrite (indicator_true A) by prove_condition
        |rewrite (indicator_false A) by prove_condition].

Ltac decide_less a b :=
  let H := fresh in
  first [assert (H : a < b) by numerically; destruct (Rlt_dec a b) as [_|[]]; [|exact H]
        |assert (H : b <= a) by numerically; destruct (Rlt_dec a b) as [[]%(Rle_not_lt _ _ H)|_]];
  clear H; expand.

(** A comparison that cannot be decided ends the proof, so that no other order is tried. *)
Ltac decide_one :=
  match goal with
  | |- context [Req_EM_T ?a ?b] => destruct (Req_EM_T a b); try lra
  | |- context [indicator ?A] => is_decided A;
    first [decide_indicator A | fail 3 "Cannot decide" A]
  | |- context [Rlt_dec ?a ?b] => is_decided (a, b);
    first [decide_less a b | fail 3 "Cannot compare" a "and" b]
  | |- context [Rmax ?a ?b] => is_decided (a, b);
    first [rewrite (Rmax_left a b) by numerically | rewrite (Rmax_right a b) by numerically
          |fail 3 "Cannot compare" a "and" b]
  | |- context [Rmin ?a ?b] => is_decided (a, b);
    first [rewrite (Rmin_left a b) by numerically | rewrite (Rmin_right a b) by numerically
          |fail 3 "Cannot compare" a "and" b]
  end.

(** Try each hypothesis of a small problem in turn. *)
Ltac some_hypothesis tactic := first [tactic 0%nat | tactic 1%nat | tactic 2%nat].

Ltac settle_argmax :=
  repeat match goal with |- context [argmax ?size ?f] =>
    some_hypothesis ltac:(fun k => rewrite (argmax_is size f k) by
      first [lia | cbn [seq];
        repeat (apply Forall_cons; [first [now left | right; expand; numerically]|]); constructor])
  end.

(** ** The Wasserstein distance between laws on two points, with the discrete cost *)

Definition discrete_cost (x x' : nat) : R := 1 - same x x'.

Lemma wasserstein_on_two_points p q :
  is_law 2 p -> is_law 2 q -> wasserstein 2 discrete_cost p q = Rabs (p O - q O).
Proof.
  intros Hp Hq. apply Rle_antisym.
  - (* Leave the common mass in place, and move the rest. *)
    pose (common := Rmin (p O) (q O)).
    pose (plan := matrix [[common; p O - common]; [q O - common; 1 - p O - q O + common]]).
    destruct Hp as [Hp Hp_total], Hq as [Hq Hq_total]. cbn in Hp_total, Hq_total.
    pose proof (Hp 0 ltac:(lia))%nat. pose proof (Hp 1 ltac:(lia))%nat.
    pose proof (Hq 0 ltac:(lia))%nat. pose proof (Hq 1 ltac:(lia))%nat.
    eapply Rle_trans; [apply (wasserstein_le_coupling 2 _ p q plan)|].
    + intros y x _ _. pose proof (same_range y x). unfold discrete_cost. lra.
    + intros [|[|y]] Hy; try lia; (split; [intros [|[|x]] Hx; try lia|]);
        cbn; unfold common, Rmin; destruct (Rle_dec _ _); lra.
    + cbn. unfold discrete_cost, common, Rmin, Rabs. cbn.
      destruct (Rle_dec _ _), (Rcase_abs _); lra.
  - (* The probability of the first point is the mean of a Lipschitz function. *)
    assert (Hsign : forall sign, -1 <= sign <= 1 ->
      sign * (p O - q O) <= wasserstein 2 discrete_cost p q).
    { intros sign Hsign.
      eapply Rle_trans; [|apply (lipschitz_le_wasserstein 2 _ p q (vector [sign; 0]) Hp Hq)].
      - cbn. lra.
      - intros [|[|y]] [|[|x]] Hy Hx; try lia; unfold discrete_cost; cbn;
          try apply Rabs_le; lra. }
    pose proof (Hsign 1 ltac:(lra)). pose proof (Hsign (-1) ltac:(lra)). apply Rabs_le. lra.
Qed.

(** ** Laws and assumptions *)

Ltac each_hypothesis :=
  repeat match goal with H : (?y < _)%nat |- _ =>
    is_var y; cbn in H; destruct y as [|[|[|y]]]; try (exfalso; lia); clear H end.

Ltac listed_law :=
  split; [intros ? ?; each_hypothesis; expand; numerically|];
  expand; first [lra | field; apply Rgt_not_eq; interval].

Ltac prove_well_formed :=
  split; cbn -[INR sum is_law];
  [ listed_law
  | intros ? Hsample; first [apply (frequencies_is_law Hsample); lia | listed_law]
  | intros ? ?; first [assumption | apply softmax_is_law; lia]
  | first [discriminate | intros ? ? [= <- <-]; split; [lia|split; [listed_law|reflexivity]]]
  | lia | lia | lra
  | intros [|[|[|[|?]]]] [|[|[|[|?]]]]; expand; lra ].

Ltac prove_assumption :=
  lazymatch goal with
  | |- KERNEL ?S => apply (inner_product_is_kernel _ (d S) (alpha S)); prove_assumption
  | |- ~ UNBIASED _ =>
    intros [[[_ Hsame]|[Hfresh _]] _];
    [apply (f_equal (fun p => p O)) in Hsame; revert Hsame; expand; lra | inversion Hfresh]
  | |- _ /\ _ => split; prove_assumption
  | |- _ \/ _ => first [left; prove_assumption | right; prove_assumption]
  | |- exists _, _ => eexists; first [split; [|reflexivity]; lra | prove_assumption]
  | |- _ = _ => reflexivity
  | |- forall _, _ =>
    intros; first [reflexivity | each_hypothesis; expand; try apply Rabs_le; lra]
  | |- (_ < _)%nat => cbn; lia
  | |- (_ <= _)%nat => cbn; lia
  | |- _ < _ => cbn; lra
  | |- _ <= _ => cbn; lra
  | _ => red; prove_assumption
  end.

(** ** Picks *)

(** A rule that looks its pick up by the independent candidates and the references. *)
Definition listed (picks : list (list nat * nat)) (t : Trial) : nat :=
  let is_this '(drawn, _) :=
    if list_eq_dec Nat.eq_dec drawn (extra t ++ references t) then true else false in
  match find is_this picks with Some (_, y) => y | None => O end.

Ltac each_sample H :=
  let Hlength := fresh in
  let Hin := fresh in
  destruct H as [Hlength Hin]; rewrite <- Forall_forall in Hin; cbn in Hlength;
  repeat match goal with
  | H : Forall _ (_ :: _) |- _ => apply Forall_cons_iff in H as [? H]
  | H : Forall _ ?ys |- _ => is_var ys; destruct ys; try discriminate Hlength
  end.

Ltac prove_decodes :=
  intros [D cs ys] (_ & Hextra & Hreferences); cbn [extra references] in *;
  each_sample Hextra; each_sample Hreferences; each_hypothesis;
  (split; (split; [expand; lia|]); intros x Hx; cbn in Hx;
    (destruct x as [|[|[|x]]]; first [exfalso; lia | expand; lra])).

(** ** Confirming a value *)

Ltac evaluate :=
  expand; settle_argmax; try rewrite max_over_is_running_max; expand;
  repeat (rewrite wasserstein_on_two_points by listed_law); divide_by_zero; repeat decide_one.

Ltac confirm := evaluate; numerically.

(** Replace a term by an unknown number within narrow limits. *)
Ltac enclose term :=
  let H := fresh in
  interval_intro term with (i_prec 60) as H; revert H; generalize term; intros ? H.

(** Evaluate a term that occurs many times only once. *)
Ltac evaluate_once term :=
  let H := fresh in
  eassert (H : term = _) by (evaluate; reflexivity);
  rewrite !H; clear H.

Ltac enclose_value term :=
  let H := fresh in
  eassert (H : term = _)
    by (expand; settle_argmax; try rewrite min_by_absolute_value; evaluate; reflexivity);
  lazymatch type of H with _ = ?value => rewrite !H; clear H; enclose value end.

(** The examples are too small for Python to stop the ranked sum early, so take all of it. *)
Definition whole_ranked_sum (S : Setting) (g : R) : R := sum (size S) (ranked_share S g).

Lemma ranked_tail_le_whole_sum S g : ranked_tail S g <= whole_ranked_sum S g.
Proof. apply least_le. now left. Qed.

Lemma ranked_gap_le S limit : well_formed S ->
  quantile S (regret_of S) (whole_ranked_sum S) (delta S) <= limit -> ranked_gap S <= limit.
Proof.
  intros Hwell. apply Rle_trans, max_over_le; [apply (Y_inhabited Hwell)|]. intros y Hy.
  eapply Rle_trans; [|apply (max_over_ge _ _ y Hy)].
  apply Rmult_le_compat_r; [now apply regret_nonneg|]. apply indicator_le.
  pose proof (ranked_tail_le_whole_sum S (regret_of S y)). lra.
Qed.

Lemma mean_ranked_gap_le S limit : well_formed S ->
  area S (regret_of S) (whole_ranked_sum S) <= limit -> mean_ranked_gap S <= limit.
Proof.
  intros Hwell. apply Rle_trans, sum_le. intros y Hy. apply Rmult_le_compat_l.
  - apply Rge_le, Rge_minus, Rle_ge, max_over_le; [apply (Y_inhabited Hwell)|]. intros x _.
    pose proof (regret_nonneg Hwell y Hy).
    destruct (indicator_cases (precedes (regret_of S) x y)) as [[[|[]] ->]|[_ ->]]; lra.
  - eapply Rle_trans; [apply Rmin_r|apply ranked_tail_le_whole_sum].
Qed.

(** The same as [confirm], for a quantile or an area, whose tail is read at each level. *)
Ltac confirm_from_tail is_well_formed :=
  lazymatch goal with
  | |- ranked_gap _ <= _ => apply (ranked_gap_le _ _ is_well_formed)
  | |- mean_ranked_gap _ <= _ => apply (mean_ranked_gap_le _ _ is_well_formed)
  | |- ranked_tail _ _ <= _ => apply (Rle_trans _ _ _ (ranked_tail_le_whole_sum _ _))
  | _ => cbv [coverage_gap mean_coverage_gap candidate_gap tail_gap]
  end;
  cbv [quantile area whole_ranked_sum ranked_share miss_chance expect];
  lazymatch goal with |- context [size ?S] =>
    let count := eval cbv in (size S) in change (size S) with count end;
  try rewrite max_over_is_running_max; cbv [sum running_max precedes];
  repeat match goal with
  | |- context [gap ?S ?y] => evaluate_once (gap S y)
  | |- context [regret_of ?S ?y] => evaluate_once (regret_of S y)
  end;
  repeat match goal with
  | |- context [indicator (?a <= ?b)] => decide_indicator (a <= b)
  | |- context [indicator (?A \/ ?B)] => decide_indicator (A \/ B)
  end;
  rewrite ?Rmult_0_r, ?Rmult_0_l, ?Rplus_0_r, ?Rplus_0_l;
  repeat match goal with
  | |- context [P_z ?S ?z] => enclose_value (P_z S z)
  | |- context [upset ?S ?y ?z] => enclose_value (upset S y z)
  end;
  try rewrite min_by_absolute_value; confirm.

(** The grid of shifts is too long to compare its values in pairs. So each is compared with the
    limits, once the conditions that do not depend on the shift are decided. *)
Ltac confirm_kernel_sharp :=
  unfold Formula.kernel_sharp;
  lazymatch goal with |- ?low <= Rmin ?plain (least ?values) <= ?high =>
    enough (high <= plain /\ low <= least values <= high) by (rewrite Rmin_right; lra)
  end;
  split; [confirm|];
  remember Formula.shifts as grid eqn:Hgrid; generalize least, least_between; intros ? Hbetween;
  generalize (@map R R), (@Forall_map R R), (@Exists_map R R); intros ? Hall Hsome;
  expand; divide_by_zero; repeat decide_one;
  repeat match goal with
  | |- context [?a / ?b] => enclose (a / b)
  | |- context [sqrt ?a] => enclose (sqrt a)
  end;
  rewrite max_by_absolute_value, Hgrid;
  apply Hbetween;
  [ apply Hall; repeat (apply Forall_cons; [interval with (i_prec 53)|]); apply Forall_nil
  | apply Hsome;
    repeat first [apply Exists_cons_hd; interval with (i_prec 53) | apply Exists_cons_tl] ].

Ltac prove_not_vacuous is_well_formed are_decoded mean_regret :=
  eexists _, _; split; [|split; [exact are_decoded|pose proof mean_regret; lra]];
  split; [exact is_well_formed|split; [reflexivity|cbn [meets assumes app fold_right]]];
  repeat (split; [prove_assumption|]); exact I.

Ltac confirm_certified :=
  right; split; [lra|]; intros rival Hrival Hdiffers; cbn in Hrival;
  repeat (destruct rival as [|rival]; [first [now elim Hdiffers | confirm]|try (exfalso; lia)]).

(** Some rival among the first four is not ruled out. *)
Ltac confirm_not_certified :=
  intros [Htrivial|[_ Hall]]; [lra|];
  let attempt rival :=
    specialize (Hall rival ltac:(cbn; lia) ltac:(discriminate));
    revert Hall; apply Rlt_not_le; confirm in
  first [some_hypothesis attempt | attempt 3%nat].
