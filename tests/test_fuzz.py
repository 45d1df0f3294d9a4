"""Whatever a parser of ours is given, it reads it or raises one InputError."""

import contextlib
import csv
import gzip
import io
import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mbr_regret.bounds import InputError
from mbr_regret.experiments._cli._config import configure
from mbr_regret.experiments._cli._main import load
from mbr_regret.pools import read_matrices, read_pools

MATRIX = np.array([[1, 0.25, 0.5], [0.125, 1, 0.75]])
POOL = {"id": 1, "samples": ["é", "b"], "logprobs": [-1, -2.5], "references": ["c"]}
MARKS = [bytes([b]) for b in b'\0\r\n\t ,;|"\\[]{}:-.e09\xff\xc3'] + [b"null", b"NaN", b"[" * 3000]


def saved(save, *arrays):
    save(buffer := io.BytesIO(), *arrays)
    return buffer.getvalue()


SEEDS = {
    "a.jsonl": (read_pools, f"{json.dumps(POOL)}\n".encode() * 2),
    "a.jsonl.gz": (read_pools, gzip.compress(json.dumps(POOL).encode(), mtime=0)),
    "a.csv": (read_pools, b'text,probability\n"a, b",0.5\nc,1e-3\n'),
    "a.txt": (lambda path: read_pools(path, num_samples=2), "a\nb\n\nd\n".encode("utf-16")),
    "m.csv": (read_matrices, b",0,1\nx,1.0,0.5\ny,0.25,1.0\n"),
    "m.npy": (read_matrices, saved(np.save, MATRIX)),
    "m.npz": (read_matrices, saved(np.savez_compressed, MATRIX, MATRIX)),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.mark.parametrize("name", SEEDS)
@settings(max_examples=200)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused_by_name(folder, name, data):
    read, content = SEEDS[name]
    for _ in range(data.draw(st.integers(1, 3))):
        start, removed = data.draw(st.integers(0, len(content))), data.draw(st.integers(0, 3))
        rest = content[start + removed :] if data.draw(st.integers(0, 9)) else b""
        content = content[:start] + data.draw(st.sampled_from(MARKS) | st.binary(max_size=2)) + rest
    (folder / name).write_bytes(content)
    try:
        found = list(read(folder / name))
    except InputError as error:
        found = str(error)
    assert found
    if isinstance(found, str):
        assert name in found
        assert "\n" not in found


TEXTS = st.lists(st.text(st.characters(codec="utf-8", exclude_characters="\0")), min_size=1)


@given(TEXTS, st.sampled_from(",;\t|"), st.booleans())
def test_any_texts_come_back_from_json_and_csv(folder, samples, delimiter, escaped):
    record = json.dumps({"samples": samples}, ensure_ascii=escaped)
    (folder / "b.jsonl").write_bytes(record.encode())
    rows = [["text", "probability"], *([text, 0.5] for text in samples)]
    csv.writer(buffer := io.StringIO(), delimiter=delimiter).writerows(rows)
    (folder / "b.csv").write_bytes(buffer.getvalue().encode())
    assert next(read_pools(folder / "b.jsonl")).samples == tuple(samples)
    plain = tuple(text.replace("\r\n", "\n") for text in samples)
    assert next(read_pools(folder / "b.csv")).samples == plain


@given(
    st.sampled_from(["n", "+n", "~n", "out", "--cfg", "--config-dir", "hydra.launcher.x", ""]),
    st.lists(st.sampled_from([*"[]{}(),:'\"\\$=1a. ", "${", "range(", "null", "1e400"])),
    st.sampled_from([[], ["-m"]]),
)
def test_any_command_line_is_read_or_refused(key, marks, options):
    with contextlib.suppress(InputError):
        invocation = configure("bounds", load("bounds"), [f"{key}={''.join(marks)}", *options])
        assert all(job["delta"] == 0.1 for job in invocation.jobs)
