"""Running a tool so that neither a hang, a crash nor Ctrl-C leaves a process behind."""

import atexit
import contextlib
import os
import re
import signal
import subprocess
import threading
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from wavefit.errors import WavefitError

DEFAULT_TIMEOUT = 600.0
_SECONDS_TO_END = 3.0

# Symbolizing a stack trace that nobody reads takes seconds, and starts another process.
_QUIET_CRASHES = {"LLVM_DISABLE_SYMBOLIZATION": "1", "LLVM_DISABLE_CRASH_REPORT": "1"}
_ERROR_LINE = re.compile(r"^.*(?:error:|LLVM ERROR:|Bad machine code:|Assertion|UNREACHABLE).*$", re.M)
_SIGNALS_FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP, signal.SIGXCPU, signal.SIGXFSZ)
_OUT_OF_ROOM = re.compile(r"out of memory|bad_alloc|Cannot allocate memory|No space left")


class ToolFailure(WavefitError):
    """A tool refused its input, crashed or hung. The message is one line."""


@dataclass(frozen=True)
class Output:
    data: bytes
    messages: str

    @property
    def text(self) -> str:
        return decode(self.data)


def decode(data: bytes) -> str:
    """Names and inline assembly may hold any bytes, and `encode` gives them back."""
    return data.decode(errors="surrogateescape")


def encode(text: str) -> bytes:
    return text.encode(errors="surrogateescape")


_lock = threading.RLock()
_running: set[subprocess.Popen[bytes]] = set()
_stopping = threading.Event()
_disturbances = 0


def disturbances() -> int:
    """How many tools have failed so far for a reason outside their input: a timeout, a kill, or a lack of memory."""
    return _disturbances


def _disturbed(message: str) -> ToolFailure:
    global _disturbances
    with _lock:
        _disturbances += 1
    return ToolFailure(message)


def run_tool(command: Sequence[str | Path], data: bytes = b"", timeout: float = DEFAULT_TIMEOUT) -> Output:
    """Feed `data` to a tool and return what it writes. It may be called from any thread."""
    tool = Path(command[0]).name
    with _started(command) as process:
        try:
            output, errors = process.communicate(data, timeout)
        except subprocess.TimeoutExpired:
            raise _disturbed(f"{tool} did not finish within {timeout:.0f} s") from None
    messages = errors.decode(errors="replace")
    if process.returncode:
        # A shell script around the tool reports its signal as 128 + N.
        killed = any(process.returncode in (-number, 128 + number) for number in _SIGNALS_FROM_OUTSIDE)
        failure = _disturbed if killed or _OUT_OF_ROOM.search(messages) else ToolFailure
        raise failure(_reason(tool, process.returncode, messages))
    return Output(output, messages)


def kill_running_tools() -> None:
    """End the tools of all threads. Their `run_tool` calls raise ToolFailure."""
    with _lock:
        for process in _running:
            _kill_group(process)


atexit.register(kill_running_tools)


def end_tools_with_this_process() -> None:
    """Tools have process groups of their own, so a signal that ends us would leave them running."""

    def end(number: int, _: object) -> None:
        with tools_stopped():
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, end)


@contextlib.contextmanager
def tools_stopped() -> Iterator[None]:
    """End all tools and let no thread start another. Wait for worker threads inside this block."""
    with _lock:
        _stopping.set()
        kill_running_tools()
    try:
        yield
    finally:
        _stopping.clear()


@contextlib.contextmanager
def _started(command: Sequence[str | Path]) -> Iterator[subprocess.Popen[bytes]]:
    pipe = subprocess.PIPE
    with _lock:
        if _stopping.is_set():
            raise _disturbed("interrupted")
        try:
            process = subprocess.Popen(
                command, stdin=pipe, stdout=pipe, stderr=pipe, env=os.environ | _QUIET_CRASHES, process_group=0
            )
        except OSError as error:
            raise _disturbed(f"cannot run {command[0]}: {error.strerror}") from error
        _running.add(process)
    with process:
        try:
            yield process
        finally:
            with _lock:
                _running.discard(process)
                if process.returncode != 0:
                    _kill_group(process)


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGTERM)  # a worker of ours has tools of its own to end
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(_SECONDS_TO_END)
        os.killpg(process.pid, signal.SIGKILL)


def _reason(tool: str, status: int, messages: str) -> str:
    found = _ERROR_LINE.search(messages)
    if status < 0 and not found:
        passes = re.findall(r"Running pass '([^'\n]*)'", messages)
        return f"{tool} crashed ({signal.strsignal(-status)})" + (f" in '{passes[-1]}'" if passes else "")
    line = found[0] if found else messages.strip().partition("\n")[0]
    line = re.sub(rf"^\S*{re.escape(tool)}: |(?:LLVM ERROR|error): |\*\*\* | \*\*\*", "", line)
    line = re.sub(rf"^\S*{re.escape(tool)}: ", "", line)
    return f"{tool}: {line.strip()[:300]}" if line else f"{tool} failed with exit code {status}"
