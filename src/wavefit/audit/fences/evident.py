"""What the code itself shows of its fences. A number is a pull request of llvm-project."""

import re
from collections.abc import Iterator
from itertools import takewhile

from wavefit.audit.counters import wait_instruction
from wavefit.audit.faults import Fault
from wavefit.audit.fences.sites import (
    ATOMIC,
    BARRIER,
    INVALIDATE,
    LDS,
    LOAD,
    STORE,
    WRITE_BACK,
    excess,
    is_coherent,
    sites,
)
from wavefit.audit.operations import Pipe
from wavefit.audit.requests import Traffic
from wavefit.audit.waits import Counting

_WORKGROUP_BITS = re.compile(r"\b(?:sc0|scope:scope_se)\b", re.I)
_INNER_FIRST = ["buffer_gl0_inv", "buffer_gl1_inv"]


def unfinished_fences(counting: Counting) -> Iterator[Fault]:
    """A write-back is there for the atomic that follows it, and an invalidate for the one before it."""
    routine, found = counting.routine, sites(counting)
    for position, site in found.items():
        if site == ATOMIC or (site == STORE and is_coherent(routine.code[position])):
            yield from excess(counting, position, {Traffic.WRITE_BACK: 0}, "so it may be seen before the data")
    if INVALIDATE in found.values():
        yield from _early_invalidates(counting, found)
        yield from _inner_cache_first(counting, found)
    if routine.isa.co_executes:
        yield from _gfx1250(counting, found)


def _early_invalidates(counting: Counting, found: dict[int, str]) -> Iterator[Fault]:
    """On each path, for the last access that may be an atomic. One in LDS does not show whether it is."""
    routine = counting.routine
    atomics = {
        position: flights[0].queue
        for position, site in found.items()
        if (flights := counting.flights(position)) and (instruction := routine.code[position]).pipe is Pipe.VMEM
        if site == ATOMIC or (site == LOAD and (is_coherent(instruction) or _WORKGROUP_BITS.search(instruction.text)))
    }
    avoid = {*atomics, *(position for position, site in found.items() if site in (ATOMIC, LDS, INVALIDATE))}
    for position in (position for position, site in found.items() if site == INVALIDATE):
        for queue in sorted({queue for queue, _ in counting.ahead[position]} & {*atomics.values()}):
            own = {at for at in atomics if atomics[at] == queue}
            if len(path := counting.unwaited_way(queue, own.__contains__, position, avoid)) > 1:
                problem = "comes before {} is done, so the cache may fill with older data"
                remedy = [wait_instruction(routine.isa, queue.counter, 0)]
                yield Fault(routine, position, "fence", problem, remedy, path.copy)


def _inner_cache_first(counting: Counting, found: dict[int, str]) -> Iterator[Fault]:
    """L0 could fill again from an L1 that is still stale (81450)."""
    routine = counting.routine
    for position in found:
        if position and [each.name for each in routine.code[position - 1 : position + 1]] == _INNER_FIRST:
            following = takewhile(lambda at: found.get(at) == INVALIDATE, range(position + 1, len(routine.code)))
            if position + 1 < len(routine.code) and all(routine.code[at].name != _INNER_FIRST[0] for at in following):
                problem = "follows {}, but L0 must be invalidated after L1"
                yield Fault(routine, position + 1, "fence", problem, _INNER_FIRST[:1], [position, position + 1].copy)


def _gfx1250(counting: Counting, found: dict[int, str]) -> Iterator[Fault]:
    """Its cache operations are not ordered with accesses (175865), and a replay would repeat an atomic (168852)."""
    routine = counting.routine
    for position, site in found.items():
        instruction = routine.code[position]
        if site == ATOMIC and instruction.pipe is Pipe.VMEM:
            yield from excess(counting, position, {Traffic.UNTRANSLATED: 0}, "so a replay may repeat it")
        elif site in (INVALIDATE, WRITE_BACK) and is_coherent(instruction):
            if "_wb" in instruction.name:
                yield from excess(counting, position, {Traffic.STORE: 0}, "so it may miss that data")
            if site == INVALIDATE:
                yield from _overtaken_invalidate(counting, found, position)


def _overtaken_invalidate(counting: Counting, found: dict[int, str], invalidate: int) -> Iterator[Fault]:
    routine, counter = counting.routine, counting.flights(invalidate)[0].queue.counter
    pending, seen = [invalidate], set()
    while pending:
        for position in routine.successors(pending.pop()):
            if position in seen or counting.waits(position).get(counter) == 0:
                continue
            if found.get(position) not in (None, LDS, INVALIDATE, WRITE_BACK):
                problem = "follows {} with no wait, so a later load may read older data"
                remedy = [wait_instruction(routine.isa, counter, 0)]
                yield Fault(routine, invalidate + 1, "fence", problem, remedy, [invalidate, invalidate + 1].copy)
                return
            seen.add(position)
            pending.append(position)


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
