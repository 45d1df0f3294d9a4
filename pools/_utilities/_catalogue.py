"""Utilities over texts: the built-in ones by name, and the user's own."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from mbr_regret._core.checks import one_of, whole
from mbr_regret._core.errors import InputError
from mbr_regret._core.types import Array
from mbr_regret.pools._reading._lines import Location
from mbr_regret.pools._utilities._cache import cache_folder
from mbr_regret.pools._utilities._comet import Comet
from mbr_regret.pools._utilities._custom import custom_utility
from mbr_regret.pools._utilities._lexical import pairwise_bleu, pairwise_chrf, sacrebleu_bleu
from mbr_regret.pools._utilities._neural import BertScore, SentenceEmbedding
from mbr_regret.pools._utilities._utility import Utility, UtilityLike


class _Options(NamedTuple):
    tokenize: str
    model: str | None
    device: str | None
    layer: int | None
    batch_size: int
    comet_python: str | None
    cache: Location | None


class _Kind(NamedTuple):
    """`takes` names the options, of those that are refused elsewhere, that it uses."""

    build: Callable[[_Options], Utility]
    takes: tuple[str, ...] = ()


def _chrf(options: _Options) -> Utility:
    return Utility("chrf", lambda left, right, _: pairwise_chrf(left, right))


def _bleu(options: _Options) -> Utility:
    sacrebleu_bleu(options.tokenize)
    bleu = partial(pairwise_bleu, tokenize=options.tokenize)
    return Utility("bleu", lambda left, right, _: bleu(left, right), options.tokenize)


def _neural(name: str, load: Callable[..., Any], *takes: str, source: bool = False) -> _Kind:
    """`load` takes `batch_size` and these options, and gives a scorer with a `signature`."""

    def build(options: _Options) -> Utility:
        folder = None if options.cache == "off" else cache_folder(options.cache)
        scorer = load(**{name: getattr(options, name) for name in ("batch_size", *takes)})
        return Utility(name, partial(_without_empty, scorer), scorer.signature, folder, source)

    return _Kind(build, takes)


UTILITIES = {
    "chrf": _Kind(_chrf),
    "bleu": _Kind(_bleu),
    "embedding": _neural("embedding", SentenceEmbedding, "model", "device"),
    "bertscore": _neural("bertscore", BertScore, "model", "device", "layer"),
    "comet": _neural("comet", Comet, "model", "device", "comet_python", source=True),
}
OPTIONS = {name: kind.takes for name, kind in UTILITIES.items()}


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
    batch_size = whole(1)("batch_size", batch_size)
    is_custom = callable(utility) or ":" in str(utility)
    name = getattr(utility, "__name__", str(utility))
    takes = () if is_custom else OPTIONS[one_of(OPTIONS)("utility", utility)]
    given = {"model": model, "device": device, "layer": layer, "comet_python": comet_python}
    for option, value in given.items():
        if value is not None and option not in takes:
            users = " or ".join(other for other in OPTIONS if option in OPTIONS[other])
            raise InputError(f"{option}={value} needs utility={users}, not {name}.")
    if is_custom:
        return custom_utility(name, utility)
    options = _Options(tokenize, model, device, layer, batch_size, comet_python, cache)
    return UTILITIES[name].build(options)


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
