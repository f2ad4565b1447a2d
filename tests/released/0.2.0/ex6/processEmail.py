import numpy as np
import re
from mlclass.ex6 import getVocabList, porterStemmer


def processEmail(email_contents, *, vocabList=None):
    """The place in vocabList of each of an email's words, counted from 1, in order.

    1. Make it lower case, and put a space for each <tag>.
    2. In this order, and adding no spaces: a run of digits becomes "number"; http:// or https://
       up to whitespace, "httpaddr"; a run of non-whitespace with @ inside, "emailaddr"; a run
       of $, "dollar".
    3. Split at spaces, line breaks and each of !"#$%&'()*+,-./:;<=>?@[]_{} but not at tabs.
    4. Keep only a to z of each piece, stem it with porterStemmer, and look it up. Keep repeats,
       and leave out what is not in the vocabulary.

    If vocabList is None, use getVocabList().

    Octave trap: vocabList{1} is vocabList[0], so add 1 to a Python position.
    """
    # Replace the next line with your code, ending in: return word_indices
    raise NotImplementedError("processEmail")
