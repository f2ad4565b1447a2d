"""The convention of the 2022 course: theta as w and b, and X without the column of ones."""

import ast
import re
from collections.abc import Iterator

import numpy as np

from mlclass.grader.discovery.static_features import StaticFeatures
from mlclass.grader.model.cases import RoleValues, TestCase
from mlclass.grader.model.input_adapters import (
    COURSE_ADAPTER,
    Array,
    Defect,
    InputAdapter,
    ResultConverter,
    map_roles,
)
from mlclass.grader.model.messages import define_message
from mlclass.grader.model.task import Binding
from mlclass.grader.results import ConventionCode

DROP_ONES = map_roles(lambda X: X[:, 1:], "X", "Xval")
NOTE = define_message(
    "separate-intercept",
    "It takes w and b, as the 2022 course does; the Octave course's theta is b, then w.",
)
# The index of b among the returned values, minus that of w. The 2022 labs have both orders.
W_FIRST, B_FIRST = 1, -1
# Matches w, b_final, dj_dw and tmp_dj_db, and captures the letter
UNPACKED_NAME = re.compile(r"(?:^|_)d?([wb])(?:_|$)")


def split_intercept(roles: RoleValues) -> RoleValues:
    """Return the theta of `roles` as w and b."""
    return {"w": roles["theta"][1:], "b": float(roles["theta"][0])}


def takes_intercept(features: StaticFeatures) -> bool:
    """Return whether the function with `features` has a parameter such as b or b_in."""
    return any(re.fullmatch(r"b(_\w+)?|bias", name) for name in features.parameters)


def make_intercept_joiner(offset: int) -> ResultConverter:
    """Return a converter that joins a returned w, and the b at `offset` from it, into theta.

    If they are returned in the other order it gives no values, so that b is never taken for a cost.
    """

    def join_intercept(values: list[Array], case: TestCase) -> list[Array]:
        shapes, pair = [value.shape for value in values], [np.squeeze(case.w).shape, ()][::offset]
        neighbours = [shapes[index : index + 2] for index in range(len(shapes))]
        if pair not in neighbours:
            return [] if pair[::-1] in neighbours else values
        first = neighbours.index(pair)
        w, b = values[first : first + 2][::offset]
        return [*values[:first], np.append(b, w), *values[first + 2 :]]

    return join_intercept


def find_unpacked_offsets(binding: Binding) -> set[int]:
    """Return the offset of b from w in each statement that unpacks the result of `binding`."""
    offsets = set()
    for site in binding.candidate.call_sites:
        match site.ancestors[0]:
            case ast.Assign([ast.Tuple(targets)]):
                matches = (UNPACKED_NAME.search(getattr(node, "id", "")) for node in targets)
                letters = [match and match[1] for match in matches]
                if "w" in letters and "b" in letters:
                    offsets.add(letters.index("b") - letters.index("w"))
    return offsets


def build_order_defect(offset: int) -> Defect:
    """Return the defect of returning b at `offset` from w, against every caller's order."""
    first, second = ("w", "b") if offset == W_FIRST else ("b", "w")
    cause = define_message(
        "outputs-swapped",
        "It returns the value for {first} before that for {second}, but its callers unpack them"
        " in the other order.",
        first=first,
        second=second,
    )
    hint = define_message("hint-swap-outputs", "Return the value for {name} first.", name=second)
    return Defect("outputs_swapped", cause, hint)


def vary_intercept(binding: Binding) -> Iterator[list[InputAdapter]]:
    """Yield the intercept as a separate argument or output, and the order of the outputs."""
    name = ConventionCode.SEPARATE_INTERCEPT

    def to_single_feature(roles: RoleValues) -> RoleValues:
        return {"X": roles["X"][:, 1], "w": float(roles["w"][0])}

    if "b" in binding.bound_roles:
        note = None if binding.candidate.features.is_lab else NOTE
        yield [
            InputAdapter(name, DROP_ONES, note=note, cost=0),
            InputAdapter(name, to_single_feature, note=note, settings=(("n", 1),)),
        ]
        if {"theta", "grad"} & set(binding.task.output_names):
            unpacked = find_unpacked_offsets(binding)
            yield [
                InputAdapter(
                    convert_results=make_intercept_joiner(offset),
                    defect=build_order_defect(offset) if unpacked == {-offset} else None,
                    cost=int(unpacked == {-offset}),
                )
                for offset in (W_FIRST, B_FIRST)
            ]
    elif "theta" in binding.task.output_names and "theta" not in binding.bound_roles:
        yield [
            COURSE_ADAPTER,
            *(
                InputAdapter(name, DROP_ONES, make_intercept_joiner(offset), NOTE, cost=2)
                for offset in (W_FIRST, B_FIRST)
            ),
        ]
