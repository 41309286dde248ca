"""What one instruction costs on a chip, in modelled clocks. docs/internals/time-model.md gives the sources."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import cache

from wavefit.target.chips import Target
from wavefit.target.costs import llvm_cost
from wavefit.target.opcodes import Opcode, find_opcode


class Unit(IntEnum):
    """A SIMD's own units, and its share of those that it has in common with its neighbours."""

    SCALAR = 0
    VECTOR = 1
    MATRIX = 2
    TRANSCENDENTAL = 3
    LDS = 4
    MEMORY = 5


class Counter(IntEnum):
    """Requests that a wave can only wait for by counting."""

    LOAD = 0
    STORE = 1
    LDS = 2
    SCALAR = 3


@dataclass(frozen=True, slots=True)
class Cost:
    issue: int  # until the wave can issue again
    units: tuple[Unit, ...] = (Unit.SCALAR,)
    busy: int = 0  # for how long it holds the units
    latency: int = 0  # from its start on the units to its result
    counter: Counter | None = None  # a request queues for its unit without holding up the wave


FREE = Cost(0)
_LATENCY = {Unit.MEMORY: 320, Unit.LDS: 64, Unit.SCALAR: 48}
_MEMORY_BYTES_PER_CLOCK = 64  # per CU
_CLOCKS_PER_DOUBLE = {"gfx900": 64, "gfx906": 8, "gfx908": 8}  # LLVM's models ignore the published FP64 rates
_RDNA_PIPELINE = 4  # clocks from an instruction's last pass to its result


def issue_clocks(target: Target) -> int:
    """Before gfx10, a SIMD gets its turn to issue every fourth clock."""
    return 4 if target.chip.generation == 9 else 1


@cache
def instruction_cost(target: Target, opcode: Opcode) -> Cost:
    """For a MIR opcode and an assembly mnemonic alike."""
    slot, name = issue_clocks(target), opcode.name.lower()
    if opcode.meta:
        return FREE
    if opcode.smem:
        return Cost(slot, (Unit.SCALAR,), slot, slot + _LATENCY[Unit.SCALAR], Counter.SCALAR)
    if (opcode.ds or opcode.vector_memory) and not re.search(r"_(gl\d_)?(inv|wb)", name):
        return _memory_cost(target, opcode, name)
    if opcode.valu:
        return _vector_cost(target, opcode, name)
    return Cost(slot, (Unit.SCALAR,), slot, slot * _llvm_latency(target, opcode) if opcode.salu else slot)


def access_dwords(name: str) -> int:
    """The 32-bit words that each lane moves, from an opcode's name in lower case."""
    width = re.search(r"dwordx(\d+)|_x(2)\b|_[biuf](64|96|128|256|512)(?!\d)|format_(xyzw|xyz|xy)", name)
    words = 1 if width is None else int(width[3]) // 32 if width[3] else int(width[1] or width[2] or len(width[4]))
    return words * (2 if re.match(r"ds_(read2|write2|\w+_2addr)", name) else 1)


def _memory_cost(target: Target, opcode: Opcode, name: str) -> Cost:
    simds_per_cu = 4 if target.chip.generation == 9 else 2
    # While every SIMD of the CU streams, each gets its share of the bandwidth.
    shared_bytes = access_dwords(name) * 4 * target.wave_size * simds_per_cu
    if opcode.ds:
        unit, counter = Unit.LDS, Counter.LDS
        busy = shared_bytes // (256 if target.chip.name in ("gfx950", "gfx1250") else 128)
    else:
        counted_apart = target.chip.generation > 9 and not opcode.explicit_defs and opcode.may_store
        unit, counter = Unit.MEMORY, Counter.STORE if counted_apart and "_load" not in name else Counter.LOAD
        busy = shared_bytes // _MEMORY_BYTES_PER_CLOCK
    return Cost(issue_clocks(target), (unit,), busy, busy + _LATENCY[unit], counter)


def _llvm_latency(target: Target, opcode: Opcode) -> int:
    cost = llvm_cost(target.chip.name, opcode.cost_class)
    return 1 if cost is None or opcode.branch or opcode.side_effects else cost.latency


def _vector_cost(target: Target, opcode: Opcode, name: str) -> Cost:
    cost = llvm_cost(target.chip.name, opcode.cost_class)
    latency = cost.latency if cost else 1
    on_matrix_unit = cost is not None and any(use.unit == "HWXDL" for use in cost.units)
    if target.chip.generation > 9:
        return _rdna_cost(target, opcode, name, latency, on_matrix_unit)
    if on_matrix_unit:
        return Cost(4, (Unit.MATRIX,), 4 * latency, 4 * latency)
    busy = 4 * latency
    if "f64" in name and not opcode.trans:
        busy = _CLOCKS_PER_DOUBLE.get(target.chip.name, busy)
    elif re.match(r"v_(cvt|div_scale|div_fmas)", name):
        busy = 4  # LLVM's figure is that of the first GCN chips
    blocks_matrix = target.chip.name in ("gfx942", "gfx950") and (opcode.dot or re.match(r"v_pk_\w+_f32", name))
    return Cost(4, (Unit.VECTOR, Unit.MATRIX) if blocks_matrix else (Unit.VECTOR,), busy, busy)


def _rdna_cost(target: Target, opcode: Opcode, name: str, latency: int, on_matrix_unit: bool) -> Cost:
    passes = target.wave_size // 32
    if on_matrix_unit:
        return Cost(1, (Unit.MATRIX,), latency, latency + _RDNA_PIPELINE)
    if opcode.wmma:  # LLVM has no figure; these follow from the published matrix throughput
        narrow = re.search(r"iu4" if target.chip.generation == 11 else r"iu[48]|[fb][pf]8", name)
        busy = (32 if target.chip.generation == 11 else 16) // (2 if narrow else 1)
        return Cost(1, (Unit.VECTOR,), busy, busy + _RDNA_PIPELINE)
    if opcode.trans and "f64" not in name:
        return Cost(passes, (Unit.TRANSCENDENTAL, Unit.VECTOR), 4 * passes, latency)
    busy = max(latency - _RDNA_PIPELINE, 1) * passes
    return Cost(passes, (Unit.VECTOR,), busy, busy + _RDNA_PIPELINE)


@cache
def copy_cost(target: Target, dwords: int, scalar: bool) -> Cost:
    """A copy that the allocator cannot remove: one move for each 32-bit register."""
    move = find_opcode("S_MOV_B32" if scalar else "V_MOV_B32_e32")
    assert move is not None
    one = instruction_cost(target, move)
    return Cost(one.issue * dwords, one.units, one.busy * dwords, one.latency + one.busy * (dwords - 1))
