#!/usr/bin/env python3
"""Gathers cwsearch-boinc, its GPU programs and their libraries into one folder, with the XML that BOINC needs.

By default the folder is for a volunteer's projects/URL/ folder, with app_info.xml.
With --project it is for a server's apps/NAME/ folder, with a version.xml for each plan class.
install.py does that and all else that a server needs.
"""

import argparse
import hashlib
import re
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from string import Template

# Every computer with a BOINC client has these. A GPU driver needs the computer's own, which may be newer than ours.
SYSTEM_LIBRARY = re.compile(r"ld-.*|lib(c|m|dl|rt|pthread|gcc_s|stdc\+\+|z|cuda|OpenCL)\.so.*")
# Any version from 7.5 on makes the client name the GPU in init_data.xml.
API_VERSION = "7.20.5"
# BOINC's names, by the number of the machine in an ELF file's header
LINUX_PLATFORMS = {62: "x86_64-pc-linux-gnu", 183: "aarch64-unknown-linux-gnu"}
WINDOWS_PLATFORM = "windows_x86_64"


@dataclass(frozen=True)
class AppFile:
    source: Path
    physical: str
    logical: str  # Empty for the main program

    @property
    def copied(self) -> bool:
        """Whether the slot needs the file itself. The main program links the GPU's files; see gpu_files.hpp."""
        return bool(self.logical) and not self.logical.startswith("gpu.")


@dataclass(frozen=True)
class PlanClass:
    name: str
    gpu_type: str = ""
    backends: tuple[str, ...] = ()


# On NVIDIA a volunteer's one version takes CUDA or OpenCL, whichever works, so its name demands neither of the client.
VOLUNTEER_CLASSES = [
    PlanClass(""),
    PlanClass("nvidia", "NVIDIA", ("cuda", "opencl")),
    PlanClass("opencl_ati", "ATI", ("opencl",)),
    PlanClass("opencl_intel_gpu", "intel_gpu", ("opencl",)),
]
PROJECT_CLASSES = [
    PlanClass(""),
    PlanClass("mt"),
    PlanClass("cuda", "NVIDIA", ("cuda", "opencl")),
    PlanClass("opencl_nvidia", "NVIDIA", ("opencl",)),
    *VOLUNTEER_CLASSES[2:],
]


Versions = dict[PlanClass, list[AppFile]]


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def libraries_of(program: Path) -> dict[str, Path]:
    if program.suffix == ".exe":
        return {}  # It is linked statically.
    libraries = {}
    for name, place in re.findall(r"^\s*(\S+) => (.+?)(?: \(0x\w+\))?$", output_of("ldd", program), re.MULTILINE):
        if SYSTEM_LIBRARY.fullmatch(name):
            continue
        if place == "not found":
            sys.exit(f"gather.py: {program} needs {name}. Install it, or add its folder to LD_LIBRARY_PATH.")
        libraries[name] = Path(place)
    return libraries


def app_file(source: Path, name: str, logical: str) -> AppFile:
    """BOINC never lets a name change its contents, so the name holds their hash."""
    stem, end = name.removesuffix(".exe"), ".exe" if name.endswith(".exe") else ""
    return AppFile(source, f"{stem}_{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}{end}", logical)


