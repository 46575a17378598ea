#!/usr/bin/env python3
"""Hold the depths that `sensitivity` predicts against those of `upper-limits`, in Gaussian noise.

The set-ups are those of mismatch.py. Each is predicted for its search's loudest candidate, which must agree within 5%,
and for the expected loudest one. The second also scatters as that candidate does.
"""

import argparse
import random
import sys
import tempfile
from pathlib import Path

from mismatch import DAY, SET_UPS, data_options, range_options, write_times
from programs import rows_of, run, run_search


def measure(name: str, program: Path, folder: Path) -> bool:
    set_up = SET_UPS[name]
    reference_time = write_times(set_up, folder, random.Random(name)) + set_up.reference_days * DAY
    run([str(program), "simulate"], data_options(set_up) | {"sqrtSX": 1e-23, "randSeed": 1}, folder)
    search = {"DataFiles1": "*.sft", "segmentList": "segments.txt", "refTime": reference_time}
    search |= {"mean-mismatch": set_up.mismatch, **range_options(set_up)}
    run_search(program, "search", search, folder, "cpu")
    loudest = max(row["<2F>"] for row in rows_of(folder / "ours"))
    # This predicts for the result's own bank. With --threshold, `sensitivity` would lay that of another search.
    asked = {"threshold": loudest, "threads": 1, "precision": 0.01, "output": "limit"}
    run([str(program), "upper-limits", "ours"], asked, folder)
    run([str(program), "sensitivity"], search | {"threads": 1, "output": "expected"}, folder)
    (limit,), (expected,) = rows_of(folder / "limit"), rows_of(folder / "expected")
    error, by_expected = limit["h0"] / limit["predicted_h0"] - 1, limit["h0"] / expected["h0"] - 1
    print(f"| {name} | {loudest:.2f} | {limit['depth']:.2f} | {error:+.1%} | {by_expected:+.1%} |", flush=True)
    return abs(error) <= 0.05


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("set_ups", nargs="*", default=list(SET_UPS), help=f"of: {'; '.join(SET_UPS)}")
    parser.add_argument("--program", type=Path, default=Path("build/release/cwsearch"))
    arguments = parser.parse_args()
    print("| Set-up | Loudest 2F | Depth by injections | Predicted for it | For the expected loudest |")
    failures = 0
    for name in arguments.set_ups:
        with tempfile.TemporaryDirectory() as folder:
            failures += not measure(name, arguments.program.resolve(), Path(folder))
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
