"""Python gives the numbers of the program, of LALPulsar and of theory."""

import copy
import dataclasses
import pickle
import re
from fractions import Fraction
from pathlib import Path

import cwsearch as cw
import numpy as np
import pytest
from conftest import START


def test_settings_have_the_defaults_of_the_library():
    search, run, simulation, detector, injection, age = cw._core.defaults()
    assert search == cw.SearchSettings()
    assert run == cw.RunSettings()
    assert age == cw.StarAge()
    assert simulation == cw.Simulation(detectors=[], bins=(0, 0))
    assert detector == cw.SimulatedDetector(detector.detector, [])
    assert injection == cw.Injection(sky=(0, 0), spins=[0] * 7, reference_time=0)


def test_every_field_is_bound():
    root = Path(__file__).parents[2]
    headers = "".join(path.read_text() for path in (root / "include/cwsearch").glob("*.hpp"))
    records = (root / "python/bindings/records.hpp").read_text()
    mirrored = re.findall(r"^CW_(?:RECORD\(|MIRROR\(Record, )(\w+)([^;]*);", records, re.MULTILINE)
    assert len(mirrored) > 15
    for name, listed in mirrored:
        bound = set(re.findall(r"CW_FIELD\((\w+)\)", listed))
        assert bound == {field.name for field in dataclasses.fields(getattr(cw, name))}, name
        body = re.search(rf"struct {name} {{\n(.*?)\n}};", headers, re.DOTALL)[1]
        declared = re.findall(r"^    (?!static|enum|//)[\w:][^(=\n/]* (\w+)(?: = .*|{.*})?;", body, re.MULTILINE)
        assert declared and set(declared) <= bound, name


def test_a_search_finds_the_pulsar(context, settings, pulsar):
    (toplist,) = context.search(settings)
    assert len(toplist) == 10 and toplist.rows.dtype.names[:3] == ("freq", "alpha", "delta")
    loudest = toplist[toplist["<2F>"].argmax()]
    assert loudest["freq"] == pytest.approx(pulsar["freq"], abs=2e-5)
    assert toplist.reference_time == START
    summed = context.evaluate(settings, toplist.templates(), toplist.reference_time).two_f
    assert summed.max() / 4 == pytest.approx(loudest["<2F>"], rel=0.1)


@pytest.mark.parametrize(("f1dot", "age"), [([cw.Range(-1e-9, 1e-9)], None), ([], cw.StarAge(seconds=2e11))])
def test_a_metric_bank_finds_the_pulsar(context, settings, pulsar, f1dot, age):
    spins = [cw.Range(100.04, 0.02), *f1dot]
    settings.grid = cw.GridSettings(reference_time=START, spins=spins, age=age, mean_mismatch=0.1)
    (toplist,) = context.search(settings)
    loudest = toplist[toplist["<2F>"].argmax()]
    assert loudest["freq"] == pytest.approx(pulsar["freq"], abs=2e-5)
    assert loudest["<2F>"] > 0.8 * context.evaluate(settings, pulsar, START).two_f[0] / 4


@pytest.mark.parametrize(
    "options",
    [
        "search --DataFiles1=*.sft --tStack=86400 --nStacksMax=4 --skyRegion=(1.2,0.4) --computeBSGL --Fstar0sc=20 "
        "--nCand1=20 --fnameout=out",
        "coherent --DataFiles=*.sft --Alpha=1.2 --Delta=0.4 --NumCandidatesToKeep=20 --outputFstat=out",
    ],
)
def test_a_search_equals_the_programs(context, simulation, program, options):
    assert len(cw.write_simulation(simulation)) == 2
    words = [*options.split(), "--Freq=100.049", "--FreqBand=0.002", "--dFreq=2e-6", "--f1dot=-2e-10", "--backend=cpu"]
    assert program(*words).returncode == 0
    written = cw.read_result("out")
    assert written.integrity == "verified" and len(written) == 20
    for settings in cw.read_options(words)[0], cw.recorded_settings(written):
        (found,) = context.search(pickle.loads(pickle.dumps(settings)))
        assert found.columns == written.columns and found.reference_time == written.reference_time
        np.testing.assert_allclose(found.values, written.values, rtol=1e-5)


