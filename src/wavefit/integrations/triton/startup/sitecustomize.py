"""`wavefit run` puts this folder on PYTHONPATH, so every Python that the program starts runs this file first.

It waits for `import triton` and then switches wavefit on. That Python may be old, and may not have wavefit installed.
"""

from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False  # importing `typing` would slow down every start
if TYPE_CHECKING:
    from typing import Any

_HERE = os.path.dirname(os.path.realpath(__file__))
_PACKAGE = os.path.dirname(os.path.dirname(os.path.dirname(_HERE)))


class ImportWatcher:
    """For `sys.meta_path`. It calls `then` with the module of this name, as soon as that has run."""

    def __init__(self, name: str, then: Any) -> None:
        self._name, self._then = name, then

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> Any:
        if name != self._name:
            return None
        finders = [finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec")]
        spec: Any = next(filter(None, (finder.find_spec(name, path, target) for finder in finders)), None)
        if spec is not None and isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            execute = spec.loader.exec_module
            spec.loader.exec_module = lambda module: (execute(module), self._then(module))
        return spec

    def remove(self) -> None:
        if self in sys.meta_path:
            sys.meta_path.remove(self)


def _try_to_enable(_: Any) -> None:
    try:
        _enable()
    except Exception as error:
        try:
            sys.stderr.write(f"wavefit: warning: Triton compiles as usual, since wavefit cannot start: {error!r}\n")
        except Exception:
            return


def _enable() -> None:
    if "wavefit" not in sys.modules:
        _execute(importlib.machinery.PathFinder.find_spec("wavefit", [os.path.dirname(_PACKAGE)]))
    from wavefit.integrations.triton.environment import enable_as_told

    enable_as_told()


def _execute(spec: Any) -> None:
    sys.modules[spec.name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def _run_the_one_we_hide() -> None:
    others = [folder for folder in sys.path if os.path.realpath(folder) != _HERE]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", others)
    if spec is not None and spec.loader is not None:
        _execute(spec)


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, ImportWatcher("triton", _try_to_enable))
    _run_the_one_we_hide()
