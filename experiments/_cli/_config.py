"""From a command line to each job's values, through Hydra."""

import copy
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.errors import MissingConfigException
from omegaconf import DictConfig, OmegaConf

from mbr_regret._core import InputError, Values, missing_extra, one_line
from mbr_regret._core.checks import known_keys, one_of
from mbr_regret._core.files import user_path
from mbr_regret.experiments._cli._arguments import MOST_JOBS, NODES, Line, read_line
from mbr_regret.experiments._cli._command import Command, Invocation, Launcher, typed
from mbr_regret.experiments._cli._user_config import search_path
from mbr_regret.experiments._storage._folder import as_json

_EXTRAS = {"joblib": "joblib", "submitit_local": "slurm", "submitit_slurm": "slurm"}


def configure(name: str, command: Command, arguments: Sequence[str]) -> Invocation | None:
    """Compose the configuration. With `--cfg job`, print it and return nothing to run."""
    try:
        line = read_line(command, arguments)
        with search_path(line.folders, line.overrides) as search:
            config, launcher = _compose(name, command, line, search)
        jobs = list(_jobs(config, line))
    except InputError:
        raise
    except Exception as error:  # Hydra, OmegaConf and YAML raise many kinds, all about the input
        cause = str(error.__cause__ or error).partition("\n\n")[0].partition("full_key")[0]
        reason = "nested too deeply" if isinstance(error, RecursionError) else one_line(cause)
        raise InputError(f"Cannot read {' '.join(arguments)}: {reason or repr(error)}") from None
    known_keys(jobs[0], command.keys)
    jobs = [{key: _plain(command, key, value) for key, value in job.items()} for job in jobs]
    if line.show:
        print("---\n".join(OmegaConf.to_yaml(job) for job in jobs), end="")
        return None
    outs = [job.pop("out") for job in jobs]
    out = None if outs[0] is None else user_path(outs[0])
    defaults = {key: entry.default for key, entry in command.keys.items()}
    return Invocation(name, jobs, out, frozenset(line.typed), line.multirun, launcher, defaults)


def _plain(command: Command, key: str, value: Any) -> Any:
    """A value as a command takes it. YAML can give a path as a number or a list, and bytes."""
    if isinstance(value, bytes):
        raise InputError(f"{key} is binary data, and must be a number or a text.")
    return typed(value) if command.keys[key].verbatim and value is not None else value


def _compose(
    name: str, command: Command, line: Line, search: list[str]
) -> tuple[DictConfig, Launcher | None]:
    defaults = OmegaConf.create()
    for key, entry in command.keys.items():
        OmegaConf.update(defaults, NODES.get(key, key), as_json(entry.default))
    ConfigStore.instance().store(name=f"mbr_regret_{name}", node=defaults)
    overrides = [*search, *line.overrides, *line.launcher]
    with initialize_config_module("mbr_regret.experiments.conf", version_base="1.3"):
        try:
            config = compose(f"mbr_regret_{name}", overrides, True)
        except MissingConfigException as error:
            wanted = str(error.missing_cfg_file).removeprefix("hydra/launcher/")
            if wanted == error.missing_cfg_file:
                raise
            one_of(["basic", *_EXTRAS])("hydra/launcher", wanted)
            raise missing_extra(f"hydra/launcher={wanted}", _EXTRAS[wanted]) from None
    settings = {str(key): value for key, value in config.hydra.launcher.items_ex(resolve=False)}
    target = settings.pop("_target_")
    OmegaConf.set_struct(config, False)
    del config["hydra"]
    is_basic = target.endswith("BasicLauncher")
    return config, None if is_basic else Launcher(target, settings, line.launcher)


def _jobs(config: DictConfig, line: Line) -> Iterator[Values]:
    axes = {**line.sweeps, **line.paths}
    if math.prod(map(len, axes.values())) > MOST_JOBS:
        raise InputError(f"The sweep has more than {MOST_JOBS:,} jobs, which is the limit.")
    for point in itertools.product(*axes.values()):
        job, chosen = copy.deepcopy(config), dict(zip(axes, point, strict=True))
        for key in line.sweeps:
            OmegaConf.update(job, NODES.get(key, key), chosen[key], merge=False)
        values = dict(_flatten(OmegaConf.to_container(job, resolve=True)))
        yield values | {key: chosen[key] for key in line.paths}


def _flatten(node: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    keys = {place: key for key, place in NODES.items()}
    for name, value in node.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield keys.get(f"{prefix}{name}", f"{prefix}{name}"), value
