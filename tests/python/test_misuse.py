"""Bad input and awkward use give an exception or the right result."""

import copy
import dataclasses
import gc
import logging
import math
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from pathlib import Path

import cwsearch as cw
import numpy as np
import pytest
from conftest import START


@pytest.mark.parametrize(
    ("name", "value", "kind"),
    [
        ("segments.seconds", "a day", TypeError),
        ("segments.seconds", -1, cw.SettingError),
        ("segments.seconds", math.nan, cw.SettingError),
        ("segments", 86400, TypeError),
        ("coherent", "false", TypeError),
        ("grid.spins[1].step", None, TypeError),
        ("grid.spins[1].step", -1, cw.SettingError),
        ("grid.spins", [cw.Range()] * 5, cw.SettingError),
        ("grid.reference_time", 1e30, cw.SettingError),
        ("statistics.candidates", -1, cw.SettingError),
        ("statistics.candidates", 1.5, TypeError),
        ("statistics.lists", "bsgl", TypeError),
        ("statistics.lists", ["bsgl"], cw.SettingError),
        ("method.least_terms", 2**32 + 8, cw.SettingError),
        ("method.noise.window", "tukey", cw.SettingError),
        ("sky.type", "round", cw.SettingError),
        ("sky.region", "(1,", cw.SettingError),
        ("earth_file", "a\0b", cw.SettingError),
        ("sfts", "*.sft", TypeError),
        ("templates", {"freq": [], "alpha": 0, "delta": 0}, cw.SettingError),
    ],
)
def test_an_error_names_its_setting(context, settings, name, value, kind):
    exec(f"settings.{name} = value")
    with pytest.raises(kind) as raised:
        context.search(settings)
    assert f"`{name}`" in str(raised.value)
    assert kind is TypeError or pickle.loads(pickle.dumps(raised.value)).settings[0] == name


def test_a_misspelt_setting_is_refused(settings):
    with pytest.raises(AttributeError):
        settings.segments.second = 1


def leaves(record):
    for field in dataclasses.fields(record):
        value = getattr(record, field.name)
        for inner in value if isinstance(value, list) else [value]:
            if dataclasses.is_dataclass(inner):
                yield from leaves(inner)
        yield record, field.name


ODD_VALUES = [None, "", "x", b"x", -1, 2**70, -1e300, math.nan, math.inf, 1j, [], [None], [[1, 2]], {}, np.ones((2, 2))]


