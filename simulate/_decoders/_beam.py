"""Beam search in a world of sequences."""

from dataclasses import dataclass
from typing import final

import numpy as np

from mbr_regret._core import Array, InputError
from mbr_regret._core.checks import whole
from mbr_regret._core.compiled import compiled
from mbr_regret._core.options import option
from mbr_regret.simulate._decoders._decoder import Decoder, OnLaws
from mbr_regret.simulate._decoders._samples import Samples
from mbr_regret.simulate._tree import Tree

_NEEDS = "decoder=beam searches a model token by token, so it needs simulate's world=sequence."


@final
@dataclass(frozen=True)
class Beam(Decoder):
    """The most probable string that beam search finishes, with no length normalisation.

    It searches the law of the references, and uses neither samples nor the utility.
    """

    name = "beam"
    beam_size: int = option(4, whole(1), "strings that beam search keeps at each step")

    def scores(self, samples: Samples) -> Array:
        raise InputError(_NEEDS)

    def _require_world(self, has_embeddings: bool, tree: Tree | None) -> None:
        self._on_laws(tree)

    def _on_laws(self, tree: Tree | None) -> OnLaws:
        """A string that the search finishes scores its probability, and any other -1."""
        if tree is None:
            raise InputError(_NEEDS)
        return lambda laws: _search(tree.steps(laws), min(self.beam_size, tree.size), tree.size)


@compiled
def _search(steps: Array, width: int, size: int) -> Array:
    """Keep the `width` most probable steps from the beam. Those that stop leave it, finished."""
    prefixes, options = steps.shape[1:]
    found, beam = np.full((len(steps), size), -1.0), np.zeros(width, np.int64)
    moves, masses = np.empty(width + 1, np.int64), np.empty(width + 1)
    for t in range(len(steps)):
        beam[0], live = 0, 1
        while live:
            kept = 0
            for y in beam[:live]:
                for v in range(options):
                    at = kept  # an insertion sort, in which the earlier of equal steps stays ahead
                    while at and masses[at - 1] < steps[t, y, v] * (1 - 1e-12):
                        moves[at], masses[at] = moves[at - 1], masses[at - 1]
                        at -= 1
                    moves[at], masses[at] = y * options + v, steps[t, y, v]
                    kept = min(kept + (steps[t, y, v] > 0), width)
            live = 0
            for i in range(kept):
                y, v = divmod(moves[i], options)
                string = (options - 1) * y + v if v else y
                if v and string < prefixes:
                    beam[live] = string
                    live += 1
                else:
                    found[t, string] = masses[i]
    return found
