"""The one way in which the search's functions are compiled."""

import hashlib
import logging
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import event

_SOURCES = ("anneal", "clocks", "compiled", "moves", "registers", "../problem/arrays", "../../timing/machine")

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Announcer(event.Listener):  # type: ignore[misc]
    """Tells the user why nothing seems to happen. Loading from the cache raises no event."""

    def __init__(self, dispatcher: object) -> None:
        self._dispatcher = dispatcher

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"] is self._dispatcher:
            logging.getLogger("wavefit").warning("wavefit: Numba is compiling the search, once for this installation")

    def on_end(self, ended: event.Event) -> None:
        pass


def entry_point(function: _Function) -> _Function:
    """Called from Python. Its machine code is cached on disk, and it runs beside other threads."""
    # Numba only watches the entry point's own file. With this name, a change to what it calls compiles it anew.
    function.__qualname__ += f"_{_sources_digest()}"
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy")(function)
    event.register("numba:compile", _Announcer(compiled))
    return cast(_Function, compiled)


def inner(function: _Function) -> _Function:
    """Called only from compiled code. It may not allocate, and so needs no reference counting."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(_Function, numba.njit(forceinline=True, **options)(function))


def _sources_digest() -> str:
    folder = Path(__file__).parent
    return hashlib.sha256(b"".join((folder / f"{name}.py").read_bytes() for name in _SOURCES)).hexdigest()[:12]
