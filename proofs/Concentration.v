(** * Concentration: the inequalities of Hoeffding and McDiarmid

    Variance proxies add when one draw follows another, so Hoeffding's lemma gives McDiarmid's
    inequality by induction. With two stages that inequality applies twice: to the references
    given the dataset, and to their conditional mean as a function of the dataset. *)

Require Export Draws.
Require Import Hoeffding.

(** The values of f on Y lie in an interval of this width. *)
Definition has_range (size : nat) (f : nat -> R) (width : R) : Prop :=
  forall x x', (x < size)%nat -> (x' < size)%nat -> f x - f x' <= width.

(** The centred variable f is sub-Gaussian with the variance proxy scale^2. *)
Definition sub_gaussian {A} (avg : (A -> R) -> R) (f : A -> R) (scale : R) : Prop :=
  forall lambda, avg (fun a => exp (lambda * f a)) <= exp ((lambda * scale) ^ 2 / 2).

(** sqrt(2 ln(events / delta)), as the formulas write it. *)
Definition root_log (events delta : R) : R := sqrt (2 * (ln events - ln delta)).

Lemma root_log_tail events delta :
  0 < delta <= events -> exp (- root_log events delta ^ 2 / 2) = delta / events.
Proof.
  intros [Hdelta Hevents]. pose proof (ln_le _ _ Hdelta Hevents).
  unfold root_log. rewrite pow2_sqrt by lra.
  replace (- _ / 2) with (ln delta + - ln events) by lra.
  now rewrite exp_plus, exp_Ropp, !exp_ln by lra.
Qed.

Lemma root_log_one_tail delta : 0 < delta < 1 -> exp (- root_log 1 delta ^ 2 / 2) = delta.
Proof. intros Hdelta. rewrite root_log_tail; lra. Qed.

Lemma root_log_positive events delta : 0 < delta < events -> 0 < root_log events delta.
Proof. intros Hdelta. apply sqrt_lt_R0. pose proof (ln_increasing delta events). lra. Qed.

Lemma score_has_range {size v} y : in_unit_range size v -> (y < size)%nat -> has_range size (v y) 1.
Proof. intros Hv Hy x x' Hx Hx'. generalize (Hv y x Hy Hx), (Hv y x' Hy Hx'). lra. Qed.

Lemma lead_has_range {size v} y z : in_unit_range size v -> (y < size)%nat -> (z < size)%nat ->
  has_range size (fun x => v y x - v z x) 2.
Proof.
  intros Hv Hy Hz x x' Hx Hx'.
  generalize (score_has_range y Hv Hy x x' Hx Hx'), (score_has_range z Hv Hz x' x Hx' Hx). lra.
Qed.

(** ** Sub-Gaussian variables *)

Lemma sub_gaussian_tail {A possible avg} (f : A -> R) scale r :
  is_average possible avg -> sub_gaussian avg f scale -> 0 < scale -> 0 <= r ->
  chance avg (fun a => r * scale <= f a) <= exp (- r ^ 2 / 2).
Proof.
  intros Havg Hf Hscale Hr.
  assert (Hlambda : 0 <= r / scale) by now apply Rle_mult_inv_pos.
  eapply Rle_trans; [apply (chernoff_bound Havg _ _ _ Hlambda)|].
  eapply Rle_trans; [apply Rmult_le_compat_l; [left; apply exp_pos|apply Hf]|].
  rewrite <- exp_plus. right. f_equal. field. lra.
Qed.

(** A bound on the mean of Z, in units of the scale, shifts the tail. *)
Lemma tail_from_mean {A possible avg} (Z : A -> R) scale centre r :
  is_average possible avg -> sub_gaussian avg (fun a => Z a - avg Z) scale ->
  avg Z <= centre * scale -> 0 < scale -> 0 <= r ->
  chance avg (fun a => (centre + r) * scale < Z a) <= exp (- r ^ 2 / 2).
Proof.
  intros Havg Hsub Hmean Hscale Hr.
  apply Rle_trans with (2 := sub_gaussian_tail _ _ r Havg Hsub Hscale Hr).
  apply (chance_le Havg). intros a _ Hlarge. lra.
Qed.

Lemma sub_gaussian_negated {A possible avg} (f : A -> R) scale :
  is_average possible avg -> sub_gaussian avg f scale -> sub_gaussian avg (fun a => - f a) scale.
