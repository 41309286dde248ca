"""What a fence or an ordered atomic needs, by the "Memory Model" tables of LLVM's AMDGPUUsage."""

from typing import NamedTuple

from wavefit.audit.requests import Traffic
from wavefit.audit.routine import Routine

_WIDTHS = {"singlethread": 0, "wavefront": 0, "workgroup": 1, "cluster": 1, "agent": 2, "": 3}
_WORKGROUP, _AGENT, _SYSTEM = 1, 2, 3


class Synchronization(NamedTuple):
    scope: str  # as IR spells it
    orders_lds: bool = True
    orders_global: bool = True

    @property
    def width(self) -> int:
        return _WIDTHS.get(self.scope.removesuffix("one-as").removesuffix("-"), 0)


def released(fence: Synchronization, routine: Routine) -> frozenset[Traffic]:
    """The earlier traffic that must be done."""
    traffic = set()
    if fence.width >= _WORKGROUP and fence.orders_lds and not fence.scope.endswith("one-as"):
        traffic |= {Traffic.LDS_STORE, Traffic.LDS_LOAD}
    # The waves of one CU share a cache, which serves them in order.
    if fence.orders_global and fence.width >= (_WORKGROUP if routine.spans_cus or routine.isa.co_executes else _AGENT):
        traffic |= {Traffic.STORE, Traffic.LOAD, Traffic.WRITE_BACK}
    return frozenset(traffic)


def write_backs(fence: Synchronization, routine: Routine) -> frozenset[str]:
    """For a release, on the chips whose L2 is not coherent at its scope."""
    isa, needed = routine.isa, []
    if fence.width == _AGENT and (isa.cdna >= 3 or isa.co_executes):
        needed = ["agent"]
    elif fence.width == _SYSTEM and (isa.cdna >= 2 or isa.generation >= 12):
        needed = ["system"]
    return frozenset(f"write-back for {scope} scope" for scope in needed if fence.orders_global)


def invalidations(fence: Synchronization, routine: Routine) -> frozenset[str]:
    """For an acquire."""
    isa, needed = routine.isa, []
    if fence.width >= _AGENT or (fence.width == _WORKGROUP and routine.spans_cus and not isa.co_executes):
        needed = ["workgroup", "agent", "system"][: min(fence.width, 3 if isa.cdna >= 2 or isa.generation >= 12 else 2)]
    return frozenset(f"invalidate for {scope} scope" for scope in needed if fence.orders_global)
