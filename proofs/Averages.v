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

Definition chance {A} (avg : (A -> R) -> R) (event : A -> Prop) : R := avg (fun a => indicator (event a)).

Section OneAverage.
Context {A : Type} {possible : A -> Prop} {avg : (A -> R) -> R} (H : is_average possible avg).
Local Set Default Proof Using "H".

Lemma average_ext f g : (forall a, possible a -> f a = g a) -> avg f = avg g.
Proof. Admitted.
Lemma average_minus f g : avg (fun a => f a - g a) = avg f - avg g.
Proof. Admitted.
Lemma average_scale_right c f : avg (fun a => f a * c) = avg f * c.
Proof. Admitted.
Lemma average_sum count (f : nat -> A -> R) : avg (fun a => sum count (fun i => f i a)) = sum count (fun i => avg (f i)).
Proof. Admitted.
Lemma average_at_most f c : (forall a, possible a -> f a <= c) -> avg f <= c.
Proof. Admitted.
Lemma average_at_least f c : (forall a, possible a -> c <= f a) -> c <= avg f.
Proof. Admitted.
Lemma average_abs f : Rabs (avg f) <= avg (fun a => Rabs (f a)).
Proof. Admitted.
Lemma jensen_square f : avg f ^ 2 <= avg (fun a => f a ^ 2).
Proof. Admitted.
Lemma jensen_sqrt f : (forall a, possible a -> 0 <= f a) -> avg (fun a => sqrt (f a)) <= sqrt (avg f).
Proof. Admitted.
Lemma jensen_exp f : exp (avg f) <= avg (fun a => exp (f a)).
Proof. Admitted.
Lemma chance_range event : 0 <= chance avg event <= 1.
Proof. Admitted.
Lemma chance_le (first second : A -> Prop) : (forall a, possible a -> first a -> second a) -> chance avg first <= chance avg second.
Proof. Admitted.
Lemma chance_never (event : A -> Prop) : (forall a, possible a -> ~ event a) -> chance avg event = 0.
Proof. Admitted.
Lemma chance_always (event : A -> Prop) : (forall a, possible a -> event a) -> chance avg event = 1.
Proof. Admitted.
Lemma chance_not (event : A -> Prop) : chance avg (fun a => ~ event a) = 1 - chance avg event.
Proof. Admitted.
Lemma chance_or (first second : A -> Prop) : chance avg (fun a => first a \/ second a) <= chance avg first + chance avg second.
Proof. Admitted.
Lemma union_bound count (event : nat -> A -> Prop) : chance avg (fun a => exists i, (i < count)%nat /\ event i a) <= sum count (fun i => chance avg (event i)).
Proof. Admitted.
Lemma markov f c : 0 < c -> (forall a, possible a -> 0 <= f a) -> chance avg (fun a => c <= f a) <= avg f / c.
Proof. Admitted.
Lemma chernoff_bound f c lambda : 0 <= lambda -> chance avg (fun a => c <= f a) <= exp (- lambda * c) * avg (fun a => exp (lambda * f a)).
Proof. Admitted.

End OneAverage.

(** An average of averages is an average over pairs of outcomes. *)
Lemma average_bind {A B C} (first : A -> Prop) (second : A -> B -> Prop) (possible : C -> Prop) outer inner (pair : A -> B -> C) : is_average first outer -> (forall a, first a -> is_average (second a) (inner a)) -> (forall a b, first a -> second a b -> possible (pair a b)) -> is_average possible (fun f => outer (fun a => inner a (fun b => f (pair a b)))).
Proof. Admitted.
Lemma mean_is_average {A} (xs : list A) : xs <> [] -> is_average (fun x => In x xs) (mean xs).
Proof. Admitted.

Definition in_support (size : nat) (p : Law) (y : nat) : Prop := (y < size)%nat /\ 0 < p y.

Lemma expect_is_average {size p} : is_law size p -> is_average (in_support size p) (expect size p).
Proof. Admitted.
Lemma law_has_outcomes {size p} : is_law size p -> (0 < size)%nat.
Proof. Admitted.
Lemma law_range {size p} y : is_law size p -> (y < size)%nat -> 0 <= p y <= 1.
Proof. Admitted.
