"""Tests `cwsearch compare` on honest, rounded and forged results: compare_test.py BUILD_FOLDER"""

import random
import shutil
import subprocess
import sys
import tempfile
import unittest
from collections.abc import Callable
from pathlib import Path

PROGRAM = Path(sys.argv[1]).resolve() / "cwsearch"
START = 1368975618
SEARCH = (
    "--DataFiles1=noise/*.sft --tStack=43200 --nStacksMax=4 --gridType1=0 --skyRegion=(1,.5),(1.1,.5),(1.1,.6),(1,.6) "
    f"--dAlpha=0.06 --dDelta=0.06 --refTime={START} --Freq=100 --FreqBand=0.02 --dFreq=1e-5 --f1dot=-2e-9 "
    "--f1dotBand=2e-9 --df1dot=1e-9 --computeBSGL --Fstar0sc=15 --nCand1=60 --backend=cpu --threads=1"
)
THREE_LISTS = f"{SEARCH} --getMaxFperSeg --SortToplist=7 --recalcToplistStats --loudestSegOutput"
SUFFIXES = ("", "-BSGLtL", "-BtSGLtL")
Row = dict[str, float]


def crc_of_byte(crc: int) -> int:
    for _ in range(8):
        crc = crc >> 1 ^ (0xD800000000000000 if crc & 1 else 0)
    return crc


CRC_TABLE = [crc_of_byte(byte) for byte in range(256)]


def crc64(data: bytes) -> int:
    crc = 2**64 - 1
    for byte in data:
        crc = crc >> 8 ^ CRC_TABLE[(crc ^ byte) & 255]
    return crc ^ (2**64 - 1)


