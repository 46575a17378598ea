"""Runs cwsearch-boinc under the real BOINC client: client_test.py BUILD_FOLDER [SCENARIO...]

The scenarios mostly sleep, so they run at once, each with its own client in a network namespace that has only loopback.
"""

import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from xml.etree import ElementTree

from client import ACCOUNT_KEY, TEMPLATES, URL, Client, process_fields, tags, wait_for

SKIPPED = 77
FAULTY_DRIVER = "tests/libfaulty_driver.so"
POCL = Path("/etc/OpenCL/vendors/pocl.icd")
START = 1368975618
# A slowed task must outlast the 10 s in which BOINC notices a lost client, and 20 s to a checkpoint under Wine.
SKY_POINTS = {"band_100": 1500, "short": 6, "ranges": 0}
STEPS = """
skyGridFile = sky.txt
dFreq = 1e-5
df1dot = 1e-9
"""
RANGES = """
skyRegion = allsky
mean-mismatch = 0.06
"""
SEARCH = """
DataFiles1 = *.sft
segmentList = segments.txt
Freq = 100
FreqBand = 0.05
f1dot = -4e-9
f1dotBand = 4e-9
computeBSGL = true
getMaxFperSeg = true
SortToplist = 7
Fstar0sc = 15
nCand1 = 200
recalcToplistStats = true
checkpoint-interval = 0.5
"""


def run(*command: str | Path, folder: Path | None = None) -> str:
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)
    assert done.returncode == 0, f"{command} gave {done.returncode}: {done.stderr}"
    return done.stdout


def rows_of(path: Path) -> list[str]:
    return [line for line in path.read_text().splitlines() if not line.startswith("%%")]


def last_own_line(stderr: str) -> str:
    return [line for line in stderr.strip().splitlines() if "called boinc_finish" not in line][-1]


def require_valid_result(client: Client, exact: bool = True) -> str:
    """Gives the task's stderr, as the project would see it."""
    report = client.report()
    stderr = tags("stderr_txt", report)[0]
    assert tags("exit_status", report) == ["0"], report
    assert last_own_line(stderr).startswith("Summary: the task is complete"), stderr
    assert len(stderr) < 5000 and ACCOUNT_KEY not in stderr, stderr

    unbroken = [client.inputs / name for name in client.output_names]
    assert not exact or list(map(rows_of, client.outputs)) == list(map(rows_of, unbroken))
    validator = client.inputs.parents[1] / "bin"
    assert "of which 36 were recomputed" in run(validator / "cwsearch_check", *client.outputs)
    run(validator / "cwsearch_compare", *client.outputs, *unbroken)
    return stderr


def plain(client: Client) -> None:
    client.configure()
    client.start()
    with client.slowed_task() as pid:
        # Its libraries are the gathered ones, under their logical names.
        assert f"{client.slot}/libboinc_api.so" in Path(f"/proc/{pid}/maps").read_text()
        wait_for(
            "progress",
            lambda: 0 < client.shown("fraction done") < 1 and client.shown("CPU time at last checkpoint") > 0,
        )
    stderr = require_valid_result(client)
    assert "Searching on the CPU with 1 thread." in stderr and stderr.count("starts with") == 1, stderr
    assert float(tags("final_cpu_time", client.report())[0]) > 0.1


def suspend_in_memory(client: Client) -> None:
    client.configure(preferences="<leave_apps_in_memory>1</leave_apps_in_memory>")
    client.start()
    with client.slowed_task() as pid:
        client.tell_task("suspend")

        def rests() -> bool:
            before = (client.slot / "toplist.checkpoint").read_bytes()
            time.sleep(4)
            return before == (client.slot / "toplist.checkpoint").read_bytes()

        wait_for("the task to rest", rests)
    # At full speed it would now finish.
    time.sleep(4)
    assert process_fields(pid) and not client.outputs[0].exists()
    client.tell_task("resume")
    assert require_valid_result(client).count("starts with") == 1


def suspend_and_resume(client: Client) -> None:
    client.configure()
    client.start()
    with client.slowed_task() as pid:
        # The client ends a suspended task only if it knows of a checkpoint.
        wait_for("the client to learn of it", lambda: client.shown("CPU time at last checkpoint") > 0)
        client.tell_task("suspend")
        wait_for("the task to exit", lambda: not process_fields(pid))
    assert last_own_line(client.stderr()).startswith("Summary: paused because BOINC asked")
    client.tell_task("resume")
    assert "Resuming from" in require_valid_result(client)


def by_ranges(client: Client) -> None:
    suspend_and_resume(client)
    assert "of a metric bank" in client.report()


