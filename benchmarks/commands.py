"""Wall time and peak memory of whole commands, each in a new process (Linux and macOS).

    python benchmarks/commands.py [part of a command]

The baseline is a Python that only imports the core libraries. Prints Markdown, and exits with
status 1 if a target is missed. The targets in seconds are for 2 cores.
"""

import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

PROGRAM = str(Path(sys.executable).with_name("mbr-regret"))


class Case(NamedTuple):
    line: str
    seconds: float = math.inf
    gigabytes: float = math.inf
    repeats: int = 1


# The first compiles from nothing; the rest find the compiled code in its cache.
CASES = (
    Case("reproduce", 120, 2),
    Case("--help", 1, repeats=3),
    Case("bounds n=500 dataset_size=5000 d=4 delta=0.1", 1.2, repeats=3),
    Case("simulate world.size=1000 n=50 trials=1000", 3.3, repeats=3),
    Case("simulate world.size=1e6 d=64", gigabytes=2),
    Case("simulate world.size=1e6 d=64 candidates=all trials=1000", gigabytes=2),
    Case("simulate world.size=10 n=10 trials=1e8", gigabytes=1),
)


def measure(arguments: list[str], folder: str) -> tuple[float, float]:
    """Seconds and peak gigabytes."""
    environment = os.environ | {"NUMBA_CACHE_DIR": folder}
    start = time.perf_counter()
    process = subprocess.Popen(arguments, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise RuntimeError(f"{arguments} failed")
    unit = 1 if sys.platform == "darwin" else 1024
    return time.perf_counter() - start, usage.ru_maxrss * unit / 1e9


def main(chosen: str = "") -> int:
    missed = False
    with tempfile.TemporaryDirectory() as folder:
        imports = [sys.executable, "-c", "import numba, pandas, hydra, matplotlib.figure"]
        baseline, _ = min(measure(imports, folder) for _ in range(3))
        print(
            f"| Command | Seconds | Over the baseline ({baseline:.2f} s) | Peak GB | Target | Met |"
        )
        print("|---|--:|--:|--:|---|---|")
        for case in (case for case in CASES if chosen in case.line):
            arguments = [PROGRAM, *case.line.split()]
            seconds, gigabytes = min(measure(arguments, folder) for _ in range(case.repeats))
            limits = {"s": case.seconds, "GB": case.gigabytes}
            target = ", ".join(f"{v:g} {unit}" for unit, v in limits.items() if v < math.inf)
            met = seconds <= case.seconds and gigabytes <= case.gigabytes
            missed |= not met
            cells = f"{seconds:.2f} | {seconds / baseline:.1f} | {gigabytes:.2f} | {target}"
            print(f"| `{case.line}` | {cells} | {'yes' if met else 'no'} |", flush=True)
    return int(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:2]))
