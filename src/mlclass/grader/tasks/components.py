"""Principal components: finding them, projecting onto them, and recovering the data."""

from collections.abc import Callable, Iterator

import numpy as np

from mlclass._core.comparison.diagnostic import Diagnostic
from mlclass._course import samples
from mlclass._course.samples import Arguments, ProblemSize, Rng
from mlclass.ex7 import featureNormalize, pca
from mlclass.grader.model.cases import EdgeCase, OutputValues, Sampling, TestCase
from mlclass.grader.model.comparison import compute_output_error, match_entries
from mlclass.grader.model.input_adapters import COURSE_ADAPTER, Array, InputAdapter, map_roles
from mlclass.grader.model.messages import Verbatim, define_message
from mlclass.grader.model.mistakes import set_first_output
from mlclass.grader.model.names import COUNT_PREFIX
from mlclass.grader.model.output_adapters import (
    TRANSPOSED,
    OutputAdapter,
    accept_variant,
    chain_adapters,
)
from mlclass.grader.model.task import (
    DEFAULT_RTOL,
    Behaviour,
    Binding,
    Outputs,
    Parameters,
    Recognition,
    Task,
    mistake,
)
from mlclass.grader.tasks import conventions


def sample_unequal_variances(rng: Rng, size: ProblemSize) -> Arguments:
    """Return an uncentred X with rising variances, so that np.linalg.eig is unsorted."""
    return (samples.sample_features(rng, size) * np.arange(1, size.n + 1) + 1,)


def align_signs(U: Array, reference: Array) -> Array:
    """Return `U`, with the sign of each column chosen to match `reference`."""
    return U * np.where(np.sum(U * reference, axis=0) < 0, -1, 1)


def accept_either_sign(
    compute_expected: Callable[[TestCase], Array], note: Diagnostic | None = None
) -> OutputAdapter:
    """Return an adapter for a U that equals `compute_expected(case)` up to column signs."""

    def convert(U: Array, case: TestCase, expected: Array) -> Array | None:
        return (
            expected
            if compute_output_error(align_signs(U, compute_expected(case)), compute_expected(case))
            < DEFAULT_RTOL
            else None
        )

    return OutputAdapter(convert, note, is_compatible=True)


def centre_columns(X: Array) -> Array:
    return X - X.mean(axis=0)


NORMALISES_INPUT = define_message(
    "normalises-input",
    "It centres or normalises X itself; the course's function leaves that to its caller.",
)
PREPROCESSORS: list[Callable[[Array], Array]] = [
    centre_columns,
    lambda X: featureNormalize(X)[0],
    lambda X: featureNormalize(X)[0] * np.sqrt(len(X) / max(len(X) - 1, 1)),
]
VECTOR_S = OutputAdapter(
    lambda S, *_: np.diag(S) if S.ndim == 1 else None,
    define_message("vector-s", "Its S is a 1-D array; the course's is a diagonal matrix."),
    is_compatible=True,
)


def make_pca_output(
    preprocess: Callable[[Array], Array], output: int
) -> Callable[[TestCase], Array]:
    """Return a function that gives pca's output at index `output`, after `preprocess`."""
    return lambda case: pca(preprocess(case.X))[output]


U_ADAPTERS = [
    accept_either_sign(lambda case: case.expected["U"]),
    *(
        accept_either_sign(make_pca_output(preprocess, 0), NORMALISES_INPUT)
        for preprocess in PREPROCESSORS[:2]
    ),
]
S_ADAPTERS = [accept_variant(make_pca_output(preprocess, 1)) for preprocess in PREPROCESSORS]
PCA = Task(
    ("ex7/pca",),
    recognition=Recognition(
        synonyms=r"(run|do|compute|get)pca|principalcomponents?(analysis)?",
        family=r"pca|principal|eigen|svd|getusv",
        required_operations=r"svds?|eig\w*",
        extension_operations="PCA",
    ),
    sampling=Sampling(
        problem_sizes=[ProblemSize(m=6, n=3), ProblemSize(m=11, n=5)],
        sampler=sample_unequal_variances,
    ),
    parameters=Parameters(
        fixed_sizes=[conventions.fix_feature_count(2), *conventions.fix_example_counts(50)]
    ),
    outputs=Outputs(
        is_open_ended=True,
        adapters={
            "U": [*U_ADAPTERS, *(chain_adapters(TRANSPOSED, adapter) for adapter in U_ADAPTERS)],
            "S": [
                VECTOR_S,
                *S_ADAPTERS,
                *(chain_adapters(VECTOR_S, adapter) for adapter in S_ADAPTERS),
            ],
        },
    ),
)