def test_the_command_gives_the_programs_exit_code(program):
    assert cw.__version__ in program("--version").stdout
    assert program("search", "--no-such-option").returncode == cw.SettingError.code


def test_lalpulsars_results_are_read(data_folder):
    for name in "gct.dat", "cfs.dat":
        result = cw.read_result(data_folder / "results" / name)
        np.testing.assert_array_equal(result.values, np.loadtxt(data_folder / "results" / name, comments="%"))
        np.testing.assert_array_equal(result["freq"], result.templates()["freq"])


def test_evaluate_gives_lalpulsars_two_f(context, data_folder):
    table = np.loadtxt(data_folder / "timing/two_f.txt", max_rows=12)
    # The rows on the signal's peak, with an assumed noise level. Elsewhere 2F depends on where each cuts its kernel.
    freq, _, _, *expected = table[[1, 4]].T
    templates = {"freq": freq, "alpha": 2.2, "delta": -0.8, "f1dot": -1e-9, "f2dot": 1e-16, "f3dot": 1e-21}
    settings = cw.SearchSettings(sfts=cw.Sfts(data_folder / "timing/*.sft"))
    settings.method.noise.assumed = [1e-23, 2e-23]
    settings.method.least_terms = 7
    found = context.evaluate(settings, templates, 1238166018, per_detector=True)
    np.testing.assert_allclose([found.two_f, *found.detector_two_f.T], expected, rtol=1e-3)


def test_two_f_of_noise_has_four_degrees_of_freedom(context, settings):
    random = np.random.default_rng(1)
    count = 2000
    templates = {"freq": random.uniform(100, 100.04, count), "alpha": random.uniform(0, 6, count), "delta": -0.5}
    settings.statistics = cw.StatisticSettings(line_robust=True, transition_scale=20)
    found = context.evaluate(settings, templates, START, per_detector=True, per_segment=True)
    assert found.detectors == ["H1", "L1"] and found.segments[1] == (START + 86400, START + 2 * 86400)
    assert found.segment_detector_two_f.shape == (count, 4, 2) and found.log10_bsgl.shape == (count,)
    assert found.segment_two_f.mean() == pytest.approx(4, abs=0.25)
    np.testing.assert_allclose(found.segment_two_f.sum(1), found.two_f, rtol=1e-5)
    np.testing.assert_allclose(found.segment_detector_two_f.sum(1), found.detector_two_f, rtol=1e-5)


def test_each_column_of_a_template_reaches_its_parameter(context, simulation):
    point = {"freq": 100.05, "alpha": 1.2, "delta": 0.4, "f1dot": -2e-9, "f2dot": 2e-14, "f3dot": 3e-19}
    point |= {"asini": 0.3, "period": 70000, "tp": START + 9000.5, "argp": 1.1, "ecc": 0.2}
    spins = [point[name] for name in ("freq", "f1dot", "f2dot", "f3dot")]
    orbit = cw.Orbit(*(point[name] for name in ("asini", "period", "tp", "argp", "ecc")))
    signal = cw.Injection(sky=(1.2, 0.4), spins=spins, orbit=orbit, reference_time=START, a_plus=1e-24, a_cross=1e-24)
    settings = cw.SearchSettings(sfts=cw.simulate(dataclasses.replace(simulation, injections=[])), injections=[signal])
    peak = context.evaluate(settings, point, START).two_f[0]
    assert peak > 1000
    for name in "f1dot", "f2dot", "f3dot", "asini", "tp", "argp", "ecc":
        assert context.evaluate(settings, point | {name: 0}, START).two_f[0] < peak / 2, name

    settings.coherent, settings.templates, settings.grid.reference_time = True, point, START
    (listed,) = context.search(settings)[0].templates()
    assert {name: listed[name] for name in point} == pytest.approx(point, rel=1e-12, abs=0)


