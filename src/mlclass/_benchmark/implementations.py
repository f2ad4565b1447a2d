"""The implementations of one workload. Each is timed only after its outputs match mlclass's."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from threadpoolctl import ThreadpoolController

from mlclass._benchmark.blas_calls import BLAS_BOUND_FUNCTIONS
from mlclass._benchmark.scikit_learn import PEERS, prepare_mlclass_lbfgs
from mlclass._benchmark.timing import (
    Implementation,
    OctaveImplementation,
    OctavePool,
    PythonImplementation,
)
from mlclass._benchmark.workloads import Workload
from mlclass._core.comparison.rendering import render_comparison
from mlclass._core.comparison.tolerance import Scale, Tolerance
from mlclass._core.comparison.values import compare_values
from mlclass._course.m_file_discovery import MFile
from mlclass._course.samples import Arguments
from mlclass._course.spec import get_reference_path

# These names are the keys of `sides` in the JSON report.
MLCLASS = "mlclass"
MLCLASS_LBFGS = "mlclass, L-BFGS"
OCTAVE = "Octave"
BEST_OCTAVE = "best Octave"
SCIKIT_LEARN = "scikit-learn"
BLAS_CALLS = "BLAS calls"
NUMPY_IMPORT = "import numpy"

# The fastest .m files that we can write, regardless of readability
BEST_OCTAVE_DIRECTORY = Path(__file__).with_name("best_octave")


class OutputMismatchError(ValueError):
    """An implementation's outputs differ from mlclass's, so its time is not comparable."""


def has_best_octave(workload: Workload) -> bool:
    """A headline workload may gain from any of the faster files, and others from their own."""
    m_file = BEST_OCTAVE_DIRECTORY / workload.spec.m_file.name
    return workload.group == "headline" or m_file.exists()


def is_blas_bound(workload: Workload) -> bool:
    """Return whether the BLAS and LAPACK calls of `workload` are also timed alone."""
    return workload.group == "headline" and workload.spec.name in BLAS_BOUND_FUNCTIONS


def get_octave_paths(workload: Workload, user_file: MFile | None) -> dict[str, list[Path]]:
    """Return the search path of each Octave implementation that can run `workload`."""
    if user_file:
        paths = {OCTAVE: [user_file.file.parent, *user_file.path]}
    else:
        paths = {OCTAVE: get_reference_path(workload.spec.exercise)}
        if has_best_octave(workload):
            paths[BEST_OCTAVE] = [BEST_OCTAVE_DIRECTORY, *paths[OCTAVE]]
    if workload.bench.quadratic and workload.shape.m > workload.bench.shape.m:
        del paths[OCTAVE]
    return paths


def prepare_implementations(
    workload: Workload, args: Arguments, pool: OctavePool, user_file: MFile | None = None
) -> Iterator[tuple[str, Implementation]]:
    """Yield each implementation of `workload` with its name, after running it once on `args`.

    `user_file` replaces the reference .m file. Raises OutputMismatchError.
    """
    spec = workload.spec
    mlclass_values = workload.get_compared_values(args, spec.call(*args))
    tolerance = Tolerance(workload.get_rtol(args), scale=Scale.ARRAY)

    def check_outputs(name: str, outputs: tuple[Any, ...]) -> None:
        uses_other_optimiser = workload.bench.cost and name in (SCIKIT_LEARN, MLCLASS_LBFGS)
        peer_values = workload.get_compared_values(args, outputs)
        for mlclass_value, peer_value in zip(mlclass_values, peer_values, strict=True):
            if uses_other_optimiser and peer_value < mlclass_value:
                continue  # it stopped at its first iteration below mlclass's cost
            if not (comparison := compare_values(mlclass_value, peer_value, tolerance)):
                raise OutputMismatchError(
                    f"{name}'s answer differs: {render_comparison(comparison, 'output')}"
                )

    yield MLCLASS, PythonImplementation(spec.bind(*args))
    if is_blas_bound(workload):
        yield BLAS_CALLS, PythonImplementation(BLAS_BOUND_FUNCTIONS[spec.name](*args))

    for name, path in get_octave_paths(workload, user_file).items():
        implementation = OctaveImplementation(pool, workload, args, path)
        check_outputs(name, implementation.compute_outputs())
        yield name, implementation

    if spec.name in PEERS:
        with ThreadpoolController().limit(limits=1):
            call, convert_result = PEERS[spec.name](mlclass_values, *args)
            check_outputs(SCIKIT_LEARN, convert_result(call()))
        yield SCIKIT_LEARN, PythonImplementation(call)
    if spec.name == "train_network":  # with scikit-learn's optimiser, to the same cost
        call = prepare_mlclass_lbfgs(mlclass_values, *args)
        check_outputs(MLCLASS_LBFGS, call())
        yield MLCLASS_LBFGS, PythonImplementation(call)
