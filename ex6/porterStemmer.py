import re
from collections.abc import Mapping
from functools import lru_cache

from mlclass.common.validation import validate_arguments
from mlclass.ex6.validation import Text

# fmt: off
DOUBLE_ENDINGS = frozendict(
    ational="ate", tional="tion", enci="ence", anci="ance", izer="ize",
    bli="ble", alli="al", entli="ent", eli="e", ousli="ous", ization="ize",
    ation="ate", ator="ate", alism="al", iveness="ive", fulness="ful",
    ousness="ous", aliti="al", iviti="ive", biliti="ble", logi="log",
)
# fmt: on
SHORTER_ENDINGS = frozendict(
    icate="ic", ative="", alize="al", iciti="ic", ical="ic", ful="", ness=""
)
SINGLE_ENDINGS = "al|[ae]nce|er|ic|[ai]ble|ant|e?ment|ent|(?<=[st])ion|ous?|ism|ate|iti|ive|ize"


@validate_arguments
@lru_cache(maxsize=100_000)
def porterStemmer(word: Text) -> str:
    """A word in lower case without its endings, by Martin Porter's later revision of his rules.

    A rule applies only if enough is left: measure counts the vowel-consonant pairs in it.

    Octave trap: NLTK's default mode has rules of its own. It leaves "day" and "use" as they are,
    where the course's vocabulary has "dai" and "us".
    """
    stem = word.lower()
    if len(stem) <= 2:
        return stem

    # Plurals, -ed and -ing
    stem = re.sub(r"(?<=ss)es\Z|(?<=i)es\Z|(?<!s)s\Z", "", stem)
    base = re.sub(r"(ed|ing)\Z", "", stem)
    if stem.endswith("eed"):
        stem = replace_ending(stem, {"eed": "ee"})
    elif len(base) < len(stem) and "V" in classify_letters(base):
        stem = base
        if stem.endswith(("at", "bl", "iz")):
            stem += "e"
        elif re.search(r"([^lsz])\1\Z", stem) and classify_letters(stem)[-1] == "C":
            stem = stem[:-1]
        elif measure(stem) == 1 and ends_short(stem):
            stem += "e"
    if stem[-1] == "y" and "V" in classify_letters(stem[:-1]):
        stem = stem[:-1] + "i"

    # Double endings become single ones, and then single ones go
    stem = replace_ending(stem, DOUBLE_ENDINGS)
    stem = replace_ending(stem, SHORTER_ENDINGS)
    base = re.sub(rf"({SINGLE_ENDINGS})\Z", "", stem)
    if measure(base) > 1:
        stem = base

    # A last e, and a double l
    base = stem[:-1]
    if stem[-1] == "e" and measure(base) > ends_short(base):
        stem = base
    if stem.endswith("ll") and measure(stem) > 1:
        stem = stem[:-1]
    return stem


def replace_ending(stem: str, endings: Mapping[str, str]) -> str:
    """Replace the longest of `endings` that `stem` has, if enough comes before it."""
    ending = re.search(rf"({'|'.join(endings)})\Z", stem)
    if ending and measure(stem[: ending.start()]) > 0:
        stem = stem[: ending.start()] + endings[ending[0]]
    return stem


def classify_letters(word: str) -> str:
    """Return V for each vowel of `word`, and C for each consonant. y after a consonant is a V."""
    vowels_marked = re.sub("([^V])y", r"\1V", re.sub("[aeiou]", "V", word))
    return re.sub("[^V]", "C", vowels_marked)


def measure(word: str) -> int:
    """Return Porter's measure of `word`: the number of its vowel-consonant pairs."""
    return classify_letters(word).count("VC")


def ends_short(word: str) -> bool:
    """Return whether `word` ends as hop does: consonant, vowel, and a consonant but w, x or y."""
    return classify_letters(word).endswith("CVC") and word[-1] not in "wxy"
