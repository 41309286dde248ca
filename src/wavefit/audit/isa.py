"""Which rules of the ISA manuals hold for a chip. They follow from its name, so a new member of a family has them."""

import re
from dataclasses import dataclass
from functools import cache

from wavefit.errors import UnsupportedError

_NAME = re.compile(r"gfx(\d+)(\d)([0-9a-f])|gfx(\d+)(?:-(\d))?-generic")


@dataclass(frozen=True, eq=False)
class Isa:
    """There is one object for each target id, so caches can tell them by identity."""

    chip: str
    version: tuple[int, int]
    cdna: int  # 1 for gfx908, 2 for gfx90a, 3 for gfx942, 4 for gfx950
    xnack: bool | None  # whether a memory instruction can be replayed; None where the code is built for both

    @property
    def generation(self) -> int:
        return self.version[0]

    @property
    def co_executes(self) -> bool:
        """gfx1250 and its kin run vector instructions beside WMMAs, with no interlock."""
        return self.version >= (12, 5)

    @property
    def slow_wmmas(self) -> bool:
        """gfx1251's take up to four times as long as gfx1250's, and a generic target has to allow for that."""
        return self.co_executes and self.chip != "gfx1250"


@cache
def isa_of(target: str) -> Isa:
    """For a name such as `gfx942`, or a target id such as `gfx90a:xnack-`."""
    chip, *modes = target.lower().split(":")
    if not (name := _NAME.fullmatch(chip)) or not 9 <= int(name[1] or name[4]) <= 12:
        raise UnsupportedError(f"the proof of finished code has rules for gfx9 to gfx12, and none for '{chip}'")
    version = int(name[1] or name[4]), int(name[2] or name[5] or 0)
    cdna = {"gfx908": 1, "gfx90a": 2}.get(chip) or {(9, 4): 3, (9, 5): 4}.get(version, 0)
    can_replay = version <= (10, 1) or version >= (12, 5)
    xnack = True if "xnack+" in modes else None if can_replay and "xnack-" not in modes else False
    return Isa(chip, version, cdna, xnack)
