"""Searches, and the F-statistic of any templates."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._progress import reporter
from ._types import GpsTime, Progress, Templates
from .errors import SettingError
from .follow_up import FollowUp, FollowUpSettings
from .results import Result
from .run_settings import RunSettings
from .settings import SearchSettings
from .transients import TransientStatistics, TransientWindows


@dataclass(slots=True, eq=False)
class Evaluation:
    """What `Context.evaluate` found. The arrays that were not asked for are None."""

    detectors: list[str]
    segments: list[tuple[GpsTime, GpsTime]]
    """The start and end of each."""
    two_f: NDArray[np.float64]
    """By template, summed over the segments."""
    log10_bsgl: NDArray[np.float64] | None
    """By template, with `statistics.line_robust`."""
    detector_two_f: NDArray[np.float64] | None
    """By template and detector, summed over the segments."""
    segment_two_f: NDArray[np.float32] | None
    """By template and segment."""
    segment_detector_two_f: NDArray[np.float32] | None
    """By template, segment and detector."""


class Context:
    """Keeps devices, FFT plans, barycentring and loaded bands for any number of calls. That changes no result.

    It serves one call at a time, in the process that made it. Other threads run during a call, and Ctrl-C stops it.
    """

    def __init__(self, run: RunSettings | None = None, *, kept_bytes: int = _core.default_kept_bytes) -> None:
        """Beyond `kept_bytes` of host memory, the data that were used longest ago are dropped."""
        self._context: _core.Context | None = _core.new_context(RunSettings() if run is None else run, kept_bytes)

    def search(self, settings: SearchSettings, *, progress: Progress = True) -> list[Result]:
        """Gives a toplist for each of `settings.statistics.lists`. Its rows are ordered by frequency."""
        with reporter(progress) as report:
            return _core.search(self._open(), settings, report)

    def evaluate(
        self,
        settings: SearchSettings,
        templates: Templates,
        reference_time: GpsTime,
        *,
        per_detector: bool = False,
        per_segment: bool = False,
        progress: Progress = True,
    ) -> Evaluation:
        """Gives 2F of templates whose spins hold at `reference_time`.

        `templates` is a structured array, or a dict of numbers and equally long arrays. It needs freq, alpha and delta,
        and may have f1dot, f2dot, f3dot, asini, period, tp, argp and ecc. `settings` gives the data, injections,
        segments, method and the constants of BSGL. With no segments, 2F is coherent.
        """
        with reporter(progress) as report:
            return _core.evaluate(self._open(), settings, templates, reference_time, per_detector, per_segment, report)

    def transients(
        self,
        settings: SearchSettings,
        templates: Templates,
        reference_time: GpsTime,
        windows: TransientWindows,
        *,
        maps: bool = True,
        progress: Progress = True,
    ) -> TransientStatistics:
        """Gives each template's statistics over the windows, and with `maps` its 2F by start and duration.

        The first arguments are as for `evaluate`, with at most one segment. It runs on the CPU.
        """
        with reporter(progress) as report:
            return _core.transients(self._open(), settings, templates, reference_time, windows, maps, report)

    def follow_up(
        self,
        search: SearchSettings,
        results: Result | Sequence[Result],
        settings: FollowUpSettings | None = None,
        *,
        progress: Progress = True,
    ) -> FollowUp:
        """Takes the candidates of `results`, which `search` found, to one coherent segment, on the CPU's threads."""
        listed = [results] if isinstance(results, Result) else results
        with reporter(progress) as report:
            return _core.follow_up(self._open(), search, listed, settings or FollowUpSettings(), report)

    def close(self) -> None:
        """Frees the memory and devices, once any call under way has ended."""
        self._context = None

    def __enter__(self) -> "Context":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _open(self) -> _core.Context:
        if (context := self._context) is None:
            raise SettingError("the Context is closed. Make a new one.")
        return context
