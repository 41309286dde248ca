"""Notes each AMD kernel that a program gets from Triton, compiled or cached, for `wavefit run --explain`."""

import json
import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from wavefit.driver.isolation import Interpreter
from wavefit.integrations.log import contained

WITNESS_VARIABLE = "_WAVEFIT_WITNESS"


def note_kernels() -> None:
    """Runs in the program. A listener that it has set before still hears of each compile."""
    if not (notes := os.environ.get(WITNESS_VARIABLE)):
        return
    from triton import knobs

    previous = knobs.compilation.listener

    def listener(**event: Any) -> None:
        with contained("a kernel will not be explained"):
            _note(Path(notes), event)
        if previous:
            previous(**event)

    knobs.compilation.listener = listener


def _note(notes: Path, event: dict[str, Any]) -> None:
    paths = [str(path) for path in event["metadata_group"].values()]
    if any(path.endswith(".hsaco") for path in paths):
        llir = next((os.path.abspath(path) for path in paths if path.endswith(".llir")), None)  # noqa: PTH100
        entry = event["metadata"]["name"], llir, sys.executable, [str(folder) for folder in sys.path if folder]
        with suppress(OSError), notes.open("a") as file:
            file.write(f"{json.dumps(entry)}\n")


def noted_kernels(notes: Path) -> Iterator[tuple[str, Path | None, Interpreter]]:
    """Each once: its name, its `.llir` if Triton stored one, and a Python that has both its Triton and wavefit."""
    entries = {(each[0], each[1]): each for each in map(json.loads, notes.read_text().splitlines())}
    for name, llir, executable, folders in entries.values():
        yield name, Path(llir) if llir else None, Interpreter(executable, [*folders, *Interpreter().path])
