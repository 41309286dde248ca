"""The one type for numbers of registers: those that code needs, and the limits on them."""

from __future__ import annotations

from typing import NamedTuple

AGPR_OFFSET_GRANULE = 4
UNLIMITED = 1 << 16


class RegisterDemand(NamedTuple):
    """Each count is a peak or a limit of its own, so `total_vgprs` can be less than `vgprs` and `agprs` add up to."""

    sgprs: int
    vgprs: int  # with the registers that may become either VGPRs or AGPRs
    agprs: int
    total_vgprs: int  # VGPRs and AGPRs at one time. As a limit on two separate files, it is the larger of theirs.

    @staticmethod
    def of(*, sgprs: int = 0, vgprs: int = 0, agprs: int = 0) -> RegisterDemand:
        """Registers that are all in use at once."""
        return RegisterDemand(sgprs, vgprs, agprs, vgprs + agprs)

    def max(self, other: RegisterDemand) -> RegisterDemand:
        return RegisterDemand(*map(max, self, other))

    def vector_registers(self, unified_file: bool) -> int:
        """What a wave is charged. In a unified file the AGPRs follow the VGPRs, from a multiple of 4."""
        if unified_file and self.agprs:
            return -(-self.vgprs // AGPR_OFFSET_GRANULE) * AGPR_OFFSET_GRANULE + self.agprs
        return max(self.vgprs, self.agprs)

    def extra_agprs(self, unified_file: bool) -> int:
        """In a unified file, only those that add to the peak of the VGPRs."""
        return self.total_vgprs - self.vgprs if unified_file else self.agprs

    def as_limits(self, unified_file: bool) -> RegisterDemand:
        """To compare others with. AGPRs count against the total in a unified file, and by themselves elsewhere."""
        return self._replace(agprs=UNLIMITED) if unified_file else self._replace(total_vgprs=UNLIMITED)

    def lowered(self, vector_registers: int) -> RegisterDemand:
        """Limits that leave so many vector registers unused."""
        agprs, total = max(self.agprs - vector_registers, 0), max(self.total_vgprs - vector_registers, 0)
        return RegisterDemand(self.sgprs, self.vgprs - vector_registers, agprs, total)

    def spare_vgprs(self, limits: RegisterDemand) -> int:
        return min(limits.vgprs - self.vgprs, limits.total_vgprs - self.total_vgprs)

    def fits(self, limits: RegisterDemand) -> bool:
        return self.sgprs <= limits.sgprs and not self.excess(limits)

    def excess(self, limits: RegisterDemand) -> int:
        """By how many vector registers it is above the limits."""
        return max(self.vgprs - limits.vgprs, self.agprs - limits.agprs, self.total_vgprs - limits.total_vgprs, 0)


NO_REGISTERS = RegisterDemand.of()
NO_LIMITS = RegisterDemand(UNLIMITED, UNLIMITED, UNLIMITED, UNLIMITED)
