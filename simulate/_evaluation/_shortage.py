"""Which of a row's values have too few trials behind them, and how to get enough."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mbr_regret._core import Values
from mbr_regret._core.statistics import trials_needed
from mbr_regret.bounds import CLAIMS
from mbr_regret.simulate._evaluation._evidence import Evidence

_NEEDED_FOR_A_MEAN = 2  # one trial gives no standard error
_LARGEST_COUNT = 2**53  # that a column with gaps holds exactly
_MOST_KEPT = 10**7  # the largest `term_trials` and `wd_trials`


@dataclass(frozen=True)
class Shortage:
    """What a value lacks.

    Attributes:
        needed: The trials that it needs.
        enough: The trials for each replicate or source that would give that many.
        keys: The keys that are below `enough`.
        has_precision: Whether `precision` is set, which overrides `trials`.
    """

    needed: int
    enough: int
    keys: tuple[str, ...] = ("trials",)
    has_precision: bool = False

    @property
    def column(self) -> int:
        """The value for a column such as `quantile_trials_needed`."""
        return min(self.needed, _LARGEST_COUNT)

    def lack(self, subject: str) -> str:
        """Return what the value that `subject` names lacks, in words."""
        count = "over 10^15" if self.needed > _LARGEST_COUNT else f"{self.needed:,}"
        return f"too few trials for {subject}, which needs {count}"

    def sentence(self, subject: str) -> str:
        """Return what a row's `note` says: the lack, and what to set."""
        opening = self.lack(subject)
        if self.needed > _LARGEST_COUNT:
            return f"{opening}: raise delta"
        if self.keys != ("trials",) and self.enough > _MOST_KEPT:
            return f"{opening}, more than {self.keys[-1]} allows: raise delta"
        settings = [f"{key}={self.enough}" for key in self.keys]
        if self.has_precision and "trials" in self.keys:
            settings.append("without precision")
        return f"{opening}: set {' '.join(settings)}"


def quantile_shortage(
    rate: float, sizes: Sequence[int], *, has_precision: bool = False
) -> Shortage | None:
    """Return what a (1 - rate) quantile lacks, over samples of these sizes taken together."""
    needed = trials_needed(rate)
    if sum(sizes) >= needed:
        return None
    enough = -(-needed // len(sizes))  # rounded up
    return Shortage(needed, enough, has_precision=has_precision)


def replicate_shortage(
    needed: int, sizes: Sequence[int], limiting_keys: Iterable[str], setting: Values
) -> Shortage | None:
    """Return what a value lacks, if each replicate measures its own on a sample of these sizes.

    Each then needs the whole number, since a median of values that are all too low is too low.
    """
    if min(sizes) >= needed:
        return None
    keys = tuple(key for key in limiting_keys if setting[key] < needed)
    return Shortage(needed, needed, keys, has_precision=bool(setting.get("precision")))


def claim_shortage(evidence: Sequence[Evidence], setting: Values) -> Shortage | None:
    """Return what a claim's `measured` lacks, if each replicate measures its own."""
    first = evidence[0]
    if first.allowed is None:
        needed = _NEEDED_FOR_A_MEAN
    else:
        # A claim that allows no failure is about the largest value, which lies further out still.
        needed = trials_needed(first.allowed or first.delta)
    sizes = [item.trials for item in evidence]
    return replicate_shortage(needed, sizes, _limiting_keys(first, setting), setting)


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
