"""How weak a signal a search can find: predicted, for a budget of time, and as upper limits."""

from collections.abc import Sequence
from dataclasses import dataclass

from . import _core
from ._progress import reporter
from ._types import GpsTime, Progress
from .results import Result
from .run_settings import RunSettings
from .settings import SearchSettings
from .sfts import Sfts
from .simulation import Simulation
from .sources import Injection, Orbit


@dataclass(slots=True, kw_only=True)
class SensitivitySettings:
    """What counts as a detection."""

    confidence: float = 0.9
    """The share of signals to be detected."""
    band: float = 0
    """The width of each band [Hz]. 0 for the search's toplist bands, or its whole range."""
    false_alarm: float = 0.5
    """The chance that noise passes the threshold in a band. 0.5 stands for its loudest candidate."""
    per_template: bool = False
    """That chance is for one template."""
    threshold: float | None = None
    """The mean 2F to beat, in place of the one that `false_alarm` gives."""


@dataclass(slots=True)
class BandSensitivity:
    """The prediction for the band from `freq` to `freq + band`."""

    freq: float
    band: float
    sqrt_s: float
    """The root of the harmonic mean of the SFTs' noise densities [1/sqrt(Hz)]."""
    threshold: float
    mismatch: float
    h0: float
    depth: float


@dataclass(slots=True)
class PredictedTwoF:
    """A source's expected mean 2F, its standard deviation, and the signal-to-noise ratio of all segments."""

    two_f: float
    sigma: float
    snr: float


@dataclass(slots=True)
class Budget:
    """The time that a search may take."""

    seconds: float
    speed: float = 0
    """Of the device, in the planner's cores. 0 measures it."""


@dataclass(slots=True)
class Setup:
    """Give `segments` to `segments.spans`, and `mean_mismatch` to `grid.mean_mismatch`."""

    segments: list[tuple[GpsTime, GpsTime]]
    mean_mismatch: float
    seconds: float
    speed: float
    depth: float


@dataclass(slots=True, kw_only=True)
class UpperLimitSettings:
    """Which limits to find."""

    confidence: float = 0.9
    band: float = 0
    """The width of each band [Hz]. 0 for the search's toplist bands, or its whole range."""
    threshold: float | None = None
    """To beat in place of each band's loudest candidate: a mean 2F, or log10 of a line-robust statistic."""
    precision: float = 0.02
    """Signals are added until the limit's standard error is this share of it."""
    seed: int = 1
    keep_signals: bool = False


@dataclass(slots=True)
class AddedSignal:
    """One simulated signal. Its spins and phase hold at the `time` of its band."""

    sky: tuple[float, float]
    spins: Sequence[float]
    orbit: Orbit
    cosi: float
    psi: float
    phi0: float
    h0: float
    """The amplitude above which it beats the threshold."""


@dataclass(slots=True)
class UpperLimit:
    """The limit for the band from `freq` to `freq + band`. If it is `disturbed`, `h0` and `depth` are NaN."""

    freq: float
    band: float
    time: GpsTime
    h0: float
    h0_error: float
    depth: float
    disturbed: bool
    injections: int
    threshold: float
    stand_in: bool
    """The band has no candidate, so the threshold is the least that its toplist holds."""
    sqrt_s: float
    predicted_h0: float
    signals: list[AddedSignal]


def sensitivity(
    search: SearchSettings,
    settings: SensitivitySettings | None = None,
    *,
    run: RunSettings | None = None,
    progress: Progress = True,
) -> list[BandSensitivity]:
    """Predicts the amplitude that a search detects in each band, in Gaussian noise of the SFTs' levels."""
    with reporter(progress) as report:
        return _core.sensitivity(search, settings or SensitivitySettings(), run or RunSettings(), report)


def predict_two_f(
    search: SearchSettings, sources: Sequence[Injection], *, run: RunSettings | None = None, progress: Progress = True
) -> list[PredictedTwoF]:
    """Predicts each source's 2F in the SFTs and segments of `search`. With no segments, 2F is coherent."""
    with reporter(progress) as report:
        return _core.predict_two_f(search, sources, run or RunSettings(), report)


def planned_sfts(simulation: Simulation) -> Sfts:
    """SFTs at all frequencies, with the detectors and times of a planned run. Use them with `method.noise.assumed`."""
    return _core.planned_sfts(simulation)


def choose_setup(
    search: SearchSettings,
    budget: Budget,
    settings: SensitivitySettings | None = None,
    *,
    run: RunSettings | None = None,
    progress: Progress = True,
) -> Setup:
    """Picks the segments and mismatch with which the ranges of `search` reach deepest on the device of `run`."""
    with reporter(progress) as report:
        return _core.choose_setup(search, budget, settings or SensitivitySettings(), run or RunSettings(), report)


def upper_limits(
    search: SearchSettings,
    result: Result,
    settings: UpperLimitSettings | None = None,
    *,
    run: RunSettings | None = None,
    progress: Progress = True,
) -> list[UpperLimit]:
    """Finds the amplitude that a search's result excludes in each band, by adding simulated signals to its data."""
    with reporter(progress) as report:
        return _core.upper_limits(search, result, settings or UpperLimitSettings(), run or RunSettings(), report)


def ellipticity(h0: float, frequency: float, kiloparsecs: float) -> float:
    """Of a star with the moment of inertia 1e38 kg m^2, whose waves have this amplitude and frequency."""
    return _core.ellipticity(h0, frequency, kiloparsecs)
