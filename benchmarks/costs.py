"""What it costs to leave wavefit on. Each job runs with and without it, in fresh processes and with no cache.

costs.py [install] [module] [autotuner] [build -- COMPILER ARGUMENTS...]
"""

import os
import subprocess
import sys
import tempfile
import time
import venv
from pathlib import Path

from comparison.growth import product_kernel

HERE = Path(__file__).resolve().parent
WAVEFIT = [sys.executable, "-m", "wavefit"]


def seconds(command, **variables):
    """On the clock, and of the CPU."""
    with tempfile.TemporaryDirectory() as folder:
        (config := Path(folder, "wavefit.toml")).write_text('version = 1\neffort = "fast"')
        fresh = {"TRITON_CACHE_DIR": folder, "WAVEFIT_NO_CACHE": "1", "WAVEFIT_CONFIG": str(config)}
        wall, cpu = time.monotonic(), sum(os.times()[2:4])
        subprocess.run(command, env=os.environ | fresh | variables, stdout=subprocess.DEVNULL, check=True)
        return time.monotonic() - wall, sum(os.times()[2:4]) - cpu


def install(folder, _):
    venv.create(folder / "fresh", with_pip=True)
    seconds([folder / "fresh/bin/pip", "install", "--quiet", HERE.parent], PYTHONPATH="")
    command = [folder / "fresh/bin/wavefit", "compile", HERE.parent / "examples/tiled_gemm.ll", "-o", folder / "k.s"]
    first, second = (seconds([*command, "--dynamic-lds", "32768"], PYTHONPATH="", HOME=folder)[0] for _ in range(2))
    return f"A fresh install's first compile takes {first:.1f} s, and its second {second:.1f} s"


def module(folder, _):
    head, kernel = product_kernel(1, 8).split("define ")
    times = []
    for count in (8, 80):
        kernels = (f"define {kernel}".replace("@grown", f"@grown{number}") for number in range(count))
        (path := folder / f"{count}.ll").write_text(head + "".join(kernels))
        times.append(seconds([*WAVEFIT, "compile", path, "--mcpu", "gfx942", "--goal=occupancy", "-o", folder / "k.o"]))
    (few, _), (many, _) = times
    return f"8 kernels in a module take {few:.1f} s, and 80 take {many:.1f} s: {many / few:.1f} times as long"


def autotuner(*_):
    tuning = [sys.executable, HERE / "autotuned.py"]
    plain, ours = seconds(tuning)[0], seconds([*WAVEFIT, "run", "--", *tuning])[0]
    return f"Tuning 30 configurations takes {plain:.1f} s, and {ours:.1f} s with wavefit: {ours / plain:.2f} times"


def build(_, command):
    plain, ours = seconds(command)[1], seconds([*WAVEFIT, "cc", *command])[1]
    return f"The build takes {plain:.1f} CPU s, and {ours:.1f} with wavefit: {ours / plain:.2f} times"


if __name__ == "__main__":
    jobs, words = {job.__name__: job for job in (install, module, autotuner, build)}, [*sys.argv[1:], "--"]
    names, command = words[: words.index("--")], words[words.index("--") + 1 : -1]
    if not names or not jobs.keys() >= set(names):
        sys.exit(__doc__)
    for name in names:
        with tempfile.TemporaryDirectory() as scratch:
            print(jobs[name](Path(scratch), command), flush=True)
