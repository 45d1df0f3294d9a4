(** * Averages

    Every expectation in this project is linear, monotone and fixes constants. The usual
    inequalities follow from that alone, so they are proved once. *)

Require Export Sums.

(** [possible] holds for all outcomes that have a positive chance. *)
Record is_average {A} (possible : A -> Prop) (avg : (A -> R) -> R) : Prop := {
  average_le : forall f g, (forall a, possible a -> f a <= g a) -> avg f <= avg g;
  average_plus : forall f g, avg (fun a => f a + g a) = avg f + avg g;
  average_scale : forall c f, avg (fun a => c * f a) = c * avg f;
  average_const : forall c, avg (fun _ => c) = c
}.
Arguments average_le {A possible avg}.
Arguments average_plus {A possible avg}.
Arguments average_scale {A possible avg}.
Arguments average_const {A possible avg}.

Definition chance {A} (avg : (A -> R) -> R) (event : A -> Prop) : R :=
  avg (fun a => indicator (event a)).

Section OneAverage.
Context {A : Type} {possible : A -> Prop} {avg : (A -> R) -> R} (H : is_average possible avg).
Local Set Default Proof Using "H".

Lemma average_ext f g : (forall a, possible a -> f a = g a) -> avg f = avg g.
Proof.
  intros Heq. apply Rle_antisym; apply (average_le H); intros a Ha; rewrite Heq by exact Ha; lra.
Qed.

Lemma average_minus f g : avg (fun a => f a - g a) = avg f - avg g.
Proof.
  rewrite (average_ext _ (fun a => f a + -1 * g a)) by (intros; ring).
  rewrite (average_plus H), (average_scale H). ring.
Qed.

Lemma average_scale_right c f : avg (fun a => f a * c) = avg f * c.
Proof. rewrite Rmult_comm, <- (average_scale H). apply average_ext. intros. ring. Qed.

Lemma average_sum count (f : nat -> A -> R) :
  avg (fun a => sum count (fun i => f i a)) = sum count (fun i => avg (f i)).
Proof.
  induction count as [|count IH]; simpl.
  - apply (average_const H).
  - now rewrite (average_plus H), IH.
Qed.

Lemma average_at_most f c : (forall a, possible a -> f a <= c) -> avg f <= c.
Proof. intros Hle. rewrite <- (average_const H c). now apply (average_le H). Qed.

Lemma average_at_least f c : (forall a, possible a -> c <= f a) -> c <= avg f.
Proof. intros Hle. rewrite <- (average_const H c). now apply (average_le H). Qed.

Lemma average_abs f : Rabs (avg f) <= avg (fun a => Rabs (f a)).
Proof.
  apply Rabs_le. split.
  - enough (-1 * avg f <= avg (fun a => Rabs (f a))) by lra.
    rewrite <- (average_scale H). apply (average_le H). intros a _. split_Rabs; lra.
  - apply (average_le H). intros a _. apply Rle_abs.
Qed.

