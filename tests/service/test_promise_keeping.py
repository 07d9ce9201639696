"""The keeper's work against a real store, one step at a time."""

import asyncio
import sys

import pytest
from msgspec.structs import replace

from saucepan import Invalid, steps
from saucepan.core.settings import RetentionOptions, SessionOptions
from saucepan.service.changes import Changes
from saucepan.service.promises import profile_keeper
from saucepan.service.promises.audit_index import AuditIndex
from saucepan.service.promises.profile_keeper import ProfileKeeper
from saucepan.service.sessions import Sessions
from saucepan.store import open_store
from tests.harness.promise_loop import gold, promised, team
from tests.harness.sessions import feed, now

pytestmark = pytest.mark.anyio


class Worker:
    def __init__(self, store):
        self.store, self.sessions = store, Sessions(Changes(store, lambda *_: None))
        self.index = AuditIndex(store, "t")
        self.keeper = ProfileKeeper(store, self.sessions.promises, self.index, "t", "p", asyncio.Lock())

    async def put(self, **fields):
        await self.sessions.profiles.add("t", "p", promised(**fields))

    async def post(self, ids, outcome=None):
        for id in ids:
            session = await self.sessions.profiles.begin_session("t", f"s{id}", SessionOptions(profile="p"))
            session = steps.apply_round(session, 1, team(), final=False, now=now()).session
            await self.store.save(
                "t", steps.apply_outcome(session, outcome, now=now()).session if outcome else session, None
            )

    async def step(self):
        await self.index.refresh()
        await self.keeper.step()
        await asyncio.sleep(0.01)
        return await self.sessions.promises.view("t", "p")

    async def until_holding(self):
        for _ in range(600):
            if (view := await self.step()).state == "holding":
                return
            await asyncio.sleep(0.1)
        raise AssertionError(view)


@pytest.fixture
async def worker(tmp_path):
    store = open_store(f"sqlite:///{tmp_path}/store.db")
    yield (worker := Worker(store))
    await worker.keeper.cancel_test()
    await store.close()


@pytest.fixture
def fits(monkeypatch):
    """The checkpoints that were fitted. The fit runs in this process, which saves starting a child."""
    from saucepan.certify.checkpoint import run_checkpoint

    async def fit(checkpoint, *arguments):
        fitted.append(checkpoint.labels)
        return run_checkpoint(checkpoint, *arguments)

    fitted = []
    monkeypatch.setattr(profile_keeper, "fit", fit)
    return fitted


async def test_a_version_that_an_admin_stores_during_a_fit_is_kept(worker, fits):
    await worker.put()
    await worker.post(range(250), gold())
    await worker.step()
    await worker.put(metadata={"by": "admin"})
    await worker.keeper._test[0]
    await worker.until_holding()
    latest = await worker.sessions.profiles.get("t", "p")
    assert (latest.version, latest.metadata, fits) == (3, {"by": "admin"}, [250]) and latest.calibration


async def test_a_fit_for_settings_that_have_since_changed_is_dropped(worker, fits):
    await worker.put()
    await worker.post(range(250), gold())
    await worker.step()
    await worker.keeper._test[0]
    await worker.put(answer_kind="choice")
    view = await worker.step()
    assert (view.state, view.labels, (await worker.sessions.profiles.get("t", "p")).version) == ("collecting", 0, 2)


async def test_two_workers_that_both_see_a_checkpoint_store_one_result(worker, fits):
    await worker.put()
    await worker.post(range(250), gold())
    other = Worker(worker.store)
    await worker.step(), await other.step()
    await asyncio.gather(worker.keeper._test[0], other.keeper._test[0])
    await asyncio.gather(worker.until_holding(), other.until_holding())
    events, _ = await feed(worker.store, "t")
    assert [event.entry.data["state"] for event in events] == ["collecting", "holding"]
    assert (await worker.sessions.profiles.get("t", "p")).version == 2


async def test_a_fit_that_fails_is_tried_again(worker, fits, monkeypatch, caplog):
    async def dying(*_):
        monkeypatch.setattr(profile_keeper, "fit", working)
        raise TimeoutError

    working = profile_keeper.fit
    monkeypatch.setattr(profile_keeper, "fit", dying)
    await worker.put()
    await worker.post(range(250), gold())
    await worker.until_holding()
    assert "will retry" in caplog.text


async def test_the_next_holder_knows_of_sessions_that_expired_without_a_label(worker):
    await worker.put()
    await worker.post([0], gold())
    await worker.put(retention=RetentionOptions(days=2 / 86400, review_days=2 / 86400))
    await worker.post([1, 2])
    await worker.post([3, 4], gold())
    await worker.sessions.delete("t", "s4")
    await asyncio.sleep(2)
    assert await worker.store.load("t", "s2") is None
    view = await Worker(worker.store).step()
    assert (view.labels, view.unlabelled) == (3, 2)


async def test_a_target_needs_audits_and_the_analysis_extra(worker, monkeypatch):
    with pytest.raises(Invalid, match="target_error needs audits"):
        await worker.put(audit_rate=0)
    monkeypatch.setitem(sys.modules, "sklearn", None)
    with pytest.raises(Invalid, match="needs the extra `analysis`") as refusal:
        await worker.put()
    assert refusal.value.status == 422
    await worker.sessions.profiles.add("t", "p", replace(promised(), target_error=None))
