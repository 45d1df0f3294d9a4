"""An audit in words, and as a page."""

from collections.abc import Mapping

import pandas as pd

from mbr_regret._core.options import values_of
from mbr_regret.figures._plots._audit import audit_figures, decoder_label
from mbr_regret.figures._reports._page import Section, report_html, settings_section, span
from mbr_regret.figures._style import render
from mbr_regret.pools import Audit

_MOST_SOURCES = 500  # in the page's table


def _decoder(audit: Audit) -> str:
    return decoder_label(audit.settings.decoder.name)


def _needed_text(audit: Audit, needed: int) -> str:
    """Return the n needed as text, qualified if it is the least tried or too large to trust."""
    trusted = needed <= audit.pools["trusted_n"].min()
    if needed == audit.table["n"].min() > 1:
        return f"{needed:,} or fewer" if trusted else f"perhaps {needed:,} (the least n tried)"
    return f"{needed:,}" if trusted else f"{needed:,} or more"


def answer(audit: Audit) -> list[str]:
    """Return a sentence on how many samples reach the target, and a caveat if one applies."""
    settings, trusted = audit.settings, audit.pools["trusted_n"].min()
    mean, quantile = (audit.n_needed(f"regret_{name}") for name in ("mean", "quantile"))
    last, share = audit.table.iloc[-1], f"{100 * (1 - settings.delta):.10g}% of picks"
    target, at_last = f"{settings.target:g}", f"at n = {last['n']:,}"
    if mean is None:
        final = f"{last['regret_mean']:.3g} {at_last}"
        first = f"does not reach {target}: it is {final}, the largest tried"
    else:
        first = f"falls to {target} with {_needed_text(audit, mean)} samples for each source"
    if quantile is None:
        second = f"{share} are only within {last['regret_quantile']:.3g} of the best {at_last}"
    else:
        close = "that close to" if mean else f"within {target} of"
        second = f"{share} are {close} the best with {_needed_text(audit, quantile)}"
    sentences = [f"Mean regret {first}{', and' if mean and quantile else ';'} {second}."]
    if any((needed or last["n"]) > trusted for needed in (mean, quantile)):
        sentences.append(
            f"Pools of {span(audit.pools['pool_size'])} can be trusted only up to n = {trusted}. "
            "Beyond that, resampling understates regret: draw larger pools for a firm answer."
        )
    return sentences


def _reported_n(audit: Audit) -> int:
    """Return the n that the text quotes: the largest trusted one, or else the least tried."""
    table = audit.table
    return int(table["n"][table["trusted"]].max() if table["trusted"].any() else table["n"].min())


def _regret_section(audit: Audit, png: bytes) -> Section:
    bands = "over sources" if len(audit.pools) > 1 else "for the Monte Carlo error, given this pool"
    paragraphs = [
        "Each pool stands for the model. A trial draws n samples from it with replacement and "
        "decodes. Regret is the expected utility of the pool's best member minus that of the pick. "
        f"Bands are 95% intervals {bands}. The n in the answer is the least one tried from which "
        "regret stays at or below the target."
    ]
    if fixed := (audit.pools["candidates"] == "all").sum():
        paragraphs.append(
            f"In {fixed} of {len(audit.pools)} sources every candidate competes in every trial, "
            "so n counts only the references."
        )
    columns = ["n", "trusted", *(name for name in audit.table if str(name).startswith("regret_"))]
    return Section("Regret against n", paragraphs, png, audit.table[columns], folded=True)


def _bounds_section(audit: Audit, png: bytes) -> Section:
    n = _reported_n(audit)
    rows = audit.bounds[(audit.bounds["against"] == "model") & (audit.bounds["n"] == n)]
    columns = ["claim", "family", "bounded", "bound", "tightness"]
    columns += ["sources", "assumptions_met", "vacuous"]
    text = (
        f"The table is for n = {n}. Tightness is the median over sources of the bound divided by "
        "the measured regret. The last three columns count sources: those to which the claim "
        "applies, those that meet its assumptions, and those where no output at all has a larger "
        "regret than the bound. Published bounds are as printed, with d = "
        f"{audit.settings.d or 'the rank of each matrix, at least 4'}. Sound bounds appear only "
        "where they apply."
    )
    return Section("The bounds", [text], png, rows[columns])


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
    pools, n = audit.pools.dropna(subset="wd"), _reported_n(audit)
    row = audit.table[audit.table["n"] == n].iloc[0]
    kernels = pools["mmd"].dropna()
    paragraphs = [
        f"Here the references of {len(pools)} sources are the truth, and regret is against the "
        f"sample that they favour most. At n = {n} {_decoder(audit)}'s mean regret is "
        f"{row['human_regret_mean']:.3g}. Decoding with the whole pool leaves "
        f"{pools['human_floor'].mean():.3g}: the model is not the references, and with few "
        "references the best of many samples is partly best by luck.",
        f"The mean WD between the references and the pool is {pools['wd'].mean():.3g}. "
        + (
            f"The mean MMD is {kernels.mean():.3g}, over the {len(kernels)} sources whose "
            "symmetrised utility is a kernel."
            if len(kernels)
            else "There is no MMD, because the symmetrised utility is not a kernel."
        ),
    ]
    for name, rival in (("map", "most frequent"), ("logprob", "most probable")):
        if (gain := f"gain_over_{name}") in row:
            band = ""
            if f"{gain}_low" in row:
                band = f" (95% interval {row[f'{gain}_low']:.2g} to {row[f'{gain}_high']:.2g})"
            paragraphs.append(
                f"At that n, {_decoder(audit)}'s mean utility minus that of the {rival} sample is "
                f"{row[gain]:.2g}{band}."
            )
    starts = ("human_regret_mean", "human_regret_map", "human_regret_logprob", "gain_")
    columns = ["n", *(name for name in audit.table if str(name).startswith(starts))]
    return Section("Against the references", paragraphs, png, audit.table[columns], folded=True)


def audit_report(
    audit: Audit, utility: str = "the utility", pictures: Mapping[str, bytes] | None = None
) -> str:
    """Return an HTML report of an audit, which opens with how many samples reach the target.

    It goes on to regret against n, the bounds, the paper's assumptions, regret against the human
    references if there are any, the sources and the settings.

    Args:
        audit: The result of `pools.audit`.
        utility: The name that the text gives the utility.
        pictures: The figures `regret`, `bounds` and `human` as PNG, if they are drawn already.
            By default they are drawn here.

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
    sections = [_regret_section(audit, pngs["regret"])]
    if "bounds" in pngs:
        sections.append(_bounds_section(audit, pngs["bounds"]))
    sections.append(_assumptions_section(audit))
    if "human" in pngs:
        sections.append(_human_section(audit, pngs["human"]))
    cut = [f"The first {_MOST_SOURCES}."] if len(audit.pools) > _MOST_SOURCES else []
    sections.append(Section("Each source", cut, table=audit.pools[:_MOST_SOURCES], folded=True))
    settings = values_of(audit.settings) | {"range": list(audit.settings.range)}
    sections.append(settings_section(settings))
    count, sizes = len(audit.pools), span(audit.pools["pool_size"])
    lead = [
        " ".join(answer(audit)),
        f"Measured with {utility} on {count:,} pool{'s' * (count > 1)} of {sizes} samples, "
        f"with {audit.settings.trials:,} trials for each pool and n. It assumes that the samples "
        "are independent draws from the model.",
        *(f"Warning: {note}" for note in audit.notes),
    ]
    return report_html(f"How many samples does {_decoder(audit)} need?", lead, sections)
