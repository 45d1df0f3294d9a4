"""A command line, sorted into options, paths, sweeps and overrides for Hydra."""

import itertools
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override, Transformer
from hydra.errors import HydraException

from mbr_regret._core import InputError, suggestion
from mbr_regret._core.checks import known_keys, one_of
from mbr_regret._core.files import user_path
from mbr_regret.experiments._cli._command import Command

MOST_JOBS = 100_000
_OPTIONS = ("--multirun", "--config-dir", "--cfg", "--help")
_OUT_ALIASES = ("hydra.run.dir", "hydra.sweep.dir")
NODES = {"world": "world.family"}  # `world` cannot be both a word and the parent of `world.size`
PRESETS = sorted(path.stem for path in (Path(__file__).parents[1] / "conf/sweep").glob("*.yaml"))


@dataclass
class Line:
    """A command line, sorted by who handles each part."""

    multirun: bool = False
    show: bool = False
    overrides: list[str] = field(default_factory=list)
    folders: list[Path] = field(default_factory=list)
    launcher: list[str] = field(default_factory=list)
    sweeps: dict[str, list[Any]] = field(default_factory=dict)
    paths: dict[str, list[str]] = field(default_factory=dict)
    typed: set[str] = field(default_factory=set)


def read_line(command: Command, arguments: Sequence[str]) -> Line:
    """Refuse what is no option and no key of the command."""
    line = Line(multirun=bool({"-m", "--multirun"} & set(arguments)))
    words = (word for word in arguments if word not in ("-m", "--multirun"))
    for word in words:
        key, equals, text = word.partition("=")
        if key in ("--cfg", "--config-dir"):
            text = text or next(words, "")
            if key == "--cfg":
                line.show = bool(one_of(["job"])(key, text))
            else:
                if not (folder := user_path(text).absolute()).is_dir():
                    raise InputError(f"--config-dir {text} is not a folder.")
                line.folders.append(folder)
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


def _read_key(command: Command, line: Line, key: str, text: str) -> None:
    known_keys([key], command.keys)
    if not text:
        raise InputError(f"{key}= has no value: {command.keys[key].meaning}.")
    line.typed.add(key)
    if command.keys[key].verbatim:
        if len(text) > 2 and text[0] == text[-1] and text[0] in "'\"":  # quoted for Hydra
            text = text[1:-1]
        several = line.multirun and key != "out" and not os.path.lexists(os.path.expanduser(text))  # noqa: PTH111
        if key != "out" and key in line.paths:
            raise InputError(f"{key} is given twice. Give it once: {command.keys[key].meaning}.")
        line.paths[key] = text.split(",") if several else [text]
        return
    if key == "sweep":
        line.overrides.append(f"+sweep={one_of(PRESETS)(key, text)}")
        return
    override = _parse(key, text)
    if not override.is_sweep_override():
        line.overrides.append(f"{NODES.get(key, key)}={text}")
    elif not line.multirun:
        raise InputError(f"{key}={text} needs --multirun. For one run, write {key}=[{text}].")
    else:
        values = itertools.islice(override.sweep_iterator(Transformer.encode), MOST_JOBS + 1)
        line.sweeps[key] = list(values)
        if not line.sweeps[key]:
            raise InputError(f"{key}={text} has no values.")


def _parse(key: str, text: str) -> Override:
    try:
        return OverridesParser.create().parse_override(f"{key}={text}")
    except (HydraException, RecursionError):
        raise InputError(f"Cannot read {key}={text}: write a value, or a list as [1,2].") from None
