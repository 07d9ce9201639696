"""The two matchers of `answer_kind: meaning`, and how both assign answers to votes.

An answer joins a vote only if it says the same as every wording that is in the vote already, so votes never chain.
"""

import functools
import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence

from saucepan.answers.matching import Matcher, PairJudge
from saucepan.answers.prose.differences import difference
from saucepan.answers.prose.questions import read_question
from saucepan.answers.prose.statements import read_statement
from saucepan.answers.texts import differ_in_case
from saucepan.core.limits import MAX_ANSWER_CHARS
from saucepan.core.records import Answer, Comparison, Matches, Session
from saucepan.core.warnings import RoundWarning
from saucepan.errors import invalid

# A new answer is compared with this many of the latest votes, and with the first and latest wordings of each.
MAX_VOTES_COMPARED = 128
MAX_WORDINGS_COMPARED = 64
# Comparing this much text by its words takes about a millisecond, which the event loop can spare.
MAX_CHARS_ON_LOOP = 600

# The keys of two answers or votes, the earlier first.
Pair = tuple[str, str]
# Says whether two answers are the same, or None if that could not be told.
SameTest = Callable[[Pair], bool | None]


class _Votes:
    """A session's votes and their wordings, in which each new answer begins as a vote of its own."""

    def __init__(self, session: Session, answers: Sequence[Answer]) -> None:
        self.texts = session.spellings | session.wordings
        self.aliases = dict(session.aliases)
        self._members = {key: [key] for key in session.spellings if key not in self.aliases}
        for key, vote in self.aliases.items():
            self._members[vote].append(key)
        # The pairs of votes that may be one: those that the last round left open, and then each new answer's.
        self._open = list(session.unmatched)
        for answer in answers:
            if answer.key not in self.texts:
                self.texts[answer.key] = answer.shown
                latest = list(itertools.islice(reversed(self._members), MAX_VOTES_COMPARED))
                self._open += [(vote, answer.key) for vote in reversed(latest)]
                self._members[answer.key] = [answer.key]
        self._open = [pair for pair in self._open if all(_is_whole(self.texts[key]) for key in pair)]

    def pairs(self) -> list[Pair]:
        """Return every pair of wordings that `join` may ask about, in the order in which it needs them."""
        return [pair for votes in self._open for pair in self._wordings(*votes)]

    def join(self, is_same: SameTest) -> tuple[Pair, ...]:
        """Join the votes whose wordings are all the same. Return the pairs of votes that are still undecided."""
        undecided = []
        for earlier, later in self._open:
            if earlier not in self._members or later not in self._members:
                continue
            same = _all_same(map(is_same, self._wordings(earlier, later)))
            if same:
                joining = self._members.pop(later)
                self._members[earlier] += joining
                self.aliases |= dict.fromkeys(joining, earlier)
            elif same is None:
                undecided.append((earlier, later))
        return tuple(pair for pair in undecided if all(vote in self._members for vote in pair))

    def _wordings(self, *votes: str) -> Iterator[Pair]:
        earlier, later = ([vote, *self._members[vote][1:][1 - MAX_WORDINGS_COMPARED :]] for vote in votes)
        return itertools.product(earlier, later)


class _MeaningMatcher(Matcher):
    def compare(self, session: Session, answer: Answer) -> Comparison:
        """Compare the answer with each vote's first wording, which is the one that verdicts show."""
        own = session.aliases.get(answer.key, answer.key)
        votes = [key for key, text in session.spellings.items() if key not in session.aliases and _is_whole(text)]
        others = [vote for vote in reversed(votes) if vote != own] if _is_whole(answer.shown) else []
        results = self._are_same([(session.spellings[vote], answer.shown) for vote in others])
        same = dict(zip(others, results, strict=True)) | {own: True}
        compared = {vote: same.get(session.aliases.get(vote, vote), False) for vote in session.votes}
        return {vote: result for vote, result in compared.items() if result is not False}

    def _are_same(self, texts: Sequence[tuple[str, str]]) -> Sequence[bool | None]:
        raise NotImplementedError


