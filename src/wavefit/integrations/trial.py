"""How `wavefit pick` and the compiles inside the user's command talk: through files in a private folder."""

import hashlib
import os
import pickle
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Any

from wavefit.files import write_atomically
from wavefit.options import Effort, Options
from wavefit.tuning.saved import SavedChoice, Subject

if TYPE_CHECKING:
    from wavefit.optimize.candidate import CandidateBuild
    from wavefit.optimize.contest import Contest
    from wavefit.optimize.pipeline import Job

TRIAL_VARIABLE = "_WAVEFIT_TRIAL"

_Offers = list[tuple[SavedChoice, str]]  # each with its assembly


@dataclass(frozen=True)
class Use:
    """One compile in one run of the command."""

    offered: tuple[SavedChoice, ...]
    used: SavedChoice


@dataclass(frozen=True)
class Trial:
    """One run of the command."""

    folder: Path  # its own; all runs share the one above it
    patterns: tuple[str, ...]
    effort: Effort | None
    count: int
    wanted: Mapping[Subject, SavedChoice]  # all other modules get their first offer

    def announce(self) -> dict[str, str]:
        """The variables that the command needs."""
        self.folder.mkdir()
        write_atomically(path := self.folder / "trial", pickle.dumps(self))
        return {TRIAL_VARIABLE: str(path)}

    def uses(self) -> list[Use]:
        found = (pickle.loads(path.read_bytes()) for path in self.folder.glob("*.use"))
        return sorted(found, key=lambda use: repr(use.used.subject))

    def compile(self, job: "Job", options: Options) -> tuple[str, dict[str, Any]] | None:
        """The assembly and a summary without figures, or None for a module that takes no part."""
        from wavefit.tuning.offers import subject_of

        subject = subject_of(job.backend, options)
        if not any(name == each or fnmatchcase(name, each) for name in subject.names for each in self.patterns):
            return None
        options = replace(options, choices=())
        if self.effort is not None:
            kernels = tuple(replace(kernel, effort=self.effort) for kernel in options.kernels)
            options = replace(options, effort=self.effort, kernels=kernels)
        key = hashlib.sha256(ascii((job.ir, job.flags, job.backend.direct(), options)).encode()).hexdigest()
        if not (stored := self.folder.with_name(key)).exists():  # only the first run has to search
            write_atomically(stored, pickle.dumps(self._search(job, options)))
        found: _Offers = pickle.loads(stored.read_bytes())
        if not found:
            return None
        used, assembly = next((each for each in found if each[0] == self.wanted.get(subject)), found[0])
        write_atomically(self.folder / f"{key}.use", pickle.dumps(Use(tuple(choice for choice, _ in found), used)))
        note = f"{subject} is '{used.candidate}', for `wavefit pick` to measure"
        return assembly, {"chip": subject.chip, "kernels": [], "dropped": [], "warnings": [note]}

    def _search(self, job: "Job", options: Options) -> _Offers:
        from wavefit.optimize.pipeline import optimize
        from wavefit.tuning.offers import offers

        found: _Offers = []

        def collect(contest: "Contest", winner: "CandidateBuild", _: list[str]) -> "CandidateBuild":
            found.extend((each.choice, each.candidate.assembly) for each in offers(contest, winner, self.count))
            return winner

        optimize(job, replace(options, referee=collect))
        return found


def compiled_in_trial(job: "Job", options: Options) -> tuple[str, dict[str, Any]] | None:
    """None outside `wavefit pick`, and in a build server that has outlived it."""
    if not (path := Path(os.environ.get(TRIAL_VARIABLE, ""))).is_file():
        return None
    trial: Trial = pickle.loads(path.read_bytes())
    return trial.compile(job, options)
