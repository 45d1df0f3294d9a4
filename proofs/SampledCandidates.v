(** * Sampled candidates *)

Require Export Kernels Levels.

Lemma coverage_gap_nonneg S : well_formed S -> 0 <= coverage_gap S.
Proof. Admitted.
Theorem sampled_kernel_holds : Verdict.sampled_kernel_holds.
Proof. Admitted.
Theorem sampled_quarter_holds : Verdict.sampled_quarter_holds.
Proof. Admitted.
Theorem sampled_finite_holds : Verdict.sampled_finite_holds.
Proof. Admitted.
Theorem sampled_any_utility_holds : Verdict.sampled_any_utility_holds.
Proof. Admitted.
