"""Disable acceleration, so that `mlclass compare` can compare each body with its .m by line."""

import functools
import inspect
import sys
from typing import Any

FACTORIES = ("batch_grid_search",)  # each returns a decorator


def disable_acceleration() -> None:
    """Make each body receive its caller's arguments. Call this before importing an exercise."""
    package: Any = sys.modules[__package__]
    for name in set(package.__all__) - {"solve_by_least_squares"}:  # its body is a slow optimiser
        bypass = bypass_factory if name in FACTORIES else bypass_decorator
        setattr(package, name, bypass(getattr(package, name)))


def bypass_factory(factory: Any) -> Any:
    """Return a version of `factory` whose decorators pass through `bypass_decorator`."""
    return lambda *settings: bypass_decorator(factory(*settings))


def bypass_decorator(decorator: Any) -> Any:
    """Return a version of `decorator` that acts only on calls with a keyword that it adds."""

    def decorate(body: Any) -> Any:
        accelerated, parameters = decorator(body), inspect.signature(body).parameters.keys()

        @functools.wraps(accelerated)
        def call_body(*args: Any, **options: Any) -> Any:
            return (body if options.keys() <= parameters else accelerated)(*args, **options)

        return call_body

    return decorate
