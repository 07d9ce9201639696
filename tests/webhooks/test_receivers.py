import json

import pytest

from saucepan.errors import Invalid
from saucepan.webhooks.receivers import parse_receivers
from tests.harness.processes import saucepan
from tests.harness.receiver import SECRET

ENTRY = {"tenant": "acme", "url": "http://127.0.0.1:1/private", "secret": SECRET}


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"tenant": "acne"}, "the tenants are: acme"),
        ({"url": "127.0.0.1/private"}, "http://"),
        ({"secret": "private words"}, "base64"),
        ({"secret": ""}, "base64"),
        ({"secret": "whsec_" + "A" * 28}, "at least 24 bytes"),
        ({"types": ["session.decide"]}, "types"),
        ({"action": ["stop"]}, "unknown field `action`"),
    ],
)
def test_a_bad_entry_is_named_without_its_url_or_secret(change, cause):
    with pytest.raises(Invalid, match=cause) as refusal:
        parse_receivers(json.dumps([ENTRY, ENTRY | change]), ["acme"])
    assert "private" not in str(refusal.value)


def test_a_name_outlasts_a_new_secret_or_filter_and_is_never_shared():
    first, second = parse_receivers(json.dumps([ENTRY, ENTRY | {"actions": ["stop"]}]), ["acme"])
    (changed,) = parse_receivers(json.dumps([ENTRY | {"secret": "abcd" * 8, "actions": ["escalate"]}]), ["acme"])
    assert changed.name == first.name != second.name
    with pytest.raises(Invalid, match="name of an earlier"):
        parse_receivers(json.dumps([ENTRY | {"name": "a"}] * 2), ["acme"])


def test_webhooks_without_the_feed_stop_the_start(tmp_path):
    webhooks = json.dumps([ENTRY | {"tenant": "default"}])
    run = saucepan("serve", "--no-feed", "--port", 0, cwd=tmp_path, SAUCEPAN_WEBHOOKS=webhooks)
    assert run.returncode and "--no-feed" in run.stderr
