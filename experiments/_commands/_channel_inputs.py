"""The input keys of `channels`, and the runs that its lists of pools and utilities make."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

from mbr_regret._core import InputError, Values
from mbr_regret._core.checks import one_of
from mbr_regret._core.options import Option, options_of
from mbr_regret.experiments._cli._command import typed_list
from mbr_regret.experiments._commands._corpus import CORPUS_KEYS, FIELD_KEYS, READER_KEYS, Corpus
from mbr_regret.pools import Pool, Utility, make_utility
from mbr_regret.pools._internal import (
    OWN_KEYS,
    ChannelSettings,
    mark,
    require_references,
    require_sources,
)

_FILES = ("pool", *READER_KEYS, "matrix")
_INHERITED = ("format", "num_samples", *FIELD_KEYS)
_BY_POOL = (*_FILES, *(f"test_{key}" for key in _FILES), "independent", "tokenize", "names")
_BY_UTILITY = ("utility", "model", "layer")
_SHARED = ("device", "comet_python")

SETTING_KEYS = options_of(ChannelSettings)
_text = partial(Option, None, None, verbatim=True)
INPUT_KEYS = {
    **{key: entry for key, entry in CORPUS_KEYS.items() if key != "export"},
    "names": _text("a name for each of several pools (their files' names)", "Input files"),
    "quality": _text(
        "the metric that scores picks against the references (the utility)", "Quality"
    ),
    "quality_model": _text("hub name or folder of a neural quality metric", "Quality"),
    "quality_layer": Option(None, None, "the layer that quality=bertscore compares", "Quality"),
    **{
        f"test_{key}": CORPUS_KEYS[key]._replace(
            meaning=f"like {key}, for the test set" + " (the same value)" * (key in _INHERITED),
            topic="Test set",
        )
        for key in _FILES
    },
}


class Run(NamedTuple):
    """One pool under one utility. `keys` are those with which `decode` would read it."""

    name: str
    keys: Values
    corpus: Corpus
    test: Corpus | None
    utility: Utility | None
    quality: Utility


def _zipped(values: Values, keys: tuple[str, ...], leaders: tuple[str, ...]) -> Iterator[Values]:
    """Yield the keys' values for each entry of the leading keys. A single value is repeated."""
    lists = {key: typed_list(key, values[key]) for key in keys}
    count = max(len(lists[key]) for key in leaders)
    if count == 1:  # then a list is that pool's several references
        lists |= {key: [values[key]] for key in ("references", "test_references") if key in keys}
    for key, items in lists.items():
        if len(items) not in (1, count):
            raise InputError(
                f"{key} lists {len(items)} values and {leaders[0]} lists {count}: "
                f"give one value, or one for each {leaders[0]}."
            )
    for place in range(count):
        yield {key: items[place % len(items)] for key, items in lists.items()}


def _corpus(
    keys: Values, settings: ChannelSettings, needs_source: list[Utility]
) -> tuple[Corpus, set[bytes]]:
    """Return the checked corpus, and a hash of each pool, by which an overlap can be found."""
    marks = set[bytes]()

    def check(pool: Pool | None) -> None:
        pool = require_references(pool)
        marks.add(mark(pool.samples, pool.references))
        for utility in needs_source:
            utility.require_source(pool.source)

    corpus = Corpus({key: keys.get(key, e.default) for key, e in CORPUS_KEYS.items()}, check)
    require_sources(len(corpus.sizes))
    settings.require_memory(len(corpus.sizes))
    corpus.require_usable(settings.reading, settings.negative)
    return corpus, marks


def _test_corpus(
    keys: Values, settings: ChannelSettings, used: list[Utility], tuning: set[bytes]
) -> Corpus | None:
    """Return the checked test set, if there is one. `tuning` holds the tuning pools' hashes."""
    own = {key: keys[f"test_{key}"] for key in _FILES}
    if own["pool"] is None:
        if stray := next((key for key in _FILES if own[key] is not None), None):
            raise InputError(f"test_{stray}={own[stray]} needs test_pool=PATH.")
        return None
    if (own["matrix"] is None) != (keys["matrix"] is None):
        raise InputError("matrix and test_matrix go together: both sets need the same utility.")
    own |= {key: keys[key] for key in _INHERITED if own[key] is None}
    try:
        corpus, marks = _corpus(keys | own, settings, used)
    except InputError as error:
        raise InputError(f"In the test set, whose keys begin with test_: {error}") from None
    if marks <= tuning:
        raise InputError(
            "Every source of test_pool is also in pool. Leave test_pool out to cross-validate."
        )
    return corpus


