"""From an email's text to its features."""

import re

import numpy as np
import pytest
from nltk.stem.porter import PorterStemmer
from scipy.io import savemat

from mlclass._course.ex6 import SPAM
from mlclass._course.registry import SPECS_BY_KEY
from mlclass._course.spec import get_reference_path
from mlclass.common.datasets import BUNDLED, load_dataset
from mlclass.common.lesson import Lesson
from mlclass.ex6 import emailFeatures, getVocabList, porterStemmer, processEmail, readFile
from mlclass.ex6.porterStemmer import DOUBLE_ENDINGS, SHORTER_ENDINGS
from mlclass.parity import assert_parity

SAMPLES = {"emailSample1": 53, "emailSample2": 194, "spamSample1": 98, "spamSample2": 22}
TEXT = "Café prices: $10 at http://example.com\r\nfor you"
WORDS = ["price", "dollarnumb", "at", "httpaddr", "for", "you"]


def extract_words(text):
    return [getVocabList()[i - 1] for i in processEmail(text)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("You're <b>FREE</b>\nto-day", "you re free to dai"),
        ("$$5 or 5$ in 2nd", "dollarnumb or in"),
        ("(me@example.com), me@ https://example.com/a,b end", "emailaddr me httpaddr end"),
        ("the\tbest fr~ee", "free"),
        ("caf\N{NO-BREAK SPACE}a@b o\N{KELVIN SIGN}", "emailaddr"),
        ("ies", ""),
        ("", ""),
    ],
)
def test_normalisation_rules(text, expected):
    assert extract_words(text) == expected.split()


@pytest.mark.octave
def test_both_languages_split_at_the_same_characters():
    cases = [(f"free{chr(code)}offer",) for code in range(1, 128)]
    m_file = SPECS_BY_KEY["ex6/processEmail"].m_file
    assert_parity(processEmail, m_file, cases, path=get_reference_path("ex6"))


@pytest.mark.octave
def test_both_languages_stem_every_kind_of_ending_alike():
    stems = "a by tr sky hop hopp fail fall fil box snow agre troubl control conflat gener"
    endings = " s ies sses e y ly ed eed ing ings ying ll ation ement ful ness ion"
    cases = [(stem + ending,) for stem in stems.split() for ending in endings.split(" ")]
    assert_parity(porterStemmer, SPECS_BY_KEY["ex6/porterStemmer"].m_file, cases)


def test_stems_equal_nltk():
    oracle = PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS)
    rng = np.random.default_rng(0)
    stems = ["".join(rng.choice(list("aeiyysllbtdnwx"), rng.integers(7))) for _ in range(60)]
    endings = "s ies sses e y ed eed ing ying ll al ance ence er ic able ible ant ement ment ent"
    endings += " sion tion ion ou ous ism ate iti ive ize ated bling ized"
    endings = ["", *endings.split(), *DOUBLE_ENDINGS, *SHORTER_ENDINGS]
    words = [stem + ending for stem in [*stems, *getVocabList()[::60], "HOP"] for ending in endings]
    assert list(map(porterStemmer, words)) == list(map(oracle.stem, words))


def test_word_counts_of_the_course_samples(course_data):
    vocabList = load_dataset("vocab.txt", course_data)
    for name, count in SAMPLES.items():
        text = load_dataset(f"{name}.txt", course_data)
        assert len(processEmail(text, vocabList=vocabList)) == count


def test_the_driver_takes_any_vocabulary_that_fits_its_features(tmp_path):
    (tmp_path / "vocab.txt").write_text("1\tfree\n2\toffer\n")
    savemat(tmp_path / "spamTrain.mat", {"X": np.eye(2), "y": [[0], [1]]})
    savemat(tmp_path / "spamTest.mat", {"Xtest": np.eye(2, 3), "ytest": [[0], [1]]})
    lesson = Lesson("ex6_spam", tmp_path)
    assert lesson.load("vocab.txt") == ["free", "offer"]
    lesson.load("spamTrain.mat")
    with pytest.raises(ValueError, match=r"has 2 words, but spamTest\.mat has 3 features"):
        lesson.load("spamTest.mat")


def test_our_samples_use_only_example_com():
    for name in SAMPLES:
        hosts = re.findall(r"(?:@|://)([\w.]*\w)", load_dataset(f"{name}.txt"))
        assert set(hosts) == {"example.com"}


def test_no_test_email_is_a_training_email():
    X = np.vstack([load_dataset("spamTrain.mat")["X"], load_dataset("spamTest.mat")["Xtest"]])
    assert X.shape[1] == len(getVocabList()) == SPAM.n
    assert len({row.tobytes() for row in X != 0}) == 5000


def test_ex6s_data_is_small():
    files = [f for pattern in ("corpus_*", "*ex6*", "*Sample*") for f in BUNDLED.glob(pattern)]
    assert sum(file.stat().st_size for file in files) < 800_000


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252", "mac-roman"])
def test_any_encoding_gives_the_same_words(tmp_path, encoding):
    (tmp_path / "mail").write_bytes(TEXT.encode(encoding))
    assert extract_words(readFile(tmp_path / "mail")) == WORDS


@pytest.mark.parametrize("noise", [b"\xa1\xbb\xa4\xb1" * 40, bytes(range(128, 256)), b"\x83"])
def test_bytes_in_no_plausible_encoding_leave_the_ascii_words(tmp_path, noise):
    (tmp_path / "mail").write_bytes(noise + b"free " + noise + b" offer")
    assert extract_words(readFile(tmp_path / "mail")) == ["free", "offer"]


def test_bytes_that_are_not_utf_8_stop_the_courses_processEmail(octave, tmp_path):
    """The course hands the text straight to regexprep."""
    (tmp_path / "replace_text.m").write_text(
        'function t = replace_text(t)\nt = regexprep(t, "a", "b");\nend'
    )
    latin = TEXT.encode("latin-1").decode(errors="surrogateescape")
    assert "UTF-8" in octave.run(tmp_path / "replace_text.m", [(latin,)], nout=1)[0].error
    m_file = SPECS_BY_KEY["ex6/processEmail"].m_file
    [reply] = octave.run(m_file, [(latin,)], nout=1, path=[m_file.parents[1] / "common"])
    assert reply.outputs[0].ravel().tolist() == processEmail(latin).tolist()
    assert extract_words(latin) == WORDS


def test_an_email_with_no_known_word_has_no_features(tmp_path):
    (tmp_path / "empty").touch()
    assert emailFeatures(processEmail(readFile(tmp_path / "empty"))).tolist() == [0] * SPAM.n


def test_a_caller_cannot_change_the_vocabulary():
    getVocabList().clear()
    assert len(getVocabList()) == SPAM.n


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: processEmail(b"free"), "email_contents is bytes, but must be text"),
        (lambda: processEmail("free", vocabList={"free": 1}), "must be a list of words"),
        (lambda: processEmail("free", vocabList="vocab.txt"), "must be a list of words"),
        (lambda: processEmail("free", vocabList=[]), "must be a list of words"),
        (lambda: porterStemmer(["free"]), "word is list, but must be text"),
        (lambda: emailFeatures([3, 0]), "holds 0, but words are numbered 1, 2, 3"),
        (lambda: emailFeatures([1.5]), "holds 1.5, but words are numbered"),
        (lambda: emailFeatures([1917]), "holds 1917, but the vocabulary has 1916 words"),
        (lambda: emailFeatures([4], n=3), "holds 4, but the vocabulary has 3 words"),
        (lambda: emailFeatures(["free"]), "word_indices holds text"),
    ],
)
def test_invalid_argument_raises_descriptive_error(call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call()
