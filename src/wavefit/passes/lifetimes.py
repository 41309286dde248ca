"""When each 32-bit part of each vector register is live, as stretches of program points."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.scheduler.dual_issue.halves import RegisterSlot
from wavefit.target.registers import Bank, LaneMask

Stretches = list[tuple[int, int]]  # from a point and up to one. An instruction has two, for its reads and its writes


def vector_lifetimes(analysis: FunctionAnalysis) -> dict[str, dict[int, Stretches]]:
    """By register and offset."""
    lifetimes: dict[str, dict[int, Stretches]] = defaultdict(lambda: defaultdict(list))

    def places(accesses: Iterable[tuple[str, LaneMask]]) -> Iterator[RegisterSlot]:
        for register, lanes in accesses:
            if analysis.effects.bank(register) is not Bank.SGPR:
                yield from (
                    RegisterSlot(register, at) for at in range((lanes.bit_length() + 1) // 2) if lanes >> 2 * at & 3
                )

    def add(place: RegisterSlot, first: int, end: int) -> None:
        lifetimes[place.register][place.offset].append((first, end))

    start = 0
    for block in analysis.function.blocks:
        effects = analysis.liveness.effects_in(block.number)
        end = start + 2 * len(effects) + 1
        live_until = dict.fromkeys(places(analysis.liveness.live_out[block.number].items()), end)
        for index in reversed(range(len(effects))):
            reading = start + 2 * index + 1
            written = reading if effects[index].early_clobbers else reading + 1
            for place in places(effects[index].writes):
                add(place, written, live_until.pop(place, reading + 2))
            for place in places(effects[index].reads):
                live_until.setdefault(place, reading + 1)
        for place, until in live_until.items():
            add(place, start, until)
        start = end
    return {name: {offset: _joined(each) for offset, each in parts.items()} for name, parts in lifetimes.items()}


def _joined(stretches: Stretches) -> Stretches:
    joined: Stretches = []
    for start, end in sorted(stretches):
        if joined and joined[-1][1] >= start:
            start, earlier_end = joined.pop()
            end = max(end, earlier_end)
        joined.append((start, end))
    return joined
