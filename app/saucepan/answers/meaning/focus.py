"""Finding the name, figure or phrase in an answer that is of the kind that the question asks for."""

import itertools
from collections.abc import Sequence

from saucepan.answers.meaning import vocabulary
from saucepan.answers.meaning.places import is_wider
from saucepan.answers.meaning.questions import Question, Word
from saucepan.answers.meaning.terms import CONTENT


def find_focus(words: Sequence[Word], question: Question) -> range:
    """Return the positions of the words that answer the question. They are empty if there is no telling."""
    if question.asks in ("yes or no", "anything"):
        return range(0)
    if question.asks in ("date", "year", "number"):
        figures = _runs(words, [word.is_figure for word in words])
        return min(figures, key=lambda run: _is_other_figure(words, run, question), default=range(0))
    names = _runs(words, [_is_in_name(words, position, question) for position in range(len(words))])
    phrases = [run for run in _runs(words, [word.is_claim for word in words]) if not _is_verb(words, run)]
    predicate = _predicate_start(words)

    def unlikeliness(run: range) -> tuple[bool, bool, bool]:
        if question.asks == "place":
            is_marked = _is_location(words, run)
        else:
            is_marked = question.asks == "person" and _is_agent(words, run)
        return _is_setting(words, run, question), not is_marked and run.start > 1, run.start < predicate

    name = min(names, key=unlikeliness, default=None)
    if name and (question.asks != "thing" or not unlikeliness(name)[0]):
        return name
    phrase = min(phrases, key=unlikeliness, default=range(0))
    return name if name and (not phrase or unlikeliness(phrase)[0]) else phrase


def _runs(words: Sequence[Word], flags: Sequence[bool]) -> list[range]:
    """Return each run of flagged positions that adds something to the question."""
    groups = (list(group) for flag, group in itertools.groupby(range(len(flags)), flags.__getitem__) if flag)
    return [range(group[0], group[-1] + 1) for group in groups if any(_can_answer(words[at]) for at in group)]


def _can_answer(word: Word) -> bool:
    is_empty = word.key in vocabulary.HARMLESS or (word.term.kind == "qualifier" and not word.proper)
    return word.added and not is_empty


def _is_in_name(words: Sequence[Word], position: int, question: Question) -> bool:
    word = words[position]
    if word.key in vocabulary.NAME_PARTICLES and position > 0:
        return words[position - 1].term.capital
    if word.proper or not word.term.capital or word.term.kind not in CONTENT:
        return word.proper
    # Any word has a capital at the start of a sentence, and "Apple juice" is no name.
    following = words[position + 1] if position + 1 < len(words) else word
    if following.key == "by" and (word.key.endswith("ed") or word.key in vocabulary.IRREGULAR_VERBS):
        return False
    continues = following is not word and following.is_claim and not following.key.endswith("ed")
    return word.key not in vocabulary.HARMLESS and not (continues and question.asks == "thing")


def _is_verb(words: Sequence[Word], run: range) -> bool:
    """Return whether a phrase only links the question's words to the answer, as in "was portrayed as a fox"."""
    is_linked = run.start > 0 and run.stop < len(words) and words[run.stop].term.kind not in ("pause", "stop")
    keys = (words[position].key for position in run)
    return is_linked and all(key.endswith(("ed", "ly")) or key in vocabulary.IRREGULAR_VERBS for key in keys)


def _predicate_start(words: Sequence[Word]) -> int:
    """Return the position of "is" in a sentence like "The firm that made it is Acme", or else 0."""
    given = [position for position, word in enumerate(words) if word.term.kind in CONTENT and not word.added]
    if not given or words[0].added:
        return 0
    for position, word in enumerate(words):
        if word.term.kind == "stop":
            break
        if word.key in vocabulary.COPULAS and position > given[len(given) // 2]:
            return 0 if words[position - 1].key in ("that", "which", "who", "and", "it") else position
    return 0


def _words_before(words: Sequence[Word], run: range) -> tuple[Word | None, str]:
    """Return the word before a phrase's preposition, and the preposition, leaving out articles."""
    before = [word for word in words[max(run.start - 3, 0) : run.start] if not word.is_article]
    return before[-2] if len(before) > 1 else None, before[-1].key if before else ""


def _is_location(words: Sequence[Word], run: range) -> bool:
    """Return whether a phrase says where, and is not just the country of a place that "specifically" leads to."""
    head, preposition = _words_before(words, run)
    if [word.key for word in words[run.stop : run.stop + 2]] == [",", "specifically"]:
        return not is_wider(words[run[-1]].key, "")
    is_classified = preposition == "of" and head is not None and head.key in vocabulary.PLACE_NOUNS
    return is_classified or preposition in ("in", "at", "on", "from", "to")


def _is_agent(words: Sequence[Word], run: range) -> bool:
    """Return whether a name follows the question's own verb and "by", as in "played by the actor Ann Lee"."""
    before = [word for word in words[max(run.start - 6, 0) : run.start] if not word.is_article]
    while before and before[-1].term.kind == "word":
        before.pop()
    if len(before) < 2 or before[-1].key != "by" or before[-2].added:
        return False
    return before[-2].key.endswith("ed") or before[-2].key in vocabulary.IRREGULAR_VERBS


def _is_setting(words: Sequence[Word], run: range, question: Question) -> bool:
    """Return whether a phrase describes the question's subject or the answer, as "in Rome" or "the Irish poet" do."""
    head, preposition = _words_before(words, run)
    last, following = words[run[-1]], words[run.stop : run.stop + 1]
    describes = any(word.term.kind == "word" and not word.term.capital for word in following)
    if describes and last.proper and run.start > 0 and last.key.endswith(vocabulary.NATIONALITY_ENDINGS):
        return True
    is_followed_by_name = any(word.proper for word in words[run.stop + 1 : run.stop + 2])
    if describes and is_followed_by_name and run.start > 1 and words[run.start - 1].is_article:
        return True
    if last.term.is_possessive and any(word.term.kind in CONTENT and not word.added for word in following):
        return True
    if question.noun in (words[run.start].key, last.key, head.key if head and preposition == "of" else ""):
        return False  # "King John", "Perth Racecourse" and "the state of Ohio" are what "which king" and so on ask for.
    if any(words[at].proper and not words[at].added for at in (run if question.asks == "person" else run[:1])):
        return True
    if question.asks == "place":
        return preposition == "by"
    if preposition in question.prepositions:
        return False
    return preposition in ("in", "on", "at", "of", "from", "during") or (preposition, question.asks) == ("by", "thing")


def _is_other_figure(words: Sequence[Word], run: range, question: Question) -> bool:
    """Return whether a figure is a count where a date is asked for, or the reverse."""
    is_date = words[run[-1]].is_date
    return is_date and _words_before(words, run)[1] in ("in", "of") if question.asks == "number" else not is_date
