(** * Statements

    Generated from the Python code by `python proofs/check.py --update`. Do not edit.
    A dataset_size of 0 stands for infinity: see part 2 of Definitions.v. *)

Require Export Definitions.

Module Formula.

Definition shifts : list R := [0; 0.01; 0.02; 0.03; 0.04; 0.05; 0.06; 0.07; 0.08; 0.09; 0.1; 0.11;
    0.12; 0.13; 0.14; 0.15; 0.16; 0.17; 0.18; 0.19; 0.2; 0.21; 0.22; 0.23; 0.24; 0.25; 0.26; 0.27;
    0.28; 0.29; 0.3; 0.31; 0.32; 0.33; 0.34; 0.35000000000000003; 0.36; 0.37; 0.38; 0.39; 0.4;
    0.41000000000000003; 0.42; 0.43; 0.44; 0.45; 0.46; 0.47000000000000003; 0.48; 0.49; 0.5; 0.51;
    0.52; 0.53; 0.54; 0.55; 0.56; 0.5700000000000001; 0.58; 0.59; 0.6; 0.61; 0.62; 0.63; 0.64; 0.65;
    0.66; 0.67; 0.68; 0.6900000000000001; 0.7000000000000001; 0.71; 0.72; 0.73; 0.74; 0.75; 0.76;
    0.77; 0.78; 0.79; 0.8; 0.81; 0.8200000000000001; 0.8300000000000001; 0.84; 0.85; 0.86; 0.87;
    0.88; 0.89; 0.9; 0.91; 0.92; 0.93; 0.9400000000000001; 0.9500000000000001; 0.96; 0.97; 0.98;
    0.99; 1].

Definition bets : list R := [0.95; 0.475; 0.2375; 0.11875; 0.059375; 0.0296875; 0.01484375;
    0.007421875].

Definition lemma1 (n d delta : R) : R :=
  3 * sqrt (- ln delta / n) + 36 / n * sqrt (d * ln d).

Definition lemma1_low_d (n d delta : R) : R :=
  3 * sqrt (- ln delta / n) + 72 * sqrt d / n.

Definition lemma2 (n delta : R) : R :=
  3 * sqrt (- ln delta / n) + 2 / sqrt n.

Definition lemma3 (wd : R) : R :=
  2 * wd.

Definition lemma4 (dataset_size delta : R) : R :=
  3 * sqrt (- ln delta / dataset_size).

Definition theorem1 (n d delta wd : R) : R :=
  lemma1 n d delta + 2 * wd.

Definition theorem2 (n dataset_size d delta : R) : R :=
  4 * sqrt (- ln delta / n) + 4 * sqrt (- ln delta / dataset_size) + 36 / n * sqrt (d * ln d).

Definition theorem3 (n delta wd : R) : R :=
  6 * sqrt (- ln delta / n) + 2 * wd.

Definition theorem4 (n dataset_size delta : R) : R :=
  8 * sqrt (- ln delta / n) + 8 * sqrt (- ln delta / dataset_size).

Definition corollary1_wd (n d delta wd : R) : R :=
  theorem1 n d delta wd + delta.

Definition corollary1_dataset (n dataset_size d delta : R) : R :=
  theorem2 n dataset_size d delta + delta.

Definition corollary2 (n dataset_size d delta alpha_err : R) : R :=
  4 * sqrt (- ln delta / dataset_size) + 4 * sqrt (- ln delta / n) + 2 * d * alpha_err.

Definition corollary3 (n dataset_size d delta wd_temperature : R) : R :=
  theorem2 n dataset_size d delta + wd_temperature.

Definition corollary4 (n : R) : R :=
  1 / sqrt n.

Definition identical_model (n d delta : R) : R :=
  lemma1 n d delta.

Definition mds_repair (n delta : R) : R :=
  lemma2 n delta.

Definition rademacher_step (n d : R) : R :=
  6 / n * (sqrt (d * ln (2 * sqrt d)) + 2 * sqrt d).

Definition observation1 (n dataset_size d delta map_probability : R) : R :=
  2 * sqrt ((ln 8 - ln delta) / (2 * dataset_size)) + theorem2 n dataset_size d delta + theorem4 n dataset_size delta / Rmax map_probability 1e-200.

