"""`wavefit cc`. It runs once for each file of a build, so it does without Typer."""

import os
import signal
import sys
from pathlib import Path

from wavefit.cli.become import become_without_wavefit
from wavefit.errors import WavefitError
from wavefit.printing import printable

SUMMARY = "A compiler launcher, as ccache is, that schedules the device code of HIP and OpenCL compiles."

_USAGE = f"""Usage: wavefit cc [--config FILE] COMPILER [ARGUMENTS...]

{SUMMARY}
For CMake: -DCMAKE_HIP_COMPILER_LAUNCHER='wavefit;cc'

  --config FILE  By default the nearest wavefit.toml in or above the source's folder."""

_BAD_INPUT = 2


def cc() -> None:
    """Stands for the command in `wavefit --help`. `start` sends every real call to `main`."""
    main(sys.argv[sys.argv.index("cc") + 1 :])


def main(words: list[str]) -> None:
    if words[:1] == ["--help"]:
        print(_USAGE)
        return
    try:
        status = _launched(*_parsed(words))
    except WavefitError as error:
        print(f"wavefit: {printable(str(error))}", file=sys.stderr)
        status = _BAD_INPUT
    except KeyboardInterrupt:
        status = -signal.SIGINT
    if status < 0:  # die as the compiler did
        if -status != signal.SIGKILL:
            signal.signal(-status, signal.SIG_DFL)
        os.kill(os.getpid(), -status)
    sys.exit(status)


def _launched(command: list[str], config: Path | None) -> int:
    try:
        from wavefit.integrations.clang.ccache import runs_under_ccache
        from wavefit.integrations.clang.launcher import launch
        from wavefit.integrations.closing import print_summary
        from wavefit.integrations.ledger import size_of_run
        from wavefit.toolchain.children import clean_up_on_signals

        clean_up_on_signals()
        size = size_of_run()
    except Exception as error:
        become_without_wavefit(command, error)
    status = launch(command, config)
    # Each line has the totals so far, so the last is the build's. ccache would store it, and show it again later.
    if size_of_run() > size and not runs_under_ccache():
        print_summary()
    return status


def _parsed(words: list[str]) -> tuple[list[str], Path | None]:
    config = None
    if words[:1] == ["--config"] and words[1:]:
        config, words = Path(words[1]), words[2:]
    elif words and words[0].startswith("--config="):
        config, words = Path(words[0].partition("=")[2]), words[1:]
    words = words[1:] if words[:1] == ["--"] else words
    if not words or words[0].startswith("-"):
        raise WavefitError("cc needs a compiler first, as in `wavefit cc clang++ -O3 -c kernel.hip`")
    return words, config
