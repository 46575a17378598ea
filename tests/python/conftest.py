"""Four days of two detectors with one pulsar, and a small search that finds it."""

import subprocess
import sys
from pathlib import Path

import cwsearch as cw
import pytest

START = 1_368_975_618


@pytest.fixture(scope="session")
def pulsar():
    return {"freq": 100.05, "f1dot": -2e-10, "alpha": 1.2, "delta": 0.4}


@pytest.fixture(scope="session")
def injection(pulsar):
    sky, spins = (pulsar["alpha"], pulsar["delta"]), [pulsar["freq"], pulsar["f1dot"]]
    return cw.Injection(sky=sky, spins=spins, reference_time=START).with_amplitude(h0=6e-25, cosi=0.5)


@pytest.fixture(scope="session")
def simulation(injection):
    starts = cw.regular_starts(START, 4 * 86400)
    detectors = [cw.SimulatedDetector(name, starts, sqrt_sx=1e-23) for name in ("H1", "L1")]
    return cw.Simulation(detectors=detectors, bins=cw.covering_bins(99.8, 0.5), injections=[injection])


@pytest.fixture(scope="session")
def sfts(simulation):
    return cw.simulate(simulation)


@pytest.fixture
def settings(sfts):
    return cw.SearchSettings(
        sfts=sfts,
        segments=cw.SegmentSettings(seconds=86400),
        grid=cw.GridSettings(
            reference_time=START, spins=[cw.Range(100.049, 0.002, 5e-6), cw.Range(-4e-10, 4e-10, 1e-10)]
        ),
        sky=cw.SkyGridSettings(region=[(1.2, 0.4)]),
    )


@pytest.fixture
def long_search(settings):
    """It would take hours."""
    settings.grid.spins = [cw.Range(100, 0.1, 1e-6), cw.Range(-1e-8, 1e-8, 1e-11)]
    settings.sky = cw.SkyGridSettings(type="flat", alpha_step=0.1, delta_step=0.1)
    return settings


@pytest.fixture
def context():
    with cw.Context(cw.RunSettings(backend="cpu")) as made:
        yield made


@pytest.fixture
def program(tmp_path, monkeypatch):
    """Runs the package's command in a new working folder."""
    monkeypatch.chdir(tmp_path)
    return lambda *words: subprocess.run([sys.executable, "-m", "cwsearch", *words], capture_output=True, text=True)


@pytest.fixture(scope="session")
def data_folder():
    return Path(__file__).parents[1] / "data"
