"""In a module of several kernels, gives each kernel its own best schedule."""

from wavefit.mir.module import Module
from wavefit.optimize.candidate import CandidateBuild, Proposal
from wavefit.optimize.contest import Contest
from wavefit.optimize.stages.llvm_settings import llvm_proposal
from wavefit.optimize.stages.stage_input import StageInput
from wavefit.toolchain.backend import Setting


def enter_merged(given: StageInput) -> None:
    contest, base = given.contest, given.base
    best = {kernel.name: contest.best_for(kernel) for kernel in contest.kernels}
    if len(set(best.values())) < 2:
        return
    splits: dict[Setting, Module] = {}
    # The post-RA scheduler is on or off for the whole module, so each choice gets the best that was made with it.
    for post_ra_scheduler in sorted(contest.post_ra_choices, reverse=True):
        among = [each for each in contest.candidates() if each.post_ra_scheduler == post_ra_scheduler]
        chosen = [
            _proposal(contest, base, contest.best_for(kernel, among), kernel.name, splits) for kernel in contest.kernels
        ]
        if proposals := [proposal for proposal in chosen if proposal is not None]:
            contest.enter_proposals(base, proposals, post_ra_scheduler=post_ra_scheduler)


def proposals_of(contest: Contest, base: Module, candidate: CandidateBuild) -> list[Proposal]:
    """What gives the base module the candidate's schedule for each kernel."""
    splits: dict[Setting, Module] = {}
    found = (_proposal(contest, base, candidate, kernel.name, splits) for kernel in contest.kernels)
    return [proposal for proposal in found if proposal is not None]


def _proposal(
    contest: Contest, base: Module, candidate: CandidateBuild, name: str, splits: dict[Setting, Module]
) -> Proposal | None:
    if candidate.setting is None:
        return candidate.proposals.get(name)
    return llvm_proposal(contest, base, candidate.label, candidate.setting, name, splits)
