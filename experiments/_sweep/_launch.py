"""Running a multirun's jobs: in this process, or through one of Hydra's launchers."""

import os
import sys
import traceback
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import Any

import hydra
from hydra.core.global_hydra import GlobalHydra

from mbr_regret._core import first_line
from mbr_regret._core.parallel import core_count, exit_with_parent
from mbr_regret.experiments._cli._arguments import hydra_path
from mbr_regret.experiments._cli._command import Launcher
from mbr_regret.experiments._storage._files import write
from mbr_regret.experiments._sweep._jobs import Plan
from mbr_regret.simulate._internal import plan_cells

_FOUR_WEEKS = 28 * 24 * 60  # minutes
Advance = Callable[[float], None]


def run_job(plan: Plan, job: int, threads: int, advance: Advance | None = None) -> None:
    """Run what a job still lacks. A failure is recorded, so that the other jobs go on."""
    plan.failure(job).unlink(missing_ok=True)
    try:
        cells = plan_cells([plan.setting(job)], threads)
        plan.cells.fill(plan.cells.missing(cells), threads, advance, plan.chosen_claims())
    except OSError:
        raise  # a full disk would fail every other job too
    except Exception as error:
        write(plan.failure(job), f"{error or type(error).__name__}\n\n{traceback.format_exc()}")


def launch(
    plan: Plan, jobs: Sequence[int], launcher: Launcher, threads: int | None, advance: Advance
) -> None:
    """Hand these jobs to Hydra's launcher, and count their cells as they appear.

    If the launcher fails, as when a job is cancelled, what did finish can still be gathered.
    """
    cores, overrides, wave = core_count(), list(launcher.overrides), len(jobs)
    if "joblib" in launcher.target or launcher.target.endswith("LocalLauncher"):
        workers = int(launcher.settings.get("n_jobs", -1))
        if workers <= 0:  # as in joblib, -1 is all cores and -2 is all but one
            workers = max(1, (cores + 1 + workers) // (threads or 1))
        workers = min(workers, len(jobs))
        threads = threads or max(1, cores // workers)
        if "joblib" in launcher.target:
            overrides.append(f"hydra.launcher.n_jobs={workers}")
        else:  # submitit's local mode starts all that it is given at once
            wave = workers
            if not any("timeout_min" in word for word in overrides):  # its default is an hour
                overrides.append(f"hydra.launcher.timeout_min={_FOUR_WEEKS}")

    def submit() -> None:
        for start in range(0, len(jobs), wave):
            _multirun(plan.folder.absolute(), jobs[start : start + wave], overrides, threads)

    def stored() -> int:
        return sum(1 for _ in plan.folder.glob("cells/*.json"))

    with ThreadPoolExecutor(1) as pool:
        counted, submitted = stored(), pool.submit(submit)
        while wait([submitted], timeout=1).not_done:
            before, counted = counted, stored()
            advance(counted - before)
    if error := submitted.exception():
        reason = first_line(error) or repr(error)
        if "timeout_min" in launcher.settings:
            reason += " A job may have reached its time limit, hydra.launcher.timeout_min."
        print(f"The launcher reported: {reason} (logs: {plan.folder / 'hydra'})", file=sys.stderr)


def _multirun(folder: Path, jobs: Sequence[int], overrides: list[str], threads: int | None) -> None:
    """Let Hydra sweep over the job numbers. A worker reads the rest from the folder's plan."""
    arguments = [f"+job={','.join(map(str, jobs))}", *overrides, "hydra.sweep.subdir=job${job}"]
    arguments += ["hydra/hydra_logging=none", "hydra/job_logging=none"]
    work = partial(_work, folder, threads, os.getpid())
    with (
        hydra_path(folder / "hydra") as logs,
        hydra.initialize(config_path=None, job_name="mbr-regret", version_base="1.3"),
    ):
        arguments.append(f"hydra.sweep.dir={logs}")
        runner: Any = GlobalHydra.instance().hydra
        runner.multirun(None, lambda config: work(config.job), arguments)


def _work(folder: Path, threads: int | None, launcher_pid: int, job: int) -> None:
    """Run one job in a launcher's worker, on the CPUs allotted to it."""
    if os.getppid() == launcher_pid:
        exit_with_parent()
    allotted = int(os.environ.get("SLURM_CPUS_PER_TASK", os.environ.get("SLURM_CPUS_ON_NODE", 0)))
    run_job(Plan.read(folder), job, threads or min(allotted or core_count(), core_count()))
