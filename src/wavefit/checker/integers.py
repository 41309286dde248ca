"""Integers of the embedded IR as sums of bounded unknowns, modulo 2**32: that is the narrowest address."""

from __future__ import annotations

import re
from collections.abc import Mapping
from math import gcd
from typing import NamedTuple

_MODULUS = 1 << 32
_ANY = (1 << 64) - 1
_DEEPEST = 24
_VALUE = r'(-?\d+|%[-\w.$]+|%"[^"]*")'
_BINARY = re.compile(rf"(\w+)((?: nuw| nsw| exact| disjoint)*) i(32|64) {_VALUE}, {_VALUE}(?:, !.*)?")
_RESIZE = re.compile(rf"(zext|sext|trunc)(?: nneg| nuw| nsw)* i(\d+) {_VALUE} to i(32|64)(?:, !.*)?")
_SELECT = re.compile(rf"select i1 \S+, i(?:32|64) {_VALUE}, i(?:32|64) {_VALUE}(?:, !.*)?")
_CALL = re.compile(r"(?:tail )?call [^@]*i32 @llvm\.amdgcn\.([\w.]+)\((.*?)\)(?: #\d+)?(?:, !.*)?")
_ARGUMENT = re.compile(rf"i32 (?:noundef )?{_VALUE}")


class Unknown(NamedTuple):
    name: str
    bits: int  # those that may be set


class Sum(NamedTuple):
    constant: int = 0
    terms: tuple[tuple[Unknown, int], ...] = ()  # each with its factor

    def plus(self, other: Sum, factor: int = 1) -> Sum:
        terms = dict(self.terms)
        for unknown, times in other.terms:
            terms[unknown] = _signed(terms.get(unknown, 0) + times * factor)
        constant = _signed(self.constant + other.constant * factor)
        return Sum(constant, tuple((unknown, times) for unknown, times in terms.items() if times and unknown.bits))

    def avoids(self, low: int, high: int) -> bool:
        """Whether the sum never lies in low..high, a short range around zero."""
        least = self.constant + sum(min(0, times * unknown.bits) for unknown, times in self.terms)
        most = self.constant + sum(max(0, times * unknown.bits) for unknown, times in self.terms)
        wraps = least <= high - _MODULUS or most >= low + _MODULUS
        if not wraps and (least > high or most < low):
            return True
        stride = gcd(_MODULUS * wraps, *(times * (unknown.bits & -unknown.bits) for unknown, times in self.terms))
        return stride > 0 and (self.constant - low) % stride > high - low


def _signed(number: int) -> int:
    return (number + _MODULUS // 2) % _MODULUS - _MODULUS // 2


def _literal(value: str) -> int | None:
    return int(value) if value.removeprefix("-").isdecimal() else None


class Integers:
    def __init__(self, definitions: Mapping[str, str], opens_xor: bool) -> None:
        """Opening `x ^ c` relates it to `x`, but loosens its bounds."""
        self._opens_xor = opens_xor
        self._definitions = definitions
        self._sums: dict[str, Sum] = {}
        self._bits: dict[str, int] = {}

    def as_sum(self, value: str, depth: int = 0) -> Sum:
        """`value` is a number or the name of an i32 or i64."""
        if (number := _literal(value)) is not None:
            return Sum(_signed(number))
        if value not in self._sums:
            found = self._expand(self._definitions.get(value, ""), depth + 1) if depth < _DEEPEST else None
            self._sums[value] = found or self._unknown(value, self._possible_bits(value, 0))
        return self._sums[value]

    def _unknown(self, name: str, bits: int) -> Sum:
        return Sum(0, ((Unknown(name, bits % _MODULUS), 1),))

    def _expand(self, text: str, depth: int) -> Sum | None:
        if (match := _RESIZE.fullmatch(text)) and match[2] in ("32", "64"):
            return self.as_sum(match[3], depth)
        if (match := _CALL.fullmatch(text)) and match[1].startswith("mul.u24"):
            factors = _ARGUMENT.findall(match[2])
            exact = len(factors) == 2 and all(self._possible_bits(factor, 0) < 1 << 24 for factor in factors)
            return self._combine("mul", factors[0], factors[1], depth) if exact else None
        if match := _BINARY.fullmatch(text):
            adds = match[1] == "or" and "disjoint" in match[2]
            return self._combine("add" if adds else match[1], match[4], match[5], depth)
        return None

    def _combine(self, operation: str, left: str, right: str, depth: int) -> Sum | None:
        if operation in ("add", "sub"):
            return self.as_sum(left, depth).plus(self.as_sum(right, depth), 1 if operation == "add" else -1)
        if (number := _literal(right)) is None:
            return None
        if operation == "mul" or (operation == "shl" and 0 <= number < 32):
            return Sum().plus(self.as_sum(left, depth), number if operation == "mul" else 1 << number)
        if operation in ("xor", "or") and number >= 0 and self._opens_xor:
            # An addition, less the bits that both sides have.
            common = self._unknown(f"{left} & {number}", self._possible_bits(left, 0) & number)
            return self.as_sum(left, depth).plus(Sum(number)).plus(common, -2 if operation == "xor" else -1)
        return None

    def _possible_bits(self, value: str, depth: int) -> int:
        if (number := _literal(value)) is not None:
            return number & _ANY
        if value not in self._bits:
            self._bits[value] = (
                self._find_bits(self._definitions.get(value, ""), depth + 1) if depth < _DEEPEST else _ANY
            )
        return self._bits[value]

    def _find_bits(self, text: str, depth: int) -> int:
        if match := _BINARY.fullmatch(text):
            width = (1 << int(match[3])) - 1
            left, right = (self._possible_bits(match[index], depth) & width for index in (4, 5))
            return bits_of_result(match[1], left, right, _literal(match[5])) & width
        if match := _RESIZE.fullmatch(text):
            bits = self._possible_bits(match[3], depth) % (1 << int(match[2]))
            return _ANY if match[1] == "sext" and bits >> int(match[2]) - 1 else bits
        if match := _SELECT.fullmatch(text):
            return self._possible_bits(match[1], depth) | self._possible_bits(match[2], depth)
        if match := _CALL.fullmatch(text):
            if match[1].startswith("workitem.id."):
                return 1023
            if match[1].startswith("readfirstlane") and (argument := _ARGUMENT.fullmatch(match[2])):
                return self._possible_bits(argument[1], depth)
        return _ANY


def bits_of_result(operation: str, left: int, right: int, literal: int | None) -> int:
    if operation == "and":
        return left & right
    if operation in ("or", "xor") or (operation == "add" and not left & right):
        return left | right
    if operation == "add":
        return _bits_up_to(left + right, (left | right) & -(left | right))
    if operation == "mul":
        return _bits_up_to(left * right, (left & -left) * (right & -right))
    if operation in ("shl", "lshr") and literal is not None and 0 <= literal < 64:
        return left << literal if operation == "shl" else left >> literal
    if operation in ("udiv", "urem"):
        return _bits_up_to(left if operation == "udiv" else min(left, right), 1)
    return _ANY


def _bits_up_to(most: int, lowest_bit: int) -> int:
    return ((1 << most.bit_length()) - 1) & -lowest_bit
