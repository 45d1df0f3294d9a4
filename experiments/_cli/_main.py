"""The `mbr-regret` program: help, dispatch, and errors as one message."""

import gc
import importlib
import io
import os
import sys
import threading
from collections.abc import Sequence

from mbr_regret import __version__
from mbr_regret._core import InputError, suggestion
from mbr_regret.experiments._cli._command import Command
from mbr_regret.experiments._cli._help import command_help, program_help

# Each command is the COMMAND of the module of its name, which is imported only when it runs.
SUMMARIES = {
    "reproduce": "The paper's Figures 1 to 5, their numbers and a report",
    "bounds": "Each bound's value, or with target= the n that it needs",
    "simulate": "Monte Carlo regret against every bound that speaks of the setting",
    "gather": "Rebuild the table and plots of a simulation's folder",
    "verify": "A verdict on each claim, from hostile problems and a search",
    "tightness": "Upper bounds against the worst regret known to be reachable",
    "decode": "The MBR pick for each source of real pools, with a certificate",
    "audit": "Regret against n on real pools, and the n that reaches target=",
    "channels": "Grid search over the noisy-channel weights, with a held-out test",
    "sample": "Draw pools from a Hugging Face model",
    "latex": "Print a result table as LaTeX",
}


def load(name: str) -> Command:
    """The command of this name."""
    if name not in SUMMARIES:
        hint = suggestion(name, SUMMARIES)
        raise InputError(f"Unknown command {name}.{hint} The commands are {', '.join(SUMMARIES)}.")
    command: Command = importlib.import_module(f"mbr_regret.experiments._commands._{name}").COMMAND
    return command


def _help(name: str | None) -> str:
    if name is None:
        return program_help(SUMMARIES)
    command = load(name)
    return command_help(name, SUMMARIES[name], command)


def run(arguments: Sequence[str]) -> int:
    """Run a command line and return its exit status: 0 done, 2 bad input, 1 any other failure."""
    try:
        arguments = ["--help", *arguments[1:]] if list(arguments[:1]) == ["help"] else arguments
        words = [word for word in arguments if not word.startswith("-")]
        if "--version" in arguments:
            print(__version__)
        elif not arguments or {"-h", "--help"} & set(arguments):
            print(_help(words[0] if words else None))
        elif not words:
            hint = suggestion(arguments[0], ["--help", "--version"])
            raise InputError(f"A command is missing.{hint} mbr-regret --help lists them.")
        else:
            from mbr_regret.experiments._cli._config import configure

            rest = list(arguments)
            rest.remove(words[0])
            command = load(words[0])
            if invocation := configure(words[0], command, rest):
                command.run(invocation)
    except InputError as error:
        return _fail(str(error), 2)
    except BrokenPipeError:  # as from `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 1
    except (RuntimeError, OSError, MemoryError) as error:
        return _fail(str(error) or "Out of memory.", 1)
    return 0


def _fail(message: str, status: int) -> int:
    """Users' text in a message is cut in the middle if it is long, and cannot steer a terminal."""
    lines = (s if len(s) < 900 else f"{s[:200]} ... {s[-400:]}" for s in message.split("\n"))
    safe = ("".join(c if c.isprintable() else ascii(c)[1:-1] for c in line) for line in lines)
    print("mbr-regret:", "\n".join(safe), file=sys.stderr)
    return status


def main() -> None:
    """The entry point. Work runs on a second thread, so Ctrl-C never waits for compiled code."""
    if isinstance(sys.stdout, io.TextIOWrapper):  # an ASCII terminal gets ? for δ, not an error
        sys.stdout.reconfigure(errors="replace")
    for library in ("PYTORCH", "JAX", "TENSORFLOW", "CUPY"):  # POT would import them all
        os.environ.setdefault(f"POT_BACKEND_DISABLE_{library}", "1")
    gc.set_threshold(20_000)  # imports make many objects and no garbage
    status = [1]
    worker = threading.Thread(target=lambda: status.append(run(sys.argv[1:])), daemon=True)
    try:
        worker.start()
        while worker.is_alive():
            worker.join(0.2)
    except KeyboardInterrupt:
        _abandon()
    gc.freeze()  # which spares the collections at exit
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