class _Utilities:
    """Makes each utility once, and passes a shared option only to the utilities that take it."""

    def __init__(self, values: Values) -> None:
        self.values, self.made = values, dict[str, Utility]()
        self.unused = {key for key in _SHARED if values[key] is not None}

    def keys(self, own: Values, tokenize: str) -> Values:
        """Return the arguments of `make_utility`: the utility's own, and the shared ones."""
        taken = OWN_KEYS.get(own["utility"], ())
        self.unused -= set(taken)
        shared = {key: self.values[key] for key in _SHARED if key in taken}
        general = {key: self.values[key] for key in ("batch_size", "cache") if taken}
        general |= {"cache": self.values["cache"]} if ":" in str(own["utility"]) else {}
        return own | shared | general | {"tokenize": tokenize}

    def __call__(self, own: Values, tokenize: str) -> Utility:
        keys = self.keys(own, tokenize)
        name = repr([own, own["utility"] == "bleu" and tokenize])
        if name not in self.made:
            self.made[name] = make_utility(**keys)
        return self.made[name]


def _utility_keys(values: Values) -> list[Values]:
    """Return each utility's own keys. A single `model` or `layer` goes to those that take it."""
    each = list(_zipped(values, _BY_UTILITY, ("utility",)))
    for key in _BY_UTILITY[1:]:
        takers = [own for own in each if key in OWN_KEYS.get(own["utility"], ())]
        if takers and len(typed_list(key, values[key])) == 1:
            for own in each:
                own[key] = own[key] if own in takers else None
    return each


def _quality_keys(values: Values, own: Values, utilities: list[Values]) -> Values:
    """Return the quality metric's keys. Those not given come from the utility of that name."""
    name = values["quality"] or own["utility"]
    options = {"model": values["quality_model"], "layer": values["quality_layer"]}
    for key, value in options.items():
        if value is not None and key not in OWN_KEYS.get(name, ()):
            raise InputError(f"quality_{key}={value} has no meaning for quality={name}.")
    if name not in OWN_KEYS and ":" not in str(name):
        one_of(OWN_KEYS)("utility" if values["quality"] is None else "quality", name)
    twin = next((each for each in (own, *utilities) if each["utility"] == name), {})
    return {"utility": name} | {k: twin.get(k) if v is None else v for k, v in options.items()}


def _distinct_names(names: list[str]) -> list[str]:
    return [f"{name} ({i})" if names.count(name) > 1 else name for i, name in enumerate(names, 1)]


def runs_of(values: Values, settings: ChannelSettings) -> list[Run]:
    """Return a run for each pool and utility, with every file checked and every model loaded."""
    pools, utilities = list(_zipped(values, _BY_POOL, ("pool", "matrix"))), _utility_keys(values)
    pool_names = [keys["names"] or Path(keys["pool"] or "example").name for keys in pools]
    utility_names = _distinct_names([str(own["utility"]) for own in utilities])
    make, runs = _Utilities(values), []
    for keys, pool_name in zip(pools, _distinct_names(pool_names), strict=True):
        tokenize, is_given = keys["tokenize"], keys["matrix"] is not None
        if is_given and values["utility"] != CORPUS_KEYS["utility"].default:
            raise InputError(
                f"utility={values['utility']} cannot go with matrix=, which is computed. "
                "The metric against the references is quality=."
            )
        qualities = [make(_quality_keys(values, own, utilities), tokenize) for own in utilities]
        made = [make(own, tokenize) for own in utilities]
        corpus, marks = _corpus(keys, settings, made + qualities)
        test = _test_corpus(keys, settings, made + qualities, marks)
        for own, label, utility, quality in zip(
            utilities, utility_names, made, qualities, strict=True
        ):
            name = f"{pool_name}, {'matrix' if is_given else label}"
            decoding = {key: keys[key] for key in (*_FILES, "independent")}
            decoding |= make.keys(own, tokenize)
            runs.append(Run(name, decoding, corpus, test, None if is_given else utility, quality))
    for key in make.unused:
        raise InputError(f"{key}={values[key]} needs a utility or a quality that takes it.")
    return runs
