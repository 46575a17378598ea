"""Simulated SFTs, of Gaussian noise and signals."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from numpy.typing import NDArray

from . import _core
from ._progress import reporter
from ._types import FileName, GpsTime, Progress, Window
from .sfts import Sfts
from .sources import Injection


@dataclass(slots=True)
class SimulatedDetector:
    """One detector's noise and times."""

    detector: str
    """As "H1"."""
    starts: Sequence[GpsTime] | NDArray[Any]
    """Of the SFTs, in order. See `regular_starts`."""
    sqrt_sx: float = 0
    """The noise's one-sided amplitude spectral density [1/sqrt(Hz)]."""


@dataclass(slots=True, kw_only=True)
class Simulation:
    """What to simulate. The fields from `folder` on are for `write_simulation` alone."""

    detectors: Sequence[SimulatedDetector]
    bins: tuple[int, int]
    """[first, end). See `covering_bins`."""
    sft_seconds: float = 1800
    window: Window = "rectangular"
    seed: int = 1
    injections: Sequence[Injection] = field(default_factory=list)
    earth_file: FileName | None = None
    """With `sun_file`, LALPulsar's tables in place of the built-in ephemeris."""
    sun_file: FileName | None = None
    longest_step: float = 120
    """Between exact timings of a signal [s]."""
    background: Sfts | None = None
    """Existing SFTs to add to. See `simulation_onto`."""
    threads: int = 0
    """0 for the cores that this process may use. The SFTs do not depend on it."""
    folder: FileName = "."
    label: str = "mfdv5"
    """Letters and digits, for the file names."""
    merged: bool = True
    """One file for each detector, rather than for each SFT."""
    public_run: int = 0
    """If positive, files are named as public SFTs of this observing run."""
    public_revision: int = 0
    comment: str = ""
    """Stored in each SFT."""


def covering_bins(lowest: float, band: float, sft_seconds: float = 1800) -> tuple[int, int]:
    """The bins [first, end) that cover [lowest, lowest + band) Hz."""
    return _core.covering_bins(lowest, band, sft_seconds)


def regular_starts(start: GpsTime, duration: float, sft_seconds: float = 1800, overlap: float = 0) -> list[GpsTime]:
    """The starts of the fewest SFTs that cover `duration`. All lengths are in seconds."""
    return _core.regular_starts(start, duration, sft_seconds, overlap)


def simulation_onto(background: Sfts) -> Simulation:
    """One that adds to these SFTs, with their detectors, times, band and window, and so far no noise or signal."""
    return _core.simulation_onto(background)


def simulate(simulation: Simulation, *, progress: Progress = True) -> Sfts:
    """Makes the SFTs in memory."""
    with reporter(progress) as report:
        return _core.simulate(simulation, report)


def write_simulation(simulation: Simulation, *, progress: Progress = True) -> list[Path]:
    """Writes the same SFTs under LALPulsar's names, and returns those. No file appears until all are complete."""
    with reporter(progress) as report:
        return [Path(name) for name in _core.write_simulation(simulation, report)]
