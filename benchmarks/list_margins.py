"""What the list scheduler's margin and biases should be: list_margins.py gaps|sweep CORPUS [--every N] [--largest B]

`gaps` shows how many more registers llc allocates than the peak pressure that wavefit counts in the same schedule.
`sweep` runs `max-occupancy` alone with several margins and biases, against llc's default.
CORPUS is a folder of NAME.ll.xz files, with a manifest.tsv whose columns are name, arch, dynamic_lds and group_size.
"""

import argparse
import gc
import statistics
from functools import cache, reduce
from pathlib import Path

from comparison.inputs import find_inputs

from wavefit.analysis.function_analysis import FunctionAnalysis
from wavefit.analysis.pressure import pressure_profile
from wavefit.analysis.reservations import reservations
from wavefit.assembly.reader import read_assembly
from wavefit.mir.parser import parse_module
from wavefit.optimize.job import CompileJob
from wavefit.optimize.pipeline import optimize
from wavefit.options import Listing, Options
from wavefit.target.demand import NO_REGISTERS, RegisterDemand
from wavefit.target.setup import function_setup
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.source import load_ir
from wavefit.toolchain.tools import find_toolchain

SETTINGS = [(0, 7, 7), (3, 7, 7), (6, 7, 7), (10, 7, 7), (3, 0, 0), (3, 14, 14)]  # margin, SGPR bias, VGPR bias
MARGINS = (0, 3, 6, 10, 20)


def inputs(folder, every, largest):
    """Each kernel of the folder with a backend for it."""
    toolchain = find_toolchain()
    for each in [each for each in find_inputs(folder) if each.path.stat().st_size <= largest][::every]:
        yield each, LlcBackend(toolchain, load_ir(each.read(), each.name, toolchain, each.chip))


def gaps_of(backend):
    """By register kind. A spill caps the count and a callee raises it, so those say nothing about the pressure."""
    module = parse_module(backend.split(scheduled=True))
    for kernel in read_assembly(backend.direct()).kernels:
        if kernel.callees:
            continue
        function, used = module.function(kernel.name), kernel.resources
        analysis, setup = (
            FunctionAnalysis(function, module.ir),
            function_setup(module.ir, kernel.name, backend.chip, ()),
        )
        profiles = (pressure_profile(block, analysis.effects, analysis.liveness) for block in function.blocks)
        peak = reduce(RegisterDemand.max, (pressure for profile in profiles for pressure in profile), NO_REGISTERS)
        reserved = reservations(function, setup, peak.sgprs)
        if not used.vgpr_spills:
            values = used.total_vgprs - sum(reserved.vgprs.values())
            yield "VGPRs", values - peak.vector_registers(setup.target.chip.unified_registers)
        if not used.sgpr_spills:
            yield "SGPRs", used.sgprs - sum(reserved.special_sgprs.values()) - reserved.sgprs_in_code - peak.sgprs


def gaps(kernels):
    found = {"VGPRs": [], "SGPRs": []}
    for row, backend in kernels:
        own = list(gaps_of(backend))
        print(f"{row.name:72}", *(f"{kind} {gap:+}" for kind, gap in own), flush=True)
        for kind, gap in own:
            found[kind].append(gap)
    for kind, counts in found.items():
        shares = ", ".join(f"{most}: {sum(gap <= most for gap in counts) / len(counts):.0%}" for most in MARGINS)
        print(
            f"{kind}: {len(counts)} kernels, median {statistics.median(counts):g}, most {max(counts)}; up to {shares}"
        )


def sweep(kernels):
    results = {setting: [] for setting in SETTINGS}
    for row, backend in kernels:
        backend.split, backend.resume = cache(backend.split), cache(backend.resume)  # most settings agree
        launch = row.dynamic_lds, row.group_size
        for setting, outcomes in results.items():
            options = Options(*launch, listing=Listing("max-occupancy", *setting))
            outcomes += optimize(CompileJob(backend, backend.source.text), options).kernels
        print(f"{row.name:72}", *(f"{each[-1].chosen.waves:g}/{speedup(each[-1]):.3f}" for each in results.values()))
    for setting, outcomes in results.items():
        waves = statistics.geometric_mean(each.chosen.waves / each.llvm.waves for each in outcomes)
        spills = sum(each.chosen.spill_traffic > each.llvm.spill_traffic for each in outcomes)
        print(
            "margin {}, biases {} and {}:".format(*setting),
            f"{len(outcomes)} kernels, waves ratio {waves:.3f}, {spills} spill more,",
            f"modelled speedup {statistics.geometric_mean(map(speedup, outcomes)):.3f}",
        )


def speedup(outcome):
    return outcome.llvm.clocks.expected / outcome.chosen.clocks.expected


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("measure", choices=["gaps", "sweep"])
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--every", type=int, default=1, help="only every Nth kernel")
    parser.add_argument("--largest", type=int, default=1 << 30, help="only files of up to this many bytes")
    arguments = parser.parse_args()
    gc.set_threshold(200_000, 50, 50)  # as the command does
    measure = gaps if arguments.measure == "gaps" else sweep
    measure(inputs(arguments.corpus, arguments.every, arguments.largest))


if __name__ == "__main__":
    main()
