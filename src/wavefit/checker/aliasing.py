"""Proofs that two memory accesses of one thread touch no common byte."""

import re
from collections.abc import Hashable
from functools import cached_property
from typing import NamedTuple

from wavefit.checker.addresses import address_of
from wavefit.checker.integers import Sum
from wavefit.checker.pointers import UNKNOWN_TARGETS, Kind, Pointee, Pointers, are_distinct, ir_name
from wavefit.checker.program import Site
from wavefit.mir.instruction import Instruction
from wavefit.mir.memory import MemoryOperand
from wavefit.mir.syntax import split_commas
from wavefit.target.opcodes import Opcode, find_opcode

_FLAT, _REGION, _LDS, _PRIVATE = 0, 2, 3, 5
_MEMORY_OF_SPACE = {1: 1, 4: 1, 6: 1, 7: 1, 8: 1, 9: 1, _REGION: _REGION, _LDS: _LDS, _PRIVATE: _PRIVATE}
_BUFFER_SPACES = (7, 8, 9)  # the operand names the whole buffer, and not the bytes
_NO_SHIFT = (Sum(),)
_NEAR_SCOPES = ("singlethread", "wavefront", "workgroup")
_NODE = re.compile(r"^(!\d+) = (?:distinct )?!\{(.*)\}$", re.M)


class Area(NamedTuple):
    """What one memory operand says without its offset."""

    stores: bool
    space: int
    targets: frozenset[Pointee]
    scopes: str
    excluded_scopes: str
    types: tuple[str, ...]  # the `!tbaa` type and its ancestors, up to the root


_ANYWHERE = Area(True, _FLAT, UNKNOWN_TARGETS, "", "", ())


class Extent(NamedTuple):
    base: Hashable
    spans: tuple[tuple[int, int], ...]  # start and size
    shifts: tuple[Sum, ...] = _NO_SHIFT  # the distance of the spans from the base, in several forms


class Footprint(NamedTuple):
    stores: bool
    areas: tuple[Area, ...]
    by_pointer: tuple[Extent | None, ...]  # one for each area
    by_register: tuple[Extent | None, ...]  # in the original and in the candidate


