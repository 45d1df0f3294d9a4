(** * Trials: what holds in every setting

    The expectation over a trial is an average, which can be taken given the dataset first. If the
    law of the references is known, it reduces to [sample]. Regret is at most the pick's gap under
    that law plus [model_gap]. The pick scores at least as high as any candidate, which bounds its
    gap by an excess of the sample mean. *)

Require Export Draws.

Lemma utility_of_mbr {S} : decoder S = MBR -> utility S = u S.
Proof. unfold utility. now intros ->. Qed.

Lemma mbr_value_is_expect {S} p y : decoder S = MBR -> value S p y = expect (size S) p (u S y).
Proof. intros Hmbr. unfold value. now rewrite utility_of_mbr. Qed.

(** The law of one reference, given the dataset D. *)
Definition reference_law (S : Setting) (D : list nat) : Law := temper S (P_model S D).

Section OneSetting.
Context {S : Setting} (Hwell : well_formed S).
Local Set Default Proof Using "Hwell".
Local Notation Y := (size S).

(** The trials that have a positive chance. *)
Definition can_occur (t : Trial) : Prop :=
  can_be_drawn Y (P_human S) (m S) (dataset t) /\
  can_be_drawn Y (candidate_law S (P_model S (dataset t))) (num_candidates S) (extra t) /\
  can_be_drawn Y (temper S (P_model S (dataset t))) (n S) (references t).

Lemma Y_inhabited : (0 < Y)%nat.
Proof. exact (law_has_outcomes (human_is_law S Hwell)). Qed.

Lemma occurring_is_trial t : can_occur t -> is_trial S t.
Proof. intros (HD & Hextra & Hys). split; [|split]; eapply drawn_is_sample; eassumption. Qed.

Lemma candidate_law_is_law model : is_law Y model -> is_law Y (candidate_law S model).
Proof.
  intros Hmodel. unfold candidate_law. destruct (candidates S) as [| |k C] eqn:Hcandidates; auto.
  destruct (m S); [|exact Hmodel]. apply (candidates_can_be_drawn S Hwell k C Hcandidates).
Qed.

Lemma E_is_average : is_average can_occur (E S).
Proof.
  apply (average_bind _ (fun D t => can_be_drawn Y (P_human S) (m S) D -> can_occur t) _ _
    (fun D f => draws Y (candidate_law S (P_model S D)) (num_candidates S) (fun cs =>
       draws Y (temper S (P_model S D)) (n S) (fun ys => f (Build_Trial D cs ys))))
    (fun _ t => t) (draws_is_average (m S) (human_is_law S Hwell))); [|auto].
  intros D HD. pose proof (model_is_law S Hwell D (drawn_is_sample HD)) as Hmodel.
  apply (average_bind _ _ _ _ _ (Build_Trial D)
    (draws_is_average (num_candidates S) (candidate_law_is_law _ Hmodel))
    (fun _ _ => draws_is_average (n S) (tempered_is_law S Hwell _ Hmodel))).
  intros cs ys Hcs Hys _. exact (conj HD (conj Hcs Hys)).
Qed.

(** Given the dataset, the references are independent draws. The extra draws are not read. *)
Lemma E_given_dataset (g : list nat -> list nat -> R) :
  E S (fun t => g (dataset t) (references t)) =
  draws Y (P_human S) (m S) (fun D => draws Y (reference_law S D) (n S) (g D)).
Proof.
  apply draws_ext. intros D HD%(model_is_law S Hwell)%candidate_law_is_law.
  exact (average_const (draws_is_average _ HD) (draws Y (reference_law S D) (n S) (g D))).
Qed.

Lemma E_at_most_given_dataset (g : list nat -> list nat -> R) c :
  (forall D, can_be_drawn Y (P_human S) (m S) D -> draws Y (reference_law S D) (n S) (g D) <= c) ->
  E S (fun t => g (dataset t) (references t)) <= c.
Proof.
  rewrite E_given_dataset. apply (average_at_most (draws_is_average _ (human_is_law S Hwell))).
Qed.

Lemma E_of_dataset g : E S (fun t => g (dataset t)) = draws Y (P_human S) (m S) g.
Proof.
  rewrite (E_given_dataset (fun D _ => g D)). apply draws_ext. intros D HD.
  eapply average_const, draws_is_average, Hwell, Hwell, HD.
Qed.

