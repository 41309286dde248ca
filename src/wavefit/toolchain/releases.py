"""All that differs between the compilers that wavefit works with: one profile for each release."""

from dataclasses import dataclass
from enum import Flag, auto

from wavefit.target.tables import BASE_TABLES


class Repair(Flag):
    """What a release's MIR loses, or cannot read back. docs/internals/round-trip.md describes each."""

    # In the MIR itself, so that a plain llc resumes it rightly too.
    FUNCTION_ORDER = auto()
    FENCE_SCOPES = auto()
    STACK_BLOCK = auto()
    CALLEE_SAVES = auto()
    MMRA_SYNTAX = auto()
    CHAIN_ARGUMENTS = auto()
    WAVE32_VCC = auto()

    # On resuming, with the help of the direct compile or of further runs of llc.
    NARROW_FENCES = auto()
    DMA_SCOPES = auto()
    CALL_CLOBBERS = auto()


@dataclass(frozen=True)
class Release:
    name: str
    tables: str
    """The LLVM whose opcodes, registers and costs describe this release's MIR."""
    repairs: Repair
    keep_order_flag: str = "-enable-misched=false"
    """Skips the scheduler before allocation, and leaves the one after it alone."""
    fuses_by_flags: bool = False
    """Triton's `enable_fp_fusion` marks sums and products `contract`. LLVM's own option would fuse more."""


_ALL_REPAIRS = ~Repair(0)

LLVM_22 = Release("LLVM 22", BASE_TABLES, _ALL_REPAIRS)

TRITON_3_9 = Release(
    "Triton 3.9",
    BASE_TABLES,
    # It reads `mmra` and alias scopes, so fences and copies into LDS need no help.
    _ALL_REPAIRS & ~(Repair.MMRA_SYNTAX | Repair.NARROW_FENCES | Repair.DMA_SCOPES | Repair.CALL_CLOBBERS),
    # On resuming, Triton turns both schedulers on or both off, whatever their options say.
    keep_order_flag="-opt-disable=machine-scheduler",
    fuses_by_flags=True,
)