def vary_component_format(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield U reduced to K columns, and U with a component in each row, as svd's V has."""
    if "K" not in binding.bound_roles and binding.task.match_name(binding.candidate.name):
        note = define_message("reduced-u", "It takes only the K columns of U that it needs.")
        yield [
            COURSE_ADAPTER,
            InputAdapter("U reduced", lambda roles: {"U": roles["U"][:, : roles["K"]]}, note=note),
        ]
    if any(role == "U" and name[0] not in "uU" for name, role in binding.roles.items()):
        note = define_message(
            "components-in-rows", "It takes a component in each row, not in each column."
        )
        yield [
            COURSE_ADAPTER,
            InputAdapter("U transposed", map_roles(np.transpose, "U"), note=note, cost=2),
        ]


PRODUCT_OPERATIONS = r"MatMult|dot|matmul|einsum|Mult"
PROJECTION_SIZES = [ProblemSize(m=4, n=3, labels=2), ProblemSize(m=7, n=5, labels=3)]
# Longest first. The squares' sum divides 100, so a reflection is exact at the displayed decimals.
REFLECTION_NORMALS = (1, 3, 4, 5, 7), (3, 4, 5), (1, 3), (1,)


def sample_components(rng: Rng, size: ProblemSize) -> Array:
    """Return an orthogonal U, as pca does: a reflection, with its columns rotated."""
    entries = next(entries for entries in REFLECTION_NORMALS if len(entries) <= size.n)
    normal = rng.permutation(np.pad(entries, (0, size.n - len(entries))))
    reflection = np.eye(size.n) - 2 * np.outer(normal, normal) / (normal @ normal)
    return np.roll(reflection, 1, axis=1)


def sample_projection(rng: Rng, size: ProblemSize) -> Arguments:
    """Return X, U and K."""
    K = min(size.labels, size.n)
    return samples.sample_features(rng, size), sample_components(rng, size), K


def sample_recovery(rng: Rng, size: ProblemSize) -> Arguments:
    """Return Z, U and K."""
    X, U, K = sample_projection(rng, size)
    return X[:, :K], U, K


PROJECTION_BEHAVIOUR = Behaviour(
    edge_cases=[
        EdgeCase(
            lambda case: case.replace(U=case.U + 1),
            define_message("requires-orthogonal-u", "It requires U to be orthogonal, as pca's is."),
        )
    ]
)
PROJECTION_PARAMETERS = Parameters(
    name_patterns={
        "K": rf"k|{COUNT_PREFIX}(comp\w*|dim\w*)",
        "U": r"u\w*|v[th]?|(eig\w*|principal)?(vec\w*|components)|pcs?",
        "Z": r"z\w*|\w*(proj|reduc)\w*|x|data",
    },
    optional_roles=("K",),
    dimensions=[vary_component_format],
)
PROJECT_DATA = Task(
    ("ex7/projectData",),
    recognition=Recognition(
        family=r"^(?!.*(back|inv|recov|recon|unproj)).*(project|reduce)",
        required_operations=PRODUCT_OPERATIONS,
    ),
    sampling=Sampling(problem_sizes=PROJECTION_SIZES, sampler=sample_projection),
    parameters=PROJECTION_PARAMETERS,
    outputs=Outputs(adapters={"Z": [TRANSPOSED]}),
    behaviour=PROJECTION_BEHAVIOUR,
)
RECOVER_DATA = Task(
    ("ex7/recoverData",),
    recognition=Recognition(
        family=r"recover|reconstruct|restore", required_operations=PRODUCT_OPERATIONS
    ),
    sampling=Sampling(problem_sizes=PROJECTION_SIZES, sampler=sample_recovery),
    parameters=PROJECTION_PARAMETERS,
    outputs=Outputs(adapters={"X_rec": [TRANSPOSED]}),
    behaviour=PROJECTION_BEHAVIOUR,
)

COVARIANCE_HINT = "Sigma = X.T @ X / m, and np.linalg.svd(Sigma) gives U and the diagonal of S."
WRONG_EIGENVALUES: dict[str, Callable[[Array, int], Array]] = {
    "The covariance is divided by m - 1, as np.cov's is, not by m": lambda S, m: S * m / (m - 1),
    "The covariance is not divided by m": lambda S, m: S * m,
    "S holds the singular values of X, not of its covariance": lambda S, m: np.sqrt(S * m),
}


def list_valid_results(case: TestCase) -> list[tuple[Array, Array]]:
    """Return U and S for the X of `case`, unchanged and after each preprocessor."""
    return [pca(case.X), *(pca(preprocess(case.X)) for preprocess in PREPROCESSORS)]


@mistake(PCA, id="wrong_divisor", hint=COVARIANCE_HINT, variants=WRONG_EIGENVALUES)
def simulate_wrong_divisor(
    case: TestCase, transform: Callable[[Array, int], Array]
) -> OutputValues:
    """{variant}."""
    return {"S": tuple(transform(S, case.m) for _, S in list_valid_results(case))}


@mistake(PCA, id="not_sorted", hint="np.linalg.svd sorts them, largest first; eig and eigh do not.")
def simulate_not_sorted(case: TestCase) -> OutputValues:
    """The components are not in order of decreasing variance."""

    def has_same_columns(actual: Array) -> bool:
        return any(
            match_entries(np.abs(U.T @ actual).max(axis=1), 1).all()
            for U, _ in list_valid_results(case)
        )

    def has_same_variances(actual: Array) -> bool:
        return any(
            match_entries(np.sort(np.diag(actual))[::-1], np.diag(S)).all()
            for _, S in list_valid_results(case)
        )

    return {"U": has_same_columns, "S": has_same_variances}


@mistake(PCA, id="examples_for_features", hint=COVARIANCE_HINT)
def simulate_examples_for_features(case: TestCase) -> OutputValues:
    """U is m x m: it comes from X itself or from X @ X.T, not from the covariance, X.T @ X / m."""
    return {"U": lambda actual: actual.shape == (case.m, case.m)}


@mistake(
    PCA, id="whole_matrix", hint="Normalise with featureNormalize, which works on each column."
)
def simulate_global_normalisation(case: TestCase) -> OutputValues:
    """It normalises X by one mean and one deviation for the whole matrix, not for each column."""
    U, _ = pca(case.X - case.X.mean())
    return {"U": lambda actual: compute_output_error(align_signs(actual, U), U) < DEFAULT_RTOL}


WRONG_SLICES: dict[str, Callable[[Array, int], Array]] = {
    "takes the first K rows of U, not its columns": lambda U, K: U[:K].T,
    "starts at U's second column": lambda U, K: U[:, 1 : K + 1],
    "takes the last K columns of U, not the first": lambda U, K: U[:, -K:],
}
WRONG_WIDTHS: dict[str, Callable[[Array, int], Array]] = {
    "omits U's first column: Octave's 1:K is :K here": lambda U, K: U[:, 1:K],
    "takes K - 1 columns of U": lambda U, K: U[:, : K - 1],
    "takes one column of U, not the first K": lambda U, K: U[:, K - 1],
    "uses every column of U, whatever K is": lambda U, K: U,
}


@mistake(
    PROJECT_DATA,
    id="wrong_components",
    hint=Verbatim("Z = X @ U[:, :K], which in Octave is X * U(:, 1:K)."),
    variants=WRONG_SLICES | WRONG_WIDTHS,
)
def simulate_wrong_components(
    case: TestCase, select_columns: Callable[[Array, int], Array]
) -> OutputValues:
    """It {variant}."""
    return set_first_output(case, case.X @ select_columns(case.U, case.K))


@mistake(
    RECOVER_DATA,
    id="wrong_way_back",
    hint=Verbatim("X_rec = Z @ U[:, :K].T, which in Octave is Z * U(:, 1:K)'."),
    variants=WRONG_SLICES,
)
def simulate_wrong_recovery(
    case: TestCase, select_columns: Callable[[Array, int], Array]
) -> OutputValues:
    """It {variant}."""
    return set_first_output(case, case.Z @ select_columns(case.U, case.K).T)
