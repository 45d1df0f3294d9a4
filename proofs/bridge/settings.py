"""An instance of the engine as a `Setting` of Definitions.v, with its picks and its rates."""

import itertools
from typing import Any

import numpy as np
from scipy import optimize

from bridge.examples import DELTA, Example
from bridge.syntax import coq_list, matrix, naturals, record, vector
from mbr_regret._core import Array
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._setting import Setting
from mbr_regret.simulate._utility import FiniteUtility


def instance_of(example: Example) -> Instance:
    keys = {"d": 4, "cost": "discrete"} | example.keys
    return Instance(Setting.of(example.problem, **keys), example.problem)


def _entries(utility: FiniteUtility) -> Array:
    """Return the matrix of a utility. The examples' entries are exact in ten decimals."""
    return utility.rows(slice(None)).round(10)


def picks_term(instance: Instance) -> str:
    """Return the picks in every trial, which Coq confirms to be maximisers."""
    setting, size = instance.setting, instance.problem.size
    utility, k = _entries(instance.decoding_utility), setting.num_candidates or 0
    mbr, mode = [], []
    for drawn in itertools.product(range(size), repeat=k + setting.n):
        references = list(drawn[k:])
        candidates = range(size) if setting.all_candidates else drawn[:k] or references
        scores = utility[:, references].sum(axis=1)
        mbr.append(f"({coq_list(map(str, drawn))}, {max(candidates, key=scores.item)})")
        mode.append(f"({coq_list(map(str, drawn))}, {max(references, key=references.count)})")
    return record({"mbr_pick": f"listed {naturals(mbr)}", "map_pick": f"listed {naturals(mode)}"})


def good_rates(instance: Instance) -> Array:
    """Return a good rate for each pair. A poor one can only make a comparison fail."""
    setting, law, size = instance.setting, instance.p_model, instance.problem.size
    utility = _entries(instance.utility)
    values = instance.values_under(law)
    if setting.rule == "map":
        utility = np.eye(size)
    m = (setting.dataset_size if setting.is_fresh else None) or 0
    distinct = min(setting.n, m or setting.n)
    rates = np.zeros((size, size))
    for z, y in itertools.combinations(np.argsort(-values), 2):
        rare = [int(x) for x in (y, z) if distinct * law[x] < 1]
        facts = utility[y] - utility[z], values <= values[z], law, rare, setting.n, m
        best = optimize.minimize_scalar(_log_chernoff, bounds=(0, 100), args=facts)
        rates[y, z] = round(float(best.x), 6)
    return rates


def _log_chernoff(
    rate: float, lead: Array, onward: Array, law: Array, rare: list[int], n: int, m: int
) -> float:
    """Return the logarithm of `chernoff` in Definitions.v, apart from a constant."""
    h = onward * np.exp(rate * lead)
    if not m:
        return float(rate * lead[rare].sum() + (n - len(rare)) * np.log(law @ h))
    slots = (n - len(rare) if n <= m else n) / m * (h - 1)
    others = (m - len(rare)) * np.logaddexp.reduce(slots + np.log(law))
    return float((n <= m) * rate * lead[rare].sum() + slots[rare].sum() + others)


def setting_term(instance: Instance, rates: Any) -> str:
    """Return an instance as a `Setting` of Definitions.v."""
    setting, problem = instance.setting, instance.problem
    alpha = np.zeros((0, 0)) if problem.embeddings is None else problem.embeddings
    proxy = alpha if problem.proxy_embeddings is None else problem.proxy_embeddings
    temper = "fun p => p"
    if t := setting.tempered.temperature:
        temper = f"fun p y => exp (p y / {t}) / sum {problem.size} (fun x => exp (p x / {t}))"
    candidates = setting.candidates.title()
    if setting.num_candidates:
        candidates = f"Independent {setting.num_candidates} {vector(instance.p_model)}"
    fields = {
        "size": problem.size,
        "P_human": vector(problem.p_human),
        "u": matrix(_entries(instance.utility)),
        "u_decoder": matrix(_entries(instance.decoding_utility)),
        "d": setting.d,
        "alpha": matrix(alpha),
        "alpha_proxy": matrix(proxy),
        "cost": "discrete_cost",
        "m": setting.dataset_size if setting.is_fresh else 0,
        "P_model": "frequencies" if setting.is_fresh else f"fun _ => {vector(instance.p_model)}",
        "temper": temper,
        "n": setting.n,
        "candidates": candidates,
        "decoder": str(setting.rule).upper(),
        "delta": DELTA,
        "rate": matrix(rates),
    }
    return record(fields)
