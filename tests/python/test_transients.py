from dataclasses import replace

import cwsearch as cw
import numpy as np
import pytest
from conftest import START

DAY = 86400


@pytest.mark.parametrize("shape", ["rectangular", "exponential"])
def test_the_map_peaks_at_the_injected_window(context, simulation, injection, pulsar, shape):
    burst = replace(injection.with_amplitude(h0=2e-23, cosi=0.5), transient=cw.Transient(shape, START + DAY, DAY / 2))
    settings = cw.SearchSettings(sfts=cw.simulate(replace(simulation, injections=[burst])))
    windows = cw.TransientWindows(shape=shape, start=cw.Range(0, 2 * DAY), tau=cw.Range(DAY / 4, DAY, DAY / 4))
    found = context.transients(settings, pulsar | {"freq": [100.06, pulsar["freq"]]}, START, windows)
    assert found.epoch == START
    assert found.two_f.shape == (2, 97, 5) == (2, len(found.starts), len(found.taus))
    assert (found.start[1], found.tau[1]) == (DAY, DAY / 2)
    assert np.array_equal(found.greatest_two_f, found.two_f.max(axis=(1, 2)))
    assert found.log_bayes_factor[0] == pytest.approx(np.log(70 * np.exp(found.two_f[0] / 2).mean()), abs=1e-4)


def test_no_window_is_all_of_the_data(context, sfts, pulsar):
    settings = cw.SearchSettings(sfts=sfts)
    found = context.transients(settings, pulsar, START, cw.TransientWindows(shape="none"), maps=False)
    assert found.two_f is None
    assert found.greatest_two_f == pytest.approx(context.evaluate(settings, pulsar, START).two_f, rel=1e-5)


def test_refusals(context, settings, sfts, pulsar):
    windows = cw.TransientWindows(tau=cw.Range(DAY))
    with pytest.raises(cw.SettingError, match="segments"):
        context.transients(settings, pulsar, START, windows)
    with pytest.raises(cw.SettingError, match="windows.tau.first"):
        context.transients(cw.SearchSettings(sfts=sfts), pulsar, START, cw.TransientWindows())
    with pytest.raises(cw.Error, match="template 1"):
        context.transients(cw.SearchSettings(sfts=sfts), pulsar | {"freq": [100, 200]}, START, windows)
