#!/usr/bin/env python3
"""Time searches by ranges beside LALPulsar's Weave, on one core and at the same measured mismatch.

Weave searches noise-free signals first, and cwsearch is asked for the mean mismatch that Weave reached. Both then
search noise, which is timed. With --weak, both also search weak signals. It needs LALPulsar and astropy.
"""

import argparse
import math
import random
import statistics
import tempfile
from dataclasses import dataclass
from pathlib import Path

from astropy.io import fits
from mismatch import SetUp, Signal, draw, loudest_near, range_options, write_signals, write_times
from programs import Options, content_lines, one_core, run

NOISE = 1e-23
LONG_TOPLIST = 200_000


@dataclass(frozen=True)
class Case:
    set_up: SetUp
    weave_mismatches: tuple[float, float]  # Its greatest, coherent and semi-coherent


CASES = {
    "directed": Case(
        SetUp(
            0,
            17,
            10,
            13.67,
            200,
            {"f1dot": (-2e-10, 1.23e-10), "f2dot": (0, 2.28e-17)},
            (2.32, -0.81, 0, 0),
            8.5e-4,
            60,
        ),
        (0.2, 0.7),
    ),
    "patch": Case(SetUp(0, 30, 2, 12, 100, {"f1dot": (-1e-9, 1e-9)}, (1.99, -0.31, 0.02, 0.02), 8.5e-4, 60), (0.05, 1)),
    "few segments": Case(
        SetUp(0, 4, 5, 5, 900, {"f1dot": (-4e-10, 4e-10), "f2dot": (0, 2e-16)}, (0.5, 1.0, 0, 0), 1e-3, 100), (0.2, 0.7)
    ),
    "many segments": Case(SetUp(0, 100, 1, 1.5, 40, {"f1dot": (-1e-9, 1e-9)}, (4, 0.2, 0, 0), 4e-3, 100), (0.2, 0.7)),
    "small patch": Case(
        SetUp(0, 12, 1.5, 8, 300, {"f1dot": (-1e-10, 1e-10)}, (5, 0.6, 0.003, 0.003), 1.5e-3, 100), (0.1, 0.9)
    ),
}


class Bench:
    """One case, in a folder."""

    def __init__(self, name: str, program: Path, folder: Path) -> None:
        self.case, self.program, self.folder, self.rng = CASES[name], str(program), folder, random.Random(name)
        self.set_up = self.case.set_up
        self.reference_time = write_times(self.set_up, folder, self.rng)
        self.signals: list[Signal] = [draw(self.set_up, place, False, self.rng) for place in range(self.set_up.signals)]
        write_signals(self.signals, self.reference_time, folder, self.rng)
        tables = {"segment-list": "segments.txt", "detectors": "H1,L1", "spindowns": len(self.set_up.ranges)}
        run(["lalpulsar_WeaveSetup"], tables | {"ref-time": self.reference_time, "output-file": "setup.fits"}, folder)

    def simulate(self, options: Options) -> None:
        band = self.set_up.signals * self.set_up.spacing
        drift = abs(self.set_up.ranges["f1dot"][0]) * self.set_up.segments * self.set_up.every * 86_400
        margin = 0.15 + 2e-4 * self.set_up.frequency + drift
        data = {"IFOs": "H1,L1", "timestampsFiles": "times.txt,times.txt", "outSFTdir": ".", "randSeed": 1}
        run(
            [self.program, "simulate"],
            {**data, "fmin": self.set_up.frequency - margin, "Band": band + 2 * margin, **options},
            self.folder,
        )

    def ours(self, options: Options) -> float:
        common = {"DataFiles1": "*.sft", "segmentList": "segments.txt", "refTime": self.reference_time}
        return run(
            [self.program, "search"],
            {**common, "backend": "cpu", "threads": 1, "fnameout": "found.dat", **options},
            self.folder,
        ).cpu

    def weave(self, options: Options) -> float:
        alpha, delta, wide, high = self.set_up.sky
        ranges = {"alpha": (alpha, wide), "delta": (delta, high), **self.set_up.ranges}
        ranges["freq"] = (self.set_up.frequency, (self.set_up.signals - 1) * self.set_up.spacing)
        search: dict[str, object] = {name: f"{first}/{band}" for name, (first, band) in ranges.items()}
        search |= zip(("coh-max-mismatch", "semi-max-mismatch"), self.case.weave_mismatches, strict=True)
        search |= {"setup-file": "setup.fits", "sft-files": "*.sft", "output-file": "found.fits"}
        return run(["lalpulsar_Weave"], {**search, **options}, self.folder).cpu

    def our_loudest(self, share: float) -> list[float]:
        return loudest_near(self.signals, share * self.set_up.spacing, self.folder / "found.dat")

    def weave_loudest(self, share: float) -> list[float]:
        rows = fits.getdata(self.folder / "found.fits", "mean2F_toplist")
        near = (abs(rows["freq"] - signal["Freq"]) < share * self.set_up.spacing for signal in self.signals)
        return [float(rows["mean2F"][chosen].max(initial=0)) for chosen in near]

    def last_in_toplists(self) -> tuple[float, float]:
        """The least mean 2F of Weave's toplist, and of ours."""
        titles = [line for line in (self.folder / "found.dat").read_text().splitlines() if "<2F>" in line][-1].split()[
            1:
        ]
        ours = min(float(line.split()[titles.index("<2F>")]) for line in content_lines(self.folder / "found.dat"))
        return float(fits.getdata(self.folder / "found.fits", "mean2F_toplist")["mean2F"].min()), ours

    def scale_signals(self, factors: list[float]) -> None:
        file = self.folder / "signals.cfg"
        first, *rest = file.read_text().split("h0 = 1e-22")
        file.write_text(
            first + "".join(f"h0 = {1e-22 * factor}{text}" for factor, text in zip(factors, rest, strict=True))
        )


