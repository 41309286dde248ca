"""The one case in which an access may cross a barrier: its fences order LDS alone, and the access reads an input."""

from functools import cached_property

from wavefit.checker.aliasing import Aliasing
from wavefit.checker.behaviour import Effect, immediate_at
from wavefit.checker.program import Program
from wavefit.checker.steps import Step
from wavefit.checker.trace import Label
from wavefit.checker.uniformity import run_alike_in_all_waves
from wavefit.mir.instruction import Instruction
from wavefit.target.opcodes import find_opcode

_ACQUIRE, _RELEASE = 4, 5
_LDS, _PRIVATE = 3, 5
_WORKGROUP = -1  # the number of the one barrier that all its waves take part in
_MEETINGS = (["S_BARRIER"], ["S_BARRIER_SIGNAL_IMM", "S_BARRIER_WAIT"])


class LdsBarriers:
    def __init__(self, program: Program, aliasing: Aliasing) -> None:
        self._program, self._aliasing = program, aliasing
        self._guards: dict[tuple[int, tuple[Label, ...], int], bool] = {}

    def members(self, block: int) -> dict[Label, tuple[Label, ...]]:
        """The fences and barrier instructions that such a load need not respect, each with its whole group."""
        trace = self._program.traces[block]
        members: dict[Label, tuple[Label, ...]] = {}
        opened: list[Label] = []
        for label, step in enumerate(trace.steps):
            if step.effect is not Effect.ORDERED and step.effect is not Effect.BOUNDARY:
                continue
            between = [trace.steps[inner].instruction.opcode for inner in opened[1:]]
            if between in _MEETINGS and self._is_lds_fence(step.instruction, _ACQUIRE):
                members |= dict.fromkeys((*opened, label), (*opened, label))
            if self._is_lds_fence(step.instruction, _RELEASE):
                opened = [label]
            else:
                opened = [*opened, label] if 0 < len(opened) < 4 else []
        return members if members and not self._hears_from_outside and self._waves_keep_step else {}

    def guards_a_store(self, block: int, group: tuple[Label, ...], direction: int) -> bool:
        """Whether a store to global memory lies before (-1) or after (1) the group with no barrier in between.

        If the input is passed as an output too, this barrier is what keeps the load from another wave's store.
        """
        if (block, group, direction) not in self._guards:
            self._guards[block, group, direction] = self._meets_a_store(
                block, group[-1 if direction > 0 else 0], direction
            )
        return self._guards[block, group, direction]

    def _meets_a_store(self, block: int, start: Label, direction: int) -> bool:
        graph, traces = self._program.graph, self._program.traces
        pending, seen = [(block, traces[block].steps[start::direction])], set()
        while pending:
            block, steps = pending.pop()
            first = next((step for step in steps if _separates(step, direction) or _stores_globally(step)), None)
            if first is not None and _stores_globally(first):
                return True
            for other in (graph.successors if direction > 0 else graph.predecessors)[block] if first is None else ():
                pending += [] if other in seen else [(other, traces[other].steps[::direction])]
                seen.add(other)
        return False

    def lets_pass(self, step: Step) -> bool:
        instruction = step.instruction
        opcode = find_opcode(instruction.opcode)
        if step.effect is not Effect.ACCESS or opcode is None or opcode.may_store or not instruction.result_count:
            return False
        in_global_memory = opcode.flat_global or opcode.buffer
        return in_global_memory and all(map(self._aliasing.reads_only_an_input, instruction.memory))

    def _is_lds_fence(self, instruction: Instruction, ordering: int) -> bool:
        if instruction.opcode != "ATOMIC_FENCE" or immediate_at(instruction, 0) != ordering:
            return False
        nodes = [note.split()[1] for note in instruction.annotations if note.split()[0] in ("mmra", "pcsections")]
        return len(nodes) == 1 and self._aliasing.members(nodes[0]) == ['!"amdgpu-synchronize-as"', '!"local"']

    @cached_property
    def _waves_keep_step(self) -> bool:
        """Otherwise one wave's barrier may be another's elsewhere, or its end, next to a store that no path shows."""
        traces = self._program.traces
        blocks = set()
        for block in self._program.graph.order:
            for instruction in (step.instruction for step in traces[block].steps):
                if instruction.opcode.startswith("S_BARRIER"):
                    if instruction.opcode != "S_BARRIER" and immediate_at(instruction, 0) != _WORKGROUP:
                        return False
                    blocks.add(block)
        return run_alike_in_all_waves(self._program, blocks)

    @cached_property
    def _hears_from_outside(self) -> bool:
        """One wave may wait for another workgroup's flag, and then release its own group with any barrier."""
        for trace in self._program.traces.values():
            for step in trace.steps:
                instruction = step.instruction
                opcode = find_opcode(instruction.opcode)
                if opcode is None or opcode.call or instruction.bundled or "INLINEASM" in opcode.name:
                    return True
                if instruction.result_count and opcode.may_load and (step.effect is Effect.ORDERED or opcode.atomic):
                    return True
        return False


def _separates(step: Step, direction: int) -> bool:
    """Only the far end of a split barrier does: a store between its halves is on neither side."""
    return any(step.instruction.opcode == meeting[-1 if direction > 0 else 0] for meeting in _MEETINGS)


def _stores_globally(step: Step) -> bool:
    if step.instruction.opcode.startswith("TENSOR_STORE"):
        return True
    opcode = find_opcode(step.instruction.opcode)
    if opcode is None or not opcode.may_store or not (opcode.vector_memory or opcode.smem):
        return False
    written = [access for access in step.instruction.memory if access.stores]
    return not written or any(access.address_space not in (_LDS, _PRIVATE) for access in written)
