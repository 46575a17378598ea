"""Templates and rows as NumPy arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .errors import SettingError

# As in result files. python/bindings/convert.cpp reads them in this order.
TEMPLATE_COLUMNS = ("freq", "alpha", "delta", "f1dot", "f2dot", "f3dot", "asini", "period", "tp", "argp", "ecc")
_REQUIRED = TEMPLATE_COLUMNS[:3]


def named_rows(table: NDArray[np.float64], names: Sequence[str]) -> NDArray[np.void]:
    """A structured view of a matrix. A repeated name means its last column."""
    table = np.ascontiguousarray(table, np.float64)
    layout: Any = {name: (np.float64, table.itemsize * column) for column, name in enumerate(names)}
    rows: NDArray[np.void] = table.view(np.dtype(layout))
    return rows.reshape(len(table))


def named_templates(table: NDArray[np.float64]) -> NDArray[np.void]:
    return named_rows(table, TEMPLATE_COLUMNS)


def _refusal(name: str, remedy: str) -> SettingError:
    return SettingError(f"`{name}`: {remedy}", [name])


def _column(templates: Any, name: str) -> NDArray[Any]:
    if name not in TEMPLATE_COLUMNS:
        raise _refusal(
            "templates",
            f"{name!r} is not one of {', '.join(TEMPLATE_COLUMNS)}. For a result's rows, give result.templates().",
        )
    given = templates[name]
    try:
        values = np.asarray(given)
    except ValueError:
        raise _refusal(f"templates.{name}", "Give a number, or an array of one dimension.") from None
    if values.dtype.kind not in "fiu":
        raise TypeError(f"`templates.{name}`: Give real numbers, not {values.dtype}.")
    if values.ndim > 1:
        raise _refusal(f"templates.{name}", f"Give one dimension, not the shape {values.shape}. Use ravel().")
    if isinstance(given, np.ma.MaskedArray) and np.ma.is_masked(given):
        raise _refusal(f"templates.{name}", "Some values are masked. Leave those templates out.")
    return values


def template_table(templates: Any) -> NDArray[np.float64]:
    """A new matrix with a row for each template, and TEMPLATE_COLUMNS."""
    names = templates.keys() if hasattr(templates, "keys") else getattr(getattr(templates, "dtype", ()), "names", None)
    if names is None:
        raise TypeError(f"`templates`: Give a structured array or a dict, not {type(templates).__name__}.")
    columns = {name: _column(templates, name) for name in names}
    if missing := [name for name in _REQUIRED if name not in columns]:
        raise _refusal("templates", f"Give {' and '.join(missing)} too.")
    lengths = {len(values) for values in columns.values() if values.ndim}
    if len(lengths) > 1:
        raise _refusal("templates", f"Give equally long arrays, not the lengths {sorted(lengths)}.")
    table = np.zeros((max(lengths, default=1), len(TEMPLATE_COLUMNS)))
    for name, values in columns.items():
        table[:, TEMPLATE_COLUMNS.index(name)] = values
    if not np.isfinite(table).all():
        row, column = np.argwhere(~np.isfinite(table))[0]
        raise _refusal(f"templates.{TEMPLATE_COLUMNS[column]}", f"Template {row} has NaN or infinity. Leave it out.")
    return table
