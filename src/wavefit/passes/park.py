"""Leaves the excess of VGPRs to the allocator, which parks it in AGPRs.

Where no order fits the VGPRs and yet nothing spills, squeezing costs time and saves little.
"""

from wavefit.passes.protocol import Moment, Pass, PassInput, Refusal, Rewrite


class Park(Pass):
    name, label = "park", "AGPRs as room"
    moments = frozenset({Moment.ALTERNATIVE})

    def apply(self, given: PassInput) -> Rewrite | Refusal:
        if given.llvm_spills or given.lacking <= 0:
            return Refusal.NOT_NEEDED
        return Rewrite(given.analysis.function, keeps_excess=True)
