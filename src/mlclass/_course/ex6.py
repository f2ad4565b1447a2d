"""Exercise 6: support vector machines, and a spam filter."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from mlclass._course import samples
from mlclass._course.driver import Driver, Published
from mlclass._course.samples import Arguments, BilingualFunction, ProblemSize, Rng
from mlclass._course.spec import BenchmarkSpec, FunctionSpec
from mlclass.common.datasets import BUNDLED, DATASETS, load_dataset
from mlclass.common.validation import Array
from mlclass.ex6 import gaussianKernel, getVocabList, linearKernel

Function = partial(FunctionSpec, "ex6")
ExtraFunction = partial(Function, origin="extra")

# Each language stops within svmTrain's tol of the optimum, by a path that depends on rounding.
TIGHT_TOL, TIGHT_RTOL = 1e-10, 1e-7  # a tol, and how closely the models then agree
DEFAULT_TOL_RTOL = 1e-3  # and how closely at the default tol
SIMPLIFIED_SMO_RTOL = 0.02  # how far the course's own svmTrain may leave the dual objective short

GRID_VALUES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0)  # of C, and of sigma
COURSE_VOCABULARY_SIZE = (
    1899  # in the course's vocabulary: solutions fix this number. The bundled one is longer.
)
SPAM, DATA3 = ProblemSize(m=4000, n=1916), ProblemSize(m=211, m_val=200)
FIXED_SIZE = BenchmarkSpec(scaled_dimension="")
LINEAR = BilingualFunction(linearKernel, "@linearKernel")
KERNELS = (
    LINEAR,
    BilingualFunction(partial(gaussianKernel, sigma=0.9), "@(x1, x2) gaussianKernel(x1, x2, 0.9)"),
    BilingualFunction(lambda x1, x2: (1 + x1 @ x2 / 4) ** 2, "@(x1, x2) (1 + x1' * x2 / 4) ^ 2"),
)

# Every rule of processEmail, and every step of the stemmer, has something to act on here.
PHRASES = (
    *("<b>Free</b>", "<a href='x'>click</a>here", "3 < 4 or 5 > 2", "$10", "$$ 45.90", "2nd"),
    *("http://example.com/a?b=1", "(https://example.com)", "<sales@example.com>", "at@"),
    *("me@example.com,", "we're", "e-mail", "the\tbest", "fr~ee", "so|ft^wa`re", "day", "use"),
    *("possibly", "technology", "is", "as", "WORLD", "aa", "business", "companies", "agreed"),
    *("running", "hoping", "filled", "organizations", "effectiveness", "national", "useful"),
    *("electrical", "development", "adoption", "controlling", "naïve", "unheard"),
)
SEPARATORS = [*"!\"#%&'()*+,-./:;=?[]_{}", "\r\n", *["\n"] * 6, *[" "] * 30]


def format_vocabulary(n: int) -> str:
    """A vocab.txt of the first n words, for code that counts on that length."""
    return "".join(f"{i}\t{word}\n" for i, word in enumerate(getVocabList()[:n], 1))


def sample_two_examples(rng: Rng, s: ProblemSize) -> Arguments:
    return tuple(samples.sample_features(rng, replace(s, m=2)))


def sample_two_classes(rng: Rng, s: ProblemSize) -> tuple[Array, Array]:
    """Classes that overlap, so that some alphas reach C and some do not."""
    y = samples.sample_classes(rng, s) % 2
    return samples.sample_features(rng, s) + y[:, None], y


def sample_kernel_problem(rng: Rng, s: ProblemSize) -> Arguments:
    return (
        *sample_two_classes(rng, s),
        rng.choice([0.05, 1, 4]),
        KERNELS[rng.integers(3)],
        TIGHT_TOL,
    )


def sample_model(rng: Rng, s: ProblemSize, kernel: BilingualFunction = LINEAR) -> Arguments:
    """A model that was never trained, with b large enough to matter, and examples to classify."""
    X, y = samples.sample_features(rng, replace(s, m=s.m_val)), (-1.0) ** np.arange(s.m_val)
    alphas, b = rng.uniform(0.5, 1, s.m_val), rng.uniform(0.1, 0.4)
    fields = {"X": X, "y": y, "alphas": alphas, "b": b, "w": X.T @ (alphas * y)}
    return fields | {"kernelFunction": kernel}, samples.sample_features(rng, s)


def sample_waves(rng: Rng, s: ProblemSize) -> Arguments:
    """Like the course's third data set, to a random scale, which moves the best sigma."""
    X = rng.uniform(-0.5, 0.5, (s.m + s.m_val, 2))
    y = 1.0 * (X[:, 1] + 0.6 * X[:, 0] - 0.13 * np.sin(13 * X[:, 0]) > rng.normal(0, 0.06, len(X)))
    X *= 1 if s.m >= DATA3.m else rng.choice([0.3, 3, 30])
    return X[: s.m], y[: s.m], X[s.m :], y[s.m :]


