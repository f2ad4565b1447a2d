"""Shorten SciPy's import, which for a driver takes longer than the whole exercise."""

import importlib.util
import sys

import numpy as np

# SciPy reads every attribute of NumPy, which imports these, and with them unittest and pytest.
# They take 60% of the time of importing scipy.io, and SciPy does not use them.
UNUSED_NUMPY_PACKAGES = ("f2py", "testing")


def defer_numpy_tools() -> None:
    """Make NumPy's build and test packages load at their first use. Call this before SciPy's."""
    for name in UNUSED_NUMPY_PACKAGES:
        if f"numpy.{name}" not in sys.modules:
            spec = importlib.util.find_spec(f"numpy.{name}")
            assert spec and spec.loader
            spec.loader = importlib.util.LazyLoader(spec.loader)
            module = sys.modules[spec.name] = importlib.util.module_from_spec(spec)
            spec.loader.exec_module(module)
            setattr(np, name, module)
