"""The spam filter's first steps: from an email to word indices, and from those to features."""

import itertools
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from mlclass._core.source.python_ast import list_nodes
from mlclass._course.ex6 import COURSE_VOCABULARY_SIZE, format_vocabulary
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass.ex6 import getVocabList, processEmail
from mlclass.grader.binding.recorded import get_recorded_roles
from mlclass.grader.discovery.call_sites import find_call_sites
from mlclass.grader.discovery.imports import is_nltk_missing
from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import EdgeCase, OutputValues, RoleValues, Sampling, TestCase
from mlclass.grader.model.input_adapters import (
    COURSE_ADAPTER,
    Array,
    InputAdapter,
    map_roles,
    to_column,
)
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.output_adapters import OutputAdapter, chain_adapters
from mlclass.grader.model.task import (
    Behaviour,
    Binding,
    IndexConstraint,
    Outputs,
    Parameters,
    Recognition,
    Task,
    mistake,
)
from mlclass.grader.results import ConventionCode
from mlclass.grader.tasks.conventions import get_temporary_path
from mlclass.grader.tasks.kmeans import is_result_shifted
from mlclass.grader.tasks.one_vs_all import is_offset

# The usual stemmers agree on these words, and each mistake changes the result differently.
# All are among the first COURSE_WORDS, so the whole vocabulary gives the same indices as its start.
LINES = (
    "We're <strong>winning</strong> $10 on our <i>mailing-list</i> now",
    "Click http://example.com/offer or ask sales@example.com for 25 free offers",
    "free trips, FREE hotels and $$ back",
)
WORDS = ["aa", "click", "free", "offer", "order", "spam", "visit"]  # from the first word on
ZERO_BASED = ConventionCode.ZERO_BASED_INDICES
ZERO_BASED_NOTE = define_message(
    "zero-based-words", "Its word indices start at 0; the course's start at 1."
)
DICT_VOCABULARIES = frozenset(
    {
        ConventionCode.VOCABULARY_BY_WORD,
        ConventionCode.VOCABULARY_BY_NUMBER,
        ConventionCode.VOCABULARY_AS_TEXT,
    }
)
LOOKUP_OPERATIONS = {
    "In", "NotIn", "Eq", "Is", "Try", "index", "get", "where", "isin",  # in Python
    "find", "ismember", "strcmp", "strmatch", "isequal", "==",  # in Octave
}  # fmt: skip


def sample_email(rng: Rng, size: ProblemSize) -> Arguments:
    """Return an email that starts with an empty line, since some solutions drop the headers."""
    return ("\n\n" + "\n".join(rng.permutation(LINES[: size.m])),)


def get_course_vocabulary() -> list[str]:
    """Return as many words as the course has, since most solutions hard-code that number."""
    return getVocabList()[:COURSE_VOCABULARY_SIZE]


@cache
def write_vocabulary_file() -> Path:
    """Return the path of a temporary vocab.txt."""
    (file := get_temporary_path("vocab.txt")).write_bytes(
        format_vocabulary(COURSE_VOCABULARY_SIZE).encode()
    )
    return file


def derive_vocabulary_roles(roles: RoleValues) -> RoleValues:
    return {
        "vocabList": get_course_vocabulary(),
        "n": COURSE_VOCABULARY_SIZE,
        "vocab_file": str(write_vocabulary_file()),
    }


