(** * From a bound on a tail to bounds on a quantile and on the mean

    A random hypothesis has a nonnegative level, such as its gap or its regret. Y is finite, so the
    level takes finitely many values. It exceeds the [quantile] only by reaching the next of these
    values, where the tail is small. It is also the sum of the steps between the values that it
    reaches, so its mean is at most the [area] under the tail. *)

From Coq Require Import Classical.
Require Export Averages.

(** ** The order of levels, with ties broken by place *)

Lemma precedes_irreflexive level z : ~ precedes level z z.
Proof. intros [Hless|[_ Hless]]; [lra | lia]. Qed.

Lemma precedes_transitive level x y z :
  precedes level x y -> precedes level y z -> precedes level x z.
Proof. intros [?|[? ?]] [?|[? ?]]; [left; lra .. | right; split; [lra | lia]]. Qed.

Lemma same_or_later level y z : ~ precedes level y z -> y = z \/ precedes level z y.
Proof.
  unfold precedes. destruct (Rtotal_order (level y) (level z)) as [?|[->|?]]; [tauto| |tauto].
  destruct (Nat.lt_total y z) as [?|[?|?]]; tauto.
Qed.

(** Among the hypotheses with a property, one comes first in the order of their levels. *)
Lemma first_by_level size level (property : nat -> Prop) :
  (forall y, (y < size)%nat -> ~ property y) \/
  exists y, (y < size)%nat /\ property y /\
    forall x, (x < size)%nat -> property x -> ~ precedes level x y.
Proof.
  unfold precedes. induction size as [|last IH]; [left; intros; lia|].
  assert (Hcases : forall x, (x < S last)%nat -> (x < last)%nat \/ x = last) by (intros; lia).
  destruct IH as [Hnone|(y & Hy & Hproperty & Hfirst)].
  - destruct (classic (property last)) as [Hlast|Hlast].
    + right. exists last. repeat split; auto. intros x [Hx| ->]%Hcases Hpx.
      * now destruct (Hnone x).
      * intros [?|[_ ?]]; [lra|lia].
    + left. intros x [Hx| ->]%Hcases; auto.
  - right. destruct (classic (property last /\ level last < level y)) as [[Hlast Hlower]|Hlast].
    + exists last. repeat split; auto. intros x [Hx| ->]%Hcases Hpx.
      * intros Hbefore. apply (Hfirst x Hx Hpx). left. destruct Hbefore as [?|[? _]]; lra.
      * intros [?|[_ ?]]; [lra|lia].
    + exists y. repeat split; auto. intros x [Hx| ->]%Hcases Hpx; auto.
      intros [?|[_ ?]]; [tauto|lia].
Qed.

(** ** The steps between levels *)

Section Steps.
Variables (size : nat) (level : nat -> R).
Hypothesis Hlevel : forall y, (y < size)%nat -> 0 <= level y.

(** How far the level of y is above that of the hypothesis before it, or above 0 if y is first. *)
Definition level_step (y : nat) : R :=
  level y - max_over size (fun x => indicator (precedes level x y) * level x).

Lemma level_step_cases y : (y < size)%nat ->
  level_step y = level y \/
  exists x, (x < size)%nat /\ precedes level x y /\ level_step y = level y - level x.
Proof.
  intros Hy. unfold level_step, max_over. set (x := argmax _ _).
  destruct (indicator_cases (precedes level x y)) as [[Hbefore ->]|[_ ->]]; [right|left; lra].
  exists x. repeat split; [apply argmax_in; lia|assumption|lra].
Qed.

Lemma level_step_nonneg y : (y < size)%nat -> 0 <= level_step y.
Proof.
  intros Hy. destruct (level_step_cases y Hy) as [->|(x & _ & [?|[? _]] & ->)]; auto; lra.
Qed.

(** The steps up to z add up to at least its level. *)
Lemma level_le_steps z : (z < size)%nat ->
  level z <= sum size (fun y => level_step y * indicator (~ precedes level z y)).
