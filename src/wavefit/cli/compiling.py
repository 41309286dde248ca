"""What `wavefit compile` and `wavefit schedule` do once their arguments are read. It does without Typer."""

import sys
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from wavefit.cli.console import print_summaries, progress_bar, warn
from wavefit.driver.cache import open_cache
from wavefit.driver.entry import compiled
from wavefit.driver.inputs import Invocation, chip_list
from wavefit.driver.request import MIR_SUFFIX
from wavefit.errors import WavefitError
from wavefit.files import STANDARD_STREAM, protect_inputs, write_atomically
from wavefit.options import Options
from wavefit.toolchain.suffixes import check_suffix
from wavefit.toolchain.tools import find_toolchain
from wavefit.tuning.saved import SavedChoice

if TYPE_CHECKING:
    from wavefit.driver.picking import Picking


def run_compile(
    path: str,
    output: str,
    options: Options,
    *,
    suffix: str | None = None,
    chips: Sequence[str] = (),
    clang_flags: Sequence[str] = (),
    llc: Path | None = None,
    flags: Sequence[str] = (),
    config: Path | None = None,
    choices: tuple[SavedChoice, ...] | None = None,
    profile: Path | None = None,
    as_json: bool = False,
    use_cache: bool = True,
    repro: Path | None = None,
    picking: "Picking | None" = None,
) -> int:
    """The exit code. Without a `suffix`, the output's says what to write."""
    suffix = suffix or _checked_suffix(output)
    if stray := [flag for flag in flags[:1] if not flag.startswith("-")]:
        raise WavefitError(f"give one input at a time: {stray[0]} is one too many")
    if picking and repro:
        raise WavefitError("--save-repro cannot repeat --keep or --pick-by: use it with the saved --choices")
    if Path(path).suffix.lower() == ".llir" and suffix != MIR_SUFFIX:
        from wavefit.cli.triton_files import compile_llir

        if flags or clang_flags or picking or repro or choices or profile:
            raise WavefitError(f"Triton compiles {path}, so only the options for its launch and the search apply")
        protect_inputs([path], [output])
        return compile_llir(Path(path), output, suffix, chip_list(chips), options, as_json=as_json, use_cache=use_cache)
    options = replace(options, reports_all=as_json or repro is not None)
    invocation = Invocation(find_toolchain(llc), options, tuple(flags), tuple(clang_flags), config, choices, profile)
    requests = invocation.requests(path, chip_list(chips), suffix)
    targets = [_for_chip(output, each.chip) for each in requests] if len(requests) > 1 else [output]
    protect_inputs(invocation.files_read(path), targets)
    cache = open_cache(warn, wanted=use_cache)
    with progress_bar() as progress:
        if picking is not None:
            results = [picking.result(each, target, progress) for each, target in zip(requests, targets, strict=True)]
        elif repro is None:
            results = [compiled(request, cache, progress) for request in requests]
        else:
            from wavefit.driver.repro import recorded_results

            results = recorded_results(requests, repro, progress)
    unmet = [reason for result in results for reason in result.unmet]
    for target, result in () if unmet else zip(targets, results, strict=True):
        write_atomically(target, result.data)
    print_summaries([result.summary for result in results], as_json=as_json, stdout_taken=output == STANDARD_STREAM)
    for reason in unmet:
        print(f"wavefit: {reason}", file=sys.stderr)
    return 1 if unmet else 0


def _for_chip(output: str, chip: str | None) -> str:
    """With several chips, `kernel.s` becomes `kernel.gfx942.s`."""
    if output == STANDARD_STREAM:
        raise WavefitError("several chips need an output file each, so they cannot go to standard output")
    return str(Path(output).with_suffix(f".{chip}{Path(output).suffix}"))


def _checked_suffix(output: str) -> str:
    suffix = ".s" if output == STANDARD_STREAM else Path(output).suffix.lower()
    check_suffix(suffix)
    return suffix
