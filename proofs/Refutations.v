(** * What the counterexamples share

    A counterexample is a family of settings, one for each delta. Most put all of P_human on one
    hypothesis, so that the regret is the same in every trial, and take samples so large that each
    term of the printed bound that shrinks with them is negligible. *)

Require Export Statements Trials Embeddings Wasserstein.

(** ** From a family of settings to a verdict *)

Definition is_printed_choice (choice : Candidates) : Prop := choice = Sampled \/ choice = All.

Record refutes (claim : Claim) (choice : Candidates) (chosen : R) (S : Setting) : Prop := {
  refutation_fits : delta S = chosen /\ candidates S = choice /\ decoder S = about claim;
  refutation_well_formed : well_formed S;
  refutation_has_one_best : has_one_best S;
  refutation_meets : meets S (assumes claim);
  refutation_breaks : forall picks, decodes S picks -> ~ asserts claim S picks
}.

Lemma fails_with_choice claim choice limit :
  (forall chosen, 0 < chosen <= limit -> exists S, refutes claim choice chosen S) ->
  fails claim [fun S => candidates S = choice] limit.
Proof.
  intros Hfamily chosen Hchosen.
  destruct (Hfamily chosen Hchosen)
    as [S [(Hdelta & Hchoice & Hdecoder) Hwell Hbest Hmeets Hbreaks]].
  assert (Hscope : meets S (assumes claim ++ [fun S => candidates S = choice])).
  { induction (assumes claim); cbn in *; tauto. }
  exists S. unfold applies. auto 7 using some_picks_decode.
Qed.

Lemma fails_with_both_choices claim limit :
  (forall choice chosen, is_printed_choice choice -> 0 < chosen <= limit ->
    exists S, refutes claim choice chosen S) ->
  fails claim [SAMPLED_CANDIDATES] limit /\ fails claim [ALL_CANDIDATES] limit.
Proof.
  intros Hfamily. split; apply fails_with_choice; intros chosen; apply Hfamily; now constructor.
Qed.

Lemma one_best_if_ahead {S} winner : (winner < size S)%nat ->
  (forall y, (y < size S)%nat -> y <> winner ->
    value S (P_human S) y < value S (P_human S) winner) -> has_one_best S.
Proof.
  intros Hwinner Hahead y Hy Hother. unfold regret_of.
  destruct (Nat.eq_dec (best S) winner) as [Hbest | Hbest].
  - rewrite Hbest in *. specialize (Hahead y Hy Hother). lra.
  - apply Hahead in Hbest; [| apply argmax_in; lia].
    destruct (Rlt_not_le _ _ Hbest). exact (max_over_ge _ _ _ Hwinner).
Qed.

Lemma one_best_of_two {S} : size S = 2%nat ->
  value S (P_human S) 0 <> value S (P_human S) 1 -> has_one_best S.
Proof.
  intros Hsize [Hless | Hmore]%Rdichotomy;
    [apply (one_best_if_ahead 1) | apply (one_best_if_ahead 0)];
    try intros [| [| y]]; lia || auto.
Qed.

Section Exceeded.
Context {S : Setting} (Hwell : well_formed S).
Variables quantity bound : Trial -> R.

Lemma often_exceeded (exception : Trial -> Prop) allowed : Pr S exception + allowed < 1 ->
  (forall t, can_occur S t -> ~ exception t -> bound t < quantity t) ->
  ~ exceeds_with_chance_at_most S quantity bound allowed.
Proof.
  intros Hrare Hexceeds Hclaim.
  pose proof (chance_le (E_is_average Hwell) _ _ Hexceeds) as Hoften.
  rewrite (chance_not (E_is_average Hwell)) in Hoften.
  unfold exceeds_with_chance_at_most, Pr, chance in *. lra.
Qed.

Lemma always_exceeded allowed : allowed < 1 -> (forall t, can_occur S t -> bound t < quantity t) ->
  ~ exceeds_with_chance_at_most S quantity bound allowed.
Proof.
  intros Hallowed Hexceeds. apply (often_exceeded (fun _ => False)); [| auto].
  unfold Pr. rewrite (average_const (E_is_average Hwell)), indicator_false; [lra | tauto].
Qed.

Lemma mean_exceeded margin : 0 < margin ->
  (forall t, can_occur S t -> bound t + margin <= quantity t) -> ~ mean_at_most S quantity bound.
