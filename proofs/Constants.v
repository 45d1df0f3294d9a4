(** * The paper's constants

    Write L = ln(1/delta). The paper's bounds have the form c sqrt(L), and the sound ones the form
    1 + sqrt(2L). The second is the smaller once L is large enough, and four terms of the series of
    the logarithm show that it is, in each range of delta that the verdicts name. *)

Require Export Statements Concentration.
Require Import Derivatives.

Definition log_series (x : R) : R :=
  (1 - x) ^ 1 / 1 + (1 - x) ^ 2 / 2 + (1 - x) ^ 3 / 3 + (1 - x) ^ 4 / 4.

(** The sum of ln and the series is 0 at 1, and its derivative (1 - x)^4 / x is not negative. *)
Lemma log_series_le x : 0 < x < 1 -> log_series x <= - ln x.
Proof.
  intros Hx. enough (ln x + log_series x <= ln 1 + log_series 1) as Hgrows
    by (rewrite ln_1 in Hgrows; unfold log_series in *; lra).
  apply (grows_with_derivative (fun c => ln c + log_series c) (fun c => (1 - c) ^ 4 / c)); [lra|..].
  - intros c Hc. pose proof (derivable_pt_lim_ln c ltac:(lra)).
    unfold log_series. check_derivative. lra.
  - intros c Hc. apply Rle_mult_inv_pos; [apply pow_le|]; lra.
Qed.

(** [root] is a lower bound on sqrt(L) for every delta up to the limit. *)
Lemma root_of_log_ge limit root delta :
  0 < delta <= limit -> limit < 1 -> 0 <= root -> root * root <= log_series limit ->
  root <= sqrt (- ln delta).
Proof.
  intros Hdelta Hlimit Hroot Hseries. rewrite <- (sqrt_square root Hroot). apply sqrt_le_1_alt.
  assert (log_series limit <= - ln limit) by (apply log_series_le; lra).
  assert (ln delta <= ln limit) by (apply ln_le; lra). lra.
Qed.

Lemma root_of_log_ge_complement delta : 0 < delta < 1 -> 1 - delta <= sqrt (- ln delta).
Proof.
  intros Hdelta. apply (root_of_log_ge delta); try lra. unfold log_series.
  assert (0 <= (1 - delta) ^ 3) by (apply pow_le; lra).
  assert (0 <= (1 - delta) ^ 4) by (apply pow_le; lra). nra.
Qed.

Lemma sqrt_2_le : sqrt 2 <= 1.41422.
Proof. rewrite <- (sqrt_square 1.41422) by lra. apply sqrt_le_1_alt. lra. Qed.

Lemma root_log_le delta : root_log 1 delta <= 1.41422 * sqrt (- ln delta).
Proof.
  unfold root_log. rewrite ln_1, Rminus_0_l, sqrt_mult_alt by lra.
  apply Rmult_le_compat_r; [apply sqrt_pos | apply sqrt_2_le].
Qed.

Lemma constant_3 delta : 0 < delta <= 0.671 -> 1 + root_log 1 delta <= 3 * sqrt (- ln delta).
Proof.
  intros Hdelta. pose proof (root_log_le delta).
  enough (0.6307 <= sqrt (- ln delta)) by lra.
  apply (root_of_log_ge 0.671); unfold log_series; lra.
Qed.

Lemma constant_4 delta : 0 < delta <= 0.861 -> 1 + root_log 1 delta <= 4 * sqrt (- ln delta).
Proof.
  intros Hdelta. pose proof (root_log_le delta).
  enough (0.3868 <= sqrt (- ln delta)) by lra.
  apply (root_of_log_ge 0.861); unfold log_series; lra.
Qed.

Lemma constant_8 delta : 0 < delta <= 0.977 -> 1 + root_log 1 delta <= 8 * sqrt (- ln delta).
Proof.
  intros Hdelta. pose proof (root_log_le delta).
  enough (0.152 <= sqrt (- ln delta)) by lra.
  apply (root_of_log_ge 0.977); unfold log_series; lra.
Qed.

(** The constant for sampled candidates. Here ln 2 <= L/2, so that 2 ln(2/delta) <= 3L. *)
Lemma constant_3_sampled delta :
  0 < delta <= 1 / 4 -> sqrt 2 + root_log 2 delta <= 3 * sqrt (- ln delta).
