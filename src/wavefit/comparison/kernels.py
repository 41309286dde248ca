"""A kernel of a finished build, with figures that mean the same whatever kind of file it came from."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from wavefit.assembly.model import AsmFunction, Assembly
from wavefit.kernel.figures import measure, reached_functions
from wavefit.kernel.launch import Kernel
from wavefit.target.chips import Target, find_chip
from wavefit.target.demand import RegisterDemand
from wavefit.target.occupancy import Launch, occupancy
from wavefit.target.setup import Setup


class LaunchSizes(NamedTuple):
    """0 means unknown."""

    group_size: int = 0
    dynamic_lds: int = 0


class Numbers(NamedTuple):
    """None where the file does not tell."""

    waves: float | None
    vgprs: int  # with the AGPRs, as a code object counts them
    agprs: int
    sgprs: int
    vgpr_spills: int | None
    sgpr_spills: int | None
    scratch_bytes: int
    modelled_clocks: float | None


@dataclass(frozen=True, eq=False)
class BuiltKernel:
    name: str
    chip: str
    numbers: Callable[[LaunchSizes], Numbers]
    launch: LaunchSizes | None = None  # where the build records it
    modes: str = ""  # such as `xnack+`
    file: str = ""  # within its folder or its batch


def built_kernel(function: AsmFunction, module: Assembly, charged_vgprs: int, *, counts_spills: bool) -> BuiltKernel:
    """`charged_vgprs` is what the descriptor asks for, which is more than the code uses where LLVM holds waves down."""
    used = function.resources
    plain = Numbers(None, used.total_vgprs, used.agprs, used.sgprs, None, None, used.scratch_bytes, None)
    if counts_spills:
        plain = plain._replace(vgpr_spills=used.vgpr_spills, sgpr_spills=used.sgpr_spills)
    if (chip := find_chip(module.chip)) is None:
        return BuiltKernel(function.name, module.chip, lambda _: plain)
    target = Target(chip, function.wave_size, cu_mode=function.is_kernel and not used.wgp_mode)
    return BuiltKernel(function.name, module.chip, partial(_launched, plain, function, module, target, charged_vgprs))


def _launched(
    plain: Numbers, function: AsmFunction, module: Assembly, target: Target, charged_vgprs: int, launch: LaunchSizes
) -> Numbers:
    # llc's own count of waves is not used: a code object lacks it, and its formula changes between releases.
    used = function.resources
    least, most = used.required_group_size or 1, used.required_group_size or used.max_group_size
    waves = occupancy(
        target, RegisterDemand.of(vgprs=charged_vgprs, agprs=0, sgprs=used.sgprs), Launch((least, most), used.lds_bytes)
    ).llvm_waves
    group_size = used.required_group_size or (launch.group_size if launch.group_size <= most else 0)
    lds_bytes = used.lds_bytes + launch.dynamic_lds
    if lds_bytes > target.chip.lds_per_group:  # the size was meant for another kernel
        lds_bytes = used.lds_bytes
    setup = Setup(target, {"amdgpu-flat-work-group-size": f"{least},{most}"})
    kernel = Kernel(function.name, setup, group_size, lds_bytes, lds_unknown=False, direct_llvm_waves=waves)
    callees = reached_functions(function, {each.name: each for each in module.functions})[1:]
    counted = replace(function, resources=replace(used, llvm_waves=waves))
    figures = measure(Assembly(module.chip, (counted, *callees)), [kernel])[function.name]
    return plain._replace(waves=figures.waves, modelled_clocks=round(figures.clocks.expected, 1))