Definition observation1_map (n dataset_size d delta pick_utility : R) : R :=
  4 * sqrt ((ln 8 - ln delta) / (2 * dataset_size)) + theorem2 n dataset_size d delta / Rmax pick_utility 1e-200 + theorem4 n dataset_size delta.

Definition lemma4_repaired (dataset_size delta : R) : R :=
  lemma4 dataset_size delta.

Definition theorem1_repaired (n d delta wd coverage_gap : R) : R :=
  theorem1 n d delta wd + coverage_gap.

Definition theorem2_repaired (n dataset_size d delta coverage_gap : R) : R :=
  theorem2 n dataset_size d delta + coverage_gap.

Definition theorem3_repaired (n delta tv : R) : R :=
  theorem3 n delta tv.

Definition corollary1_wd_repaired (n d delta wd coverage_gap : R) : R :=
  corollary1_wd n d delta wd + coverage_gap.

Definition corollary1_dataset_repaired (n dataset_size d delta coverage_gap : R) : R :=
  corollary1_dataset n dataset_size d delta + coverage_gap.

Definition corollary2_repaired (n dataset_size d delta embedding_error : R) : R :=
  corollary2 n dataset_size d delta embedding_error.

Definition corollary3_repaired (n dataset_size d delta wd_temperature : R) : R :=
  corollary3 n dataset_size d delta (2 * wd_temperature).

Definition kernel_one_stage (n delta : R) : R :=
  (1 + sqrt (2 * (ln 1 - ln delta))) * sqrt (1 / n).

Definition kernel_two_stage (n dataset_size delta : R) : R :=
  (1 + sqrt (2 * (ln 1 - ln delta))) * sqrt (1 / n + 1 / dataset_size).

Definition kernel_sharp (n delta dataset_size : R) : R :=
  Rmin (kernel_two_stage n dataset_size delta) (least (map (fun shift =>
    let w1 := 1 / n in
    let w2 := 1 / dataset_size in
    let w3 := (1 - w1) * w2 in
    let w4 := Rmax (w1 + w3) 1e-100 in
    let w5 := 2 * w1 ^ 2 * w3 * (1 - w2) / w4 ^ 2 in
    let w6 := (1 - 2 * w1) * w2 in
    let w7 := (w1 ^ 3 + 7 * w1 ^ 2 * w3 + 6 * w1 * w3 * w6 + w3 * w6 * ((1 - 3 * w1) * w2)) / w4 ^ 2 in
    let w8 := 1 + w5 - 2 * w7 in
    let w9 := w8 + 1 in
    let w10 := (1 + w5 - w7) / w9 in
    if Rlt_dec 1e-06 w8 then sqrt w4 * Rmax shift (sqrt (2 * (w10 + sqrt ((1 + w9 * (1 - delta) / delta) * (w10 ^ 2 + shift ^ 2 * (1 + ((w1 ^ 2 + 3 * w1 * w3 + w3 * w6) / (w4 * sqrt w4)) ^ 2 / w8) / w9)) + shift ^ 2)) - shift) else kernel_two_stage n dataset_size delta) shifts)).

Definition any_utility (n size delta dataset_size model_gap : R) : R :=
  Rmin (sqrt (2 * (ln (Rmax (size - 1) 1) - ln delta))) (sqrt (ln size / 2) + sqrt (2 * (ln 1 - ln delta))) * sqrt (1 / n + 1 / dataset_size) + model_gap.

Definition sampled_kernel (n delta coverage_gap dataset_size model_gap : R) : R :=
  coverage_gap + (sqrt 2 + sqrt (2 * (ln 2 - ln delta))) * sqrt (1 / n + 1 / dataset_size) + model_gap.

Definition sampled_quarter (n delta dataset_size : R) : R :=
  0.25 + kernel_two_stage n dataset_size delta.

Definition sampled_finite (n size delta coverage_gap dataset_size model_gap : R) : R :=
  coverage_gap + sqrt (2 * (ln (4 * size) - ln delta)) * sqrt (1 / n + 1 / dataset_size) + model_gap.

