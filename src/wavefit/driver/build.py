"""From the bytes of an input to the bytes of an output, with the user's llc."""

from collections.abc import Sequence

from wavefit.mir.parser import parse_module
from wavefit.optimize.outcome import Outcome
from wavefit.optimize.pipeline import Job, optimize
from wavefit.options import Options
from wavefit.toolchain.emit import emit
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.process import encode
from wavefit.toolchain.source import load_ir, load_mir
from wavefit.toolchain.tools import Toolchain
from wavefit.toolchain.workers import Progress


def build(
    data: bytes,
    name: str,
    suffix: str,
    chip: str | None,
    toolchain: Toolchain,
    flags: Sequence[str],
    options: Options,
    progress: Progress | None = None,
) -> tuple[bytes, Outcome]:
    """For the suffix `.mir` the input is MIR too. For `.s`, `.o` and `.hsaco` it is IR."""
    for_mir = suffix == ".mir"
    source = (load_mir if for_mir else load_ir)(data, name, toolchain, chip)
    ir = parse_module(source.text).ir if for_mir else source.text
    outcome = optimize(Job(LlcBackend(toolchain, source, tuple(flags)), ir, flags, for_mir), options, progress)
    if for_mir:
        assert outcome.mir is not None
        return encode(outcome.mir), outcome
    return emit(toolchain, outcome.assembly, source.chip, suffix), outcome
