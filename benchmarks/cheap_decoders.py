"""The time of cheap decoders: compiled trials against NumPy, and a slow utility against MBR.

    python benchmarks/cheap_decoders.py

Times are CPU time. A simulated trial has 64 candidates. The last line shows whether skipped calls
of a slow Python utility save as large a share of the time.
"""

import time

import numpy as np

from mbr_regret.pools import EXAMPLE, decode, read_pools
from mbr_regret.simulate import World
from mbr_regret.simulate._engine._engine import Engine
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._setting import Setting

K = N = 64


def halving(matrix, rng):
    alive, seen, left = np.arange(K), 0, K * N // 4
    while len(alive) > 1 and seen < N:
        new = max(left // (len(alive) * int(np.ceil(np.log2(len(alive))))), 1)
        seen, left = seen + new, left - new * len(alive)
        alive = alive[np.argsort(-matrix[alive, :seen].mean(axis=1))[: (len(alive) + 1) // 2]]
    return alive[0]


def pruned(matrix, rng):
    alive = np.arange(K)
    for seen in (8, 16, 32):
        if len(alive) > 1:
            block = matrix[alive, :seen]
            sums = block @ rng.multinomial(seen, np.full(seen, 1 / seen), 512).T
            alive = alive[(sums >= sums[block.sum(axis=1).argmax()]).mean(axis=1) > 0.01]
    return alive[matrix[alive].sum(axis=1).argmax()]


def seconds(function, *arguments, **keys):
    start = time.process_time()
    result = function(*arguments, **keys)
    return time.process_time() - start, result


def numpy_trials(plain, problem, trials):
    rng = np.random.default_rng(0)
    for _ in range(trials):
        drawn = problem.embeddings[rng.choice(problem.size, K + N, p=problem.p_human)]
        plain(drawn[:K] @ drawn[K:].T, rng)


def slow(hypothesis, reference):
    return sum(hypothesis.count(c) == reference.count(c) for c in 4 * hypothesis + " ") / 1e4


if __name__ == "__main__":
    problem = World(size=1000).draw()
    for plain, budget in ((halving, 0.25), (pruned, 1)):
        keys = {"decoder": plain.__name__, "budget": budget, "num_candidates": K, "n": N}
        engine = Engine(Instance(Setting.of(problem, model="human", **keys), problem))
        engine.run(1, 1)
        ours = seconds(engine.run, 5000, 1)[0] / 5000
        theirs = seconds(numpy_trials, plain, problem, 300)[0] / 300
        print(f"{plain.__name__}: {ours * 1e6:.1f} us a trial, {theirs / ours:.1f} times NumPy")
    pools = list(read_pools(EXAMPLE))[1:2]
    decode(pools, decoder="halving")
    whole, full = seconds(decode, pools, slow)
    part, cheap = seconds(decode, pools, slow, decoder="halving", budget=1 / 16)
    calls = cheap.table["utility_calls"].sum() / full.table["utility_calls"].sum()
    print(f"A slow utility: {calls:.3f} of the calls take {part / whole:.3f} of the time")
