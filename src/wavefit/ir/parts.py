"""One kernel of a module as a module of its own."""

import re
from collections import Counter
from collections.abc import Collection

from wavefit.ir.attributes import NAME, unquoted
from wavefit.ir.module import function_spans, with_empty_kernels

_GLOBAL = re.compile(rf"@({NAME})")


class ModuleParts:
    """`kernels` may be left out. One that something else names stays, with an empty body."""

    def __init__(self, ir: str, kernels: Collection[str]) -> None:
        mentions = Counter(map(unquoted, _GLOBAL.findall(ir)))
        spans = {name: span for name, span in function_spans(ir).items() if name in kernels}
        self._texts = {name: ir[start:end] for name, (start, end) in spans.items()}
        self._named = {name: with_empty_kernels(self._texts[name], {name}) for name in spans if mentions[name] > 1}
        ends = [0, *(edge for span in spans.values() for edge in span), len(ir)]
        rest = "".join(ir[start:end] for start, end in zip(ends[::2], ends[1::2], strict=True))
        # The module's orders of use lists count the uses in all bodies, and a comment stands above each function.
        self._rest = re.sub(r"^(?:uselistorder|; Function Attrs).*\n", "", rest, flags=re.M)

    def only(self, kernel: str) -> str:
        return "".join([self._rest, *(self._named | {kernel: self._texts[kernel]}).values()])
