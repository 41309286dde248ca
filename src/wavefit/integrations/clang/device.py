"""The device code of one of clang's commands, as a request."""

from collections.abc import Sequence
from pathlib import Path

from wavefit.driver.config import Config
from wavefit.driver.kernel_options import with_kernel_options
from wavefit.driver.request import Request
from wavefit.errors import UnsupportedError, WavefitError
from wavefit.integrations.clang.code_generation import llc_flags
from wavefit.integrations.clang.jobs import Command
from wavefit.integrations.log import log
from wavefit.options import Options
from wavefit.toolchain.process import decode, encode, run_tool
from wavefit.toolchain.source import load_ir
from wavefit.toolchain.tools import Toolchain, find_toolchain

_COMPILE_TIMEOUT = 3600.0  # the user's own compile, which has finished once already


def run_again(words: Sequence[str]) -> bytes:
    return run_tool(words, timeout=_COMPILE_TIMEOUT).data


def device_request(command: Command, config: Config) -> Request:
    toolchain = _toolchain_of(Path(command.words[0]))
    flags = llc_flags(command)
    bitcode = run_again(command.emitting("-emit-llvm-bc", "-emit-llvm-uselists"))
    source = load_ir(bitcode, command.words[-1], toolchain, command.value("-target-cpu"))
    options = with_kernel_options(Options(), config, source.text, toolchain)
    if "amdgpu_kernel" not in source.text:
        raise UnsupportedError("it has no kernel")
    if excluded := bool(options.kernels) and all(kernel.excluded for kernel in options.kernels):
        log(command.words[-1], f"{source.chip} is left to clang: all its kernels are excluded")
    normal = decode(run_again(command.emitting("-S")))
    data, choices, profile = encode(source.text), config.saved_choices, config.measured
    return Request(data, source.name, ".o", source.chip, toolchain, flags, options, choices, normal, excluded, profile)


def _toolchain_of(clang: Path) -> Toolchain:
    try:
        return find_toolchain(clang.resolve().with_name("llc"))
    except WavefitError as error:
        # Its advice is to name another llc, but only this compiler's own will do.
        raise UnsupportedError(str(error).partition(": install ")[0]) from error
