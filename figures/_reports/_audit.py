"""An audit in words, and as a page."""

import math
from collections.abc import Mapping

import pandas as pd

from mbr_regret._core.options import values_of
from mbr_regret._core.rounding import with_intervals
from mbr_regret.figures._names import claim_title
from mbr_regret.figures._plots._audit import audit_figures, decoder_label
from mbr_regret.figures._plots._bounds import best_of_ours
from mbr_regret.figures._reports._audit_answer import answer, interval_kind
from mbr_regret.figures._reports._page import Section, report_html, settings_section, span
from mbr_regret.figures._shortage import trials_lacking
from mbr_regret.figures._style import render
from mbr_regret.pools import Audit

_FEW_ROWS = 6
_MOST_SOURCES = 500  # in the page's table


def _reported_n(audit: Audit) -> int:
    """Return the n that the text quotes: the largest trusted one, or else the least tried."""
    table = audit.table
    return int(table["n"][table["trusted"]].max() if table["trusted"].any() else table["n"].min())


def _some(table: pd.DataFrame, headings: Mapping[str, str]) -> pd.DataFrame:
    """Return a few rows of a table by n, with these columns under headings in words."""
    rows = table.iloc[::-1].iloc[:: math.ceil(len(table) / _FEW_ROWS)].iloc[::-1]
    view: pd.DataFrame = with_intervals(rows, headings).rename(columns=headings)
    return view


def _numbers(audit: Audit, *starts: str) -> pd.DataFrame:
    return audit.table[["n", *(name for name in audit.table if str(name).startswith(starts))]]


def _samples_section(audit: Audit, png: bytes) -> Section:
    table = audit.table.dropna(subset="heldout_loss")
    metric = table["metric"].iloc[0] if "metric" in table else ""
    headings = {"n": "n", "heldout_loss": "held-out loss", "quality": metric}
    headings["quality_loss"] = f"loss in {metric}"
    notes = [
        "A trial decodes from n of a pool's samples, drawn without replacement, and scores the "
        "pick against the others. That is unbiased for the expected utility of decoding with n "
        "samples. The loss is against a larger budget, MBR with all samples but one, and is not "
        "regret against the best output. The answer is the least n tried from which the upper end "
        f"of its interval stays within the target. Bands are 95% intervals {interval_kind(audit)}.",
        "Sources differ much in quality, so its band is wide. A loss is paired by source, and is "
        "the number to use when comparing two n.",
    ]
    sentence = "The loss is how far n samples fall short of MBR with the whole pool."
    numbers = _numbers(audit, "heldout_", "quality")
    return Section(
        "What n samples give", [sentence], png, numbers, True, _some(table, headings), notes
    )


def _regret_section(audit: Audit, png: bytes) -> Section:
    quantile = f"{1 - audit.settings.delta:.10g} quantile"
    headings = {"n": "n", "regret_mean": "mean regret", "regret_quantile": quantile}
    note = (
        "Each pool stands for the model. A trial draws n samples from it with replacement and "
        f"decodes. Bands are 95% intervals {interval_kind(audit)}. The n in the answer is the "
        "least one tried from which the estimate stays at or below the target."
    )
    sentence = "Regret is the expected utility of the pool's best member minus that of the pick."
    sentences = [sentence]
    if needed := trials_lacking(audit.table, "quantile_trials_needed"):
        del headings["regret_quantile"]
        sentences.append(
            f"There are too few trials for its {quantile}, which needs {needed:,} over all sources."
        )
    summary = _some(audit.table, headings | {"trusted": "pool large enough"})
    numbers = _numbers(audit, "trusted", "regret_")
    return Section("Regret against n", sentences, png, numbers, True, summary, [note])


def _stopping_section(audit: Audit, png: bytes) -> Section:
    headings = {"price": "price", "mean_n": "mean n", "regret_mean": "mean regret"}
    headings |= {"fixed_n": "fixed n of equal regret", "saving": "saving"}
    headings |= {"quality": audit.table["metric"].iloc[0]} if "metric" in audit.table else {}
    note = (
        "The rule draws from each pool with replacement, up to "
        f"{audit.table['n'].max():,} samples. Resampling understates regret at large n, for the "
        "rule and for a fixed n alike. The recommended price is the highest whose interval for "
        "mean regret stays within the target."
    )
    sentence = "decode_adaptively stops drawing once one more sample is not worth its price."
    summary = with_intervals(audit.stopping, headings).rename(columns=headings)
    return Section("Stopping early", [sentence], png, audit.stopping, True, summary, [note])


def _bounds_section(audit: Audit, png: bytes) -> Section:
    n = _reported_n(audit)
    rows = audit.bounds[(audit.bounds["against"] == "model") & (audit.bounds["n"] == n)]
    columns = ["claim", "family", "bounded", "bound", "tightness"]
    columns += ["sources", "assumptions_met", "vacuous"]
    text = (
        "Tightness is the median over sources of the bound divided by "
        "the measured regret. The last three columns count sources: those to which the claim "
        "applies, those that meet its assumptions, and those where no output at all has a larger "
        "regret than the bound. Published bounds are as printed, with d = "
        f"{audit.settings.d or 'the rank of each matrix, at least 4'}. Sound bounds appear only "
        "where they apply."
    )
    lines = best_of_ours(rows[rows["family"] != "repair"], "n")
    summary = pd.concat(lines or [rows])[["claim", "bound", "tightness", "vacuous"]]
    summary = summary.assign(claim=summary["claim"].map(claim_title))
    summary = summary.rename(
        columns={"tightness": "bound / regret", "vacuous": "vacuous in sources"}
    )
    sentences = [f"These are the published bounds and the best of ours, at n = {n}."]
    if needed := trials_lacking(rows, "claim_trials_needed"):
        sentences.append(
            "There are too few trials for a source's own quantile, which needs "
            f"{needed:,}, so the bounds on it have no ratio."
        )
    return Section("The bounds", sentences, png, rows[columns], True, summary, [text])


