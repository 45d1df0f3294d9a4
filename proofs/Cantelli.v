(** * Cantelli's inequality

    A variable exceeds its mean by sqrt(J) standard deviations with a chance of at most delta, where
    J = (1 - delta) / delta. In the sharper kernel bound the mean and the variance both depend on an
    unknown number tau, which the Cauchy-Schwarz inequality then removes. *)

Require Export Averages.

(** Cauchy-Schwarz in the plane: d + sqrt(K (rho - d^2)) is at most sqrt((1 + K) rho). *)
Local Lemma margin_suffices K rho d : 0 < K -> 0 < rho -> d ^ 2 <= rho ->
  let margin := sqrt ((1 + K) * rho) - d in 0 < margin /\ K * (rho - d ^ 2) <= margin ^ 2.
Proof.
  intros HK Hrho Hd. assert (Hpositive : 0 < K * rho) by now apply Rmult_lt_0_compat.
  pose proof (sqrt_pos ((1 + K) * rho)) as Hroot.
  assert (Hsquare : sqrt ((1 + K) * rho) ^ 2 = (1 + K) * rho) by (apply pow2_sqrt; lra).
  set (q := sqrt _) in *. split; [nra |].
  apply Rmult_le_reg_l with (1 + K); [lra |].
  pose proof (pow2_ge_0 (q - (1 + K) * d)). apply (f_equal (Rmult K)) in Hsquare. lra.
Qed.

(** H of the manual. *)
Definition cantelli_level (a t b delta : R) : R :=
  t + sqrt ((1 + a * (1 - delta) / delta) * (t ^ 2 + b / a)).

Section OneAverage.
Context {A : Type} {possible : A -> Prop} {avg : (A -> R) -> R} (H : is_average possible avg).
Local Set Default Proof Using "H".

Lemma cantelli f margin delta : 0 < margin -> 0 < delta < 1 ->
  (1 - delta) * avg (fun a => (f a - avg f) ^ 2) <= delta * margin ^ 2 ->
  chance avg (fun a => avg f + margin < f a) <= delta.
Proof.
  intros Hmargin Hdelta Hvariance.
  (* This is Markov's inequality for the square of an affine function of f. *)
  set (g a := (1 - delta) * (f a - avg f)).
  apply Rmult_le_reg_l with (margin ^ 2); [now apply pow_lt |].
  apply Rle_trans with (avg (fun a => (delta * margin + g a) ^ 2)).
  - unfold chance. rewrite <- (average_scale H). apply (average_le H). intros a _.
    destruct (indicator_cases (avg f + margin < f a)) as [[Habove ->] | [_ ->]].
    + rewrite Rmult_1_r. apply pow_incr. unfold g. nra.
    + rewrite Rmult_0_r. apply pow2_ge_0.
  - rewrite (shifted_mean_square H); unfold g.
    + expand_average H (fun a => (1 - delta) ^ 2 * (f a - avg f) ^ 2).
      apply (Rmult_le_compat_l (1 - delta)) in Hvariance; lra.
    + rewrite (average_scale H), (average_minus H), (average_const H). ring.
Qed.

(** The level does not depend on tau. *)
Lemma cantelli_level_tail f scale tau a t b delta :
  0 < scale -> 0 < a -> 0 < t -> 0 <= b -> 0 < delta < 1 -> avg f <= scale * tau ->
  avg (fun x => (f x - avg f) ^ 2) <= scale ^ 2 * (a * tau * (2 * t - tau) + b) ->
  chance avg (fun x => scale * cantelli_level a t b delta < f x) <= delta.
Proof.
  intros Hscale Ha Ht Hb Hdelta Hmean Hvariance. unfold cantelli_level.
  set (K := a * (1 - delta) / delta). set (rho := t ^ 2 + b / a).
  replace (a * tau * _ + b) with (a * (rho - (tau - t) ^ 2)) in Hvariance
    by (unfold rho; field; lra).
  assert (Hscale2 : 0 < scale ^ 2) by now apply pow_lt.
  destruct (margin_suffices K rho (tau - t)) as [Hpositive Hmargin].
  - apply Rdiv_lt_0_compat; nra.
  - apply Rplus_lt_le_0_compat; [now apply pow_lt | now apply Rle_mult_inv_pos].
  - apply Rmult_le_reg_l with (scale ^ 2 * a); [now apply Rmult_lt_0_compat |].
    pose proof (mean_square_nonneg H (fun x => f x - avg f)). lra.
  - set (margin := sqrt _ - _) in *.
    eapply Rle_trans; [apply (chance_le H) | apply (cantelli f (scale * margin))].
    + unfold margin. intros x _ Habove. lra.
    + now apply Rmult_lt_0_compat.
    + exact Hdelta.
    + apply Rle_trans with (delta * scale ^ 2 * (K * (rho - (tau - t) ^ 2))).
      * apply (Rmult_le_compat_l (1 - delta)) in Hvariance; [| lra].
        eapply Rle_trans; [exact Hvariance |]. right. unfold K. field. lra.
      * apply (Rmult_le_compat_l (delta * scale ^ 2)) in Hmargin; [lra |].
        apply Rmult_le_pos; lra.
Qed.

End OneAverage.