def client_restart(client: Client) -> None:
    client.configure()
    client.start()
    with client.slowed_task():
        client.quit()
    assert last_own_line(client.stderr()).startswith("Summary: paused because BOINC asked")
    client.start()
    assert "Resuming from" in require_valid_result(client)


def lost_client(client: Client) -> None:
    client.configure()
    client.start()
    with client.slowed_task() as pid:
        client.kill()
        wait_for("the task to exit", lambda: not process_fields(pid))
    assert last_own_line(client.stderr()).startswith("Summary: paused because the BOINC client has gone")
    client.start()
    assert "Resuming from" in require_valid_result(client)


def killed_task(client: Client) -> None:
    client.configure()
    client.start()
    with client.slowed_task() as pid:
        os.kill(pid, signal.SIGKILL)
    # Again when the checkpoint is gone, and the client does not yet know of the results
    wait_for("the results", lambda: "called boinc_finish" in client.stderr())
    os.kill(client.task_processes()[0], signal.SIGKILL)
    stderr = require_valid_result(client)
    assert [stderr.count(words) for words in ("starts with", "Searching on", "Resuming from")] == [3, 2, 1], stderr


def abort(client: Client) -> None:
    client.configure()
    client.start()
    with client.slowed_task() as pid:
        client.tell_task("abort")
        wait_for("the task to exit", lambda: not process_fields(pid))
    wait_for("its last words", lambda: "Summary: the task was aborted." in client.report())
    assert tags("state", client.report()) == ["6"]
    assert not any(output.exists() for output in client.outputs)


def missing_input(client: Client) -> None:
    client.configure(lost_input="segments.txt")
    client.start()
    report = client.report()
    assert tags("exit_status", report) == ["3"], report
    assert "'segments.txt', resolved to '../../projects/127.0.0.1/vanished'" in report, report
    assert "A file that the task needs is missing" in last_own_line(tags("stderr_txt", report)[0]), report


def absent_gpu(client: Client) -> None:
    client.configure("<coproc><type>NVIDIA</type><count>1</count><device_nums>3</device_nums></coproc>", "nvidia")
    for wait in (1, 2, 3):
        # A new client does not sit out the delay.
        client.start()
        client.wait_for_log(f"The graphics card cannot be used just now (wait {wait} of 3")
        client.kill()
    client.start()
    stderr = require_valid_result(client)
    assert stderr.count("and NVIDIA GPU 3.") == 4 and stderr.count("Summary: postponed") == 3, stderr
    # The GPU program ran from under its versioned name, and took no device in place of the assigned one.
    assert "opencl failed: the assigned GPU was not found" in stderr and "Searching on opencl" not in stderr, stderr
    # This version has no CUDA, which is no failure.
    assert "cuda failed" not in stderr, stderr
    assert "%% fallback: " in client.outputs[0].read_text()


def assigned_gpu(client: Client) -> None:
    """The client itself finds two GPUs, as which the tests' OpenCL driver poses, and may use only the second."""
    build = (client.inputs.parents[1] / "bin/cwsearch").resolve().parent
    client.environment |= {
        "OCL_ICD_VENDORS": str(build / FAULTY_DRIVER),
        "FAULTY_LIBRARY": POCL.read_text().strip(),
        "FAULTY_GPUS": "2",
        "POCL_CACHE_DIR": str(build / "tests/cache/pocl"),
    }
    client.environment.pop("XDG_CACHE_HOME", None)
    # They have the maker of the CPU.
    vendor = "intel_gpu" if "GenuineIntel" in Path("/proc/cpuinfo").read_text() else "ATI"
    first_excluded = f"<exclude_gpu><url>{URL}</url><device_num>0</device_num></exclude_gpu>"
    client.configure(f"<use_all_gpus>1</use_all_gpus>{first_excluded}", f"opencl_{vendor.lower()}")
    client.start()
    wait_for("the results", lambda: "called boinc_finish" in client.stderr())
    own_seconds = sum(map(int, process_fields(client.task_processes()[0])[11:13])) / os.sysconf("SC_CLK_TCK")
    stderr = require_valid_result(client, exact=False)
    assert f"and {vendor} GPU 1." in stderr and "Searching on opencl 1 " in stderr, stderr
    assert "on the CPU" not in stderr, stderr
    # The driver's process did most of the work.
    assert float(tags("final_cpu_time", client.report())[0]) > 1.5 * own_seconds
    assert any((client.project / "cwsearch-cache").iterdir())


SCENARIOS = {
    scenario.__name__: scenario
    for scenario in (
        plain,
        suspend_in_memory,
        suspend_and_resume,
        by_ranges,
        client_restart,
        lost_client,
        killed_task,
        abort,
        missing_input,
        absent_gpu,
        assigned_gpu,
    )
}


