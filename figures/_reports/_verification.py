"""The verdicts in words, as a table and as a page."""

from collections.abc import Callable, Mapping
from typing import Any

import pandas as pd

from mbr_regret.bounds import CLAIMS
from mbr_regret.bounds._internal import PROVED_FAMILIES
from mbr_regret.figures._names import claim_title
from mbr_regret.figures._reports._page import Anchor, Link, Section, report_html
from mbr_regret.figures._shortage import trials_lacking

_MOST_UNFOLDED = 8  # paragraphs on claims that survive
_CANDIDATE_SETS = {"sampled": "sampled candidates", "all": "all of Y"}
_FAMILY_NAMES = {
    "published": "Published claims",
    "interpretation": "Our interpretations",
    "repair": "Repaired claims",
    "sound": "Sound claims",
    "user": "Your claims",
}
_PUBLISHED = [name for name, claim in CLAIMS.items() if claim.family == "published"]
_CHECKED = "✓"
_MEANING = (
    "A refutation is one problem that meets a claim's assumptions and breaks it. It does not say "
    "that the bound fails on typical data. Not refuted is evidence, not proof, and applies to the "
    "δ tried. docs/verification.md gives the share of false claims that the search refutes."
)
_ON_THE_PAPER = (
    "The paper defines the pick over the sampled references (Eq. 6), while its Section 2.1 and its "
    "proofs take all of Y as candidates. Both candidate sets are therefore tried. For δ near 1, "
    "Lemma 1 and Theorems 1 and 2 fail either way."
)


def _families(table: pd.DataFrame) -> list[tuple[str, pd.DataFrame]]:
    """Return the title and the rows of each family. All of a user's claims count as one."""
    is_built_in = table["claim"].isin([*CLAIMS, "observation2"])
    families = table["family"].where(is_built_in, "user").map(_FAMILY_NAMES)
    return [(str(title), rows) for title, rows in table.groupby(families, sort=False)]


def _verdict_text(rows: pd.DataFrame) -> str:
    """Return the verdict on one claim and candidate set as text, over the values of delta."""
    for verdict in ("refuted", "inconclusive"):
        if len(hit := rows[rows["verdict"] == verdict]):
            some = "" if len(hit) == len(rows) else f" at δ = {', '.join(map(str, hit['delta']))}"
            return verdict + some + "*" * bool((hit["caveat"] != "").any())
    word = "proved" if (rows["proof"] != "").all() else "not refuted"
    if rows["closeness"].isna().all():
        return f"{word} (too few trials)"
    return f"{word} ({rows['closeness'].max():.2f})"


def _confirmed(rows: pd.DataFrame) -> pd.DataFrame:
    """Return the rows whose verdict Coq confirms."""
    return rows[(rows["machine_checked"] != "") & (rows["verdict"] != "inconclusive")]


def _theorem(rows: pd.DataFrame) -> str:
    """Return the name of the Coq theorem that confirms all of these rows, or ""."""
    is_confirmed = 0 < len(rows) == len(_confirmed(rows))
    return str(rows["machine_checked"].iloc[0]) if is_confirmed else ""


def _cell(rows: pd.DataFrame) -> str:
    if rows.empty:
        return ""
    return f"{_verdict_text(rows)} {_CHECKED}" if _theorem(rows) else _verdict_text(rows)


def _linked_cell(rows: pd.DataFrame) -> Link | str:
    return Link(_cell(rows), theorem) if (theorem := _theorem(rows)) else _cell(rows)


def overview(table: pd.DataFrame, cell: Callable[[pd.DataFrame], object] = _cell) -> pd.DataFrame:
    """Return a table of verdicts with a row for each claim and a column for each candidate set."""
    tried = {key: text for key, text in _CANDIDATE_SETS.items() if key in set(table["candidates"])}
    return pd.DataFrame(
        {"claim": name}
        | {text: cell(rows[rows["candidates"] == key]) for key, text in tried.items()}
        for name, rows in table.groupby("claim", sort=False)
    )


def headline(table: pd.DataFrame) -> str:
    """Return sentences that count the refuted claims of each family."""
    sentences = []
    for family, rows in _families(table):
        counts = [
            f"{own[own['verdict'] == 'refuted']['claim'].nunique()} of "
            f"{own['claim'].nunique()} with {_CANDIDATE_SETS[str(candidates)]}"
            for candidates, own in rows.groupby("candidates", sort=False)
        ]
        sentences.append(f"{family} refuted: {', and '.join(counts)}.")
    if ((table["verdict"] == "refuted") & (table["caveat"] != "")).any():
        sentences.append(
            "A * marks a refutation under an interpretation that the authors might not accept."
        )
    if checked := len(_confirmed(table)):
        sentences.append(
            f"The proof assistant Coq confirms {checked} of the {len(table)} verdicts. "
            f"A {_CHECKED} marks a claim and candidate set where it confirms each δ."
        )
    if unsettled := (table["verdict"] == "inconclusive").sum():
        sentences.append(f"Inconclusive verdicts: {unsettled}.")
    if needed := trials_lacking(table, "claim_trials_needed"):
        sentences.append(
            f"Verdicts with too few trials for a ratio: {table['claim_trials_needed'].count()}. "
            f"Their quantiles need up to {needed:,}."
        )
    return " ".join(sentences)


def _subject(name: str) -> str:
    """Return a claim's title, with the name that it has in tables if that differs."""
    return name if (title := claim_title(name)) == name else f"{title} ({name})"


