"""Decoding real pools: each source in turn is scored, decoded and certified."""

import itertools
import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from mbr_regret._core import ANY_TEXT
from mbr_regret._core.options import from_keys, options_of, takes
from mbr_regret.bounds._internal import mean_regret_limit
from mbr_regret.pools._channels._explaining import constant_notes
from mbr_regret.pools._decoding._scores import ANY_RIGHT, CorpusScores
from mbr_regret.pools._decoding._source import DecodeSettings, decode_source
from mbr_regret.pools._input_warnings import InputWarnings, is_unspaced
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._resuming import Keep
from mbr_regret.pools._scored import Scored, numbered_sources
from mbr_regret.pools._utilities._utility import UtilityLike


@dataclass(frozen=True)
class Decoding:
    """The result of `decode`.

    Attributes:
        table: A row for each source, with these columns.

            - `id`: the source's name.
            - `index`, `text`: the pick's position among the samples as given, from 0, and its
              text, which is None for a matrix without texts.
            - `expected_utility`: the pick's mean utility over the model's samples. It is NaN if
              the decoder did not ask for the pick's whole row.
            - `certificate`: a bound on the pick's regret under the model, in the utility's units.
            - `no_certificate`: why `certificate` is NaN, or "" where it is not.
            - `candidates`, `distinct`: the number of candidates, with and without duplicates.
            - `utility_calls`: the number of distinct pairs that the decoder asked for.
            - `answer`, with `utility=exact`: the pick's answer.
            - `system`, if the pools name systems: the first of those that wrote the pick.
            - `heldout_utility`, with `holdout`: the pick's mean utility over the held-out samples.
            - `rivals`, with `holdout`: the number of candidates that regret is measured against.

            The channel decoder adds these.

            - `plain_index`: plain MBR's pick.
            - `log_lead`: ln(the pick's score / the candidates' mean score).
            - `share_alpha`, `share_beta`, `share_gamma`, `share_delta`: each term's Shapley value
              in `log_lead`, as a fraction of it. They are NaN if there is no lead.
        quality: Corpus scores of the picks, over the sources that have human references. It is
            empty if none has.

            - `chrf`, `bleu`, and `chrf++` if that is the utility or the quality: from 0 to 100.
              A vote has none of these.
            - `accuracy`, `any_right`, with `exact`: the shares of sources whose pick, and of whose
              samples any, used or not, has a reference's answer.
            - `mean_utility`, with any other utility: its mean against each pick's best reference.
        notes: Warnings about the input.
        corpus: The same scores in a row, named in `system` after the decoder. Each has a 95%
            bootstrap interval over the `sources`, as `_low` and `_high`. Each system that was
            combined has a row too, with its paired `lead` over the combination in the quality
            metric, and the share of sources in which its text was `picked`.
        metric: The key in `quality` of the quality metric.
        signatures: sacreBLEU's signature for each of its scores.
        mean_certificate: With `holdout`, a bound on the mean regret of the picks, in the utility's
            units (see `bounds.mean_certificate`). It is None if the utility leaves `range`.
        best: With `best`, the best distinct candidates of each source by the decoder's own score:
            `id`, `rank` from 1, `index`, `text` and `score`.

    Example:
        >>> result = decode([Pool(["a cat", "a dog", "a cat"], references=["a cat"])])
        >>> result.table[["index", "text", "candidates", "distinct", "utility_calls"]]
           index   text  candidates  distinct  utility_calls
        0      0  a cat           3         2              4
        >>> round(result.quality["chrf"])
        100
    """

    table: pd.DataFrame
    quality: dict[str, float]
    notes: list[str]
    corpus: pd.DataFrame = field(default_factory=pd.DataFrame)
    metric: str = "chrf"
    signatures: dict[str, str] = field(default_factory=dict)
    mean_certificate: float | None = None
    best: pd.DataFrame = field(default_factory=pd.DataFrame)


