"""Every figure that the course publishes, from the course's own data."""

import numpy as np
import pytest

from mlclass._course.driver import Published
from mlclass._course.driver_parity import compare_with_octave, run_in_python
from mlclass._course.registry import DRIVERS
from mlclass.common.datasets import DATASETS, is_course_data, load_dataset
from mlclass.common.lesson import Lesson, Result


@pytest.mark.parametrize("name", DRIVERS)
def test_driver_matches_the_published_figures_and_octave(name, course_data, octave):
    lesson = run_in_python(Lesson(name, course_data))
    published = DRIVERS[name].select_published(lesson)
    assert published == DRIVERS[name].published
    assert published.keys() <= {result.key for result in lesson.results}
    for row in compare_with_octave(lesson, octave):
        assert not row.failure
        if row.result.key in published:
            assert published[row.result.key].matches(row.result), row.result


def test_bundled_digits_equal_the_course_digits(course_data):
    bundled, course = load_dataset("ex3data1.mat"), load_dataset("ex3data1.mat", course_data)
    np.testing.assert_allclose(bundled["X"], course["X"], rtol=0, atol=1e-14)
    np.testing.assert_array_equal(bundled["y"], course["y"])


def test_only_the_bundled_digits_have_the_course_fingerprint():
    genuine = [name for name in DATASETS if is_course_data(name, load_dataset(name))]
    assert genuine == ["ex3data1.mat", "ex4data1.mat"]
    assert DRIVERS["ex2"].select_published(run_in_python(Lesson("ex2"))) == {}


@pytest.mark.parametrize(("value", "matches"), [(32.0727, True), (32.076, False), (np.nan, False)])
def test_a_figure_holds_to_its_last_printed_digit(value, matches):
    assert Published("32.07").matches(Result("", "", "", np.array([[value]]), ())) == matches
