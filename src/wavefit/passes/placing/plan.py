"""From the gaps that a value spends away from the VGPRs to the transfers that this takes."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field

from wavefit.passes.placing.lives import IdleGap, Mention, Part
from wavefit.passes.placing.sites import Sites


@dataclass
class Absence:
    """One part's time at its home, which is an AGPR or a slot of memory."""

    part: Part
    gaps: list[IdleGap] = field(default_factory=list)
    at_home: Collection[Mention] = ()  # the instructions that find it there

    def fetches(self) -> list[Mention]:
        """The mentions that it must come back for."""
        away = set(self.gaps)
        ends = (each for gap in self.gaps for each in gap.ends if each not in self.at_home)
        return [each for each in ends if not each.is_edge or (each.outgoing and each.outgoing not in away)]

    def saves(self, weight: Callable[[int], float]) -> list[Mention]:
        """The mentions after which it is written home: when it is made or when it leaves, whichever runs less."""
        ways = [self._when_made()] if self.at_home else [self._when_made(), self._when_leaving()]
        return min(ways, key=lambda saves: sum(weight(each.before) for each in saves))

    def _when_made(self) -> list[Mention]:
        saves, pending, seen = [], list(self.gaps), set(self.gaps)
        while pending:
            for start in pending.pop().starts:
                if start.writes:
                    saves += [] if start in self.at_home else [start]
                elif start.incoming and start.incoming not in seen:
                    seen.add(start.incoming)
                    pending.append(start.incoming)
        return saves

    def _when_leaving(self) -> list[Mention]:
        away = set(self.gaps)
        pending = [each for each in self.part.mentions if each.writes]
        unsaved = set(pending)
        while pending:
            if (gap := pending.pop().outgoing) and gap not in away:
                pending += [each for each in gap.ends if each not in unsaved]
                unsaved.update(gap.ends)
        return [each for gap in self.gaps for each in gap.starts if each in unsaved]


def fetch_site(sites: Sites, end: Mention, lead: int) -> int:
    """Up to `lead` instructions before the mention, so that the value has time to arrive."""
    body = sites.bodies[sites.layout.block_at[end.before]]
    starts: Iterable[Mention] = end.incoming.starts if end.incoming else ()
    earliest = max((each.after for each in starts if body.start <= each.after <= end.before), default=body.start)
    return end.before if end.is_edge else max(end.before - lead, earliest)
