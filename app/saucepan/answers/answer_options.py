"""Reading an answer against the user's `answer_options`."""

import functools
import re
from collections.abc import Mapping, Sequence

from saucepan.answers import choices, clauses, conclusions, non_answers, quantities, texts
from saucepan.answers.markup import unwrap
from saucepan.answers.non_answers import whole_words
from saucepan.answers.values import Cue, Found, Identity
from saucepan.core.records import Span

MOST_MENTIONS = 200

_NEGATION = re.compile(
    r"\b(?:not|no|non|never|neither|nor|cannot|without|against|hardly|rather\sthan|instead\sof|far\sfrom|avoid|unlikely"
    r"|den(?:y|ied)|reject(?:ed)?|declined?|refused?|ruled?\sout|wrong|incorrect|inappropriate|unwarranted|ineligible"
    r"|nicht|kein\w{0,2}|pas|aucune?|não|niet|geen|не|нет|değil)\b|n['’]t\b|[不非没无]|ない|ません|않|아니",
    re.IGNORECASE,
)
_CLAUSE_BREAK = re.compile(r"[.!;:,\n。，；—]|\s(?:but|because|since|so|and)\s")
_EXCLUDED = re.compile(r"(?:(?:anything|everything|all)\sbut|other\sthan|except|unlike)\s(?:an?\s|the\s)?\Z", re.I)
_HYPOTHETICAL = re.compile(rf"\b(?:if|whether|unless)\b|\?|{clauses.CONCESSION}", re.IGNORECASE)
_POSTPONED = re.compile(r"[*,]{0,3}(?:\s\w+){0,2}\s\(?(?:pending|once|after|when|provided|assuming|upon)\s", re.I)
# In "no problem", "no" is not the answer no.
_DETERMINER = re.compile(r"[ \t](?!because|since|as\b|and\b|or\b|but\b|is\b|it\b)\w")


