"""Writes the transfers of a set of absences into the function."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.analysis.reorder import repair_flags
from wavefit.mir.instruction import Instruction, make_instruction
from wavefit.mir.module import Block, Function
from wavefit.passes.placing.chains import agpr_form
from wavefit.passes.placing.homes import Homes
from wavefit.passes.placing.names import Names
from wavefit.passes.placing.pieces import in_pieces
from wavefit.passes.placing.plan import Absence, fetch_site
from wavefit.passes.placing.sites import Sites


class Transferred(NamedTuple):
    function: Function
    in_loops: int  # registers that are moved inside loops
    elsewhere: int


def with_transfers(
    sites: Sites, absences: Sequence[Absence], kind: Callable[[Function, Names], Homes], lead: int = 0
) -> Transferred:
    layout, function, names = sites.layout, sites.analysis.function, Names(sites.analysis.function)
    homes, guests = kind(function, names), {each.part.register for each in absences}
    saves: dict[int, list[str]] = defaultdict(list)
    fetches: dict[int, list[str]] = defaultdict(list)
    at_home: dict[int, set[str]] = defaultdict(set)
    moved = [0, 0]
    for absence in absences:
        part = absence.part
        for added, lines, places in (
            (saves, list(homes.saves(part)), [each.after for each in absence.saves(layout.weight)]),
            (fetches, list(homes.fetches(part)), [fetch_site(sites, each, lead) for each in absence.fetches()]),
        ):
            for site in places:
                added[site] += lines
                moved[not layout.flow.depth(layout.block_at[site])] += part.size
        for mention in absence.at_home:
            at_home[mention.before].add(part.register)

    def rewritten(instruction: Instruction, position: int) -> Instruction:
        if instruction.is_debug or not any(each.register in guests for each in instruction.operands):
            return instruction
        operands = list(instruction.operands)
        for number, each in enumerate(operands):
            if each.register in guests:  # this also takes off `undef`, which would discard lanes that are away
                name = homes.registers[each.register] if each.register in at_home[position] else each.register
                operands[number] = names.renamed(each, name, sites.analysis.effects.lanes(each))
        changed = instruction.with_operands(operands)
        return agpr_form(changed) if instruction.operands[0].register in at_home[position] else changed

    def instructions(block: Block) -> Iterator[Instruction]:
        for position in layout.positions[block.number]:
            yield from map(make_instruction, saves.get(position, []) + fetches.get(position, []))
            if position != layout.positions[block.number][-1]:
                yield rewritten(layout.instructions[position], position)

    function = function.with_blocks(block.with_instructions(instructions(block)) for block in function.blocks)
    function = in_pieces(FunctionAnalysis(function, ""), {*guests, *homes.registers.values()}, names)
    return Transferred(homes.declared(names.declared(repair_flags(function))), *moved)
