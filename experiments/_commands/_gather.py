"""The `gather` command."""

from mbr_regret._core import InputError
from mbr_regret._core.files import user_path
from mbr_regret._core.options import Option
from mbr_regret.experiments._cli._command import OUT, Command, Invocation
from mbr_regret.experiments._storage._folder import locked, reserve
from mbr_regret.experiments._sweep._gather import gather
from mbr_regret.experiments._sweep._jobs import Plan


def _run(invocation: Invocation) -> None:
    path = invocation.jobs[0]["path"]
    if path is None or len(invocation.jobs) > 1:
        raise InputError("gather needs path=DIR, the folder of one simulation.")
    plan = Plan.read(user_path(path))
    if invocation.out is None or invocation.out.resolve() == plan.folder.resolve():
        with locked(plan.folder):
            gather(plan, plan.folder)
    else:
        with reserve(invocation.out, invocation, {"path": str(plan.folder.resolve())}) as out:
            gather(plan, out)


_KEYS = {
    "path": Option(None, None, "the folder of a simulation, finished or not", verbatim=True),
    "out": OUT._replace(meaning="folder for the results (path itself)"),
}
COMMAND = Command(_KEYS, ("path", "out"), "path=sweep", _run)
