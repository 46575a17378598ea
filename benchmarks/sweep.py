#!/usr/bin/env python3
"""Time cwsearch over many kinds of small job, to find where it is slow.

Only --peer needs LALPulsar, whose programs must then be on PATH. docs/developer/benchmarks.md gives the method.
"""

import argparse
import fnmatch
import json
import tempfile
from pathlib import Path
from typing import Any

from peers import Work, weave_cost
from programs import OUTPUT_OPTION, PEER, Failure, Timing, link_files, run, run_search
from sweep_cases import Case, Data, all_cases

STAGES = ("plan", "load", "resample", "fft", "select", "direct", "output")
SHARDS = 4
Row = dict[str, Any]


class Sweep:
    def __init__(self, program: Path, scratch: Path, threads: int) -> None:
        self.program = program
        self.threads = threads
        self.scratch = scratch
        self.simulated: dict[Data, Path] = {}

    def prepare(self, case: Case, folder: Path) -> None:
        for name, text in case.files.items():
            (folder / name).write_text(text)
        if case.verb == "simulate":
            return
        if case.data not in self.simulated:
            place = Path(tempfile.mkdtemp(dir=self.scratch))
            for options in case.data.simulations():
                run([str(self.program), "simulate"], options, place)
            self.simulated[case.data] = place
        link_files(self.simulated[case.data], folder)

    def time_tool(self, case: Case, backend: str, folder: Path) -> Timing:
        """For the verbs that do not search."""
        command = [str(self.program), case.verb]
        threads = f"--threads={self.threads}"
        if case.verb == "simulate":
            return run([*command, threads], case.data.simulations()[0], folder)
        if case.verb == "inspect":
            return run([*command, threads, "*.sft"], {}, folder)
        if case.verb in ("report", "follow-up", "upper-limits"):
            run_search(self.program, "search", case.options, folder, "cpu", None)
            more = {"follow-up": [threads, f"--backend={backend}", "--no-fallback"], "upper-limits": [threads]}
            return run([*command, "ours", "-o", "found", *more.get(case.verb, [])], {}, folder)
        for index in range(SHARDS):
            shard = {"fnameout": "ours", "backend": "cpu", "shard": f"{index}/{SHARDS}"}
            run([str(self.program), "search"], {**case.options, **shard}, folder)
        return run([*command, "ours.shard-*"], {"fnameout": "ours"}, folder)

    def time_ours(self, case: Case, backend: str, folder: Path) -> Row:
        if case.verb not in OUTPUT_OPTION:
            timing = self.time_tool(case, backend, folder)
            return {"wall": timing.wall, "cpu": timing.cpu}
        program = self.program.with_name(case.through) if case.through else self.program
        options = dict(case.options)
        if case.through == "through_library":
            del options["DataFiles1"]
        if case.through == "cwsearch-boinc":
            gpu = {"gpu_type": "NVIDIA", "gpu_device_num": 0, "gpu_opencl_dev_index": 0} if backend != "cpu" else {}
            tags = "".join(f"<{name}>{value}</{name}>\n" for name, value in gpu.items())
            (folder / "init_data.xml").write_text(f"<app_init_data>\n{tags}</app_init_data>\n")
        elif backend == "opencl":
            # This fills the kernel cache for the case's FFT lengths.
            run_search(program, case.verb, options, folder, backend)
        timing, stats = run_search(program, case.verb, options, folder, backend, self.threads)
        stages = stats["seconds"] | stats["devices"][0]["seconds"]
        megabytes = {"host": stats["peak_host_bytes"] / 1e6, "device": stats["peak_device_bytes"] / 1e6}
        return {"wall": timing.wall, "cpu": timing.cpu, "stages": stages, "megabytes": megabytes} | {
            name: stats[name] for name in ("device", "cells", "templates")
        }


def time_peer(case: Case, row: Row, limit: float, folder: Path) -> tuple[str, float] | None:
    """LALPulsar's fastest way to do the job, and its CPU seconds: infinite if all ways passed the limit."""
    if case.verb == "simulate":
        return "Makefakedata_v5", run([PEER["simulate"]], case.data.simulations()[0], folder, limit).cpu
    if case.verb == "inspect":
        return "SFTvalidate", run(["lalpulsar_SFTvalidate", *map(str, folder.glob("*.sft"))], {}, folder, limit).cpu
    if case.verb not in OUTPUT_OPTION:
        return None
    times: dict[str, float] = {}
    # LALPulsar does not resample for a template list.
    for method in ["Demod"] if "gridFile" in case.options else ["Resamp", "Demod"]:
        options = {**case.options, "FstatMethod": method + "Best", OUTPUT_OPTION[case.verb]: "theirs"}
        name = f"{PEER[case.verb].removeprefix('lalpulsar_')} {method}"
        times[name] = run([PEER[case.verb]], options, folder, min([limit, *times.values()])).cpu
    if case.suits_weave:
        sky_points = case.files.get("sky.txt", "\n").count("\n")
        work = Work(row["cells"], row["templates"], sky_points, case.data.segment_rows())
        cost = weave_cost(case.options, work, folder)
        times["Weave, scaled"] = cost.start + cost.cell * work.cells
    return min(times.items(), key=lambda item: item[1])


