"""Toplists, and the settings in the program's options and result files."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._arrays import TEMPLATE_COLUMNS, named_rows, named_templates
from ._types import FileName, GpsTime
from .run_settings import RunSettings
from .settings import SearchSettings


@dataclass(slots=True, eq=False, repr=False)
class Result:
    """A toplist, with the header and columns of a result file. `result["freq"]` is short for `result.rows["freq"]`."""

    program: str
    """As in "cwsearch 0.1.0 search" or "lalpulsar_HierarchSearchGCT"; may be empty."""
    statistic: str
    """That selected the rows, as in "<2F>" or "BSGL"; may be empty."""
    options: list[tuple[str, str]]
    """The header's options, without dashes."""
    fields: list[tuple[str, str]]
    """The header's other lines, in order. A name may repeat."""
    columns: list[str]
    values: NDArray[np.float64]
    """By row and column."""
    integrity: Literal["verified", "unrecorded", "edited"]
    """Whether a file's rows are the ones that were written."""

    @property
    def rows(self) -> NDArray[np.void]:
        """`values` as a structured array, with a field for each column."""
        return named_rows(self.values, self.columns)

    @property
    def reference_time(self) -> GpsTime | None:
        """At which the rows' spins hold, or None if the header does not say."""
        return _core.templates_of(self)[1]

    def templates(self) -> NDArray[np.void]:
        """The template of each row, for `Context.evaluate` or another search."""
        found = _core.templates_of(self)[0]
        return named_templates(np.empty((0, len(TEMPLATE_COLUMNS)))) if found is None else found

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, key: Any) -> Any:
        return self.rows[key]

    def __repr__(self) -> str:
        return f"<Result with {len(self)} rows of {', '.join(self.columns)}>"


def read_result(path: FileName, *, accept_edited: bool = False) -> Result:
    """Reads a result file of cwsearch, HierarchSearchGCT or ComputeFstatistic_v2.

    Raises InputError if it is unfinished or damaged, or, unless `accept_edited`, if its rows were since changed.
    """
    return _core.read_result(path, accept_edited)


def read_options(arguments: Sequence[str]) -> tuple[SearchSettings, RunSettings]:
    """The settings that the program's arguments stand for, as in ["search", "@search.cfg", "--nCand1=100"]."""
    return _core.read_options(arguments)


def recorded_settings(result: Result, overrides: Sequence[str] = ()) -> SearchSettings:
    """The settings of the search that wrote a result file, from the options in its header and further ones."""
    return _core.recorded_settings(result, overrides)
