"""The kinds of value that fill a peak, and what an author can do about each."""

from collections.abc import Callable
from dataclasses import dataclass

from wavefit.explanation.finding import Finding
from wavefit.explanation.trials import Change, Trial
from wavefit.explanation.values import Reach, ValueKind
from wavefit.explanation.wording import Json

LEAST_SHARE = 0.125  # of the peak, for one kind of value to be a cause
_WORKING_SHARE = 0.4  # the same for the kinds that every kernel needs


@dataclass(frozen=True)
class _Suspect:
    cause: str
    matches: Callable[[Json], bool]
    what: str
    advice: str
    least_share: float = LEAST_SHARE
    trial: Trial | None = None


_SUSPECTS = (
    _Suspect(
        "hoisted_constants",
        lambda group: group["kind"] == ValueKind.CONSTANT and group["reach"] != Reach.LOCAL,
        "Hoisted constants",
        "Use fewer distinct constants in the loop, or read them from a table in constant memory.",
        trial=Trial(Change.NO_HOISTING),
    ),
    _Suspect(
        "held_addresses",
        lambda group: group["kind"] == ValueKind.ADDRESS,
        "Held addresses",
        "Reach the data from one base by constant offsets, or compute each address where it is used.",
    ),
    _Suspect(
        "large_tile",
        lambda group: group["kind"] == ValueKind.ACCUMULATOR,
        "The tile's accumulators",
        "Give each work-item a smaller tile.",
        least_share=_WORKING_SHARE,
    ),
    _Suspect(
        "passing_through",
        lambda group: group["reach"] == Reach.THROUGH and group["kind"] in (ValueKind.LOADED, ValueKind.COMPUTED),
        "Values that only pass through the loop",
        "Load or compute them after the loop.",
    ),
    _Suspect(
        "hoisted_values",
        lambda group: group["reach"] == Reach.HOISTED and group["kind"] in (ValueKind.LOADED, ValueKind.COMPUTED),
        "Values made before the loop and read in it",
        "Keep fewer of them, or read them from LDS on each trip.",
    ),
    _Suspect(
        "early_loads",
        lambda group: group["reach"] == Reach.LOCAL and group["kind"] in (ValueKind.LOAD_IN_FLIGHT, ValueKind.LOADED),
        "Loaded values that wait for their use",
        "Load less at a time: unroll less, or prefetch fewer stages.",
        least_share=_WORKING_SHARE,
    ),
)


def crowders(answers: Json, spills: bool) -> list[Finding]:
    peak, found = answers["peak"], []
    for suspect in _SUSPECTS:
        groups = [group for group in peak["groups"] if suspect.matches(group)]
        if groups and (size := sum(each["registers"] for each in groups)) >= peak["registers"] * suspect.least_share:
            place = groups[0]["place"]
            share = f"{size} of the {peak['registers']} registers at the peak"
            what = f"{suspect.what} take {share}, most for {place['label']}."
            advice = suspect.advice + _worth_of_half(answers, size // 2, spills)
            found.append((size, Finding(suspect.cause, what, advice, place, suspect.trial)))
    return [finding for _, finding in sorted(found, key=lambda pair: -pair[0])]


def _worth_of_half(answers: Json, freed: int, spills: bool) -> str:
    limit = answers["limit"]
    if spills:
        fits = answers["peak"]["registers"] - freed < limit["vgpr_cap"]
        return " Half as many would fit without spills." if fits else ""
    saving = limit["next_wave"]
    enough = saving and saving["vgprs"] <= freed and not saving["sgprs"] and not saving["lds_bytes"]
    return f" Half as many would leave room for {saving['waves']} waves or more." if enough else ""
