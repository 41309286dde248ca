"""Turning the chosen assembly into the kind of file that the user asked for."""

import re
import tempfile
from pathlib import Path

from wavefit.assembly.dynamic_stack import dynamic_stack_kernels
from wavefit.assembly.layout import target_id
from wavefit.assembly.reader import read_assembly
from wavefit.errors import WavefitError
from wavefit.files import write_atomically
from wavefit.toolchain.process import encode, run_tool
from wavefit.toolchain.suffixes import check_suffix
from wavefit.toolchain.tools import Toolchain

_VERSION = "\t.amdhsa_code_object_version {}\n"
_EI_ABIVERSION, _ABI_OF_VERSION_4 = 8, 2


def emit(toolchain: Toolchain, assembly: str, chip: str, suffix: str) -> bytes:
    """Assembly for `.s`, an object for `.o`, a linked code object for `.hsaco`."""
    check_suffix(suffix)
    if suffix == ".s":
        return encode(assembly)
    in_version_4 = _VERSION.format(4) in assembly
    if in_version_4 and (kernels := dynamic_stack_kernels(assembly)):
        code = _assembled_with_dynamic_stacks(toolchain, assembly, chip, kernels)
    else:
        code = _assembled(toolchain, assembly, chip)
    return code if suffix == ".o" else _linked(toolchain, code)


def _assembled(toolchain: Toolchain, assembly: str, chip: str) -> bytes:
    target, *modes = target_id(assembly).split(":")
    triple = target.removesuffix(f"-{chip}").rstrip("-")
    features = [mode[-1] + mode[:-1] for mode in modes] + _syntax_features(assembly)
    flags = [f"-triple={triple}", f"-mcpu={chip}", f"-mattr={','.join(features)}", "-filetype=obj"]
    # In this one place llc forgets to quote a name that needs it.
    quoted = re.sub(r'(?m)^(\t\.amdhsa_kernel )([^"\n]+)$', r'\1"\2"', assembly)
    return run_tool([toolchain.tool("llvm-mc"), *flags, "-o", "-"], encode(quoted)).data


def _assembled_with_dynamic_stacks(toolchain: Toolchain, assembly: str, chip: str, kernels: list[str]) -> bytes:
    """llc sets this bit in a version 4 descriptor, but only version 5 has a directive for it.

    To the assembler the versions differ in nothing else but a byte of the ELF header.
    """
    assembly = assembly.replace(_VERSION.format(4), _VERSION.format(5))
    for kernel in kernels:
        opening = f"\t.amdhsa_kernel {kernel}\n"
        assembly = assembly.replace(opening, f"{opening}\t\t.amdhsa_uses_dynamic_stack 1\n")
    code = bytearray(_assembled(toolchain, assembly, chip))
    code[_EI_ABIVERSION] = _ABI_OF_VERSION_4
    return bytes(code)


def _syntax_features(assembly: str) -> list[str]:
    """What llc knew from function attributes, and the assembler has to be told for the whole module."""
    sizes = {kernel.wave_size for kernel in read_assembly(assembly).kernels}
    if len(sizes) > 1:
        raise WavefitError("LLVM's assembler cannot take wave32 and wave64 kernels in one module: write a .s file")
    features = [f"+wavefrontsize{size}" for size in sizes]
    return [*features, "+real-true16"] if re.search(r"\bv\d+\.[lh]\b", assembly) else features


def _linked(toolchain: Toolchain, code: bytes) -> bytes:
    with tempfile.TemporaryDirectory(prefix="wavefit-") as folder:
        path = Path(folder, "kernel.o")
        write_atomically(path, code)
        return run_tool([toolchain.tool("ld.lld"), "-shared", "--no-undefined", path, "-o", "-"]).data