Definition sampled_any_utility (n delta coverage_gap model_gap : R) : R :=
  let v1 := Rmin (Rmax (n - 1) 1) 1e300 in
  coverage_gap + 1 / v1 + sqrt (2 * (ln (4 * (v1 + 1)) - ln delta)) * sqrt (1 / v1) + model_gap.

Definition map_sharp (n delta dataset_size model_gap : R) : R :=
  kernel_sharp n delta dataset_size + model_gap.

Definition map_peak (n delta p_max model_gap : R) : R :=
  sqrt (2 * p_max / n) * sqrt (2 * (ln (8 / p_max) - ln delta)) + model_gap.

Definition mismatch_exact (n delta model_gap : R) : R :=
  kernel_sharp n delta 0 + model_gap.

Definition mismatch_mmd (n delta mmd : R) : R :=
  mismatch_exact n delta (sqrt 2 * mmd).

Definition mismatch_tv (n delta tv : R) : R :=
  mismatch_exact n delta (2 * tv).

Definition mismatch_wd (n delta wd : R) : R :=
  mismatch_exact n delta (2 * wd).

Definition temperature_two_stage (n dataset_size delta temperature_gap : R) : R :=
  sqrt (1 / n) + sqrt (1 / dataset_size) + sqrt (2 * (ln 1 - ln delta)) * sqrt (1 / n + 1 / dataset_size) + temperature_gap.

Definition proxy_embeddings (n delta embedding_error dataset_size : R) : R :=
  kernel_two_stage n dataset_size delta + (2 + sqrt 2) * embedding_error.

Definition proxy_utility (n size delta proxy_error dataset_size : R) : R :=
  any_utility n size delta dataset_size 0 + 2 * proxy_error.

Definition expected_kernel (n dataset_size model_gap : R) : R :=
  sqrt (1 / n + 1 / dataset_size) + model_gap.

Definition expected_any_utility (n size dataset_size model_gap : R) : R :=
  sqrt (ln size / 2) * sqrt (1 / n + 1 / dataset_size) + model_gap.

Definition expected_sampled (n mean_coverage_gap dataset_size model_gap : R) : R :=
  mean_coverage_gap + sqrt (1 / (n / 2) + 1 / (dataset_size / 2)) + model_gap.

Definition expected_map (n dataset_size model_gap : R) : R :=
  expected_kernel n dataset_size model_gap.

Definition variance_kernel (n delta variance spread model_gap : R) : R :=
  let v1 := spread * sqrt (1 / n) in
  let v2 := sqrt (2 * (ln 1 - ln delta)) in
  v1 + v2 * sqrt ((variance + 4 * v1) / n) + v2 ^ 2 / (3 * n) + model_gap.

Definition variance_any_utility (n size delta variance model_gap : R) : R :=
  let v1 := sqrt (2 * (ln (Rmax (size - 1) 1) - ln delta)) in
  v1 * sqrt (variance / n) + 2 * v1 ^ 2 / (3 * n) + model_gap.

Definition instance_tails (tail_gap model_gap : R) : R :=
  tail_gap + model_gap.

Definition map_utility_gap (n dataset_size delta : R) : R :=
  sqrt (1 / n) + sqrt (1 / dataset_size) + sqrt (2 * (ln 1 - ln delta)) * sqrt (1 / n + 1 / dataset_size).

Definition sampled_ranked (ranked_gap : R) : R :=
  ranked_gap.

Definition expected_ranked (mean_ranked_gap : R) : R :=
  mean_ranked_gap.

Definition map_ranked (ranked_gap : R) : R :=
  ranked_gap.

Definition expected_map_ranked (mean_ranked_gap : R) : R :=
  mean_ranked_gap.

Definition independent_kernel (n delta candidate_gap dataset_size model_gap : R) : R :=
  candidate_gap + ((if Req_EM_T dataset_size 0 then 1 else sqrt 2) + sqrt (2 * (ln 2 - ln delta))) * sqrt (1 / n + 1 / dataset_size) + model_gap.

Definition independent_any_utility (n num_candidates delta candidate_gap model_gap : R) : R :=
  candidate_gap + sqrt (2 * (ln (2 * Rmax (num_candidates - 1) 1) - ln delta)) * sqrt (1 / n) + model_gap.

End Formula.

Module Stated.

