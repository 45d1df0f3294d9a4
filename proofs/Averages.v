(** * Averages

    Every expectation in this project is linear and monotone, and fixes constants. The inequalities
    of Jensen, Markov and Chernoff and the union bound follow from that alone, so they are proved
    once. The chance of an event is the average of its indicator. *)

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

(** ** Jensen's inequality *)

(** The general form, for a function that lies above a line through its value at the mean. *)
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
  pose proof (exp_above_its_tangent (avg f) x). lra.
Qed.

Lemma mean_exp_positive W : 0 < avg (fun a => exp (W a)).
Proof. eapply Rlt_le_trans; [apply exp_pos | apply jensen_exp]. Qed.

(** ** Chances and union bounds *)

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

(** The union bound, for cases that cover an event. *)
Lemma chance_le_cases count bound (case : nat -> A -> Prop) (event : A -> Prop) :
  (forall a, possible a -> event a -> exists i, (i < count)%nat /\ case i a) ->
  (forall i, (i < count)%nat -> chance avg (case i) <= bound i) ->
  chance avg event <= sum count bound.
Proof.
  intros Hcover Hbound. eapply Rle_trans; [apply chance_le, Hcover|].
  eapply Rle_trans; [apply union_bound | now apply sum_le].
Qed.

(** A condition that is not random comes out of a chance as its indicator. *)
Lemma chance_given_fact (fact : Prop) (event : A -> Prop) bound :
  (fact -> chance avg event <= bound) ->
  chance avg (fun a => fact /\ event a) <= indicator fact * bound.
Proof.
  intros Hbound. destruct (indicator_cases fact) as [[Hfact ->]|[Hfact ->]].
  - rewrite Rmult_1_l. eapply Rle_trans; [apply chance_le | now apply Hbound]. tauto.
  - rewrite chance_never; [lra | tauto].
Qed.

Lemma union_over_list {B} (items : list B) (event : B -> A -> Prop) c :
  (forall b, In b items -> chance avg (event b) <= c) ->
  chance avg (fun a => exists b, In b items /\ event b a) <= INR (length items) * c.
Proof.
  induction items as [|first rest IH]; intros Heach.
  - rewrite chance_never; [simpl; lra | now intros a _ (b & [] & _)].
  - apply Rle_trans
      with (chance avg (fun a => event first a \/ exists b, In b rest /\ event b a)).
    + apply chance_le. intros a _ (b & [-> | Hin] & Hevent); eauto.
    + apply (Rle_trans _ _ _ (chance_or _ _)). cbn [length]. rewrite S_INR.
      specialize (IH (fun b Hin => Heach b (or_intror Hin))).
      specialize (Heach first (or_introl eq_refl)). lra.
Qed.

(** The rivals of an anchor are the other count - 1 indices. *)
Lemma union_over_rivals count anchor (event : nat -> A -> Prop) c : (anchor < count)%nat ->
  (forall i, (i < count)%nat -> i <> anchor -> chance avg (event i) <= c) ->
  chance avg (fun a => exists i, (i < count)%nat /\ i <> anchor /\ event i a) <=
  INR (count - 1) * c.
Proof.
  intros Hanchor Heach. apply (Rle_trans _ _ _ (union_bound _ _)).
  apply Rle_trans with (sum count (fun i => c - same anchor i * c)).
  - apply sum_le; intros i Hi. destruct (Nat.eq_dec i anchor) as [-> | Hrival].
    + rewrite same_refl, chance_never by tauto. lra.
    + rewrite same_other, Rmult_0_l, Rminus_0_r by congruence.
      apply Rle_trans with (2 := Heach i Hi Hrival), chance_le. tauto.
  - rewrite sum_minus, sum_const, (sum_same count anchor (fun _ => c)), minus_INR by lia.
    simpl. lra.
Qed.

(** ** The inequalities of Markov and Chernoff *)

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

(** ** Mean squares *)

(** Rewrites the first average in the goal as that of [g], and then expands it by linearity. *)
Ltac expand_average H g :=
  rewrite (average_ext H _ g) by (intros; cbv beta; ring);
  rewrite ?(average_plus H), ?(average_scale H), ?(average_const H).

Section MeanSquares.
Context {A : Type} {possible : A -> Prop} {avg : (A -> R) -> R} (H : is_average possible avg).
Local Set Default Proof Using "H".

Lemma mean_square_nonneg f : 0 <= avg (fun a => f a ^ 2).
Proof. apply (average_at_least H). intros. apply pow2_ge_0. Qed.

Lemma shifted_mean_square c f :
  avg f = 0 -> avg (fun a => (c + f a) ^ 2) = c ^ 2 + avg (fun a => f a ^ 2).
Proof.
  intros Hcentred. expand_average H (fun a => c ^ 2 + 2 * c * f a + f a ^ 2).
  rewrite Hcentred. ring.
Qed.

Lemma centred_mean_square f : avg (fun a => (f a - avg f) ^ 2) = avg (fun a => f a ^ 2) - avg f ^ 2.
Proof. expand_average H (fun a => f a ^ 2 + -2 * avg f * f a + avg f ^ 2). ring. Qed.

End MeanSquares.

(** ** Two ways to build an average *)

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
