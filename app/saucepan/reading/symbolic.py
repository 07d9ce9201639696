"""Matching formulas that are spelt differently, with Math-Verify in a child process under a deadline."""

import importlib.util
import threading
import time
from collections.abc import Sequence

from msgspec.structs import replace

from saucepan.children import Child, ChildDied, Pool
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Answer, ParsedRound, Session
from saucepan.core.session import remember_answers
from saucepan.core.settings import Settings
from saucepan.core.warnings import RoundWarning
from saucepan.errors import Unavailable, invalid
from saucepan.reading.answers import DIGEST
from saucepan.reading.answers.formulas import RATIONAL

SECONDS_A_ROUND = 3.0
MOST_CHILDREN = 2
# How long a round may queue for a child before it is refused, to be sent again.
QUEUE_SECONDS = 20.0

_pool = Pool(lambda: Child("saucepan.reading.symbolic_child"))
_places = threading.BoundedSemaphore(MOST_CHILDREN)


def is_installed() -> bool:
    return importlib.util.find_spec("math_verify") is not None


def check_installed(settings: Settings, at: str = "settings.") -> None:
    if settings.answer_kind == "math" and not is_installed():
        raise invalid(
            f"{at}answer_kind",
            'is math, which needs Math-Verify: in a clone of Saucepan, run pip install ".[math]"',
            code="math_not_installed",
        )


def is_needed(session: Session, answers: Sequence[Answer]) -> bool:
    """Whether `match_round` or `match_answer` would block."""
    if session.settings.answer_kind != "math":
        return False
    new = {a.key for a in answers} - session.spellings.keys() - session.aliases.keys()
    keys = new | session.spellings.keys()
    return bool(new) and len(keys) > 1 and not all(key.startswith(RATIONAL) for key in keys)


def match_round(session: Session, reading: ParsedRound) -> ParsedRound:
    """`reading`, with each new answer led to an earlier one that it equals."""
    if not is_needed(session, reading.answers):
        return reading
    aliases, finished = _aliases(session, reading.answers)
    warnings = reading.warnings if finished else (*reading.warnings, RoundWarning("math_timeout"))
    return replace(reading, aliases=aliases, warnings=warnings)


def match_answer(session: Session, answer: Answer) -> Answer:
    """`answer`, under the key of the session's answer that it equals, if there is one."""
    if is_needed(session, [answer]):
        session = remember_answers(session, [], _aliases(session, [answer])[0])
    return replace(answer, key=session.aliases.get(answer.key, answer.key))


def _aliases(session: Session, answers: Sequence[Answer]) -> tuple[dict[str, str], bool]:
    if not _places.acquire(timeout=QUEUE_SECONDS):
        raise Unavailable("too many rounds are waiting for symbolic comparison; try again", code="busy")
    known, aliases = dict(session.spellings), dict[str, str]()
    try:
        with _pool.borrow() as child:
            child.wait_until_ready()
            deadline = time.monotonic() + SECONDS_A_ROUND
            for answer in answers:
                if answer.key in known or answer.key in session.aliases:
                    continue
                for key, shown in known.items():
                    others = [alias for alias, of in (session.aliases | aliases).items() if of == key]
                    exact = answer.key.startswith(RATIONAL) and any(k.startswith(RATIONAL) for k in (key, *others))
                    # What is kept of a long answer is only its beginning, which proves nothing.
                    if exact or max(len(shown), len(answer.shown)) >= MAX_ANSWER_CHARS:
                        continue
                    # Math-Verify takes both x=3 and y=3 for 3, so an answer must equal each spelling that is kept.
                    spellings = [shown, *(alias for alias in others if not alias.startswith((RATIONAL, DIGEST)))]
                    if all(child.ask((each, answer.shown, deadline - time.monotonic())) for each in spellings):
                        aliases[answer.key] = key
                        break
                else:
                    known[answer.key] = answer.shown
    except ChildDied:
        _pool.warm()
        return aliases, False
    finally:
        _places.release()
    return aliases, True
