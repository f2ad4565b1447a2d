"""`pytest tests/benchmarks`: the workloads of `mlclass bench`, with one group for each.

Set MLCLASS_BENCH_ALL=1 for what `mlclass bench --all` adds.
"""

import functools
import os

import pytest
from threadpoolctl import threadpool_limits

from mlclass._benchmark.implementations import (
    BEST_OCTAVE,
    BLAS_CALLS,
    MLCLASS,
    MLCLASS_LBFGS,
    OCTAVE,
    SCIKIT_LEARN,
    has_best_octave,
    is_blas_bound,
    prepare_implementations,
)
from mlclass._benchmark.processes import prepare_processes
from mlclass._benchmark.scikit_learn import PEERS
from mlclass._benchmark.timing import OctavePool, measure_best_timing
from mlclass._benchmark.workloads import select_workloads
from mlclass._course import EXERCISES
from mlclass._course.registry import DRIVERS

WORKLOADS = {
    w.name: w for w in select_workloads(EXERCISES, bool(os.environ.get("MLCLASS_BENCH_ALL")))
}


class OctaveClock:
    """A timer that moves by what Octave's own tic and toc measured, leaving out the bridge."""

    def __init__(self):
        self.now = 0.0

    def __call__(self):
        return self.now

    def advance(self, times):
        self.now += next(times)


CLOCK = OctaveClock()
CLOCK.__name__ = "octave_clock"


@pytest.fixture(scope="session")
def pool():
    with OctavePool() as octave_pool:
        yield octave_pool


@functools.lru_cache(maxsize=1)  # one workload's data at a time
def get_checked_implementations(name, pool):
    args = WORKLOADS[name].generate_arguments()
    return args, dict(prepare_implementations(WORKLOADS[name], args, pool))


def generate_parameters():
    for name, workload in WORKLOADS.items():
        function = workload.spec.name
        present = {
            MLCLASS: True,
            BLAS_CALLS: is_blas_bound(workload),
            OCTAVE: True,
            BEST_OCTAVE: has_best_octave(workload),
            SCIKIT_LEARN: function in PEERS,
            MLCLASS_LBFGS: function == "train_network",
        }
        for implementation in filter(present.get, present):
            timer = {"timer": CLOCK} if implementation in (OCTAVE, BEST_OCTAVE) else {}
            yield pytest.param(
                name, implementation, marks=pytest.mark.benchmark(group=name, **timer)
            )


@pytest.mark.parametrize(("name", "implementation"), list(generate_parameters()))
def test_function(benchmark, pool, name, implementation):
    args, implementations = get_checked_implementations(
        name, pool
    )  # raises unless all the answers agree
    timing = measure_best_timing(implementations[implementation], args)
    benchmark.extra_info["threads"] = timing.threads
    rounds = len(timing.times)
    if implementation in (OCTAVE, BEST_OCTAVE):
        benchmark.pedantic(CLOCK.advance, [iter(timing.times)], rounds=rounds)
    else:
        with threadpool_limits(timing.threads):
            loops = max(1, int(0.002 / min(timing.times)))
            benchmark.pedantic(
                implementations[implementation].call, rounds=rounds, iterations=loops
            )


@pytest.mark.parametrize("implementation", [MLCLASS, OCTAVE])
@pytest.mark.parametrize("driver", DRIVERS)
def test_whole_exercise(benchmark, pool, driver, implementation):
    process = prepare_processes(driver, pool)[implementation]  # raises unless the results agree
    benchmark.group = f"whole exercise: {driver}"
    benchmark.pedantic(process.measure_time, [process.measure_best_timing().threads])
