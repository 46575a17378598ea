#!/usr/bin/env python3
"""Time LALPulsar's programs beside cwsearch on one core, and print the ratios.

LALPulsar's programs must be on PATH. docs/developer/benchmarks.md gives the method.
"""

import argparse
import math
import statistics
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from programs import FFT_PLAN_MODE, PEER, Options, content_lines, number, one_core, run, run_search
from workloads import Workload, first_sky_point, read_workload

PEER_CANDIDATES = 500
SIMULATED_SFTS = 500
OUR_COHERENT_CELLS = 400


@dataclass(frozen=True)
class Work:
    """The size of a search."""

    cells: int
    templates: float
    sky_points: int
    segments: list[str]  # Rows of a segment list


@dataclass(frozen=True)
class Cost:
    """CPU seconds."""

    start: float
    cell: float
    candidate: float | None = None


def result_rows(folder: Path, name: str) -> int:
    return sum(len(content_lines(file)) for file in folder.glob(name + "*"))


def timing_table(path: Path, first_title: str) -> list[dict[str, str]]:
    """The rows of one of LALPulsar's timing files, by the titles of their columns."""
    headings = (line.replace("%", " ").replace("|", " ").split() for line in path.read_text().splitlines())
    titles = [words for words in headings if words[:1] == [first_title] and "=" not in words][-1]
    return [dict(zip(titles, line.split(), strict=False)) for line in content_lines(path)]


def rescaled_for_sky(core: float, barycentring: float, share: float, work: Work) -> float:
    """What turns the F-statistic time of a short run into that of the whole search.

    LALPulsar barycentres once for each sky point. That was `share` of the short run's calls, and is fewer of the whole.
    """
    return (core + barycentring * work.sky_points / work.cells) / (core + barycentring * share)


def gct_cost(options: Options, work: Work, folder: Path) -> Cost:
    """From its own timing of two cells, the fewest that keep the refinement. It prints two digits."""
    (folder / "one-point").write_text(" ".join(first_sky_point(options, folder)) + "\n")
    few = {name: value for name, value in options.items() if name != "skyRegion"} | {
        "gridType1": 3,
        "skyGridFile": "one-point",
        **{
            f"{name}Band": min(number(options, f"{name}Band"), 0.99 * number(options, f"d{name}"))
            for name in ("f1dot", "f2dot")
            if f"d{name}" in options
        },
        "nCand1": min(int(number(options, "nCand1")) or 10, PEER_CANDIDATES),
    }
    files = {"fnameout": "theirs", "outputTiming": "timing", "outputTimingDetails": "details"}
    run([PEER["search"]], few | files, folder)
    row = {
        name: float(value)
        for name, value in timing_table(folder / "timing", "tau_Fstat")[0].items()
        if "Method" not in name
    }
    details = timing_table(folder / "details", "NCalls")
    core, barycentring, share = (
        statistics.mean(float(entry[name]) for entry in details) for name in ("tauF_core", "tauF_buffer", "b")
    )
    coherent = row["tau_Fstat"] * row["Nseg"] * row["Ndet"] * row["NFreqCo"]
    summing = (row["tau_SumF"] * row["Nseg"] + row["tau_Bayes"]) * work.templates / work.cells
    return Cost(
        row["time_Other"],
        coherent * rescaled_for_sky(core, barycentring, share, work) + summing,
        row["tau_Recalc"] * row["Ncand"] / result_rows(folder, "theirs"),
    )


def with_spin_downs(options: Options, count: int) -> dict[str, object]:
    return {**options, "f1dotBand": (count - 0.5) * number(options, "df1dot")}


def coherent_cost(options: Options, folder: Path) -> Cost:
    """From the difference between a run of 2 spin-downs and one of 12."""
    short, long = (
        run([PEER["coherent"]], with_spin_downs(options, count) | {"outputFstat": "theirs"}, folder).cpu
        for count in (2, 12)
    )
    cell = (long - short) / 10
    return Cost(short - 2 * cell, cell)


def fits_numbers(path: Path) -> dict[str, float]:
    """The numbers in a FITS file's first header."""
    numbers = {}
    with path.open("rb") as file:
        while (card := file.read(80).decode()).strip() not in ("END", ""):
            name, _, rest = card.removeprefix("HIERARCH").partition("=")
            if name[:8] not in ("COMMENT ", "HISTORY ", "CONTINUE") and rest.strip()[:1].isdigit():
                numbers[name.strip()] = float(rest.partition("/")[0])
    return numbers


