"""A CU or WGP as one value: its issue gaps, queues and latencies, in clocks, each with its source.

*Traces* are the thread traces of gfx942 and gfx950 that docs/internals/time-model.md credits. The other gfx9 chips take
their figures, unmeasured. *RDNA traces* are tinygrad's, of small kernels on gfx1100, gfx1200 and gfx1201.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from enum import IntEnum
from functools import cache
from typing import NamedTuple

from wavefit.target.chips import Target

VALIDATED_CHIPS = ("gfx942", "gfx950")


class Unit(IntEnum):
    """A SIMD's own units, and the two that it has in common with its neighbours."""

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


class Memory(NamedTuple):
    """How far away a kernel's data is. The code does not say, so every time is found for two of these."""

    latency: int  # from the end of a request's service to its result
    bytes_per_clock: int  # for all the SIMDs together


@dataclass(frozen=True)
class Machine:
    """The SIMDs that a workgroup can span. A *gap* is the least time between two issues of one wave."""

    target: Target
    slot: int  # between two turns of a SIMD to issue
    vector_to_request: int  # gap from a vector instruction to an LDS or memory request, dependent or not
    compare_to_scalar: int  # gap from a vector instruction that writes an SGPR to any scalar one
    scalar_to_branch: int  # gap from a scalar instruction to a conditional branch
    taken_branch: int  # gap from a taken branch to its target
    barrier: int  # from the last wave's arrival until all can issue
    vector_pipeline: int  # from a vector instruction's last pass to its result
    scalar_latency: int  # of a scalar load that hits
    lds_latency: int  # from the end of a request's service to its result
    lds_bytes_per_clock: int
    lds_queue_bytes: int  # a request cannot issue while more than this waits for service
    lds_write_clocks: int  # for each dword, a write holds its wave and the port that two SIMDs share
    memory_queue_bytes: int
    scratch_latency: int  # what a wave has just spilled stays near, wherever its data is
    near: Memory
    far: Memory

    def __hash__(self) -> int:
        return hash((self.target.chip.name, self.near, self.far))  # quick, since each decoded line looks it up

    @property
    def memories(self) -> tuple[Memory, Memory]:
        return self.near, self.far

    @property
    def typical(self) -> Memory:
        """The geometric middle, for an estimate that can afford only one memory."""
        return Memory(*(round((near * far) ** 0.5) for near, far in zip(self.near, self.far, strict=True)))


class Figure(NamedTuple):
    value: int
    source: str


_GFX9 = {
    "slot": Figure(4, "traces: from one scalar or vector instruction to the next"),
    "vector_to_request": Figure(12, "traces: the least and the commonest gap"),
    "compare_to_scalar": Figure(20, "traces: the only gap seen"),
    "scalar_to_branch": Figure(8, "traces: the commonest gap"),
    "taken_branch": Figure(20, "traces: the least and the commonest gap"),
    "barrier": Figure(8, "an estimate: two turns"),
    "vector_pipeline": Figure(0, "traces: a dependent instruction issues in the next turn"),
    "scalar_latency": Figure(40, "traces: the least latency"),
    "lds_latency": Figure(50, "traces: 56 with the service"),
    "lds_bytes_per_clock": Figure(128, "traces: four waves issue a ds_read_b64 every 16 clocks each"),
    "lds_queue_bytes": Figure(4608, "traces: never over 36 clocks of service wait, in nine kernels"),
    "lds_write_clocks": Figure(4, "traces: 8, 12 and 20 clocks for 1, 2 and 4 dwords, never side by side in a pair"),
    "memory_queue_bytes": Figure(10752, "traces: never over 168 clocks of service wait, in fourteen kernels"),
    "scratch_latency": Figure(200, "traces: the median of a spilling GEMM"),
    "near_latency": Figure(280, "traces: the kernels whose data is in L2 have medians of 216 to 430"),
    "near_bytes_per_clock": Figure(64, "AMD's peak rate of the first-level cache, which the traces reach"),
    "far_latency": Figure(1000, "traces: the gfx942 GEMMs' first deciles, which have little queueing, are 992 and up"),
    "far_bytes_per_clock": Figure(32, "an estimate: half the peak"),
}
_GFX950 = {
    "lds_latency": Figure(47, "traces: 48 to 52 with the service"),
    "lds_bytes_per_clock": Figure(256, "AMD's peak rate"),
    "lds_queue_bytes": Figure(8192, "traces: never over 32 clocks of service wait, in three kernels"),
}
# For one CU, which is two SIMDs. A WGP has twice the rates and queues.
_RDNA = {
    "slot": Figure(1, "RDNA traces: between independent vector instructions"),
    "vector_to_request": Figure(17, "RDNA traces: the least gap"),
    "compare_to_scalar": Figure(0, "not measured"),
    "scalar_to_branch": Figure(10, "RDNA traces: the least gap"),
    "taken_branch": Figure(18, "RDNA traces: 17 clocks more than one that is not taken"),
    "vector_pipeline": Figure(4, "RDNA traces: 5 clocks to a dependent instruction"),
    "lds_latency": Figure(32, "RDNA traces: 31 to 37 with the service"),
    "lds_bytes_per_clock": Figure(128, "AMD's peak rate"),
    "lds_write_clocks": Figure(0, "RDNA traces: a write holds its wave no longer than a read"),
}
_GFX1250 = {"lds_bytes_per_clock": Figure(256, "an estimate: as on gfx950")}


def chip_figures(target: Target) -> Mapping[str, Figure]:
    """Each figure with its source. What is not known for a chip is that of gfx9."""
    by_chip = {"gfx950": _GFX950, "gfx1250": _GFX1250}.get(target.chip.family, {})
    return _GFX9 | (_RDNA if target.chip.generation > 9 else {}) | by_chip


@cache
def machine_of(target: Target) -> Machine:
    compute_units = 1 if target.chip.generation == 9 else target.simds // 2
    values = {
        name: figure.value * (compute_units if "bytes" in name else 1) for name, figure in chip_figures(target).items()
    }
    near, far = (Memory(values.pop(f"{at}_latency"), values.pop(f"{at}_bytes_per_clock")) for at in ("near", "far"))
    return Machine(target, near=near, far=far, **values)


def issue_clocks(target: Target) -> int:
    """Before gfx10, a SIMD gets its turn to issue every fourth clock."""
    return machine_of(target).slot
