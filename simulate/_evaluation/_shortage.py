"""Which of a row's values have too few trials behind them, and how to get enough."""

from collections.abc import Sequence
from typing import NamedTuple

from mbr_regret._core import Values
from mbr_regret._core.statistics import trials_needed
from mbr_regret.bounds import CLAIMS
from mbr_regret.simulate._evaluation._evidence import Evidence

_NEEDED_FOR_A_MEAN = 2  # one trial gives no standard error
_LARGEST_COUNT = 2**53  # that a column with gaps holds exactly


class Shortage(NamedTuple):
    """The trials that a value needs, and the keys to raise with the least value that does."""

    needed: int
    keys: tuple[str, ...]
    enough: int

    @property
    def column(self) -> int:
        """The value of `quantile_trials_needed` or `claim_trials_needed`."""
        return min(self.needed, _LARGEST_COUNT)

    def sentence(self, subject: str) -> str:
        settings = " ".join(f"{key}={self.enough}" for key in self.keys)
        return f"too few trials for {subject}, which needs {self.needed:,}: set {settings}"


def quantile_shortage(delta: float, sizes: Sequence[int]) -> Shortage | None:
    """Return what regret's quantile lacks, over replicates of these sizes taken together."""
    needed = trials_needed(delta)
    if sum(sizes) >= needed:
        return None
    return Shortage(needed, ("trials",), _share(needed, len(sizes)))


def claim_shortage(
    evidence: Sequence[Evidence], setting: Values, is_pooled: bool
) -> Shortage | None:
    """Return what a claim's `measured` lacks.

    Unless it pools the replicates' trials it is a median of their own values, and then each
    replicate needs the whole number: a median of values that are all too low is too low.
    """
    first, sizes = evidence[0], [item.trials for item in evidence]
    needed = _NEEDED_FOR_A_MEAN if first.allowed is None else trials_needed(first.allowed)
    if (sum(sizes) if is_pooled else min(sizes)) >= needed:
        return None
    enough = _share(needed, len(sizes)) if is_pooled else needed
    keys = tuple(key for key in _limiting_keys(first, setting) if setting[key] < enough)
    return Shortage(needed, keys, enough)


def _share(trials: int, replicates: int) -> int:
    return -(-trials // replicates)


def _limiting_keys(evidence: Evidence, setting: Values) -> tuple[str, ...]:
    """Return the keys whose least value is the number of trials that a claim is judged on."""
    if evidence.bounded.removeprefix("mean_") == "regret" and not evidence.per_trial:
        return ("trials",)
    # A stored cell does not list a claim's inputs. For a user's claim, the count tells.
    claim = CLAIMS.get(evidence.claim)
    may_use_wd = claim is None or not {"wd", "wd_temperature"}.isdisjoint(claim.inputs)
    if may_use_wd and evidence.per_trial and evidence.trials == setting["wd_trials"]:
        return ("trials", "wd_trials")
    return ("trials", "term_trials")
