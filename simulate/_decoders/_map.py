"""MAP decoding from samples."""

from collections import Counter
from dataclasses import dataclass
from functools import partial
from typing import final

from mbr_regret._core import Array
from mbr_regret.simulate._decoders import _scoring as scoring
from mbr_regret.simulate._decoders._decoder import Compiled, Decoder
from mbr_regret.simulate._decoders._samples import Samples
from mbr_regret.simulate._utility import FiniteUtility


@final
@dataclass(frozen=True)
class MAP(Decoder):
    """The candidate that is most frequent among the references (Eq. 10). It needs no utility."""

    name, implements, ignores_order = "map", "map", True

    def scores(self, samples: Samples) -> list[int]:
        votes = Counter(samples.references.tolist())
        return [votes[candidate] for candidate in samples.candidates.tolist()]

    # A hypothesis that was not sampled never wins, so neither fast form looks at the candidates.
    def _count_scores(self, utility: FiniteUtility, all_candidates: bool, counts: Array) -> Array:
        return counts

    def _compiled(
        self, utility: FiniteUtility, all_candidates: bool, n: int, typical: Array
    ) -> Compiled:
        pick = partial(scoring.pick_mode, size=len(utility))
        return Compiled(pick, scoring.block_of_trials(n), lambda _, references: 0 * references)
