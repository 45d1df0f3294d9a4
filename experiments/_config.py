"""From a command line to each job's values, through Hydra."""

import copy
import itertools
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra import compose, initialize_config_module
from hydra.core.config_store import ConfigStore
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from hydra.errors import HydraException, MissingConfigException
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException

from mbr_regret.bounds._checks import (
    InputError,
    first_line,
    known_keys,
    missing_extra,
    one_of,
    suggestion,
)
from mbr_regret.experiments._command import Command, Invocation, Launcher, Values

_MOST_JOBS = 100_000
_EXTRAS = {"joblib": "joblib", "submitit_local": "slurm", "submitit_slurm": "slurm"}
_OPTIONS = ("--multirun", "--config-dir", "--cfg", "--help")
_OUT_ALIASES = ("hydra.run.dir", "hydra.sweep.dir")
_NODES = {"world": "world.family"}  # `world` cannot be both a word and the parent of `world.size`
PRESETS = sorted(path.stem for path in (Path(__file__).parent / "conf/sweep").glob("*.yaml"))


@dataclass
class _Line:
    """A command line, sorted by who handles each part."""

    multirun: bool = False
    show: bool = False
    overrides: list[str] = field(default_factory=list)
    launcher: list[str] = field(default_factory=list)
    sweeps: dict[str, list[Any]] = field(default_factory=dict)
    paths: dict[str, list[str]] = field(default_factory=dict)
    typed: set[str] = field(default_factory=set)


def configure(name: str, command: Command, arguments: Sequence[str]) -> Invocation | None:
    """Compose the configuration. With `--cfg job`, print it and return nothing to run."""
    try:
        line = _read(command, arguments)
        config, launcher = _compose(name, command, line)
        jobs = list(_jobs(config, line))
    except (HydraException, OmegaConfBaseException) as error:
        raise InputError(first_line(error)) from None
    known_keys(jobs[0], command.keys)
    if line.show:
        print("---\n".join(OmegaConf.to_yaml(job) for job in jobs), end="")
        return None
    outs = [job.pop("out") for job in jobs]
    out = None if outs[0] is None else Path(str(outs[0])).expanduser()
    return Invocation(name, jobs, out, frozenset(line.typed), line.multirun, launcher)


def _read(command: Command, arguments: Sequence[str]) -> _Line:
    line = _Line(multirun=bool({"-m", "--multirun"} & set(arguments)))
    words = (word for word in arguments if word not in ("-m", "--multirun"))
    for word in words:
        key, equals, text = word.partition("=")
        if key in ("--cfg", "--config-dir"):
            text = text or next(words, "")
            if key == "--cfg":
                line.show = bool(one_of(["job"])(key, text))
            else:
                if not (folder := Path(text).expanduser().absolute()).is_dir():
                    raise InputError(f"--config-dir {text} is not a folder.")
                line.overrides.append(f'hydra.searchpath=["file://{folder}"]')
        elif word.startswith("-") or not equals:
            raise InputError(f"Cannot read {word}{_advice(command, word)}")
        elif key.lstrip("+").startswith(("hydra/launcher", "hydra.launcher.")):
            line.launcher.append(word)
        elif key.startswith("+") and key.lstrip("+") not in command.keys:
            line.overrides.append(word)  # an option of the user's own config group
        else:
            _read_key(command, line, "out" if key in _OUT_ALIASES else key.lstrip("+"), text)
    if line.launcher and not line.multirun:
        raise InputError(f"{line.launcher[0]} needs --multirun.")
    return line


def _advice(command: Command, word: str) -> str:
    name, _, text = word.partition("=")
    if (key := name.lstrip("-").replace("-", "_")) in command.keys:
        return f": write {key}={text or 'VALUE'}, with no dashes and no spaces."
    hint = suggestion(name, _OPTIONS) if name.startswith("-") else ""
    usage = f"give key=value (with no spaces in a list), or one of {', '.join(_OPTIONS)}"
    return f".{hint}" if hint else f": {usage}."


def _read_key(command: Command, line: _Line, key: str, text: str) -> None:
    known_keys([key], command.keys)
    if not text:
        raise InputError(f"{key}= has no value: {command.keys[key].meaning}.")
    line.typed.add(key)
    if command.keys[key].is_path:
        if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"":  # quoted for Hydra
            text = text[1:-1]
        several = line.multirun and key != "out" and not Path(text).expanduser().exists()
        line.paths[key] = text.split(",") if several else [text]
        return
    if key == "sweep":
        line.overrides.append(f"+sweep={one_of(PRESETS)(key, text)}")
        return
    override = _parse(key, text)
    if not override.is_sweep_override():
        line.overrides.append(f"{_NODES.get(key, key)}={text}")
    elif not line.multirun:
        raise InputError(f"{key}={text} needs --multirun. For one run, write {key}=[{text}].")
    else:
        values = itertools.islice(override.sweep_iterator(Transformer.encode), _MOST_JOBS + 1)
        line.sweeps[key] = list(values)


def _parse(key: str, text: str) -> Override:
    try:
        return OverridesParser.create().parse_override(f"{key}={text}")
    except (HydraException, RecursionError):
        raise InputError(f"Cannot read {key}={text}: write a value, or a list as [1,2].") from None


def _compose(name: str, command: Command, line: _Line) -> tuple[DictConfig, Launcher | None]:
    defaults = OmegaConf.create()
    for key, entry in command.keys.items():
        OmegaConf.update(defaults, _NODES.get(key, key), entry.default)
    ConfigStore.instance().store(name=f"mbr_regret_{name}", node=defaults)
    with initialize_config_module(f"{__package__}.conf", version_base="1.3"):
        try:
            config = compose(f"mbr_regret_{name}", [*line.overrides, *line.launcher], True)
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


def _jobs(config: DictConfig, line: _Line) -> Iterator[Values]:
    axes = {**line.sweeps, **line.paths}
    if math.prod(map(len, axes.values())) > _MOST_JOBS:
        raise InputError(f"The sweep has more than {_MOST_JOBS:,} jobs, which is the limit.")
    for point in itertools.product(*axes.values()):
        job, chosen = copy.deepcopy(config), dict(zip(axes, point, strict=True))
        for key in line.sweeps:
            OmegaConf.update(job, _NODES.get(key, key), chosen[key], merge=False)
        values = dict(_flatten(OmegaConf.to_container(job, resolve=True)))
        yield values | {key: chosen[key] for key in line.paths}


def _flatten(node: Any, prefix: str = "") -> Iterator[tuple[str, Any]]:
    keys = {place: key for key, place in _NODES.items()}
    for name, value in node.items():
        if isinstance(value, Mapping) and value:
            yield from _flatten(value, f"{prefix}{name}.")
        else:
            yield keys.get(f"{prefix}{name}", f"{prefix}{name}"), value
