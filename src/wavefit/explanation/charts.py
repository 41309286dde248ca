"""What the page draws for one kernel. Only the page's own script reads it, so its shape is no promise."""

import re
from collections import defaultdict
from itertools import groupby

from wavefit.analysis.pressure import pressure_index
from wavefit.explanation.debug_info import File
from wavefit.explanation.finished import Finished
from wavefit.explanation.occupants import BANK_NAMES, stays
from wavefit.explanation.places import SourcePlace
from wavefit.explanation.program import FlatProgram
from wavefit.explanation.spills import is_store, spill_sites
from wavefit.explanation.study import KernelStudy
from wavefit.explanation.values import Reach, ValueOrigin
from wavefit.explanation.wording import Json
from wavefit.mir.instruction import Instruction

_CONTEXT_LINES = 5
_SUBREGISTER = re.compile(r"\.sub(\d+)(?:_sub(\d+))*\b")
_NOISE = re.compile(r"(?<=\w):\w+|\([sp]\d+\)|\b(?:undef|dead|killed|early-clobber|renamable) ")


def chart_json(study: KernelStudy) -> Json:
    program, finished = study.values.program, study.hungriest
    banks, places, values = _charted_banks(program), dict[SourcePlace, int](), dict[ValueOrigin, int]()
    rows = [
        (stay.start, stay.stop, stay.register, stay.size, values.setdefault(stay.value, len(values)), bank)
        for stay in stays(study.values)
        if (bank := pressure_index(program.analysis.effects.bank(stay.register)))
    ]

    def number(place: SourcePlace) -> int:
        return places.setdefault(place, len(places))

    chart = {
        "peak": program.peak(),
        "banks": banks,
        "axis": " and ".join(f"{BANK_NAMES[bank].upper()}s" for bank in banks) + " live",
        "instructions": [_brief(instruction) for instruction in program.instructions],
        "instruction_places": [number(place) for place in program.places],
        "before": _aligned(study.llvm_values.program, program, banks),
        "stays": rows,
        "values": [
            ("passing" if each.reach is Reach.THROUGH else each.kind, each.description, number(each.place))
            for each in values
        ],
        "loops": _loops(program),
        "spills": sorted({(site.position, is_store(site)) for site in spill_sites(finished)}),
        "timeline": _timeline(study.functions),
    }
    return chart | _source_json(program, list(places))


def _charted_banks(program: FlatProgram) -> list[int]:
    """Where AGPRs have a file of their own, the fuller file decides the waves."""
    peak = program.pressure[program.peak()]
    if program.target.chip.unified_registers and any(each.agprs for each in program.pressure):
        return [1, 2]
    return [2 if peak.agprs > peak.vgprs else 1]


def _brief(instruction: Instruction) -> str:
    results, inputs = instruction.operands[: instruction.result_count], instruction.operands[instruction.result_count :]
    left, right = (", ".join(each.text for each in side if not each.is_implicit) for side in (results, inputs))
    text = _NOISE.sub("", f"{left and left + ' = '}{instruction.opcode.lower()} {right}".strip())
    return _SUBREGISTER.sub(lambda parts: f"[{':'.join(filter(None, parts.groups()))}]", text)


def _aligned(old: FlatProgram, new: FlatProgram, banks: list[int]) -> list[int]:
    """The old pressure at each new position. Recomputing changes the length of blocks, so each is stretched to fit."""
    heights = [sum(pressure[bank] for bank in banks) for pressure in old.pressure]
    same_blocks = old.blocks.keys() == new.blocks.keys()
    pairs = [(old.blocks[each], new.blocks[each]) for each in new.blocks] if same_blocks else []
    found = []
    for source, target in pairs or [(range(len(old)), range(len(new)))]:
        edges = [source.start + index * len(source) // len(target) for index in range(len(target))]
        starts = [min(edge, len(heights) - 1) for edge in edges]
        found += [max(heights[a : max(b, a + 1)]) for a, b in zip(starts, [*edges[1:], source.stop], strict=False)]
    return found


def _loops(program: FlatProgram) -> list[Json]:
    """Each run of positions that have one innermost loop."""
    found = []
    for loop, run in groupby(range(len(program)), program.loop):
        if (described := program.loop_json(loop)) is not None:
            positions = list(run)
            extent = {"start": positions[0], "stop": positions[-1] + 1}
            found.append(extent | {"depth": described["depth"], "label": described["place"]["label"]})
    return found


def _timeline(functions: list[Finished]) -> Json:
    """One trip through the loop that takes the most modelled time, or through the code of a kernel without loops."""
    trips = [(finished, trip) for finished in functions for trip in finished.trips if trip.issues]
    finished, trip = max(trips, key=lambda each: (each[1].loop is not None, each[1].wave_clocks * each[1].weight))
    program, start = finished.program, trip.issues[0].clock - trip.issues[0].stall
    positions = [finished.position(instruction) for instruction in trip.instructions]
    rows = [
        {
            "text": f"{instruction.mnemonic} {instruction.operands}".strip(),
            "place": program.places[position].label,
            "clock": issue.clock - start,
            "unit": step.cost.units[0].name.lower(),
            "from": issue.clock - start,
            "busy": step.cost.busy,
            "stall": issue.stall,
            "waits": issue.cause.phrase if issue.cause else "",
            "producer": issue.producer,
        }
        for instruction, step, issue, position in zip(
            trip.instructions, trip.steps, trip.issues, positions, strict=True
        )
    ]
    loop = program.loop_json(program.loop(positions[0])) if trip.loop is not None else None
    return {"loop": loop and loop["place"]["label"], "clocks": trip.wave_clocks, "rows": rows}


def _source_json(program: FlatProgram, places: list[SourcePlace]) -> Json:
    """Only the lines around those that the code comes from go into the page."""
    files: defaultdict[File, dict[int, str]] = defaultdict(dict)
    described = []
    for place in places:
        entry = {key: program.place_json(place)[key] for key in ("label", "via", "line")}
        for frame in place.frames[:1]:
            lines, shown = program.sources.lines(frame.file), files[frame.file]
            for line in range(max(frame.line - _CONTEXT_LINES, 1), min(frame.line + _CONTEXT_LINES, len(lines)) + 1):
                shown[line] = lines[line - 1]
            entry["file"] = list(files).index(frame.file)
        described.append(entry)
    return {"places": described, "files": [{"path": file.path, "lines": lines} for file, lines in files.items()]}
