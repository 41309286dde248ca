"""Lines of assembly, decoded into what the time model needs."""

import re
from dataclasses import dataclass
from functools import lru_cache

from wavefit.target.chips import Target
from wavefit.target.opcodes import find_mnemonic
from wavefit.timing.costs import FREE, Cost, instruction_cost
from wavefit.timing.machine import Counter, Unit, issue_clocks, machine_of

ALL_VECTOR_RESULTS = -1  # a pseudo-register that each vector instruction writes, for waits that name no register

_VECTOR_REGISTER = re.compile(r"\b([va])(?:(\d{1,4})|\[(\d{1,4}):(\d{1,4})\])")
_COUNTERS = {
    "vmcnt": (Counter.LOAD,),
    "loadcnt": (Counter.LOAD,),
    "samplecnt": (Counter.LOAD,),
    "vscnt": (Counter.STORE,),
    "storecnt": (Counter.STORE,),
    "lgkmcnt": (Counter.LDS, Counter.SCALAR),
    "dscnt": (Counter.LDS,),
    "kmcnt": (Counter.SCALAR,),
}


@dataclass(frozen=True, slots=True)
class Wait:
    counters: tuple[Counter, ...]
    left: int  # how many of their requests may still be out


@dataclass(frozen=True, slots=True)
class TimedStep:
    cost: Cost
    reads: tuple[int, ...] = ()
    writes: tuple[int, ...] = ()
    waits: tuple[Wait, ...] = ()
    is_barrier: bool = False
    is_call: bool = False


@lru_cache(maxsize=1 << 17)
def decode(target: Target, mnemonic: str, operands: str) -> TimedStep:
    slot = issue_clocks(target)
    if mnemonic in ("s_delay_alu", "s_code_end"):  # the stall that a delay announces is found from the registers
        return TimedStep(FREE)
    if mnemonic == "s_nop":
        return TimedStep(Cost(slot * (_last_number(operands) + 1)))
    if mnemonic.startswith("s_wait"):
        awaited = (ALL_VECTOR_RESULTS,) if "va_vdst(0)" in operands else ()
        return TimedStep(Cost(slot), awaited, waits=_waits(mnemonic, operands))
    opcode = find_mnemonic(mnemonic)
    cost = instruction_cost(machine_of(target), opcode) if opcode else Cost(slot)
    if cost.counter is not None:  # a load's result is guarded by a wait, not by its register
        return TimedStep(cost, _registers(operands))
    if Unit.SCALAR in cost.units:
        is_call = mnemonic.startswith(("s_swappc", "s_swap_pc"))
        return TimedStep(cost, is_barrier=mnemonic in ("s_barrier", "s_barrier_wait"), is_call=is_call)
    halves = [half.partition(",") for half in operands.split("::")]  # a dual-issue line has two results
    writes = _registers(" ".join(result for result, _, _ in halves))
    reads = _registers(" ".join(inputs for _, _, inputs in halves))
    accumulates = re.search(r"mac|dot\dc|dot\dacc", mnemonic)
    return TimedStep(cost, reads + writes if accumulates else reads, (*writes, ALL_VECTOR_RESULTS))


def _registers(operands: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for bank, only, first, last in _VECTOR_REGISTER.findall(operands):
        base = 10_000 if bank == "a" else 0
        numbers += range(base + int(only or first), base + int(only or last) + 1)
    return tuple(numbers)


def _last_number(operands: str) -> int:
    match = re.search(r"\b(?:0x([0-9a-f]{1,4})|(\d{1,5}))\s*$", operands)
    return 0 if match is None else int(match[1], 16) if match[1] else int(match[2])


def _waits(mnemonic: str, operands: str) -> tuple[Wait, ...]:
    counts = [(name, int(left)) for name, left in re.findall(r"([a-z]+)\((\d{1,5})\)", operands)]
    names = [name for name in mnemonic.split("_") if name in _COUNTERS]
    if len(names) == 2:  # two counts in one immediate
        counts = list(zip(names, divmod(_last_number(operands), 256), strict=True))
    elif names:
        counts = [(names[0], _last_number(operands))]
    return tuple(Wait(_COUNTERS[name], left) for name, left in counts if name in _COUNTERS)
