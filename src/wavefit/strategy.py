"""What a scheduling strategy of your own needs. docs/reference/strategies.md describes it."""

from wavefit.scheduler.listing.candidate import Candidate
from wavefit.scheduler.listing.strategies import Direction, Strategy

__all__ = ["Candidate", "Direction", "Strategy"]
