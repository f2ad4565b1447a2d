"""The command group, and the handler that turns any exception into a message."""

import contextlib
import importlib
import os
import signal
import sys
import threading
import warnings
from collections.abc import Iterator
from typing import Any

import click

from mlclass.cli.streams import sanitize_streams

# Each is a function in the module of its name, which imports the library lazily, so that --help
# does not load NumPy.
COMMAND_NAMES = ("run", "start", "check", "show", "compare", "parity", "diagnose", "bench")


class CommandGroup(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMAND_NAMES)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        """Import only the command that is run. For an unknown name, Click suggests from all."""
        for name in [cmd_name] if cmd_name in COMMAND_NAMES else COMMAND_NAMES:
            self.add_command(getattr(importlib.import_module(f"mlclass.cli.{name}"), name))
        return super().get_command(ctx, cmd_name)

    def main(self, *args: Any, **options: Any) -> Any:
        with sanitize_streams(), exit_on_signals():
            return super().main(*args, **options)

    def invoke(self, ctx: click.Context) -> Any:
        try:
            with warnings.catch_warnings():
                warnings.showwarning = lambda text, *_: click.echo(f"Warning: {text}", err=True)
                return super().invoke(ctx)
        except click.ClickException, click.exceptions.Exit:
            raise  # Click handles these
        except KeyboardInterrupt, click.Abort:
            click.echo("\nInterrupted.", err=True)
            sys.exit(130)
        except Exception as error:
            if os.environ.get("MLCLASS_DEBUG"):
                raise
            click.echo(f"Error: {format_error(error)}", err=True)
            sys.exit(2)


@contextlib.contextmanager
def exit_on_signals() -> Iterator[None]:
    """Raise SystemExit on SIGTERM and SIGHUP, so that processes and files are cleaned up."""
    numbers = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]
    with contextlib.ExitStack() as restore:
        for number in numbers if threading.current_thread() is threading.main_thread() else []:
            if signal.getsignal(number) == signal.SIG_DFL:  # nohup ignores one
                signal.signal(number, lambda caught, _: sys.exit(128 + caught))
                restore.callback(signal.signal, number, signal.SIG_DFL)
        yield


def format_error(error: Exception) -> str:
    if isinstance(error, OSError) and error.filename:
        return f"{error.filename}: {error.strerror}"
    if isinstance(error, ValueError | OSError | RuntimeError):
        return str(error)
    return f"{type(error).__name__}: {error} (set MLCLASS_DEBUG=1 for the traceback)"


@click.group(cls=CommandGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="mlclass")
def main() -> None:
    """The Machine Learning course's exercises in NumPy, proved equal to Octave."""
