"""What a simulation prints: a short table of regret and its bounds, and what needs attention."""

import textwrap
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from mbr_regret._core import Values
from mbr_regret._core.rounding import outwards
from mbr_regret.experiments._cli._console import emit, say
from mbr_regret.experiments._sweep._points import Bound, Point, Quantity

_WIDTH = 80
_MOST_ROWS = 24
_GAP = "  "
_TOO_FEW = "too few"
_HEADINGS = {Quantity.MEAN: "mean", Quantity.QUANTILE: "quantile"}


class _Column(NamedTuple):
    heading: str
    cells: list[str]

    @property
    def width(self) -> int:
        return max(map(len, [self.heading, *self.cells]))


def show_summary(points: Sequence[Point], keys: Sequence[str], claims_are_chosen: bool) -> None:
    """Print the regret at each point, with the paper's bound and ours or else the chosen claims.

    `keys` tell the points apart. The warnings cover every point, and not only those printed.
    """
    shown = points[:_MOST_ROWS]
    columns = _regret_columns(shown, with_bounds=not claims_are_chosen)
    _show_table(shown, keys, columns, omitted=len(points) - len(shown))
    for sentence in _legend(shown, keys, with_bounds=not claims_are_chosen):
        say(sentence)
    if claims_are_chosen:
        _show_claims(points, keys)
    for sentence in warnings_of(points, keys):
        say(sentence)


def warnings_of(points: Sequence[Point], keys: Sequence[str]) -> list[str]:
    """Return a sentence for each violated claim, and for each value that has too few trials."""
    sentences = _violations(points, keys) + _shortages(points)
    if any(point.rows[0]["precision_met"] is False for point in points):
        sentences.append(
            "Some settings fall short of the precision asked for: see the column precision_met."
        )
    return sentences


def _number(value: float | None, digits: int = 3) -> str:
    return "" if value is None else f"{value:.{digits}g}"


def _setting(point: Point, keys: Sequence[str]) -> str:
    return " ".join(f"{key}={point.keys[key]}" for key in keys if point.keys.get(key) is not None)


def _regret_columns(points: Sequence[Point], with_bounds: bool) -> list[_Column]:
    """Return the mean and then the quantile, each followed by the bounds on it."""
    rows = [point.rows[0] for point in points]
    if any(row["replicates"] > 1 for row in rows):
        spread = _Column("s.d.", [_number(row["regret_mean_sd"], 2) for row in rows])
    else:
        spread = _Column("s.e.", [_number(row["regret_mean_se"], 2) for row in rows])

    columns = []
    for quantity, heading in _HEADINGS.items():
        columns.append(_Column(heading, [_number(row[quantity]) or _TOO_FEW for row in rows]))
        if quantity is Quantity.MEAN:
            columns.append(spread)
        if with_bounds:
            columns.append(_bound_column("paper", [p.papers_bound(quantity) for p in points]))
            columns.append(_bound_column("ours", [p.our_best_bound(quantity) for p in points]))
    return [column for column in columns if any(column.cells)]


def _bound_column(heading: str, bounds: Sequence[Bound | None]) -> _Column:
    cells = []
    for bound in bounds:
        if bound is None:
            cells.append("")
            continue
        marks = "!" if bound.is_violated else ""
        marks += "" if bound.assumptions_met else "*"
        marks += "~" if bound.over_fixed_dataset else ""
        cells.append(marks + _number(outwards(bound.value, 3, up=True)))
    return _Column(heading, cells)


def _show_table(
    points: Sequence[Point], keys: Sequence[str], results: Sequence[_Column], omitted: int
) -> None:
    """Print a row for each point. Keys that do not fit beside the results head groups of rows."""
    columns = [_Column(key, [_key_text(point.keys.get(key)) for point in points]) for key in keys]
    columns += results
    in_heading = 0
    while in_heading < len(keys) and len(_line(columns[in_heading:], None)) > _WIDTH:
        in_heading += 1
    columns = columns[in_heading:]

    emit("\n" + _line(columns, None))
    last_heading = ""
    for place, point in enumerate(points):
        heading = _setting(point, keys[:in_heading])
        if heading != last_heading:
            emit(textwrap.fill(f"{heading or 'the other settings'}:", _WIDTH))
            last_heading = heading
        emit(_line(columns, place))
    if omitted:
        emit(f"... and {omitted} more in results.csv")
    emit("")


def _key_text(value: object) -> str:
    return "" if value is None else str(value)


def _line(columns: Sequence[_Column], place: int | None) -> str:
    """Return the row at this place, or with None the headings."""
    cells = [column.heading if place is None else column.cells[place] for column in columns]
    padded = [cell.rjust(column.width) for cell, column in zip(cells, columns, strict=True)]
    return _GAP.join(padded).rstrip()


