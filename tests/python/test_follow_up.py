"""A follow-up from Python."""

import cwsearch as cw
import pytest


def test_a_follow_up_recovers_the_pulsar(context, settings, pulsar):
    (toplist,) = context.search(settings)
    found = context.follow_up(settings, toplist, cw.FollowUpSettings(samples=400))
    (survivor,) = found.survivors.rows
    assert len(found.dropped) == len(toplist) - 1
    for name in ("freq", "f1dot"):
        assert survivor[name] == pytest.approx(pulsar[name], abs=4 * survivor[f"d{name}"])
        assert found.samples[name].std() == pytest.approx(survivor[f"d{name}"], rel=0.2)


def test_a_follow_up_has_the_defaults_of_the_library(context, settings):
    fields = dict(context.follow_up(settings, context.search(settings)).survivors.fields)
    assert float(fields["false alarm"]) == cw.FollowUpSettings().false_alarm
    assert float(fields["false dismissal"]) == cw.FollowUpSettings().false_dismissal


def test_a_follow_up_names_a_bad_setting(context, settings):
    with pytest.raises(cw.SettingError, match="false_alarm"):
        context.follow_up(settings, context.search(settings), cw.FollowUpSettings(false_alarm=2))
