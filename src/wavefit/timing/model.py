"""The modelled time of finished assembly.

Every block counts once for each trip of the loops around it, since nothing tells which way a branch goes.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from wavefit.assembly.model import AsmBlock, AsmFunction, AsmInstruction
from wavefit.target.chips import Target
from wavefit.timing.machine import Unit
from wavefit.timing.sharing import Clocks, Phase, Residency
from wavefit.timing.steps import TimedStep, decode
from wavefit.timing.wave import Issue, Wave

LOOP_TRIPS = 8  # assumed for every loop


@dataclass(frozen=True)
class Trip:
    """One steady trip through a loop without its inner loops, or through a function without its loops."""

    loop: int | None  # its header block
    depth: int
    instructions: Sequence[AsmInstruction]
    steps: Sequence[TimedStep]
    issues: Sequence[Issue]  # a producer is an index into `instructions`
    stretches: Sequence[Sequence[Phase]]  # inner loops cut it into stretches, and barriers cut those into phases

    @property
    def weight(self) -> float:
        return loop_weight(self.depth)

    def clocks(self, crowd: Residency) -> Clocks:
        return sum((crowd.clocks(phases) for phases in self.stretches), Clocks())


def loop_weight(depth: int) -> float:
    return float(LOOP_TRIPS) ** min(depth, 64)


def function_trips(function: AsmFunction, target: Target) -> list[Trip]:
    members: dict[int | None, list[AsmBlock]] = {None: []}
    for block in function.blocks:
        members.setdefault(block.loop, []).append(block)
        if block.loop == block.number:
            members.setdefault(block.parent_loop, []).append(block)  # stands for the whole inner loop
    return [_run_trip(loop, blocks, target) for loop, blocks in members.items()]


def modelled_clocks(
    function: AsmFunction, trips: Mapping[str, Sequence[Trip]], functions: Mapping[str, AsmFunction], crowd: Residency
) -> Clocks:
    """Clocks per wave, with those of the functions that it calls. A recursive call adds nothing."""
    known: dict[str, Clocks] = {}

    def clocks_of(caller: AsmFunction) -> Clocks:
        if caller.name not in known:
            known[caller.name] = Clocks()
            callees = [clocks_of(functions[name]) for name in caller.callees if name in functions]
            # A call goes through a register, so the assembly does not say which callee it reaches.
            call = sum(callees, Clocks()) * (1 / max(len(callees), 1))
            for trip in trips[caller.name]:
                calls = sum(step.is_call for step in trip.steps)
                known[caller.name] += (trip.clocks(crowd) + call * calls) * trip.weight
        return known[caller.name]

    return clocks_of(function)


def _run_trip(loop: int | None, blocks: list[AsmBlock], target: Target) -> Trip:
    header = next((index for index, block in enumerate(blocks) if block.number == loop), 0)
    instructions: list[AsmInstruction] = []
    cuts = []
    for block in blocks[header:] + blocks[:header]:  # llc may lay a latch out before its header
        if block.loop == loop:
            instructions += block.instructions
        else:
            cuts.append(len(instructions))
    steps = [decode(target, instruction.mnemonic, instruction.operands) for instruction in instructions]
    spans = list(zip([0, *cuts], [*cuts, len(steps)], strict=True))
    wave = Wave()
    for _ in range(1 if loop is None else 2):  # the second trip finds what the first left in flight
        issues: list[Issue] = []
        stretches = [list(_run_stretch(wave, steps, span, issues, enters_loop=span is not spans[-1])) for span in spans]
    depth = 0 if loop is None or not blocks else blocks[header].depth
    return Trip(loop, depth, instructions, steps, issues, stretches)


def _run_stretch(
    wave: Wave, steps: Sequence[TimedStep], span: tuple[int, int], issues: list[Issue], *, enters_loop: bool
) -> Iterator[Phase]:
    start, busy = wave.clock, [0.0] * len(Unit)
    for index in range(*span):
        step = steps[index]
        issues.append(wave.issue(step, index))
        for unit in step.cost.units:
            busy[unit] += step.cost.busy
        if step.is_barrier:
            yield Phase(wave.clock - start, busy)
            start, busy = wave.clock, [0.0] * len(Unit)
    if enters_loop:
        wave.pass_inner_loop()
    yield Phase(wave.clock - start, busy)
