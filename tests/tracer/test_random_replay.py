"""Octave replays Python's random samples, and recording does not change them."""

import random

import numpy as np
import pytest

from mlclass._core.tracer.random_replay import REPLAY_DIRECTORY, record_samples

# A Python sampler, and the equivalent Octave expression
PAIRS = [
    (lambda rng: rng.uniform(-0.1, 0.1, (2, 3)), "rand(2, 3) * 0.2 - 0.1"),
    (lambda rng: rng.normal(5, 2, 4), "5 + 2 * randn(4, 1)"),
    (lambda rng: rng.permutation(7) + 1, "randperm(7)"),
    (lambda rng: rng.choice(9, 3, replace=False) + 1, "randperm(9)(1:3)"),
    (lambda rng: rng.permutation(np.arange(1, 9))[:2], "randperm(8, 2)"),
    (lambda rng: rng.random((5, 2)).T, "rand(2, 5)"),
    (lambda rng: [rng.standard_normal() for _ in range(3)], "randn(1, 3)"),
    (lambda rng: rng.random(2), "[rand(), rand()]"),
    (lambda rng: getattr(rng, "integers", np.random.randint)(3, 9, 5), "randi([3, 8], 5, 1)"),
]


@pytest.mark.parametrize("generator", [lambda: np.random.default_rng(3), lambda: np.random])
def test_both_languages_get_the_same_numbers(generator, octave, tmp_path):
    np.random.seed(3)
    rng = generator()
    unrecorded = [draw(rng) for draw, _ in PAIRS]
    with record_samples() as samples:
        np.random.seed(3)
        rng = generator()
        actual = [draw(rng) for draw, _ in PAIRS]
        actual.append(random.random())
    for a, b in zip(actual, unrecorded, strict=False):
        np.testing.assert_array_equal(a, b)

    cells = "; ".join([*(code for _, code in PAIRS), "rand()"])
    # Octave 10 reloads recently copied functions after addpath.
    body = f"clear all; addpath(pwd()); rand('seed', 1); c = {{{cells}}};"
    (tmp_path / "drawing.m").write_text(f"function c = drawing()\n{body}\nend\n")
    case = (samples.to_octave(), "drawing")
    [reply] = octave.run(REPLAY_DIRECTORY / "mlclass_with_draws.m", [case], path=tmp_path)
    assert reply.error is None
    for a, b in zip(actual, reply.outputs[0].flat, strict=True):
        np.testing.assert_allclose(np.squeeze(a), b.squeeze(), rtol=1e-13)


def test_unseeded_generators_are_reproducible():
    runs = []
    for _ in range(2):
        with record_samples():
            runs.append([np.random.default_rng().random(), np.random.default_rng().random()])
    assert runs[0] == runs[1] != runs[0][::-1]
    assert type(np.random.default_rng()) is np.random.Generator
