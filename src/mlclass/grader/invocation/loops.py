"""Locate the loop that keeps a call from returning.

A timeout interrupts whichever frame happens to be running, often a callee that terminates. So the
stack of a long call is sampled. The loop is in a frame that is on the stack in every sample of the
second half of the call, and it encloses every line at which that frame was sampled.
"""

import ast
import traceback
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from types import FrameType

from mlclass._core.execution.limits import call_periodically
from mlclass._core.execution.loader import Module

type Stack = list[tuple[FrameType, int]]  # each frame and its line, outermost first

SAMPLING_INTERVAL = 0.02  # CPU seconds; a call that terminates rarely lasts for one sample


def sample_stacks(samples: list[Stack]) -> AbstractContextManager[None]:
    """Return a context that replaces the contents of `samples` with the stack at each interval."""
    samples.clear()

    def record_stack(frame: FrameType | None) -> None:
        if frame:
            samples.append(list(traceback.walk_stack(frame))[::-1])

    return call_periodically(record_stack, SAMPLING_INTERVAL)


def locate_infinite_loop(
    final_stack: Stack, samples: Sequence[Stack], modules: Mapping[Path, Module]
) -> tuple[Path, int] | None:
    """Return the file and line of the loop in `modules` that was running at the timeout.

    `final_stack` is from the traceback, and `samples` from `sample_stacks`.
    """
    frames = [frame for frame, _ in final_stack if Path(frame.f_code.co_filename) in modules]
    # The timer also fires before the call begins, and after the timeout has unwound it.
    inside = [lines for lines in map(dict, samples) if not lines.keys().isdisjoint(frames)]
    lines_by_frame = [*inside[len(inside) // 2 :], dict(final_stack)]
    for frame in reversed(frames):
        file = Path(frame.f_code.co_filename)
        if all(frame in lines for lines in lines_by_frame):
            sampled_lines = [lines[frame] for lines in lines_by_frame if lines[frame]]
            if loop := find_enclosing_loop(modules[file].tree, sampled_lines):
                return file, loop.lineno
    return None


def find_enclosing_loop(tree: ast.AST, lines: Sequence[int]) -> ast.While | ast.For | None:
    """Return the innermost `while` in `tree` that spans `lines`, or else the innermost `for`."""
    loops = [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.While | ast.For)
        and all(node.lineno <= line <= (node.end_lineno or 0) for line in lines)
    ]
    return max(loops, key=lambda loop: (isinstance(loop, ast.While), loop.lineno), default=None)
