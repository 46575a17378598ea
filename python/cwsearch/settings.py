"""What to search, which fixes the result. The names and defaults are those of the C++ library."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ._types import FileName, GpsTime, Templates, Window
from .sfts import SftFiles, Sfts
from .sources import Injection


@dataclass(slots=True)
class Range:
    """One parameter's values: from `first` to `first + band` in steps of `step`."""

    first: float = 0
    band: float = 0
    step: float = 0


@dataclass(slots=True, kw_only=True)
class OrbitBox:
    """The orbits to search."""

    epoch: GpsTime = 0
    of: list[Range] = field(default_factory=lambda: [Range() for _ in range(5)])
    """asini [light seconds], period [s], time of periapsis [s after `epoch`], its argument [rad], and eccentricity."""
    by_ascending_node: bool = False
    """The time is that of the ascending node, in place of periapsis."""


@dataclass(slots=True)
class StarAge:
    """A star's age and the range of its braking index give the ranges of f1dot and f2dot at each frequency."""

    seconds: float = 0
    least_braking: float = 2
    most_braking: float = 7


@dataclass(slots=True, kw_only=True)
class GridSettings:
    """The spins and orbits to search."""

    reference_time: GpsTime | None = None
    """At which spins hold. By default the start of the data in a coherent search, and else their middle."""
    spins: list[Range] = field(default_factory=lambda: [Range() for _ in range(4)])
    """Frequency [Hz] and up to three derivatives [Hz/s^k]."""
    refinement: list[int | None] = field(default_factory=lambda: [None, None])
    """Fine values in a coarse step of f1dot and f2dot. Those that are None follow from the segments' times."""
    orbit: OrbitBox = field(default_factory=OrbitBox)
    frequency_by_steps: bool = True
    """ComputeFstatistic_v2 steps through frequencies as through spin-downs, unless it resamples."""
    step_mismatch: float = 0
    """If above 0, a coherent grid's missing steps in frequency and f1dot lose at most this much each."""
    project_metric: bool = True
    mean_mismatch: float = 0
    """From 0.02 to 0.7, for a metric bank: the mean share of a signal's 2F that may be lost. Give no steps with it."""
    age: StarAge | None = None
    """For a metric bank, in place of ranges of f1dot and f2dot."""


@dataclass(slots=True, kw_only=True)
class SkyGridSettings:
    """The sky positions to search."""

    type: Literal["flat", "isotropic", "metric", "file"] = "metric"
    region: str | Sequence[tuple[float, float]] = "allsky"
    """A list of one (alpha, delta) [rad] or of a polygon's corners, or the text of --skyRegion."""
    file: FileName | None = None
    """For the type "file". It is taken whole, whatever the region."""
    alpha_step: float = 0.001
    """[rad], for flat and isotropic grids."""
    delta_step: float = 0.001
    mismatch: float = 0.3
    """For the metric grid: the largest loss of SNR^2 to the sky offset."""
    partitions: int = 0
    """The grid is cut into so many parts; 0 keeps it whole."""
    partition_index: int = 0
    point_index: int | None = None
    """The one point to search, counted within the partition."""


@dataclass(slots=True, kw_only=True)
class SegmentSettings:
    """Give one of `seconds`, `spans` and `list`. With none of them, all SFTs form one segment."""

    seconds: float = 0
    """The length of each."""
    most: int = 2**63 - 1
    """Segments of that length."""
    spans: Sequence[tuple[GpsTime, GpsTime]] = field(default_factory=list)
    """(start, end) of each. It takes the SFTs that start in it."""
    list: FileName | None = None
    """A file of rows of GPS start and end."""


@dataclass(slots=True, kw_only=True)
class NoiseSettings:
    """How the noise level is found."""

    median_bins: int = 101
    """The width of the running median that estimates the noise."""
    assumed: Sequence[float] = field(default_factory=list)
    """Each detector's amplitude spectral density [1/sqrt(Hz)], in place of an estimate. One serves all."""
    weighted: bool = True
    """Weigh each bin by its inverse noise level."""
    window: Window | None = None
    """Of the SFTs whose headers name none."""
    keep_gains: bool = False
    """Keep what an estimate of a signal's amplitudes needs."""


