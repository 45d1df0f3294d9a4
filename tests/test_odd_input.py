"""Damaged files and degenerate problems: a right answer, or one message."""

import io
import json
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from mbr_regret.bounds import InputError
from mbr_regret.pools import Pool, read_matrices, read_pools
from mbr_regret.simulate import load_problem

HEAD = b"# @package _global_\n"
SIMULATE = "simulate world.size=4 n=2 trials=5 out=run"


def refused(result, words):
    return result.status == 2 and words in result.err and result.err.count("\n") == 1


def with_config(cli, content, command="bounds", name="mine"):
    Path("conf/experiment").mkdir(parents=True)
    Path("conf/experiment/mine.yaml").write_bytes(content)
    return cli(f"{command} --config-dir conf +experiment={name} out=run")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_yaml_from_notepad(cli, encoding):
    assert with_config(cli, "# @package _global_\r\nn: 7\r\n".encode(encoding)).status == 0
    assert set(pd.read_csv("run/results.csv").n) == {7}


@pytest.mark.parametrize(
    ("content", "words"),
    [
        *((c, "mine.yaml") for c in (b"n: [1,", b"n: 1\nn: 2", b"n: \xe9", b"- 1", b"n: &a [*a]")),
        (b"n: ${", "mine"),
        (b"defaults: 5", "defaults"),
        (b"pool: 5", "Cannot read 5"),
        (b"delta: !!binary aGk=", "binary"),
    ],
)
def test_damaged_yaml(cli, content, words):
    assert refused(with_config(cli, HEAD + content, "decode"), words)


def test_several_config_folders_are_searched_in_order(cli):
    for name, n in (("a/experiment/x", 1), ("b/experiment/x", 2), ("b/experiment/y", 3)):
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(f"{name}.yaml").write_bytes(HEAD + f"n: {n}".encode())
    for name, n in (("x", 1), ("y", 3)):
        assert (
            cli(f"bounds --config-dir a --config-dir b +experiment={name} out={name}").status == 0
        )
        assert set(pd.read_csv(f"{name}/results.csv").n) == {n}


def test_a_mistyped_config_suggests_the_nearest(cli):
    assert refused(with_config(cli, HEAD, name="mien"), "Did you mean mine")


def test_damaged_records(cli):
    cli(SIMULATE)
    plan, record = (json.loads(Path(f"run/{name}.json").read_text()) for name in ("plan", "run"))
    jobs = [[plan["jobs"][0] | {"replicates": count}] for count in ("x", 0, 10**10, 1.0)]
    for change in [{"deltas": [2]}, *({"jobs": each} for each in (5, [], [{}], *jobs))]:
        Path("run/plan.json").write_text(json.dumps(plan | change))
        assert refused(cli("gather path=run"), "plan.json")
    Path("run/run.json").write_text(json.dumps(record | {"resumed_with": 5}))
    assert cli(SIMULATE).status == 0
    Path("run/run.json").write_text("[" * 100_000)
    assert refused(cli(SIMULATE), "damaged run.json")
    Path("p.json").write_text('{"format_version": 1, "family": "centroid", "margin": 1e300}')
    assert refused(cli("verify problem=p.json"), "margin")


@pytest.mark.parametrize("shape", ["(True, 3)", f"(0, {10**30})", "(10**9, 10**9)", "(-1, 2)"])
def test_impossible_array_headers(tmp_path, shape):
    np.save(buffer := io.BytesIO(), np.ones((1, 3)))
    content = buffer.getvalue().replace(b"(1, 3), }".ljust(len(shape) + 3), f"{shape}, }}".encode())
    with zipfile.ZipFile(tmp_path / "a.npz", "w") as archive:
        archive.writestr("p_human.npy", content)
    assert shape.encode() in content
    for read in (load_problem, lambda path: list(read_matrices(path))):
        with pytest.raises(InputError, match=r"a\.npz"):
            read(tmp_path / "a.npz")


def test_tables_with_a_mistyped_header_are_not_taken_for_text(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("text,probabilty\na b,0.5\n")
    with pytest.raises(InputError, match="Did you mean probability"):
        list(read_pools([tmp_path / "a", tmp_path / "b"]))


def test_single_precision_logprobs():
    assert Pool(["a", "b"], logprobs=np.float32([-1, -np.inf])).logprobs == (-1, -np.inf)


@pytest.mark.parametrize("size", [1, 3])
def test_equal_utilities_give_no_regret(cli, size):
    np.savez("p.npz", p_human=np.full(size, 1 / size), utility=np.full((size, size), 0.5))
    np.save("m.npy", np.full((size, size), 0.5))
    for name, keys in {
        "simulate": "world=file world.path=p.npz delta=[1e-300,0.999]",
        "audit": "matrix=m.npy delta=1e-300",
    }.items():
        assert cli(f"{name} {keys} n=1 trials=5 out={name}").status == 0
        assert not pd.read_csv(f"{name}/results.csv")[["regret_mean", "regret_quantile"]].any(
            axis=None
        )


@pytest.mark.filterwarnings("error")
def test_names_in_any_script_can_label_a_figure(cli):
    assert cli("channels grid=[0,1] splits=20 names=中文$x$").status == 0


def test_a_utility_that_exits_is_named(cli):
    Path("u.py").write_text("import sys\ndef f(h, r): sys.exit(3)")
    assert refused(cli("decode utility=u.py:f"), "SystemExit")


def test_a_missing_extra_gives_the_install_command(cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    assert refused(cli("decode utility=embedding cache=off"), 'pip install ".[neural]"')
