(** * How far scores are from their means, for any bounded utility

    Hoeffding's inequality bounds both tails of one score. A union extends this to all hypotheses
    of a finite set. With one stage it also extends to the references themselves, however large Y
    is: given one reference, its score against the others is a mean of independent terms. *)

Require Export LargestExcess.

(** ** All hypotheses *)

(** Both tails of Hoeffding's inequality for the score of one hypothesis. *)
Lemma score_excess_tails {size p v} m n y r :
  is_law size p -> in_unit_range size v -> (0 < n)%nat -> (y < size)%nat -> 0 <= r ->
  chance (sample size p m n) (fun ys => r * noise m n / 2 < Rabs (excess size p (v y) ys))
  <= 2 * exp (- r ^ 2 / 2).
Proof.
  intros Hlaw Hrange Hn Hy Hr. pose proof (sample_is_average m n Hlaw) as Havg.
  assert (Hscale : 0 < 1 / 2 * noise m n) by (pose proof (noise_positive m n Hn); lra).
  assert (Hupper : sub_gaussian (sample size p m n) (excess size p (v y)) (1 / 2 * noise m n)).
  { apply excess_sub_gaussian; auto using score_has_range. }
  pose proof (sub_gaussian_negated _ _ Havg Hupper) as Hlower.
  apply (sub_gaussian_tail _ _ r Havg) in Hupper, Hlower; auto.
  rewrite double. eapply Rle_trans; [|apply (Rplus_le_compat _ _ _ _ Hupper Hlower)].
  eapply Rle_trans; [|apply (chance_or Havg)]. apply (chance_le Havg). intros ys _.
  unfold Rabs. destruct (Rcase_abs _); lra.
Qed.

(** A union over [count] events, each bounded as in [score_excess_tails], takes half of delta. *)
Lemma union_of_both_tails {A possible avg} count (event : nat -> A -> Prop) delta :
  is_average possible avg -> (0 < count)%nat -> 0 < delta < 1 ->
  (forall i, (i < count)%nat ->
    chance avg (event i) <= 2 * exp (- root_log (4 * INR count) delta ^ 2 / 2)) ->
  chance avg (fun a => exists i, (i < count)%nat /\ event i a) <= delta / 2.
Proof.
  intros Havg Hcount%le_INR Hdelta Heach. simpl in Hcount.
  eapply Rle_trans; [apply (union_bound Havg)|]. eapply Rle_trans; [apply sum_le, Heach|].
  rewrite sum_const, root_log_tail by lra. right. field. lra.
Qed.

Lemma finite_range_tail {size p v} m n delta :
  is_law size p -> in_unit_range size v -> (0 < n)%nat -> 0 < delta < 1 ->
  chance (sample size p m n) (fun ys =>
    root_log (4 * INR size) delta * noise m n < excess_range size p v ys) <= delta / 2.
Proof.
  intros Hlaw Hrange Hn Hdelta. pose proof (sample_is_average m n Hlaw) as Havg.
  pose proof (law_has_outcomes Hlaw) as Hsize. set (r := root_log _ _).
  eapply Rle_trans; [|apply (union_of_both_tails size
    (fun y ys => r * noise m n / 2 < Rabs (excess size p (v y) ys)) delta Havg Hsize Hdelta)].
  - (* The range is a difference of two excesses, and one of them is at least half as large. *)
    apply (chance_le Havg). intros ys _.
    unfold excess_range, max_over at 1. set (low := argmax _ _).
    unfold largest_excess, max_over. set (high := argmax _ _). intros Hwide.
    rewrite excess_of_difference in Hwide.
    destruct (Rlt_dec (r * noise m n / 2) (excess size p (v high) ys)); [exists high|exists low];
      (split; [now apply argmax_in|unfold Rabs; destruct (Rcase_abs _); lra]).
  - intros y Hy. apply score_excess_tails; auto. apply sqrt_pos.
Qed.

(** ** Each reference against the others *)

Definition other_references (j : nat) (ys : list nat) : list nat := firstn j ys ++ skipn (S j) ys.

Lemma other_references_length j ys k :
  length ys = S k -> (j < S k)%nat -> length (other_references j ys) = k.
Proof. intros. unfold other_references. rewrite app_length, firstn_length, skipn_length. lia. Qed.

Lemma total_other_references f j ys :
  (j < length ys)%nat -> total ys f = f (nth j ys O) + total (other_references j ys) f.
Proof.
  revert j. induction ys as [|y ys IH]; intros [|j] Hj; simpl in Hj; try lia; [reflexivity|].
  change (f y + total ys f = f (nth j ys O) + (f y + total (other_references j ys) f)).
  rewrite (IH j) by lia. lra.
Qed.

(** Given one reference, the others are independent draws. *)
Lemma draws_given_reference size p j : forall k (F : nat -> list nat -> R), (j < S k)%nat ->
  draws size p (S k) (fun ys => F (nth j ys O) (other_references j ys))
  = expect size p (fun y => draws size p k (F y)).
Proof.
  induction j as [|j IH]; intros k F Hj; [reflexivity|]. destruct k as [|k]; [lia|].
  transitivity (expect size p (fun x => expect size p (fun y =>
    draws size p k (fun zs => F y (x :: zs))))).
  - apply sum_ext. intros x _. f_equal. apply (IH k (fun y zs => F y (x :: zs))). lia.
  - apply expect_exchange.
Qed.

(** The excess of the score of reference j against the others. *)
Definition excess_against_others size p (v : Utility) (j : nat) (ys : list nat) : R :=
  excess size p (v (nth j ys O)) (other_references j ys).

Lemma excess_against_others_tail {size p v} k delta :
  is_law size p -> in_unit_range size v -> (0 < k)%nat -> 0 < delta < 1 ->
  chance (draws size p (S k)) (fun ys => exists j, (j < S k)%nat /\
    root_log (4 * INR (S k)) delta * noise 0 k / 2 < Rabs (excess_against_others size p v j ys))
  <= delta / 2.
Proof.
  intros Hlaw Hrange Hk Hdelta.
  apply (union_of_both_tails _ _ _ (draws_is_average _ Hlaw)); auto.
  intros j Hj. set (r := root_log _ _). unfold chance, excess_against_others.
  rewrite (draws_given_reference size p j k
    (fun y zs => indicator (r * noise 0 k / 2 < Rabs (excess size p (v y) zs))) Hj).
  apply (average_at_most (expect_is_average Hlaw)). intros y [Hy _].
  apply (score_excess_tails 0); auto. apply sqrt_pos.
Qed.

(** The term of a reference with itself shifts a comparison by at most 1/k. *)
Lemma compare_against_others {size v ys k} p i j :
  in_unit_range size v -> is_sample size (S k) ys -> (0 < k)%nat ->
  (i < S k)%nat -> (j < S k)%nat -> mean ys (v (nth j ys O)) <= mean ys (v (nth i ys O)) ->
  expect size p (v (nth j ys O)) - expect size p (v (nth i ys O))
  <= 1 / INR k + excess_against_others size p v i ys - excess_against_others size p v j ys.
Proof.
  intros Hrange [Hlength Hinside] Hk%lt_0_INR Hi Hj Hscores.
  assert (Hown : forall l, (l < S k)%nat -> 0 <= v (nth l ys O) (nth l ys O) <= 1).
  { intros l Hl. apply Hrange; apply Hinside, nth_In; lia. }
  apply Rmult_le_reg_r in Hscores; [|apply Rinv_0_lt_compat, lt_0_INR; lia].
  rewrite (total_other_references _ j ys), (total_other_references _ i ys) in Hscores by lia.
  unfold excess_against_others, excess, mean. rewrite !(other_references_length _ ys k) by auto.
  set (low := total (other_references j ys) _) in *.
  set (high := total (other_references i ys) _) in *.
  enough (low / INR k <= (1 + high) / INR k) by lra.
  apply Rmult_le_compat_r; [now apply Rlt_le, Rinv_0_lt_compat|].
  destruct (Hown i Hi), (Hown j Hj). lra.
Qed.
