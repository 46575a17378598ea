#!/usr/bin/env python3
"""Measure each of cwsearch's speed and memory targets that this machine allows, and print it beside the figure.

docs/developer/benchmarks.md gives the method.
"""

import argparse
import re
import shutil
import statistics
import subprocess
import tempfile
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from peers import compare
from programs import PEER, Failure, Options, content_lines, number, one_core, run, run_search, with_line, with_signal
from workloads import Workload, first_sky_point, read_workload

GPU_BACKENDS = ("cuda", "opencl")
# On an H100 under CUDA, by workload: the factor on its spin-downs, and the seconds.
H100_TARGETS = {"vela": (10, 1.4), "allsky": (1, 1.0), "coherent": (10, 1.3)}
THREAD_GAINS = {2: 1.8, 16: 10}
SMALL_MEBIBYTES = 96


@dataclass(frozen=True)
class Figure:
    what: str
    values: Sequence[float]
    most: float | None = None
    least: float | None = None

    def __str__(self) -> str:
        median = statistics.median(self.values)
        spread = f"{min(self.values):.3g} to {max(self.values):.3g}" if len(set(self.values)) > 1 else ""
        text = f"{self.what:<52} {median:7.3g}  {spread:<16}"
        if self.most is not None:
            return f"{text} at most {self.most:<5g} {'met' if median <= self.most else 'MISSED'}"
        if self.least is not None:
            return f"{text} at least {self.least:<4g} {'met' if median >= self.least else 'MISSED'}"
        return text.rstrip()


@dataclass(frozen=True)
class Runs:
    seconds: list[float]
    stats: list[Any]

    def each(self, figure: Callable[[Any], float]) -> list[float]:
        return list(map(figure, self.stats))

    def host_megabytes(self, label: str, threads: int = 1) -> Figure:
        sizes = self.each(lambda stats: (stats["peak_host_bytes"] + stats["peak_driver_host_bytes"]) / 1e6)
        return Figure(f"{label}: host memory [MB]", sizes, most=400 + 30 * (threads - 1))

    def device_mebibytes(self, label: str, most: int) -> Figure:
        return Figure(
            f"{label}: device memory [MiB]", self.each(lambda stats: stats["peak_device_bytes"] / 2**20), most
        )