def weave_cost(options: Options, work: Work, folder: Path) -> Cost:
    """Weave lays its own grid, so this is its time for the work of one of our cells.

    Its mismatch is set to give our frequency step. Its time for each coherent result is multiplied by a cell's
    frequencies and segments, and the rest of its main loop's time for each template by a cell's templates.
    """
    orders = ["f1dot", "f2dot"] if number(options, "f2dotBand") else ["f1dot"]
    (folder / "weave-segments").write_text("".join(" ".join(row.split()[:2]) + "\n" for row in work.segments))
    setup = {
        "segment-list": "weave-segments",
        "detectors": ",".join(sorted({file.name.split("_")[1] for file in folder.glob("*.sft")})),
        "spindowns": len(orders),
        "output-file": "setup.fits",
    }
    run(["lalpulsar_WeaveSetup"], setup | ({"ref-time": options["refTime"]} if "refTime" in options else {}), folder)
    alpha, delta = first_sky_point(options, folder)

    def weave(mismatch: float, steps: float, more: Options) -> tuple[dict[str, float], float]:
        box = {name: f"{number(options, name)}/{steps * number(options, 'd' + name)}" for name in orders}
        search = {
            "setup-file": "setup.fits",
            "output-file": "weave.fits",
            "alpha": f"{alpha}/0",
            "delta": f"{delta}/0",
            "freq": f"{options['Freq']}/{options['FreqBand']}",
            "strict-spindown-bounds": True,
            "semi-max-mismatch": mismatch,
            **({"coh-max-mismatch": mismatch} if len(work.segments) > 1 else {}),
        }
        timing = run(["lalpulsar_Weave"], {**search, **box, **more}, folder)
        return fits_numbers(folder / "weave.fits"), timing.cpu

    count_only = {"simulate-search": True}
    steps = 1 / 64
    mismatch = 0.1 * (number(options, "dFreq") / weave(0.1, steps, count_only)[0]["DFREQ"]) ** 2
    cell_results = len(work.segments) * number(options, "FreqBand") / number(options, "dFreq")
    cell_templates = work.templates / work.cells
    # Widen the spin-downs until the run holds a few cells' coherent results, or a few cells' work of any kind.
    while True:
        counts = weave(mismatch, steps, count_only)[0]
        if counts["NCOHRES"] >= 6 * cell_results or counts["NSEMITPL"] >= 2 * cell_templates + 6 * cell_results:
            break
        steps *= 2 ** (1 / len(orders))
    found, cpu = weave(mismatch, steps, {"sft-files": "*.sft", "time-search": True})
    scale = rescaled_for_sky(found["FSTAT TAUF_CORE"], found["FSTAT TAUF_BUFFER"], found["FSTAT B"], work)
    per_result = found["CPU COH"] * scale / found["NCOHRES"]
    per_template = (found["CPU TOTAL"] - found["CPU COH"]) / found["NSEMITPL"]
    return Cost(cpu - found["CPU TOTAL"], per_result * cell_results + per_template * cell_templates)


def simulation_seconds(program: Path, data: Options, folder: Path) -> tuple[float, float]:
    """Ours and theirs, for each detector's first SFTs."""
    out = folder / "simulated"
    out.mkdir()
    lists = str(data["timestampsFiles"]).split(",")
    for index, name in enumerate(lists):
        (out / str(index)).write_text("\n".join(content_lines(folder / name)[:SIMULATED_SFTS]) + "\n")
    part = {**data, "outSFTdir": ".", "timestampsFiles": ",".join(map(str, range(len(lists))))}
    ours = run([str(program), "simulate", "--threads=1"], part, out).cpu
    return ours, run([PEER["simulate"]], part | {"outLabel": "theirs"}, out).cpu


def compare(program: Path, workload: Workload, folder: Path) -> Iterator[tuple[str, str, float, float]]:
    """Yields what was timed, the peer, our seconds and the peer's. The workload is laid out in `folder`."""
    data, options, verb = workload.data, workload.options, workload.verb
    yield "simulate", "Makefakedata_v5", *simulation_seconds(program, data, folder)

    if verb == "coherent":
        starts = workload.sft_starts()
        segments = [f"{min(starts)} {max(starts) + int(number(data, 'Tsft') or 1800)}"]
        cells = math.floor(number(options, "f1dotBand") / number(options, "df1dot")) + 1
        options = with_spin_downs(options, min(cells, OUR_COHERENT_CELLS))
    else:
        segments = content_lines(folder / str(options["segmentList"]))
    _, stats = run_search(program, verb, options, folder, "cpu")
    # Our stages are timed on the wall clock. This takes out what other processes had of the core.
    busy = min(1, stats["seconds"]["host_cpu"] / stats["seconds"]["total"])
    seconds = {name: busy * value for name, value in stats["seconds"].items()}
    ours = Cost(seconds["until_first_cell"], seconds["search"] / stats["cells"])
    sky_points = len(content_lines(folder / str(options["skyGridFile"]))) if "skyGridFile" in options else 1
    work = Work(stats["cells"], stats["templates"], sky_points, segments)

    name = PEER[verb].removeprefix("lalpulsar_")
    theirs = gct_cost(options, work, folder) if verb == "search" else coherent_cost(options, folder)
    yield "a cell", name, ours.cell, theirs.cell
    yield "start-up", name, ours.start, theirs.start
    if theirs.candidate and seconds["recalc"] > 0:
        yield "recalc, a row", name, seconds["recalc"] / result_rows(folder, "ours"), theirs.candidate


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help="the cwsearch executable")
    parser.add_argument("workloads", type=Path, nargs="+", help="folders with data.cfg and search.cfg; only read")
    arguments = parser.parse_args()
    program, workloads = arguments.program.resolve(), list(map(read_workload, arguments.workloads))

    print(f"CPU seconds on one core. LALPulsar plans its FFTs by {FFT_PLAN_MODE}.")
    print(f"{'workload':<10} {'time of':<14} {'peer':<21} {'ours':>9} {'theirs':>9} {'ratio':>8}")
    for workload in workloads:
        with tempfile.TemporaryDirectory() as name, one_core():
            workload.lay_out(program, Path(name))
            for what, peer, ours, theirs in compare(program, workload, Path(name)):
                figures = f"{ours:9.3g} {theirs:9.3g} {theirs / ours:7.1f}x"
                print(f"{workload.source.name:<10} {what:<14} {peer:<21} {figures}", flush=True)


if __name__ == "__main__":
    main()
