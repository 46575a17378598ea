"""The cases of sweep.py. Each takes cwsearch about 0.1 to 2 s on one core."""

import math
import random
from dataclasses import dataclass, field, replace

from programs import Options, number, with_line, with_signal

START = 1_238_166_018
HOUR, DAY = 3600, 86400
ALPHA, DELTA = 1.0, 0.5
# Frequencies times segments times cells, which sets the time of the FFTs.
COHERENT_RESULTS = 1e8
WIDEST_BAND = 10  # That scaling gives [Hz]


@dataclass(frozen=True)
class Data:
    """Gaussian noise without gaps, for a search of `band` from `frequency`."""

    segments: int = 20
    seconds: int = 2 * DAY
    frequency: float = 200
    band: float = 0.05
    detectors: str = "H1,L1"
    sft_seconds: int = 1800
    loud: str = ""  # "signal", or "line" for one in H1 alone
    margin: float = 0.15  # On each side, beyond the Earth's Doppler shift [Hz]

    @property
    def middle(self) -> int:
        return START + self.segments * self.seconds // 2

    def segment_rows(self) -> list[str]:
        return [
            f"{START + index * self.seconds} {START + (index + 1) * self.seconds}" for index in range(self.segments)
        ]

    def simulations(self) -> list[Options]:
        """A later one replaces the files of an earlier one."""
        margin = self.margin + 1.1e-4 * (self.frequency + self.band)
        noise = {
            "IFOs": self.detectors,
            "sqrtSX": ",".join("1e-23" for _ in self.detectors.split(",")),
            "startTime": START,
            "duration": self.segments * self.seconds,
            "fmin": round(self.frequency - margin, 2),
            "Band": round(self.band + 2 * margin, 2),
            "Tsft": self.sft_seconds,
            "randSeed": 1,
            "outSFTdir": ".",
        }
        frequency = self.frequency + self.band / 2
        if self.loud == "signal":
            return [with_signal(noise, f"Alpha={ALPHA};Delta={DELTA};Freq={frequency};refTime={self.middle}")]
        if self.loud == "line":
            return [noise, with_line(noise, frequency, self.middle)]
        return [noise]


@dataclass(frozen=True)
class Case:
    name: str
    verb: str
    data: Data
    options: Options = field(default_factory=dict)
    files: dict[str, str] = field(default_factory=dict)
    # The case that is the same but for its line or signal.
    clean: str = ""
    # Whether Weave does the same job: a short toplist by mean 2F, of isolated sources.
    suits_weave: bool = False
    # Another program of the build folder that runs it.
    through: str = ""

    def scaled(self, scale: int) -> "Case":
        """With `scale` times the work: that many times the candidates to follow up, or else the band."""
        if self.verb == "follow-up":
            return replace(self, options={**self.options, "nCand1": scale * int(number(self.options, "nCand1"))})
        if "FreqBand" not in self.options:
            return self
        scale = max(1, min(scale, int(WIDEST_BAND / self.data.band)))
        options = {**self.options, "FreqBand": scale * number(self.options, "FreqBand")}
        return replace(self, data=replace(self.data, band=scale * self.data.band), options=options)


def random_sky(draw: random.Random) -> str:
    return f"{draw.uniform(0, 2 * math.pi):.7f} {math.asin(draw.uniform(-1, 1)):.7f}"


def grid(data: Data, spin_downs: int) -> dict[str, object]:
    step = 0.5 / data.seconds**2
    # The spin-downs may move the frequency by 0.04 Hz at most.
    spin_downs = max(2, min(spin_downs, int(0.04 / (data.middle - START) / step)))
    return {
        "refTime": data.middle,
        "Freq": data.frequency,
        "FreqBand": data.band,
        "dFreq": 0.5 / data.seconds,
        "f1dot": -(spin_downs - 1.01) * step,
        "f1dotBand": (spin_downs - 1.01) * step,
        "df1dot": step,
        "FstatMethod": "ResampBest",
    }