def sample_email(rng: Rng, s: ProblemSize) -> Arguments:
    parts = zip(rng.choice(PHRASES, s.m), rng.choice(SEPARATORS, s.m), strict=True)
    return ("".join(phrase + gap for phrase, gap in parts),)


def sample_word(rng: Rng, s: ProblemSize) -> Arguments:
    endings = ["s", "ed", "ing", "ly", "ation", "ational", "iveness", "ibly", "ology", "ement", "e"]
    return (str(rng.choice(getVocabList()) + rng.choice(endings)),)


def sample_word_indices(rng: Rng, s: ProblemSize) -> Arguments:
    """With repeats, and often the first or the last word that a solution has room for."""
    return (
        rng.choice(
            [1.0, COURSE_VOCABULARY_SIZE, *rng.integers(2, COURSE_VOCABULARY_SIZE, s.m)], s.m
        ),
    )


def sample_spam(rng: Rng, s: ProblemSize) -> Arguments:
    """The bundled emails. Any more each take half their features from two of the same class."""
    data = load_dataset("spamTrain.mat")
    X, y = np.resize(data["X"], (s.m, s.n)), np.resize(data["y"], s.m)
    for i in range(SPAM.m, s.m):
        other = rng.choice(np.flatnonzero(data["y"] == y[i]))
        np.copyto(X[i], X[other], where=rng.random(s.n) < 0.5)
    return X, y, 0.1, LINEAR


def compute_dual_objective(model: Any) -> float:
    """W of a linear model. Unlike the alphas, it has one value at the optimum."""
    return np.sum(model["alphas"]) - np.sum(model["w"] ** 2) / 2


def summarise_model(model: Any) -> Array:
    """The values that are unique at the optimum, even where several sets of alphas reach it."""
    return np.append(model["w"], [np.sum(model["alphas"]), np.sum(model["b"])])


