"""What each of the paper's figures shows, in sentences computed from its table."""

from collections.abc import Iterable
from typing import Any

import pandas as pd

from mbr_regret.bounds import CLAIMS
from mbr_regret.figures._style import symbol


def _join(items: Iterable[object]) -> str:
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def _number(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def span(values: "pd.Series[Any]") -> str:
    """The range of the values in words."""
    low, high = _number(values.min()), _number(values.max())
    return low if low == high else f"{low} to {high}"


def crossover_caption(table: pd.DataFrame) -> list[str]:
    """Figure 1."""
    sentences = [
        f"At δ = {delta:g} the crossover moves from n = {rows['crossover_n'].iloc[0]:,} at |D| = "
        f"{rows['dataset_size'].iloc[0]:,} to n = {rows['crossover_n'].iloc[-1]:,} at |D| = "
        f"{rows['dataset_size'].iloc[-1]:,}, and tends to {rows['crossover_n_case2'].iloc[0]:,}."
        for delta, rows in table.groupby("delta")
    ]
    return [
        "On and to the right of the curve, the MBR bound (Theorem 2) is no larger than the MAP "
        "bound (Theorem 4). " + " ".join(sentences),
        "The curve is a closed form, so this figure has no trials. It compares two upper bounds "
        "on regrets in different units, and does not show that either decoder has less regret.",
    ]


def comparison_caption(table: pd.DataFrame) -> list[str]:
    """Figure 2."""
    crossovers = table.groupby("delta")["crossover_n"].first()
    where = _join(f"from n = {n:,} at δ = {delta:g}" for delta, n in crossovers.items())
    opening = (
        f"The MBR bound is no larger than the MAP bound {where}. The lower panels show each "
        "decoder's measured regret: MBR's is in utility and MAP's in probability, so their "
        "heights cannot be compared."
    )
    decoders = (rows for _, rows in table.groupby("decoder", sort=False))
    return [opening, *(" ".join(bound_caption(rows, "n")) for rows in decoders)]


def bound_caption(table: pd.DataFrame, x: str) -> list[str]:
    """Figures 3 to 5, and each decoder of Figure 2."""
    published = table[table["family"] == "published"]
    name = CLAIMS[published["claim"].iloc[0]].source
    rows = published[published["delta"] == published["delta"].max()]
    first, last = rows.iloc[0], rows.iloc[-1]
    paragraphs = [
        f"From {symbol(x)} = {first[x]:,} to {last[x]:,}, the mean {first['decoder'].upper()} "
        f"regret goes from {first['regret_mean']:.3g} to {last['regret_mean']:.3g}. At δ = "
        f"{first['delta']:g} its quantile goes from {first['regret_quantile']:.3g} to "
        f"{last['regret_quantile']:.3g}, and {name} from {first['bound']:.3g} to "
        f"{last['bound']:.3g}. {_tightness(published, name)} {_violations(published)}",
        f"{_vacuity(published, name, x)} {_assumptions(published, name)}",
    ]
    if len(sound := table[table["family"] == "sound"]):
        best = sound.loc[sound.groupby([x, "delta"])["bound"].idxmin()]
        subject = f"The smallest sound bound ({_join(best['claim'].unique())})"
        paragraphs.append(f"{_tightness(best, subject)} {_vacuity(best, 'It', x)}")
    return paragraphs


def _tightness(rows: pd.DataFrame, subject: str) -> str:
    if rows["tightness"].isna().all():
        return f"{subject} has no ratio to the quantile, which is 0 throughout."
    where = " where that is positive" if rows["tightness"].isna().any() else ""
    return f"{subject} is {span(rows['tightness'])} times the measured quantile{where}."


def _violations(rows: pd.DataFrame) -> str:
    if not rows["violation_rate"].any():
        return f"None of the {rows['claim_trials'].min():,} trials at any point exceeds it."
    return (
        f"Up to {rows['violation_rate'].max():.2%} of a point's trials exceed it, and it is "
        f"violated at {(rows['verdict'] == 'violated').sum()} of {len(rows)} points."
    )


def _vacuity(rows: pd.DataFrame, subject: str, x: str) -> str:
    worst = f"the worst output's regret (at most {rows['max_regret'].max():.3g})"
    if rows["vacuous"].all():
        return f"{subject} is vacuous at every point: it is never below {worst}."
    if not rows["vacuous"].any():
        return f"{subject} is below {worst} at every point, in at least one redraw."
    places = _join(
        f"{symbol(x)} = {_join(f'{value:,}' for value in group[x])} for δ = {delta:g}"
        for delta, group in rows[rows["vacuous"]].groupby("delta")
    )
    return f"{subject} is vacuous, no smaller than {worst} in every redraw, at {places}."


def _assumptions(rows: pd.DataFrame, name: str) -> str:
    unmet = dict.fromkeys(text for texts in rows["unmet"] for text in texts.split("; ") if text)
    if not unmet:
        return "Its assumptions are met."
    return f"Its assumptions are not met: {name} needs {_join(unmet)}."
