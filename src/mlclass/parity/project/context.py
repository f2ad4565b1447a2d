"""What the stages of one run share: the project, its recorded calls, Octave and the worker."""

from contextlib import ExitStack
from functools import cached_property

from mlclass._core.execution.interpreters import validate_interpreter
from mlclass._core.octave import Handle
from mlclass.parity.project.conventions import get_rank
from mlclass.parity.project.functions import ProjectFunction, discover_project
from mlclass.parity.project.indices import Variable, find_index_groups
from mlclass.parity.project.port_process import PortProcess
from mlclass.parity.project.ports import PortIndex
from mlclass.parity.project.recording import DriverSession
from mlclass.parity.project.settings import FunctionSettings, ProjectSettings
from mlclass.parity.project.worker import WorkerSettings


class ProjectContext(ExitStack):
    """Records the drivers of `settings` on creation. Close it after use.

    Raises ValueError for invalid settings, and DriverError.
    """

    def __init__(self, settings: ProjectSettings) -> None:
        super().__init__()
        self.settings, self.project = settings, discover_project(settings)
        self._validate_names()
        self._executable = validate_interpreter(settings.python) if settings.python else None
        self.reload_port()
        with ExitStack() as stack:
            self.session = stack.enter_context(DriverSession(self.project, settings))
            self.calls = self.session.record_calls()
            self.enter_context(stack.pop_all())
        self.callback(self._close_processes)

    def reload_port(self) -> None:
        """Read the port's files, and forget those that a worker has imported."""
        assert self.settings.port
        self._close_processes()
        self.ports = PortIndex(self.settings.port, self.settings.names)
        for function in self.project.functions:
            self.ports.find_candidates(function.name)

    def get_process(self, is_for_timing: bool = False) -> PortProcess:
        """Return the worker that checks the port, or the one that times it."""
        if is_for_timing not in self._processes:
            names = [function.name for function in self.project.functions]
            settings = WorkerSettings(
                self.ports.port, self.ports.sources, names, self.settings.seconds, not is_for_timing
            )
            process = PortProcess(settings, self.session.working_copy, self._executable)
            self._processes[is_for_timing] = process
        return self._processes[is_for_timing]

    def get_function_settings(self, function: ProjectFunction) -> FunctionSettings:
        """Return what the port of `function` declares."""
        return self.settings.functions.get(function.name, self.settings.defaults)

    def get_max_rank(self, function: ProjectFunction, position: int) -> int:
        """Return the highest `get_rank` of an argument of `function`, over its recorded calls."""
        values = (v for call in self.calls[function].sample for v in call.arguments[position:][:1])
        return max(map(get_rank, values), default=0)

    @cached_property
    def index_groups(self) -> dict[Variable, int]:
        """The result of `find_index_groups`."""
        handles = {
            (function, name)
            for function, calls in self.calls.items()
            for call in calls.sample
            for name, value in zip(function.parameters, call.arguments, strict=False)
            if isinstance(value, Handle)
        }
        return find_index_groups(self.project, self.settings.drivers, handles)

    def _close_processes(self) -> None:
        for process in getattr(self, "_processes", {}).values():
            process.close()
        self._processes: dict[bool, PortProcess] = {}

    def _validate_names(self) -> None:
        functions = {function.name: function for function in self.project.functions}
        for name in (*self.settings.names, *self.settings.functions):
            if name not in functions:
                raise ValueError(
                    f"the settings name {name}, which is no .m function of the project"
                )
        for name, declared in self.settings.functions.items():
            outputs, parameters = functions[name].outputs, functions[name].parameters
            unknown = {*declared.indices} - {*parameters, *outputs}
            for variable in sorted(unknown | {*declared.up_to_sign} - {*outputs}):
                signature = f"[{', '.join(outputs)}] = {name}({', '.join(parameters)})"
                raise ValueError(f"the settings of {name} name {variable}, and it is {signature}")
