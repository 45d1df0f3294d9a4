"""The verdicts in words, as a table and as a page."""

import math
from typing import Any

import pandas as pd

from mbr_regret.bounds import CLAIMS
from mbr_regret.figures._names import claim_title
from mbr_regret.figures._reports._page import Section, report_html

_CANDIDATE_SETS = {"sampled": "sampled candidates", "all": "all of Y"}
_FAMILY_NAMES = {
    "published": "Published claims",
    "interpretation": "Our interpretations",
    "repair": "Repaired claims",
    "sound": "Sound claims",
}
_EXPLANATIONS = {
    "unsampled best": "the best hypothesis has probability 0, so it is never a sampled candidate",
    "rare best": "the best hypothesis is so rare that the sample often misses it",
    "twins": "two hypotheses share an embedding, so WD is 0 though the model prefers the wrong one",
    "outvoted": "the temperature moves mass to a wrong answer, which can cost 2 WD, not WD",
    "asymmetric pair": "symmetrising the utility changes which hypothesis is best",
    "hidden best": "the proxy is wrong only on the best hypothesis, which alpha_err never sees",
    "subsets": "a candidate covers exactly the dataset, which a bound for one fixed pick overlooks",
    "eleven points": "the pick is the one element of D, so it depends on D",
    "centroid": "the bound vanishes as δ nears 1, unlike regret (of no practical weight)",
}


def _cell(rows: pd.DataFrame) -> str:
    """Return the verdict on one claim and candidate set as text, over the values of delta."""
    if rows.empty:
        return ""
    for verdict in ("refuted", "inconclusive"):
        if len(hit := rows[rows["verdict"] == verdict]):
            some = "" if len(hit) == len(rows) else f" at δ = {', '.join(map(str, hit['delta']))}"
            return verdict + some + "*" * bool((hit["caveat"] != "").any())
    word = "proved" if (rows["proof"] != "").all() else "not refuted"
    return f"{word} ({rows['closeness'].max():.2f})"


def overview(table: pd.DataFrame) -> pd.DataFrame:
    """Return a table of verdicts with a row for each claim and a column for each candidate set."""
    tried = {key: text for key, text in _CANDIDATE_SETS.items() if key in set(table["candidates"])}
    return pd.DataFrame(
        {"claim": name}
        | {text: _cell(rows[rows["candidates"] == key]) for key, text in tried.items()}
        for name, rows in table.groupby("claim", sort=False)
    )


def headline(table: pd.DataFrame) -> str:
    """Return sentences that count the refuted claims of each family."""
    sentences = []
    for family, rows in table.groupby("family", sort=False):
        counts = [
            f"{own[own['verdict'] == 'refuted']['claim'].nunique()} of "
            f"{own['claim'].nunique()} with {_CANDIDATE_SETS[str(candidates)]}"
            for candidates, own in rows.groupby("candidates", sort=False)
        ]
        sentences.append(f"{_FAMILY_NAMES[str(family)]} refuted: {', and '.join(counts)}.")
    if ((table["verdict"] == "refuted") & (table["caveat"] != "")).any():
        sentences.append(
            "A * marks a refutation under an interpretation that the authors might not accept."
        )
    if unsettled := (table["verdict"] == "inconclusive").sum():
        sentences.append(f"Inconclusive verdicts: {unsettled}.")
    return " ".join(sentences)


