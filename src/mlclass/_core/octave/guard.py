"""Wrappers that deny .m code the network, other processes, and writes outside its directories.

They prevent accidents; they are not a security sandbox. Most of Octave's library needs no wrapper:
delete, dlmwrite, unix and the like call the wrapped functions. m_files/mlclass_guard.m applies
the rules.
"""

import re
from pathlib import Path

FUNCTIONS_BY_RULE = {
    # The rule says which arguments name the paths that the function modifies.
    "first": "__magick_write__ mkfifo mkstemp rmdir unlink",
    "all": "link movefile rename symlink",
    "last": "copyfile history",
    "mkdir": "__mkdir__",
    "diary": "diary",
    "fopen": "fopen",
    "save": "save",
    "cd": "cd chdir",
    # Always denied. The rule is the Reason.
    "files": "audiowrite bzip2 gzip",
    "network": "__ftp_open__ __restful_service__ urlread urlwrite",
    "programs": """
        __open_with_system_app__ edit_history exec fork javaMethod javaObject kill popen popen2
        system
    """,
    # These could remove the wrappers from the load path.
    "path": "path rmpath",
}
RULES = {name: rule for rule, names in FUNCTIONS_BY_RULE.items() for name in names.split()}

# builtin() bypasses every wrapper, and cannot be wrapped because the wrappers use it. The copies
# that Octave runs call this function instead, unless they name a function that has no rule.
BUILTIN_REDIRECT = "bu1ltin"  # the same length, so that column numbers are preserved
_GUARDED_NAMES = "|".join([*RULES, "builtin"])
# Matched on bytes, not tokens: `eval` and `feval` can take the name from inside a string.
_BUILTIN_USE = re.compile(
    rf"""\bbuiltin\b(?!\s*\(\s*["'](?!(?:{_GUARDED_NAMES})\b)\w+["'])""".encode()
)


def write_guard(directory: Path, writable: list[Path]) -> None:
    """Create `directory` with the wrappers, the rules and the list of `writable` directories."""
    directory.mkdir()
    rules = " ".join(f"{name} {rule}" for name, rule in RULES.items())
    (directory / "rules.txt").write_text(rules)
    (directory / "writable.txt").write_bytes(b"\n".join(map(bytes, writable)))
    for name in [*RULES, BUILTIN_REDIRECT]:
        wrapped_name = "builtin" if name == BUILTIN_REDIRECT else name
        (directory / f"{name}.m").write_text(
            f"function varargout = {name}(varargin)\n"
            f"  [varargout, statement] = mlclass_guard('{wrapped_name}', varargin, nargout);\n"
            "  if statement, evalin('caller', statement); end\n"
            "end\n"
        )


def redirect_builtin(source: bytes) -> bytes:
    """Return `source`, the contents of a .m file, with builtin() redirected through the guard."""
    return _BUILTIN_USE.sub(BUILTIN_REDIRECT.encode(), source)
