"""The proof of finished code, for snippets whose instructions are parted by `|`."""

from wavefit.audit.mending import with_remedies
from wavefit.audit.proof import Audit
from wavefit.audit.reading import read_routines


def listing(code):
    return "".join(f"\t{line.strip()}\n" for line in f"{code} | s_endpgm".split("|"))


def audit(chip, code):
    return Audit(read_routines(listing(code), chip)[0])


def remedies(chip, code, against=None):
    """What has to be added, after which nothing more may be found."""

    def faults(text):
        own = Audit(read_routines(text, chip)[0])
        return own.alone() if against is None else own.against(audit(chip, against))

    found = faults(listing(code))
    assert faults(with_remedies(listing(code), found)) == []
    return [line for fault in found for line in fault.remedy]
