"""A real BOINC client with one task and no server. Use it only inside a network namespace of its own."""

import contextlib
import os
import re
import signal
import subprocess
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path

TEMPLATES = Path(__file__).resolve().parents[2] / "boinc"
URL = "http://127.0.0.1/"
ACCOUNT_KEY = "the-volunteers-secret"


def tags(name: str, text: str) -> list[str]:
    return re.findall(f"<{name}>(.*?)</{name}>", text, re.DOTALL)


def wait_for(what: str, condition: Callable[[], object], seconds: float = 400) -> None:
    """The limit ends a hang. With sanitizers, the scenarios' tasks share two cores for minutes."""
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.05)


def text_of(path: Path) -> str:
    try:
        return path.read_text(errors="replace")
    except OSError:
        return ""


def process_fields(pid: int) -> list[str]:
    """Those of /proc/PID/stat from the state on. Empty if the process has ended."""
    fields = text_of(Path(f"/proc/{pid}/stat")).rpartition(")")[2].split()
    return [] if fields[:1] == ["Z"] else fields


def send(pid: int, number: int) -> None:
    with contextlib.suppress(ProcessLookupError):
        os.kill(pid, number)


class Client:
    """The task follows the shipped templates, and its application is the gathered folder."""

    def __init__(self, folder: Path, application: Path, inputs: Path) -> None:
        self.folder, self.inputs = folder, inputs
        self.task = f"{inputs.name}_0"
        self.project = folder / "projects/127.0.0.1"
        self.slot = folder / "slots/0"
        self.project.mkdir(parents=True)
        for file in application.iterdir():
            os.link(file, self.project / file.name)
        self.output_names = tags("open_name", (TEMPLATES / "cwsearch_out").read_text())
        self.outputs = [self.project / f"{self.task}_r7_{number}" for number in range(len(self.output_names))]
        self.environment = dict(os.environ)
        self.process: subprocess.Popen[bytes] | None = None

    def configure(self, options: str = "", plan_class: str = "", preferences: str = "", lost_input: str = "") -> None:
        # Without no_priority_change, the task would starve on a busy test machine.
        (self.folder / "cc_config.xml").write_text(
            "<cc_config><options><dont_contact_ref_site>1</dont_contact_ref_site><no_info_fetch>1</no_info_fetch>\n"
            "<skip_cpu_benchmarks>1</skip_cpu_benchmarks><no_priority_change>1</no_priority_change>\n"
            f"{options}</options></cc_config>\n"
        )
        (self.folder / "global_prefs_override.xml").write_text(
            f"<global_preferences><disk_interval>1</disk_interval>{preferences}</global_preferences>\n"
        )
        (self.folder / "account_127.0.0.1.xml").write_text(
            f"<account>\n<master_url>{URL}</master_url>\n<authenticator>{ACCOUNT_KEY}</authenticator>\n</account>\n"
        )

        template = (TEMPLATES / "cwsearch_in").read_text()
        files = inputs = outputs = ""
        for number, name in enumerate(tags("open_name", template)):
            physical = self.project / f"input_{number}"
            if name == lost_input:
                # The client checks inputs before each start, so it is handed the link that a vanished file leaves.
                physical.write_text("<soft_link>../../projects/127.0.0.1/vanished</soft_link>\n")
            else:
                os.link(self.inputs / name, physical)
            files += f"<file><name>{physical.name}</name><nbytes>{physical.stat().st_size}</nbytes>"
            files += "<status>1</status></file>\n"
            inputs += f"<file_ref><file_name>{physical.name}</file_name><open_name>{name}</open_name>"
            inputs += f"{'<copy_file/>' if name == lost_input else ''}</file_ref>\n"
        for physical, name in zip(self.outputs, self.output_names, strict=True):
            files += f"<file><name>{physical.name}</name><max_nbytes>1e7</max_nbytes><status>0</status>"
            files += f"<upload_url>{URL}up</upload_url></file>\n"
            outputs += f"<file_ref><file_name>{physical.name}</file_name><open_name>{name}</open_name></file_ref>\n"
        limits = "\n".join(re.findall("<rsc_.*", template))
        app_info = (self.project / "app_info.xml").read_text()
        version = f"<version_num>{tags('version_num', app_info)[0]}</version_num>"
        (self.folder / "client_state.xml").write_text(
            f"<client_state><project><master_url>{URL}</master_url><project_name>test</project_name>"
            f"<dont_request_more_work/></project>\n{files}"
            f"<workunit><name>{self.inputs.name}</name><app_name>cwsearch</app_name>{version}\n"
            f"<command_line>{tags('command_line', template)[0]}</command_line>\n{limits}\n{inputs}</workunit>\n"
            f"<result><name>{self.task}</name><wu_name>{self.inputs.name}</wu_name>{version}\n"
            f"<platform>{tags('platform', app_info)[0]}</platform>"
            f"<plan_class>{plan_class}</plan_class>\n"
            f"<state>2</state><report_deadline>4000000000</report_deadline>\n{outputs}</result>\n"
            "<user_run_request>1</user_run_request><user_gpu_request>1</user_gpu_request>\n"
            "<user_network_request>3</user_network_request></client_state>\n"
        )

    def start(self) -> None:
        with (self.folder / "log").open("a") as log:
            command = ["boinc", "--dir", ".", "--allow_multiple_clients"]
            self.process = subprocess.Popen(command, cwd=self.folder, stdout=log, stderr=log, env=self.environment)

    def command(self, *words: str) -> str:
        return subprocess.run(["boinccmd", *words], cwd=self.folder, check=True, capture_output=True, text=True).stdout

    def tell_task(self, operation: str) -> None:
        self.command("--task", URL, self.task, operation)

    def shown(self, name: str) -> float:
        """A figure that the client shows for the running task."""
        time.sleep(0.3)
        found = re.search(f"{name}: (\\S+)", self.command("--get_tasks"))
        return float(found[1]) if found else 0

    def quit(self) -> None:
        assert self.process
        self.command("--quit")
        self.process.wait(120)

    def kill(self) -> None:
        if self.process:
            self.process.kill()
            self.process.wait()

    def log(self) -> str:
        return text_of(self.folder / "log")

    def wait_for_log(self, words: str) -> None:
        wait_for(words, lambda: words in self.log())

    def stderr(self) -> str:
        return text_of(self.slot / "stderr.txt")

    def task_processes(self) -> list[int]:
        found = []
        for entry in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if (entry / "cwd").readlink() == self.slot:
                    found.append(int(entry.name))
        return sorted(found)

    @contextlib.contextmanager
    def slowed_task(self) -> Iterator[int]:
        """Gives the task's process id once it has a checkpoint. It gets 2% of a core, as on a slow computer."""
        wait_for("the task to start", lambda: "starts with" in self.stderr())
        pid = self.task_processes()[0]
        released = threading.Event()

        def throttle() -> None:
            while process_fields(pid) and not released.wait(0.002):
                send(pid, signal.SIGSTOP)
                time.sleep(0.1)
                send(pid, signal.SIGCONT)

        thread = threading.Thread(target=throttle)
        thread.start()
        try:
            wait_for("a checkpoint", (self.slot / "toplist.checkpoint").exists)
            yield pid
        finally:
            released.set()
            thread.join()

    def report(self) -> str:
        """Waits for the task's end, and gives what the client would tell the project of it."""

        def result() -> str:
            return "".join(tags("result", text_of(self.folder / "client_state.xml")))

        wait_for("the task to end", lambda: "<stderr_out>" in result() and "<state>2<" not in result())
        return result()

    def close(self) -> None:
        self.kill()
        for pid in self.task_processes():
            send(pid, signal.SIGKILL)
