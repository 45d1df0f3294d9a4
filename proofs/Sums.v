(** * Finite sums, maxima and indicators

    These are the elementary facts about the sums, products and maxima of Definitions.v, most of
    them by induction on the number of terms. The file ends with the inequalities for the
    exponential that the tail bounds use. *)

From Coq Require Export Lra Lia.
Require Export Definitions.

(** ** Sums over Y *)

Lemma sum_ext size f g : (forall y, (y < size)%nat -> f y = g y) -> sum size f = sum size g.
Proof. induction size as [|size IH]; intros Heq; simpl; [|rewrite IH, Heq]; auto. Qed.

Lemma sum_le size f g : (forall y, (y < size)%nat -> f y <= g y) -> sum size f <= sum size g.
Proof. induction size as [|size IH]; intros Hle; simpl; [lra|apply Rplus_le_compat; auto]. Qed.

Lemma sum_plus size f g : sum size (fun y => f y + g y) = sum size f + sum size g.
Proof. induction size; simpl; lra. Qed.

Lemma sum_minus size f g : sum size (fun y => f y - g y) = sum size f - sum size g.
Proof. induction size; simpl; lra. Qed.

Lemma sum_scale size c f : sum size (fun y => c * f y) = c * sum size f.
Proof. induction size; simpl; lra. Qed.

Lemma sum_scale_right size c f : sum size (fun y => f y * c) = sum size f * c.
Proof. induction size; simpl; lra. Qed.

Lemma sum_const size c : sum size (fun _ => c) = INR size * c.
Proof. induction size; [simpl|rewrite S_INR; simpl]; lra. Qed.

Lemma sum_zero size f : (forall y, (y < size)%nat -> f y = 0) -> sum size f = 0.
Proof. intros Hzero. rewrite (sum_ext _ _ _ Hzero), sum_const. ring. Qed.

Lemma sum_nonneg size f : (forall y, (y < size)%nat -> 0 <= f y) -> 0 <= sum size f.
Proof. intros Hf. apply sum_le in Hf. rewrite sum_const in Hf. lra. Qed.

Lemma term_le_sum size f x :
  (x < size)%nat -> (forall y, (y < size)%nat -> 0 <= f y) -> f x <= sum size f.
Proof.
  induction size as [|size IH]; intros Hx Hf; simpl; [lia|].
  destruct (Nat.eq_dec x size) as [->|Hother].
  - assert (0 <= sum size f) by auto using sum_nonneg. lra.
  - assert (f x <= sum size f) by (apply IH; [lia|auto]). assert (0 <= f size) by auto. lra.
Qed.

Lemma sum_single size f x :
  (x < size)%nat -> (forall y, (y < size)%nat -> y <> x -> f y = 0) -> sum size f = f x.
Proof.
  induction size as [|size IH]; intros Hx Hzero; simpl; [lia|].
  destruct (Nat.eq_dec x size) as [->|Hother].
  - rewrite sum_zero; [ring|]. intros y Hy. apply Hzero; lia.
  - rewrite IH, (Hzero size) by (auto; lia). ring.
Qed.

Lemma sum_swap rows columns (f : nat -> nat -> R) :
  sum rows (fun y => sum columns (f y)) = sum columns (fun x => sum rows (fun y => f y x)).
Proof.
  induction rows as [|rows IH]; simpl.
  - rewrite sum_const. ring.
  - now rewrite sum_plus, IH.
Qed.

Lemma sum_abs size f : Rabs (sum size f) <= sum size (fun y => Rabs (f y)).
Proof.
  induction size as [|size IH]; simpl.
  - rewrite Rabs_R0. lra.
  - pose proof (Rabs_triang (sum size f) (f size)). lra.
Qed.

Lemma sum_split first rest f :
  sum (first + rest) f = sum first f + sum rest (fun y => f (first + y)%nat).
Proof. induction rest; [rewrite Nat.add_0_r|rewrite Nat.add_succ_r]; simpl; lra. Qed.

(** ** Indicators *)

Lemma same_refl y : same y y = 1.
Proof. unfold same. now rewrite Nat.eqb_refl. Qed.

Lemma same_other y x : y <> x -> same y x = 0.
Proof. unfold same. now destruct (Nat.eqb_spec y x). Qed.

