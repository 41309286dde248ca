"""Digests of all that a result depends on."""

import hashlib
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from importlib.util import find_spec
from pathlib import Path

from wavefit.errors import WavefitError
from wavefit.options import Options
from wavefit.toolchain.tools import Toolchain
from wavefit.version import VERSION

_Stamp = tuple[Path, int, int]  # a file, its size and its time


def result_key(toolchain: Toolchain, flags: Sequence[str], options: Options, *inputs: bytes | str | None) -> str | None:
    """None for a compile that has to run each time: it has side effects, or llc uses a file that we do not follow."""
    if options.listing.trace or options.referee or any(_names_a_file(flag) for flag in flags):
        return None
    try:
        strategy = Path(path).read_bytes() if (path := options.listing.strategy_file) else None
        tools = _stamps(toolchain)
    except OSError:
        return None
    digest = hashlib.sha256()
    for part in (our_digest(), toolchain.version, tools, tuple(flags), options, strategy, _solver(), *inputs):
        digest.update(hashlib.sha256(part if isinstance(part, bytes) else ascii(part).encode()).digest())
    return digest.hexdigest()


@cache
def our_digest() -> str:
    """The release and its files, since an editable install changes while its number stays."""
    package, digest = Path(__file__).parents[1], hashlib.sha256()
    for path in sorted([*package.rglob("*.py"), *package.glob("target/data/*")]):
        digest.update(path.read_bytes())
    return f"{VERSION} ({digest.hexdigest()[:16]})"


def toolchain_digest(toolchain: Toolchain) -> str:
    """By content, so that it is the same on every machine with this build of LLVM."""
    return f"{toolchain.version} ({_content_digest(_stamps(toolchain))})"


@cache
def _content_digest(stamps: tuple[_Stamp, ...]) -> str:
    digest = hashlib.sha256()
    for path, _, _ in stamps:
        with path.open("rb") as file:
            digest.update(hashlib.file_digest(file, "sha256").digest())
    return digest.hexdigest()[:16]


def _stamps(toolchain: Toolchain) -> tuple[_Stamp, ...]:
    return tuple((path, (found := path.stat()).st_size, found.st_mtime_ns) for path in _tool_files(toolchain))


def _solver() -> list[str]:
    """Installing OR-Tools, or another release of it, may change a result. Its folder's name says which it is."""
    spec = find_spec("ortools")
    return sorted(path.name for path in Path(spec.origin).parents[1].glob("ortools-*")) if spec and spec.origin else []


def _tool_files(toolchain: Toolchain) -> list[Path]:
    llc = toolchain.llc.resolve()
    files = [llc, *sorted(path for path in llc.parent.parent.glob("lib/libLLVM.so*") if path.exists())]
    for name in ("llvm-mc", "ld.lld"):
        with suppress(WavefitError):
            files.append(toolchain.tool(name))
    return list(dict.fromkeys(path.resolve() for path in files))


def _names_a_file(flag: str) -> bool:
    name, _, value = flag.partition("=")
    with suppress(OSError):
        return Path(value or name).is_file()
    return False
