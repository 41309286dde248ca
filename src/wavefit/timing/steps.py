"""Lines of assembly, decoded into what the time model needs."""

import re
from collections import Counter as Tally
from dataclasses import dataclass, replace
from functools import lru_cache

from wavefit.target.chips import Target
from wavefit.target.opcodes import find_mnemonic
from wavefit.timing.costs import FREE, Cost, instruction_cost
from wavefit.timing.layout import IssueKind
from wavefit.timing.machine import Counter, Machine, Unit, machine_of

ALL_VECTOR_RESULTS = -1  # a pseudo-register that each vector instruction writes, for waits that name no register

_VECTOR_REGISTER = re.compile(r"\bv(?:(\d{1,4})|\[(\d{1,4}):(\d{1,4})\])")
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
_BARRIERS = {
    "s_barrier": IssueKind.BARRIER,
    "s_barrier_signal": IssueKind.BARRIER_SIGNAL,
    "s_barrier_wait": IssueKind.BARRIER_WAIT,
}
# AMD's manuals give four banks, by the low bits of the number. In RDNA traces two reads of one bank take no longer.
_VGPR_BANKS, _READS_PER_BANK = 4, 2
_WMMA_BANK_CLOCKS = 2  # measured on gfx1151, in llvm-project's issue 204254. Nobody has measured gfx12


@dataclass(frozen=True, slots=True)
class Wait:
    counters: tuple[Counter, ...]
    left: int  # how many of their requests may still be out


@dataclass(frozen=True, slots=True, eq=False)
class TimedStep:
    kind: IssueKind
    cost: Cost
    reads: tuple[int, ...] = ()  # VGPRs, from gfx10 on: gfx9 hides each such wait, or needs it spelled out as nops
    writes: tuple[int, ...] = ()
    waits: tuple[Wait, ...] = ()
    priority: int = 0
    jumps: bool = False  # always, and not to come back
    ends: bool = False
    is_call: bool = False
    is_store: bool = False
    is_scratch: bool = False

    @property
    def arrives(self) -> bool:
        return self.kind in (IssueKind.BARRIER, IssueKind.BARRIER_SIGNAL)

    @property
    def is_barrier(self) -> bool:
        return self.kind in (IssueKind.BARRIER, IssueKind.BARRIER_WAIT)


def decode(target: Target, mnemonic: str, operands: str) -> TimedStep:
    return decode_on(machine_of(target), mnemonic, operands)


def decode_on(machine: Machine, mnemonic: str, operands: str) -> TimedStep:
    if mnemonic.startswith(("s_wait", "s_nop", "s_setprio")) or "f8f6f4" in mnemonic:
        return _decode(machine, mnemonic, operands)
    if mnemonic.startswith("buffer_") and ", off, s[0:3]" in operands:  # scratch, where it has no opcodes of its own
        return replace(_decode(machine, mnemonic, ""), is_scratch=True)
    plain = machine.target.chip.generation == 9 or mnemonic.startswith("s_")
    return _decode(machine, mnemonic, "" if plain else operands)


@lru_cache(maxsize=1 << 16)
def _decode(machine: Machine, mnemonic: str, operands: str) -> TimedStep:
    opcode = find_mnemonic(mnemonic)
    cost = instruction_cost(machine, opcode) if opcode else Cost(machine.slot)
    unit = cost.units[0]
    if unit is Unit.SCALAR:
        return _scalar_step(machine, mnemonic, operands, cost)
    if cost.counter is not None:  # a load's result is guarded by a wait, not by its register
        stores, scratch = is_store(mnemonic), mnemonic.startswith("scratch_")
        return TimedStep(IssueKind[unit.name], cost, _registers(operands), is_store=stores, is_scratch=scratch)
    if "f8f6f4" in mnemonic and "mfma" in mnemonic:
        narrow = re.search("cbsz:[234]", operands) and re.search("blgp:[234]", operands)
        busy = cost.busy * (1 if narrow else 2)  # the tables have the clocks for six bits and four
        return TimedStep(IssueKind.MATRIX, replace(cost, busy=busy, latency=busy))
    if "wmma" in mnemonic and machine.target.chip.generation == 11 and _share_a_bank(operands):
        busy, blocks, latency = (each + _WMMA_BANK_CLOCKS for each in (cost.busy, cost.blocks_vector, cost.latency))
        cost = replace(cost, busy=busy, blocks_vector=blocks, latency=latency)
    return _vector_step(IssueKind[unit.name], mnemonic, operands, cost)


