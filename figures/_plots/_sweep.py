"""The figures of a simulation, chosen by the keys that it swept."""

import itertools
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from mbr_regret._core.files import file_stem
from mbr_regret.figures import _style as style
from mbr_regret.figures._names import claim_title
from mbr_regret.figures._plots._bounds import failure_multiples, with_own_claims
from mbr_regret.figures._plots._claims import plot_claims
from mbr_regret.figures._plots._marks import with_trials_needed
from mbr_regret.figures._plots._regret import plot_regret
from mbr_regret.figures._plots._tightness_map import plot_tightness_map

_MOST_COMBINATIONS = 12
_TITLE_LENGTH = 42  # in characters
_HEIGHT = 2.1  # of a panel, in inches
_CLAIMS_WIDTH = 4.7


class _Panel(NamedTuple):
    """One of the panels that each combination of keys gets. `plot` takes its rows and `ax`."""

    plot: Callable[..., Any]
    subject: str = ""


def sweep_figures(
    table: pd.DataFrame,
    swept: Sequence[str],
    figure_width: float | None = None,
    bounds: str = "best",
) -> Iterator[tuple[str, Figure]]:
    """Yield figures with their names: lines along each key, and heat maps over the two longest.

    The quantile and the mean have separate panels, each with the bounds on it. With
    `bounds="all"`, every claim on regret has a line and a map of its own.
    """
    table = with_trials_needed(table)
    keys = [*swept, "delta"]
    lines = keys if table["delta"].nunique() > 2 else swept
    if not swept:
        yield "claims", _claims_figure(table, figure_width)
    for x in lines:
        if found := panel_rows(table, keys, [x]):
            rows, fixed = panel_rows(_with_baselines(table, found[1], x), keys, [x]) or found
            panels = _regret_panels(rows, x, bounds)
            yield f"regret_vs_{x}", _panel_grid(rows, fixed, panels, figure_width)
    numeric = [key for key in lines if pd.api.types.is_numeric_dtype(table[key])]
    if len(numeric) < 2:
        return
    x, y = sorted(numeric, key=lambda key: -table[key].nunique())[:2]
    on_regret = with_own_claims(table[table["bounded"] == "regret"].dropna(subset=[x, y]))
    if bounds == "all":
        groups = on_regret.groupby("claim", sort=False)
    else:
        groups = on_regret[on_regret["family"] != "repair"].groupby("family", sort=False)
    for _, family in groups:
        claim = _representative(family)
        if found := panel_rows(family[family["claim"] == claim], keys, [x, y]):
            rows, fixed = found
            # The claim may speak of one value of a swept key alone, which the title must then name.
            fixed = [k for k in keys if k in fixed or (k not in (x, y) and table[k].nunique() > 1)]
            plot = partial(plot_tightness_map, x=x, y=y, scale_from=rows)
            figure = facets(rows, fixed, plot, figure_width)
            title = f"{style.value_text(claim_title(claim))} / measured quantile of regret"
            figure.suptitle(f"{title}\n{figure.get_suptitle()}".strip())
            yield f"tightness_{file_stem(claim)}", figure


def _claims_figure(table: pd.DataFrame, figure_width: float | None) -> Figure:
    """Return a panel of claims for each delta. Each is wide, to have room beside their names."""
    height = 0.15 * table["claim"].nunique() + 0.8
    panels = [_Panel(plot_claims)]
    columns = 2 if figure_width is None or figure_width > 2 * _CLAIMS_WIDTH else 1
    # A given width must not make the rows lower, or their names would touch.
    sizes = {"width": figure_width / columns if figure_width else _CLAIMS_WIDTH, "height": height}
    return _panel_grid(table, ["delta"], panels, figure_width, most_columns=columns, **sizes)


def _with_baselines(table: pd.DataFrame, fixed: Sequence[str], x: str) -> pd.DataFrame:
    """Return the table with each value of `x` that lacks a fixed key repeated in all its panels.

    So full MBR, which has no budget, stands beside the cheap decoders at every budget.
    """
    for key in fixed:
        lacks_key = table[key].isna().groupby(table[x], dropna=False).transform("all")
        if lacks_key.any() and not lacks_key.all():
            copies = [table[lacks_key].assign(**{key: v}) for v in table[key].dropna().unique()]
            table = pd.concat([*copies, table[~lacks_key]], ignore_index=True)
    return table


