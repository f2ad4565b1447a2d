"""Translate a simple anonymous function into Python, so that a port can call it at full speed.

A wrong translation cannot fail a port: a call that differs is repeated with Octave evaluating the
handle. The generated code holds only numbers, operators and prefixed identifiers.
"""

from collections.abc import Callable, Collection, Mapping
from typing import Any

import numpy as np

from mlclass._core.source.octave_expressions import Expression
from mlclass._core.source.octave_parser import parse_octave

OPERATORS = frozendict(
    {operator: operator for operator in ("+", "-", "/", "<", "<=", ">", ">=", "==", "!=")}
    | {".*": "*", "./": "/", ".^": "**", "^": "**", "~=": "!="}
)
SAME_NAMES = "abs ceil cos cosh exp floor log log10 log2 pi sign sin sinh sqrt sum tan tanh mean e"
LIBRARY = frozendict(
    {name: getattr(np, name) for name in [*SAME_NAMES.split(), "acos", "asin", "atan", "atan2"]}
    | {"norm": np.linalg.norm, "mod": np.mod, "numel": np.size}
)


class UntranslatableError(ValueError):
    """The handle uses syntax or a function that has no simple NumPy equivalent."""


def translate_handle(source: str, arrays: Collection[str], functions: Collection[str]) -> str:
    """Return the Python expression for the handle `source`. Raises UntranslatableError.

    It may capture the variables `arrays`, and call `functions`. `build_function` evaluates it.
    """
    statements = parse_octave(source).statements
    if len(statements) != 1 or len(statements[0].expressions) != 1:
        raise UntranslatableError(source)
    [root] = statements[0].expressions
    parameters = [node.text for node in root.children[:-1]]
    variables = {*arrays, *parameters}

    def translate(node: Expression, is_result: bool = False) -> str:
        match node.kind, node.text, node.children:
            case "name", name, _ if name in {*variables, *functions, *LIBRARY}:
                return f"v_{name}"
            case "number", text, _ if text.strip("0123456789.eE+-") == "":
                return repr(int(text) if text.isdigit() else float(text))
            case "parentheses", _, [inner]:
                return translate(inner, is_result)
            case "prefix", "-" | "+", [operand]:
                return f"({node.text}{translate(operand)})"
            case "postfix", "'" | ".'", [operand]:
                return f"np.transpose({translate(operand)})"
            case "binary", "*", [left, right]:
                return f"multiply({translate(left)}, {translate(right)})"
            case "binary", operator, [left, right] if operator in OPERATORS:
                return f"({translate(left)} {OPERATORS[operator]} {translate(right)})"
            case "matrix", "[", rows if len(rows) == 1 or all(len(r.children) == 1 for r in rows):
                return f"join({', '.join(translate(item) for r in rows for item in r.children)})"
            case "index", "(", [target, *subscripts] if target.text in variables:
                indices = ", ".join(f"{translate(item)} - 1" for item in subscripts)
                return f"{translate(target)}[{indices}]"
            case "index", "(", [target, *arguments]:
                call = f"{translate(target)}({', '.join(map(translate, arguments))})"
                return f"get_first({call})" if target.text in functions and not is_result else call
        raise UntranslatableError(source)

    body = translate(root.children[-1], is_result=True)
    if root.kind == "handle":
        return body
    names = (f"v_{name}" if name != "~" else f"_{k}" for k, name in enumerate(parameters))
    return f"lambda {', '.join(names)}: {body}"


def build_function(code: str, values: Mapping[str, Any], returns_first: bool) -> Callable[..., Any]:
    """Evaluate `code`, from `translate_handle`, with `values` for its variables and functions.

    With `returns_first`, the function returns only the first of several outputs.
    """
    namespace = {f"v_{name}": value for name, value in {**LIBRARY, **values}.items()}
    namespace |= {"np": np, "multiply": _multiply, "join": _join_items, "get_first": _get_first}
    function = eval(code, namespace)
    return (lambda *arguments: _get_first(function(*arguments))) if returns_first else function


def _multiply(left: Any, right: Any) -> Any:
    return left @ right if type(left) is type(right) is np.ndarray else left * right


def _join_items(*items: Any) -> np.ndarray:
    return np.hstack(items) if any(type(item) is np.ndarray for item in items) else np.array(items)


def _get_first(result: Any) -> Any:
    return result[0] if isinstance(result, tuple) else result
