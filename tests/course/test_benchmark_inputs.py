"""The inputs of the benchmark's lower bounds and commands. No test here depends on a time."""

import sys

import numpy as np

from mlclass._benchmark import blas_calls, commands
from mlclass._benchmark.implementations import is_blas_bound
from mlclass._benchmark.workloads import WORKLOADS
from mlclass.teaching.starter import write_starter
from mlclass.teaching.stubs import get_homework_specs


def test_every_lower_bound_belongs_to_a_headline_workload():
    names = {workload.spec.name for workload in WORKLOADS if is_blas_bound(workload)}
    assert names == blas_calls.BLAS_BOUND_FUNCTIONS.keys()


def test_lower_bound_multiplies_every_row_in_each_pass():
    row_counts = []
    blas_calls.bind_products(np.ones((5000, 400)), lambda A: row_counts.append(len(A)), count=3)()
    assert sum(row_counts) == 3 * 5000


def test_solved_starter_runs_as_a_script(tmp_path, monkeypatch, capsys):
    write_starter("ex2", tmp_path)
    names = {spec.name for spec in get_homework_specs("ex2")}
    for spec in get_homework_specs("ex2"):
        (tmp_path / f"{spec.name}.py").write_text(commands.format_solution(spec, names), "utf-8")
    script = commands.convert_to_script((tmp_path / "ex2.py").read_text("utf-8"), "ex2")
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    namespace = {}
    try:
        exec(script, namespace)
    finally:
        for name in names:
            sys.modules.pop(name, None)
    assert namespace["costFunction"].__globals__["sigmoid"].__module__ == "sigmoid"
    assert "Training accuracy" in capsys.readouterr().out
