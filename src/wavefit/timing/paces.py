"""What the search's estimate assumes of a run, and the pace of each instruction under that."""

from dataclasses import dataclass
from functools import lru_cache

from wavefit.timing.costs import queue_clocks
from wavefit.timing.estimate import Gate, Pace
from wavefit.timing.expected import Expected
from wavefit.timing.machine import Machine, Memory, Unit
from wavefit.timing.nodes import NodeCost


@dataclass(frozen=True)
class Workload:
    """What is known of how a function runs, beside its instructions."""

    group_mates: float = 1.0  # the waves of one workgroup on a SIMD, which barriers keep in step
    expected: Expected | None = None


UNKNOWN_WORKLOAD = Workload()


@lru_cache(maxsize=1 << 12)
def pace_of(machine: Machine, node: NodeCost, in_step: float = 1.0, memory: Memory | None = None) -> Pace:
    """`in_step` waves of each SIMD ask for the same unit at once. Without `memory`, it is the typical one."""
    cost = node.cost
    if not cost.busy:
        return Pace(cost.issue)
    if cost.moved_bytes:
        return _request_pace(machine, node, in_step, memory or machine.typical)
    pace = Pace(cost.issue, Gate[cost.units[0].name], round(cost.busy * in_step), latency=cost.latency)
    if pace.unit is Gate.SCALAR:
        behind = machine.scalar_to_branch - machine.slot if node.opcode.name.startswith("S_CBRANCH") else 0
        return pace._replace(queue=-behind, gate=Gate.AFTER_COMPARE, counter=cost.counter)
    to_scalar = machine.compare_to_scalar if cost.writes_scalar else 0
    pace = pace._replace(to_request=machine.vector_to_request, to_scalar=to_scalar)
    if pace.unit is Gate.VECTOR:
        return pace._replace(gate=Gate.MATRIX) if Unit.MATRIX in cost.units else pace
    pace = pace._replace(gate=Gate.VECTOR, gate_busy=round(cost.blocks_vector * in_step))
    return pace._replace(to_request=min(cost.blocks_vector, 2 * machine.slot)) if pace.unit is Gate.MATRIX else pace


def _request_pace(machine: Machine, node: NodeCost, in_step: float, memory: Memory) -> Pace:
    cost, unit = node.cost, node.cost.units[0]
    service, flight = cost.busy, cost.latency - cost.busy
    if unit is Unit.MEMORY:
        service = cost.moved_bytes * machine.target.simds // memory.bytes_per_clock
        flight = flight if node.opcode.flat_scratch else memory.latency
    busy, queue = round(service * in_step), queue_clocks(machine, unit, memory)
    latency = busy + (flight if node.measured_latency is None else node.measured_latency)
    return Pace(cost.issue, Gate[unit.name], busy, queue, Gate.AFTER_VECTOR, latency=latency, counter=cost.counter)
