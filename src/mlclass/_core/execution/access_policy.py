"""Permanently deny this process the network, other processes, and writes outside one directory.

An audit hook enforces the policy on every platform. On Linux, Landlock also enforces the rule on
writes for compiled code, which raises no audit events.
"""

import ctypes
import os
import struct
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from functools import cache
from pathlib import Path
from typing import Any
lazy from urllib.parse import unquote, urlsplit

from mlclass._core.execution.termination import AccessDeniedError, Reason

# Prefixes of the names of audit events.
NETWORK_EVENTS = (
    "socket.connect", "socket.bind", "socket.send", "socket.getaddrinfo", "socket.gethostby",
    "socket.getnameinfo",
)  # fmt: skip
PROCESS_EVENTS = (
    "subprocess.Popen", "os.system", "os.exec", "os.spawn", "os.posix_spawn", "os.fork", "os.kill",
    "os.startfile", "webbrowser.open", "_winapi.CreateProcess", "_posixsubprocess.fork_exec",
)  # fmt: skip
# For each audit event, the number of its leading arguments that are paths which it modifies.
MODIFIED_PATH_COUNTS = {
    **dict.fromkeys(["os.link", "os.rename", "os.symlink", "_winapi.CreateJunction"], 2),
    **dict.fromkeys(["os.chflags", "os.chmod", "os.chown", "os.setxattr", "os.removexattr"], 1),
    **dict.fromkeys(["os.mkdir", "os.remove", "os.rmdir", "os.truncate", "os.utime"], 1),
    "shutil.rmtree": 1,
}
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC

# From landlock(7) and prctl(2). The numbers are the same on every architecture.
SYS_CREATE_RULESET, SYS_ADD_RULE, SYS_RESTRICT_SELF = 444, 445, 446
CREATE_RULESET_VERSION = RULE_PATH_BENEATH = 1
PR_SET_NO_NEW_PRIVS = 38
READ_AND_EXECUTE_RIGHTS = 0b1101


def install_access_policy(writable_directory: Path) -> None:
    """Deny writes outside `writable_directory`. Call it before starting any thread."""

    def audit(event: str, arguments: tuple[Any, ...]) -> None:
        if not _is_restricted(event):
            return
        if event.startswith(NETWORK_EVENTS):
            raise AccessDeniedError(Reason.NETWORK, "checked code may not use the network")
        if event.startswith(PROCESS_EVENTS):
            raise AccessDeniedError(Reason.PROGRAMS, "checked code may not start or end programs")
        for name in _list_modified_paths(event, arguments):
            path = Path(name).resolve()
            removes_root = event == "os.rmdir" and path == writable_directory
            if (removes_root or not path.is_relative_to(writable_directory)) and name != os.devnull:
                raise AccessDeniedError(Reason.FILES, f"checked code may not change {name}")

    if sys.platform == "linux":
        with suppress(OSError):  # the audit hook then applies alone, as on other platforms
            apply_landlock([writable_directory, Path("/dev")], ctypes.CDLL(None, use_errno=True))
    # These open files without an audit event. Without them, shelve and dbm use a backend with one.
    sys.modules.update(dict.fromkeys(["_dbm", "_gdbm"]))  # type: ignore[arg-type]
    sys.addaudithook(audit)


@cache
def _is_restricted(event: str) -> bool:
    is_file_event = event in MODIFIED_PATH_COUNTS or event in ("open", "sqlite3.connect")
    return is_file_event or event.startswith(NETWORK_EVENTS + PROCESS_EVENTS)


def _list_modified_paths(event: str, arguments: tuple[Any, ...]) -> list[str]:
    if event == "sqlite3.connect":
        name = os.fsdecode(arguments[0])
        name = unquote(urlsplit(name).path) if name.startswith("file:") else name
        return [] if name in ("", ":memory:") else [name]
    count = MODIFIED_PATH_COUNTS.get(event, 0)
    if event == "open" and arguments[2] & WRITE_FLAGS:
        count = 1
    return [os.fsdecode(p) for p in arguments[:count] if isinstance(p, str | bytes | os.PathLike)]


def apply_landlock(writable_directories: Sequence[Path], libc: Any) -> None:
    """Have the kernel deny this process all writes outside `writable_directories`.

    Raises OSError if any call to `libc` fails. No rule is then in force: enforcing a ruleset that
    lacks one of its rules would deny the writes that the policy allows.
    """

    def check(result: int, call: str) -> int:
        if result < 0:
            code = ctypes.get_errno()
            raise OSError(code, f"{call} failed: {os.strerror(code)}")
        return result

    version = libc.syscall(SYS_CREATE_RULESET, None, 0, CREATE_RULESET_VERSION)
    check(version, "landlock_create_ruleset")
    # ABI 1 has 13 file system rights. ABI 2 and ABI 3 each add one that modifies files.
    write_rights = ((1 << min(12 + version, 15)) - 1) & ~READ_AND_EXECUTE_RIGHTS
    with ExitStack() as descriptors:
        ruleset = libc.syscall(SYS_CREATE_RULESET, struct.pack("=Q", write_rights), 8, 0)
        descriptors.callback(os.close, check(ruleset, "landlock_create_ruleset"))
        for directory in writable_directories:
            descriptor = os.open(directory, os.O_RDONLY)
            descriptors.callback(os.close, descriptor)
            rule = struct.pack("=Qi", write_rights, descriptor)
            result = libc.syscall(SYS_ADD_RULE, ruleset, RULE_PATH_BENEATH, rule, 0)
            check(result, "landlock_add_rule")
        check(libc.prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0), "prctl")
        check(libc.syscall(SYS_RESTRICT_SELF, ruleset, 0), "landlock_restrict_self")