class Options:
    """The declared options. A label is what a verdict shows: a member of the list, or a key of the object."""

    def __init__(self, wordings: Mapping[str, str]) -> None:
        self._letters = {label.upper(): label for label in wordings if re.fullmatch("[A-Za-z]", label)}
        names = [(name.strip(), label) for label, wording in wordings.items() for name in (wording, label)]
        self._by_key = {_key(name): label for name, label in names} | {_key(label): label for label in wordings}
        # "B" is short for "Response B", and "Approved" says "approve".
        short = [(letter.key, label) for label in wordings if (letter := choices.identify(label.rpartition(" ")[2]))]
        past = {re.sub(r"e?\Z", "ed", key, count=1): label for key, label in self._by_key.items() if len(key) > 3}
        self._by_key = past | (dict(short) if len(dict(short)) == len(short) > 1 else {}) | self._by_key
        # Case is free, unless two options differ in nothing else.
        folded = [key.lower() for key in self._by_key]
        self._by_key |= {key.lower(): label for key, label in self._by_key.items() if folded.count(key.lower()) == 1}
        self._by_name = dict(names) | {label: label for label in wordings}
        # A letter in running text needs more care than a word does, so `choices` finds it.
        names = [(name.rstrip(".") or name, label) for name, label in names if name.upper() not in self._letters]
        self._named = sorted(dict(names).items(), key=lambda each: -len(each[0]))
        alternatives = "|".join(f"({whole_words(name)})" for name, _ in self._named) or "(?!)"
        self._mention = re.compile(
            rf"(?<!\w-)(?<!\d[.,/])(?!(?<=[-−])\d)(?:{alternatives})(?!-\w|[+#]|(?<=\d)[.,/]\d)", re.IGNORECASE
        )

    def exact(self, text: str) -> str | None:
        """Return the label of the option that is all of the text."""
        key = _key(text) if len(text) < 2000 else ""
        return self._by_name.get(text.strip()) or self._by_key.get(key) or self._by_key.get(key.lower())

    def is_complete(self, text: str) -> bool:
        """Return whether the text is one option, and begins no other."""
        label, start = self.exact(text), unwrap(text).lower()
        others = (name.lower() for name, other in self._by_name.items() if other != label)
        return label is not None and (
            (len(start) == 1 and start.isalpha()) or not any(name.startswith(start) for name in others)
        )

    def identify(self, text: str) -> Identity | None:
        label = self.exact(text) or self.exact(self.stated(text) or "")
        guess = None if label else self.exact(self.uncued(text) or "")
        return Identity(label, label, is_guess=bool(guess)) if (label := label or guess) else None

    def at_cue(self, cue: Cue) -> str | None:
        """Return the option as it is written at the cue. A label that is followed by no option means no answer."""
        clause = unwrap(cue.text if cue.is_delimited else clauses.answer_at(cue.text, self.exact))
        if cue.is_rating:
            clause = quantities.as_rating(clause).partition(" out of ")[0]
        if self.exact(clause):
            return clause
        sentence = clause if cue.is_delimited else clauses.first_sentence(clause)
        if clauses.CONDITION.search(self._mention.sub("", clause)):
            return ""
        named = [mention for mention in self._mentions(sentence) if not self._is_denied(mention)]
        if any(_POSTPONED.match(sentence, mention.end()) for mention in named):
            return ""
        letter = choices.at_cue(cue) if self._letters else None
        if letter is not None and not (named and named[0].start() == 0 and len(named[0][0]) > 1):
            return self._letter(letter, named[:1] if named and named[0].start() < 8 else [])
        # In "deny the refund", the second option is what the first is done to.
        has_object = len(named) == 2 and sentence[: named[1].start()].lower() == f"{named[0][0].lower()} the "
        if has_object or len({self._label(mention) for mention in named}) == 1:
            return named[0][0]
        return "" if named or cue.is_label or cue.is_delimited or self._mentions(sentence) else None

    def stated(self, text: str) -> str | None:
        """Return the option that is the reply or its last line, or that a sentence picks."""
        for part in (text, clauses.yes_or_no(text), clauses.last_line(text), conclusions.picked(text, self._mention)):
            if part and self.exact(part):
                return unwrap(part)
        if self._letters and (letter := choices.stated(text)):
            return self._letter(letter, [each for each in self._mentions(text[:200]) if each.start() < 8]) or None
        return None

    def uncued(self, text: str) -> str | None:
        """Return the one option that the text mentions, unless the text denies, postpones or objects to it."""
        named = self._mentions(text)
        if len(set(map(self._label, named))) > 1 or len(named) > MOST_MENTIONS or any(map(self._is_denied, named)):
            return None
        if named and (_POSTPONED.match(text, named[-1].end()) or clauses.OBJECTION.match(text, named[-1].end())):
            return None
        if self._letters and (letter := choices.uncued(text)):
            return self._letter(letter, named) or None
        return named[0][0] if named and not clauses.CONDITION.search(self._mention.sub("", text)) else None

    def is_non_answer(self, text: str, phrases: Sequence[str] | None) -> bool:
        """An option such as "not enough information" is an answer, because the user declared it."""
        if self.exact(text):
            return False
        return non_answers.is_non_answer(self._mention.sub("option", text), phrases)

    def spans(self, found: Found, text: str) -> tuple[Span, ...]:
        return choices.spans(found, text) if choices.identify(found.text) else texts.spans(found)

    def _letter(self, text: str, named: Sequence[re.Match[str]]) -> str:
        """Return a letter, or an empty string if it is not declared or stands with another option's wording."""
        letter = choices.identify(text)
        label = self._letters.get(letter.key) if letter else None
        return text if label and all(self._label(mention) == label for mention in named) else ""

    def _mentions(self, text: str) -> list[re.Match[str]]:
        mentions = self._mention.finditer(text)
        return [each for each in mentions if each[0].lower() != "no" or not _DETERMINER.match(text, each.end())]

    def _label(self, mention: re.Match[str]) -> str:
        return self._by_name.get(mention[0]) or self._named[(mention.lastindex or 1) - 1][1]

    def _is_denied(self, mention: re.Match[str]) -> bool:
        """Return whether the clause around a mention negates it, or only supposes it."""
        text = mention.string
        before = _CLAUSE_BREAK.split(text[max(mention.start() - 120, 0) : mention.start()])[-1]
        after = _CLAUSE_BREAK.split(text[mention.end() : mention.end() + 120])[0]
        after = re.split(r"\s(?:rather\sthan|instead\sof)\s", after)[0]
        # "Deny" negates other words, but not where it is an option itself.
        around = self._mention.sub(lambda other: other[0] if len(other[0]) <= 3 else "", f"{before} {after}")
        if _EXCLUDED.search(text, max(mention.start() - 30, 0), mention.start()):
            return True
        return bool(_NEGATION.search(around) or _HYPOTHETICAL.search(around))


def declared(options: Sequence[str] | Mapping[str, str]) -> Options:
    return _compiled(tuple(options.items() if isinstance(options, Mapping) else zip(options, options, strict=True)))


def problem_with(options: Sequence[str] | Mapping[str, str]) -> str | None:
    """Return why the options cannot be told apart, or None."""
    pairs = list(options.items() if isinstance(options, Mapping) else zip(options, options, strict=True))
    if not all(name.strip() for pair in pairs for name in pair):
        return "has a blank option"
    for names in zip(*pairs, strict=True):
        seen: dict[str, str] = {}
        for name in names:
            if (key := _key(name)) in seen:
                return f"has {seen[key]!r} and {name!r}, which are the same answer; keep one"
            seen[key] = name
    return None


@functools.lru_cache(256)
def _compiled(pairs: tuple[tuple[str, str], ...]) -> Options:
    return Options({label: wording for label, wording in pairs if label.strip() and wording.strip()})


def _key(name: str) -> str:
    if identity := choices.identify(name) or quantities.identify(name, is_number=False):
        return identity.shown
    return texts.text_key(re.sub(r"(?<=[^\W\d])[_-](?=[^\W\d])", " ", unwrap(name))) or name
