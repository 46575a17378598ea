#!/usr/bin/env python3
"""Gathers cwsearch-boinc, its GPU programs and their libraries into one folder, with the XML that BOINC needs.

By default the folder is for a volunteer's projects/URL/ folder, with app_info.xml.
With --project it is for a server's apps/NAME/ folder, with a version.xml for each plan class.
"""

import argparse
import hashlib
import os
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


def output_of(*command: str | Path) -> str:
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout


def libraries_of(program: Path) -> dict[str, Path]:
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
    return AppFile(source, f"{name}_{hashlib.sha256(source.read_bytes()).hexdigest()[:12]}", logical)


def files_by_backend(programs: Path, backends: list[str]) -> dict[str, list[AppFile]]:
    """Those of the main program are under the empty name."""
    main = programs / "cwsearch-boinc"
    shared = libraries_of(main)
    files = {"": [app_file(main, main.name, ""), *(app_file(path, name, name) for name, path in shared.items())]}
    for backend in backends:
        program = programs / f"cwsearch-{backend}"
        if program.exists():
            needed = {program.name: program, **libraries_of(program)}
            files[backend] = [
                app_file(path, name, f"gpu.{name}") for name, path in needed.items() if name not in shared
            ]
    return files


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


def write_for_volunteer(versions: dict[PlanClass, list[AppFile]], number: int, options: argparse.Namespace) -> None:
    everything = list(dict.fromkeys(file for files in versions.values() for file in files))
    copy_files(everything, options.folder)
    infos = [element("file_info", f"<name>{file.physical}</name>", "<executable/>", indent=4) for file in everything]
    blocks = [
        filled(
            "app_version.xml",
            app_name=options.app_name,
            version_number=number,
            platform=options.platform,
            resources=resources_of(plan),
            file_refs="\n".join(file_element(file, "file_ref", "file_name", "open_name", 8) for file in files),
        ).rstrip()
        for plan, files in versions.items()
    ]
    text = filled("app_info.xml", app_name=options.app_name, files="\n".join(infos), versions="\n".join(blocks))
    (options.folder / "app_info.xml").write_text(text)


def write_for_project(versions: dict[PlanClass, list[AppFile]], number: int, options: argparse.Namespace) -> None:
    for plan, files in versions.items():
        name = f"{options.platform}__{plan.name}" if plan.name else options.platform
        folder = options.folder / f"{number // 100}.{number % 100:02}" / name
        copy_files(files, folder)
        entries = [file_element(file, "file", "physical_name", "logical_name", 4) for file in files]
        (folder / "version.xml").write_text(filled("version.xml", files="\n".join(entries)))


def plain_name(text: str) -> str:
    if not re.fullmatch(r"\w[\w.-]*", text):
        raise argparse.ArgumentTypeError("use only letters, digits, '_', '.' and '-'")
    return text


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder, as build/release")
    parser.add_argument("folder", type=Path, help="where to gather the files")
    parser.add_argument("--project", action="store_true", help="lay the files out for a server")
    parser.add_argument(
        "--app-name", type=plain_name, default="cwsearch", help="the project's name for the application"
    )
    parser.add_argument("--app-version", type=int, help="BOINC's version number, 123 for 1.23; by default cwsearch's")
    parser.add_argument("--without", action="append", choices=["cuda", "opencl"], default=[], help="omit a back end")
    machine = os.uname().machine
    platform = f"{machine}-{'pc' if machine == 'x86_64' else 'unknown'}-linux-gnu"
    parser.add_argument("--platform", type=plain_name, default=platform, help=f"by default {platform}")
    options = parser.parse_args()
    program = options.build.absolute() / "cwsearch-boinc"
    if not program.exists():
        sys.exit(f"gather.py: there is no {program}. Install libboinc-app-dev, and build cwsearch again.")

    major, minor, _ = output_of(program, "--version").split()[-1].split(".")
    files = files_by_backend(program.parent, [name for name in ("cuda", "opencl") if name not in options.without])
    versions = {}
    for plan in PROJECT_CLASSES if options.project else VOLUNTEER_CLASSES:
        present = [backend for backend in plan.backends if backend in files]
        if not plan.gpu_type or (present and (plan.name != "cuda" or "cuda" in present)):
            versions[plan] = list(dict.fromkeys(file for backend in ["", *present] for file in files[backend]))
    write = write_for_project if options.project else write_for_volunteer
    write(versions, options.app_version or 100 * int(major) + int(minor), options)
    print(f"Gathered these versions in {options.folder}: {', '.join(plan.name or 'CPU' for plan in versions)}.")


if __name__ == "__main__":
    main()
