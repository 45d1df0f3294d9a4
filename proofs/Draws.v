(** * Independent draws, with one stage or two

    The expectation over independent draws is an average, by induction on their number. With two
    stages, the references are drawn from the empirical law of a first sample D. Either way the
    sample mean is unbiased, and its variance is at most s^2 = 1/n + 1/m times that of one draw. *)

Require Export Laws.

Definition can_be_drawn (size : nat) (p : Law) (count : nat) (ys : list nat) : Prop :=
  length ys = count /\ forall y, In y ys -> in_support size p y.

Lemma drawn_is_sample {size p count ys} : can_be_drawn size p count ys -> is_sample size count ys.
Proof. intros [Hlength Hin]. split; [exact Hlength|]. intros y Hy. now apply Hin. Qed.

Lemma is_sample_cons {size count y ys} :
  (y < size)%nat -> is_sample size count ys -> is_sample size (S count) (y :: ys).
Proof. intros Hy [<- Hin]. split; [reflexivity|]. intros x [<-|Hx]; auto. Qed.

Lemma draws_is_average {size p} count :
  is_law size p -> is_average (can_be_drawn size p count) (draws size p count).
Proof.
  intros Hp. induction count as [|count IH].
  - split; try reflexivity. intros f g Hle. now apply Hle.
  - apply (average_bind _ _ _ _ _ cons (expect_is_average Hp) (fun _ _ => IH)).
    intros y ys Hy [<- Hin]. split; [reflexivity|]. intros x [<-|Hx]; auto.
Qed.

Lemma draws_ext size p count f g :
  (forall ys, is_sample size count ys -> f ys = g ys) ->
  draws size p count f = draws size p count g.
Proof.
  revert f g. induction count as [|count IH]; intros f g Heq; simpl.
  - now apply Heq.
  - apply expect_pointwise. intros y Hy. apply IH. auto using is_sample_cons.
Qed.

