(** * The binomial law of a count

    The number of draws of one outcome has a binomial law. Successive terms of that law have a
    simple ratio, so Horner's rule gives its lower tail exactly, in rational arithmetic. *)

From Coq Require Import QArith Qreals.
Require Export Draws.
Local Open Scope R_scope.

Lemma hits_add_up_to_at_most size ys : sum size (fun x => INR (hits ys x)) <= INR (length ys).
Proof.
  induction ys as [|y ys IH]; [right; now apply sum_zero|].
  rewrite (sum_ext _ _ _ (fun x _ => hits_cons y ys x)), sum_plus. cbn [length]. rewrite S_INR.
  destruct (Nat.lt_ge_cases y size) as [Hy | Hy].
  - rewrite (sum_single size (same y) y), same_refl by auto using same_other. lra.
  - rewrite sum_zero by (intros; apply same_other; lia). lra.
Qed.

(** The sum of [terms] binomial terms from the j-th on, as a multiple of the j-th. *)
Fixpoint relative_tail (n : Z) (odds : Q) (terms j : nat) : Q :=
  match terms with
  | O => 0
  | S rest => 1 + (n - Z.of_nat j # Pos.of_succ_nat j) * odds * relative_tail n odds rest (S j)
  end.

Fixpoint rational_power (q : Q) (n : nat) : Q :=
  match n with O => 1 | S k => q * rational_power q k end.

(** The chance of at most k successes in n trials, if a failure has the chance q. *)
Definition lower_tail (n : nat) (q odds : Q) (k : nat) : Q :=
  rational_power q n * relative_tail (Z.of_nat n) odds (S k) 0.

Section OneOutcome.
Context {size : nat} {p : Law} (Hlaw : is_law size p) (x : nat) (Hx : (x < size)%nat).

Local Definition mass (n j : nat) : R := draws size p n (fun ys => same (hits ys x) j).

Local Lemma mass_step n j :
  mass (S n) j = p x * (match j with O => 0 | S i => mass n i end) + (1 - p x) * mass n j.
Proof.
  pose proof (expect_is_average Hlaw) as Havg. set (hit := match j with O => 0 | S i => _ end).
  transitivity (expect size p (fun y => same x y * (hit - mass n j) + mass n j)).
  - apply (average_ext Havg); intros y _. unfold hits. cbn [count_occ].
    destruct (Nat.eq_dec y x) as [-> | Hother].
    + rewrite same_refl. transitivity hit; [|ring].
      destruct j; [apply (average_const (draws_is_average n Hlaw) 0) | reflexivity].
    + rewrite same_other by congruence. transitivity (mass n j); [reflexivity | ring].
  - rewrite (average_plus Havg), (average_scale_right Havg), (average_const Havg).
    rewrite expect_same by exact Hx. ring.
Qed.

Local Lemma mass_ratio n : forall j,
  (INR j + 1) * (1 - p x) * mass n (S j) = (INR n - INR j) * p x * mass n j.
Proof.
  induction n as [|n IH]; intros j.
  - destruct j; unfold mass, same; simpl; ring.
  - rewrite !mass_step, S_INR. pose proof (f_equal (Rmult (1 - p x)) (IH j)) as Hcurrent.
    destruct j as [|i]; [simpl INR in *; lra|].
    pose proof (f_equal (Rmult (p x)) (IH i)) as Hprevious. rewrite S_INR in *. lra.
Qed.

Variables q odds : Q.
Hypotheses (Hq : Q2R q = 1 - p x) (Hodds : Q2R odds * (1 - p x) = p x).

Local Lemma mass_at_zero n : mass n 0 = Q2R (rational_power q n).
Proof.
  induction n as [|n IH]; [symmetry; apply RMicromega.Q2R_1|].
  cbn [rational_power]. rewrite mass_step, IH, Q2R_mult, Hq. ring.
Qed.

Local Lemma masses_by_horner n terms : forall j,
  sum terms (fun i => mass n (j + i)) = mass n j * Q2R (relative_tail (Z.of_nat n) odds terms j).
Proof.
  induction terms as [|rest IH]; intros j; cbn [relative_tail].
  - rewrite RMicromega.Q2R_0. simpl. ring.
  - rewrite (sum_split 1 rest), (sum_ext rest _ (fun i => mass n (S j + i))), IH
      by (intros; f_equal; lia).
    cbn [sum]. rewrite Nat.add_0_r, Q2R_plus, !Q2R_mult, RMicromega.Q2R_1.
    replace (Q2R (_ # _)) with ((INR n - INR j) / (INR j + 1))
      by (now rewrite <- S_INR, !INR_IZR_INZ, <- minus_IZR).
    pose proof (pos_INR j) as Hj.
    assert (Hfailure : 1 - p x <> 0) by (intros Hzero; rewrite Hzero in Hodds; lra).
    replace (mass n (S j)) with ((INR n - INR j) * p x * mass n j / ((INR j + 1) * (1 - p x)))
      by (rewrite <- mass_ratio; field; lra).
    rewrite <- Hodds at 1. field. lra.
Qed.

Lemma chance_of_few_hits n k :
  chance (draws size p n) (fun ys => (hits ys x <= k)%nat) = Q2R (lower_tail n q odds k).
Proof.
  unfold lower_tail. rewrite Q2R_mult, <- mass_at_zero, <- masses_by_horner.
  unfold mass. rewrite <- (average_sum (draws_is_average n Hlaw)). apply draws_ext; intros ys _.
  destruct (indicator_cases (hits ys x <= k)%nat) as [[Hfew ->] | [Hmany ->]]; symmetry.
  - rewrite (sum_single _ _ (hits ys x)); [apply same_refl | lia | intros; apply same_other; lia].
  - apply sum_zero; intros. apply same_other. lia.
Qed.

End OneOutcome.
