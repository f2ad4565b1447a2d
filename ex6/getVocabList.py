from functools import cache

from mlclass.common.datasets import load_dataset


def getVocabList() -> list[str]:
    """The bundled vocabulary, as a list of stems.

    The course's has other indices. load_dataset("vocab.txt", directory) reads that one.

    Octave trap: word i is vocabList{i} there, but vocabList[i - 1] here.
    """
    return list(_load_vocabulary())


@cache
def _load_vocabulary() -> list[str]:
    return load_dataset("vocab.txt")
