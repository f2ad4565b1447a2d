"""The watcher behind --watch."""

from contextlib import closing

import pytest

from mlclass.cli.watching import watch_changes


@pytest.mark.parametrize("target", [".", "main.py"])
def test_only_visible_source_files_are_watched(tmp_path, target):
    (tmp_path / ".ipynb_checkpoints").mkdir()
    (tmp_path / "main.py").touch()
    with closing(watch_changes([tmp_path / target], [".py"])) as changes:
        assert next(changes) == set()
        for name in ".ipynb_checkpoints/main.py", ".hidden.py", "notes.txt", "sibling.py":
            (tmp_path / name).write_text("x = 1")
        assert next(changes) == {tmp_path / "sibling.py"}
