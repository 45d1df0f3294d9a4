"""An audit's answers in words: how many samples, whether more would pay, and when to stop."""

import math

import pandas as pd

from mbr_regret._core.rounding import estimate_text
from mbr_regret.figures._plots._audit import decoder_label
from mbr_regret.figures._reports._page import span
from mbr_regret.pools import Audit


def answer(audit: Audit) -> list[str]:
    """Return the paragraphs that open an audit's report."""
    return [
        text for text in (_samples(audit), regret_answer(audit), stopping_answer(audit)) if text
    ]


def _samples(audit: Audit) -> str:
    table, whole, target = audit.table, audit.whole_pool, audit.settings.target or 0
    known, sizes = table.dropna(subset="heldout_loss"), span(audit.pools["pool_size"])
    if known.empty:
        return f"No n tried is small enough to compare with these pools of {sizes} samples."
    needed, decoder = (
        audit.n_needed("heldout_loss_high"),
        decoder_label(audit.settings.decoder.name),
    )
    row = known[known["n"] == (needed or known["n"].max())].iloc[0].to_dict()
    goal, n = f"within {target:g} of the whole pool's MBR ({sizes} samples)", f"{row['n']:,}"
    loss = estimate_text(row, "heldout_loss", 2)
    if needed is None:
        first = f"No n tried is shown to bring {decoder} {goal}: with {n} it loses {loss}"
    else:
        fewer = " (the least n tried)" * bool(needed == table["n"].min() > 1)
        samples = f"{n} sample{'s' * (needed > 1)} for each source{fewer}"
        first = f"With {samples}, {decoder} comes {goal}: it loses {loss}"
    sentences, is_many = [f"{first} in expected utility."], len(audit.pools) > 1
    if not is_many:
        sentences.append(
            "From one source this is rough, since another pool could give a very different loss; "
            "the regret below is steadier."
        )
    if fixed := int((audit.pools["candidates"] == "all").sum()):
        where = "" if fixed == len(audit.pools) else f" in {fixed:,} sources"
        sentences.append(
            f"Here n counts only references{where}: every candidate competes, so the whole pool is "
            "still drawn and paid for, and only utility calls are saved."
        )
    if not math.isnan(row.get("quality", math.nan)):
        sentences.append(
            f"Its {row['metric']} is then {row['quality']:#.4g}, against {whole['quality']:#.4g} "
            f"with the whole pool, a loss of {estimate_text(row, 'quality_loss', 2)}."
        )
    if "any_right" in whole:
        sentences.append(f"Some sample is right in {whole['any_right']:.1%} of the sources.")
    if not math.isnan(whole["doubling_gain"]):
        verdict = "It is unclear whether twice as many would gain as much as the target"
        if is_many and whole["doubling_gain_low"] > target:
            verdict = "More samples would probably still pay"
        elif is_many and whole["doubling_gain_high"] <= target:
            verdict = "Twice as large a pool would probably gain less than the target"
        gain = estimate_text(whole, "doubling_gain", 2)
        sentences.append(f"{verdict}: going from half the pool to all of it gained {gain}.")
    return " ".join([*sentences, f"Brackets are 95% intervals {interval_kind(audit)}."])


def interval_kind(audit: Audit) -> str:
    """Return what the audit's intervals allow for."""
    return "over sources" if len(audit.pools) > 1 else "of the Monte Carlo error, given this pool"


def _needed_text(audit: Audit, needed: int) -> str:
    """Return the n needed as text, qualified if it is the least tried or too large to trust."""
    trusted = needed <= audit.pools["trusted_n"].min()
    if needed == audit.table["n"].min() > 1:
        return f"{needed:,} or fewer" if trusted else f"perhaps {needed:,} (the least n tried)"
    return f"{needed:,}" if trusted else f"{needed:,} or more"


def regret_answer(audit: Audit) -> str:
    """Return the n at which regret against the pool's best member reaches the target."""
    settings, trusted = audit.settings, audit.pools["trusted_n"].min()
    mean, quantile = (audit.n_needed(f"regret_{name}") for name in ("mean", "quantile"))
    unit = "sample" if mean == 1 <= trusted else "samples"
    joint = ", and" if mean and quantile else ";"
    last, share = audit.table.iloc[-1], f"{100 * (1 - settings.delta):.10g}% of picks"
    target, at_last = f"{settings.target:g}", f"at n = {last['n']:,}"
    if mean is None:
        final = f"{last['regret_mean']:.3g} {at_last}"
        first = f"does not reach {target}: it is {final}, the largest tried"
    else:
        first = f"falls to {target} with {_needed_text(audit, mean)} {unit} for each source"
    answers = [mean, quantile]
    if pd.notna(last.get("quantile_trials_needed")):
        answers = [mean]
        second = (
            f"there are too few trials to say how close {share} come, which needs "
            f"{last['quantile_trials_needed']:,} over all sources"
        )
    elif quantile is None:
        second = f"{share} are only within {last['regret_quantile']:.3g} of the best {at_last}"
    else:
        close = "that close to" if mean else f"within {target} of"
        second = f"{share} are {close} the best with {_needed_text(audit, quantile)}"
    sentences = [f"Against the pool's best member, mean regret {first}{joint} {second}."]
    if any((needed or last["n"]) > trusted for needed in answers):
        sentences.append(
            f"Pools of {span(audit.pools['pool_size'])} can be trusted only up to n = {trusted}. "
            "Beyond that, resampling understates regret: draw larger pools for a firm answer."
        )
    return " ".join(sentences)


def stopping_answer(audit: Audit) -> str:
    """Return the recommended price for stopping early and what it saves, if any was tried."""
    if (table := audit.stopping).empty:
        return ""
    if not table["recommended"].any():
        return "Stopping early is not shown to reach that mean regret at any price tried."
    row = table[table["recommended"]].iloc[0].to_dict()
    text = (
        f"Stopping early at price={row['price']:g} has mean regret "
        f"{estimate_text(row, 'regret_mean', 2)} with {row['mean_n']:.3g} samples on average."
    )
    if math.isnan(row["saving"]):
        return text
    saving = estimate_text(row, "saving", 2)
    fixed = f"{text} A fixed n of equal regret is {row['fixed_n']:.3g}"
    return f"{fixed}, or {saving} times as many." if row["saving"] > 1 else f"{fixed}, so use that."
