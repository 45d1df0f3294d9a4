(** * Concentration: the inequalities of Hoeffding and McDiarmid *)

Require Export Draws.

(** The values of f on Y lie in an interval of this width. *)
Definition has_range (size : nat) (f : nat -> R) (width : R) : Prop :=
  forall x x', (x < size)%nat -> (x' < size)%nat -> f x - f x' <= width.

(** The centred variable f is sub-Gaussian with the variance proxy scale^2. *)
Definition sub_gaussian {A} (avg : (A -> R) -> R) (f : A -> R) (scale : R) : Prop :=
  forall lambda, avg (fun a => exp (lambda * f a)) <= exp ((lambda * scale) ^ 2 / 2).

(** sqrt(2 ln(events / delta)), as the formulas write it. *)
Definition root_log (events delta : R) : R := sqrt (2 * (ln events - ln delta)).

Lemma root_log_tail events delta : 0 < delta <= events -> exp (- root_log events delta ^ 2 / 2) = delta / events.
Proof. Admitted.
Lemma sub_gaussian_tail {A possible avg} (f : A -> R) scale r : is_average possible avg -> sub_gaussian avg f scale -> 0 < scale -> 0 <= r -> chance avg (fun a => r * scale <= f a) <= exp (- r ^ 2 / 2).
Proof. Admitted.
Lemma sub_gaussian_maximum {A possible avg} count (f : nat -> A -> R) scale : is_average possible avg -> (0 < count)%nat -> 0 < scale -> (forall i, (i < count)%nat -> sub_gaussian avg (f i) scale) -> avg (fun a => max_over count (fun i => f i a)) <= scale * sqrt (2 * ln (INR count)).
Proof. Admitted.
Lemma hoeffding_lemma {size p} f width : is_law size p -> has_range size f width -> sub_gaussian (expect size p) (fun x => f x - expect size p f) (width / 2).
Proof. Admitted.

(** Changing one draw moves F by at most [step]. *)
Definition has_bounded_differences (size count : nat) (F : list nat -> R) (step : R) : Prop :=
  forall before x x' after, is_sample size count (before ++ x :: after) -> (x' < size)%nat ->
    F (before ++ x :: after) - F (before ++ x' :: after) <= step.

Lemma mcdiarmid {size p} count F step : is_law size p -> has_bounded_differences size count F step -> sub_gaussian (draws size p count) (fun ys => F ys - draws size p count F) (step / 2 * sqrt (INR count)).
Proof. Admitted.

(** The largest of [count] sample means, each shifted by an offset, concentrates with one stage or two. *)
Lemma largest_mean_sub_gaussian {size p} m n count (f : nat -> nat -> R) (offset : nat -> R) width : is_law size p -> (0 < n)%nat -> (0 < count)%nat -> (forall i, (i < count)%nat -> has_range size (f i) width) -> let Z ys := max_over count (fun i => mean ys (f i) - offset i) in sub_gaussian (sample size p m n) (fun ys => Z ys - sample size p m n Z) (width / 2 * noise m n).
Proof. Admitted.
Lemma excess_sub_gaussian {size p} m n f width : is_law size p -> (0 < n)%nat -> has_range size f width -> sub_gaussian (sample size p m n) (excess size p f) (width / 2 * noise m n).
Proof. Admitted.

(** Z of the manual: the largest excess of any hypothesis's lead over [anchor]. *)
Definition largest_excess (size : nat) (p : Law) (v : Utility) (anchor : nat) (ys : list nat) : R :=
  max_over size (fun y => excess size p (fun x => v y x - v anchor x) ys).

(** W of the manual: the range of the excess over all of Y. *)
Definition excess_range (size : nat) (p : Law) (v : Utility) (ys : list nat) : R :=
  max_over size (fun anchor => largest_excess size p v anchor ys).

Lemma largest_excess_sub_gaussian {size p v} m n anchor : is_law size p -> (0 < n)%nat -> in_unit_range size v -> (anchor < size)%nat -> let Z := largest_excess size p v anchor in sub_gaussian (sample size p m n) (fun ys => Z ys - sample size p m n Z) (noise m n).
Proof. Admitted.
Lemma excess_range_sub_gaussian {size p v} m n : is_law size p -> (0 < n)%nat -> in_unit_range size v -> let W := excess_range size p v in sub_gaussian (sample size p m n) (fun ys => W ys - sample size p m n W) (noise m n).
Proof. Admitted.
