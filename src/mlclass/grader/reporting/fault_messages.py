"""The English for the diagnostics of localisation and repair, in the format of `messages.py`."""

FAULT_MESSAGES = {
    "patched": "It passes after a change to {line_count:lines}: {edit_kind:edit}.",
    "hint-edit": "Change `{old}` to `{new}`.",
    # The evidence for a line
    "value-departs": "`{name}` is {actual}; expected {expected}.",
    "value-unknown": "`{name}` is {actual}. It is the first value that matches nothing in the "
    "reference.",
    "scalar-value": "{entries}",
    "vector-value": "{entries} ({size} entries)",
    "array-value": "{entries} with shape {shape:shape}",
    "column-broadcast": "`{column}` has shape (m, 1) and `{vector}` has shape (m,), so they "
    "broadcast to (m, m).",
    "loop-incomplete": "The iterations that it runs are right, but the loop skips some.",
    "value-overwritten": "Each iteration overwrites `{name}`, and only the last value is used.",
    "never-assigned": "`{name}` keeps its initial value, because this block never runs.",
    "argument-written": "`{code}` writes to the caller's array.",
    # Octave habits behind a Python exception
    "habit-array-and": "`and` and `or` take one truth value each. Between arrays, write & and |, "
    "with each comparison in parentheses: (p == 1) & (y == 0).",
    "habit-block-end": "Python has no `end`: a block ends with its indentation.",
    "habit-dotted-operator": "Octave's .*, ./ and .^ are *, / and ** in NumPy.",
    "habit-first-output": "If the call returns a tuple, such as (J, grad), unpack it or take [0]: "
    "Octave assigns the first output, and Python assigns them all.",
    "habit-index-base": "The index equals the length: indices run from 0 to n - 1, where Octave's "
    "run from 1 to n.",
    "habit-lambda": "`lambda` is a keyword in Python, so it cannot be a name. Write lambda_.",
    "habit-logical-operator": "Octave's &&, || and ~= are `and`, `or` and != in Python.",
    "habit-matrix-product": "In NumPy, * is element-wise, like Octave's .* operator. If this is a "
    "matrix product, write @.",
    "habit-parentheses": "Python indexes with square brackets, from 0: Octave's theta(1) is "
    "theta[0].",
    "habit-percent-comment": "A comment starts with # in Python, where % is the remainder.",
    "habit-power": "^ is exclusive or in Python. Write ** for a power.",
    "habit-precedence": "& and | have higher precedence than a comparison in Python, unlike in "
    "Octave. Put each comparison in parentheses: (p == 1) & (y == 0).",
    "habit-range": "Octave's `for i = 1:n` is `for i in range(n):`, with i from 0.",
    "habit-shape-tuple": "NumPy takes a shape as one tuple: Octave's zeros(m, n) is "
    "np.zeros((m, n)).",
    "habit-transpose": "A quote starts a string in Python. Octave's X' is X.T.",
}
# By `Edit.kind`. These indicate the mistake, and leave the fix to --hint.
EDIT_DESCRIPTIONS = {
    "argument": "check the arguments of a call",
    "axis": "check the axis of an operation",
    "bias": "check whether the bias is excluded",
    "brackets": "check the parentheses",
    "built-in": "it calls a Python built-in instead of NumPy's function",
    "call": "a function call is missing or superfluous",
    "conditions": "each comparison of arrays needs parentheses, and & or | between them",
    "copy": "it aliases an array that it should copy",
    "division": "in Python 2, dividing two integers gives an integer",
    "flat": "a 1-D array is broadcast against a column",
    "function": "it calls the wrong function",
    "indentation": "check the indentation",
    "index": "check the indices",
    "inverse": "** -1 inverts each entry, not the matrix",
    "leftover": "it contains Octave syntax",
    "missing": "a factor or a term is missing",
    "name": "it uses a name that NumPy spells differently",
    "number": "check the numeric literals",
    "off by one": "there is an off-by-one error",
    "ones": "the column of ones is missing",
    "operator": "check the operators",
    "order": "check for row-major against column-major order",
    "order of arguments": "two arguments are swapped",
    "order of operands": "two operands are swapped",
    "outer": "an outer product is required",
    "power": "an exponent is missing",
    "return": "the return statement is missing",
    "round brackets": "it indexes with parentheses, as Octave does",
    "shape": "NumPy takes a shape as one tuple",
    "sign": "check the signs",
    "sum": "a sum is missing",
    "surplus": "a factor or a term is superfluous",
    "syntax": "check the brackets and the punctuation",
    "transpose": "check the transposes",
    "type": "an index must be an integer",
    "variable": "check which variables it uses",
}
