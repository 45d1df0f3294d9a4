"""The audit of one source: the engine run on its pool."""

import math
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from mbr_regret._core import Values, first_best
from mbr_regret._core.checks import POSITIVE, PROBABILITY, distinct, one_of, whole
from mbr_regret._core.memory import require_memory
from mbr_regret._core.options import option
from mbr_regret._core.statistics import Tally
from mbr_regret.bounds import CLAIMS
from mbr_regret.bounds._internal import CANDIDATE_SETS
from mbr_regret.pools._audit._geometry import geometry
from mbr_regret.pools._audit._human import HumanView
from mbr_regret.pools._audit._resampling import TRUSTED_SHARE, as_problem, for_engine
from mbr_regret.pools._range import LOWER_IS_BETTER, RANGE, Range
from mbr_regret.pools._samples import DecoderChoice, as_samples
from mbr_regret.pools._scored import Relation, Scored
from mbr_regret.simulate import Problem
from mbr_regret.simulate._internal import grid, plan_cells, run_cells

_PAIR_BYTES = 80  # about 62 were measured, without human references
_LEAST_D = 4  # Theorem 1 needs it, and an embedding can always be padded


def _sample_counts(name: str, values: object) -> tuple[int, ...]:
    return tuple(sorted(distinct(name, values, whole(1, 1e7))))


@dataclass(frozen=True)
class AuditSettings(DecoderChoice):
    """The options of `audit`. Regret, targets and bounds are in the utility's own units."""

    _topic = "Audit"
    n: tuple[int, ...] | None = option(
        None, _sample_counts, "numbers of samples (1, 2, 3, 4, 6, 8, 12, ... up to the pool's size)"
    )
    delta: float = option(0.1, PROBABILITY, "failure probability; quantiles are at 1 - delta")
    target: float | None = option(None, POSITIVE, "the regret to reach (a hundredth of the range)")
    candidates: str = option(
        "sampled", one_of(CANDIDATE_SETS), "sampled (the n samples) or all (the whole pool)"
    )
    d: int | None = option(
        None, whole(1), "d in the published bounds (each matrix's rank, at least 4)"
    )
    range: Range = RANGE.field()
    trials: int = option(1000, whole(2), "trials for each source and n")
    seed: int = option(0, whole(0), "seed of the trials")
    lower_is_better: bool = LOWER_IS_BETTER.field()

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.target is None:
            self._set("target", self.range.width / 100)


def require_audit_memory(height: int, width: int) -> None:
    """Refuse a source whose matrix, which the engine makes square, does not fit with its copies."""
    require_memory(
        _PAIR_BYTES * max(height, width) ** 2,
        f"An audit of {height:,} x {width:,} distinct samples",
    )


def default_counts(size: int) -> tuple[int, ...]:
    """Return 1, 2, 3, 4, 6, 8, 12, ... below the size, and then the size itself."""
    steps = {base << power for base in (1, 3) for power in range(size.bit_length())}
    return tuple(sorted({step for step in steps if step < size} | {size}))


class SourceAudit(NamedTuple):
    """One source's results. The lists in `regrets`, `calls` and `baselines` follow `settings.n`.

    Attributes:
        facts: Its row of `Audit.pools`, without the n needed.
        regrets: The trials' regrets against the `model` and, if possible, against `human`.
        calls: The mean utility calls of a trial.
        baselines: The mean regret of `map` and of `logprob` against the human references.
        evidence: A table of bounds and measured regrets for each key of `regrets`.
        extremes: The least and the greatest utility seen.
    """

    facts: dict[str, Any]
    regrets: dict[str, list[Tally]]
    calls: list[float]
    baselines: dict[str, list[float]]
    evidence: list[pd.DataFrame]
    extremes: tuple[float, float]

    def record(self) -> Values:
        """Return these results as plain lists and dicts, to be stored."""
        regrets = {k: [(t.values, t.counts) for t in each] for k, each in self.regrets.items()}
        evidence = [table.to_dict("list") for table in self.evidence]
        return self._asdict() | {"regrets": regrets, "evidence": evidence}

    @classmethod
    def of(cls, record: Values) -> "SourceAudit":
        """Return the results that `record` stored."""
        regrets = {
            against: [Tally(np.array(v, float), np.array(c, np.int64)) for v, c in each]
            for against, each in record["regrets"].items()
        }
        tables = [pd.DataFrame(table) for table in record["evidence"]]
        evidence = [table if len(table) else table.astype(object) for table in tables]
        return cls(**record)._replace(regrets=regrets, evidence=evidence)


