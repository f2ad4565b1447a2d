"""The task of a course function that the catalogue does not describe."""

from collections.abc import Mapping

import numpy as np

from mlclass._course.spec import FunctionSpec
from mlclass.grader.model.cases import TestCase
from mlclass.grader.model.comparison import compute_output_error
from mlclass.grader.model.input_adapters import Array
from mlclass.grader.model.output_adapters import OutputAdapter
from mlclass.grader.model.task import DEFAULT_RTOL, Outputs, Task


def build_generic_task(spec: FunctionSpec) -> Task:
    """Return a task with the signature, the sampler, the summary and the tolerance of `spec`."""
    tolerances = spec.rtol.values() if isinstance(spec.rtol, Mapping) else [spec.rtol]
    rtol = max([DEFAULT_RTOL, *(value for value in tolerances if isinstance(value, float))])

    def accept_equal_summary(actual: Array, case: TestCase, expected: Array) -> Array | None:
        summaries = (np.array(spec.summarise(value), float) for value in (actual, expected))
        return expected if compute_output_error(*summaries) <= rtol else None

    adapters = {name: [OutputAdapter(accept_equal_summary)] for name in spec.outputs}
    return Task((spec.key,), outputs=Outputs(adapters=adapters, rtol=rtol))
