"""One point of a simulation: the world, the model, the decoder and the number of trials."""

import itertools
import math
from dataclasses import dataclass, fields
from typing import Any

from mbr_regret._core.checks import (
    FRACTION,
    NON_NEGATIVE,
    POSITIVE,
    PROBABILITY,
    as_list,
    flag,
    known_keys,
    one_of,
    whole,
)
from mbr_regret._core.errors import InputError
from mbr_regret._core.memory import require_memory
from mbr_regret._core.options import check_keys, key
from mbr_regret.simulate._decoders._channel import require_non_negative
from mbr_regret.simulate._decoders._channel_score import (
    PRESETS,
    READINGS,
    Channel,
    checked_weights,
    weight_settings,
    weights_text,
)
from mbr_regret.simulate._problem import Problem
from mbr_regret.simulate._repair import REPAIR_COPIES
from mbr_regret.simulate._transport import COSTS, require_transport_memory
from mbr_regret.simulate._worlds._world import World

MODELS = ("human", "given", "perturbed", "empirical", "empirical_fixed")
_MOST_SETTINGS = 100_000


@dataclass(frozen=True)
class Setting:
    """Checked, with defaults filled in, and with None for each key that has no effect here."""

    world: World | Problem
    model: str = key("empirical", one_of(MODELS), "P_model: " + ", ".join(MODELS))
    n: int = key(500, whole(1), "number of references")
    dataset_size: int | None = key(None, whole(1), "|D| of an empirical model (5000)")
    d: int = key(None, whole(1), "dimension (4, or that of a file's embeddings)")
    model_error: float | None = key(None, FRACTION, "total variation of model=perturbed (0.1)")
    decoder: str = key("mbr", one_of(("mbr", "map", "channel")), "mbr, map or channel")
    weights: str | None = key(  # held as text, which a table can group by and JSON keeps as it is
        None,
        lambda name, value: weights_text(checked_weights(name, value)),
        "[alpha,beta,gamma,delta] of decoder=channel ([1,1,1,1])",
    )
    preset: str | None = key(None, one_of(PRESETS), "in place of weights: " + ", ".join(PRESETS))
    reading: str | None = key(None, one_of(READINGS), "of the channels: joint or reverse (joint)")
    root: bool | None = key(None, flag, "take the root of the channels' product (true)")
    candidates: str = key("sampled", one_of(("sampled", "all")), "sampled (Eq. 6) or all")
    temperature: float | None = key(None, POSITIVE, "temperature on P_model (off)")
    temperature_kind: str | None = key(
        None, one_of(("paper", "power")), "paper, exp(P/t), or power, P^(1/t) (paper)"
    )
    utility_error: float | None = key(None, NON_NEGATIVE, "error of a proxy utility (off)")
    repair: str | None = key(None, one_of(("mds",)), "mds: decode with the repaired utility (off)")
    cost: str = key(
        None, one_of(COSTS), f"in WD: {', '.join(COSTS)} (euclidean; discrete for a matrix)"
    )
    trials: int = key(None, whole(1), "trials in each replicate (10000)")
    precision: float | None = key(
        None, PROBABILITY, "set trials by a pilot, for this relative 95% error of the mean (off)"
    )
    max_trials: int | None = key(None, whole(2), "the most trials that precision may take (10^7)")
    term_trials: int = key(
        None, whole(0, 1e7), "trials that measure the lemmas' terms (10^7/size, up to 10000)"
    )
    wd_trials: int | None = key(
        None, whole(0, 1e7), "trials that solve WD for a fresh D (400 up to size 100, else 0)"
    )
    replicates: int = key(1, whole(1, 1e5), "redraws of the world and of a fixed D")
    seed: int = key(0, whole(0), "seed of the trials")

    def __post_init__(self) -> None:
        if not isinstance(self.world, World | Problem):
            raise InputError(f"world={self.world!r} is not allowed: pass a World or a Problem.")
        check_keys(self)
        size = self.world.size
        width = self._given_dimension
        self._resolve("d", width or 4)
        self._resolve("dataset_size", 5000, self.model.startswith("empirical"))
        self._resolve("model_error", 0.1, self.model == "perturbed")
        self._resolve("temperature_kind", "paper", self.temperature is not None)
        self._resolve("utility_error", None, self.decoder != "map")
        self._resolve("repair", None, self.decoder != "map")
        weighted = self.decoder == "channel"
        self._resolve("weights", None if self.preset else "[1,1,1,1]", weighted)
        self._resolve("preset", None, weighted)
        self._resolve("reading", "joint", weighted)
        self._resolve("root", True, weighted)
        if self.channel and isinstance(self.world, Problem):
            require_non_negative(self.world._utility)
        self._resolve("cost", "euclidean" if self.has_embeddings else "discrete")
        self._resolve("max_trials", 10**7, self.precision is not None)
        object.__setattr__(self, "trials", self.max_trials or self.trials or 10_000)
        self._resolve("term_trials", min(max(10**7 // size, 10), 10_000))
        self._resolve("wd_trials", 400 if size <= 100 else 0, self.is_fresh)
        for name in ("term_trials", "wd_trials"):
            if (getattr(self, name) or 0) > self.trials:
                object.__setattr__(self, name, self.trials)
        if width and self.d < width:
            raise InputError(f"d={self.d} is not allowed: the embeddings have {width} columns.")
        if self.cost == "euclidean" and not self.has_embeddings:
            raise InputError("cost=euclidean needs embeddings. Use cost=utility or cost=discrete.")
        if self.model == "given" and isinstance(self.world, Problem) and self.world.p_model is None:
            raise InputError("model=given needs p_model, and this problem has none.")

    def _resolve(self, name: str, default: object, applies: bool = True) -> None:
        value = getattr(self, name)
        object.__setattr__(self, name, (default if value is None else value) if applies else None)

    @property
    def _given_dimension(self) -> int | None:
        if isinstance(self.world, Problem) and self.world.embeddings is not None:
            return int(self.world.embeddings.shape[1])
        return None

    @property
    def has_embeddings(self) -> bool:
        """Whether the utility is given by embeddings."""
        if isinstance(self.world, World):
            return self.world._has_embeddings
        return self.world.embeddings is not None

    @property
    def channel(self) -> Channel | None:
        """The score of decoder=channel."""
        if self.reading is None or self.root is None:
            return None
        return Channel.of(self.weights, self.preset, self.reading, self.root)

    @property
    def is_fresh(self) -> bool:
        """Whether each trial draws its own D."""
        return self.model == "empirical"

    def columns(self) -> dict[str, Any]:
        """The setting as columns of a table."""
        return self.world._columns() | {name: getattr(self, name) for name in KEYS}

    def require_memory(self, threads: int) -> None:
        """Refuse a setting that cannot fit, before any work is done."""
        size = self.world.size
        width = self.d if self.has_embeddings else size
        proxy = 0 if self.utility_error is None else 8 * size * width
        if self.repair and not self.has_embeddings:
            proxy += REPAIR_COPIES * 8 * size**2
        held = proxy + (self.world._bytes(self.d) if isinstance(self.world, World) else 0)
        require_memory(held + 64 * size * threads, f"world.size={size} with d={self.d}")
        require_memory(held + 48 * self.n * threads, f"n={self.n} on {threads} threads")
        if self.model == "human" or self.wd_trials == 0:
            return
        # Only hypotheses in D can gain mass, or lose it to a temperature.
        few = min(self.dataset_size or size, size // 2)
        solves = min(threads, self.wd_trials or 1)
        require_transport_memory(self.cost, few, size - few, solves, held)


KEYS = {entry.name: entry for entry in fields(Setting) if entry.name != "world"}


def combinations(values: dict[str, Any]) -> list[dict[str, Any]]:
    """Each combination of the values, where any may be a list."""
    axes = {name: as_list(name, value) for name, value in values.items()}
    if (count := math.prod(map(len, axes.values()))) > _MOST_SETTINGS:
        raise InputError(f"The lists make {count:,} settings; the limit is {_MOST_SETTINGS:,}.")
    return [dict(zip(axes, point, strict=True)) for point in itertools.product(*axes.values())]


def grid(world: World | Problem, **values: object) -> list[Setting]:
    """A setting for each combination of the values, without repeats."""
    known_keys(values, KEYS)
    values["weights"] = weight_settings(values.get("weights"))
    points = combinations({name: values[name] for name in KEYS if name in values})
    return list(dict.fromkeys(Setting(world, **point) for point in points))
