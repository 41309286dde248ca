"""One entry of a list: some names of the IR, and what they may order or touch."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from functools import cached_property


class Effect(Enum):
    """The most that a thing may do. The scheduler and the checker each find that out from the MIR."""

    NO_CODE = auto()  # it describes other code, or LLVM has acted on it before scheduling and does so again on resuming
    ARITHMETIC = auto()  # it touches only its operands, and may run again elsewhere
    CROSS_LANE = auto()  # it also reads other threads' operands or the wave's state, so it stays under its EXEC
    ACCESS = auto()  # it keeps its order with the accesses that may overlap it
    ORDERED = auto()  # it keeps its order with all accesses
    HINT = auto()  # it holds back the classes of instructions that it names
    WALL = auto()  # nothing is scheduled across it
    RULED_OUT = auto()  # no wall would be enough


@dataclass(frozen=True)
class Entry:
    subject: str  # for one that is ruled out, the reason
    effect: Effect
    names: str  # apart by white space. `{a,b}` stands for either, and `*` for any text

    @cached_property
    def pattern(self) -> str:
        def expand(token: re.Match[str]) -> str:
            return {"{": "(?:", ",": "|", "}": ")", "*": r"[\w.-]*", ".": r"\."}.get(token[0], "|")

        return re.sub(r"[{,}*.]|\s+", expand, self.names.strip())


class Entries:
    """The first entry that has a name counts. `suffix` is a pattern for what may follow any name."""

    def __init__(self, entries: Sequence[Entry], suffix: str = "") -> None:
        self.entries, self._suffix = entries, suffix

    def find(self, name: str) -> Entry | None:
        match = self._pattern.fullmatch(name)
        return self.entries[match.lastindex - 1] if match and match.lastindex else None

    @cached_property
    def _pattern(self) -> re.Pattern[str]:
        return re.compile(f"(?:{'|'.join(f'({entry.pattern})' for entry in self.entries)}){self._suffix}")
