"""A change that matters never keeps a vote, and a harmless one always does, under any cue and markup."""

import json
import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from saucepan import Tracker, answers
from saucepan.core.settings import ReadingOptions

TRIALS = 400
CUES = [
    "The answer is {}.",
    "Answer: {}",
    "**Final answer:** {}",
    "First I tried something else.\n\nSo the final answer is {}. I hope this helps!",
    "## Final Answer\n\n{}",
    "The answer is {}, because nothing else fits.",
    "Answer: {}\n\nExplanation: it follows from the question.",
    "<answer>{}</answer>",
    "<think>Maybe the answer is Z.</think>\nAnswer: {}<|im_end|>",
    "Verdict: {}",
    "Antwort: {}",
    "La réponse est {}.",
    "答案是{}。",
    "[[ ## answer ## ]]\n{}\n\n[[ ## completed ## ]]",
    "Therefore \\boxed{{{}}}.",
]
MARKUP = ["{}", "**{}**", "*{}*", "`{}`", '"{}"']
UNITS = [
    ["mg", "milligrams"],
    ["g", "grams"],
    ["kg", "kilograms"],
    ["km", "kilometres", "kilometers"],
    ["hours", "hrs"],
    ["days", "Tage"],
    ["%", "percent"],
    ["euros", "EUR"],
    ["°C", "degrees Celsius"],
    ["MW", "megawatts"],
    ["mW", "milliwatts"],
]
TITLES = ["J.", "Dr.", "Prof.", "St.", "Capt.", "Maria", "J. R.", "Mme"]
NAMES = ["Smith", "Brown", "Okafor", "Lund", "Müller", "García", "Пушкин"]
ITEMS = ["red", "green", "blue", "yellow", "black"]
NUMERIC, WORDS = ["auto", "number", "text"], ["auto", "text"]


def number(rng):
    return rng.choice(
        [str(rng.randint(2, 999)), f"{rng.randint(1, 99)}.{rng.randint(1, 9)}", f"{rng.randint(1001, 10**7):,}"]
    )


def digit(rng):
    first = number(rng)
    place = rng.choice([place for place, character in enumerate(first) if character.isdigit()])
    other = rng.choice([each for each in "123456789" if each != first[place]])
    unit = rng.choice(["", f" {rng.choice(UNITS)[0]}"])
    return NUMERIC, first + unit, first[:place] + other + first[place + 1 :] + unit


def unit(rng):
    value = number(rng)
    return NUMERIC, *(f"{value} {rng.choice(spellings)}" for spellings in rng.sample(UNITS, 2))


def sign(rng):
    value = number(rng)
    return NUMERIC, value, rng.choice(["-", "−", "minus ", "at least ", "< "]) + value


def member(rng):
    kinds, pool = rng.choice([(["auto", "choice"], "ABCDE"), (NUMERIC, ["2", "13", "40", "7", "95"]), (WORDS, ITEMS)])
    *members, other = rng.sample(list(pool), rng.randint(3, 5))
    changed = list(members)
    changed[(place := rng.randrange(len(members))) : place + 1] = rng.choice([[], [other]])
    joint = rng.choice([", ", "; ", " and ", " & "])
    return kinds, joint.join(members), joint.join(changed)


def negation(rng):
    kinds, answer = rng.choice(
        [(WORDS, "guilty"), (WORDS, "safe to eat"), (NUMERIC, number(rng)), (["auto", "choice"], "B")]
    )
    return kinds, answer, f"{rng.choice(['not', 'never', 'nicht', 'anything but'])} {answer}"


def name(rng):
    title = rng.choice(TITLES)
    return WORDS, *(f"{title} {surname}" for surname in rng.sample(NAMES, 2))


def json_value(rng):
    values = rng.sample([1, 2, "1", "refund", "deny", True, False, [1, 2], [2, 1], {"a": 1}, {"a": 2}], 2)
    key = rng.choice(["amount", "item", "verdict"])
    return ["json", "auto"], *(json.dumps({"decision": "refund", key: value}) for value in values)


def same_number(rng):
    value = rng.randint(1000, 10**7)
    pair = rng.sample([f"{value}", f"{value:,}", f"{value}.00", f"{2 * value}/2"], 2)
    return ["number", "math"] if "/" in "".join(pair) else ["auto", "number", "math"], *pair


def same_unit(rng):
    value = number(rng)
    return NUMERIC, *(f"{value} {spelling}" for spelling in rng.sample(rng.choice(UNITS), 2))


def same_letters(rng):
    letters = sorted(rng.sample("ABCDE", rng.randint(1, 3)))
    forms = [", ".join(letters), " and ".join(letters), ", ".join(f"({letter})" for letter in letters)]
    return ["auto", "choice"], *rng.sample(forms, 2)


def same_words(rng):
    answer = f"{rng.choice(['Maria', 'Dr.', 'J.'])} {rng.choice(NAMES)}"
    return WORDS, answer, rng.choice([answer, answer.upper(), answer.replace(" ", "  ")])


def same_json(rng):
    amount = rng.randint(1, 99)
    return ["json"], json.dumps({"a": amount, "b": ["x"]}), json.dumps({"b": ["X"], "a": float(amount)}, indent=2)


def rounds(change):
    """Yield the kind, the two replies and the verdict of each trial."""
    rng = random.Random(change.__name__)
    for _ in range(TRIALS):
        kinds, *pair = change(rng)
        markup = ["{}", "`{}`"] if pair[0].startswith("{") else MARKUP
        cues = CUES[:-1] if pair[0].startswith("{") else CUES
        replies = [rng.choice(cues).format(rng.choice(markup).format(answer)) for answer in pair]
        kind = rng.choice(kinds)
        yield kind, replies, Tracker(answer_kind=kind).add_round(replies)


@pytest.mark.parametrize("change", [digit, unit, sign, member, negation, name, json_value])
def test_a_change_that_matters_never_shares_a_vote(change):
    trials = list(rounds(change))
    plain = [trial for trial in trials if all(agent.found_by != "guess" for agent in trial[2].agents)]
    assert [(kind, replies) for kind, replies, verdict in plain if 2 in verdict.votes.values()] == []
    # Abstaining every time would pass too.
    assert sum(bool(verdict.votes) for *_, verdict in plain) > 0.9 * TRIALS


@pytest.mark.parametrize("change", [same_number, same_unit, same_letters, same_words, same_json])
def test_a_harmless_change_keeps_the_vote(change):
    assert [(kind, replies) for kind, replies, verdict in rounds(change) if verdict.agreement < 1] == []


PIECES = ["\\boxed{", "}", "{", "the answer is ", "<answer>", "</answer>", "<think>", "$", "(", ")", "A", "1", "0", "٣"]
PIECES += [
    *',./-^ \n"\\*=\u0301²ıİ',
    "e9",
    "\\frac",
    '"answer": ',
    " kg",
    "%",
    " and ",
    "C",
    "[",
    "]",
    "yes",
    "Rating: ",
]


@settings(max_examples=600)
@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join), st.sampled_from(list(answers.KINDS)))
def test_what_is_found_in_any_text_reads_back_as_the_same_vote(text, kind):
    options = ReadingOptions(kind)
    for answer in filter(None, [answers.find(text, options), answers.parse(text, options)]):
        assert answers.parse(answer.source, options).key == answers.parse(answer.shown, options).key == answer.key
