"""Export from an exercise's package each function that has the name of its module."""

import importlib
import os
import sys


def export_module_functions(package_name: str) -> None:
    """Add to the package `package_name` the functions that its __init__.py does not list."""
    package = sys.modules[package_name]
    exercise = package_name.rpartition(".")[2]
    for name, suffix in map(os.path.splitext, os.listdir(package.__path__[0])):
        is_driver = name.partition("_")[0] == exercise
        if suffix == ".py" and name.isidentifier() and not (is_driver or hasattr(package, name)):
            module = importlib.import_module(f".{name}", package_name)
            if hasattr(module, name):
                setattr(package, name, getattr(module, name))
                package.__all__.append(name)