def _legend(points: Sequence[Point], keys: Sequence[str], with_bounds: bool) -> list[str]:
    level = "1 - delta" if "delta" in keys else f"{1 - points[0].keys['delta']:.15g}"
    opening = f"Regret's mean and {level} quantile."
    if any(point.keys["replicates"] > 1 for point in points):
        opening += " s.d. is across the worlds."
    if any(point.keys["decoder"] == "map" for point in points):
        opening += " MAP's is in probability."
    if not with_bounds:
        return [opening]

    papers = [b for point in points for q in Quantity if (b := point.papers_bound(q))]
    ours = [b for point in points for q in Quantity if (b := point.our_best_bound(q))]
    if not papers + ours:
        return [f"{opening} No bound on them applies."]
    names = [
        f"{heading}: {', '.join(dict.fromkeys(bound.claim for bound in bounds))}."
        for heading, bounds in (("paper", papers), ("ours", ours))
        if bounds
    ]
    sentences = [f"{opening} Bounds follow what they bound.", " ".join(names)]
    worst = max(point.rows[0]["max_regret"] for point in points)
    if any(bound.value >= worst for bound in papers + ours):
        sentences.append(
            f"No regret exceeds {outwards(worst, 3, up=True):g}, so a larger bound is vacuous."
        )
    if unmet := {bound.claim for bound in papers + ours if not bound.assumptions_met}:
        sentences.append(_unmet([r for p in points for r in p.rows if r["claim"] in unmet]))
    if any(bound.over_fixed_dataset for bound in papers + ours):
        sentences.append("~ Its probability is over D, which is fixed here.")
    return sentences


def _unmet(rows: Sequence[Values]) -> str:
    needs = {text for row in rows for text in row["unmet"].split("; ") if text}
    return f"* Assumptions unmet. It needs one or more of: {'; '.join(sorted(needs))}."


def _show_claims(points: Sequence[Point], keys: Sequence[str]) -> None:
    """Print each chosen claim beside the value that it bounds."""
    pairs = [(point, row) for point in points for row in point.rows if row["claim"] is not None]
    first_places: dict[str, int] = {}
    for place, (_, row) in enumerate(pairs):
        first_places.setdefault(row["claim"], place)
    # However long the sweep, every claim has a row.
    kept = [
        p for place, p in enumerate(pairs) if place < _MOST_ROWS or place in first_places.values()
    ]
    if not kept:
        return
    rows = [row for _, row in kept]
    bounds = [
        ("" if row["assumptions_met"] else "*") + _number(outwards(row["bound"], 3, up=True))
        for row in rows
    ]
    columns = [
        _Column("claim", [row["claim"] for row in rows]),
        _Column("bound", bounds),
        _Column("measured", [_number(row["measured"]) or _TOO_FEW for row in rows]),
        _Column("tightness", [_number(row["tightness"]) for row in rows]),
        _Column("verdict", [row["verdict"] or "none" for row in rows]),
    ]
    _show_table([point for point, _ in kept], keys, columns, omitted=len(pairs) - len(kept))
    if not all(row["assumptions_met"] for row in rows):
        say(_unmet(rows))


def _violations(points: Sequence[Point], keys: Sequence[str]) -> list[str]:
    violated = defaultdict(list)
    for point in points:
        for row in point.rows:
            if row["verdict"] == "violated":
                violated[row["claim"]].append((point, row))

    sentences = []
    for claim, places in violated.items():
        # A violation within the claim's assumptions is the one that matters.
        point, row = max(places, key=lambda place: place[1]["assumptions_met"])
        clauses = [f"! {claim} is violated"]
        if len(places) > 1:
            clauses[0] += f" in {len(places)} rows, such as"
        if setting := _setting(point, keys):
            clauses[0] += f" at {setting}"
        if row["replicates"] > 1 and row["violated_replicates"]:
            clauses.append(f"in {row['violated_replicates']} of the {row['replicates']} worlds")
        if not row["assumptions_met"]:
            clauses.append("where its assumptions are unmet")
        sentences.append(", ".join(clauses) + ".")
    return sentences


def _shortages(points: Sequence[Point]) -> list[str]:
    """Return the table's own notes on the quantile and on the claims that need the most trials."""
    rows = [row for point in points for row in point.rows]
    sentences = []
    if short := [row for row in rows if row["quantile_trials_needed"]]:
        neediest = max(short, key=lambda row: row["quantile_trials_needed"])
        sentences.append(_shortage_note(neediest, "the quantile of regret"))

    # A claim on the quantile itself lacks only what the quantile does.
    if short := [row for row in rows if "for this claim" in (row["note"] or "")]:
        neediest = max(short, key=lambda row: row["claim_trials_needed"])
        sentence = _shortage_note(neediest, "this claim").replace("this claim", neediest["claim"])
        if len(short) > 1:
            claims = len({row["claim"] for row in short})
            sentence += (
                f" In all, {len(short)} rows of {claims} claim{'s' * (claims > 1)} lack trials, up "
                f"to delta={max(row['delta'] for row in short)}: see the column note."
            )
        sentences.append(sentence)
    return sentences


def _shortage_note(row: Values, subject: str) -> str:
    note = next(text for text in row["note"].split("; ") if f"for {subject}" in text)
    return f"At delta={row['delta']} there are {note}."
