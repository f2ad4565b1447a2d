"""The tokens that each token is commonly confused with."""

from mlclass._core.source.lexer import Language, Token, TokenKind, parse_number

# Space-separated alternatives, the most likely first. "_" stands for deletion.
# fmt: off
_SHARED = {
    "+": "- * /", "-": "+ * /", "+=": "-= = *=", "-=": "+= =", "*=": "/= = +=", "/=": "*= =",
    "<": "<= > >=", "<=": "< >= >", ">": ">= < <=", ">=": "> <= <", "==": "!= >= <=", "!=": "==",
    "&": "|", "|": "&", "~": "_",
    "min": "max", "max": "min", "any": "all", "all": "any", "sum": "mean", "mean": "sum std",
    "ones": "zeros eye", "zeros": "ones eye", "eye": "ones", "floor": "ceil round",
    "ceil": "floor round", "log1p": "log", "log": "exp", "log10": "log", "log2": "log",
    "exp": "log", "var": "std", "std": "var mean", "median": "mean", "sin": "cos", "cos": "sin",
    "randn": "rand", "inv": "pinv",
}
_PYTHON = _SHARED | {
    "*": "/ @ ** + -", "/": "* + -", "**": "*", "//": "* /", "%": "* /", "@": "* + -", "^": "**",
    "and": "or", "or": "and", "not": "_", "True": "False", "False": "True",
    "argmin": "argmax", "argmax": "argmin", "max": "min argmax maximum",
    "minimum": "maximum", "maximum": "minimum", "square": "sqrt abs", "sqrt": "square",
    "abs": "square", "dot": "multiply outer", "matmul": "multiply outer",
    "multiply": "dot outer divide", "outer": "dot", "divide": "multiply", "add": "subtract",
    "subtract": "add", "hstack": "vstack column_stack", "vstack": "hstack column_stack",
    "c_": "r_", "r_": "c_", "ones_like": "zeros_like", "zeros_like": "ones_like",
    '"F"': '"C"', "'F'": "'C'", '"C"': '"F"', "'C'": "'F'", ".T": "_", ".mT": "_",
}
_OCTAVE = _SHARED | {
    "*": "/ .* + - ^", "/": "* ./ \\ + -", ".*": "./ * .^ + -", "./": ".* / + -", "^": "* .^",
    ".^": ".* ^", "\\": "/ *", "&&": "||", "||": "&&", "!": "_", "~=": "==", "'": "_", ".'": "_",
    "rows": "columns", "columns": "rows", "length": "rows columns numel", "numel": "rows columns",
    "end": "end-1", "sumsq": "sum", "sum": "mean sumsq",
}
# fmt: on


def get_confusable_tokens(token: Token, language: Language) -> list[str]:
    """Return the texts that may have been meant in place of `token`, the most likely first."""
    if token.kind is TokenKind.NUMBER:
        is_integer = token.text.replace("_", "").isdigit()
        value = int(token.text.replace("_", "")) if is_integer else parse_number(token.text)
        numbers = dict.fromkeys([value + 1, value - 1, 0, 1, 2, 0.5])
        return [repr(number) for number in numbers if number != value]
    if token.kind is TokenKind.WORD:
        return []
    texts = (_OCTAVE if language is Language.OCTAVE else _PYTHON).get(token.text, "").split()
    return ["" if text == "_" else text for text in texts]
