"""The user's own YAML files, checked and tidied before Hydra reads them."""

from collections.abc import Iterable
from pathlib import Path

from omegaconf import DictConfig, OmegaConf

from mbr_regret.bounds._checks import InputError, one_line, one_of


def stage(folder: Path, overrides: Iterable[str], target: Path) -> None:
    """Copy each file that a `+group=name` chooses into `target`, as plain UTF-8.

    Hydra would miss the `# @package` line behind a byte-order mark, and its errors name no file.
    """
    from mbr_regret.pools._reading._lines import lines

    for override in overrides:
        group, _, name = override.removeprefix("+").partition("=")
        options = {file.stem: file for file in sorted((folder / group).glob("*.yaml"))}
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
