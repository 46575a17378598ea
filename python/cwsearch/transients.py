"""Signals that last for only a part of the data."""

from dataclasses import dataclass, field
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from ._types import GpsTime
from .settings import Range


@dataclass(slots=True, kw_only=True)
class TransientWindows:
    """A grid of start times and durations. A range includes its end, and a step of 0 means the length of an SFT."""

    shape: Literal["none", "rectangular", "exponential"] = "rectangular"
    """With "none", there is one window, which holds all of the data."""
    epoch: GpsTime | None = None
    """By default, the whole second in which the data start."""
    start: Range = field(default_factory=Range)
    """From the epoch [s]."""
    tau: Range = field(default_factory=Range)
    """[s]"""


@dataclass(slots=True, eq=False)
class TransientStatistics:
    """What `Context.transients` found. Starts count from the epoch [s]. The arrays after `two_f` are by template."""

    epoch: GpsTime
    starts: NDArray[np.float64]
    taus: NDArray[np.float64]
    two_f: NDArray[np.float32] | None
    """By template, start and tau, if the maps were asked for."""
    greatest_two_f: NDArray[np.float64]
    start: NDArray[np.float64]
    """Of the first window with the greatest 2F."""
    tau: NDArray[np.float64]
    log_bayes_factor: NDArray[np.float64]
    """Natural logarithm, against Gaussian noise."""
    probable_start: NDArray[np.float64]
    """The mode of the posterior, summed over tau."""
    probable_tau: NDArray[np.float64]
    """The same, summed over the starts."""
