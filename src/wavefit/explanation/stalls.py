"""Where one wave waits in the time model, and for what."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from wavefit.explanation.finished import Finished
from wavefit.explanation.places import SourcePlace
from wavefit.explanation.wording import Json, in_loop
from wavefit.timing.machine import Counter, Unit
from wavefit.timing.model import Trip

_MOST_LISTED = 20
_REQUESTS = {
    Counter.LOAD: ("load", "the load"),
    Counter.STORE: ("store", "the store"),
    Counter.LDS: ("lds", "the LDS access"),
    Counter.SCALAR: ("scalar_load", "the scalar load"),
}


def trip_clocks(trip: Trip) -> float:
    """Of one wave that has the SIMD to itself."""
    return sum(phase.alone for stretch in trip.stretches for phase in stretch)


def waits_for(trip: Trip, index: int) -> tuple[str, str]:
    """A name and a phrase for what holds up an instruction that stalls."""
    issue = trip.issues[index]
    if issue.producer is None:
        unit = (Unit.VECTOR if issue.busy_unit is None else issue.busy_unit).name.lower()
        return f"{unit}_unit", f"the busy {unit} unit"
    cost, instruction = trip.steps[issue.producer].cost, trip.instructions[issue.producer]
    if instruction.spill_bytes or instruction.mnemonic.startswith("scratch_"):
        return "scratch", "the scratch access"
    if cost.counter is None:
        return ("matrix_result", "the matrix result") if cost.units == (Unit.MATRIX,) else ("result", "the result")
    return _REQUESTS[Counter.STORE if "_store" in instruction.mnemonic and Unit.MEMORY in cost.units else cost.counter]


def stalls_json(functions: Sequence[Finished]) -> Json:
    total = sum(trip_clocks(trip) * trip.weight for each in functions for trip in each.trips) or 1.0
    sites = [site for each in functions for site in _sites(each, total)]
    sites.sort(key=lambda site: -site["weighted_clocks"])
    share = sum(site["weighted_clocks"] for site in sites) / total
    return {
        "summary": f"One wave alone stalls for {share:.0%} of its modelled time.",
        "share": round(share, 4),
        "sites": sites[:_MOST_LISTED],
    }


def _sites(finished: Finished, total: float) -> Iterator[Json]:
    """Stalls for a result are grouped by the line that makes it, and those for a unit by their own line.

    The copies that unrolling or inlining makes of a line count as one.
    """
    program, groups = finished.program, defaultdict(list)
    places: dict[str, SourcePlace] = {}
    for trip in finished.trips:
        for index, issue in enumerate(trip.issues):
            if issue.stall:
                blamed = finished.position(trip.instructions[index if issue.producer is None else issue.producer])
                place = places.setdefault(program.places[blamed].label, program.places[blamed])
                groups[waits_for(trip, index), place, trip.depth].append((trip, index))
    for ((name, phrase), place, _), members in groups.items():
        trip, longest = max(members, key=lambda member: member[0].issues[member[1]].stall)
        position, producer = finished.position(trip.instructions[longest]), trip.issues[longest].producer
        where, clocks = finished.where(position), sum(each.issues[index].stall for each, index in members)
        if producer is not None:
            is_own = place.label == program.places[position].label
            phrase = phrase.replace("the", "its", 1) if is_own else f"{phrase} of {place.label}"
        yield {
            "summary": f"{where['place']['label']} waits for {phrase}, {in_loop(where['loop'])}",
            **where,
            "waits_for": name,
            "producer": None if producer is None else program.place_json(place),
            "producer_instruction": None if producer is None else trip.instructions[producer].mnemonic,
            "stalls": len(members),
            "clocks": clocks,
            "longest_clocks": trip.issues[longest].stall,
            "weighted_clocks": round(clocks * trip.weight),
            "share": round(clocks * trip.weight / total, 4),
        }