Lemma same_sym y x : same y x = same x y.
Proof. unfold same. now rewrite Nat.eqb_sym. Qed.

Lemma same_range y x : 0 <= same y x <= 1.
Proof. unfold same. destruct (y =? x)%nat; lra. Qed.

Lemma sum_same size x f : (x < size)%nat -> sum size (fun y => same x y * f y) = f x.
Proof.
  intros Hx. rewrite (sum_single _ _ x Hx).
  - rewrite same_refl. ring.
  - intros y _ Hother. rewrite same_other by auto. ring.
Qed.

Lemma indicator_true (A : Prop) : A -> indicator A = 1.
Proof. unfold indicator. now destruct (ClassicalDescription.excluded_middle_informative A). Qed.

Lemma indicator_false (A : Prop) : ~ A -> indicator A = 0.
Proof. unfold indicator. now destruct (ClassicalDescription.excluded_middle_informative A). Qed.

Lemma indicator_cases (A : Prop) : A /\ indicator A = 1 \/ ~ A /\ indicator A = 0.
Proof. unfold indicator. destruct (ClassicalDescription.excluded_middle_informative A); auto. Qed.

Lemma indicator_range (A : Prop) : 0 <= indicator A <= 1.
Proof. destruct (indicator_cases A) as [[_ ->]|[_ ->]]; lra. Qed.

Lemma indicator_le (A B : Prop) : (A -> B) -> indicator A <= indicator B.
Proof.
  intros Himplies. destruct (indicator_cases A) as [[HA ->]|[_ ->]].
  - rewrite indicator_true by auto. lra.
  - apply indicator_range.
Qed.

Lemma indicator_iff (A B : Prop) : (A <-> B) -> indicator A = indicator B.
Proof. intros Hiff. apply Rle_antisym; apply indicator_le, Hiff. Qed.

(** ** Maxima and minima *)

Lemma argmax_in size f : (0 < size)%nat -> (argmax size f < size)%nat.
Proof.
  induction size as [|size IH]; intros Hsize; simpl; [lia|].
  destruct (Rlt_dec _ _); [lia|]. destruct size; [simpl|]; lia.
Qed.

Lemma max_over_ge size f y : (y < size)%nat -> f y <= max_over size f.
Proof.
  unfold max_over. induction size as [|size IH]; intros Hy; simpl; [lia|].
  destruct (Nat.eq_dec y size) as [->|Hother].
  - destruct (Rlt_dec _ _); lra.
  - specialize (IH ltac:(lia)). destruct (Rlt_dec _ _); lra.
Qed.

Lemma max_over_pairs_ge size (f : nat -> nat -> R) y x :
  (y < size)%nat -> (x < size)%nat -> f y x <= max_over size (fun z => max_over size (f z)).
Proof.
  intros Hy Hx. eapply Rle_trans; [| apply (max_over_ge _ _ y Hy)]. now apply max_over_ge.
Qed.

Lemma max_over_le size f c :
  (0 < size)%nat -> (forall y, (y < size)%nat -> f y <= c) -> max_over size f <= c.
Proof. intros Hsize Hle. now apply Hle, argmax_in. Qed.

Lemma least_in xs : xs <> [] -> In (least xs) xs.
Proof.
  assert (Hfold : forall start ys, In (fold_right Rmin start ys) (start :: ys)).
  { induction ys as [|y ys IH]; simpl in *; [auto|]. apply Rmin_case; tauto. }
  destruct xs as [|x xs]; [easy|]. intros _.
  destruct (Hfold x (x :: xs)) as [Hfirst|Hin]; [now left|exact Hin].
Qed.

Lemma least_le xs x : In x xs -> least xs <= x.
Proof.
  unfold least. generalize (hd 0 xs) as start. intros start.
  induction xs as [|y xs IH]; simpl; [easy|]. intros [->|Hin].
  - apply Rmin_l.
  - eapply Rle_trans; [apply Rmin_r|auto].
Qed.

(** ** Sums, means and products over lists *)

Lemma total_ext {A} (xs : list A) f g : (forall x, In x xs -> f x = g x) -> total xs f = total xs g.
Proof. induction xs as [|x xs IH]; simpl; intros Heq; [|rewrite IH, Heq]; auto. Qed.

