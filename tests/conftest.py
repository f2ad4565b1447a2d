import gc
import os
import shutil
import time
from functools import cache, partial
from pathlib import Path

import matplotlib
import numpy as np
import pytest
from click.testing import CliRunner
from hypothesis import given, settings, strategies
from scipy.io import savemat

from mlclass._core.execution.worker import run_worker
from mlclass._course import EXERCISES
from mlclass.cli.main import main
from mlclass.common.datasets import BUNDLED, DATASETS, list_datasets, load_dataset

matplotlib.use("agg")
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=40, database=None)
settings.load_profile("seeded")

# The index that selects a sample from each variable of a large data set
SAMPLE_INDICES = {
    **dict.fromkeys(["ex3data1.mat", "ex4data1.mat", "ex7faces.mat"], np.s_[::40]),
    **dict.fromkeys(["ex6data2.mat", "spamTrain.mat", "spamTest.mat"], np.s_[::20]),
    "ex6data3.mat": np.s_[::5],
    "bird_small.mat": np.s_[::4, ::4],
    "ex8_movies.mat": np.s_[:360, :40],  # the driver's new user rates movie 355
    "ex8_movieParams.mat": np.s_[:40],
}
GRADER_IMPORTS = ("mlclass.grader.localisation.python", "numpy.ma", "pandas", "scipy.spatial")

# Imports and test items live as long as the process, so collecting them is wasted.
gc.set_threshold(100_000)


def pytest_collection_finish(session):
    # On first use, Hypothesis looks for the referrers of its generator, and gc omits frozen ones.
    given(strategies.none())(lambda _: None)()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def share_grader_imports():
    """Have the fork server import once what many of the grader's workers would import again."""
    with pytest.MonkeyPatch.context() as patch:
        run_with_imports = partial(run_worker, libraries=GRADER_IMPORTS)
        patch.setattr("mlclass.grader.runners.python.run_worker", run_with_imports)
        yield


@pytest.fixture(scope="session")
def copy_sample_data(tmp_path_factory):
    """Return a function that writes the data of `exercises`, or samples of it, into `directory`."""
    sample_directory = tmp_path_factory.mktemp("samples")

    @cache
    def get_file(name):
        if name not in SAMPLE_INDICES:
            return BUNDLED / DATASETS[name].bundled
        sample = {key: value[SAMPLE_INDICES[name]] for key, value in load_dataset(name).items()}
        savemat(sample_directory / name, sample)
        return sample_directory / name

    def copy_files(exercises, directory):
        directory.mkdir(parents=True, exist_ok=True)
        for name in list_datasets(exercises):
            shutil.copyfile(get_file(name), directory / name)
        return directory

    return copy_files


@pytest.fixture(scope="session")
def load_sample(copy_sample_data, tmp_path_factory):
    """Return a replacement for `load_dataset` that gives a sample of each large data set."""
    directory = copy_sample_data(EXERCISES, tmp_path_factory.mktemp("data"))
    return lambda name, _source=None: load_dataset(name, directory)


@pytest.fixture(scope="session")
def course_data():
    directory = os.environ.get("MLCLASS_COURSE_DATA")
    if not directory:
        pytest.skip("needs the course's own data: set MLCLASS_COURSE_DATA to your course directory")
    return Path(directory).resolve()


@pytest.fixture
def mlclass(tmp_path, monkeypatch):
    """Run the command in an empty directory."""
    monkeypatch.chdir(tmp_path)
    return lambda *args: CliRunner().invoke(main, list(map(str, args)), catch_exceptions=False)


@pytest.fixture
def pyplot():
    from matplotlib import pyplot

    yield pyplot
    pyplot.close("all")


@pytest.fixture
def no_rendering(monkeypatch, pyplot):
    """Figures are built but never measured or rendered, which is most of a driver's time."""
    monkeypatch.setattr("matplotlib.figure.Figure.get_tightbbox", lambda self: self.bbox_inches)
    monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
    monkeypatch.setitem(pyplot.rcParams, "figure.max_open_warning", 0)


@pytest.fixture
def wait_until():
    def wait(condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline
            time.sleep(0.01)

    return wait
