(** * Embeddings: a kernel on a finite set is an inner product *)

Require Export Sums.

Lemma inner_product_is_kernel size dimension a v : embeds size dimension a v -> is_kernel size v.
Proof. Admitted.
Lemma kernel_has_embeddings size v : is_kernel size v -> exists dimension a, embeds size dimension a v.
Proof. Admitted.
