"""The table of what user code gets in place of plotting, prompts and online submission."""

import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import reduce
from types import ModuleType
from typing import Any

lazy import numpy as np

from mlclass._core.execution import images, iteration_limits, old_calls, old_libraries
from mlclass._core.execution.termination import ExecutionStopped, Reason

# Libraries that only draw, debug or compile. They are stubbed, installed or not, except that a
# script whose plots are recorded gets the real Matplotlib (see plotting.py).
STUBBED_LIBRARIES = frozenset({
    "IPython", "bokeh", "cv2", "ipdb", "ipywidgets", "matplotlib", "mpl_toolkits", "numba",
    "pdb", "plotly", "pylab", "seaborn", "tqdm",
})  # fmt: skip
MAX_PROMPTS = 50  # a line that prompts this often displays items one by one, and the run ends
# The members of those libraries that code computes with. Matplotlib compares IPython's version.
WORKING_MEMBERS = frozendict(
    trange=range, prange=range, imread=images.read_like_matplotlib, version_info=(sys.maxsize,)
)

# Python 2's versions return lists, which code of that time concatenates and indexes.
PYTHON2_BUILTINS = frozendict(
    range=lambda *args: list(range(*args)),
    map=lambda *args: list(map(*args, strict=False)),
    zip=lambda *args: list(zip(*args, strict=False)),
    reduce=reduce,
)


def is_submission_name(name: str) -> bool:
    """Return whether a file, module or function called `name` sends work to an online grader."""
    return name.lower().startswith(("submit", "submission"))


class NoOpStub:
    """Accepts any attribute access, call, subscript or `with` block, and does nothing."""

    def __init__(self, *args: Any, **options: Any) -> None:
        pass

    def __mro_entries__(self, bases: tuple[Any, ...]) -> tuple[type, ...]:
        return (NoOpStub,)  # class Grader(submission.SubmissionBase)

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        return WORKING_MEMBERS.get(name, self)

    def __call__(self, *args: Any, **options: Any) -> Any:
        # @jit and tqdm(range(n)) must return their argument.
        is_wrapper = len(args) == 1 and (
            callable(args[0]) or isinstance(args[0], range | enumerate | list)
        )
        return args[0] if is_wrapper else self

    def __getitem__(self, index: Any) -> NoOpStub:
        return self

    def __setitem__(self, index: Any, value: Any) -> None:
        pass

    def __iter__(self) -> Iterator[NoOpStub]:
        return iter((self, self))  # fig, ax = plt.subplots()

    def __enter__(self) -> NoOpStub:
        return self

    def __exit__(self, *error: Any) -> None:
        pass


class StubModule(ModuleType):
    """A package whose every attribute is a NoOpStub."""

    __path__ = ()  # type: ignore[assignment]

    def __getattr__(self, name: str) -> Any:
        return getattr(NoOpStub(), name)


class EmptyReply(str):
    """What input() returns. Its type shows that an error is due to the missing reply."""


class InputStub:
    """Replaces input(). After `replies`, each line gets `max_replies` empty ones, then stops."""

    def __init__(self, max_replies: int, replies: Iterable[str] = ()) -> None:
        self.max_replies, self.replies = max_replies, iter(replies)
        self.reply_counts: Counter[int] = Counter()

    def __call__(self, prompt: Any = "") -> str:
        return self._get_reply(sys._getframe(1).f_lineno)

    def evaluate(self, prompt: Any = "") -> Any:
        """Replace Python 2's input(), which evaluates the reply."""
        caller = sys._getframe(1)
        reply = self._get_reply(caller.f_lineno)
        return reply and eval(reply, caller.f_globals, caller.f_locals)

    def _get_reply(self, line: int) -> str:
        if (reply := next(self.replies, None)) is not None:
            return reply
        if self.reply_counts[line] >= self.max_replies:
            frequency = "repeatedly " if self.max_replies else ""
            raise ExecutionStopped(Reason.INPUT, f"It {frequency}waits for keyboard input.")
        self.reply_counts[line] += 1
        return EmptyReply()


def is_stub(value: Any) -> bool:
    """Return whether `value` came from a stub, or is an array that holds such a value."""
    is_object_array = isinstance(value, np.ndarray) and value.dtype == object
    items = value.flat if is_object_array else [value]
    return any(isinstance(item, NoOpStub | StubModule | EmptyReply) for item in items)


def build_builtins(max_replies: int = 0, replies: Iterable[str] = ()) -> dict[str, Any]:
    """Return the names that user code gets beside Python's builtins: the stubs and the hooks."""
    return {
        **dict.fromkeys(["input", "raw_input"], InputStub(max_replies, replies)),
        **dict.fromkeys(["breakpoint", "display", "get_ipython"], NoOpStub()),
        "xrange": range,
        iteration_limits.HOOK: iteration_limits.hook,
        old_calls.HOOK: old_calls,
        old_libraries.HOOK: old_libraries,
    }
