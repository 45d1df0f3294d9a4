"""Pairwise chrF and BLEU against their peers, on the first pool of a file. Needs fastchrf.

    python benchmarks/utilities.py POOL [--num-samples N] [--sizes 256 1024]

The figures in docs/benchmarks.md are for the 1,024 distinct translations of one sentence from
fastChrF (Vamvas and Sennrich, 2024). Each side has one thread. Times include tokenising and leave
out compiling, which happens once. The sacreBLEU loop is timed on 32 rows and scaled.

Ours is fast because the k-th occurrence of an n-gram is a bit of its own, so that the clipped
matches of two texts are a population count.
"""

import argparse
import os
import time
from collections.abc import Callable
from typing import Any

os.environ["RAYON_NUM_THREADS"] = "1"  # ours runs on one thread too

import fastchrf
import numpy as np
from sacrebleu.metrics import BLEU
from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a
from sacrebleu.tokenizers.tokenizer_re import TokenizerRegexp

from mbr_regret.pools import pairwise_bleu, pairwise_chrf, pick, read_pools

LOOP_ROWS = 32  # the sacreBLEU loop is timed on this many rows, and scaled to all


def timed(function: Callable[[], Any], repeats: int) -> tuple[float, Any]:
    """The least processor time of a call, with sacreBLEU's token caches empty, and its result."""
    times = []
    for _ in range(repeats):
        Tokenizer13a.__call__.cache_clear()
        TokenizerRegexp.__call__.cache_clear()
        start = time.process_time()
        result = function()
        times.append(time.process_time() - start)
    return min(times), result


def compare(name: str, ours: tuple[float, Any], theirs: tuple[float, Any], scale: float) -> None:
    expected = np.array(theirs[1]) / 100
    error = np.abs(ours[1][: len(expected)] - expected).max()
    print(
        f"  {name}: {1e3 * ours[0]:.1f} ms against {scale * theirs[0]:.2f} s, "
        f"{scale * theirs[0] / ours[0]:.0f} times faster; largest difference {error:.1e}"
    )


def measure(texts: list[str]) -> None:
    print(f"{len(texts)} samples, {len(set(texts))} distinct")
    peer = timed(lambda: fastchrf.pairwise_chrf([texts], [texts])[0], 1)
    compare("chrF, fastchrf", timed(lambda: pairwise_chrf(texts, texts), 7), peer, 1)
    overhead = timed(lambda: pick(texts), 7)[0] / timed(lambda: pairwise_chrf(texts, texts), 7)[0]
    print(f"  pick: {overhead:.2f} times the chrF matrix")
    metric, rows = BLEU(effective_order=True), texts[:LOOP_ROWS]
    peer = timed(lambda: [[metric.sentence_score(h, [r]).score for r in texts] for h in rows], 1)
    ours = timed(lambda: pairwise_bleu(texts, texts), 7)
    compare("BLEU, sacreBLEU", ours, peer, len(texts) / len(rows))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("pool")
parser.add_argument("--num-samples", type=int, help="for flat text")
parser.add_argument("--sizes", type=int, nargs="+", default=[256, 1024])
options = parser.parse_args()
samples = list(next(read_pools(options.pool, num_samples=options.num_samples)).samples)
for size in options.sizes:
    measure(samples[:size])
