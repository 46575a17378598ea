"""Shows a call's progress and its log."""

import logging
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from ._types import Progress

_QUIET_SECONDS = 1.0
_BAR_WIDTH = 40


def log(line: str) -> None:
    """The library's other lines tell of something to look into, such as a failed device or unusable data."""
    routine = line.startswith(("Searching on ", "Resuming from "))
    logging.getLogger("cwsearch").log(logging.INFO if routine else logging.WARNING, "%s", line)


class _Bar:
    """Redrawn in a terminal or notebook. A file gets a line for each tenth."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._shown: object = None
        self._redraws = False

    def __call__(self, fraction: float) -> None:
        seconds = time.monotonic() - self._start
        if seconds < _QUIET_SECONDS or sys.stderr is None:
            return
        self._redraws = sys.stderr.isatty() or "ipykernel" in sys.modules
        percent = int(100 * fraction)
        state = (percent, round(seconds)) if self._redraws else percent // 10
        if state == self._shown:
            return
        self._shown = state
        text = f"[{'=' * int(fraction * _BAR_WIDTH):{_BAR_WIDTH}}] {percent:3}% after {seconds:.0f} s"
        print(text, end="\r" if self._redraws else "\n", file=sys.stderr, flush=True)

    def end(self, finished: bool) -> None:
        if self._shown is None:
            return
        if finished:
            self(1.0)
        if self._redraws:
            print(file=sys.stderr)


@contextmanager
def reporter(progress: Progress) -> Iterator[Callable[[float], object] | None]:
    """The function that the library tells of its progress, if any."""
    if callable(progress):
        yield progress
    elif not progress:
        yield None
    else:
        bar, finished = _Bar(), False
        try:
            yield bar
            finished = True
        finally:
            bar.end(finished)
