"""The `tightness` command."""

from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path

import pandas as pd

from mbr_regret.bounds._checks import flag
from mbr_regret.experiments._command import OUT, THREADS, Command, Key, Values, keys_of
from mbr_regret.experiments._commands._captions import span
from mbr_regret.experiments._console import progress, say, show_files, show_table
from mbr_regret.experiments._folder import write, write_table
from mbr_regret.experiments._multirun import job_by_job
from mbr_regret.experiments._studies._rates import REPLICATES, Rates, rates
from mbr_regret.experiments._studies._ratios import ProblemClass, ratio_table
from mbr_regret.figures._report import Section, report_html
from mbr_regret.figures._style import render
from mbr_regret.figures._theory import decoders_figure, rates_figure, ratio_figure
from mbr_regret.simulate._run import thread_count


def _prepare(values: Values) -> tuple[Values, Callable[[Path], pd.DataFrame]]:
    group = ProblemClass(**{key: values[key] for key in keys_of(ProblemClass)})
    with_rates, threads = flag("rates", values["rates"]), thread_count(values["threads"])

    def work(folder: Path) -> pd.DataFrame:
        points = len(group.n) * len(group.delta)
        with progress("Measuring", points * (1 + with_rates)) as advance:
            table = ratio_table(group, advance)
            measured = rates(seed=group.seed, threads=threads) if with_rates else None
        sections = [
            _ratio_section(folder, table),
            *(_rate_sections(folder, measured) if measured else []),
        ]
        lead = _lead(group, table)
        write(folder / "report.html", report_html("How tight are the bounds?", lead, sections))
        columns = ["claim", "family", "bound", "lower_bound", "ratio", "ratio_two_point"]
        show_table(_focus(table).dropna(subset="claim")[columns])
        say(f"\n{lead[0]}\n")
        if measured:
            show_table(_rounded(measured.exponents)[["scenario", "x", "exponent", "low", "high"]])
        show_files(folder, "report.html", "results.csv", "tightness.png")
        return table

    return asdict(group) | {"rates": with_rates}, work


def _focus(table: pd.DataFrame) -> pd.DataFrame:
    """The rows nearest to the paper's n = 500, at the largest delta."""
    rows = table[table["delta"] == table["delta"].max()]
    nearest = int(min(rows["n"], key=lambda n: abs(n - 500)))
    return pd.DataFrame(rows[rows["n"] == nearest])


def _lead(group: ProblemClass, table: pd.DataFrame) -> list[str]:
    rows = _focus(table)
    point = rows.sort_values("lower_bound").iloc[-1]
    answer = (
        f"At n = {point['n']:,} and δ = {point['delta']:g}, the worst (1 − δ) quantile of regret "
        f"in this class is at least {point['lower_bound']:.3g}"
    )
    if len(sound := rows[rows["family"] == "sound"].sort_values("bound")):
        best = sound.iloc[0]
        answer += f" and at most {best['bound']:.3g} ({best['claim']})"
        answer += f": a ratio of {best['ratio']:.3g}" if pd.notna(best["ratio"]) else ""
    else:
        answer += ". No sound bound covers the class without constants from the problem"
    utility = {
        "kernel": "any positive semidefinite utility",
        "inner_product": f"any inner product in {group.d} dimensions",
        "bounded": f"any utility with {group.size:,} candidates and any references",
    }[group.utility_class]
    model = f"a fresh D of {group.dataset_size:,}" if group.dataset_size else "P_model = P_human"
    reading = "all of Y as candidates" if group.candidates == "all" else "sampled candidates"
    return [
        f"{answer}.",
        f"The class: {utility} with values in [0, 1], {reading}, and {model}. Sound bounds are "
        "proved in docs/proofs.md, and each lower bound is an exact binomial calculation for a "
        "problem in the class, so their ratios involve no sampling. The truth lies between them. "
        "A published bound is shown as printed; a ratio below 1 means that it is false here.",
    ]


