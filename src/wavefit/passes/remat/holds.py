"""Why a value has to stay in its register."""

from enum import StrEnum


class Hold(StrEnum):
    NONE = "none"
    CHANGING = "changing"
    NOT_RECOMPUTABLE = "not-recomputable"
    LOADED = "loaded"
    POSSIBLE_ALIAS = "possible-alias"
    BARRIER = "barrier"
    INPUTS_NOT_LIVE = "inputs-not-live"
    INPUTS_CHANGE = "inputs-change"
    DIVERGENT_MASK = "divergent-mask"
    INDEXED = "indexed"
    NO_PLACE = "no-place"
    PIPELINE = "pipeline"
    WHOLE_WAVE = "whole-wave"

    @property
    def explanation(self) -> str:
        """Completes "the value ..."."""
        return _EXPLANATIONS[self]


_EXPLANATIONS = {
    Hold.NONE: "could be recomputed, at the cost of more instructions",
    Hold.CHANGING: "changes along the way, as an accumulator or a loop counter does",
    Hold.NOT_RECOMPUTABLE: "comes from an argument, or from an instruction that may not run twice",
    Hold.LOADED: "comes from memory, and would have to be loaded again",
    Hold.POSSIBLE_ALIAS: "comes from memory that a store may overwrite before its use",
    Hold.BARRIER: "is loaded before a barrier, fence or call and used after it",
    Hold.INPUTS_NOT_LIVE: "would need a long computation, or inputs that take as many registers",
    Hold.INPUTS_CHANGE: "is computed from inputs, or in a floating-point mode, that change before its use",
    Hold.DIVERGENT_MASK: "is read under another EXEC mask than it was computed with",
    Hold.INDEXED: "is read by an instruction that indexes registers",
    Hold.NO_PLACE: "is needed where no instruction can be put before its use",
    Hold.PIPELINE: "belongs to a region that sched_group_barrier or iglp_opt arranges",
    Hold.WHOLE_WAVE: "lives in a function with whole-wave code or irreducible control flow",
}


class HeldError(Exception):
    """A move is refused."""

    def __init__(self, hold: Hold) -> None:
        self.hold = hold
