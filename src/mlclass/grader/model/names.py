"""The names that learners use. A name only orders the search; running the code decides."""

import re
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache

from mlclass._course.registry import COURSE_SPECS

MATCH_NOTHING = "(?!)"
COUNT_PREFIX = r"(n|nb|no|num|number|total|max)?(of)?"
VALIDATION_SET = r"(c?v|val\w*|cross\w*|dev|test)(set|data)?"

# By role, for the roles that recur through the course. A task adds its own.
NAME_PATTERNS = {
    "Xval": rf"x\w*?{VALIDATION_SET}\w*|{VALIDATION_SET}x|(poly|norm)\w*val",
    "yval": rf"y\w*?{VALIDATION_SET}|{VALIDATION_SET}y",
    "num_iters": rf"{COUNT_PREFIX}(it|itr|iter\w*|epochs?|steps|loops?|times|rounds?)(num|count)?",
    "alpha": r"al(ph|f)a\w*|α|a|lr|eta|rate|step(size)?|learn(ing)?rate",
    "lambda_": r"\w*la[mn]b?d\w*|l[am]{1,2}b?d?a?(val|par\w*|reg)?|l|ld|lbd\w*|lb|l2|λ|llama"
    r"|reg(ulari[sz]\w*|par\w*|term|rate|const\w*|factor|coef\w*|strength)?|penalty"
    r"|learn(ing)?rate|lr|alpha",
    "m": r"m|(n|num|no|number)(of)?(train\w*)?(samples|examples|rows)|(sample|train)size",
    "n": r"n|(n|num|no|number)(of)?(features|params|parameters|cols|columns)",
    "theta": r"(?!.*hist)\w*theta\w*|θ|t|th|w|(nn|all)?(weights?|params?|parameters)\w*"
    r"|betas?|coefs?",
    "X": r"x\w*|(train\w*|data|input|mapped|poly|norm\w*|new|var|mat\w*)x"
    r"|(input|feature)s?(matrix|data)?|data\w*|df|examples|samples",
    "y": r"y\w*|(train\w*|data|true|var|vec\w*)y|(label|target|output)s?|classes",
}
# A parameter named for one of these roles is never bound to another.
CORE_ROLES = frozenset({"X", "y", "Xval", "yval", "theta", "lambda_", "alpha", "num_iters"})

# The start of any word in the name of a function for input, output or driving a script
UTILITY_NAME = re.compile(
    r"\b(plot|plt|draw|display|show|visuali|print|load|read|save|submit|grader"
    r"|main\b|run$|ex ?\d|part)"
)
# In the name of a part or a variant of a course function, which may return other numbers
VARIANT_NAME = re.compile(
    r"term|penal|single|each|example|sample|hist|surface|grid|step|like|stoch|mini(?!t)|momentum"
    r"|newton|prob|minmax|range|softmax|relu|tanh|lasso|l1|hinge|abs|aver|avg|random.*curve"
    r"|curve.*rand|classifier(?!pred)|updat|optim|sqerr|rms|mse|mae|check|test|numer|approx"
)
# In the name of a derivative, but not of the numerical gradient or an activation's
GRADIENT_NAME = r"^(?!.*(sig|num|approx|desc)).*(grad|deriv|partial|^dj$|jac)"
# These bound a misspelling of a course function's name.
MIN_NAME_SIMILARITY = 0.9
MAX_LENGTH_DIFFERENCE = 2

compile_pattern = cache(re.compile)  # the catalogue has more patterns than re keeps


@cache
def normalise_name(name: str) -> str:
    """Return `name` in lower case, without underscores or a leading `my`, `self.` or `data[`."""
    return re.sub(r"^(my|the(?!ta)|self\.|\w+\[)(?=.)|[_\s\]]", "", name.lower())


COURSE_NAMES = sorted({normalise_name(spec.name) for spec in COURSE_SPECS})


@cache
def is_utility_name(name: str) -> bool:
    """Return whether the function `name` suggests input, output or a script's driver."""
    words = re.sub(r"(?<=[a-z])(?=[A-Z])|_", " ", name).lower()
    return bool(UTILITY_NAME.search(words))


@cache
def match_course_name(name: str) -> str | None:
    """Return the normalised course name that `name` is, allowing for a misspelling."""
    name = normalise_name(name)
    for match in get_close_matches(name, COURSE_NAMES, cutoff=MIN_NAME_SIMILARITY):
        is_derivative = name == f"d{match}"
        if not is_derivative and abs(len(match) - len(name)) <= MAX_LENGTH_DIFFERENCE:
            return match
    return None


def match_roles(name: str, patterns: Mapping[str, str] = NAME_PATTERNS) -> list[str]:
    """Return the roles whose `patterns` match the variable `name`, the likeliest first."""
    name = normalise_name(name)
    return [role for role, pattern in patterns.items() if compile_pattern(pattern).fullmatch(name)]


@cache
def is_unambiguous_name(name: str) -> bool:
    """Return whether the variable `name` clearly denotes one of CORE_ROLES."""
    return not CORE_ROLES.isdisjoint(match_roles(name)) and (len(name) > 1 or name in "XyY")