class Bench:
    """One workload, laid out in `folder`."""

    def __init__(self, program: Path, workload: Workload, folder: Path, repeats: int) -> None:
        self.program, self.workload, self.folder, self.repeats = program, workload, folder, repeats
        self.cuda_seconds: float | None = None
        self.rows: dict[tuple[Path, str, object], list[list[str]]] = {}

    def search(
        self,
        backend: str,
        count: int,
        more: Options | None = None,
        threads: int | None = None,
        data: Path | None = None,
    ) -> Runs:
        folder, runs = data or self.folder, Runs([], [])
        for _ in range(count):
            options = {**self.workload.options, **(more or {})}
            timing, stats = run_search(self.program, self.workload.verb, options, folder, backend, threads)
            rows = [content_lines(file) for file in sorted(folder.glob("ours*"))]
            if self.rows.setdefault((folder, backend, options["f1dotBand"]), rows) != rows:
                raise Failure(f"two runs of {self.workload.source.name} with {backend} gave different candidates.")
            runs.seconds.append(timing.wall)
            runs.stats.append(stats)
        return runs

    def on_gpu(self, backend: str) -> Iterator[Figure]:
        factor, target = H100_TARGETS[self.workload.source.name]
        wider = {"f1dotBand": factor * number(self.workload.options, "f1dotBand")}
        # This fills the kernel cache.
        self.search(backend, 1, wider)
        runs = self.search(backend, self.repeats, wider)
        if backend == "cuda":
            self.cuda_seconds = statistics.median(runs.seconds)
        most = target if backend == "cuda" else self.cuda_seconds and round(1.5 * self.cuda_seconds, 2)
        yield Figure(f"{backend}: time with {factor} times the spin-downs [s]", runs.seconds, most)
        yield runs.device_mebibytes(backend, 256)
        yield runs.host_megabytes(backend)
        cores = runs.each(lambda stats: sum(stats["cores_while_searching"].values()))
        yield Figure(f"{backend}: host cores while it searches", cores, most=0.5)
        checks = runs.each(lambda stats: 100 * stats["seconds"]["device_checks"] / stats["seconds"]["total"])
        yield Figure(f"{backend}: held up by checks [%]", checks)
        small = self.search(backend, self.repeats, {"memory-budget": f"{SMALL_MEBIBYTES}MiB"})
        label = f"{backend} in {SMALL_MEBIBYTES} MiB"
        yield Figure(f"{label}: time [s]", small.seconds)
        yield small.device_mebibytes(label, SMALL_MEBIBYTES)

    def disturbed(self, backends: list[str]) -> Iterator[Figure]:
        data, options = self.workload.data, self.workload.options
        time = options.get("refTime", min(self.workload.sft_starts()))
        middle = {name: number(options, name) + number(options, f"{name}Band") / 2 for name in ("Freq", "f1dot")}
        alpha, delta = first_sky_point(options, self.folder)
        source = f"Alpha={alpha};Delta={delta};Freq={middle['Freq']};f1dot={middle['f1dot']};refTime={time}"
        clean = {backend: statistics.median(self.search(backend, self.repeats).seconds) for backend in backends}
        for what, simulations in (
            ("a strong line", [data, with_line(data, middle["Freq"], time)]),
            ("a loud signal", [with_signal(data, source)]),
        ):
            with tempfile.TemporaryDirectory() as name:
                self.workload.link_lists(Path(name))
                for simulation in simulations:
                    run([str(self.program), "simulate"], simulation, Path(name))
                for backend in backends:
                    runs = self.search(backend, self.repeats, data=Path(name))
                    ratios = [each / clean[backend] for each in runs.seconds]
                    yield Figure(f"{backend}: {what}, times clean noise", ratios, most=3)

    def on_threads(self, counts: list[int]) -> Iterator[Figure]:
        # A shared machine's speed drifts, so the long run with one thread lies amid the others.
        before = [self.search("cpu", (self.repeats + 1) // 2, threads=count) for count in counts]
        alone = self.search("cpu", 1, threads=1)
        yield Figure("1 thread: time [s]", alone.seconds)
        start = alone.each(lambda stats: stats["seconds"]["until_first_cell"])
        yield Figure("1 thread: start to the first cell [s]", start)
        yield alone.host_megabytes("1 thread")
        for count, runs in zip(counts, before, strict=True):
            seconds = runs.seconds + self.search("cpu", self.repeats // 2, threads=count).seconds
            yield Figure(f"{count} threads: time [s]", seconds)
            gains = [alone.seconds[0] / each for each in seconds]
            yield Figure(f"{count} threads: times as fast as one", gains, least=THREAD_GAINS.get(count))
            yield runs.host_megabytes(f"{count} threads", count)

    def beside_peers(self) -> Iterator[Figure]:
        with one_core():
            timings = list(compare(self.program, self.workload, self.folder))
        for what, peer, ours, theirs in timings:
            if what != "start-up":
                yield Figure(f"{what}: times as fast as {peer}", [theirs / ours], least=3)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help="the cwsearch executable")
    parser.add_argument("--only", action="append", choices=["gpu", "loud", "threads", "peers"], help="may be repeated")
    parser.add_argument("--threads", action="append", type=int, help="may be repeated; by default 2 and 16")
    parser.add_argument("--repeats", type=int, default=3, help="of each run but those with one thread")
    parser.add_argument("workloads", type=Path, nargs="*", help="their folders; by default those of 'cwsearch bench'")
    arguments = parser.parse_args()
    if not arguments.program.is_file():
        parser.error(f"there is no program {arguments.program}")
    if min([arguments.repeats, *(arguments.threads or [])]) < 1:
        parser.error("--repeats and --threads must be at least 1")
    if any(source.resolve().name not in H100_TARGETS for source in arguments.workloads):
        parser.error("only folders named " + ", ".join(H100_TARGETS) + " have targets")
    return arguments


def main() -> None:
    arguments = parse_arguments()
    program = arguments.program.resolve()
    devices = subprocess.run([program, "devices"], capture_output=True, text=True, check=True).stdout
    print(devices, flush=True)
    gpus = [name for name in GPU_BACKENDS if re.search(rf"^{name} 0 (?!.*not a GPU)", devices, re.MULTILINE)]
    cores = int(re.findall(r"^cpu: (\d+)", devices, re.MULTILINE)[0])
    counts = arguments.threads or [count for count in THREAD_GAINS if count <= cores]
    has_peers = shutil.which(PEER["search"]) is not None
    for lacks in (
        *(f"{name}, which has no GPU here" for name in GPU_BACKENDS if name not in gpus),
        *(f"{count} threads" for count in THREAD_GAINS if count not in counts),
        *([] if has_peers else ["LALPulsar, whose programs are not on PATH"]),
    ):
        print(f"Not measured: {lacks}.", flush=True)

    with tempfile.TemporaryDirectory() as scratch:
        sources = arguments.workloads or [Path(scratch, name) for name in H100_TARGETS]
        if not arguments.workloads:
            kept = {"size": "medium", "workloads": ",".join(H100_TARGETS), "repeats": 0, "keep": scratch}
            run([str(program), "bench"], kept, Path(scratch))
        for workload in list(map(read_workload, sources)):
            with tempfile.TemporaryDirectory() as name:
                workload.lay_out(program, Path(name))
                bench = Bench(program, workload, Path(name), arguments.repeats)
                parts = {
                    "gpu": map(bench.on_gpu, gpus),
                    "loud": [bench.disturbed(gpus or ["cpu"])],
                    "threads": [bench.on_threads(counts)],
                    "peers": [bench.beside_peers()] if has_peers else [],
                }
                for figures in (figures for part in arguments.only or parts for figures in parts[part]):
                    for figure in figures:
                        print(f"{workload.source.name:<9} {figure}", flush=True)


if __name__ == "__main__":
    main()
