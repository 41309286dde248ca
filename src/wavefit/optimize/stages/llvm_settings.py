"""The candidates that LLVM makes by itself."""

from collections.abc import Iterator, Sequence

from wavefit.efforts import ALLOWANCES
from wavefit.kernel.launch import Kernel
from wavefit.kernel.wave_targets import levels
from wavefit.options import Effort, Options
from wavefit.toolchain.backend import Setting


def llvm_settings(kernels: Sequence[Kernel], options: Options) -> Iterator[tuple[str, Setting]]:
    """Each with its label."""
    for strategy in ALLOWANCES[options.effort].llvm_strategies:
        yield f"llvm: {strategy}", Setting(strategy)
    if options.effort is not Effort.FAST:
        yield "llvm: trackers", Setting(trackers=True)
    if requests := tuple((kernel.name, request) for kernel in kernels if (request := one_more_wave(kernel))):
        yield "llvm: one more wave", Setting(waves=requests)


def one_more_wave(kernel: Kernel) -> str | None:
    """A value for `amdgpu-waves-per-eu` that keeps the author's upper end."""
    above = [level.llvm_waves for level in levels(kernel) if level.llvm_waves > kernel.direct_llvm_waves]
    return ",".join(map(str, (above[0], *kernel.setup.numbers("amdgpu-waves-per-eu")[1:2]))) if above else None
