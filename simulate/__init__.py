"""Problems with a known answer, and the Monte Carlo regret of decoders on them."""

from mbr_regret.simulate._decoders._decoder import Decoder
from mbr_regret.simulate._decoders._samples import Samples
from mbr_regret.simulate._exact._channel_floor import channel_floor
from mbr_regret.simulate._exact._regret import exact_regret
from mbr_regret.simulate._explain._run import explain
from mbr_regret.simulate._explain._table import Explanation
from mbr_regret.simulate._models._model import FittedModel, Model
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._problem_files import load_problem, save_problem
from mbr_regret.simulate._repair import repair_utility
from mbr_regret.simulate._run import simulate
from mbr_regret.simulate._transport._distance import wasserstein
from mbr_regret.simulate._transport._solver import TransportError
from mbr_regret.simulate._worlds._families import Family
from mbr_regret.simulate._worlds._world import World

__all__ = [
    "Decoder",
    "Explanation",
    "Family",
    "FittedModel",
    "Model",
    "Problem",
    "Samples",
    "TransportError",
    "World",
    "channel_floor",
    "exact_regret",
    "explain",
    "load_problem",
    "repair_utility",
    "save_problem",
    "simulate",
    "wasserstein",
]
