"""What analysis reports: a stable code and its data. Only renderers turn it into English."""

from dataclasses import dataclass
from typing import Any

from mlclass._core.comparison.location import SourceLocation


@dataclass(frozen=True)
class Diagnostic:
    """`code` is a kebab-case identifier, and `values` holds the fields of its message."""

    code: str
    location: SourceLocation | None = None
    values: frozendict[str, Any] = frozendict()
