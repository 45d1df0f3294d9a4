(** * The entropy method

    The entropy of a positive variable g is E[g ln g] - E[g] ln E[g]. Here g is always e^W. Over
    independent draws, the entropy is at most the sum over the places of the mean entropy in that
    place alone. For W = lambda Z, the entropy is also a first-order differential expression in
    the logarithm of the moment generating function of Z. *)

Require Export Draws BennettFunction.

Definition log_mean_exp {A} (avg : (A -> R) -> R) (W : A -> R) : R :=
  ln (avg (fun a => exp (W a))).

(** The entropy of e^W. *)
Definition entropy {A} (avg : (A -> R) -> R) (W : A -> R) : R :=
  avg (fun a => W a * exp (W a)) - log_mean_exp avg W * avg (fun a => exp (W a)).

Section OneAverage.
Context {A : Type} {possible : A -> Prop} {avg : (A -> R) -> R} (Havg : is_average possible avg).
Local Set Default Proof Using "Havg".

Lemma exp_log_mean_exp W : exp (log_mean_exp avg W) = avg (fun a => exp (W a)).
Proof. apply exp_ln, (mean_exp_positive Havg). Qed.

(** One half of the duality formula for entropy: compare W with any T. *)
Lemma entropy_duality W T :
  avg (fun a => (T a - log_mean_exp avg T) * exp (W a)) <= entropy avg W.
Proof.
  set (shift := log_mean_exp avg W - log_mean_exp avg T).
  apply Rle_trans with (avg (fun a =>
    W a * exp (W a) - (log_mean_exp avg W + 1) * exp (W a) + exp shift * exp (T a))).
  - apply (average_le Havg). intros a _. rewrite <- exp_plus.
    pose proof (exp_above_its_tangent (W a) (shift + T a)). unfold shift in *. lra.
  - rewrite (average_plus Havg), (average_minus Havg), !(average_scale Havg).
    rewrite <- (exp_log_mean_exp T), <- exp_plus.
    replace (shift + _) with (log_mean_exp avg W) by (unfold shift; ring).
    rewrite exp_log_mean_exp. unfold entropy. lra.
Qed.

(** The entropy is at most the mean divergence of e^W from any constant e^c. *)
Lemma entropy_from_constant W c :
  entropy avg W <= avg (fun a => exp c * bennett_dual (W a - c)).
Proof.
  rewrite (average_ext Havg _ (fun a => exp c + W a * exp (W a) - (c + 1) * exp (W a))).
  - rewrite (average_minus Havg), (average_plus Havg), (average_scale Havg), (average_const Havg).
    pose proof (exp_above_its_tangent (log_mean_exp avg W) c) as Htangent.
    rewrite exp_log_mean_exp in Htangent. unfold entropy. lra.
  - intros a _. unfold bennett_dual.
    replace (exp (W a)) with (exp c * exp (W a - c)) by (rewrite <- exp_plus; f_equal; ring). ring.
Qed.

End OneAverage.

(** ** Sub-additivity *)

Section IndependentDraws.
Context {size : nat} {p : Law} (Hlaw : is_law size p).
Local Set Default Proof Using "Hlaw".
Let Hone := expect_is_average Hlaw.
Let Hall count := draws_is_average count Hlaw.

(** Split the entropy into that of the later draws, given the first, and that of the conditional
    mean. By duality, the latter is at most the mean entropy in the first draw. *)
Lemma entropy_of_one_more_draw count W :
  entropy (draws size p (S count)) W <=
  expect size p (fun x => entropy (draws size p count) (fun ys => W (x :: ys))) +
  draws size p count (fun ys => entropy (expect size p) (fun x => W (x :: ys))).
Proof.
  set (T x := log_mean_exp (draws size p count) (fun ys => W (x :: ys))).
  assert (HT : log_mean_exp (expect size p) T = log_mean_exp (draws size p (S count)) W).
  { apply (f_equal ln), (average_ext Hone). intros x _. apply (exp_log_mean_exp (Hall count)). }
  eapply Rle_trans; [right | apply Rplus_le_compat_l, (average_le (Hall count));
    intros ys _; apply (entropy_duality Hone _ T)].
  rewrite <- expect_draws_exchange, HT, <- (average_plus Hone). unfold entropy. cbn [draws].
  rewrite <- (average_scale Hone), <- (average_minus Hone).
  apply (average_ext Hone). intros x _. rewrite (average_scale (Hall count)). unfold T. ring.
Qed.

(** If h bounds the entropy in each place, with the other draws fixed, then the sum of h over the
    places bounds the whole entropy. *)
Theorem entropy_subadditive count (W : list nat -> R) (h : list nat -> nat -> R) :
  (forall before after, entropy (expect size p) (fun x => W (before ++ x :: after)) <=
                        expect size p (fun x => h (before ++ x :: after) x)) ->
  entropy (draws size p count) W <= draws size p count (fun ys => total ys (h ys)).
Proof.
  revert W h. induction count as [|count IH]; intros W h Hplace.
  - unfold entropy, log_mean_exp. cbn. rewrite ln_exp. lra.
  - eapply Rle_trans; [apply entropy_of_one_more_draw|].
    eapply Rle_trans; [apply Rplus_le_compat | right].
    + apply (average_le Hone). intros x _.
      apply (IH _ (fun ys => h (x :: ys))). intros before. apply (Hplace (x :: before)).
    + apply (average_le (Hall count)). intros ys _. apply (Hplace []).
    + rewrite <- expect_draws_exchange, <- (average_plus Hone). apply (average_ext Hone).
      intros x _. rewrite Rplus_comm. symmetry. apply (average_plus (Hall count)).
Qed.

End IndependentDraws.

(** ** The derivative of a moment generating function *)

Lemma draws_derivative size p count (f : R -> list nat -> R) f' t :
  (forall ys, derivable_pt_lim (fun s => f s ys) t (f' ys)) ->
  derivable_pt_lim (fun s => draws size p count (f s)) t (draws size p count f').
Proof.
  revert f f'. induction count as [|count IH]; intros f f' Hderivative; cbn [draws]; [trivial|].
  apply (expect_derivative size p (fun s x => draws size p count (fun ys => f s (x :: ys)))).
  intros x. now apply (IH (fun s ys => f s (x :: ys))).
Qed.

Lemma log_mean_exp_derivative {size p} count Z lambda : is_law size p ->
  derivable_pt_lim (fun s => log_mean_exp (draws size p count) (fun ys => s * Z ys)) lambda
    (draws size p count (fun ys => Z ys * exp (lambda * Z ys)) /
     draws size p count (fun ys => exp (lambda * Z ys))).
Proof.
  intros Hlaw. unfold Rdiv. rewrite Rmult_comm.
  apply (derivable_pt_lim_comp (fun s => draws size p count (fun ys => exp (s * Z ys))) ln).
  - apply (draws_derivative size p count (fun s ys => exp (s * Z ys))). intros ys. check_derivative.
  - apply derivable_pt_lim_ln, (mean_exp_positive (draws_is_average count Hlaw)).
Qed.
