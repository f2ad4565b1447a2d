"""The benchmark's workloads and report. No test here depends on how fast anything is."""

import json

import pytest

from mlclass._benchmark import workloads
from mlclass._benchmark.chart import format_ratio
from mlclass._benchmark.implementations import BEST_OCTAVE, MLCLASS, OCTAVE, prepare_implementations
from mlclass._benchmark.processes import prepare_processes
from mlclass._benchmark.runner import Measurement, compute_headline_mean
from mlclass._benchmark.timing import OctavePool, Timing
from mlclass._course.registry import SPECS

SIGMOID = "function g = sigmoid(z)\n g = 1 ./ (1 + exp(-z));\nend"


@pytest.fixture(scope="module")
def pool():
    with OctavePool() as started:
        yield started


def test_every_function_is_covered_at_several_sizes():
    sizes = {}
    for workload in workloads.WORKLOADS:
        sizes.setdefault(workload.spec.function, set()).add(workload.shape)
    assert sizes.keys() == {spec.function for spec in SPECS}
    fixed = {function.__name__ for function, shapes in sizes.items() if len(shapes) < 2}
    texts = {"getVocabList", "porterStemmer", "readFile", "loadMovieList"}
    checks = {"checkNNGradients", "checkCostFunction"}
    assert fixed == {"warmUpExercise", "bias_or_variance", *checks, *texts}


@pytest.mark.octave
def test_implementations_agree_on_small_workloads(pool):
    for workload in workloads.WORKLOADS:
        if workload.group == "course size" and workload.shape.m < 1000:
            names = dict(prepare_implementations(workload, workload.generate_arguments(), pool))
            assert {MLCLASS, OCTAVE} <= names.keys()
    assert all(
        process.measure_time(1).times for process in prepare_processes("ex1_multi", pool).values()
    )


@pytest.mark.octave
def test_a_users_files_are_timed_only_if_they_are_right(mlclass, tmp_path):
    (tmp_path / "sigmoid.m").write_text(SIGMOID)
    (tmp_path / "predict.m").write_text("function p = predict(theta, X)\n p = X * theta < 0;\nend")
    result = mlclass("bench", "ex2", "--reference", ".", "--json")
    report = json.loads(result.stdout)
    right, wrong = report["workloads"]
    assert right["sides"]["Octave"]["ratio"] == pytest.approx(
        right["sides"]["Octave"]["seconds"] / right["sides"]["mlclass"]["seconds"]
    )
    assert (wrong["sides"], result.exit_code) == ({}, 1)
    assert "Octave's answer differs" in wrong["problem"]
    assert "BLAS" in report["machine"]["Octave's BLAS"]
    assert (tmp_path / report["chart"]).exists()
    assert "predict, m = 100 was not timed" in mlclass("bench", "--reference", ".").output


def test_geometric_mean_includes_losses():
    def build_measurement(octave):
        timings = {MLCLASS: Timing([2, 1], 1), OCTAVE: Timing([octave], 1)}
        return Measurement("ex1", "", "headline", timings)

    assert compute_headline_mean(
        [build_measurement(8), build_measurement(0.5)], OCTAVE
    ) == pytest.approx(2)


def test_the_best_octave_is_whichever_is_faster_and_a_near_tie_is_no_win():
    for tuned, ratio in (3, 3), (9, 8):
        times = {MLCLASS: 1, OCTAVE: 8, BEST_OCTAVE: tuned}
        timings = {side: Timing([time], 1) for side, time in times.items()}
        assert Measurement("ex1", "", "headline", timings).compute_ratio(BEST_OCTAVE) == ratio
    assert list(map(format_ratio, (0.5, 0.9, 1.2, 2))) == ["0.50x", "level", "level", "2.0x"]
