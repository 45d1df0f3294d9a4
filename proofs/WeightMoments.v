(** * The weights of a sample, and their moments

    A sample mean is a weighted sum over independent draws, which we call slots. With one stage the
    slots are the n references, and each weight is 1/n. With two stages they are the m places of D,
    and the weights are the frequencies of n uniform draws of a place, independent of D. This file
    also finds the means of the power sums o_2, o_3 and o_4 of the weights, and the variance of o_2,
    by adding one draw at a time. *)

Require Export Draws.

(** ** Slots and weights *)

(** Slots are counted from the end of the list, so that a further draw does not renumber them. *)
Definition slot_value (D : list nat) (j : nat) : nat := nth j (rev D) O.
Definition slot_sum (w : nat -> R) (D : list nat) (h : nat -> R) : R :=
  expect (length D) w (fun j => h (slot_value D j)).
Definition power_sum (count k : nat) (w : nat -> R) : R := sum count (fun j => w j ^ k).

Definition slot_count (m n : nat) : nat := match m with O => n | _ => m end.

(** The expectation over the weights. *)
Definition over_weights (m n : nat) (F : (nat -> R) -> R) : R :=
  match m with
  | O => F (equal_weights n)
  | _ => draws m (equal_weights m) n (fun places => F (frequencies places))
  end.

Lemma slot_sum_cons w x D h : slot_sum w (x :: D) h = slot_sum w D h + w (length D) * h x.
Proof.
  unfold slot_sum, expect, slot_value. cbn [length sum rev]. f_equal.
  - apply sum_ext. intros j Hj. now rewrite app_nth1 by now rewrite rev_length.
  - now rewrite <- (rev_length D), nth_middle.
Qed.

Local Lemma mean_as_slot_sum D h : mean D h = slot_sum (equal_weights (length D)) D h.
Proof.
  unfold mean, equal_weights. generalize (INR (length D)). intros count.
  induction D as [| x D IH]; [cbn; lra |]. rewrite slot_sum_cons, <- IH. cbn. unfold total. lra.
Qed.

Lemma over_weights_is_average m n : is_average (fun _ => True) (over_weights m n).
Proof.
  destruct m as [| m]; [split; cbn; auto |].
  pose proof (draws_is_average n (equal_weights_is_law (S m) (Nat.lt_0_succ m))) as H.
  split; intros; unfold over_weights; apply H. auto.
Qed.

(** To draw from the frequencies of D is to draw a slot uniformly. *)
Local Lemma draws_of_slots size m D n f : is_sample size m D ->
  draws size (frequencies D) n f =
  draws m (equal_weights m) n (fun places => f (map (slot_value D) places)).
Proof.
  intros HD. revert f. induction n as [| n IH]; intros f; [reflexivity |]. cbn [draws map].
  rewrite (expect_frequencies _ HD), mean_as_slot_sum. unfold slot_sum. rewrite (proj1 HD).
  apply sum_ext. intros j _. now rewrite IH.
Qed.

Local Lemma read_slots_is_sample size m n D places :
  is_sample size m D -> is_sample m n places -> is_sample size n (map (slot_value D) places).
Proof.
  intros [Hm HD] [Hn Hplaces]. split; [now rewrite map_length |].
  intros y (j & <- & Hj)%in_map_iff. apply HD, in_rev, nth_In. rewrite rev_length, Hm. auto.
Qed.

Local Lemma mean_of_read_slots n D places h : is_sample (length D) n places ->
  mean (map (slot_value D) places) h = slot_sum (frequencies places) D h.
Proof.
  intros Hplaces. unfold slot_sum. rewrite (expect_frequencies _ Hplaces). clear Hplaces.
  unfold mean, total. rewrite map_length. f_equal. induction places; cbn; congruence.
Qed.

(** Whatever depends on the references through their means can be bounded through the slots. *)
Lemma sample_le_slots {size p} m n f g : is_law size p ->
  (forall ys w D, is_sample size n ys -> is_sample size (slot_count m n) D ->
    (forall h, mean ys h = slot_sum w D h) -> f ys <= g w D) ->
  sample size p m n f <= over_weights m n (fun w => draws size p (slot_count m n) (g w)).