def _share_a_bank(operands: str) -> bool:
    """Whether two of the input tuples start in one."""
    starts = set(re.findall(r"v\[(\d+):", operands.partition(",")[2]))
    return len({int(each) % _VGPR_BANKS for each in starts}) < len(starts)


def is_store(name: str) -> bool:
    return "_store" in name or "_write" in name


def _scalar_step(machine: Machine, mnemonic: str, operands: str, cost: Cost) -> TimedStep:
    slot = machine.slot
    if mnemonic in ("s_delay_alu", "s_clause", "s_code_end", "s_endpgm"):  # a delay is found from the registers
        return TimedStep(IssueKind.WAIT, FREE, ends=mnemonic == "s_endpgm")
    if mnemonic == "s_nop":
        return TimedStep(IssueKind.WAIT, Cost(slot * (_last_number(operands) + 1)))
    if mnemonic.startswith("s_wait"):
        awaited = (ALL_VECTOR_RESULTS,) if "va_vdst(0)" in operands else ()
        return TimedStep(IssueKind.WAIT, Cost(slot), awaited, waits=_waits(machine.target, mnemonic, operands))
    if mnemonic == "s_setprio":
        return TimedStep(IssueKind.PRIORITY, Cost(slot), priority=_last_number(operands))
    if barrier := _BARRIERS.get(mnemonic.removesuffix("_isfirst")):
        return TimedStep(barrier, Cost(slot))
    if mnemonic.startswith(("s_branch", "s_setpc", "s_set_pc", "s_swappc", "s_swap_pc")):
        is_call = "swap" in mnemonic
        return TimedStep(
            IssueKind.SCALAR, replace(cost, issue=machine.taken_branch), jumps=not is_call, is_call=is_call
        )
    return TimedStep(IssueKind.BRANCH if mnemonic.startswith("s_cbranch") else IssueKind.SCALAR, cost)


def _vector_step(kind: IssueKind, mnemonic: str, operands: str, cost: Cost) -> TimedStep:
    if not operands:
        return TimedStep(kind, cost)
    reads: tuple[int, ...] = ()
    writes: tuple[int, ...] = ()
    for half in f"{mnemonic} {operands}".split("::"):  # a dual-issue line is two instructions in one turn
        head, _, inputs = half.partition(",")
        writes += (results := _registers(head))
        reads += _registers(inputs) + (results if re.search(r"mac|dot\dc|dot\dacc", head) else ())
    # Each half of a pair has read ports of its own, and the assembler holds it to them.
    if cost.busy == 1 and len(reads) > _READS_PER_BANK and "::" not in operands:
        most = max(Tally(register % _VGPR_BANKS for register in set(reads)).values())
        if most > _READS_PER_BANK:
            cost = replace(cost, busy=2, blocks_vector=2, latency=cost.latency + 1)
    return TimedStep(kind, cost, reads, (*writes, ALL_VECTOR_RESULTS))


def _registers(operands: str) -> tuple[int, ...]:
    numbers: list[int] = []
    for only, first, last in _VECTOR_REGISTER.findall(operands):
        numbers += range(int(only or first), int(only or last) + 1)
    return tuple(numbers)


def _last_number(operands: str) -> int:
    match = re.search(r"\b(?:0x([0-9a-f]{1,4})|(\d{1,5}))\s*$", operands)
    return 0 if match is None else int(match[1], 16) if match[1] else int(match[2])


def _waits(target: Target, mnemonic: str, operands: str) -> tuple[Wait, ...]:
    counts = [(name, int(left)) for name, left in re.findall(r"([a-z]+)\s*\(\s*(\d{1,5})\s*\)", operands)]
    names = [name for name in mnemonic.split("_") if name in _COUNTERS]
    if len(names) == 2:  # two counts in one immediate
        counts = list(zip(names, divmod(_last_number(operands), 256), strict=True))
    elif names:
        counts = [(names[0], _last_number(operands))]
    elif mnemonic == "s_waitcnt" and re.fullmatch(r"0x[0-9a-f]+|\d+", operands):
        counts = _encoded_counts(target.chip.generation, _last_number(operands))
    return tuple(Wait(_COUNTERS[name], left) for name, left in counts if name in _COUNTERS)


def _encoded_counts(generation: int, bits: int) -> list[tuple[str, int]]:
    if generation >= 11:
        return [("vmcnt", bits >> 10), ("lgkmcnt", bits >> 4 & 63)]
    return [("vmcnt", bits & 15 | bits >> 14 << 4), ("lgkmcnt", bits >> 8 & (15 if generation == 9 else 63))]
