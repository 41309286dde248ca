"""What the user can ask of a compile, as plain data that nothing changes on the way."""

from dataclasses import dataclass, replace
from enum import StrEnum

from wavefit.errors import WavefitError
from wavefit.target.chips import LARGEST_GROUP

TRACE_LOG = "wavefit.trace"


class Effort(StrEnum):
    FAST = "fast"
    DEFAULT = "default"
    MAX = "max"


class Goal(StrEnum):
    SPEED = "speed"  # the least modelled time
    OCCUPANCY = "occupancy"  # the most resident waves


class OptIn(StrEnum):
    """What wavefit does only on request, since it changes more than the order of the code."""

    TRUST_LAUNCH = "trust-launch"  # the group size becomes a launch bound
    IGNORE_HINTS = "ignore-hints"  # a candidate may drop the author's pipeline hints
    SPILL_TO_LDS = "spill-to-lds"  # the kernel may take LDS that the launch leaves unused


@dataclass(frozen=True)
class Listing:
    """For the list scheduler. The margin and the biases are registers."""

    strategy: str | None = None  # run it alone
    error_margin: int = 3
    sgpr_bias: int = 7
    vgpr_bias: int = 7
    trace: bool = False  # explain each pick to the logger TRACE_LOG

    def __post_init__(self) -> None:
        if (least := min(self.error_margin, self.sgpr_bias, self.vgpr_bias)) < 0:
            raise WavefitError(f"the error margin and the biases must be at least 0, not {least}")

    @property
    def strategy_file(self) -> str | None:
        path = (self.strategy or "").rpartition(":")[0]
        return path if path.endswith(".py") else None


@dataclass(frozen=True)
class KernelOptions:
    """For one kernel of a module, in place of the module's."""

    name: str
    dynamic_lds: int
    group_size: int
    effort: Effort
    excluded: bool = False  # it must keep LLVM's code, instruction for instruction


@dataclass(frozen=True)
class Options:
    dynamic_lds: int = 0  # bytes per workgroup that the launch adds; 0 where none or unknown
    group_size: int = 0  # 0 where unknown
    effort: Effort = Effort.DEFAULT
    goal: Goal = Goal.SPEED
    waves: int | None = None  # the least resident waves that the result must have
    max_spills: int = 0  # how many more registers may spill where that buys a wave
    keep_clusters: bool = True
    listing: Listing = Listing()
    kernels: tuple[KernelOptions, ...] = ()
    exhaustive: bool = False  # search even where the model sees nothing to gain, since a measurement will pick
    opt_ins: tuple[OptIn, ...] = ()

    def __post_init__(self) -> None:
        if not 0 <= self.group_size <= LARGEST_GROUP:
            raise WavefitError(f"the group size must be 1 to {LARGEST_GROUP}, or 0 if unknown, not {self.group_size}")
        for name, value, least in (
            ("launch-time LDS", self.dynamic_lds, 0),
            ("number of spills", self.max_spills, 0),
            ("number of waves", 1 if self.waves is None else self.waves, 1),
        ):
            if value < least:
                raise WavefitError(f"the {name} must be at least {least}, not {value}")

    def for_kernel(self, name: str) -> "Options":
        own = next((each for each in self.kernels if each.name == name), self)
        return replace(self, dynamic_lds=own.dynamic_lds, group_size=own.group_size, effort=own.effort)

    def excludes(self, name: str) -> bool:
        return any(each.name == name and each.excluded for each in self.kernels)

    def wants_more_waves(self, waves: float) -> bool:
        return self.goal is Goal.OCCUPANCY or waves < (self.waves or 0)

    @property
    def waves_come_first(self) -> bool:
        return self.goal is Goal.OCCUPANCY or self.waves is not None
