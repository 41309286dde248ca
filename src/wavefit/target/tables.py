"""The tables that tools/generate_tables.py writes from LLVM, one set for each release."""

import gzip
from functools import cache
from importlib.resources import files

DEFAULT_TABLES = "llvm-22"


@cache
def _rows(tables: str, table: str) -> dict[str, str]:
    text = gzip.decompress((files("wavefit.target") / "data" / f"{tables}.{table}.tsv.gz").read_bytes()).decode()
    return dict(line.split("\t", 1) for line in text.splitlines())


def look_up(table: str, key: str) -> list[str] | None:
    row = _rows(DEFAULT_TABLES, table).get(key)
    return None if row is None else row.split("\t")
