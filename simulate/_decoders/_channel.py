"""Noisy-channel MBR as a decoder."""

from dataclasses import dataclass
from functools import cached_property
from typing import final

import numpy as np

from mbr_regret._core import Array, Indices, InputError
from mbr_regret._core.checks import flag, one_of
from mbr_regret._core.memory import require_memory
from mbr_regret._core.options import option
from mbr_regret._core.parallel import blocks
from mbr_regret.simulate._decoders import _scoring as scoring
from mbr_regret.simulate._decoders._channel_score import (
    PRESETS,
    Counted,
    checked_weights,
    log_scores,
    non_negative,
    relative_scores,
    weights_text,
)
from mbr_regret.simulate._decoders._decoder import Compiled, Decoder
from mbr_regret.simulate._decoders._samples import Samples
from mbr_regret.simulate._engine._random import Words
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._utility import EmbeddingUtility, FiniteUtility

_ENTRIES = 2**20  # in a block
_LARGEST_WHOLE = 2048  # hypotheses, up to which trials may share products with the whole matrix
_COPIES = 10  # of a trial's matrix, held at once
_NEGATIVE_ADVICE = (
    "Say negative=shift to raise the least value to 0, which keeps plain MBR's picks, "
    "or negative=clip to set negative values to 0."
)


@final
@dataclass(frozen=True)
class Channel(Decoder):
    """The candidate with the highest weighted product of the four channel terms."""

    name, ignores_order = "channel", True
    weights: str | None = (
        option(  # held as text, which a table can group by and JSON keeps as it is
            None,
            lambda key, value: weights_text(checked_weights(key, value)),
            "[alpha,beta,gamma,delta] of the channels ([1,1,1,1], which is plain MBR)",
        )
    )
    preset: str | None = option(None, one_of(PRESETS), "in place of weights: " + ", ".join(PRESETS))
    reading: str = option(
        "joint",
        one_of(("joint", "reverse")),
        "joint takes P(r|h) and P(h) from u(h,r), and reverse from u(r,h)",
    )
    root: bool = option(True, flag, "take the square root of each product of the channel terms")
    negative: str = option(
        "refuse", one_of(("refuse", "shift", "clip")), "negative utilities: refuse, shift or clip"
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.preset and self.weights:
            raise InputError(
                f"preset={self.preset} sets the weights: give preset or weights, not both."
            )
        self._set("weights", None if self.preset else self.weights or "[1,1,1,1]")

    @cached_property
    def exponents(self) -> Array:
        """The power of each term."""
        if self.preset:
            return np.array(PRESETS[self.preset], np.float64)
        return np.array(checked_weights("weights", self.weights), np.float64) / (1.0 + self.root)

    @property
    def is_plain(self) -> bool:
        """Whether the score is a positive power of mean utility, so that the picks are MBR's."""
        alpha, beta, gamma, delta = self.exponents
        if self.negative == "clip":
            return False
        if self.reading == "reverse":
            return (alpha, beta, gamma, delta) == (0, 0, 1, 1)
        is_linear = alpha + gamma == 1 and delta == gamma
        return bool((is_linear or alpha + gamma == 0) and beta + gamma > 0)

    def counted(self, samples: Samples, what: str = "The utility") -> Counted:
        """Return the matrices that the score needs, with no negative value. `what` names them."""
        pair = samples.candidates, samples.distinct_references
        matrices = [samples.utility(*pair)]
        matrices += [samples.utility(*pair[::-1]).T] if self.reading == "reverse" else []
        if self.negative == "shift":
            least = min(0, *(matrix.min() for matrix in matrices))
            matrices = [matrix - least for matrix in matrices]
        elif self.negative == "clip":
            matrices = [matrix.clip(0) for matrix in matrices]
        matrices = [non_negative(matrix, what, _NEGATIVE_ADVICE) for matrix in matrices]
        return Counted(
            matrices[0], matrices[-1], samples.candidate_counts, samples.reference_counts
        )

    def scores(self, samples: Samples) -> Array:
        counted = self.counted(samples)
        if self.is_plain:  # a shift or a power could move a gap across the tolerance for ties
            return samples.mean_utility()
        return relative_scores(log_scores(counted, self.exponents))

    def _require_usable(self, problem: Problem) -> None:
        if self.negative == "refuse":
            _require_non_negative(problem._utility)

    def _count_scores(
        self, utility: FiniteUtility, all_candidates: bool, counts: Array
    ) -> Array | None:
        if self.negative != "refuse":
            return None
        _require_non_negative(utility)
        parts = blocks(len(counts), _ENTRIES // len(utility))
        return np.concatenate([self._block(utility, all_candidates, counts[p]) for p in parts])

    def _compiled(
        self, utility: FiniteUtility, all_candidates: bool, n: int, typical: Array
    ) -> Compiled | None:
        if self.negative != "refuse":
            return None
        _require_non_negative(utility)
        size, is_joint = len(utility), self.reading == "joint"
        names = np.arange(size, dtype=np.uint32)
        together = _ENTRIES // size if size <= _LARGEST_WHOLE else 1

        def pick(references: Indices, keys: Words) -> Indices:
            picks = []
            for part in blocks(len(keys), together):
                counts = scoring.count_references(references[part], size)
                scores = self._block(utility, all_candidates, counts)
                picks.append(scoring.pick_best(np.maximum(scores, -1.0), names, keys[part]))
            return np.concatenate(picks)

        block = min(max(together, 16), 2**12, _ENTRIES // n)
        return Compiled(pick, block, lambda k, r: k * r if is_joint else 2 * k * r - r * r)

    def _block(self, utility: FiniteUtility, all_candidates: bool, counts: Array) -> Array:
        """Return `_count_scores` for a block of trials, with each score over its row's best."""
        columns = np.flatnonzero(counts.any(axis=0))
        rows = np.arange(len(utility)) if all_candidates else columns
        require_memory(8 * _COPIES * len(rows) * len(columns), "decoder=channel on this world")
        references = counts[:, columns]
        hypotheses = np.ones((len(counts), len(rows))) if all_candidates else references
        forward = utility.entries(rows, columns).clip(0)
        backward = forward if self.reading == "joint" else utility.entries(columns, rows).clip(0).T
        logs = log_scores(Counted(forward, backward, hypotheses, references), self.exponents)
        present, scores = hypotheses > 0, np.full(counts.shape, -np.inf)
        relative = relative_scores(np.where(present, logs, -np.inf))
        scores[:, rows] = np.where(present, relative, -np.inf)
        return scores


def _require_non_negative(utility: FiniteUtility) -> None:
    if not (isinstance(utility, EmbeddingUtility) and utility.embeddings.min() >= 0):
        for rows in blocks(len(utility), _ENTRIES // len(utility)):
            non_negative(utility.rows(rows), "The utility of decoder=channel", _NEGATIVE_ADVICE)
