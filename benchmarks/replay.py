"""Compiles a folder of kernels with two revisions of wavefit, and lists each output that differs.

A revision's outputs are kept, so the one that a refactoring starts from is compiled only once.
"""

import argparse
import hashlib
import os
import subprocess
import sys
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from comparison.inputs import Input, find_inputs

from wavefit.errors import WavefitError
from wavefit.files import write_atomically


class Revision:
    def __init__(self, name: str, repository: Path, work: Path) -> None:
        self.name = name
        # By its sources alone, so that commits which only change tests or docs share their outputs.
        tree = _git(repository, "rev-parse", f"{name}:src").decode().strip()
        self._folder = work.absolute() / tree[:12]
        if not (sources := self._folder / "src").exists():
            (draft := self._folder / "draft").mkdir(parents=True, exist_ok=True)
            subprocess.run(["tar", "-x", "-C", draft], input=_git(repository, "archive", tree), check=True)
            draft.rename(sources)

    def output(self, kernel: Input, flags: Sequence[str]) -> Path:
        """The assembly. Raises WavefitError if the compile fails, and tries again the next time."""
        data = kernel.read()
        words = [f"--dynamic-lds={kernel.dynamic_lds}", f"--group-size={kernel.group_size}", "--no-cache"]
        words += [f"--mcpu={kernel.chip}", *flags] if kernel.chip else flags
        path = self._folder / f"{kernel.name}.{hashlib.sha256(data + ascii(words).encode()).hexdigest()[:8]}.s"
        if not path.exists():
            command = [sys.executable, "-m", "wavefit", "compile", "-", "-o", "-", *words]
            environment = os.environ | {"PYTHONPATH": str(self._folder / "src")}
            done = subprocess.run(command, input=data, capture_output=True, env=environment)
            if done.returncode:
                reason = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
                raise WavefitError(f"{self.name} exits with {done.returncode}: {reason}")
            write_atomically(path, done.stdout)
        return path


def _git(repository: Path, *words: str) -> bytes:
    done = subprocess.run(["git", "-C", repository, *words], capture_output=True)
    if done.returncode:
        raise WavefitError(done.stderr.decode(errors="replace").partition("\n")[0])
    return done.stdout


def difference(kernel: Input, revisions: Sequence[Revision], flags: Sequence[str]) -> str | None:
    try:
        old, new = (revision.output(kernel, flags) for revision in revisions)
    except WavefitError as error:
        return f"{kernel.name}: {error}"
    return None if old.read_bytes() == new.read_bytes() else f"{kernel.name}: diff {old} {new}"


def main(words: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other flags go to `wavefit compile`.")
    parser.add_argument("folder", type=Path, help="of .ll, .bc and .ll.xz files, with their manifest.tsv")
    parser.add_argument("old", help="a git revision")
    parser.add_argument("new", help="another")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="take every Nth kernel")
    parser.add_argument("--jobs", type=int, default=1, metavar="N", help="kernels at a time")
    parser.add_argument("--repository", type=Path, default=Path(__file__).parents[1])
    parser.add_argument("--work", type=Path, default=Path("build/replay"), help="where outputs are kept")
    arguments, flags = parser.parse_known_args(words)
    try:
        kernels = find_inputs(arguments.folder)[:: arguments.every]
        revisions = [Revision(name, arguments.repository, arguments.work) for name in (arguments.old, arguments.new)]
    except WavefitError as error:
        parser.error(str(error))
    differing = 0
    with ThreadPoolExecutor(arguments.jobs) as pool:
        for line in filter(None, pool.map(lambda kernel: difference(kernel, revisions, flags), kernels)):
            print(line, flush=True)
            differing += 1
    print(f"{differing} of {len(kernels)} outputs differ between {arguments.old} and {arguments.new}")
    return 1 if differing else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
