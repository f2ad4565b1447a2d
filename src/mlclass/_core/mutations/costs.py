"""The scale on which candidate repairs are ranked.

An edit cost approximates the log odds against the mistake that the edit undoes: 0 is a common
mistake, 6 a last resort. The costs in this package are estimates. They set the order of the
search, never whether a repair is accepted.
"""

from collections.abc import Iterator

from mlclass._core.source.edit import Edit

type CostedEdit = tuple[float, Edit]
type CostedEdits = Iterator[CostedEdit]

UNUSED_VARIABLE_DISCOUNT = 3  # for an edit that reads a variable which nothing else reads
