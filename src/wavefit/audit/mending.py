"""Adding to assembly text what its faults lack."""

import re
from collections.abc import Iterable
from itertools import takewhile

from wavefit.audit.counters import number
from wavefit.audit.faults import Fault
from wavefit.audit.reading import instruction_column
from wavefit.audit.routine import Routine

_LONGEST_CLAUSE = 64
_LONGEST_ADDRESS = 6  # so many instructions may follow `s_getpc` and count on their distance from it
_RELATIVE = re.compile(r"@(?:rel|gotpcrel)")
_USES_ITS_ADDRESS = ("s_getpc", "s_get_pc", "s_add_pc")
_LABEL = re.compile(r"[A-Za-z_.$][\w.$]*|\d+[bf]")
_BRANCHES = ("s_branch", "s_cbranch", "s_call")


def is_mendable(fault: Fault) -> bool:
    """Inline assembly may jump by a number of bytes, which one more instruction would make wrong."""
    routine, position = fault.routine, fault.position
    above, below = (
        list(takewhile(lambda at: routine.origins[at].inline, way))
        for way in (range(position - 1, -1, -1), range(position, len(routine.code)))
    )
    return bool(fault.remedy) and not (above and below and any(_counts_bytes(routine, at) for at in above + below))


def with_remedies(text: str, faults: Iterable[Fault]) -> str:
    """The faults are those of routines that were read from the text."""
    lines = text.split("\n")
    added: dict[int, list[str]] = {}
    removed: set[int] = set()
    last_pause: tuple[Routine, int] | None = None
    for fault in filter(is_mendable, faults):
        routine, position = fault.routine, _free_place(fault.routine, fault.position)
        if fault.rule == "hazard":
            # The pause for one instruction may serve its neighbours as well, so those wait for the next proof.
            if last_pause and last_pause[0] is routine and last_pause[1] in fault.path[1:]:
                continue
            last_pause = routine, fault.position
        added.setdefault(routine.origins[position].line - 1, []).extend(fault.remedy)
        removed.update(
            routine.origins[each].line - 1 for each in (*fault.superseded, *_clause_around(routine, position))
        )
    for index in {*added, *removed}:
        column = instruction_column(line := lines[index])
        instructions = [*added.get(index, ()), *[line[column:]] * (index not in removed)]
        lines[index] = (line[:column] + "\n\t".join(instructions)).rstrip()
    return "\n".join(line for index, line in enumerate(lines) if line or index not in removed)


def _counts_bytes(routine: Routine, position: int) -> bool:
    instruction = routine.code[position]
    if instruction.name.startswith(_BRANCHES):
        return position not in routine.targets or not _LABEL.fullmatch(instruction.arguments.rpartition(",")[2].strip())
    return instruction.name.startswith(_USES_ITS_ADDRESS)


def _free_place(routine: Routine, position: int) -> int:
    """Nothing may be put between `s_getpc` and the offsets that count from it."""
    if any(_RELATIVE.search(each.text) for each in routine.code[position : position + _LONGEST_ADDRESS]):
        for earlier in range(position - 1, max(position - _LONGEST_ADDRESS, 0) - 1, -1):
            if "@hi" in routine.code[earlier].text or "rel64" in routine.code[earlier].text:
                break
            if routine.code[earlier].name.startswith(("s_getpc", "s_get_pc")):
                return earlier
    return position


def _clause_around(routine: Routine, position: int) -> list[int]:
    """A clause may hold no wait. It is only a hint, so it goes."""
    for earlier in range(position - 1, max(position - _LONGEST_CLAUSE, 0) - 1, -1):
        if (instruction := routine.code[earlier]).name == "s_clause":
            return [earlier] * (position - earlier <= ((number(instruction.arguments) or 0) & 0x3F) + 1)
    return []
