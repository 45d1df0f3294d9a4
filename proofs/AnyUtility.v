(** * Any bounded utility

    There are two bounds on the largest excess Z, and the formula takes the lesser. One is a union
    over the rivals of the anchor, whose leads have a range of 2. The other bounds the mean of Z by
    that of a maximum of sub-Gaussian variables, and adds the deviation from the mean. *)

Require Export Statements LargestExcess.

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
    apply excess_sub_gaussian; auto using score_has_range.
  - replace (2 * ln (INR size)) with (2 ^ 2 * (ln (INR size) / 2)) by field.
    rewrite sqrt_mult_alt, sqrt_pow2; lra.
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
    eapply Rle_trans.
    { eapply (largest_excess_by_union _ _ _ _ _ _ (sample_is_average m n Hlaw) Hanchor).
      - apply Rmult_le_pos; apply sqrt_pos.
      - intros y Hy. apply lead_excess_tail; try assumption. apply sqrt_pos. }
    rewrite root_log_tail by lra.
    apply Rle_trans with (rivals * (delta / rivals)); [|right; field; lra].
    apply Rmult_le_compat_r; [left; apply Rdiv_lt_0_compat; lra | apply Rmax_l].
  - apply Rle_trans with (exp (- root_log 1 delta ^ 2 / 2)); [|now apply Req_le, root_log_one_tail].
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