def _explanation(row: Any) -> str:
    """Return a paragraph on how a row's claim fails, or on what it survived."""
    subject = _subject(row["claim"])
    verdict = row["verdict"].replace("_", " ")
    setting = f"{_CANDIDATE_SETS[row['candidates']]} and δ = {row['delta']:g}"
    sentences = [f"{subject} is {verdict} with {setting}.", row["fault"], row["searched"]]
    if row["verdict"] == "refuted":
        sentences.append(row["caveat"])
        sentences.append(row["repaired_by"] and f"The least repair is {row['repaired_by']}.")
    if row["refuted_deltas"]:
        sentences.append(f"It does fail at δ = {row['refuted_deltas']}.")
    return " ".join(filter(None, sentences))


def explanations(table: pd.DataFrame) -> list[str]:
    """Return a paragraph for each claim: on a refutation, or else on its nearest miss."""
    paragraphs = []
    for _, rows in table[(table["fault"] != "") | (table["searched"] != "")].groupby(
        "claim", sort=False
    ):
        if len(refuted := rows[rows["verdict"] == "refuted"]):
            # All of Y comes first, since that candidate set is the more favourable to a claim.
            ranked = refuted.sort_values(["candidates", "delta"], ascending=[True, False])
        else:
            ranked = rows.sort_values("closeness", ascending=False, kind="stable")
        paragraphs.append(_explanation(ranked.iloc[0]))
    return paragraphs


def _family_section(title: str, rows: pd.DataFrame, statements: Mapping[str, str]) -> Section:
    """Return the table of one family's verdicts, with each claim's formula, proof and repair."""
    view = overview(rows, _linked_cell)
    by_claim = rows.groupby("claim")
    note = "In brackets: the measured value over the bound, on the worst problem found."
    formulas = [statements.get(name, "theorem2 <= theorem4") for name in view["claim"]]
    if any(formulas):
        view["bound"] = formulas
    if (rows["proof"] != "").any():
        proofs = by_claim["proof"].max().str.removeprefix("docs/proofs.md: ")
        view["proof"] = view["claim"].map(proofs)
        note += " A proof is the heading of its idea in docs/proofs.md."
    if len(_confirmed(rows)):
        note += f" A verdict with a {_CHECKED} links to its theorem."
    if (rows["repaired_by"] != "").any():
        view["repaired_by"] = [_repair(by_claim.get_group(name)) for name in view["claim"]]
    view["claim"] = view["claim"].map(_subject)
    return Section(title, [note], table=view)


def _repair(rows: pd.DataFrame) -> str:
    """Return a claim's repair, with its candidate set if it does not serve each refuted one."""
    repaired, refuted = rows[rows["repaired_by"] != ""], rows[rows["verdict"] == "refuted"]
    if repaired.empty:
        return ""
    name, candidates = repaired.iloc[0][["repaired_by", "candidates"]]
    serves_all = set(refuted["candidates"]) <= set(repaired["candidates"])
    return str(name) if serves_all else f"{name}, for {_CANDIDATE_SETS[candidates]}"


def _shown_by(rows: pd.DataFrame) -> str:
    """Return what one theorem shows about its rows, with the * of a disputable refutation."""
    first = rows.iloc[0]
    subject = claim_title(first["claim"])
    if first["family"] in PROVED_FAMILIES:
        return f"{subject} holds under its assumptions"
    verdict = "fails" + "*" * bool(first["caveat"]) if first["verdict"] == "refuted" else "holds"
    sets = " and with ".join(_CANDIDATE_SETS[key] for key in rows["candidates"].unique())
    return f"{subject} {verdict} with {sets}"


def _theorems_section(checked: pd.DataFrame) -> Section:
    """Return the list of the Coq theorems that confirm these rows."""
    theorems = []
    for name, rows in checked.groupby("machine_checked", sort=False):
        anchor = Anchor(str(name))
        file = rows["coq_file"].iloc[0]
        theorems.append({"theorem": anchor, "file": file, "at the δ tried": _shown_by(rows)})
    sentence = (
        "Each theorem's statement is generated from the claim that was run here. The files are in "
        "the project's repository, where docs/coq.md says how to check them and what is trusted. "
        "Coq confirms the verdict, and not the measured numbers beside it."
    )
    return Section("The Coq theorems", [sentence], table=pd.DataFrame(theorems))


def verify_report(
    table: pd.DataFrame,
    statements: Mapping[str, str],
    effort: int,
    trials: int,
    false_refutation: float,
    png: bytes,
) -> str:
    """Return the page that `verify` writes. `statements` has each claim's formula as text."""
    refuted = table[(table["verdict"] == "refuted") & table["command"].notna()]
    survivors = table[~table["claim"].isin(refuted["claim"])]
    lead = [headline(table), _MEANING]
    if table["claim"].isin(_PUBLISHED).any():
        lead.append(_ON_THE_PAPER)
    sections = [_family_section(title, rows, statements) for title, rows in _families(table)]
    if len(refuted):
        commands = refuted[["claim", "candidates", "delta", "command"]]
        paragraphs = explanations(refuted)
        sections.append(Section("What breaks them", paragraphs, table=commands, folded=True))
    if paragraphs := explanations(survivors):
        sentence = "A claim that is not refuted may still be false on problems that were not tried."
        is_long = len(paragraphs) > _MOST_UNFOLDED
        sections.append(Section("What was searched", [sentence], folded=is_long, notes=paragraphs))
    method = (
        f"The claims were tried {table['cases_tried'].sum():,} times on problems that meet their "
        f"assumptions, as checked by code (effort {effort}). A refutation rests on an exact law, "
        f"on a proved lower limit, or on {trials:,} fresh trials with a Bonferroni correction that "
        f"leaves a chance of {false_refutation:g} of any false refutation. The search alone, "
        f"without the known problems, reached {refuted['search_refutes'].eq(True).sum()} of the "
        f"{len(refuted)} refutations."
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
    if len(checked := _confirmed(table)):
        sections.append(_theorems_section(checked))
    return report_html("Claims about MBR regret, on trial", lead, sections)
