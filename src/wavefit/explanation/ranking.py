"""One piece of advice, and the order into which the tests put them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from wavefit.explanation.trials import Edit
from wavefit.explanation.wording import Json

_NO_GAIN = "Changing that gains nothing."


@dataclass(frozen=True)
class Advice:
    cause: str
    what: str
    advice: str
    place: Json | None = None
    edit: Edit | None = None
    is_cause: bool = True
    test: Json | None = None  # one that needs no further compile
    leads: bool = False  # it is the main cause, whichever change gains most


def ranked_json(found: Sequence[Advice], tests: Mapping[Edit, Json]) -> Json:
    """Tested gains come first, the largest on top. Advice that a test refutes is taken back, and goes last.

    `found` has the weightiest cause first.
    """
    helping, untested, refuted, causes = list[Json](), list[Json](), list[Json](), list[tuple[Advice, Json]]()
    for each in found:
        test = each.test or (tests.get(each.edit) if each.edit else None)
        entry: Json = {"cause": each.cause, "summary": each.what, "place": each.place, "test": test}
        entry |= {"advice": each.advice, "is_cause": each.is_cause}
        flag = each.edit.phrase if each.edit and each.edit.flag else ""
        if test and test["helps"]:
            helping.append(entry | {"advice": f"Compile {flag}."} if flag else entry)
        elif not (test and test["figures"]) or flag:  # a flag only stands in for the edit, so it refutes nothing
            untested += [entry | {"test": None}] * (each.is_cause or not test)
        elif each.is_cause and not each.leads:
            refuted.append(entry | {"advice": _NO_GAIN, "is_cause": False})
            continue
        causes += [(each, entry)] * each.is_cause
    helping.sort(key=lambda entry: -entry["test"]["modelled_speedup"])
    best = [entry for _, entry in causes if helping and entry["test"] is helping[0]["test"]]
    main = next(iter([entry for each, entry in causes if each.leads] or best or [entry for _, entry in causes]), None)
    return {
        "cause": main and {key: main[key] for key in ("cause", "summary", "place")},
        "advice": [*helping, *untested, *refuted],
        "tests": sorted(tests.values(), key=lambda test: -(test["modelled_speedup"] or 0)),
    }