class CompareTest(unittest.TestCase):
    folder: Path

    @classmethod
    def setUpClass(cls) -> None:
        cls.folder = Path(tempfile.mkdtemp(prefix="cwsearch-test-"))
        cls.addClassCleanup(shutil.rmtree, cls.folder)
        line = f"--injectionSources={{Alpha=0;Delta=1.2;Freq=100.008;refTime={START};h0=3e-22;cosi=1;psi=0;phi0=0}}"
        noise = f"simulate --sqrtSX=1e-23 --startTime={START} --duration=172800 --fmin=99.8 --Band=0.5"
        for name, more in [
            ("noise", "--IFOs=H1,L1 --randSeed=1"),
            ("other", "--IFOs=H1,L1 --randSeed=2"),
            ("line", f"--IFOs=H1 --randSeed=3 {line}"),
            ("line", "--IFOs=L1 --randSeed=4"),
        ]:
            (cls.folder / name).mkdir(exist_ok=True)
            cls.make(f"{noise} {more} --outSFTdir={name}")
        cls.make(f"search {THREE_LISTS} --fnameout=a")

    @classmethod
    def cwsearch(cls, *arguments: str) -> subprocess.CompletedProcess[str]:
        return subprocess.run([PROGRAM, *arguments], cwd=cls.folder, capture_output=True, text=True, check=False)

    @classmethod
    def make(cls, command: str) -> None:
        done = cls.cwsearch(*command.split())
        assert done.returncode == 0, done.stderr

    def rows(self, name: str) -> list[Row]:
        lines = (self.folder / name).read_text().splitlines()
        start = lines.index("%% columns:") + 2
        columns = lines[start - 1].split()[1:]
        return [dict(zip(columns, map(float, line.split()), strict=True)) for line in lines[start:-1]]

    def forge(self, name: str, rows: list[Row], edit_header: Callable[[str], str] = str) -> str:
        """A copy of a result with other rows, and the count and checksum to match."""
        body = "".join(" ".join(map(repr, row.values())) + "\n" for row in rows)
        fields = {"%% rows": f"{len(rows)}", "%% rows checksum": f"{crc64(body.encode()):016x}"}
        header = ""
        for line in (self.folder / name).read_text().splitlines()[:-1]:
            key = line.partition(":")[0]
            header += f"{key}: {fields[key]}\n" if key in fields else f"{line}\n" if line.startswith("%%") else ""
        (self.folder / f"forged-{name}").write_text(f"{edit_header(header)}{body}%DONE\n")
        return f"forged-{name}"

    def verdict(self, reason: str, *arguments: str) -> None:
        """An empty reason expects acceptance."""
        done = self.cwsearch("compare", *arguments)
        self.assertEqual(done.returncode, 1 if reason else 0, done.stdout + done.stderr)
        self.assertIn(reason, done.stderr)
        self.assertEqual(len((done.stdout + done.stderr).splitlines()), 1)

    def both_ways(self, reason: str, one: str, other: str) -> None:
        self.verdict(reason, one, other)
        self.verdict(reason, other, one)

    def recomputed(self, reason: str, search: str, *names: str, sample: int = 12) -> None:
        self.verdict(reason, "--check", f"--search={search}", f"--sample={sample}", "--seed=1", *names)

    def test_results_of_several_files(self) -> None:
        self.make(f"search {THREE_LISTS} --fnameout=b --threads=2 --exhaustive")
        a, b = (["a" + suffix for suffix in SUFFIXES], ["b" + suffix for suffix in SUFFIXES])
        self.verdict("", *a, *b)
        self.verdict("", "--check", *a)
        self.verdict("same order", *a, *reversed(b))
        self.verdict("cannot be so divided", *a, *b[:2])
        self.verdict("second toplist", "--check", "a", "b")
        self.verdict("is no near-tie", *a, *b[:2], self.forge(b[2], self.moved(self.rows(b[2]), "log10BtSGLtL", max)))

    @staticmethod
    def moved(rows: list[Row], statistic: str, pick: Callable[..., Row], change: float = 0) -> list[Row]:
        """With the highest or lowest row at another template nearby."""
        row = pick(rows, key=lambda row: (row[statistic], row.get("<2F>")))
        row["freq"] += 1e-7
        row[statistic] += change
        return rows

    def test_rounding_is_accepted_and_no_more(self) -> None:
        generator = random.Random(1)
        for suffix in SUFFIXES:
            rows = self.rows("a" + suffix)
            for row in rows:
                for column in row:
                    if "2F" in column and not column.endswith("seg") or column.startswith("log10"):
                        row[column] += generator.uniform(-0.99, 0.99) * (
                            1e-3 + 1e-4 * row["<2F>"] * ("_" not in column)
                        )
                row["alpha"] += generator.choice([-1e-12, 0, 1e-12])
            self.both_ways("", "a" + suffix, self.forge("a" + suffix, rows))
        for column, value in self.rows("a")[7].items():
            if ("2F" in column or column.startswith("log10")) and not column.endswith("seg"):
                rows = self.rows("a")
                rows[7][column] = value + (1.1e-3 + 1e-4 * value if column == "<2F>" else 0.03)
                self.both_ways(f"has {column} = ", "a", self.forge("a", rows))

    def test_only_near_ties_may_differ(self) -> None:
        for suffix, statistic in zip(SUFFIXES, ("<2F>", "log10BSGLtL", "log10BtSGLtL"), strict=True):
            name = "a" + suffix
            self.both_ways("", name, self.forge(name, self.moved(self.rows(name), statistic, min, -5e-4)))
            self.both_ways("no near-tie", name, self.forge(name, self.moved(self.rows(name), statistic, min, -0.05)))
            self.both_ways("no near-tie", name, self.forge(name, self.moved(self.rows(name), statistic, max)))

    def test_another_choice_among_rows_tied_in_btsgltl(self) -> None:
        self.make(f"search {THREE_LISTS} --fnameout=long --nCand1=200")
        ranked = sorted(self.rows("long-BtSGLtL"), key=lambda row: (-row["log10BtSGLtL"], -row["<2F>"]))
        values = [row["log10BtSGLtL"] for row in ranked]
        size = next(place for place in range(20, 190) if len(set(values[place - 2 : place + 2])) == 1)
        self.make(f"search {THREE_LISTS} --fnameout=tied --nCand1={size}")
        self.both_ways("", "tied-BtSGLtL", self.forge("tied-BtSGLtL", ranked[: size - 2] + ranked[size : size + 2]))

    def test_a_forged_row_cannot_widen_the_tolerance(self) -> None:
        rows = [row | {"freq": row["freq"] + 1e-7, "<2F>": 500, "<2F_H1>": 1e12} for row in self.rows("a")]
        self.both_ways("no near-tie", "a", self.forge("a", rows))

    def test_number_counts_may_differ_in_few_rows(self) -> None:
        self.make(f"search {SEARCH} --SortToplist=1 --fnameout=nc")
        self.recomputed("", f"{SEARCH} --SortToplist=1", "nc")
        for count, change, reason in [(2, 1, ""), (1, 2, "has nc = "), (30, 1, "more than rounding explains")]:
            rows = self.rows("nc")
            for row in rows[:count]:
                row["nc"] -= change
            self.both_ways(reason, "nc", self.forge("nc", rows))

    def test_each_band_has_its_own_end(self) -> None:
        # The line makes one band's end far higher than another's. Spin-down shifts the bands at the reference time.
        search = f"{SEARCH} --DataFiles1=line/*.sft --toplist-band=0.005 --nCand1=10 --refTime={START - 2000000}"
        self.make(f"search {search} --fnameout=bands")
        self.recomputed("", search, "bands")
        for reason, pick in [("", min), ("no near-tie", max)]:
            rows = self.rows("bands")
            loudest = sorted(rows, key=lambda row: row["<2F>"])[-10:]
            self.moved(loudest, "<2F>", pick)
            self.both_ways(reason, "bands", self.forge("bands", rows))

    def test_damaged_files_fail(self) -> None:
        whole = (self.folder / "a").read_text()
        last_digit = len(whole) - len("\n%DONE\n") - 1
        damaged = {
            "%DONE": whole[:-6],
            "": whole[: len(whole) // 2],
            "checksum": f"{whole[:last_digit]}{(int(whole[last_digit]) + 1) % 10}{whole[last_digit + 1 :]}",
            "not written by cwsearch": "%% columns:\n%% freq 2F\n100 4\n%DONE\n",
            "plain text": "\0" * 1000,
        }
        for reason, text in damaged.items():
            (self.folder / "damaged").write_text(text)
            self.verdict(reason or "damaged", "--check", "damaged")
            self.both_ways(reason or "damaged", "a", "damaged")
        for name in ("absent", "noise", "/dev/zero"):
            self.verdict("ordinary file", "--check", name)
        self.verdict("--size-limit", "--check", "--size-limit=1KiB", "a")
        self.verdict("unknown option", "--no-such-option", "a", "a")

    def test_impossible_numbers_fail_despite_their_checksum(self) -> None:
        for column, value, reason in [
            ("<2F>", float("nan"), "finite"),
            ("freq", float("inf"), "finite"),
            ("<2F>", 1e300, "impossible"),
            ("<2F_L1>", -1, "impossible"),
            ("nc", 5, "impossible"),
            ("lseg", 0.5, "impossible"),
        ]:
            rows = self.rows("a")
            rows[3][column] = value
            self.verdict(reason, "--check", self.forge("a", rows))
        self.verdict("too few", "--check", self.forge("a", self.rows("a")[1:]))
        self.verdict("more rows", "--check", self.forge("a", self.rows("a") * 2))

    def test_foreign_results_fail(self) -> None:
        for more, reason in [("--DataFiles1=other/*.sft", "data fingerprint"), ("--Freq=100.001", "plan fingerprint")]:
            self.make(f"search {THREE_LISTS} {more} --fnameout=foreign")
            self.both_ways(reason, "a", "foreign")
            self.verdict(reason, "--check", "a", "foreign-BSGLtL")
            self.recomputed(reason, THREE_LISTS, *("foreign" + suffix for suffix in SUFFIXES))

    def test_invented_numbers_fail_recomputation(self) -> None:
        def check(reason: str, rows: list[Row], edit_header: Callable[[str], str] = str) -> None:
            forged = self.forge("a", rows, edit_header)
            self.verdict("", "--check", forged)
            self.recomputed(reason, THREE_LISTS, forged, "a-BSGLtL", "a-BtSGLtL")

        check("", self.rows("a"))
        for column in ("<2F>", "<2F_H1>", "max2F", "<2Fr>", "2Fl_L1"):
            check(f"has {column} = ", [row | {column: row[column] * 1.03 + 0.2} for row in self.rows("a")])
        rows = self.rows("a")
        rows[30]["<2F>"] = 99
        check("row 31 ", rows)
        check("no template", self.moved(self.rows("a"), "<2F>", min))
        check("repeats another row", self.rows("a")[:1] * 60)
        check("least 2F", [], lambda header: "%% least 2F: 1000\n" + header)
        self.recomputed("writes 3 toplists", THREE_LISTS, "a")

    def test_honest_results_pass_recomputation(self) -> None:
        orbit = f"--orbitasini=0.01 --orbitasiniBand=0.01 --dorbitasini=0.01 --orbitPeriod=70000 --orbitTp={START}"
        for more in [
            "--DataFiles1=line/*.sft",
            "--DataFiles1=line/*.sft --SortToplist=2 --BSGLlogcorr --recalcToplistStats",
            "--f2dot=0 --f2dotBand=2e-14 --df2dot=1e-14 --gamma2Refine=3 --f3dot=1e-22 --FreqBand=0.002",
            f"{orbit} --orbitTpBand=100 --dorbitTp=100 --FreqBand=0.002",
            "--FreqBand=0 --f1dotBand=0 --f1dot=0",
        ]:
            with self.subTest(more):
                self.make(f"search {SEARCH} {more} --fnameout=honest")
                self.recomputed("", f"{SEARCH} {more}", "honest", sample=60)

    def test_results_of_coherent(self) -> None:
        coherent = (
            "--DataFiles=noise/*.sft --Alpha=1 --Delta=0.5 --Freq=100 --FreqBand=0.002 --dFreq=4e-6 --f1dot=-1e-10 "
            "--f1dotBand=1e-10 --df1dot=1e-10 --backend=cpu --outputFstat=rows"
        )
        orbit = f"--orbitasini=0.01 --orbitPeriod=70000 --orbitTp={START}.25"
        for more in [
            "--NumCandidatesToKeep=20 --computeBSGL --Fstar0=3 --RankingStatistic=BSGL --outputLoudest=loudest",
            f"--FracCandidatesToKeep=0.01 {orbit}",
            f"--NumCandidatesToKeep=20 {orbit} --orbitTpBand=100 --dorbitTp=100",
            "--TwoFthreshold=0",
            "--TwoFthreshold=5 --clusterOnScanline=2",
            "--TwoFthreshold=10",
        ]:
            with self.subTest(more):
                self.make(f"coherent {coherent} {more}")
                check = ("--check", f"--coherent={coherent} {more}")
                self.verdict("", *check, "rows")
                self.both_ways(
                    "", "rows", self.forge("rows", [row | {"2F": row["2F"] + 5e-4} for row in self.rows("rows")])
                )
                louder = self.forge("rows", [row | {"2F": row["2F"] + 0.5} for row in self.rows("rows")])
                self.both_ways("has 2F = ", "rows", louder)
                self.verdict("has 2F = ", *check, louder)
        # A list that a threshold ends may gain a row only at that threshold.
        for two_f, reason in [(10.001, ""), (10.01, "no near-tie")]:
            rows = self.rows("rows")
            self.both_ways(reason, "rows", self.forge("rows", [*rows, rows[0] | {"freq": 100.0000001, "2F": two_f}]))

    def test_opencl_agrees_with_the_cpu_beside_a_strong_line(self) -> None:
        search = f"{THREE_LISTS} --DataFiles1=line/*.sft --toplist-band=0.005"
        done = self.cwsearch(*f"search {search} --backend=opencl --no-fallback --fnameout=opencl".split())
        if done.returncode == 5 and "results" not in done.stderr:
            self.skipTest(done.stderr)
        self.assertIn("Searching on opencl", done.stderr)
        self.make(f"search {search} --fnameout=cpu")
        opencl = ["opencl" + suffix for suffix in SUFFIXES]
        self.recomputed("", search, *opencl, sample=100)
        self.verdict("", *opencl, *("cpu" + suffix for suffix in SUFFIXES))


if __name__ == "__main__":
    unittest.main(argv=[sys.argv[0], *sys.argv[2:]])
