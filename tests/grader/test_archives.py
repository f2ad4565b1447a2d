"""Zipped submissions, as learning-management systems and desktops write them."""

import csv
import io
import zipfile

import pytest

from mlclass.grader import archives
from mlclass.grader.archives import unpack_submission
from mlclass.grader.discovery.files import find_source_files

SIGMOID = "import numpy as np\ndef sigmoid(z):\n    return 1 / (1 + np.exp(-z))\n"


def build_archive(members):
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, contents in members.items():
            archive.writestr(name, contents)
    return stream.getvalue()


def list_unpacked(path):
    with unpack_submission(path) as root:
        names = [file.relative_to(root).as_posix() for file in find_source_files(root)]
    assert not root.exists()
    return names


@pytest.mark.parametrize(
    ("members", "expected"),
    [
        ({"ex2/g.py": "", "__MACOSX/ex2/._g.py": ""}, ["ex2/g.py"]),
        ({"ex2\\g.py": ""}, ["ex2/g.py"]),
        ({"../../../g.py": "", "/absolute/h.py": ""}, ["g.py", "absolute/h.py"]),
        ({"Ann_1_file/ex2.zip": build_archive({"g.py": ""})}, ["Ann_1_file/ex2/g.py"]),
        ({"..x.zip": build_archive({"g.py": ""})}, ["x/g.py"]),
        ({"g.py": "", "template.zip": build_archive({"h.py": ""})}, ["g.py"]),
    ],
)
def test_archive_is_unpacked_only_into_a_temporary_directory(tmp_path, members, expected):
    (archive := tmp_path / "ann.ZIP").write_bytes(build_archive(members))
    assert list_unpacked(archive) == expected
    assert list(tmp_path.iterdir()) == [archive]


def test_directory_that_holds_only_an_archive_is_unpacked(tmp_path):
    (tmp_path / "ex2.zip").write_bytes(build_archive({"g.py": ""}))
    assert list_unpacked(tmp_path) == ["ex2/g.py"]


@pytest.mark.parametrize(
    ("contents", "message"),
    [
        (b"<html>", "not a zip file"),
        (build_archive({"g.py": SIGMOID}).replace(b"g.py", b"h.py", 1), "differ"),
        (build_archive({"g.py": "#" * 2_000_001}), "more than 2 MB"),
        (build_archive(dict.fromkeys("abcd", "")), "more than 3 files"),
        (build_archive({"a": "", "b.zip": build_archive(dict.fromkeys("cd", ""))}), "3 files"),
    ],
    ids=["not-zip", "corrupt", "size", "count", "nested-count"],
)
def test_bad_archive_is_refused_with_its_cause(tmp_path, monkeypatch, contents, message):
    monkeypatch.setattr(archives, "MAX_MEMBER_COUNT", 3)
    monkeypatch.setattr(archives, "MAX_UNPACKED_BYTES", 2_000_000)
    (archive := tmp_path / "ann.zip").write_bytes(contents)
    with pytest.raises(ValueError, match=f"cannot be unpacked.*{message}"):
        list_unpacked(archive)


def test_zipped_submission_loses_only_the_points_of_its_fault(mlclass, tmp_path):
    predict = "from g import sigmoid\ndef predict(theta, X):\n    return sigmoid(X @ theta) >= 0.5"
    members = {"ex2/g.py": SIGMOID.replace("-z", "z"), "ex2/p.py": predict}
    (tmp_path / "ann.zip").write_bytes(build_archive(members))
    result = mlclass("check", "ann.zip", "--out", "marks")
    feedback = (tmp_path / "marks/ann.zip.txt").read_text("utf-8")
    assert result.exit_code == 1 and "WRONG sigmoid  ex2/g.py:3" in feedback
    assert "calls the reference sigmoid" in feedback
    [marks] = csv.DictReader((tmp_path / "marks/marks.csv").read_text("utf-8-sig").splitlines())
    assert (marks["ex2 sigmoid"], marks["ex2 predict"]) == ("0", "5")
