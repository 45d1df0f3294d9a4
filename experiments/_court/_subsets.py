"""A problem too large to list, whose candidates overfit D. It has a closed form.

P_human is uniform on `atoms` hypotheses. Each set of |D| atoms is a further hypothesis, with
utility 1 against its members and 0 otherwise, and y* has the constant utility |D|/atoms. Once the
references have read every slot of D, the pick covers all of D: its u_m is 1, its u_h is at most
|D|/atoms, and so the term of Lemma 4 is at least 1 - |D|/atoms.
"""

import math
from dataclasses import dataclass

from mbr_regret.bounds import Assumption as A
from mbr_regret.bounds._checks import InputError, whole
from mbr_regret.experiments._court._case import Finding, Question
from mbr_regret.simulate._comparison import ROUNDING
from mbr_regret.simulate._keys import check_keys, key

_MET = {
    *(A.UNIT_RANGE, A.UNTEMPERED, A.TRUE_UTILITY, A.ALL_CANDIDATES),
    *(A.EMPIRICAL, A.FRESH_DATASET, A.UNBIASED, A.KNOWN_LAW),
}


@dataclass(frozen=True)
class Subsets:
    """One member of the family, in one setting."""

    atoms: int = key(500, whole(2), "hypotheses that P_human can give")
    dataset_size: int = key(25, whole(1), "|D|, and the size of a set")
    n: int = key(1000, whole(1), "number of references")

    def __post_init__(self) -> None:
        check_keys(self)
        if self.dataset_size >= self.atoms:
            raise InputError(f"atoms={self.atoms} is not allowed: it must exceed dataset_size.")

    def assess(self, question: Question) -> Finding | None:
        """What the closed form proves about a claim on `model_term`; None if it says nothing."""
        claim, m = question.claim, self.dataset_size
        inputs = {"n": self.n, "dataset_size": m, "delta": question.delta}
        applies = (question.candidates, claim.bounded, claim.decoder) == (
            "all",
            "model_term",
            "mbr",
        )
        chance = 1 - m * (1 - 1 / m) ** self.n  # at least, that every slot is read
        if (
            not applies
            or claim.unmet(_MET)
            or set(claim.required) - set(inputs)
            or chance <= question.allowed
        ):
            return None
        bound, term = float(claim(**inputs)), 1 - m / self.atoms
        broken = term > bound + ROUNDING
        rate = chance if broken else math.nan
        return Finding(
            term / (bound + ROUNDING), bound, term, "closed form", rate, rate, None, broken
        )


def subset_ladder() -> list[Subsets]:
    """Members with ever larger |D|."""
    return [Subsets(20 * m, m, 40 * m) for m in (25, 50, 100, 1000, 10_000)]