Definition lemma1 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; HIGH_D];
  asserts := fun S picks => exceeds_with_chance_at_most S (sampling_term S picks) (fun t =>
    Formula.lemma1 (INR (n S)) (INR (d S)) (delta S)) (delta S)
|}.

Definition lemma1_low_d : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; LOW_D];
  asserts := fun S picks => exceeds_with_chance_at_most S (sampling_term S picks) (fun t =>
    Formula.lemma1_low_d (INR (n S)) (INR (d S)) (delta S)) (delta S)
|}.

Definition lemma2 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; KERNEL];
  asserts := fun S picks => exceeds_with_chance_at_most S (sampling_term S picks) (fun t =>
    Formula.lemma2 (INR (n S)) (delta S)) (delta S)
|}.

Definition lemma3 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; SMOOTH];
  asserts := fun S picks => exceeds_with_chance_at_most S (model_term S picks) (fun t =>
    Formula.lemma3 (wd S t)) (0 * delta S)
|}.

Definition lemma4 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; EMPIRICAL];
  asserts := fun S picks => exceeds_with_chance_at_most S (model_term S picks) (fun t =>
    Formula.lemma4 (INR (m S)) (delta S)) (delta S)
|}.

Definition theorem1 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; SMOOTH; HIGH_D];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.theorem1 (INR (n S)) (INR (d S)) (delta S) (wd S t)) (delta S)
|}.

Definition theorem2 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; EMPIRICAL; HIGH_D];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.theorem2 (INR (n S)) (INR (m S)) (INR (d S)) (delta S)) (delta S)
|}.

Definition theorem3 : Claim := {|
  about := MAP;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; SMOOTH; HIGH_D];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.theorem3 (INR (n S)) (delta S) (wd S t)) (delta S)
|}.

Definition theorem4 : Claim := {|
  about := MAP;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; EMPIRICAL; HIGH_D];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.theorem4 (INR (n S)) (INR (m S)) (delta S)) (delta S)
|}.

Definition corollary1_wd : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; SMOOTH; HIGH_D];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.corollary1_wd (INR (n
    S)) (INR (d S)) (delta S) (wd S t))
|}.

Definition corollary1_dataset : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; EMPIRICAL; HIGH_D];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.corollary1_dataset
    (INR (n S)) (INR (m S)) (INR (d S)) (delta S))
|}.

Definition corollary2 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; INNER_PRODUCT; EMPIRICAL; PROXY_EMBEDDINGS];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.corollary2 (INR (n S)) (INR (m S)) (INR (d S)) (delta S) (alpha_err S t)) (delta S)
|}.

Definition corollary3 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SOFTMAX_TEMPERATURE; INNER_PRODUCT; SMOOTH; EMPIRICAL;
    HIGH_D];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.corollary3 (INR (n S)) (INR (m S)) (INR (d S)) (delta S) (wd_temperature S t)) (delta S)
|}.

Definition corollary4 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; KERNEL];
  asserts := fun S picks => mean_at_most S (rademacher S) (fun t => Formula.corollary4 (INR (n S)))
|}.

Definition identical_model : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; HIGH_D; IDENTICAL];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.identical_model (INR (n S)) (INR (d S)) (delta S)) (delta S)
|}.

Definition mds_repair : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; IDENTICAL; REPAIRED];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.mds_repair (INR (n S)) (delta S)) (delta S)
|}.

Definition rademacher_step : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; INNER_PRODUCT];
  asserts := fun S picks => mean_at_most S (rademacher S) (fun t => Formula.rademacher_step (INR (n
    S)) (INR (d S)))
|}.

Definition observation1 : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; EMPIRICAL; HIGH_D; SMALL_DELTA];
  asserts := fun S picks => exceeds_with_chance_at_most S (map_utility_term S picks) (fun t =>
    Formula.observation1 (INR (n S)) (INR (m S)) (INR (d S)) (delta S) (map_probability S picks t))
    (2.5 * delta S)
|}.

Definition observation1_map : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; EMPIRICAL; HIGH_D; SMALL_DELTA];
  asserts := fun S picks => exceeds_with_chance_at_most S (mbr_probability_term S picks) (fun t =>
    Formula.observation1_map (INR (n S)) (INR (m S)) (INR (d S)) (delta S) (pick_utility S picks t))
    (2.5 * delta S)
