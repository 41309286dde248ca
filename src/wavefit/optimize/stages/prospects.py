"""Tells from LLVM's finished code, without a search, that no schedule can be noticeably faster."""

from wavefit.assembly.model import AsmFunction
from wavefit.kernel.figures import KernelFigures
from wavefit.kernel.launch import Kernel
from wavefit.options import Effort, Options
from wavefit.scheduler.dual_issue.halves import has_dual_issue
from wavefit.timing.machine import Unit
from wavefit.timing.model import Trip, function_trips

_NOTICEABLE = 1.005


def has_prospects(kernel: Kernel, code: AsmFunction, direct: KernelFigures, options: Options) -> bool:
    """False if it spills nothing and its busiest unit never rests, so that neither order nor waves can help."""
    asks_for_more = options.waves_come_first or options.exhaustive or options.listing.trace
    if asks_for_more or options.for_kernel(kernel.name).effort is Effort.MAX:
        return True
    if direct.resources.vgpr_spills or direct.resources.sgpr_spills:
        return True
    pairs = has_dual_issue(kernel.target)
    least = sum(_least_clocks(trip, pairs) * trip.weight for trip in function_trips(code, kernel.target))
    return direct.clocks.expected > least * _NOTICEABLE


def _least_clocks(trip: Trip, pairs: bool) -> float:
    """The work of its busiest unit, without the allocator's moves to AGPRs, and with all paired that might pair."""
    busy = [0.0] * len(Unit)
    for instruction, step in zip(trip.instructions, trip.steps, strict=True):
        cost, name = step.cost, instruction.mnemonic
        may_pair = pairs and cost.busy == 1 and name.startswith("v_") and not name.startswith("v_dual")
        for unit in () if name.startswith("v_accvgpr") else cost.units:
            busy[unit] += cost.busy / (1 + may_pair)
    return max(busy)
