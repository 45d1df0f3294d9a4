(** * A proxy utility

    The pick maximises the sample mean of a proxy. Its regret is then at most the largest excess Z
    plus its shortfall: how far it is behind the best hypothesis in the sample mean of the true
    utility. The shortfall is at most 2 max |u - u'|, and at most (2 + sqrt(2)) e if the embeddings
    are within e of each other. In one dimension it is at most 2e. *)

Require Export AnyUtility Stages.

(** The case d = 1, in which the embeddings and their sample means are numbers. If the true mean is
    not within e of 0, then the proxies' mean has the same sign. *)
Local Lemma scalar_shortfall e top top' chosen chosen' centre centre' :
  Rabs top <= 1 -> Rabs chosen <= 1 -> Rabs centre <= 1 ->
  Rabs (top - top') <= e -> Rabs (chosen - chosen') <= e -> Rabs (centre - centre') <= e ->
  top' * centre' <= chosen' * centre' -> top * centre - chosen * centre <= 2 * e.
Proof.
  assert (Hbetween : forall x c, Rabs x <= c -> - c <= x <= c) by (intros; split_Rabs; lra).
  intros Htop%Hbetween Hchosen%Hbetween Hcentre%Hbetween.
  intros Htop'%Hbetween Hchosen'%Hbetween Hcentre'%Hbetween Hbeats.
  rewrite <- Rmult_minus_distr_r.
  destruct (Rle_lt_dec 0 centre) as [Hsign | Hsign].
  - destruct (Rle_lt_dec centre' 0) as [Hsign' | Hsign'].
    + apply Rle_trans with (2 * centre); [apply Rmult_le_compat_r |]; lra.
    + apply Rmult_le_reg_r in Hbeats; [| assumption].
      apply Rle_trans with (2 * e * centre); [apply Rmult_le_compat_r; lra | nra].
  - replace ((top - chosen) * centre) with ((chosen - top) * - centre) by ring.
    destruct (Rle_lt_dec 0 centre') as [Hsign' | Hsign'].
    + apply Rle_trans with (2 * - centre); [apply Rmult_le_compat_r |]; lra.
    + assert (chosen' <= top') by (apply Rmult_le_reg_r with (- centre'); lra).
      apply Rle_trans with (2 * e * - centre); [apply Rmult_le_compat_r; lra | nra].
Qed.

Definition shortfall (S : Setting) (picks : Picks) (t : Trial) : R :=
  mean (references t) (u S (best S)) - mean (references t) (u S (pick S picks t)).

Section OneSetting.
Context {S : Setting} (Hwell : well_formed S) (Hmbr : decoder S = MBR) (Hall : ALL_CANDIDATES S).
Context {picks : Picks} (Hdecodes : decodes S picks).
Local Notation Y := (size S).
Local Notation e := (embedding_error S).

Local Lemma references_average t :
  can_occur S t -> is_average (fun x => In x (references t)) (mean (references t)).
Proof.
  intros (_ & _ & Hdrawn).
  exact (sample_mean_is_average (drawn_is_sample Hdrawn) (n_positive S Hwell)).
Qed.

Local Lemma reference_in_Y t x : can_occur S t -> In x (references t) -> (x < Y)%nat.
Proof. intros (_ & _ & [_ Hsupport]) Hx. now apply Hsupport. Qed.

(** A bound on Z and a bound on the shortfall add up to a bound on regret. *)
Lemma proxy_regret_bound level slack : UNBIASED S ->
  chance (sample Y (P_human S) (m S) (n S))
    (fun ys => level < largest_excess Y (P_human S) (u S) (best S) ys) <= delta S ->
  (forall t, can_occur S t -> shortfall S picks t <= slack) ->
  exceeds_with_chance_at_most S (regret S picks) (fun _ => level + slack) (delta S).
Proof.
  intros Hunbiased Htail Hslack. eapply Rle_trans; [| exact Htail].
  rewrite <- (law_unbiased Hwell Hunbiased) at 1. apply (Pr_le_sample Hwell); [now left |].
  intros t Ht. specialize (Hslack t Ht).
  pose proof (excess_difference_le Y (P_human S) (u S) (best S) (references t) _
    (occurring_pick_in_Y Hwell picks t Hdecodes Ht)).
  unfold regret, regret_of, shortfall in *. rewrite !mbr_value_is_expect by assumption. lra.
Qed.

Lemma proxy_kernel_bound slack : UNBIASED S -> UNIT_RANGE S -> KERNEL S ->
  (forall t, can_occur S t -> shortfall S picks t <= slack) ->
  exceeds_with_chance_at_most S (regret S picks)
    (fun _ => Formula.kernel_two_stage (INR (n S)) (INR (m S)) (delta S) + slack) (delta S).
Proof.
  intros Hunbiased Hrange Hkernel. apply proxy_regret_bound; [assumption |].
  exact (kernel_excess_bound (human_is_law S Hwell) Hkernel Hrange (m S) (n S) (n_positive S Hwell)
    _ _ (best_in_Y Hwell) (delta_in_range S Hwell)).
Qed.

(** The shortfall is at most the most that the proxy distorts a lead against one reference. *)
Lemma shortfall_le_distortion slack t :
  (forall y z x, (y < Y)%nat -> (z < Y)%nat -> (x < Y)%nat ->
    (u S y x - u S z x) - (u_decoder S y x - u_decoder S z x) <= slack) ->
  can_occur S t -> shortfall S picks t <= slack.
Proof.
  intros Hdistortion Ht.
  pose proof (mbr_pick_beats_all Hwell picks t _ Hmbr Hall Hdecodes Ht (best_in_Y Hwell)).
  pose proof (average_at_most (references_average t Ht) _ _ (fun x Hx =>
    Hdistortion _ _ x (best_in_Y Hwell) (occurring_pick_in_Y Hwell picks t Hdecodes Ht)
      (reference_in_Y t x Ht Hx))) as Hmean.
  rewrite !mean_of_difference in Hmean. unfold shortfall. lra.
Qed.

Lemma shortfall_le_proxy_error t : can_occur S t -> shortfall S picks t <= 2 * proxy_error S.
Proof.
  apply shortfall_le_distortion. intros y z x Hy Hz Hx.
  assert (Herror : forall w, (w < Y)%nat -> Rabs (u S w x - u_decoder S w x) <= proxy_error S).
  { intros w Hw. now apply (max_over_pairs_ge Y (fun y x => Rabs (u S y x - u_decoder S y x))). }
  apply Herror in Hy, Hz. split_Rabs; lra.
Qed.

Local Lemma within_embedding_error y :
  (y < Y)%nat -> distance (d S) (alpha S y) (alpha_proxy S y) <= e.
Proof. apply (max_over_ge Y (fun z => distance (d S) (alpha S z) (alpha_proxy S z))). Qed.

(** Move the reference's embedding to its proxy, and then those of the two hypotheses. *)
Lemma shortfall_le_embedding_error t :
  UNIT_RANGE S -> PROXY_EMBEDDINGS S -> can_occur S t ->
  shortfall S picks t <= (2 + sqrt 2) * e.
Proof.
  intros Hrange (Htrue & Hproxy & Hshort). apply shortfall_le_distortion. intros y z x Hy Hz Hx.
  pose proof (embeddings_are_close Htrue Hrange y z Hy Hz) as Hclose.
  rewrite distance_is_length in Hclose.
  pose proof (embedding_is_short x Hproxy Hx (Hshort x Hx)) as Hunit.
  pose proof (dot_difference_le _ _ _ _ _ _ Hclose (within_embedding_error x Hx)) as Hmove_x.
  pose proof (dot_difference_abs _ _ _ _ _ _ Hunit (within_embedding_error y Hy)) as Hmove_y.
  pose proof (dot_difference_abs _ _ _ _ _ _ Hunit (within_embedding_error z Hz)) as Hmove_z.
  rewrite !(dot_commutes _ (fun i => _ - _)), !dot_of_difference in Hmove_x.
  rewrite !Htrue, !Hproxy by assumption.
  rewrite !(dot_commutes _ _ (alpha S x)), !(dot_commutes _ _ (alpha_proxy S x)).
  split_Rabs; lra.
Qed.

Local Lemma mean_score_on_a_line a v y t : embeds Y 1 a v -> (y < Y)%nat -> can_occur S t ->
  mean (references t) (v y) = a y O * mean (references t) (fun x => a x O).
Proof.
  intros Hembeds Hy Ht. rewrite <- (average_scale (references_average t Ht)).
  apply (average_ext (references_average t Ht)). intros x Hx.
  rewrite Hembeds by eauto using reference_in_Y. apply Rplus_0_l.
Qed.

Lemma shortfall_on_a_line t :
  d S = 1%nat -> UNIT_RANGE S -> PROXY_EMBEDDINGS S -> can_occur S t ->
  shortfall S picks t <= 2 * e.
Proof.
  intros Hd Hrange (Htrue & Hproxy & _) Ht. unfold INNER_PRODUCT in Htrue. rewrite Hd in *.
  assert (Hlength : forall a, length_of 1 a = Rabs (a O)).
  { intros a. rewrite <- sqrt_Rsqr_abs. apply (f_equal sqrt), Rplus_0_l. }
  assert (Hshort : forall y, (y < Y)%nat -> Rabs (alpha S y O) <= 1).
  { intros y Hy. rewrite <- Hlength. now apply (embedding_is_short y Htrue), Hrange. }
  assert (Hnear : forall y, (y < Y)%nat -> Rabs (alpha S y O - alpha_proxy S y O) <= e).
  { intros y Hy%within_embedding_error. now rewrite Hd, distance_is_length, Hlength in Hy. }
  assert (Hmean : forall f c, (forall x, (x < Y)%nat -> Rabs (f x) <= c) ->
    Rabs (mean (references t) f) <= c).
  { intros f c Hf. eapply Rle_trans; [apply (average_abs (references_average t Ht)) |].
    apply (average_at_most (references_average t Ht)). eauto using reference_in_Y. }
  pose proof (best_in_Y Hwell) as Hbest.
  pose proof (occurring_pick_in_Y Hwell picks t Hdecodes Ht) as Hpick.
  pose proof (mbr_pick_beats_all Hwell picks t _ Hmbr Hall Hdecodes Ht Hbest) as Hbeats.
  rewrite !(mean_score_on_a_line _ _ _ t Hproxy) in Hbeats by assumption.
  unfold shortfall. rewrite !(mean_score_on_a_line _ _ _ t Htrue) by assumption.
  revert Hbeats. apply scalar_shortfall; auto. rewrite <- mean_of_difference. auto.
Qed.

End OneSetting.

Theorem proxy_utility_holds : Verdict.proxy_utility_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Hall & Hunbiased & _) Hdecodes.
  apply proxy_regret_bound; auto using shortfall_le_proxy_error.
  apply any_excess_tail; auto using best_in_Y; apply Hwell.
Qed.

Theorem proxy_embeddings_holds : Verdict.proxy_embeddings_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Hall & Hunbiased & Hkernel & Hproxy & _) Hdecodes.
  apply proxy_kernel_bound; auto using shortfall_le_embedding_error.
Qed.
