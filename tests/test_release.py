"""Programs written against the latest release, and the files that it stored, keep working."""

import io
import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import released
from released import DATA

from mbr_regret import pools, simulate

RELEASED_CLAIMS = [n.removeprefix("bounds.") for n in json.loads((DATA / "names.json").read_text())]
AUDIT_DRAWS = "regret_(mean|quantile|map)|gain_over_|n_needed_"


def assert_holds(table, recorded):
    """Every recorded column is there, in its order and with its values."""
    old = pd.read_csv(recorded)
    new = pd.read_csv(io.StringIO(table.to_csv(index=False)))
    if "claim" in old:  # claims added since have rows of their own
        new = new[new.claim.isin(RELEASED_CLAIMS) | new.claim.isna()].reset_index(drop=True)
        old.loc[old.claim == "mds_repair", "family"] = "interpretation"  # it is not the paper's
    if "closeness" in old:  # harder problems may replace the evidence, but not the verdicts
        assert set(old) <= set(new)
        old = old[["claim", "family", "bounded", "candidates", "delta", "verdict"]]
    assert [name for name in new if name in old] == list(old)
    if "trusted" in old:  # audit's trials now share their draws, so only their law is the same
        for name in ("regret_mean", "human_regret_mean"):
            errors = np.hypot(old[f"{name}_se"], new[f"{name}_se"])
            assert (abs(old[name] - new[name]) <= 4 * errors).all()
    old = old.drop(columns=old.filter(regex=AUDIT_DRAWS).columns if "trusted" in old else [])
    pd.testing.assert_frame_equal(
        new[old.columns], old, check_dtype=False, check_exact=False, rtol=1e-8, atol=1e-12
    )


def test_public_names_keep_their_arguments_places_and_defaults():
    now = released.public_names()
    for name, old in json.loads((DATA / "names.json").read_text()).items():
        new = now[name]
        assert {key: new.get(key) for key in old} == old, name
        places = [key for key in old if old[key][0] == "POSITIONAL_OR_KEYWORD"]
        assert list(new)[: len(places)] == places, name
        assert all(new[key][1] is not None for key in new.keys() - old.keys()), name


@pytest.mark.parametrize("command", released.COMMANDS)
def test_commands_keep_their_keys(cli, command):
    old = json.loads((DATA / "keys.json").read_text())[command]
    assert set(released.keys_in(cli(f"{command} --cfg job").out)) >= set(old) > set()


@pytest.mark.parametrize("name", sorted(path.stem for path in DATA.glob("tables/*.csv")))
def test_the_same_seed_gives_the_same_table(name):
    assert_holds(released.seeded_tables()[name](), DATA / f"tables/{name}.csv")


@pytest.fixture
def stored(cli):
    shutil.copytree(DATA / "stored", ".", dirs_exist_ok=True)
    return cli


@pytest.mark.parametrize("name", released.RUNS)
def test_a_stored_run_goes_on_with_its_cells_kept(stored, name):
    kept = {path: path.stat().st_mtime_ns for path in Path(name).glob("cells/*")}
    assert stored(f"latex path={name}").status == 0
    Path(name, "results.csv").unlink()
    for folder in (name, "anew"):
        assert stored(released.RUNS[name], f"out={folder}").status == 0
    table, anew = (pd.read_csv(f"{folder}/results.csv") for folder in (name, "anew"))
    assert_holds(table, DATA / "stored" / name / "results.csv")
    assert {path: path.stat().st_mtime_ns for path in kept} == kept
    cells = [sorted(path.name for path in Path(f).glob("cells/*")) for f in (name, "anew")]
    assert cells[0] == cells[1]
    if kept:
        pd.testing.assert_frame_equal(table, anew, check_exact=False, rtol=1e-8, atol=1e-12)


def test_stored_problems_and_matrices_open(stored):
    problem, drawn = simulate.load_problem("problem.npz"), simulate.World(size=3).draw()
    for name in ("p_human", "p_model", "embeddings"):
        np.testing.assert_allclose(getattr(problem, name), getattr(drawn, name))
    assert stored("verify problem=subsets.json claim=lemma4 delta=0.1 out=again").status == 0
    assert pd.read_csv("again/results.csv").verdict.tolist() == ["refuted"]
    assert stored("decode pool=pool.jsonl matrix=decode/matrices.npz out=given").status == 0
    assert_holds(pd.read_csv("given/results.csv"), "decode/results.csv")


def test_a_stored_cache_spares_every_call(stored):
    def compute(hypotheses, references, source):
        assert references[0].endswith(" here"), "only the picks' quality is new"
        return pools.pairwise_chrf(hypotheses, references)

    utility = released.cached_utility(compute)
    assert_holds(pools.decode(released.corpus(), utility).table, DATA / "tables/decode.csv")


def test_a_key_added_since_names_cells_only_where_it_is_not_at_its_default(stored):
    line, kept = released.RUNS["decoders"], {path.name for path in Path("decoders").glob("cells/*")}
    assert "negative is None there" in stored(line, "negative=clip", "out=decoders").err
    names = {}
    for value in ("refuse", "clip"):
        assert stored(line, f"negative={value}", f"out={value}").status == 0
        names[value] = {path.name for path in Path(value).glob("cells/*")}
    assert kept < names["refuse"]
    assert len(names["refuse"] - names["clip"]) == 2  # those of decoder=channel
