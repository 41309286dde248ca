"""Register classes, subregisters and physical registers.

A lane mask has two bits for each 32-bit register of a tuple, one for each half, as in LLVM.
"""

from dataclasses import dataclass
from enum import Enum

from wavefit.errors import UnsupportedError
from wavefit.target.tables import cached_for_release, look_up

LaneMask = int

_LOW_BITS = 0x5555_5555_5555_5555


class Bank(Enum):
    SGPR = "sgpr"
    VGPR = "vgpr"
    AGPR = "agpr"
    AV = "av"  # the allocator chooses between VGPRs and AGPRs


@dataclass(frozen=True, slots=True)
class RegisterClass:
    name: str
    bank: Bank
    lanes: LaneMask


@dataclass(frozen=True, slots=True)
class PhysicalRegister:
    name: str
    units: frozenset[int]  # two registers overlap if they share a unit
    constant: bool


def dwords(lanes: LaneMask) -> int:
    """How many 32-bit registers the lanes occupy. A live half takes a whole one."""
    return ((lanes | lanes >> 1) & _LOW_BITS).bit_count()


@cached_for_release
def register_class(name: str) -> RegisterClass:
    if (row := look_up("classes", name)) is None:
        raise UnsupportedError(f"wavefit's tables have no register class '{name}'")
    return RegisterClass(name, Bank(row[0]), int(row[1]))


@cached_for_release
def subregister_lanes(name: str) -> LaneMask:
    if (row := look_up("subregisters", name)) is None:
        raise UnsupportedError(f"wavefit's tables have no subregister '{name}'")
    return int(row[0])


@cached_for_release
def physical_register(name: str) -> PhysicalRegister:
    """The register that MIR spells `name`, with its `$`."""
    if (row := look_up("registers", name.removeprefix("$"))) is None:
        raise UnsupportedError(f"wavefit's tables have no register '{name}'")
    return PhysicalRegister(name, frozenset(map(int, row[1].split())), row[0] == "1")
