#!/usr/bin/env python3
"""Times `cwsearch follow-up` and PyFstat's MCMCFollowUpSearch on the same candidates of a search over the sky.

It takes a folder of signals that follow_up_recovery.py has kept, and the best candidate of each of a few signals.
PyFstat gets each effort in turn, until it recovers as many. Run it with a Python that has PyFstat.
"""

import argparse
import logging
import tempfile
import time
from pathlib import Path

import numpy as np
import pyfstat
from follow_up_recovery import PARAMETERS, Table, fact, mismatches, read, run, thinned, tracks
from programs import one_core

NAMES = {"freq": "F0", "f1dot": "F1", "alpha": "Alpha", "delta": "Delta"}


def gaussian_priors(point: Table, toplist: Path, segment_seconds: float) -> dict[str, object]:
    """Each deviation makes a mismatch of 0.1 in the search's segments, with the other parameters free."""
    start, end, reference = (float(fact(toplist, f"{name} time: (.*)")) for name in ("start", "end", "reference"))
    times = np.linspace(start, end, 24)
    steps = {"freq": 1e-6, "f1dot": 1e-13, "alpha": 1e-4, "delta": 1e-4}
    moved = [tracks({**point, name: point[name] + step}, times, reference) for name, step in steps.items()]
    slopes = (np.concatenate(moved) - tracks(point, times, reference)) * np.pi * segment_seconds
    deviations = np.sqrt(0.1 * np.diag(np.linalg.inv(slopes @ slopes.T / len(times) / 3)))
    return {
        NAMES[name]: {"type": "norm", "loc": point[name][0], "scale": deviation * step}
        for (name, step), deviation in zip(steps.items(), deviations, strict=True)
    }


def sample(options: argparse.Namespace, point: Table, effort: str) -> float:
    """Gives the greatest coherent 2F that PyFstat meets."""
    toplist = options.signals / "toplist.dat"
    temperatures, walkers, steps = (int(word) for word in effort.split("x"))
    with tempfile.TemporaryDirectory() as folder:
        search = pyfstat.MCMCFollowUpSearch(
            gaussian_priors(point, toplist, options.segment_seconds) | {"F2": 0},
            float(fact(toplist, "reference time: (.*)")),
            "candidate",
            outdir=folder,
            sftfilepattern=f"{options.signals}/*.sft",
            ntemps=temperatures,
            nwalkers=walkers,
            log10beta_min=-0.5,
        )
        stages = [((steps, 0), int(segments), False) for segments in options.stages.split(",")]
        quiet = ("save_pickle", "export_samples", "save_loudest", "plot_walkers", "log_table", "gen_tex_table")
        search.run(run_setup=[*stages, ((1, steps), 1, False)], **dict.fromkeys(quiet, False))
        return float(search.get_max_twoF()[1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("signals", type=Path, help="as KEEP/signals1")
    parser.add_argument("--program", default="cwsearch")
    parser.add_argument("--segment-seconds", type=float, required=True, help="the length of the search's segments")
    parser.add_argument("--stages", required=True, help="PyFstat's counts of segments before the last, as 175,15,4")
    parser.add_argument(
        "--efforts", default="1x16x25,1x32x50,2x32x100,3x100x250", help="temperatures x walkers x steps"
    )
    parser.add_argument("--candidates", type=int, default=4)
    options = parser.parse_args()
    logging.getLogger("pyfstat").setLevel(logging.ERROR)
    np.random.seed(1)

    toplist, truth = options.signals / "toplist.dat", read(options.signals / "truth.dat")
    apart = mismatches(toplist, truth, options.segment_seconds)
    chosen = np.random.default_rng(1).permutation(np.flatnonzero(apart.min(axis=1) < 1))[: options.candidates]
    rows = read(toplist)
    best = np.where(apart[chosen] < 1, rows["<2F>"], 0).argmax(axis=1)
    wanted = 0.98 * truth["2F"][chosen]
    print("2F at the true parameters:", truth["2F"][chosen].round(1))
    with one_core(), tempfile.TemporaryDirectory() as folder:
        output = Path(folder) / "signals"
        ours = run(options.program, "follow-up", thinned(toplist, best), "-o", output, "--backend=cpu") / len(best)
        survivors = read(output)
        recovered = np.sum(survivors["2F"] >= wanted[survivors["candidate"].astype(int) - 1])
        print(f"cwsearch: {recovered} of {len(best)} recovered, {ours:.2f} CPU s each, with its start", flush=True)
        for effort in options.efforts.split(","):
            start = time.process_time()
            found = np.array(
                [sample(options, {name: rows[name][[row]] for name in PARAMETERS}, effort) for row in best]
            )
            seconds, theirs = (time.process_time() - start) / len(best), np.sum(found >= wanted)
            print(f"PyFstat {effort}: {theirs} recovered {found.round(1)}, {seconds:.1f} CPU s each", flush=True)
            if theirs >= recovered:
                break


if __name__ == "__main__":
    main()