def _assumptions_section(audit: Audit) -> Section:
    pools, limits = audit.pools, audit.settings.range

    def met(column: str) -> str:
        return f"{int(pools[column].dropna().sum())} of {pools[column].count()}"

    values = f"from {pools['utility_min'].min():.3g} to {pools['utility_max'].max():.3g}"
    rows = [(f"Range [{limits.low:g}, {limits.high:g}]", met("in_range"), values)]
    if "symmetric" in pools:
        smallest = f"smallest eigenvalue: {pools['smallest_eigenvalue'].min():.3g}"
        rows += [
            ("Symmetry", met("symmetric"), f"largest |U − U'|: {pools['asymmetry'].max():.3g}"),
            ("Positive semidefinite, once symmetrised", met("semidefinite"), smallest),
            ("Effective dimension", "", f"median {pools['effective_dimension'].median():.3g}"),
        ]
    rank, distinct = pools["rank"].median(), pools["distinct"].median()
    rows.append(("Rank", "", f"median {rank:g}, for {distinct:g} distinct samples"))
    text = (
        "The paper's theorems need a utility in [0, 1] that is an inner product in d dimensions: "
        "symmetric, positive semidefinite and of rank at most d. The effective dimension is the "
        "participation ratio of the centred matrix's eigenvalues."
    )
    table = pd.DataFrame(rows, columns=["property", "sources that have it", "measured"])
    return Section("The paper's assumptions", [text], table=table)


def _human_section(audit: Audit, png: bytes) -> Section:
    pools, decoder = audit.pools.dropna(subset="wd"), decoder_label(audit.settings.decoder.name)
    kernels = pools["mmd"].dropna()
    sentence = (
        f"Here the references of {len(pools):,} sources are the truth, and regret is against the "
        "sample that they favour most."
    )
    headings = {"n": "n", "human_regret_mean": f"mean regret of {decoder}"}
    headings["gain_over_map"] = "gain over the most frequent"
    headings["gain_over_logprob"] = "gain over the most probable"
    notes = [
        f"Decoding with the whole pool leaves a regret of {pools['human_floor'].mean():.3g}: the "
        "model is not the references, and with few references the best of many samples is partly "
        "best by luck.",
        f"The mean WD between the references and the pool is {pools['wd'].mean():.3g}. "
        + (
            f"The mean MMD is {kernels.mean():.3g}, over the {len(kernels)} sources whose "
            "symmetrised utility is a kernel."
            if len(kernels)
            else "There is no MMD, because the symmetrised utility is not a kernel."
        ),
    ]
    numbers = _numbers(
        audit, "human_regret_mean", "human_regret_map", "human_regret_logprob", "gain_"
    )
    summary = _some(audit.table, headings)
    return Section("Against the references", [sentence], png, numbers, True, summary, notes)


def audit_report(
    audit: Audit, utility: str = "the utility", pictures: Mapping[str, bytes] | None = None
) -> str:
    """Return an HTML report of an audit, which opens with how many samples reach the target.

    It goes on to held-out utility, quality and regret against n, stopping early, regret against
    the human references, the bounds, the paper's assumptions, the sources and the settings.

    Args:
        audit: The result of `pools.audit`.
        utility: The name that the text gives the utility.
        pictures: The figures `samples`, `regret`, `stopping`, `human` and `bounds` as PNG, if
            they are drawn already. By default they are drawn here.

    Returns:
        The page as text, which needs no other file. Save it as UTF-8.

    Example:
        >>> from mbr_regret.pools import EXAMPLE, audit, read_pools
        >>> pools = list(read_pools(EXAMPLE))[:4]
        >>> result = audit(pools, n=[1, 4], trials=20)
        >>> "Measured with chrF on 4 pools" in audit_report(result, "chrF")
        True
    """
    pngs = pictures or {name: render(each, "png") for name, each in audit_figures(audit).items()}
    parts = {"samples": _samples_section, "regret": _regret_section}
    parts |= {"stopping": _stopping_section, "human": _human_section, "bounds": _bounds_section}
    sections = [write(audit, pngs[name]) for name, write in parts.items() if name in pngs]
    sections.append(_assumptions_section(audit))
    cut = [f"The first {_MOST_SOURCES}."] if len(audit.pools) > _MOST_SOURCES else []
    sections.append(Section("Each source", cut, table=audit.pools[:_MOST_SOURCES], folded=True))
    settings = values_of(audit.settings) | {"range": list(audit.settings.range)}
    settings["quality"] = audit.table["metric"].iloc[0] if "metric" in audit.table else None
    sections.append(settings_section(settings))
    count, sizes = len(audit.pools), span(audit.pools["pool_size"])
    lead = [
        *answer(audit),
        f"Measured with {utility} on {count:,} pool{'s' * (count > 1)} of {sizes} samples, "
        f"with {audit.settings.trials:,} trials for each pool and n. It assumes that the samples "
        "are independent draws from the model.",
        *(f"Warning: {note}" for note in audit.notes),
    ]
    return report_html(
        f"How many samples does {decoder_label(audit.settings.decoder.name)} need?", lead, sections
    )
