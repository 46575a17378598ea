"""Reads a workload's folder, and lays it out elsewhere for a search."""

from dataclasses import dataclass
from pathlib import Path

from programs import Failure, Options, content_lines, link_files, run


@dataclass(frozen=True)
class Workload:
    """A folder with data.cfg and search.cfg."""

    source: Path
    data: dict[str, object]
    options: dict[str, object]

    @property
    def verb(self) -> str:
        return "search" if "DataFiles1" in self.options else "coherent"

    @property
    def timestamps(self) -> list[str]:
        return str(self.data["timestampsFiles"]).split(",")

    def sft_starts(self) -> list[int]:
        return [int(row.split()[0]) for name in self.timestamps for row in content_lines(self.source / name)]

    def link_lists(self, folder: Path) -> None:
        lists = (str(self.options[key]) for key in ("segmentList", "skyGridFile") if key in self.options)
        for pattern in {*self.timestamps, *lists}:
            link_files(self.source, folder, pattern)

    def lay_out(self, program: Path, folder: Path) -> None:
        """Make an empty folder ready for the search."""
        self.link_lists(folder)
        link_files(self.source, folder)
        if not any(folder.glob("*.sft")):
            run([str(program), "simulate"], self.data, folder)


def read_options(path: Path) -> dict[str, object]:
    pairs = (line.partition("=") for line in content_lines(path))
    return {name.strip(): value.strip().strip("\"'") for name, _, value in pairs}


def read_workload(source: Path) -> Workload:
    if not all((source / name).is_file() for name in ("data.cfg", "search.cfg")):
        raise Failure(f"{source} lacks data.cfg or search.cfg.")
    data, options = read_options(source / "data.cfg"), read_options(source / "search.cfg")
    workload = Workload(source.resolve(), data | {"outSFTdir": "."}, options)
    if "timestampsFiles" not in data or (workload.verb == "search" and "segmentList" not in options):
        raise Failure(f"{source} needs timestampsFiles in data.cfg, and for a semicoherent search a segmentList.")
    return workload


def first_sky_point(options: Options, folder: Path) -> list[str]:
    if "skyGridFile" in options:
        return content_lines(folder / str(options["skyGridFile"]))[0].split()
    if "Alpha" in options:
        return [str(options["Alpha"]), str(options["Delta"])]
    point = str(options.get("skyRegion")).strip("()").split(",")
    if len(point) != 2:
        raise Failure("the sky must be one point, or a list in skyGridFile.")
    return point
