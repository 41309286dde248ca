"""The lines that a kernel's LDS comes from."""

import re
from collections import Counter

from wavefit.explanation.places import SourcePlace
from wavefit.explanation.program import FlatProgram
from wavefit.ir.debug_info import SourceFrame

_LDS = 3
_DECLARATION = re.compile(r"^[^/(]*\b(?:__shared__|__local|local)\b[^(=]*\w\s*\[")


def lds_places(program: FlatProgram) -> tuple[list[SourcePlace], list[SourcePlace]]:
    """The lines that declare arrays in LDS, and those that fill it, the busiest first.

    Line tables say nothing of variables, so declarations are looked for in the text of the functions that use LDS.
    """
    filled: Counter[SourcePlace] = Counter()
    functions: dict[SourceFrame, int] = {}  # from the first line of each to its last access
    for instruction, place in zip(program.instructions, program.places, strict=True):
        for access in instruction.memory:
            if access.address_space == _LDS:
                filled[place] += access.stores * (access.size or 1)
                for frame in place.frames:
                    start = frame._replace(line=frame.function_line)
                    functions[start] = max(functions.get(start, 0), frame.line)
    declared = [
        SourcePlace((start._replace(line=number),))
        for start, last in functions.items()
        for number in range(start.line, last)
        if _DECLARATION.match(program.sources.line(start.file, number) or "")
    ]
    return declared, [place for place, size in filled.most_common() if size]
