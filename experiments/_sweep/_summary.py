"""What a simulation prints."""

import pandas as pd

from mbr_regret.experiments._cli._console import say, show_table

_MOST_SHOWN = 6  # combinations of setting and delta that get a table of their own


def show_summary(table: pd.DataFrame, swept: list[str]) -> None:
    """The claims of each setting, or for many settings their regrets alone."""
    keys = [*swept, "delta"]
    groups = table.groupby(keys, dropna=False, sort=False)
    if len(groups) > _MOST_SHOWN:
        points = table.drop_duplicates(keys)
        regrets = {
            "regret_mean": "mean regret",
            "regret_mean_se": "s.e.",
            "regret_quantile": "quantile",
        }
        show_table(points[[*keys, *regrets]].rename(columns=regrets), exact=keys)
        counts = table["verdict"].value_counts()
        say("\nVerdicts: " + (", ".join(f"{n} {word}" for word, n in counts.items()) or "none"))
    else:
        for _, rows in groups:
            _show_setting(rows, keys)
    if table["wd"].isna().any() and (table["wd_trials"] == 0).any():
        say("\nWith a fresh D, bounds that need WD are left out. wd_trials=10 adds them.")
    if table["precision_met"].eq(False).any():
        say("\nSome settings fall short of the precision asked for: see the column precision_met.")


def _show_setting(rows: pd.DataFrame, keys: list[str]) -> None:
    first = rows.iloc[0]
    spread = f", s.d. across worlds {first.regret_mean_sd:.2g}" if first.replicates > 1 else ""
    say("\n" + " ".join(f"{key}={first[key]}" for key in keys if pd.notna(first[key])))
    say(
        f"regret: mean {first.regret_mean:.4g} (s.e. {first.regret_mean_se:.2g}{spread}), "
        f"quantile {first.regret_quantile:.4g}, worst possible {first.max_regret:.3g}"
    )
    if len(claims := rows.dropna(subset="claim")):
        notes = [
            "unmet" if not met else "vacuous" if vacuous else ""
            for met, vacuous in zip(claims["assumptions_met"], claims["vacuous"], strict=True)
        ]
        view = claims[["claim", "bound", "measured", "tightness", "violation_rate", "verdict"]]
        show_table(view.rename(columns={"violation_rate": "violated"}).assign(note=notes))
        for row in claims[claims["violated_replicates"].fillna(0) > 0].to_dict("records"):
            if first.replicates > 1:
                say(f"{row['claim']} fails in {row['violated_replicates']} of the worlds.")
        if "unmet" in notes:
            unmet = {text for texts in claims["unmet"] for text in texts.split("; ") if text}
            say(f"unmet: the claim needs one or more of: {'; '.join(sorted(unmet))}.")
