"""The promise's loop in one process: the service's own steps and fit, with no store and a clock that is made up."""

import copy
import functools
from datetime import UTC, datetime, timedelta

from saucepan import steps
from saucepan.certify import promises
from saucepan.certify.checkpoint import run_checkpoint
from saucepan.certify.checkpoints import due_checkpoint
from saucepan.core.digests import digest
from saucepan.core.profiles import Profile
from saucepan.core.promise.audits import audit_of, audit_of_deleted
from saucepan.core.promise.records import Promise
from saucepan.core.promise.sessions import begin_session, under_promise
from saucepan.core.promise.views import promise_view
from saucepan.core.settings import ReadingOptions, SessionOptions, merge
from saucepan.inputs.python_objects import agent_inputs
from saucepan.inputs.rounds import read_round
from saucepan.inputs.schemas import UnparsedOutcome
from tests.harness.service import votes


class Loop:
    """`tested` lists the checkpoints that have been tested, and `versions` the profile's versions."""

    def __init__(self, profile, name=""):
        self.name, self.now, self.promise = name, datetime(2030, 1, 1, tzinfo=UTC), Promise()
        self.versions, self.sessions, self.audits, self.bases, self.tested = [], {}, {}, {}, []
        self.put(profile)

    @property
    def profile(self):
        return self.versions[-1] if self.versions else Profile()

    @property
    def view(self):
        return promise_view(self.promise)

    @property
    def basis(self):
        return self.bases.get(digest(self.promise.in_force))

    def fork(self):
        other = copy.copy(self)
        for name in ("versions", "sessions", "audits", "bases", "tested"):
            setattr(other, name, copy.copy(getattr(self, name)))
        return other

    def put(self, profile):
        self.now += timedelta(seconds=1)
        self._publish(self.promise, profile)

    def post(self, *rounds, version=None, **options):
        """Run a session through its parsed rounds."""
        profile = self.versions[version - 1] if version else self.profile
        settings = merge(profile, SessionOptions(**options), version=profile.version)
        self.now += timedelta(seconds=1)
        session = begin_session(f"{self.name}-{self.now:%j%H%M%S}", settings, profile, self.promise, self.now)
        return self.carry_on(session, *rounds)

    def carry_on(self, session, *rounds):
        for parsed in rounds:
            session = under_promise(session, self.promise) if session.rounds else session
            session = steps.apply_round(session, len(session.rounds) + 1, parsed, final=False, now=self.now).session
        return self.store(session)

    def delete(self, session):
        if audit := audit_of_deleted(self.sessions.pop(session.id), self.now):
            self.audits[session.id] = audit

    def label(self, session, outcome):
        return self.store(steps.apply_outcome(self.sessions[session.id], outcome, now=self.now).session)

    def store(self, session):
        self.sessions[session.id] = session
        if audit := audit_of(session):
            self.audits[session.id] = audit
        return session

    def step(self):
        """Do what the service's keeper does, and return the promise's view."""
        self.now += timedelta(seconds=1)
        audits = list(self.audits.values())
        self._publish(promises.with_labels(self.promise, audits, self.basis, self.now))
        if checkpoint := due_checkpoint(self.promise, audits):
            result = run_checkpoint(checkpoint, merge(self.profile), self.promise.target_error, self.promise.in_force)
            self.tested.append(checkpoint.labels)
            if result.calibration:
                self.bases[digest(result.calibration)] = result.basis
            self.promise = promises.with_result(self.promise, result)
            self._publish(promises.with_labels(self.promise, audits, self.basis, self.now))
        return self.view

    def _publish(self, promise, wanted=None):
        self.promise, profile = promises.publish(promise, self.profile, wanted, self.now)
        if profile:
            self.versions.append(profile)


@functools.cache
def team(answers="AAA", model="m", **fields):
    """Return a parsed round, such as "AAB"."""
    agents = [agent | {"model": model} | fields for agent in votes(*answers)]
    return read_round(agent_inputs(agents), ReadingOptions())


def gold(answer="A", source="person"):
    return UnparsedOutcome(answer, True, True, source=source)


def promised(**fields):
    return Profile(**{"target_error": 0.1, "audit_rate": 1.0, "max_rounds": 1} | fields)


def labelled(loop, count, model="m", **options):
    """Post and label generated sessions. Unanimous teams are right, and the fifth that are split are half wrong."""
    return [
        loop.label(loop.post(team("AAB" if n % 5 == 4 else "AAA", model), **options), gold("AB"[n % 10 == 9]))
        for n in range(count)
    ]


def wrong(loop, count, source="person", **options):
    """Post unanimous sessions, and label them wrong."""
    return [loop.label(loop.post(team(), **options), gold("B", source)) for _ in range(count)]


def holding(**fields):
    loop = Loop(promised(**fields))
    labelled(loop, 250)
    assert loop.step().state == "holding"
    return loop


def codes(session):
    return [warning.code for warning in session.rounds[-1].warnings]