class WordsMatcher(_MeaningMatcher):
    """Compares answers in process, by the words that each adds to the question."""

    def __init__(self, question: str | None) -> None:
        self._question = question or ""
        self._read = functools.cache(lambda text: read_statement(text, read_question(self._question)))

    def blocks(self, session: Session, answers: Sequence[Answer]) -> bool:
        texts = session.spellings | session.wordings
        new = [answer.shown for answer in answers if answer.key not in texts]
        return bool(new) and sum(map(len, [self._question, *new, *texts.values()])) > MAX_CHARS_ON_LOOP

    def match(self, session: Session, answers: Sequence[Answer]) -> Matches:
        votes = _Votes(session, answers)
        votes.join(lambda pair: self._is_same(votes.texts[pair[0]], votes.texts[pair[1]]))
        return Matches(votes.aliases)

    def _are_same(self, texts: Sequence[tuple[str, str]]) -> Sequence[bool | None]:
        return [self._is_same(*pair) for pair in texts]

    def _is_same(self, first: str, second: str) -> bool:
        return (
            not differ_in_case(first, second)
            and difference(self._read(first), self._read(second), read_question(self._question)) is None
        )


class ModelMatcher(_MeaningMatcher):
    """Asks the operator's model about all of a round's pairs at once. A pair that it does not decide stays apart."""

    def __init__(self, question: str | None, judge: PairJudge | None) -> None:
        self._question = question
        self._judge = judge
        self._is_down = False

    def check_available(self, at: str) -> None:
        if self._judge is None:
            raise invalid(
                f"{at}matcher",
                "is model, but no model is named. Set SAUCEPAN_MATCHER_URL and SAUCEPAN_MATCHER_MODEL for the service "
                "or command, pass judge=ModelJudge(…) to Tracker, or use the matcher words",
                code="no_matcher",
            )

    def blocks(self, session: Session, answers: Sequence[Answer]) -> bool:
        return self._judge is not None

    def match(self, session: Session, answers: Sequence[Answer]) -> Matches:
        votes = _Votes(session, answers)
        pairs = votes.pairs()
        results = self._ask([(votes.texts[earlier], votes.texts[later]) for earlier, later in pairs])
        decided = {frozenset(pair): result for pair, result in zip(pairs, results, strict=True)}
        # A pair that was not asked about is of two votes that an earlier round found to differ.
        undecided = votes.join(lambda pair: decided.get(frozenset(pair), False))
        warnings = (RoundWarning("matcher_failed"),) if undecided else ()
        return Matches(votes.aliases, warnings, unmatched=undecided[-MAX_VOTES_COMPARED:])

    def compare(self, session: Session, answer: Answer) -> Comparison:
        own = session.aliases.get(answer.key, answer.key)
        if own not in session.spellings:
            return super().compare(session, answer)
        # An agent gave this very answer, so the model has compared it already and is not asked for a second opinion.
        undecided = {vote for pair in session.unmatched if own in pair for vote in pair}
        votes = {vote: session.aliases.get(vote, vote) for vote in session.votes}
        return {vote: joined == own or None for vote, joined in votes.items() if joined in {own, *undecided}}

    def _are_same(self, texts: Sequence[tuple[str, str]]) -> Sequence[bool | None]:
        # A list of gold answers must not wait out the deadline once for each member.
        results = [None] * len(texts) if self._is_down else self._ask(texts)
        self._is_down = self._is_down or set(results) == {None}
        return results

    def _ask(self, texts: Sequence[tuple[str, str]]) -> Sequence[bool | None]:
        return self._judge.judge(self._question, texts) if self._judge and texts else [None] * len(texts)


def _is_whole(text: str) -> bool:
    """Only the beginning of a longer answer is kept, and its end could have changed what it says."""
    return len(text) < MAX_ANSWER_CHARS


def _all_same(results: Iterable[bool | None]) -> bool | None:
    same: bool | None = True
    for result in results:
        if result is False:
            return False
        same = same and result
    return same
