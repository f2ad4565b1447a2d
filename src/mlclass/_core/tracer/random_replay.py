"""Record Python's random samples, unchanged, so that Octave can replay them.

A sample is stored as Octave's rand, randn, randperm or randi would return it, so uniform(-1, 1)
matches 2 * rand - 1. `m_files/replay/mlclass_replay.m` replays them.
"""

import random
from array import array
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from numpy.random import Generator, RandomState

REPLAY_DIRECTORY = Path(__file__).with_name("m_files") / "replay"
KINDS = ("rand", "randn", "randperm", "randi")
# Beyond these, Octave generates its own samples. Consecutive scalars count as one sample.
MAX_SAMPLES, MAX_VALUES = 200_000, 20_000_000

type _Group = tuple[str, int]  # a kind and a population size


class RandomSamples:
    """The samples that Python generated, in order within each group."""

    def __init__(self) -> None:
        # The height and the size of each sample. A run of scalars has height 0.
        self.rows: dict[_Group, list[list[int]]] = {}
        self.values: dict[_Group, array[float]] = {}
        self.sample_count = self.value_count = 0

    def add(self, kind: str, values: Any, population_size: int = 0) -> None:
        """Store `values`, a sample of one of KINDS. Integers come from 1..`population_size`."""
        group = kind, population_size
        rows = self.rows.get(group)
        is_scalar = isinstance(values, (float, int))
        if is_scalar and rows and not rows[-1][0] and self.value_count < MAX_VALUES:
            rows[-1][1] += 1
            self.values[group].append(values)
            self.value_count += 1
            return
        entries = np.array(values, dtype=float, ndmin=1)
        if self.sample_count < MAX_SAMPLES and 0 < entries.size <= MAX_VALUES - self.value_count:
            height = 0 if is_scalar else len(entries)
            self.rows.setdefault(group, []).append([height, entries.size])
            self.values.setdefault(group, array("d")).frombytes(entries.tobytes("F"))
            self.sample_count += 1
            self.value_count += entries.size

    def to_octave(self) -> dict[str, Any]:
        """Return the argument of mlclass_replay.m."""
        rows = [
            (KINDS.index(kind) + 1, population_size, *row)
            for (kind, population_size), group_rows in self.rows.items()
            for row in group_rows
        ]
        columns = np.array(rows, dtype=float).reshape(-1, 4).T
        table = dict(zip(("kind", "population_size", "height", "count"), columns, strict=True))
        return table | {"values": np.concatenate([np.empty(0), *self.values.values()])}


def _build_generator_types(samples: RandomSamples) -> tuple[Any, Any]:
    """Return subclasses of Generator and RandomState that add their output to `samples`."""

    def record(kind: str, values: Any) -> Any:
        samples.add(kind, values)
        return values

    def record_integers(values: Any, low: Any, high: Any, endpoint: bool = False) -> Any:
        low, high = (0, low) if high is None else (low, high)
        if isinstance(values, int | np.integer):  # the usual case in a long loop
            samples.add("randi", int(values) - int(low) + 1, int(high) - int(low) + endpoint)
        elif np.ndim(low) == np.ndim(high) == 0:
            offsets = np.subtract(values, low, dtype=float)
            samples.add("randi", offsets + 1, int(high) - int(low) + endpoint)
        return values

    class RecordingMixin:
        def standard_normal(self, *args: Any, **options: Any) -> Any:
            return record("randn", super().standard_normal(*args, **options))  # type: ignore[misc]

        def uniform(self: Any, low: Any = 0.0, high: Any = 1.0, size: Any = None) -> Any:
            if isinstance(low, float | int) and isinstance(high, float | int):
                return low + (high - low) * self.random(size)
            size = np.broadcast(low, high).shape or None if size is None else size
            return low + np.subtract(high, low) * self.random(size)

        def normal(self, loc: Any = 0.0, scale: Any = 1.0, size: Any = None) -> Any:
            if isinstance(loc, float | int) and isinstance(scale, float | int):
                return loc + scale * self.standard_normal(size)
            size = np.broadcast(loc, scale).shape or None if size is None else size
            return loc + np.multiply(scale, self.standard_normal(size))

        def shuffle(self, x: Any, axis: int = 0) -> None:  # permutation() calls this too
            order = np.arange(np.shape(x)[axis] if axis else len(x))
            super().shuffle(order)  # type: ignore[misc]
            samples.add("randperm", order + 1, len(order))
            x[:] = x.take(order, axis) if isinstance(x, np.ndarray) else [x[k] for k in order]

    class RecordingGenerator(RecordingMixin, Generator):
        def random(self, *args: Any, **options: Any) -> Any:
            return record("rand", super().random(*args, **options))

        def integers(self, low: Any, high: Any = None, *args: Any, **options: Any) -> Any:
            values = super().integers(low, high, *args, **options)
            return record_integers(values, low, high, options.get("endpoint", False))

        def choice(
            self, a: Any, size: Any = None, replace: Any = True, *args: Any, **options: Any
        ) -> Any:
            if replace:
                return super().choice(a, size, replace, *args, **options)
            axis = options.pop("axis", 0)
            n = np.shape(a)[axis] if np.ndim(a) else a
            chosen = super().choice(n, size, replace, *args, **options)
            samples.add("randperm", np.ravel(chosen) + 1, n)
            return np.take(a, chosen, axis) if np.ndim(a) else chosen

        def permuted(self, x: Any, *, axis: Any = None, out: Any = None) -> Any:
            if axis is None or out is not None:
                return super().permuted(x, axis=axis, out=out)
            return np.apply_along_axis(self.permutation, axis, x)

    class RandomStateMeta(type):
        def __instancecheck__(cls, instance: Any) -> bool:
            return isinstance(instance, RandomState)

    class RecordingRandomState(RecordingMixin, RandomState, metaclass=RandomStateMeta):
        def random_sample(self, size: Any = None) -> Any:  # rand() and random() call this
            return record("rand", super().random_sample(size))

        def randint(self, low: Any, high: Any = None, *args: Any, **options: Any) -> Any:
            return record_integers(super().randint(low, high, *args, **options), low, high)

    return RecordingGenerator, RecordingRandomState