Proof.
  intros Hmargin Hexceeds Hclaim. pose proof (E_is_average Hwell) as HE.
  apply (average_le HE) in Hexceeds. rewrite (average_plus HE), (average_const HE) in Hexceeds.
  unfold mean_at_most in Hclaim. lra.
Qed.

End Exceeded.

(** What [well_formed] asks of a setting with the paper's candidates and a delta of at most 0.2. *)
Lemma printed_setting_well_formed S :
  is_printed_choice (candidates S) -> (0 < n S)%nat -> (0 < d S)%nat -> 0 < delta S <= 0.2 ->
  rate S = (fun _ _ => 0) -> is_law (size S) (P_human S) ->
  EMPIRICAL S \/ (forall D, is_law (size S) (P_model S D)) ->
  (forall p, is_law (size S) p -> is_law (size S) (temper S p)) -> well_formed S.
Proof.
  intros Hchoice Hn Hd Hdelta Hrate Hhuman Hmodel Htemper. split; try assumption.
  - intros D HD. destruct Hmodel as [[Hm ->] | Hfixed]; [| apply Hfixed].
    exact (frequencies_is_law HD Hm).
  - intros k C Hindependent. destruct Hchoice; congruence.
  - lra.
  - intros y z. rewrite Hrate. lra.
Qed.

Lemma sampled_is_candidate {S} t y : is_printed_choice (candidates S) -> is_trial S t ->
  In y (references t) -> is_candidate S t y.
Proof.
  intros Hchoice (_ & _ & _ & Hsample) Hy. unfold is_candidate. destruct Hchoice as [-> | ->]; auto.
Qed.

(** ** Large samples *)

Lemma count_above x : exists count, (0 < count)%nat /\ x < INR count.
Proof.
  destruct (archimed x) as [Hup _]. exists (S (Z.to_nat (up x))). split; [lia |].
  apply Rlt_le_trans with (1 := Hup). rewrite INR_IZR_INZ. apply IZR_le. lia.
Qed.

Lemma root_count_above x : exists count, (0 < count)%nat /\ x < sqrt (INR count).
Proof.
  destruct (count_above x) as (root & Hpositive & Hroot). exists (root * root)%nat. split; [nia |].
  rewrite mult_INR, sqrt_square; [exact Hroot | apply pos_INR].
Qed.

(** With n = m = [count] and d = 4, these terms of the printed bounds are negligible. *)
Record is_large (chosen : R) (count : nat) : Prop := {
  large_positive : (0 < count)%nat;
  large_terms :
    sqrt (- ln chosen / INR count) <= 0.001 /\
    sqrt ((ln 8 - ln chosen) / (2 * INR count)) <= 0.001 /\
    36 / INR count * sqrt (INR 4 * ln (INR 4)) <= 0.001 /\
    2 / sqrt (INR count) <= 0.002 /\ 1 / INR count <= 0.000001
}.
Arguments large_positive {chosen count}.
Arguments large_terms {chosen count}.

Lemma some_count_is_large chosen : exists count, is_large chosen count.
Proof.
  set (largest := Rmax (Rmax (- ln chosen) ((ln 8 - ln chosen) / 2))
                       (Rmax (36 * sqrt (INR 4 * ln (INR 4))) 1)).
  destruct (count_above (1000000 * largest)) as (count & Hpositive & Hcount).
  exists count. split; [exact Hpositive |]. apply lt_0_INR in Hpositive.
  assert (Hratio : forall c, c <= largest -> c / INR count <= 0.000001).
  { intros c Hc. apply Rmult_le_reg_r with (INR count); [lra |]. field_simplify; lra. }
  assert (Hroot : forall c, c <= largest -> sqrt (c / INR count) <= 0.001).
  { intros c Hc. rewrite <- (sqrt_pow2 0.001) by lra. apply sqrt_le_1_alt.
    specialize (Hratio c Hc). lra. }
  assert (Hterms : - ln chosen <= largest /\ (ln 8 - ln chosen) / 2 <= largest /\
                   36 * sqrt (INR 4 * ln (INR 4)) <= largest /\ 1 <= largest).
  { unfold largest. rewrite !Rmax_Rle. lra. }
  destruct Hterms as (Hlog & Hlog8 & Hdimension & Hone). repeat split.
  - now apply Hroot.
  - unfold Rdiv. rewrite Rinv_mult, <- Rmult_assoc. now apply Hroot.
  - apply Hratio in Hdimension. lra.
  - apply Hroot in Hone. rewrite sqrt_div_alt, sqrt_1 in Hone; lra.
  - now apply Hratio.
Qed.

(** ** A certain hypothesis: the law [same x] *)

Section CertainDraws.
Context {size x count : nat} {ys : list nat} (Hdrawn : can_be_drawn size (same x) count ys).

Lemma certain_draw y : In y ys -> y = x.
Proof.
  intros Hy. destruct (proj2 Hdrawn y Hy) as [_ Hmass].
  destruct (Nat.eq_dec y x) as [Heq | Hother]; [exact Heq |].
  rewrite same_other in Hmass; [lra | lia].
Qed.

Lemma certain_mean f : (0 < count)%nat -> mean ys f = f x.
Proof.
  intros Hcount. unfold mean. rewrite (total_ext ys f (fun _ => f x)).
  - rewrite total_const, (proj1 Hdrawn). field. apply not_0_INR. lia.
  - intros y Hy. now rewrite (certain_draw y Hy).
Qed.

Lemma certain_frequencies y : (0 < count)%nat -> frequencies ys y = same x y.
Proof. intros Hcount. rewrite same_sym. now apply certain_mean. Qed.

End CertainDraws.

(** If P_human is certain of hypothesis 0, each value is a utility against that reference. *)
Lemma certain_regret {S} y better : P_human S = same 0 -> (better < size S)%nat ->
  utility S better 0%nat - utility S y 0%nat <= regret_of S y.
Proof.
  intros Hhuman Hbetter. pose proof (max_over_ge _ (value S (P_human S)) _ Hbetter) as Hbest.
  assert (Hvalue : forall z, value S (P_human S) z = utility S z 0%nat).
  { intros z. rewrite Hhuman. apply sum_same. lia. }
  unfold regret_of, best, max_over in *. rewrite <- !Hvalue. lra.
Qed.

(** ** Embeddings in four dimensions, the fewest that the paper's theorems allow *)

(** A matrix from its rows, padded with zeros. *)
Definition from_rows (rows : list (list R)) (y i : nat) : R := nth i (nth y rows []) 0.

Definition inner_utility (a : nat -> nat -> R) : Utility := fun y x => dot 4 (a y) (a x).
Definition euclidean_cost (a : nat -> nat -> R) (y x : nat) : R := distance 4 (a y) (a x).

(** Assumption 3 holds with the Euclidean cost, by the Cauchy-Schwarz inequality. *)
Lemma euclidean_cost_is_smooth S : u S = inner_utility (alpha S) ->
  cost S = euclidean_cost (alpha S) -> UNIT_RANGE S -> SMOOTH S.
Proof.
  intros Hu Hcost Hrange y x x' Hy _ _. specialize (Hrange y y Hy Hy). rewrite Hu, Hcost in *.
  rewrite <- Rmult_1_l. apply dot_difference_abs; [| apply Rle_refl].
  rewrite <- sqrt_1. apply sqrt_le_1_alt, Hrange.
Qed.

(** From a certain hypothesis, all mass has to move to where q puts it. *)
Lemma wasserstein_from_certain size a p q : is_law size q -> (forall y, p y = same 0 y) ->
  wasserstein size (euclidean_cost a) p q <= expect size q (euclidean_cost a 0).
Proof.
  intros Hq Hp. pose proof (law_has_outcomes Hq) as Hsize.
  eapply Rle_trans; [apply wasserstein_le_coupling with (plan := fun y x => same 0 y * q x) |].
  - intros y x _ _. apply sqrt_pos.
  - intros y Hy. rewrite Hp. now apply independent_coupling; [apply certain_is_law | |].
  - right. rewrite <- (sum_same size 0 (fun y => expect size q (euclidean_cost a y))) by lia.
    apply sum_ext. intros y _. unfold expect. rewrite <- sum_scale. apply sum_ext. intros; ring.
Qed.

Lemma wasserstein_between_certain size a x : (x < size)%nat ->
  wasserstein size (euclidean_cost a) (same 0) (same x) <= euclidean_cost a 0 x.
Proof.
  intros Hx. rewrite <- (sum_same size x (euclidean_cost a 0) Hx).
  now apply wasserstein_from_certain; [apply certain_is_law |].
Qed.
