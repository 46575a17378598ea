#!/usr/bin/env python3
"""Checks upper limits against whole searches of data that lalpulsar_Makefakedata_v5 wrote.

For a band of clean noise and one with lines, it draws fresh signals at the 90% limit. It counts those that the whole
search finds, and how often the short cut of `upper-limits` gives the same verdict.
LALPulsar's programs must be on PATH.
"""

import argparse
import math
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

START = 1238166018
DATA = [f"--startTime={START}", "--duration=432000", "--fmin=99.85", "--Band=0.3", "--sqrtSX=1e-23", "--outSFTdir=."]
SEARCH = [
    *("--tStack=86400", "--skyRegion=(6.1237704,1.0264578)", "--Freq=100", "--FreqBand=0.01", "--f1dot=-2e-9"),
    *("--f1dotBand=2e-9", "--mean-mismatch=0.25", "--nCand1=1000", "--backend=cpu", "--threads=1"),
]
# A source at the pole of the ecliptic has nearly no Doppler shift, so in one detector it is a line.
LINES = ",".join(
    f"{{Alpha=4.7124;Delta=1.1617;Freq={freq};refTime={START};h0=4e-24;cosi=1}}" for freq in (100.002, 100.0055)
)
SOURCE_NAMES = {"refTime": "refTime", "freq": "Freq", "alpha": "Alpha", "delta": "Delta"} | {
    name: name for name in ("f1dot", "f2dot", "cosi", "psi", "phi0")
}


def run(folder: Path, *command: str | Path) -> None:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if done.returncode != 0:
        sys.exit(f"{command[0]} failed:\n{done.stderr}")


def rows_of(path: Path) -> list[dict[str, str]]:
    lines = path.read_text().splitlines()
    names = lines[lines.index("%% columns:") + 1].split()[1:]
    return [dict(zip(names, line.split(), strict=True)) for line in lines if not line.startswith("%")]


def loudest_with(program: Path, folder: Path, signal: dict[str, str], h0: float) -> float:
    """The whole search's greatest mean 2F within 0.5 mHz of the signal, once that is in the SFTs."""
    shutil.rmtree(folder / "added", ignore_errors=True)
    (folder / "added").mkdir()
    source = "{" + ";".join(f"{name}={signal[column]}" for column, name in SOURCE_NAMES.items()) + f";h0={h0}}}"
    adding = ["--noiseSFTs=*.sft", "--SFTWindowType=rectangular", "--outSFTdir=added", f"--injectionSources={source}"]
    run(folder, "lalpulsar_Makefakedata_v5", *adding)
    run(folder, program, "search", *SEARCH, "--DataFiles1=added/*.sft", "-o", "added/result")
    # Elsewhere the signal nudges the band's loudest candidate, which would then beat itself half of the time.
    near = [row for row in rows_of(folder / "added/result") if abs(float(row["freq"]) - float(signal["freq"])) < 5e-4]
    return max((float(row["<2F>"]) for row in near), default=0)


def check(program: Path, folder: Path, with_lines: bool, count: int) -> bool:
    lines = [f"--injectionSources={LINES}"] if with_lines else []
    run(folder, program, "simulate", *DATA, "--IFOs=H1", "--randSeed=1", *lines)
    run(folder, program, "simulate", *DATA, "--IFOs=L1", "--randSeed=2")
    run(folder, program, "search", *SEARCH, "--DataFiles1=*.sft", "-o", "result")
    run(folder, program, "upper-limits", "result", "--precision=0.01", "-o", "limit")
    run(folder, program, "upper-limits", "result", "--seed=2", "-o", "other", "--injections=signals")
    limit = {name: float(value) for name, value in rows_of(folder / "limit")[0].items()}
    signals = rows_of(folder / "signals")[:count]
    verdicts = [loudest_with(program, folder, signal, limit["h0"]) > limit["threshold"] for signal in signals]
    alike = sum(found == (float(signal["h0"]) < limit["h0"]) for found, signal in zip(verdicts, signals, strict=True))
    print(
        f"{'Lines' if with_lines else 'Clean'}: h0 = {limit['h0']:.4g} above 2F = {limit['threshold']:.1f}, "
        f"predicted {limit['predicted_h0']:.4g}. Of {len(signals)} signals, {sum(verdicts)} were found, "
        f"and {alike} had the short cut's verdict.",
        flush=True,
    )
    return alike >= 0.97 * len(signals) and abs(sum(verdicts) - 0.9 * len(signals)) < 3 * math.sqrt(0.09 * len(signals))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True)
    parser.add_argument("--signals", type=int, default=100)
    options = parser.parse_args()
    passed = []
    for with_lines in (False, True):
        with tempfile.TemporaryDirectory() as folder:
            passed.append(check(options.program.resolve(), Path(folder), with_lines, options.signals))
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
