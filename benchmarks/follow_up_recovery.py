#!/usr/bin/env python3
"""Measures `cwsearch follow-up`: how many signals it recovers, whether its errors hold, and its time for noise.

It searches the noise SFTs, then the same with signals of one amplitude and random orientation. Sky positions are drawn
from the box around --skyRegion. docs/user/follow-up.md has a command.
"""

import argparse
import re
import resource
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Table = dict[str, NDArray[np.float64]]
PARAMETERS = ("freq", "alpha", "delta", "f1dot", "f2dot")
TOPLIST = 10000
YEAR = 31558150.0
MARCH_EQUINOX = 1174040958.0  # Of 2017, as a GPS time


def run(*command: object) -> float:
    """Gives the CPU seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if done.returncode != 0:
        raise SystemExit(done.stderr)
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def parts(path: Path) -> tuple[list[str], list[str]]:
    """The comments above a result's rows, and the rows."""
    lines = path.read_text().splitlines()
    return [line for line in lines if line.startswith("%%")], [line for line in lines if not line.startswith("%")]


def read(path: Path) -> Table:
    header, rows = parts(path)
    names = header[-1].split()[1:]
    return dict(zip(names, np.array([row.split() for row in rows], float).reshape(-1, len(names)).T, strict=True))


def fact(path: Path, pattern: str) -> str:
    found = re.search(pattern, "\n".join(parts(path)[0]))
    return found[1] if found else "0"


def thinned(path: Path, rows: NDArray[np.int64]) -> Path:
    header, all_rows = parts(path)
    copy = path.with_suffix(".thinned")
    copy.write_text("\n".join([*header, *(all_rows[row] for row in rows), "%DONE\n"]))
    return copy


def draw(result: Path, count: int, random: np.random.Generator) -> Table:
    """Signals in the ranges of a search, each in its own part of the band."""

    def within(name: str, shares: NDArray[np.float64]) -> NDArray[np.float64]:
        return float(fact(result, f"--{name}=(.*)'")) + shares * float(fact(result, f"--{name}Band=(.*)'"))

    corners = np.array(re.findall(r"\(([^,]+),([^)]+)\)", fact(result, "--skyRegion=(.*)'")), float)
    alpha, delta = random.uniform(corners.min(0), corners.max(0), (count, 2)).T
    freq = within("Freq", (np.arange(count) + random.uniform(0.25, 0.75, count)) / count)
    spin_downs = {name: within(name, random.random(count)) for name in ("f1dot", "f2dot")}
    return {"freq": freq, "alpha": alpha, "delta": delta, **spin_downs}


def tracks(points: Table, times: NDArray[np.float64], reference: float) -> NDArray[np.float64]:
    """Frequencies at an Earth that moves on a circle, by point and time."""
    alpha, delta, tilt = points["alpha"], points["delta"], 0.40909
    x = np.cos(delta) * np.cos(alpha)
    y = np.cos(delta) * np.sin(alpha) * np.cos(tilt) + np.sin(delta) * np.sin(tilt)
    angle, since = 2 * np.pi * (times - MARCH_EQUINOX) / YEAR, times - reference
    doppler = 1 + 0.9935e-4 * (np.outer(x, np.sin(angle)) - np.outer(y, np.cos(angle)))
    spin = points["freq"][:, None] + np.outer(points["f1dot"], since) + np.outer(points["f2dot"], since**2 / 2)
    return np.asarray(spin * doppler)


def mismatches(result: Path, signals: Table, segment_seconds: float) -> NDArray[np.float64]:
    """By signal and row, from how far apart their frequencies lie in the search's segments."""
    start, end, reference = (float(fact(result, f"{name} time: (.*)")) for name in ("start", "end", "reference"))
    times = np.linspace(start, end, 24)
    rows = tracks(read(result), times, reference)
    own = tracks(signals, times, reference)
    rows, own = rows - own.mean(), own - own.mean()
    offsets = np.sum(own**2, axis=1)[:, None] + np.sum(rows**2, axis=1) - 2 * own @ rows.T
    return np.asarray(offsets / len(times) * (np.pi * segment_seconds) ** 2 / 3)


def inject(options: argparse.Namespace, noise: Path, seed: int) -> tuple[Path, Table]:
    """Gives the toplist of a search with signals, and those with the coherent 2F at their parameters."""
    folder = noise.parent / f"signals{seed}"
    toplist, truth, reference = folder / "toplist.dat", folder / "truth.dat", fact(noise, "reference time: (.*)")
    random = np.random.default_rng(seed)
    signals = draw(noise, options.per_search, random)
    rows = np.array([signals[name] for name in PARAMETERS]).T.tolist()
    if not truth.exists():
        folder.mkdir(exist_ok=True)
        (folder / "signals.cfg").write_text(
            "".join(
                f"[TS{index}]\nrefTime={reference}\nh0={options.h0}\ncosi={random.uniform(-1, 1)}\n"
                f"psi={random.uniform(-0.785, 0.785)}\nphi0={random.uniform(0, 6.28)}\n"
                f"Freq={freq}\nAlpha={alpha}\nDelta={delta}\nf1dot={f1dot}\nf2dot={f2dot}\n"
                for index, (freq, alpha, delta, f1dot, f2dot) in enumerate(rows)
            )
        )
        np.savetxt(folder / "templates.txt", [[*row, 0] for row in rows])
        sources, sfts = f"--injectionSources={folder}/signals.cfg", f"{folder}/*.sft"
        run(options.program, "simulate", f"--noiseSFTs={options.sfts}", sources, f"--outSFTdir={folder}")
        # Each signal gets its share of the toplist, so that loud ones do not crowd out the weak.
        band = float(fact(noise, "--FreqBand=(.*)'")) / options.per_search
        shares = [f"--toplist-band={band}", f"--nCand1={TOPLIST // options.per_search}"]
        run(options.program, "search", *options.search, f"--DataFiles1={sfts}", *shares, "-o", toplist)
        listed = ["--gridType=6", f"--gridFile={folder}/templates.txt", f"--refTime={reference}", "--TwoFthreshold=0"]
        run(options.program, "coherent", f"--DataFiles={sfts}", *listed, f"--outputFstat={truth}")
    exact = read(truth)
    return toplist, {**signals, "2F": exact["2F"][np.argsort(exact["freq"])]}


