"""What the hook does to the kernels that this thread compiles now."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from enum import StrEnum
from typing import Any

from wavefit.integrations.triton.patches import wrap


class Treatment(StrEnum):
    """It is part of Triton's cache keys."""

    SCHEDULED = ""
    PROVED = "-proved"  # Triton's own code was measured, and ours is not known to be faster: only proved and mended
    UNTOUCHED = "untouched"  # it is only being timed


current_treatment: ContextVar[Treatment] = ContextVar("treatment", default=Treatment.SCHEDULED)


@contextmanager
def treated(how: Treatment) -> Iterator[None]:
    token = current_treatment.set(how)
    try:
        yield
    finally:
        current_treatment.reset(token)


def follow_async_compiles(undo: ExitStack) -> None:
    """`AsyncCompileMode` compiles in other threads, and shares compiles by a key that knows nothing of hooks."""
    from triton import AsyncCompileMode

    def submit(original: Callable[..., Any], mode: Any, key: str, compile_it: Callable[[], Any], *rest: Any) -> Any:
        how = current_treatment.get()
        return original(mode, f"{key}wavefit{how}", treated(how)(compile_it), *rest)

    wrap(undo, AsyncCompileMode, "submit", submit)
