"""From runs to a verdict on each proposition."""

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
from mbr_regret.bounds import CLAIMS, Claim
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
_TESTS = 6  # for each proposition: the worst friendly, known and searched case, and three named
_CLEARLY_PAST = 1.05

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
    """How claims are tried."""

    _topic = "Procedure"
    delta: tuple[float, ...] = option(
        (0.01, 0.1), partial(distinct, check=PROBABILITY), "allowed failure probabilities"
    )
    candidates: tuple[str, ...] = option(
        ("sampled", "all"),
        partial(distinct, check=one_of(CANDIDATE_SETS)),
        "sampled (Eq. 6), all of Y, or both",
    )
    effort: int = option(
        1, whole(0, 100), "depth of the search; time grows as its square, 0 is none"
    )
    known: bool = option(True, flag, "also try the known hostile problems")
    trials: int = option(40_000, whole(100, 1e6), "fresh trials where there is no exact law")
    seed: int = option(0, whole(0), "seed of the search and the trials")


class ConfirmedCase(NamedTuple):
    """A confirmed case and what it showed."""

    case: Case | ClosedForm
    finding: Finding


@takes(options_of(Procedure))
def verify(
    claims: Claim | str | Iterable[Claim | str] | None = None, **procedure: Any
) -> pd.DataFrame:
    """Put claims on trial, and return a row for each claim, reading of the candidates and delta.

    Args:
        claims: Your own `Claim`s, or names from `bounds.CLAIMS`. The default is all of those.
        {options}

    Returns:
        The columns in docs/verification.md. For a refutation, `problem` holds the `Problem`.
    """
    chosen = NAMES if claims is None else as_list("claims", claims)
    return verdicts(chosen, from_keys(Procedure, procedure))


def verdicts(
    claims: Sequence[Claim | str],
    procedure: Procedure,
    workers: int = 1,
    advance: Callable[[float], None] = lambda _: None,
) -> pd.DataFrame:
    """`verify`, for claims given by name also in several processes. `advance` counts claims."""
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
    """Verdicts with every column."""
    whole_numbers = dict.fromkeys(("n", "dataset_size", "d", "trials", "cases_tried"), "Int64")
    return pd.DataFrame(rows).reindex(columns=COLUMNS).astype(whole_numbers | {"problem": object})


def _map(function: Callable[[Any], Any], items: Sequence[Any], workers: int) -> Iterator[Any]:
    """The search is many small steps in Python, which threads would not speed up."""
    if workers <= 1:
        yield from map(function, items)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, initializer=exit_with_parent) as pool:
        yield from pool.map(function, items)


def covers(claim: Claim, candidates: str) -> bool:
    """Whether the claim speaks of this reading of the candidates."""
    return all(
        CANDIDATE_SETS[other] not in claim.assumptions
        for other in CANDIDATE_SETS.keys() - {candidates}
    )


def _claim_rows(claim: Claim | str, procedure: Procedure, alpha: float) -> list[Values]:
    readings = list(itertools.product(procedure.candidates, procedure.delta))
    if claim == OBSERVATION2:
        label = {"claim": claim, "family": "published", "bounded": "bound_difference"}
        return [
            label | {"candidates": c, "delta": d} | observation2_evidence(d) for c, d in readings
        ]
    claim = CLAIMS[claim] if isinstance(claim, str) else claim
    with serial_blas():
        return [
            _try(Proposition(claim, candidates, delta), procedure, alpha)
            for candidates, delta in readings
            if covers(claim, candidates)
        ]


def _try(proposition: Proposition, procedure: Procedure, alpha: float) -> Values:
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
    named = closed_form_problems(proposition.delta) if procedure.known else []
    test = (procedure.trials, generator("named", *labels), alpha)
    closed = [
        ConfirmedCase(member, f) for member in named if (f := member.assess(proposition, *test))
    ]
    row = verdict_row(proposition, [*confirmed.values(), *closed])
    row["cases_tried"] = sum(tried for _, tried in chosen.values()) + len(closed)
    for source in confirmed.keys() & {"friendly", "search"}:
        row[f"{source}_closeness"] = confirmed[source].finding.closeness
    if "search" in confirmed:
        row["search_refutes"] = confirmed["search"].finding.is_refutation
    return row


def verdict_row(proposition: Proposition, confirmed: Sequence[ConfirmedCase]) -> Values:
    """The verdict, with its first refutation or else its nearest miss as the evidence."""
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