Proof.
  intros Havg Hf lambda. replace ((lambda * scale) ^ 2) with ((- lambda * scale) ^ 2) by ring.
  eapply Rle_trans; [|apply Hf]. apply (average_le Havg). intros a _. apply exp_le. lra.
Qed.

Lemma sub_gaussian_maximum {A possible avg} count (f : nat -> A -> R) scale :
  is_average possible avg -> (0 < count)%nat -> 0 < scale ->
  (forall i, (i < count)%nat -> sub_gaussian avg (f i) scale) ->
  avg (fun a => max_over count (fun i => f i a)) <= scale * sqrt (2 * ln (INR count)).
Proof.
  intros Havg Hcount Hscale Hf. set (largest := avg _).
  (* By Jensen's inequality, with the sum of the exponentials in place of the largest. *)
  assert (Hmgf : forall lambda, lambda * largest <= ln (INR count) + (lambda * scale) ^ 2 / 2).
  { intros lambda. rewrite <- (ln_exp (lambda * _)), <- (ln_exp (_ + _)).
    apply ln_le; [apply exp_pos|]. rewrite exp_plus, exp_ln, <- sum_const by now apply lt_0_INR.
    unfold largest. rewrite <- (average_scale Havg). eapply Rle_trans; [apply (jensen_exp Havg)|].
    eapply Rle_trans; [|apply sum_le; intros i Hi; apply (Hf i Hi)].
    rewrite <- (average_sum Havg). apply (average_le Havg). intros a _.
    apply (term_le_sum count (fun i => exp (lambda * f i a))); [now apply argmax_in|].
    intros. left. apply exp_pos. }
  (* The best lambda is largest / scale^2. *)
  assert (Hsquare : (largest / scale)² <= 2 * ln (INR count)).
  { specialize (Hmgf (largest / scale / scale)).
    replace (_ * scale) with (largest / scale) in Hmgf by (field; lra). unfold Rsqr. lra. }
  apply sqrt_le_1_alt in Hsquare. rewrite sqrt_Rsqr_abs in Hsquare.
  replace largest with (scale * (largest / scale)) by (field; lra).
  pose proof (Rle_abs (largest / scale)). apply Rmult_le_compat_l; lra.
Qed.

(** Variance proxies add over two draws, of which the second may depend on the first. *)
Lemma proxies_add {A B possible} {outer : (A -> R) -> R} (inner : A -> (B -> R) -> R)
    (F : A -> B -> R) (f : A -> R) (g : A -> B -> R) first second lambda :
  is_average possible outer ->
  (forall a, possible a -> exists allowed, is_average allowed (inner a)) ->
  sub_gaussian outer f first ->
  (forall a, possible a -> sub_gaussian (inner a) (g a) second) ->
  (forall a b, F a b = f a + g a b) ->
  outer (fun a => inner a (fun b => exp (lambda * F a b))) <=
  exp (lambda ^ 2 * (first ^ 2 + second ^ 2) / 2).
Proof.
  intros Houter Hinner Hfirst Hsecond Hsplit.
  replace (_ / 2) with ((lambda * first) ^ 2 / 2 + (lambda * second) ^ 2 / 2) by lra.
  rewrite exp_plus.
  eapply Rle_trans; [|apply Rmult_le_compat_r; [left; apply exp_pos|apply Hfirst]].
  rewrite <- (average_scale_right Houter). apply (average_le Houter). intros a Ha.
  eapply Rle_trans; [|apply Rmult_le_compat_l; [left; apply exp_pos|apply (Hsecond a Ha)]].
  destruct (Hinner a Ha) as [allowed Havg]. rewrite <- (average_scale Havg).
  right. apply (average_ext Havg). intros b _. rewrite <- exp_plus, Hsplit. f_equal. ring.
Qed.

Lemma hoeffding_lemma {size p} f width :
  is_law size p -> has_range size f width ->
  sub_gaussian (expect size p) (fun x => f x - expect size p f) (width / 2).
Proof.
  intros Hp Hrange lambda. pose proof (expect_is_average Hp) as Havg.
  apply (hoeffding_centred Hp _ (max_over size f - width / 2 - expect size p f)).
  - rewrite (average_minus Havg), (average_const Havg). ring.
  - intros x Hx. pose proof (max_over_ge size f x Hx).
    assert (max_over size f - f x <= width) by (apply Hrange; [apply argmax_in; lia|exact Hx]). nra.
Qed.

(** ** McDiarmid's inequality *)

(** Changing one draw moves F by at most [step]. *)
Definition has_bounded_differences (size count : nat) (F : list nat -> R) (step : R) : Prop :=
  forall before x x' after, is_sample size count (before ++ x :: after) -> (x' < size)%nat ->
    F (before ++ x :: after) - F (before ++ x' :: after) <= step.

Lemma bounded_differences_rest {size count F step} y :
  has_bounded_differences size (S count) F step -> (y < size)%nat ->
  has_bounded_differences size count (fun ys => F (y :: ys)) step.
Proof.
  intros HF Hy before x x' after Hys. exact (HF (y :: before) x x' after (is_sample_cons Hy Hys)).
Qed.

Lemma bounded_differences_first {size p count F step} :
  is_law size p -> has_bounded_differences size (S count) F step ->
  has_range size (fun y => draws size p count (fun ys => F (y :: ys))) step.
Proof.
  intros Hp HF x x' Hx Hx'. pose proof (draws_is_average count Hp) as Havg.
  rewrite <- (average_minus Havg). apply (average_at_most Havg). intros ys Hys%drawn_is_sample.
  exact (HF [] x x' ys (is_sample_cons Hx Hys) Hx').
Qed.

Lemma mcdiarmid {size p} count F step :
  is_law size p -> has_bounded_differences size count F step ->
  sub_gaussian (draws size p count) (fun ys => F ys - draws size p count F)
  (step / 2 * sqrt (INR count)).
Proof.
  intros Hp. revert F. induction count as [|count IH]; intros F HF lambda.
  - apply exp_le. simpl. rewrite sqrt_0. lra.
  - eapply Rle_trans.
    + eapply (proxies_add (fun _ => draws size p count)
        (fun y ys => F (y :: ys) - draws size p (S count) F) (fun y => _) (fun y ys => _)
        _ _ lambda (expect_is_average Hp)).
      * eauto using draws_is_average.
      * exact (hoeffding_lemma _ _ Hp (bounded_differences_first Hp HF)).
      * intros y [Hy _]. exact (IH _ (bounded_differences_rest y HF Hy)).
      * intros y ys. cbn [draws]. ring.
    + apply exp_le. rewrite !Rpow_mult_distr, !pow2_sqrt, S_INR by apply pos_INR. lra.
Qed.

Lemma mcdiarmid_of_width {size p} count F width :
  is_law size p -> (0 < count)%nat -> has_bounded_differences size count F (width / INR count) ->
  sub_gaussian (draws size p count) (fun ys => F ys - draws size p count F)
    (width / 2 * sqrt (1 / INR count)).
Proof.
  intros Hp Hcount%lt_0_INR HF lambda. eapply Rle_trans; [apply (mcdiarmid _ _ _ Hp HF)|].
  rewrite !Rpow_mult_distr, !pow2_sqrt by auto using pos_INR, one_over_count_nonneg.
  right. f_equal. field. lra.
Qed.

Lemma mean_bounded_differences {size f width} count : has_range size f width ->
  has_bounded_differences size count (fun ys => mean ys f) (width / INR count).
Proof.
  intros Hrange before x x' after [<- Hin] Hx'. specialize (Hrange x x' (Hin x (in_elt _ _ _)) Hx').
  unfold mean. rewrite !total_app, !app_length. simpl.
  pose proof (one_over_count_nonneg (length before + S (length after))). nra.
Qed.

(** ** Two stages *)

(** Replace the draws from p by draws from q, one at a time. *)
Lemma draws_change_law {size p q} count F step shift :
  is_law size p -> is_law size q -> has_bounded_differences size count F step ->
  (forall f, has_range size f step -> expect size p f - expect size q f <= shift) ->
  draws size p count F - draws size q count F <= INR count * shift.
Proof.
  intros Hp Hq HF Hshift. revert F HF. induction count as [|count IH]; intros F HF; [simpl; lra|].
  pose proof (Hshift _ (bounded_differences_first Hq HF)) as Hfirst.
  pose proof (average_at_most (expect_is_average Hp) _ _
    (fun y Hy => IH _ (bounded_differences_rest y HF (proj1 Hy)))) as Hrest.
  rewrite (average_minus (expect_is_average Hp)) in Hrest. rewrite S_INR. simpl. lra.
Qed.

(** An element of the dataset is read n/m times on average. *)
Lemma conditional_mean_bounded_differences {size n F step} m :
  (0 < m)%nat -> has_bounded_differences size n F step ->
  has_bounded_differences size m (fun D => draws size (frequencies D) n F) (INR n * (step / INR m)).
Proof.
  intros Hm HF before x x' after HD Hx'.
  assert (HD' : is_sample size m (before ++ x' :: after)).
  { destruct HD as [<- Hin]. split; [now rewrite !app_length|].
    intros y [Hy|[<-|Hy]]%in_app_or; auto using in_or_app, in_cons. }
  apply (draws_change_law n F _ _ (frequencies_is_law HD Hm) (frequencies_is_law HD' Hm) HF).
  intros f Hrange. rewrite (expect_frequencies f HD), (expect_frequencies f HD').
  now apply (mean_bounded_differences m Hrange).
Qed.

(** McDiarmid's inequality with one stage or two. *)
Lemma sample_mcdiarmid {size p} m n F width :
  is_law size p -> (0 < n)%nat -> has_bounded_differences size n F (width / INR n) ->
  sub_gaussian (sample size p m n) (fun ys => F ys - sample size p m n F) (width / 2 * noise m n).
Proof.
  intros Hp Hn HF. destruct (sample_stages m) as [->|[Hm Htwo]].
  { rewrite noise_one_stage. now apply mcdiarmid_of_width. }
  assert (Hmodel : forall D, can_be_drawn size p m D -> is_law size (frequencies D)).
  { intros D HD. exact (frequencies_is_law (drawn_is_sample HD) Hm). }
  intros lambda. rewrite !Htwo. eapply Rle_trans.
  - set (given D := draws size (frequencies D) n F).
    apply (proxies_add (fun D => draws size (frequencies D) n)
      (fun _ ys => F ys - draws size p m given) (fun D => given D - draws size p m given)
      (fun D ys => F ys - given D) (width / 2 * sqrt (1 / INR m)) (width / 2 * sqrt (1 / INR n))
      lambda (draws_is_average m Hp)).
    + eauto using draws_is_average.
    + apply (mcdiarmid_of_width m _ width Hp Hm).
      replace (width / INR m) with (INR n * (width / INR n / INR m))
        by (field; split; apply not_0_INR; lia).
      now apply conditional_mean_bounded_differences.
    + intros D HD. apply mcdiarmid_of_width; auto.
    + intros. ring.
  - apply exp_le. rewrite !Rpow_mult_distr, noise_square, !pow2_sqrt by apply one_over_count_nonneg.
    lra.
Qed.

(** ** Sample means and their maxima *)

Lemma maximum_bounded_differences {size n step} count (F : nat -> list nat -> R) :
  (0 < count)%nat -> (forall i, (i < count)%nat -> has_bounded_differences size n (F i) step) ->
  has_bounded_differences size n (fun ys => max_over count (fun i => F i ys)) step.
Proof.
  intros Hcount HF before x x' after Hys Hx'.
  pose proof (argmax_in count (fun i => F i (before ++ x :: after)) Hcount) as Hbest.
  pose proof (max_over_ge count (fun i => F i (before ++ x' :: after)) _ Hbest) as Hchanged.
  specialize (HF _ Hbest before x x' after Hys Hx'). unfold max_over in *. lra.
Qed.

Lemma shifted_mean_bounded_differences {size f width} n offset : has_range size f width ->
  has_bounded_differences size n (fun ys => mean ys f - offset) (width / INR n).
Proof.
  intros Hrange before x x' after Hys Hx'.
  pose proof (mean_bounded_differences n Hrange before x x' after Hys Hx'). lra.
Qed.

Lemma excess_sub_gaussian {size p} m n f width :
  is_law size p -> (0 < n)%nat -> has_range size f width ->
  sub_gaussian (sample size p m n) (excess size p f) (width / 2 * noise m n).
Proof.
  intros Hp Hn Hrange.
  pose proof (sample_mcdiarmid m n _ width Hp Hn (mean_bounded_differences n Hrange)) as Hmean.
  now rewrite sample_mean_unbiased in Hmean.
Qed.
