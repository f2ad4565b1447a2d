"""What the course never asks a learner to write: optimisers, reading files, argument checks."""

from mlclass.common.layers import add_ones, roll, unroll
from mlclass.common.log_sigmoids import log_sigmoids
from mlclass.common.optimise.fmincg import fmincg
lazy from mlclass.common.datasets import load_dataset
lazy from mlclass.common.io import load
lazy from mlclass.common.optimise.fminunc import fminunc

__all__ = [
    "add_ones",
    "fmincg",
    "fminunc",
    "load",
    "load_dataset",
    "log_sigmoids",
    "roll",
    "unroll",
]
