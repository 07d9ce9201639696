"""Whatever happens to a profile, only an unbroken certificate accepts a session, and no audit is forgotten.

Two workers share a real store. What each check expects comes from the test's own record of what it did.
"""

import asyncio
import contextlib
import random
from collections import Counter
from typing import NamedTuple

import pytest

from saucepan import Conflict, Invalid, NotFound, Profile
from saucepan.certify import checkpoints
from saucepan.certify.checkpoint import run_checkpoint
from saucepan.core.digests import digest
from saucepan.core.records import ParsedRound
from saucepan.core.settings import RetentionOptions, SessionOptions
from saucepan.formats.decoding import convert
from saucepan.service.bodies import RoundHeader
from saucepan.service.changes import Changes
from saucepan.service.promises import profile_keeper
from saucepan.service.promises.audit_index import AuditIndex
from saucepan.service.sessions import Sessions
from saucepan.store import open_store
from tests.harness.profiles import calibrated
from tests.harness.promise_loop import gold, team

pytestmark = pytest.mark.anyio

STEPS = 200
# Few labels are enough for a loose target, which lets a short walk meet several checkpoints.
TARGET, CHECKPOINT = 0.3, 60
SHORT_LIFE = RetentionOptions(**dict.fromkeys(["days", "review_days", "labelled_days"], 0.05 / 86400))
OVERRIDES = [
    {"min_probability": 0.01},
    {"min_probability": None},
    {"min_support": 0.1},
    {"max_rounds": 1},
    {"uncalibrated": "skip"},
    {"audit_rate": 0.0},
    {"audit_rate": 1.0},
    {"answer_kind": "text"},
    {"retention": SHORT_LIFE},
]
PATCHES = [
    {"audit_rate": 0.5},
    {"audit_rate": None},
    {"answer_kind": "choice"},
    {"answer_kind": None},
    {"answer_kind": None},
    {"target_error": 0.05},
    {"target_error": TARGET},
    {"target_error": TARGET},
]


class Body(NamedTuple):
    header: RoundHeader
    parsed: ParsedRound

    async def read(self, options):
        return self.parsed


class Worker:
    def __init__(self, store, tenant):
        self.sessions, self.index = Sessions(Changes(store, lambda *_: None)), AuditIndex(store, tenant)
        promises = self.sessions.promises
        self.keeper = profile_keeper.ProfileKeeper(store, promises, self.index, tenant, "p", asyncio.Lock())


