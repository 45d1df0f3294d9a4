(** * Any bounded utility

    There are two bounds on the largest excess Z, and the formula takes the less. One is a union
    over the rivals of the anchor, whose leads have a range of 2. The other bounds the mean of Z by
    that of a maximum of sub-Gaussian variables, and adds the deviation from the mean. *)

Require Export Statements Trials Concentration.
Require Import LargestExcess.

Lemma any_excess_mean {size p v} m n anchor :
  is_law size p -> in_unit_range size v -> (0 < n)%nat -> (anchor < size)%nat ->
  sample size p m n (largest_excess size p v anchor) <= sqrt (ln (INR size) / 2) * noise m n.
Proof.
  intros Hlaw Hrange Hn Hanchor. pose proof (noise_positive m n Hn) as Hnoise.
  apply Rle_trans
    with (sample size p m n (fun ys => max_over size (fun y => excess size p (v y) ys))).
  { apply largest_excess_mean_le; [assumption.. | intros ys y _].
    apply (max_over_ge size (fun y => excess size p (v y) ys)). }
  apply Rle_trans with (1 / 2 * noise m n * sqrt (2 * ln (INR size))).
  - apply (sub_gaussian_maximum size (fun y => excess size p (v y)) _ (sample_is_average m n Hlaw));
      [lia | lra | intros y Hy].
    apply excess_sub_gaussian; [assumption.. | intros x x' Hx Hx'].
    generalize (Hrange y x Hy Hx), (Hrange y x' Hy Hx'). lra.
  - replace (2 * ln (INR size)) with (2 ^ 2 * (ln (INR size) / 2)) by field.
    rewrite sqrt_mult_alt, sqrt_pow2; lra.
Qed.

Local Lemma excess_tail_by_union {size p v} m n anchor r :
  is_law size p -> in_unit_range size v -> (0 < n)%nat -> (anchor < size)%nat -> 0 <= r ->
  chance (sample size p m n) (fun ys => r * noise m n < largest_excess size p v anchor ys) <=
  INR (size - 1) * exp (- r ^ 2 / 2).
Proof.
  intros Hlaw Hrange Hn Hanchor Hr.
  pose proof (noise_positive m n Hn) as Hnoise. pose proof (sample_is_average m n Hlaw) as Havg.
  eapply Rle_trans; [|apply (union_over_rivals Havg size anchor
    (fun y ys => r * noise m n <= excess size p (fun x => v y x - v anchor x) ys) _ Hanchor)].
  - (* The anchor's lead over itself has no excess, so a rival attains the maximum. *)
    apply (chance_le Havg). intros ys _ Hlarge. unfold largest_excess, max_over in Hlarge.
    set (y := argmax _ _) in Hlarge. exists y. repeat split; [apply argmax_in; lia | | lra].
    intros Hequal. rewrite Hequal, excess_of_difference in Hlarge. nra.
  - intros y Hy _. apply (sub_gaussian_tail _ _ _ Havg); [|assumption..].
    replace (noise m n) with (2 / 2 * noise m n) by field.
    apply excess_sub_gaussian; [assumption.. | intros x x' Hx Hx'].
    generalize (Hrange y x Hy Hx), (Hrange y x' Hy Hx').
    generalize (Hrange anchor x Hanchor Hx), (Hrange anchor x' Hanchor Hx'). lra.
Qed.

Lemma any_excess_tail {size p v} m n anchor delta :
  is_law size p -> in_unit_range size v -> (0 < n)%nat -> (anchor < size)%nat -> 0 < delta < 1 ->
  chance (sample size p m n) (fun ys =>
    Formula.any_utility (INR n) (INR size) delta (INR m) 0 < largest_excess size p v anchor ys) <=
  delta.
Proof.
  intros Hlaw Hrange Hn Hanchor Hdelta.
  unfold Formula.any_utility. rewrite Rplus_0_r. set (rivals := Rmax (INR size - 1) 1).
  fold (noise m n) (root_log rivals delta) (root_log 1 delta). apply Rmin_case.
  - assert (Hone : 1 <= rivals) by apply Rmax_r.
    eapply Rle_trans; [apply excess_tail_by_union; try assumption; apply sqrt_pos|].
    rewrite root_log_tail, minus_INR by (lia || lra).
    apply Rle_trans with (rivals * (delta / rivals)); [|right; field; lra].
    apply Rmult_le_compat_r; [left; apply Rdiv_lt_0_compat; lra | apply Rmax_l].
  - apply Rle_trans with (exp (- root_log 1 delta ^ 2 / 2)); [|rewrite root_log_tail; lra].
    apply (tail_from_mean _ _ _ _ (sample_is_average m n Hlaw)).
    + now apply largest_excess_sub_gaussian.
    + now apply any_excess_mean.
    + now apply noise_positive.
    + apply sqrt_pos.
Qed.

Theorem any_utility_holds : Verdict.any_utility_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hall & Hknown & _) Hdecodes.
  apply Rle_trans with (2 := any_excess_tail (m S) (n S) (leader S) (delta S) (law_is_law Hwell)
    Hrange (n_positive S Hwell) (leader_in_Y Hwell) (delta_in_range S Hwell)).
  unfold Formula.any_utility. rewrite Rplus_0_r. now apply regret_tail_le_excess_tail.
Qed.
