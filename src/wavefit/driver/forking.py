"""The Python API in a process that was forked while another thread was inside it.

That thread is gone in the child, but its locks stay taken: those of half-imported modules, of `cached_property` and of
llvmlite. Not all are ours to release, so such a child hands each call to a new interpreter.
"""

import os
from collections.abc import Callable
from functools import partial, wraps
from typing import ParamSpec, TypeVar

from wavefit.driver.isolation import Interpreter, run_isolated

_Parameters = ParamSpec("_Parameters")
_Result = TypeVar("_Result")

_calls: list[None] = []  # one for each that is under way; a list needs no lock
_was_forked_in_a_call = False


def fork_safe(function: Callable[_Parameters, _Result]) -> Callable[_Parameters, _Result]:
    @wraps(function)
    def call(*arguments: _Parameters.args, **keywords: _Parameters.kwargs) -> _Result:
        if _was_forked_in_a_call:
            return run_isolated(partial(call, *arguments, **keywords), Interpreter())
        _calls.append(None)
        try:
            return function(*arguments, **keywords)
        finally:
            _calls.pop()

    return call


def _note_fork() -> None:
    global _was_forked_in_a_call
    _was_forked_in_a_call |= bool(_calls)


os.register_at_fork(after_in_child=_note_fork)
