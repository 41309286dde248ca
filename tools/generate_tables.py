"""Regenerate src/wavefit/target/data from LLVM 22. Needs llvm-22-dev and clang-22: `make tables`."""

import gzip
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from wavefit.target.chips import CHIPS
from wavefit.target.tables import BASE_TABLES

TOOLS = Path(__file__).parent
DATA = TOOLS.parent / "src" / "wavefit" / "target" / "data"

# Bit numbers in MCInstrDesc::TSFlags. LLVM installs no header for them; tests/target pins each to known opcodes.
FORMAT_BITS = {
    "salu": (0,), "valu": (1,), "vop1": (7,), "vop2": (8,), "vopc": (9,), "vop3": (10,), "packed": (12,),
    "sdwa": (14,), "dpp": (15,), "trans": (16,), "buffer": (17, 18), "smem": (19,), "image": (20, 21, 22),
    "export": (23,), "flat": (24,), "ds": (25,), "flat_global": (51,), "mai": (54,), "dot": (55,),
    "flat_scratch": (56,), "atomic": (57, 58), "wmma": (59, 63),
}  # fmt: skip


def dump() -> dict[str, list[list[str]]]:
    def output(*command: str | Path) -> str:
        return subprocess.run(command, check=True, text=True, stdout=subprocess.PIPE).stdout

    with tempfile.TemporaryDirectory() as folder:
        program = Path(folder, "dump_tables")
        flags = output("llvm-config-22", "--cxxflags", "--ldflags", "--libs").split()
        output("clang++-22", TOOLS / "dump_tables.cpp", *flags, "-o", program)
        tables = defaultdict(list)
        for line in output(program, *dict.fromkeys(chip.family for chip in CHIPS.values())).splitlines():
            table, *fields = (field.strip() for field in line.split("\t"))
            tables[table].append(fields)
        return tables


def opcode_tables(rows: list[list[str]]) -> tuple[list[list[str]], list[list[str]]]:
    """The opcodes that MIR can hold, and the mnemonics that assembly can."""
    opcodes, mnemonics = [], {}
    for name, format_bits, cost_class, flags, size, defs, ties, uses, clobbers, mnemonic in rows:
        formats = [key for key, bits in FORMAT_BITS.items() if any(int(format_bits) >> bit & 1 for bit in bits)]
        traits = " ".join([*(flag for flag in flags.split() if flag != "pseudo"), *formats])
        if ("pseudo" in flags or "image" in formats) and not name.startswith("G_"):
            opcodes.append([name, traits, cost_class, size, defs, ties, uses.lower(), clobbers.lower()])
        if "pseudo" not in flags and mnemonic:
            # One mnemonic has many encodings. Only gfx1250's have a cost class that names the matrix unit.
            stem = re.sub(r"_(e32|e64|e64_dpp|dpp|sdwa)$", "", mnemonic)
            if stem not in mnemonics or ("wmma" in formats and name.endswith("_gfx1250")):
                mnemonics[stem] = [stem, traits, cost_class, size, defs, "", "", ""]
    return opcodes, list(mnemonics.values())


def bank_of(members: str) -> str:
    banks = {member[:4] for member in members.split()} & {"VGPR", "AGPR"}
    return "av" if len(banks) == 2 else banks.pop().lower() if banks else "sgpr"


def tables() -> dict[str, list[list[str]]]:
    raw = dump()
    opcodes, mnemonics = opcode_tables(raw["opcode"])
    return {
        "opcodes": opcodes,
        "mnemonics": mnemonics,
        "classes": [[name.lower(), bank_of(members), lanes] for name, _, lanes, members in raw["class"]],
        "subregisters": [[name, lanes] for name, lanes, _, _ in raw["subregister"]],
        "registers": [[name.lower(), constant, units] for name, constant, units in raw["register"]],
        "costs": [[f"{chip} {cost_class}", latency, units] for chip, cost_class, latency, units in raw["cost"]],
    }


def write_table(path: Path, rows: list[list[str]]) -> None:
    path.write_bytes(gzip.compress("".join("\t".join(row) + "\n" for row in rows).encode(), mtime=0))


def main(folder: Path) -> None:
    for name, rows in tables().items():
        write_table(folder / f"{BASE_TABLES}.{name}.tsv.gz", rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else DATA)
