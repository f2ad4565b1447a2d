"""The worker's side of worker.py. Its standard input and output are pipes to the parent."""

import os
import pickle
import pkgutil
import sys
from functools import cache
from pathlib import Path
from typing import IO, Any, NoReturn

from mlclass._core.execution.limits import Limits

ENVIRONMENT = frozendict({
    **dict.fromkeys(["OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS", "MKL_NUM_THREADS"], "1"),
    "MPLBACKEND": "Agg",
})  # fmt: skip
STREAM_HEADER = b"mlclass events\n"  # site customisation may print before it
EVENT, FINISHED, FAILED, DISCONNECTED = range(4)  # the types of message to the parent
# User code may pass an integer argument to open(), which closes that file descriptor. These are
# unlike a test argument, and below the lowest usual limit of 256.
EVENT_DESCRIPTOR, MESSAGE_DESCRIPTOR = 237, 238


def build_command(function: str, executable: Path | None = None) -> list[str]:
    """Return the command that calls `function`, a "module:function", in a new `executable`."""
    bootstrap = Path(__file__).with_name("bootstrap.py")
    return [str(executable or sys.executable), "-P", str(bootstrap), function]


def serve_request() -> NoReturn:
    """Read an entry point and its request, call it under Limits, and exit."""
    stream = os.fdopen(os.dup2(1, EVENT_DESCRIPTOR, inheritable=False), "wb")
    stream.write(STREAM_HEADER)

    def send_message(message_type: int, payload: Any) -> None:
        stream.write(pickle.dumps((message_type, payload), pickle.HIGHEST_PROTOCOL))
        stream.flush()

    try:
        entry_point, request = receive_message()
        null_device = os.open(os.devnull, os.O_RDWR)
        os.dup2(null_device, 0)
        os.dup2(null_device, 1)
        function = pkgutil.resolve_name(entry_point)
        function(request, Limits(), lambda event: send_message(EVENT, event))
        send_message(FINISHED, None)
    except Exception as error:
        send_message(FAILED, f"{type(error).__name__}: {error}")
    os._exit(0)  # without joining any thread that user code left running


def receive_message() -> Any:
    """Wait for the next message that the parent passes to `send` of run_worker's generator."""
    return pickle.load(_open_message_stream())


@cache
def _open_message_stream() -> IO[bytes]:
    return os.fdopen(os.dup2(0, MESSAGE_DESCRIPTOR, inheritable=False), "rb")
