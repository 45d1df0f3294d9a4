(** * Independent draws, with one stage or two *)

Require Export Averages.

Definition can_be_drawn (size : nat) (p : Law) (count : nat) (ys : list nat) : Prop :=
  length ys = count /\ forall y, In y ys -> in_support size p y.

Lemma drawn_is_sample {size p count ys} : can_be_drawn size p count ys -> is_sample size count ys.
Proof. Admitted.
Lemma draws_is_average {size p} count : is_law size p -> is_average (can_be_drawn size p count) (draws size p count).
Proof. Admitted.
Lemma draws_ext size p count f g : (forall ys, is_sample size count ys -> f ys = g ys) -> draws size p count f = draws size p count g.
Proof. Admitted.
Lemma draws_law_ext size p q count f : (forall y, (y < size)%nat -> p y = q y) -> draws size p count f = draws size q count f.
Proof. Admitted.
Lemma draws_app size p first rest f : draws size p (first + rest) f = draws size p first (fun xs => draws size p rest (fun ys => f (xs ++ ys))).
Proof. Admitted.
Lemma draws_swap size p count size' q count' (f : list nat -> list nat -> R) : draws size p count (fun xs => draws size' q count' (f xs)) = draws size' q count' (fun ys => draws size p count (fun xs => f xs ys)).
Proof. Admitted.
Lemma draws_product size p count h : draws size p count (fun ys => product ys h) = expect size p h ^ count.
Proof. Admitted.
Lemma draws_mean {size p} count f : is_law size p -> (0 < count)%nat -> draws size p count (fun ys => mean ys f) = expect size p f.
Proof. Admitted.
Lemma frequencies_is_law {size count ys} : is_sample size count ys -> (0 < count)%nat -> is_law size (frequencies ys).
Proof. Admitted.
Lemma expect_frequencies {size count ys} f : is_sample size count ys -> expect size (frequencies ys) f = mean ys f.
Proof. Admitted.
Lemma frequency_positive ys y : 0 < frequencies ys y <-> In y ys.
Proof. Admitted.

(** The expectation over n references: from p if m = 0, and otherwise from m draws from p. *)
Definition sample (size : nat) (p : Law) (m n : nat) (f : list nat -> R) : R :=
  match m with
  | O => draws size p n f
  | _ => draws size p m (fun D => draws size (frequencies D) n f)
  end.

(** The noise scale s. *)
Definition noise (m n : nat) : R := sqrt (1 / INR n + 1 / INR m).

(** How far the sample mean of f is above its true mean. *)
Definition excess (size : nat) (p : Law) (f : nat -> R) (ys : list nat) : R := mean ys f - expect size p f.

Lemma noise_square m n : noise m n ^ 2 = 1 / INR n + 1 / INR m.
Proof. Admitted.
Lemma noise_positive m n : (0 < n)%nat -> 0 < noise m n.
Proof. Admitted.
Lemma noise_one_stage n : noise 0 n = sqrt (1 / INR n).
Proof. Admitted.
Lemma sample_is_average {size p} m n : is_law size p -> is_average (can_be_drawn size p n) (sample size p m n).
Proof. Admitted.
Lemma excess_mean {size p} m n f : is_law size p -> (0 < n)%nat -> sample size p m n (excess size p f) = 0.
Proof. Admitted.
Lemma excess_variance {size p} m n f : is_law size p -> (0 < n)%nat -> sample size p m n (fun ys => excess size p f ys ^ 2) <= noise m n ^ 2 * expect size p (fun x => (f x - expect size p f) ^ 2).
Proof. Admitted.
