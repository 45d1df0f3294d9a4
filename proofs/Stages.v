(** * The two stages of a trial, taken apart

    Given the dataset D, the references are independent draws from the tempered model, whatever the
    model is. So each stage has a largest excess of its own: that of D against P_human, and that of
    the references against the law they follow. For a kernel each obeys the one-stage bound, and
    the variance proxies add for their sum. *)

Require Export Kernels.

(** The largest excess Z of each stage. *)
Definition dataset_excess (S : Setting) (v : Utility) (anchor : nat) (t : Trial) : R :=
  largest_excess (size S) (P_human S) v anchor (dataset t).
Definition sampling_excess (S : Setting) (v : Utility) (anchor : nat) (t : Trial) : R :=
  largest_excess (size S) (reference_law S (dataset t)) v anchor (references t).

Section OneSetting.
Context {S : Setting} (Hwell : well_formed S).
Local Notation Y := (size S).
Local Notation is_dataset := (can_be_drawn Y (P_human S) (m S)).

(** ** One trial *)

Lemma model_of_trial_is_law t : can_occur S t -> is_law Y (P_model S (dataset t)).
Proof. intros [HD _]. apply Hwell, (drawn_is_sample HD). Qed.

Lemma reference_law_is_law D : is_dataset D -> is_law Y (reference_law S D).
Proof. intros HD. apply Hwell, Hwell, (drawn_is_sample HD). Qed.

Lemma reference_law_untempered D : UNTEMPERED S -> reference_law S D = P_model S D.
Proof. intros Huntempered. unfold reference_law. now rewrite Huntempered. Qed.

Lemma one_stage_has_no_dataset t : ONE_STAGE S -> can_occur S t -> dataset t = [].
Proof. intros Hone [[Hlength _] _]. apply length_zero_iff_nil. now rewrite Hlength. Qed.

Lemma dataset_excess_ge v anchor t y : EMPIRICAL S -> can_occur S t -> (y < Y)%nat ->
  let error z := expect Y (P_model S (dataset t)) (v z) - expect Y (P_human S) (v z) in
  error y - error anchor <= dataset_excess S v anchor t.
Proof.
  intros [_ ->] [HD _] Hy. simpl.
  rewrite !(expect_frequencies _ (drawn_is_sample HD)). now apply excess_difference_le.
Qed.

Lemma sampling_excess_ge v anchor t y : (y < Y)%nat ->
  let error z := mean (references t) (v z) - expect Y (reference_law S (dataset t)) (v z) in
  error y - error anchor <= sampling_excess S v anchor t.
Proof. apply excess_difference_le. Qed.

(** ** The sum over both stages *)

Local Notation over_datasets := (draws Y (P_human S) (m S)).
Local Notation given D := (draws Y (reference_law S D) (n S)).
Local Notation datasets_average := (draws_is_average (m S) (human_is_law S Hwell)).

(** Variance proxies add over the two stages. *)
Lemma stages_sub_gaussian (f : list nat -> R) (g : list nat -> list nat -> R) :
  sub_gaussian over_datasets f (noise 0 (m S)) ->
  (forall D, is_dataset D -> sub_gaussian (given D) (g D) (noise 0 (n S))) ->
  sub_gaussian (E S) (fun t => f (dataset t) + g (dataset t) (references t)) (noise (m S) (n S)).
Proof.
  intros Hf Hg lambda. rewrite (E_given_dataset Hwell (fun D ys => exp (lambda * (f D + g D ys)))).
  eapply Rle_trans.
  - apply (proxies_add (fun D => given D) _ f g (noise 0 (m S)) (noise 0 (n S)) _ datasets_average);
      eauto using draws_is_average, reference_law_is_law.
  - apply exp_le. rewrite !noise_one_stage, Rpow_mult_distr, noise_square.
    rewrite !pow2_sqrt by apply one_over_count_nonneg. lra.
Qed.

(** ** The bounds for a kernel *)

Context {v : Utility} (Hkernel : is_kernel Y v) (Hrange : in_unit_range Y v).
Context {anchor : nat} (Hanchor : (anchor < Y)%nat).

Local Lemma one_stage_mean p count : is_law Y p -> (0 < count)%nat ->
  draws Y p count (largest_excess Y p v anchor) <= sqrt (1 / INR count).