def audit_source(
    scored: Scored, view: HumanView | None, position: int, settings: AuditSettings
) -> SourceAudit:
    """Run the trials on one pool. Candidates that are not the references stay fixed."""
    counts = settings.n or ()
    span, square = settings.range, scored.relation is Relation.SAME
    matrix, size = span.rescaled(scored.matrix), len(scored.columns)
    extremes = float(scored.matrix.min()), float(scored.matrix.max())
    given = span.as_given(*extremes, settings.lower_is_better)
    facts = {
        "id": scored.id,
        "pool_size": size,
        "distinct": matrix.shape[1],
        "trusted_n": size // TRUSTED_SHARE,
        "candidates": settings.candidates if square else "all",
        "utility_min": given[0],
        "utility_max": given[1],
        "in_range": span.holds(*extremes),
        **geometry(matrix, scored.counts / size, square=square),
    }
    facts["d"] = settings.d or max(facts["rank"], _LEAST_D)
    common = {"n": counts, "trials": settings.trials, "seed": settings.seed}
    common |= {"d": facts["d"], "candidates": facts["candidates"], "cost": "utility"}
    common["decoder"] = for_engine(settings.decoder, scored, facts["candidates"] == "all", span)
    problems = {"model": as_problem(matrix, scored.counts, position)}
    baselines = {}
    if view is not None:
        problems["human"], extremes = view.problem, view.extremes
        whole_pool = settings.decoder._scored(as_samples(scored, settings.seed, position))
        facts |= {
            "references": view.references,
            "human_floor": span.width * float(view.gaps[first_best(whole_pool.values)]),
            "wd": span.width * view.wd,
            "mmd": span.width**0.5 * view.mmd,
        }
        modes = [view.map_regret(n, settings.trials, settings.seed) for n in counts]
        baselines["map"] = [span.width * regret for regret in modes]
        baselines["logprob"] = [span.width * view.logprob_regret(n) for n in counts]
    regrets, calls, evidence = {}, {}, []
    for against, problem in problems.items():
        keys = common | {"model": "human" if against == "model" else "given"}
        regrets[against], calls[against], found = _run(problem, keys, settings)
        evidence.append(found.assign(position=position, against=against))
    return SourceAudit(facts, regrets, calls["model"], baselines, evidence, extremes)


def _run(
    problem: Problem, keys: dict[str, Any], settings: AuditSettings
) -> tuple[list[Tally], list[float], pd.DataFrame]:
    """Return the regrets and the mean calls at each n, and the claims about regret that apply."""
    claims = [claim for claim in CLAIMS.values() if claim.bounded in ("regret", "mean_regret")]
    points = [replace(point, regret_in_utility=True) for point in grid(problem, **keys)]
    cells, width = plan_cells(points, 1), settings.range.width
    regrets, calls, rows = [], [], []
    for cell, outcome in run_cells(cells, [settings.delta], 1, claims):
        regrets.append(Tally(width * outcome.regret.values, outcome.regret.counts))
        calls.append(outcome.utility_calls or 0)
        for e in outcome.evidence:
            rate = math.nan if e.violations is None else e.violations / e.trials
            claim = (cell.setting.n, e.claim, e.family, e.bounded, "; ".join(e.unmet))
            values = (width * e.bound, width * e.measured, e.bound >= outcome.max_regret, rate)
            rows.append(claim + values)
    labels = ["n", "claim", "family", "bounded", "unmet"]
    columns = [*labels, "bound", "measured", "vacuous", "violation_rate"]
    return regrets, calls, pd.DataFrame(rows, columns=columns)