Proof.
  intros Hdelta. pose proof sqrt_2_le.
  assert (1.118 <= sqrt (- ln delta)) by (apply (root_of_log_ge (1 / 4)); unfold log_series; lra).
  enough (root_log 2 delta <= 1.733 * sqrt (- ln delta)) by lra.
  assert (Hlog : ln (2 * 2 * delta) <= ln 1) by (apply ln_le; lra).
  rewrite !ln_mult, ln_1 in Hlog by lra. pose proof ln_lt_2.
  rewrite <- (sqrt_square 1.733), <- sqrt_mult_alt by lra. apply sqrt_le_1_alt. lra.
Qed.

(** ** The same constants, times the noise *)

Lemma sqrt_per_count x count : sqrt (x / INR count) = sqrt x * sqrt (1 / INR count).
Proof.
  rewrite Rmult_comm, <- sqrt_mult_alt by apply one_over_count_nonneg.
  f_equal. unfold Rdiv. ring.
Qed.

Lemma one_over_sqrt x : 1 / sqrt x = sqrt (1 / x).
Proof. unfold Rdiv. now rewrite !Rmult_1_l, sqrt_inv. Qed.

Lemma one_stage_le_printed factor c delta count : factor <= c * sqrt (- ln delta) ->
  factor * sqrt (1 / INR count) <= c * sqrt (- ln delta / INR count).
Proof.
  intros Hfactor. rewrite (sqrt_per_count (- ln delta)), <- Rmult_assoc.
  apply Rmult_le_compat_r; [apply sqrt_pos | assumption].
Qed.

Lemma two_stage_le_printed factor c delta m n : 0 <= factor <= c * sqrt (- ln delta) ->
  factor * noise m n <= c * sqrt (- ln delta / INR n) + c * sqrt (- ln delta / INR m).
Proof.
  intros [Hnonneg Hfactor].
  pose proof (Rmult_le_compat_l _ _ _ Hnonneg (noise_le_stages m n)).
  pose proof (one_stage_le_printed _ _ _ n Hfactor).
  pose proof (one_stage_le_printed _ _ _ m Hfactor). lra.
Qed.

Lemma kernel_two_stage_le_printed c delta m n : 1 + root_log 1 delta <= c * sqrt (- ln delta) ->
  Formula.kernel_two_stage (INR n) (INR m) delta <=
  c * sqrt (- ln delta / INR n) + c * sqrt (- ln delta / INR m).
Proof.
  intros Hconstant. apply two_stage_le_printed. split; [| assumption].
  apply Rplus_le_le_0_compat; [lra | apply sqrt_pos].
Qed.

Lemma map_utility_gap_le_printed c delta m n : 1 + root_log 1 delta <= c * sqrt (- ln delta) ->
  Formula.map_utility_gap (INR n) (INR m) delta <=
  c * sqrt (- ln delta / INR n) + c * sqrt (- ln delta / INR m).
Proof.
  intros Hconstant.
  pose proof (Rmult_le_compat_l (root_log 1 delta) _ _ (sqrt_pos _) (noise_le_stages m n)).
  pose proof (one_stage_le_printed _ _ _ n Hconstant).
  pose proof (one_stage_le_printed _ _ _ m Hconstant).
  unfold Formula.map_utility_gap, root_log, noise in *. lra.
Qed.

(** ** The terms in d are never needed *)

Lemma per_count_nonneg x count : 0 <= x -> 0 <= x / INR count.
Proof.
  intros Hx. pose proof (Rmult_le_pos _ _ Hx (one_over_count_nonneg count)). lra.
Qed.

Local Lemma dimension_term_nonneg n d : 0 <= 36 / INR n * sqrt (d * ln d).
Proof. apply Rmult_le_pos; [apply per_count_nonneg; lra | apply sqrt_pos]. Qed.

Lemma lemma1_ge n d delta : 3 * sqrt (- ln delta / INR n) <= Formula.lemma1 (INR n) d delta.
Proof. pose proof (dimension_term_nonneg n d). unfold Formula.lemma1. lra. Qed.

Lemma theorem2_ge n m d delta :
  4 * sqrt (- ln delta / INR n) + 4 * sqrt (- ln delta / m) <= Formula.theorem2 (INR n) m d delta.
Proof. pose proof (dimension_term_nonneg n d). unfold Formula.theorem2. lra. Qed.

Lemma theorem2_nonneg n m d delta : 0 <= Formula.theorem2 (INR n) m d delta.
Proof.
  pose proof (theorem2_ge n m d delta).
  pose proof (sqrt_pos (- ln delta / INR n)). pose proof (sqrt_pos (- ln delta / m)). lra.
Qed.

Lemma theorem4_nonneg n m delta : 0 <= Formula.theorem4 n m delta.
Proof.
  pose proof (sqrt_pos (- ln delta / n)). pose proof (sqrt_pos (- ln delta / m)).
  unfold Formula.theorem4. lra.
Qed.
