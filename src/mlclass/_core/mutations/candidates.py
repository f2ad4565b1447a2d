"""Enumerate the candidate repairs of code that parses, each with its edit cost."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations

from mlclass._core.mutations import insertions, rearrangements, replacements
from mlclass._core.mutations.costs import CostedEdit, CostedEdits
from mlclass._core.mutations.octave_idioms import (
    replace_elementwise_products,
    translate_octave_idioms,
)
from mlclass._core.source.edit import Edit
from mlclass._core.source.outline import Outline

# These two bound the number of combined edits.
MAX_REPEATED_EDIT_COST = 2.5
MAX_PAIRED_EDITS_PER_LINE = 4
# Added for repeating an edit: less if the mistake is usually made consistently.
CONSISTENT_REPETITION_COST, REPETITION_COST = 0.5, 2.5


def generate_repairs(outline: Outline, external_names: Collection[str] = ()) -> list[CostedEdit]:
    """Return the repairs of `outline`.

    `external_names` are the functions and constants that the code may use but does not define.
    """
    edits: list[CostedEdit] = []
    if not outline.is_octave:
        edits += [(0.0, edit) for edit in translate_octave_idioms(outline)]
    edits += replacements.replace_confusable_tokens(outline)
    edits += insertions.insert_arguments(outline)
    edits += rearrangements.rearrange_lists(outline)
    edits += rearrangements.rearrange_chains(outline)
    edits += rearrangements.rearrange_statements(outline)
    edits += insertions.exclude_bias_from_square(outline)
    edits += insertions.insert_return(outline)
    for operand in outline.operands:
        edits += replacements.replace_name(outline, operand, external_names)
        edits += rearrangements.simplify_operand(outline, operand)
    edits += insertions.insert_operations(outline, external_names)
    edits += insertions.insert_terms(outline, ["1", "2", *outline.variables])
    edits += list(_combine_repeated_edits(outline.text, edits))
    return edits if outline.is_octave else [*edits, *replace_elementwise_products(outline)]


def _combine_repeated_edits(text: str, edits: list[CostedEdit]) -> CostedEdits:
    """Yield the repairs of one mistake made repeatedly: twice on a line, or throughout `text`."""
    equivalent_edits = defaultdict(list)
    for edit_cost, edit in edits:
        if edit_cost <= MAX_REPEATED_EDIT_COST:
            last = edit.replacements[-1]
            new_texts = [part.new_text.removeprefix(", ") for part in edit.replacements]
            key = edit.kind, text[last.start : last.end], *new_texts
            equivalent_edits[key].append((edit_cost, edit))
    for (kind, old_text, *_), group in equivalent_edits.items():
        edit_cost = group[0][0]
        is_consistent = (
            edit_cost < 1 or kind in ("order", "bias", "index") or old_text.startswith("[")
        )
        edit_cost += CONSISTENT_REPETITION_COST if is_consistent else REPETITION_COST
        applies_throughout = bool(old_text) or kind in ("order", "axis", "built-in")
        for subset in _select_subsets(text, [edit for _, edit in group], applies_throughout):
            yield edit_cost, Edit(kind, tuple(r for edit in subset for r in edit.replacements))


def _select_subsets(text: str, edits: list[Edit], include_all: bool) -> Iterator[Sequence[Edit]]:
    """Yield all of `edits` if `include_all`, then each pair that shares a line of `text`."""
    if include_all and len(edits) > 1:
        yield edits
    edits_by_line = defaultdict(list)
    for edit in edits:
        edits_by_line[edit.get_first_line(text)].append(edit)
    for line_edits in edits_by_line.values():
        if len(line_edits) <= MAX_PAIRED_EDITS_PER_LINE:
            yield from combinations(line_edits, 2)
