"""From a candidate to the schedule that a choice stores, and back to a candidate that has passed both proofs."""

from wavefit.errors import WavefitError
from wavefit.mir.module import Module
from wavefit.mir.parser import parse_module
from wavefit.optimize.candidate import CandidateBuild, Proposal, SearchOrigin
from wavefit.optimize.contest import Contest
from wavefit.optimize.stages.llvm_settings import llvm_proposal
from wavefit.toolchain.backend import DEFAULT_SETTING, Setting
from wavefit.tuning.edits import edited, edits_of
from wavefit.tuning.schedules import SavedFunction, SavedSchedule


def schedule_of(candidate: CandidateBuild, base: Module | None) -> SavedSchedule:
    """`base` is LLVM's default schedule."""
    if candidate.mir is None or base is None:
        return SavedSchedule(candidate.setting or DEFAULT_SETTING)
    origin = candidate.origin
    base = origin.module if origin else base
    functions = tuple(
        SavedFunction(
            name,
            each.label,
            each.setting or edits_of(base.function(name), each.function),
            tuple(each.attributes.items()),
            each.notes,
        )
        for name, each in candidate.proposals.items()
    )
    return SavedSchedule(None, functions, candidate.post_ra_scheduler, origin.setting if origin else None)


def enter_saved(label: str, schedule: SavedSchedule, contest: Contest, base: Module | None) -> None:
    """One that no longer fits, or cannot be proved, is dropped."""
    if schedule.setting is not None:
        if schedule.setting != DEFAULT_SETTING:  # that one is in every contest
            contest.enter_setting(label, schedule.setting)
    elif base is not None:
        splits: dict[Setting, Module] = {}
        try:
            if schedule.origin:
                base = parse_module(contest.backend.split(schedule.origin, scheduled=True))
            own = contest.afresh(SearchOrigin(schedule.origin, base) if schedule.origin else None)
            found = [_proposal(each, own, base, splits) for each in schedule.functions]
            own.enter_proposals(base, list(filter(None, found)), post_ra_scheduler=schedule.post_ra_scheduler)
            contest.adopt(own)
        except WavefitError as error:
            contest.drop(label, str(error))


def _proposal(saved: SavedFunction, contest: Contest, base: Module, splits: dict[Setting, Module]) -> Proposal | None:
    if isinstance(saved.order, Setting):
        return llvm_proposal(contest, base, saved.label, saved.order, saved.name, splits)
    function = edited(base.function(saved.name), saved.order)
    return Proposal(saved.label, function, dict(saved.attributes), saved.label.startswith("wavefit"), saved.notes)
