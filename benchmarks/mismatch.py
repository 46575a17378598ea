#!/usr/bin/env python3
"""Measure what searches by ranges lose of noise-free signals, over many kinds of set-up.

The mean must be at most M + 0.03, within twice its standard error, and no signal may lose more than 2M + 0.1. The
signals of one more run lie at the corners of the ranges, and count only for the greatest loss.
"""

import argparse
import math
import random
import re
import statistics
import sys
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from programs import Failure, content_lines, run

START = 1_238_166_018
DAY = 86_400
COLUMNS = ("Freq", "Alpha", "Delta", "f1dot", "f2dot", "f3dot")
ORBIT_COLUMNS = ("orbitasini", "orbitPeriod", "orbitTp", "orbitArgp", "orbitEcc")
WHOLE_SKY = (0, -math.pi / 2, 2 * math.pi, math.pi)

Signal = dict[str, float]


@dataclass(frozen=True)
class SetUp:
    mismatch: float
    segments: int
    days: float  # Of a segment
    every: float  # Days from one segment to the next
    frequency: float
    ranges: Mapping[str, tuple[float, float]] = field(default_factory=dict)  # First value and band, by option
    sky: tuple[float, float, float, float] = (2.1, -0.6, 0, 0)  # A corner, and the bands in alpha and delta
    spacing: float = 2e-3  # Between the signals of one run [Hz]
    signals: int = 12  # In one run
    age: float = 0
    uneven: bool = False  # Segments differ in length and distance
    sft_seconds: int = 1800
    reference_days: float = 0  # From the middle of the data


SPIN_DOWN = {"f1dot": (-1e-10, 1e-10)}
SCO_X1 = {"orbitasini": (1.8, 0.01), "orbitPeriod": (68023.86, 0), "orbitTasc": (START + 1000, 40)}
SET_UPS = {
    "one segment": SetUp(0.2, 1, 4, 4, 300, SPIN_DOWN),
    "one segment, fine": SetUp(0.02, 1, 4, 4, 50, SPIN_DOWN),
    "one segment, coarse": SetUp(0.7, 1, 4, 4, 50, {"f1dot": (-1e-9, 1e-9), "f2dot": (0, 1e-14)}),
    "one segment, region": SetUp(0.25, 1, 2, 2, 100, SPIN_DOWN, (1, 0.5, 0.1, 0.1), 5e-3),
    "frequency alone": SetUp(0.1, 8, 1, 1, 100),
    "three segments": SetUp(0.3, 3, 2, 2, 700, {"f1dot": (-1e-9, 1e-9)}),
    "far apart": SetUp(0.25, 5, 1, 80, 100, {"f1dot": (-2e-11, 2e-11), "f2dot": (0, 2e-18)}),
    "fine": SetUp(0.02, 6, 1, 2, 100, SPIN_DOWN),
    "coarse": SetUp(0.7, 12, 1, 5, 100, {**SPIN_DOWN, "f2dot": (0, 1e-16)}),
    "uneven": SetUp(0.2, 14, 1.5, 6, 200, {**SPIN_DOWN, "f2dot": (0, 2e-17)}, uneven=True),
    "three spin-downs": SetUp(0.3, 10, 1, 4, 150, {**SPIN_DOWN, "f2dot": (0, 1e-16), "f3dot": (0, 3e-22)}),
    "second alone": SetUp(0.2, 10, 1, 4, 150, {"f1dot": (-1e-9, 0), "f2dot": (0, 1e-16)}),
    "300 segments": SetUp(0.25, 300, 0.125, 0.5, 60, {"f1dot": (-2e-10, 2e-10)}, spacing=8e-3),
    "3000 segments": SetUp(0.3, 3000, 1 / 24, 1 / 24, 60, {"f1dot": (-1e-9, 1e-9)}, spacing=0.03, signals=4),
    "2 kHz": SetUp(0.25, 6, 0.5, 3, 2000, SPIN_DOWN, (4, 0.7, 0.004, 0.004), 5e-3, sft_seconds=900),
    "a year": SetUp(0.25, 12, 1, 30, 100, {"f1dot": (-2e-11, 2e-11)}, (2, -0.3, 0.01, 0.01)),
    "whole sky": SetUp(0.3, 4, 0.25, 1, 20, SPIN_DOWN, WHOLE_SKY, 0.015),
    "whole sky, a year": SetUp(0.5, 5, 0.125, 75, 20, {}, WHOLE_SKY, 0.02, 8),
    "pole": SetUp(0.2, 6, 0.5, 10, 100, SPIN_DOWN, (0, math.pi / 2 - 0.03, 2 * math.pi, 0.03), 4e-3),
    "ecliptic": SetUp(0.2, 8, 0.5, 40, 100, {}, (math.pi / 2 - 0.02, 0.36, 0.04, 0.1), 4e-3),
    "across alpha = 0": SetUp(0.4, 6, 0.5, 10, 200, SPIN_DOWN, (-0.03, -0.03, 0.06, 0.06), 5e-3),
    "far reference time": SetUp(0.25, 8, 1, 2, 100, {"f1dot": (-2e-11, 2e-11)}, spacing=0.02, reference_days=-2000),
    "far, two spin-downs": SetUp(
        0.25, 8, 1, 5, 100, {"f1dot": (-2e-11, 2e-11), "f2dot": (0, 2e-17)}, spacing=0.04, reference_days=300
    ),
    "far, region": SetUp(0.25, 8, 1, 2, 100, {}, (2, -0.3, 0.03, 0.03), 0.01, reference_days=-1000),
    "age": SetUp(0.25, 6, 1, 4, 100, age=3e10, spacing=0.01),
    "young": SetUp(0.3, 5, 1, 10, 60, age=6e9, spacing=0.04, signals=6),
    "wide band": SetUp(0.3, 4, 0.125, 20, 20, {}, (1, 0.3, 0.2, 0.2), 1.5),
    "ascending node": SetUp(0.25, 5, 0.5, 2, 100, SCO_X1, spacing=0.04, sft_seconds=600),
    "period": SetUp(
        0.3,
        5,
        0.5,
        6,
        100,
        {**SCO_X1, "orbitasini": (1.8, 0), "orbitPeriod": (68023, 2), "orbitTasc": (START - 1e6, 60)},
        spacing=0.04,
        sft_seconds=600,
    ),
    "eccentric": SetUp(
        0.3,
        3,
        1,
        1,
        50,
        {
            "orbitasini": (0.5, 0),
            "orbitPeriod": (2e5, 0),
            "orbitTp": (START, 3000),
            "orbitArgp": (1, 0.1),
            "orbitEcc": (0.2, 0.05),
        },
        spacing=4e-3,
    ),
}


