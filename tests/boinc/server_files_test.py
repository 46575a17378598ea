"""install.py and the daemons' scripts, in a stand-in for a BOINC project: server_files_test.py BUILD_FOLDER"""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path
from xml.etree import ElementTree

BUILD = Path(sys.argv.pop(1)).resolve()
SHIPPED = Path(__file__).resolve().parents[2] / "boinc"
CONFIG = """<boinc><config><!-- Ours --><one_result_per_user_per_wu>0</one_result_per_user_per_wu></config>
<daemons><!-- <daemon><cmd>old_validator -app cwsearch </cmd></daemon> --><daemon><cmd>feeder</cmd></daemon></daemons>
</boinc>"""
SEARCH = (
    "DataFiles1=*.sft\ntStack=14400\nnStacksMax=2\nskyRegion=(1,0.2)\nFreq=100\nFreqBand=0.01\ndFreq=1e-4\nnCand1=20\n"
)


class ServerFilesTest(unittest.TestCase):
    def setUp(self) -> None:
        self.project = Path(tempfile.mkdtemp(prefix="cwsearch-test-"))
        self.addCleanup(shutil.rmtree, self.project)
        (self.project / "bin").mkdir()
        (self.project / "config.xml").write_text(CONFIG)
        (self.project / "project.xml").write_text("<boinc>\n</boinc>\n")
        for tool in ("xadd", "update_versions"):
            (self.project / "bin" / tool).write_text(f"#!/bin/sh\necho {tool} >>ran\n")
            (self.project / "bin" / tool).chmod(0o755)
        self.assertEqual(self.install().returncode, 0)

    def run_in(self, folder: Path, *command: str | Path) -> subprocess.CompletedProcess[str]:
        return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)

    def install(self) -> subprocess.CompletedProcess[str]:
        return self.run_in(self.project, sys.executable, SHIPPED / "install.py", ".", BUILD)

    def xml(self, name: str) -> ElementTree.Element:
        return ElementTree.parse(self.project / name).getroot()

    def test_install(self) -> None:
        self.assertEqual((self.project / "ran").read_text().split(), ["xadd", "update_versions"])
        self.assertEqual(self.xml("project.xml").findtext("app/name"), "cwsearch")
        self.assertEqual(self.xml("config.xml").findtext("config/one_result_per_user_per_wu"), "1")
        daemons = [command.text.split()[0] for command in self.xml("config.xml").iter("cmd")]
        self.assertEqual(daemons, ["feeder", "script_validator", "script_assimilator"])
        limits = {plan.findtext("name"): plan.findtext("min_libc_version") for plan in self.xml("plan_class_spec.xml")}
        self.assertEqual({folder.name.split("__")[1] for folder in self.project.glob("apps/cwsearch/*/*")}, set(limits))
        self.assertTrue(all(int(limit) >= 228 and "cuda" not in name for name, limit in limits.items()), limits)
        inputs = self.xml("templates/cwsearch_in").findall("file_info")
        self.assertEqual([info.find("no_delete") is not None for info in inputs], [True] * 5)

        before = {file: file.read_text() for file in self.project.glob("*.xml")}
        self.assertIn("<!-- Ours -->", before[self.project / "config.xml"])
        self.assertEqual(self.install().returncode, 0)
        self.assertEqual({file: file.read_text() for file in before}, before)

        next(self.project.glob("apps/cwsearch/*/*/version.xml")).write_text("<version/>")
        self.assertIn("Give a higher --app-version", self.install().stderr)

    def test_only_a_fault_of_the_result_rejects_it(self) -> None:
        inputs, cwsearch = self.project / "cwsearch_workunits/night_7", self.project / "bin/cwsearch"
        inputs.mkdir(parents=True)
        (inputs / "search.cfg").write_text(SEARCH)
        good, bad = self.project / "night_7_0_r1_0", self.project / "night_7_1_r2_0"
        noise = "--IFOs=H1 --sqrtSX=1e-23 --startTime=1368975618 --duration=28800 --fmin=99.8 --Band=0.4 --outSFTdir=."
        self.run_in(inputs, cwsearch, "simulate", *noise.split())
        self.run_in(inputs, cwsearch, "search", "@search.cfg", "-o", good)
        bad.write_bytes(good.read_bytes()[:-300])

        def verdict(script: str, *files: Path) -> int:
            return self.run_in(self.project, self.project / "bin" / f"cwsearch_{script}", *files).returncode

        never_sent = self.project / "night_7_2_r3_0"
        self.assertEqual([verdict("check", file) for file in (good, bad, never_sent)], [0, 1, 1])
        self.assertEqual([verdict("compare", good, file) for file in (good, bad)], [0, 1])
        self.assertEqual(verdict("compare", good, self.project / "unmounted" / good.name), 3)
        sft = next(inputs.glob("*.sft"))
        sft.write_bytes(sft.read_bytes()[:-10])
        self.assertEqual(verdict("check", good), 3)
        cwsearch.unlink()
        self.assertEqual([verdict("check", good), verdict("compare", good, good)], [3, 3])

    def test_assimilator(self) -> None:
        upload, script = self.project / "first_run_12_1_r99_0", self.project / "bin/cwsearch_assimilate"
        upload.write_text("shard")
        self.assertEqual(self.run_in(self.project, script, "5", upload).returncode, 0)
        self.assertEqual((self.project / "cwsearch_results/first_run/first_run_12.0").read_text(), "shard")
        self.assertNotEqual(self.run_in(self.project, script, "6", f"{upload}0").returncode, 0)
        self.run_in(self.project, script, "--error", "2", "first_run_13", "7", "0")
        self.assertIn("first_run_13", (self.project / "cwsearch_results/failed.txt").read_text())


if __name__ == "__main__":
    unittest.main()
