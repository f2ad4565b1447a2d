"""Both implementations of fmincg evaluate the same points, whatever the objective returns.

A smooth cost reaches few branches of the line search, and rounding soon determines the iterates.
Scripted values reach every branch, and do not depend on the point.
"""

from pathlib import Path

import numpy as np

from mlclass._core.comparison.rendering import render_comparison
from mlclass._core.comparison.tolerance import Scale, Tolerance
from mlclass._core.comparison.values import compare_values
from mlclass._paths import REFERENCE_DIRECTORY
from mlclass.common import fmincg


def scripted_fmincg(values, gradients, budget):
    points = []

    def objective(x):
        points.append(x)
        return values[len(points) - 1], gradients[len(points) - 1]

    x, costs, count = fmincg(objective, [0, 0], {"MaxIter": budget})
    return np.array([*points, x]), costs, count  # x is a sum of moves, so it shares their scale


def generate_script(seed):
    rng, length = np.random.default_rng(seed), 90
    decreases = rng.normal(0.5, 1, length) * 10.0 ** rng.uniform(-3, 1, length)
    values = np.where(rng.random(length) < 0.03, np.nan, -np.cumsum(decreases))
    gradients = rng.normal([1, 0.5], rng.choice([0.5, 1.5]), (length, 2))
    gradients *= rng.choice([1, 1, 1, 0.01], (length, 1)) * rng.choice([0.3, 1, 3])
    if seed % 4 == 0:  # a search that fails, and perhaps the next one too
        start = rng.integers(1, 4)
        values[start : start + rng.choice([21, 24, 45])] += 1e3
    values[0] = 0
    return values, gradients, rng.choice([1, 4, 4, -7, -25]) if seed % 3 else [3, 2.5]


def generate_tied_script(seed):
    """Whole numbers from a slope of -1, so that a first trial can land exactly on a limit."""
    rng = np.random.default_rng(seed)
    values, gradients, _ = generate_script(seed)
    gradients[0], gradients[1] = [1, 0], [rng.choice([0.5, -0.5, 1, -1, 0.25]), 0]
    values[1] = rng.choice([0, -0.005, -0.25, -0.5])
    return values, gradients, -3


def test_both_implementations_evaluate_the_same_points(octave):
    rare = [561, 1586, 1891]  # these advance to within a tenth of the ceiling
    cases = [*map(generate_script, [*range(300), *rare]), *map(generate_tied_script, range(100))]
    m_file = Path(__file__).with_name("scripted_fmincg.m")
    replies = octave.run(m_file, cases, nout=3, path=[REFERENCE_DIRECTORY / "common"])
    for seed, (case, reply) in enumerate(zip(cases, replies, strict=True)):
        comparison = compare_values(
            scripted_fmincg(*case), reply.outputs, Tolerance(1e-9, scale=Scale.ARRAY)
        )
        assert comparison, f"script {seed}: {render_comparison(comparison, 'outputs')}"
