"""The report of a sweep of `simulate`: how fast regret changes with each key, beside the bounds."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import pandas as pd

from mbr_regret._core import Values
from mbr_regret._core.checks import as_list
from mbr_regret._core.rounding import outwards
from mbr_regret.figures._names import claim_title
from mbr_regret.figures._reports._page import Section, cell_text, report_html, settings_section
from mbr_regret.figures._style import symbol

_MOST_CURVES = 60  # in the table under a figure
_MOST_ROWS = 300  # in a folded table
_SHAPE_COUNTS = {
    "power law": "a power law",
    "not a power law": "not a power law",
    "floor": "reaching a floor",
    "flat": "flat",
    "zero": "reaching zero",
    "unclear": "of unclear shape",
    "two points": "of only two points",
    "too few trials": "with too few trials",
}
_HOW_TO_READ = (
    "A slope is that of the least-squares line through log regret against the log of the key, so "
    "−0.5 means that four times the key halves the regret. A bound's is over the same points.",
    "A power law has every point within 5% of that line. Any other curve has no single rate, so "
    "its slope is an average over the range, and its tail is given too: the last points that lie "
    "on one line, or those on the floor. The shape is unclear if chance could explain the bend. A "
    "curve is flat, or on a floor, where the slope's interval is within ±0.1 and the points are "
    "within 25% of each other. One that the trials cannot tell from zero at some point has no "
    "slope.",
    "Intervals are at 95%. With replicates they cover the redrawing of the worlds, and otherwise "
    "only the trials in this one world. Where settings share their draws, they allow for the "
    "worst correlation. The shape is that of the curve in the worlds that were drawn.",
)


@dataclass(frozen=True)
class _Curve:
    """The rows of slopes.csv for one curve of regret, with None in empty cells."""

    rows: list[Values]
    other_keys: Values

    @property
    def fit(self) -> Values:
        """The columns on regret, which all the rows share."""
        return self.rows[0]

    @property
    def is_mean(self) -> bool:
        return bool(self.fit["quantity"] == "regret_mean")

    @property
    def papers_bound(self) -> Values | None:
        return next((row for row in self.rows if row["is_papers_bound"]), None)

    @property
    def our_best_bound(self) -> Values | None:
        return next((row for row in self.rows if row["family"] == "our best"), None)


def _records(table: pd.DataFrame) -> list[Values]:
    return [
        {str(name): None if pd.isna(value) else value for name, value in record.items()}
        for record in table.to_dict("records")
    ]


def _curves(slopes: pd.DataFrame) -> dict[str, list[_Curve]]:
    """Return the curves along each key, starting with the key that has the most points."""
    keys = list(slopes.columns[1 : list(slopes.columns).index("quantity")])
    groups = defaultdict(list)
    for row in _records(slopes):
        groups[tuple(row[name] for name in ("key", *keys, "quantity"))].append(row)
    curves = defaultdict(list)
    for rows in groups.values():
        other_keys = {key: rows[0][key] for key in keys if rows[0][key] is not None}
        curves[rows[0]["key"]].append(_Curve(rows, other_keys))
    order = sorted(curves, key=lambda key: -max(curve.fit["points"] for curve in curves[key]))
    return {key: curves[key] for key in order}


def _value(value: object) -> str:
    if isinstance(value, int) and not isinstance(value, bool):
        return f"{value:,}"
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _setting(keys: Values) -> str:
    return ", ".join(f"{symbol(key)} = {_value(value)}" for key, value in keys.items())


def _signed(slope: float) -> str:
    return f"{slope:z.2f}".replace("-", "−")


def _slope(row: Values, name: str, label: str = "95% interval ") -> str:
    """Return a slope with its interval, which is rounded outwards."""
    low, high = row[f"{name}_low"], row[f"{name}_high"]
    if not math.isfinite(high - low):
        return f"{_signed(row[name])} (too few replicates for an interval)"
    ends = _signed(math.floor(100 * low) / 100), _signed(math.ceil(100 * high) / 100)
    return f"{_signed(row[name])} ({label}{ends[0]} to {ends[1]})"


def _range(row: Values, prefix: str = "") -> str:
    start, end = _value(row[f"{prefix}from"]), _value(row[f"{prefix}to"])
    return f"from {symbol(row['key'])} = {start} to {end}"


def _regret_clause(fit: Values) -> str:
    """Return what regret does. The shape comes before any slope that would hide it."""
    key, shape = symbol(fit["key"]), fit["shape"]
    if shape == "too few trials":
        return f"has no slope {_range(fit)}, because it needs {fit['trials_needed']:,} trials"
    if shape == "zero":
        return (
            f"reaches zero, as far as these trials can tell, at {key} = {fit['zero_at']}, so it "
            f"has no slope {_range(fit)}"
        )
    slope = _slope(fit, "slope")
    if shape == "flat":
        return (
            f"is flat near {fit['last_value']:.3g} {_range(fit)}, with a log-log slope of {slope}, "
            f"so it is on a floor or {key} hardly matters"
        )
    if shape == "floor":
        return (
            f"reaches a floor near {fit['floor']:.3g} {_range(fit, 'tail_')}, where its log-log "
            f"slope is {_slope(fit, 'tail_slope')}"
        )
    if shape == "power law":
        return f"{_direction(fit, 'slope')} as a power law {_range(fit)}, with a slope of {slope}"
    if shape == "two points":
        return (
            f"{_direction(fit, 'slope')} {_range(fit)} with a log-log slope of {slope}, though two "
            "points cannot show a power law"
        )
    verdict = "is not a power law" if shape == "not a power law" else "is not clearly a power law"
    if fit["interval_over"] != "trials":  # the interval covers other worlds, and the shape does not
        verdict = f"in the worlds drawn {verdict}"
    return (
        f"{_direction(fit, 'tail_slope')} with a log-log slope of {_slope(fit, 'tail_slope')} "
        f"{_range(fit, 'tail_')}, but {verdict} over the whole sweep from {_value(fit['from'])}"
    )


def _direction(fit: Values, slope: str) -> str:
    if fit[f"{slope}_high"] < 0:
        return "falls"
    return "rises" if fit[f"{slope}_low"] > 0 else "varies"


def _bound_clause(bound: Values, name: str, details: Sequence[str] = ()) -> str:
    """Return a bound's slope over the range that `_regret_clause` gave a slope for."""
    remarks = list(details)
    if bound["unmet_only_at"]:
        remarks.append(f"assumptions unmet at {symbol(bound['key'])} = {bound['unmet_only_at']}")
    elif not bound["assumptions_met"]:
        remarks.append("assumptions unmet")
    if bound["bound_slope"] is None:
        return f"{_with_remarks(name, remarks)} {bound['note']}"
    if bound["note"]:
        remarks.append(bound["note"])
    if bound["bound_shape"] in ("floor", "not a power law"):
        remarks.append("which has a floor" if bound["bound_shape"] == "floor" else "which bends")
    slope = bound["bound_slope" if bound["tail_from"] is None else "bound_tail_slope"]
    where = "there" if bound["tail_from"] is None else _range(bound, "tail_")
    return f"{_with_remarks(name, remarks)} has a slope of {_signed(slope)} {where}"


