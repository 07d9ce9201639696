import pytest

from saucepan.api.rate_limit import RateLimit
from saucepan.errors import Invalid, TooManyRequests
from tests.harness.service import Service, new_id, votes


def admitted(limit, tenant, requests):
    count = 0
    for _ in range(requests):
        try:
            limit.check(tenant)
            count += 1
        except TooManyRequests:
            pass
    return count


def test_each_tenant_gets_a_burst_and_then_its_rate():
    now = 0.0
    limit = RateLimit("10, b:50", {"a", "b", "c"}, lambda: now)
    assert [admitted(limit, tenant, 500) for tenant in "abc"] == [20, 100, 20]
    now = 0.5
    assert [admitted(limit, tenant, 500) for tenant in "abc"] == [5, 25, 5]
    now = 1000
    assert admitted(limit, "a", 500) == 20


def test_a_tenant_with_no_rate_has_no_limit():
    assert admitted(RateLimit("b:1", {"a", "b"}), "a", 500) == 500


@pytest.mark.parametrize("setting", ["fast", "0", "-1", "a:", "nobody:5", "10/s"])
def test_a_bad_setting_is_named(setting):
    with pytest.raises(Invalid, match="SAUCEPAN_RATE_LIMIT"):
        RateLimit(setting, {"a"})


def test_a_tenant_over_its_rate_gets_a_429_and_others_go_on(tmp_path):
    a, b = {"Authorization": "Bearer ka"}, {"Authorization": "Bearer kb"}
    with Service(tmp_path, None, "--rate-limit", "a:0.01", SAUCEPAN_API_KEYS="a:write:ka,b:write:kb") as service:
        first, second = (service.post(new_id(), 1, votes("A"), a) for _ in range(2))
        assert (first.status_code, second.status_code, second.json()["code"]) == (200, 429, "rate_limited")
        assert 60 < int(second.headers["retry-after"]) <= 100
        assert [service.post(new_id(), 1, votes("A"), b).status_code for _ in range(3)] == [200] * 3
        assert service.http.get("/readyz").is_success
