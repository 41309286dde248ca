"""Holding finished code to what the source or another build promises at its sites."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping
from dataclasses import dataclass, field

from wavefit.audit.faults import Fault
from wavefit.audit.fences.outlines import Event, Outline, Stretch, images, members, union_of
from wavefit.audit.fences.sites import (
    ATOMIC,
    BARRIER,
    INVALIDATE,
    OWN_BLOCK,
    WRITE_BACK,
    Allowed,
    cache_effects,
    excess,
    sites,
)
from wavefit.audit.requests import Traffic
from wavefit.audit.waits import Counting


@dataclass
class Promises:
    stretches: Mapping[Hashable, Stretch]
    because: str
    binds_doubtful: bool
    """Whether a site that may be one of several gets the promises of all, or only those that all of them make."""
    allowed: dict[int, Allowed] = field(default_factory=dict)  # by event
    caches: dict[int, frozenset[str]] = field(default_factory=dict)


def stretches_of(counting: Counting) -> dict[Hashable, Stretch]:
    routine = counting.routine
    events: dict[int, list[Event]] = {start: [] for start in routine.blocks}
    blocks = iter(routine.blocks.values())
    block = next(blocks)
    for position, site in sites(counting).items():
        while position not in block:
            block = next(blocks)
        location = routine.origins[position].location
        events[block.start].append(Event(position, site, location.line if location else None))
    return {start: Stretch(events[start], routine.successors(each[-1])) for start, each in routine.blocks.items()}


def broken(promises: Promises, counting: Counting) -> Iterator[Fault]:
    if not any(promises.allowed.values()) and not promises.caches:
        return
    stretches = stretches_of(counting)
    anchored = _anchored(promises, stretches)
    theirs, ours = Outline(promises.stretches, anchored), Outline(stretches, anchored)
    possible = images(theirs, ours)
    if promises.binds_doubtful or len(ours.anchors) <= len(theirs.anchors):  # else some come from elsewhere
        for index, anchor in enumerate(ours.anchors[1:], 1):
            origins = (each.key for each, own in zip(theirs.anchors, possible, strict=True) if own >> index & 1)
            allowed = _combined([promises.allowed.get(key, {}) for key in origins], promises.binds_doubtful)
            yield from excess(counting, anchor.key, allowed, promises.because)
    wanted: Counter[tuple[str, int, int | None, tuple[tuple[Traffic, int], ...]]] = Counter()
    for event in theirs.events:
        if latest := theirs.latest.get(event.key):
            latest = union_of(possible, latest) or -1
            if event.site not in anchored and (allowed := promises.allowed.get(event.key, {})):
                wanted[event.site, latest, event.line, tuple(allowed.items())] += 1
            if effects := promises.caches.get(event.key):
                yield from _lost_caches(counting, ours, latest, effects, promises.because)
    for (site, latest, line, limits), count in wanted.items():
        places = [each for each in ours.events if each.site == site and ours.latest.get(each.key, 0) & latest]
        places = [each for each in places if each.line == line] or places
        faults = [list(excess(counting, each.key, dict(limits), promises.because)) for each in places]
        if faults.count([]) < min(count, len(places)):  # it is open which of them lost its wait
            yield from (fault for own in faults for fault in own)


def _anchored(promises: Promises, stretches: Mapping[Hashable, Stretch]) -> tuple[str, ...]:
    """LLVM expands some atomics to several or to none, and then they cannot be matched one by one."""
    theirs, ours = (
        [event.key for stretch in each.values() for event in stretch.events if event.site == ATOMIC]
        for each in (promises.stretches, stretches)
    )
    return (BARRIER, ATOMIC) if len(theirs) == len(ours) and any(map(promises.allowed.get, theirs)) else (BARRIER,)


def _combined(promised: list[Allowed], strongest: bool) -> Allowed:
    combined = {}
    for traffic in Traffic:
        limits = [each[traffic] for each in promised if traffic in each]
        if limits and (strongest or len(limits) == len(promised)):
            combined[traffic] = min(limits) if strongest or OWN_BLOCK in limits else max(limits)
    return combined


def _lost_caches(
    counting: Counting, ours: Outline, latest: int, effects: frozenset[str], because: str
) -> Iterator[Fault]:
    routine = counting.routine
    for event in ours.events:
        if event.site in (INVALIDATE, WRITE_BACK) and ours.latest.get(event.key, 0) & latest:
            effects -= cache_effects(routine.code[event.key])
    if effects:
        position = max(ours.anchors[next(members(latest))].key, 0)
        yield Fault(
            routine,
            position,
            "fence",
            f"is not followed by an {' or an '.join(sorted(effects))}, {because}".replace("an write", "a write"),
        )
