"""The range of a utility, which bounds and certificates are scaled by."""

from typing import Any, NamedTuple

import numpy as np

from mbr_regret._core import FLOAT32_TOLERANCE, Array, InputError
from mbr_regret._core.checks import as_list, flag
from mbr_regret._core.options import Option


class Range(NamedTuple):
    """The least and the greatest value that a utility can take."""

    low: float
    high: float

    @classmethod
    def checked(cls, key: str, value: Any) -> "Range":
        ends = as_list(key, value)
        numeric = len(ends) == 2 and all(isinstance(end, int | float | np.number) for end in ends)
        if not (numeric and -1e50 < ends[0] < ends[1] < 1e50):
            raise InputError(
                f"{key}={value} is not allowed: {key} must be [low,high] "
                "within 1e50, such as [0,100]."
            )
        return cls(float(ends[0]), float(ends[1]))

    @property
    def width(self) -> float:
        return self.high - self.low

    def holds(self, least: float, greatest: float) -> bool:
        """Return whether values from `least` to `greatest` are inside, up to rounding."""
        return bool(max(self.low - least, greatest - self.high) <= FLOAT32_TOLERANCE * self.width)

    def rescaled(self, matrix: Array) -> Array:
        """Return the matrix with the range mapped to [0, 1], clipping any rounding errors."""
        unit = (matrix - self.low) / self.width
        return np.clip(unit, 0, 1) if self.holds(matrix.min(), matrix.max()) else unit

    def mirrored(self, values: Any) -> Any:
        """Return losses as utilities in the same range, or those utilities as losses again."""
        return self.low + self.high - values

    def as_given(self, least: float, greatest: float, is_loss: bool) -> tuple[float, float]:
        """Return the least and the greatest utility in the user's own terms."""
        return (self.mirrored(greatest), self.mirrored(least)) if is_loss else (least, greatest)

    def request(self, least: float, greatest: float) -> str:
        """Return the message that asks the user for the true range."""
        return (
            f"the utility runs from {least:.6g} to {greatest:.6g}, outside [{self.low:g}, "
            f"{self.high:g}]: give its range, as in range=[0,100]"
        )


LOWER_IS_BETTER = Option(False, flag, "whether the utility is a loss, to be minimised", "Utility")
RANGE = Option((0, 1), Range.checked, "the least and the greatest possible utility", "Utility")
