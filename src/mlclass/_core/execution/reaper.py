"""Kill the processes of workspaces, and remove their directories.

Run as a script, it does so when its standard input closes, which happens however its parent exits,
even by SIGKILL. It imports nothing until then, so that it starts in milliseconds.
"""

import sys
lazy import contextlib
lazy import json
lazy import os
lazy import shutil
lazy import subprocess
lazy import time

SIGKILL = 9
# A process that is being killed may still write to the directory or, on Windows, lock it.
REMOVAL_ATTEMPTS, RETRY_SECONDS = 40, 0.05


def kill_process_tree(pid: int) -> None:
    """Kill the process `pid`, which belongs to a Workspace, and its descendants."""
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            argv = ["taskkill", "/F", "/T", "/PID", str(pid)]
            with contextlib.suppress(OSError):
                subprocess.run(argv, capture_output=True, creationflags=subprocess.CREATE_NO_WINDOW)
            os.kill(pid, SIGKILL)
        else:
            os.killpg(pid, SIGKILL)


def remove_directory(directory: str) -> None:
    """Remove `directory` and its contents, read-only entries included."""
    for _ in range(REMOVAL_ATTEMPTS):
        shutil.rmtree(directory, ignore_errors=True)
        if not os.path.exists(directory):
            return
        for parent, subdirectories, files in os.walk(directory):
            for path in (os.path.join(parent, name) for name in subdirectories + files):
                with contextlib.suppress(OSError):
                    if not os.path.islink(path):
                        os.chmod(path, 0o700)
        time.sleep(RETRY_SECONDS)


if __name__ == "__main__":
    # Each line gives a directory and the ids of its live processes, or null once it is removed.
    workspaces = dict(json.loads(line) for line in sys.stdin.buffer.read().splitlines())
    for directory, pids in workspaces.items():
        if pids is not None:
            for pid in pids:
                kill_process_tree(pid)
            remove_directory(directory)
