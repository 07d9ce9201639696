"""The stored form of sessions, audits and profiles. The first byte of each record is its format version.

A session is that byte, eight random bytes of revision, and then `m` and `Session` in MessagePack, or `z` and
the same in zlib, with a preset dictionary from format 2 on. A profile is that byte and its JSON, and an audit
is that byte and its MessagePack.

Each format adds fields to the end of the records before it. An older record is converted when it is read, and
`store.migrations` reads and rewrites every session once.
"""

import functools
import os
import zlib

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from saucepan.core.credentials import safe_error
from saucepan.core.profiles import Profile
from saucepan.core.promise.audits import Audit
from saucepan.core.records import Agent, Session
from saucepan.core.warnings import RoundWarning
from saucepan.errors import Unavailable

FORMAT = 3
# Compressing takes a tenth of a small round's time, and below this it saves little.
COMPRESS_FROM_BYTES = 1500

_HEADER = bytes([FORMAT])
_encode = msgspec.msgpack.Encoder().encode
_decode = msgspec.msgpack.Decoder(Session).decode
_decode_audit = msgspec.msgpack.Decoder(Audit).decode
# The names that most records hold, which saves about a third of a small one. This is part of the stored format:
# stored sessions cannot be read with any other dictionary.
_COMMON_NAMES = """curves intercept weights confidence debates pooled fitted_on models team_sizes entropy_sources rounds
    certificate accepted wrong format profile default profile_version protocol debate filter lambda q mu0 v0 team_size
    min_rounds max_rounds answer_kind auto min_support min_confidence min_probability uncalibrated fail top_k
    assumed_entropy audit_rate retention days review_days labelled_days group metadata answer_fields answer_options
    answer_pattern tolerance non_answers question matcher words round_seconds target_error check min_votes value minimum
    undecided gate_passed given"""
_DICTIONARY = b"".join(map(_encode, _COMMON_NAMES.split()))


class Stored(Struct, frozen=True):
    """A session, and the record that the store holds for it."""

    session: Session
    record: bytes

    @property
    def revision(self) -> bytes:
        """Random bytes that change with every write."""
        return self.record[1:9]


def pack_session(session: Session) -> bytes:
    if (metadata := session.settings.metadata) is not None:
        # MessagePack's integers stop at 64 bits, and metadata must come back as given.
        wrapped = {"json": msgspec.json.encode(metadata)}
        session = replace(session, settings=replace(session.settings, metadata=wrapped))
    packed = _encode(session)
    content = b"m" + packed if len(packed) < COMPRESS_FROM_BYTES else b"z" + _compress(packed)
    return _HEADER + os.urandom(8) + content


def unpack_session(record: bytes) -> Stored:
    check_format(record[0])
    session = _decode(
        zlib.decompressobj(zdict=_DICTIONARY).decompress(record[10:]) if record[9:10] == b"z" else record[10:]
    )
    if (wrapped := session.settings.metadata) is not None:
        metadata = msgspec.json.decode(wrapped["json"])
        session = replace(session, settings=replace(session.settings, metadata=metadata))
    if record[0] < 3:
        session = _without_credentials(session)
    return Stored(_from_format_1(session) if record[0] == 1 else session, record)


def pack_audit(audit: Audit) -> bytes:
    return _HEADER + _encode(audit)


def unpack_audit(record: bytes) -> Audit:
    check_format(record[0])
    return _decode_audit(record[1:])


def pack_profile(profile: Profile) -> bytes:
    return _HEADER + msgspec.json.encode(profile)


@functools.lru_cache(256)
def unpack_profile(record: bytes, name: str, version: int) -> Profile:
    check_format(record[0])
    return replace(msgspec.json.decode(record[1:], type=Profile), name=name, version=version)


def _compress(packed: bytes) -> bytes:
    compressor = zlib.compressobj(level=1, zdict=_DICTIONARY)
    return compressor.compress(packed) + compressor.flush()


def _from_format_1(session: Session) -> Session:
    """Fill in the fields that format 1 left to be inferred from others."""
    if session.calibration and session.calibration.certificate:
        rounds = (
            replace(round, certified=all(each.code not in ("uncalibrated", "uncertified") for each in round.warnings))
            for round in session.rounds
        )
        session = replace(session, rounds=tuple(rounds))
    if outcome := session.outcome:
        key = outcome.answer
        outcome = replace(outcome, named={key: session.spellings[key]}, votes={key: True})
        session = replace(session, outcome=outcome, outcomes=(outcome,))
    return session


def _without_credentials(session: Session) -> Session:
    """Formats 1 and 2 have agents' errors as they were sent."""

    def agent(stored: Agent) -> Agent:
        return replace(stored, error=safe_error(stored.error)) if stored.error else stored

    def warnings(stored: tuple[RoundWarning, ...]) -> tuple[RoundWarning, ...]:
        return tuple(
            replace(each, detail=safe_error(each.detail)) if each.detail and each.agent is not None else each
            for each in stored
        )

    rounds = (
        replace(round, agents=tuple(map(agent, round.agents)), warnings=warnings(round.warnings))
        for round in session.rounds
    )
    if open_round := session.open_round:
        posted = (
            replace(each, agent=agent(each.agent), warnings=warnings(each.warnings)) for each in open_round.agents
        )
        open_round = replace(open_round, agents=tuple(posted))
    return replace(session, rounds=tuple(rounds), open_round=open_round)


def check_format(format: int, of: str = "record") -> None:
    if format > FORMAT:
        detail = f"this {of} has format {format}, which a newer Saucepan wrote; upgrade this process"
        raise Unavailable(detail, code="newer_format")
