from datetime import UTC, datetime

import pytest

from saucepan import (
    AsyncClient,
    Client,
    NotFound,
)
from saucepan.api.routers import ROUTERS
from tests.harness.clients import ROUNDS
from tests.harness.profiles import calibrated
from tests.harness.service import Service, new_id, votes


@pytest.mark.slow
@pytest.mark.anyio
@pytest.mark.parametrize("kind", [Client, AsyncClient])
async def test_every_route_has_a_method(tmp_path, kind):
    async def done(value):
        return await value if kind is AsyncClient else value

    with Service(tmp_path) as service:
        client, began = kind(service.url), datetime.now(UTC)
        assert (await done(client.put_profile("p", calibrated()))).version == 1
        assert (await done(client.profile("p", 1))).calibration.certificate.target_error == 0.1
        assert [each.name for each in await done(client.profiles())] == ["default", "p"]
        assert (await done(client.promise("p"))).state == "unwatched"
        session = client.session("..", profile="p", metadata={"line": "a\u2028b"})
        await done(session.add_round(votes(*"AAB")))
        assert not (await done(session.gate(answer="B", min_probability=None))).passed
        assert (await done(session.set_outcome("a"))).outcome.gold == "A"
        assert (await done(client.sessions(labelled=True, since=began))).sessions == (await done(session.get()),)
        (line,) = [each async for each in client.export()] if kind is AsyncClient else client.export()
        assert (await done(client.score(line)))[0].probability > 0.8
        assert (await done(session.withdraw_outcome())).outcome is None
        await done(session.add_agent("a", "A", expected=1))
        assert (await done(session.wait(2))).round == 2
        assert [each async for each in client.events()] if kind is AsyncClient else list(client.events())
        await done(session.delete())
        with pytest.raises(NotFound):
            await done(session.get())
        assert await done(client.healthy()) and await done(client.ready())
        assert (await done(client.report("p"))).sessions == 1
        assert await done(client.audits("p")) == []
        await done(client.put_profile("panel", {"protocol": "panel", "agents": ["a", "b"]}))
        assert (await done(client.update_profile("panel", agents=["b", "c"]))).version == 2
        first_step, *_ = (await done(client.plan("panel"))).steps
        assert await done(client.session(profile="panel").ask) == tuple(first_step)
        await done(client.metrics())
        routes = [route.name for router in ROUTERS for route in router.routes]
        assert [name for name in routes if not service.metric("saucepan_requests_total", route=name)] == []
        await done(client.aclose() if kind is AsyncClient else client.close())


def test_lists_and_exports_take_the_same_filters(plain, connect):
    client, name = connect(plain.url), new_id()
    for version, audit_rate in ((1, 0), (2, 1)):
        client.put_profile(name, {"audit_rate": audit_rate, "max_rounds": 1})
        client.session(f"{name}-{version}", profile=name).add_round(ROUNDS[2])
    for filters, versions in (
        ({"id_prefix": name}, [1, 2]),
        ({"profile": name, "profile_version": 1}, [1]),
        ({"profile": name, "label_counts": True}, [2]),
    ):
        expected = [f"{name}-{version}" for version in versions]
        assert [each.session for each in client.sessions(**filters).sessions] == expected
        assert [line["id"] for line in client.export(**filters)] == expected