Lemma total_le {A} (xs : list A) f g :
  (forall x, In x xs -> f x <= g x) -> total xs f <= total xs g.
Proof. induction xs as [|x xs IH]; simpl; intros Hle; [lra|apply Rplus_le_compat; auto]. Qed.

Lemma total_plus {A} (xs : list A) f g : total xs (fun x => f x + g x) = total xs f + total xs g.
Proof. induction xs; simpl; lra. Qed.

Lemma total_scale {A} (xs : list A) c f : total xs (fun x => c * f x) = c * total xs f.
Proof. induction xs; simpl; lra. Qed.

Lemma total_const {A} (xs : list A) c : total xs (fun _ => c) = INR (length xs) * c.
Proof. induction xs; cbn [length]; rewrite ?S_INR; simpl; lra. Qed.

Lemma total_app {A} (xs ys : list A) f : total (xs ++ ys) f = total xs f + total ys f.
Proof. induction xs; simpl; lra. Qed.

Lemma sum_of_totals {A} size (xs : list A) (f : A -> nat -> R) :
  sum size (fun i => total xs (fun x => f x i)) = total xs (fun x => sum size (f x)).
Proof. induction xs as [|x xs IH]; simpl; [now apply sum_zero|now rewrite sum_plus, IH]. Qed.

Lemma mean_of_difference {A} (xs : list A) f g :
  mean xs (fun x => f x - g x) = mean xs f - mean xs g.
Proof.
  unfold mean. rewrite <- Rdiv_minus_distr. f_equal. induction xs; simpl; lra.
Qed.

Lemma exp_total {A} (xs : list A) f : exp (total xs f) = product xs (fun x => exp (f x)).
Proof. induction xs as [|x xs IH]; simpl; [apply exp_0|now rewrite exp_plus, IH]. Qed.

Lemma product_ext {A} (xs : list A) f g :
  (forall x, In x xs -> f x = g x) -> product xs f = product xs g.
Proof. induction xs as [|x xs IH]; simpl; intros Heq; [|rewrite IH, Heq]; auto. Qed.

Lemma product_of_products {A} (xs : list A) f g :
  product xs (fun x => f x * g x) = product xs f * product xs g.
Proof. induction xs as [|x xs IH]; simpl; [|rewrite IH]; ring. Qed.

Lemma product_nonneg {A} (xs : list A) f : (forall x, In x xs -> 0 <= f x) -> 0 <= product xs f.
Proof. induction xs as [|x xs IH]; simpl; intros Hf; [lra|apply Rmult_le_pos; auto]. Qed.

Lemma product_le {A} (xs : list A) f g :
  (forall x, In x xs -> 0 <= f x <= g x) -> product xs f <= product xs g.
Proof.
  induction xs as [|x xs IH]; simpl; intros Hle; [lra|].
  apply Rmult_le_compat; [apply Hle|apply product_nonneg; intros; apply Hle|apply Hle|]; auto.
Qed.

(** ** The exponential and the logarithm *)

Lemma exp_le x y : x <= y -> exp x <= exp y.
Proof. intros [Hlt| ->]; [left; now apply exp_increasing|lra]. Qed.

Lemma ln_le x y : 0 < x -> x <= y -> ln x <= ln y.
Proof. intros Hx [Hlt| ->]; [left; now apply ln_increasing|lra]. Qed.

Lemma exp_above_its_tangent a b : exp a * (1 + (b - a)) <= exp b.
Proof.
  replace (exp b) with (exp a * exp (b - a)) by (rewrite <- exp_plus; f_equal; ring).
  apply Rmult_le_compat_l; [left; apply exp_pos | apply exp_ineq1_le].
Qed.

Lemma pow_le_exp x count : 0 <= x -> x ^ count <= exp (INR count * (x - 1)).
Proof.
  intros Hx. induction count as [|count IH].
  - simpl. rewrite Rmult_0_l, exp_0. lra.
  - rewrite S_INR, Rmult_plus_distr_r, exp_plus, Rmult_1_l, Rmult_comm. simpl.
    pose proof (exp_ineq1_le (x - 1)). apply Rmult_le_compat; auto using pow_le; lra.
Qed.
