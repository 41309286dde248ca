"""Arguments as a row of 64-bit words, which is all that compiled code is handed."""

import struct
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np


class ArrayLayout(NamedTuple):
    """Its words are its address and its shape."""

    item: np.dtype[Any]
    dimensions: int


class TupleLayout(NamedTuple):
    kind: type
    members: "Signature"


Signature = tuple[ArrayLayout | TupleLayout | type[int] | type[float], ...]


def flattened(arguments: Sequence[object]) -> tuple[Signature, bytes]:
    words: list[int] = []
    layout = _layout(arguments, words)
    return layout, struct.pack(f"{len(words)}q", *words)


def _layout(values: Sequence[Any], words: list[int]) -> Signature:
    found: list[ArrayLayout | TupleLayout | type[int] | type[float]] = []
    for value in values:
        if isinstance(value, np.ndarray):
            assert value.flags.c_contiguous
            words += value.ctypes.data, *value.shape
            found.append(ArrayLayout(value.dtype, value.ndim))
        elif isinstance(value, tuple):
            found.append(TupleLayout(type(value), _layout(value, words)))
        elif isinstance(value, float):
            words += struct.unpack("q", struct.pack("d", value))
            found.append(float)
        else:
            words.append(value)
            found.append(int)
    return tuple(found)
