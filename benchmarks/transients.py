#!/usr/bin/env python3
"""Times transient statistics on one core beside ComputeFstatistic_v2, which must be on PATH, and compares them."""

import argparse
import tempfile
from pathlib import Path

from programs import PEER, Options, content_lines, one_core, run

DAY = 86400
DATA: Options = {
    "IFOs": "H1,L1",
    "sqrtSX": "1e-23,1e-23",
    "startTime": 1300000000,
    "duration": 30 * DAY,
    "fmin": 99.8,
    "Band": 0.4,
    "randSeed": 1,
    "outSFTdir": ".",
}
SEARCH: Options = {"DataFiles": "*.sft", "Alpha": 1, "Delta": 0.5, "Freq": 100, "assumeSqrtSX": "1e-23,1e-23"}
# The window, the band of starts [days], the band of tau [days], and the number of templates.
CASES = [("rect", 28, 28, 100), ("rect", 28, 5, 500), ("exp", 28, 1, 100), ("exp", 28, 5, 8)]


def measure(program: list[str], options: Options, folder: Path, repeats: int) -> tuple[float, list[list[float]]]:
    """The least CPU time, and the rows."""
    seconds = min(run(program, {**options, "outputTransientStats": "out"}, folder).cpu for _ in range(repeats))
    return seconds, [[float(word) for word in line.split()] for line in content_lines(folder / "out")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help="the cwsearch executable")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    program = str(arguments.program.resolve())
    print("| Window | Starts x durations | Templates | LALPulsar [s] | cwsearch [s] | Ratio | 2F differs by | ln B |")
    print("|---|---|---|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as name, one_core():
        folder = Path(name)
        run([program, "simulate"], DATA, folder)
        programs = [PEER["coherent"]], [program, "coherent", "--backend=cpu", "--threads=1"]
        # LALPulsar takes a second or more to start, which would flatter cwsearch.
        their_start, our_start = (measure(each, SEARCH, folder, arguments.repeats)[0] for each in programs)
        for window, start_days, tau_days, templates in CASES:
            options = {
                **SEARCH,
                "dFreq": 1e-6,
                "FreqBand": (templates - 0.5) * 1e-6,
                "transient-t0Offset": 0,
                "transient-WindowType": window,
                "transient-t0Band": start_days * DAY,
                "transient-tau": DAY // 4,
                "transient-tauBand": tau_days * DAY,
            }
            theirs, wanted = measure(programs[0], options, folder, arguments.repeats)
            ours, got = measure(programs[1], options, folder, arguments.repeats)
            theirs, ours = theirs - their_start, ours - our_start
            two_f, bayes = (
                (sum((one[column] - other[column]) ** 2 for one, other in zip(got, wanted, strict=True)) / len(got))
                ** 0.5
                for column in (8, 9)
            )
            print(
                f"| {window} | {48 * start_days + 1} x {48 * tau_days + 1} | {len(got)} | {theirs:.2f} | {ours:.3f} "
                f"| {theirs / ours:.0f} | {two_f:.2f} | {bayes:.2f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