@dataclass(slots=True, kw_only=True)
class SummarySettings:
    """What is kept of all templates, beside the toplists."""

    loudest: bool = False
    """Each segment's greatest 2F."""
    histogram_step: float = 0
    """The width of a histogram's bins of 2F, or 0 for no histogram."""
    every_value: bool = False
    """Keep every 2F, at 4 bytes each. The grid must not be refined."""


@dataclass(slots=True, kw_only=True)
class MethodSettings:
    """How 2F is computed."""

    noise: NoiseSettings = field(default_factory=NoiseSettings)
    summary: SummarySettings = field(default_factory=SummarySettings)
    least_terms: int = 8
    """The least SFT bins to use on each side of a signal."""
    least_recalc_terms: int = 0
    """The same, for recalculating the candidates at their own parameters. 0 for no recalculation."""
    toplist_band: float = 0
    """Each such band of frequencies has its own toplists [Hz]. 0 for one band."""
    sft_mismatch: float = 0.05
    """The loss of 2F that taking time as linear within an SFT may cause."""


@dataclass(slots=True, kw_only=True)
class StatisticSettings:
    """What is computed for each template, and which templates are kept."""

    lists: Sequence[Literal["two_f", "count", "bsgl", "bsgltl", "btsgltl"]] = field(default_factory=lambda: ["two_f"])
    """What each toplist ranks by: up to three."""
    candidates: int = 10
    """In each list."""
    candidate_share: float = 0
    """If above 0, it replaces `candidates` by this share of the templates."""
    all_above: bool = False
    """Keep all templates above `least_two_f` and `least_log10_bsgl`, in place of either."""
    thresholds: Sequence[float] = field(default_factory=list)
    """One for each of `lists`, or none. Each list of a semi-coherent search then keeps all that reach its threshold."""
    loudest_list: bool = False
    """Add a last list with the highest template by the first statistic, whatever the thresholds."""
    least_two_f: float = -math.inf
    """A threshold on the mean 2F of the segments."""
    least_log10_bsgl: float = -math.inf
    count_threshold: float = math.inf
    """Segments with a greater 2F are counted."""
    per_detector: bool = False
    """Give each detector's 2F, and in a semi-coherent search the loudest segment's."""
    line_robust: bool = False
    """Compute BSGL, from the next three."""
    transition_scale: float = 0
    """F*, summed over the segments."""
    line_odds: Sequence[float] = field(default_factory=list)
    """For each detector; empty for 1 / detectors."""
    log_correction: bool = False
    """Sum the rival odds, in place of taking their greatest."""


@dataclass(slots=True, kw_only=True)
class SearchSettings:
    """A whole search: semi-coherent with `segments`, or `coherent`; on `grid` and `sky`, or of `templates`."""

    sfts: Sfts | None = None
    """The data. If it is None, each search opens `files`."""
    files: SftFiles = field(default_factory=SftFiles)
    earth_file: FileName | None = None
    """With `sun_file`, LALPulsar's tables in place of the built-in ephemeris."""
    sun_file: FileName | None = None
    precision: Literal["newtonian", "relativistic", "none"] = "relativistic"
    injections: Sequence[Injection] = field(default_factory=list)
    """Signals that are added to the data in memory."""
    segments: SegmentSettings = field(default_factory=SegmentSettings)
    coherent: bool = False
    """One segment, with ComputeFstatistic_v2's grid and columns in place of HierarchSearchGCT's."""
    coarse: bool = False
    """Search the coherent templates that HierarchSearchGCT computes in each segment, in place of the fine grid."""
    grid: GridSettings = field(default_factory=GridSettings)
    sky: SkyGridSettings = field(default_factory=SkyGridSettings)
    templates: Templates | None = None
    """Searched in place of the spins in `grid` and of `sky`. Their spins hold at `grid.reference_time`."""
    statistics: StatisticSettings = field(default_factory=StatisticSettings)
    method: MethodSettings = field(default_factory=MethodSettings)