@takes(options_of(DecodeSettings))
def decode(
    sources: Iterable[Pool | Scored], utility: UtilityLike = "chrf", **options: Any
) -> Decoding:
    """Pick a candidate for each source, and bound the regret of that pick.

    By default this is MBR: the candidate h with the highest mean of u(h, r) over the model's
    samples r, which are the pool's pseudo-references if it has any. Of tied scores, the first wins.

    With probability 1 - delta for each source, no candidate's expected utility under the model
    exceeds the pick's by more than its certificate (see `bounds.certificate`). That assumes
    independent samples and a utility within `range`, and applies only to plain, unweighted MBR.

    With `holdout`, that many of each source's samples are kept from the decoder, and bound the mean
    regret of all the picks, for any decoder. Samples that `n` leaves unused still count as rivals.
    If the candidates are not the references, both keys count references, and all candidates stay.

    `decoder` is a name or an instance of your own `simulate.Decoder`. Giving `weights`, `preset`,
    or another value than the default for `reading`, `root` or `negative` chooses `channel`, whose
    score `channels` describes.

    Args:
        sources: Pools, or matrices from `Scored.from_matrix`. They are read one at a time.
        utility: Scores the pools: a name, a function of two texts, or from `make_utility`.
        {options}

    Returns:
        A `Decoding`, with the corpus `quality`, any `notes`, and a `table` with a row for each
        source: `id`, `index`, `text`, `expected_utility`, `certificate`, `no_certificate`,
        `candidates`, `distinct` and `utility_calls`. `help(Decoding)` defines each column, and
        the results that options add.

    Example:
        >>> pool = Pool(["a dog", "a dog", "the cat sat", "the cat sat down", "the cat sat up"])
        >>> decode([pool]).table[["text", "utility_calls"]]
                       text  utility_calls
        0  the cat sat down             16
        >>> decode([pool], decoder="map").table[["text", "expected_utility", "utility_calls"]]
            text  expected_utility  utility_calls
        0  a dog               NaN              0
    """
    return decode_resumably(sources, utility, from_keys(DecodeSettings, options), Keep())


def decode_resumably(
    sources: Iterable[Pool | Scored], utility: UtilityLike, settings: DecodeSettings, keep: Keep
) -> Decoding:
    """Do the work of `decode`, with each source's result passing through `keep`."""
    stream = numbered_sources(sources, utility, **settings.utility_options(utility))
    first, warnings, records, references = next(stream), InputWarnings(), [], []
    scorer, span = CorpusScores(settings, first.utility), settings.range
    for position, source in enumerate(itertools.chain([first], stream)):
        work = partial(decode_source, source, position, settings, scorer)
        records.append(keep(["source", position], work))
        warnings.see(source, records[-1]["matrix"])
        references.append(source.pool.references if source.pool else ())
    judged = [record["quality"] for record in records if record["quality"]]
    with pd.option_context(*ANY_TEXT):
        table = pd.DataFrame([record["row"] for record in records])
        best = pd.DataFrame([row for record in records for row in record["best"]])
        corpus = scorer.table(judged, settings.decoder.name, settings.seed)
    notes, limit = warnings.notes(span, settings.lower_is_better), None
    notes += constant_notes(settings.decoder, sum(r["all_tied"] for r in records), len(table))
    if not span.holds(warnings.least, warnings.greatest):
        # One value outside shows that the range is wrong, which voids every certificate.
        seen = span.as_given(warnings.least, warnings.greatest, settings.lower_is_better)
        table["certificate"] = math.nan
        table["no_certificate"] = table["no_certificate"].replace("", span.request(*seen))
        if settings.holdout:
            notes.append(f"The mean regret has no certificate, because {span.request(*seen)}.")
    elif settings.holdout:
        terms = np.array([record["terms"] for record in records])
        limit = span.width * mean_regret_limit(terms, settings.holdout, settings.delta)
    quality = {key: float(corpus[key][0]) for key in (*scorer.metrics, ANY_RIGHT) if key in corpus}
    if judged and scorer.own.key not in quality:
        notes.append(f"There is no {scorer.own.name}: the utility fails on a human reference.")
    notes += _quality_notes(references, settings.tokenize if "bleu" in quality else None)
    return Decoding(
        table, quality, notes, corpus, scorer.own.key, scorer.signatures(judged), limit, best
    )


def _quality_notes(references: list[Sequence[str]], tokenize: str | None) -> list[str]:
    """Return warnings about the corpus scores, given each source's human references."""
    joined, notes = ["".join(each) for each in references if each], []
    if 0 < len(joined) < len(references):
        notes.append(f"Corpus quality covers the {len(joined)} sources that have references.")
    if 2 * sum(map(is_unspaced, joined)) > len(joined) and tokenize == "13a":
        notes.append("Corpus BLEU needs tokenize=zh, ja-mecab or char for this language.")
    return notes
