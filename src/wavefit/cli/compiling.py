"""What `wavefit compile` and `wavefit schedule` do once their arguments are read. It does without Typer."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wavefit.cli.console import print_summaries, progress_bar, warn
from wavefit.driver.cache import Cache, open_cache
from wavefit.driver.inputs import read_units
from wavefit.driver.request import Request
from wavefit.driver.result import Result
from wavefit.errors import WavefitError
from wavefit.files import STANDARD_STREAM, input_name, write_atomically
from wavefit.options import Options
from wavefit.toolchain.suffixes import check_suffix
from wavefit.toolchain.tools import find_toolchain

if TYPE_CHECKING:
    from wavefit.driver.picking import Picking
    from wavefit.toolchain.workers import Progress


def run_compile(
    path: str,
    output: str,
    options: Options,
    *,
    for_mir: bool = False,
    chips: Sequence[str] = (),
    clang_flags: Sequence[str] = (),
    llc: Path | None = None,
    flags: Sequence[str] = (),
    config: Path | None = None,
    as_json: bool = False,
    use_cache: bool = True,
    repro: Path | None = None,
    picking: "Picking | None" = None,
) -> int:
    """The exit code."""
    suffix = ".mir" if for_mir else _checked_suffix(output)
    if stray := [flag for flag in flags[:1] if not flag.startswith("-")]:
        raise WavefitError(f"give one input at a time: {stray[0]} is one too many")
    if picking and repro:
        raise WavefitError("--save-repro cannot repeat --keep or --pick-by: use it with the saved --choices")
    toolchain, name = find_toolchain(llc), input_name(path)
    units = {unit.output(output): unit for unit in read_units(path, chips, clang_flags, toolchain, options, config)}
    requests = [Request(u.data, name, suffix, u.chip, toolchain, tuple(flags), u.options) for u in units.values()]
    cache = open_cache(warn, wanted=use_cache)
    with progress_bar() as progress:
        if picking is not None:
            results = [picking.result(each, target, progress) for each, target in zip(requests, units, strict=True)]
        elif repro is None:
            results = [_result(request, cache, progress) for request in requests]
        else:
            from wavefit.driver.repro import recorded_results

            results = recorded_results(requests, repro, progress)
    unmet = [reason for result in results for reason in result.unmet]
    for target, result in () if unmet else zip(units, results, strict=True):
        write_atomically(target, result.data)
    print_summaries([result.summary for result in results], as_json=as_json, stdout_taken=output == STANDARD_STREAM)
    for reason in unmet:
        print(f"wavefit: {reason}", file=sys.stderr)
    return 1 if unmet else 0


def _result(request: Request, cache: Cache | None, progress: "Progress | None") -> Result:
    """A bug in the search costs the gain, and not the output."""
    try:
        return request.result(cache, progress)
    except (WavefitError, OSError):
        raise
    except Exception as error:
        if request.options.listing.strategy or request.suffix == ".mir":  # these have no result without our code
            raise
        warn(f"this is LLVM's own result, since wavefit has a bug that --save-repro helps to report: {error!r}")
        return replace(request, options=replace(request.options, search=False)).result(None, progress)


def _checked_suffix(output: str) -> str:
    suffix = ".s" if output == STANDARD_STREAM else Path(output).suffix
    check_suffix(suffix)
    return suffix
