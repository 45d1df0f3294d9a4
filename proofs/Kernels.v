(** * Kernels in any dimension *)

Require Export Statements Trials Concentration Embeddings.

Section OneKernel.
Context {size : nat} {p : Law} {v : Utility}.
Context (Hlaw : is_law size p) (Hkernel : is_kernel size v) (Hrange : in_unit_range size v).
Variables (m n : nat).
Hypothesis Hn : (0 < n)%nat.
Local Set Default Proof Using "All".

Lemma kernel_excess_mean anchor : (anchor < size)%nat -> sample size p m n (largest_excess size p v anchor) <= noise m n.
Proof. Admitted.
Lemma kernel_range_mean : sample size p m n (excess_range size p v) <= sqrt 2 * noise m n.
Proof. Admitted.
Lemma kernel_excess_tail anchor r : (anchor < size)%nat -> 0 <= r -> chance (sample size p m n) (fun ys => (1 + r) * noise m n < largest_excess size p v anchor ys) <= exp (- r ^ 2 / 2).
Proof. Admitted.
Lemma kernel_range_tail r : 0 <= r -> chance (sample size p m n) (fun ys => (sqrt 2 + r) * noise m n < excess_range size p v ys) <= exp (- r ^ 2 / 2).
Proof. Admitted.

End OneKernel.

Theorem kernel_one_stage_holds : Verdict.kernel_one_stage_holds.
Proof. Admitted.
Theorem kernel_two_stage_holds : Verdict.kernel_two_stage_holds.
Proof. Admitted.
