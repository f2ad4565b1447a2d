"""Tracing changes no result: each driver gives the same bits with and without it."""

import pickle
import random
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat
from threadpoolctl import threadpool_limits

from mlclass._core.tracer.octave_recorder import record_octave
from mlclass._core.tracer.python_runner import record_python
from mlclass._core.tracer.random_replay import REPLAY_DIRECTORY, RandomSamples, record_samples
from mlclass._core.tracer.working_copy import WorkingCopy
from mlclass._course.driver_parity import run_in_python
from mlclass._course.registry import DRIVERS
from mlclass._course.script_comparison import build_request
from mlclass._course.spec import get_reference_path
from mlclass.common.lesson import Lesson

PYTHON_SCRIPT = """
import pickle
import numpy as np
from mlclass._course.registry import DRIVERS
from mlclass.common import lesson as module
from mlclass.common.lesson import Lesson
datasets = pickle.loads(open("datasets.pickle", "rb").read())
module.load_dataset = lambda name, source: datasets[name]
lesson = Lesson({name!r})
DRIVERS[lesson.name].run(lesson)
np.savez("results.npz", **{{result.key: result.value for result in lesson.results}})
"""
# These drivers train many models. A few rows reach every statement.
TRAINING_ROWS = {"ex5data1": np.s_[:4], "ex6data3": np.s_[::5]}
OCTAVE_FUNCTION = """
function results = run_driver(datasets, file)
  results = {name}(datasets, false);
  save("-v7", file, "-struct", "results");
end
"""


@pytest.fixture(scope="module")
def run_untraced(load_sample):
    """Return a function that runs the Python driver `name` on sample data, and gives its lesson."""

    @cache
    def run_driver(name):
        with pytest.MonkeyPatch.context() as patch, threadpool_limits(1):  # as in the worker
            patch.setattr("mlclass.common.lesson.load_dataset", load_sample)
            return run_in_python(Lesson(name))

    return run_driver


@pytest.mark.parametrize("name", DRIVERS)
def test_python_driver_is_unchanged(name, run_untraced, tmp_path):
    script, lesson = tmp_path / "main.py", run_untraced(name)
    script.write_text(PYTHON_SCRIPT.format(name=name))
    (tmp_path / "datasets.pickle").write_bytes(pickle.dumps(lesson.loaded))
    expected = {result.key: result.value for result in lesson.results}
    with WorkingCopy(tmp_path) as copy:
        trace = record_python(replace(build_request(script, 120), setup_hook=None), copy).trace
        with np.load(copy.script_directory / "results.npz") as actual:
            np.testing.assert_equal(dict(actual), expected)
    assert len(trace.calls) > 2


@pytest.mark.octave
@pytest.mark.parametrize("name", DRIVERS)
def test_octave_driver_is_unchanged(name, run_untraced, octave, tmp_path):
    file, path = tmp_path / "run_driver.m", get_reference_path(name[:3])
    file.write_text(OCTAVE_FUNCTION.format(name=name))
    datasets = {Path(key).stem: data for key, data in run_untraced(name).loaded.items()}
    for stem in datasets.keys() & TRAINING_ROWS:
        datasets[stem] = datasets[stem] | {k: datasets[stem][k][TRAINING_ROWS[stem]] for k in "Xy"}
    case = (RandomSamples().to_octave(), file.stem, datasets, tmp_path / "untraced.mat")
    [reply] = octave.run(REPLAY_DIRECTORY / "mlclass_with_draws.m", [case], path=[tmp_path, *path])
    assert not reply.error
    with WorkingCopy(tmp_path) as copy:
        options = {"arguments": (datasets, tmp_path / "traced.mat"), "nout": 1, "path": path}
        trace = record_octave(octave, file, copy, timeout=None, is_complete=True, **options).trace
    assert len(trace.calls) > 2
    assert not trace.failure
    actual, expected = (loadmat(tmp_path / f"{run}.mat") for run in ("traced", "untraced"))
    del actual["__header__"], expected["__header__"]
    np.testing.assert_equal(actual, expected)


def test_seeded_samples_of_the_random_module_are_unchanged():
    def draw_samples():
        random.seed(5)
        random.shuffle(items := list(range(6)))
        numbers = random.random(), random.uniform(2, 3), random.gauss(1, 2), random.randint(1, 9)
        return items, numbers, random.sample(items, 2), random.choice(items)

    with record_samples():
        actual = draw_samples()
    assert actual == draw_samples()