(** A claim follows from another whose quantity exceeds its bound by more in every trial. *)
Lemma exceeds_follows {quantity bound allowed quantity' bound' allowed'} :
  exceeds_with_chance_at_most S quantity bound allowed -> allowed <= allowed' ->
  (forall t, can_occur t -> quantity' t - bound' t <= quantity t - bound t) ->
  exceeds_with_chance_at_most S quantity' bound' allowed'.
Proof.
  intros Hknown Hallowed Hcompare.
  eapply Rle_trans; [| apply (Rle_trans _ _ _ Hknown Hallowed)].
  apply (chance_le E_is_average). intros t Ht. specialize (Hcompare t Ht). lra.
Qed.

(** ** Decoding is possible *)

(** In each trial the candidates form a list that is not empty. *)
Local Definition listed_candidates (t : Trial) : list nat :=
  match candidates S with All => seq 0 Y | Sampled => references t | Independent _ _ => extra t end.

Local Lemma listed_candidates_spec t : is_trial S t ->
  (0 < length (listed_candidates t))%nat /\
  forall y, is_candidate S t y <-> In y (listed_candidates t).
Proof.
  intros (_ & [Hextra _] & [Hys _]). unfold listed_candidates, is_candidate, num_candidates in *.
  destruct (candidates S) as [| |k C] eqn:Hcandidates.
  - rewrite seq_length. split; [exact Y_inhabited|]. intros y. rewrite in_seq. lia.
  - rewrite Hys. split; [apply Hwell|easy].
  - rewrite Hextra. split; [apply (candidates_can_be_drawn S Hwell k C Hcandidates)|easy].
Qed.

Lemma some_picks_decode : exists picks, decodes S picks.
Proof.
  pose (candidate t i := nth i (listed_candidates t) O).
  pose (score t i := mean (references t) (u_decoder S (candidate t i))).
  exists {| mbr_pick t := candidate t (argmax (length (listed_candidates t)) (score t));
            map_pick t := argmax Y (frequencies (references t)) |}.
  intros t Ht. destruct (listed_candidates_spec t Ht) as [Hlength Hlisted]. repeat split; simpl.
  - now apply Hlisted, nth_In, argmax_in.
  - intros x Hx%Hlisted. destruct (In_nth _ _ O Hx) as (i & Hi & <-).
    exact (max_over_ge _ (score t) i Hi).
  - apply argmax_in, Y_inhabited.
  - apply max_over_ge.
Qed.

(** ** The law of the references *)

Lemma law_is_law : is_law Y (law S).
Proof.
  apply Hwell. destruct (m S) eqn:Hm; apply Hwell. now rewrite Hm.
Qed.

Lemma law_unbiased : UNBIASED S -> law S = P_human S.
Proof.
  intros [Hmodel Huntempered]. unfold law. rewrite Huntempered.
  destruct Hmodel as [[Hm Hsame]|[Hm _]].
  - now rewrite Hm.
  - destruct (m S); [lia|reflexivity].
Qed.

Lemma known_law_cases :
  KNOWN_LAW S -> ONE_STAGE S \/ FRESH_DATASET S /\ UNTEMPERED S /\ law S = P_human S.
Proof.
  intros [Hunbiased|Hone]; [|now left]. pose proof (law_unbiased Hunbiased).
  destruct Hunbiased as [[[Hone _]|Hfresh] Huntempered]; auto.
Qed.

Lemma references_can_be_drawn t :
  KNOWN_LAW S -> can_occur t -> can_be_drawn Y (law S) (n S) (references t).
Proof.
  intros Hknown (HD & _ & Hys).
  destruct (known_law_cases Hknown) as [Hone|([_ Hmodel] & Huntempered & ->)].
  - unfold law. rewrite Hone in *. destruct HD as [Hempty%length_zero_iff_nil _].
    now rewrite Hempty in Hys.
  - rewrite Huntempered, Hmodel in Hys. exact (redrawn_can_be_drawn HD Hys).
Qed.

(** With a known law, the expectation of a function of the references reduces to [sample]. *)
Lemma E_of_references g :
  KNOWN_LAW S -> E S (fun t => g (references t)) = sample Y (law S) (m S) (n S) g.
Proof.
  intros Hknown. rewrite (E_given_dataset (fun _ => g)). unfold reference_law.
  destruct (known_law_cases Hknown) as [Hone|([Hm Hmodel] & Huntempered & ->)].
  - unfold law. now rewrite Hone.
  - rewrite Huntempered, Hmodel. destruct (m S); [lia|reflexivity].
Qed.

Lemma E_le_sample f g :
  KNOWN_LAW S -> (forall t, can_occur t -> f t <= g (references t)) ->
  E S f <= sample Y (law S) (m S) (n S) g.
Proof.
  intros Hknown Hle. rewrite <- (E_of_references g Hknown). now apply (average_le E_is_average).
Qed.

Lemma Pr_le_sample (event : Trial -> Prop) (wider : list nat -> Prop) :
  KNOWN_LAW S -> (forall t, can_occur t -> event t -> wider (references t)) ->
  Pr S event <= chance (sample Y (law S) (m S) (n S)) wider.
Proof. intros Hknown Hwider. apply (E_le_sample _ _ Hknown). auto using indicator_le. Qed.

(** ** Regret and gaps *)

Lemma best_in_Y : (best S < Y)%nat.
Proof. apply argmax_in, Y_inhabited. Qed.

Lemma leader_in_Y : (leader S < Y)%nat.
Proof. apply argmax_in, Y_inhabited. Qed.

Lemma regret_nonneg y : (y < Y)%nat -> 0 <= regret_of S y.
Proof. intros Hy. apply Rge_le, Rge_minus, Rle_ge. exact (max_over_ge Y (value S _) y Hy). Qed.

Lemma gap_nonneg y : (y < Y)%nat -> 0 <= gap S y.
Proof. intros Hy. apply Rge_le, Rge_minus, Rle_ge. exact (max_over_ge Y (value S _) y Hy). Qed.

Lemma model_gap_unbiased : UNBIASED S -> model_gap S = 0.
Proof.
  intros Hunbiased. unfold model_gap, overrating, max_over. rewrite (law_unbiased Hunbiased). ring.
Qed.

Lemma regret_le_gap y : (y < Y)%nat -> regret_of S y <= gap S y + model_gap S.
Proof.
  intros Hy. pose proof (gap_nonneg _ best_in_Y) as Hleader.
  pose proof (max_over_ge Y (fun x => value S (law S) x - value S (P_human S) x) y Hy) as Herror.
  unfold regret_of, gap, model_gap, overrating in *. lra.
Qed.

(** ** The pick *)

Lemma pick_in_Y picks t : decodes S picks -> is_trial S t -> (pick S picks t < Y)%nat.
Proof.
  intros Hdecodes Ht. destruct (Hdecodes t Ht) as [[Hmbr _] [Hmap _]].
  unfold pick. destruct (decoder S); [|exact Hmap].
  destruct Ht as (_ & [_ Hextra] & [_ Hys]). unfold is_candidate in Hmbr.
  destruct (candidates S); auto.
Qed.

Lemma occurring_pick_in_Y picks t : decodes S picks -> can_occur t -> (pick S picks t < Y)%nat.
Proof. intros Hdecodes Ht. now apply pick_in_Y, occurring_is_trial. Qed.

(** A bound on the pick's gap is a bound on regret once [model_gap] is added. *)
Lemma regret_tail_le_gap_tail picks level : decodes S picks ->
  Pr S (fun t => level + model_gap S < regret S picks t) <=
  Pr S (fun t => level < gap S (pick S picks t)).
Proof.
  intros Hdecodes. apply (chance_le E_is_average). intros t Ht. unfold regret.
  pose proof (regret_le_gap _ (occurring_pick_in_Y picks t Hdecodes Ht)). lra.
Qed.

(** Under this assumption the decoder maximises the sample mean of [utility]. *)
Definition SCORES_TRULY : Prop := decoder S = MAP \/ TRUE_UTILITY S.

Lemma pick_beats_candidate picks t y :
  SCORES_TRULY -> decodes S picks -> is_trial S t -> (y < Y)%nat ->
  decoder S = MAP \/ is_candidate S t y -> 0 <= mean (references t) (lead S (pick S picks t) y).
Proof.
  intros Htruly Hdecodes Ht Hy Hcandidate. destruct (Hdecodes t Ht) as [[_ Hmbr] [_ Hmap]].
  unfold lead. rewrite mean_of_difference. apply Rge_le, Rge_minus, Rle_ge.
  unfold SCORES_TRULY, pick, utility in *. destruct (decoder S); [|exact (Hmap y Hy)].
  destruct Htruly as [| <-], Hcandidate; try discriminate. now apply Hmbr.
Qed.

Lemma mbr_pick_beats_all picks t y :
  decoder S = MBR -> ALL_CANDIDATES S -> decodes S picks -> can_occur t -> (y < Y)%nat ->
  mean (references t) (u_decoder S y) <= mean (references t) (u_decoder S (pick S picks t)).
Proof.
  intros Hmbr Hall Hdecodes Ht Hy. unfold pick. rewrite Hmbr.
  destruct (Hdecodes t (occurring_is_trial t Ht)) as [[_ Hmaximal] _].
  apply Hmaximal. unfold is_candidate. now rewrite Hall.
Qed.

Lemma map_pick_is_sampled picks t :
  decodes S picks -> is_trial S t -> In (map_pick picks t) (references t).
Proof.
  intros Hdecodes Ht. destruct (Hdecodes t Ht) as [_ [_ Hmap]]. destruct Ht as (_ & _ & Hn & Hys).
  assert (Hfirst : In (nth 0 (references t) O) (references t)).
  { apply nth_In. rewrite Hn. apply Hwell. }
  apply frequency_positive. eapply Rlt_le_trans; [apply frequency_positive, Hfirst|auto].
Qed.

(** The pick is behind a candidate by no more than the excess of its lead over that candidate. *)
Lemma gap_le_excess picks t y :
  SCORES_TRULY -> decodes S picks -> is_trial S t -> (y < Y)%nat ->
  decoder S = MAP \/ is_candidate S t y ->
  gap S (pick S picks t) <= gap S y + excess Y (law S) (lead S (pick S picks t) y) (references t).
Proof.
  intros Htruly Hdecodes Ht Hy Hcandidate.
  pose proof (pick_beats_candidate picks t y Htruly Hdecodes Ht Hy Hcandidate) as Hbeats.
  unfold excess, gap, value. unfold lead at 2.
  rewrite (average_minus (expect_is_average law_is_law)). lra.
Qed.

End OneSetting.
Arguments can_occur : clear implicits.
Arguments SCORES_TRULY : clear implicits.