|}.

Definition lemma4_repaired : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; EMPIRICAL; INNER_PRODUCT; FRESH_DATASET;
    DELTA_TO_TWO_THIRDS];
  asserts := fun S picks => exceeds_with_chance_at_most S (model_term S picks) (fun t =>
    Formula.lemma4_repaired (INR (m S)) (delta S)) (delta S)
|}.

Definition theorem1_repaired : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; SMOOTH; HIGH_D; ONE_STAGE;
    SAMPLED_CANDIDATES; DELTA_TO_A_QUARTER];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.theorem1_repaired (INR (n S)) (INR (d S)) (delta S) (wd S t) (coverage_gap S)) (delta S)
|}.

Definition theorem2_repaired : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; EMPIRICAL; HIGH_D; FRESH_DATASET;
    SAMPLED_CANDIDATES; DELTA_TO_A_QUARTER];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.theorem2_repaired (INR (n S)) (INR (m S)) (INR (d S)) (delta S) (coverage_gap S)) (delta
    S)
|}.

Definition theorem3_repaired : Claim := {|
  about := MAP;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; SMOOTH; HIGH_D; ONE_STAGE;
    DELTA_TO_TWO_THIRDS];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.theorem3_repaired (INR (n S)) (delta S) (tv S)) (delta S)
|}.

Definition corollary1_wd_repaired : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; SMOOTH; HIGH_D; ONE_STAGE;
    SAMPLED_CANDIDATES; DELTA_TO_A_QUARTER];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.corollary1_wd_repaired
    (INR (n S)) (INR (d S)) (delta S) (wd S t) (coverage_gap S))
|}.

Definition corollary1_dataset_repaired : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; TRUE_UTILITY; INNER_PRODUCT; EMPIRICAL; HIGH_D; FRESH_DATASET;
    SAMPLED_CANDIDATES; DELTA_TO_A_QUARTER];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t =>
    Formula.corollary1_dataset_repaired (INR (n S)) (INR (m S)) (INR (d S)) (delta S) (coverage_gap
    S))
|}.

Definition corollary2_repaired : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; UNTEMPERED; INNER_PRODUCT; EMPIRICAL; PROXY_EMBEDDINGS; ALL_CANDIDATES;
    FRESH_DATASET; DELTA_TO_TWO_THIRDS];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.corollary2_repaired (INR (n S)) (INR (m S)) (INR (d S)) (delta S) (embedding_error S))
    (delta S)
|}.

Definition corollary3_repaired : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SOFTMAX_TEMPERATURE; INNER_PRODUCT; SMOOTH; EMPIRICAL;
    HIGH_D; ALL_CANDIDATES; FRESH_DATASET; DELTA_TO_TWO_THIRDS];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.corollary3_repaired (INR (n S)) (INR (m S)) (INR (d S)) (delta S) (wd_temperature S t))
    (delta S)
|}.

Definition kernel_one_stage : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; UNBIASED; ONE_STAGE];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.kernel_one_stage (INR (n S)) (delta S)) (delta S)
|}.

Definition kernel_two_stage : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; UNBIASED; FRESH_DATASET];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.kernel_two_stage (INR (n S)) (INR (m S)) (delta S)) (delta S)
|}.

Definition kernel_sharp : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; UNBIASED];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.kernel_sharp (INR (n S)) (delta S) (INR (m S))) (delta S)
|}.

Definition any_utility : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KNOWN_LAW];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.any_utility (INR (n S)) (INR (size S)) (delta S) (INR (m S)) (model_gap S)) (delta S)
|}.

Definition sampled_kernel : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SAMPLED_CANDIDATES; KERNEL; KNOWN_LAW];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.sampled_kernel (INR (n S)) (delta S) (coverage_gap S) (INR (m S)) (model_gap S)) (delta
    S)
|}.

Definition sampled_quarter : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SAMPLED_CANDIDATES; KERNEL; UNBIASED];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.sampled_quarter (INR (n S)) (delta S) (INR (m S))) (delta S)
|}.

Definition sampled_finite : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SAMPLED_CANDIDATES; KNOWN_LAW];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.sampled_finite (INR (n S)) (INR (size S)) (delta S) (coverage_gap S) (INR (m S))
    (model_gap S)) (delta S)
