"""Scheduling the device code of one of clang's commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from wavefit.driver.cache import Cache, through
from wavefit.driver.config import Config
from wavefit.driver.identity import result_key
from wavefit.driver.kernel_options import with_kernel_options
from wavefit.driver.request import result_of
from wavefit.errors import UnsupportedError, WavefitError
from wavefit.integrations.clang.jobs import Command
from wavefit.integrations.log import log
from wavefit.integrations.trial import compiled_in_trial
from wavefit.optimize.outcome import Outcome
from wavefit.optimize.pipeline import Job, optimize
from wavefit.options import Options
from wavefit.toolchain.backend import DEFAULT_SETTING, Setting
from wavefit.toolchain.emit import emit
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.process import decode, run_tool
from wavefit.toolchain.source import Source, load_ir
from wavefit.toolchain.tools import Toolchain, find_toolchain

_COMPILE_TIMEOUT = 3600.0  # the user's own compile, which has finished once already

# What clang tells its code generator outside the IR, in llc's spelling.
_LLC_FLAGS = {
    "-ffp-contract=fast": "-fp-contract=fast", "-ffp-contract=off": "-fp-contract=off",
    "-ffunction-sections": "-function-sections", "-fdata-sections": "-data-sections", "-faddrsig": "-addrsig",
}  # fmt: skip


class ClangBackend(LlcBackend):
    """LLVM's own result is clang's, which llc's only resembles."""

    def __init__(self, toolchain: Toolchain, source: Source, flags: tuple[str, ...], normal: str) -> None:
        super().__init__(toolchain, source, flags)
        self._normal = normal

    def direct(self, setting: Setting = DEFAULT_SETTING) -> str:
        return self._normal if setting == DEFAULT_SETTING else super().direct(setting)


def run_again(words: Sequence[str]) -> bytes:
    return run_tool(words, timeout=_COMPILE_TIMEOUT).data


def scheduled_object(command: Command, config: Config, cache: Cache | None) -> tuple[bytes, dict[str, Any]]:
    """An object to use in place of the command's, which is empty if there is no better one, and the summary."""
    toolchain = _toolchain_of(Path(command.words[0]))
    flags = _llc_flags(command)
    bitcode = run_again(command.emitting("-emit-llvm-bc", "-emit-llvm-uselists"))
    source = load_ir(bitcode, command.words[-1], toolchain, command.value("-target-cpu"))
    options = with_kernel_options(Options(), config, source.text, toolchain)
    if "amdgpu_kernel" not in source.text:
        raise UnsupportedError("it has no kernel")
    if options.kernels and all(kernel.excluded for kernel in options.kernels):
        raise UnsupportedError("all its kernels are excluded")
    normal = decode(run_again(command.emitting("-S")))
    job = Job(ClangBackend(toolchain, source, flags, normal), source.text, flags)

    def object_of(assembly: str) -> bytes:
        return b"" if assembly == normal else emit(toolchain, assembly, source.chip, ".o")

    def schedule() -> tuple[bytes, Outcome]:
        outcome = optimize(job, options)
        return object_of(outcome.assembly), outcome

    if on_trial := compiled_in_trial(job, options):
        return object_of(on_trial[0]), on_trial[1]
    # Clang's own code stands in the key for those of its options that llc has no flag for.
    result = through(
        cache, lambda: result_key(toolchain, flags, options, source.text, normal), lambda: result_of(schedule)
    )
    if result.cached:
        log(source.name, f"the result for {source.chip} comes from the cache")
    return result.data, result.summary


def _toolchain_of(clang: Path) -> Toolchain:
    try:
        return find_toolchain(clang.resolve().with_name("llc"))
    except WavefitError as error:
        # Its advice is to name another llc, but only this compiler's own will do.
        raise UnsupportedError(str(error).partition(": install ")[0]) from error


def _llc_flags(command: Command) -> tuple[str, ...]:
    flags = [f"-O{command.optimization_level}", *(_LLC_FLAGS[word] for word in command.words if word in _LLC_FLAGS)]
    if features := command.values("-target-feature"):
        flags.append(f"-mattr={','.join(features)}")
    if model := command.value("-mrelocation-model"):
        flags.append(f"-relocation-model={model}")
    return (*flags, *command.values("-mllvm"))
