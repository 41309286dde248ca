"""Turns a draft into MIR."""

from collections import defaultdict
from itertools import count

from wavefit.analysis.reorder import repair_flags
from wavefit.mir.instruction import Instruction, make_instruction
from wavefit.mir.module import Function
from wavefit.mir.operand import Operand, parse_operand
from wavefit.passes.remat.draft import ORIGINAL, Draft, DraftNode
from wavefit.passes.remat.folding import Fold, Folder

_NO_REGISTER = parse_operand("$noreg")


class Rewriter:
    def __init__(self, draft: Draft, folder: Folder | None) -> None:
        self._draft, self._values, self._layout = draft, draft.values, draft.layout
        function = self._values.analysis.function
        taken = [int(name[1:]) for name in function.register_classes if name[1:].isdecimal()]
        self._numbers = count(max(taken, default=-1) + 1)
        self._names: dict[tuple[str, int], str] = {}
        self._sources: defaultdict[DraftNode, dict[str, int]] = defaultdict(dict)
        self.folds: dict[int, tuple[Fold, str]] = {}  # by user, with the register of the base
        if folder is not None:
            self._fold_offsets(folder)
        for register in list(draft.touched):
            for reader, read in draft.reads(register).items():
                if read.source != ORIGINAL:
                    self._sources[reader][register] = read.source

    def function(self) -> Function:
        analysis, layout, removed = self._values.analysis, self._layout, self._draft.removed
        clones = defaultdict(list)
        # In the order of their origins, inputs come first and nothing comes between a condition and its reader.
        for clone in sorted(self._draft.clones, key=lambda each: layout.order(each.origin)):
            clones[clone.site].append(clone)
        gone = {register for origin in removed for register, _ in self._values.writes[origin]}
        blocks = []
        for block in analysis.function.blocks:
            instructions: list[Instruction] = []
            positions = layout.positions[block.number]
            for position in positions:
                instructions += map(self._clone, clones.get(position, ()))
                if position not in removed and position != positions[-1]:
                    instructions.append(self._original(position, gone))
            blocks.append(block if tuple(instructions) == block.instructions else block.with_instructions(instructions))
        function = analysis.function.with_blocks(blocks)
        return repair_flags(function, analysis.effects.derive(function), self._affected_blocks())

    def _affected_blocks(self) -> set[int]:
        """Those that mention a register whose live range may have changed."""
        values, draft = self._values, self._draft
        origins = draft.removed | {clone.origin for clone in draft.clones}
        registers = {name for origin in origins for name, _ in values.reads[origin] + values.writes[origin]}
        places = [position for name in registers for position, _ in values.readers[name] + values.writers[name]]
        return {self._layout.block_at[position] for position in (*places, *(each.site for each in draft.clones))}

    def _fold_offsets(self, folder: Folder) -> None:
        """A clone that only gives the next instruction its address gives way to that instruction's offset."""
        draft = self._draft
        for clone in sorted(draft.clones):
            user = DraftNode(clone.site)
            for register, _ in self._values.writes[clone.origin][: clone in draft.clones]:
                served = [reader for reader, read in draft.reads(register).items() if read.source == clone.site]
                if served == [user] and user.origin not in self.folds and (fold := folder.fold(register, user.origin)):
                    self._fold(register, user, fold)

    def _fold(self, register: str, user: DraftNode, fold: Fold) -> None:
        draft, base = self._draft, fold.base.register
        adders = self._values.origins(register, draft.reads(register)[user].lanes) or ()
        reads = [draft.reads(base).get(DraftNode(origin, user.origin)) for origin in adders]
        sources = {read.source for read in reads if read is not None}
        if len(sources) == 1 and base != register:
            source = sources.pop()
            draft.exchange(user, register, base, self._values.analysis.effects.lanes(fold.base), source)
            self.folds[user.origin] = fold, self._name(base, source)

    def _name(self, register: str, site: int) -> str:
        if site != ORIGINAL and (register, site) not in self._names:
            self._names[register, site] = f"%{next(self._numbers)}"
        return self._names.get((register, site), register)

    def _renamed_input(self, operand: Operand, reader: DraftNode) -> Operand:
        sources = self._sources.get(reader, {})
        if operand.is_def or operand.register not in sources:
            return operand
        return operand.with_register(self._name(operand.register, sources[operand.register]))

    def _original(self, position: int, gone: set[str]) -> Instruction:
        instruction, node = self._layout.instructions[position], DraftNode(position)
        if instruction.is_debug:
            return instruction.with_operands(
                [_NO_REGISTER if op.register in gone else op for op in instruction.operands]
            )
        if node in self._sources:
            instruction = instruction.with_operands([self._renamed_input(op, node) for op in instruction.operands])
        if position in self.folds:
            instruction = self.folds[position][0].apply(instruction, self.folds[position][1])
        if gone.isdisjoint(register for register, _ in self._values.writes[position]):
            return instruction
        # The def that spelled the class may be the one that went.
        return instruction.with_operands([self._result(op, ORIGINAL) for op in instruction.operands])

    def _clone(self, clone: DraftNode) -> Instruction:
        instruction = self._layout.instructions[clone.origin]
        operands = [self._result(self._renamed_input(each, clone), clone.site) for each in instruction.operands]
        return make_instruction(instruction.with_operands(operands).text)

    def _result(self, operand: Operand, site: int) -> Operand:
        if not operand.is_def or not operand.is_virtual:
            return operand
        register_class = self._values.analysis.effects.register_class(operand.register).name
        renamed = operand.with_register(self._name(operand.register, site), register_class)
        return renamed if site == ORIGINAL else renamed.with_flag("undef", self._starts_tuple(operand, site))

    def _starts_tuple(self, operand: Operand, site: int) -> bool:
        writers = [
            origin
            for origin, _ in self._values.writers[operand.register]
            if DraftNode(origin, site) in self._draft.clones
        ]
        first = self._layout.instructions[min(writers, key=self._layout.order)]
        return bool(operand.subregister) and operand in first.operands
