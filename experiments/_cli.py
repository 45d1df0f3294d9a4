"""The `mbr-regret` program: help, dispatch, and errors as one message."""

import importlib
import os
import sys
import textwrap
import threading
from collections.abc import Sequence
from importlib.metadata import version

from mbr_regret.bounds._checks import InputError, suggestion
from mbr_regret.experiments._command import Command

# Each command is the COMMAND of the module of its name, which is imported only when it runs.
SUMMARIES = {
    "reproduce": "The paper's Figures 1 to 5, their numbers and a report",
    "bounds": "Each bound's value, or with target= the n that it needs",
    "simulate": "Monte Carlo regret against every bound that speaks of the setting",
    "gather": "Rebuild the table and plots of a simulation's folder",
    "verify": "A verdict on each claim, from hostile problems and a search",
    "tightness": "Upper bounds against the worst regret known to be reachable",
    "decode": "Choose one output for each source from real pools, with a certificate",
    "audit": "Regret against n on real pools, and the n that reaches target=",
    "sample": "Draw pools from a Hugging Face model",
}
_USAGE = "mbr-regret {} [key=value ...] [--multirun]"


def load(name: str) -> Command:
    """The command of this name."""
    if name not in SUMMARIES:
        hint = suggestion(name, SUMMARIES)
        raise InputError(f"Unknown command {name}.{hint} The commands are {', '.join(SUMMARIES)}.")
    command: Command = importlib.import_module(f"{__package__}._{name}").COMMAND
    return command


def _entries(meanings: dict[str, str]) -> str:
    width = max(map(len, meanings)) + 4
    return "\n".join(
        textwrap.fill(
            text, 80, initial_indent=f"  {name}".ljust(width), subsequent_indent=" " * width
        )
        for name, text in meanings.items()
    )


def _help(name: str | None) -> str:
    if name is None:
        listing = f"Commands:\n{_entries(SUMMARIES)}"
        return (
            f"{_USAGE.format('COMMAND')}\n\n{listing}\n\nmbr-regret COMMAND --help lists its keys."
        )
    command = load(name)
    meanings = {
        key + ("" if entry.default is None else f"={entry.default}".replace(" ", "")): entry.meaning
        for key, entry in command.keys.items()
    }
    return (
        f"{_USAGE.format(name)}\n\n{SUMMARIES[name]}.\n\nKeys:\n{_entries(meanings)}\n\n"
        f"Example:\n  mbr-regret {name} {command.example}"
    )


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status: 0 done, 2 bad input, 1 any other failure."""
    try:
        words = [word for word in arguments if not word.startswith("-")]
        if "--version" in arguments:
            print(version("mbr-regret"))
        elif not words or {"-h", "--help"} & set(arguments):
            print(_help(words[0] if words else None))
        else:
            from mbr_regret.experiments._config import configure

            rest = list(arguments)
            rest.remove(words[0])
            command = load(words[0])
            if invocation := configure(words[0], command, rest):
                command.run(invocation)
    except InputError as error:
        return _fail(str(error), 2)
    except (RuntimeError, OSError, MemoryError) as error:
        return _fail(str(error) or "Out of memory.", 1)
    return 0


def _fail(message: str, status: int) -> int:
    print(f"mbr-regret: {message}", file=sys.stderr)
    return status


def main() -> None:
    """The entry point. Work runs on a second thread, so Ctrl-C never waits for compiled code."""
    for library in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY"):  # POT would import them all
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{library}", "1")
    status = [1]
    worker = threading.Thread(target=lambda: status.append(run(sys.argv[1:])), daemon=True)
    try:
        worker.start()
        while worker.is_alive():
            worker.join(0.2)
    except KeyboardInterrupt:
        _abandon()
    sys.exit(status[-1])


def _abandon() -> None:
    """Stop at once. Files are written atomically, so there is nothing to clean up."""
    import contextlib

    import psutil

    for child in psutil.Process().children(recursive=True):
        with contextlib.suppress(psutil.Error):
            child.kill()
    clear_bar = "\r\x1b[2K\x1b[?25h" if os.isatty(2) else ""
    message = "mbr-regret: interrupted. Run again with the same out= to go on."
    os.write(2, f"{clear_bar}{message}\n".encode())  # past the progress bar, which would redraw
    os._exit(130)
