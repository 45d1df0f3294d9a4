(** * Bets, and the regret that a certificate bounds

    Both certificates bet a constant share of the wealth on each reference. They are valid for any
    list of shares strictly between 0 and 1, and in particular for the eight that the code uses. *)

Require Export Statements Draws.

Definition are_bets (bets : list R) : Prop := bets <> [] /\ forall b, In b bets -> 0 < b < 1.

Lemma formula_bets_are_bets : are_bets Formula.bets.
Proof. split; [discriminate | apply Forall_forall]. repeat (apply Forall_cons; [lra|]). easy. Qed.

(** How far y leads z against the reference x, and on average. *)
Definition source_lead (s : Source) (y z x : nat) : R := score s y x - score s z x.
Definition mean_lead (s : Source) (y z : nat) : R := expect (outputs s) (P s) (source_lead s y z).

(** The place of the truly best candidate in the list ys. *)
Definition best_place (s : Source) (ys : list nat) : nat :=
  argmax (length ys) (fun i => expect (outputs s) (P s) (score s (nth i ys O))).

Lemma regret_is_mean_lead s ys picked : is_source s ->
  regret_among s ys picked = mean_lead s (nth (best_place s ys) ys O) picked.
Proof. intros [Hlaw _]. symmetry. apply (average_minus (expect_is_average Hlaw)). Qed.

Lemma source_lead_at_most_one s y z x : is_source s ->
  (y < outputs s)%nat -> (z < outputs s)%nat -> (x < outputs s)%nat -> source_lead s y z x <= 1.
Proof.
  intros (_ & Hrange & _) Hy Hz Hx. unfold source_lead.
  generalize (Hrange y x Hy Hx), (Hrange z x Hz Hx). lra.
Qed.

Lemma mean_lead_at_most_one s y z : is_source s ->
  (y < outputs s)%nat -> (z < outputs s)%nat -> mean_lead s y z <= 1.
Proof.
  intros Hsource Hy Hz. apply (average_at_most (expect_is_average (proj1 Hsource))).
  intros x [Hx _]. now apply source_lead_at_most_one.
Qed.
