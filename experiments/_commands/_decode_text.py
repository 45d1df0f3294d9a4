"""What `decode` prints: the first picks, the corpus scores and the certificates."""

import sys

import pandas as pd

from mbr_regret._core.rounding import estimate_text, outwards
from mbr_regret.experiments._cli._console import emit, say, show_table
from mbr_regret.experiments._storage._files import TEXT_COLUMNS
from mbr_regret.pools import Decoding
from mbr_regret.pools._internal import DecodeSettings

_SHOWN = 5
_NAMES = {"chrf": "corpus chrF", "bleu": "BLEU", "chrf++": "chrF++", "accuracy": "accuracy"}
_NAMES |= {"any_right": "share with any sample right", "mean_utility": "mean utility"}


def _printable(text: str) -> str:
    """Return a text as one short line in the terminal's encoding, without control characters."""
    line = "".join(letter if letter.isprintable() else " " for letter in text[:200])
    encoding = sys.stdout.encoding or "utf-8"
    line = line.encode(encoding, "replace").decode(encoding)
    return line if len(text) <= 200 else f"{line}..."


def _sources(count: int) -> str:
    return f"{count:,} source{'s' * (count > 1)}"


def show_picks(result: Decoding, utility: str) -> None:
    table = result.table
    names = ["id", "index", "system", "expected_utility", "certificate"]
    view = table.head(_SHOWN).filter([*names, "answer" if "answer" in table else "text"])
    view = view.dropna(axis=1, how="all")
    texts = view.columns.intersection(list(TEXT_COLUMNS))
    show_table(view.assign(**{name: view[name].map(_printable) for name in texts}))
    rest = f"; above are the first {_SHOWN}" if len(table) > _SHOWN else ""
    say(f"\nDecoded {_sources(len(table))} with {utility}{rest}.")
    if "plain_index" in table:
        shares = table.filter(like="share_").median().dropna().rename(lambda k: k.split("_")[1])
        parts = ", ".join(f"{k} {share:.2f}" for k, share in shares.items())
        changed = (table["index"] != table["plain_index"]).sum()
        say(f"The weights change {changed} of plain MBR's picks.")
        if parts:
            say(f"Median shares in a pick's lead over the mean candidate: {parts}.")


def show_scores(result: Decoding, hidden: list[str]) -> None:
    """Print the corpus scores, and those of any systems."""
    if not result.quality:
        return
    table, own = result.corpus, result.corpus.iloc[0].to_dict()
    keys = [k for k in result.quality if k not in hidden]
    digits = {k: 2 + len(str(int(own[k]))) if k in result.signatures else 3 for k in keys}
    scores = ", ".join(f"{_NAMES[key]} {estimate_text(own, key, digits[key])}" for key in keys)
    bands = " Brackets are 95% intervals over sources." * (own["sources"] > 1)
    if keys:
        say(f"Against the references: {scores}.{bands}")
    for key in filter(result.signatures.get, keys):
        say(f"  {key}: {result.signatures[key]}")
    if "lead" in table:
        ranked = table.sort_values("lead", ascending=False, key=lambda leads: leads.fillna(0))
        view = ranked.filter(["system", *keys, "picked"]).round(dict.fromkeys(result.signatures, 2))
        view = view.assign(system=view["system"].map(_printable)).round({"picked": 3})
        emit("")
        show_table(view, digits=4)
        best = table.iloc[table["lead"].argmax()].to_dict()
        verb = "beats" if best["lead"] > 0 else "does not beat"
        say(
            f"\nThe best system, {_printable(best['system'])}, {verb} the combination: its lead in "
            f"{_NAMES[result.metric]} is {estimate_text(best, 'lead', 2)}. It was chosen on these "
            "references, which flatters it."
        )


def certificate_statement(result: Decoding, utility: str, settings: DecodeSettings) -> str | None:
    """Return the test set's certificate in words, with what it does not cover."""
    if result.mean_certificate is None:
        return None
    limit, ends = outwards(result.mean_certificate, 2, up=True), settings.range
    rivals, used = (_extent(result.table[name]) for name in ("rivals", "candidates"))
    return (
        f"With probability at least {1 - settings.delta:.10g}, the mean regret of our picks on "
        f"these {_sources(len(result.table))}, each chosen from {used} candidates, is at most "
        f"{limit:g} against the best of {rivals}. Regret is in expected utility under the model "
        f"({utility}, from {ends.low:g} to {ends.high:g}), and is certified by "
        f"{settings.holdout:,} held-out samples for each source, which are assumed to be "
        "independent draws. The bound does not cover a single source, other sources, outputs "
        "outside those candidates, or human judgement."
    )


def _extent(counts: "pd.Series[int]") -> str:
    return " to ".join(f"{count:,}" for count in sorted({counts.min(), counts.max()}))


def show_certificates(table: pd.DataFrame, delta: float, statement: str | None) -> None:
    if statement:
        say(f"\n{statement}")
        return
    if len(limits := table["certificate"].dropna()):
        median, largest = (outwards(float(x), 3, up=True) for x in (limits.median(), limits.max()))
        say(
            f"Certificates: median {median:g}, largest {largest:g}. With "
            f"probability {1 - delta:.10g} for each source, no candidate's expected utility under "
            "the model exceeds the pick's by more. This assumes that the samples are independent "
            "draws, which beam search and deduplication break. holdout= bounds the mean over all "
            "sources, far more tightly."
        )
    for reason, count in table["no_certificate"].value_counts().items():
        if reason:
            say(f"No certificate for {count} of {_sources(len(table))}: {reason}.")
