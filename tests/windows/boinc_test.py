"""Runs cwsearch-boinc.exe under Wine and the real client for Linux, in a network namespace of its own:

unshare -rn python3 boinc_test.py LINUX_BUILD WINDOWS_BUILD [SCENARIO...]
"""

import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "boinc"))
import client_test  # noqa: E402
from client import TEMPLATES, Client, text_of  # noqa: E402
from client_test import run  # noqa: E402

SCENARIOS = sys.argv[3:] or [
    "suspend_in_memory",
    "suspend_and_resume",
    "by_ranges",
    "client_restart",
    "abort",
    "assigned_gpu",
]
# The client's process number means nothing under Wine. Without it, the application listens for heartbeats.
LAUNCHER = """#!/bin/sh
sed -i -e '/<client_pid>/d' -e 's|<shm_key>.*|<comm_obj_name>bridge</comm_obj_name>|' init_data.xml
BRIDGED_COMMAND="Z:{root}/cwsearch-boinc.exe $*" exec wine {root}/bridge.exe
"""


class BridgedClient(Client):
    def task_processes(self) -> list[int]:
        """The application comes first."""
        return sorted(
            super().task_processes(), key=lambda pid: "cwsearch-boinc" not in text_of(Path(f"/proc/{pid}/cmdline"))
        )


def main(linux: Path, windows: Path, root: Path) -> None:
    run("x86_64-w64-mingw32-gcc-posix", Path(__file__).with_name("bridge.c"), "-o", root / "bridge.exe")
    shutil.copy(windows / "cwsearch-boinc.exe", root)
    client_test.prepare_project(linux, root, ["wine", root / "cwsearch-boinc.exe"])
    application = root / "application"
    run(sys.executable, TEMPLATES / "gather.py", windows, application, "--platform=x86_64-pc-linux-gnu")
    next(application.glob("cwsearch-boinc_*")).write_text(LAUNCHER.format(root=root))
    for name in SCENARIOS:
        client_test.run_scenario(root, name, BridgedClient)
        print(f"{name}: passed", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="cwsearch-test-") as scratch:
        main(Path(sys.argv[1]).resolve(), Path(sys.argv[2]).resolve(), Path(scratch).resolve())
