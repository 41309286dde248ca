"""Triton's LLVM as a small llc: `llc.py LIBRARY TRIPLE CHIP FUSION FLAG...` compiles standard input.

Triton's own MIR dump strips line tables, and its functions take no options with values. But its library exports
LLVM's option parser, after which the plain compile stops and starts where we say. Options belong to a whole process,
and bad MIR aborts it, so each compile gets its own. It imports nothing of Triton or wavefit, to start quickly.
"""

import ctypes
import importlib.util
import sys
from typing import Any

_MIR_INPUT = "-x=mir"
_NO_POST_RA_SCHEDULER = "-enable-post-misched=false"


def _load(library: str) -> Any:
    spec = importlib.util.spec_from_file_location("triton._C.libtriton", library)
    assert spec is not None and spec.loader is not None
    module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module.llvm


def _set_options(library: str, flags: list[str]) -> None:
    words = [word.encode() for word in ("llc", *flags)]
    ctypes.CDLL(library).LLVMParseCommandLineOptions(len(words), (ctypes.c_char_p * len(words))(*words), b"")


def main(library: str, triple: str, chip: str, fusion: str, *flags: str) -> None:
    llvm = _load(library)
    llvm.init_targets()
    _set_options(library, [flag for flag in flags if flag != _MIR_INPUT])
    if _MIR_INPUT in flags:
        schedulers = _NO_POST_RA_SCHEDULER not in flags
        output = llvm.translate_mir_to_asm("/dev/stdin", triple, chip, "", [], fusion == "1", False, schedulers)
    else:
        output = llvm.translate_to_asm(
            sys.stdin.buffer.read().decode(), triple, chip, "", [], fusion == "1", False, False
        )
    sys.stdout.buffer.write(output.encode())


if __name__ == "__main__":
    main(*sys.argv[1:])