Proof.
  intros Hlaw Hle. destruct m as [| m]; unfold sample, over_weights, slot_count in *.
  - apply (draws_is_average n Hlaw). intros ys Hys%drawn_is_sample. apply Hle; trivial.
    intros h. now rewrite mean_as_slot_sum, (proj1 Hys).
  - rewrite <- draws_swap. apply (draws_is_average (S m) Hlaw). intros D HD%drawn_is_sample.
    rewrite (draws_of_slots _ _ _ _ _ HD).
    apply (draws_is_average n (equal_weights_is_law (S m) (Nat.lt_0_succ m))).
    intros places Hplaces%drawn_is_sample. apply Hle; [eauto using read_slots_is_sample | easy |].
    intros h. apply (mean_of_read_slots n). now rewrite (proj1 HD).
Qed.

(** ** Moments of the counts of uniform draws *)

Section Counts.
Variable m : nat.
Hypothesis Hm : (0 < m)%nat.
Local Notation uniformly := (draws m (equal_weights m)).
Local Notation share := (1 / INR m).
Let Hdraws n := draws_is_average n (equal_weights_is_law m Hm).

(** How often the place j is drawn, as a real number, and the power sums of these counts. *)
Local Definition tally (places : list nat) (j : nat) : R := total places (same j).
Local Definition hit_powers (k : nat) (places : list nat) : R := power_sum m k (tally places).

Local Lemma hit_powers_nil k : hit_powers (S k) [] = 0.
Proof. apply sum_zero. intros. cbn. ring. Qed.

Local Lemma hit_powers_cons k i places : (i < m)%nat ->
  hit_powers k (i :: places) = hit_powers k places + (1 + tally places i) ^ k - tally places i ^ k.
Proof.
  intros Hi. enough (hit_powers k (i :: places) - hit_powers k places =
    (same i i + tally places i) ^ k - tally places i ^ k) by (rewrite same_refl in *; lra).
  unfold hit_powers, power_sum. rewrite <- sum_minus, (sum_single _ _ i); trivial.
  intros j _ Hother. unfold tally, total. cbn [fold_right].
  rewrite same_other, Rplus_0_l by easy. ring.
Qed.

Local Lemma counts_add_up n places : is_sample m n places -> hit_powers 1 places = INR n.
Proof.
  intros [<- Hplaces]. induction places as [| i places IH]; [apply hit_powers_nil |].
  cbn [length]. rewrite hit_powers_cons, IH, S_INR by auto with datatypes. ring.
Qed.

(** One more draw, where its effect is a cubic in the count of the place that it hits. *)
Local Lemma one_more_draw n F (a0 a1 : list nat -> R) a2 a3 :
  (forall i places, (i < m)%nat -> let N := tally places i in
    F (i :: places) = a0 places + a1 places * N ^ 1 + a2 * N ^ 2 + a3 * N ^ 3) ->
  uniformly (S n) F = uniformly n a0 + share * INR n * uniformly n a1 +
    share * a2 * uniformly n (hit_powers 2) + share * a3 * uniformly n (hit_powers 3).
Proof using Hm.
  intros HF. pose proof (expect_is_average (equal_weights_is_law m Hm)) as H.
  rewrite draws_newest_first, <- !(average_scale (Hdraws n)), <- !(average_plus (Hdraws n)).
  apply draws_ext. intros places Hplaces.
  erewrite (average_ext H) by (intros i [Hi _]; apply (HF i places Hi)).
  rewrite !(average_plus H), !(average_scale H), (average_const H).
  rewrite <- (counts_add_up n places Hplaces).
  unfold expect, equal_weights, hit_powers, power_sum. rewrite !sum_scale. ring.
Qed.

Local Ltac add_a_draw a0 a1 a2 a3 :=
  rewrite (one_more_draw _ _ a0 a1 a2 a3)
    by (cbv zeta; intros; rewrite hit_powers_cons by easy; ring);
  rewrite ?(average_plus (Hdraws _)), ?(average_scale (Hdraws _)), ?(average_const (Hdraws _)),
    S_INR.

Local Lemma hit_squares_mean n : uniformly n (hit_powers 2) = INR n + INR n * (INR n - 1) * share.
Proof using Hm.
  induction n as [| n IH]; [cbn [draws INR]; rewrite hit_powers_nil; ring |].
  add_a_draw (fun places => hit_powers 2 places + 1) (fun _ : list nat => 2) 0 0.
  rewrite IH. ring.
