"""The peak of a function's pressure, and the values that make it up."""

from collections import Counter, defaultdict

from wavefit.analysis.pressure import pressure_index
from wavefit.explanation.occupants import BANK_NAMES, occupants
from wavefit.explanation.values import ValueKind, ValueOrigin, Values
from wavefit.explanation.wording import Json, count, in_loop, listed
from wavefit.passes.remat.holds import Hold
from wavefit.passes.remat.reasons import why_held


def peak_json(values: Values, *, scalar: bool = False, with_holds: bool = True) -> Json:
    """For the vector registers, or else the scalar ones."""
    program = values.program
    position = program.peak(scalar=scalar)
    members: defaultdict[ValueOrigin, list[Json]] = defaultdict(list)
    for register, size in sorted(occupants(program, position).items(), key=lambda item: (-item[1], item[0])):
        bank = BANK_NAMES[pressure_index(program.analysis.effects.bank(register))]
        if (bank == "sgpr") == scalar:
            value = values.value(register, position)
            member = {"name": register, "ir_name": values.ir_name(register, position), "bank": bank, "registers": size}
            held = {"held": _hold(values, register, position, value).value} if with_holds else {}
            members[value].append(member | held)
    groups = [_group_json(values, value, each) for value, each in members.items()]
    groups.sort(key=lambda group: (-group["registers"], group["place"]["line"] or 0, group["description"]))
    pressure = program.pressure[position]
    counts = {"sgprs": pressure.sgprs} if scalar else {"vgprs": pressure.vgprs, "agprs": pressure.agprs}
    place, loop = program.place_json(program.places[position]), program.loop_json(program.loop(position))
    amounts = [count(number, bank[:-1].upper()) for bank, number in counts.items() if number] or ["No VGPRs"]
    kinds: Counter[str] = Counter()
    for group in groups:
        kinds[group["description"]] += group["registers"]
    return {
        "summary": f"{listed(amounts)} live at {place['label']}, {in_loop(loop)}.",
        "function": program.name,
        "position": position,
        "registers": sum(counts.values()),
        **counts,
        "place": place,
        "loop": loop,
        "kinds": dict(kinds.most_common()),
        "groups": groups,
    }


def _hold(values: Values, register: str, position: int, value: ValueOrigin) -> Hold:
    """A step of an unrolled sum has a register of its own, so the scheduler sees only that it cannot be made again."""
    if value.kind is ValueKind.ACCUMULATOR:
        return Hold.CHANGING
    return why_held(values.program.analysis, register, *values.program.origins[position])


def _group_json(values: Values, value: ValueOrigin, members: list[Json]) -> Json:
    return {
        "registers": sum(member["registers"] for member in members),
        "kind": value.kind.value,
        "reach": value.reach.value,
        "description": value.description,
        "place": values.program.place_json(value.place),
        "values": members,
    }
