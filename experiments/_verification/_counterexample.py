"""A case that was tested, the row that it gives, and how it is replayed and stored."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from os import PathLike
from pathlib import Path
from typing import Any, cast

import pandas as pd

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import PROBABILITY, known_keys, one_of, whole
from mbr_regret._core.files import user_path
from mbr_regret._core.options import by_name, select
from mbr_regret._core.parallel import serial_blas
from mbr_regret._core.seeds import generator
from mbr_regret.bounds import CLAIMS, Claim
from mbr_regret.bounds._internal import CANDIDATE_SETS, status
from mbr_regret.experiments._storage._files import read_record, write_record
from mbr_regret.experiments._verification._case import Case, Finding, Proposition, assess_exactly
from mbr_regret.experiments._verification._closed_forms import Centroid, Subsets
from mbr_regret.experiments._verification._lower_bounds import IndependentRivals, SpikeAndCloud
from mbr_regret.simulate import Problem

ClosedForm = Subsets | Centroid | SpikeAndCloud | IndependentRivals
CLOSED_FORMS = by_name(Subsets, Centroid, SpikeAndCloud, IndependentRivals)

SETTING_COLUMNS = (
    *("model", "n", "dataset_size", "d", "cost"),
    *("temperature", "temperature_kind", "utility_error", "repair"),
)
COLUMNS = (
    *("claim", "family", "bounded", "candidates", "delta", "verdict", "closeness"),
    *("bound", "measured", "allowed_rate", "violation_rate", "violation_rate_low"),
    *("method", "trials", "case", *SETTING_COLUMNS, "cases_tried"),
    *("friendly_closeness", "search_closeness", "search_refutes", "problem"),
    *("proof", "repaired_by", "caveat", "counterexample"),
)


@dataclass(frozen=True, repr=False)
class Counterexample:
    """A problem and a setting in which a claim fails. `verify` gives one for each refutation.

    Attributes:
        claim: Your `Claim`, or the name of a built-in one.
        candidates: `sampled` or `all`.
        delta: The failure probability that the claim allows.
        case: The problem with its keys of `simulate`, or the parameters of one too large to list.
        trials: The trials that test it, if its exact law is too large.
        seed: The seed of those trials.
        alpha: The level of that test.

    Example:
        >>> table = verify("theorem1", candidates="sampled", delta=0.1, effort=0)
        >>> table.counterexample[0].save("unsampled.json")
        >>> Counterexample.load("unsampled.json").replay()[["verdict", "n", "measured"]]
           verdict     n  measured
        0  refuted  1000      0.25
    """

    claim: Claim | str
    candidates: str
    delta: float
    case: Case | ClosedForm
    trials: int
    seed: int
    alpha: float

    def __repr__(self) -> str:
        return f"<Counterexample to {self._proposition.claim.name}: {self.case.name}>"

    @property
    def _proposition(self) -> Proposition:
        claim = CLAIMS[self.claim] if isinstance(self.claim, str) else self.claim
        return Proposition(claim, self.candidates, self.delta)

    def _test(self) -> Finding | None:
        proposition = self._proposition
        labels = (self.case.name, proposition.claim.name, self.candidates, self.delta)
        with serial_blas():
            rng = generator("confirm", self.seed, *labels)
            return self.case.assess(proposition, self.trials, rng, self.alpha)

    def replay(self) -> pd.DataFrame:
        """Test the claim on this case again, and return one row with the columns of `verify`."""
        finding = self._test()
        return to_table([verdict_row(self._proposition, [(self, finding)] if finding else [])])

    def save(self, path: str | PathLike[str]) -> None:
        """Write the problem, its setting and the claim's name as JSON.

        Args:
            path: The file, which is replaced if it exists.
        """
        record = vars(self) | {"claim": self._proposition.claim.name, "family": self.case.name}
        del record["case"]
        if isinstance(case := self.case, Case):
            arrays = {k: getattr(case.problem, k) for k in _ARRAYS}
            record["arrays"] = {k: a.tolist() for k, a in arrays.items() if a is not None}
            record |= {"keys": case.keys, "problem_seed": case.problem.seed}
        else:
            record |= asdict(case)
        write_record(user_path(path), record)

    @classmethod
    def load(cls, path: str | PathLike[str], claim: Claim | None = None) -> "Counterexample":
        """Read a file from `save`.

        Args:
            path: The file.
            claim: The claim, if it is your own: a file holds no formula.
        """
        case, record = read_case(user_path(path))
        if claim is None and record.get("claim") not in CLAIMS:
            raise InputError(f"{path} is about {record.get('claim')}: pass that Claim as claim=.")
        checks = {"candidates": one_of(CANDIDATE_SETS), "delta": PROBABILITY, "alpha": PROBABILITY}
        checks |= {"trials": whole(1, 1e6), "seed": whole(0)}
        keys = {key: cast(Any, check)(key, record.get(key)) for key, check in checks.items()}
        return cls(claim or record["claim"], case=case, **keys)


_ARRAYS = ("p_human", "p_model", "embeddings", "utility", "proxy_embeddings")
Tested = tuple[Counterexample, Finding]  # the first is a counterexample if the second says so


def read_case(path: Path) -> tuple[Case | ClosedForm, Values]:
    """Return the case in a file that `verify` or `Counterexample.save` wrote, and its record."""
    record = (read_record(path) if path.is_file() else None) or {}
    family, arrays, keys = str(record.get("family")), record.get("arrays"), record.get("keys")
    if isinstance(arrays, dict) and isinstance(keys, dict) and "p_human" in arrays:
        known_keys(arrays, _ARRAYS)
        return Case(family, Problem(**arrays, seed=record.get("problem_seed", 0)), keys), record
    if family not in CLOSED_FORMS:
        raise InputError(
            f"{path} is not a counterexample's .json file, as verify writes. "
            "To try an .npz problem, say problems=FILE."
        )
    return select(CLOSED_FORMS[family], record), record


def to_table(rows: list[Values]) -> pd.DataFrame:
    """Return the rows as a table with all of `COLUMNS`."""
    whole_numbers = dict.fromkeys(("n", "dataset_size", "d", "trials", "cases_tried"), "Int64")
    texts = dict.fromkeys(("proof", "repaired_by", "caveat"), "")
    return (
        pd.DataFrame([texts | row for row in rows])
        .reindex(columns=COLUMNS)
        .astype(whole_numbers | dict.fromkeys(("problem", "counterexample"), object))
    )


def verdict_row(proposition: Proposition, tested: Sequence[Tested]) -> Values:
    """Return the verdict, with the first refutation or else the nearest miss as its evidence."""
    claim, candidates, delta = proposition
    row: Values = {"claim": claim.name, "family": claim.family, "bounded": claim.bounded}
    row |= {"candidates": candidates, "delta": delta}
    row |= {} if proposition.is_on_mean else {"allowed_rate": proposition.allowed}
    row |= status(claim.name, candidates, delta) if CLAIMS.get(claim.name) is claim else {}
    if not tested:
        return row | {"verdict": "inconclusive", "case": "no problem meets its assumptions"}
    refutations = (pair for pair in tested if pair[1].is_refutation)
    example, finding = next(refutations, max(tested, key=lambda pair: pair[1].closeness))
    case = example.case
    row |= asdict(finding) | {"case": case.name, **case.keys}
    if finding.is_refutation:
        problem = case.problem if isinstance(case, Case) else case
        return row | {"verdict": "refuted", "problem": problem, "counterexample": example}
    is_unsettled = finding.closeness > 1 and finding.method == "trials"
    return row | {"verdict": "inconclusive" if is_unsettled else "not_refuted"}


def try_case(
    proposition: Proposition,
    case: Case | ClosedForm,
    trials: int,
    seed: int,
    alpha: float,
    *,
    exact: bool = False,
) -> list[Tested]:
    """Return the case with what it shows, or nothing if the claim does not apply to it."""
    claim, candidates, delta = proposition
    name = claim.name if CLAIMS.get(claim.name) is claim else claim
    example = Counterexample(name, candidates, delta, case, trials, seed, alpha)
    listed = exact and isinstance(case, Case)
    finding = assess_exactly(proposition, cast(Case, case)) if listed else example._test()
    return [(example, finding)] if finding else []
