"""Decide what an import in graded code refers to, where the default rules do not apply."""

from importlib.util import find_spec
from pathlib import Path

from mlclass.grader import clones

NLTK_SUBSTITUTE = "mlclass.grader.discovery.nltk_substitute"


def redirect_import(importer: Path, name: str, level: int) -> Path | str | None:
    """The `ImportRedirect` for graded code: what the file `importer` imports as `name`."""
    if not level and name.partition(".")[0] == "nltk" and is_nltk_missing():
        return NLTK_SUBSTITUTE
    return clones.redirect_import(importer, name, level)


def is_nltk_missing() -> bool:
    """Return whether NLTK is not installed."""
    return find_spec("nltk") is None
