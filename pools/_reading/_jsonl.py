"""Pools as JSON Lines: an object for each source."""

import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from mbr_regret._core import InputError, shown, suggestion
from mbr_regret.pools._pool import Pool
from mbr_regret.pools._reading._lines import lines

FORMAT_VERSION = 1
_FIELDS = ("id", "source", "references", "samples", "logprobs", "pseudo_references")
_SINGULARS = {"reference": "references", "pseudo_reference": "pseudo_references"}


def read_jsonl(path: Path) -> Iterator[Pool]:
    """Yield the pools in a file, ignoring blank lines and unknown fields."""
    for number, line in enumerate(lines(path), 1):
        if not (line := line.lstrip("\ufeff").strip()):  # concatenated files keep their BOMs
            continue
        try:
            yield _pool(json.loads(line, strict=False, object_pairs_hook=_without_repeats))
        except json.JSONDecodeError as error:
            raise InputError(
                f"{path}, line {number}, column {error.colno}: not valid JSON ({error.msg}). "
                "Each line must be one whole object."
            ) from None
        except (ValueError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: {error}") from None


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Return a JSON object's pairs as a dict, after checking that no known field occurs twice."""
    names = [name for name, _ in pairs]
    if repeated := [name for name in _FIELDS if names.count(name) > 1]:
        raise InputError(f"the field {repeated[0]} occurs twice.")
    return dict(pairs)


def _pool(record: Any) -> Pool:
    if not isinstance(record, dict):
        raise InputError(f'{shown(record)} is not an object such as {{"samples": ["a", "b"]}}.')
    if (version := record.get("format_version", FORMAT_VERSION)) != FORMAT_VERSION:
        raise InputError(
            f"format_version is {shown(version)}, and this release reads {FORMAT_VERSION}."
        )
    for name in record:  # a near miss would otherwise drop its data silently
        tidy = name.strip().lower().replace("-", "_").replace(" ", "_")
        meant = _SINGULARS.get(tidy, "logprobs" if tidy in ("log_probs", "logprob") else tidy)
        if meant != name and meant in _FIELDS and meant not in record:
            raise InputError(f"the field {name!r} must be named {meant}.")
    fields = {name: record[name] for name in _FIELDS if record.get(name) is not None}
    if "samples" not in fields:
        hint = suggestion("samples", record).replace("Did you mean", "Is it")
        raise InputError(f"there is no field samples, only {shown(list(record))}.{hint}")
    if isinstance(fields.get("id"), int | float):
        fields["id"] = json.dumps(fields["id"])
    if isinstance(fields.get("references"), str):
        fields["references"] = [fields["references"]]
    return Pool(**fields)


def jsonl_line(pool: Pool, **extra: Any) -> str:
    """Return a pool as a line that `read_jsonl` reads."""
    fields = {name: value for name in _FIELDS if (value := getattr(pool, name)) not in (None, ())}
    record = {"format_version": FORMAT_VERSION, **fields, **extra}
    return json.dumps(record, ensure_ascii=False) + "\n"
