"""What the latest release offers and computes. `test_release.py` holds later code to it.

With that release installed, `python tests/released.py` records it in `tests/data/release`.
"""

import contextlib
import dataclasses
import importlib
import inspect
import io
import itertools
import json
import os
import shutil
import sys
from importlib.metadata import entry_points
from pathlib import Path
from unittest.mock import patch

import pandas as pd
from omegaconf import OmegaConf

from mbr_regret import bounds, experiments, pools, simulate

DATA = Path(__file__).parent / "data/release"
PACKAGES = ("bounds", "simulate", "pools", "figures", "experiments")
COMMANDS = (
    *("reproduce", "bounds", "simulate", "gather", "verify", "tightness"),
    *("decode", "audit", "channels", "sample", "latex"),
)
TEXTS = ["the cat sat", "a cat sat down", "the cat sat", "the dog sat", "cat", "a cat sits", "sat"]
SMALL = "world.size=5 trials=30 wd_trials=0 term_trials=10"
# Each of these left a folder. The first three were stopped with half of their cells.
RUNS = {
    "models": f"simulate {SMALL} n=3 model=[perturbed,empirical_fixed] temperature=[null,2]",
    "decoders": f"simulate {SMALL} n=[3,4] decoder=[channel,map] preset=conditional",
    "reproduce": "reproduce world.size=6 trials=20 replicates=1 delta=0.1 n_values=[2] "
    "figure3_sizes=[3] figure5_sizes=[3]",
    "bounds": "bounds n=100 d=4",
    "verify": "verify claim=lemma2 delta=0.1 candidates=all effort=0 trials=100 threads=1",
    "tightness": "tightness n=10 delta=0.1 effort=0 rates=false",
    "decode": "decode pool=pool.jsonl export=true",
    "weighted": "decode pool=pool.jsonl preset=conditional",
    "multirun": "decode pool=pool.jsonl delta=0.1,0.2 -m",
    "audit": "audit pool=pool.jsonl n=[1,3] trials=20",
    "channels": "channels pool=pool.jsonl grid=[0,1] splits=20",
}


def corpus():
    return [
        pools.Pool(TEXTS[k:] + TEXTS[:2], references=[TEXTS[k] + " here"], pseudo_references=others)
        for k, others in enumerate([(), (), TEXTS[::-1], ["a cat", "the cat sat", "a cat"]])
    ]


def seeded_tables():
    """Functions that give a table, by name."""
    world, trials = simulate.World, {"n": 5, "dataset_size": 7, "trials": 60, "wd_trials": 10}
    models = ["human", "given", "perturbed", "empirical", "empirical_fixed"]
    few = [bounds.theorem1, bounds.lemma4, bounds.corollary3, bounds.any_utility, bounds.map_sharp]
    both = {"candidates": ["sampled", "all"], "decoder": ["mbr", "map", "channel"]}
    small = world("asymmetric", size=3).draw()

    def run(world, **keys):
        return lambda: simulate.simulate(world, **trials | keys)

    def worlds():
        kinds = itertools.product(
            ["embedding", "kernel", "symmetric", "asymmetric"],
            ["dirichlet", "zipf", "uniform", "multimodal"],
        )
        return pd.concat(
            run(world(family, 9, human, seed=2), model="given", claims=few[:1])()
            for family, human in kinds
        )

    return {
        "claims": run(world(size=12), model=models[2:], candidates=both["candidates"]),
        "models": run(
            world(size=12), model=models, temperature=[None, 0.5], claims=few, replicates=2
        ),
        "decoders": run(
            world("asymmetric", size=12), weights=[2, 0.5, 1, 0], reading="reverse", **both
        ),
        "proxies": run(world("symmetric", size=9), utility_error=0.1, repair=[None, "mds"]),
        "precision": run(world(size=9), precision=0.2, claims=few),
        "worlds": worlds,
        "exact": lambda: simulate.exact_regret(small, n=4, dataset_size=3, temperature=2),
        "bounds": lambda: bounds.bound_table(n=50, dataset_size=9, d=4, delta=0.1, target=0.9),
        "reproduce": lambda: pd.concat(
            experiments.reproduce(
                world={"size": 9},
                **{"trials": 30, "replicates": 2, "delta": 0.1, "n_values": 4},
                **{"figure3_sizes": 5, "figure5_sizes": 5},
            ).values()
        ),
        "verify": lambda: experiments.verify(
            ["theorem1", "lemma4", "map_sharp"], delta=0.1, effort=0, trials=200
        ).drop(columns="problem"),
        "tightness": lambda: experiments.tightness(n=10, delta=0.1, effort=0),
        "decode": lambda: pools.decode(corpus()).table,
        "weighted": lambda: pools.decode(corpus(), weights=[0, 1, 3, 1], reading="reverse").table,
        "audit": lambda: pools.audit(corpus(), n=[2, 5], trials=50).table,
        "audit_pools": lambda: pools.audit(corpus(), n=2, trials=50, candidates="all").pools,
        "channels": lambda: pools.channels(corpus(), grid=[0, 1], splits=20).baselines,
    }


