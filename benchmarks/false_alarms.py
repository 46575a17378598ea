#!/usr/bin/env python3
"""Search pure Gaussian noise many times, and count how often `report` calls it significant.

docs/user/report.md gives the method and the results.
"""

import argparse
import math
import statistics
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

from programs import Options, content_lines, run

START = 1_238_166_018
HOUR = 3600
LEVEL = 0.01
SIGNAL_FALSE_ALARM = 1e-4


@dataclass(frozen=True)
class Layout:
    name: str
    segments: list[tuple[int, int]]  # In hours
    options: Options = field(default_factory=dict)


def sliding(count: int, length: int, step: int) -> list[tuple[int, int]]:
    return [(index * step, index * step + length) for index in range(count)]


def refined(gamma: int) -> Options:
    return {"f1dot": -1e-9, "f1dotBand": 1e-9, "df1dot": 1e-9, "gammaRefine": gamma}


OVERSAMPLED = {**refined(1), "f1dotBand": 1e-8, "df1dot": 2e-10, "dFreq": 2.3e-6, "FreqBand": 0.01}
LAYOUTS = [
    Layout("5 of 24 h", sliding(5, 24, 24)),
    Layout("120 of 3 h, refined", sliding(120, 3, 3), refined(11)),
    Layout("2,000 of 2 h, refined", sliding(2000, 2, 2), refined(11)),
    Layout("120 of 3 h, median of 21 bins", sliding(120, 3, 3), {"blocksRngMed": 21}),
    Layout("39 of 24 h, half overlap", sliding(39, 24, 12)),
    Layout("500 of 4 h, half overlap", sliding(500, 4, 2)),
    Layout("60 of 16 h, eightfold overlap", sliding(60, 16, 2)),
    Layout(
        "31 nested, of 6 to 96 h", [run for level in range(5) for run in sliding(2**level, 96 >> level, 96 >> level)]
    ),
    Layout("5 of 12 h, 100 frequencies to a bin", sliding(5, 12, 12), {"dFreq": 2.3e-7, "FreqBand": 0.005}),
    Layout("5 of 12 h, refined 100 times too finely", sliding(5, 12, 12), {**refined(501), "FreqBand": 0.01}),
    Layout("1 of 12 h, 10 values to a bin in f and f1dot", sliding(1, 12, 12), OVERSAMPLED),
]


def loudest_false_alarm(program: str, folder: Path, options: Options) -> float:
    run([program, "report", "out"], {"clusters": "clusters", **options}, folder)
    return 10 ** float(content_lines(folder / "clusters")[0].split()[-1])


def stated_alarms(program: str, layout: Layout, seed: int) -> float:
    """The alarms that `report` expects at the loudest 2F: -ln(1 - probability). If it is exact, their mean is 1."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        rows = (f"{START + first * HOUR} {START + end * HOUR}\n" for first, end in layout.segments)
        (folder / "segments").write_text("".join(rows))
        span = max(end for _, end in layout.segments) * HOUR
        noise = {"IFOs": "H1", "sqrtSX": 1e-23, "startTime": START, "duration": span, "fmin": 99.88, "Band": 0.3}
        run([program, "simulate"], {**noise, "randSeed": seed, "outSFTdir": ".", "threads": 1}, folder)
        step = 1 / (HOUR * max(end - first for first, end in layout.segments))
        search = {"DataFiles1": "*.sft", "segmentList": "segments", "skyRegion": "(1,0.5)", "Freq": 100}
        search |= {"FreqBand": 0.05, "dFreq": step, "nCand1": 1, "fnameout": "out", "threads": 1}
        run([program, "search"], {**search, **layout.options}, folder)
        header = (folder / "out").read_text()
        templates = float(header.split("%% templates: ")[1].split()[0])
        # A probability near 1 has too few digits, so it is asked for a share of the templates.
        share = 1.0
        while (alarm := loudest_false_alarm(program, folder, {"templates": max(1, templates * share)})) > 0.99:
            share /= 10
        return -math.log1p(-alarm) / share


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="cwsearch", help="The cwsearch to run, on PATH or as an absolute path")
    parser.add_argument("--seeds", type=int, default=30, help="Searches of each layout")
    arguments = parser.parse_args()
    print("| Segments | Below 1% | Below 10% | Stated over true |\n|---|---|---|---|")
    notable, worst = 0, 0.0
    for index, layout in enumerate(LAYOUTS):
        alarms = [stated_alarms(arguments.program, layout, 1000 * index + seed + 1) for seed in range(arguments.seeds)]
        below = [sum(alarm < -math.log1p(-level) for alarm in alarms) for level in (LEVEL, 10 * LEVEL)]
        ratio = statistics.median(alarms) / math.log(2)
        notable, worst = notable + below[0], max(worst, ratio)
        print(f"| {layout.name} | {below[0]} | {below[1]} | {ratio:.1f} |", flush=True)
    searches = arguments.seeds * len(LAYOUTS)
    chance = 1 - sum(math.comb(searches, k) * LEVEL**k * (1 - LEVEL) ** (searches - k) for k in range(notable))
    print(f"\n{notable} of {searches} stand out. An exact model gives as many or more with probability {chance:.2f}.")
    print(f"A true probability of {SIGNAL_FALSE_ALARM:g} is stated as about {worst * SIGNAL_FALSE_ALARM:.1g} at worst.")
    raise SystemExit(chance < 0.01 or worst * SIGNAL_FALSE_ALARM >= LEVEL)


if __name__ == "__main__":
    main()