def _with_remarks(name: str, remarks: Sequence[str]) -> str:
    return f"{name} ({', '.join(remarks)})" if remarks else name


def _sentence(curve: _Curve, varied: Sequence[str]) -> str:
    """Return one sentence on a curve and the paper's bound on it."""
    if curve.is_mean:
        subject = "mean regret"
    elif "delta" in curve.other_keys:
        subject = f"the {1 - curve.other_keys['delta']:.15g} quantile of regret"
    else:
        subject = "the 1 − δ quantile of regret"
    text = f"{subject} {_regret_clause(curve.fit)}"
    if moving := curve.fit["moves_with"]:
        text = f"with {moving} changing too, {text}"
    fixed = {key: value for key, value in curve.other_keys.items() if key in varied}
    delta = fixed.pop("delta", None)  # the mean has none, and the quantile's name gives it
    if fixed:
        text = f"at {_setting(fixed)}, {text}"

    if paper := curve.papers_bound:
        title = claim_title(paper["claim"])
        if curve.is_mean and delta:
            title += f" at δ = {_value(delta)}"
        text += "; " + _bound_clause(paper, "the paper's bound on it", [title])
    else:
        text += "; no bound of the paper's on it was evaluated here"
    return f"{text[0].upper()}{text[1:]}."


def _last_values(curve: _Curve) -> list[str]:
    """Return the sentence on sizes, since a bound can have the right slope and be far too large."""
    fit = curve.fit
    if fit["slope"] is None:
        return []
    values = [f"that regret is {fit['last_value']:.3g}"]
    for name, bound in (("the paper's bound", curve.papers_bound), ("ours", curve.our_best_bound)):
        if bound and bound["bound_last_value"]:
            values.append(f"{name} is {outwards(bound['bound_last_value'], 3, up=True):g}")
    return [f"At {symbol(fit['key'])} = {_value(fit['to'])}, {'; '.join(values)}."]


def _answer(curves: Sequence[_Curve], varied: Sequence[str]) -> list[str]:
    """Return the sentences on one key: its first curve, and how the others differ."""
    # The mean leads, unless only the quantile has a bound in the paper.
    first = min(curves, key=lambda c: (c.papers_bound is None, c.fit["shape"] == "too few trials"))
    sentences = [_sentence(first, varied)]
    if first.fit["left_out"]:
        reason = "too few trials" if first.fit["trials_needed"] else "no logarithm"
        sentences.append(
            f"That leaves out {symbol(first.fit['key'])} = {first.fit['left_out']} ({reason})."
        )
    best = first.our_best_bound
    if best and best["bound_slope"] is not None:
        sentences.append(_bound_clause(best, "Our best bound") + ".")
    sentences += _last_values(first)

    # The mean has a row for each delta only because its bounds depend on delta.
    shapes = {}
    for curve in curves:
        keys = tuple(
            item for item in curve.other_keys.items() if item[0] != "delta" or not curve.is_mean
        )
        shapes[curve.is_mean, keys] = curve.fit["shape"]
    counts = Counter(shapes.values())
    if len(counts) > 1:
        listing = ", ".join(f"{count} {_SHAPE_COUNTS[shape]}" for shape, count in counts.items())
        sentences.append(f"The {len(shapes)} curves of means and quantiles differ: {listing}.")
    return sentences