def test_no_value_of_a_setting_crashes(context, settings, simulation, injection, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    short = [cw.SimulatedDetector("H1", [START, START + 1800], 1e-23)]
    simulation = copy.deepcopy(dataclasses.replace(simulation, detectors=short))
    settings.sfts, settings.injections = cw.simulate(simulation), [copy.deepcopy(injection)]
    settings.grid.spins = [cw.Range(100.05, 1e-5, 5e-6)]
    (array,) = settings.sfts.arrays()
    refused = 0
    for whole, call in (settings, context.search), (simulation, cw.simulate), (array, lambda one: cw.Sfts([one])):
        call(whole)
        for record, name in list(leaves(whole)):
            kept = getattr(record, name)
            for value in ODD_VALUES:
                setattr(record, name, value)
                try:
                    call(whole)
                except (TypeError, cw.SettingError, cw.InputError):
                    refused += 1
            setattr(record, name, kept)
    assert refused > 1000


@pytest.mark.parametrize(
    ("change", "kind", "words"),
    [
        ({"freq": [100.05, math.nan]}, cw.SettingError, "`templates.freq`: Template 1"),
        ({"f1dt": 0}, cw.SettingError, "'f1dt'"),
        ({"freq": [100.05] * 2, "alpha": [1] * 3}, cw.SettingError, "equally long"),
        ({"freq": np.full((2, 2), 100.05)}, cw.SettingError, "`templates.freq`"),
        ({"freq": np.ma.array([100.05], mask=True)}, cw.SettingError, "masked"),
        ({"alpha": "1"}, TypeError, "`templates.alpha`"),
        ({"alpha": 1j}, TypeError, "`templates.alpha`"),
        ({"tp": 1e300}, cw.SettingError, "`templates.tp`"),
        ({"asini": 1}, cw.SettingError, "template 0"),
        ({"freq": 500}, cw.InputError, "template 0"),
    ],
)
def test_bad_templates_are_refused(context, settings, pulsar, change, kind, words):
    with pytest.raises(kind, match=words):
        context.evaluate(settings, pulsar | change, START)


@pytest.mark.parametrize("templates", [None, np.ones((3, 3)), [100, 1, 1], "freq"])
def test_templates_need_names(context, settings, templates):
    with pytest.raises(TypeError, match="`templates`"):
        context.evaluate(settings, templates, START)


def test_bad_arrays_and_files_are_refused(sfts, tmp_path):
    array = sfts.arrays()[0]
    with pytest.raises(cw.SettingError, match=r"`arrays\[0\].bins`"):
        cw.Sfts([dataclasses.replace(array, bins=array.bins.T)])
    array.bins[3, 4] = np.nan
    with pytest.raises(cw.InputError, match="SFT 3"):
        cw.Sfts([array])
    with pytest.raises(cw.SettingError, match="`arrays`"):
        cw.Sfts([])
    with pytest.raises(cw.InputError):
        sfts.arrays((0, 10))
    with pytest.raises(cw.InputError, match="missing"):
        cw.read_result(tmp_path / os.fsdecode(b"missing\xff"))


def test_a_call_keeps_its_own_copies(context, settings, sfts):
    expected = context.search(settings)[0].values
    arrays = sfts.arrays()
    settings.sfts = cw.Sfts(arrays)

    def meddle(fraction):
        while arrays:
            arrays.pop().bins[:] = np.nan
        settings.sfts = settings.grid = None
        context.close()
        gc.collect()

    np.testing.assert_array_equal(context.search(settings, progress=meddle)[0].values, expected)
    assert not arrays
    with pytest.raises(cw.SettingError, match="closed"):
        context.search(settings)


def test_ctrl_c_stops_a_search_and_leaves_the_context_usable(context, long_search, pulsar):
    # The timer's thread can run only if the search has released the GIL.
    threading.Timer(0.3, os.kill, (os.getpid(), signal.SIGINT)).start()
    with pytest.raises(KeyboardInterrupt):
        context.search(long_search, progress=False)
    assert context.evaluate(long_search, pulsar, START).two_f[0] > 100


def test_an_exception_from_progress_stops_each_kind_of_call(context, long_search, simulation, pulsar):
    many = pulsar | {"alpha": np.linspace(0, 6, 300_000)}
    for call in (
        lambda **how: context.search(long_search, **how),
        lambda **how: context.evaluate(long_search, many, START, **how),
        lambda **how: cw.simulate(simulation, **how),
    ):
        with pytest.raises(ZeroDivisionError):
            call(progress=lambda fraction: 1 / 0)


def test_progress_and_the_log_are_shown(context, settings, capsys, caplog, monkeypatch):
    monkeypatch.setattr(cw._progress, "_QUIET_SECONDS", 0)
    with caplog.at_level(logging.INFO):
        context.search(settings)
    assert "100%" in capsys.readouterr().err
    assert [(record.levelname, record.message[:20]) for record in caplog.records] == [("INFO", "Searching on the CPU")]
    context.search(settings, progress=False)
    assert not capsys.readouterr().err


def test_a_second_thread_is_told_that_the_context_is_busy(context, settings, pulsar):
    errors = []

    def intrude():
        with pytest.raises(cw.SettingError, match="busy") as raised:
            context.evaluate(settings, pulsar, START)
        errors.append(raised.value)

    def meanwhile(fraction):
        thread = threading.Thread(target=intrude)
        thread.start()
        thread.join()

    assert len(context.search(settings, progress=meanwhile)[0]) == 10 and errors


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_needs_a_context_of_its_own(context, settings):
    expected = context.search(settings)[0].values

    def in_child():
        with pytest.raises(cw.SettingError, match="forked"):
            context.search(settings)
        context.close()
        np.testing.assert_array_equal(cw.Context(cw.RunSettings(backend="cpu")).search(settings)[0].values, expected)

    child = multiprocessing.get_context("fork").Process(target=in_child)
    child.start()
    child.join()
    assert child.exitcode == 0
    np.testing.assert_array_equal(context.search(settings)[0].values, expected)


def test_python_can_exit_while_a_daemon_thread_searches(long_search):
    script = """if True:
        import pickle, sys, threading, cwsearch as cw
        settings, arrays = pickle.load(sys.stdin.buffer)
        settings.sfts, begun = cw.Sfts(arrays), threading.Event()
        search = cw.Context(cw.RunSettings(backend="cpu")).search
        threading.Thread(target=lambda: search(settings, progress=lambda _: begun.set()), daemon=True).start()
        begun.wait()
    """
    given = pickle.dumps((dataclasses.replace(long_search, sfts=None), long_search.sfts.arrays()))
    done = subprocess.run([sys.executable, "-c", script], input=given, capture_output=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, b"")


def children():
    return {word for file in Path("/proc/self/task").glob("*/children") for word in file.read_text().split()}


def test_a_context_finds_its_driver_program_and_starts_it_once(settings):
    if not Path(cw.__file__).with_name("cwsearch-opencl").exists() or not any(Path("/etc/OpenCL/vendors").glob("*")):
        pytest.skip("no OpenCL")
    with cw.Context(cw.RunSettings(backend="opencl", fallback=False)) as context:
        seen = set()
        for _ in range(3):
            assert ("device", "opencl") in [(name, text[:6]) for name, text in context.search(settings)[0].fields]
            seen |= children()
        assert len(seen) == 1
    assert not children()
