(** * From a bound on a tail to bounds on a quantile and on the mean *)

Require Export Averages.

Section RandomHypothesis.
Context {A : Type} {possible : A -> Prop} {avg : (A -> R) -> R} (H : is_average possible avg).
Variables (S : Setting) (level : nat -> R) (tail : R -> R) (chosen : A -> nat).
Hypothesis Hchosen : forall a, possible a -> (chosen a < size S)%nat.
Hypothesis Hlevel : forall y, (y < size S)%nat -> 0 <= level y.
Hypothesis Htail : forall g, chance avg (fun a => g <= level (chosen a)) <= tail g.
Local Set Default Proof Using "All".

Lemma quantile_bound allowed : 0 <= allowed -> chance avg (fun a => quantile S level tail allowed < level (chosen a)) <= allowed.
Proof. Admitted.
Lemma area_bound : avg (fun a => level (chosen a)) <= area S level tail.
Proof. Admitted.

End RandomHypothesis.
