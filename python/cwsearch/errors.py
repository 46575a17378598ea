"""The exceptions. A value of the wrong type raises Python's TypeError."""

from collections.abc import Sequence


class Error(Exception):
    """A failure of cwsearch. Its message says what went wrong, where, and the remedy."""

    code = 7
    """The exit code that the program has for this failure."""

    def __init__(self, message: str, settings: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.settings = list(settings)
        """The settings that the message names, such as "segments.seconds"."""


class SettingError(Error, ValueError):
    """A setting is out of range or at odds with another, or a Context cannot be used now."""

    code = 2


class InputError(Error):
    """Data are missing or damaged, or do not cover the search."""

    code = 3


class OutputError(Error):
    """A file cannot be written."""

    code = 4


class DeviceError(Error):
    """No permitted device can run the search."""

    code = 5


def error_of(code: int, message: str, settings: Sequence[str]) -> Error:
    """The exception for one of the library's errors."""
    kinds: dict[int, type[Error]] = {kind.code: kind for kind in (SettingError, InputError, OutputError, DeviceError)}
    error = kinds.get(code, Error)(message, settings)
    error.code = code
    return error
