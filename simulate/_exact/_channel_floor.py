"""The regret that channel weights keep however many references there are."""

from typing import Any

from mbr_regret._core.checks import known_keys
from mbr_regret._core.errors import InputError
from mbr_regret._core.tolerances import tied
from mbr_regret.simulate._decoders._channel import channel_scores
from mbr_regret.simulate._instance import Instance
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._run import draw_problem
from mbr_regret.simulate._setting import KEYS, Setting
from mbr_regret.simulate._worlds._world import World


def channel_floor(world: World | Problem, **setting: Any) -> float:
    """The regret of `decoder=channel` as n grows without limit, computed with no sampling.

    The score is taken with the law of the references in place of their frequencies. If several
    candidates then tie, this is the least of their regrets. Takes one value for each key of
    `simulate`; `model` defaults to `human`, and cannot be `empirical`, which is redrawn.
    A `World` stands for its first replicate.
    """
    known_keys(setting, KEYS)
    setting = {"model": "human", "decoder": "channel", **setting}
    chosen = Setting(world, **setting)
    if chosen.channel is None or chosen.is_fresh:
        raise InputError("channel_floor needs decoder=channel and any model but empirical.")
    instance = Instance(chosen, draw_problem(world, chosen.d, 0))
    law = instance.tempered(instance.p_model)[None]
    (scores,) = channel_scores(chosen.channel, instance.decoding_utility, law, chosen.candidates)
    return float(instance.regrets[tied(scores)].min())
