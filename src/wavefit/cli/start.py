"""The program's entry. The usual calls do without the full command line, which is slow to load."""

import gc
import io
import os
import sys
from typing import TypeVar

from wavefit.errors import WavefitError
from wavefit.printing import printable

BAD_INPUT = 2
INTERRUPTED = 130

_Status = TypeVar("_Status")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a kernel's name may hold what the terminal cannot show
    # ccache looks each word of CCACHE_PREFIX up on the PATH, so `cc` arrives as /usr/bin/cc.
    if sys.argv[1:] and os.path.basename(sys.argv[1]) == "cc":  # noqa: PTH119
        from wavefit.cli import cc

        cc.main(sys.argv[2:])
        return
    # A kernel is millions of long-lived objects, which the collector would otherwise scan again and again.
    gc.set_threshold(200_000, 50, 50)
    status: str | int | None
    try:
        status = _quick_status(sys.argv[1], sys.argv[2:]) if sys.argv[1:] else None
        if status is None:
            from wavefit.cli.main import app

            _tie_tools_to_us()
            app(prog_name="wavefit")
    except WavefitError as error:
        status = _refused(str(error))
    except OSError as error:  # a full disk, say
        status = _refused(": ".join(str(part) for part in (error.filename, error.strerror or error) if part))
    except MemoryError:
        status = _refused("out of memory")
    except ImportError as error:  # also what a limit on memory looks like, where a library cannot be mapped
        status = _refused(f"cannot load a library, for lack of memory or from a broken installation: {error}")
    except KeyboardInterrupt:
        os._exit(_flushed(INTERRUPTED))  # if it came during an import, Python would die of the signal instead
    except SystemExit as end:
        status = end.code
    sys.exit(_flushed(status))


def _refused(message: str) -> int:
    print(f"wavefit: {printable(message)}", file=sys.stderr)
    return BAD_INPUT


def _flushed(status: _Status) -> _Status | int:
    """Python's own flush, as it exits, would report a failure as an ignored exception."""
    try:
        print(end="", flush=True)
    except OSError as error:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return status if status == BAD_INPUT else _refused(str(error.strerror))
    return status


def _tie_tools_to_us() -> None:
    from wavefit.toolchain.children import clean_up_on_signals

    clean_up_on_signals()


def _quick_status(command: str, words: list[str]) -> int | None:
    """None if the call is left to the full command line."""
    if command == "occupancy":
        from wavefit.cli.plain_occupancy import quick_answer

        if answer := quick_answer(words):
            print(answer)
            return 0
    if command in ("compile", "schedule"):
        from wavefit.cli.plain_compile import plain_arguments

        if arguments := plain_arguments(words):
            from wavefit.cli.compiling import run_compile
            from wavefit.driver.request import MIR_SUFFIX

            _tie_tools_to_us()
            os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # or NumPy starts threads that nothing uses
            status = run_compile(**arguments, suffix=MIR_SUFFIX if command == "schedule" else None)
            os._exit(_flushed(status))  # taking all those objects apart is slow
    return None
