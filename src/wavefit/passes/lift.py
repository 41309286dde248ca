"""Moves the arithmetic that opens a join block back above the branch, to the values that it consumes.

LLVM sinks a whole dot product below a small `if` and leaves its loads behind, so all of them are live across it. No
single instruction of the chain frees much, so they go together.
"""

from collections.abc import Iterator

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.analysis.regions import Region
from wavefit.mir.module import Function
from wavefit.passes.protocol import Moment, Pass, PassInput, Refusal, Rewrite
from wavefit.passes.remat.holds import HeldError
from wavefit.passes.remat.kinds import SCC
from wavefit.passes.remat.savings import counted
from wavefit.passes.remat.values import ValueFacts, each_dword
from wavefit.target.registers import Bank, LaneMask, dwords

_LEAST_FREED = 8


class Lift(Pass):
    name, label = "lift", "recomputed"
    moments = frozenset({Moment.TOO_HIGH})

    def apply(self, given: PassInput) -> Rewrite | Refusal:
        function, moved = lift_joins(given.analysis, given.limits.vgprs)
        if not moved:
            return Refusal.NO_MOVE
        note = f"Moved {counted(moved, 'instruction')} above a branch, to the values that they use up."
        return Rewrite(function, (note,))


def lift_joins(analysis: FunctionAnalysis, vgprs: int) -> tuple[Function, int]:
    """Where nearly `vgprs` registers or more live across a branch. With the number of instructions that moved."""
    firsts = {region.block: region for region in reversed(analysis.regions)}
    crowded = [region for region in firsts.values() if _vectors_live(analysis, region) > vgprs * 7 // 8]
    if not crowded or (values := ValueFacts(analysis)).may_only_reorder:
        return analysis.function, 0
    layout, lifted = values.layout, dict[int, list[int]]()
    for region in crowded:
        if (site := _site_above(values, region)) is not None:
            lifted[site] = _most_freeing(values, list(_movable(values, region, site)), site)
    if not (moved := {position for positions in lifted.values() for position in positions}):
        return analysis.function, 0
    blocks = (
        block.with_instructions(
            layout.instructions[each]
            for position in layout.positions[block.number]
            for each in (*lifted.get(position, ()), position)
            if each != layout.positions[block.number][-1] and not (each == position and each in moved)
        )
        for block in analysis.function.blocks
    )
    return analysis.function.with_blocks(blocks), len(moved)


def _vectors_live(analysis: FunctionAnalysis, region: Region) -> int:
    live = analysis.liveness.live_in[region.block]
    return sum(dwords(lanes) for register, lanes in live.items() if analysis.effects.bank(register) is not Bank.SGPR)


def _site_above(values: ValueFacts, region: Region) -> int | None:
    """The end of the block at which the ways that meet here have parted, if no other way or loop lies between."""
    layout, flow, join = values.layout, values.layout.flow, region.block
    if layout.rank.get(join, 0) == 0 or any(
        layout.rank.get(p, 0) >= layout.rank[join] for p in flow.predecessors[join]
    ):
        return None
    pending = [fork := flow.immediate_dominator[join]]
    seen = {fork, join}
    while pending:
        successors = flow.successors[block := pending.pop()]
        if not successors or not all(layout.rank[block] < layout.rank[s] <= layout.rank[join] for s in successors):
            return None
        pending += set(successors) - seen
        seen.update(successors)
    site, start = layout.last_site(fork), layout.positions[join][region.start]
    hinted = any(
        layout.instructions[position].opcode.startswith(("SCHED_", "S_SETPRIO", "S_SETREG"))
        for block in seen
        for position in layout.positions[block]
    )
    return site if layout.is_open(site) and values.scopes.same(site, start) and not hinted else None


def _movable(values: ValueFacts, region: Region, site: int) -> Iterator[int]:
    """In their order. Each needs only those before it."""
    layout, found = values.layout, set[int]()
    for position in layout.positions[region.block][region.start : region.end]:
        instruction, writes = layout.instructions[position], values.writes[position]
        if not values.is_recomputable(position) or instruction.memory or layout.writes_scc(position):
            continue
        if len(writes) != 1 or values.bank(result := writes[0][0]) is Bank.SGPR or len(values.writers[result]) > 1:
            continue
        way = layout.span(site, position)
        if way & values.disturbances(position) or "killed" in instruction.text:
            continue
        if any(
            name.startswith(SCC)
            or (way & values.changes(name, lanes) and not found >= {*(values.origins(name, lanes) or [-1])})
            for name, lanes in values.reads[position]
        ):
            continue
        try:
            for reader, _ in values.readers[result]:
                values.check_supply(result, position, site, reader, reader)
        except HeldError:
            continue
        found.add(position)
        yield position


def _most_freeing(values: ValueFacts, movable: list[int], site: int) -> list[int]:
    """The first so many, after which the fewest registers are live across the branch."""
    layout = values.layout
    waiting: dict[tuple[str, LaneMask], set[int]] = {}  # the reads that keep a dword alive

    def dies(register: str, dword: LaneMask, position: int) -> bool:
        origins = values.origins(register, dword)
        if values.bank(register) is Bank.SGPR or not origins or layout.weight(origins[0]) < layout.weight(site):
            return False
        if (register, dword) not in waiting:
            readers = (reader for reader, lanes in values.readers[register] if lanes & dword)
            waiting[register, dword] = {reader for reader in readers if layout.order(reader) >= layout.order(site)}
        waiting[register, dword].discard(position)
        return not waiting[register, dword]

    freed, best, count = 0, _LEAST_FREED - 1, 0
    for number, position in enumerate(movable, 1):
        freed += sum(
            dies(name, dword, position) for name, lanes in values.reads[position] for dword in each_dword(lanes)
        )
        freed -= dwords(values.writes[position][0][1])
        if freed > best:
            best, count = freed, number
    return movable[:count]
