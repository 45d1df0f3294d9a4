"""The user's own YAML files, checked and tidied before Hydra reads them."""

import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from mbr_regret._core import InputError, one_line
from mbr_regret._core.checks import one_of


@contextmanager
def search_path(folders: Sequence[Path], overrides: Iterable[str]) -> Iterator[list[str]]:
    """The override that lets Hydra find the user's files, if there are any."""
    if not folders:
        yield []
        return
    with tempfile.TemporaryDirectory() as staged:
        _stage(folders, overrides, Path(staged))
        places = ",".join(f'"file://{folder}"' for folder in (staged, *folders))
        yield [f"hydra.searchpath=[{places}]"]


def _stage(folders: Sequence[Path], overrides: Iterable[str], target: Path) -> None:
    """Copy each file that a `+group=name` chooses into `target`, as plain UTF-8.

    Hydra would miss the `# @package` line behind a byte-order mark, and its errors name no file.
    As in Hydra, the first folder that has a name wins.
    """
    from mbr_regret.pools._internal import lines

    for override in overrides:
        group, _, name = override.removeprefix("+").partition("=")
        found = (
            file for folder in folders[::-1] for file in sorted((folder / group).glob("*.yaml"))
        )
        options = {file.stem: file for file in found}
        if not (options and group.isidentifier() and name.replace("-", "_").isidentifier()):
            continue
        file = options[one_of(options)(group, name)]
        text = "\n".join(lines(file))
        try:
            is_mapping = isinstance(OmegaConf.create(text), DictConfig)
        except Exception as error:
            reason = "nested too deeply" if isinstance(error, RecursionError) else one_line(error)
            raise InputError(f"{file} is not valid YAML: {reason}") from None
        if not is_mapping:
            raise InputError(f"{file} must hold lines of key: value.")
        (target / group).mkdir(exist_ok=True)
        (target / group / file.name).write_text(text, encoding="utf-8")
