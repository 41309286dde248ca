"""The ways to take a value out of the VGPRs, each with what it frees and what it costs."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from wavefit.passes.placing.chains import Chains
from wavefit.passes.placing.lives import IdleGap, Lives, Mention, Part
from wavefit.passes.placing.plan import Absence, fetch_site
from wavefit.passes.placing.sites import Sites

_NEAR = 12  # instructions. For so long, a value of a chain waits in a VGPR for the next vector instruction
_TOGETHER = 4  # registers
_PER_INSTRUCTION = 0.25  # what an access to memory costs beside its registers
_LEAST_COST = 0.01  # for each register, so that free moves are ranked by their gain too

Spans = Sequence[tuple[int, int, int]]  # from a position and up to one, so many registers


@dataclass(eq=False)
class Home:
    """Where the absences of a part or of a chain are spent. All its moves share it."""

    registers: Sequence[str]
    holds: Spans
    filling: float  # what it costs to write each new value to it
    is_chain: bool = False


@dataclass(eq=False)
class Eviction:
    home: Home
    absences: Sequence[Absence]
    size: int  # registers
    frees: Spans
    fetching: float
    leaving: float  # what it costs to save the value where its gap starts


def gap_moves(sites: Sites, lives: Lives, *, lead: int, to_memory: bool) -> Iterator[Eviction]:
    """Neighbouring parts that come back together also leave together, since odd holes are of little use."""
    for register in filter(lives.is_movable, lives.accesses):
        for _, neighbours in groupby(lives.parts(register), lambda part: part.first // _TOGETHER):
            yield from _moves_of(sites, list(neighbours), lead, to_memory)


def _moves_of(sites: Sites, parts: Sequence[Part], lead: int, to_memory: bool) -> Iterator[Eviction]:
    def cost(part: Part, mentions: Iterable[Mention]) -> float:
        return (part.size + _PER_INSTRUCTION * to_memory) * sum(sites.layout.weight(each.before) for each in mentions)

    together: dict[frozenset[int], list[tuple[Part, IdleGap]]] = defaultdict(list)
    for part in parts:
        for gap in part.gaps:
            together[frozenset(each.before for each in gap.ends)].append((part, gap))
    filling = sum(cost(part, (each for each in part.mentions if each.writes)) for part in parts)
    home = Home([parts[0].register], () if to_memory else _summed(parts), filling)
    for members in together.values():
        frees = []
        for part, gap in members:
            cut = {each.before: fetch_site(sites, each, lead) for each in gap.ends}
            frees += [(start, cut.get(end, end), part.size) for start, end in gap.spans if cut.get(end, end) > start]
        if frees:
            size = sum(part.size for part, _ in members)
            fetching = sum(cost(part, gap.ends) for part, gap in members)
            leaving = sum(cost(part, gap.starts) for part, gap in members)
            yield Eviction(
                home, [Absence(part, [gap]) for part, gap in members], size, _added(frees), fetching, leaving
            )


def chain_moves(sites: Sites, lives: Lives) -> Iterator[Eviction]:
    chains, layout = Chains(sites, lives), sites.layout
    for chain in chains:
        absences, cost = [], 0.0
        for part in (part for register in chain for part in lives.parts(register)):
            real = [each for each in part.mentions if not each.is_edge]
            at_home = {each for each in real if chains.reaches_agprs(each.before, part.register)}
            gaps = [gap for gap in part.gaps if not _is_short(gap) or at_home.intersection(gap.starts + gap.ends)]
            absences.append(absence := Absence(part, gaps, at_home))
            copies = [each for each in at_home if _copies_across(sites, each.before, chain)]
            transfers = [*absence.fetches(), *absence.saves(layout.weight), *copies]
            cost += part.size * sum(layout.weight(each.before) for each in transfers)
        spans = _summed([each.part for each in absences])
        if size := max((count for _, _, count in spans), default=0):
            yield Eviction(
                Home(chain, spans, 0.0, is_chain=True), absences, size, spans, cost + _LEAST_COST * size, 0.0
            )


def _is_short(gap: IdleGap) -> bool:
    if len(gap.starts) != 1 or len(gap.ends) != 1 or gap.starts[0].is_edge or gap.ends[0].is_edge:
        return False
    return len(gap.spans) == 1 and 0 <= gap.ends[0].before - gap.starts[0].after <= _NEAR


def _copies_across(sites: Sites, position: int, chain: Sequence[str]) -> bool:
    """Whether it is a copy that the allocator might have removed, had both sides been in one file."""
    instruction = sites.layout.instructions[position]
    return instruction.opcode == "COPY" and any(each.register not in chain for each in instruction.operands[:2])


def _summed(parts: Iterable[Part]) -> Spans:
    return _added([(start, end, part.size) for part in parts for start, end in part.spans()])


def _added(overlapping: Spans) -> Spans:
    if len(overlapping) == 1:
        return overlapping
    changes: dict[int, int] = defaultdict(int)
    for start, end, size in overlapping:
        changes[start] += size
        changes[end] -= size
    spans, count = [], 0
    for start, end in pairwise(sorted(position for position, change in changes.items() if change)):
        if count := count + changes[start]:
            spans.append((start, end, count))
    return spans
