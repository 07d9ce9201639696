import msgspec
import pytest

from saucepan import Invalid, Tracker
from saucepan.core.calibration import FittedOn
from saucepan.core.settings import CERTIFIED_SETTINGS, Options, SettingsArguments


def test_type_checkers_know_every_setting():
    assert SettingsArguments.__optional_keys__ == set(Options.__struct_fields__)


def test_a_calibration_records_the_settings_that_its_certificate_depends_on():
    assert {"answer_kind", "filter", "max_rounds"} <= set(CERTIFIED_SETTINGS)
    assert {"question", "segment", "audit_rate"}.isdisjoint(CERTIFIED_SETTINGS)
    assert set(CERTIFIED_SETTINGS) - set(FittedOn.__struct_fields__) == {"min_rounds", "max_rounds"}


@pytest.mark.parametrize(
    "settings", [{"segment": "x" * 65}, {"segment": ""}, {"top_k": 1}, {"max_rounds": None}, {"answer_options": []}]
)
def test_the_declared_limits_hold_for_what_is_sent(settings):
    with pytest.raises(Invalid, match=next(iter(settings))):
        Tracker(**settings)


def test_a_session_keeps_its_segment():
    assert msgspec.to_builtins(Tracker(segment="billing").settings)["segment"] == "billing"