class Build:
    """The programs in a build folder, or in a release that has been unpacked."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder.absolute()
        main = self.program("cwsearch-boinc")
        if not main:
            sys.exit(f"{self.folder} has no cwsearch-boinc. Install BOINC's library, and build cwsearch again.")
        self.main = main
        # It may be for another system, so it is read and not run.
        contents = main.read_bytes()
        version = re.search(rb"cwsearch (\d+)\.(\d+)\.\d+\n", contents)
        self.version_number = 100 * int(version[1]) + int(version[2]) if version else 0
        self.platform = WINDOWS_PLATFORM if main.suffix == ".exe" else LINUX_PLATFORMS.get(contents[18], "")

    def program(self, name: str) -> Path | None:
        places = (self.folder / part / (name + end) for part in ("", "bin", "libexec/cwsearch") for end in ("", ".exe"))
        return next((place for place in places if place.is_file()), None)

    def files_by_backend(self, backends: list[str]) -> dict[str, list[AppFile]]:
        """Those of the main program are under the empty name."""
        shared = libraries_of(self.main)
        files = {"": [app_file(self.main, self.main.name, "")]}
        files[""] += [app_file(path, name, name) for name, path in shared.items()]
        for backend in backends:
            if program := self.program(f"cwsearch-{backend}"):
                needed = {program.name: program, **libraries_of(program)}
                files[backend] = [
                    app_file(path, name, f"gpu.{name}") for name, path in needed.items() if name not in shared
                ]
        return files

    def versions(self, classes: list[PlanClass], backends: list[str]) -> Versions:
        files = self.files_by_backend(backends)
        versions = {}
        for plan in classes:
            present = [backend for backend in plan.backends if backend in files]
            if not plan.gpu_type or (present and (plan.name != "cuda" or "cuda" in present)):
                versions[plan] = list(dict.fromkeys(file for backend in ["", *present] for file in files[backend]))
        return versions


def element(tag: str, *children: str, indent: int) -> str:
    margin = " " * indent
    return "\n".join(
        [f"{margin}<{tag}>", *(f"{margin}    {child}" for child in children if child), f"{margin}</{tag}>"]
    )


def file_element(file: AppFile, tag: str, physical_tag: str, logical_tag: str, indent: int) -> str:
    return element(
        tag,
        f"<{physical_tag}>{file.physical}</{physical_tag}>",
        f"<{logical_tag}>{file.logical}</{logical_tag}>" if file.logical else "<main_program/>",
        "<copy_file/>" if file.copied else "",
        indent=indent,
    )


def filled(template: str, **values: str | int) -> str:
    return Template(Path(__file__).with_name(template).read_text()).substitute(values, api_version=API_VERSION)


def copy_files(files: list[AppFile], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for file in files:
        shutil.copyfile(file.source, folder / file.physical)
        (folder / file.physical).chmod(0o755)


def resources_of(plan: PlanClass) -> str:
    if not plan.gpu_type:
        return "        <avg_ncpus>1</avg_ncpus>"
    coproc = element("coproc", f"<type>{plan.gpu_type}</type>", "<count>1</count>", indent=8)
    return f"        <plan_class>{plan.name}</plan_class>\n        <avg_ncpus>0.5</avg_ncpus>\n{coproc}"


def write_for_volunteer(versions: Versions, number: int, platform: str, options: argparse.Namespace) -> None:
    everything = list(dict.fromkeys(file for files in versions.values() for file in files))
    copy_files(everything, options.folder)
    infos = [element("file_info", f"<name>{file.physical}</name>", "<executable/>", indent=4) for file in everything]
    blocks = [
        filled(
            "app_version.xml",
            app_name=options.app_name,
            version_number=number,
            platform=platform,
            resources=resources_of(plan),
            file_refs="\n".join(file_element(file, "file_ref", "file_name", "open_name", 8) for file in files),
        ).rstrip()
        for plan, files in versions.items()
    ]
    text = filled("app_info.xml", app_name=options.app_name, files="\n".join(infos), versions="\n".join(blocks))
    (options.folder / "app_info.xml").write_text(text)


def version_folder(number: int, platform: str, plan: PlanClass) -> Path:
    return Path(f"{number // 100}.{number % 100:02}", f"{platform}__{plan.name}" if plan.name else platform)


def version_xml(files: list[AppFile]) -> str:
    entries = [file_element(file, "file", "physical_name", "logical_name", 4) for file in files]
    return filled("version.xml", files="\n".join(entries))


def write_for_project(versions: Versions, number: int, platform: str, app_folder: Path) -> None:
    for plan, files in versions.items():
        folder = app_folder / version_folder(number, platform, plan)
        copy_files(files, folder)
        (folder / "version.xml").write_text(version_xml(files))


def plain_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise argparse.ArgumentTypeError("use only letters, digits, '_', '.' and '-'")
    return text


def add_shared_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--app-name", type=plain_name, default="cwsearch", help="the project's name for the application"
    )
    parser.add_argument("--app-version", type=int, help="BOINC's version number, 123 for 1.23; by default cwsearch's")
    parser.add_argument(
        "--with-cuda", action="store_true", help="have a server send CUDA too, which is a download of 300 MB more"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, as build/release, or an unpacked release")
    parser.add_argument("folder", type=Path, help="where to gather the files")
    parser.add_argument("--project", action="store_true", help="lay the files out for a server")
    add_shared_options(parser)
    parser.add_argument("--without", action="append", choices=["cuda", "opencl"], default=[], help="omit a back end")
    parser.add_argument("--platform", type=plain_name, help="BOINC's name for it; by default that of the programs")
    options = parser.parse_args()

    build = Build(options.build)
    number, platform = options.app_version or build.version_number, options.platform or build.platform
    if not platform:
        parser.error("give --platform for this kind of processor")
    offered = ["cuda", "opencl"] if options.with_cuda or not options.project else ["opencl"]
    backends = [name for name in offered if name not in options.without]
    versions = build.versions(PROJECT_CLASSES if options.project else VOLUNTEER_CLASSES, backends)
    if options.project:
        write_for_project(versions, number, platform, options.folder)
    else:
        write_for_volunteer(versions, number, platform, options)
    print(f"Gathered these versions in {options.folder}: {', '.join(plan.name or 'CPU' for plan in versions)}.")


if __name__ == "__main__":
    main()
