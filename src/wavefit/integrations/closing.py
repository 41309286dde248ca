"""The line with which a run or a build ends."""

import atexit
import contextlib
import os
import sys

from wavefit.driver.cache import is_set
from wavefit.integrations.ledger import run_id, this_run
from wavefit.report.run import run_json, run_line

QUIET_VARIABLE = "WAVEFIT_QUIET"
SPEAKER_VARIABLE = "_WAVEFIT_SPEAKER"  # the process that will print it; all below it stay silent


def print_summary() -> None:
    speaker = os.environ.get(SPEAKER_VARIABLE, str(os.getpid()))
    if speaker == str(os.getpid()) and not is_set(QUIET_VARIABLE) and (rows := this_run()):
        with contextlib.suppress(OSError, ValueError):
            print(f"wavefit: {run_line(run_json(rows))} See `wavefit report`.", file=sys.stderr)


def print_summary_at_exit() -> None:
    """Unless a process above us will."""
    run_id()  # for the processes below us
    os.environ.setdefault(SPEAKER_VARIABLE, str(os.getpid()))
    atexit.unregister(print_summary)
    atexit.register(print_summary)
