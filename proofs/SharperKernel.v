(** * The sharper kernel bound *)

Require Export Kernels.

(** The bound for MBR with a kernel and all of Y, and for MAP, under the law of the references. *)
Lemma sharp_gap_bound S picks : well_formed S -> decodes S picks -> KNOWN_LAW S -> decoder S = MAP \/ UNIT_RANGE S /\ TRUE_UTILITY S /\ ALL_CANDIDATES S /\ KERNEL S -> Pr S (fun t => Formula.kernel_sharp (INR (n S)) (delta S) (INR (m S)) < gap S (pick S picks t)) <= delta S.
Proof. Admitted.
Theorem kernel_sharp_holds : Verdict.kernel_sharp_holds.
Proof. Admitted.
