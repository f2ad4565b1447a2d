"""Align two code listings by the names and numbers that their lines share.

Dynamic programming finds the order-preserving pairing with the greatest total similarity.
"""

import re

BLANK_PAIR_SCORE = 0.5
SAME_FIRST_WORD_BONUS = 0.5  # a line's first word is usually the variable that it assigns
PAIRING_BONUS = 0.01  # pairs the remaining lines, which share no word


def align_lines(left: list[str], right: list[str]) -> list[tuple[int | None, int | None]]:
    """Return pairs of indices into `left` and `right`, in order, with None for an unpaired line.

    The first lines, which are the two signatures, are always paired.
    """
    left_words, right_words = ([_split_words(line) for line in lines] for lines in (left, right))
    # scores[i][j] is the greatest total similarity of left[i:] and right[j:].
    scores = [[0.0] * (len(right) + 1) for _ in range(len(left) + 1)]
    for i in reversed(range(len(left))):
        for j in reversed(range(len(right))):
            paired = _compute_similarity(left_words[i], right_words[j]) + scores[i + 1][j + 1]
            scores[i][j] = max(paired, scores[i + 1][j], scores[i][j + 1])

    pairs: list[tuple[int | None, int | None]] = [(0, 0)]
    i = j = 1
    while i < len(left) or j < len(right):
        if i < len(left) and scores[i][j] == scores[i + 1][j]:
            pairs.append((i, None))
            i += 1
        elif j < len(right) and scores[i][j] == scores[i][j + 1]:
            pairs.append((None, j))
            j += 1
        else:
            pairs.append((i, j))
            i, j = i + 1, j + 1
    return pairs


def _split_words(line: str) -> list[str]:
    """Return the words of `line`, including its comment's. `lambda_` becomes `lambda`."""
    return [word.rstrip("_") for word in re.findall(r"\w+", line)]


def _compute_similarity(left: list[str], right: list[str]) -> float:
    """Return the Jaccard index of two lines' words, plus bonuses."""
    if not (left and right):
        return BLANK_PAIR_SCORE if left == right else -1  # a blank line pairs only with another
    jaccard_index = len({*left} & {*right}) / len({*left, *right})
    return jaccard_index + (SAME_FIRST_WORD_BONUS if left[0] == right[0] else 0) + PAIRING_BONUS
