"""What a run or a build shows: that wavefit is still at work, and the line with which it ends."""

import atexit
import contextlib
import os
import threading
from collections.abc import Iterator
from itertools import count

from wavefit.driver.cache import is_set
from wavefit.integrations.ledger import run_id, this_run
from wavefit.integrations.log import contained, say
from wavefit.printing import printable
from wavefit.report.run import run_json, run_line

QUIET_VARIABLE = "WAVEFIT_QUIET"
SPEAKER_VARIABLE = "_WAVEFIT_SPEAKER"  # the process that will print it; all below it stay silent

_PATIENCE = 30  # seconds


@contextlib.contextmanager
def signs_of_life(subject: str) -> Iterator[None]:
    def speak() -> None:
        for seconds in count(_PATIENCE, _PATIENCE):
            if done.wait(_PATIENCE) or is_set(QUIET_VARIABLE):
                return
            say(f"still scheduling {printable(subject)}, after {seconds} s")

    done = threading.Event()
    with contextlib.suppress(RuntimeError):  # at a limit on threads, or as Python exits
        threading.Thread(target=speak, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def print_summary() -> None:
    speaker = os.environ.get(SPEAKER_VARIABLE, str(os.getpid()))
    with contained("there is no summary"):
        if speaker == str(os.getpid()) and not is_set(QUIET_VARIABLE) and (rows := this_run()):
            say(f"{run_line(run_json(rows))} See `wavefit report`.")


def print_summary_at_exit() -> None:
    """Unless a process above us will."""
    run_id()  # for the processes below us
    os.environ.setdefault(SPEAKER_VARIABLE, str(os.getpid()))
    atexit.unregister(print_summary)
    atexit.register(print_summary)
