"""`wavefit compile` for a `.llir` in Triton's cache."""

import sys
from collections.abc import Sequence
from pathlib import Path

from wavefit.cli.console import print_summaries, progress_bar, warn
from wavefit.driver.cache import open_cache
from wavefit.driver.entry import compiled
from wavefit.errors import WavefitError
from wavefit.files import STANDARD_STREAM, write_atomically
from wavefit.integrations.triton.stored import stored_kernel
from wavefit.options import Options
from wavefit.toolchain.process import decode, encode


def compile_llir(
    path: Path, output: str, suffix: str, chips: Sequence[str], options: Options, *, as_json: bool, use_cache: bool
) -> int:
    """The exit code."""
    if suffix == ".o" or len(chips) > 1:
        raise WavefitError(f"Triton compiles {path} for its own chip alone, to a .s or a .hsaco file")
    stored = stored_kernel(path, *chips)
    request = stored.request(options)
    with progress_bar() as progress:
        result = compiled(request, open_cache(warn, wanted=use_cache), progress)
    if not result.unmet:
        assembly = decode(result.data) or request.normal or ""
        write_atomically(output, encode(assembly) if suffix == ".s" else stored.linked(assembly))
    print_summaries([result.summary], as_json=as_json, stdout_taken=output == STANDARD_STREAM)
    for reason in result.unmet:
        print(f"wavefit: {reason}", file=sys.stderr)
    return int(bool(result.unmet))
