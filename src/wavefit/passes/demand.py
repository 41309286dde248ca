"""How a peak of pressure stands to the limits on it."""

from wavefit.scheduler.problem.arrays import Counts
from wavefit.target.chips import Target


def excess(peak: Counts, limits: Counts) -> int:
    """In vector registers."""
    return max(peak.vgprs - limits.vgprs, peak.second - limits.second, 0)


def spare_vgprs(peak: Counts, limits: Counts, target: Target) -> int:
    vgprs = limits.vgprs - peak.vgprs
    return min(vgprs, limits.second - peak.second) if target.chip.unified_registers else vgprs


def agprs_of(peak: Counts, target: Target) -> int:
    return peak.second - peak.vgprs if target.chip.unified_registers else peak.second
