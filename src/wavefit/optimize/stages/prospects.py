"""Tells from LLVM's finished code, without a search, that no schedule can be clearly faster."""

from wavefit.assembly.model import AsmFunction
from wavefit.kernel.figures import KernelFigures
from wavefit.kernel.launch import Kernel
from wavefit.optimize.rules import CLEAR_GAIN
from wavefit.options import Effort, Options
from wavefit.scheduler.dual_issue.halves import has_dual_issue
from wavefit.timing.machine import Machine, Unit
from wavefit.timing.model import Trip, function_trips


def has_prospects(kernel: Kernel, code: AsmFunction, direct: KernelFigures, options: Options) -> bool:
    """False if it spills nothing and its busiest unit never rests, so that neither order nor waves can help."""
    asks_for_more = options.waves_come_first or options.exhaustive or options.listing.trace
    if asks_for_more or options.for_kernel(kernel.name).effort is Effort.MAX:
        return True
    if direct.resources.vgpr_spills or direct.resources.sgpr_spills:
        return True
    pairs = has_dual_issue(kernel.target)
    measured = kernel.expected if kernel.expected and kernel.expected.measured else None
    trips = function_trips(code, kernel.machine, kernel.crowd(direct.llvm_waves), measured)
    least = sum(_least_clocks(trip, kernel.machine, pairs) * trip.weight for trip in trips)
    return direct.clocks.expected > least * CLEAR_GAIN


def _least_clocks(trip: Trip, machine: Machine, pairs: bool) -> float:
    """The work of its busiest unit, without the allocator's moves to AGPRs, and with all paired that might pair."""
    busy = [0.0] * len(Unit)
    for instruction, step, share in zip(trip.instructions, trip.steps, trip.shares, strict=True):
        cost, name = step.cost, instruction.mnemonic
        may_pair = pairs and cost.busy == 1 and name.startswith("v_") and not name.startswith("v_dual")
        if Unit.LDS in cost.units:  # a write's time at the port can pass beside the service of others
            busy[Unit.LDS] += share * cost.moved_bytes * machine.target.simds / machine.lds_bytes_per_clock
        elif not name.startswith("v_accvgpr"):
            busy[cost.units[0]] += share * cost.busy / (1 + may_pair)
    return max(busy)