Proof.
  set (term z y := level_step y * indicator (~ precedes level z y)).
  (* Consider the first hypothesis for which this fails. *)
  destruct (first_by_level size level (fun z => sum size (term z) < level z))
    as [Hnone|(first & Hfirst & Hfails & Hearlier)]; [intros Hz; now apply Rnot_lt_le, Hnone|].
  exfalso. assert (Hown : term first first = level_step first).
  { unfold term. rewrite indicator_true; [lra|apply precedes_irreflexive]. }
  destruct (level_step_cases first Hfirst) as [Hstep|(x & Hx & Hbefore & Hstep)].
  - enough (term first first <= sum size (term first)) by lra.
    apply term_le_sum; auto. intros y Hy.
    apply Rmult_le_pos; [now apply level_step_nonneg|apply indicator_range].
  - (* It holds for the hypothesis x just before, and one more step is added. *)
    apply (Hearlier x Hx); auto.
    enough (sum size (term x) + level_step first <= sum size (term first)) by lra.
    rewrite <- (sum_same size first level_step), <- sum_plus by assumption.
    apply sum_le. intros y Hy. destruct (Nat.eq_dec first y) as [<-|Hother].
    + rewrite same_refl, Hown. unfold term. rewrite indicator_false by tauto. lra.
    + rewrite same_other, Rmult_0_l, Rplus_0_r by assumption.
      apply Rmult_le_compat_l; [now apply level_step_nonneg|]. apply indicator_le.
      intros Hnot Hafter. exact (Hnot (precedes_transitive _ _ _ _ Hbefore Hafter)).
Qed.

End Steps.

(** ** The quantile and the mean *)

Section RandomHypothesis.
Context {A : Type} {possible : A -> Prop} {avg : (A -> R) -> R} (H : is_average possible avg).
Variables (S : Setting) (level : nat -> R) (tail : R -> R) (chosen : A -> nat).
Hypothesis Hchosen : forall a, possible a -> (chosen a < size S)%nat.
Hypothesis Hlevel : forall y, (y < size S)%nat -> 0 <= level y.
Hypothesis Htail : forall g, chance avg (fun a => g <= level (chosen a)) <= tail g.
Local Set Default Proof Using "All".

Lemma quantile_bound allowed : 0 <= allowed ->
  chance avg (fun a => quantile S level tail allowed < level (chosen a)) <= allowed.
Proof.
  intros Hallowed.
  destruct (first_by_level (size S) level (fun y => quantile S level tail allowed < level y))
    as [Hnone|(next & Hnext & Habove & Hfirst)].
  - rewrite (chance_never H); auto.
  - apply Rle_trans with (tail (level next)).
    + eapply Rle_trans; [|apply Htail]. apply (chance_le H). intros a Ha Hexceeds.
      apply Rnot_lt_le. intros Hlower. apply (Hfirst (chosen a)); auto. now left.
    + (* If the tail were larger there, the quantile would be at least that level. *)
      apply Rnot_lt_le. intros Hlarge. apply (Rlt_not_le _ _ Habove).
      eapply Rle_trans; [|apply max_over_ge, Hnext]. cbv beta. rewrite indicator_true; lra.
Qed.

Lemma area_bound : avg (fun a => level (chosen a)) <= area S level tail.
Proof.
  pose proof (level_step_nonneg _ _ Hlevel) as Hstep.
  apply Rle_trans with (avg (fun a => sum (size S) (fun y =>
    level_step (size S) level y * indicator (level y <= level (chosen a))))).
  - apply (average_le H). intros a Ha.
    eapply Rle_trans; [apply (level_le_steps _ _ Hlevel); auto|].
    apply sum_le. intros y Hy. apply Rmult_le_compat_l; auto.
    apply indicator_le. unfold precedes. intros Hnot. apply Rnot_lt_le. tauto.
  - rewrite (average_sum H). apply sum_le. intros y Hy. rewrite (average_scale H).
    apply Rmult_le_compat_l; [now apply Hstep|apply Htail].
Qed.

End RandomHypothesis.
