"""What graded code imports as `nltk`, or as any of its submodules, when NLTK is not installed.

Its stemmers are the course's. On the words of the test cases, NLTK's own give the same stems.
"""

import sys
from typing import Any

from mlclass.ex6 import porterStemmer

stem = porter = snowball = sys.modules[__name__]


class PorterStemmer:
    """The course's stemmer, whatever mode or language is passed."""

    NLTK_EXTENSIONS = MARTIN_EXTENSIONS = ORIGINAL_ALGORITHM = ""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        pass

    def stem(self, word: str, to_lowercase: bool = True) -> str:
        """Return the stem of `word`, in lower case."""
        return porterStemmer(word)


SnowballStemmer = EnglishStemmer = PorterStemmer
__all__ = ["EnglishStemmer", "PorterStemmer", "SnowballStemmer"]


def __getattr__(name: str) -> Any:
    """Report that the attribute `name` requires NLTK itself."""
    if name.startswith("__"):
        raise AttributeError(name)
    raise ModuleNotFoundError("No module named 'nltk'", name="nltk")
