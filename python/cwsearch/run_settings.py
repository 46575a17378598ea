"""How to run a search, which does not change its result."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from ._types import FileName


@dataclass(slots=True, kw_only=True)
class DeviceOptions:
    """Choices within a back end."""

    fft_library: Literal["", "vkfft", "clfft"] = ""
    """For OpenCL. Empty for the first that works."""


@dataclass(slots=True, kw_only=True)
class RunSettings:
    """Devices, threads, memory and the checkpoint."""

    backend: Literal["auto", "cuda", "opencl", "cpu"] = "auto"
    devices: Sequence[int] = field(default_factory=list)
    """Numbers within the first back end, as `cwsearch devices` lists them. Empty for its first device."""
    all_devices: bool = False
    device_options: DeviceOptions = field(default_factory=DeviceOptions)
    memory_budget: int = 0
    """Bytes for each device, or 0 for the default."""
    device_timeout: float = 120
    """[s]"""
    fallback: bool = True
    """Go on with the next back end if a device fails."""
    threads: int = 0
    """0 for the cores that this process may use."""
    exhaustive: bool = False
    """Rank every template, with no screen. It is slower, and gives the same candidates."""
    checkpoint: FileName | None = None
    """A search that was stopped resumes from this file."""
    checkpoint_interval: float = 60
    """[s]"""
    share: tuple[int, int] = (0, 1)
    """(index, count): search one of `count` nearly equal shares."""
    local_rank: int = 0
    """Of this process among those of its node. With no devices named, it takes that GPU."""
