"""The verdict on each claim, for each candidate set and delta."""

import itertools
import multiprocessing
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any, cast

import pandas as pd

from mbr_regret._core import InputError, Values, shown
from mbr_regret._core.checks import PROBABILITY, as_list, distinct, flag, one_of, whole
from mbr_regret._core.options import Options, from_keys, option, options_of, takes
from mbr_regret._core.parallel import exit_with_parent, serial_blas
from mbr_regret._core.seeds import generator
from mbr_regret.bounds import CLAIMS, Assumption, Claim
from mbr_regret.bounds._internal import CANDIDATE_SETS, numeric_assumptions, status
from mbr_regret.experiments._verification._case import Proposition
from mbr_regret.experiments._verification._closed_forms import closed_form_problems
from mbr_regret.experiments._verification._counterexample import to_table, try_case, verdict_row
from mbr_regret.experiments._verification._known_problems import (
    friendly_cases,
    hostile_cases,
    own_cases,
)
from mbr_regret.experiments._verification._lower_bounds import lower_bound_cases
from mbr_regret.experiments._verification._observation2 import observation2_evidence
from mbr_regret.experiments._verification._search import screening_trials, search, worst
from mbr_regret.simulate import Problem, World

OBSERVATION2 = "observation2"
NAMES = [name for name, claim in CLAIMS.items() if claim.family == "published"]
NAMES += [OBSERVATION2, *(name for name in CLAIMS if name not in NAMES)]
FALSE_REFUTATION = 1e-3  # the chance, over a whole run, that sampling error refutes a true claim
_TESTS = 6  # for each proposition: the worst friendly, known and searched case, and 3 centroids
_CLEARLY_PAST = 1.05  # the closeness at which screening looks no further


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


@takes(options_of(Procedure))
def verify(
    claims: Claim | str | Iterable[Claim | str] | None = None,
    *,
    problems: Problem | Iterable[Problem] = (),
    **procedure: Any,
) -> pd.DataFrame:
    """Look for counterexamples to bounds, and return a verdict on each.

    A claim is run on small ordinary ("friendly") worlds, on known hostile problems, on the families
    behind the lower bounds, and on problems from a search. Those that miss its assumptions are
    dropped. The worst of each kind is confirmed by its exact law, or on fresh trials. The chance
    that sampling error refutes a true claim in the call is at most 0.001 (about that, for a mean).

    Args:
        claims: Your own `bounds.Claim`s, names from `bounds.CLAIMS`, or "observation2". The
            default is all of those names.
        problems: Your own `simulate.Problem`s, to try at several n and |D| beside the others.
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
        - proof: Where the project proves a built-in claim for this delta and candidate set, or "".
        - repaired_by, caveat: For a built-in claim known to be false, its least repair, and any
          interpretation behind the refutation that its authors might not accept.
        - counterexample: For a refutation, a `Counterexample`, which can `replay()` and `save()`.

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
    own = [problems] if isinstance(problems, Problem | World) else list(problems)
    if strays := [each for each in own if not isinstance(each, Problem)]:
        raise InputError(
            f"problems must hold Problems, as from World.draw, not {shown(strays[0])}."
        )
    found = verdicts(chosen, from_keys(Procedure, procedure), cast(list[Problem], own))
    return to_table([row for rows in found for row in rows])


def verdicts(
    claims: Sequence[Claim | str],
    procedure: Procedure,
    problems: Sequence[Problem] = (),
    workers: int = 1,
    start: int = 0,
) -> Iterator[list[Values]]:
    """Yield each claim's rows of `verify`, leaving out the first `start` claims.

    Claims that are given by name can be spread over several processes, `workers`.
    """
    chosen = [c if isinstance(c, Claim) else one_of(NAMES)("claim", c) for c in claims]
    if any(isinstance(c, Claim) and not isinstance(c.decoder, str) for c in chosen):
        raise InputError(
            "verify tries claims about mbr and map. For another decoder, use simulate."
        )
    propositions = len(chosen) * len(procedure.candidates) * len(procedure.delta)
    alpha = FALSE_REFUTATION / ((_TESTS + len(problems)) * propositions)
    judge = partial(_claim_rows, procedure=procedure, problems=problems, alpha=alpha)
    return _map(judge, chosen[start:], min(workers, len(chosen) - start))


def _map(function: Callable[[Any], Any], items: Sequence[Any], workers: int) -> Iterator[Any]:
    """Map in processes, since the search is many small Python steps that threads would not help."""
    if workers <= 1:
        yield from map(function, items)
        return
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(workers, context, initializer=exit_with_parent) as pool:
        yield from pool.map(function, items)


def covers(claim: Claim, candidates: str, delta: float) -> bool:
    """Return whether the claim applies to this candidate set and, if it is a repair, this delta."""
    if Assumption.INDEPENDENT_CANDIDATES in claim.assumptions:  # its designs set num_candidates
        return candidates == "sampled"
    on_delta = numeric_assumptions(delta=delta) if claim.family == "repair" else {}
    return all(on_delta.get(need, True) for need in claim.assumptions) and all(
        CANDIDATE_SETS[other] not in claim.assumptions
        for other in CANDIDATE_SETS.keys() - {candidates}
    )


def _claim_rows(
    claim: Claim | str, procedure: Procedure, problems: Sequence[Problem], alpha: float
) -> list[Values]:
    """Return a claim's row for each delta and each candidate set that it applies to."""
    pairs = list(itertools.product(procedure.candidates, procedure.delta))
    if claim == OBSERVATION2:
        label = {"claim": claim, "family": "published", "bounded": "bound_difference"} | status(
            claim, "all", 0.5
        )
        return [label | {"candidates": c, "delta": d} | observation2_evidence(d) for c, d in pairs]
    claim = CLAIMS[claim] if isinstance(claim, str) else claim
    with serial_blas():
        return [
            _try(Proposition(claim, candidates, delta), procedure, problems, alpha)
            for candidates, delta in pairs
            if covers(claim, candidates, delta)
        ]


def _try(
    proposition: Proposition, procedure: Procedure, problems: Sequence[Problem], alpha: float
) -> Values:
    """Test the worst case from each source and every lower bound, and return the verdict's row."""
    labels = (procedure.seed, proposition.claim.name, proposition.candidates, proposition.delta)
    screening = (4 * screening_trials(proposition), generator("screen", *labels), _CLEARLY_PAST)
    chosen = {
        name: worst(proposition, own_cases(proposition, problem, name), *screening)
        for name, problem in ((f"problems[{i}]", p) for i, p in enumerate(problems))
    }
    chosen["friendly"] = worst(proposition, friendly_cases(proposition), *screening)
    if procedure.known:
        chosen["known"] = worst(proposition, hostile_cases(proposition), *screening)
    if procedure.effort:
        chosen["search"] = search(proposition, procedure.effort, generator("search", *labels))
    test = partial(try_case, proposition, trials=procedure.trials, seed=procedure.seed, alpha=alpha)
    tested = {source: pair for source, (case, _) in chosen.items() if case for pair in test(case)}
    members = (
        [*closed_form_problems(proposition.delta), *lower_bound_cases(proposition)]
        if procedure.known
        else []
    )
    exact = [pair for member in members for pair in test(member, exact=True)]
    row = verdict_row(proposition, [*tested.values(), *exact])
    row["cases_tried"] = sum(tried for _, tried in chosen.values()) + len(exact)
    for source in tested.keys() & {"friendly", "search"}:
        row[f"{source}_closeness"] = tested[source][1].closeness
    if "search" in tested:
        row["search_refutes"] = tested["search"][1].is_refutation
    return row
