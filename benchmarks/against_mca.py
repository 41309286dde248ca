"""Compares wavefit's time model with llvm-mca on gfx9: against_mca.py BEFORE AFTER

Both folders hold assembly as NAME.s, such as `default` and `wavefit` from `compare.py --keep`. Both models run one
wave alone, so neither sees what a change in the number of waves is worth.
"""

import argparse
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from math import log
from pathlib import Path
from statistics import StatisticsError, correlation, geometric_mean, median

from comparison.tables import table

from wavefit.assembly.reader import read_assembly
from wavefit.errors import WavefitError
from wavefit.files import read_input
from wavefit.printing import printable
from wavefit.target.chips import Target, find_chip
from wavefit.timing.machine import Cost, Counter, Unit
from wavefit.timing.model import Trip, function_trips
from wavefit.timing.wave import Wave
from wavefit.toolchain.process import decode, encode, run_tool
from wavefit.toolchain.tools import Toolchain, find_toolchain

SLOT = 4  # clocks in one of llvm-mca's cycles
HOT_SHARE = 0.10
DOUBT = 1.02
OURS, MCA = "wavefit's model", "llvm-mca"
_WARM_TRIPS, _STEADY_TRIPS = 2, 2


def _without_bandwidth(cost: Cost) -> Cost:
    return replace(cost, busy=SLOT, latency=cost.latency - cost.busy) if cost.counter is not None else cost


def _with_short_latency(cost: Cost) -> Cost:
    return replace(cost, latency=5 * SLOT) if cost.counter in (Counter.LDS, Counter.SCALAR) else cost


def _at_full_rate(cost: Cost) -> Cost:
    return replace(cost, units=(Unit.VECTOR,), busy=SLOT) if Unit.VECTOR in cost.units else cost


# Each gives wavefit's model one more of llvm-mca's assumptions, which shows how much of the difference that one makes.
ASSUMPTIONS: dict[str, Callable[[Cost], Cost]] = {
    "+ no limit on LDS and memory bandwidth": _without_bandwidth,
    "+ LDS and scalar loads take 20 clocks": _with_short_latency,
    "+ any s_nop takes one slot": lambda cost: replace(cost, issue=min(cost.issue, SLOT)),
    "+ no vector instruction holds a unit": _at_full_rate,
}

Clocks = dict[str, float]  # by model


@dataclass(frozen=True)
class Pair:
    name: str
    before: Clocks
    after: Clocks
    note: str = ""

    def speedup(self, model: str) -> float:
        return self.before[model] / self.after[model]


def mca_clocks(toolchain: Toolchain, chip: str, trips: Sequence[Trip]) -> list[float]:
    """For one steady trip of each loop, and one pass through other code."""
    bodies = ("".join(f"{each.mnemonic} {each.operands}\n" for each in trip.instructions) for trip in trips)
    # Without the blank lines, llvm-mca reads a marker twice.
    text = "".join(f"; LLVM-MCA-BEGIN\n{body}\n; LLVM-MCA-END\n\n" for body in bodies)
    # A barrier is 500 cycles that nothing waits for, but they would count at the end of a run.
    text = text.replace("s_barrier ", "s_nop 0")
    command = [toolchain.tool("llvm-mca"), "-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}"]
    command += ["-instruction-info=false", "-resource-pressure=false"]

    def cycles(iterations: int) -> list[int]:
        output = run_tool([*command, f"-iterations={iterations}"], encode(text)).text
        return list(map(int, re.findall(r"^Total Cycles: +(\d+)", output, re.M)))

    runs = zip(trips, *map(cycles, (1, _WARM_TRIPS, _WARM_TRIPS + _STEADY_TRIPS)), strict=True)
    return [SLOT * (once if trip.loop is None else (more - warm) / _STEADY_TRIPS) for trip, once, warm, more in runs]


def our_clocks(trip: Trip) -> Clocks:
    """Like llvm-mca, it runs the trip's instructions as one sequence, with no stop for an inner loop."""
    steps, clocks = trip.steps, {}
    for name, change in {OURS: lambda cost: cost, **ASSUMPTIONS}.items():
        steps, wave, ends = [replace(step, cost=change(step.cost)) for step in steps], Wave(), [0]
        for _ in range(1 if trip.loop is None else 2):
            for step in steps:
                wave.issue(step, 0)
            ends.append(wave.clock)
        clocks[name] = ends[-1] - ends[-2]
    return clocks


