import numpy as np
from mlclass.ex6 import getVocabList


def emailFeatures(word_indices, *, n=None):
    """An email as features: 1 for each word of the vocabulary that occurs in it, 0 for the rest.

    word_indices count from 1, as processEmail's do; x is (n,), for a vocabulary of n words.

    If n is None, use len(getVocabList()).

    Octave trap: word i is x(i) there, but x[i - 1] here.
    """
    # Replace the next line with your code, ending in: return x
    raise NotImplementedError("emailFeatures")
