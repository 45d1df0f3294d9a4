"""Joining records into sources. Memory stays flat where each source's records are adjacent."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping
from typing import Any, NamedTuple

from mbr_regret._core import InputError, Values, shown
from mbr_regret.pools._pool import MOST_SAMPLES, Pool
from mbr_regret.pools._reading._fields import as_text

NULL = "null samples were read as empty texts"
REPEATED = "records repeat an earlier one's id and samples, and were read once"
_FOR_EACH_SAMPLE = ("samples", "logprobs", "scores")


class Record(NamedTuple):
    """A source, or some of its samples, as arguments of `Pool`. `where` is for messages."""

    where: str
    parts: Values


def checked(where: str, **fields: Any) -> Pool:
    """Return a `Pool`, with its location at the start of any error message."""
    try:
        return Pool(**fields)
    except InputError as error:
        raise InputError(f"{where}: {error}") from None


def separate(records: Iterator[Record], notes: Counter[str]) -> Iterator[Pool]:
    """Yield a pool for each record. Two that may be parts of one source are refused."""
    seen = set[int]()
    for record in records:
        if isinstance(record.parts["samples"], str | int | float):
            raise InputError(
                f"{record.where}: samples is one text, and must be a list. If each record is a "
                "sample, give fields.id=NAME, the field that tells the sources apart."
            )
        pool = _pool([record], notes)
        if pool.id is not None and (mark := hash((pool.id, pool.source, pool.references))) in seen:
            raise InputError(
                f"{record.where}: the id {shown(pool.id)} occurs again. Give fields.id=id to join "
                "the samples of such records, or give each source its own id."
            )
        if pool.id is not None:
            seen.add(mark)
        yield pool


def joined(
    read: Callable[[], Iterator[Record]], notes: Counter[str], *, by_number: bool = False
) -> Iterator[Pool]:
    """Yield a pool for each id, in order of first occurrence, or else of the ids as numbers."""
    sizes = Counter(map(_id, read()))
    order = iter(sorted(sizes, key=int) if by_number else sizes)
    waiting, due = dict[str, list[Record]](), next(order, None)
    if sizes and max(sizes.values()) > MOST_SAMPLES:
        name = shown(sizes.most_common(1)[0][0])
        raise InputError(f"Source {name} has more than {MOST_SAMPLES:,} samples, the limit.")
    for record in read():
        waiting.setdefault(_id(record), []).append(record)
        while due is not None and len(waiting.get(due, ())) == sizes[due]:
            yield _pool(waiting.pop(due), notes)
            due = next(order, None)


def _id(record: Record) -> str:
    if not isinstance(name := as_text(record.parts.get("id")), str) or not name.strip():
        raise InputError(f"{record.where}: fields.id gives {shown(name)}, which is no name.")
    return name


def _without_copies(records: list[Record]) -> list[Record]:
    """Return a source's records, with those that repeat a list of samples read once.

    lm-eval writes each list once for each filter. But batches of short answers can be equal by
    chance, so where some lists occur more often than others, one that repeats a text is kept.
    """
    batches = [record.parts["samples"] for record in records] if len(records) > 1 else []
    lists = {k: each for k, each in enumerate(batches) if isinstance(each, list) and len(each) > 1}
    places: dict[str, list[int]] = {}
    for place, batch in lists.items():
        places.setdefault(repr(batch), []).append(place)
    is_even = len(set(map(len, places.values()))) == 1
    copies = {
        place
        for first, *others in places.values()
        if is_even or len(set(map(repr, lists[first]))) == len(lists[first])
        for place in others
    }
    return [record for place, record in enumerate(records) if place not in copies]


def _pool(records: list[Record], notes: Counter[str]) -> Pool:
    """Return the pool that a source's records make together."""
    lists: dict[str, list[Any]] = {name: [] for name in _FOR_EACH_SAMPLE}
    shared: Values = {}
    kept = _without_copies(records)
    notes[REPEATED] += len(records) - len(kept)
    for where, found in kept:
        is_list = isinstance(found["samples"], list)
        size = len(found["samples"]) if is_list else 1
        for name, values in lists.items():
            values += _for_each(where, name, found.get(name), size, is_list)
        for name, value in _shared(found).items():
            if shared.setdefault(name, value) != value:
                raise InputError(
                    f"{where}: the {name} of id {shown(shared['id'])} is {shown(value)} here and "
                    f"{shown(shared[name])} before. Give a fields.id that tells the sources apart."
                )
    samples = lists.pop("samples")
    notes[NULL] += samples.count(None)
    for name, values in lists.items():
        if None not in values:
            shared[name] = values
        elif any(value is not None for value in values):
            notes[f"sources have a null among their {name}, which were left out"] += 1
    samples = ["" if sample is None else as_text(sample) for sample in samples]
    return checked(records[0].where, samples=samples, **shared)


def _for_each(where: str, name: str, value: Any, size: int, is_list: bool) -> list[Any]:
    """Return a value for each of a record's samples."""
    if value is None or not is_list:
        return [value] * size
    if not isinstance(value, list):
        raise InputError(f"{where}: {name} is {shown(value)}, and must be a list of numbers.")
    if len(value) != size:
        raise InputError(f"{where}: there are {len(value)} {name} for {size} samples.")
    return value


def _shared(found: Mapping[str, Any]) -> Values:
    """Return the parts of a record that belong to its source as a whole."""
    shared = {
        k: as_text(v) for k, v in found.items() if k not in _FOR_EACH_SAMPLE and v is not None
    }
    if isinstance(shared.get("references"), str):
        shared["references"] = [shared["references"]]
    for name, null in (("references", []), ("pseudo_references", [""])):
        if isinstance(texts := shared.get(name), list):
            shared[name] = [t for v in texts for t in (null if v is None else [as_text(v)])]
    return shared
