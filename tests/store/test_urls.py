import pytest

from saucepan import Invalid
from saucepan.store import open_store


@pytest.mark.parametrize(
    "url",
    [
        "postgres://x",
        "sqlite://",
        "redis://a:1,b:2",
        "redis+sentinel://a:1",
        "redis://:secret@a:port",
        "redis://a?nope=1",
    ],
)
def test_a_bad_url_is_refused_without_showing_its_password(url):
    with pytest.raises(Invalid) as refusal:
        open_store(url)
    assert "secret" not in str(refusal.value)
