"""Short Fourier transforms (SFTs) of a detector's strain, in files or in memory."""

import math
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._types import FileName, GpsTime
from .errors import SettingError


@dataclass(slots=True)
class SftWindow:
    """The window that the data were multiplied by before their transform."""

    shape: Literal["unknown", "rectangular", "hann", "tukey"] = "unknown"
    taper: float = 0
    """The fraction of a Tukey window that is tapered."""


@dataclass(slots=True)
class SftFiles:
    """SFT files, of which those SFTs are taken that start in [min_start, max_start)."""

    patterns: str = ""
    """As in "a*.sft;b*.sft" or "list:FILE"."""
    min_start: GpsTime = 0
    max_start: GpsTime = math.inf
    verify_crc: bool = True


@dataclass(slots=True, eq=False)
class SftArray:
    """SFTs of one detector, with one band and window."""

    detector: str
    """As "H1"."""
    starts: Sequence[GpsTime] | NDArray[Any]
    bins: NDArray[np.complexfloating[Any, Any]]
    """A row for each start [strain times seconds]."""
    first_bin: int
    """Column k lies at the frequency (first_bin + k) / sft_seconds."""
    sft_seconds: float = 1800
    window: SftWindow = field(default_factory=SftWindow)

    @property
    def frequencies(self) -> NDArray[np.float64]:
        """Of the columns [Hz]."""
        return (self.first_bin + np.arange(np.shape(self.bins)[1], dtype=np.float64)) / self.sft_seconds


def _in_single_precision(array: SftArray, place: str) -> SftArray:
    if not isinstance(array, SftArray):
        raise TypeError(f"`{place}`: Give a cwsearch.SftArray, not {type(array).__name__}.")
    name, bins = f"{place}.bins", np.asarray(array.bins)
    if bins.dtype.kind != "c":
        raise TypeError(f"`{name}`: Give complex numbers, not {bins.dtype}.")
    if bins.ndim != 2 or len(bins) != np.asarray(array.starts).size:
        raise SettingError(f"`{name}`: Give a row for each of the starts, not the shape {bins.shape}.", [name])
    if np.ma.is_masked(array.bins):
        raise SettingError(f"`{name}`: Some bins are masked. Leave those SFTs out.", [name])
    return replace(array, bins=np.require(bins, np.complex64, ["C", "A"]))


class Sfts:
    """A set of SFTs, checked and indexed. It never changes, and any thread may use it."""

    __slots__ = ("_catalog",)

    def __init__(self, source: FileName | SftFiles | Iterable[SftArray] | _core.Catalog) -> None:
        """Opens the files of a pattern such as "data/*.sft", or copies arrays.

        Bins in files are read when they are needed, so the files must stay in place.
        """
        if isinstance(source, str | os.PathLike):
            source = SftFiles(os.fspath(source))
        if isinstance(source, SftFiles):
            source = _core.open_sfts(source)
        elif not isinstance(source, _core.Catalog):
            source = _core.keep_sfts([_in_single_precision(one, f"arrays[{n}]") for n, one in enumerate(source)])
        self._catalog: _core.Catalog = source

    def __len__(self) -> int:
        return self._catalog.count()

    def __repr__(self) -> str:
        first, end = (edge / self.sft_seconds for edge in self.bins)
        detectors = ", ".join(self.detectors)
        return f"<{len(self)} SFTs of {detectors}, GPS {self.start} to {self.end}, {first:g} to {end:g} Hz>"

    def __deepcopy__(self, memo: object) -> "Sfts":
        return self

    @property
    def detectors(self) -> list[str]:
        """In the order of all per-detector values."""
        return self._catalog.detectors()

    @property
    def start(self) -> GpsTime:
        """Of the first SFT."""
        return self._catalog.start()

    @property
    def end(self) -> GpsTime:
        """Of the last SFT."""
        return self._catalog.end()

    @property
    def sft_seconds(self) -> float:
        """The length of each SFT."""
        return self._catalog.sft_seconds()

    @property
    def bins(self) -> tuple[int, int]:
        """The bins [first, end) that all of the SFTs hold. Bin k lies at the frequency k / sft_seconds."""
        return self._catalog.bins()

    def arrays(self, bins: tuple[int, int] | None = None) -> list[SftArray]:
        """Copies those bins, by default all that the SFTs share, into an array for each detector and window."""
        return self._catalog.arrays(bins)
