"""The workloads of the function registry, for `mlclass bench` and `pytest tests/benchmarks/`."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from mlclass._course.registry import SPECS
from mlclass._course.samples import Arguments, ProblemSize
from mlclass._course.spec import FINITE_DIFFERENCE_RTOL, BenchmarkSpec, FunctionSpec

type Group = Literal["headline", "course size", "10 times", "100 times"]
SCALES: dict[Group, int] = {"course size": 1, "10 times": 10, "100 times": 100}

SUMMATION_RTOL = 1e-9  # Octave adds a million terms sequentially
TRAINED_COST_RTOL = 0.02  # rounding changes the path of 50 iterations, but the final cost little


@dataclass(frozen=True)
class Workload:
    spec: FunctionSpec
    bench: BenchmarkSpec
    size_label: str
    group: Group
    shape: ProblemSize

    @property
    def name(self) -> str:
        return f"{self.spec.label}, {self.size_label}"

    @property
    def is_default(self) -> bool:
        is_course_workload = self.group == "course size" and self.spec.origin != "extra"
        return self.group == "headline" or is_course_workload

    def generate_arguments(self) -> Arguments:
        return (self.bench.sample or self.spec.sample)(np.random.default_rng(0), self.shape)

    def get_compared_values(self, args: Arguments, outputs: tuple[Any, ...]) -> list[Any]:
        """Return the values of `outputs` that must match. For training, that is the final cost."""
        if self.bench.cost:
            return [self.bench.cost(outputs, *args)]
        named_outputs = zip(self.spec.outputs, outputs, strict=True)
        return [self.spec.summarise(output) for name, output in named_outputs if name != "~"]

    def get_rtol(self, args: Arguments) -> float:
        """Return the relative tolerance of the compared values, for arguments `args`."""
        if self.bench.cost:
            return TRAINED_COST_RTOL
        names = [name for name in self.spec.outputs if name != "~"]
        rtol = max(SUMMATION_RTOL, *(self.spec.get_rtol(name, args) for name in names))
        if (
            self.spec.rtol == FINITE_DIFFERENCE_RTOL
        ):  # J, and so its rounding, grows with the parameters
            rtol = max(rtol, FINITE_DIFFERENCE_RTOL * self.shape.n)
        return rtol


def generate_workloads(spec: FunctionSpec, bench: BenchmarkSpec) -> Iterator[Workload]:
    for size, shape in bench.headline.items():
        yield Workload(spec, bench, size, "headline", shape)
    for group, scale in SCALES.items():
        if scale > (bench.max_scale if bench.scaled_dimension else 1):
            break
        shape, size = bench.shape, "fixed size"
        if bench.scaled_dimension:
            scaled_size: Any = getattr(shape, bench.scaled_dimension) * scale
            shape, size = (
                replace(shape, **{bench.scaled_dimension: scaled_size}),
                f"{bench.scaled_dimension} = {scaled_size:,}",
            )
        if shape not in bench.headline.values():
            yield Workload(spec, bench, size, group, shape)


WORKLOADS = sorted(
    (workload for spec in SPECS if spec.bench for workload in generate_workloads(spec, spec.bench)),
    key=lambda workload: ["headline", *SCALES].index(workload.group),
)


def select_workloads(exercises: Collection[str], all_sizes: bool) -> list[Workload]:
    """Return the workloads of `exercises`.

    Unless `all_sizes` is set, those are the headlines and the course's functions at its own sizes.
    """
    return [
        workload
        for workload in WORKLOADS
        if workload.spec.exercise in exercises and (all_sizes or workload.is_default)
    ]
