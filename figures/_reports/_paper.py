"""The report of `reproduce`: each figure, with sentences computed from its table."""

from collections.abc import Iterable, Mapping

import pandas as pd
from matplotlib.figure import Figure

from mbr_regret._core import Values
from mbr_regret.bounds import CLAIMS
from mbr_regret.figures._plots._paper import bound_figure, comparison_figure, crossover_figure
from mbr_regret.figures._reports._page import Section, report_html, settings_section, span
from mbr_regret.figures._style import symbol

_X = {2: "n", 3: "dataset_size", 4: "n", 5: "dataset_size"}  # the key on each figure's x axis
_NUMBERS = ["claim", "bound", "regret_mean", "regret_mean_se", "regret_quantile", "tightness"]


def _join(items: Iterable[object]) -> str:
    """Return the items as "a, b and c"."""
    *rest, last = map(str, items)
    return f"{', '.join(rest)} and {last}" if rest else last


def _crossover_caption(table: pd.DataFrame) -> list[str]:
    """Return the paragraphs under Figure 1."""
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


def _comparison_caption(table: pd.DataFrame) -> list[str]:
    """Return the paragraphs under Figure 2."""
    crossovers = table.groupby("delta")["crossover_n"].first()
    where = _join(f"from n = {n:,} at δ = {delta:g}" for delta, n in crossovers.items())
    opening = (
        f"The MBR bound is no larger than the MAP bound {where}. The lower panels show each "
        "decoder's measured regret: MBR's is in utility and MAP's in probability, so their "
        "heights cannot be compared."
    )
    decoders = (rows for _, rows in table.groupby("decoder", sort=False))
    return [opening, *(" ".join(_bound_caption(rows, "n")) for rows in decoders)]


def _bound_caption(table: pd.DataFrame, x: str) -> list[str]:
    """Return the paragraphs under one of Figures 3 to 5, or for one decoder of Figure 2."""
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
    """Return a sentence on the ratio of the bound to the measured quantile."""
    if rows["tightness"].isna().all():
        return f"{subject} has no ratio to the quantile, which is 0 throughout."
    where = " where that is positive" if rows["tightness"].isna().any() else ""
    return f"{subject} is {span(rows['tightness'])} times the measured quantile{where}."


def _violations(rows: pd.DataFrame) -> str:
    """Return a sentence on how often the regret exceeds the bound."""
    if not rows["violation_rate"].any():
        return f"None of the {rows['claim_trials'].min():,} trials at any point exceeds it."
    return (
        f"Up to {rows['violation_rate'].max():.2%} of a point's trials exceed it, and it is "
        f"violated at {(rows['verdict'] == 'violated').sum()} of {len(rows)} points."
    )


def _vacuity(rows: pd.DataFrame, subject: str, x: str) -> str:
    """Return a sentence on where the bound is no smaller than the largest possible regret."""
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
    """Return a sentence on which of the claim's assumptions are not met."""
    unmet = dict.fromkeys(text for texts in rows["unmet"] for text in texts.split("; ") if text)
    if not unmet:
        return "Its assumptions are met."
    return f"Its assumptions are not met: {name} needs {_join(unmet)}."


def paper_lead(tables: dict[int, pd.DataFrame], settings: Values) -> list[str]:
    """Return the opening paragraphs. The first sums up the result."""
    rows = pd.concat([tables[number] for number in (3, 4, 5)]).query("family == 'published'")
    ratios = rows["tightness"].dropna()
    size = f"are {span(ratios)} times the measured quantile, " if len(ratios) else ""
    return [
        f"In Figures 3 to 5 the paper's bounds {size}are violated at "
        f"{(rows['verdict'] == 'violated').sum()} of {len(rows)} points, and are vacuous at "
        f"{rows['vacuous'].sum()} of them. Their assumptions are met at "
        f"{rows['assumptions_met'].sum()} points.",
        "The paper is by Ichihara, Jinnai, Ariu, Morimura and Uchibe (arXiv:2502.12685). These "
        "figures follow its captions and Appendix M. Its images and code were not available to "
        "us, so what the appendix leaves open is our choice, listed under Settings.",
        f"Each point has {settings['trials']:,} trials in each of {settings['replicates']} draws "
        f"of a world with {settings['world.size']:,} hypotheses. Regret pools the draws, a "
        "bound is its largest value over them, and bands "
        "span them (with one draw, bands are 95% intervals). A bound applies to the (1 − δ) "
        "quantile of regret, and is vacuous when no output at all has a larger regret. Passing on "
        "these friendly problems does not prove a theorem.",
    ]


def _title(number: int, settings: Values) -> str:
    n, size = f"n = {settings['n']:,}", f"|D| = {settings['dataset_size']:,}"
    utility = f"{settings['figure45_world']} utility"
    subjects = {
        1: f"where the MBR bound is below the MAP bound (d = {settings['d']})",
        2: f"MBR and MAP against n ({size})",
        3: f"Theorem 1 against |D| ({n}, embedding utility)",
        4: f"Theorem 2 against n ({size}, {utility})",
        5: f"Theorem 2 against |D| ({n}, {utility})",
    }
    return f"Figure {number}: {subjects[number]}"


def paper_figure(number: int, table: pd.DataFrame, settings: Values) -> Figure:
    """Return one of Figures 1 to 5, with its title."""
    if number <= 2:
        figure = crossover_figure(table) if number == 1 else comparison_figure(table)
    else:
        figure = bound_figure(table, _X[number])
    figure.suptitle(_title(number, settings))
    return figure


def paper_report(
    tables: dict[int, pd.DataFrame], settings: Values, pictures: Mapping[str, bytes]
) -> str:
    """Return the page, given each figure as a PNG named `figure1` and so on."""
    sections = []
    for number, table in tables.items():
        if number == 1:
            text = _crossover_caption(table)
        else:
            text = _comparison_caption(table) if number == 2 else _bound_caption(table, _X[number])
            table = table[[_X[number], "delta", "decoder", *_NUMBERS, "vacuous"]]
        picture = pictures[f"figure{number}"]
        sections.append(Section(_title(number, settings), text, picture, table, folded=True))
    title = "The figures of “Theoretical Guarantees for Minimum Bayes Risk Decoding”"
    return report_html(title, paper_lead(tables, settings), [*sections, settings_section(settings)])
