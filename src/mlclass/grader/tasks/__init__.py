"""The task catalogue: a module for each family of course functions, with their known mistakes.

A homework function that no module here describes gets a task built from the registry alone.
"""

import pkgutil
from importlib import import_module

from mlclass._course.registry import SPECS_BY_KEY
from mlclass.grader.model.task import Task
from mlclass.grader.tasks.general_mistakes import register_general_mistakes
from mlclass.grader.tasks.generic import build_generic_task

_modules = (import_module(f".{info.name}", __name__) for info in pkgutil.iter_modules(__path__))
_declared = {
    key: task
    for module in _modules
    for task in vars(module).values()
    if isinstance(task, Task)
    for key in task.keys
}
TASKS_BY_KEY = {
    spec.key: _declared.get(spec.key) or build_generic_task(spec)
    for spec in SPECS_BY_KEY.values()
    if spec.key in _declared or spec.origin == "homework"
}
TASKS = list(dict.fromkeys(TASKS_BY_KEY.values()))
register_general_mistakes(TASKS)


def is_earlier_task(callee_key: str, caller_key: str) -> bool:
    """Return whether the course teaches the task of `callee_key` before that of `caller_key`.

    Only then may the reference replace the callee: otherwise the caller could be a mere wrapper.
    """
    return TASKS.index(TASKS_BY_KEY[callee_key]) < TASKS.index(TASKS_BY_KEY[caller_key])
