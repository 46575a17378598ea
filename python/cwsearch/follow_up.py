"""From a search's candidates to signals."""

from collections.abc import Sequence
from dataclasses import dataclass

from ._types import FileName
from .results import Result
from .sfts import Sfts


@dataclass(slots=True, kw_only=True)
class FollowUpSettings:
    """What `Context.follow_up` asks of a survivor."""

    false_alarm: float = 0.1
    """A survivor is so loud that Gaussian noise matches it anywhere in the search with at most this probability."""
    false_dismissal: float = 0.01
    """The share of such signals that the tests may drop."""
    lines: Sequence[FileName] = ()
    """Lists of known instrumental lines."""
    confirmation: Sfts | None = None
    """Other data, in which each survivor must be found again."""
    samples: int = 0
    """Posterior samples to keep for each survivor."""
    seed: int = 1
    shards: Sequence[FileName] = ()
    """The checkpoints that shares of this follow-up left. Their candidates are not followed again."""


@dataclass(slots=True, eq=False)
class FollowUp:
    """The three tables of a follow-up."""

    survivors: Result
    """The loudest first."""
    dropped: Result
    """Every other candidate, with its last stage and the reason."""
    samples: Result
