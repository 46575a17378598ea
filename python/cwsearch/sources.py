"""Simulated signals."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from . import _core
from ._types import GpsTime


@dataclass(slots=True)
class Orbit:
    """A Keplerian orbit. The source is isolated if `asini` is 0."""

    asini: float = 0
    """Projected semi-major axis [light seconds]."""
    period: float = 0
    """[s]"""
    periapsis_time: GpsTime = 0
    periapsis_argument: float = 0
    """[rad]"""
    eccentricity: float = 0


@dataclass(slots=True)
class Transient:
    """How a signal's amplitude changes: constant for `tau` seconds, or as exp(-t / tau) for three times as long."""

    shape: Literal["none", "rectangular", "exponential"] = "none"
    start: GpsTime = 0
    tau: float = 0


@dataclass(slots=True, kw_only=True)
class Injection:
    """A signal, whose strain is F+ a_plus cos(phase) + Fx a_cross sin(phase). See also `with_amplitude`."""

    sky: tuple[float, float]
    """Right ascension and declination [rad]."""
    spins: Sequence[float]
    """Frequency [Hz] and up to six derivatives [Hz/s^k] at the reference time."""
    reference_time: GpsTime
    a_plus: float = 0
    a_cross: float = 0
    psi: float = 0
    """Polarisation angle [rad]."""
    phi0: float = 0
    """Phase at the reference time [rad]."""
    orbit: Orbit = field(default_factory=Orbit)
    transient: Transient = field(default_factory=Transient)
    name: str = ""
    """For messages."""

    def with_amplitude(self, h0: float, cosi: float) -> "Injection":
        """A copy with this strain amplitude, and this cosine of the spin axis's inclination."""
        a_plus, a_cross = _core.amplitudes(h0, cosi)
        return replace(self, a_plus=a_plus, a_cross=a_cross)
