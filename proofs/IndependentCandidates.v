(** * Independent candidates

    The candidates are drawn apart from the references. By coverage, the best of them has a gap of
    at most [candidate_gap], except with a chance of delta / 2. The other half of delta bounds how
    far the pick is behind it. With one stage the references are independent of the candidates, so
    the best candidate is a fixed anchor. With two stages they share D, and the range of the excess
    over all of Y is used instead. *)

Require Export SampledCandidates.

(** Hoeffding's inequality, with a union over the rivals of one member of a list. *)
Lemma listed_rivals_tail {size p v} m n ys anchor r :
  is_law size p -> in_unit_range size v -> (0 < n)%nat -> 0 <= r ->
  (forall y, In y ys -> (y < size)%nat) -> In anchor ys ->
  chance (sample size p m n) (fun xs => exists y, In y ys /\ y <> anchor /\
    r * noise m n < excess size p (fun x => v y x - v anchor x) xs)
  <= (INR (length ys) - 1) * exp (- r ^ 2 / 2).
Proof.
  intros Hlaw Hrange Hn Hr Hinside Hanchor. pose proof (sample_is_average m n Hlaw) as Havg.
  set (rivals := remove Nat.eq_dec anchor ys).
  apply Rle_trans with (INR (length rivals) * exp (- r ^ 2 / 2)).
  - eapply Rle_trans; [|apply (union_over_list Havg rivals
      (fun y xs => r * noise m n < excess size p (fun x => v y x - v anchor x) xs))].
    + apply (chance_le Havg). intros xs _ (y & Hy & Hother & Hlarge).
      exists y. split; [now apply in_in_remove|exact Hlarge].
    + intros y [Hy _]%in_remove. apply lead_excess_tail; auto.
  - apply Rmult_le_compat_r; [apply Rlt_le, exp_pos|].
    apply (remove_length_lt Nat.eq_dec), le_INR in Hanchor. rewrite S_INR in Hanchor.
    unfold rivals. lra.
Qed.

Section Independent.
Context {S : Setting} (Hwell : well_formed S) (Hindependent : INDEPENDENT_CANDIDATES S).
Local Notation Y := (size S).

Lemma num_candidates_positive : (0 < num_candidates S)%nat.
Proof.
  destruct Hindependent as (k & C & Hcandidates). unfold num_candidates. rewrite Hcandidates.
  now apply (candidates_can_be_drawn S Hwell k C).
Qed.

Lemma best_candidate_in t : is_trial S t ->
  is_candidate S t (best_drawn S (extra t)) /\ (best_drawn S (extra t) < Y)%nat.
Proof.
  intros (_ & Hextra & _). pose proof (best_drawn_in S Hextra num_candidates_positive).
  unfold is_candidate. now destruct Hindependent as (k & C & ->).
Qed.

(** The candidates are a sample with as many stages as the references have. *)
Lemma E_of_candidates g : KNOWN_LAW S ->
  E S (fun t => g (extra t)) = sample Y (candidate_law S (P_human S)) (m S) (num_candidates S) g.
Proof.
  intros Hknown.
  transitivity (draws Y (P_human S) (m S) (fun D =>
    draws Y (candidate_law S (P_model S D)) (num_candidates S) g)).
  - apply draws_ext. intros D HD. apply draws_ext. intros cs _. simpl.
    eapply average_const, draws_is_average, Hwell, Hwell, HD.
  - unfold candidate_law. destruct Hindependent as (k & C & ->).
    destruct (known_law_cases Hwell Hknown) as [->|[[Hm ->] _]]; [reflexivity|].
    destruct (m S); [lia|reflexivity].
Qed.

(** With one stage, a bound that holds given the candidates holds over the whole trial. *)
Lemma Pr_given_candidates (event : Trial -> Prop) (wider : list nat -> list nat -> Prop) limit :
  ONE_STAGE S -> (forall t, is_trial S t -> event t -> wider (extra t) (references t)) ->
  (forall cs, is_sample Y (num_candidates S) cs ->
    chance (sample Y (law S) (m S) (n S)) (wider cs) <= limit) ->
  Pr S event <= limit.
Proof.
  intros Hone Hwider Hgiven.
  apply Rle_trans with (Pr S (fun t => wider (extra t) (references t))).
  - apply (chance_le (E_is_average Hwell)). intros t Ht%(occurring_is_trial Hwell). auto.
  - assert (Hlaw : is_law Y (candidate_law S (P_model S []))).
    { apply (candidate_law_is_law Hwell), Hwell. now rewrite Hone. }
    unfold Pr, E, law in *. rewrite Hone in *.
    apply (average_at_most (draws_is_average _ Hlaw)). intros cs Hcs%drawn_is_sample.
    exact (Hgiven cs Hcs).
Qed.

Lemma independent_regret_tail {picks} behind : decodes S picks -> KNOWN_LAW S ->
  Pr S (fun t => gap S (best_drawn S (extra t)) + behind < gap S (pick S picks t)) <= delta S / 2 ->
  Pr S (fun t => candidate_gap S + behind + model_gap S < regret S picks t) <= delta S.
Proof.
  intros Hpicks Hknown. apply (regret_in_two_halves Hwell Hpicks (fun t => best_drawn S (extra t))).
  unfold Pr. rewrite (E_of_candidates (fun cs => indicator (_ < gap S (best_drawn S cs))) Hknown).
  apply (best_drawn_quantile Hwell); [|apply num_candidates_positive].
  apply (candidate_law_is_law Hwell), Hwell.
Qed.

End Independent.

Theorem independent_kernel_holds : Verdict.independent_kernel_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hindependent & Hkernel & Hknown & _) Hpicks.
  apply (independent_regret_tail Hwell Hindependent _ Hpicks Hknown).
  fold (root_log 2 (delta S)) (noise (m S) (n S)).
  rewrite <- (root_log_tail 2 (delta S)) by (destruct (delta_in_range S Hwell); lra).
  pose proof (law_is_law Hwell) as Hlaw. pose proof (n_positive S Hwell) as Hn.
  destruct (Req_EM_T (INR (m S)) 0) as [Hone%(INR_eq _ O)|_].
  - (* With one stage, the best candidate is the anchor. *)
    apply (Pr_given_candidates Hwell _ (fun cs ys =>
      (1 + root_log 2 (delta S)) * noise (m S) (n S)
      < largest_excess (size S) (law S) (u S) (best_drawn S cs) ys) _ Hone).
    + intros t Ht. destruct (best_candidate_in Hwell Hindependent t Ht) as [Hcandidate Hbest].
      pose proof (pick_within_largest_excess Hwell Hpicks (or_intror Htrue) t _ Ht Hbest
        (or_intror Hcandidate)) as Hnear.
      rewrite (utility_of_mbr Hmbr) in Hnear. lra.
    + intros cs Hcs. apply (kernel_excess_tail Hlaw Hkernel Hrange _ _ Hn); [|apply sqrt_pos].
      apply (best_drawn_in S Hcs (num_candidates_positive Hwell Hindependent)).
  - (* With two stages, the range of the excess covers every anchor. *)
    eapply Rle_trans; [|apply (kernel_range_tail Hlaw Hkernel Hrange (m S) _ Hn), sqrt_pos].
    apply (Pr_le_sample Hwell _ _ Hknown). intros t Ht%(occurring_is_trial Hwell).
    destruct (best_candidate_in Hwell Hindependent t Ht) as [Hcandidate Hbest].
    pose proof (pick_within_excess_range Hwell Hpicks (or_intror Htrue) t _ Ht Hbest Hcandidate)
      as Hnear.
    rewrite (utility_of_mbr Hmbr) in Hnear. lra.
