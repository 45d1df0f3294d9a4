(** * The Wasserstein distance

    The distance is the infimum of the mean cost over all couplings. So each coupling bounds it from
    above, and each function that is Lipschitz for the cost bounds it from below. The second fact is
    the easy half of Kantorovich duality, and the only half that the paper's Lemma 3 needs. *)

Require Export Laws.

Lemma infimum_is_greatest_lower_bound (X : R -> Prop) floor :
  (exists x, X x) -> (forall x, X x -> floor <= x) ->
  floor <= infimum X /\ forall x, X x -> infimum X <= x.
Proof.
  intros [member Hmember] Hfloor.
  assert (Hceiling : is_upper_bound (fun x => X (- x)) (- floor)).
  { intros x Hx. apply Hfloor in Hx. lra. }
  unfold infimum. destruct (ClassicalDescription.excluded_middle_informative _) as [Hset | Hnot].
  - destruct (completeness _ _ _) as [supremum [Hupper Hleast]]. simpl. split.
    + apply Hleast in Hceiling. lra.
    + intros x Hx. enough (- x <= supremum) by lra. apply Hupper. now rewrite Ropp_involutive.
  - exfalso. apply Hnot. split.
    + now exists (- floor).
    + exists (- member). now rewrite Ropp_involutive.
Qed.

Definition transport_cost (size : nat) (cost plan : nat -> nat -> R) : R :=
  sum size (fun y => expect size (plan y) (cost y)).
Definition is_lipschitz (size : nat) (cost : nat -> nat -> R) (f : nat -> R) : Prop :=
  forall y x, (y < size)%nat -> (x < size)%nat -> f y - f x <= cost y x.
Definition is_nonnegative_cost (size : nat) (cost : nat -> nat -> R) : Prop :=
  forall y x, (y < size)%nat -> (x < size)%nat -> 0 <= cost y x.

Lemma independent_coupling size p q :
  is_law size p -> is_law size q -> is_coupling size p q (fun y x => p y * q x).
Proof.
  intros [Hp Hp_total] [Hq Hq_total] y Hy. repeat split.
  - intros x Hx. apply Rmult_le_pos; auto.
  - rewrite sum_scale, Hq_total. ring.
  - rewrite sum_scale_right, Hp_total. ring.
Qed.

Lemma lipschitz_le_transport_cost size cost p q plan f :
  is_coupling size p q plan -> is_lipschitz size cost f ->
  expect size p f - expect size q f <= transport_cost size cost plan.
Proof.
  intros Hplan Hf.
  assert (Hrows : expect size p f = sum size (fun y => sum size (fun x => plan y x * f y))).
  { apply sum_ext. intros y Hy. rewrite sum_scale_right. f_equal. symmetry. now apply Hplan. }
  assert (Hcolumns : expect size q f = sum size (fun y => sum size (fun x => plan y x * f x))).
  { rewrite sum_swap. apply sum_ext. intros x Hx.
    rewrite sum_scale_right. f_equal. symmetry. now apply Hplan. }
  rewrite Hrows, Hcolumns, <- sum_minus. apply sum_le. intros y Hy.
  rewrite <- sum_minus. apply sum_le. intros x Hx.
  rewrite <- Rmult_minus_distr_l. apply Rmult_le_compat_l; [now apply Hplan | now apply Hf].
Qed.

Lemma lipschitz_le_wasserstein size cost p q f :
  is_law size p -> is_law size q -> is_lipschitz size cost f ->
  expect size p f - expect size q f <= wasserstein size cost p q.
Proof.
  intros Hp Hq Hf. apply infimum_is_greatest_lower_bound.
  - eexists _, _. split; [now apply independent_coupling | reflexivity].
  - intros c (plan & Hplan & ->). now apply lipschitz_le_transport_cost.
Qed.

Local Lemma zero_is_lipschitz size cost :
  is_nonnegative_cost size cost -> is_lipschitz size cost (fun _ => 0).
Proof. intros Hcost y x Hy Hx. specialize (Hcost y x Hy Hx). lra. Qed.

Lemma wasserstein_nonneg size cost p q :
  is_law size p -> is_law size q -> is_nonnegative_cost size cost ->
  0 <= wasserstein size cost p q.
Proof.
  intros Hp Hq Hcost.
  pose proof (lipschitz_le_wasserstein _ _ _ _ _ Hp Hq (zero_is_lipschitz _ _ Hcost)) as Hbound.
  rewrite (average_const (expect_is_average Hp)), (average_const (expect_is_average Hq)) in Hbound.
  lra.
Qed.

Lemma wasserstein_le_coupling size cost p q plan :
  is_nonnegative_cost size cost -> is_coupling size p q plan ->
  wasserstein size cost p q <= transport_cost size cost plan.
Proof.
  intros Hcost Hplan.
  apply infimum_is_greatest_lower_bound
    with (floor := expect size p (fun _ => 0) - expect size q (fun _ => 0)).
  - now exists (transport_cost size cost plan), plan.
  - intros c (other & Hother & ->).
    now apply lipschitz_le_transport_cost, zero_is_lipschitz.
  - now exists plan.
Qed.
