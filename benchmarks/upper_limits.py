#!/usr/bin/env python3
"""Check upper limits against whole searches of data that lalpulsar_Makefakedata_v5 wrote.

In each case it draws fresh signals at the 90% limit. It counts those that the whole search finds, and how often the
short cut of `upper-limits` gives the same verdict. LALPulsar's programs must be on PATH.
"""

import argparse
import math
import shutil
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

from programs import Options, rows_of, run, run_search

START = 1238166018
DATA = {"startTime": START, "duration": 432000, "fmin": 99.85, "Band": 0.3, "sqrtSX": 1e-23, "outSFTdir": "."}
SEARCH = {"tStack": 86400, "skyRegion": "(6.1237704,1.0264578)", "Freq": 100, "FreqBand": 0.01, "nCand1": 1000}
SPIN_DOWN = {"f1dot": -2e-9, "f1dotBand": 2e-9}
ORBIT = {"orbitasini": 0.5, "orbitasiniBand": 0.02, "orbitPeriod": 4e5, "orbitTp": START, "orbitTpBand": 3000}
# A source at the pole of the ecliptic has nearly no Doppler shift, so in one detector it is a line.
LINES = ",".join(
    f"{{Alpha=4.7124;Delta=1.1617;Freq={freq};refTime={START};h0=4e-24;cosi=1}}" for freq in (100.002, 100.0055)
)
SOURCE_NAMES = {"freq": "Freq", "alpha": "Alpha", "delta": "Delta"} | {
    name: name for name in ("refTime", "f1dot", "f2dot", "cosi", "psi", "phi0")
}
ORBIT_NAMES = {"asini": "orbitasini", "period": "orbitPeriod", "tp": "orbitTp", "argp": "orbitArgp", "ecc": "orbitEcc"}


@dataclass(frozen=True)
class Case:
    ranges: Options
    has_lines: bool = False


CASES = {
    "clean": Case({**SPIN_DOWN, "mean-mismatch": 0.25}),
    "lines": Case({**SPIN_DOWN, "mean-mismatch": 0.25}, has_lines=True),
    "sky": Case({**SPIN_DOWN, "mean-mismatch": 0.25, "skyRegion": "(2,0.4),(2.2,0.4),(2.2,0.6),(2,0.6)"}),
    "orbits": Case({**ORBIT, "mean-mismatch": 0.25}),
    "grid": Case({**SPIN_DOWN, "dFreq": 5e-6, "df1dot": 2e-10, "gammaRefine": 5, "refTime": START + 216000}),
}


def loudest_with(program: Path, search: Options, folder: Path, signal: dict[str, float], h0: float) -> float:
    """The whole search's greatest mean 2F within 0.5 mHz of the signal, once that is in the SFTs."""
    shutil.rmtree(folder / "added", ignore_errors=True)
    (folder / "added").mkdir()
    names = SOURCE_NAMES | (ORBIT_NAMES if signal["asini"] else {})
    source = "{" + ";".join(f"{name}={signal[column]}" for column, name in names.items()) + f";h0={h0}}}"
    adding = {"noiseSFTs": "*.sft", "SFTWindowType": "rectangular", "outSFTdir": "added", "injectionSources": source}
    run(["lalpulsar_Makefakedata_v5"], adding, folder)
    run_search(program, "search", {**search, "DataFiles1": "added/*.sft"}, folder, "cpu")
    # Elsewhere the signal nudges the band's loudest candidate, which would then beat itself half of the time.
    near = (row for row in rows_of(folder / "ours") if abs(row["freq"] - signal["freq"]) < 5e-4)
    return max((row["<2F>"] for row in near), default=0)


def check(name: str, program: Path, count: int, folder: Path) -> bool:
    case = CASES[name]
    lines = {"injectionSources": LINES} if case.has_lines else {}
    run([str(program), "simulate"], {**DATA, "IFOs": "H1", "randSeed": 1, **lines}, folder)
    run([str(program), "simulate"], {**DATA, "IFOs": "L1", "randSeed": 2}, folder)
    search = {**SEARCH, **case.ranges}
    run_search(program, "search", {**search, "DataFiles1": "*.sft"}, folder, "cpu")
    limits = [str(program), "upper-limits", "ours", "--threads=1"]
    run(limits, {"precision": 0.01, "output": "limit"}, folder)
    run(limits, {"seed": 2, "output": "other", "injections": "signals"}, folder)
    (limit,) = rows_of(folder / "limit")
    signals = rows_of(folder / "signals")[:count]
    verdicts = [loudest_with(program, search, folder, signal, limit["h0"]) > limit["threshold"] for signal in signals]
    alike = sum(found == (signal["h0"] < limit["h0"]) for found, signal in zip(verdicts, signals, strict=True))
    print(f"| {name} | {limit['depth']:.1f} | {len(signals)} | {sum(verdicts)} | {alike} |", flush=True)
    return alike >= 0.97 * len(signals) and abs(sum(verdicts) - 0.9 * len(signals)) < 3 * math.sqrt(0.09 * len(signals))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"of: {'; '.join(CASES)}")
    parser.add_argument("--program", type=Path, default=Path("build/release/cwsearch"))
    parser.add_argument("--signals", type=int, default=100)
    arguments = parser.parse_args()
    print("| Case | Depth | Signals | Found | With the short cut's verdict |")
    failures = 0
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder:
            failures += not check(name, arguments.program.resolve(), arguments.signals, Path(folder))
    sys.exit(failures > 0)


if __name__ == "__main__":
    main()
