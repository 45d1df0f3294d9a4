(** * Derivatives

    The inequalities of Hoeffding, Bennett and Bousquet compare two functions through their
    derivatives. A tactic checks a stated derivative by the rules for sums, products and
    exponentials, and the mean value theorem turns its sign into an inequality. *)

Require Export Sums.

Notation has_slope f slope := (forall x, derivable_pt_lim f x (slope x)).

Lemma derivative_equals f x l l' : derivable_pt_lim f x l -> l = l' -> derivable_pt_lim f x l'.
Proof. now intros Hderivative <-. Qed.

Ltac derivative_rules :=
  lazymatch goal with
  | |- derivable_pt_lim (fun _ => ?c) _ _ => apply (derivable_pt_lim_const c)
  | |- derivable_pt_lim (fun x => x) _ _ => apply derivable_pt_lim_id
  | |- derivable_pt_lim (fun x => @?f x + @?g x) _ _ =>
    apply (derivable_pt_lim_plus f g); derivative_rules
  | |- derivable_pt_lim (fun x => @?f x - @?g x) _ _ =>
    apply (derivable_pt_lim_minus f g); derivative_rules
  | |- derivable_pt_lim (fun x => @?f x * @?g x) _ _ =>
    apply (derivable_pt_lim_mult f g); derivative_rules
  | |- derivable_pt_lim (fun x => exp (@?f x)) _ _ =>
    apply (derivable_pt_lim_comp f exp); [derivative_rules | apply derivable_pt_lim_exp]
  | |- _ => solve [eauto]
  end.

Create HintDb derivatives.

(** This checks the derivative of an expression in sums, products, exponentials and functions
    whose derivatives are assumed. It unfolds the definitions listed in [derivatives]. *)
Ltac check_derivative :=
  intros; autounfold with derivatives; unfold Rdiv, pow;
  eapply derivative_equals; [derivative_rules | cbv beta; field].

(** An expectation over a finite set can be differentiated term by term. *)
Lemma expect_derivative size p (f : R -> nat -> R) slope t :
  (forall x, derivable_pt_lim (fun s => f s x) t (slope x)) ->
  derivable_pt_lim (fun s => expect size p (f s)) t (expect size p slope).
Proof.
  intros Hslope. unfold expect. induction size as [|x IH]; cbn [sum].
  - apply (derivable_pt_lim_const 0).
  - apply (derivable_pt_lim_plus _ _ _ _ _ IH), (derivable_pt_lim_scal _ (p x)), Hslope.
Qed.

Lemma mean_value {phi slope} a b : has_slope phi slope -> a < b ->
  exists c, phi b - phi a = slope c * (b - a) /\ a < c < b.
Proof. intros Hslope Hab. now apply MVT_cor2. Qed.

Lemma grows_with_derivative f f' a b :
  a <= b -> (forall x, a <= x <= b -> derivable_pt_lim f x (f' x)) ->
  (forall x, a < x < b -> 0 <= f' x) -> f a <= f b.
Proof.
  intros [Hab | <-] Hderivative Hsign; [|lra].
  destruct (MVT_cor2 f f' a b Hab Hderivative) as (c & Hchange & Hc).
  specialize (Hsign c Hc). nra.
Qed.
