"""Finding llc, and the other tools of the same LLVM."""

import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from wavefit.errors import WavefitError
from wavefit.toolchain.process import ToolFailure, run_tool
from wavefit.toolchain.releases import LLVM_22, Release

LLVM_VERSION = 22
_ADVICE = f"install LLVM {LLVM_VERSION} (on Debian: llvm-{LLVM_VERSION}), or name its llc with --llc"


@dataclass(frozen=True)
class Toolchain:
    llc: Path
    version: str

    @property
    def major_version(self) -> int:
        return int(self.version.partition(".")[0])

    @property
    def release(self) -> Release:
        return LLVM_22

    def tool(self, name: str) -> Path:
        """A sibling of llc, such as llvm-mc. One of that name on the PATH may belong to another LLVM."""
        versioned = f"{name}-{self.major_version}"
        for candidate in (self.llc.resolve().with_name(name), self.llc.with_name(versioned), versioned):
            if found := shutil.which(candidate):
                return Path(found)
        package = {"ld.lld": "lld", "clang": "clang"}.get(name, "llvm")
        raise WavefitError(
            f"cannot find {name} beside {self.llc}: install it (on Debian: {package}-{self.major_version})"
        )


def find_toolchain(llc: Path | None = None) -> Toolchain:
    """The LLVM of the given llc, or else of llc-22 or llc on the PATH."""
    if llc is not None:
        if not (found := shutil.which(llc) or shutil.which(llc.absolute())):
            problem = "is not a program" if llc.exists() else "does not exist"
            raise WavefitError(f"cannot run llc: {llc} {problem}")
    elif not (found := shutil.which(f"llc-{LLVM_VERSION}") or shutil.which("llc")):
        raise WavefitError(f"cannot find llc: {_ADVICE}")
    return _checked(Path(found).absolute())


def _checked(llc: Path) -> Toolchain:
    try:
        banner = run_tool([llc, "--version"], timeout=60).text
    except ToolFailure as failure:
        raise WavefitError(f"{llc} does not work as llc: {failure}") from failure
    version = re.search(r"LLVM version (\d+\.\S+)", banner)
    if not version or "Registered Targets" not in banner:
        raise WavefitError(f"{llc} is not llc: {_ADVICE}")
    toolchain = Toolchain(llc, version[1])
    if toolchain.major_version < LLVM_VERSION:
        raise WavefitError(f"{llc} is LLVM {toolchain.version}, which is too old: {_ADVICE}")
    if not re.search(r"^\s*amd(gcn|gpu) ", banner, re.M):
        raise WavefitError(f"{llc} was built without the AMDGPU target: {_ADVICE}")
    return toolchain
