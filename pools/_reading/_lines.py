"""Text files, line by line: any locale, gzipped or not, with or without a byte-order mark."""

import codecs
import glob
import gzip
import io
import re
import zlib
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from os import PathLike
from pathlib import Path
from typing import IO, Any

from mbr_regret._core import InputError
from mbr_regret._core.checks import as_list
from mbr_regret._core.files import user_path

Location = str | PathLike[str]

LONGEST_LINE = 2**27  # characters; a line of JSON holds a whole pool
_UNDECODED = re.compile("[\udc80-\udcff\0]")
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32",
    codecs.BOM_UTF32_BE: "utf-32",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
_CLUTTER = ("thumbs.db", "desktop.ini")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    """The file's bytes, decompressed if they are gzip's, whatever its name."""
    try:
        if path.exists() and not path.is_file():
            raise InputError(f"{path} must be a regular file, not a folder or a pipe.")
        with ExitStack() as stack:
            file: Any = stack.enter_context(path.open("rb"))
            if file.peek(2)[:2] == b"\x1f\x8b":
                file = stack.enter_context(gzip.open(file))
            yield file
    except (EOFError, zlib.error, gzip.BadGzipFile) as error:
        raise InputError(f"{path} is damaged or cut short: {error}.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def lines(path: Path, *, table: bool = False) -> Iterator[str]:
    """The lines, without their ends. Only LF and CRLF end a line.

    A file with CRs and no LF at all is refused, unless it is a `table` from an old spreadsheet.
    """
    with opened(path) as file:
        start = file.read(4)
        file.seek(0)
        encoding = next((name for mark, name in _MARKS.items() if start.startswith(mark)), "utf-8")
        with io.TextIOWrapper(file, encoding, errors="surrogateescape", newline="\n") as text:
            try:
                reads = iter(lambda: text.readline(LONGEST_LINE + 1), "")
                for number, line in enumerate(reads, 1):
                    line = _checked(path, number, line)
                    if number == 1 and "\r" in line.rstrip("\r") and not line.endswith("\n"):
                        if not table:
                            raise InputError(
                                f"{path} ends its lines with CR alone. Use LF or CRLF."
                            )
                        yield from line.split("\r")
                    elif line:
                        yield line[:-2] if line.endswith("\r\n") else line.removesuffix("\n")
            except UnicodeError:
                raise InputError(f"{path} is not valid {encoding}. Save it as UTF-8.") from None


def _checked(path: Path, number: int, line: str) -> str:
    if len(line) > LONGEST_LINE:
        raise InputError(f"{path}, line {number}: a line may have {LONGEST_LINE:,} characters.")
    if found := _UNDECODED.search(line):
        raise InputError(
            f"{path}, line {number}: the byte 0x{ord(found[0]) & 0xFF:02x} is not UTF-8 text. "
            "Save the file as UTF-8."
        )
    return line.removeprefix("\ufeff") if number == 1 else line


def count_lines(path: Path) -> int:
    """How many lines there are."""
    return sum(1 for _ in lines(path))


def natural_order(name: str) -> list[Any]:
    """A sort key that puts 2 before 10."""
    parts = re.split(r"([0-9]+)", name)
    return [[int(part) if place % 2 else part for place, part in enumerate(parts)], name]


def files(location: Location | Sequence[Location]) -> list[Path]:
    """The file itself, the files in a folder, or those that a pattern with * matches."""
    if isinstance(location, list | tuple):
        return [path for each in as_list("files", location) for path in files(each)]
    path = user_path(location)
    if path.is_dir():
        found = list(path.iterdir())
    elif path.exists() or "*" not in str(path):
        return [path]
    else:
        pattern = "*".join(map(glob.escape, str(path).split("*")))
        found = [Path(name) for name in glob.glob(pattern)]  # noqa: PTH207
    kept = [
        file
        for file in found
        if file.is_file()
        and not file.name.startswith((".", "~$"))
        and file.name.lower() not in _CLUTTER
    ]
    if not kept:
        raise InputError(f"There are no files at {path}.")
    return sorted(kept, key=lambda file: natural_order(str(file)))
