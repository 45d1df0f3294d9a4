(** * Definitions

    Every checked statement is made of these definitions and of formulas generated from the Python
    code. The notation is that of Ichihara et al., "Theoretical Guarantees for Minimum Bayes Risk
    Decoding" (arXiv:2502.12685). Parts 1 to 6 are all that the verdicts on the paper use.

    For readers new to Coq: [INR] turns a natural number into a real one, [%nat] marks arithmetic on
    natural numbers, whose subtraction stops at 0, and [Rlt_dec a b] tests a < b. *)

From Coq Require Export Reals List.
From Coq Require Import ClassicalDescription.
Export ListNotations.
Open Scope R_scope.

(** ** 1. Finite sums and laws. Y is the set of natural numbers below [size]. *)

Fixpoint sum (size : nat) (f : nat -> R) : R :=
  match size with O => 0 | S y => sum y f + f y end.  (* S y is y + 1 *)

(** The first place in Y at which [f] is largest. *)
Fixpoint argmax (size : nat) (f : nat -> R) : nat :=
  match size with O => O | S y => if Rlt_dec (f (argmax y f)) (f y) then y else argmax y f end.
Definition max_over (size : nat) (f : nat -> R) : R := f (argmax size f).

Definition total {A} (xs : list A) (f : A -> R) : R := fold_right (fun x r => f x + r) 0 xs.
Definition product {A} (xs : list A) (f : A -> R) : R := fold_right (fun x r => f x * r) 1 xs.
Definition mean {A} (xs : list A) (f : A -> R) : R := total xs f / INR (length xs).
Definition least (xs : list R) : R := fold_right Rmin (hd 0 xs) xs.
Definition indicator (P : Prop) : R := if excluded_middle_informative P then 1 else 0.
Definition same (y x : nat) : R := if (y =? x)%nat then 1 else 0.  (* Kronecker's delta *)
Definition dot (d : nat) (a b : nat -> R) : R := sum d (fun i => a i * b i).
Definition distance (d : nat) (a b : nat -> R) : R := sqrt (sum d (fun i => (a i - b i) ^ 2)).

(** The infimum of a set that is inhabited and bounded below. *)
Definition infimum (X : R -> Prop) : R :=
  let negated x := X (- x) in
  match excluded_middle_informative (bound negated /\ exists x, negated x) with
  | left H => - proj1_sig (completeness negated (proj1 H) (proj2 H))
  | right _ => 0
  end.

(** A [Law] is any vector until [is_law] is required of it, and [expect] is a weighted sum. *)
Definition Law := nat -> R.
Definition is_law (size : nat) (p : Law) : Prop :=
  (forall y, (y < size)%nat -> 0 <= p y) /\ sum size p = 1.
Definition expect (size : nat) (p : Law) (f : nat -> R) : R := sum size (fun y => p y * f y).
Definition frequencies (ys : list nat) : Law := fun y => mean ys (same y).
Definition is_sample (size n : nat) (ys : list nat) : Prop :=
  length ys = n /\ forall y, In y ys -> (y < size)%nat.

(** The expectation of [f] over [n] independent draws from [p]. *)
Fixpoint draws (size : nat) (p : Law) (n : nat) (f : list nat -> R) : R :=
  match n with
  | O => f []
  | S k => expect size p (fun y => draws size p k (fun ys => f (y :: ys)))
  end.

Definition Utility := nat -> nat -> R.
Definition in_unit_range (size : nat) (u : Utility) : Prop :=
  forall y x, (y < size)%nat -> (x < size)%nat -> 0 <= u y x <= 1.
Definition is_kernel (size : nat) (u : Utility) : Prop :=
  (forall y x, (y < size)%nat -> (x < size)%nat -> u y x = u x y) /\
  forall c : nat -> R, 0 <= expect size c (fun y => expect size c (u y)).
Definition embeds (size d : nat) (alpha : nat -> nat -> R) (u : Utility) : Prop :=
  forall y x, (y < size)%nat -> (x < size)%nat -> u y x = dot d (alpha y) (alpha x).

Definition is_coupling (size : nat) (p q : Law) (plan : nat -> nat -> R) : Prop :=
  forall y, (y < size)%nat ->
    (forall x, (x < size)%nat -> 0 <= plan y x) /\
    sum size (plan y) = p y /\ sum size (fun x => plan x y) = q y.
Definition wasserstein (size : nat) (cost : nat -> nat -> R) (p q : Law) : R :=
  infimum (fun c => exists plan,
    is_coupling size p q plan /\ c = sum size (fun y => expect size (plan y) (cost y))).

(** ** 2. A setting: a problem, and how it is sampled and decoded

    Each trial draws a dataset D of m = |D| samples from P_human, and then n references from
    [temper (P_model D)]. With m = 0 there is no dataset, and the model is the fixed law
    [P_model []]: that is one stage. Coq has 1/0 = 0, so a formula's term 1/m then vanishes, as it
    does for Python's dataset_size = inf. Below, S is a setting. *)

Inductive Decoder := MBR | MAP.
Inductive Candidates := All | Sampled | Independent (k : nat) (C : Law).

Record Setting := {
  size : nat;                    (* |Y|, which holds the candidates and the references *)
  P_human : Law;
  u : Utility;                   (* u y x is the true utility of y against the reference x *)
  u_decoder : Utility;           (* the utility that MBR is given *)
  d : nat;                       (* the dimension of the embeddings *)
  alpha : nat -> nat -> R;       (* embeddings, read only where an assumption ties them to u *)
  alpha_proxy : nat -> nat -> R; (* likewise for u_decoder *)
  cost : nat -> nat -> R;        (* the cost in the Wasserstein distance *)
  m : nat;
  P_model : list nat -> Law;     (* the model that is fitted to a dataset *)
  temper : Law -> Law;           (* a temperature, or any other change to the model *)
  n : nat;
  candidates : Candidates;
  decoder : Decoder;
  delta : R;                     (* the allowed failure probability *)
  rate : nat -> nat -> R         (* a rate of Chernoff's bound for each pair, read only in part 8 *)
}.

Record Trial := { dataset : list nat; extra : list nat; references : list nat }.

(** What MBR and MAP pick in each trial. A random tie-break is a mixture of such rules. *)
Record Picks := { mbr_pick : Trial -> nat; map_pick : Trial -> nat }.

Section OneSetting.
Variable S : Setting.
Local Notation Y := (size S).

(** Independent candidates are the [extra] draws: from C with one stage, or else from the model. *)
Definition num_candidates : nat := match candidates S with Independent k _ => k | _ => O end.
Definition candidate_law (model : Law) : Law :=
  match candidates S, m S with Independent _ C, O => C | _, _ => model end.

Record well_formed : Prop := {
  human_is_law : is_law Y (P_human S);
  model_is_law : forall D, is_sample Y (m S) D -> is_law Y (P_model S D);
  tempered_is_law : forall p, is_law Y p -> is_law Y (temper S p);
  candidates_can_be_drawn : forall k C,
    candidates S = Independent k C -> (0 < k)%nat /\ is_law Y C /\ decoder S = MBR;
  n_positive : (0 < n S)%nat;
  d_positive : (0 < d S)%nat;
  delta_in_range : 0 < delta S < 1;
  rate_nonnegative : forall y z, 0 <= rate S y z
}.

(** Expectation and probability over one trial. *)
Definition E (f : Trial -> R) : R :=
  draws Y (P_human S) (m S) (fun D =>
  draws Y (candidate_law (P_model S D)) num_candidates (fun cs =>
  draws Y (temper S (P_model S D)) (n S) (fun ys =>
    f {| dataset := D; extra := cs; references := ys |}))).
Definition Pr (event : Trial -> Prop) : R := E (fun t => indicator (event t)).

(** ** 3. Decoding and regret *)

Definition is_trial (t : Trial) : Prop :=
  is_sample Y (m S) (dataset t) /\ is_sample Y num_candidates (extra t) /\
  is_sample Y (n S) (references t).

Definition is_candidate (t : Trial) (y : nat) : Prop :=
  match candidates S with
  | All => (y < Y)%nat
  | Sampled => In y (references t)
  | Independent _ _ => In y (extra t)
  end.

Definition is_maximiser (allowed : nat -> Prop) (score : nat -> R) (y : nat) : Prop :=
  allowed y /\ forall x, allowed x -> score x <= score y.

(** MBR maximises the mean utility against the references, and MAP their frequency. A most
    frequent hypothesis has been sampled, so MAP is the same with either set of candidates. *)
Definition decodes (picks : Picks) : Prop := forall t, is_trial t ->
  is_maximiser (is_candidate t) (fun y => mean (references t) (u_decoder S y)) (mbr_pick picks t) /\
  is_maximiser (fun y => y < Y)%nat (frequencies (references t)) (map_pick picks t).

Definition pick (picks : Picks) : Trial -> nat :=
  match decoder S with MBR => mbr_pick picks | MAP => map_pick picks end.

(** The value of y under p is its expected utility for MBR, and its probability for MAP. The best
    hypothesis y* is the first of those with the largest value under P_human. *)
Definition utility : Utility := match decoder S with MBR => u S | MAP => same end.
Definition value (p : Law) (y : nat) : R := expect Y p (utility y).
Definition best : nat := argmax Y (value (P_human S)).
Definition regret_of (y : nat) : R := value (P_human S) best - value (P_human S) y.

(** ** 4. The quantities that claims bound: the keys of [BOUNDED] in bounds/_claim.py *)

Section OneTrial.
Variables (picks : Picks) (t : Trial).
Local Notation model := (P_model S (dataset t)).
Local Notation u_h := (value (P_human S)).
Local Notation u_m := (value model).
Local Notation u_n := (value (frequencies (references t))).
Local Notation y_hat := (pick picks t).
Local Notation y_map := (map_pick picks t).

Definition regret : R := regret_of y_hat.
Definition sampling_term : R := (u_m best - u_n best) + (u_n y_hat - u_m y_hat).
Definition model_term : R := (u_h best - u_m best) + (u_m y_hat - u_h y_hat).
Definition map_utility_term : R := u_h best - u_h y_map - (u_m y_hat - u_m y_map).
Definition mbr_probability_term : R :=
  max_over Y (P_human S) - P_human S y_hat - (model y_map - model y_hat).

(** The mean, over n fair signs, of the largest signed mean utility (Eq. 21). *)
Definition rademacher : R :=
  draws 2 (fun _ => 1 / 2) (n S) (fun signs => max_over Y (fun y =>
    Rabs (mean (combine signs (references t)) (fun '(sign, x) => (-1) ^ sign * u S y x)))).

(** The inputs of formulas that change with the trial: see bounds/_inputs.py. *)
Definition wd : R := wasserstein Y (cost S) (P_human S) model.
Definition wd_temperature : R := wasserstein Y (cost S) model (temper S model).
Definition alpha_err : R :=
  max_over Y (fun y => max_over Y (fun x =>
    indicator (In y (references t) /\ In x (references t)) *
    distance (d S) (alpha S y) (alpha_proxy S x))).
Definition map_probability : R := P_human S y_map.
Definition pick_utility : R := u_h y_hat.

End OneTrial.

(** ** 5. The assumptions: the members of [Assumption] in bounds/_assumptions.py *)

Definition UNIT_RANGE := in_unit_range Y (u S).
Definition INNER_PRODUCT := embeds Y (d S) (alpha S) (u S).  (* Assumption 1 *)
Definition KERNEL := is_kernel Y (u S).  (* Assumption 2 *)
Definition SMOOTH := forall y x x', (y < Y)%nat -> (x < Y)%nat -> (x' < Y)%nat ->
  Rabs (u S y x - u S y x') <= cost S x x'.  (* Assumption 3 *)
Definition EMPIRICAL := (0 < m S)%nat /\ P_model S = frequencies.  (* Assumption 4 *)
(** The paper's probabilities are over D too, so these two agree. One fixed D is a fixed law. *)
Definition FRESH_DATASET := EMPIRICAL.
Definition ONE_STAGE := m S = O.
Definition IDENTICAL := ONE_STAGE /\ P_model S [] = P_human S.
Definition HIGH_D := (4 <= d S)%nat.
Definition LOW_D := (d S < 4)%nat.
Definition UNTEMPERED := temper S = fun p => p.
Definition SOFTMAX_TEMPERATURE := exists t, 0 < t /\
  temper S = fun p y => exp (p y / t) / sum Y (fun x => exp (p x / t)).
Definition TRUE_UTILITY := u_decoder S = u S.
Definition PROXY_EMBEDDINGS := INNER_PRODUCT /\ embeds Y (d S) (alpha_proxy S) (u_decoder S) /\
  forall y, (y < Y)%nat -> u_decoder S y y <= 1.
Definition REPAIRED :=  (* the kernel nearest to u in the Frobenius norm *)
  let error v := sum Y (fun y => sum Y (fun x => (u S y x - v y x) ^ 2)) in
  is_kernel Y (u_decoder S) /\ forall v, is_kernel Y v -> error (u_decoder S) <= error v.
Definition ALL_CANDIDATES := candidates S = All.
Definition SAMPLED_CANDIDATES := candidates S = Sampled.
Definition INDEPENDENT_CANDIDATES := exists k C, candidates S = Independent k C.
(** Each reference follows P_human; or, for [KNOWN_LAW], some law that does not depend on D. *)
Definition UNBIASED := (IDENTICAL \/ FRESH_DATASET) /\ UNTEMPERED.
Definition MISMATCHED := ONE_STAGE /\ ~ UNBIASED.
Definition KNOWN_LAW := UNBIASED \/ ONE_STAGE.
Definition SMALL_DELTA := delta S < 2 / 5.
Definition DELTA_TO_A_QUARTER := delta S <= 1 / 4.
Definition DELTA_TO_TWO_THIRDS := delta S <= 2 / 3.

End OneSetting.

(** ** 6. Claims and verdicts *)

Definition Assumption := Setting -> Prop.
Record Claim := { about : Decoder; assumes : list Assumption; asserts : Setting -> Picks -> Prop }.

(** The two forms of assertion. A bound may depend on the trial. *)
Definition exceeds_with_chance_at_most (S : Setting) (quantity bound : Trial -> R) (chance : R) :=
  Pr S (fun t => bound t < quantity t) <= chance.
Definition mean_at_most (S : Setting) (quantity bound : Trial -> R) := E S quantity <= E S bound.

(** A verdict on a printed claim adds a [scope] to its assumptions: the candidates, and delta. *)
Definition ALL_OR_SAMPLED : Assumption := fun S => ALL_CANDIDATES S \/ SAMPLED_CANDIDATES S.
Definition DELTA_UP_TO (limit : R) : Assumption := fun S => delta S <= limit.

Definition meets (S : Setting) (assumptions : list Assumption) : Prop :=
  fold_right (fun assumption rest => assumption S /\ rest) True assumptions.
Definition applies (claim : Claim) (scope : list Assumption) (S : Setting) : Prop :=
  well_formed S /\ decoder S = about claim /\ meets S (assumes claim ++ scope).

(** A claim holds if it is true wherever it applies, however ties are broken. *)
Definition holds (claim : Claim) (scope : list Assumption) : Prop :=
  forall S picks, applies claim scope S -> decodes S picks -> asserts claim S picks.

(** It fails if each delta up to the limit has a counterexample, however ties are broken. One
    hypothesis alone must be best, so that the choice of y* plays no part either. *)
Definition has_one_best (S : Setting) : Prop :=
  forall y, (y < size S)%nat -> y <> best S -> 0 < regret_of S y.
Definition fails (claim : Claim) (scope : list Assumption) (limit : R) : Prop :=
  forall chosen, 0 < chosen <= limit -> exists S,
    delta S = chosen /\ applies claim scope S /\ has_one_best S /\
    (exists picks, decodes S picks) /\ forall picks, decodes S picks -> ~ asserts claim S picks.

(** It is not vacuous if it applies somewhere with a positive mean regret. *)
Definition not_vacuous (claim : Claim) (scope : list Assumption) : Prop :=
  exists S picks, applies claim scope S /\ decodes S picks /\ 0 < E S (regret S picks).

(** With a perfect model and [count] references, its quantile of regret can reach this level. *)
Definition can_reach (claim : Claim) (count : nat) (chance level : R) : Prop :=
  exists S, applies claim [IDENTICAL] S /\ n S = count /\ delta S = chance /\
  forall picks, decodes S picks -> delta S < Pr S (fun t => level <= regret S picks t).

(** Observation 2 compares two formulas. Case 1 has an infinite n, and case 2 an infinite |D|, each
    written as 0. The paper says "smaller", which we read as "no larger" where its condition has
    an equality, since the two formulas are then equal. *)
Definition observation2 (mbr : R -> R -> R -> R -> R) (map : R -> R -> R -> R) : Prop :=
  forall n m d delta, 0 < delta < 1 ->
  (n = 0 -> 0 < m -> mbr n m d delta < map n m delta) /\
  (0 < n -> sqrt (d * ln d) <= n / 9 * (sqrt (- ln delta / n) + sqrt (- ln delta / m)) ->
   mbr n m d delta <= map n m delta).

(** ** 7. The further inputs of this project's bounds: see bounds/_inputs.py *)

Section Inputs.
Variable S : Setting.
Local Notation Y := (size S).

(** The law of one reference, where [KNOWN_LAW] holds, and each hypothesis's gap under it. *)
Definition law : Law := temper S (match m S with O => P_model S [] | _ => P_human S end).
Definition leader : nat := argmax Y (value S law).
Definition gap (y : nat) : R := value S law leader - value S law y.
Definition lead (y z x : nat) : R := utility S y x - utility S z x.

(** The most that q overrates any hypothesis against the best one, compared with p. *)
Definition overrating (p q : Law) : R :=
  let error y := value S q y - value S p y in max_over Y error - error (best S).
Definition model_gap : R := overrating (P_human S) law.
Definition temperature_gap (t : Trial) : R :=
  overrating (P_model S (dataset t)) (temper S (P_model S (dataset t))).

Definition tv : R := sum Y (fun y => Rabs (law y - P_human S y)) / 2.
Definition mmd : R :=
  let error y := law y - P_human S y in sqrt (expect Y error (fun y => expect Y error (u S y))).
Definition p_max : R := max_over Y law.
Definition embedding_error : R :=
  max_over Y (fun y => distance (d S) (alpha S y) (alpha_proxy S y)).
Definition proxy_error : R :=
  max_over Y (fun y => max_over Y (fun x => Rabs (u S y x - u_decoder S y x))).
(** The largest variance of a lead over the leader; and the embeddings' radius times their
    standard deviation. *)
Definition variance : R :=
  max_over Y (fun y => expect Y law (fun x => (lead y leader x + gap y) ^ 2)).
Definition spread : R :=
  let from_centre y := u S y y - 2 * value S law y + expect Y law (value S law) in
  sqrt (expect Y law from_centre * Rmin (max_over Y from_centre) 1).

(** The order of Y by a level, with ties in the order of the numbers. *)
Definition precedes (level : nat -> R) (x y : nat) : Prop :=
  level x < level y \/ level x = level y /\ (x < y)%nat.

(** Suppose that a random hypothesis has a [level] of g or more with a chance of at most [tail g].
    These bound a quantile of its level, and its mean level: the area under the tail. *)
Definition quantile (level : nat -> R) (tail : R -> R) (chance : R) : R :=
  max_over Y (fun y => indicator (chance < tail (level y)) * level y).
Definition area (level : nat -> R) (tail : R -> R) : R :=
  let previous y := max_over Y (fun x => indicator (precedes level x y) * level x) in
  sum Y (fun y => (level y - previous y) * tail (level y)).

(** A bound on the chance that [count] samples from p all have a gap of g or more. *)
Definition miss_chance (p : Law) (count : nat) (g : R) : R :=
  let mass := expect Y p (fun y => indicator (gap y < g)) in
  indicator (mass < 1) * exp (- mass / (1 / INR count + 1 / INR (m S))).
Definition coverage_gap : R := quantile gap (miss_chance law (n S)) (delta S / 2).
Definition mean_coverage_gap : R := area gap (miss_chance law (n S)).
Definition candidate_gap : R :=
  quantile gap (miss_chance (candidate_law S (P_human S)) (num_candidates S)) (delta S / 2).

(** ** 8. The inputs that use Chernoff's bound for each pair

    See "Using every gap" and "The best candidate drawn" in docs/proofs.md. The rates are arbitrary.
    Python searches for good ones, and replaces each law by a worse one on two points, so that it
    reports larger values than these. docs/coq.md says how far that step is checked. *)

(** A bound on the mean product of h over the references, on the event that each of [rare] is
    drawn. With two stages, [slot y] is the factor of a place in D that holds y. *)
Definition chernoff (h : nat -> R) (rare : list nat) : R :=
  let j := length rare in
  if (m S =? 0)%nat then
    product rare (fun y => INR (n S) * law y * h y) * expect Y law h ^ (n S - j)
  else
    let few := (n S <=? m S)%nat in
    let slot y := exp (INR (if few then n S - j else n S)%nat / INR (m S) * (h y - 1)) in
    product rare (fun y => (if few then INR (n S) * h y else INR (m S)) * law y * slot y) *
    expect Y law slot ^ (m S - j).

Definition tail_gap : R :=
  let wins y := chernoff (fun x => exp (rate S y leader * lead y leader x)) [] in
  quantile gap (fun g => sum Y (fun y => indicator (g <= gap y) * wins y)) (delta S).

(** P_z bounds the chance that z has the least gap of those drawn, and [upset y z] the chance that
    y is then drawn too and scores at least as high. [onward z] marks z and all later hypotheses. *)
Definition onward (z x : nat) : R := indicator (~ precedes gap x z).
Definition P_z (z : nat) : R :=
  if (m S =? 0)%nat then expect Y law (onward z) ^ n S - (expect Y law (onward z) - law z) ^ n S
  else Rmin (chernoff (onward z) []) (chernoff (onward z) [z]).
Definition upset (y z : nat) : R :=
  let distinct := if (m S =? 0)%nat then n S else Nat.min (n S) (m S) in
  let is_rare x := if Rlt_dec (INR distinct * law x) 1 then true else false in
  if (distinct =? 1)%nat then 0
  else chernoff (fun x => onward z x * exp (rate S y z * lead y z x)) (filter is_rare [y; z]).

(** A bound on the chance that z has the least gap drawn, and that the regret is g or more. *)
Definition ranked_share (g : R) (z : nat) : R :=
  let bad y := indicator (g <= regret_of S y) in
  Rmin (P_z z) (bad z * P_z z + sum Y (fun y => indicator (precedes gap z y) * bad y * upset y z)).

(** The sum over z may stop at any hypothesis, if the chance of missing all before it is added. *)
Definition ranked_tail (g : R) : R :=
  let stopped_at stop :=
    sum Y (fun z => indicator (precedes gap z stop) * ranked_share g z) +
    chernoff (onward stop) [] in
  least (sum Y (ranked_share g) :: map stopped_at (seq 0 Y)).
Definition ranked_gap : R := quantile (regret_of S) ranked_tail (delta S).
Definition mean_ranked_gap : R := area (regret_of S) (fun g => Rmin 1 (ranked_tail g)).

End Inputs.

(** ** 9. The certificates: "A test set" and the table of "One source" in docs/certificate.md *)

(** One source: a model over its outputs, a utility, and some of those outputs as candidates. *)
Record Source := { outputs : nat; P : Law; score : Utility; pool : list nat }.
Definition is_source (s : Source) : Prop :=
  is_law (outputs s) (P s) /\ in_unit_range (outputs s) (score s) /\
  forall y, In y (pool s) -> (y < outputs s)%nat.
Definition regret_among (s : Source) (ys : list nat) (picked : nat) : R :=
  let value y := expect (outputs s) (P s) (score s y) in
  max_over (length ys) (fun i => value (nth i ys O)) - value picked.

(** A test set pairs each source with its pick. This is the expectation over [count] held-out
    references for each source. *)
Fixpoint held_out (tests : list (Source * nat)) (count : nat) (f : list (list nat) -> R) : R :=
  match tests with
  | [] => f []
  | (s, _) :: rest =>
    draws (outputs s) (P s) count (fun xs => held_out rest count (fun others => f (xs :: others)))
  end.
Definition mean_certificate (bets : list R) (delta : R) (tests : list (Source * nat)) (count : nat)
    (held : list (list nat)) : R :=
  let L b := mean (combine tests held) (fun '((s, picked), xs) =>
    max_over (length (pool s)) (fun i =>
      mean xs (fun x => - ln (1 - b * (score s (nth i (pool s) O) x - score s picked x))))) in
  let allowance := ln (INR (length bets) / delta) / (INR (length tests) * INR count) in
  Rmin (least (map (fun b => (1 - exp (- L b - allowance)) / b) bets)) 1.
Definition mean_certificate_is_valid (bets : list R) : Prop :=
  forall delta tests count, 0 < delta < 1 -> tests <> [] -> (0 < count)%nat ->
  (forall s picked, In (s, picked) tests -> is_source s /\ In picked (pool s)) ->
  let mean_regret := mean tests (fun '(s, picked) => regret_among s (pool s) picked) in
  held_out tests count (fun held =>
    indicator (mean_certificate bets delta tests count held < mean_regret)) <= delta.

(** The references xs certify a limit for the candidate at the place [picked] if betting rules out
    that lead for each rival, with delta shared among the [pairs] that could be the best and the
    pick. If the candidates are the references, a pair leaves out its own draws. *)
Definition certifies (bets : list R) (delta : R) (s : Source) (independent : bool) (xs : list nat)
    (picked : nat) (limit : R) : Prop :=
  let ys := if independent then pool s else xs in
  let pairs := ((if independent then 1 else length ys) * (length ys - 1))%nat in
  let places rival :=
    filter (fun i => independent || negb ((i =? rival) || (i =? picked)))%nat%bool
      (seq 0 (length xs)) in
  let lead rival i :=
    score s (nth rival ys O) (nth i xs O) - score s (nth picked ys O) (nth i xs O) in
  let wealth rival := mean bets (fun b =>
    product (places rival) (fun i => 1 - b + b * (1 - lead rival i) / (1 - limit))) in
  1 <= limit \/ 0 <= limit /\ forall rival, (rival < length ys)%nat ->
    nth rival ys O <> nth picked ys O -> INR pairs / delta <= wealth rival.
Definition certificate_is_valid (bets : list R) (independent : bool) : Prop :=
  forall delta s count, 0 < delta < 1 -> is_source s ->
  draws (outputs s) (P s) count (fun xs =>
    let ys := if independent then pool s else xs in
    indicator (exists picked limit, (picked < length ys)%nat /\
      certifies bets delta s independent xs picked limit /\
      limit < regret_among s ys (nth picked ys O))) <= delta.
