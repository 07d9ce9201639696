"""Debate logs, and the SAUCE authors' released format, as debates that have been run through the core."""

import dataclasses
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Annotated

from msgspec import Meta, Raw, Struct
from msgspec.structs import replace

from saucepan import answers
from saucepan.answers.kinds import matcher_for
from saucepan.answers.matching import PairJudge
from saucepan.certify.debates import Debate
from saucepan.core import filter as sauce
from saucepan.core.limits import Entropy, Share
from saucepan.core.profiles import Profile
from saucepan.core.records import Agent, Matches, ParsedRound, Session
from saucepan.core.session import add_round, new_session
from saucepan.core.settings import (
    AnswerKind,
    Options,
    ProfileOptions,
    ReadingOptions,
    Settings,
    merge,
    without_stale_settings,
)
from saucepan.core.wording import counted
from saucepan.errors import Invalid, invalid
from saucepan.formats.decoding import decode
from saucepan.formats.json_lines import located
from saucepan.inputs.debates import read_debate
from saucepan.inputs.schemas import AgentInput, DebateInput, answer_text
from saucepan.providers.responses import read_response
from saucepan.steps import run_debate

_NO_TIME = datetime(2000, 1, 1, tzinfo=UTC)


def read_debates(
    lines: Iterable[tuple[str, bytes]],
    profile: Profile | None = None,
    judge: PairJudge | None = None,
    *,
    keep_texts: bool = False,
) -> list[Debate]:
    """Score each line, given as its place and its content. `profile` overrides each line's own settings."""
    debates: list[Debate] = []
    for place, line in lines:
        with located(place):
            if b'"signals"' in line and decode(line, _Format).signals:
                debates.append(_read_authors_record(line, place, profile or Profile()))
            else:
                debates.append(_read_log_line(line, f"#{len(debates) + 1}", place, profile or Profile(), judge))
                if keep_texts:
                    debates[-1] = dataclasses.replace(debates[-1], turns=_turns(line, debates[-1].voted))
    if not debates:
        raise Invalid("there are no debates to read")
    return debates


def budget_warning(debates: Sequence[Debate]) -> str | None:
    """Return a warning if no debate ran for max_rounds, which suggests that the log does not state its budget."""
    # A panel that was asked in full needs only one of its steps.
    voted = [debate for debate in debates if debate.session and not (debate.cut_short or debate.settings.is_panel)]
    spare = [debate.settings.max_rounds - len(debate.agreement) for debate in voted]
    if not spare or min(spare) == 0:
        return None
    longest = voted[spare.index(min(spare))]
    rounds = counted(len(longest.agreement), "round")
    return (
        f"Warning: max_rounds is {longest.settings.max_rounds}, but the longest debate ({longest.place}) has "
        f"{rounds}. If that is your budget, set max_rounds in the log or with --settings."
    )


def _read_log_line(line: bytes, default_id: str, place: str, profile: Profile, judge: PairJudge | None) -> Debate:
    try:
        logged = decode(line, DebateInput)
    except Invalid as error:
        if b'"question"' not in line or b'"rounds"' in line:
            raise
        raise Invalid(f"{error.detail}; `saucepan debate` turns a file of questions into a debate log") from None
    own = without_stale_settings(logged.options(), profile)
    settings = merge(ProfileOptions(target_error=logged.target_error), own, profile)
    read = read_debate(logged, settings.reading)
    read = replace(read, id=read.id or default_id)
    session = run_debate(read, settings, profile.calibration or logged.calibration, _NO_TIME, judge)
    return Debate.of(session, place, audited=logged.audited, cut_short=logged.cut_short)


def _turns(line: bytes, session: Session) -> tuple[tuple[str, ...], ...]:
    turns: dict[str, list[str]] = {}
    for logged, round in zip(decode(line, DebateInput).rounds, session.rounds, strict=True):
        texts = [text for sent in logged.agents for text in _texts(sent)]
        for agent, text in zip(round.agents, texts, strict=True):
            if text and not text.isspace():
                turns.setdefault(agent.name, []).append(text)
    return tuple(map(tuple, turns.values()))


def _texts(sent: AgentInput) -> list[str | None]:
    """Return the text of each agent that an input stands for. A response has one for each of its choices."""
    if sent.text is not None or sent.response is None:
        return [sent.text]
    return [completion.text for completion in read_response(sent.response, "response")]


class _Format(Struct):
    signals: Raw = Raw()


class _Signals(Struct):
    agreement: Annotated[list[Share], Meta(min_length=1)]
    token_entropy: list[Entropy]


class _AuthorsRecord(Struct):
    record_uid: str | int
    question_uid: str | int
    protocol: sauce.Protocol
    answer: Raw
    consensus_answer: Raw
    signals: _Signals


def _read_authors_record(line: bytes, place: str, profile: Profile) -> Debate:
    record = decode(line, _AuthorsRecord)
    agreement, entropy = tuple(record.signals.agreement), tuple(record.signals.token_entropy)
    if len(agreement) != len(entropy):
        raise invalid("signals.token_entropy", f"has {len(entropy)} values, and agreement {len(agreement)}")
    gold = answer_text(record.answer, "answer") or ""
    # The paper compares letters where the gold answer is one, and everything else with Math-Verify.
    kind: AnswerKind = "choice" if gold.strip("() ").upper() in set("ABCDEFGHIJ") else "math"
    settings = merge(Options(protocol=record.protocol, answer_kind=kind), profile)
    right = _same(gold, answer_text(record.consensus_answer, "consensus_answer") or "", settings.answer_kind)
    return Debate(str(record.record_uid), str(record.question_uid), place, settings, agreement, entropy, right)


def _same(gold: str, consensus: str, kind: AnswerKind) -> bool:
    options = ReadingOptions(kind)
    first, second = answers.parse(gold, options), answers.parse(consensus, options)
    if first is None or second is None:
        return False
    session = new_session("released", Settings(answer_kind=kind), None, _NO_TIME)
    voted = ParsedRound((Agent("gold", first.key),), (first,))
    session = add_round(session, voted, Matches(), final=True, now=_NO_TIME).session
    matcher = matcher_for(options)
    if matcher.blocks(session, [second]):
        matcher.check_available("settings.")
    return bool(matcher.compare(session, second).get(first.key))
