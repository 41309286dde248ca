"""Gives the class of AGPRs to values that only pass from one AGPR to another.

LLVM leaves their file open, and so they count as VGPRs, although its allocator keeps them where they are.
"""

from wavefit.analysis.reorder import repair_flags
from wavefit.mir.instruction import Instruction
from wavefit.mir.module import Function
from wavefit.passes.placing.lives import Lives
from wavefit.passes.placing.names import Names, resized
from wavefit.passes.placing.sites import Sites, may_place
from wavefit.passes.protocol import Moment, Pass, PassInput, Refusal, Rewrite
from wavefit.target.chips import Target
from wavefit.target.registers import dwords, register_class


class KeepRelays(Pass):
    name, label = "relays", "AGPRs chosen"
    moments = frozenset({Moment.FIRST})

    def suits(self, target: Target, function: Function) -> bool:
        return bool(target.addressable_agprs and _relays(function)) and may_place(function)

    def apply(self, given: PassInput) -> Rewrite | Refusal:
        function, names, lives = given.analysis.function, Names(given.analysis.function), Lives(Sites(given.analysis))
        holders = {}
        for register in filter(lives.is_movable, _relays(function)):
            kind = names.classes[register]
            holders[register] = names.holder(register, 0, resized(kind, dwords(register_class(kind).lanes), agprs=True))
        if not holders:
            return Refusal.NO_MOVE

        def renamed(instruction: Instruction) -> Instruction:
            return (
                instruction
                if instruction.is_debug
                else instruction.with_operands(
                    [
                        names.renamed(each, holders[each.register], given.analysis.effects.lanes(each))
                        if each.register in holders
                        else each
                        for each in instruction.operands
                    ]
                )
            )

        blocks = (block.with_instructions(map(renamed, block.instructions)) for block in function.blocks)
        return Rewrite(names.declared(repair_flags(function.with_blocks(blocks))))


def _relays(function: Function) -> list[str]:
    classes = function.register_classes
    if not any(kind.startswith(("areg", "agpr")) for kind in classes.values()):
        return []
    only_passes: dict[str, bool] = {}
    for instruction in function.instructions():
        kinds = {each.register: classes.get(each.register, "") for each in instruction.operands if each.register}
        passes = instruction.opcode == "COPY" and any(kind.startswith(("areg", "agpr")) for kind in kinds.values())
        for register in (name for name, kind in kinds.items() if kind.startswith("av_") and not instruction.is_debug):
            only_passes[register] = passes and only_passes.get(register, True)
    return [register for register, passes in only_passes.items() if passes]
