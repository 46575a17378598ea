#!/usr/bin/env python3
"""Time an injection of `upper-limits` beside one of LALPulsar's Weave, on one core and 120 days of H1 and L1.

Weave adds one signal to the SFTs, and searches the templates around it. Our time is that of the whole process, divided
by its injections. LALPulsar's programs must be on PATH.
"""

import argparse
import random
import statistics
import tempfile
from pathlib import Path

from mismatch import DAY, START, SetUp, draw, range_options
from programs import one_core, rows_of, run, run_search

SPIN_DOWN = {"f1dot": (-1e-10, 1e-10)}
CASES = {
    "directed": SetUp(0.25, 12, 10, 10, 200, {**SPIN_DOWN, "f2dot": (0, 2e-17)}, (2.32, -0.81, 0, 0), signals=2),
    "patch": SetUp(0.25, 60, 2, 2, 100, SPIN_DOWN, (1.99, -0.31, 0.02, 0.02), signals=2),
}
# Weave searches this share of each range, and so many hertz.
WEAVE_SHARE, WEAVE_BAND = 0.02, 2e-5


def compare(set_up: SetUp, program: Path, folder: Path) -> str:
    length, middle = int(set_up.days * DAY), START + int(set_up.segments * set_up.days * DAY / 2)
    starts = range(START, START + set_up.segments * length, length)
    (folder / "segments.txt").write_text("".join(f"{start} {start + length}\n" for start in starts))
    data = {"IFOs": "H1,L1", "sqrtSX": 1e-23, "startTime": START, "duration": set_up.segments * length, "randSeed": 1}
    run([str(program), "simulate"], data | {"fmin": set_up.frequency - 0.12, "Band": 0.24, "outSFTdir": "."}, folder)

    search = {"DataFiles1": "*.sft", "segmentList": "segments.txt", "refTime": middle, "mean-mismatch": set_up.mismatch}
    run_search(program, "search", search | range_options(set_up), folder, "cpu")
    seconds = run([str(program), "upper-limits", "ours"], {"threads": 1, "output": "limit"}, folder).cpu
    (limit,) = rows_of(folder / "limit")
    ours = seconds / limit["injections"]

    tables = {"segment-list": "segments.txt", "detectors": "H1,L1", "spindowns": len(set_up.ranges)}
    run(["lalpulsar_WeaveSetup"], tables | {"ref-time": middle, "output-file": "setup.fits"}, folder)
    widths = {name: WEAVE_SHARE * band for name, (_, band) in set_up.ranges.items()}
    widths |= {"Freq": WEAVE_BAND, "Alpha": WEAVE_SHARE * set_up.sky[2], "Delta": WEAVE_SHARE * set_up.sky[3]}
    weave = {"setup-file": "setup.fits", "sft-files": "*.sft", "output-file": "found.fits", "toplist-limit": 10}
    weave |= {"coh-max-mismatch": 0.2, "semi-max-mismatch": 0.7}
    rng, times = random.Random(1), []
    for _ in range(3):
        signal = draw(set_up, 0, False, rng)
        source = ";".join(f"{name}={signal[name]}" for name in widths) + f";refTime={middle};h0={limit['h0']};cosi=0.3"
        box = {name.lower(): f"{signal[name] - width / 2}/{width}" for name, width in widths.items()}
        times.append(run(["lalpulsar_Weave"], weave | box | {"injections": f"{{{source}}}"}, folder).cpu)
    theirs = statistics.median(times)
    depths = f"{limit['depth']:.1f} | {limit['sqrtS'] / limit['predicted_h0']:.1f}"
    return f"{theirs:.2f} s | {1000 * ours:.1f} ms | {theirs / ours:.0f} | {limit['injections']:.0f} | {depths} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"of: {'; '.join(CASES)}")
    parser.add_argument("--program", type=Path, default=Path("build/release/cwsearch"))
    arguments = parser.parse_args()
    print("| Case | Weave | cwsearch | Ratio | Injections | Depth | Predicted |")
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder, one_core():
            print(f"| {name} | {compare(CASES[name], arguments.program.resolve(), Path(folder))}", flush=True)


if __name__ == "__main__":
    main()