def _refutation(row: Any) -> str:
    """Return a paragraph on the problem that refutes a row's claim, and by how much."""
    setting = ", ".join(f"{k} = {row[k]}" for k in ("n", "dataset_size") if pd.notna(row[k]))
    why = _EXPLANATIONS.get(row["case"], f"the problem is “{row['case']}”")
    if row["claim"] == "rademacher_step":
        why = "the complexity falls as 1/√n, and the bound cited for it loses a factor √n"
    candidates, rate = _CANDIDATE_SETS[row["candidates"]], ""
    if pd.notna(row["violation_rate_low"]):
        chance = row["violation_rate_low"]
        least = min(math.floor(1000 * chance), 999) / 1000
        amount = f"{chance:.3g}" if row["method"] == "exact" else f"at least {least:g}"
        rate = f" It fails with probability {amount}, where {row['allowed_rate']:g} is allowed."
    return (
        f"{claim_title(row['claim'])} ({row['claim']}), with {candidates}: "
        f"{why}. At δ = {row['delta']:g}, {setting}, the bound is {row['bound']:.3g} and the "
        f"{row['bounded'].replace('_', ' ')} is {row['measured']:.3g} ({row['method']}).{rate} "
        + str(row["caveat"])
        + (f" The least repair is {row['repaired_by']}." if row["repaired_by"] else "")
    )


def verify_report(
    table: pd.DataFrame, effort: int, trials: int, false_refutation: float, png: bytes
) -> str:
    """Return the page that `verify` writes."""
    refuted = table[(table["verdict"] == "refuted") & table["command"].notna()]
    lead = [
        headline(table),
        "The paper defines the pick over the sampled references (Eq. 6), while its Section 2.1 "
        "and its proofs take all of Y as candidates. Both candidate sets are therefore tried. "
        "A refutation is one problem that meets a claim's assumptions and breaks it. It does not "
        "say that the bound fails on typical data. Not refuted is evidence, not proof, and "
        "applies to the δ tried: for δ near 1, Lemma 1 and Theorems 1 and 2 fail either way.",
    ]
    note = "In brackets: the measured value over the bound, on the worst problem found."
    note += " A proof is a heading in docs/proofs.md, and has not been peer reviewed."
    sections = []
    for family, rows in table.groupby("family", sort=False):
        view = overview(rows)
        view["bound"] = [
            CLAIMS[c].statement if c in CLAIMS else "theorem2 <= theorem4" for c in view["claim"]
        ]
        for column in ("proof", "repaired_by"):
            texts = rows[rows[column] != ""].groupby("claim")[column].first()
            if len(texts):
                view[column] = view["claim"].map(texts).str.removeprefix("docs/proofs.md: ")
        view["claim"] = [f"{claim_title(name)} ({name})" for name in view["claim"]]
        sections.append(Section(_FAMILY_NAMES[str(family)], [note], table=view))
    if len(refuted):
        # All of Y comes first, since that candidate set is the more favourable to the paper.
        ranked = refuted.sort_values(["candidates", "delta"], ascending=[True, False])
        examples = ranked.drop_duplicates("claim")
        paragraphs = [_refutation(row) for _, row in examples.sort_index().iterrows()]
        commands = refuted[["claim", "candidates", "delta", "command"]]
        sections.append(Section("What breaks them", paragraphs, table=commands, folded=True))
    method = (
        f"{table['cases_tried'].sum():,} runs on problems that meet the assumptions, as checked by "
        f"code, chose the worst friendly, known and searched problem for each verdict (search "
        f"effort {effort}). Each of those was then confirmed from its exact law, or on "
        f"{trials:,} fresh trials with a Bonferroni correction that leaves a chance of "
        f"{false_refutation:g} of any false refutation. The search alone, without the known "
        f"problems, reached {refuted['search_refutes'].eq(True).sum()} of the {len(refuted)} "
        "refutations."
    )
    columns = ["claim", "candidates", "delta", "verdict", "closeness", "case", "n", "method"]
    sentence = (
        "A claim fails to the right of the line at 1, where the measured value exceeds the bound; "
        "the table counts the verdicts, one for each claim and δ."
    )
    counts = pd.crosstab(table["candidates"].map(_CANDIDATE_SETS), table["verdict"])
    summary = counts.rename(columns=lambda name: name.replace("_", " ")).reset_index()
    title, notes = "How close each claim came", ["Ratios are clipped to 0.01 to 10.", method]
    sections.append(Section(title, [sentence], png, table[columns], True, summary, notes))
    return report_html("Claims about MBR regret, on trial", lead, sections)
