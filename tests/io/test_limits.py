"""The limits cover a whole file, and are applied before memory is allocated."""

import struct
import subprocess
import sys
import zlib

import numpy as np
import pytest
from scipy.io import savemat
from scipy.sparse import csc_array

from mlclass.common.io import limits, load

RANGE = "# name: r{}\n# type: double_range\n# base, limit, increment\n1 {} 1\n\n"
SPARSE = "# name: s{}\n# type: sparse matrix\n# nnz: 0\n# rows: 15000\n# columns: 15000\n\n"
CELL = "# name: c\n# type: cell\n# rows: 1\n# columns: 2\n"

LIMITED_SCRIPT = """
import pathlib, resource
resource.setrlimit(resource.RLIMIT_AS, (10**9, 10**9))
from mlclass.common import load
for path in pathlib.Path().iterdir():
    try:
        print(f"{path}: {load(path).tolist()}")
    except ValueError as error:
        print(error)
"""


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces a cap on memory")
def test_limits_apply_under_a_memory_limit(tmp_path, monkeypatch):
    monkeypatch.setenv("OPENBLAS_NUM_THREADS", "1")  # each thread reserves memory
    monkeypatch.chdir(tmp_path)
    texts = {
        "tiny": "1,2\n3,4\n",
        "range": RANGE.format(0, 1e12),
        "ranges": "".join(RANGE.format(i, 2e8) for i in range(8)),
        "cell": CELL + SPARSE.format(0) + SPARSE.format(1),
        "allowed": RANGE.format(0, 2e8),
    }
    for name, text in texts.items():
        (tmp_path / name).write_text(text)
    savemat("struct", {"s": {"a": csc_array((50_000, 50_000))}}, appendmat=False)
    packed = zlib.compress(struct.pack("<II", 14, 1_500_000_000))  # only its size is read
    header = (tmp_path / "struct").read_bytes()[:128]
    (tmp_path / "packed").write_bytes(header + 2 * (struct.pack("<II", 15, len(packed)) + packed))

    process = subprocess.run([sys.executable, "-c", LIMITED_SCRIPT], capture_output=True, text=True)
    messages = dict(line.split(": ", 1) for line in process.stdout.splitlines())
    assert messages.pop("tiny") == "[[1.0, 2.0], [3.0, 4.0]]"
    assert "not enough free memory" in messages.pop("allowed")
    assert {name for name in messages if "the limit is" in messages[name]} == {
        "range",
        "ranges",
        "cell",
        "struct",
        "packed",
    }


def test_nested_elements_count_together(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ELEMENTS", 1000)
    array = np.zeros(400, "uint8")
    savemat(tmp_path / "two.mat", {"s": {"a": array}, "b": array}, do_compression=True)
    assert load(tmp_path / "two.mat")["s"]["a"].shape == (1, 400)
    savemat(tmp_path / "three.mat", {"s": {"a": array, "t": {"b": array}}, "c": array})
    with pytest.raises(ValueError, match="the limit is 1,000"):
        load(tmp_path / "three.mat")
