(** * Finite sums, maxima and indicators *)

From Coq Require Export Lra Lia.
Require Export Definitions.

Lemma sum_ext size f g : (forall y, (y < size)%nat -> f y = g y) -> sum size f = sum size g.
Proof. Admitted.
Lemma sum_le size f g : (forall y, (y < size)%nat -> f y <= g y) -> sum size f <= sum size g.
Proof. Admitted.
Lemma sum_plus size f g : sum size (fun y => f y + g y) = sum size f + sum size g.
Proof. Admitted.
Lemma sum_minus size f g : sum size (fun y => f y - g y) = sum size f - sum size g.
Proof. Admitted.
Lemma sum_scale size c f : sum size (fun y => c * f y) = c * sum size f.
Proof. Admitted.
Lemma sum_scale_right size c f : sum size (fun y => f y * c) = sum size f * c.
Proof. Admitted.
Lemma sum_const size c : sum size (fun _ => c) = INR size * c.
Proof. Admitted.
Lemma sum_zero size f : (forall y, (y < size)%nat -> f y = 0) -> sum size f = 0.
Proof. Admitted.
Lemma sum_nonneg size f : (forall y, (y < size)%nat -> 0 <= f y) -> 0 <= sum size f.
Proof. Admitted.
Lemma term_le_sum size f x : (x < size)%nat -> (forall y, (y < size)%nat -> 0 <= f y) -> f x <= sum size f.
Proof. Admitted.
Lemma sum_single size f x : (x < size)%nat -> (forall y, (y < size)%nat -> y <> x -> f y = 0) -> sum size f = f x.
Proof. Admitted.
Lemma sum_swap rows columns (f : nat -> nat -> R) : sum rows (fun y => sum columns (f y)) = sum columns (fun x => sum rows (fun y => f y x)).
Proof. Admitted.
Lemma sum_abs size f : Rabs (sum size f) <= sum size (fun y => Rabs (f y)).
Proof. Admitted.
Lemma sum_split first rest f : sum (first + rest) f = sum first f + sum rest (fun y => f (first + y)%nat).
Proof. Admitted.
Lemma same_refl y : same y y = 1.
Proof. Admitted.
Lemma same_other y x : y <> x -> same y x = 0.
Proof. Admitted.
Lemma same_sym y x : same y x = same x y.
Proof. Admitted.
Lemma same_range y x : 0 <= same y x <= 1.
Proof. Admitted.
Lemma sum_same size x f : (x < size)%nat -> sum size (fun y => same x y * f y) = f x.
Proof. Admitted.
Lemma indicator_true (A : Prop) : A -> indicator A = 1.
Proof. Admitted.
Lemma indicator_false (A : Prop) : ~ A -> indicator A = 0.
Proof. Admitted.
Lemma indicator_cases (A : Prop) : A /\ indicator A = 1 \/ ~ A /\ indicator A = 0.
Proof. Admitted.
Lemma indicator_range (A : Prop) : 0 <= indicator A <= 1.
Proof. Admitted.
Lemma indicator_le (A B : Prop) : (A -> B) -> indicator A <= indicator B.
Proof. Admitted.
Lemma indicator_iff (A B : Prop) : (A <-> B) -> indicator A = indicator B.
Proof. Admitted.
Lemma argmax_in size f : (0 < size)%nat -> (argmax size f < size)%nat.
Proof. Admitted.
Lemma argmax_ext size f g : (0 < size)%nat -> (forall y, (y < size)%nat -> f y = g y) -> argmax size f = argmax size g.
Proof. Admitted.
Lemma max_over_ge size f y : (y < size)%nat -> f y <= max_over size f.
Proof. Admitted.
Lemma max_over_le size f c : (0 < size)%nat -> (forall y, (y < size)%nat -> f y <= c) -> max_over size f <= c.
Proof. Admitted.
Lemma max_over_ext size f g : (0 < size)%nat -> (forall y, (y < size)%nat -> f y = g y) -> max_over size f = max_over size g.
Proof. Admitted.
Lemma least_in xs : xs <> [] -> In (least xs) xs.
Proof. Admitted.
Lemma least_le xs x : In x xs -> least xs <= x.
Proof. Admitted.
Lemma total_ext {A} (xs : list A) f g : (forall x, In x xs -> f x = g x) -> total xs f = total xs g.
Proof. Admitted.
Lemma total_le {A} (xs : list A) f g : (forall x, In x xs -> f x <= g x) -> total xs f <= total xs g.
Proof. Admitted.
Lemma total_plus {A} (xs : list A) f g : total xs (fun x => f x + g x) = total xs f + total xs g.
Proof. Admitted.
Lemma total_scale {A} (xs : list A) c f : total xs (fun x => c * f x) = c * total xs f.
Proof. Admitted.
Lemma total_const {A} (xs : list A) c : total xs (fun _ => c) = INR (length xs) * c.
Proof. Admitted.
Lemma total_app {A} (xs ys : list A) f : total (xs ++ ys) f = total xs f + total ys f.
Proof. Admitted.
Lemma total_as_sum {A} (xs : list A) default f : total xs f = sum (length xs) (fun i => f (nth i xs default)).
Proof. Admitted.
Lemma exp_total {A} (xs : list A) f : exp (total xs f) = product xs (fun x => exp (f x)).
Proof. Admitted.
Lemma product_ext {A} (xs : list A) f g : (forall x, In x xs -> f x = g x) -> product xs f = product xs g.
Proof. Admitted.
Lemma product_nonneg {A} (xs : list A) f : (forall x, In x xs -> 0 <= f x) -> 0 <= product xs f.
Proof. Admitted.
Lemma product_le {A} (xs : list A) f g : (forall x, In x xs -> 0 <= f x <= g x) -> product xs f <= product xs g.
Proof. Admitted.
Lemma exp_le x y : x <= y -> exp x <= exp y.
Proof. Admitted.
Lemma ln_le x y : 0 < x -> x <= y -> ln x <= ln y.
Proof. Admitted.
Lemma pow_le_exp x count : 0 <= x -> x ^ count <= exp (INR count * (x - 1)).
Proof. Admitted.
Lemma cauchy_schwarz dimension a b : Rabs (dot dimension a b) <= sqrt (dot dimension a a) * sqrt (dot dimension b b).
Proof. Admitted.