def compare(bench: Bench, toplist: int, weak: bool) -> str:
    def mean_loss(found: list[float]) -> float:
        return statistics.mean(1 - kept / all_of_it for kept, all_of_it in zip(found, whole, strict=True))

    bench.simulate({"injectionSources": "signals.cfg"})
    bench.ours({"template-list": "signals.txt", "nCand1": len(bench.signals), "assumeSqrtSX": NOISE})
    whole = bench.our_loudest(1e-6)
    # Equal signals share the toplists evenly.
    wanted = [math.sqrt(min(whole) / two_f) for two_f in whole]
    strong = (bench.folder / "signals.cfg").read_text()
    bench.scale_signals(wanted)
    whole = [min(whole)] * len(whole)
    bench.simulate({"injectionSources": "signals.cfg"})
    bench.weave({"toplist-limit": LONG_TOPLIST // 10, "Fstat-assume-sqrtSX": f"{NOISE},{NOISE}"})
    theirs = mean_loss(bench.weave_loudest(0.4))
    bank = {"mean-mismatch": f"{theirs:.3f}", **range_options(bench.set_up)}
    bench.ours(bank | {"nCand1": LONG_TOPLIST // 10, "assumeSqrtSX": NOISE})
    ours = mean_loss(bench.our_loudest(0.4))

    bench.simulate({"sqrtSX": NOISE})
    their_seconds, our_seconds = bench.weave({"toplist-limit": toplist}), bench.ours(bank | {"nCand1": toplist})
    row = (
        f"{theirs:.3f} | {ours:.3f} | {their_seconds:.1f} s | {our_seconds:.2f} s | {their_seconds / our_seconds:.0f} |"
    )
    if not weak:
        return row

    # About half of these signals reach Weave's toplist. One counts if it beats the last entry that noise alone gave.
    levels = bench.last_in_toplists()
    (bench.folder / "signals.cfg").write_text(strong)
    bench.scale_signals([factor * math.sqrt(0.85 * (levels[0] - 4) / (1 - theirs) / whole[0]) for factor in wanted])
    bench.simulate({"sqrtSX": NOISE, "injectionSources": "signals.cfg"})
    bench.weave({"toplist-limit": LONG_TOPLIST})
    bench.ours(bank | {"nCand1": LONG_TOPLIST})
    for found, level in zip((bench.weave_loudest(0.05), bench.our_loudest(0.05)), levels, strict=True):
        row += f" {sum(two_f >= level for two_f in found)} of {len(found)} |"
    return row


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=list(CASES), help=f"of: {'; '.join(CASES)}")
    parser.add_argument("--program", type=Path, default=Path("build/release/cwsearch"))
    parser.add_argument("--toplist", type=int, default=10_000)
    parser.add_argument("--weak", action="store_true", help="count detections; give a short toplist, such as 300")
    arguments = parser.parse_args()
    print(
        "| Case | Weave loses | cwsearch loses | Weave | cwsearch | Ratio |"
        + " Weave finds | cwsearch finds |" * arguments.weak
    )
    for name in arguments.cases:
        with tempfile.TemporaryDirectory() as folder, one_core():
            bench = Bench(name, arguments.program.resolve(), Path(folder))
            print(f"| {name} | {compare(bench, arguments.toplist, arguments.weak)}", flush=True)


if __name__ == "__main__":
    main()
