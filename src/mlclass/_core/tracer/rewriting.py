"""The transform that passes a script's printed, logged and displayed values to the recorder."""

import ast
import bisect
from typing import TypeGuard

from mlclass._core.execution.compiler import build_hook_call, get_callee_name
from mlclass._core.source.python import PythonSource
from mlclass._core.source.python_dialects import PRINT_TARGET

HOOK = "__outputs__"  # the OutputRecorder of python_outputs.py
PRINTERS = ("print", "display", "pprint")
LOGGERS = ("stdout.write", "logging.info", "logger.info", "log.info")
# Functions that format their first argument. The value is captured before they round it.
FORMATTERS = ("str", "repr", "format", "array2string")
ROUNDERS = ("round", "around")  # the same, if they are given a number of decimals


class OutputCaptureTransform(ast.NodeTransformer):
    def __init__(self, source: PythonSource) -> None:
        self.source = source

    def visit_Module(self, node: ast.Module) -> ast.AST:
        """Find the last statement of each notebook cell."""
        starts = sorted(self.source.cell_starts)
        by_cell = {bisect.bisect(starts, s.lineno): s for s in self.source.statements if starts}
        self.displayed_positions = {
            (last.lineno, last.col_offset)
            for last in by_cell.values()
            if not self.source.lines[(last.end_lineno or 1) - 1].rstrip().endswith(";")
        }
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.stmt:
        call = node.value
        if _is_printer(call):
            node.value = _build_printer_call(call, node)
        elif isinstance(call, ast.ListComp) and _is_printer(call.elt):
            call.elt = _build_printer_call(call.elt, node)
        elif isinstance(call, ast.Call) and call.args[1:] and _is_string(call.args[0]):
            capture = build_hook_call(HOOK, "record_named_value", call, *call.args)
            call.args = [ast.Starred(capture, ast.Load())]  # log("loss", value)
        elif (node.lineno, node.col_offset) in self.displayed_positions and not _is_string(call):
            node.value = build_hook_call(HOOK, "record_cell_result", node, call)
        return node

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        """Capture Python 2's print statement, which the parser has made an assignment."""
        match node:
            case ast.Assign([ast.Name(name)], value) if name == PRINT_TARGET:
                arguments = value.elts if isinstance(value, ast.Tuple) else [value]
                call = ast.Call(ast.Name("print", ast.Load()), arguments, [])
                node.value = _build_printer_call(call, node)
        return node


def _build_printer_call(call: ast.Call, statement: ast.stmt) -> ast.Call:
    """Return the call of the hook that replaces `call`, a part of `statement`."""
    constants = (child.value for child in ast.walk(call) if isinstance(child, ast.Constant))
    label = next((text for text in constants if isinstance(text, str)), "")
    start = build_hook_call(HOOK, "count_captured", statement)
    arguments = start, label, call.func, *map(_capture_values, call.args)
    hook_call = build_hook_call(HOOK, "call_printer", statement, *arguments)
    hook_call.keywords = call.keywords
    return hook_call


def _is_printer(node: ast.expr) -> TypeGuard[ast.Call]:
    if not isinstance(node, ast.Call):
        return False
    return get_callee_name(node) in PRINTERS or ast.unparse(node.func).endswith(LOGGERS)


def _is_string_literal(node: ast.AST) -> bool:
    return isinstance(node, ast.Constant) and isinstance(node.value, str)


def _is_string(node: ast.AST) -> bool:
    return _is_string_literal(node) or isinstance(node, ast.JoinedStr)


def _is_concatenation(node: ast.BinOp) -> bool:
    """Return whether `node`, a sum, has a string among its terms."""
    return any(
        _is_string(term) or get_callee_name(term) in FORMATTERS or _has_string_operand(term)
        for term in (node.left, node.right)
    )


def _has_string_operand(node: ast.expr) -> bool:
    return isinstance(node, ast.BinOp) and _is_concatenation(node)


def _capture_values(node: ast.expr) -> ast.expr:
    """Return `node`, an argument of print, with a hook around each value that it formats."""
    match node:
        case ast.Constant():
            pass
        case ast.Starred(items):
            node.value = build_hook_call(HOOK, "capture_items", node, items)
        case ast.JoinedStr(values) | ast.Tuple(values):
            values[:] = map(_capture_values, values)
        case ast.FormattedValue():
            node.value = _capture_values(node.value)
        case ast.BinOp(left, ast.Mod()) if _is_string_literal(left):
            node.right = _capture_values(node.right)
        case ast.BinOp(left, ast.Add(), right) if _is_concatenation(node):
            node.left, node.right = _capture_values(left), _capture_values(right)
        case ast.Call(ast.Attribute(_, "format")):
            node.args = list(map(_capture_values, node.args))
            for keyword in node.keywords:
                keyword.value = _capture_values(keyword.value)
        case ast.Call(ast.Attribute(owner, "round") as method, [_]) if not _is_numpy(owner):
            method.value = _capture_values(owner)
        case ast.Call(args=[first, *_]) if _is_formatter(node):
            node.args[0] = _capture_values(first)
        case _:
            return build_hook_call(HOOK, "capture_value", node, node)
    return node


def _is_formatter(call: ast.Call) -> bool:
    name = get_callee_name(call)
    return name in FORMATTERS or (name in ROUNDERS and len(call.args) + len(call.keywords) > 1)


def _is_numpy(node: ast.expr) -> bool:
    return isinstance(node, ast.Name) and node.id in ("np", "numpy")
