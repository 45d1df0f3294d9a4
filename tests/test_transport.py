import numpy as np
import pytest
from scipy import optimize, stats

from mbr_regret.simulate import Problem, TransportError, World, _transport, wasserstein


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    ("family", "cost"),
    [
        ("embedding", "euclidean"),
        ("embedding", "utility"),
        ("asymmetric", "utility"),
        ("kernel", "discrete"),
    ],
)
def test_distance_solves_the_whole_linear_programme_of_definition_1(family, cost, seed):
    size = 19
    problem = World(family, size=size, seed=seed).draw()
    a, p, q = problem.embeddings, problem.p_human, problem.p_model
    u = problem.utility if a is None else a @ a.T
    if cost == "euclidean":
        costs = np.linalg.norm(a[:, None] - a, axis=2)
    else:
        costs = (
            np.abs(u[:, :, None] - u[:, None, :]).max(axis=0)
            if cost == "utility"
            else 1 - np.eye(size)
        )
    margins = np.vstack(
        [np.kron(np.eye(size), np.ones(size)), np.kron(np.ones(size), np.eye(size))]
    )
    exact = optimize.linprog(costs.ravel(), A_eq=margins, b_eq=np.r_[p, q]).fun
    assert wasserstein(problem, p, q, cost=cost) == pytest.approx(exact, rel=1e-8)


def test_distance_is_exact_at_the_papers_size():
    """On a line there is a closed form. The solve needs more pivots than POT allows by default."""
    problem = World().draw(d=1)
    x, p = problem.embeddings[:, 0], problem.p_human
    q = np.random.default_rng(0).multinomial(5000, p) / 5000
    assert wasserstein(problem, p, q) == pytest.approx(
        stats.wasserstein_distance(x, x, p, q), rel=1e-8
    )


@pytest.mark.parametrize("scale", [0, 1e-30, 1e32])
def test_distance_scales_with_the_cost(scale):
    x = np.random.default_rng(1).random(50)
    p, q = np.random.default_rng(2).dirichlet(np.ones(50), 2)
    found = wasserstein(Problem(p, embeddings=scale * x[:, None]), p, q)
    assert found == pytest.approx(scale * stats.wasserstein_distance(x, x, p, q), rel=1e-9, abs=0)


def test_an_unconverged_solve_is_an_error(monkeypatch):
    monkeypatch.setattr(_transport, "_MAX_PIVOTS", 10)
    problem = World(size=200).draw()
    with pytest.raises(TransportError, match="did not converge"):
        wasserstein(problem, problem.p_human, problem.p_model)
