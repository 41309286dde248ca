"""A kernel for each seed: a loop around one or two motifs, with other statements between their parts."""

import random
from typing import NamedTuple

from soaking import motifs
from soaking.statements import STATEMENTS
from soaking.writer import Writer
from wavefit.target.chips import CHIPS

_WITH_AGPRS = [name for name, chip in CHIPS.items() if chip.has_agprs]
_WITH_PAIRS = [name for name in CHIPS if name.startswith(("gfx11", "gfx12"))]
_UNUSED_INPUTS = [
    f"amdgpu-no-{name}"
    for name in (
        "workitem-id-y",
        "workitem-id-z",
        "dispatch-ptr",
        "queue-ptr",
        "dispatch-id",
        "implicitarg-ptr",
        "flat-scratch-init",
    )
]
_MOVING_LOADS = (motifs.reload, motifs.prefetch, motifs.split)  # most statements have a store that stops them
# Each with the chips on which it can pay.
_MOTIFS = [
    *(
        (motif, list(CHIPS))
        for motif in (motifs.recompute, motifs.sink, motifs.fold, motifs.hoist, motifs.lift, motifs.defer, motifs.pack)
    ),
    (motifs.park, _WITH_AGPRS + ["gfx908"] * 6),
    (motifs.pair, _WITH_PAIRS),
    *((motif, list(CHIPS)) for motif in (motifs.reload, motifs.prefetch, motifs.advance)),
    (motifs.split, [name for name in CHIPS if name.startswith("gfx11")]),
]


class Generated(NamedTuple):
    name: str
    chip: str
    ir: str


def generate(seed):
    pick = random.Random(seed)
    motif, chips = _MOTIFS[seed % len(_MOTIFS)]
    # Each family is as likely as another, however many names it has.
    family = pick.choice([name for name in chips if CHIPS[name].family == name])
    chip, group = pick.choice([name for name in chips if CHIPS[name].family == family]), pick.choice([64, 128])
    # A small limit lets a small kernel spill.
    vgprs = 64 if motif is motifs.pair else pick.choice([24, 24, 32])
    w, carried = Writer(pick, group), []
    parts = [motif(w, vgprs + pick.randint(-4, 4), carried)]
    if pick.random() < 0.2:
        parts.append(pick.choice([motifs.sink, motifs.recompute, motifs.hoist, motifs.lift])(w, 6, carried))

    def advance():
        for part in parts:
            next(part, None)
        if pick.random() < (0.15 if motif in _MOVING_LOADS else 0.5):
            pick.choice(STATEMENTS)(w)

    advance()
    with w.loop(w.let("add i32 2, " + w.let("lshr i32 " + w.let("and i32 %n, 192") + ", 6")), carried):
        advance()
    advance()
    attributes = {"target-cpu": chip, "amdgpu-flat-work-group-size": f"{group},{group}", "amdgpu-num-vgpr": vgprs}
    attributes |= dict.fromkeys(_UNUSED_INPUTS, "")
    if CHIPS[chip].unified_registers:  # the limit then counts twice, for both kinds together
        agprs = vgprs * (motif is motifs.park)
        attributes |= {"amdgpu-num-vgpr": (vgprs + agprs) // 2, "amdgpu-agpr-alloc": f"{agprs},{agprs}"}
    if motif in (motifs.prefetch, motifs.split):  # more waves would hide the latency
        attributes["amdgpu-waves-per-eu"] = "1,1"
    if chip.startswith("gfx1") and not chip.startswith("gfx125") and pick.random() < 0.1:
        attributes["target-features"] = "+wavefrontsize64"
    return Generated(f"{seed:05}_{motif.__name__}_{chip}", chip, w.module(attributes))
