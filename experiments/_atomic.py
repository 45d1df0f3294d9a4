"""Writing all of a file or none of it."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import BinaryIO

PARTIAL = ".{}.partial"


@contextmanager
def whole_file(path: Path) -> Iterator[BinaryIO]:
    """A hidden file beside `path`, which takes its place if the block ends well."""
    partial = path.with_name(PARTIAL.format(uuid.uuid4().hex))
    try:
        with partial.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)
