"""The program's help, in 80 columns."""

import textwrap
from collections.abc import Mapping

from mbr_regret._core.options import first_in_order
from mbr_regret.experiments._cli._command import Command, typed

_USAGE = "mbr-regret {} [key=value ...] [--multirun]"
_WIDTH, _WIDEST_NAME = 80, 24


def _entries(meanings: Mapping[str, str]) -> str:
    """Names beside their meanings. A long name has its line to itself."""
    indent = " " * (
        max((len(name) for name in meanings if len(name) <= _WIDEST_NAME), default=0) + 4
    )
    lines = []
    for name, text in meanings.items():
        if len(name) > _WIDEST_NAME:
            lines.append(f"  {name}")
        start = f"  {name}".ljust(len(indent)) if len(name) <= _WIDEST_NAME else indent
        lines += textwrap.wrap(
            text, _WIDTH, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False
        )
    return "\n".join(lines)


def program_help(summaries: Mapping[str, str]) -> str:
    """The list of commands."""
    return (
        f"{_USAGE.format('COMMAND')}\n\nCommands:\n{_entries(summaries)}\n\n"
        "Example:\n  mbr-regret reproduce out=paper\n\nmbr-regret COMMAND --help lists its keys."
    )


def command_help(name: str, summary: str, command: Command) -> str:
    """Return an example, then the keys with their defaults and meanings, grouped by topic."""
    topics: dict[str, dict[str, str]] = {}
    for key, entry in first_in_order(command.keys, command.common).items():
        topic = topics.setdefault("Common" if key in command.common else entry.topic, {})
        topic[key if entry.default is None else f"{key}={typed(entry.default)}"] = entry.meaning
    return (
        f"{_USAGE.format(name)}\n\n{summary}.\n\nExample:\n  mbr-regret {name} {command.example}"
        "\n\nA key's default follows = or is in brackets.\n\n"
        + "\n\n".join(f"{topic}:\n{_entries(keys)}" for topic, keys in topics.items())
    )