def search(name: str, data: Data, sky: int = 1, spin_downs: int = 0, **more: object) -> Case:
    draw = random.Random(1)
    spin_downs = spin_downs or int(COHERENT_RESULTS / (data.segments * 2 * data.seconds * data.band))
    options = grid(data, spin_downs) | {
        "DataFiles1": "*.sft",
        "segmentList": "segments.txt",
        "gridType1": 3,
        "skyGridFile": "sky.txt",
        "gammaRefine": min(2 * data.segments + 1, 101),
        "nCand1": 1000,
    }
    points = [f"{ALPHA} {DELTA}", *(random_sky(draw) for _ in range(sky - 1))]
    files = {"sky.txt": "\n".join(points) + "\n", "segments.txt": "\n".join(data.segment_rows()) + "\n"}
    # Weave's set-up takes long for many segments, and is not timed. It refuses segments under a day.
    suits_weave = data.segments <= 50 and data.seconds >= DAY and set(more) <= {"gammaRefine"}
    return Case(name, "search", data, options | more, files, suits_weave=suits_weave)


def coherent(name: str, data: Data, spin_downs: int, **more: object) -> Case:
    options = {"DataFiles": "*.sft", "Alpha": ALPHA, "Delta": DELTA, "NumCandidatesToKeep": 1000}
    return Case(name, "coherent", data, grid(data, spin_downs) | options | more, suits_weave=not more)


def template_list(name: str, data: Data, count: int, sky_points: int) -> Case:
    draw = random.Random(1)
    sky = [random_sky(draw) for _ in range(sky_points)]
    rows = (
        f"{data.frequency + draw.uniform(0, data.band):.9f} {sky[index * sky_points // count]} "
        f"{draw.uniform(-1e-9, 0):.6e} 0 0\n"
        for index in range(count)
    )
    options = {"DataFiles": "*.sft", "gridType": 6, "gridFile": "list.txt", "refTime": data.middle}
    return Case(name, "coherent", data, options | {"NumCandidatesToKeep": 1000}, {"list.txt": "".join(rows)})


def ranked(name: str, data: Data, sort: int, scale: float, **more: object) -> Case:
    statistics = {"computeBSGL": sort >= 2, "getMaxFperSeg": sort >= 4, "SortToplist": sort}
    return search(name, data, 1, 0, **statistics, **({"Fstar0sc": scale} if sort >= 2 else {}), **more)


def by_ranges(name: str, data: Data, **more: object) -> Case:
    options = {
        "DataFiles1": "*.sft",
        "segmentList": "segments.txt",
        "mean-mismatch": 0.2,
        "refTime": data.middle,
        "skyRegion": f"({ALPHA},{DELTA})",
        "Freq": data.frequency,
        "FreqBand": data.band,
        "nCand1": 1000,
    }
    return Case(name, "search", data, options | more, {"segments.txt": "\n".join(data.segment_rows()) + "\n"})


def sky_square(side: float) -> str:
    corners = ((0, 0), (side, 0), (side, side), (0, side))
    return ",".join(f"({ALPHA + right},{DELTA + up})" for right, up in corners)


def range_cases() -> list[Case]:
    usual = Data()
    spins = {"f1dot": -1e-8, "f1dotBand": 1e-8, "f2dotBand": 1e-15}
    patch = {"f1dot": -1e-9, "f1dotBand": 1e-9, "skyRegion": sky_square(0.3)}
    robust = {"computeBSGL": True, "getMaxFperSeg": True, "SortToplist": 6}
    orbits = {
        "orbitasini": 1.4,
        "orbitasiniBand": 0.05,
        "orbitPeriod": 68023.7,
        "orbitTasc": START,
        "orbitTascBand": 60,
    }
    return [
        by_ranges("ranges-spins", usual, **spins),
        by_ranges("ranges-patch", usual, **patch),
        by_ranges("ranges-allsky", Data(10, 12 * HOUR, frequency=50), skyRegion="allsky", f1dot=-1e-9, f1dotBand=1e-9),
        by_ranges("ranges-orbits", Data(10, DAY, margin=0.4, sft_seconds=600), **orbits),
        by_ranges("ranges-one-segment", Data(1, 20 * DAY, band=0.02), f1dot=-1e-9, f1dotBand=1e-9),
        by_ranges("ranges-sort-6", usual, **patch, **robust, Fstar0sc=70),
        by_ranges("ranges-sort-6-Fstar0", usual, **patch, **robust),
        replace(by_ranges("ranges-line", Data(loud="line"), **patch), clean="ranges-patch"),
        replace(by_ranges("follow-up-spins", usual, **spins, nCand1=100), verb="follow-up"),
        replace(by_ranges("follow-up-patch", usual, **patch, nCand1=100), verb="follow-up"),
        replace(by_ranges("upper-limits", usual, **patch, **{"toplist-band": 0.025}), verb="upper-limits"),
    ]


