"""What a compile gives back."""

from collections.abc import Sequence
from dataclasses import dataclass

from wavefit.analysis.reservations import Reservations
from wavefit.kernel.figures import KernelFigures
from wavefit.kernel.launch import Kernel
from wavefit.optimize.candidate import CandidateBuild, Dropped
from wavefit.scheduler.distance import Distance


@dataclass(frozen=True)
class Verdict:
    """How one candidate did on one kernel."""

    label: str
    figures: KernelFigures
    objection: str | None


@dataclass(frozen=True)
class KernelOutcome:
    kernel: Kernel
    llvm: KernelFigures
    chosen: KernelFigures
    winner: str
    ours: bool  # the winner is a schedule of wavefit's, not one of LLVM's
    notes: Sequence[str]
    verdicts: Sequence[Verdict]
    reservations: Reservations | None = None  # of the winner; None where the compile could not be split
    distance: Distance | None = None  # None where no search ran


@dataclass(frozen=True)
class Outcome:
    chip: str
    assembly: str
    mir: str | None  # the winner before allocation; None where LLVM compiled it in one go
    kernels: Sequence[KernelOutcome] = ()
    warnings: Sequence[str] = ()
    dropped: Sequence[Dropped] = ()
    candidates: Sequence[CandidateBuild] = ()  # the direct compile comes first
    unmet: Sequence[str] = ()  # why the demanded waves were not reached, a line for each such kernel
