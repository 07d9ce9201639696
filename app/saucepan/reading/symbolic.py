"""Matching formulas that are spelt differently, with Math-Verify in a child process under a deadline."""

import importlib.util
import threading
import time
from collections.abc import Sequence

from saucepan.children import Child, ChildDied, Pool
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Answer, Matches, Session
from saucepan.core.warnings import RoundWarning
from saucepan.errors import Unavailable, invalid
from saucepan.reading.answers import DIGEST
from saucepan.reading.answers.formulas import RATIONAL
from saucepan.reading.matching import Matcher

SECONDS_A_ROUND = 3.0
MOST_CHILDREN = 2
# How long a round may queue for a child before it is refused, to be sent again.
QUEUE_SECONDS = 20.0

_pool = Pool(lambda: Child("saucepan.reading.symbolic_child"))
_places = threading.BoundedSemaphore(MOST_CHILDREN)


def is_installed() -> bool:
    return importlib.util.find_spec("math_verify") is not None


class FormulaMatcher(Matcher):
    exact = True

    def check_available(self, at: str) -> None:
        if not is_installed():
            raise invalid(
                f"{at}answer_kind",
                'is math, which needs Math-Verify: in a clone of Saucepan, run pip install ".[math]"',
                code="math_not_installed",
            )

    def blocks(self, session: Session, answers: Sequence[Answer]) -> bool:
        new = {a.key for a in answers} - session.spellings.keys() - session.aliases.keys()
        keys = new | session.spellings.keys()
        return bool(new) and len(keys) > 1 and not all(key.startswith(RATIONAL) for key in keys)

    def match(self, session: Session, answers: Sequence[Answer]) -> Matches:
        """Add an alias from each new answer to an equal earlier one."""
        if not self.blocks(session, answers) or not is_installed():
            return Matches(session.aliases)
        aliases, finished = _aliases(session, answers)
        return Matches(session.aliases | aliases, warnings=() if finished else (RoundWarning("math_timeout"),))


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
