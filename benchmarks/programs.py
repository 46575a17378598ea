"""Runs and times cwsearch and LALPulsar's programs, for the scripts in this folder."""

import json
import math
import os
import resource
import signal
import subprocess
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

Options = Mapping[str, object]

# LALPulsar's own default, MEASURE, can plan a long FFT for longer than these searches take.
FFT_PLAN_MODE = os.environ.get("LAL_FSTAT_FFT_PLAN_MODE", "ESTIMATE")
OUTPUT_OPTION = {"search": "fnameout", "coherent": "outputFstat"}
PEER = {
    "search": "lalpulsar_HierarchSearchGCT",
    "coherent": "lalpulsar_ComputeFstatistic_v2",
    "simulate": "lalpulsar_Makefakedata_v5",
}


class Failure(SystemExit):
    """A program failed. Uncaught, it ends the script with its message."""


@dataclass(frozen=True)
class Timing:
    wall: float
    cpu: float  # Infinite if the program was stopped at its limit


def run(program: Sequence[str], options: Options, folder: Path, cpu_limit: float | None = None) -> Timing:
    command = [*program, *(f"--{name}={value}" for name, value in options.items())]
    environment = os.environ | {"LAL_FSTAT_FFT_PLAN_MODE": FFT_PLAN_MODE}
    with tempfile.TemporaryFile("w+", errors="replace") as log:
        start = time.perf_counter()
        try:
            child = subprocess.Popen(command, cwd=folder, env=environment, stdout=log, stderr=log)
        except OSError as error:
            raise Failure(f"cannot start {program[0]}: {error.strerror}. Check its path, and PATH.") from error
        try:
            if cpu_limit is not None:
                resource.prlimit(child.pid, resource.RLIMIT_CPU, (math.ceil(cpu_limit),) * 2)
            _, status, usage = os.wait4(child.pid, 0)
            wall, cpu = time.perf_counter() - start, usage.ru_utime + usage.ru_stime
            child.returncode = os.waitstatus_to_exitcode(status)
        finally:
            child.kill()
            child.wait()
        if cpu_limit is not None and child.returncode == -signal.SIGKILL and cpu > 0.9 * cpu_limit:
            return Timing(wall, math.inf)
        if child.returncode != 0:
            log.seek(0)
            raise Failure(f"{program[0]} failed with status {child.returncode}:\n{log.read()[-2000:]}")
    return Timing(wall, cpu)


@contextmanager
def one_core() -> Iterator[None]:
    """Holds the programs that are started meanwhile to one core."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {max(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def run_search(
    program: Path, verb: str, options: Options, folder: Path, backend: str, threads: int | None = 1
) -> tuple[Timing, Any]:
    """Search into the file `ours`; with `threads` None, on the default number. Also gives what --stats-json wrote."""
    own = {OUTPUT_OPTION[verb]: "ours", "backend": backend, "no-fallback": True, "stats-json": "stats"}
    timing = run([str(program), verb], {**options, **own} | ({"threads": threads} if threads else {}), folder)
    return timing, json.loads((folder / "stats").read_text())


def with_signal(noise: Options, source: str) -> Options:
    """Options to simulate the same noise with a source that shows in each SFT. `source` gives its place and spin."""
    return {**noise, "injectionSources": f"{{{source};h0={str(noise['sqrtSX']).split(',')[0]};cosi=1}}"}


def with_line(noise: Options, frequency: float, time: object) -> Options:
    """Options to simulate the first detector's SFTs again, with a strong line."""
    first = {name: str(noise[name]).split(",")[0] for name in ("IFOs", "sqrtSX", "timestampsFiles") if name in noise}
    # A source at the ecliptic's pole has almost no Doppler shift.
    return with_signal({**noise, **first}, f"Alpha=4.712389;Delta=1.161704;Freq={frequency};refTime={time}")


def content_lines(path: Path) -> list[str]:
    """The lines that are neither blank nor comments."""
    lines = (line.strip() for line in path.read_text().splitlines())
    return [line for line in lines if line and line[0] not in "#%"]


def number(options: Options, name: str) -> float:
    return float(str(options.get(name, 0)))


def link_files(source: Path, folder: Path, pattern: str = "*.sft") -> None:
    for file in source.glob(pattern):
        (folder / file.name).symlink_to(file.resolve())


def rows_of(path: Path) -> list[dict[str, float]]:
    """Of a result file, or of a table in the same frame."""
    lines = path.read_text().splitlines()
    names = lines[lines.index("%% columns:") + 1].split()[1:]
    return [dict(zip(names, map(float, line.split()), strict=True)) for line in content_lines(path)]