Proof.
  intros Hp Hcount. rewrite <- noise_one_stage.
  exact (kernel_excess_mean Hp Hkernel Hrange 0 count Hcount anchor Hanchor).
Qed.

Local Lemma one_stage_tail p count : is_law Y p -> (0 < count)%nat ->
  chance (draws Y p count) (fun ys =>
    Formula.kernel_one_stage (INR count) (delta S) < largest_excess Y p v anchor ys) <= delta S.
Proof.
  intros Hp Hcount. unfold Formula.kernel_one_stage. rewrite <- noise_one_stage.
  exact (kernel_excess_bound Hp Hkernel Hrange 0 count Hcount _ _ Hanchor (delta_in_range S Hwell)).
Qed.

Lemma sampling_excess_mean : E S (sampling_excess S v anchor) <= sqrt (1 / INR (n S)).
Proof.
  apply (E_at_most_given_dataset Hwell (fun D => largest_excess Y (reference_law S D) v anchor)).
  intros D HD. apply one_stage_mean; [now apply reference_law_is_law | apply Hwell].
Qed.

Lemma dataset_excess_mean :
  (0 < m S)%nat -> E S (dataset_excess S v anchor) <= sqrt (1 / INR (m S)).
Proof.
  intros Hm. unfold dataset_excess. rewrite (E_of_dataset Hwell).
  apply one_stage_mean; [apply Hwell | assumption].
Qed.

Lemma sampling_excess_tail : exceeds_with_chance_at_most S (sampling_excess S v anchor)
  (fun _ => Formula.kernel_one_stage (INR (n S)) (delta S)) (delta S).
Proof.
  apply (E_at_most_given_dataset Hwell (fun D ys =>
    indicator (_ < largest_excess Y (reference_law S D) v anchor ys))).
  intros D HD. apply one_stage_tail; [now apply reference_law_is_law | apply Hwell].
Qed.

Lemma dataset_excess_tail : (0 < m S)%nat ->
  exceeds_with_chance_at_most S (dataset_excess S v anchor)
    (fun _ => Formula.kernel_one_stage (INR (m S)) (delta S)) (delta S).
Proof.
  intros Hm. eapply Rle_trans; [| apply (one_stage_tail _ _ (human_is_law S Hwell) Hm)].
  apply Req_le, (E_of_dataset Hwell
    (fun D => indicator (_ < largest_excess Y (P_human S) v anchor D))).
Qed.

(** The sum of both excesses obeys the bound that [Formula.map_utility_gap] names. *)
Lemma both_excesses_tail : (0 < m S)%nat ->
  exceeds_with_chance_at_most S
    (fun t => dataset_excess S v anchor t + sampling_excess S v anchor t)
    (fun _ => Formula.map_utility_gap (INR (n S)) (INR (m S)) (delta S)) (delta S).
Proof.
  intros Hm. pose proof (human_is_law S Hwell) as Hhuman. pose proof (n_positive S Hwell) as Hn.
  (* Centred at their means, the two excesses have a sub-Gaussian sum. *)
  pose proof (stages_sub_gaussian _ _
    (largest_excess_sub_gaussian 0 (m S) anchor Hhuman Hm Hrange Hanchor)
    (fun D HD => largest_excess_sub_gaussian 0 (n S) anchor
       (reference_law_is_law D HD) Hn Hrange Hanchor)) as Hsum.
  apply (sub_gaussian_tail _ _ (root_log 1 (delta S)) (E_is_average Hwell)) in Hsum;
    [| now apply noise_positive | apply sqrt_pos].
  rewrite (root_log_one_tail _ (delta_in_range S Hwell)) in Hsum. eapply Rle_trans; [| exact Hsum].
  (* The means are at most 1/sqrt(m) and 1/sqrt(n). *)
  apply (chance_le (E_is_average Hwell)). intros t [HD _].
  pose proof (one_stage_mean _ _ Hhuman Hm).
  pose proof (one_stage_mean _ _ (reference_law_is_law _ HD) Hn).
  unfold Formula.map_utility_gap, dataset_excess, sampling_excess, root_log, noise, sample. lra.
Qed.

End OneSetting.
