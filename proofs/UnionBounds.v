(** * Union bounds over events that share one bound on their chance *)

Require Export Averages.

Section OneAverage.
Context {A : Type} {possible : A -> Prop} {avg : (A -> R) -> R} (H : is_average possible avg).

Lemma union_over_list {B} (items : list B) (event : B -> A -> Prop) c :
  (forall b, In b items -> chance avg (event b) <= c) ->
  chance avg (fun a => exists b, In b items /\ event b a) <= INR (length items) * c.
Proof.
  induction items as [|first rest IH]; intros Heach.
  - rewrite (chance_never H); [simpl; lra | now intros a _ (b & [] & _)].
  - apply Rle_trans
      with (chance avg (fun a => event first a \/ exists b, In b rest /\ event b a)).
    + apply (chance_le H). intros a _ (b & [-> | Hin] & Hevent); eauto.
    + apply (Rle_trans _ _ _ (chance_or H _ _)). cbn [length]. rewrite S_INR.
      specialize (IH (fun b Hin => Heach b (or_intror Hin))).
      specialize (Heach first (or_introl eq_refl)). lra.
Qed.

(** The rivals of an anchor are the other count - 1 indices. *)
Lemma union_over_rivals count anchor (event : nat -> A -> Prop) c : (anchor < count)%nat ->
  (forall i, (i < count)%nat -> i <> anchor -> chance avg (event i) <= c) ->
  chance avg (fun a => exists i, (i < count)%nat /\ i <> anchor /\ event i a) <=
  INR (count - 1) * c.
Proof.
  intros Hanchor Heach. apply (Rle_trans _ _ _ (union_bound H _ _)).
  apply Rle_trans with (sum count (fun i => c - same anchor i * c)).
  - apply sum_le; intros i Hi. destruct (Nat.eq_dec i anchor) as [-> | Hrival].
    + rewrite same_refl, (chance_never H) by tauto. lra.
    + rewrite same_other, Rmult_0_l, Rminus_0_r by congruence.
      apply Rle_trans with (2 := Heach i Hi Hrival), (chance_le H). tauto.
  - rewrite sum_minus, sum_const, (sum_same count anchor (fun _ => c)), minus_INR by lia.
    simpl. lra.
Qed.

End OneAverage.
