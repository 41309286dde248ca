"""Hazards that take three or more instructions, as small machines that run along every path from the first."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

from wavefit.audit.counters import drains, wait_instruction
from wavefit.audit.faults import Fault
from wavefit.audit.isa import Isa
from wavefit.audit.operations import Operation, Pipe
from wavefit.audit.registers import EXEC, SGPRS, VCC, VECTORS
from wavefit.audit.requests import CACHE_OPERATION
from wavefit.audit.routine import Routine

_STRIKES = "strikes"
_DRAIN_ARITHMETIC = (Pipe.VMEM, Pipe.LDS, Pipe.EXPORT, Pipe.UNKNOWN)


class _Pattern(NamedTuple):
    start: Callable[[Operation], Hashable | None]  # the state after a first instruction
    step: Callable[[Isa, Any, Operation], Hashable | None]  # the next state, None if the hazard is over, or _STRIKES
    problem: str
    remedy: Sequence[str]
    certain: bool = True


def sequence_faults(routine: Routine) -> Iterator[Fault]:
    for pattern in _patterns(routine):
        states = {each: state for each in routine.distinct if (state := pattern.start(each)) is not None}
        struck: dict[int, int] = {}
        seen: set[tuple[int, Hashable]] = set()
        for start, first in enumerate(routine.code) if states else ():
            if first in states:
                struck |= dict.fromkeys(_strikes(routine, pattern, start, states[first], seen), start)
        for position, start in sorted(struck.items()):
            if position - 1 in struck and struck[position] < position - 1:  # one remedy serves both
                continue
            trace = partial(routine.way_back, position, start.__eq__, lambda position, room: room, 1)
            yield Fault(routine, position, "hazard", pattern.problem, pattern.remedy, trace, pattern.certain)


def _strikes(
    routine: Routine, pattern: _Pattern, start: int, first: Hashable, seen: set[tuple[int, Hashable]]
) -> Iterator[int]:
    pending = [(position, first) for position in routine.successors(start)]
    while pending:
        if (place := pending.pop()) not in seen:
            seen.add(place)
            state = pattern.step(routine.isa, place[1], routine.code[place[0]])
            if state is _STRIKES:
                yield place[0]
            elif state is not None:
                pending += [(position, state) for position in routine.successors(place[0])]


def _patterns(routine: Routine) -> Iterator[_Pattern]:
    isa = routine.isa
    if isa.generation == 9 and isa.xnack is not False:
        problem = "joins the clause of {}, which then overwrites what a replay needs"
        yield _Pattern(_start_clause, _step_clause, problem, ["s_nop 0"], certain=bool(isa.xnack))
    if isa.version == (10, 1):
        problem = "follows {} across a branch, and may overtake it"
        yield _Pattern(_start_branch, _step_branch, problem, [wait_instruction(isa, "store", 0)])
    if isa.version == (11, 0):
        problem = "reads the result of {} before it can be forwarded"
        yield _Pattern(_start_transcendental, _step_transcendental, problem, [wait_instruction(isa, "va_vdst", 0)])
    if isa.generation == 11 and routine.wave_size == 64:
        problem = "reads results from both sides of a change of EXEC, the first from {}"
        yield _Pattern(_start_forwarding, _step_forwarding, problem, [wait_instruction(isa, "va_vdst", 0)])
        problem = "reads an SGPR that was overwritten while {} still read it as a mask"
        yield _Pattern(_start_mask, _step_mask, problem, [wait_instruction(isa, "sa_sdst", 0)])


def _start_clause(first: Operation) -> Hashable | None:
    """With XNACK, a run of memory instructions is replayed as a whole."""
    return (first.pipe, first.reads, first.writes) if first.pipe in (Pipe.SMEM, Pipe.VMEM) else None


def _step_clause(isa: Isa, state: tuple[Pipe, int, int], second: Operation) -> Hashable | None:
    pipe, reads, writes = state
    if second.pipe is not pipe:
        return None
    stores = "store" in second.name or "atomic" in second.name or second.copies
    if writes and (stores or (writes | second.writes) & (reads | second.reads)):
        return _STRIKES
    return pipe, reads | second.reads, writes | second.writes


def _start_branch(first: Operation) -> Hashable | None:
    """On gfx10.1 a branch lets LDS and vector memory instructions pass each other."""
    counts = first.pipe in (Pipe.LDS, Pipe.VMEM) and not first.name.startswith("flat")
    return (first.pipe, False) if counts and not CACHE_OPERATION.match(first.name) else None


def _step_branch(isa: Isa, state: tuple[Pipe, bool], second: Operation) -> Hashable | None:
    pipe, branched = state
    if second.pipe in (Pipe.LDS, Pipe.VMEM) and not second.name.startswith("flat"):
        return _STRIKES if branched and second.pipe is not pipe else None
    return None if drains(isa, second, "store") else (pipe, branched or "branch" in second.name)


def _start_transcendental(first: Operation) -> Hashable | None:
    return (first.writes, 0, 0) if first.transcendental else None


def _step_transcendental(isa: Isa, state: tuple[int, int, int], second: Operation) -> Hashable | None:
    """Six vector instructions end it, or two transcendental ones."""
    result, vector, transcendental = state
    if second.pipe is not Pipe.VALU:
        return None if second.pipe in _DRAIN_ARITHMETIC or drains(isa, second, "va_vdst") else state
    if second.reads & result:
        return _STRIKES
    vector, transcendental = vector + 1, transcendental + second.transcendental
    return (result, vector, transcendental) if vector < 6 and transcendental < 2 else None


def _start_forwarding(first: Operation) -> Hashable | None:
    return (first.writes & VECTORS, False, 0, 0) if first.pipe is Pipe.VALU and first.writes & VECTORS else None


def _step_forwarding(isa: Isa, state: tuple[int, bool, int, int], second: Operation) -> Hashable | None:
    """A result, EXEC changes, another result within three vector instructions, and a reader of both within five."""
    early, switched, late, vector = state
    if second.pipe is not Pipe.VALU:
        if second.pipe in _DRAIN_ARITHMETIC or drains(isa, second, "va_vdst"):
            return None
        return early, switched or bool(second.writes & EXEC), late, vector
    if second.reads & early and second.reads & late:
        return None if any(each & early and each & late for each in second.operands) else _STRIKES
    early, late = early & ~second.writes, late & ~second.writes
    if switched and vector < 3:
        late |= second.writes & VECTORS
    return (early, switched, late, vector + 1) if early and vector < (5 if late else 2) else None


def _start_mask(first: Operation) -> Hashable | None:
    if first.name.startswith("v_div_fmas"):
        return VCC, 0
    takes_mask = first.name.startswith("v_cndmask") or (first.pipe is Pipe.VALU and "_co_ci_" in first.name)
    return (first.operands[-1] & SGPRS or VCC, 0) if takes_mask else None


def _step_mask(isa: Isa, state: tuple[int, int], second: Operation) -> Hashable | None:
    """Another scalar operand of a vector instruction ends it, if it comes before the write."""
    mask, overwritten = state
    if drains(isa, second, "sa_sdst"):
        return None
    if overwritten:
        return _STRIKES if second.reads & overwritten and second.pipe in (Pipe.SALU, Pipe.VALU) else state
    if second.pipe is Pipe.VALU and (second.reads & SGPRS or " 0x" in second.text):
        return None
    return mask, second.writes & mask if second.pipe is Pipe.SALU else 0
