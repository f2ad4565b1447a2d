"""Upper bounds on the size of an input, which bound the memory that reading it takes."""

MAX_BYTES = 1_000_000_000
MAX_COLUMNS = 20_000
MAX_ELEMENTS = 250_000_000


def check_element_count(element_count: int) -> None:
    """Raise ValueError if `element_count` exceeds MAX_ELEMENTS.

    A small file can describe a huge array: compressed, sparse or as a range.
    """
    if element_count > MAX_ELEMENTS:
        raise ValueError(f"it has {element_count:,} elements, and the limit is {MAX_ELEMENTS:,}")
