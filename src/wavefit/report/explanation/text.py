"""An explanation for the terminal: six answers for each kernel, on one screen."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from rich.console import Group, RenderableType
from rich.table import Table
from rich.text import Text

from wavefit.printing import printable

NO_LINES = (
    "There is no line information, so places are blocks. For lines, give clang -gline-tables-only, "
    "leave TRITON_DISABLE_LINE_INFO unset, or explain the .cl or .hip file itself."
)
NO_ADVICE = "The figures point to nothing that a change of the kernel would gain."

_Json = Mapping[str, Any]


def explanation_text(explanation: _Json, *, everything: bool = False) -> Iterator[RenderableType]:
    """Without the warnings. Unless `everything` is asked for, each list shows only its largest entries."""
    for kernel in explanation["kernels"]:
        yield from _Screen(kernel, everything).parts(explanation["chip"])


def main_cause(kernel: _Json) -> str | None:
    """What costs most now, or else what wavefit took away."""
    causes = [each for each in kernel["advice"] if each["is_cause"]] or kernel["work"]["freed"]
    return causes[0]["summary"] if causes else None


def _text(text: str, style: str = "", *, one_line: bool = False) -> Text:
    return Text(printable(text), style, no_wrap=one_line, overflow="ellipsis" if one_line else "fold")


class _Screen:
    def __init__(self, kernel: _Json, everything: bool) -> None:
        self._kernel, self._everything = kernel, everything

    def parts(self, chip: str) -> Iterator[RenderableType]:
        kernel = self._kernel
        yield Group(_text(f"{chip}  {kernel['title']}", "bold", one_line=not self._everything))
        table = Table.grid(padding=(0, 2))
        table.add_column(style="bold cyan", no_wrap=True)
        table.add_column()
        if cause := main_cause(kernel):
            table.add_row("Cause", _text(cause, "bold"))
        table.add_row("Limit", _text(kernel["limit"]["summary"]))
        self._add_peak(table, kernel["peak"], "Peak", "Live", 6)
        if self._everything or kernel["limit"]["limited_by"][0] == "sgprs":
            self._add_peak(table, kernel["scalar_peak"], "SGPRs", "", 3)
        table.add_row("Spills", self._spills())
        table.add_row("Stalls", self._stalls())
        table.add_row("wavefit", self._work())
        table.add_row("Advice", self._advice())
        yield table
        if not kernel["has_lines"]:
            yield _text(NO_LINES, "dim")
        yield Text()

    def _first(self, entries: Sequence[Any], most: int) -> Sequence[Any]:
        return entries if self._everything else entries[:most]

    def _add_peak(self, table: Table, peak: _Json, title: str, live_title: str, most: int) -> None:
        source = [_text(line, "dim", one_line=True) for line in [_detail(peak["place"])] if line]
        table.add_row(title, Group(_text(peak["summary"]), *source))
        rows, shown = _numbered(), self._first(peak["groups"], most)
        for group in shown:
            names = dict.fromkeys(value["ir_name"] for value in group["values"] if value["ir_name"])
            line = _text(f"{group['description']:<{max(len(each['description']) for each in shown)}}  ", one_line=True)
            line.append(printable(group["place"]["label"]), "green")
            line.append(printable(f"  {_detail(group['place']) or ' '.join(names)}"), "dim")
            rows.add_row(str(group["registers"]), line)
        if rest := peak["groups"][len(shown) :]:
            others = f"from {len(rest)} other place{'s' * (len(rest) > 1)} (--all lists them)"
            rows.add_row(str(sum(group["registers"] for group in rest)), _text(others, "dim"))
        table.add_row(live_title, rows)

    def _spills(self) -> RenderableType:
        spills, rows = self._kernel["spills"], _numbered()
        for site in self._first(spills["sites"], 2):
            rows.add_row(f"{site['weighted_bytes'] / spills['weighted_bytes']:.0%}", _text(site["summary"]))
        for site in self._first(spills["scalar_sites"], 0 if spills["sites"] else 1):
            rows.add_row("SGPRs", _text(site["summary"]))
        return Group(_text(spills["summary"]), *[rows] * bool(rows.rows))

    def _stalls(self) -> RenderableType:
        stalls, rows = self._kernel["stalls"], _numbered()
        for site in self._first(stalls["sites"], 2):
            rows.add_row(f"{site['share']:.0%}", _text(site["summary"]))
        return Group(_text(stalls["summary"]), *[rows] * bool(rows.rows))

    def _work(self) -> RenderableType:
        work, rows = self._kernel["work"], _numbered()
        lines = [work["summary"], *(each["summary"] for each in self._first(work["freed"], 1))]
        lines += self._first(work["notes"], 0)
        lines += [work["stopped_by"]["summary"]] if work["stopped_by"] else []
        for held in self._first(work["held"], 2):
            rows.add_row(str(held["registers"]), _text(f"stay: each {held['summary']}"))
        return Group(*map(_text, lines), *[rows] * bool(rows.rows))

    def _advice(self) -> RenderableType:
        rows, cause = _numbered(), main_cause(self._kernel)
        for number, each in enumerate(self._first(self._kernel["advice"], 3), 1):
            line = _text(each["advice"] if each["summary"] == cause else f"{each['summary']} {each['advice']}")
            if test := each["test"]:
                line.append(printable(f" {test['summary']}"), "green" if test["helps"] else "yellow")
            rows.add_row(f"{number}.", line)
        return rows if rows.rows else _text(NO_ADVICE)


def _numbered() -> Table:
    rows = Table.grid(padding=(0, 1))
    rows.add_column(justify="right", no_wrap=True, min_width=3)
    rows.add_column()
    return rows


def _detail(place: _Json) -> str:
    return "  ".join(filter(None, [place["via"] and f"({place['via']})", place["source"]]))
