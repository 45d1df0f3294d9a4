"""The audit of one source: the engine run on its pool."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

from mbr_regret._core.checks import POSITIVE, PROBABILITY, distinct, one_of, whole
from mbr_regret._core.options import check_keys, key
from mbr_regret._core.statistics import Tally
from mbr_regret.bounds import CLAIMS
from mbr_regret.pools._audit._geometry import geometry
from mbr_regret.pools._audit._human import HumanView
from mbr_regret.pools._audit._resampling import TRUSTED_SHARE, as_problem
from mbr_regret.pools._scored import Range, Relation, Scored
from mbr_regret.simulate import Problem
from mbr_regret.simulate._internal import grid, plan, run_cells

_LEAST_D = 4  # Theorem 1 needs it, and an embedding can always be padded


def _sample_counts(name: str, values: object) -> tuple[int, ...]:
    return tuple(sorted(distinct(name, values, whole(1, 1e7))))


@dataclass(frozen=True)
class AuditSettings:
    """What to measure. Regret, targets and bounds are in the utility's own units."""

    n: tuple[int, ...] | None = key(
        None, _sample_counts, "numbers of samples (1, 2, 3, 4, 6, 8, 12, ... up to the pool's size)"
    )
    delta: float = key(0.1, PROBABILITY, "allowed failure probability")
    target: float | None = key(None, POSITIVE, "the regret to reach (a hundredth of the range)")
    candidates: str = key(
        "sampled", one_of(("sampled", "all")), "sampled (the n samples) or all (the whole pool)"
    )
    d: int | None = key(
        None, whole(1), "d in the published bounds (each matrix's rank, at least 4)"
    )
    range: Range = key((0, 1), Range.checked, "the least and the greatest possible utility")  # noqa: RUF009
    trials: int = key(1000, whole(2), "trials for each source and n")
    seed: int = key(0, whole(0), "seed of the trials")

    def __post_init__(self) -> None:
        check_keys(self)
        if self.target is None:
            object.__setattr__(self, "target", self.range.width / 100)


def default_counts(size: int) -> tuple[int, ...]:
    """1, 2, 3, 4, 6, 8, 12, ... and the size itself."""
    steps = {base << power for base in (1, 3) for power in range(size.bit_length())}
    return tuple(sorted({step for step in steps if step < size} | {size}))


class SourceAudit(NamedTuple):
    """`regrets` has the trials at each n against the `model` and, if possible, against `human`."""

    facts: dict[str, Any]
    regrets: dict[str, list[Tally]]
    baselines: dict[str, list[float]]
    evidence: list[pd.DataFrame]
    extremes: tuple[float, float]


def human_view(scored: Scored, position: int, span: Range) -> HumanView | None:
    """The source against its human references, if it has any and they can be scored."""
    if scored.pool and scored.pool.references and scored.utility:
        return HumanView(scored, scored.pool, scored.utility, span, position)
    return None


def audit_source(
    scored: Scored, view: HumanView | None, position: int, settings: AuditSettings
) -> SourceAudit:
    """Resample the pool. Candidates that are not the references stay fixed, and only those vary."""
    counts = settings.n or ()
    span, square = settings.range, scored.relation is Relation.SAME
    matrix, size = span.rescaled(scored.matrix), len(scored.columns)
    extremes = float(scored.matrix.min()), float(scored.matrix.max())
    facts = {
        "id": scored.id,
        "pool_size": size,
        "distinct": matrix.shape[1],
        "trusted_n": size // TRUSTED_SHARE,
        "candidates": settings.candidates if square else "all",
        "utility_min": extremes[0],
        "utility_max": extremes[1],
        "in_range": span.holds(*extremes),
        **geometry(matrix, scored.counts / size, square=square),
    }
    facts["d"] = settings.d or max(facts["rank"], _LEAST_D)
    common = {"n": counts, "trials": settings.trials, "seed": settings.seed}
    common |= {"d": facts["d"], "candidates": facts["candidates"], "cost": "utility"}
    problems = {"model": as_problem(matrix, scored.counts, position)}
    baselines = {}
    if view is not None:
        problems["human"], extremes = view.problem, view.extremes
        facts |= {
            "references": view.references,
            "human_floor": span.width * view.floor,
            "wd": span.width * view.wd,
            "mmd": span.width**0.5 * view.mmd,
        }
        modes = [view.map_regret(n, settings.trials, settings.seed) for n in counts]
        baselines["map"] = [span.width * regret for regret in modes]
        baselines["logprob"] = [span.width * view.logprob_regret(n) for n in counts]
    regrets, evidence = {}, []
    for against, problem in problems.items():
        keys = common | {"model": "human" if against == "model" else "given"}
        regrets[against], found = _run(problem, keys, settings)
        evidence.append(found.assign(position=position, against=against))
    return SourceAudit(facts, regrets, baselines, evidence, extremes)


def _run(
    problem: Problem, keys: dict[str, Any], settings: AuditSettings
) -> tuple[list[Tally], pd.DataFrame]:
    """The regrets at each n, and every claim about regret that speaks of them."""
    claims = [claim for claim in CLAIMS.values() if claim.bounded in ("regret", "mean_regret")]
    cells, width = plan(grid(problem, **keys), 1), settings.range.width
    regrets, rows = [], []
    for cell, outcome in run_cells(cells, [settings.delta], 1, claims):
        regrets.append(Tally(width * outcome.regret.values, outcome.regret.counts))
        rows += [
            {"n": cell.setting.n, "claim": found.claim, "family": found.family}
            | {"bounded": found.bounded, "bound": width * found.bound}
            | {"measured": width * found.measured, "unmet": "; ".join(found.unmet)}
            | {"vacuous": found.bound >= outcome.max_regret}
            | {
                "violation_rate": None
                if found.violations is None
                else found.violations / found.trials
            }
            for found in outcome.evidence
        ]
    return regrets, pd.DataFrame(rows)