def follow(options: argparse.Namespace, result: Path) -> tuple[Table, Table, float]:
    output = result.with_suffix(".signals")
    seconds = run(options.program, "follow-up", result, "-o", output, f"--threads={options.threads}", *options.extra)
    return read(output), read(Path(f"{output}.dropped")), seconds


def measure_noise(options: argparse.Namespace, noise: Path) -> None:
    rows = np.random.default_rng(0).permutation(len(parts(noise)[1]))[: options.noise]
    start_up = follow(options, thinned(noise, rows[:1]))[2]
    chosen, start = thinned(noise, rows), time.perf_counter()
    survivors, dropped, seconds = follow(options, chosen)
    rate = len(rows) / (time.perf_counter() - start)
    clusters = len(rows) - np.sum(dropped["reason"] == 1)
    print(f"noise: {len(survivors['2F'])} of {len(rows)} candidates survive, in {clusters} clusters")
    print(f"  {start_up:.2f} CPU s to start, and {1e3 * (seconds - start_up) / clusters:.1f} CPU ms a cluster")
    print(f"  {rate:.0f} candidates a second of wall time, with the start")


def measure_signals(options: argparse.Namespace, noise: Path) -> None:
    reached = refined = survived = false = 0
    covered: dict[str, list[bool]] = {name: [] for name in PARAMETERS}
    for seed in range(options.seed, options.seed + options.searches):
        toplist, signals = inject(options, noise, seed)
        apart = mismatches(toplist, signals, options.segment_seconds)
        rows = np.flatnonzero(apart.min(axis=0) < 2)
        survivors, dropped, _ = follow(options, thinned(toplist, rows))
        owner = apart[:, rows].argmin(axis=0)
        owner_of_survivor, owner_of_dropped = (owner[t["candidate"].astype(int) - 1] for t in (survivors, dropped))
        false += len(owner_of_survivor) - len(set(owner_of_survivor))
        for signal in np.flatnonzero(apart.min(axis=1) < 1):
            wanted = 0.98 * signals["2F"][signal]
            own = np.flatnonzero((owner_of_survivor == signal) & (survivors["2F"] >= wanted))
            weak = (owner_of_dropped == signal) & (dropped["segments"] == 1) & (dropped["2F"] >= wanted)
            reached, survived, refined = reached + 1, survived + (len(own) > 0), refined + (len(own) > 0 or weak.any())
            if len(own) == 0 and options.verbose:
                ends = zip(
                    *(dropped[name][owner_of_dropped == signal] for name in ("segments", "2F", "reason")), strict=True
                )
                print(f"  lost 2F={signals['2F'][signal]:.1f}:", sorted(np.round(list(ends), 1).tolist())[:2])
            for name in PARAMETERS:
                if len(own) > 0 and (error := survivors[f"d{name}"][own[0]]) > 0:
                    covered[name].append(abs(survivors[name][own[0]] - signals[name][signal]) < 1.645 * error)
    print(f"signals: {reached} of {options.searches * options.per_search} reach the toplist")
    print(f"  {refined} end with 0.98 of their 2F, {survived} of those survive, and {false} survive twice")
    shares = [f"{name} {np.mean(held):.0%}" for name, held in covered.items() if held]
    print("  90% intervals that hold the truth:", ", ".join(shares))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", default="cwsearch")
    parser.add_argument("--sfts", required=True, help="the pattern of the noise SFTs")
    parser.add_argument("--segment-seconds", type=float, required=True, help="the length of the search's segments")
    parser.add_argument("--h0", type=float, required=True)
    parser.add_argument("--searches", type=int, default=2)
    parser.add_argument("--seed", type=int, default=1, help="of the first search's signals")
    parser.add_argument("--per-search", type=int, default=150, help="signals")
    parser.add_argument("--noise", type=int, default=10000, help="noise candidates to follow")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--extra", action="append", default=[], help="an option for follow-up")
    parser.add_argument("--keep", type=Path, help="a folder in which the searches are kept for the next run")
    parser.add_argument("--verbose", action="store_true", help="list the signals that are lost")
    parser.add_argument("search", nargs="+", help="after --, the search's options but for its SFTs, toplist and output")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        noise = (options.keep or Path(scratch)) / "noise.dat"
        noise.parent.mkdir(exist_ok=True)
        if not noise.exists():
            own = [f"--DataFiles1={options.sfts}", f"--nCand1={TOPLIST}"]
            run(options.program, "search", *options.search, *own, "-o", noise)
        if options.searches > 0:
            measure_signals(options, noise)
        if options.noise > 0:
            measure_noise(options, noise)


if __name__ == "__main__":
    main()
