"""What the source promises: the fences and ordered atomics of its IR, tied to the sites that finished code shows."""

import re
from collections.abc import Hashable, Iterator
from functools import cached_property
from typing import NamedTuple

from wavefit.audit.fences.memory_model import Synchronization, invalidations, released, write_backs
from wavefit.audit.fences.outlines import Event, Stretch
from wavefit.audit.fences.promises import Promises
from wavefit.audit.fences.sites import ATOMIC, BARRIER, INVALIDATE, OWN_BLOCK, STORE, WRITE_BACK
from wavefit.audit.requests import Traffic
from wavefit.audit.routine import Routine
from wavefit.ir.attributes import NAME, definitions, function_attributes

_ORDERING = re.compile(
    r'(?:syncscope\("([^"\n]*)"\) )?\b(monotonic|acquire|release|acq_rel|seq_cst)\b(?=,| \w|$)', re.M
)
_ORDERED = re.compile(r" (?:acquire|release|acq_rel|seq_cst)\b")
_STATEMENT = re.compile(
    rf"^ *(?:({NAME}):|(?:%(?:{NAME}) = )?(?:\w*tail )?(fence|load|store|atomicrmw|cmpxchg|call)\b.*)"
    rf"|\blabel %({NAME})",
    re.M,
)
_BARRIER = re.compile(r'@llvm\.amdgcn\.s\.barrier(?:\.signal[\w.]*)?\(|asm [^"]*"[^"]*\bs_barrier(?:_signal)?\b')
_NO_ACCESS = re.compile(r"@llvm\.(?![\w.]*(?:load|store|atomic|mem|image|lds|\.ds\.|scatter|gather))")
_SPACE = re.compile(r"\bptr(?: addrspace\((\d+)\))? [^,]")
_EVERYTHING = frozenset(Traffic)


class _IrStep(NamedTuple):
    """What matters of one instruction. `ends` is traffic that is done before it, and `starts` what it may issue."""

    site: str | None = None
    ends: frozenset[Traffic] = frozenset()
    starts: frozenset[Traffic] = frozenset()
    caches: frozenset[str] = frozenset()
    line: int | None = None


