"""A row for each kernel: wavefit's modelled speedup as a bar, and LLVM's settings as dots."""

import io

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import FixedLocator, NullLocator, ScalarFormatter

from comparison.runs import DEFAULT, WAVEFIT
from comparison.tables import BEST_LLVM, Record, kernel_rows
from wavefit.printing import printable

_LEAST_SHOWN = 0.8  # a setting that spills may be many times slower, which would squeeze all else
_TICKS = (0.8, 0.9, 1, 1.1, 1.25, 1.5, 2, 3, 5, 10)
_LONGEST_NAME = 64
_STYLE = {"font.size": 7, "text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "wavefit"}


@matplotlib.rc_context(_STYLE)
def plot(results: Record, file_format: str) -> bytes:
    rows = sorted((row for row in kernel_rows(results) if WAVEFIT in row.figures), key=lambda row: row.speedup(WAVEFIT))
    places = range(len(rows))
    figure = Figure(figsize=(9, 1.4 + 0.13 * len(rows)), layout="constrained")
    axes = figure.subplots()
    axes.barh(places, [row.speedup(WAVEFIT) - 1 for row in rows], 0.7, left=1, color="#56a5da", label="wavefit")
    dots = [
        (max(row.speedup(label), _LEAST_SHOWN), place)
        for place, row in enumerate(rows)
        for label in row.figures.keys() - {DEFAULT, WAVEFIT, BEST_LLVM}
    ]
    axes.plot(*zip(*sorted(dots), strict=True), ".", color="#777777", markersize=3, label="each LLVM setting")
    best = [row.speedup(BEST_LLVM) for row in rows]
    axes.plot(best, places, "D", color="#d55e00", markersize=3, label="the best one that is no worse than the default")
    axes.axvline(1, color="black", linewidth=0.6)
    axes.set_xscale("log")
    axes.xaxis.set(major_locator=FixedLocator(_TICKS), minor_locator=NullLocator(), major_formatter=ScalarFormatter())
    axes.set_yticks(places, [_shortened(printable(row.name)) for row in rows])
    axes.set_ylim(-1, len(rows))
    axes.set_xlabel(f"Modelled speedup over llc -O3, at effort {results['effort']} (dots stop at {_LEAST_SHOWN})")
    axes.tick_params(top=True, labeltop=True)
    axes.grid(axis="x", color="#e4e4e4")
    axes.set_axisbelow(True)
    figure.legend(loc="outside upper center", ncols=3, frameon=False)
    picture = io.BytesIO()
    figure.savefig(picture, format=file_format, dpi=130, metadata={"Date": None})
    return picture.getvalue()


def _shortened(name: str) -> str:
    half = _LONGEST_NAME // 2
    return name if len(name) <= _LONGEST_NAME else f"{name[:half]}…{name[-half:]}"