FUNCTIONS = [
    Function(
        "gaussianKernel",
        "sim",
        lambda rng, s: (*sample_two_examples(rng, s), rng.uniform(1.2, 3)),
        points={"Gaussian kernel": 25},
        bench=BenchmarkSpec(ProblemSize(n=3), scaled_dimension="n"),
    ),
    Function(
        "linearKernel",
        "sim",
        sample_two_examples,
        origin="supplied",
        bench=BenchmarkSpec(ProblemSize(n=SPAM.n), scaled_dimension="n"),
    ),
    Function(
        "svmTrain",
        "model",
        lambda rng, s: (*sample_two_classes(rng, s), 0.3, LINEAR, 1e-5, 100),
        rtol=SIMPLIFIED_SMO_RTOL,
        case_count=4,
        restrict_size=samples.restrict_to_convergent,
        summarise=compute_dual_objective,
        origin="supplied",
        bench=BenchmarkSpec(
            SPAM, sample=sample_spam, headline={"4,000 emails": SPAM}, max_scale=10, quadratic=True
        ),
    ),
    Function(
        "svmPredict",
        "pred",
        sample_model,
        rtol=0,
        case_count=40,
        origin="supplied",
        bench=BenchmarkSpec(
            ProblemSize(m=863, m_val=185), sample=lambda rng, s: sample_model(rng, s, KERNELS[1])
        ),
    ),
    Function(
        "dataset3Params",
        "C sigma",
        sample_waves,
        rtol=0,
        case_count=3,
        restrict_size=lambda s: ProblemSize(m=s.m + 10, m_val=60),
        points={"C and sigma": 25},
        dependencies=("ex6/gaussianKernel", "ex6/svmTrain", "ex6/svmPredict"),
        # Any other gaussianKernel is called once per pair, which would approach the time limit.
        trusted_helpers=("svmTrain", "svmPredict", "kernel_matrix", "gaussianKernel"),
        bench=BenchmarkSpec(DATA3, headline={"211 examples": DATA3}, max_scale=10, quadratic=True),
    ),
    Function(
        "porterStemmer",
        "stem",
        sample_word,
        rtol=0,
        case_count=100,
        origin="supplied",
        bench=FIXED_SIZE,
    ),
    Function(
        "getVocabList",
        "vocabList",
        lambda rng, s: (),
        rtol=0,
        case_count=1,
        origin="supplied",
        vocabulary_overrides=lambda words: {"port": words.copy},
        bench=FIXED_SIZE,
    ),
    Function(
        "readFile",
        "file_contents",
        lambda rng, s: (str(BUNDLED / DATASETS["emailSample1.txt"].bundled),),
        rtol=0,
        case_count=1,
        origin="supplied",
        bench=FIXED_SIZE,
    ),
    Function(
        "processEmail",
        "word_indices",
        sample_email,
        rtol=0,
        case_count=20,
        points={"word indices": 25},
        dependencies=("ex6/getVocabList", "ex6/porterStemmer"),
        trusted_helpers=("getVocabList", "porterStemmer"),
        vocabulary_overrides=lambda words: {"fixed_keywords": {"vocabList": words}},
        bench=BenchmarkSpec(ProblemSize(m=60)),
    ),
    Function(
        "emailFeatures",
        "x",
        sample_word_indices,
        points={"email features": 25},
        dependencies=("ex6/getVocabList",),
        trusted_helpers=("getVocabList",),
        vocabulary_overrides=lambda words: {"fixed_keywords": {"n": len(words)}},
        bench=BenchmarkSpec(ProblemSize(m=53)),
    ),
    ExtraFunction(
        "svmTrain",
        "model",
        sample_kernel_problem,
        rtol=TIGHT_RTOL,
        case_count=18,
        summarise=summarise_model,
        variant="any kernel",
        bench=None,
    ),
    ExtraFunction(
        "svmPredict",
        "pred",
        lambda rng, s: sample_model(rng, s, KERNELS[rng.integers(1, 3)]),
        rtol=0,
        case_count=18,
        variant="any kernel",
        bench=None,
    ),
    ExtraFunction(
        "processEmail",
        "word_indices",
        lambda rng, s: (*sample_email(rng, s), rng.permutation(getVocabList())[:1500].tolist()),
        rtol=0,
        case_count=2,
        keywords="vocabList",
        variant="vocabList",
        bench=None,
    ),
    ExtraFunction(
        "emailFeatures",
        "x",
        lambda rng, s: (samples.sample_classes(rng, s), s.labels + s.n),
        keywords="n",
        variant="n",
        bench=None,
    ),
]

DRIVERS = [
    Driver(
        "ex6",
        published={"kernel": Published("0.324652", file_count=0)},
        tolerances={"line_1": TIGHT_RTOL, "line_100": TIGHT_RTOL},
    ),
    Driver(
        "ex6_spam",
        published={
            "word_indices": Published("86 916 794", file_count=2),
            "feature_count": Published("1899", file_count=1),
            "features_set": Published("45", file_count=2),
            "accuracy_train": Published("99.8", file_count=3),
            "accuracy_test": Published("98.5", atol=0.5, file_count=4),
            "heaviest": Published("1191 298 1398 739 1796 156 477", file_count=3),
        },
        tolerances={"weights": DEFAULT_TOL_RTOL},
    ),
]