def write_times(set_up: SetUp, folder: Path, rng: random.Random) -> float:
    """Writes the segments, and the starts of SFTs with gaps. Returns the middle of the data."""
    segments, starts = [], []
    for number in range(set_up.segments):
        length = set_up.days * (rng.uniform(0.3, 1) if set_up.uneven else 1)
        delay = rng.uniform(0, set_up.every - set_up.days) if set_up.uneven else 0
        first = START + round((number * set_up.every + delay) * DAY)
        times = range(first, first + round(length * DAY) - set_up.sft_seconds + 1, set_up.sft_seconds)
        gap = rng.randrange(len(times))
        starts += [*times[:gap], *times[gap + len(times) // 6 :]]
        segments.append((first, first + round(length * DAY)))
    (folder / "segments.txt").write_text("".join(f"{first} {end}\n" for first, end in segments))
    (folder / "times.txt").write_text("".join(f"{start} 0\n" for start in starts))
    return (segments[0][0] + segments[-1][1]) // 2


def draw(set_up: SetUp, number: int, at_corner: bool, rng: random.Random) -> Signal:
    def share() -> float:
        return rng.randrange(2) if at_corner else rng.random()

    place = number if at_corner else min(max(number + rng.uniform(-0.1, 0.1), 0.03 * share()), set_up.signals - 1.03)
    signal = dict.fromkeys(COLUMNS + ORBIT_COLUMNS, 0.0)
    signal |= {name: first + share() * band for name, (first, band) in set_up.ranges.items()}
    alpha, delta, alpha_band, delta_band = set_up.sky
    sine = math.sin(delta) + share() * (math.sin(delta + delta_band) - math.sin(delta))
    frequency = set_up.frequency + place * set_up.spacing
    signal |= {"Freq": frequency, "Alpha": (alpha + share() * alpha_band) % (2 * math.pi), "Delta": math.asin(sine)}
    if set_up.age:
        signal["f1dot"] = -frequency / set_up.age * (1 - 5 / 6 * share())
        signal["f2dot"] = (2 + 5 * share()) * signal["f1dot"] ** 2 / frequency
    if "orbitTasc" in signal:
        signal["orbitTp"] = signal.pop("orbitTasc")
    return signal


def range_options(set_up: SetUp) -> dict[str, object]:
    alpha, delta, wide, high = set_up.sky
    corners = [(alpha, delta), (alpha + wide, delta), (alpha + wide, delta + high), (alpha, delta + high)]
    region = ",".join(map(str, corners if wide else corners[:1]))
    options: dict[str, object] = {"skyRegion": "allsky" if set_up.sky == WHOLE_SKY else region}
    for name, (first, band) in {
        **set_up.ranges,
        "Freq": (set_up.frequency, (set_up.signals - 1) * set_up.spacing),
    }.items():
        options |= {name: first, name + "Band": band}
    return options | ({"spindownAge": set_up.age} if set_up.age else {})


def data_options(set_up: SetUp) -> dict[str, object]:
    """To simulate SFTs that cover the ranges, once the times are written."""
    band = set_up.signals * set_up.spacing
    margin = 0.15 + 200 / set_up.sft_seconds + 4e-4 * (set_up.frequency + band)
    data = {"IFOs": "H1,L1", "timestampsFiles": "times.txt,times.txt", "Tsft": set_up.sft_seconds, "outSFTdir": "."}
    return data | {"fmin": set_up.frequency - margin, "Band": band + 2 * margin}


def write_signals(signals: list[Signal], reference_time: float, folder: Path, rng: random.Random) -> None:
    text = ""
    for number, signal in enumerate(signals):
        values = {name: signal[name] for name in COLUMNS + (ORBIT_COLUMNS if signal["orbitasini"] else ())}
        values |= {"refTime": reference_time, "h0": 1e-22, "cosi": rng.uniform(-1, 1), "psi": rng.uniform(-0.7, 0.7)}
        text += f"[signal{number}]\n" + "".join(f"{name} = {value}\n" for name, value in values.items())
    (folder / "signals.cfg").write_text(text)
    rows = "".join(" ".join(str(signal[name]) for name in COLUMNS + ORBIT_COLUMNS) + "\n" for signal in signals)
    (folder / "signals.txt").write_text("%% freq alpha delta f1dot f2dot f3dot asini period tp argp ecc\n" + rows)


def loudest_near(signals: list[Signal], width: float, result: Path) -> list[float]:
    titles = re.findall(r"%% (freq .*)", result.read_text())[-1].split()
    rows = [(float(words[0]), float(words[titles.index("<2F>")])) for words in map(str.split, content_lines(result))]
    return [max((two_f for at, two_f in rows if abs(at - signal["Freq"]) < width), default=0) for signal in signals]


def measure(name: str, program: list[str], runs: int, backend: str, folder: Path) -> bool:
    set_up, rng = SET_UPS[name], random.Random(name)
    reference_time = write_times(set_up, folder, rng) + set_up.reference_days * DAY
    data = data_options(set_up) | {"injectionSources": "signals.cfg"}
    common = {"DataFiles1": "*.sft", "segmentList": "segments.txt", "refTime": reference_time, "assumeSqrtSX": 1e-23}
    common |= {"backend": backend, "no-fallback": "true", "threads": 1, "fnameout": "found.dat"}
    bank = {"mean-mismatch": set_up.mismatch, "toplist-band": set_up.spacing / 4, "nCand1": 1, **range_options(set_up)}
    losses: list[float] = []
    for number in range(runs + 1):
        signals = [draw(set_up, place, number == runs, rng) for place in range(set_up.signals)]
        write_signals(signals, reference_time, folder, rng)
        run([*program, "simulate"], data, folder)
        run([*program, "search"], common | {"template-list": "signals.txt", "nCand1": len(signals)}, folder)
        whole = loudest_near(signals, 1e-9, folder / "found.dat")
        timing = run([*program, "search"], common | bank, folder, cpu_limit=30)
        if math.isinf(timing.cpu):
            raise Failure("the search takes over 30 s")
        found = loudest_near(signals, 0.45 * set_up.spacing, folder / "found.dat")
        losses += [1 - kept / all_of_it for kept, all_of_it in zip(found, whole, strict=True)]
    header = dict(re.findall(r"%% ([a-z ]+): (.*)", (folder / "found.dat").read_text()))
    inside = losses[: -set_up.signals]
    mean, error = statistics.mean(inside), statistics.stdev(inside) / math.sqrt(len(inside))
    passes = mean - 2 * error <= set_up.mismatch + 0.03 and max(losses) <= 2 * set_up.mismatch + 0.1
    print(
        f"| {name} | {set_up.mismatch} | {header['mean mismatch']} | {mean:.3f} ± {error:.3f} | {max(losses):.2f} "
        f"| {float(header['templates']):.1e} | {timing.cpu:.2f} |{'' if passes else ' FAILS'}",
        flush=True,
    )
    return passes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set_ups", nargs="*", default=list(SET_UPS), help=f"of: {'; '.join(SET_UPS)}")
    parser.add_argument("--cwsearch", type=Path, default=Path("build/release/cwsearch"))
    parser.add_argument("--runs", type=int, default=4, help="with signals at random places")
    parser.add_argument("--backend", default="cpu")
    arguments = parser.parse_args()
    print("| Set-up | M | Expected | Mean loss | Greatest | Templates | CPU [s] |\n|---|---|---|---|---|---|---|")
    failures = 0
    for name in arguments.set_ups:
        with tempfile.TemporaryDirectory() as folder:
            try:
                program = [str(arguments.cwsearch.resolve())]
                failures += not measure(name, program, arguments.runs, arguments.backend, Path(folder))
            except Failure as failure:
                print(f"{name}: {failure}", flush=True)
                failures += 1
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