def timed_kernels(toolchain: Toolchain, path: Path) -> Iterator[tuple[str, int | None, list[tuple[Trip, Clocks]]]]:
    """Each kernel's name, llc's waves and trips. It gives none for another chip than gfx9."""
    assembly = read_assembly(decode(read_input(path)))
    if (chip := find_chip(assembly.chip)) is not None and chip.generation == 9:
        for kernel in assembly.kernels:
            trips = [trip for trip in function_trips(kernel, Target(chip, kernel.wave_size)) if trip.steps]
            theirs = mca_clocks(toolchain, chip.name, trips)
            timed = [(trip, our_clocks(trip) | {MCA: clocks}) for trip, clocks in zip(trips, theirs, strict=True)]
            yield kernel.name, kernel.resources.llvm_waves, timed


def compare(toolchain: Toolchain, before: Path, after: Path) -> tuple[list[Pair], list[Pair]]:
    """Whole kernels, and their hot loops. Loops are matched in order, where both sides nest theirs alike."""
    kernels, loops = [], []
    sides = [list(timed_kernels(toolchain, path)) for path in (before, after)]
    if [name for name, _, _ in sides[0]] != [name for name, _, _ in sides[1]]:
        raise WavefitError("the two files hold different kernels")
    for (kernel, old_waves, old), (_, new_waves, new) in zip(*sides, strict=True):
        name, note = before.stem + f": {kernel}" * (len(sides[0]) > 1), f"{old_waves} to {new_waves}"
        totals = [{model: sum(t.weight * c[model] for t, c in side) for model in old[0][1]} for side in (old, new)]
        kernels.append(Pair(name, *totals, note))
        if [trip.depth for trip, _ in old] == [trip.depth for trip, _ in new]:
            loops += [
                Pair(f"{name}, block {trip.loop}", clocks, changed, note)
                for (trip, clocks), (_, changed) in zip(old, new, strict=True)
                if trip.loop is not None and trip.weight * clocks[OURS] >= HOT_SHARE * totals[0][OURS]
            ]
    return kernels, loops


def report(title: str, pairs: Sequence[Pair], listed: int) -> Iterator[str]:
    faster = [pair.speedup(MCA) for pair in pairs if pair.speedup(OURS) > DOUBT]
    confirmed, denied = sum(each > DOUBT for each in faster), sum(each * DOUBT < 1 for each in faster)
    yield f"\n{title}: {len(pairs)}. Faster by over 2% in wavefit's model: {len(faster)}."
    level = len(faster) - confirmed - denied
    yield f"Of those, llvm-mca finds {confirmed} faster, {level} level and {denied} slower.\n"
    heads = ("Model", "Speedup (geometric mean)", "Correlation of log speedups", "Clocks / llvm-mca's (median)")
    yield from table(heads, (_agreement(pairs, model) for model in (OURS, *ASSUMPTIONS, MCA)))
    furthest = sorted(pairs, key=lambda pair: -abs(log(pair.speedup(OURS) / pair.speedup(MCA))))[:listed]
    slower = [pair for pair in pairs if pair.speedup(MCA) * DOUBT < 1 and pair not in furthest]
    yield "\nThe speedups furthest apart, and all that llvm-mca finds slower:\n"
    heads = ("Name", "llc's waves", OURS, "+ bandwidth", "+ latency", "+ nops", "+ units", MCA)
    speedups = (
        [pair.name, pair.note, *(f"{pair.speedup(model):.3f}" for model in pair.before)] for pair in furthest + slower
    )
    yield from table(heads, speedups)


def _agreement(pairs: Sequence[Pair], model: str) -> list[str]:
    own, theirs = ([pair.speedup(each) for pair in pairs] for each in (model, MCA))
    try:
        agreement = f"{correlation(list(map(log, own)), list(map(log, theirs))):.2f}"
    except StatisticsError:  # too few pairs, or no change in any
        agreement = ""
    ratio = median(side[model] / side[MCA] for pair in pairs for side in (pair.before, pair.after))
    return [model, f"{geometric_mean(own):.3f}", agreement, f"{ratio:.2f}"]


def main(arguments=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("before", type=Path)
    parser.add_argument("after", type=Path)
    parser.add_argument("--list", type=int, default=10, metavar="N", help="how many disagreements to show")
    options, kernels, loops = parser.parse_args(arguments), [], []
    for path in sorted(options.before.glob("*.s")):
        try:
            whole, hot = compare(find_toolchain(), path, options.after / path.name)
            kernels, loops = kernels + whole, loops + hot
        except WavefitError as error:
            print(printable(f"Left out {path.stem}: {error}"), file=sys.stderr)
    if not kernels:
        print("against_mca.py: the two folders have no gfx9 assembly in common", file=sys.stderr)
        return 2
    for title, pairs in (("Hot loops", loops), ("Whole kernels", kernels)):
        print("\n".join(report(title, pairs, options.list)) if pairs else f"\n{title}: none")
    return 0


if __name__ == "__main__":
    sys.exit(main())
