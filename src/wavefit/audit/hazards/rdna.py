"""The hazards of gfx10 and later. The hardware waits for most results here, and these are the exceptions."""

import re
from collections.abc import Callable, Iterator

from wavefit.audit.counters import drains, wait_instruction
from wavefit.audit.faults import Fault
from wavefit.audit.hazards.distances import ANY, ENOUGH, Hazard, wait_states
from wavefit.audit.isa import Isa
from wavefit.audit.operations import Operation, Pipe
from wavefit.audit.registers import EXEC, SCALARS, VECTORS
from wavefit.audit.routine import Routine

_SMALL_FORMAT = re.compile(r"MATRIX_FMT_[BF][FP][46]")


def rdna_hazards(isa: Isa) -> Iterator[Hazard]:
    if isa.version == (10, 1):
        yield from (_VECTOR_MEMORY_SOURCES, _SCALAR_MEMORY_SOURCES, _EXEC_READS)
    if isa.generation == 10:
        yield _DENORMAL_MODE
    if isa.version != (10, 3) and not isa.co_executes:
        yield _PERMUTES
    if isa.co_executes:
        yield _CO_EXECUTION
    elif isa.generation >= 11:
        yield _WMMA_RESULTS


def _waiting(counter: str) -> Callable[[Isa, Operation, int], list[str]]:
    return lambda isa, second, missing: [wait_instruction(isa, counter, 0)]


def _vector_instructions(isa: Isa, instruction: Operation) -> int:
    return ENOUGH if instruction.pipe is Pipe.UNKNOWN else int(instruction.pipe is Pipe.VALU)


def _vector_nops(isa: Isa, second: Operation, missing: int) -> list[str]:
    return ["v_nop"] * missing


# A scalar instruction overwrites an SGPR that a vector memory instruction has yet to read.
_VECTOR_MEMORY_SOURCES = Hazard(
    lambda isa, first: (first.reads & SCALARS | EXEC, 1) if first.pipe in (Pipe.VMEM, Pipe.LDS) else None,
    lambda isa, first, second: (
        second.pipe in (Pipe.SALU, Pipe.SMEM) and bool(second.operand(0) & second.writes & (first.reads | EXEC))
    ),
    lambda isa, each: (
        each.pipe is Pipe.VALU
        or drains(isa, each, "vm_vsrc")
        or (drains(isa, each, "load") and drains(isa, each, "ds"))
    ),
    _waiting("vm_vsrc"),
    unit="",
)
# A vector instruction overwrites an SGPR that a scalar load has yet to read.
_SCALAR_MEMORY_SOURCES = Hazard(
    lambda isa, first: (first.reads, 1) if first.pipe is Pipe.SMEM else None,
    lambda isa, first, second: second.pipe is Pipe.VALU and bool(second.writes & first.reads),
    lambda isa, each: each.pipe is Pipe.SALU or drains(isa, each, "ds"),
    lambda isa, second, missing: ["s_mov_b32 null, 0"],
    unit="",
)
# A comparison overwrites EXEC before a scalar instruction has read it.
_EXEC_READS = Hazard(
    lambda isa, first: (EXEC, 1) if first.pipe is Pipe.SALU and first.reads & EXEC else None,
    lambda isa, first, second: second.pipe is Pipe.VALU and bool(second.writes & EXEC),
    lambda isa, each: bool(each.pipe is Pipe.VALU and each.writes & SCALARS) or drains(isa, each, "sa_sdst"),
    _waiting("sa_sdst"),
    unit="",
)
# A floating-point atomic reads the denormal mode late.
_DENORMAL_MODE = Hazard(
    lambda isa, first: (ANY, 3) if first.pipe is Pipe.VMEM and "_atomic_f" in first.name else None,
    lambda isa, first, second: 3 if second.name == "s_denorm_mode" else 0,
    lambda isa, each: ENOUGH if each.pipe is Pipe.VALU or each.name.startswith("s_waitcnt") else wait_states(isa, each),
)


def _copy_in_place(isa: Isa, second: Operation, missing: int) -> list[str]:
    """A `v_nop` would be dropped before it counts."""
    source = second.arguments.split(",")[1].strip()
    return [f"v_mov_b32_e32 {source}, {source}"]


# A permute misses the EXEC that the comparison before it wrote.
_PERMUTES = Hazard(
    lambda isa, first: (ANY, 1) if first.name.startswith("v_cmpx") else None,
    lambda isa, first, second: second.name.startswith("v_permlane") and len(second.operands) > 1,
    lambda isa, each: each.pipe is Pipe.VALU and each.name != "v_nop",
    _copy_in_place,
    unit="",
)


def _wmma_inputs(instruction: Operation) -> int:
    """Its factors, and the index of a sparse one."""
    index = instruction.operand(3) if instruction.name.startswith("v_swmmac") else 0
    return instruction.operand(1) | instruction.operand(2) | index


_WMMA_RESULTS = Hazard(
    lambda isa, first: (first.writes, 1) if first.matrix else None,
    lambda isa, first, second: second.matrix and bool(first.writes & _wmma_inputs(second)),
    _vector_instructions,
    _vector_nops,
    unit="vector instruction",
)


def _slots(wmma: Operation, *, at_most: bool) -> int:
    """How many vector instructions can issue while it runs. LLVM's releases disagree about the 8-bit floats."""
    name = wmma.name
    if "16x16x4_f" in name:  # it does not run on the matrix unit
        return 0
    if name.startswith("v_swmmac"):
        return 4 if "_iu" in name else 2
    if "_iu" in name or (at_most and "f8f6f4" in name and len(_SMALL_FORMAT.findall(wmma.text)) < 2):
        return 8
    return 1 if not at_most and ("16x16x64" in name or wmma.text.count("MATRIX_FMT_FP4") == 2) else 4


def _beside(first: Operation, second: Operation, *, at_most: bool) -> int:
    if second.pipe is not Pipe.VALU or second.transcendental:
        return 0
    slots = _slots(first, at_most=at_most) if first.matrix else 1
    if first.matrix and second.matrix:
        return 1 + slots * bool(_slots(second, at_most=False)) if first.writes & _wmma_inputs(second) else 0
    if first.matrix:
        return slots if first.writes & second.touched or _wmma_inputs(first) & second.writes else 0
    if first.name.endswith("f64") and not at_most:
        return 0
    return int(bool(first.writes & second.reads or first.reads & second.writes))


def _opens_co_execution(isa: Isa, first: Operation) -> tuple[int, int] | None:
    if first.matrix:
        return first.touched & VECTORS, 9
    return (first.touched, 1) if first.transcendental else None


_CO_EXECUTION = Hazard(
    _opens_co_execution,
    lambda isa, first, second: _beside(first, second, at_most=False),
    _vector_instructions,
    _vector_nops,
    "vector instruction",
    lambda isa, first, second: _beside(first, second, at_most=True),
)


def early_releases(routine: Routine) -> Iterator[Fault]:
    """The message that frees a wave's VGPRs has to follow a nop."""
    releases = {each for each in routine.distinct if "MSG_DEALLOC_VGPRS" in each.text and not routine.isa.co_executes}
    for position, instruction in enumerate(routine.code) if releases else ():
        if instruction in releases and any(routine.code[at].name != "s_nop" for at in routine.predecessors(position)):
            yield Fault(routine, position, "hazard", "needs a nop before it", ["s_nop 0"])
