"""Child processes and scratch folders that do not outlive us.

Each child runs in a process group that a shell leads. The shell waits on a pipe from us, and kills the group if the
pipe closes without a word. So even SIGKILL, which we never see, ends the child and all that it has started.
"""

import atexit
import contextlib
import errno
import os
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

_GUARD = ("/bin/sh", "-c", "trap '' TERM; read -r line || kill -KILL 0")
_SECONDS_TO_END = 3.0

_lock = threading.RLock()
_stopping = threading.Event()
_groups: dict[subprocess.Popen[bytes], int] = {}
_folders: set[str] = set()


@contextlib.contextmanager
def child(command: Sequence[str | Path], **arguments: Any) -> Iterator[subprocess.Popen[bytes]]:
    """As `Popen`, from any thread. Unless it has succeeded when the block ends, its whole group is killed."""
    nowhere = subprocess.DEVNULL
    with subprocess.Popen(_GUARD, 0, stdin=subprocess.PIPE, stdout=nowhere, stderr=nowhere, process_group=0) as guard:
        with _lock:
            if _stopping.is_set():
                raise InterruptedError(errno.EINTR, "interrupted")
            process = subprocess.Popen(command, process_group=guard.pid, **arguments)
            _groups[process] = guard.pid
        with process:
            try:
                yield process
            finally:
                with _lock:
                    del _groups[process]
                    if process.returncode == 0:
                        guard.communicate(b"\n")  # a server that it has started, such as a compiler cache, stays
                    else:
                        _kill(process, guard.pid)


@contextlib.contextmanager
def scratch_folder(parent: str | None = None) -> Iterator[Path]:
    with tempfile.TemporaryDirectory(prefix="wavefit-", dir=parent) as folder:
        _folders.add(folder)
        try:
            yield Path(folder)
        finally:
            _folders.discard(folder)


@contextlib.contextmanager
def tools_stopped() -> Iterator[None]:
    """End all children and let no thread start another. Wait for worker threads inside this block."""
    with _lock:
        _stopping.set()
        _kill_all()
    try:
        yield
    finally:
        _stopping.clear()


def clean_up_on_signals() -> None:
    """Children then get the time to remove their own files, and our folders go too."""

    def end(number: int, _: object) -> None:
        with tools_stopped():
            for folder in list(_folders):
                shutil.rmtree(folder, ignore_errors=True)
            signal.signal(number, signal.SIG_DFL)
            signal.raise_signal(number)

    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, end)


@atexit.register
def _kill_all() -> None:
    with _lock:
        for process, group in list(_groups.items()):
            _kill(process, group)


def _kill(process: subprocess.Popen[bytes], group: int) -> None:
    with contextlib.suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGTERM)
        _await_end(process)
        os.killpg(group, signal.SIGKILL)


def _await_end(process: subprocess.Popen[bytes]) -> None:
    """Not by `wait`, whose lock the code that a signal has interrupted may hold."""
    deadline = time.monotonic() + _SECONDS_TO_END
    with contextlib.suppress(ChildProcessError):
        while (
            not os.waitid(os.P_PID, process.pid, os.WEXITED | os.WNOHANG | os.WNOWAIT) and time.monotonic() < deadline
        ):
            time.sleep(0.005)
