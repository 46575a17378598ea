"""A fast search for continuous gravitational waves.

Get `Sfts` from files, from arrays or from `simulate`. Describe a search with `SearchSettings`, and give that to a
`Context`, which runs searches and evaluates templates.
"""

from ._core import version as __version__
from .context import Context, Evaluation
from .errors import DeviceError, Error, InputError, OutputError, SettingError
from .follow_up import FollowUp, FollowUpSettings
from .limits import (
    AddedSignal,
    BandSensitivity,
    Budget,
    PredictedTwoF,
    SensitivitySettings,
    Setup,
    UpperLimit,
    UpperLimitSettings,
    choose_setup,
    ellipticity,
    planned_sfts,
    predict_two_f,
    sensitivity,
    upper_limits,
)
from .results import Result, read_options, read_result, recorded_settings
from .run_settings import DeviceOptions, RunSettings
from .settings import (
    GridSettings,
    MethodSettings,
    NoiseSettings,
    OrbitBox,
    Range,
    SearchSettings,
    SegmentSettings,
    SkyGridSettings,
    StarAge,
    StatisticSettings,
    SummarySettings,
)
from .sfts import SftArray, SftFiles, Sfts, SftWindow
from .simulation import (
    SimulatedDetector,
    Simulation,
    covering_bins,
    regular_starts,
    simulate,
    simulation_onto,
    write_simulation,
)
from .sources import Injection, Orbit, Transient
from .transients import TransientStatistics, TransientWindows

__all__ = [
    "AddedSignal",
    "BandSensitivity",
    "Budget",
    "Context",
    "DeviceError",
    "DeviceOptions",
    "Error",
    "Evaluation",
    "FollowUp",
    "FollowUpSettings",
    "GridSettings",
    "Injection",
    "InputError",
    "MethodSettings",
    "NoiseSettings",
    "Orbit",
    "OrbitBox",
    "OutputError",
    "PredictedTwoF",
    "Range",
    "Result",
    "RunSettings",
    "SearchSettings",
    "SegmentSettings",
    "SensitivitySettings",
    "SettingError",
    "Setup",
    "SftArray",
    "SftFiles",
    "SftWindow",
    "Sfts",
    "SimulatedDetector",
    "Simulation",
    "SkyGridSettings",
    "StarAge",
    "StatisticSettings",
    "SummarySettings",
    "Transient",
    "TransientStatistics",
    "TransientWindows",
    "UpperLimit",
    "UpperLimitSettings",
    "__version__",
    "choose_setup",
    "covering_bins",
    "ellipticity",
    "planned_sfts",
    "predict_two_f",
    "read_options",
    "read_result",
    "recorded_settings",
    "regular_starts",
    "sensitivity",
    "simulate",
    "simulation_onto",
    "upper_limits",
    "write_simulation",
]