|}.

Definition sampled_any_utility : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SAMPLED_CANDIDATES; ONE_STAGE];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.sampled_any_utility (INR (n S)) (delta S) (coverage_gap S) (model_gap S)) (delta S)
|}.

Definition map_sharp : Claim := {|
  about := MAP;
  assumes := [KNOWN_LAW];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.map_sharp (INR (n S)) (delta S) (INR (m S)) (model_gap S)) (delta S)
|}.

Definition map_peak : Claim := {|
  about := MAP;
  assumes := [ONE_STAGE];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.map_peak (INR (n S)) (delta S) (p_max S) (model_gap S)) (delta S)
|}.

Definition mismatch_exact : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; MISMATCHED];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.mismatch_exact (INR (n S)) (delta S) (model_gap S)) (delta S)
|}.

Definition mismatch_mmd : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; MISMATCHED];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.mismatch_mmd (INR (n S)) (delta S) (mmd S)) (delta S)
|}.

Definition mismatch_tv : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; MISMATCHED];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.mismatch_tv (INR (n S)) (delta S) (tv S)) (delta S)
|}.

Definition mismatch_wd : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; MISMATCHED; SMOOTH; UNTEMPERED];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.mismatch_wd (INR (n S)) (delta S) (wd S t)) (delta S)
|}.

Definition temperature_two_stage : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; FRESH_DATASET];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.temperature_two_stage (INR (n S)) (INR (m S)) (delta S) (temperature_gap S t)) (delta S)
|}.

Definition proxy_embeddings : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; ALL_CANDIDATES; UNBIASED; KERNEL; PROXY_EMBEDDINGS];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.proxy_embeddings (INR (n S)) (delta S) (embedding_error S) (INR (m S))) (delta S)
|}.

Definition proxy_utility : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; ALL_CANDIDATES; UNBIASED];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.proxy_utility (INR (n S)) (INR (size S)) (delta S) (proxy_error S) (INR (m S))) (delta
    S)
|}.

Definition expected_kernel : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; KNOWN_LAW];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.expected_kernel (INR
    (n S)) (INR (m S)) (model_gap S))
|}.

Definition expected_any_utility : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KNOWN_LAW];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.expected_any_utility
    (INR (n S)) (INR (size S)) (INR (m S)) (model_gap S))
|}.

Definition expected_sampled : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SAMPLED_CANDIDATES; KERNEL; KNOWN_LAW];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.expected_sampled (INR
    (n S)) (mean_coverage_gap S) (INR (m S)) (model_gap S))
|}.

Definition expected_map : Claim := {|
  about := MAP;
  assumes := [KNOWN_LAW];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.expected_map (INR (n
    S)) (INR (m S)) (model_gap S))
|}.

Definition variance_kernel : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; ONE_STAGE];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.variance_kernel (INR (n S)) (delta S) (variance S) (spread S) (model_gap S)) (delta S)
|}.

Definition variance_any_utility : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; ONE_STAGE];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.variance_any_utility (INR (n S)) (INR (size S)) (delta S) (variance S) (model_gap S))
    (delta S)
|}.

Definition instance_tails : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KNOWN_LAW];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.instance_tails (tail_gap S) (model_gap S)) (delta S)
|}.

Definition map_utility_gap : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; ALL_CANDIDATES; KERNEL; UNBIASED; FRESH_DATASET];
  asserts := fun S picks => exceeds_with_chance_at_most S (map_utility_term S picks) (fun t =>
    Formula.map_utility_gap (INR (n S)) (INR (m S)) (delta S)) (delta S)
|}.

Definition sampled_ranked : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SAMPLED_CANDIDATES; KNOWN_LAW];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.sampled_ranked (ranked_gap S)) (delta S)
|}.

Definition expected_ranked : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; SAMPLED_CANDIDATES; KNOWN_LAW];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.expected_ranked
    (mean_ranked_gap S))
|}.

Definition map_ranked : Claim := {|
  about := MAP;
  assumes := [KNOWN_LAW];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.map_ranked (ranked_gap S)) (delta S)
|}.

