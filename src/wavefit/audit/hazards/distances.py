"""A hazard is a pair of instructions with too little between them, on any path."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from wavefit.audit.counters import number
from wavefit.audit.faults import Fault
from wavefit.audit.isa import Isa
from wavefit.audit.operations import Operation, Pipe
from wavefit.audit.registers import EXEC
from wavefit.audit.routine import Routine

ENOUGH = 1 << 10  # what an instruction counts for if it ends the hazard
ANY = -1  # for a hazard that needs no shared register
_LONGEST_NOP = 8

Needs = Callable[[Isa, Operation, Operation], int]


def wait_states(isa: Isa, instruction: Operation) -> int:
    if instruction.name == "s_nop":
        return ((number(instruction.arguments) or 0) & 0xF) + 1
    return ENOUGH if instruction.pipe is Pipe.UNKNOWN else 1


def nops(isa: Isa, second: Operation, missing: int) -> list[str]:
    return [f"s_nop {min(left, _LONGEST_NOP) - 1}" for left in range(missing, 0, -_LONGEST_NOP)]


def nothing(isa: Isa, first: Operation, second: Operation) -> int:
    return 0


class Hazard(NamedTuple):
    opens: Callable[[Isa, Operation], tuple[int, int] | None]
    """For a first instruction: the registers that a second must touch, and the most that any second needs."""
    needs: Needs
    counts: Callable[[Isa, Operation], int] = wait_states  # what an instruction in between is worth
    remedy: Callable[[Isa, Operation, int], Sequence[str]] = nops
    unit: str = "wait state"  # empty where one instruction of the right kind is all that is needed
    padded: Needs = nothing
    """What LLVM leaves, where the manuals ask for less or do not say."""


def too_close(routine: Routine, hazard: Hazard) -> Iterator[Fault]:
    """The worst shortfall at each second instruction."""
    isa, code = routine.isa, routine.code
    opened = {each: reach for each in routine.distinct if (reach := hazard.opens(isa, each))}
    if not opened:
        return
    counts = {each: hazard.counts(isa, each) for each in routine.distinct}
    worst: dict[tuple[int, bool], tuple[int, int, int]] = {}
    for start, first in enumerate(code):
        if first not in opened:
            continue
        for position, distance in _within_reach(routine, start, *opened[first], counts):
            for certain, needs in ((True, hazard.needs), (False, hazard.padded)):
                if (needed := needs(isa, first, code[position])) > distance:
                    key = position, certain
                    worst[key] = max(worst.get(key, (0, 0, 0)), (needed - distance, needed, start))
                    break
    for (position, certain), (missing, needed, start) in sorted(worst.items()):
        problem = "follows {} with nothing between them that ends the hazard"
        if hazard.unit:
            problem = f"needs {needed} {hazard.unit}{'s' * (needed > 1)} after {{}}, and has {needed - missing}"
        trace = partial(_way, routine, start, position, needed, counts)
        padding = max(hazard.padded(isa, code[start], code[position]) - needed, 0)
        remedy = hazard.remedy(isa, code[position], missing + padding)
        yield Fault(routine, position, "hazard", problem, remedy, trace, certain, missing)


def _within_reach(
    routine: Routine, start: int, registers: int, reach: int, counts: dict[Operation, int]
) -> Iterator[tuple[int, int]]:
    """The instructions that touch the registers, each with its distance."""
    code, exits, first = routine.code, routine.exits, routine.code[start]
    nearest: dict[int, tuple[int, int]] = {}
    pending = [(position, 0, registers) for position in routine.successors(start)]
    while pending:
        position, distance, registers = pending.pop()
        while distance < reach:
            second = code[position]
            if registers & EXEC or registers & second.touched:
                yield position, distance
                if first.matrix and second.matrix and routine.isa.cdna:  # its result is now the one to wait for
                    registers &= ~second.writes
            distance += counts[second]
            if position in exits:
                known, watched = nearest.get(position, (reach, 0))
                if distance < known or registers & ~watched:
                    nearest[position] = min(distance, known), registers | watched
                    pending += [(each, *nearest[position]) for each in exits[position]]
                break
            position += 1


def _way(routine: Routine, start: int, end: int, needed: int, counts: dict[Operation, int]) -> list[int]:
    return routine.way_back(end, start.__eq__, lambda position, room: room - counts[routine.code[position]], needed)
