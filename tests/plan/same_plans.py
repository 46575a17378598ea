"""Checks that several commands make the same plan of random searches: same_plans.py COUNT COMMAND COMMAND...

Each COMMAND starts a cwsearch, and is split into words as by a shell. The first also makes the data.
"""

import random
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

DAY = 86400
SEARCHES_FOR_EACH_DATA = 8


def run(command: str, arguments: str, folder: Path) -> str:
    result = subprocess.run(shlex.split(command) + arguments.split(), cwd=folder, capture_output=True, text=True)
    if result.returncode != 0:
        sys.exit(f"{command} {arguments}\n{result.stderr}")
    return result.stdout


def make_data(command: str, folder: Path, draw: random.Random) -> tuple[int, int]:
    """Returns the start and the span of some SFTs at scattered times."""
    start, span = draw.randrange(800_000_000, 1_500_000_000), draw.choice([4, 20, 60, 200]) * DAY
    slots = sorted(draw.sample(range(span // 1800), 150))
    (folder / "times.txt").write_text("".join(f"{start + 1800 * slot} 0\n" for slot in slots))
    detectors = draw.choice(["H1", "H1,L1", "L1,V1"])
    options = f"--IFOs={detectors} --timestampsFiles=times.txt"
    run(command, f"simulate {options} --sqrtSX=1e-23 --fmin=99 --Band=2 --randSeed=1 --outSFTdir=.", folder)
    return start, span


def random_search(start: int, span: int, draw: random.Random) -> str:
    alpha, delta, size = draw.uniform(-0.1, 6.2), draw.uniform(-1.4, 1.2), 10 ** draw.uniform(-2.5, -0.5)
    point = f"--skyRegion=({alpha % 6:.4f},{delta:.4f})"
    corners = [(alpha, delta), (alpha + size, delta), (alpha + size, delta + size), (alpha, delta + size)]
    patch = "--skyRegion=" + ",".join(f"({a:.4f},{d:.4f})" for a, d in corners[: draw.choice([3, 4])])
    spin_down = f"--f1dot=-1e-9 --f1dotBand={10 ** draw.uniform(-11, -9):.3g}"
    ranges = f"--mean-mismatch={draw.uniform(0.05, 0.6):.2f}"
    steps = f"{spin_down} --dFreq=2e-6 --df1dot=3e-11"
    orbit = f"--orbitasini=0.2 --orbitasiniBand=0.1 --orbitPeriod=9e5 --orbitTasc={start} --orbitTascBand=5e3"
    bank = draw.choice(
        [
            f"{ranges} {patch} {spin_down}",
            f"{ranges} {patch} {spin_down} --f2dot=0 --f2dotBand=1e-18",
            f"{ranges} --skyRegion=allsky {spin_down}",
            f"{ranges} {point} --spindownAge={10 ** draw.uniform(10, 12):.3g}",
            f"{ranges} {point} {orbit} --orbitEcc=0.01 --orbitEccBand=0.02 --orbitArgp=1 --orbitArgpBand=2",
            f"{steps} {patch} --gridType1=2 --mismatch1={draw.uniform(0.1, 0.5):.2f}",
            f"{steps} --skyRegion=allsky --gridType1=1 --dAlpha={size + 0.01:.3f} --dDelta=0.02",
        ]
    )
    segment = draw.choice([length for length in (DAY // 2, DAY, 2 * DAY, 4 * DAY) if span / length <= 60])
    return (
        f"search --DataFiles1=*.sft --tStack={segment} --refTime={start + draw.randrange(span)} --Freq=99.9 "
        f"--FreqBand={10 ** draw.uniform(-3, -0.7):.3g} {bank} --dry-run"
    )


def fingerprint(command: str, search: str, folder: Path) -> str:
    return run(command, search, folder).split("Plan fingerprint: ")[1][:16]


def main(count: int, commands: list[str]) -> None:
    draw = random.Random(1)
    differing = 0
    for first in range(0, count, SEARCHES_FOR_EACH_DATA):
        with tempfile.TemporaryDirectory(prefix="cwsearch-test-") as scratch:
            start, span = make_data(commands[0], Path(scratch), draw)
            for _ in range(min(SEARCHES_FOR_EACH_DATA, count - first)):
                search = random_search(start, span, draw)
                plans = [fingerprint(command, search, Path(scratch)) for command in commands]
                if len(set(plans)) > 1:
                    differing += 1
                    print(search, *plans, sep="\n  ", flush=True)
    print(f"The plans differ in {differing} of {count} searches.")
    sys.exit(differing > 0)


if __name__ == "__main__":
    main(int(sys.argv[1]), sys.argv[2:])