class Walk:
    def __init__(self, store, seed):
        self.store, self.tenant, self.random = store, f"walk{seed}", random.Random(seed)
        self.workers = [Worker(store, self.tenant), Worker(store, self.tenant)]
        self.ids, self.seen = [], Counter()
        # Whether each audited session is labelled right, wrong or not at all.
        self.audits = {}
        # The calibrations that were in force when the promise broke.
        self.broken = []

    @property
    def service(self):
        return self.random.choice(self.workers).sessions

    async def latest(self):
        return await self.store.profile(self.tenant, "p", None)

    async def post(self, id, number, parsed, options=None, final=False):
        body, latest = Body(RoundHeader(options, number, final), parsed), await self.latest()
        verdict, _ = await self.service.add_round(self.tenant, id, body)
        self.seen[verdict.decision.action if verdict.decision else "undecided"] += 1
        if (stored := await self.store.load(self.tenant, id)) is None:
            return None
        session = stored.session
        if verdict.gate.passed:
            self.check_acceptance(session, latest)
        if session.audited and not session.own_audit_rate:
            self.audits.setdefault(id, None)
        return session

    def check_acceptance(self, session, latest):
        calibration, settings = session.calibration, session.settings
        assert calibration and latest.calibration and calibration not in self.broken
        # A session that is under way may finish under a certificate that a wider one has replaced.
        assert calibration == latest.calibration or len(session.rounds) > 1
        certificate = calibration.certificate
        assert certificate.target_error <= latest.target_error
        assert (settings.min_probability, settings.max_rounds) == (certificate.min_probability, certificate.max_rounds)
        assert settings.answer_kind == calibration.fitted_on.answer_kind
        assert {(agent.model,) for round in session.rounds for agent in round.agents} <= {*calibration.fitted_on.models}

    async def begin(self, parsed=None, final=True, **options):
        self.ids.append(id := f"s{len(self.ids)}")
        return await self.post(id, 1, parsed or team(), SessionOptions(profile="p", **options), final)

    async def label(self, id, right):
        with contextlib.suppress(NotFound):
            await self.service.set_outcome(self.tenant, id, None if right is None else gold("A" if right else "B"))
            if id in self.audits:
                self.audits[id] = right

    async def any_session(self):
        options = self.random.choice([*OVERRIDES, {}, {}, {}])
        if self.random.random() < 0.3:
            options = options | {"profile_version": self.random.randint(1, (await self.latest()).version)}
        parsed = team(self.random.choice(["AAA", "AAA", "ABC"]), self.random.choice("mmmmn"))
        with contextlib.suppress(Invalid):
            await self.begin(parsed, final=self.random.random() < 0.6, **options)

    async def next_round(self):
        with contextlib.suppress(Conflict):
            await self.post(self.random.choice(self.ids[-8:]), 2, team())

    async def any_label(self):
        await self.label(self.random.choice(self.ids[-30:]), self.random.choice([True, True, False, None]))

    async def delete(self):
        with contextlib.suppress(NotFound):
            await self.service.delete(self.tenant, self.random.choice(self.ids[-30:]))

    async def good_run(self):
        for _ in range(CHECKPOINT):
            await self.label((await self.begin(always_audit=True)).id, True)
        await self.keep()

    async def bad_run(self):
        await self.keep()
        in_force, sessions = (await self.latest()).calibration, [await self.begin(always_audit=True) for _ in range(10)]
        for session in sessions:
            await self.label(session.id, False)
        await self.keep()
        if all(session.decided_action == "stop" for session in sessions):
            assert (await self.latest()).calibration != in_force and in_force in self.broken
            self.seen["broken"] += 1

    async def patch(self):
        await self.service.profiles.update(self.tenant, "p", self.random.choice(PATCHES))

    async def roll_back(self):
        version = self.random.randint(1, (await self.latest()).version)
        await self.service.profiles.add(self.tenant, "p", await self.store.profile(self.tenant, "p", version))

    async def put_certificate(self):
        made = calibrated(round(self.random.uniform(0.5, 0.9), 4), models=[["m"]])
        await self.service.profiles.add(self.tenant, "p", convert(made | {"target_error": TARGET}, Profile))

    async def restart(self):
        await self.workers.pop(self.random.randrange(2)).keeper.cancel_test()
        self.workers.append(Worker(self.store, self.tenant))

    async def keep(self):
        worker = self.random.choice(self.workers)
        for _ in range(2):
            before = (await self.latest()).calibration
            await worker.index.refresh()
            await worker.keeper.step()
            promise = await worker.sessions.promises.get(self.tenant, "p")
            if before and promise.state == "broken":
                self.broken.append(before)
            self.seen["issued"] += bool(promise.in_force and promise.evidence.issued)
            if worker.keeper._test:
                await worker.keeper._test.task
        stored = {audit.id: audit.label and audit.is_right(audit.leader) for audit in worker.index.audits("p")}
        for id, right in self.audits.items():
            # A label of "A" or "B" names the leader of a unanimous team, and may name another vote in a split one.
            assert (stored[digest(id)] is None) == (right is None)
            assert stored[digest(id)] is not True or right


async def fit_in_this_process(*arguments):
    return run_checkpoint(*arguments)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
async def test_only_an_unbroken_certificate_accepts_and_no_audit_is_forgotten(store_url, seed, monkeypatch):
    monkeypatch.setattr(profile_keeper, "fit", fit_in_this_process)
    monkeypatch.setattr(profile_keeper, "QUIET_SECONDS", 0)
    monkeypatch.setattr(checkpoints, "next_checkpoint", lambda after: max(CHECKPOINT, 2 * after))
    async with contextlib.AsyncExitStack() as stack:
        stack.push_async_callback((store := open_store(store_url)).close)
        walk = Walk(store, seed + 100 * store_url.startswith("redis"))
        await walk.service.profiles.add(walk.tenant, "p", Profile(target_error=TARGET))
        await walk.good_run()
        weights = {walk.any_session: 35, walk.next_round: 10, walk.any_label: 15, walk.delete: 4, walk.keep: 12}
        weights |= {walk.patch: 6, walk.roll_back: 4, walk.put_certificate: 4, walk.restart: 3}
        weights |= {walk.good_run: 2, walk.bad_run: 4}
        for step in walk.random.choices(list(weights), list(weights.values()), k=STEPS):
            await step()
        await walk.restart()
        await walk.keep()
    assert all(walk.seen[each] for each in ("stop", "escalate", "issued", "broken")), walk.seen
