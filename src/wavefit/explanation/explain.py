"""From the bytes of an input to the explanation of each of its kernels. docs/reference/explain.md has the JSON."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from wavefit.driver.entry import outcome_of
from wavefit.driver.request import Request
from wavefit.driver.summary import summary_json
from wavefit.errors import UnsupportedError, WavefitError
from wavefit.explanation.advice import findings
from wavefit.explanation.finding import advice_json
from wavefit.explanation.limits import limit_json
from wavefit.explanation.peak import peak_json
from wavefit.explanation.source_text import SourceText
from wavefit.explanation.spills import spills_json
from wavefit.explanation.stalls import stalls_json
from wavefit.explanation.study import KernelStudy, Study
from wavefit.explanation.trials import Recipe, run_trials
from wavefit.explanation.wording import Json
from wavefit.explanation.work import work_json
from wavefit.optimize.outcome import Outcome
from wavefit.toolchain.demangle import demangled
from wavefit.toolchain.llc_backend import LlcBackend
from wavefit.toolchain.process import encode
from wavefit.toolchain.source import load_ir
from wavefit.toolchain.tools import Toolchain
from wavefit.toolchain.workers import Progress

SCHEMA_VERSION = 1

_FROM_SUMMARY = ("name", "launch", "winner", "winner_is_wavefit", "modelled_speedup", "llvm", "wavefit", "reserved")


@dataclass(frozen=True)
class Explanation:
    json: Json
    studies: Sequence[KernelStudy]  # what the page draws, for each kernel of `json`


def explain(request: Request, progress: Progress | None = None, *, recompile: bool = True) -> Explanation:
    """Without `recompile`, advice is not tested."""
    name, toolchain, flags = request.name, request.toolchain, request.flags
    assert isinstance(toolchain, Toolchain)
    source = load_ir(request.data, name, toolchain, request.chip)

    def compile_it(recipe: Recipe) -> Outcome:
        changed = replace(request, data=encode(recipe.ir), chip=source.chip, flags=recipe.flags, options=recipe.options)
        return outcome_of(changed, progress)

    recipe, sources = Recipe(source.text, flags, request.options), SourceText(Path(name).parent)
    outcome = compile_it(recipe)
    if not outcome.kernels:
        raise WavefitError(f"cannot explain {name}: {outcome.warnings[-1].partition(': this is')[0]}")
    try:
        study = Study(outcome, LlcBackend(toolchain, source, tuple(flags)), sources)
        studies = [KernelStudy(study, each) for each in outcome.kernels]
    except UnsupportedError as error:
        raise WavefitError(f"cannot explain {name}: {error}") from error
    summary = summary_json(outcome)
    titles = {symbol: symbol for symbol in study.functions} | demangled(study.functions, toolchain)
    kernels = [_answers(each, figures, titles) for each, figures in zip(studies, summary["kernels"], strict=True)]
    found = {
        answers["name"]: [
            finding
            for finding in findings(each.outcome.kernel, answers, each.functions[0].program)
            if not finding.trial or recipe.is_changed_by(answers["name"], finding.trial)
        ]
        for each, answers in zip(studies, kernels, strict=True)
    }
    wanted = [(kernel, each.trial) for kernel, own in found.items() for each in own if each.trial and recompile]
    results = run_trials(recipe, outcome, wanted, compile_it)
    for answers in kernels:
        kernel = answers["name"]
        answers["advice"] = advice_json(found[kernel], results.get(kernel, {}))
    warnings = [*outcome.warnings, *outcome.unmet, *sources.warnings]
    return Explanation(
        {"schema_version": SCHEMA_VERSION, "chip": outcome.chip, "kernels": kernels, "warnings": warnings}, studies
    )


def _answers(study: KernelStudy, summary: Json, titles: Mapping[str, str]) -> Json:
    outcome = study.outcome
    limit, peak = limit_json(outcome.kernel, outcome.chosen), peak_json(study.values)
    llvm_peak = peak_json(study.llvm_values, with_holds=False)
    if peak["function"] != outcome.kernel.name:
        peak["summary"] += f" That is in its callee {titles[peak['function']]}."
    return {
        **{key: summary[key] for key in _FROM_SUMMARY},
        "title": titles[outcome.kernel.name],
        "has_lines": study.values.program.has_lines,
        "limit": limit,
        "peak": peak,
        "scalar_peak": peak_json(study.values, scalar=True, with_holds=False),
        "llvm_peak": llvm_peak,
        "spills": spills_json(study.functions, outcome.chosen),
        "stalls": stalls_json(study.functions),
        "work": work_json(outcome, limit, llvm_peak, peak),
    }
