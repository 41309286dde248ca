"""What the author could change, as far as the figures show it. The first finding is the main cause."""

from collections.abc import Iterator

from wavefit.explanation.crowders import LEAST_SHARE, crowders
from wavefit.explanation.finding import Finding
from wavefit.explanation.lds import lds_places
from wavefit.explanation.limits import GROUP_SIZES, OWN_LIMIT, WAVES_PER_EU, cap_phrase
from wavefit.explanation.program import FlatProgram
from wavefit.explanation.trials import Change, Trial
from wavefit.explanation.wording import Json, count, in_loop, listed
from wavefit.kernel.launch import Kernel
from wavefit.passes.remat.holds import Hold
from wavefit.target.occupancy import Limit

_LEAST_STALL_SHARE = 0.25
_USUAL_GROUP = 256


def findings(kernel: Kernel, answers: Json, program: FlatProgram) -> list[Finding]:
    """`answers` holds the other five answers, and `program` is the kernel's own."""
    limit = answers["limit"]
    spills = bool(answers["wavefit"]["vgpr_spills"] or answers["spills"]["sites"])
    short_of_registers = spills or limit["limited_by"][0] == Limit.VGPRS
    found = [*_spills(answers), *(_cap(kernel, limit) if spills else ()), *_fixed_limits(kernel, limit, program)]
    if short_of_registers:
        found += [*crowders(answers, spills), *_aliases(answers)]
    if short_of_registers and not spills:
        found += _next_wave(answers)
    return [*found, *_exposed_loads(answers)]


def _spills(answers: Json) -> Iterator[Finding]:
    for site in answers["spills"]["sites"][:1]:
        over = answers["peak"]["registers"] - answers["limit"]["vgpr_cap"]
        advice = (
            f"Free {count(over, 'register')} at the peak" if over > 0 else "Leave the allocator a few more registers"
        )
        if site["loop"]:
            what = f"Spills {in_loop(site['loop'])}, most at {site['place']['label']}."
            yield Finding("spill_in_loop", what, f"{advice}: these spills run on every trip.", site["place"])
        else:
            yield Finding(
                "spill", f"Spills outside any loop, most at {site['place']['label']}.", f"{advice}.", site["place"]
            )


def _cap(kernel: Kernel, limit: Json) -> Iterator[Finding]:
    if (attribute := limit["capped_by"]) is None:
        return
    what = f"The allocator gets {limit['vgpr_cap']} VGPRs, because of {cap_phrase(kernel, attribute)}."
    least, most = kernel.setup.group_sizes
    if attribute != GROUP_SIZES:
        advice = "Drop that limit, which launch bounds or Triton's waves_per_eu may have set."
        yield Finding(OWN_LIMIT, what, advice, trial=Trial(Change.ATTRIBUTE, attribute))
    elif least <= (size := kernel.group_size or _USUAL_GROUP) < most:
        advice = f"If it runs in groups of at most {size}, say so with launch bounds."
        yield Finding(OWN_LIMIT, what, advice, trial=Trial(Change.ATTRIBUTE, attribute, f"{least},{size}"))
    else:
        yield Finding(OWN_LIMIT, what, "Smaller groups get more registers for each work-item.")


def _fixed_limits(kernel: Kernel, limit: Json, program: FlatProgram) -> Iterator[Finding]:
    saving = limit["next_wave"]
    if limit["limited_by"] == [OWN_LIMIT]:
        what = f"The kernel asks for at most {count(limit['waves'], 'wave')} with {WAVES_PER_EU}."
        yield Finding(OWN_LIMIT, what, "Drop that limit.", trial=Trial(Change.ATTRIBUTE, WAVES_PER_EU))
    if Limit.LDS not in limit["limited_by"] or not saving:
        return
    declared, filled = lds_places(program)
    origins = {"declared": declared if limit["lds_bytes"] else [], "filled": filled}
    lines = [f"{verb} at {listed([each.label for each in places[:2]])}" for verb, places in origins.items() if places]
    what = f"{count(kernel.lds_bytes, 'byte')} of LDS for each group" + "".join(f", {line}" for line in lines) + "."
    also = f" and free {count(saving['vgprs'], 'VGPR')}" * bool(saving["vgprs"])
    lifted = WAVES_PER_EU * (OWN_LIMIT in limit["limited_by"])
    also += f", and drop its {lifted}" * bool(lifted)
    advice = f"For {saving['waves']} waves, use at most {kernel.lds_bytes - saving['lds_bytes']:,} bytes{also}."
    rest = limit["dynamic_lds_bytes"] - saving["lds_bytes"]
    place = next((program.place_json(each) for each in (*origins["declared"], *filled)), None)
    yield Finding("lds", what, advice, place, Trial(Change.LDS, lifted, str(rest)) if rest > 0 else None)


def _aliases(answers: Json) -> Iterator[Finding]:
    for held in answers["work"]["held"]:
        if held["reason"] == Hold.POSSIBLE_ALIAS and held["registers"] >= answers["peak"]["registers"] * LEAST_SHARE:
            what = f"{count(held['registers'], 'register')} hold loads that a store may overwrite."
            advice = "If the pointers never overlap, mark them restrict."
            yield Finding("possible_alias", what, advice, trial=Trial(Change.RESTRICT))


def _next_wave(answers: Json) -> Iterator[Finding]:
    """Where the values that wavefit may move could pay for it."""
    saving, peak = answers["limit"]["next_wave"], answers["peak"]
    movable = sum(held["registers"] for held in answers["work"]["held"] if held["reason"] in (Hold.NONE, Hold.LOADED))
    unused = answers["limit"]["total_vgprs"] - peak["registers"]
    if saving and not saving["lds_bytes"] and saving["vgprs"] <= movable + max(unused, 0):
        what = f"{saving['waves']} waves are {count(saving['vgprs'], 'VGPR')} away."
        advice = "If waves matter more than the time model says, compile with --goal occupancy."
        yield Finding("next_wave", what, advice, trial=Trial(Change.OCCUPANCY), is_cause=False)


def _exposed_loads(answers: Json) -> Iterator[Finding]:
    """Only where the waves are too few to hide the wait, and registers are there to hold the data."""
    limit = answers["limit"]
    for site in answers["stalls"]["sites"][:1]:
        exposed = site["share"] >= _LEAST_STALL_SHARE and (1 - site["share"]) * limit["waves"] < 1.5
        if site["waits_for"] == "load" and site["loop"] and exposed and limit["free_vgprs"] >= 8:
            what = (
                f"The load of {site['producer']['label']} stalls a wave for {site['share']:.0%} of its modelled time."
            )
            advice = f"Load one trip ahead: {limit['free_vgprs']} VGPRs are free to hold the data."
            yield Finding("exposed_load", what, advice, site["producer"])