Lemma expect_draws_exchange size p size' q count (f : nat -> list nat -> R) :
  expect size p (fun x => draws size' q count (f x)) =
  draws size' q count (fun ys => expect size p (fun x => f x ys)).
Proof.
  revert f. induction count as [|count IH]; intros f; simpl; [reflexivity|].
  rewrite expect_exchange. apply expect_pointwise. intros y _. apply IH.
Qed.

(** The newest draw may be averaged first. *)
Lemma draws_newest_first size p count F :
  draws size p (S count) F = draws size p count (fun ys => expect size p (fun y => F (y :: ys))).
Proof. apply expect_draws_exchange. Qed.

Lemma draws_swap size p count size' q count' (f : list nat -> list nat -> R) :
  draws size p count (fun xs => draws size' q count' (f xs)) =
  draws size' q count' (fun ys => draws size p count (fun xs => f xs ys)).
Proof.
  revert f. induction count as [|count IH]; intros f; simpl; [reflexivity|].
  rewrite <- expect_draws_exchange. apply expect_pointwise. intros x _. apply IH.
Qed.

Lemma draws_times size p count c f :
  draws size p count (fun ys => c * f ys) = c * draws size p count f.
Proof.
  revert f. induction count as [|count IH]; intros f; simpl; [reflexivity|].
  rewrite <- expect_times. apply expect_pointwise. intros y _. apply IH.
Qed.

Lemma draws_product size p count h :
  draws size p count (fun ys => product ys h) = expect size p h ^ count.
Proof.
  induction count as [|count IH]; simpl; [reflexivity|].
  rewrite Rmult_comm, <- expect_times. apply expect_pointwise. intros y _.
  rewrite draws_times, <- IH. apply Rmult_comm.
Qed.

(** ** Two moments of the sample mean *)

Lemma draws_total {size p} count f :
  is_law size p -> draws size p count (fun ys => total ys f) = INR count * expect size p f.
Proof.
  intros Hp. induction count as [|count IH]; [simpl; ring|]. rewrite S_INR. simpl.
  pose proof (expect_is_average Hp) as Hone. pose proof (draws_is_average count Hp) as Hrest.
  erewrite expect_pointwise by (intros; now rewrite (average_plus Hrest), (average_const Hrest)).
  rewrite (average_plus Hone), (average_const Hone), IH. change (fun y => f y) with f. ring.
Qed.

Lemma draws_total_square {size p} count f : is_law size p ->
  draws size p count (fun ys => total ys f ^ 2) =
  INR count * expect size p (fun y => f y ^ 2) + INR count * (INR count - 1) * expect size p f ^ 2.
Proof.
  intros Hp. induction count as [|count IH]; [simpl; ring|]. rewrite S_INR. cbn [draws].
  pose proof (expect_is_average Hp) as Hone. pose proof (draws_is_average count Hp) as Hrest.
  rewrite (expect_pointwise _ _ _ (fun y => f y ^ 2 + 2 * INR count * expect size p f * f y +
    draws size p count (fun ys => total ys f ^ 2))).
  - rewrite !(average_plus Hone), (average_scale Hone), (average_const Hone), IH. ring.
  - intros y _. rewrite (draws_ext _ _ _ _ (fun ys =>
      f y ^ 2 + 2 * f y * total ys f + total ys f ^ 2)) by (intros; simpl; ring).
    rewrite !(average_plus Hrest), (average_scale Hrest), (average_const Hrest).
    rewrite draws_total by exact Hp. ring.
Qed.

Lemma draws_mean {size p} count f :
  is_law size p -> (0 < count)%nat -> draws size p count (fun ys => mean ys f) = expect size p f.
Proof.
  intros Hp Hcount. apply lt_0_INR in Hcount.
  rewrite (draws_ext _ _ _ _ (fun ys => / INR count * total ys f)).
  - rewrite draws_times, draws_total by exact Hp. field. lra.
  - intros ys [<- _]. apply Rmult_comm.
Qed.

Lemma draws_mean_square_le {size p} count f : is_law size p -> (0 < count)%nat ->
  draws size p count (fun ys => mean ys f ^ 2) <=
  expect size p f ^ 2 + 1 / INR count * expect size p (fun y => f y ^ 2).
Proof.
  intros Hp Hcount. apply lt_0_INR in Hcount.
  rewrite (draws_ext _ _ _ _ (fun ys => (/ INR count) ^ 2 * total ys f ^ 2))
    by (intros ys [<- _]; unfold mean; lra).
  rewrite draws_times, draws_total_square by exact Hp.
  apply Rminus_le. replace (_ - _) with (- (expect size p f ^ 2 * / INR count)) by (field; lra).
  pose proof (pow2_ge_0 (expect size p f)). pose proof (Rinv_0_lt_compat _ Hcount). nra.
Qed.

(** ** The empirical law *)

(** How often x is drawn. *)
Definition hits (ys : list nat) (x : nat) : nat := count_occ Nat.eq_dec ys x.

Lemma hits_cons y ys x : INR (hits (y :: ys) x) = same y x + INR (hits ys x).
Proof.
  unfold hits. cbn [count_occ]. destruct (Nat.eq_dec y x) as [-> | Hother].
  - rewrite same_refl, S_INR. ring.
  - rewrite same_other by assumption. ring.
Qed.

Lemma total_by_hits size ys f : (forall y, In y ys -> (y < size)%nat) ->
  total ys f = sum size (fun x => INR (hits ys x) * f x).
Proof.
  induction ys as [|y ys IH]; intros Hys.
  - symmetry. apply sum_zero; intros. apply Rmult_0_l.
  - change (total (y :: ys) f) with (f y + total ys f).
    rewrite IH, <- (sum_same size y f), <- sum_plus by auto with datatypes.
    apply sum_ext; intros x _. rewrite hits_cons. ring.
Qed.

Lemma total_same_is_hits ys x : total ys (same x) = INR (hits ys x).
Proof. induction ys as [|y ys IH]; [reflexivity|]. now rewrite hits_cons, <- IH, same_sym. Qed.

Lemma sample_mean_is_average {size count ys} :
  is_sample size count ys -> (0 < count)%nat -> is_average (fun y => In y ys) (mean ys).
Proof. intros [<- _] Hcount. apply mean_is_average. intros ->. inversion Hcount. Qed.

Lemma frequencies_is_law {size count ys} :
  is_sample size count ys -> (0 < count)%nat -> is_law size (frequencies ys).
Proof.
  intros Hys Hcount. pose proof (sample_mean_is_average Hys Hcount) as Hmean. split.
  - intros y _. apply (average_at_least Hmean). intros x _. apply same_range.
  - unfold frequencies. rewrite <- (average_sum Hmean), <- (average_const Hmean 1).
    apply (average_ext Hmean). intros x Hx. apply Hys in Hx.
    rewrite (sum_single _ _ x Hx); auto using same_refl, same_other.
Qed.

Lemma expect_frequencies {size count ys} f :
  is_sample size count ys -> expect size (frequencies ys) f = mean ys f.
Proof.
  intros [_ Hin]. unfold expect, frequencies, mean, Rdiv.
  rewrite (total_by_hits size ys f Hin), <- sum_scale_right. apply sum_ext. intros y _.
  rewrite total_same_is_hits. ring.
Qed.

Lemma frequency_positive ys y : 0 < frequencies ys y <-> In y ys.
Proof.
  unfold frequencies, mean. rewrite total_same_is_hits. unfold hits. split.
  - intros Hpositive. apply (count_occ_In Nat.eq_dec).
    destruct (count_occ _ ys y); [simpl in Hpositive; lra|lia].
  - intros Hin. apply Rdiv_lt_0_compat; apply lt_0_INR.
    + now apply count_occ_In.
    + destruct ys; [easy|simpl; lia].
Qed.

(** ** One stage or two *)

(** The expectation over n references: from p if m = 0, and otherwise from m draws from p. *)
Definition sample (size : nat) (p : Law) (m n : nat) (f : list nat -> R) : R :=
  match m with
  | O => draws size p n f
  | _ => draws size p m (fun D => draws size (frequencies D) n f)
  end.

(** The noise scale s. *)
Definition noise (m n : nat) : R := sqrt (1 / INR n + 1 / INR m).

(** How far the sample mean of f is above its true mean. *)
Definition excess (size : nat) (p : Law) (f : nat -> R) (ys : list nat) : R :=
  mean ys f - expect size p f.

Lemma excess_of_difference size p f g ys :
  excess size p (fun x => f x - g x) ys = excess size p f ys - excess size p g ys.
Proof. unfold excess. rewrite mean_of_difference, expect_of_difference. ring. Qed.

(** With one stage m is 0, and a term 1/m vanishes. *)
Lemma one_over_zero : 1 / INR 0 = 0.
Proof. simpl. unfold Rdiv. rewrite Rinv_0. ring. Qed.

Lemma one_over_count_nonneg count : 0 <= 1 / INR count.
Proof.
  destruct count as [|count].
  - right. now rewrite one_over_zero.
  - left. apply Rdiv_lt_0_compat; [lra|apply lt_0_INR; lia].
Qed.

Lemma noise_square m n : noise m n ^ 2 = 1 / INR n + 1 / INR m.
Proof. apply pow2_sqrt, Rplus_le_le_0_compat; apply one_over_count_nonneg. Qed.

Lemma noise_positive m n : (0 < n)%nat -> 0 < noise m n.
Proof.
  intros Hn. apply sqrt_lt_R0, Rplus_lt_le_0_compat; [|apply one_over_count_nonneg].
  apply Rdiv_lt_0_compat; [lra|now apply lt_0_INR].
Qed.

Lemma noise_one_stage n : noise 0 n = sqrt (1 / INR n).
Proof. unfold noise. now rewrite one_over_zero, Rplus_0_r. Qed.

(** The manual's s <= t. *)
Lemma noise_le_stages m n : noise m n <= sqrt (1 / INR n) + sqrt (1 / INR m).
Proof.
  pose proof (sqrt_pos (1 / INR n)). pose proof (sqrt_pos (1 / INR m)).
  apply Rsqr_incr_0_var; [| lra].
  rewrite Rsqr_plus, (Rsqr_pow2 (noise m n)), noise_square, !Rsqr_sqrt
    by apply one_over_count_nonneg.
  nra.
Qed.

(** The two cases of [sample], in a form that keeps m a variable. *)
Lemma sample_stages m :
  m = O \/ (0 < m)%nat /\ forall size p n f,
    sample size p m n f = draws size p m (fun D => draws size (frequencies D) n f).
Proof. destruct m; [now left|right]. split; [lia|reflexivity]. Qed.

Lemma redrawn_can_be_drawn {size p m n D ys} :
  can_be_drawn size p m D -> can_be_drawn size (frequencies D) n ys -> can_be_drawn size p n ys.
Proof.
  intros [_ HD] [Hlength Hys]. split; [exact Hlength|].
  intros y Hy. now apply HD, frequency_positive, Hys.
Qed.

Lemma sample_is_average {size p} m n :
  is_law size p -> is_average (can_be_drawn size p n) (sample size p m n).
Proof.
  intros Hp. destruct m as [|m]; [now apply draws_is_average|].
  apply (average_bind _ (fun D => can_be_drawn size (frequencies D) n) _ _
    (fun D => draws size (frequencies D) n) (fun _ ys => ys) (draws_is_average (S m) Hp)).
  - intros D HD. apply draws_is_average, (frequencies_is_law (drawn_is_sample HD)). lia.
  - intros D ys. apply redrawn_can_be_drawn.
Qed.

Lemma sample_mean_unbiased {size p} m n f :
  is_law size p -> (0 < n)%nat -> sample size p m n (fun ys => mean ys f) = expect size p f.
Proof.
  intros Hp Hn. destruct (sample_stages m) as [->|[Hm ->]]; [now apply draws_mean|].
  rewrite <- (draws_mean m f Hp Hm). apply draws_ext. intros D HD.
  rewrite (draws_mean n f (frequencies_is_law HD Hm) Hn). apply (expect_frequencies f HD).
Qed.

Lemma excess_mean {size p} m n f :
  is_law size p -> (0 < n)%nat -> sample size p m n (excess size p f) = 0.
Proof.
  intros Hp Hn. pose proof (sample_is_average m n Hp) as Havg. unfold excess.
  rewrite (average_minus Havg), (average_const Havg), sample_mean_unbiased by assumption. ring.
Qed.

Lemma excess_variance {size p} m n f :
  is_law size p -> (0 < n)%nat ->
  sample size p m n (fun ys => excess size p f ys ^ 2) <=
  noise m n ^ 2 * expect size p (fun x => (f x - expect size p f) ^ 2).
Proof.
  intros Hp Hn. pose (g x := f x - expect size p f).
  change (expect size p (fun x => _ ^ 2)) with (expect size p (fun x => g x ^ 2)).
  assert (Hcentred : expect size p g = 0).
  { pose proof (expect_is_average Hp) as Havg. unfold g.
    rewrite (average_minus Havg), (average_const Havg). ring. }
  rewrite noise_square, (average_ext (sample_is_average m n Hp) _ (fun ys => mean ys g ^ 2)).
  2: { intros ys Hys. unfold g. rewrite mean_of_difference.
       now rewrite (average_const (sample_mean_is_average (drawn_is_sample Hys) Hn)). }
  destruct (sample_stages m) as [->|[Hm ->]].
  - eapply Rle_trans; [now apply draws_mean_square_le|].
    rewrite Hcentred, one_over_zero. lra.
  - (* Bound the second moment given D, and then take the mean over D. *)
    pose proof (draws_is_average m Hp) as Havg.
    apply Rle_trans with
      (draws size p m (fun D => mean D g ^ 2 + 1 / INR n * mean D (fun x => g x ^ 2))).
    + apply (average_le Havg). intros D HD%drawn_is_sample. rewrite <- !(expect_frequencies _ HD).
      apply (draws_mean_square_le n g (frequencies_is_law HD Hm) Hn).
    + rewrite (average_plus Havg), draws_times, draws_mean by assumption.
      pose proof (draws_mean_square_le m g Hp Hm) as Hfirst. rewrite Hcentred in Hfirst. lra.
Qed.
