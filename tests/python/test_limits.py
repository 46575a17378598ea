"""Predictions, set-ups and upper limits."""

import cwsearch as cw
import pytest


def test_a_sources_two_f_is_as_predicted(context, settings, injection, pulsar):
    (predicted,) = cw.predict_two_f(settings, [injection])
    found = context.evaluate(settings, pulsar, injection.reference_time).two_f[0] / 4
    assert abs(found - predicted.two_f) < 3 * predicted.sigma < predicted.two_f


def test_limits_agree_with_the_prediction_for_a_planned_run(context, settings, simulation):
    asked = cw.UpperLimitSettings(threshold=20, keep_signals=True)
    (limit,) = cw.upper_limits(settings, context.search(settings)[0], asked)
    below = sum(signal.h0 <= limit.h0 for signal in limit.signals)
    assert below / limit.injections == pytest.approx(0.9, abs=0.005)

    settings.sfts = cw.planned_sfts(simulation)
    settings.method.noise.assumed = [1e-23]
    (predicted,) = cw.sensitivity(settings, cw.SensitivitySettings(threshold=20))
    assert limit.h0 == pytest.approx(predicted.h0, rel=0.1)


def test_a_setup_fits_its_budget(settings):
    settings.grid.spins = [cw.Range(100, 0.1), cw.Range(-1e-8, 1e-8)]
    setup = cw.choose_setup(settings, cw.Budget(seconds=0.5, speed=1))
    assert 0 < setup.seconds < 0.52
    with pytest.raises(cw.SettingError, match="confidence"):
        cw.sensitivity(settings, cw.SensitivitySettings(confidence=90))
