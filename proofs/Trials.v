(** * Trials: what holds in every setting *)

Require Export Draws.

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
Proof. Admitted.
Lemma occurring_is_trial t : can_occur t -> is_trial S t.
Proof. Admitted.
Lemma E_is_average : is_average can_occur (E S).
Proof. Admitted.
Lemma some_picks_decode : exists picks, decodes S picks.
Proof. Admitted.
Lemma law_is_law : is_law Y (law S).
Proof. Admitted.
Lemma law_unbiased : UNBIASED S -> law S = P_human S.
Proof. Admitted.
Lemma known_law_cases : KNOWN_LAW S -> ONE_STAGE S \/ FRESH_DATASET S /\ UNTEMPERED S /\ law S = P_human S.
Proof. Admitted.

(** With a known law, anything that is bounded through the references reduces to [sample]. *)
Lemma references_can_be_drawn t : KNOWN_LAW S -> can_occur t -> can_be_drawn Y (law S) (n S) (references t).
Proof. Admitted.
Lemma E_of_references g : KNOWN_LAW S -> E S (fun t => g (references t)) = sample Y (law S) (m S) (n S) g.
Proof. Admitted.
Lemma E_le_sample f g : KNOWN_LAW S -> (forall t, can_occur t -> f t <= g (references t)) -> E S f <= sample Y (law S) (m S) (n S) g.
Proof. Admitted.
Lemma Pr_le_sample (event : Trial -> Prop) (wider : list nat -> Prop) : KNOWN_LAW S -> (forall t, can_occur t -> event t -> wider (references t)) -> Pr S event <= chance (sample Y (law S) (m S) (n S)) wider.
Proof. Admitted.
Lemma best_in_Y : (best S < Y)%nat.
Proof. Admitted.
Lemma leader_in_Y : (leader S < Y)%nat.
Proof. Admitted.
Lemma regret_nonneg y : (y < Y)%nat -> 0 <= regret_of S y.
Proof. Admitted.
Lemma gap_nonneg y : (y < Y)%nat -> 0 <= gap S y.
Proof. Admitted.
Lemma model_gap_nonneg : 0 <= model_gap S.
Proof. Admitted.
Lemma model_gap_unbiased : UNBIASED S -> model_gap S = 0.
Proof. Admitted.
Lemma regret_le_gap y : (y < Y)%nat -> regret_of S y <= gap S y + model_gap S.
Proof. Admitted.
Lemma pick_in_Y picks t : decodes S picks -> is_trial S t -> (pick S picks t < Y)%nat.
Proof. Admitted.

(** The decoder maximises the sample mean of [utility]. *)
Definition SCORES_TRULY : Prop := decoder S = MAP \/ TRUE_UTILITY S.

Lemma pick_beats_candidate picks t y : SCORES_TRULY -> decodes S picks -> is_trial S t -> (y < Y)%nat -> decoder S = MAP \/ is_candidate S t y -> 0 <= mean (references t) (lead S (pick S picks t) y).
Proof. Admitted.
Lemma map_pick_is_sampled picks t : decodes S picks -> is_trial S t -> In (map_pick picks t) (references t).
Proof. Admitted.

(** The pick is behind a candidate by no more than the excess of its lead over that candidate. *)
Lemma gap_le_excess picks t y : SCORES_TRULY -> decodes S picks -> is_trial S t -> (y < Y)%nat -> decoder S = MAP \/ is_candidate S t y -> gap S (pick S picks t) <= gap S y + excess Y (law S) (lead S (pick S picks t) y) (references t).
Proof. Admitted.

End OneSetting.
Arguments can_occur : clear implicits.
Arguments SCORES_TRULY : clear implicits.

Lemma same_is_kernel size : is_kernel size same.
Proof. Admitted.
Lemma same_in_unit_range size : in_unit_range size same.
Proof. Admitted.
Lemma expect_same size p y : (y < size)%nat -> expect size p (same y) = p y.
Proof. Admitted.
