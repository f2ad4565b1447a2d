import json

import pytest


@pytest.fixture
def no_octave_repairs(monkeypatch):
    """Skip the search for a patch, which is slow and has its own tests."""
    monkeypatch.setattr("mlclass.grader.runners.octave.select_faulty_ids", lambda results: set())


@pytest.fixture
def write_files(tmp_path):
    """Return a function that writes `files` under a new `directory`, and returns that directory.

    In a notebook, a line of --- starts a new cell.
    """

    def write_files(files, directory="work"):
        for name, text in files.items():
            if name.endswith(".ipynb"):
                cells = [{"cell_type": "code", "source": cell} for cell in text.split("\n---\n")]
                text = json.dumps({"nbformat": 4, "cells": cells})
            path = tmp_path / directory / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text, encoding="utf-8")
        return tmp_path / directory

    return write_files