def own_seconds(row: Row) -> float:
    """CPU time is steadier on a busy machine, but says nothing of a GPU or of threads."""
    return float(row["cpu" if (row["backend"], row["threads"]) == ("cpu", 1) else "wall"])


def backends_for(case: Case, asked: list[str], program: Path) -> list[str]:
    if case.verb not in (*OUTPUT_OPTION, "follow-up"):
        return ["cpu"]
    if case.through and not program.with_name(case.through).exists():
        return []
    # A BOINC task is told its GPU's maker, which is certain only for CUDA.
    return [name for name in asked if name in ("cpu", "cuda") or case.through != "cwsearch-boinc"]


def describe(row: Row, limit: float) -> str:
    text = f"{row['case']:<21} {row['backend']:<7}"
    if "wall" in row:
        text += f"{row['wall']:6.2f} {row['cpu']:6.2f}"
    if "stages" in row:
        text += "".join(f" {row['stages'][name]:{max(len(name), 5)}.2f}" for name in STAGES)
        text += f" {row['templates']:9.2e} {row['templates'] / own_seconds(row):11.2e}"
        text += "".join(f" {size:6.0f}" for size in row["megabytes"].values())
    if "times_clean" in row:
        text += f"  {row['times_clean']:.1f}x clean noise"
    if "peer" in row:
        ratio = row["peer_ratio"]
        text += f"  more than {limit:g}x" if ratio is None else f"  {ratio:.1f}x {row['peer']}"
    return text + (f"  FAILED: {row['failure']}" if "failure" in row else "")


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, required=True, help="the cwsearch executable")
    backends = ["cpu", "cuda", "opencl", "auto"]
    parser.add_argument("--backend", action="append", choices=backends, help="may be repeated")
    parser.add_argument("--threads", type=int, default=1, help="of each job")
    parser.add_argument("--scale", type=int, default=1, help="make each job so many times as large")
    parser.add_argument("--only", action="append", metavar="PATTERN", help="cases, as in 'sort-*'; may be repeated")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    parser.add_argument("--peer", action="store_true", help="also time LALPulsar's best program for each job")
    parser.add_argument("--peer-limit", type=float, default=10, help="stop it at this many times our time")
    parser.add_argument("--dry-run", action="store_true", help="only have cwsearch plan each search")
    arguments = parser.parse_args()
    program = arguments.program.resolve()
    if not program.is_file():
        parser.error(f"there is no program {program}")
    cases = [case.scaled(arguments.scale) for case in all_cases()]
    chosen = [case for case in cases if any(fnmatch.fnmatch(case.name, only) for only in arguments.only or ["*"])]
    if not chosen:
        parser.error("--only matches none of: " + ", ".join(case.name for case in cases))
    cases = [case for case in cases if any(case.name in (other.name, other.clean) for other in chosen)]

    rows: dict[tuple[str, str], Row] = {}

    def measure(case: Case, row: Row, folder: Path) -> None:
        sweep.prepare(case, folder)
        if arguments.dry_run:
            if case.options:
                run(
                    [str(program), "coherent" if case.verb == "coherent" else "search", "--dry-run"],
                    case.options,
                    folder,
                )
            return
        row |= sweep.time_ours(case, row["backend"], folder)
        if "wall" in (clean := rows.get((case.clean, row["backend"]), {})):
            row["times_clean"] = own_seconds(row) / own_seconds(clean)
        if arguments.peer and (peer := time_peer(case, row, arguments.peer_limit * own_seconds(row), folder)):
            ratio = peer[1] / own_seconds(row)
            row |= {"peer": peer[0], "peer_ratio": ratio if ratio < arguments.peer_limit else None}

    titles = "".join(f" {name:>5}" for name in STAGES)
    print(f"{'case':<21} {'device':<7}{'wall':>6} {'cpu':>6}{titles} templates templates/s   host device [MB]")
    with tempfile.TemporaryDirectory() as scratch:
        sweep = Sweep(program, Path(scratch), arguments.threads)
        for case in cases:
            for backend in backends_for(case, arguments.backend or ["cpu"], program):
                row = rows[case.name, backend] = {"case": case.name, "backend": backend, "threads": arguments.threads}
                with tempfile.TemporaryDirectory(dir=scratch) as folder:
                    try:
                        measure(case, row, Path(folder))
                    except Failure as failure:
                        row["failure"] = str(failure)
                print(describe(row, arguments.peer_limit), flush=True)
                if arguments.json:
                    arguments.json.write_text(json.dumps(list(rows.values()), indent=2) + "\n")
    return int(any("failure" in row for row in rows.values()))


if __name__ == "__main__":
    raise SystemExit(main())
