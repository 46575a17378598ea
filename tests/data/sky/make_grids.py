"""Prints the flat and isotropic sky grids that LALPulsar's programs search on random regions.

    python make_grids.py 24 > grids.txt

A case is one line of settings, then one line a point. The programs must be on PATH.
"""

import math
import random
import subprocess
import sys
import tempfile
from pathlib import Path

SFTS = Path(__file__).resolve().parent.parent / "timing" / "H-*.sft"
COMMON = ["--Freq=100", "--ephemEarth=earth00-19-DE405.dat.gz", "--ephemSun=sun00-19-DE405.dat.gz"]


def searched_points(command: list[str], output_option: str) -> list[tuple[float, float]]:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([*command, *COMMON, f"{output_option}=out"], cwd=folder, check=True, capture_output=True)
        rows = [line.split() for line in (Path(folder) / "out").read_text().splitlines() if not line.startswith("%")]
    return [(float(row[1]), float(row[2])) for row in rows]


def polygon(draw: random.Random, size: float) -> str:
    """Round coordinates put many points exactly on edges, where rounding decides."""
    alpha, delta = draw.uniform(size, math.tau - size), draw.uniform(size - 1.5, 1.5 - size)
    corners = draw.randint(3, 7)
    angles = [(corner + draw.random() / 2) * math.tau / corners for corner in range(corners)]
    radii = [size * draw.uniform(0.6, 1) for _ in angles]
    return ",".join(
        f"({alpha + r * math.cos(a):.1f},{delta + r * math.sin(a):.1f})" for a, r in zip(angles, radii, strict=True)
    )


def case(index: int, draw: random.Random) -> str:
    grid_type, kind = index % 2, index // 2 % 6
    steps = [draw.choice([0.1, 0.2, round(draw.uniform(0.1, 0.2), 4)]) for _ in range(2)]
    region, rectangle = polygon(draw, 0.5), "0 0 0 0"
    partitions = draw.randint(2, 4) if kind in (1, 2) else 0
    partition = draw.randrange(max(partitions, 1))
    point = draw.randrange(2) if kind == 2 else -1
    if kind == 3:
        region, steps = "allsky", [6 * step for step in steps]
    options = [f"--dAlpha={steps[0]}", f"--dDelta={steps[1]}"]
    if kind < 4:
        program = "search"
        options += [f"--DataFiles1={SFTS}", f"--gridType1={grid_type}", f"--skyRegion={region}", "--nCand1=1000"]
        options += [
            "--FreqBand=0",
            "--dFreq=1e-5",
            "--tStack=36000",
            "--nStacksMax=1",
            "--printCand1",
            "--semiCohToplist",
        ]
        options += [f"--numSkyPartitions={partitions}", f"--partitionIndex={partition}"]
        options += [f"--skyPointIndex={point}"] if point >= 0 else []
        points = searched_points(["lalpulsar_HierarchSearchGCT", *options], "--fnameout")
    else:
        program = "coherent"
        options += [f"--DataFiles={SFTS}", f"--gridType={grid_type}"]
        if kind == 4:
            options += [f"--skyRegion={region}"]
        else:
            alpha, delta = draw.choice([-0.2, 6.1, draw.randint(0, 60) / 10]), draw.randint(-15, 12) / 10
            bands = draw.randint(2, 7) / 10, draw.randint(2, 6) / 10
            region, rectangle = "-", f"{alpha} {delta} {bands[0]} {bands[1]}"
            options += [f"--Alpha={alpha}", f"--Delta={delta}", f"--AlphaBand={bands[0]}", f"--DeltaBand={bands[1]}"]
        points = searched_points(["lalpulsar_ComputeFstatistic_v2", *options], "--outputFstat")
    settings = f"{program} {grid_type} {region} {rectangle} {steps[0]} {steps[1]} {partitions} {partition} {point}"
    return "\n".join([f"{settings} {len(points)}", *(f"{alpha:.9f} {delta:.9f}" for alpha, delta in points)])


if __name__ == "__main__":
    print("# program type region Alpha Delta AlphaBand DeltaBand dAlpha dDelta partitions partition point points")
    generator = random.Random(1)
    for number in range(int(sys.argv[1])):
        print(case(number, generator))
