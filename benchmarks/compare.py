"""Measures wavefit beside each of LLVM's settings, and how its time and memory grow with a kernel's size.

Compiles run one at a time, with no result cache. Waves and spills are llc's; speedups are wavefit's time model.
It exits with 1 if wavefit fails on a kernel, or makes one worse.
"""

import argparse
import json
import os
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from comparison.growth import grown_inputs
from comparison.inputs import find_inputs
from comparison.runs import DEFAULT, Runner
from comparison.tables import failures, report

from wavefit.errors import WavefitError
from wavefit.files import make_folder, read_input, write_atomically
from wavefit.options import Effort
from wavefit.printing import printable
from wavefit.toolchain.tools import find_toolchain
from wavefit.version import VERSION

SCHEMA_VERSION = 1


def parse(arguments):
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folder", nargs="?", type=Path, help="of .ll, .bc or .ll.xz files; without one, only growth is measured")
    add("--mcpu", metavar="CHIP", help="for kernels whose chip is neither in manifest.tsv nor in the file")
    add("--llc", type=Path)
    add("--every", type=int, default=1, metavar="N", help="take every Nth kernel")
    add("--effort", choices=list(map(str, Effort)), default="default")
    add("--settings", choices=("default", "each", "crossed"), default="each", help="which of LLVM's settings to run")
    add("--no-growth", action="store_true")
    add("--keep", type=Path, metavar="DIR", help="save each assembly as DIR/RUN/KERNEL.s")
    add("--json", type=Path, default=Path("build/bench.json"), metavar="FILE", help="where the results are saved")
    add("--load", type=Path, metavar="FILE", help="measure nothing, and show these saved results")
    add("--plot", type=Path, metavar="FILE", help="draw each kernel's speedup, as .svg or .png")
    options = parser.parse_args(arguments)
    if options.every < 1:
        parser.error("--every must be at least 1")
    if options.plot and options.plot.suffix not in (".svg", ".png"):
        parser.error("--plot takes a .svg or .png file")
    return options


def measure(options):
    inputs = find_inputs(options.folder, options.mcpu)[:: options.every] if options.folder else []
    runner = Runner(find_toolchain(options.llc), options.effort, options.settings, options.keep)
    results = {"schema_version": SCHEMA_VERSION, "wavefit": VERSION, "llvm": runner.toolchain.version}
    results |= {"effort": options.effort, "cores": len(os.sched_getaffinity(0))}
    results |= {"inputs": [], "left_out": {}, "growth": []}

    def save():
        """After each input, so that a run that is stopped keeps what it has."""
        make_folder(options.json.parent)
        write_atomically(options.json, json.dumps(results, indent=1).encode())

    against_default = replace(runner, settings=DEFAULT)
    with tempfile.TemporaryDirectory() as folder:
        for number, given in enumerate(inputs, 1):
            print(printable(f"{number} of {len(inputs)}: {given.name}"), file=sys.stderr)
            try:
                results["inputs"].append(runner.compare(given))
            except WavefitError as error:
                results["left_out"][given.name] = str(error)
            save()
        for shape, *sizes in () if options.no_growth else grown_inputs(Path(folder)):
            print(f"growth: {shape}", file=sys.stderr)
            usual, large = map(against_default.compare, sizes)
            results["growth"].append({"shape": shape, "usual": usual, "large": large})
            save()
    return results


def load(path):
    try:
        results = json.loads(read_input(path))
    except ValueError as error:
        raise WavefitError(f"{path} is not JSON: {error}") from error
    if not isinstance(results, dict) or results.get("schema_version") != SCHEMA_VERSION or "inputs" not in results:
        raise WavefitError(f"{path} does not hold results of this benchmark in version {SCHEMA_VERSION}")
    return results


def main(arguments=None):
    options = parse(arguments)
    try:
        results = load(options.load) if options.load else measure(options)
        print("\n".join(report(results)))
        if options.plot:
            from comparison.plot import plot

            make_folder(options.plot.parent)
            write_atomically(options.plot, plot(results, options.plot.suffix[1:]))
    except WavefitError as error:
        print(printable(f"compare.py: {error}"), file=sys.stderr)
        return 2
    return 1 if any(failures(results)) else 0


if __name__ == "__main__":
    sys.exit(main())