def prepare_workunit(build: Path, inputs: Path, application: list[str | Path]) -> None:
    """Its inputs, and its unbroken result."""
    inputs.mkdir(parents=True)
    noise = f"--IFOs=H1,L1 --sqrtSX=1e-23 --startTime={START} --duration=172800 --fmin=99.8 --Band=0.5 --randSeed=1"
    run(build / "cwsearch", "simulate", *noise.split(), "--outSFTdir=.", folder=inputs)
    for file in list(inputs.iterdir()):
        file.rename(inputs / f"{file.name[0]}1.sft")
    (inputs / "search.cfg").write_text(SEARCH + (RANGES if inputs.name == "ranges" else STEPS))
    (inputs / "segments.txt").write_text("".join(f"{START + 43200 * n} {START + 43200 * (n + 1)}\n" for n in range(4)))
    (inputs / "sky.txt").write_text("".join(f"{1 + 0.001 * n:.3f} 0.5\n" for n in range(SKY_POINTS[inputs.name])))
    # Outside a slot it is plain cwsearch.
    arguments = tags("command_line", (TEMPLATES / "cwsearch_in").read_text())[0].split()
    run(*application, *arguments, "--backend=cpu", folder=inputs)
    assert not (inputs / "stderr.txt").exists()


def prepare_project(build: Path, root: Path, application: list[str | Path]) -> None:
    for name in SKY_POINTS:
        prepare_workunit(build, root / "cwsearch_workunits" / name, application)
    (root / "bin").mkdir()
    for program in (build / "cwsearch", TEMPLATES / "cwsearch_check", TEMPLATES / "cwsearch_compare"):
        (root / "bin" / program.name).symlink_to(program)


def gather_application(build: Path, root: Path) -> None:
    # CUDA's libraries are hundreds of megabytes.
    gather = (sys.executable, TEMPLATES / "gather.py", build, "--without=cuda")
    run(*gather, root / "application")
    run(*gather, root / "apps", "--project")
    classes = [name.text for name in ElementTree.parse(TEMPLATES / "plan_class_spec.xml").iter("name")]
    for folder in (root / "apps").glob("*/*"):
        assert folder.name.partition("__")[2] in ["", *classes]
        listed = {name.text for name in ElementTree.parse(folder / "version.xml").iter("physical_name")}
        assert listed | {"version.xml"} == {file.name for file in folder.iterdir()}


def run_scenario(root: Path, name: str, kind: type[Client] = Client) -> None:
    run("ip", "link", "set", "lo", "up")
    workunit = {"absent_gpu": "short", "assigned_gpu": "short", "by_ranges": "ranges"}.get(name, "band_100")
    client = kind(root / name, root / "application", root / "cwsearch_workunits" / workunit)
    try:
        SCENARIOS[name](client)
    except BaseException:
        print(f"The client's log:\n{client.log()}\nThe task's stderr:\n{client.stderr()}")
        raise
    finally:
        client.close()


def main(build: Path, names: list[str]) -> int:
    lacking = [program for program in ("boinc", "boinccmd", "ip", "unshare") if not shutil.which(program)]
    if lacking or subprocess.run(["unshare", "-rn", "ip", "link", "set", "lo", "up"], check=False).returncode != 0:
        print(f"Skipped: this needs {', '.join(lacking) or 'user and network namespaces'}.")
        return SKIPPED
    if not names and not ((build / FAULTY_DRIVER).exists() and POCL.exists() and os.uname().machine == "x86_64"):
        print("The GPU scenarios are left out. They need x86-64, PoCL and the tests' OpenCL driver.")
        names = [name for name in SCENARIOS if not name.endswith("_gpu")]
    with tempfile.TemporaryDirectory(prefix="cwsearch-test-") as scratch:
        root = Path(scratch).resolve()
        prepare_project(build, root, [build / "cwsearch-boinc"])
        gather_application(build, root)
        command = ["unshare", "-rn", sys.executable, "-B", __file__, "--inside", str(root)]
        started = {
            name: subprocess.Popen([*command, name], stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
            for name in names or SCENARIOS
        }
        for name, process in started.items():
            output = process.communicate()[0]
            print(f"{name}: {'FAILED' if process.returncode else 'passed'}\n{output}".rstrip(), flush=True)
        return int(any(process.returncode for process in started.values()))


if __name__ == "__main__":
    if sys.argv[1] == "--inside":
        run_scenario(Path(sys.argv[2]), sys.argv[3])
    else:
        sys.exit(main(Path(sys.argv[1]).resolve(), sys.argv[2:]))