class Aliasing:
    def __init__(self, ir: str, function: str) -> None:
        self._ir = ir
        self._pointers = Pointers(ir, function)
        self.in_a_kernel, self.function_ir = self._pointers.is_kernel, self._pointers.body
        self._described: dict[tuple[str, str], tuple[Area, Extent | None]] = {}
        self._separate: dict[tuple[Area, Area], bool] = {}

    def footprint(self, before: Site, after: Site) -> Footprint:
        areas, extents = self._operands(before.step.instruction)
        stores = any(area.stores for area in areas)
        return Footprint(stores, areas, extents, (_register_extent(before), _register_extent(after)))

    def areas(self, instruction: Instruction) -> tuple[Area, ...]:
        return self._operands(instruction)[0]

    def _operands(self, instruction: Instruction) -> tuple[tuple[Area, ...], tuple[Extent | None, ...]]:
        opcode = find_opcode(instruction.opcode)
        assert opcode is not None
        areas, extents = zip(*(self._describe(access, opcode) for access in instruction.memory), strict=True)
        if (opcode.may_store and not any(area.stores for area in areas)) or (_is_copy(opcode) and len(areas) < 2):
            return (_ANYWHERE,), (None,)  # the operands leave a part of its work out
        return areas, extents

    def _describe(self, access: MemoryOperand, opcode: Opcode) -> tuple[Area, Extent | None]:
        key = access.text, opcode.name
        if key not in self._described:
            targets, base, shifts = self._locate(access.value)
            extent = None
            if access.size and base not in ("", "poison", "undef") and _names_its_bytes(access, opcode):
                extent = Extent(base, ((access.offset, access.size),), shifts)
            space = access.address_space or _space_of(opcode)
            self._described[key] = (
                Area(access.stores, space, targets, access.alias_scope, access.noalias, self._types(access)),
                extent,
            )
        return self._described[key]

    def _locate(self, value: str) -> tuple[frozenset[Pointee], str, tuple[Sum, ...]]:
        if pointer := ir_name(value):
            (base, coarse), (_, fine) = (self._pointers.base_and_offset(pointer, opens) for opens in (False, True))
            return self._pointers.targets(pointer), base, (coarse, fine)
        if value.startswith("%stack."):
            slot = ".".join(value.split(".")[:2])
            return frozenset({Pointee(Kind.STACK_SLOT, slot)}), slot, _NO_SHIFT
        return UNKNOWN_TARGETS, "", _NO_SHIFT

    def are_disjoint(self, first: Footprint, second: Footprint) -> bool:
        return any(map(_lie_apart, first.by_register, second.by_register)) or all(
            self._are_separate(area, other_area) or _lie_apart(extent, other_extent)
            for area, extent in zip(first.areas, first.by_pointer, strict=True)
            for other_area, other_extent in zip(second.areas, second.by_pointer, strict=True)
        )

    def are_separate(self, first: tuple[Area, ...], second: tuple[Area, ...]) -> bool:
        """Whether the accesses commute whatever their offsets."""
        return all(self._are_separate(one, other) for one in first for other in second)

    def _are_separate(self, one: Area, other: Area) -> bool:
        if (one, other) not in self._separate:
            self._separate[one, other] = (
                not (one.stores or other.stores)
                or _spaces_differ(one.space, other.space)
                or _types_differ(one.types, other.types)
                or are_distinct(one.targets, other.targets)
                or self._excludes(one.excluded_scopes, other.scopes)
                or self._excludes(other.excluded_scopes, one.scopes)
            )
        return self._separate[one, other]

    @cached_property
    def chip(self) -> str:
        """Empty if it is not known. Triton's LLVM names it in the triple alone: `amdgpu9.42` is gfx942."""
        chips = set(re.findall(r'"target-cpu"="([\w-]+)"', self._ir))
        in_triple = re.findall(r'triple = "amdgpu(\d+)\.(\w\w)', self._ir)
        chips = chips or {f"gfx{major}{rest}" for major, rest in in_triple}
        return chips.pop() if len(chips) == 1 else ""

    @cached_property
    def scopes_within_a_group(self) -> set[int]:
        """llc numbers the scopes that the IR names from 2, by their first appearance. 0 is one thread, 1 the system."""
        named = dict.fromkeys(re.findall(r'^[^;\n]*syncscope\("(?!singlethread")([^"]+)"\)', self._ir, re.M))
        return {0} | {number for number, name in enumerate(named, 2) if name.removesuffix("-one-as") in _NEAR_SCOPES}

    @cached_property
    def _nodes(self) -> dict[str, str]:
        return dict(_NODE.findall(self._ir))

    def members(self, node: str) -> list[str]:
        return split_commas(self._nodes.get(node, ""))

    def _types(self, access: MemoryOperand) -> tuple[str, ...]:
        tag = re.search(r", !tbaa (!\d+)", access.text)
        types = self.members(tag[1])[1:2] if tag else []
        while types and len(fields := self.members(types[-1])) != 1:
            if len(fields) not in (2, 3) or not fields[0].startswith('!"') or fields[1] in types:
                return ()
            types.append(fields[1])
        return tuple(types)

    def _excludes(self, excluded: str, scopes: str) -> bool:
        """Whether, in some domain, all the scopes of one access are among those that the other excludes."""
        domains: dict[str, set[str]] = {}
        for scope in self.members(scopes):
            if len(fields := self.members(scope)) < 2:
                return False
            domains.setdefault(fields[1], set()).add(scope)
        return any(members.issubset(self.members(excluded)) for members in domains.values())


def _is_copy(opcode: Opcode) -> bool:
    """Whether it reads one memory and writes another, as LDS DMA does."""
    return opcode.may_load and opcode.may_store and not opcode.atomic


def _space_of(opcode: Opcode) -> int:
    """The address space that an instruction is confined to, where its memory operand names none."""
    if _is_copy(opcode):
        return _FLAT
    return _LDS if opcode.ds else 1 if opcode.flat_global else _PRIVATE if opcode.flat_scratch else _FLAT


def _names_its_bytes(access: MemoryOperand, opcode: Opcode) -> bool:
    return not (_is_copy(opcode) or opcode.image or access.address_space in _BUFFER_SPACES)


def _spaces_differ(one: int, other: int) -> bool:
    if {one, other} == {_FLAT, _REGION}:
        return True
    return one in _MEMORY_OF_SPACE and other in _MEMORY_OF_SPACE and _MEMORY_OF_SPACE[one] != _MEMORY_OF_SPACE[other]


def _types_differ(one: tuple[str, ...], other: tuple[str, ...]) -> bool:
    return bool(one and other) and one[-1] == other[-1] and one[0] not in other and other[0] not in one


def _register_extent(site: Site) -> Extent | None:
    step = site.step
    if (address := address_of(step.instruction)) is None:
        return None
    inputs = site.program.traces[site.block].inputs[site.position]
    base: list[Hashable] = [address.family, address.mode]
    for operand in address.bases:
        read = site.read_at(operand)
        base.append(step.operands[operand].text if read is None else (step.reads[read].register, inputs[read]))
    return Extent(tuple(base), tuple((offset, address.width) for offset in address.offsets))


def _lie_apart(one: Extent | None, other: Extent | None) -> bool:
    if one is None or other is None or one.base != other.base:
        return False
    return any(
        all(
            shift.plus(Sum(other_start - start)).avoids(1 - other_size, size - 1)
            for start, size in one.spans
            for other_start, other_size in other.spans
        )
        for shift in (theirs.plus(ours, -1) for ours, theirs in zip(one.shifts, other.shifts, strict=True))
    )
