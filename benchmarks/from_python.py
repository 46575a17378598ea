"""Times `evaluate` beside PyFstat on one core, and checks that many small searches share one driver in flat memory.

It needs the cwsearch module, and PyFstat for the first part. It exits with 1 if a target is missed.
"""

import argparse
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import cwsearch as cw
import numpy as np

START = 1_368_975_618
DAY = 86400
BATCH = 1000


def noise(days: int, folder: str = ".") -> cw.Simulation:
    starts = cw.regular_starts(START, days * DAY)
    detectors = [cw.SimulatedDetector(name, starts, sqrt_sx=1e-23) for name in ("H1", "L1")]
    return cw.Simulation(detectors=detectors, bins=cw.covering_bins(99.8, 0.4), folder=folder)


def timed(call: Callable[[], object]) -> tuple[float, object]:
    """CPU time [ms] for each template, and the result."""
    before = time.process_time()
    result = call()
    return (time.process_time() - before) * 1e3 / BATCH, result


def beside_pyfstat(folder: str, rounds: int) -> bool:
    import pyfstat

    logging.getLogger("pyfstat").setLevel(logging.WARNING)
    cw.write_simulation(noise(120, folder))
    pattern = f"{folder}/*.sft"
    peer = pyfstat.ComputeFstat(tref=START, sftfilepattern=pattern, minCoverFreq=99.95, maxCoverFreq=100.05)
    settings = cw.SearchSettings(sfts=cw.Sfts(pattern))
    context = cw.Context(cw.RunSettings(backend="cpu", threads=1))
    random = np.random.default_rng(1)

    def one_round() -> list[float]:
        batch = {
            "freq": random.uniform(99.99, 100.01, BATCH),
            "f1dot": random.uniform(-1e-10, 0, BATCH),
            "alpha": random.uniform(0, 2 * np.pi, BATCH),
            "delta": np.arcsin(random.uniform(-1, 1, BATCH)),
        }
        rows = list(zip(*(column.tolist() for column in batch.values()), strict=True))
        points = [dict(zip(batch, row, strict=True)) for row in rows]
        calls: list[Callable[[], object]] = [
            lambda: [peer.get_fullycoherent_twoF(freq, f1dot, 0, alpha, delta) for freq, f1dot, alpha, delta in rows],
            lambda: [context.evaluate(settings, point, START).two_f[0] for point in points],
            lambda: context.evaluate(settings, batch, START).two_f,
        ]
        times, (theirs, singly, together) = zip(*map(timed, calls), strict=True)
        assert np.array_equal(singly, together), "a batch changes 2F"
        assert np.corrcoef(theirs, together)[0, 1] > 0.98, "2F differs from PyFstat's"
        return list(times)

    theirs, singly, together = np.min([one_round() for _ in range(rounds)], axis=0)
    print(f"120 days of H1 and L1. CPU time for each template, the least of {rounds} rounds of {BATCH} sky positions:")
    print(f"  PyFstat {pyfstat.__version__}: {theirs:.3f} ms")
    print(f"  cwsearch, one in each call: {singly:.3f} ms, {theirs / singly:.1f} times as fast (target 2)")
    print(f"  cwsearch, all in one call: {together:.3f} ms, {theirs / together:.1f} times as fast (target 4)")
    return bool(theirs >= 2 * singly and theirs >= 4 * together)


def children() -> set[int]:
    return {int(word) for file in Path("/proc/self/task").glob("*/children") for word in file.read_text().split()}


def resident_mib(process: int) -> float:
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE") / 2**20


def small_searches(run: cw.RunSettings) -> bool:
    settings = cw.SearchSettings(sfts=cw.simulate(noise(4)), segments=cw.SegmentSettings(seconds=DAY))
    random = np.random.default_rng(1)
    drivers: set[int] = set()
    memory = []
    print(f"{BATCH} small searches on {run.backend}, each at a new frequency and sky position:")
    with cw.Context(run) as context:
        start = time.monotonic()
        for count in range(1, BATCH + 1):
            settings.grid.spins = [cw.Range(random.uniform(99.99, 100.01), 1e-3, 5e-6), cw.Range(-2e-10, 2e-10, 1e-10)]
            settings.sky.region = [(random.uniform(0, 6), random.uniform(-1, 1))]
            context.search(settings, progress=False)
            drivers |= children()
            if count % (BATCH // 5) == 0:
                own, driver = resident_mib(os.getpid()), sum(map(resident_mib, children()))
                print(f"  after {count}: {time.monotonic() - start:.1f} s, {own:.1f} MiB, driver {driver:.1f} MiB")
                memory.append(own + driver)
    print(f"  driver processes: {len(drivers)}")
    return len(drivers) == 1 and memory[-1] <= 1.05 * memory[0]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", choices=["evaluate", "searches"])
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--backend", choices=["cuda", "opencl"], default="opencl", help="for the small searches")
    arguments = parser.parse_args()
    met = True
    if arguments.only != "evaluate":
        met &= small_searches(cw.RunSettings(backend=arguments.backend, fallback=False))
    if arguments.only != "searches":
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        with tempfile.TemporaryDirectory() as folder:
            met &= beside_pyfstat(folder, arguments.rounds)
    return 0 if met else 1


if __name__ == "__main__":
    sys.exit(main())
