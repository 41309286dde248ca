"""Allowing sums and products to fuse."""

import re

from wavefit.ir.attributes import NAME

_FUSIBLE = re.compile(rf"^([ \t]*%(?:{NAME}) = f(?:add|sub|mul)) ", re.M)


def with_contraction(ir: str) -> str:
    return _FUSIBLE.sub(r"\1 contract ", ir)