def transients(shape: str, taus: int) -> Case:
    data = Data(1, 20 * DAY, band=2e-4)
    windows = {"WindowType": shape, "t0Band": 15 * DAY, "tau": 6 * HOUR, "tauBand": taus * data.sft_seconds}
    more = {f"transient-{name}": value for name, value in windows.items()}
    return coherent(f"transients-{shape}", data, 2, outputTransientStats="transients", **more)


def all_cases() -> list[Case]:
    usual, single = Data(), Data(1, 10 * DAY, band=0.1)
    scale = 70  # About the greatest summed F that noise gives in the usual search
    f2dot = {"f2dot": 0, "f2dotBand": 1.5e-16, "df2dot": 1e-16, "gamma2Refine": 21}
    orbits = {
        "orbitasini": 1.4,
        "orbitasiniBand": 0.0095,
        "dorbitasini": 0.001,
        "orbitPeriod": 68023.7,
        "orbitTp": START,
        "orbitTpBand": 35,
        "dorbitTp": 10,
        "f1dot": 0,
        "f1dotBand": 0,
    }
    cases = [
        search("usual", usual),
        search("segments-2x6h", Data(2, 6 * HOUR, band=1)),
        search("segments-2x60d", Data(2, 60 * DAY, band=0.01)),
        search("segments-6x20d", Data(6, 20 * DAY, band=0.02)),
        search("segments-100x1d", Data(100, DAY)),
        search("segments-500x6h", Data(500, 6 * HOUR, band=0.2)),
        *(search(f"frequency-{hertz}Hz", Data(frequency=hertz)) for hertz in (20, 2000)),
        search("band-0.1mHz", Data(band=1e-4)),
        search("band-2mHz", Data(band=2e-3)),
        search("band-1Hz", Data(band=1)),
        search("band-20Hz", Data(4, DAY, band=20)),
        search("detectors-1", Data(detectors="H1")),
        search("detectors-3", Data(detectors="H1,L1,V1")),
        ranked("detectors-3-sort-6", Data(detectors="H1,L1,V1"), 6, scale),
        search("refine-none", usual, gammaRefine=1),
        search("refine-2001", usual, spin_downs=20, gammaRefine=2001),
        search("refine-41x21", usual, 1, 10, **f2dot),
        *(search(f"toplist-{count}", usual, nCand1=count) for count in (10, 100_000, 1_000_000)),
        search("recalc", usual, nCand1=10_000, recalcToplistStats=True),
        *(ranked(f"sort-{sort}", usual, sort, scale) for sort in range(1, 8)),
        *(ranked(f"sort-{sort}-Fstar0", usual, sort, 0) for sort in range(2, 8)),
    ]
    for loud in ("line", "signal"):
        cases.append(replace(search(loud, Data(loud=loud)), clean="usual"))
        cases.append(replace(ranked(f"{loud}-sort-6", Data(loud=loud), 6, scale), clean="sort-6"))
    return [
        *cases,
        search("sky-300", Data(10, DAY, band=0.02), sky=300, spin_downs=2),
        search("tiny", Data(3, DAY, band=0.01), spin_downs=3),
        replace(search("boinc", usual), through="cwsearch-boinc"),
        replace(search("library", usual), through="through_library"),
        coherent("coherent", single, 800),
        replace(coherent("coherent-signal", replace(single, loud="signal"), 800), clean="coherent"),
        coherent("binary", replace(single, margin=0.4, sft_seconds=600), 2, **orbits),
        *(
            coherent(f"year-{seconds}s", Data(1, 365 * DAY, 100, 0.005, sft_seconds=seconds, margin=120 / seconds), 50)
            for seconds in (1800, 240, 60)
        ),
        *range_cases(),
        transients("rect", 240),
        transients("exp", 60),
        template_list("list-one-sky", single, 50_000, 1),
        template_list("list-many-skies", single, 3000, 3000),
        Case("simulate-noise", "simulate", Data(band=5)),
        Case("simulate-signal", "simulate", Data(band=0.5, loud="signal")),
        Case("inspect", "inspect", Data(4, DAY, band=20)),
        replace(search("merge", usual, sky=4, spin_downs=10, nCand1=100_000), verb="merge"),
        replace(search("report", usual, spin_downs=10, nCand1=100_000), verb="report"),
    ]
