(** * MAP *)

Require Export SharperKernel.

Theorem map_sharp_holds : Verdict.map_sharp_holds.
Proof. Admitted.
Theorem map_peak_holds : Verdict.map_peak_holds.
Proof. Admitted.
