#!/usr/bin/env python3
"""Search seeded injections near threshold with cwsearch and HierarchSearchGCT, and count detections.

LALPulsar's programs must be on PATH. docs/user/sensitivity.md gives the method.
"""

import argparse
import gzip
import math
import random
import statistics
import tempfile
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from programs import content_lines, run

START = 1_238_166_018
SEGMENTS = 5
SEGMENT_SECONDS = 43_200
SPAN = SEGMENTS * SEGMENT_SECONDS
SQRT_S = 1e-23
H0 = 3.2e-25
FREQUENCY_STEP, FREQUENCIES = 1e-5, 200
F1DOT_STEP, F1DOT_CELLS, REFINEMENT = 5e-10, 3, 9
FALSE_ALARM = 0.01


def shorten_ephemeris(table: Path, short: Path) -> Path:
    """Keep the entries near the data, since LALPulsar takes longer to read the table than to search."""
    with gzip.open(table, "rt") as file:
        head, *entries = (line for line in file if not line.startswith("#"))
    margin = 400_000
    kept = [line for line in entries if START - margin < float(line.split(None, 1)[0]) < START + SPAN + margin]
    short.write_text(f"{float(kept[0].split()[0]):.0f} {head.split()[1]} {len(kept)}\n" + "".join(kept))
    return short


def threshold() -> float:
    """The mean 2F that noise exceeds in a search with the false-alarm probability, or less."""
    templates = FREQUENCIES * F1DOT_CELLS * REFINEMENT
    half_sum = 2.0 * SEGMENTS
    while (
        templates * math.exp(-half_sum) * sum(half_sum**k / math.factorial(k) for k in range(2 * SEGMENTS))
        > FALSE_ALARM
    ):
        half_sum += 0.001
    return 2 * half_sum / SEGMENTS


def loudest(path: Path) -> float:
    return max(float(line.split()[6]) for line in content_lines(path))


def trial(seed: int, cwsearch: list[str], ephemeris: Mapping[str, Path]) -> tuple[float, float]:
    """The loudest mean 2F of cwsearch and of HierarchSearchGCT in one injection's data."""
    draw = random.Random(seed)
    lowest = round(draw.uniform(50, 500), 2)
    band = (FREQUENCIES - 0.5) * FREQUENCY_STEP
    f1dot_band = (F1DOT_CELLS - 1.01) * F1DOT_STEP
    source = {
        "Alpha": draw.uniform(0, 2 * math.pi),
        "Delta": math.asin(draw.uniform(-1, 1)),
        "Freq": lowest + draw.uniform(0.1, 0.9) * band,
        "f1dot": -draw.uniform(0, f1dot_band),
        "refTime": START + SPAN // 2,
        "h0": H0,
        "cosi": draw.uniform(-1, 1),
        "psi": draw.uniform(-math.pi / 4, math.pi / 4),
        "phi0": draw.uniform(0, 2 * math.pi),
    }
    data = {
        "IFOs": "H1,L1",
        "sqrtSX": f"{SQRT_S},{SQRT_S}",
        "startTime": START,
        "duration": SPAN,
        "fmin": round(lowest - 0.25, 2),
        "Band": 0.5,
        "randSeed": seed,
        "outSFTdir": ".",
        "injectionSources": "{" + ";".join(f"{name}={value}" for name, value in source.items()) + "}",
    }
    search = {
        "DataFiles1": "*.sft",
        "tStack": SEGMENT_SECONDS,
        "nStacksMax": SEGMENTS,
        "gridType1": 3,
        "skyGridFile": "sky.txt",
        "refTime": source["refTime"],
        "Freq": lowest,
        "FreqBand": band,
        "dFreq": FREQUENCY_STEP,
        "f1dot": -f1dot_band,
        "f1dotBand": f1dot_band,
        "df1dot": F1DOT_STEP,
        "gammaRefine": REFINEMENT,
        "FstatMethod": "ResampBest",
        "nCand1": 1,
    }
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "sky.txt").write_text(f"{source['Alpha']} {source['Delta']}\n")
        run(["lalpulsar_Makefakedata_v5"], {**data, **ephemeris}, folder)
        run([*cwsearch, "--fnameout=ours"], search, folder)
        run(["lalpulsar_HierarchSearchGCT", "--fnameout=theirs"], {**search, **ephemeris}, folder)
        return loudest(folder / "ours"), loudest(folder / "theirs")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help="the cwsearch executable")
    parser.add_argument("--tables", type=Path, required=True, help="the folder of LALPulsar's ephemeris tables")
    parser.add_argument("--injections", type=int, default=200)
    parser.add_argument("--backend", default="cpu")
    parser.add_argument("--jobs", type=int, default=2)
    arguments = parser.parse_args()
    cwsearch = [str(arguments.program.resolve()), "search", f"--backend={arguments.backend}", "--threads=1"]

    with tempfile.TemporaryDirectory() as name, ThreadPoolExecutor(arguments.jobs) as pool:
        ephemeris = {
            f"ephem{body}": shorten_ephemeris(arguments.tables / f"{body.lower()}00-40-DE405.dat.gz", Path(name, body))
            for body in ("Earth", "Sun")
        }
        pairs = list(pool.map(lambda seed: trial(seed, cwsearch, ephemeris), range(1, arguments.injections + 1)))

    least = threshold()
    found = [(ours > least, theirs > least) for ours, theirs in pairs]
    both, only_ours, only_theirs = (found.count(kind) for kind in ((True, True), (True, False), (False, True)))
    error = math.sqrt(only_ours + only_theirs)
    ratios = [ours / theirs for ours, theirs in pairs]
    print(f"{len(pairs)} injections, detected above a mean 2F of {least:.2f}")
    print(f"cwsearch {both + only_ours}, HierarchSearchGCT {both + only_theirs}, both {both}")
    print(f"difference {only_ours - only_theirs:+d} +- {error:.1f}")
    print(
        f"ratio of loudest mean 2F {statistics.mean(ratios):.4f} +- {statistics.stdev(ratios) / len(ratios) ** 0.5:.4f}"
    )
    return 0 if only_theirs - only_ours <= 2 * error else 1


if __name__ == "__main__":
    raise SystemExit(main())