def sweep_lead(slopes: pd.DataFrame, means: Sequence[Values], varied: Sequence[str]) -> list[str]:
    """Return a paragraph for each key that has slopes, or else one on the range of the mean.

    `means` has each setting's keys and `regret_mean`, and `varied` names the keys that differ.
    """
    if len(slopes):
        return [" ".join(_answer(curves, varied)) for curves in _curves(slopes).values()]
    rows = sorted(means, key=lambda row: row["regret_mean"])
    ends = []
    for row in (rows[0], rows[-1]):
        setting = _setting({k: row[k] for k in varied if k != "delta" and row.get(k) is not None})
        ends.append(f"{row['regret_mean']:.3g}" + (f" ({setting})" if setting else ""))
    return [
        f"Mean regret ranges from {ends[0]} to {ends[1]}, and there is no slope, which needs two "
        "positive values of a key that changes the problem or the decoding."
    ]


def _bound_cell(bound: Values | None, prefix: str) -> str:
    if bound is None or bound[f"bound_{prefix}slope"] is None:
        return ""
    return _signed(bound[f"bound_{prefix}slope"]) + ("" if bound["assumptions_met"] else " *")


def _summary(curves: Sequence[_Curve], varied: Sequence[str]) -> pd.DataFrame:
    """Return a row for each curve, over its tail where one slope would mislead."""
    rows = []
    for curve in curves[:_MOST_CURVES]:
        fit, paper = curve.fit, curve.papers_bound
        prefix = "" if fit["tail_from"] is None else "tail_"
        shape = fit["shape"]
        if shape == "too few trials":
            shape += f": needs {fit['trials_needed']:,}"
        elif shape == "zero":
            shape += f" at {fit['zero_at']}"
        keys = [key for key in varied if key != fit["key"]]
        row = {symbol(key): _value(curve.other_keys.get(key, "")) for key in keys}
        row |= {
            "regret": "mean" if curve.is_mean else "quantile",
            "shape": shape,
            "slope is over": f"{_value(fit[f'{prefix}from'])} to {_value(fit[f'{prefix}to'])}",
            "slope (95% interval)": ""
            if fit["slope"] is None
            else _slope(fit, f"{prefix}slope", ""),
            "paper's bound": claim_title(paper["claim"]) if paper else "",
            "its slope": _bound_cell(paper, prefix),
            "our best bound's": _bound_cell(curve.our_best_bound, prefix),
        }
        rows.append(row)
    return pd.DataFrame(rows)


def _key_section(
    key: str, curves: Sequence[_Curve], varied: Sequence[str], png: bytes | None
) -> Section:
    summary = _summary(curves, varied)
    caption = "Each curve's log-log slope is beside those of the bounds on it, over the same range."
    if not all(
        bound["assumptions_met"] for curve in curves for bound in [curve.papers_bound] if bound
    ):
        caption += " * marks a bound whose assumptions are unmet at some of the points."
    rows = [row for curve in curves for row in curve.rows]
    if len(curves) > _MOST_CURVES or len(rows) > _MOST_ROWS:
        caption += " These tables are cut short, and slopes.csv has every curve."
    every = pd.DataFrame(rows[:_MOST_ROWS], dtype=object).dropna(axis=1, how="all").map(cell_text)
    return Section(
        f"Regret against {symbol(key)}",
        [caption],
        png,
        table=every.drop(columns="key"),
        folded=True,
        summary=summary,
        notes=_HOW_TO_READ,
    )


def sweep_report(
    slopes: pd.DataFrame,
    lead: Sequence[str],
    varied: Sequence[str],
    pictures: Mapping[str, bytes],
    settings: Mapping[str, object],
) -> str:
    """Return the page. It opens with `lead`, and `pictures` has the sweep's figures by name."""
    remaining = dict(pictures)
    sections = [
        _key_section(key, curves, varied, remaining.pop(f"regret_vs_{key}", None))
        for key, curves in _curves(slopes).items()
    ]
    for name, png in remaining.items():
        if name.startswith("regret_vs_"):
            title = f"Regret against {symbol(name.removeprefix('regret_vs_'))}"
            caption = "This key has no slope. The numbers are in results.csv."
        else:
            title = f"Bound over regret: {claim_title(name.removeprefix('tightness_'))}"
            caption = "A ratio of 1 would be exactly tight. The numbers are in results.csv."
            if name == "claims":
                title = "Each bound beside what it bounds"
                caption = "The numbers are in results.csv."
        sections.append(Section(title, [caption], png))
    if "map" in as_list("decoder", settings["decoder"]):
        lead = [*lead, "MAP's regret is in probability, and any other decoder's is in utility."]
    return report_html("How fast does regret fall?", lead, [*sections, settings_section(settings)])
