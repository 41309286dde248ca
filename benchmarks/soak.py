"""Compiles generated kernels, proves each result against llc's code, and counts the transformations in them.

soak.py [--compiles N] [--first SEED] [--keep FOLDER]

With --keep, FOLDER/llc and FOLDER/wavefit get the assembly of each kernel and FOLDER/ir its source. The kernels have
no race, so both must leave the same memory. It exits with 1 if there is a finding.
"""

import argparse
import gc
import os
import sys
from collections import Counter
from pathlib import Path

from soaking.compiles import TRANSFORMATIONS, few_steps, soak_one
from soaking.kernels import generate

from wavefit.toolchain.tools import find_toolchain


def soak(seeds, keep=None):
    """The findings, and in how many results each transformation is."""
    toolchain, findings, counts = find_toolchain(), [], Counter(dict.fromkeys(TRANSFORMATIONS, 0))
    for seed in seeds:
        kernel = generate(seed)
        with few_steps(seed):
            result = soak_one(kernel, toolchain)
        counts.update(result.transformations)
        findings += [f"{kernel.name}: {finding}" for finding in result.findings]
        remarks = [*(f"FINDING: {each}" for each in result.findings), *(f"dropped {each}" for each in result.dropped)]
        print(" ".join([kernel.name, *result.transformations]), *remarks, sep="\n  ", flush=True)
        if keep:
            for folder, suffix, text in (
                ("ir", ".ll", kernel.ir),
                ("llc", ".s", result.llc),
                ("wavefit", ".s", result.ours),
            ):
                (keep / folder).mkdir(parents=True, exist_ok=True)
                (keep / folder / (kernel.name + suffix)).write_text(text)
    return findings, counts


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--compiles", type=int, default=2000)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--keep", type=Path, metavar="FOLDER")
    arguments = parser.parse_args()
    gc.set_threshold(100_000)  # as seldom as in a compile
    findings, counts = soak(range(arguments.first, arguments.first + arguments.compiles), arguments.keep)
    print(f"\n{arguments.compiles} compiles in {sum(os.times()[:4]):.0f} CPU seconds, {len(findings)} findings")
    print("Results with:", ", ".join(f"{name} {count}" for name, count in counts.items()))
    return 1 if findings else 0


if __name__ == "__main__":
    sys.exit(main())
