"""Coq lemmas which say that the formulas and certificates give the numbers that Python gives."""

import itertools
import math
from collections.abc import Iterator

import numpy as np

from bridge.examples import DELTA
from bridge.syntax import TOLERANCE, coq_list, lemma, matrix, naturals, near, number, record, vector
from mbr_regret._core import Array
from mbr_regret.bounds import CLAIMS, certificate, mean_certificate
from mbr_regret.bounds._inputs import INPUTS


def formula_lemmas() -> Iterator[str]:
    """Compare each traced formula with the Python one, for one stage and for two."""
    point = {name: 0.013 * (place + 1) for place, name in enumerate(INPUTS)}
    point |= {"n": 500, "d": 7, "size": 90, "num_candidates": 11, "delta": DELTA}
    for (stage, dataset_size), claim in itertools.product(
        {"one_stage": math.inf, "two_stages": 3000}.items(), CLAIMS.values()
    ):
        if stage == "two_stages" and "dataset_size" not in claim.inputs:
            continue
        inputs = point | {"dataset_size": dataset_size}
        arguments = [number(0 if inputs[x] == math.inf else inputs[x]) for x in claim.inputs]
        term = f"Formula.{claim.name} {' '.join(arguments)}"
        value = float(claim(**inputs))
        if claim.name == "kernel_sharp":  # other formulas add to it, and reuse this narrower limit
            proposition = near(term, value, TOLERANCE / 100)
            yield lemma(f"kernel_sharp_{stage}", proposition, "confirm_kernel_sharp")
        else:
            known = f"try pose proof kernel_sharp_{stage}"
            yield lemma(f"{claim.name}_at_{stage}", near(term, value), f"{known}; confirm")


def _source(utility: Array, pool: range) -> str:
    """Return a source whose law is immaterial, since a certificate reads only the samples."""
    fields = {"outputs": len(utility), "P": vector([]), "score": matrix(utility)}
    return record(fields | {"pool": naturals(pool)})


def certificate_lemmas() -> Iterator[str]:
    """Compare the test set's certificate, and bracket the least limit that one source certifies."""
    utility = np.array([[0.9, 0.6, 0.3], [0.5, 0.95, 0.4], [0.2, 0.35, 1.0]])
    references, others = [0, 1, 0, 2, 0, 1, 0, 0, 1, 0], [1, 1, 2, 0, 1, 2, 1, 1, 0, 1]
    source = _source(utility, range(2))

    matrices = [utility[:2, references], utility[:2, others]]
    value = mean_certificate(matrices, [0, 0], delta=DELTA)
    tests, held = f"[({source}, O); ({source}, O)]", coq_list(map(naturals, (references, others)))
    term = f"mean_certificate Formula.bets {DELTA} {tests} {len(references)} {held}"
    yield lemma("test_set", near(term, value), "confirm")

    source = _source(utility, range(3))
    for independent, rows in {True: range(3), False: references}.items():
        scores = utility[np.ix_(rows, references)]
        limit = certificate(scores, 1, delta=DELTA, independent=independent)
        flag = str(independent).lower()
        term = f"certifies Formula.bets {DELTA} {source} {flag} {naturals(references)} 1"
        enough, too_low = number(limit + TOLERANCE), number(limit - TOLERANCE)
        yield lemma(f"certified_{flag}", f"{term} {enough}", "confirm_certified")
        yield lemma(f"not_certified_{flag}", f"~ {term} {too_low}", "confirm_not_certified")
