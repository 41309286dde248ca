"""The CPU time of the proof of finished code for one candidate, beside that of llc for finishing it.

The candidate is LLVM's own schedule, resumed without the post-RA scheduler, which is llc's quickest way to finish.
"""

import argparse
import os
import statistics
import time
from pathlib import Path

from comparison.inputs import Input, find_inputs

from wavefit.audit.compiles import Auditor
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.source import load_ir
from wavefit.toolchain.tools import find_toolchain


def _children_seconds() -> float:
    return sum(os.times()[2:4])


def seconds(kernel: Input) -> tuple[float, float]:
    """Of the proof, and of llc."""
    toolchain = find_toolchain()
    source = load_ir(kernel.read(), kernel.name, toolchain, kernel.chip)
    backend = LlcBackend(toolchain, source)
    auditor, mir = Auditor(source.text, backend.direct(), source.chip), backend.split(scheduled=True)
    start = _children_seconds()
    candidate = backend.resume(mir, post_ra_scheduler=False)
    llc, start = _children_seconds() - start, time.process_time()
    auditor.proved(candidate)
    return time.process_time() - start, llc


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--every", type=int, default=1, help="take every Nth kernel")
    arguments = parser.parse_args()
    shares = []
    for kernel in find_inputs(arguments.folder)[:: arguments.every]:
        proof, llc = seconds(kernel)
        shares.append(proof / llc)
        print(f"{kernel.name}: proof {proof:.3f} s, llc {llc:.2f} s", flush=True)
    print(f"the proof takes {statistics.median(shares):.0%} of llc's time at the median, and {max(shares):.0%} at most")


if __name__ == "__main__":
    main()