def _arguments(function):
    return {
        p.name: [p.kind.name, None if p.default is p.empty else repr(p.default)]
        for p in inspect.signature(function).parameters.values()
        if not p.name.startswith("_") and p.kind is not p.VAR_KEYWORD
    }


def public_names():
    """The arguments of each public function, class and method; {} for any other name."""
    found = {}
    for package in PACKAGES:
        module = importlib.import_module(f"mbr_regret.{package}")
        for name in module.__all__:
            value, label = getattr(module, name), f"{package}.{name}"
            is_dataclass = inspect.isclass(value) and dataclasses.is_dataclass(value)
            takes = inspect.isfunction(value) or is_dataclass or name == "Problem"
            is_claim = isinstance(value, bounds.Claim)
            found[label] = (
                _arguments(value.formula if is_claim else value) if takes or is_claim else {}
            )
            ours = [
                b for b in getattr(value, "__mro__", ()) if b.__module__ not in ("builtins", "enum")
            ]
            for member in (member for base in ours for member in vars(base)):
                if not member.startswith("_"):
                    method = getattr(value, member)
                    found[f"{label}.{member}"] = _arguments(method) if callable(method) else {}
    return found


def program(line):
    """Run the installed command in this process, and return what it printed."""
    (script,) = entry_points(group="console_scripts", name="mbr-regret")
    with (
        patch.object(sys, "argv", ["mbr-regret", *line.split()]),
        contextlib.redirect_stdout(io.StringIO()) as printed,
        contextlib.suppress(SystemExit),
    ):
        script.load()()
    return printed.getvalue()


def keys_in(config):
    """The dotted keys in the output of `--cfg job`."""
    return list(pd.json_normalize(OmegaConf.to_container(OmegaConf.create(config))))


def cached_utility(compute):
    return pools.Utility("costly", compute, "1", Path("cache"))


def _record_files():
    records = (dataclasses.asdict(pool) for pool in corpus())
    Path("pool.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
    simulate.save_problem(simulate.World(size=3).draw(), "problem.npz")
    pools.decode(corpus(), cached_utility(lambda h, r, _: pools.pairwise_chrf(h, r)))
    program("verify claim=lemma4 delta=0.1 candidates=all effort=0 trials=100 threads=1 out=named")
    next(Path("named/problems").iterdir()).rename("subsets.json")
    shutil.rmtree("named")
    for name, line in RUNS.items():
        program(f"{line} out={name}")
        kept = {"run.json", "plan.json", "results.csv", "matrices.npz"}
        kept |= {path.name for path in sorted(Path(name).glob("cells/*"))[::2]}
        for path in Path(name).rglob("*"):
            if path.is_file() and path.name not in kept:
                path.unlink()


def record():
    shutil.rmtree(DATA, ignore_errors=True)
    for folder in ("tables", "stored"):
        (DATA / folder).mkdir(parents=True)
    keys = {name: keys_in(program(f"{name} --cfg job")) for name in COMMANDS}
    for name, content in (("names", public_names()), ("keys", keys)):
        lines = ",\n".join(f" {json.dumps(k)}: {json.dumps(v)}" for k, v in content.items())
        (DATA / f"{name}.json").write_text(f"{{\n{lines}\n}}\n")
    for name, table in seeded_tables().items():
        table().to_csv(DATA / f"tables/{name}.csv", index=False, float_format="%.12g")
    os.chdir(DATA / "stored")
    _record_files()


if __name__ == "__main__":
    record()
