(** * Any bounded utility *)

Require Export Statements Trials Concentration.

Lemma any_excess_mean {size p v} m n anchor : is_law size p -> in_unit_range size v -> (0 < n)%nat -> (anchor < size)%nat -> sample size p m n (largest_excess size p v anchor) <= sqrt (ln (INR size) / 2) * noise m n.
Proof. Admitted.
Lemma any_excess_tail {size p v} m n anchor delta : is_law size p -> in_unit_range size v -> (0 < n)%nat -> (anchor < size)%nat -> 0 < delta < 1 -> chance (sample size p m n) (fun ys => Formula.any_utility (INR n) (INR size) delta (INR m) 0 < largest_excess size p v anchor ys) <= delta.
Proof. Admitted.
Theorem any_utility_holds : Verdict.any_utility_holds.
Proof. Admitted.
