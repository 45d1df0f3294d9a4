"""What a decoder is given for one decision."""

from collections import Counter
from collections.abc import Callable
from functools import cached_property

import numpy as np
from numpy.random import Generator
from numpy.typing import ArrayLike

from mbr_regret._core import Array, InputError, Positions
from mbr_regret._core.statistics import normalised


def _distinct(numbers: Positions) -> tuple[Positions, Array]:
    """Return the distinct numbers in order of first occurrence, and how often each occurs."""
    counts = Counter(numbers.tolist())
    return np.array(list(counts), np.intp), np.array(list(counts.values()), np.float64)


class Samples:
    """The candidates, the references and the utility of one trial, or of one source of a corpus.

    `Decoder.scores` receives one. Hypotheses are numbers, and equal texts have the same number.

    Attributes:
        candidates: The distinct candidates, in order of first occurrence.
        candidate_counts: How often each was drawn; 1 if all of Y are candidates.
        references: The references in the order in which they were drawn, with their repeats.
        distinct_references: The same without repeats.
        reference_counts: How often each of those was drawn.

    Example:
        >>> class Shown(Decoder):
        ...     def scores(self, samples):
        ...         print(samples.candidates, samples.references)
        ...         return samples.mean_utility()
        >>> from mbr_regret.pools import Pool, decode
        >>> decode([Pool(["a cat", "a dog", "a cat"])], decoder=Shown()).table["text"].item()
        [0 1] [0 1 0]
        'a cat'
    """

    def __init__(
        self,
        candidates: Positions,
        references: Positions,
        entries: Callable[[Positions, Positions], Array],
        make_rng: Callable[[], Generator],
    ) -> None:
        self.candidates, self.candidate_counts = _distinct(candidates)
        self.references = references
        self.distinct_references, self.reference_counts = _distinct(references)
        self._entries, self._make_rng = entries, make_rng
        # Where they exist: each candidate's utility against the references' aggregate, and a
        # score that came with it.
        self._aggregate: Callable[[], Array] | None = None
        self._given_scores: Array | None = None
        self._other_calls = 0
        # The entries asked for so far, with NaN for the others, and each number's row and column.
        axes = self.candidates, self.distinct_references
        self._places = [{y: i for i, y in enumerate(axis.tolist())} for axis in axes]
        self._table = np.full([len(axis) for axis in axes], np.nan)

    @cached_property
    def rng(self) -> Generator:
        """A NumPy generator, seeded for this decision, for a decoder that is random."""
        return self._make_rng()

    @cached_property
    def _key(self) -> np.uint64:
        """The key of a compiled decoder's random words."""
        return np.uint64(self.rng.integers(2**63))

    @property
    def calls(self) -> int:
        """The number of distinct pairs whose utility has been asked for."""
        return int(self._table.size - np.isnan(self._table).sum()) + self._other_calls

    def utility(self, hypotheses: ArrayLike, references: ArrayLike) -> Array:
        """Return u(h, r) with a row for each of `hypotheses` and a column for each of `references`.

        Both are lists of numbers from `candidates` or `references`, and may have repeats. Each pair
        is computed and counted once, however often it is asked for.
        """
        rows, columns = self._locate(0, hypotheses), self._locate(1, references)
        top, side = np.unique(rows), np.unique(columns)
        missing = np.isnan(self._table[np.ix_(top, side)])
        alike: dict[bytes, list[int]] = {}  # rows that lack the same columns make one request
        for row in np.flatnonzero(missing.any(axis=1)).tolist():
            alike.setdefault(missing[row].tobytes(), []).append(row)
        for same in alike.values():
            block = top[same], side[missing[same[0]]]
            numbers = (np.array(list(p))[b] for p, b in zip(self._places, block, strict=True))
            self._table[np.ix_(*block)] = self._entries(*numbers)
        return self._table[np.ix_(rows, columns)]

    def mean_utility(self) -> Array:
        """Return each candidate's mean utility over all the references, which is MBR's score."""
        matrix = self.utility(self.candidates, self.distinct_references)
        return matrix @ normalised(self.reference_counts)

    def _locate(self, axis: int, numbers: ArrayLike) -> Positions:
        """Return the table's rows (axis 0) or columns (axis 1) of these numbers, adding any new."""
        places, listed = self._places[axis], np.ravel(numbers).tolist()
        for y in listed:
            if isinstance(y, bool) or not (y in places or y in self._places[1 - axis]):
                raise InputError(
                    f"The decoder asked for {y!r}, which is no candidate or reference."
                )
        found = np.array([places.setdefault(y, len(places)) for y in listed], np.intp)
        if added := len(places) - self._table.shape[axis]:
            widths = [(0, added * (each == axis)) for each in (0, 1)]
            self._table = np.pad(self._table, widths, constant_values=np.nan)
        return found

    def _asked(self) -> Array:
        """Return the matrix of candidates by distinct references, with NaN where not asked for."""
        return self._table[: len(self.candidates), : len(self.distinct_references)]
