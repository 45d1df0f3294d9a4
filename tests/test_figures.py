"""Figures fit for a paper: their size, fonts, names and lines."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib import rc_context
from matplotlib.figure import Figure

from mbr_regret import figures
from mbr_regret.bounds import CLAIMS, InputError
from mbr_regret.figures._names import claim_title
from mbr_regret.figures._plots._sweep import sweep_figures
from mbr_regret.figures._style import render
from mbr_regret.pools import EXAMPLE, channels, read_pools
from mbr_regret.simulate import World, simulate


@pytest.fixture(scope="module")
def table():
    return simulate(World(size=20), n=[2, 20, 2000], candidates="all", replicates=2, trials=50)


@pytest.fixture
def ax():
    return Figure().subplots()


def lines(ax):
    return {line.get_label(): line for line in ax.lines}


def assert_fit_for_print(path, inches):
    data = Path(path).read_bytes()
    assert b"/FontFile2" in data  # an embedded TrueType program
    assert b"/Type3" not in data
    assert float(re.search(rb"/MediaBox \[ 0 0 (\S+)", data)[1]) == pytest.approx(72 * inches)


def test_a_saved_plot_has_the_width_and_truetype_fonts_whatever_the_defaults(table, ax, tmp_path):
    figures.plot_regret(table, "n", ax)
    with rc_context({"pdf.fonttype": 3, "savefig.bbox": "tight"}):
        figures.save_figure(ax, tmp_path / "a.pdf", figure_width=3.03)
    assert_fit_for_print(tmp_path / "a.pdf", 3.03)
    assert (ax.figure.get_figwidth(), ax.figure.legends) == (6.4, [])
    figures.save_figure(ax.figure, tmp_path / "a.png", figure_width=3)
    assert int.from_bytes((tmp_path / "a.png").read_bytes()[16:20]) == 900
    for name, keys in (("a.svg", {}), ("b.pdf", {"figure_width": 77})):
        with pytest.raises(InputError, match=r"must end in \.pdf|inches from"):
            figures.save_figure(ax, tmp_path / name, **keys)


def test_a_heat_map_is_saved_with_its_colour_bar(table, ax, tmp_path):
    figures.plot_tightness_map(table.query("claim == 'theorem2'"), "n", "dataset_size", ax)
    ax.figure.colorbar(ax.images[0])
    figures.save_figure(ax, tmp_path / "a.png", figure_width=3)
    assert ax.get_position().x1 < ax.figure.axes[1].get_position().x0 < 1


def test_the_width_redraws_a_finished_run_and_changes_nothing_else(cli):
    line = "simulate world.size=20 n=[2,8] trials=50 out=run"
    assert "inches from 2.5" in cli(line, "figure_width=77").err
    assert not Path("run").exists()
    assert cli(line).status == 0
    before = [Path("run", name).read_bytes() for name in ("run.json", "results.csv")]
    assert "2 of 2 cells were already done" in cli(line, "figure_width=3.25").out
    assert_fit_for_print("run/regret_vs_n.pdf", 3.25)
    assert [Path("run", name).read_bytes() for name in ("run.json", "results.csv")] == before


def test_every_claim_has_a_readable_name_of_its_own():
    titles = [claim_title(name) for name in CLAIMS]
    assert len(set(titles)) == len(titles)
    assert [title for title in titles if "_" in title or not title[0].isupper()] == []
    assert claim_title("theorem1") == "Theorem 1"


def test_our_best_bound_is_the_least_of_the_sound_ones_over_every_world(table, ax):
    table = table.query("claim != 'instance_tails' or n != 20")  # so that the least changes
    ours = table.query("family == 'sound' and bounded == 'regret'")
    least = ours.pivot(index="n", columns="claim", values="bound_max")
    assert least.idxmin(axis=1).nunique() > 1
    drawn = lines(figures.plot_regret(table, "n", ax))
    assert drawn["Our best bound"].get_ydata().tolist() == least.min(axis=1).tolist()
    assert not {claim_title(name) for name in least} & set(drawn)
    every = lines(figures.plot_regret(table, "n", Figure().subplots(), bounds="all"))
    assert {claim_title(name) for name in least} < set(every)


@pytest.mark.parametrize("keys", [{}, {"temperature": 0.5}, {"utility_error": 0.1}])
def test_sound_bounds_that_compete_hold_at_delta_and_do_not_depend_on_the_draw(keys):
    """Otherwise their least would need a union bound."""
    keys |= {"candidates": "all", "model": ["empirical", "human"], "wd_trials": 3, "trials": 3}
    table = simulate(World(size=8), n=5, dataset_size=5, seed=[0, 1], **keys)
    for _, rows in table.query("family == 'sound' and bounded == 'regret'").groupby("model"):
        assert (rows.allowed_rate == rows.delta).all()
        assert rows.claim.nunique() == 1 or (rows.groupby("claim").bound.nunique() == 1).all()


def test_overlaid_runs_have_their_labels_and_colours_and_hide_no_line(table, ax):
    for label, color in (("_a", "black"), ("$b$", "red")):
        figures.plot_regret(table, "n", ax, label=label, color=color)
    handles, labels = ax.get_legend_handles_labels()
    half = len(handles) // 2
    assert len(handles) == len(ax.lines)
    assert (labels[1], labels[half + 1]) == (" _a: Mean regret", r"\$b\$: Mean regret")
    assert [line.get_color() for line in handles] == ["black"] * half + ["red"] * half
    for above, below in zip(handles[: half - 1], handles[half:], strict=False):
        assert below.zorder < above.zorder
        assert below.get_linewidth() > above.get_linewidth() + 1
    with pytest.raises(InputError, match="color=reddish"):
        figures.plot_regret(table, "n", ax, color="reddish")


def test_overlaid_runs_share_named_places_and_the_axis_names_each_unit(ax):
    both = simulate(World(size=20), n=4, decoder=["mbr", "map"], candidates="all", trials=50)
    figures.plot_regret(both.query("decoder == 'map'"), "decoder", ax, label="a")
    assert ax.get_ylabel() == "regret in probability"
    figures.plot_regret(both.query("decoder == 'mbr'"), "decoder", ax, label="b")
    assert ax.get_ylabel() == "regret in utility\n(MAP: in probability)"
    assert [label.get_text() for label in ax.get_xticklabels()] == ["map", "mbr"]
    assert lines(ax)["b: Mean regret"].get_xdata().tolist() == [1]


def test_a_second_run_leaves_the_zeros_of_the_first_in_view(table, ax):
    figures.plot_regret(table.assign(regret_mean=0.0), "n", ax)
    figures.plot_regret(table.assign(regret_mean=0.1, regret_quantile=500.0), "n", ax)
    assert ax.get_ylim()[0] < 0
    assert ax.get_ylim()[1] > 500


def test_a_result_its_table_and_the_saved_table_give_the_same_lines(table, tmp_path):
    study = channels(list(read_pools(EXAMPLE))[:4], grid=[0, 1], splits=20)
    table.to_csv(tmp_path / "results.csv")
    for plot, inputs, x in (
        (figures.plot_channel_trend, (study, study.trends), "beta"),
        (figures.plot_regret, (table, pd.read_csv(tmp_path / "results.csv")), "n"),
    ):
        first, second = (plot(each, x, Figure().subplots()).lines for each in inputs)
        np.testing.assert_allclose(*([a.get_xydata() for a in each] for each in (first, second)))
    with pytest.raises(InputError, match="not a dict"):
        figures.plot_regret({3: table}, "n", Figure().subplots())


@pytest.mark.parametrize("width", [2.5, 6.3])
def test_no_labels_overlap_or_leave_the_figure(table, width):
    for _, figure in (
        *sweep_figures(table, ["n"], width),
        *sweep_figures(table[table.n == 2], [], width),
    ):
        render(figure, "png")
        box = figure.get_tightbbox()
        assert box.x0 >= 0
        assert box.x1 <= width
        for axis in (figure.axes[0].xaxis, figure.axes[0].yaxis):
            low, high = sorted(axis.get_view_interval())
            shown = [
                tick.label1 for tick in axis.get_major_ticks() if low <= tick.get_loc() <= high
            ]
            boxes = [label.get_window_extent() for label in shown]
            assert len(boxes) > 1
            assert all(box.count_overlaps(boxes) == 1 for box in boxes)
