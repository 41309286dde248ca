"""What the code itself shows of its fences."""

import re
from collections.abc import Iterator

from wavefit.audit.counters import wait_instruction
from wavefit.audit.faults import Fault
from wavefit.audit.fences.sites import ATOMIC, BARRIER, INVALIDATE, LDS, LOAD, STORE, excess, sites
from wavefit.audit.requests import Traffic
from wavefit.audit.waits import Counting

_COHERENT = re.compile(r"\b(?:sc1|glc|scope:scope_(?:dev|sys))\b", re.I)


def unfinished_fences(counting: Counting) -> Iterator[Fault]:
    """A write-back is there for the atomic that follows it, and an invalidate for the one before it."""
    routine, found = counting.routine, sites(counting)
    invalidates = INVALIDATE in found.values()
    for position, site in found.items():
        if site == ATOMIC or (site in (STORE, LOAD) and _COHERENT.search(routine.code[position].text)):
            if site != LOAD:
                yield from excess(counting, position, {Traffic.WRITE_BACK: 0}, "so it may be seen before the data")
            if site != STORE and invalidates:
                yield from _early_invalidate(counting, found, position)


def _early_invalidate(counting: Counting, found: dict[int, str], atomic: int) -> Iterator[Fault]:
    routine, counter = counting.routine, counting.flights(atomic)[0].queue.counter
    for position in range(atomic + 1, len(routine.code)):
        if counter == "ds" or counting.waits(position).get(counter) == 0 or position - 1 in routine.exits:
            return
        if found.get(position) == INVALIDATE:
            problem = "comes before {} is done, so the cache may fill with older data"
            path = list(range(atomic, position + 1))
            yield Fault(routine, position, "fence", problem, [wait_instruction(routine.isa, counter, 0)], path.copy)
        if position in found:
            return


def open_barriers(counting: Counting) -> Iterator[Fault]:
    """With neither source nor reference, a barrier is taken to publish the stores before it.

    That holds for LDS if the wave reads LDS before its next barrier, unless a counted wait shows that the author keeps
    stores in flight on purpose. It holds for global memory if an invalidate follows, as in `__syncthreads()`.
    """
    found = sites(counting)
    for position in (position for position, site in found.items() if site == BARRIER):
        allowed = {}
        if not _follows_wait(counting, position) and _reads_lds(counting, found, position):
            allowed[Traffic.LDS_STORE] = 0
        if next((site for at, site in found.items() if at > position), None) == INVALIDATE:
            allowed[Traffic.STORE] = 0
        yield from excess(counting, position, allowed, "so other waves may read older data")


def _follows_wait(counting: Counting, barrier: int) -> bool:
    for position in range(barrier - 1, -1, -1):
        if counting.flights(position) or position + 1 in counting.routine.blocks:
            break
        if "ds" in counting.waits(position):
            return not counting.freed[position, "ds"] or position == barrier - 1
    return False


def _reads_lds(counting: Counting, found: dict[int, str], barrier: int) -> bool:
    pending, seen = [barrier], set()
    while pending:
        for position in counting.routine.successors(pending.pop()):
            if found.get(position) == LDS and Traffic.LDS_LOAD in counting.flights(position)[0].traffic:
                return True
            if position not in seen and found.get(position) != BARRIER:
                seen.add(position)
                pending.append(position)
    return False
