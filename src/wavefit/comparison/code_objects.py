"""The kernels of an HSA code object, from its metadata, its descriptors and its disassembly."""

import io
import math
import re
import struct
import tempfile
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import msgpack
from elftools.common.exceptions import ELFError
from elftools.elf.elffile import ELFFile

from wavefit.assembly.model import AsmFunction, Assembly, Resources
from wavefit.comparison.disassembly import Disassembly
from wavefit.comparison.kernels import BuiltKernel, built_kernel
from wavefit.errors import WavefitError
from wavefit.target.chips import find_chip
from wavefit.toolchain.process import run_tool
from wavefit.toolchain.tools import Toolchain

_AMDGPU_ELF = re.compile(rb"\x7fELF.{14}\xe0\0", re.S)
_METADATA_NOTE = 32
_DESCRIPTOR = struct.Struct("<16xq24xI12x")  # the distance to the code, and COMPUTE_PGM_RSRC1
_VGPR_BLOCKS, _WGP_MODE = 0x3F, 1 << 29


def is_code_object(data: bytes) -> bool:
    return _AMDGPU_ELF.match(data) is not None


def code_object_kernels(data: bytes, toolchain: Toolchain) -> list[BuiltKernel]:
    try:
        return list(_kernels(data, toolchain))
    except (ELFError, struct.error, ValueError, TypeError, AttributeError, LookupError, OverflowError) as error:
        raise WavefitError(f"it is cut off or damaged ({type(error).__name__}: {error})") from error


def _kernels(data: bytes, toolchain: Toolchain) -> Iterator[BuiltKernel]:
    metadata = _metadata(elf := ELFFile(io.BytesIO(data)))
    if not metadata["amdhsa.kernels"]:
        return
    chip, _, modes = metadata["amdhsa.target"].partition("-gfx")[2].partition(":")
    chip = f"gfx{chip}"
    with tempfile.TemporaryDirectory(prefix="wavefit-") as folder:
        (path := Path(folder, "code")).write_bytes(data)
        if elf["e_type"] == "ET_REL":  # linking gives every function and every call an address
            linking = "-shared", "-Bsymbolic", "--noinhibit-exec", "-o", "-"
            path.write_bytes(data := run_tool([toolchain.tool("ld.lld"), *linking, path]).data)
            elf = ELFFile(io.BytesIO(data))
        listing = run_tool([toolchain.tool("llvm-objdump"), "-dz", path]).text if find_chip(chip) else ""
    symbols = [
        symbol
        for kind in ("SHT_DYNSYM", "SHT_SYMTAB")
        for table in elf.iter_sections(kind)
        for symbol in table.iter_symbols()  # type: ignore[attr-defined]
    ]
    addresses = {symbol.name: symbol["st_value"] for symbol in symbols}
    sizes = {each["st_value"]: each["st_size"] for each in symbols if each["st_info"]["type"] == "STT_FUNC"}
    code = Disassembly(listing, chip, sizes, dict(_pointers(elf)))
    functions: dict[int, AsmFunction] = {}
    for fields in metadata["amdhsa.kernels"]:
        descriptor = addresses[fields[".symbol"]]
        distance, settings = _DESCRIPTOR.unpack_from(data, min(elf.address_offsets(descriptor)))
        entry, wave_size = descriptor + distance, fields[".wavefront_size"]
        if listing and entry not in code:
            raise WavefitError(f"it has no code for {fields['.symbol']}")
        _read_functions(code, entry, wave_size, functions)
        name, resources = fields[".symbol"].removesuffix(".kd"), _resources(fields, bool(settings & _WGP_MODE))
        kernel = replace(functions[entry], name=name, is_kernel=True, resources=resources)
        charged = ((settings & _VGPR_BLOCKS) + 1) * _vgprs_per_block(chip, wave_size)
        module = Assembly(chip, tuple(functions.values()) if kernel.callees else ())
        yield replace(built_kernel(kernel, module, charged, counts_spills=True), modes=modes)


def _metadata(elf: ELFFile) -> dict[str, Any]:
    """An object that was linked from several has a note from each."""
    notes = [
        msgpack.unpackb(note["n_descdata"], strict_map_key=False, unicode_errors="surrogateescape")
        for section in elf.iter_sections("SHT_NOTE")
        for note in section.iter_notes()  # type: ignore[attr-defined]
        if note["n_name"] == "AMDGPU" and note["n_type"] == _METADATA_NOTE
    ]
    if not notes or "amdhsa.target" not in notes[0]:
        raise WavefitError("it is no HSA code object of version 4 or later: compare its assembly instead")
    return {**notes[0], "amdhsa.kernels": [kernel for note in notes for kernel in note.get("amdhsa.kernels") or ()]}


def _pointers(elf: ELFFile) -> Iterator[tuple[int, int]]:
    """The places where the loader puts an address, and that address. A call may go through one."""
    if (table := elf.get_section_by_name(".got")) is None:
        return
    for section in elf.iter_sections("SHT_RELA"):
        symbols: Any = elf.get_section(section["sh_link"])
        for relocation in section.iter_relocations():  # type: ignore[attr-defined]
            if 0 <= relocation["r_offset"] - table["sh_addr"] < table["sh_size"]:
                base = symbols.get_symbol(relocation["r_info_sym"])["st_value"]
                yield relocation["r_offset"], base + relocation["r_addend"]


def _read_functions(code: Disassembly, entry: int, wave_size: int, functions: dict[int, AsmFunction]) -> None:
    """Adds the function and all that it calls. They are named by address, as a stripped object has no names."""
    pending = [entry]
    while pending:
        if (address := pending.pop()) in functions:
            continue
        body = code.body(address) if address in code else None
        blocks, callees = (body.blocks, body.callees) if body else ((), ())
        names = tuple(f"@{callee}" for callee in callees)
        functions[address] = AsmFunction(f"@{address}", False, wave_size, Resources(), names, blocks)
        pending += callees


def _resources(fields: Mapping[str, Any], wgp_mode: bool) -> Resources:
    def count(key: str, least: int = 0) -> int:
        if not isinstance(value := fields.get(key, 0), int) or value < least:
            raise ValueError(f"{key} is {value!r}")
        return value

    dimensions = fields.get(".reqd_workgroup_size")
    return Resources(
        agprs=count(".agpr_count"),
        total_vgprs=count(".vgpr_count"),
        sgprs=count(".sgpr_count"),
        scratch_bytes=count(".private_segment_fixed_size"),
        lds_bytes=count(".group_segment_fixed_size"),
        vgpr_spills=count(".vgpr_spill_count"),
        sgpr_spills=count(".sgpr_spill_count"),
        max_group_size=count(".max_flat_workgroup_size", least=1),
        required_group_size=math.prod(map(int, dimensions)) if dimensions else None,
        wgp_mode=wgp_mode,
    )


def _vgprs_per_block(name: str, wave_size: int) -> int:
    """The descriptor's unit, which is finer than the one in which RDNA allocates."""
    chip = find_chip(name)
    if chip is not None and chip.addressable_vgprs > 256:
        return 16
    return 8 if wave_size == 32 or (chip is not None and chip.unified_registers) else 4
