#!/usr/bin/env python3
"""Installs cwsearch into a BOINC project: the application, its versions and plan classes, the templates, the
validator and the assimilator. Run it as the project's user. Running it again adds only what is missing."""

import argparse
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

sys.dont_write_bytecode = True
import gather  # noqa: E402

HERE = Path(__file__).resolve().parent
SCRIPTS = ("cwsearch_check", "cwsearch_compare", "cwsearch_assimilate")
TEMPLATES = ("cwsearch_in", "cwsearch_out")


def replace_file(path: Path, contents: bytes, mode: int) -> None:
    """In one step, since the project's daemons may be reading or running it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.new")
    draft.touch(0o600)
    draft.write_bytes(contents)
    if path.exists():
        mode = path.stat().st_mode
        shutil.chown(draft, group=path.stat().st_gid)
    draft.chmod(mode)
    draft.replace(path)


class XmlFile:
    """Edits the text, so that the project's comments and layout stay."""

    def __init__(self, path: Path, if_absent: str = "") -> None:
        self.path = path
        self.text = path.read_text() if path.exists() else if_absent

    def find(self, pattern: str) -> re.Match[str] | None:
        blanked = re.sub(r"<!--.*?-->", lambda comment: " " * len(comment[0]), self.text, flags=re.DOTALL)
        return re.search(pattern, blanked, re.DOTALL)

    def has_named(self, tag: str, name: str) -> bool:
        return bool(self.find(rf"<{tag}>((?!</{tag}>).)*<name>\s*{re.escape(name)}\s*</name>"))

    def substitute(self, pattern: str, text: str) -> bool:
        if found := self.find(pattern):
            self.text = self.text[: found.start()] + text + self.text[found.end() :]
        return bool(found)

    def add(self, parent: str, element: str) -> None:
        self.substitute(rf"<{parent}\s*/>", f"<{parent}></{parent}>")
        if not self.substitute(f"</{parent}>", f"{element}\n</{parent}>"):
            sys.exit(f"{self.path} has no <{parent}>. Add an empty one.")

    def save(self) -> None:
        replace_file(self.path, self.text.encode(), 0o644)


def least_glibc(files: list[gather.AppFile]) -> int:
    """As BOINC writes it: 228 for 2.28. It is 0 for Windows."""
    minors = (minor for file in files for minor in re.findall(rb"\0GLIBC_2\.(\d+)(?=[.\0])", file.source.read_bytes()))
    return max((200 + int(minor) for minor in minors), default=0)


def class_definition(name: str, shipped_name: str, glibc: int) -> str:
    shipped = (HERE / "plan_class_spec.xml").read_text()
    rules = re.search(f"<name>{shipped_name}</name>\n(.*?) *</plan_class>", shipped, re.DOTALL)
    limit = f"        <min_libc_version>{glibc}</min_libc_version>\n" if glibc else ""
    return f"    <plan_class>\n        <name>{name}</name>\n{limit}{rules[1] if rules else ''}    </plan_class>"


def declare_classes(versions: gather.Versions, classes: XmlFile) -> gather.Versions:
    """A limit on glibc shuts out Windows, and belongs to one build. So Linux gets classes whose names hold it."""
    renamed = {}
    for plan, files in versions.items():
        glibc = least_glibc(files)
        name = f"{plan.name or 'cpu'}_glibc{glibc}" if glibc else plan.name
        if name and not classes.has_named("plan_class", name):
            classes.add("plan_classes", class_definition(name, plan.name, glibc))
        renamed[replace(plan, name=name)] = files
    return renamed


def declare_app(declarations: XmlFile, app: str, platforms: list[str]) -> None:
    if not declarations.has_named("app", app):
        # Without min_version, workunits that are pinned to an older version would never be sent.
        fields = (
            f"<name>{app}</name>",
            "<user_friendly_name>Search for continuous gravitational waves</user_friendly_name>",
            "<min_version>1</min_version>",
        )
        declarations.add("boinc", gather.element("app", *fields, indent=4))
    for platform in platforms:
        if not declarations.has_named("platform", platform):
            fields_of_platform = (f"<name>{platform}</name>", f"<user_friendly_name>{platform}</user_friendly_name>")
            declarations.add("boinc", gather.element("platform", *fields_of_platform, indent=4))


