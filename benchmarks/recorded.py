"""Compiles our own small kernels, and records their waves, spills and modelled speedups for the tests to hold.

After a change that is meant to alter them, run it again and commit the table.
"""

import csv
import sys
from pathlib import Path

import wavefit

ROOT = Path(__file__).resolve().parents[1]
TABLE = ROOT / "tests" / "recorded.tsv"
INPUTS = ("source", "chip", "dynamic_lds", "goal")


def recorded() -> list[dict[str, str]]:
    with TABLE.open() as file:
        return list(csv.DictReader(file, delimiter="\t"))


def measured(row: dict[str, str]) -> dict[str, str]:
    """The row with today's figures."""
    settings = {"chip": row["chip"], "dynamic_lds": int(row["dynamic_lds"]), "goal": row["goal"]}
    kernel = wavefit.compile(ROOT / row["source"], cache=False, **settings).kernels[0]
    return {key: row[key] for key in INPUTS} | {
        "llvm_waves": f"{kernel.llvm.waves:g}",
        "waves": f"{kernel.wavefit.waves:g}",
        "llvm_spills": str(kernel.llvm.vgpr_spills),
        "spills": str(kernel.wavefit.vgpr_spills),
        "modelled_speedup": f"{kernel.modelled_speedup:.2f}",
    }


if __name__ == "__main__":
    rows = [measured(row) for row in recorded()]
    table = "".join("\t".join(line) + "\n" for line in (rows[0], *(row.values() for row in rows)))
    TABLE.write_text(table)
    sys.stdout.write(table)
