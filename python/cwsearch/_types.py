"""Types that several modules share."""

import os
from collections.abc import Callable, Mapping
from fractions import Fraction
from typing import Any, TypeAlias

from numpy.typing import ArrayLike, NDArray

from . import _core

GpsTime: TypeAlias = float | Fraction
"""GPS seconds. A float resolves only 238 ns at 1.4e9 s, so a time that no float holds is a Fraction."""
FileName: TypeAlias = str | os.PathLike[str]
Window: TypeAlias = str | tuple[str, float] | _core.Window
"""A name such as "hann", or a name and parameter such as ("tukey", 0.001)."""
Templates: TypeAlias = NDArray[Any] | Mapping[str, ArrayLike]
"""A structured array, or a dict of numbers and equally long arrays, with the names of `TEMPLATE_COLUMNS`."""
Progress: TypeAlias = bool | Callable[[float], object]
"""True to show progress on standard error once a call has taken a second, or a function of the fraction done."""
