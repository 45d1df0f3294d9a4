"""The verdict on each claim, for each candidate set and delta."""

import itertools
import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict, dataclass
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import PROBABILITY, as_list, distinct, flag, one_of, whole
from mbr_regret._core.options import Options, from_keys, option, options_of, takes
from mbr_regret._core.parallel import exit_with_parent, serial_blas
from mbr_regret._core.seeds import generator
from mbr_regret.bounds import CLAIMS, Assumption, Claim
from mbr_regret.bounds._internal import CANDIDATE_SETS
from mbr_regret.experiments._verification._case import Case, Finding, Proposition, confirm
from mbr_regret.experiments._verification._closed_forms import ClosedForm, closed_form_problems
from mbr_regret.experiments._verification._known_problems import friendly_cases, hostile_cases
from mbr_regret.experiments._verification._observation2 import observation2_evidence
from mbr_regret.experiments._verification._search import screening_trials, search, worst

OBSERVATION2 = "observation2"
NAMES = [name for name, claim in CLAIMS.items() if claim.family == "published"]
NAMES += [OBSERVATION2, *(name for name in CLAIMS if name not in NAMES)]
FALSE_REFUTATION = 1e-3  # the chance, over a whole run, that sampling error refutes a true claim
_TESTS = 6  # for each proposition: the worst friendly, known and searched case, and 3 centroids
_CLEARLY_PAST = 1.05  # the closeness at which screening looks no further

SETTING_COLUMNS = (
    *("model", "n", "dataset_size", "d", "cost"),
    *("temperature", "temperature_kind", "utility_error", "repair"),
)
COLUMNS = (
    *("claim", "family", "bounded", "candidates", "delta", "verdict", "closeness"),
    *("bound", "measured", "allowed_rate", "violation_rate", "violation_rate_low"),
    *("method", "trials", "case", *SETTING_COLUMNS, "cases_tried"),
    *("friendly_closeness", "search_closeness", "search_refutes", "problem"),
)


@dataclass(frozen=True)
class Procedure(Options):
    """The options of `verify`."""

    _topic = "Procedure"
    delta: tuple[float, ...] = option(
        (0.01, 0.1), partial(distinct, check=PROBABILITY), "allowed failure probabilities"
    )
    candidates: tuple[str, ...] = option(
        ("sampled", "all"),
        partial(distinct, check=one_of(CANDIDATE_SETS)),
        "the candidate sets: sampled (Eq. 6), all of Y, or both",
    )
    effort: int = option(
        1, whole(0, 100), "size of the search; time grows as its square, and 0 skips it"
    )
    known: bool = option(True, flag, "also try the known hostile problems")
    trials: int = option(
        40_000, whole(100, 1e6), "trials that confirm a case whose exact law is too large"
    )
    seed: int = option(0, whole(0), "seed of the search and the trials")


class ConfirmedCase(NamedTuple):
    """A case, and what its exact law or fresh trials showed."""

    case: Case | ClosedForm
    finding: Finding


@takes(options_of(Procedure))
def verify(
    claims: Claim | str | Iterable[Claim | str] | None = None, **procedure: Any
) -> pd.DataFrame:
    """Look for counterexamples to bounds, and return a verdict on each.

    A claim is run on small ordinary ("friendly") worlds, on known hostile problems, and on problems
    from a differential-evolution search. Problems that miss its assumptions are dropped. The worst
    of each kind is confirmed by its exact law, or else on fresh trials. The chance that sampling
    error refutes a true claim anywhere in the call is at most 0.001 (approximately, for a mean).

    Args:
        claims: Your own `bounds.Claim`s, names from `bounds.CLAIMS`, or "observation2". The
            default is all of those names.
        {options}

    Returns:
        A table with a row for each claim, delta and candidate set that the claim applies to:

        - claim, family, bounded: The claim's name, its family, and the quantity that it bounds.
        - candidates, delta: What it was tested for.
        - verdict: "refuted", "not_refuted" (evidence, not proof), or "inconclusive" if trials
          exceeded the bound but not significantly, or if no problem met the assumptions.
        - closeness: The measured value over the bound. Above 1, the bound was exceeded. This and
          the next columns describe the first counterexample, or else the nearest miss.
        - bound, measured: The bound, and the quantile or mean that it bounds.
        - allowed_rate, violation_rate, violation_rate_low: The failure probability that the claim
          allows, the one found, and a lower confidence limit for that.
        - method, trials: "exact", "closed form" or "trials", and the number of trials.
        - case: The name of the problem.
        - model, n, dataset_size, d, cost, temperature, temperature_kind, utility_error, repair:
          Its setting, as keys of `simulate`.
        - cases_tried: How many cases met the assumptions.
        - friendly_closeness, search_closeness, search_refutes: What the friendly worlds and the
          search reached on their own.
        - problem: For a refutation, the `simulate.Problem`, or the parameters of a problem that
          is too large to list.

    Example:
        >>> from mbr_regret.bounds import Assumption, Claim
        >>> needs = (Assumption.UNIT_RANGE, Assumption.KERNEL)
        >>> mine = Claim("mine", lambda n: 0.01 / np.sqrt(n), assumptions=needs)
        >>> table = verify(mine, candidates="all", delta=0.1, effort=0, known=False, trials=1000)
        >>> table[["claim", "candidates", "verdict"]]
          claim candidates  verdict
        0  mine        all  refuted
    """
    chosen = NAMES if claims is None else as_list("claims", claims)
    return verdicts(chosen, from_keys(Procedure, procedure))