Definition expected_map_ranked : Claim := {|
  about := MAP;
  assumes := [KNOWN_LAW];
  asserts := fun S picks => mean_at_most S (regret S picks) (fun t => Formula.expected_map_ranked
    (mean_ranked_gap S))
|}.

Definition independent_kernel : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; INDEPENDENT_CANDIDATES; KERNEL; KNOWN_LAW];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.independent_kernel (INR (n S)) (delta S) (candidate_gap S) (INR (m S)) (model_gap S))
    (delta S)
|}.

Definition independent_any_utility : Claim := {|
  about := MBR;
  assumes := [UNIT_RANGE; TRUE_UTILITY; INDEPENDENT_CANDIDATES; ONE_STAGE];
  asserts := fun S picks => exceeds_with_chance_at_most S (regret S picks) (fun t =>
    Formula.independent_any_utility (INR (n S)) (INR (num_candidates S)) (delta S) (candidate_gap S)
    (model_gap S)) (delta S)
|}.

End Stated.

Module Verdict.

Definition lemma1_holds : Prop := holds Stated.lemma1 [ALL_OR_SAMPLED; DELTA_UP_TO 0.671].
Definition lemma1_low_d_holds : Prop := holds Stated.lemma1_low_d [ALL_OR_SAMPLED; DELTA_UP_TO 0.671].
Definition theorem1_holds : Prop := holds Stated.theorem1 [ALL_CANDIDATES; DELTA_UP_TO 0.671].
Definition identical_model_holds : Prop := holds Stated.identical_model [ALL_CANDIDATES; DELTA_UP_TO 0.671].
Definition lemma2_holds : Prop := holds Stated.lemma2 [ALL_OR_SAMPLED].
Definition lemma3_holds : Prop := holds Stated.lemma3 [ALL_OR_SAMPLED].
Definition corollary1_wd_holds : Prop := holds Stated.corollary1_wd [ALL_CANDIDATES].
Definition corollary1_dataset_holds : Prop := holds Stated.corollary1_dataset [ALL_CANDIDATES].
Definition corollary4_holds : Prop := holds Stated.corollary4 [ALL_OR_SAMPLED].
Definition observation1_holds : Prop := holds Stated.observation1 [ALL_CANDIDATES; DELTA_UP_TO 0.4].
Definition observation1_map_holds : Prop := holds Stated.observation1_map [ALL_OR_SAMPLED; DELTA_UP_TO 0.4].
Definition theorem2_holds : Prop := holds Stated.theorem2 [ALL_CANDIDATES; DELTA_UP_TO 0.861].
Definition theorem4_holds : Prop := holds Stated.theorem4 [ALL_OR_SAMPLED; DELTA_UP_TO 0.977].
Definition observation2_holds : Prop := observation2 Formula.theorem2 Formula.theorem4.
Definition theorem1_fails : Prop :=
  fails Stated.theorem1 [SAMPLED_CANDIDATES] 0.2.
Definition theorem2_fails : Prop :=
  fails Stated.theorem2 [SAMPLED_CANDIDATES] 0.2.
Definition corollary1_wd_fails : Prop :=
  fails Stated.corollary1_wd [SAMPLED_CANDIDATES] 0.2.
Definition corollary1_dataset_fails : Prop :=
  fails Stated.corollary1_dataset [SAMPLED_CANDIDATES] 0.2.
Definition identical_model_fails : Prop :=
  fails Stated.identical_model [SAMPLED_CANDIDATES] 0.2.
Definition observation1_fails : Prop :=
  fails Stated.observation1 [SAMPLED_CANDIDATES] 0.2.
Definition lemma4_fails : Prop :=
  fails Stated.lemma4 [SAMPLED_CANDIDATES] 0.2 /\
  fails Stated.lemma4 [ALL_CANDIDATES] 0.2.
Definition theorem3_fails : Prop :=
  fails Stated.theorem3 [SAMPLED_CANDIDATES] 0.2 /\
  fails Stated.theorem3 [ALL_CANDIDATES] 0.2.
Definition corollary2_fails : Prop :=
  fails Stated.corollary2 [SAMPLED_CANDIDATES] 0.2 /\
  fails Stated.corollary2 [ALL_CANDIDATES] 0.2.