def test_a_grid_of_one_orbit_keeps_it_in_its_templates(context, settings):
    settings.coherent, settings.segments = True, cw.SegmentSettings()
    settings.grid.orbit = cw.OrbitBox(epoch=START, of=[cw.Range(0.3), cw.Range(70000), cw.Range(100)])
    templates = context.search(settings)[0].templates()
    assert set(templates[["asini", "period", "tp"]].tolist()) == {(0.3, 70000, START + 100)}


def test_any_layout_of_templates_gives_the_same(context, settings):
    freq = np.linspace(100.0, 100.0625, 5)
    expected = context.evaluate(settings, {"freq": freq, "alpha": 1, "delta": 0}, START).two_f
    packed = np.zeros(10, [("delta", "i1"), ("freq", ">f8"), ("alpha", "f4")])[::-2]
    packed["freq"], packed["alpha"] = freq, 1
    for templates in packed, {"freq": list(freq), "alpha": [1] * 5, "delta": np.float32(0)}:
        np.testing.assert_array_equal(context.evaluate(settings, templates, np.int64(START)).two_f, expected)
    assert context.evaluate(settings, packed[2], START).two_f == expected[2]
    assert context.evaluate(settings, packed[:0], START, per_segment=True).segment_two_f.shape == (0, 4)


def test_an_empty_toplist_has_no_templates(context, settings):
    settings.statistics.thresholds = [1e6]
    (toplist,) = context.search(settings)
    assert len(toplist["freq"]) == len(toplist.templates()["freq"]) == 0


def test_simulated_noise_has_its_spectral_density(sfts):
    h1, l1 = sfts.arrays()
    assert (h1.detector, l1.detector, h1.bins.shape, h1.bins.dtype) == ("H1", "L1", (192, 900), np.complex64)
    assert h1.frequencies[0] == pytest.approx(99.8) and h1.starts[1] == START + 1800
    assert np.mean(np.abs(h1.bins.astype(complex) / 1e-23) ** 2) == pytest.approx(1800 / 2, rel=0.01)


def test_arrays_files_and_simulation_hold_the_same_sfts(context, settings, simulation, sfts, tmp_path):
    expected = context.search(settings)[0].values
    cw.write_simulation(dataclasses.replace(simulation, folder=tmp_path))
    doubles = [dataclasses.replace(one, bins=np.asfortranarray(one.bins, complex)) for one in sfts.arrays()]
    for settings.sfts in cw.Sfts(tmp_path / "*.sft"), cw.Sfts(doubles), cw.simulate(cw.simulation_onto(sfts)):
        np.testing.assert_array_equal(context.search(copy.deepcopy(settings))[0].values, expected)
    assert len(cw.Sfts(cw.SftFiles(f"{tmp_path}/*.sft", max_start=START + 1800))) == 2


def test_times_keep_every_nanosecond():
    starts = [START, START + 1800.25, START + 3601 + Fraction(1, 10**9)]
    assert cw.Sfts([cw.SftArray("V1", starts, np.ones((3, 2), complex), 1000)]).arrays()[0].starts == starts


@pytest.mark.parametrize("window", ["hann", ("tukey", 0.25)])
def test_windows_pass_both_ways(simulation, window):
    sfts = cw.simulate(dataclasses.replace(simulation, window=window, injections=[], bins=(1000, 1010)))
    assert cw.simulation_onto(sfts).window == window


def test_the_manuals_notebook_prints_what_it_says(capsys):
    page = (Path(__file__).parents[2] / "docs/user/python.md").read_text()
    cells = "".join(re.findall(r"```python\n(.*?)```", page, re.DOTALL))
    exec(cells, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^print.*  # (.*)", cells, re.MULTILINE)
