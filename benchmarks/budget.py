#!/usr/bin/env python3
"""Check the set-ups that `sensitivity --budget` picks for one core, against the clock and against a coarse scan.

The search must take within 30% of the budget. The scan tries other numbers of segments, mismatches and shares of the
data. Each that is predicted to be deeper is run, and must not end in the chosen one's CPU time if it is 3% deeper.
"""

import argparse
import itertools
import math
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from programs import Failure, Options, rows_of, run

START, DAY = 1238166018, 86400
CAS_A = "(6.1237704,1.0264578)"


@dataclass(frozen=True)
class Case:
    days: int
    ranges: Options


CASES = {
    "young star": Case(20, {"skyRegion": CAS_A, "FreqBand": 0.5, "spindownAge": 1.04e10}),
    "long run": Case(120, {"skyRegion": CAS_A, "FreqBand": 0.05, "spindownAge": 1e11}),
    "patch": Case(
        60, {"skyRegion": "(2,0.4),(2.1,0.4),(2.1,0.5),(2,0.5)", "FreqBand": 0.05, "f1dot": -1e-9, "f1dotBand": 1e-9}
    ),
}
SHARES_OF_DATA = (1, 0.7)
SHARES_OF_SEGMENTS = (0.5, 0.7, 1, 1.4, 2)
MISMATCHES = (0.7, 0.5, 0.35, 0.2, 0.1)


def check(name: str, program: str, budget: float, folder: Path) -> bool:
    case = CASES[name]
    data = {"IFOs": "H1,L1", "sqrtSX": 1e-23, "startTime": START, "duration": case.days * DAY, "randSeed": 1}
    run([program, "simulate"], data | {"fmin": 99.8, "Band": 0.9, "outSFTdir": "."}, folder)
    ranges = {"DataFiles1": "*.sft", "Freq": 100, "refTime": START, "backend": "cpu", "threads": 1, **case.ranges}

    def depth_of(set_up: Options) -> float:
        try:
            run([program, "sensitivity"], {**ranges, **set_up, "output": "predicted"}, folder)
        except Failure:  # Such a bank is far too large.
            return math.inf
        (row,) = rows_of(folder / "predicted")
        return row["depth"]

    def ends_within(set_up: Options, seconds: float) -> bool:
        return run([program, "search"], {**ranges, **set_up, "fnameout": "found"}, folder, seconds).cpu <= seconds

    run([program, "sensitivity"], ranges | {"budget": budget, "output": "chosen"}, folder)
    timing = run([program, "search", "@chosen"], {"fnameout": "found"}, folder)
    run([program, "sensitivity", "@chosen"], {"output": "predicted"}, folder)
    (chosen,) = rows_of(folder / "predicted")
    segments = len((folder / "chosen.segments").read_text().splitlines())

    deepest, rival = chosen["depth"], "none"
    for of_data, of_segments in itertools.product(SHARES_OF_DATA, SHARES_OF_SEGMENTS):
        count = max(1, round(segments * of_data * of_segments))
        length = math.ceil(of_data * case.days * DAY / count / 1800) * 1800
        for mismatch in MISMATCHES:
            set_up = {"tStack": length, "nStacksMax": count, "mean-mismatch": mismatch}
            depth = depth_of(set_up)
            if depth <= deepest:
                continue
            if math.isinf(depth) or not ends_within(set_up, timing.cpu):
                break
            deepest, rival = depth, f"{count} of {length / DAY:.2f} days at {mismatch}"
    gain = deepest / chosen["depth"] - 1
    print(
        f"| {name} | {segments} | {chosen['mismatch']:.2f} | {timing.wall:.1f} s | {timing.cpu:.1f} s "
        f"| {chosen['depth']:.1f} | {rival} | {gain:.1%} |",
        flush=True,
    )
    return abs(timing.wall / budget - 1) <= 0.3 and gain <= 0.03


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"of: {'; '.join(CASES)}")
    parser.add_argument("--program", type=Path, default=Path("build/release/cwsearch"))
    parser.add_argument("--budget", type=float, default=5, help="in seconds")
    arguments = parser.parse_args()
    print("| Case | Segments | Mismatch | Wall time | CPU time | Depth | Deepest rival | Deeper by |")
    failures = 0
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            failures += not check(name, str(arguments.program.resolve()), arguments.budget, Path(folder))
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
