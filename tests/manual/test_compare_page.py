"""The walk-through in docs/compare.md prints what the page shows."""

import re
from pathlib import Path

import pytest

PAGE = (Path(__file__).parents[2] / "docs" / "compare.md").read_text(encoding="utf-8")


def find_blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.DOTALL | re.MULTILINE)


@pytest.mark.octave
def test_walk_through(mlclass, tmp_path):
    [original], [port] = find_blocks("matlab"), find_blocks("py")
    (tmp_path / "prices.m").write_text(original)
    versions = port, port.replace("std(axis=0)", "std(axis=0, ddof=1)")
    for version, transcript in zip(versions, find_blocks("console"), strict=True):
        (tmp_path / "prices.py").write_text(version)
        command, _, expected = transcript.partition("\n")
        assert mlclass(*command.split()[2:]).stdout == expected
