"""Barriers that a store can reach in flight, where other waves may then read what it has not yet written.

LLVM drops the wait of a fence that opens a loop if nothing is pending on the way in, although the back edge brings a
store. Whether something is pending depends on the order, so a legal schedule can turn right code into a race.
"""

import re
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from wavefit.assembly.model import AsmFunction, AsmInstruction
from wavefit.audit.code import Code

_MOST_COUNTED = 64
_BARRIER = re.compile(r"s_barrier(?:_signal\w*)?$")
_WRITES_LDS = re.compile(r"ds_(?!read|load|swizzle|b?permute|nop)|flat_(?:store|atomic)")
_WRITES_MEMORY = re.compile(r"(?:global|buffer|tbuffer|flat|image)_(?:store|atomic)")


class _Queue(NamedTuple):
    name: str
    stores: re.Pattern[str]
    in_order: re.Pattern[str]  # later requests that cannot finish before the store
    waits: tuple[tuple[re.Pattern[str], int], ...]  # each finds a number, and has the shift of the count in it


def _waits(*patterns: tuple[str, int]) -> tuple[tuple[re.Pattern[str], int], ...]:
    return tuple((re.compile(pattern), shift) for pattern, shift in (*patterns, (r"^s_waitcnt (0)$", 0)))


_LDS = _Queue("LDS", _WRITES_LDS, re.compile("ds_"), _waits((r"lgkmcnt\((\d+)", 0), (r"^s_wait\w*_dscnt (\w+)", 0)))
_MEMORY_GFX9 = _Queue("memory", _WRITES_MEMORY, re.compile("global_|buffer_"), _waits((r"vmcnt\((\d+)", 0)))
_MEMORY = _Queue(
    "memory",
    _WRITES_MEMORY,
    re.compile("(?:global|buffer)_store"),
    _waits((r"_vscnt null, (\w+)", 0), (r"^s_wait_storecnt (\w+)", 0), (r"^s_wait_storecnt_dscnt (\w+)", 8))[:-1],
)


def lost_waits(function: AsmFunction, original: AsmFunction, generation: int) -> Iterator[str]:
    for queue in (_LDS, _MEMORY_GFX9 if generation <= 9 else _MEMORY):
        if found := _unwaited(function, queue):
            for block, _ in sorted(found - _unwaited(original, queue)):
                yield f"a store to {queue.name} can reach the barrier in '{block}' in flight, where LLVM's code waits"


def _unwaited(function: AsmFunction, queue: _Queue) -> set[tuple[str, int]]:
    """A barrier goes by its block's name in the IR and its number there, which no schedule changes."""
    code, names, counts = Code(function), {}, Counter[str]()
    blocks = [block.ir_name for block in function.blocks for _ in block.instructions]
    for position, line in enumerate(code.lines):
        if _BARRIER.match(line.mnemonic):
            counts[blocks[position]] += 1
            names[position] = blocks[position], counts[blocks[position]]
    stores = [position for position, line in enumerate(code.lines) if names and queue.stores.match(line.mnemonic)]
    pending = [(position, 0) for store in stores for position in code.successors(store)]
    fewest: dict[int, int] = {}  # by position: the fewest requests behind a store that is in flight there
    while pending:
        position, later = pending.pop()
        if later < fewest.get(position, _MOST_COUNTED + 1):
            fewest[position], line = later, code.lines[position]
            if not _has_finished(line, queue, later):
                later = min(later + bool(queue.in_order.match(line.mnemonic)), _MOST_COUNTED)
                pending += [(each, later) for each in code.successors(position)]
    return {name for position, name in names.items() if position in fewest}


def _has_finished(line: AsmInstruction, queue: _Queue, later: int) -> bool:
    text = f"{line.mnemonic} {line.operands}"
    return text.startswith("s_wait") and any(
        (found := pattern.search(text)) and int(found[1], 0) >> shift & 0xFF <= later for pattern, shift in queue.waits
    )