Definition corollary3_fails : Prop :=
  fails Stated.corollary3 [SAMPLED_CANDIDATES] 0.2 /\
  fails Stated.corollary3 [ALL_CANDIDATES] 0.2.
Definition rademacher_step_fails : Prop :=
  fails Stated.rademacher_step [SAMPLED_CANDIDATES] 0.2 /\
  fails Stated.rademacher_step [ALL_CANDIDATES] 0.2.
Definition mds_repair_fails : Prop :=
  fails Stated.mds_repair [SAMPLED_CANDIDATES] 0.2 /\
  fails Stated.mds_repair [ALL_CANDIDATES] 0.2.
Definition lemma4_repaired_holds : Prop := holds Stated.lemma4_repaired [].
Definition theorem1_repaired_holds : Prop := holds Stated.theorem1_repaired [].
Definition theorem2_repaired_holds : Prop := holds Stated.theorem2_repaired [].
Definition theorem3_repaired_holds : Prop := holds Stated.theorem3_repaired [].
Definition corollary1_wd_repaired_holds : Prop := holds Stated.corollary1_wd_repaired [].
Definition corollary1_dataset_repaired_holds : Prop := holds Stated.corollary1_dataset_repaired [].
Definition corollary2_repaired_holds : Prop := holds Stated.corollary2_repaired [].
Definition corollary3_repaired_holds : Prop := holds Stated.corollary3_repaired [].
Definition kernel_one_stage_holds : Prop := holds Stated.kernel_one_stage [].
Definition kernel_two_stage_holds : Prop := holds Stated.kernel_two_stage [].
Definition kernel_sharp_holds : Prop := holds Stated.kernel_sharp [].
Definition any_utility_holds : Prop := holds Stated.any_utility [].
Definition sampled_kernel_holds : Prop := holds Stated.sampled_kernel [].
Definition sampled_quarter_holds : Prop := holds Stated.sampled_quarter [].
Definition sampled_finite_holds : Prop := holds Stated.sampled_finite [].
Definition sampled_any_utility_holds : Prop := holds Stated.sampled_any_utility [].
Definition map_sharp_holds : Prop := holds Stated.map_sharp [].
Definition map_peak_holds : Prop := holds Stated.map_peak [].
Definition mismatch_exact_holds : Prop := holds Stated.mismatch_exact [].
Definition mismatch_mmd_holds : Prop := holds Stated.mismatch_mmd [].
Definition mismatch_tv_holds : Prop := holds Stated.mismatch_tv [].
Definition mismatch_wd_holds : Prop := holds Stated.mismatch_wd [].
Definition temperature_two_stage_holds : Prop := holds Stated.temperature_two_stage [].
Definition proxy_embeddings_holds : Prop := holds Stated.proxy_embeddings [].
Definition proxy_utility_holds : Prop := holds Stated.proxy_utility [].
Definition expected_kernel_holds : Prop := holds Stated.expected_kernel [].
Definition expected_any_utility_holds : Prop := holds Stated.expected_any_utility [].
Definition expected_sampled_holds : Prop := holds Stated.expected_sampled [].
Definition expected_map_holds : Prop := holds Stated.expected_map [].
Definition variance_kernel_holds : Prop := holds Stated.variance_kernel [].
Definition variance_any_utility_holds : Prop := holds Stated.variance_any_utility [].
Definition instance_tails_holds : Prop := holds Stated.instance_tails [].
Definition map_utility_gap_holds : Prop := holds Stated.map_utility_gap [].
Definition sampled_ranked_holds : Prop := holds Stated.sampled_ranked [].
Definition expected_ranked_holds : Prop := holds Stated.expected_ranked [].
Definition map_ranked_holds : Prop := holds Stated.map_ranked [].
Definition expected_map_ranked_holds : Prop := holds Stated.expected_map_ranked [].
Definition independent_kernel_holds : Prop := holds Stated.independent_kernel [].
Definition independent_any_utility_holds : Prop := holds Stated.independent_any_utility [].
Definition mean_certificate_holds : Prop := mean_certificate_is_valid Formula.bets.
Definition certificate_holds : Prop := forall independent, certificate_is_valid Formula.bets independent.
Definition lower_bound_holds : Prop := can_reach Stated.kernel_sharp 500 0.1 0.0616.

End Verdict.