def vary_vocabulary_type(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the vocabulary as a list, a dict, an array and a Series."""

    def make_adapter(name: str, convert: Callable[[list[str]], Any], cost: int = 1) -> InputAdapter:
        return InputAdapter(
            name, lambda roles: {"vocabList": convert(get_course_vocabulary())}, cost=cost
        )

    def to_series(words: list[str]) -> Any:
        return pd.Series(words, index=range(1, len(words) + 1))

    if "vocabList" in binding.bound_roles:
        yield [
            COURSE_ADAPTER,
            make_adapter(
                ConventionCode.VOCABULARY_BY_WORD,
                lambda words: {word: i for i, word in enumerate(words, 1)},
            ),
            make_adapter(
                ConventionCode.VOCABULARY_BY_NUMBER, lambda words: dict(enumerate(words, 1))
            ),
            make_adapter("the vocabulary as an array", np.array),
            make_adapter(
                ConventionCode.VOCABULARY_AS_TEXT,
                lambda words: {word: str(i) for i, word in enumerate(words, 1)},
                2,
            ),
            make_adapter("the vocabulary as a Series", to_series, 3),
        ]


def vary_stemmer(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the course's stemmer, if it replaces one of NLTK's that gives other stems."""
    features = binding.candidate.features
    uses_nltk = features.has_operation(r"nltk(\..*)?")
    if uses_nltk and is_nltk_missing() and not features.has_operation("MARTIN_EXTENSIONS"):
        note = define_message(
            "substitute-stemmer",
            "NLTK is not installed beside mlclass, so it was graded with the course's stemmer."
            " NLTK's gives the same stems only as PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS).",
        )
        yield [InputAdapter(note=note, cost=0)]


def is_email_template(values: Sequence[Array], features: StaticFeatures) -> bool:
    """Return whether `values` and `features` are those of the template, which lacks the lookup."""
    has_lookup = features.own_operations & LOOKUP_OPERATIONS
    return bool(values) and not values[0].size and not has_lookup


def get_index_base(binding: Binding, conventions: Collection[str]) -> str:
    """Return the index base of the words under `conventions`, the names of the adapters."""
    if "word_indices" not in binding.bound_roles and binding.task is not PROCESS_EMAIL:
        return ""  # it takes the text
    candidate = binding.candidate
    if any(is_offset(node) for site in candidate.call_sites for node in list_nodes(site.call)):
        return ""  # its caller renumbers the words
    modules = {candidate.module, *(site.module for site in candidate.call_sites)}
    takes_dict = not DICT_VOCABULARIES.isdisjoint(conventions)
    may_start_at_zero = takes_dict and any("enumerate" in find_call_sites(m) for m in modules)
    if binding.task is PROCESS_EMAIL and may_start_at_zero:
        return ""  # it returns whichever indices the dict that it is passed has
    return "0" if ZERO_BASED in conventions else "1"


def find_vocabulary_base(binding: Binding) -> str:
    """Return the first index of the dict from words to indices that a script's call used, if any.

    A function that looks words up in it returns that base, unless it or its caller adds an offset.
    """
    candidate = binding.candidate
    if any(is_offset(node) for part in candidate.reachable for node in list_nodes(part)):
        return ""
    if any(map(is_result_shifted, candidate.call_sites)):
        return ""
    passed = (
        get_recorded_roles(binding, call).get("vocabList") for call in candidate.recorded_calls
    )
    loaded = (call.values.result for call in candidate.recorded_callee_calls)
    for vocabulary in itertools.chain(passed, loaded):
        if isinstance(vocabulary, dict):
            indices = set(map(str, vocabulary.values()))
            is_numbering = len(indices) == len(vocabulary) > 1  # unlike a count of each word
            return min(indices & {"0", "1"}, default="") if is_numbering else ""
    return ""


NAME_PATTERNS = {
    "email_contents": r"(raw|file|sample)?(e?mail|text|message|msg|contents?|body|string)\w*",
    "vocab_file": r"voc\w*(file|path)\w*",
    "vocabList": r"voc\w*|(word)?(dict|list)\w*|words",
}
PROCESS_EMAIL = Task(
    ("ex6/processEmail",),
    recognition=Recognition(
        synonyms=r"e?mail(2|to)(vocab|word)?ind\w*",
        family=r"process\w*mail|mail\w*process|(word|vocab)ind(ices|exes)",
        required_operations=r"sub|regexprep|stem|porterStemmer",
    ),
    sampling=Sampling(
        problem_sizes=(ProblemSize(m=1), ProblemSize(m=3)),
        sampler=sample_email,
        derive_roles=derive_vocabulary_roles,
    ),
    parameters=Parameters(
        name_patterns=NAME_PATTERNS,
        data_files={"vocab.txt": write_vocabulary_file},
        dimensions=[vary_vocabulary_type, vary_stemmer],
    ),
    outputs=Outputs(
        is_template=is_email_template,
        labels={"word_indices": "word indices"},
        adapters={
            "word_indices": [
                OutputAdapter(lambda actual, *_: actual + 1, ZERO_BASED_NOTE, ZERO_BASED)
            ]
        },
    ),
    behaviour=Behaviour(
        edge_cases=[
            EdgeCase(
                lambda case: case.replace(email_contents="\n\nuse this technology any day"),
                define_message(
                    "other-stemmer",
                    'Its stemmer is not the course\'s, so it misses words: "day" must give "dai", '
                    'and "use" "us". In NLTK, pass PorterStemmer(PorterStemmer.MARTIN_EXTENSIONS).',
                ),
            ),
            EdgeCase(
                lambda case: case.replace(email_contents="\n\nfor me\tnow or fr~ee"),
                define_message(
                    "extra-delimiters",
                    "It splits words at tabs or at ~, where the course only deletes them.",
                ),
            ),
        ],
        get_index_base=get_index_base,
        find_recorded_index_base=find_vocabulary_base,
    ),
)

# A pattern and its replacement, with which the port reproduces a mistake
type Substitution = tuple[str, str]
JOINER = "~"  # splits nothing, and is then deleted


def process_with_substitutions(
    case: TestCase, substitutions: Sequence[Substitution]
) -> OutputValues:
    """Return the output for the email of `case`, after `substitutions`."""
    text = case.email_contents
    for pattern, replacement in substitutions:
        text = re.sub(pattern, replacement, text)
    return set_first_output(case, processEmail(text))


PADDING_MISTAKE = 'the replacements add spaces, so that $10 is "dollar number"'
# These often come together, so each combination is a separate mistake.
SPLITTING_MISTAKES: dict[str, Substitution] = {
    "a line break does not split words": ("\n", JOINER),
    "an apostrophe does not split words": ("'", JOINER),
    "a hyphen does not split words": ("-", JOINER),
    PADDING_MISTAKE: (r"\$(?=\d)", "$ "),
}
SPLITTING_COMBINATIONS = {
    ", and ".join(descriptions): [SPLITTING_MISTAKES[text] for text in descriptions]
    for count in range(len(SPLITTING_MISTAKES))
    for descriptions in itertools.combinations(SPLITTING_MISTAKES, count + 1)
    if descriptions != (PADDING_MISTAKE,)  # which alone is no fault of the line that splits
}
SPLITTING_HINT = (
    "Add no spaces with number or dollar. Split at spaces, \\n, \\r and punctuation,"
    " including ' and -. In a character class, - must come last."
)


@mistake(
    PROCESS_EMAIL,
    id="wrong_splits",
    hint=SPLITTING_HINT,
    variants={PADDING_MISTAKE: [SPLITTING_MISTAKES[PADDING_MISTAKE]]},
)
@mistake(
    PROCESS_EMAIL,
    id="wrong_splits",
    hint=SPLITTING_HINT,
    variants=SPLITTING_COMBINATIONS,
    faulty_names=r"(str)?split|findall|strtok|\w*tokenize",
)
def simulate_wrong_splits(case: TestCase, substitutions: Sequence[Substitution]) -> OutputValues:
    """Here {variant}."""
    return process_with_substitutions(case, substitutions)


WRONG_RULES = {
    "HTML tags are not removed": ("[<>]", " "),
    "Everything from a line's first < to its last > is removed": ("<.*>", " "),
    'Each digit becomes "number", not each run of digits': (r"\d", "number"),
    'Digits are dropped, where they should become "number"': (r"\d", ""),
    'A link does not become "httpaddr"': ("://", " "),
    'An address does not become "emailaddr"': ("@", " "),
    'Each $ becomes "dollar", not each run of them': (r"\$", "dollar"),
    '$ does not become "dollar": in a pattern, it needs a backslash': (r"\$", " "),
}


@mistake(
    PROCESS_EMAIL,
    id="wrong_rule",
    hint="The rules, in order, are in: mlclass show processEmail",
    variants=WRONG_RULES,
)
def simulate_wrong_rule(case: TestCase, substitution: Substitution) -> OutputValues:
    """{variant}."""
    return process_with_substitutions(case, [substitution])


@mistake(
    PROCESS_EMAIL,
    id="repeats_dropped",
    hint="Add an index to the list for every word, in the order of the email.",
)
def simulate_repeats_dropped(case: TestCase) -> OutputValues:
    """Each word is listed only once, though it may occur again."""
    expected = case.expected["word_indices"]
    return set_first_output(case, (np.unique(expected), np.array(list(dict.fromkeys(expected)))))


def sample_word_indices(rng: Rng, size: ProblemSize) -> Arguments:
    """Return indices with a repeat. Only the last case has the first and the last word.

    They are a list, so that they are never passed as a row, over which a loop would iterate once.
    """
    words = [*WORDS, get_course_vocabulary()[-1]]
    words = [*words[size.n : len(words) - size.n], "free"]
    return (rng.permutation([getVocabList().index(word) + 1 for word in words]).tolist(),)


def derive_email_text(roles: RoleValues) -> RoleValues:
    """Return an email with the words of `roles`, for a function that takes the text."""
    words = getVocabList()
    return {"email_contents": " ".join(words[int(i) - 1] for i in roles["word_indices"])}


def vary_word_indices(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the index base of the word indices, and their container."""
    zero_based = InputAdapter(
        ZERO_BASED, map_roles(lambda i: i - 1, "word_indices"), note=ZERO_BASED_NOTE
    )
    as_list = InputAdapter(convert_roles=map_roles(np.ndarray.tolist, "word_indices"))
    as_column = InputAdapter("word_indices as a column", map_roles(to_column, "word_indices"))
    if "word_indices" in binding.bound_roles:
        calls = (get_recorded_roles(binding, call) for call in binding.candidate.recorded_calls)
        receives_lists = any(isinstance(roles.get("word_indices"), list) for roles in calls)
        yield [COURSE_ADAPTER, zero_based]
        yield [as_list] if receives_lists else [COURSE_ADAPTER, as_list, as_column]


def truncate_to_course_vocabulary(actual: Array, *_: Any) -> Array | None:
    """Return the course's features from `actual`, if it has one for every bundled word."""
    has_extra_words = (
        len(actual) == len(getVocabList()) and not actual[COURSE_VOCABULARY_SIZE:].any()
    )
    return actual[:COURSE_VOCABULARY_SIZE] if has_extra_words else None


FULL_VOCABULARY = OutputAdapter(truncate_to_course_vocabulary)
UNUSED_FIRST_FEATURE = OutputAdapter(
    lambda actual, *_: None if actual[0] else actual[1:],
    define_message(
        "unused-first-feature", "It has one feature more than the data, and the first is unused."
    ),
    "1900 features",
)
EMAIL_FEATURES = Task(
    ("ex6/emailFeatures",),
    recognition=Recognition(
        synonyms=r"e?mail(2|to)feature\w*",
        family=r"mail\w*feat|feat\w*(mail|vec)|extractfeat",
        required_operations=r"zeros|In|isin|ismember",
    ),
    sampling=Sampling(
        problem_sizes=(ProblemSize(n=2), ProblemSize(n=0)),
        sampler=sample_word_indices,
        keywords={"n": "n"},
        derive_roles=lambda roles: derive_vocabulary_roles(roles) | derive_email_text(roles),
    ),
    parameters=Parameters(
        name_patterns={
            "word_indices": r"(word|vocab|email)?(ind\w*|idxs?|ids)(list)?",
            "n": r"n|(n|num)(of)?(words|features)|(vocab|dict)\w*(size|len\w*)|size",
            **NAME_PATTERNS,
        },
        substitutes={"word_indices": [("email_contents",)]},
        integer_roles=("word_indices",),
        data_files=PROCESS_EMAIL.parameters.data_files,
        dimensions=[vary_vocabulary_type, vary_word_indices],
    ),
    outputs=Outputs(
        labels={"x": "feature vector"},
        adapters={
            "x": [
                FULL_VOCABULARY,
                UNUSED_FIRST_FEATURE,
                chain_adapters(UNUSED_FIRST_FEATURE, FULL_VOCABULARY),
            ]
        },
    ),
    behaviour=Behaviour(
        get_index_base=get_index_base,
        index_constraint=IndexConstraint(
            PROCESS_EMAIL,
            "index_mismatch",
            define_message(
                "index-mismatch",
                "It takes indices from {base}, but {other} returns indices from {other_base}, so "
                "each word sets an adjacent feature.",
            ),
            define_message(
                "hint-word-index-base",
                "Use one index base in both. The course's is 1, so word i is x[i - 1].",
            ),
        ),
    ),
)


@mistake(EMAIL_FEATURES, id="words_counted", hint="Set the entry to 1; do not add 1 to it.")
def simulate_words_counted(case: TestCase) -> OutputValues:
    """It counts how often each word occurs, where a feature says only whether it does."""
    return set_first_output(case, np.bincount(np.subtract(case.word_indices, 1), minlength=case.n))


@mistake(
    EMAIL_FEATURES,
    id="positions_for_indices",
    hint="The entry to set is the one that word_indices names.",
)
def simulate_positions_for_indices(case: TestCase) -> OutputValues:
    """It sets the first few features, one for each word, whichever words they are."""
    return set_first_output(case, 1.0 * (np.arange(case.n) < len(case.word_indices)))
