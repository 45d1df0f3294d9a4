(** * Two moments

    The sharper kernel bound controls regret through a quadratic statistic Q of the slots and their
    weights. Given the weights, Q - tau o_2 is a sum of uncorrelated terms, one for each slot and
    one for each pair of slots. This file finds the mean of Q and bounds its variance. *)

Require Export WeightMoments.

Section OneKernel.
Context {size : nat} {p : Law} {v : Utility}.
Context (Hlaw : is_law size p) (Hkernel : is_kernel size v) (Hrange : in_unit_range size v).
Variables (anchor : nat) (c : R).
Hypothesis Hanchor : (anchor < size)%nat.
Local Notation Ex := (expect size p).
Let H := expect_is_average Hlaw.
Let Hdraws count := draws_is_average count Hlaw.

(** ** The centred kernel *)

(** U is the mean utility of a hypothesis, and tau is 1 minus the mean of U. The anchor is the
    manual's best hypothesis, and c is the shift. *)
Local Notation U x := (Ex (v x)).
Definition dispersion : R := 1 - Ex (fun x => U x).
Local Notation tau := dispersion.
Local Definition centred_value (x : nat) : R := U x - (1 - tau).
Local Definition centred_anchor (x : nat) : R := v anchor x - U anchor.
Definition centred_kernel (x x' : nat) : R := v x x' - U x - U x' + (1 - tau).
Local Notation k := centred_kernel.

Local Notation kernel_moment := (Ex (fun x => Ex (fun x' => k x x' ^ 2))).
Local Notation value_variance := (Ex (fun x => centred_value x ^ 2)).
Local Notation anchor_variance := (Ex (fun x => centred_anchor x ^ 2)).
Local Notation covariance := (Ex (fun x => centred_value x * centred_anchor x)).

Local Lemma centred_value_mean : Ex centred_value = 0.
Proof. unfold centred_value, dispersion. rewrite (average_minus H), (average_const H). ring. Qed.

Local Lemma centred_anchor_mean : Ex centred_anchor = 0.
Proof. unfold centred_anchor. rewrite (average_minus H), (average_const H). apply Rminus_eq_0. Qed.

Local Lemma centred_kernel_mean x : Ex (k x) = 0.
Proof.
  rewrite (average_ext H _ (fun x' => v x x' - U x - centred_value x'))
    by (intros; unfold centred_kernel, centred_value; ring).
  rewrite !(average_minus H), (average_const H), centred_value_mean. lra.
Qed.

Local Lemma centred_kernel_sym x x' : (x < size)%nat -> (x' < size)%nat -> k x x' = k x' x.
Proof. intros Hx Hx'. unfold centred_kernel. rewrite (proj1 Hkernel x x' Hx Hx'). ring. Qed.

Local Lemma anchor_variance_le : anchor_variance <= 1 / 4.
Proof.
  unfold centred_anchor. rewrite (centred_mean_square H).
  assert (Hsquare : Ex (fun x => v anchor x ^ 2) <= U anchor).
  { apply H. intros x [Hx _]. pose proof (Hrange anchor x Hanchor Hx). nra. }
  pose proof (pow2_ge_0 (U anchor - 1 / 2)). lra.
Qed.

(** The kernel's second moment: this is where u^2 <= u ties the variance of Q to its mean. *)
Local Lemma kernel_moment_le : kernel_moment <= tau * (1 - tau) - 2 * value_variance.
Proof.
  set (tilted x := Ex (fun x' => v x x' * centred_value x')).
  assert (Htilted : Ex tilted = value_variance).
  { transitivity (Ex (fun x' => Ex (fun x => v x x' * centred_value x'))).
    - apply expect_exchange.
    - rewrite (average_ext H _ (fun x => centred_value x ^ 2 + (1 - tau) * centred_value x)).
      + rewrite (average_plus H), (average_scale H), centred_value_mean. ring.
      + intros x' [Hx' _]. rewrite (average_scale_right H), (average_ext H _ (v x')).
        * unfold centred_value. ring.
        * intros x [Hx _]. now apply Hkernel. }
  apply Rle_trans with (Ex (fun x => tau * (1 - tau) + value_variance +
    (2 * tau - 1) * centred_value x + -1 * centred_value x ^ 2 + -2 * tilted x)).
  - apply H. intros x [Hx _].
    apply Rle_trans with (Ex (fun x' => U x ^ 2 + (1 - 2 * U x) * v x x' +
      2 * U x * centred_value x' + centred_value x' ^ 2 + -2 * (v x x' * centred_value x'))).
    + apply H. intros x' [Hx' _]. unfold centred_kernel, centred_value.
      assert (v x x' ^ 2 <= v x x') by (destruct (Hrange x x' Hx Hx'); nra). lra.
    + rewrite !(average_plus H), !(average_scale H _ (v x)), (average_scale H (-2)).
      rewrite (average_scale H _ centred_value), (average_const H), centred_value_mean.
      fold (tilted x). replace (U x) with (centred_value x + 1 - tau); [lra |].
      unfold centred_value. ring.
  - rewrite !(average_plus H), !(average_const H), !(average_scale H), Htilted, centred_value_mean.
    lra.
Qed.

(** ** Given the weights *)

Local Definition single_term (weight : R) (x : nat) : R :=
  -2 * weight ^ 2 * centred_value x + -2 * c * weight * centred_anchor x.

(** What a further slot with the value x adds: its own term, and its pairs with the slots of D. *)
Local Definition increment (w : nat -> R) (D : list nat) (x : nat) : R :=
  single_term (w (length D)) x + 2 * w (length D) * slot_sum w D (k x).

(** Q - tau o_2, built one slot at a time. Each increment has mean 0 given the earlier slots. *)
Local Fixpoint fluctuation (w : nat -> R) (D : list nat) : R :=
  match D with [] => 0 | x :: rest => fluctuation w rest + increment w rest x end.

(** Q of the manual. *)
Definition quadratic_statistic (w : nat -> R) (D : list nat) : R :=
  tau * power_sum (length D) 2 w + fluctuation w D.

(** Q is at least |xi - c a*|^2 - c^2, since no embedding is longer than 1. *)
Lemma quadratic_statistic_ge w D : (forall x, In x D -> (x < size)%nat) ->
  slot_sum w D (fun x => slot_sum w D (k x)) - 2 * c * slot_sum w D (fun x => v anchor x - U anchor)
  <= quadratic_statistic w D.
Proof using Hkernel Hrange.
  unfold quadratic_statistic, power_sum. induction D as [| x D IH]; intros HD; [cbn; lra |].
  specialize (IH (fun y Hy => HD y (or_intror Hy))). pose proof (HD x (or_introl eq_refl)) as Hx.
  assert (Hpairs : slot_sum w D (fun y => slot_sum w (x :: D) (k y)) =
    slot_sum w D (fun y => slot_sum w D (k y)) + w (length D) * slot_sum w D (k x)).
  { unfold slot_sum at 1 3 5. unfold expect. rewrite <- sum_scale, <- sum_plus. apply sum_ext.
    intros j Hj. rewrite slot_sum_cons, (centred_kernel_sym x); [ring | exact Hx |].
    apply HD. right. apply in_rev, nth_In. now rewrite rev_length. }
  assert (Hdiagonal : w (length D) ^ 2 * k x x <= w (length D) ^ 2 * (tau - 2 * centred_value x)).
  { apply Rmult_le_compat_l; [apply pow2_ge_0 |]. unfold centred_kernel, centred_value.
    pose proof (Hrange x x Hx Hx). lra. }
  rewrite !slot_sum_cons, Hpairs. cbn [length sum fluctuation].
  unfold increment, single_term, centred_anchor. lra.
Qed.

Local Lemma single_term_mean weight : Ex (single_term weight) = 0.
Proof.
  unfold single_term.
  rewrite (average_plus H), !(average_scale H), centred_value_mean, centred_anchor_mean. ring.
Qed.

Local Lemma increment_mean w D : (forall x, In x D -> (x < size)%nat) -> Ex (increment w D) = 0.
Proof.
  intros HD. unfold increment. rewrite (average_plus H), (average_scale H), single_term_mean.
  unfold slot_sum, expect at 2. rewrite (average_sum H), sum_zero; [ring |]. intros j Hj.
  rewrite (average_scale H), (average_ext H _ (k (slot_value D j))), centred_kernel_mean; [ring |].
  intros x [Hx _]. apply centred_kernel_sym; [exact Hx |].
  apply HD, in_rev, nth_In. now rewrite rev_length.
Qed.

(** A weighted sum of independent centred terms has the variance o_2 Var h. *)
Local Lemma slot_sum_square w h offset count : Ex h = 0 ->
  draws size p count (fun D => (offset + slot_sum w D h) ^ 2) =
  offset ^ 2 + power_sum count 2 w * Ex (fun x => h x ^ 2).
Proof.
  intros Hcentred. induction count as [| count IH]; [cbn; ring |]. rewrite draws_newest_first.
  rewrite (draws_ext _ _ _ _
    (fun D => (offset + slot_sum w D h) ^ 2 + w count ^ 2 * Ex (fun x => h x ^ 2))).
  - rewrite (average_plus (Hdraws _)), IH, (average_const (Hdraws _)). cbn [power_sum sum].
    unfold power_sum. ring.
  - intros D [<- _]. set (old := offset + slot_sum w D h). set (weight := w (length D)).
    rewrite (average_ext H _ (fun x => old ^ 2 + 2 * old * weight * h x + weight ^ 2 * h x ^ 2)).
    + rewrite !(average_plus H), (average_const H), !(average_scale H), Hcentred. ring.
    + intros x _. rewrite slot_sum_cons. unfold old, weight. ring.
Qed.

Local Lemma increment_square w count :
  draws size p count (fun D => Ex (fun x => increment w D x ^ 2)) =
  4 * w count ^ 4 * value_variance + 8 * c * w count ^ 3 * covariance +
  4 * c ^ 2 * w count ^ 2 * anchor_variance + 4 * w count ^ 2 * power_sum count 2 w * kernel_moment.
Proof.
  set (weight := w count).
  rewrite <- (expect_draws_exchange _ _ _ _ _ (fun x D => increment w D x ^ 2)).
  rewrite <- !(average_scale H), <- !(average_plus H). apply (average_ext H). intros x _.
  rewrite (draws_ext _ _ _ _
    (fun D => (single_term weight x + slot_sum w D (fun x' => 2 * weight * k x x')) ^ 2)).
  - rewrite slot_sum_square by (rewrite (average_scale H), centred_kernel_mean; ring).
    expand_average H (fun x' => 4 * weight ^ 2 * k x x' ^ 2). unfold single_term. ring.
  - intros D [Hlength _]. unfold increment, slot_sum, expect. rewrite Hlength, <- sum_scale.
    do 2 f_equal. apply sum_ext. intros. fold weight. ring.
Qed.

Local Lemma fluctuation_mean w count : draws size p count (fluctuation w) = 0.
Proof.
  induction count as [| count IH]; [reflexivity |]. rewrite draws_newest_first, <- IH.
  apply draws_ext. intros D [_ HD]. cbn [fluctuation].
  rewrite (average_plus H), (average_const H), increment_mean by exact HD. ring.
Qed.

Local Lemma fluctuation_square w count : let o j := power_sum count j w in
  draws size p count (fun D => fluctuation w D ^ 2) =
  2 * kernel_moment * o 2%nat ^ 2 + (4 * value_variance - 2 * kernel_moment) * o 4%nat +
  8 * c * covariance * o 3%nat + 4 * c ^ 2 * anchor_variance * o 2%nat.
Proof.
  cbv zeta. induction count as [| count IH]; [cbn [draws fluctuation power_sum sum]; ring |].
  rewrite draws_newest_first.
  rewrite (draws_ext _ _ _ _ (fun D => fluctuation w D ^ 2 + Ex (fun x => increment w D x ^ 2))).
  - rewrite (average_plus (Hdraws _)), IH, increment_square. unfold power_sum. cbn [sum]. ring.
  - intros D [_ HD]. cbn [fluctuation]. now apply (shifted_mean_square H), increment_mean.
Qed.

(** ** Over the weights too *)

Variables m n : nat.
Local Notation slots := (slot_count m n).
Local Notation o j := (over_weights m n (power_sum slots j)).
Local Notation o2_square := (over_weights m n (fun w => power_sum slots 2 w ^ 2)).
Let Hweights := over_weights_is_average m n.

Definition over_slots (F : (nat -> R) * list nat -> R) : R :=
  over_weights m n (fun w => draws size p slots (fun D => F (w, D))).
Local Notation Q := (uncurry quadratic_statistic).

Lemma over_slots_is_average : is_average (fun _ => True) over_slots.
Proof using Hlaw. now apply (average_bind _ _ _ _ _ pair Hweights (fun _ _ => Hdraws slots)). Qed.

Lemma quadratic_statistic_mean : over_slots Q = tau * o 2.
Proof using Hlaw Hkernel.
  unfold over_slots. rewrite <- (average_scale Hweights). apply (average_ext Hweights). intros w _.
  rewrite (draws_ext _ _ _ _ (fun D => tau * power_sum slots 2 w + fluctuation w D))
    by now intros D [<- _].
  rewrite (average_plus (Hdraws _)), (average_const (Hdraws _)), fluctuation_mean. ring.
Qed.

Local Lemma quadratic_statistic_square : over_slots (fun a => Q a ^ 2) =
  (tau ^ 2 + 2 * kernel_moment) * o2_square + (4 * value_variance - 2 * kernel_moment) * o 4 +
  8 * c * covariance * o 3 + 4 * c ^ 2 * anchor_variance * o 2.
Proof.
  unfold over_slots. rewrite <- !(average_scale Hweights), <- !(average_plus Hweights).
  apply (average_ext Hweights). intros w _.
  rewrite (draws_ext _ _ _ _ (fun D => (tau * power_sum slots 2 w + fluctuation w D) ^ 2))
    by now intros D [<- _].
  rewrite (shifted_mean_square (Hdraws _)), fluctuation_square by apply fluctuation_mean. ring.
Qed.

Lemma dispersion_nonneg : 0 <= tau.
Proof using Hlaw Hrange.
  enough (Ex (fun x => U x) <= 1) by (unfold dispersion; lra).
  apply (average_at_most H). intros x [Hx _]. apply (average_at_most H). intros x' [Hx' _].
  now apply Hrange.
Qed.

(** Completing the square removes the covariance. *)
Local Lemma covariance_le r z : 0 < z ->
  2 * r * covariance - z * value_variance <= r ^ 2 / z * anchor_variance.
Proof.
  intros Hz. apply Rmult_le_reg_l with z; [exact Hz |].
  generalize (mean_square_nonneg H (fun x => z * centred_value x - r * centred_anchor x)).
  expand_average H (fun x => z ^ 2 * centred_value x ^ 2 +
    -2 * z * r * (centred_value x * centred_anchor x) + r ^ 2 * centred_anchor x ^ 2).
  replace (z * (r ^ 2 / z * anchor_variance)) with (r ^ 2 * anchor_variance) by (field; lra). lra.
Qed.

(** The variance of Q, in units of any scale s with s^2 >= E o_2. *)
Lemma quadratic_statistic_variance s g nu e3 e4 : let z := 1 + nu - 2 * e4 in
  c = g * s -> 0 <= o 2 <= s ^ 2 -> o2_square = o 2 ^ 2 + nu * s ^ 4 ->
  o 3 = e3 * s ^ 3 -> o 4 = e4 * s ^ 4 -> 0 <= nu -> 0 < z ->
  over_slots (fun a => (Q a - over_slots Q) ^ 2) <=
  s ^ 4 * (2 * (1 + nu - e4) * tau * (1 - tau) + nu * tau ^ 2 + g ^ 2 * (1 + e3 ^ 2 / z)).
Proof using Hlaw Hkernel Hrange Hanchor.
  intros z Hc Ho2 Hnu He3 He4 Hnu_nonneg Hz.
  rewrite (centred_mean_square over_slots_is_average), quadratic_statistic_square.
  rewrite quadratic_statistic_mean, Hnu, He3, He4.
  pose proof anchor_variance_le as Hquarter.
  (* First E o_2 is raised to s^2. *)
  assert (Hpairs : kernel_moment * o 2 ^ 2 <= kernel_moment * (s ^ 2) ^ 2).
  { apply Rmult_le_compat_l; [| now apply pow_incr].
    apply (average_at_least H). intros. apply (mean_square_nonneg H). }
  assert (Hsingles : c ^ 2 * (anchor_variance * o 2) <= c ^ 2 * (1 / 4 * s ^ 2)).
  { apply Rmult_le_compat_l; [apply pow2_ge_0 |].
    apply Rmult_le_compat; try easy. apply (mean_square_nonneg H). }
  (* Then the moments of the kernel are bounded. *)
  assert (Hscaled : 2 * (1 + nu - e4) * kernel_moment + 4 * e4 * value_variance +
    8 * g * e3 * covariance <= 2 * (1 + nu - e4) * tau * (1 - tau) + (g * e3) ^ 2 / z).
  { pose proof (covariance_le (g * e3) z Hz) as Hcovariance.
    apply (Rmult_le_compat_l ((g * e3) ^ 2 / z)) in Hquarter;
      [| apply Rle_mult_inv_pos; [apply pow2_ge_0 | exact Hz]].
    pose proof kernel_moment_le as Hmoment.
    apply (Rmult_le_compat_l (1 + nu - e4)) in Hmoment; unfold z in *; lra. }
  apply (Rmult_le_compat_l ((s ^ 2) ^ 2)) in Hscaled; [| apply pow2_ge_0].
  rewrite Hc in *. lra.
Qed.

End OneKernel.