(** Jensen's inequality, for a function that lies above a line through its value at the mean. *)
Lemma jensen_tangent (phi : R -> R) slope f :
  (forall x, phi (avg f) + slope * (x - avg f) <= phi x) ->
  phi (avg f) <= avg (fun a => phi (f a)).
Proof.
  intros Habove. eapply Rle_trans; [|apply (average_le H); intros a _; apply Habove].
  rewrite (average_plus H), (average_scale H), average_minus, !(average_const H). lra.
Qed.

Lemma jensen_square f : avg f ^ 2 <= avg (fun a => f a ^ 2).
Proof.
  apply (jensen_tangent (fun x => x ^ 2) (2 * avg f)). intros x.
  pose proof (pow2_ge_0 (x - avg f)). lra.
Qed.

Lemma jensen_sqrt f :
  (forall a, possible a -> 0 <= f a) -> avg (fun a => sqrt (f a)) <= sqrt (avg f).
Proof.
  intros Hf. rewrite <- (sqrt_pow2 (avg _)) by (apply average_at_least; intros; apply sqrt_pos).
  apply sqrt_le_1_alt. eapply Rle_trans; [apply jensen_square|].
  right. apply average_ext. intros a Ha. now apply pow2_sqrt, Hf.
Qed.

Lemma jensen_exp f : exp (avg f) <= avg (fun a => exp (f a)).
Proof.
  apply (jensen_tangent exp (exp (avg f))). intros x.
  replace (exp x) with (exp (avg f) * exp (x - avg f)) by (rewrite <- exp_plus; f_equal; ring).
  pose proof (exp_ineq1_le (x - avg f)). pose proof (exp_pos (avg f)). nra.
Qed.

Lemma chance_range event : 0 <= chance avg event <= 1.
Proof. split; [apply average_at_least|apply average_at_most]; intros; apply indicator_range. Qed.

Lemma chance_le (first second : A -> Prop) :
  (forall a, possible a -> first a -> second a) -> chance avg first <= chance avg second.
Proof. intros Himplies. apply (average_le H). intros a Ha. now apply indicator_le, Himplies. Qed.

Lemma chance_never (event : A -> Prop) :
  (forall a, possible a -> ~ event a) -> chance avg event = 0.
Proof.
  intros Hnever. rewrite <- (average_const H 0). apply average_ext. auto using indicator_false.
Qed.

Lemma chance_always (event : A -> Prop) : (forall a, possible a -> event a) -> chance avg event = 1.
Proof.
  intros Halways. rewrite <- (average_const H 1). apply average_ext. auto using indicator_true.
Qed.

Lemma chance_not (event : A -> Prop) : chance avg (fun a => ~ event a) = 1 - chance avg event.
Proof.
  unfold chance. rewrite <- (average_const H 1), <- average_minus. apply average_ext. intros a _.
  destruct (indicator_cases (event a)) as [[Hyes ->]|[Hno ->]].
  - rewrite indicator_false by tauto. ring.
  - rewrite indicator_true by tauto. ring.
Qed.

Lemma chance_or (first second : A -> Prop) :
  chance avg (fun a => first a \/ second a) <= chance avg first + chance avg second.
Proof.
  unfold chance. rewrite <- (average_plus H). apply (average_le H). intros a _.
  pose proof (indicator_range (first a)). pose proof (indicator_range (second a)).
  destruct (indicator_cases (first a \/ second a)) as [[[Hyes|Hyes] ->]|[_ ->]];
    try apply indicator_true in Hyes; lra.
Qed.

Lemma union_bound count (event : nat -> A -> Prop) :
  chance avg (fun a => exists i, (i < count)%nat /\ event i a) <=
  sum count (fun i => chance avg (event i)).
Proof.
  unfold chance. rewrite <- average_sum. apply (average_le H). intros a _.
  edestruct indicator_cases as [[Hsome ->]|[_ ->]].
  - destruct Hsome as (i & Hi & Hevent). rewrite <- (indicator_true _ Hevent).
    apply (term_le_sum count (fun i => indicator (event i a)) i Hi). intros. apply indicator_range.
  - apply sum_nonneg. intros. apply indicator_range.
Qed.

Lemma markov f c :
  0 < c -> (forall a, possible a -> 0 <= f a) -> chance avg (fun a => c <= f a) <= avg f / c.
Proof.
  intros Hc Hf. apply Rmult_le_reg_r with c; [exact Hc|].
  replace (avg f / c * c) with (avg f) by (field; lra).
  unfold chance. rewrite <- average_scale_right. apply (average_le H). intros a Ha.
  specialize (Hf a Ha). destruct (indicator_cases (c <= f a)) as [[Hyes ->]|[_ ->]]; lra.
Qed.

Lemma chernoff_bound f c lambda :
  0 <= lambda ->
  chance avg (fun a => c <= f a) <= exp (- lambda * c) * avg (fun a => exp (lambda * f a)).
Proof.
  intros Hlambda. rewrite <- (average_scale H). apply (average_le H). intros a _.
  rewrite <- exp_plus. destruct (indicator_cases (c <= f a)) as [[Hyes ->]|[_ ->]].
  - rewrite <- exp_0. apply exp_le. nra.
  - left. apply exp_pos.
Qed.

End OneAverage.

(** An average of averages is an average over pairs of outcomes. *)
Lemma average_bind {A B C} (first : A -> Prop) (second : A -> B -> Prop) (possible : C -> Prop)
    outer inner (pair : A -> B -> C) :
  is_average first outer -> (forall a, first a -> is_average (second a) (inner a)) ->
  (forall a b, first a -> second a b -> possible (pair a b)) ->
  is_average possible (fun f => outer (fun a => inner a (fun b => f (pair a b)))).
Proof.
  intros Houter Hinner Hpair. split.
  - intros f g Hle. apply (average_le Houter). intros a Ha. apply (average_le (Hinner a Ha)). auto.
  - intros f g. rewrite <- (average_plus Houter). apply (average_ext Houter). intros a Ha.
    apply (average_plus (Hinner a Ha)).
  - intros c f. rewrite <- (average_scale Houter). apply (average_ext Houter). intros a Ha.
    apply (average_scale (Hinner a Ha)).
  - intros c. rewrite <- (average_const Houter c) at 1. apply (average_ext Houter). intros a Ha.
    apply (average_const (Hinner a Ha)).
Qed.

Lemma mean_is_average {A} (xs : list A) : xs <> [] -> is_average (fun x => In x xs) (mean xs).
Proof.
  intros Hxs. assert (Hlength : 0 < INR (length xs)).
  { apply lt_0_INR. destruct xs; [easy|simpl; lia]. }
  unfold mean. split.
  - intros f g Hle. apply Rmult_le_compat_r; [now left; apply Rinv_0_lt_compat|now apply total_le].
  - intros f g. rewrite total_plus. lra.
  - intros c f. rewrite total_scale. lra.
  - intros c. rewrite total_const. field. lra.
Qed.

Definition in_support (size : nat) (p : Law) (y : nat) : Prop := (y < size)%nat /\ 0 < p y.

(** These three facts hold for any weights p, which need not form a law. *)
Lemma expect_pointwise size p f g :
  (forall y, (y < size)%nat -> f y = g y) -> expect size p f = expect size p g.
Proof. intros Heq. apply sum_ext. intros y Hy. now rewrite Heq. Qed.

Lemma expect_times size p c f : expect size p (fun y => c * f y) = c * expect size p f.
Proof. unfold expect. rewrite <- sum_scale. apply sum_ext. intros. ring. Qed.

Lemma expect_exchange size p size' q (f : nat -> nat -> R) :
  expect size p (fun x => expect size' q (f x)) =
  expect size' q (fun y => expect size p (fun x => f x y)).
Proof.
  unfold expect at 1. erewrite sum_ext by (intros; symmetry; apply expect_times).
  unfold expect. rewrite sum_swap. apply sum_ext. intros y _.
  rewrite <- sum_scale. apply sum_ext. intros. ring.
Qed.

Lemma expect_is_average {size p} : is_law size p -> is_average (in_support size p) (expect size p).
Proof.
  intros [Hnonneg Htotal]. split.
  - intros f g Hle. apply sum_le. intros y Hy. destruct (Hnonneg y Hy) as [Hpositive| <-]; [|lra].
    apply Rmult_le_compat_l; [lra|now apply Hle].
  - intros f g. unfold expect. rewrite <- sum_plus. apply sum_ext. intros. ring.
  - apply expect_times.
  - intros c. unfold expect. rewrite sum_scale_right, Htotal. ring.
Qed.

Lemma law_has_outcomes {size p} : is_law size p -> (0 < size)%nat.
Proof. intros [_ Htotal]. destruct size; [simpl in Htotal; lra|lia]. Qed.

Lemma law_range {size p} y : is_law size p -> (y < size)%nat -> 0 <= p y <= 1.
Proof. intros [Hnonneg <-] Hy. split; [auto|now apply term_le_sum]. Qed.