class SourceFences:
    def __init__(self, ir: str) -> None:
        self._ir = ir
        self._promises: dict[str, Promises | None] = {}

    @cached_property
    def copies_apart(self) -> bool:
        """Whether LLVM may know that a copy into LDS and an access do not overlap."""
        return "!alias.scope" in self._ir or len(re.findall(r"addrspace\(3\) global", self._ir)) > 1

    def promises(self, routine: Routine) -> Promises | None:
        if routine.name not in self._promises:
            body = self._bodies.get(routine.name, "")
            self._promises[routine.name] = self._read(body, routine) if _ORDERED.search(body) else None
        return self._promises[routine.name]

    @cached_property
    def _bodies(self) -> dict[str, str]:
        ends = re.compile(r"\n *}")
        spans = ((name, header.end(), ends.search(self._ir, header.end())) for name, header in definitions(self._ir))
        return {name: self._ir[start : end.start()] for name, start, end in spans if end}

    @cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(re.findall(r"^ *(!\d+) = (?:distinct )?(!\{.*|!DILocation\(line: \d+)", self._ir, re.M))

    def _read(self, body: str, routine: Routine) -> Promises:
        sizes = function_attributes(self._ir, routine.name).get("amdgpu-flat-work-group-size", "1,1024")
        one_wave = sizes.partition(",")[2].strip() in map(str, range(routine.wave_size + 1))
        statements: list[_IrStep] = []
        exits: list[str] = []
        blocks = {"": (statements, exits)}
        for found in _STATEMENT.finditer(body):
            if found[3]:
                exits.append(found[3].strip('"'))
            elif found[1]:
                label = found[1].strip('"')
                exits += [label] * (len(blocks) == 1 and not exits)  # the entry block has a name
                statements, exits = blocks[label] = [], []
            else:
                statements += self._statements(found[2], found[0], routine, one_wave)
        return _promised(blocks)

    def _statements(self, opcode: str, text: str, routine: Routine, one_wave: bool) -> Iterator[_IrStep]:
        if opcode == "call":
            if _BARRIER.search(text):
                yield _IrStep(BARRIER, line=self._line(text))
            elif not _NO_ACCESS.search(text):
                yield _IrStep(
                    ATOMIC if re.search(r"@llvm\.[\w.]*\.atomic\.(?!buffer\.load|ptr)", text) else None,
                    starts=_EVERYTHING,
                )
            return
        spaces = _SPACE.findall(text) or [""]
        space = spaces[-1 if opcode == "store" else 0]
        starts = frozenset({Traffic.LOAD}) if opcode == "load" and space in ("1", "4") else _EVERYTHING
        site = {"atomicrmw": ATOMIC, "cmpxchg": ATOMIC, "store": STORE}.get(opcode)
        is_atomic = opcode not in ("load", "store") or f"{opcode} atomic " in text
        if not is_atomic or space == "5" or not (ordering := _ORDERING.search(text)):
            yield _IrStep(starts=starts)
            return
        scope = ordering[1] or ""
        if space == "3" and Synchronization(scope).width > 1:  # nobody else can see LDS
            scope = "workgroup-one-as" if scope.endswith("one-as") else "workgroup"
        fence, keeps_caches = self._synchronization("wavefront" if one_wave and "workgroup" in scope else scope, text)
        if space == "3" and scope.endswith("one-as"):
            fence = fence._replace(orders_global=False)
        line, ends = self._line(text), frozenset[Traffic]()
        if ordering[2] in ("release", "acq_rel", "seq_cst") and opcode != "load":
            ends = released(fence, routine)
            yield _IrStep(WRITE_BACK, caches=write_backs(fence, routine) if keeps_caches else frozenset())
        if opcode == "fence":
            yield _IrStep(ends=ends)
        else:
            yield _IrStep(None if site == STORE and space == "3" else site, ends, starts, line=line)
        acquires = ordering[2] in ("acquire", "acq_rel", "seq_cst") and opcode != "store" and space != "3"
        if acquires and keeps_caches and (caches := invalidations(fence, routine)):
            yield _IrStep(INVALIDATE, caches=caches, line=line)

    def _synchronization(self, scope: str, text: str) -> tuple[Synchronization, bool]:
        """Tags may narrow it to some address spaces. With any other tag, its cache operations are not asked for."""
        node = re.search(r"!mmra (!\S+)", text)
        tags = re.sub(
            r"!\d+",
            lambda inner: self._nodes.get(inner[0], ""),
            self._nodes.get(node[1].rstrip(","), text) if node else "",
        )
        pairs = re.findall(r'!"([^"]*)", !"([^"]*)"', tags)
        spaces = [value for key, value in pairs if key in ("amdgpu-synchronize-as", "amdgpu-as")]
        fence = Synchronization(scope, "local" in spaces, "global" in spaces) if spaces else Synchronization(scope)
        return fence, len(spaces) == len(pairs)

    def _line(self, text: str) -> int | None:
        node = re.search(r"!dbg (!\d+)", text)
        line = self._nodes.get(node[1], "").partition("line: ")[2] if node else ""
        return int(line) or None if line.isdecimal() else None


def _promised(blocks: dict[str, tuple[list[_IrStep], list[str]]]) -> Promises:
    """At each site, the traffic that a release has ended on every path, with no access of that kind since."""
    before: dict[str, frozenset[Traffic]] = {"": frozenset()}
    ended_at: dict[tuple[str, int], frozenset[Traffic]] = {}
    pending = [""]
    while pending:
        ended = before[name := pending.pop()] - {Traffic.LOAD}  # a load may sink into a later block
        for index, statement in enumerate(blocks[name][0]):
            ended_at[name, index] = ended = ended | statement.ends
            ended -= statement.starts
        for following in blocks[name][1]:
            if following in blocks and (following not in before or before[following] - ended):
                before[following] = before.get(following, ended) & ended
                pending.append(following)
    stretches: dict[Hashable, Stretch] = {}
    promises = Promises(stretches, "although the source has a fence", binds_doubtful=False)
    for name, (statements, exits) in blocks.items():
        events = []
        for index, statement in enumerate(statements):
            if statement.site and name in before:
                events.append(Event(key := len(promises.allowed), statement.site, statement.line))
                ended = frozenset() if statement.site == WRITE_BACK else ended_at[name, index]
                promises.allowed[key] = {
                    kind: OWN_BLOCK if kind is Traffic.LOAD else 0 for kind in Traffic if kind in ended
                }
                if statement.caches:
                    promises.caches[key] = statement.caches
        stretches[name] = Stretch(events, exits)
    return promises
