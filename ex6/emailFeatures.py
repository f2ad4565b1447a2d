import numpy as np

from mlclass.common.validation import Array, Size, validate_arguments
from mlclass.ex6.getVocabList import getVocabList
from mlclass.ex6.validation import WordIndices, require_indices_in_vocabulary


@validate_arguments(require_indices_in_vocabulary)
def emailFeatures(word_indices: WordIndices, *, n: Size | None = None) -> Array:
    """An email as features: 1 for each word of the vocabulary that occurs in it, 0 for the rest.

    word_indices count from 1, as processEmail's do; x is (n,), for a vocabulary of n words.

    If n is None, use len(getVocabList()).

    Octave trap: word i is x(i) there, but x[i - 1] here.
    """
    x = np.zeros(n or len(getVocabList()))
    x[word_indices - 1] = 1
    return x
