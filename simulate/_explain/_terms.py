"""The terms that the steps of proofs read, on the first trials. `bounds.Step` defines them."""

from functools import cached_property

import numpy as np

from mbr_regret._core import Array, Indices
from mbr_regret._core.parallel import blocks, ordered_map
from mbr_regret.simulate._engine._engine import Engine
from mbr_regret.simulate._explain import _kernels as kernels
from mbr_regret.simulate._explain._model_view import ModelView

_MOST_DRAWS = 2**20  # in a block of trials
_MAP_ERRORS = ("max_model_error", "max_sampling_error", "model_cdf_error", "sampling_cdf_error")


class Terms:
    """All terms are measured together, when the first is asked for."""

    def __init__(self, engine: Engine, view: ModelView, picks: Indices, threads: int) -> None:
        self.engine, self.view, self.picks, self.threads = engine, view, picks, threads
        instance = self.instance = engine.instance
        law = instance.p_model  # with a fresh D that is P_human
        if not engine.setting.is_fresh:
            law = engine.setting.tempered(law)
        self.human_values = np.array(instance.values)
        self.law_values = np.array(instance.values_under(law))

    def get(self, name: str) -> Array | None:
        """Return the term's value in each trial, or None if it is not defined here."""
        return self._measured.get(name)

    @cached_property
    def _measured(self) -> dict[str, Array]:
        draws, setting = self.engine.drawn, self.engine.setting
        if setting.is_fresh:
            draws += setting.dataset_size or 0
        block = min(self.view.valuation.block, _MOST_DRAWS // draws)
        pieces = list(ordered_map(self._measure, blocks(len(self.picks), block), self.threads))
        names = pieces[0] if pieces else ()
        return {name: np.concatenate([piece[name] for piece in pieces]) for name in names}

    def _measure(self, trials: slice) -> dict[str, Array]:
        engine, picks = self.engine, self.picks[trials]
        keys = engine.keys(trials)
        references = engine.references(keys)
        model_values = self.view.values(keys)
        sample_values = self.view.valuation.of_samples(references)
        candidates = None
        if not (engine.setting.all_candidates or engine.setting.on_laws):
            candidates = engine.candidates(keys, references)
        return (
            {"regret": self.instance.regrets[picks]}
            | self._against_the_model(model_values, sample_values, picks)
            | self._against_the_law(sample_values, picks, candidates)
        )

    def _against_the_model(
        self, model_values: Array, sample_values: Array, picks: Indices
    ) -> dict[str, Array]:
        """Return the terms of the paper's proofs."""
        human, best, rows = self.human_values, self.instance.best, np.arange(len(picks))
        model = np.broadcast_to(model_values, sample_values.shape)
        return self._largest_errors(model_values, sample_values) | {
            "model_error_at_best": human[best] - model[:, best],
            "sampling_error_at_best": model[:, best] - sample_values[:, best],
            "sampling_error_at_pick": sample_values[rows, picks] - model[rows, picks],
            "model_error_at_pick": model[rows, picks] - human[picks],
        }

    def _largest_errors(self, model_values: Array, sample_values: Array) -> dict[str, Array]:
        human = self.human_values
        if self.view.valuation.is_map:
            errors = kernels.map_errors(human, model_values, sample_values)
            return dict(zip(_MAP_ERRORS, errors, strict=True))
        model_error = np.abs(kernels.extremes(human[None], model_values)).max(axis=0)
        sampling_error = np.abs(kernels.extremes(model_values, sample_values)).max(axis=0)
        return {
            "max_model_error": np.broadcast_to(model_error, len(sample_values)),
            "max_sampling_error": sampling_error,
        }

    def _against_the_law(
        self, sample_values: Array, picks: Indices, candidates: Indices | None
    ) -> dict[str, Array]:
        """Return the terms of this project's proofs. No `candidates` means all of Y."""
        law, rows = self.law_values, np.arange(len(picks))
        best = law.argmax()
        least, largest = kernels.extremes(sample_values, law[None])
        at_best = sample_values[:, best] - law[best]
        terms = {
            "pick_excess": sample_values[rows, picks] - law[picks] - at_best,
            "largest_excess": largest - at_best,
            "error_range": largest - least,
        }
        leaders = np.full(len(picks), best)
        if candidates is not None:
            leaders, least, largest = kernels.over_candidates(sample_values, law, candidates)
        return terms | {
            "best_candidate_gap": law[best] - law[leaders],
            "candidate_excess": largest - (sample_values[rows, leaders] - law[leaders]),
            "candidate_range": largest - least,
        }