def _rounded(exponents: pd.DataFrame) -> pd.DataFrame:
    return exponents.round(3).replace(-0.0, 0.0)


def _picture(folder: Path, name: str, png: bytes) -> bytes:
    write(folder / f"{name}.png", png)
    return png


def _ratio_section(folder: Path, table: pd.DataFrame) -> Section:
    points = table.sort_values("lower_bound").drop_duplicates(["n", "delta"], keep="last")
    sources = ", ".join(
        f"{name} at {count}" for name, count in points["lower_source"].value_counts().items()
    )
    text = [f"Of the {len(points)} points, the best lower bound comes from {sources}."]
    if len(gains := (points["lower_bound"] / points["two_point"])[points["two_point"] > 0]):
        text[0] += f" It is {span(gains)} times the two-point threshold."
    if len(
        sound := table[table["family"] == "sound"].groupby(["n", "delta"])["ratio"].min().dropna()
    ):
        text[0] += f" The best sound bound is {span(sound)} times it."
    if len(flagged := table[table["unmet"] != ""]):
        text.append(
            f"{', '.join(flagged['claim'].unique())} assume an inner product in d dimensions, and "
            f"are drawn at d = {flagged['d'].iloc[0]}, against the lower bounds that fit in d "
            "dimensions."
        )
    columns = ["n", "delta", "claim", "bound", "two_point", "lower_bound", "lower_source", "ratio"]
    png = _picture(folder, "tightness", render(ratio_figure(table), "png"))
    return Section("Upper over lower bounds (no sampling)", text, png, table[columns], folded=True)


def _rate_sections(folder: Path, measured: Rates) -> list[Section]:
    for name, table in zip(("rate_curves", "rates", "decoders"), measured, strict=True):
        write_table(folder / f"{name}.csv", table)
    rate_text = (
        "The exponent is the slope of log mean regret on the log of n or |D| over the range shown, "
        f"with a 95% interval over {REPLICATES} redraws. The bounds' rate of −1/2 is that of the "
        "worst problem for each size. With a fixed gap regret falls exponentially, so that slope "
        "depends on the range. The scenarios do not depend on the class above."
    )
    pairs = measured.decoders.pivot(index=["p_human", "n"], columns="decoder")
    wins = {
        unit: (pairs[f"{unit}_high", winner] < pairs[f"{unit}_low", loser]).sum()
        for unit, winner, loser in (("utility", "mbr", "map"), ("probability", "map", "mbr"))
    }
    decoder_text = (
        "Both decoders see the same references, with all of Y as candidates and |D| = 5,000, and "
        f"each pick is scored both ways. With intervals apart, MBR has less regret in utility in "
        f"{wins['utility']} of {len(pairs)} settings, and MAP has less in probability in "
        f"{wins['probability']}. Bounds (δ = 0.1) are in their decoder's unit. The sound bound "
        "is the same for both, and on two unrelated hypotheses they are the same decoder, so the "
        "paper's larger constant for MAP does not show that MAP converges more slowly."
    )
    columns = [
        "p_human",
        "n",
        "decoder",
        "utility_regret",
        "probability_regret",
        "published_bound",
        "sound_bound",
    ]
    curves = _picture(folder, "rates", render(rates_figure(measured.curves), "png"))
    decoders = _picture(folder, "decoders", render(decoders_figure(measured.decoders), "png"))
    return [
        Section("Rates (measured)", [rate_text], curves, _rounded(measured.exponents)),
        Section("MBR against MAP (measured)", [decoder_text], decoders, measured.decoders[columns]),
    ]


_KEYS = {
    **keys_of(ProblemClass),
    "rates": Key(True, "also fit rates, and compare MBR with MAP"),
    "threads": THREADS,
    "out": OUT,
}
COMMAND = Command(_KEYS, "n=[100,500] delta=0.1 rates=false", job_by_job(_prepare))
