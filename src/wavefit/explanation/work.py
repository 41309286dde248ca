"""What wavefit did for a kernel, and why it freed no more."""

from collections import Counter

from wavefit.driver.summary import figures_json
from wavefit.explanation.limits import OWN_LIMIT, WAVES_PER_EU, cap_phrase
from wavefit.explanation.wording import Json, changes, count, listed
from wavefit.optimize.outcome import KernelOutcome
from wavefit.passes.remat.holds import Hold
from wavefit.target.occupancy import Limit

_LEAST_FREED = 4  # fewer registers of one kind come and go with any reordering


def work_json(outcome: KernelOutcome, limit: Json, llvm_peak: Json, peak: Json) -> Json:
    old, new = figures_json(outcome.llvm), figures_json(outcome.chosen)
    if outcome.chosen == outcome.llvm:
        summary = "Nothing beat LLVM's own schedule, so it stays."
    else:
        other = f"Another of LLVM's schedules won ({outcome.winner.partition(': ')[2]})"
        summary = f"{'Its own schedule won' if outcome.ours else other}: {changes(old, new)}."
    return {
        "summary": summary,
        "notes": list(outcome.notes),
        "freed": _freed(llvm_peak, peak),
        "stopped_by": _stopped_by(outcome, limit),
        "held": _held(peak),
    }


def _freed(before: Json, after: Json) -> list[Json]:
    """The kinds of value that LLVM's peak has more of, if it is the higher one."""
    found = []
    for description, old in before["kinds"].items() if before["registers"] > after["registers"] else ():
        if (freed := old - after["kinds"].get(description, 0)) >= _LEAST_FREED:
            group = next(each for each in before["groups"] if each["description"] == description)
            summary = f"LLVM's peak held {count(old, 'register')} of {description}, most for {group['place']['label']}"
            found.append(
                {"summary": f"{summary}; wavefit freed {'them all' if freed == old else freed}.", "registers": freed}
                | {key: group[key] for key in ("kind", "reach", "place")}
            )
    return sorted(found, key=lambda each: -each["registers"])


def _stopped_by(outcome: KernelOutcome, limit: Json) -> Json | None:
    """Why it does not have more waves or fewer spills, where the values are not the reason."""
    kernel, chosen, holder = outcome.kernel, outcome.chosen, limit["limited_by"][0]
    if chosen.resources.vgpr_spills:
        if not limit["capped_by"]:
            return None
        phrase = cap_phrase(kernel, limit["capped_by"])
        return {"reason": OWN_LIMIT, "summary": f"It keeps to the {limit['vgpr_cap']} VGPRs that {phrase} allows."}
    if holder == OWN_LIMIT:
        return {"reason": holder, "summary": f"It keeps to the most waves that the kernel's {WAVES_PER_EU} allows."}
    if holder not in (Limit.VGPRS, Limit.SGPRS):
        return {"reason": holder, "summary": "Fewer registers would buy no wave, so there is no reason to free more."}
    if fuller := [each for each in outcome.verdicts if each.figures.waves > chosen.waves]:
        best = min(fuller, key=lambda each: (each.figures.spill_traffic, each.figures.clocks.expected))
        effect = changes(figures_json(chosen), figures_json(best.figures))
        return {"reason": "worse", "summary": f"A schedule with more waves was no better: {effect}."}
    return None


def _held(peak: Json) -> list[Json]:
    by_reason: dict[str, Counter[str]] = {}
    for group in peak["groups"]:
        for value in group["values"]:
            by_reason.setdefault(value["held"], Counter())[group["place"]["label"]] += value["registers"]
    found = [
        {
            "summary": f"{Hold(reason).explanation} ({listed([label for label, _ in places.most_common(2)])})",
            "reason": reason,
            "registers": places.total(),
        }
        for reason, places in by_reason.items()
    ]
    return sorted(found, key=lambda each: -by_reason[str(each["reason"])].total())
