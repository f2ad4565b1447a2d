import re

import numpy as np

from mlclass.common.validation import Integers, validate_arguments
from mlclass.ex6.getVocabList import getVocabList
from mlclass.ex6.porterStemmer import porterStemmer
from mlclass.ex6.validation import Text, Vocabulary


@validate_arguments
def processEmail(email_contents: Text, *, vocabList: Vocabulary | None = None) -> Integers:
    """The index in vocabList of each of an email's words, counted from 1, in order.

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
    # Normalise
    text = re.sub(r"[^\t-\r -~]", "~", email_contents).lower()  # only ASCII has letters or spaces
    text = re.sub(r"<[^<>]+>", " ", text)
    text = re.sub(r"[0-9]+", "number", text)
    text = re.sub(r"https?://\S*", "httpaddr", text)
    text = re.sub(r"(?<!\S)\S+@\S+", "emailaddr", text)
    text = re.sub(r"\$+", "dollar", text)

    # Split and stem
    pieces = re.split(r"""[ \n\r!"#$%&'()*+,./:;<=>?@\[\]_{}-]+""", text)
    words = [porterStemmer(re.sub(r"[^a-z]", "", piece)) for piece in pieces]

    # Look up
    index = {word: i for i, word in enumerate(vocabList or getVocabList(), 1)}
    word_indices = np.array([index[word] for word in words if word in index], dtype=int)
    return word_indices
