"""The one way in which hot loops are compiled with Numba."""

import ast
import hashlib
import logging
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib.util import resolve_name
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, event

_Function = TypeVar("_Function", bound=Callable[..., Any])


class _Announcer(event.Listener):  # type: ignore[misc]
    """Tells the user why nothing seems to happen. Loading from the cache raises no event."""

    def __init__(self, dispatcher: object, message: str) -> None:
        self._dispatcher, self._message = dispatcher, message

    def on_start(self, started: event.Event) -> None:
        if started.data["dispatcher"] is self._dispatcher:
            logging.getLogger("wavefit").warning(self._message)

    def on_end(self, ended: event.Event) -> None:
        pass


class _MendingCache(caching.FunctionCache):  # type: ignore[misc]
    """Numba's own raises on a damaged file, and goes on doing so until someone deletes it."""

    def load_overload(self, *arguments: object) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: object) -> None:
        with suppress(OSError):
            super().save_overload(*arguments)


def entry_point(function: _Function) -> _Function:
    """Called from Python. Its machine code is cached on disk, and it runs beside other threads."""
    # Numba only watches the entry point's own file. With this name, a change to what it imports compiles it anew.
    function.__qualname__ += f"_{_sources_digest(function.__module__)}"
    compiled = numba.njit(nogil=True, error_model="numpy")(function)
    try:
        compiled._cache, how_often = _MendingCache(function), "once for this installation"
    except RuntimeError:
        how_often = "in each process, since it can write to no folder: name one in NUMBA_CACHE_DIR"
    what = "search" if ".scheduler." in function.__module__ else "simulation"
    event.register("numba:compile", _Announcer(compiled, f"wavefit: Numba is compiling the {what}, {how_often}"))
    return cast(_Function, compiled)


def inner(function: _Function) -> _Function:
    """Called only from compiled code. It may not allocate, and so needs no reference counting."""
    options = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True, "error_model": "numpy"}
    return cast(_Function, numba.njit(forceinline=True, **options)(function))


@cache
def _sources_digest(module: str) -> str:
    """Of a module, and of all in its package that it imports, directly or not."""
    package = module.partition(".")[0]
    root = Path(str(sys.modules[package].__file__)).parent.parent
    sources: dict[str, bytes] = {}
    pending = [module]
    while pending:
        name = pending.pop()
        if name not in sources and name.partition(".")[0] == package and (path := _source_file(root, name)):
            sources[name] = path.read_bytes()
            pending += _imported_names(sources[name], ".".join(path.parent.relative_to(root).parts))
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).hexdigest()[:12]


def _source_file(root: Path, name: str) -> Path | None:
    """None for a name inside a module."""
    stem = root.joinpath(*name.split("."))
    return next((path for path in (stem / "__init__.py", stem.with_suffix(".py")) if path.is_file()), None)


def _imported_names(source: bytes, package: str) -> Iterator[str]:
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            origin = resolve_name("." * node.level + (node.module or ""), package)
            yield origin
            yield from (f"{origin}.{alias.name}" for alias in node.names)
