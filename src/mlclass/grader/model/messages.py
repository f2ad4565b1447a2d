"""Diagnostics whose message template is data in the task catalogue."""

from typing import Any

from mlclass._core.comparison.diagnostic import Diagnostic

TEMPLATE_KEY = "template"


class Verbatim(str):
    """A template that sets Octave beside Python, and so is never converted to Octave's notation."""


def define_message(code: str, template: str, /, **values: Any) -> Diagnostic:
    """Return the diagnostic `code`, which a renderer formats from `template` and `values`."""
    return Diagnostic(code, values=frozendict({TEMPLATE_KEY: template, **values}))


def fill_message(message: Diagnostic, /, **values: Any) -> Diagnostic:
    """Return `message` with further `values` for the fields of its template."""
    return Diagnostic(message.code, message.location, message.values | values)