Qed.

Theorem independent_any_utility_holds : Verdict.independent_any_utility_holds.
Proof.
  intros S picks (Hwell & Hmbr & Hrange & Htrue & Hindependent & Hone & _) Hpicks.
  apply (independent_regret_tail Hwell Hindependent _ Hpicks (or_intror Hone)).
  set (rivals := Rmax _ 1). fold (root_log (2 * rivals) (delta S)). set (r := root_log _ _).
  replace (sqrt (1 / INR (n S))) with (noise (m S) (n S)) by now rewrite Hone, noise_one_stage.
  apply (Pr_given_candidates Hwell _ (fun cs xs => exists y,
    In y cs /\ y <> best_drawn S cs /\ r * noise (m S) (n S) <
    excess (size S) (law S) (fun x => u S y x - u S (best_drawn S cs) x) xs) _ Hone).
  - (* A pick that is far behind is a rival whose lead has a large excess. *)
    intros t Ht Hfar. exists (pick S picks t). repeat split.
    + destruct (Hpicks t Ht) as [[Hpick _] _], Hindependent as (k & C & Hcandidates).
      unfold pick, is_candidate in *. now rewrite Hmbr; rewrite Hcandidates in Hpick.
    + intros Hsame. rewrite Hsame in Hfar.
      enough (0 <= r * noise (m S) (n S)) by lra. apply Rmult_le_pos; apply sqrt_pos.
    + destruct (best_candidate_in Hwell Hindependent t Ht) as [Hcandidate Hbest].
      pose proof (gap_le_excess Hwell picks t _ (or_intror Htrue) Hpicks Ht Hbest
        (or_intror Hcandidate)) as Hnear.
      unfold lead in Hnear. rewrite (utility_of_mbr Hmbr) in Hnear. lra.
  - intros cs Hcs. pose proof (delta_in_range S Hwell) as Hdelta.
    destruct (best_drawn_in S Hcs (num_candidates_positive Hwell Hindependent)) as [Hbest _].
    eapply Rle_trans; [apply (listed_rivals_tail _ _ cs _ r (law_is_law Hwell) Hrange
      (n_positive S Hwell) (sqrt_pos _) (proj2 Hcs) Hbest)|].
    rewrite (proj1 Hcs). apply Rle_trans with (rivals * exp (- r ^ 2 / 2)).
    + apply Rmult_le_compat_r; [apply Rlt_le, exp_pos|apply Rmax_l].
    + assert (Hrivals : 1 <= rivals) by apply Rmax_r.
      unfold r. rewrite root_log_tail by lra. right. field. lra.
Qed.