def _build_stdlib_functions(samples: RandomSamples) -> dict[str, Any]:
    """Return the functions of `random`, on a new generator that adds its output to `samples`."""
    generator = random.Random(0)

    def draw_uniform() -> float:
        samples.add("rand", value := generator.random())
        return value

    def draw_normal(method: Callable[[], float], mu: float = 0.0, sigma: float = 1.0) -> float:
        samples.add("randn", value := method())
        return mu + value * sigma

    def draw_integer(a: int, b: int) -> int:
        samples.add("randi", (value := generator.randint(a, b)) - a + 1, b - a + 1)
        return value

    def shuffle(x: Any) -> None:
        generator.shuffle(order := list(range(len(x))))
        samples.add("randperm", np.add(order, 1), len(order))
        x[:] = [x[index] for index in order]

    def sample(population: Any, k: int, *, counts: Any = None) -> list[Any]:
        indices = generator.sample(range(len(population)), k, counts=counts)
        samples.add("randperm", np.add(indices, 1), len(population))
        return [population[index] for index in indices]

    return {name: getattr(generator, name) for name in random.__all__ if name.islower()} | {
        "random": draw_uniform,
        "uniform": lambda a, b: a + (b - a) * draw_uniform(),
        "gauss": partial(draw_normal, generator.gauss),
        "normalvariate": partial(draw_normal, generator.normalvariate),
        "randint": draw_integer,
        "shuffle": shuffle,
        "sample": sample,
    }


@contextmanager
def record_samples() -> Iterator[RandomSamples]:
    """Record the samples of NumPy and `random` in this block. Missing seeds become fixed ones."""
    samples = RandomSamples()
    RecordingGenerator, RecordingRandomState = _build_generator_types(samples)
    global_state = RecordingRandomState(0)

    def default_rng(seed: Any = None) -> Any:
        if isinstance(seed, Generator):
            return seed
        return RecordingGenerator(np.random.PCG64(next(default_seeds) if seed is None else seed))

    default_seeds = iter(range(2**31))
    methods = {
        name: getattr(global_state, name)
        for name in np.random.__all__
        if hasattr(global_state, name)
    }
    numpy = methods | {"default_rng": default_rng, "RandomState": RecordingRandomState}
    stdlib = _build_stdlib_functions(samples)
    with patch_attributes(np.random, numpy), patch_attributes(random, stdlib):
        yield samples


@contextmanager
def patch_attributes(owner: Any, attributes: dict[str, Any]) -> Iterator[None]:
    """Set `attributes` on `owner` in this block. unittest.mock takes 0.1 s to import."""
    originals = {name: getattr(owner, name) for name in attributes}
    vars(owner).update(attributes)
    try:
        yield
    finally:
        vars(owner).update(originals)
