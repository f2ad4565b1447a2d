"""The loader, the stubs and the iteration limits, run in this process."""

import numpy as np
import pytest
from matplotlib.image import imread, imsave

from mlclass._core.execution import old_libraries
from mlclass._core.execution.iteration_limits import (
    IterationScale,
    apply_iteration_policy,
)
from mlclass._core.execution.loader import Project, load_function
from mlclass._core.execution.stubs import NoOpStub


@pytest.fixture
def load(tmp_path):
    def load_from_text(text, name, **options):
        file = tmp_path / "work.py"
        file.write_text(text)
        return load_function(Project([file], **options).load_module(file), name)

    return load_from_text


def test_only_the_definitions_that_a_function_reads_run(load):
    text = "import no_such_library\nSCALE = 3\nraise SystemExit\ndef f(x): return SCALE * x"
    assert load(text, "f")(2) == 6
    with pytest.raises(KeyError):
        load(text, "g")


def test_an_import_can_be_redirected_to_a_file_or_a_library(load, tmp_path):
    (tmp_path / "other.py").write_text("def double(x): return 2 * x")
    targets = {"first": tmp_path / "other.py", "second": "math"}
    text = "from first import double\nfrom second import floor\ndef f(x): return double(floor(x))"
    function = load(text, "f", redirect_import=lambda importer, name, level: targets[name])
    assert function(2.5) == 4


def test_an_outdated_use_is_recorded_at_the_users_line(load, tmp_path):
    function = load("import numpy as np\ndef f(x):\n    return np.product(x)", "f")
    old_libraries.outdated_uses.clear()
    assert function([2, 3]) == 6
    [use] = old_libraries.outdated_uses
    assert (use.file, use.line) == (str(tmp_path / "work.py"), 3)


def test_only_training_loops_are_lengthened(load):
    text = "def count(n):\n    k = 0\n    for _ in range(n):\n        k += 1\n    return k"
    count = load(text, "count")
    assert count(50) == 50
    with apply_iteration_policy(IterationScale(4, sizes=[30])):
        assert [count(50), count(30), count(5)] == [200, 30, 5]


def test_the_plotting_stub_reads_images(tmp_path):
    for file in tmp_path / "bird.png", tmp_path / "bird.bmp":
        imsave(file, np.random.default_rng(0).random((4, 5, 3)))
        np.testing.assert_array_equal(NoOpStub().imread(file), imread(file), strict=True)
