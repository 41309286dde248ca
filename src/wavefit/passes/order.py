"""All passes, in the order in which they are asked at each moment."""

from collections.abc import Sequence

from wavefit.passes.accumulators import PlaceAccumulators
from wavefit.passes.advance import Advance
from wavefit.passes.defer import Defer
from wavefit.passes.lds_spill import SpillToLds
from wavefit.passes.lift import Lift
from wavefit.passes.pack import Pack
from wavefit.passes.pair import Pair
from wavefit.passes.park import Park
from wavefit.passes.pipelines import BuildPipelines, IgnoreHints
from wavefit.passes.prefetch.choice import Prefetch
from wavefit.passes.protocol import Moment, Pass
from wavefit.passes.rematerialize import FoldOffsets, Hoist, Recompute, Reload, Sink, Together
from wavefit.passes.spill import Spill
from wavefit.passes.split import Split

PASSES: Sequence[Pass] = (
    BuildPipelines(),
    Lift(),
    Together(Recompute(), Sink(), FoldOffsets(), Hoist(), Reload()),
    Defer(),
    Park(),
    IgnoreHints(),
    Spill(),
    PlaceAccumulators(),
    SpillToLds(),
    Split(),
    Prefetch(),
    Advance(),
    Pack(),
    Pair(),
)


def passes_at(moment: Moment, passes: Sequence[Pass] = PASSES) -> list[Pass]:
    return [each for each in passes if moment in each.moments]
