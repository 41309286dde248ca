"""An instruction scheduler for AMD GPUs. These names load at first use; see docs/reference/python-api.md."""

import _thread
import os as _os

from wavefit.errors import WavefitError
from wavefit.version import VERSION as __version__

TYPE_CHECKING = False  # importing `typing` would take longer than all the rest
if TYPE_CHECKING:
    from wavefit.api import (
        Compiled,
        Figures,
        KernelResult,
        Occupancy,
        Proof,
        compile,
        explain,
        occupancy,
        schedule,
        verify,
    )

__all__ = [
    "Compiled",
    "Figures",
    "KernelResult",
    "Occupancy",
    "Proof",
    "WavefitError",
    "__version__",
    "compile",
    "explain",
    "occupancy",
    "schedule",
    "verify",
]

if not TYPE_CHECKING:  # a type checker would accept any name if it saw this
    # A fork in the middle of this import would wait for ever on the half-loaded modules.
    _loading = _thread.RLock()
    _os.register_at_fork(before=_loading.acquire, after_in_parent=_loading.release, after_in_child=_loading.release)

    def __getattr__(name: str) -> object:
        if name not in __all__:
            raise AttributeError(f"module 'wavefit' has no attribute {name!r}")
        with _loading:
            from wavefit import api

        return getattr(api, name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
