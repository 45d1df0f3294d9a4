"""NumPy versions of a trial with a fresh D, to measure the engine against. Each returns picks."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mbr_regret.simulate import Problem

Peer = Callable[[int], NDArray[Any]]


def researchers_loop(problem: Problem, n: int, dataset_size: int, rng: Generator) -> Peer:
    """The obvious loop: multinomial, choice, mean embedding, argmax."""

    def run(trials: int) -> NDArray[Any]:
        picks = []
        for _ in range(trials):
            p_model = rng.multinomial(dataset_size, problem.p_human) / dataset_size
            references = rng.choice(problem.size, n, p=p_model)
            vectors = problem.embeddings[references]
            picks.append(references[np.argmax(vectors @ vectors.mean(axis=0))])
        return np.array(picks)

    return run


def random_numbers(n: int, rng: Generator) -> Peer:
    """The floor: one uniform number for each reference, and nothing else."""

    def run(trials: int) -> NDArray[Any]:
        buffer = np.empty((64, n))
        for start in range(0, trials, 64):
            rng.random(out=buffer[: trials - start])
        return buffer

    return run


class TunedNumPy:
    """The fastest NumPy we could write: batches, an alias table, no D, and BLAS where it helps.

    Ties go to the first maximum, which saves it work that the engine does.
    """

    def __init__(self, problem: Problem, keys: dict[str, Any], rng: Generator) -> None:
        self.problem, self.keys, self.rng = problem, keys, rng
        self.n, self.dataset_size = keys["n"], keys["dataset_size"]
        self.keep, self.alias = _alias_table(problem.p_human)

    def __call__(self, trials: int) -> NDArray[Any]:
        batch = 256 if self.keys.get("candidates") == "all" else 32
        sizes = (min(batch, trials - start) for start in range(0, trials, batch))
        return np.concatenate([self._decode(self._references(size)) for size in sizes])

    def _human(self, uniforms: NDArray[Any]) -> NDArray[Any]:
        scaled = uniforms * self.problem.size
        columns = scaled.astype(np.intp)
        return np.where(
            scaled - columns < self.keep.take(columns), columns, self.alias.take(columns)
        )

    def _references(self, trials: int) -> NDArray[Any]:
        if "temperature" in self.keys:
            return np.array([self._tempered() for _ in range(trials)])
        # Sorted slots put repeats side by side, and a repeat reuses its neighbour's draw.
        slots = np.sort(self.rng.integers(self.dataset_size, size=(trials, self.n), dtype=np.int32))
        is_new = np.ones(slots.shape, bool)
        is_new[:, 1:] = slots[:, 1:] != slots[:, :-1]
        draws = self._human(self.rng.random(np.count_nonzero(is_new)))
        return draws.take(is_new.cumsum() - 1).reshape(slots.shape)

    def _tempered(self) -> NDArray[Any]:
        dataset = self._human(self.rng.random(self.dataset_size))
        counts = np.bincount(dataset, minlength=self.problem.size)
        levels, t = np.arange(counts.max() + 1) / self.dataset_size, self.keys["temperature"]
        weights = (
            levels ** (1 / t) if self.keys["temperature_kind"] == "power" else np.exp(levels / t)
        )
        cumulative = weights.take(counts).cumsum()
        return cumulative.searchsorted(np.sort(self.rng.random(self.n)) * cumulative[-1], "right")

    def _decode(self, references: NDArray[Any]) -> NDArray[Any]:
        rows, size = np.arange(len(references)), self.problem.size
        a, matrix = self.problem.embeddings, self.problem.utility
        everything, ones = self.keys.get("candidates") == "all", np.ones(self.n)
        if self.keys.get("decoder") == "map":
            scores = np.array([np.bincount(row).take(row) for row in references])
        elif a is not None and everything:
            return (np.array([ones @ a.take(row, axis=0) for row in references]) @ a.T).argmax(1)
        elif a is not None and a.shape[1] <= 16:
            vectors = a.take(references, axis=0)
            scores = (vectors @ (ones @ vectors)[:, :, None])[:, :, 0]
        elif a is not None:
            scores = np.array([(v := a.take(row, axis=0)) @ (ones @ v) for row in references])
        elif everything or size < 2000:
            counts = np.array([np.bincount(row, minlength=size) for row in references], float)
            scores = counts @ matrix.T
            if everything:
                return scores.argmax(axis=1)
            scores = np.take_along_axis(scores, references, axis=1)
        else:
            references = np.sort(references)
            scores = np.array([matrix.take(row[:, None] * size + row) @ ones for row in references])
        return references[rows, scores.argmax(axis=1)]


def _alias_table(p: NDArray[Any]) -> tuple[NDArray[Any], NDArray[Any]]:
    keep, alias = p * len(p), np.arange(len(p))
    light, heavy = list(np.flatnonzero(keep < 1)), list(np.flatnonzero(keep >= 1))
    while light and heavy:
        small = light.pop()
        alias[small] = heavy[-1]
        keep[heavy[-1]] -= 1 - keep[small]
        if keep[heavy[-1]] < 1:
            light.append(heavy.pop())
    return keep, alias