def _regret_panels(table: pd.DataFrame, x: str, bounds: str) -> list[_Panel]:
    """Return a panel for each quantile of regret that a claim bounds, and one for the mean."""
    plot = partial(plot_regret, x=x, bounds=bounds)
    multiples = failure_multiples(table)

    def plot_quantile(rows: pd.DataFrame, ax: Axes, multiple: float) -> None:
        is_chosen = rows["claim"].isin(table["claim"][multiples == multiple])
        if multiple == 1:  # every setting has this quantile, even if no claim bounds it
            plot(rows.assign(bounded=rows["bounded"].where(is_chosen)), ax=ax, statistic="quantile")
        elif is_chosen.any():
            plot(rows[is_chosen], ax=ax, statistic="quantile")

    panels = [_Panel(partial(plot_quantile, multiple=1), "Quantile")]
    for multiple in sorted(set(multiples.dropna()) - {1}):
        subject = f"Quantile at {multiple:g}δ" if multiple else "Largest"
        panels.append(_Panel(partial(plot_quantile, multiple=multiple), subject))
    return [*panels, _Panel(partial(plot, statistic="mean"), "Mean")]


def _representative(rows: pd.DataFrame) -> str:
    """Return the claim that most often has enough trials, then its assumptions, then is least."""
    ranks = rows.groupby("claim").agg(
        short=("claim_trials_needed", "count"),
        met=("assumptions_met", "sum"),
        size=("bound", "median"),
    )
    return str(ranks.sort_values(["short", "met", "size"], ascending=[True, False, True]).index[0])


def panel_rows(
    table: pd.DataFrame, keys: Sequence[str], axes: Sequence[str]
) -> tuple[pd.DataFrame, list[str]] | None:
    """Return the rows of the panels in which `axes` vary, and the keys that tell panels apart.

    The result is None if there is no such panel. A key that only some settings have, as |D| among
    several models, splits panels only if it has several values.
    """
    fixed = [k for k in keys if k not in axes and (k == "delta" or table[k].nunique() > 1)]
    if table.duplicated([*fixed, *axes, *table.columns.intersection(["claim"])]).any():
        fixed += [k for k in keys if k not in (*axes, *fixed)]
    groups = [rows for _, rows in table.groupby(fixed or (lambda _: 0), dropna=False, sort=False)]
    varied = [rows for rows in groups if all(rows[x].nunique(dropna=False) > 1 for x in axes)]
    return (pd.concat(varied), fixed) if varied else None


def facets(
    table: pd.DataFrame,
    keys: Sequence[str],
    plot: Callable[..., Any],
    figure_width: float | None,
    height: float = _HEIGHT,
) -> Figure:
    """Return a figure with `plot` for each combination of `keys`, or for an even selection."""
    return _panel_grid(table, keys, [_Panel(plot)], figure_width, height=height)


def _panel_grid(
    table: pd.DataFrame,
    keys: Sequence[str],
    panels: Sequence[_Panel],
    figure_width: float | None,
    most_columns: int = 4,
    **sizes: float,
) -> Figure:
    """Return a figure with `panels` for each combination of `keys`, or for an even selection."""
    groups = [rows for _, rows in table.groupby(list(keys) or (lambda _: 0), dropna=False)]
    count = min(len(groups), _MOST_COMBINATIONS)
    shown = [groups[i * (len(groups) - 1) // max(count - 1, 1)] for i in range(count)]
    columns = min(_columns(count, len(panels), figure_width), most_columns)
    sizes = {"height": _HEIGHT} | sizes
    figure, axes = style.wrapped_panels(count * len(panels), columns, figure_width, **sizes)
    for ax, (rows, panel) in zip(axes, itertools.product(shown, panels), strict=True):
        panel.plot(rows, ax=ax)
        first = rows.iloc[0].astype(object).where(rows.iloc[0].notna(), None)
        values = [f"{style.symbol(key)} = {style.value_text(first[key])[-24:]}" for key in keys]
        ax.set_title(_title(panel.subject, values), wrap=True)
    if count < len(groups):
        figure.suptitle(f"{count} of {len(groups)} combinations; results.csv has them all")
    style.shared_legend(figure, columns=max(3, columns + 1))
    return figure


def _columns(combinations: int, panels_each: int, figure_width: float | None) -> int:
    """Return the number of columns. A combination's panels share a row, if they fit in one."""
    if panels_each == 1:
        return {1: 1, 2: 2, 3: 3, 4: 2, 5: 3, 6: 3, 9: 3}.get(combinations, 4)
    has_room = figure_width is None or style.panels_across(figure_width) >= 4
    return 4 if panels_each == 2 and combinations > 3 and has_room else panels_each


def _title(subject: str, values: Sequence[str]) -> str:
    """Return a panel's title, in lines short enough not to reach its neighbour's."""
    lines = [f"{subject}:" if subject and values else subject]
    for value in [f"{value}," for value in values[:-1]] + list(values[-1:]):
        if lines[-1] and len(lines[-1]) + len(value) > _TITLE_LENGTH:
            lines.append(value)
        else:
            lines[-1] = f"{lines[-1]} {value}".strip()
    return "\n".join(lines)