def verdicts(
    claims: Sequence[Claim | str],
    procedure: Procedure,
    workers: int = 1,
    advance: Callable[[float], None] = lambda _: None,
) -> pd.DataFrame:
    """Return the table of `verify`. `advance` is called after each claim.

    Claims that are given by name can be spread over several processes, `workers`.
    """
    chosen = [c if isinstance(c, Claim) else one_of(NAMES)("claim", c) for c in claims]
    if any(isinstance(c, Claim) and not isinstance(c.decoder, str) for c in chosen):
        raise InputError(
            "verify tries claims about mbr and map. For another decoder, use simulate."
        )
    propositions = len(chosen) * len(procedure.candidates) * len(procedure.delta)
    judge = partial(
        _claim_rows, procedure=procedure, alpha=FALSE_REFUTATION / (_TESTS * propositions)
    )
    rows: list[Values] = []
    for found in _map(judge, chosen, min(workers, len(chosen))):
        rows += found
        advance(1)
    return to_table(rows)


def to_table(rows: list[Values]) -> pd.DataFrame:
    """Return the rows as a table with all of `COLUMNS`."""
    whole_numbers = dict.fromkeys(("n", "dataset_size", "d", "trials", "cases_tried"), "Int64")
    return pd.DataFrame(rows).reindex(columns=COLUMNS).astype(whole_numbers | {"problem": object})


def _map(function: Callable[[Any], Any], items: Sequence[Any], workers: int) -> Iterator[Any]:
    """Map in processes, since the search is many small Python steps that threads would not help."""
    if workers <= 1:
        yield from map(function, items)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, initializer=exit_with_parent) as pool:
        yield from pool.map(function, items)


def covers(claim: Claim, candidates: str) -> bool:
    """Return whether the claim applies to this candidate set."""
    if Assumption.INDEPENDENT_CANDIDATES in claim.assumptions:  # its designs set num_candidates
        return candidates == "sampled"
    return all(
        CANDIDATE_SETS[other] not in claim.assumptions
        for other in CANDIDATE_SETS.keys() - {candidates}
    )


def _claim_rows(claim: Claim | str, procedure: Procedure, alpha: float) -> list[Values]:
    """Return a claim's row for each delta and each candidate set that it applies to."""
    pairs = list(itertools.product(procedure.candidates, procedure.delta))
    if claim == OBSERVATION2:
        label = {"claim": claim, "family": "published", "bounded": "bound_difference"}
        return [label | {"candidates": c, "delta": d} | observation2_evidence(d) for c, d in pairs]
    claim = CLAIMS[claim] if isinstance(claim, str) else claim
    with serial_blas():
        return [
            _try(Proposition(claim, candidates, delta), procedure, alpha)
            for candidates, delta in pairs
            if covers(claim, candidates)
        ]


def _try(proposition: Proposition, procedure: Procedure, alpha: float) -> Values:
    """Confirm the worst friendly, known and searched case, and return the row of the verdict."""
    labels = (procedure.seed, proposition.claim.name, proposition.candidates, proposition.delta)
    screening = (4 * screening_trials(proposition), generator("screen", *labels), _CLEARLY_PAST)
    chosen = {"friendly": worst(proposition, friendly_cases(proposition), *screening)}
    if procedure.known:
        chosen["known"] = worst(proposition, hostile_cases(proposition), *screening)
    if procedure.effort:
        chosen["search"] = search(proposition, procedure.effort, generator("search", *labels))
    confirmed = {}
    for source, (case, _) in chosen.items():
        rng = generator("confirm", source, *labels)
        if case and (finding := confirm(proposition, case, procedure.trials, rng, alpha)):
            confirmed[source] = ConfirmedCase(case, finding)
    members = closed_form_problems(proposition.delta) if procedure.known else []
    test = (procedure.trials, generator("named", *labels), alpha)
    closed = [ConfirmedCase(m, f) for m in members if (f := m.assess(proposition, *test))]
    row = verdict_row(proposition, [*confirmed.values(), *closed])
    row["cases_tried"] = sum(tried for _, tried in chosen.values()) + len(closed)
    for source in confirmed.keys() & {"friendly", "search"}:
        row[f"{source}_closeness"] = confirmed[source].finding.closeness
    if "search" in confirmed:
        row["search_refutes"] = confirmed["search"].finding.is_refutation
    return row


def verdict_row(proposition: Proposition, confirmed: Sequence[ConfirmedCase]) -> Values:
    """Return the verdict, with the first refutation or else the nearest miss as its evidence."""
    claim = proposition.claim
    row: Values = {"claim": claim.name, "family": claim.family, "bounded": claim.bounded}
    row |= {"candidates": proposition.candidates, "delta": proposition.delta}
    row |= {} if proposition.is_on_mean else {"allowed_rate": proposition.allowed}
    if not confirmed:
        return row | {"verdict": "inconclusive", "case": "no problem meets its assumptions"}
    refutations = (each for each in confirmed if each.finding.is_refutation)
    case, finding = next(refutations, max(confirmed, key=lambda e: e.finding.closeness))
    row |= asdict(finding)
    row |= {"case": case.name, **case.keys}
    if finding.is_refutation:
        problem = case.problem if isinstance(case, Case) else case
        return row | {"verdict": "refuted", "problem": problem}
    is_unsettled = finding.closeness > 1 and finding.method == "trials"
    return row | {"verdict": "inconclusive" if is_unsettled else "not_refuted"}
