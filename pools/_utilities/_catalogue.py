"""Utilities over texts: the built-in ones by name, and the user's own."""

import importlib
import runpy
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from mbr_regret.bounds._checks import Array, InputError, one_of, whole
from mbr_regret.pools._pool import Distinct, shown, texts
from mbr_regret.pools._reading._lines import Location
from mbr_regret.pools._reading._matrices import checked_matrix
from mbr_regret.pools._utilities._cache import cache_folder, remembered
from mbr_regret.pools._utilities._comet import Comet
from mbr_regret.pools._utilities._lexical import pairwise_bleu, pairwise_chrf, sacrebleu_bleu
from mbr_regret.pools._utilities._neural import BertScore, SentenceEmbedding
from mbr_regret.simulate._machine import require_memory

# The options of `make_utility` that each built-in utility takes.
OPTIONS = {
    "chrf": (),
    "bleu": (),
    "embedding": ("model", "device"),
    "bertscore": ("model", "device", "layer"),
    "comet": ("model", "device", "comet_python"),
}


@dataclass(frozen=True)
class Utility:
    """u(hypothesis, reference), a matrix at a time.

    Attributes:
        name: Its name in messages.
        compute: From distinct hypotheses, distinct references and the source to their matrix.
        signature: A text that changes whenever the values may. It is part of the cache's key.
        cache: A folder in which matrices are kept, or None.
        needs_source: Whether the source must be known.
    """

    name: str
    compute: Callable[[list[str], list[str], str | None], ArrayLike]
    signature: str = ""
    cache: Path | None = None
    needs_source: bool = False

    def __call__(
        self, hypotheses: Sequence[str], references: Sequence[str], source: str | None = None
    ) -> Array:
        """The matrix with a row for each hypothesis. Each distinct pair is scored once."""
        self.require_source(source)
        rows = Distinct.of(texts("hypotheses", hypotheses))
        columns = Distinct.of(texts("references", references))
        shape, source = (len(rows.texts), len(columns.texts)), source if self.needs_source else None
        require_matrix_memory(len(rows.places), len(columns.places))

        def compute() -> Array:
            what = f"The matrix of utility={self.name}"
            matrix = checked_matrix(what, self.compute(rows.texts, columns.texts, source))
            if matrix.shape != shape:
                raise InputError(f"{what} has shape {matrix.shape}, and must have shape {shape}.")
            return matrix

        if self.cache is None:
            matrix = compute()
        else:
            identity = [self.name, self.signature, source, rows.texts, columns.texts]
            matrix = remembered(cache_folder(self.cache), identity, shape, compute)
        if shape == (len(rows.places), len(columns.places)):
            return matrix
        return matrix[np.ix_(rows.places, columns.places)]

    def require_source(self, source: str | None) -> None:
        """Refuse to go on without a source that is needed."""
        if self.needs_source and source is None:
            raise InputError(
                f"utility={self.name} needs each source: give sources=FILE, or the field source."
            )


UtilityLike = str | Utility | Callable[[str, str], float]


def require_matrix_memory(height: int, width: int) -> None:
    """Refuse a matrix that does not fit with its working copies."""
    require_memory(32 * height * width, f"A utility matrix of {height:,} x {width:,}")


def make_utility(
    utility: UtilityLike = "chrf",
    *,
    tokenize: str = "13a",
    model: str | None = None,
    device: str | None = None,
    layer: int | None = None,
    batch_size: int = 64,
    comet_python: str | None = None,
    cache: Location | None = None,
) -> Utility:
    """A utility, with its model loaded.

    Args:
        utility: `chrf`, `bleu`, `embedding`, `bertscore` or `comet`; or a function of a hypothesis
            and a reference, itself or named as `module:function` or `file.py:function`.
        tokenize: One of sacreBLEU's tokenizers, for BLEU.
        model: A hub name or a folder, for the neural utilities.
        device: A torch device. The default is a GPU if there is one.
        layer: The layer that BERTScore compares.
        batch_size: Texts encoded together.
        comet_python: The Python, or the folder, of an environment that has unbabel-comet.
        cache: Where the neural utilities keep their matrices, or `off`. The default is
            ~/.cache/mbr-regret.
    """
    if isinstance(utility, Utility):
        return utility
    is_own = callable(utility) or ":" in str(utility)
    name = getattr(utility, "__name__", str(utility))
    takes = () if is_own else OPTIONS[one_of(OPTIONS)("utility", utility)]
    given = {"model": model, "device": device, "layer": layer, "comet_python": comet_python}
    for option, value in given.items():
        if value is not None and option not in takes:
            users = " or ".join(other for other in OPTIONS if option in OPTIONS[other])
            raise InputError(f"{option}={value} needs utility={users}, not {name}.")
    if is_own:
        function = utility if callable(utility) else _imported(utility)
        return Utility(name, partial(_pair_by_pair, name, function))
    if name == "chrf":
        return Utility(name, lambda left, right, _: pairwise_chrf(left, right))
    if name == "bleu":
        sacrebleu_bleu(tokenize)
        bleu = partial(pairwise_bleu, tokenize=tokenize)
        return Utility(name, lambda left, right, _: bleu(left, right), tokenize)
    folder = None if cache == "off" else cache_folder(cache)
    size = whole(1)("batch_size", batch_size)
    scorer: SentenceEmbedding | BertScore | Comet
    if name == "embedding":
        scorer = SentenceEmbedding(model, device, size)
    elif name == "bertscore":
        scorer = BertScore(model, device, size, layer)
    else:
        scorer = Comet(comet_python, model, device, size)
    return Utility(name, partial(_without_empty, scorer), scorer.signature, folder, name == "comet")


def _without_empty(
    scorer: Callable[..., Array], hypotheses: list[str], references: list[str], source: str | None
) -> Array:
    """An empty text scores 0 against everything, as it does under chrF and BLEU."""
    rows = [place for place, text in enumerate(hypotheses) if text.strip()]
    columns = [place for place, text in enumerate(references) if text.strip()]
    matrix = np.zeros((len(hypotheses), len(references)))
    if rows and columns:
        left, right = [hypotheses[i] for i in rows], [references[j] for j in columns]
        matrix[np.ix_(rows, columns)] = scorer(left, right, source)
    return matrix


def _pair_by_pair(
    name: str,
    function: Callable[[str, str], float],
    hypotheses: list[str],
    references: list[str],
    source: str | None,
) -> Array:
    matrix = np.empty((len(hypotheses), len(references)))
    for i, j in np.ndindex(len(hypotheses), len(references)):
        try:
            matrix[i, j] = float(function(hypotheses[i], references[j]))
        except Exception as error:
            raise InputError(
                f"utility={name} gave no number for {shown(hypotheses[i])} against "
                f"{shown(references[j])}: {type(error).__name__}: {error}"
            ) from error
    return matrix


def _imported(name: str) -> Any:
    home, _, attribute = name.rpartition(":")
    try:
        if home.endswith(".py"):
            names = runpy.run_path(str(Path(home).expanduser()))
        else:
            names = vars(importlib.import_module(home))
    except Exception as error:
        raise InputError(f"utility={name}: cannot load {home}: {error}") from error
    if not callable(function := names.get(attribute)):
        raise InputError(f"utility={name}: {home} has no function {attribute}.")
    return function