Qed.

Local Lemma hit_cubes_mean n : uniformly n (hit_powers 3) =
  INR n + INR n * (INR n - 1) * share * (3 + (INR n - 2) * share).
Proof using Hm.
  induction n as [| n IH]; [cbn [draws INR]; rewrite hit_powers_nil; ring |].
  add_a_draw (fun places => hit_powers 3 places + 1) (fun _ : list nat => 3) 3 0.
  rewrite IH, hit_squares_mean. ring.
Qed.

Local Lemma hit_fourths_mean n : uniformly n (hit_powers 4) =
  INR n + INR n * (INR n - 1) * share * (7 + (INR n - 2) * share * (6 + (INR n - 3) * share)).
Proof using Hm.
  induction n as [| n IH]; [cbn [draws INR]; rewrite hit_powers_nil; ring |].
  add_a_draw (fun places => hit_powers 4 places + 1) (fun _ : list nat => 4) 6 4.
  rewrite IH, hit_squares_mean, hit_cubes_mean. ring.
Qed.

Local Lemma hit_squares_second_moment n : uniformly n (fun places => hit_powers 2 places ^ 2) =
  (INR n + INR n * (INR n - 1) * share) ^ 2 + 2 * INR n * (INR n - 1) * share * (1 - share).
Proof using Hm.
  induction n as [| n IH]; [cbn [draws INR]; rewrite hit_powers_nil; ring |].
  add_a_draw (fun places => hit_powers 2 places ^ 2 + 2 * hit_powers 2 places + 1)
    (fun places => 4 * hit_powers 2 places + 4) 4 0.
  rewrite IH, hit_squares_mean. ring.
Qed.

(** A moment of a power sum of the frequencies is that of the counts, rescaled. *)
Local Lemma frequency_moment n k r :
  uniformly n (fun places => power_sum m k (frequencies places) ^ r) =
  ((/ INR n) ^ k) ^ r * uniformly n (fun places => hit_powers k places ^ r).
Proof using Hm.
  rewrite <- (average_scale (Hdraws n)). apply draws_ext. intros places [<- _].
  rewrite <- Rpow_mult_distr. f_equal. unfold hit_powers, power_sum. rewrite <- sum_scale.
  apply sum_ext. intros j _. rewrite Rmult_comm. apply Rpow_mult_distr.
Qed.

Local Lemma frequency_mean n k : uniformly n (fun places => power_sum m k (frequencies places)) =
  (/ INR n) ^ k * uniformly n (hit_powers k).
Proof using Hm.
  pose proof (frequency_moment n k 1) as Hmoment. cbn [pow] in Hmoment.
  rewrite !(average_scale_right (Hdraws n) 1), !Rmult_1_r in Hmoment. exact Hmoment.
Qed.

End Counts.

(** ** Moments of the weights, with one stage or two *)

Section Moments.
Variables m n : nat.
Local Notation o := (power_sum (slot_count m n)).
Local Notation x := (1 / INR n).
Local Notation f1 := ((1 - x) * (1 / INR m)).
Local Notation f2 := ((1 - 2 * x) * (1 / INR m)).
Local Notation f3 := ((1 - 3 * x) * (1 / INR m)).

Lemma weight_moments : (0 < n)%nat ->
  over_weights m n (o 2) = x + f1 /\
  over_weights m n (o 3) = x ^ 2 + 3 * x * f1 + f1 * f2 /\
  over_weights m n (o 4) = x ^ 3 + 7 * x ^ 2 * f1 + 6 * x * f1 * f2 + f1 * f2 * f3 /\
  over_weights m n (fun w => o 2 w ^ 2) = (x + f1) ^ 2 + 2 * x ^ 2 * f1 * (1 - 1 / INR m).
Proof.
  intros Hn%lt_0_INR. destruct m as [| k]; unfold over_weights, slot_count.
  - rewrite one_over_zero.
    unfold power_sum, equal_weights. rewrite !sum_const. repeat split; field; lra.
  - rewrite frequency_moment, !frequency_mean, hit_squares_mean, hit_cubes_mean, hit_fourths_mean,
      hit_squares_second_moment by lia.
    generalize (1 / INR (S k)). intros share. repeat split; field; lra.
Qed.

End Moments.
