(** * The law on two points is the worst

    Chernoff's bound averages exp(lambda f) with one stage, and exp(r (exp(lambda f) - 1)) with two.
    Both have a non-negative and non-decreasing second derivative in f. So, up to the upper limit of
    f, each lies below the convex parabola that touches it at the lower of two points and meets it
    at that limit. The mean of a parabola depends only on the mean and the variance of f, and under
    the law on those two points it is the mean of the integrand. This is Bennett's argument. *)

Require Export Laws Derivatives.

(** The expectation of [phi] under the law on two points, one of them [top], that has the mean [mu]
    and the variance [v]. *)
Definition two_points (mu v top : R) (phi : R -> R) : R :=
  let rise := top - mu in
  v / (v + rise ^ 2) * phi top + rise ^ 2 / (v + rise ^ 2) * phi (mu - v / rise).

(** Its weights add up to 1, and it has that mean and that variance. *)
Theorem two_points_moments mu v top : 0 <= v -> mu < top ->
  two_points mu v top (fun _ => 1) = 1 /\
  two_points mu v top (fun x => x) = mu /\
  two_points mu v top (fun x => (x - mu) ^ 2) = v.
Proof.
  intros Hv Htop. assert (0 < (top - mu) ^ 2) by (apply pow_lt; lra).
  unfold two_points. repeat split; field; lra.
Qed.

(** ** A parabola above the integrand *)

Section DoubleZero.
Context {D slope bend : R -> R} (Hslope : has_slope D slope) (Hbend : has_slope slope bend).
Variables low top : R.
Hypotheses (Hlow : D low = 0) (Hflat : slope low = 0) (Htop : D top = 0) (Horder : low < top).
Local Set Default Proof Using "All".

(** Rolle's theorem, twice. *)
Local Lemma bend_vanishes : exists c, low < c /\ bend c = 0.
Proof.
  destruct (mean_value low top Hslope Horder) as (b & Hb & Hlow_b & _).
  destruct (mean_value low b Hbend Hlow_b) as (c & Hc & Hlow_c & _).
  assert (slope b = 0) by nra. exists c. split; nra.
Qed.

(** A positive value before [top] would make the second derivative fall somewhere. *)
Local Lemma nonpositive_up_to_top x : increasing bend -> x <= top -> D x <= 0.
Proof.
  intros Hrising [Hx| ->]; [|lra]. destruct (Rtotal_order x low) as [Hleft|[->|Hright]]; [|lra|].
  - destruct bend_vanishes as (c & Hlow_c & Hc).
    destruct (mean_value x low Hslope Hleft) as (a & Ha & _ & Ha_low).
    destruct (mean_value a low Hbend Ha_low) as (b & Hb & _ & Hb_low).
    assert (bend b <= bend c) by (apply Hrising; lra).
    assert (0 <= slope a) by nra. nra.
  - apply Rnot_lt_le. intros Hpositive.
    destruct (mean_value low x Hslope Hright) as (a & Ha & Hlow_a & Ha_x).
    destruct (mean_value x top Hslope Hx) as (b & Hb & Hx_b & _).
    assert (Hup : 0 < slope a) by nra. assert (Hdown : slope b < 0) by nra.
    destruct (mean_value low a Hbend Hlow_a) as (c & Hc & Hc_range).
    destruct (mean_value a b Hbend) as (e & He & He_range); [lra|].
    assert (bend c <= bend e) by (apply Hrising; lra).
    clear Ha Hb. assert (0 < bend c) by nra. nra.
Qed.

End DoubleZero.

(** The second derivative of phi is non-negative and does not decrease. *)
Definition is_increasingly_convex (phi : R -> R) : Prop :=
  exists slope bend,
    has_slope phi slope /\ has_slope slope bend /\ (forall x, 0 <= bend x) /\ increasing bend.

Lemma parabola_above phi low top : is_increasingly_convex phi -> low < top ->
  exists b c, 0 <= c /\
    phi top = phi low + b * (top - low) + c * (top - low) ^ 2 /\
    forall x, x <= top -> phi x <= phi low + b * (x - low) + c * (x - low) ^ 2.
Proof.
  intros (slope & bend & Hslope & Hbend & Hconvex & Hrising) Horder.
  set (c := (phi top - phi low - slope low * (top - low)) / (top - low) ^ 2).
  (* D is the height of phi above the parabola. *)
  set (D x := phi x - (phi low + slope low * (x - low) + c * ((x - low) * (x - low)))).
  set (D' x := slope x - (slope low + 2 * c * (x - low))).
  assert (HD : has_slope D D') by (unfold D, D'; check_derivative).
  assert (HD' : has_slope D' (fun x => bend x - 2 * c)) by (unfold D'; check_derivative).
  assert (Hlow : D low = 0) by (unfold D; ring).
  assert (Hflat : D' low = 0) by (unfold D'; ring).
  assert (Htop : D top = 0) by (unfold D, c; field; lra).
  clearbody c. exists (slope low), c. repeat split.
  - destruct (bend_vanishes HD HD' low top Hlow Hflat Htop Horder) as (x & _ & Hx).
    specialize (Hconvex x). lra.
  - unfold D in Htop. lra.
  - intros x Hx. enough (D x <= 0) by (unfold D in *; lra).
    apply (nonpositive_up_to_top HD HD' low top); try assumption.
    intros a b Hab. specialize (Hrising a b Hab). lra.
Qed.

(** ** Bennett's comparison *)

Lemma average_le_two_points {A possible avg} (f : A -> R) mu v top phi :
  is_average possible avg -> is_increasingly_convex phi ->
  avg f = mu -> avg (fun a => (f a - mu) ^ 2) <= v -> (forall a, possible a -> f a <= top) ->
  mu < top -> avg (fun a => phi (f a)) <= two_points mu v top phi.
Proof.
  intros Havg Hphi Hmean Hvariance Hlimit Htop.
  assert (Hv : 0 <= v).
  { eapply Rle_trans; [|exact Hvariance]. apply (average_at_least Havg). auto using pow2_ge_0. }
  assert (Hdrop : 0 <= v / (top - mu)) by (apply Rle_mult_inv_pos; lra).
  assert (Hrise : 0 < (top - mu) ^ 2) by (apply pow_lt; lra).
  unfold two_points. cbv zeta. set (low := mu - v / (top - mu)).
  destruct (parabola_above phi low top Hphi) as (b & c & Hc & -> & Habove); [unfold low; lra|].
  (* Write the parabola about the mean, and average it. *)
  set (height := phi low + b * (mu - low) + c * (mu - low) ^ 2).
  apply Rle_trans with
    (avg (fun a => height + (b + 2 * c * (mu - low)) * (f a - mu) + c * (f a - mu) ^ 2)).
  { apply (average_le Havg). intros a Ha. specialize (Habove _ (Hlimit a Ha)). unfold height. lra. }
  rewrite 2 (average_plus Havg), 2 (average_scale Havg), (average_minus Havg).
  rewrite 2 (average_const Havg), Hmean.
  apply Rle_trans with (height + c * v).
  - pose proof (Rmult_le_compat_l c _ _ Hc Hvariance). lra.
  - right. unfold height, low. field. lra.
Qed.

Lemma one_stage_integrand_convex lambda : 0 <= lambda ->
  is_increasingly_convex (fun x => exp (lambda * x)).
Proof.
  intros Hlambda.
  exists (fun x => lambda * exp (lambda * x)), (fun x => lambda ^ 2 * exp (lambda * x)).
  repeat split; [check_derivative | check_derivative | |].
  - intros x. apply Rmult_le_pos; [apply pow2_ge_0 | apply Rlt_le, exp_pos].
  - intros x y Hxy. apply Rmult_le_compat_l; [apply pow2_ge_0|].
    now apply exp_le, Rmult_le_compat_l.
Qed.

Lemma two_stage_integrand_convex lambda r : 0 <= lambda -> 0 <= r ->
  is_increasingly_convex (fun x => exp (r * (exp (lambda * x) - 1))).
Proof.
  intros Hlambda Hr.
  set (w x := r * exp (lambda * x)). set (phi x := exp (r * (exp (lambda * x) - 1))).
  assert (Hw : forall x, 0 <= w x) by (intros x; apply Rmult_le_pos; auto using Rlt_le, exp_pos).
  assert (Hphi : forall x, 0 <= phi x) by (intros x; apply Rlt_le, exp_pos).
  assert (Hfactor : forall x, 0 <= w x + w x ^ 2) by (intros x; specialize (Hw x); nra).
  exists (fun x => lambda * w x * phi x), (fun x => lambda ^ 2 * ((w x + w x ^ 2) * phi x)).
  repeat split; [unfold w, phi; check_derivative .. | |].
  - intros x. auto using Rmult_le_pos, pow2_ge_0.
  - intros x y Hxy.
    assert (Hexp : exp (lambda * x) <= exp (lambda * y)) by now apply exp_le, Rmult_le_compat_l.
    assert (Hrises : w x <= w y) by now apply Rmult_le_compat_l.
    apply Rmult_le_compat_l; [apply pow2_ge_0|]. apply Rmult_le_compat; trivial.
    + specialize (Hw x). nra.
    + apply exp_le, Rmult_le_compat_l; lra.
Qed.

(** Among laws of f with the mean [mu], a variance of at most [v] and the upper limit [top], the one
    on two points gives both integrands their largest expectation. *)
Theorem two_points_are_worst : forall size p f mu v top lambda r,
  is_law size p -> 0 <= lambda -> 0 <= r -> mu < top ->
  expect size p f = mu ->
  expect size p (fun x => (f x - mu) ^ 2) <= v ->
  (forall x, (x < size)%nat -> 0 < p x -> f x <= top) ->
  let one_stage value := exp (lambda * value) in
  let two_stages value := exp (r * (exp (lambda * value) - 1)) in
  expect size p (fun x => one_stage (f x)) <= two_points mu v top one_stage /\
  expect size p (fun x => two_stages (f x)) <= two_points mu v top two_stages.
Proof.
  intros size p f mu v top lambda r Hlaw Hlambda Hr Htop Hmean Hvariance Hlimit.
  intros one_stage two_stages.
  assert (Hsupport : forall x, in_support size p x -> f x <= top) by (intros x []; auto).
  split; apply (average_le_two_points f mu v top _ (expect_is_average Hlaw)); try assumption.
  - now apply one_stage_integrand_convex.
  - now apply two_stage_integrand_convex.
Qed.
