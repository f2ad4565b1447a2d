"""The specs and drivers of every exercise. The tests and every command read them from here."""

from collections.abc import Collection
from importlib import import_module

from mlclass._course import EXERCISES
from mlclass._course.driver import Driver
from mlclass._course.spec import FunctionSpec

_MODULES = [import_module(f"mlclass._course.{exercise}") for exercise in EXERCISES]

SPECS: list[FunctionSpec] = [spec for module in _MODULES for spec in module.FUNCTIONS]
COURSE_SPECS = [spec for spec in SPECS if spec.origin != "extra"]
SPECS_BY_KEY = {spec.key: spec for spec in SPECS}
DRIVERS: dict[str, Driver] = {
    driver.name: driver for module in _MODULES for driver in module.DRIVERS
}


def list_drivers(exercises: Collection[str]) -> list[str]:
    return [name for name, driver in DRIVERS.items() if driver.exercise in exercises]