def configure(config: XmlFile, app: str) -> None:
    # Otherwise one volunteer may get both copies of a workunit, and so validate their own result.
    rule = "one_result_per_user_per_wu"
    if not config.substitute(rf"<{rule}\s*/>|<{rule}>.*?</{rule}>", f"<{rule}>1</{rule}>"):
        config.add("config", f"    <{rule}>1</{rule}>")
    daemons = {
        "validator": "--init_script cwsearch_check --compare_script cwsearch_compare",
        "assimilator": "--script cwsearch_assimilate",
    }
    for kind, arguments in daemons.items():
        if not config.find(rf"<cmd>[^<]*{kind}[^<]*-app\s+{re.escape(app)}[\s<]"):
            config.add(
                "daemons", gather.element("daemon", f"<cmd>script_{kind} --app {app} {arguments}</cmd>", indent=4)
            )


def install_tools(project: Path, cwsearch: Path) -> None:
    for name, library in gather.libraries_of(cwsearch).items():
        replace_file(project / "lib/cwsearch" / name, library.read_bytes(), 0o755)
    for program in (cwsearch, *(HERE / name for name in SCRIPTS)):
        replace_file(project / "bin" / program.name, program.read_bytes(), 0o755)
    for name in TEMPLATES:
        if not (project / "templates" / name).exists():
            replace_file(project / "templates" / name, (HERE / name).read_bytes(), 0o644)


def run_tool(project: Path, *command: str) -> None:
    done = subprocess.run(
        command, cwd=project, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )
    # BOINC's PHP tools exit with 0 when they give up.
    if done.returncode != 0 or re.search(r"(?i)\berror\b|not found|can't|unable to", done.stdout):
        sys.exit(f"{done.stdout.rstrip()}\n{command[0]} failed. Mend that, and run this command again.")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("project", type=Path, help="the project's folder, which has config.xml")
    parser.add_argument(
        "builds", type=Path, nargs="+", help="build folders or unpacked releases; the first must run on this server"
    )
    gather.add_shared_options(parser)
    options = parser.parse_args()
    project, app = options.project.absolute(), options.app_name
    if not all((project / name).is_file() for name in ("config.xml", "project.xml", "bin/update_versions")):
        sys.exit(f"{project} is not a BOINC project's folder. Name the one that make_project made.")
    builds = [gather.Build(folder) for folder in options.builds]
    cwsearch = builds[0].program("cwsearch")
    if not cwsearch or cwsearch.suffix == ".exe":
        sys.exit(f"{builds[0].folder} has no cwsearch for the validator. Name a Linux build first.")
    if len({build.platform for build in builds}) < len(builds) or len({build.version_number for build in builds}) > 1:
        sys.exit("Name one build for each system, all of one version of cwsearch.")

    classes = XmlFile(project / "plan_class_spec.xml", "<plan_classes>\n</plan_classes>\n")
    if not classes.path.exists() and any(path.parts[-3] != app for path in project.glob("apps/*/*/*__*")):
        sys.exit(
            f"Other applications use built-in plan classes, which {classes.path} would turn off. Write them there."
        )
    number = options.app_version or builds[0].version_number
    backends = ["cuda", "opencl"] if options.with_cuda else ["opencl"]
    versions = {
        build.platform: declare_classes(build.versions(gather.PROJECT_CLASSES, backends), classes) for build in builds
    }
    for platform, plans in versions.items():
        for plan, files in plans.items():
            listing = project / "apps" / app / gather.version_folder(number, platform, plan) / "version.xml"
            if listing.exists() and listing.read_text() != gather.version_xml(files):
                sys.exit(f"{listing.parent} holds another build. Give a higher --app-version.")
    declarations, config = XmlFile(project / "project.xml"), XmlFile(project / "config.xml")
    declare_app(declarations, app, list(versions))
    configure(config, app)

    install_tools(project, cwsearch)
    for file in (classes, declarations):
        file.save()
    run_tool(project, "bin/xadd")
    config.save()
    for platform, plans in versions.items():
        gather.write_for_project(plans, number, platform, project / "apps" / app)
    run_tool(project, "bin/update_versions", "--noconfirm")
    for platform, plans in versions.items():
        print(f"Installed version {number} for {platform}: {', '.join(plan.name or 'CPU' for plan in plans)}.")
    print("Run bin/stop and bin/start in the project's folder to start the daemons.")


if __name__ == "__main__":
    main()
