"""Reminding the user of kernels whose search a time limit ended. Triton's cache keeps them for later runs."""

from collections.abc import Callable
from contextlib import ExitStack
from typing import Any

from wavefit.errors import LATE_WARNING_START
from wavefit.integrations.ledger import once_in_a_run
from wavefit.integrations.log import contained, warn_once
from wavefit.integrations.triton.patches import wrap

_WARNING = (
    f"{LATE_WARNING_START} in the search of some kernels, and Triton's cache keeps their code. "
    "To search them in full, clear that cache and raise the limit"
)


def warn_of_cut_short_kernels(undo: ExitStack) -> None:
    from triton.compiler.compiler import CompiledKernel

    wrap(undo, CompiledKernel, "__init__", _loaded)


def _loaded(original: Callable[..., None], kernel: Any, *arguments: Any, **keywords: Any) -> None:
    original(kernel, *arguments, **keywords)
    with contained("the warnings of a cached kernel are lost"):
        warnings = getattr(kernel.metadata, "wavefit", {}).get("warnings", ())
        if any(each.startswith(LATE_WARNING_START) for each in warnings):
            for warning in once_in_a_run([_WARNING]):
                warn_once(warning)
