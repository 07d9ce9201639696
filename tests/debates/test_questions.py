import json

import pytest

from saucepan import Invalid
from saucepan.core.settings import ReadingOptions
from saucepan.debates.choices import NumericGold
from saucepan.debates.questions import read_questions


@pytest.fixture
def read(tmp_path):
    def read(text, name="q.csv", kind="auto", numeric=None):
        (path := tmp_path / name).write_bytes(text.encode())
        return read_questions(path, ReadingOptions(kind), numeric)

    return read


@pytest.mark.parametrize(
    "text",
    [
        'question,gold\n"Is it 1, or 2?",007\n',
        "\ufeffQuestion;GOLD\r\n;\r\nIs it 1, or 2?;007\r\n",
        "My quiz\t\n\n gold \tquestion\n007\tIs it 1, or 2?",
        'sep=,\r,question,gold,\r0,"Is it 1, or 2?",007,\r',
        '{"question": "Is it 1, or 2?", "gold": "007"}',
    ],
)
def test_a_file_gives_the_same_question_however_it_was_saved(read, text):
    ([question], ignored) = read(text, "questions.txt")
    assert (question.text, question.gold, ignored) == ("Is it 1, or 2?", "007", [])


@pytest.mark.parametrize(
    "text",
    [
        "question,choices,gold\nWhich?,Oslo | Rome,B",
        'question,choices,gold\nWhich?,"A) Oslo\nB) Rome",b)',
        "question,choices,gold\nWhich?,\"['Oslo', 'Rome']\",rome",
        'question,choices,gold\nWhich?,"{""B"": ""Rome"", ""A"": ""Oslo""}",(B) Rome',
        "question,A,B,C,gold\nWhich?,Oslo,Rome,,B",
    ],
)
def test_choices_are_read_in_their_usual_forms(read, text):
    ([question], ignored) = read(text)
    assert (question.text, question.gold, ignored) == ("Which?\n(A) Oslo\n(B) Rome", "B", [])


@pytest.mark.parametrize(("numeric", "gold"), [("from-0", "C"), ("from-1", "B"), ("text", "A")])
def test_a_number_beside_choices_means_what_the_user_says(read, numeric, gold):
    text = "question,choices,gold\nWhich?,2|4|8,2"
    with pytest.raises(Invalid, match=r"q\.csv:2: gold is the number 2.*--numeric-gold"):
        read(text)
    assert read(text, numeric=NumericGold(numeric)).questions[0].gold == gold


def test_under_another_kind_a_choice_is_answered_by_its_wording(read):
    [question] = read("question,choices,gold\nWhich?,Oslo|Rome,B", kind="text").questions
    assert (question.text, question.gold) == ("Which?\n- Oslo\n- Rome", "Rome")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("question,answer\nQ?,1", "a column named gold; line 1 has question, answer"),
        ("question,gold,Gold\nQ?,1,2", "two columns named gold"),
        ("question,gold\nQ?,1\nQ?,", "q.csv:3: gold is required"),
        ("question,gold\nQ?,1,5", 'q.csv:2: has "5" under no heading'),
        ('question,gold\n"Q?,1\nR?,2', "q.csv:2: is not valid CSV"),
        ("question,choices,gold\nQ?,Oslo|Rome,C", "is none of the choices"),
        ("question,choices,gold\nQ?,B|A,A", "names several of the choices"),
        ('question,choices,gold\nQ?,"Oslo, Rome",A', "separate them by"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(Invalid, match=message):
        read(text)


def test_a_question_keeps_its_id_however_an_editor_spells_its_accents_and_spaces(read):
    lines = (json.dumps({"question": text, "gold": 1}) for text in ("caf\xe9 2?", "cafe\u0301\xa02? "))
    first, second = read("\n".join(lines), "q.jsonl").questions
    assert first.group == second.group and first.id != second.id


def test_a_number_in_a_semicolon_file_is_read_as_meant_or_refused_by_name(tmp_path):
    options = ReadingOptions(answer_kind="number")
    (path := tmp_path / "questions.csv").write_text("question;gold\nHow many?;1234,567\n")
    assert read_questions(path, options).questions[0].gold == "1234.567"
    path.write_text("question;gold\nHow many?;1.250\n")
    with pytest.raises(Invalid, match=r'questions.csv:2: gold has "1.250"'):
        read_questions(path, options)


@pytest.mark.parametrize(
    ("last_rows", "texts"),
    [
        ("Total,11", ["3 + 4?"]),
        ("Grand total:,11.5", ["3 + 4?"]),
        ("Total,a synonym of sum", ["3 + 4?", "Total"]),
        ("Total of 5 and 6?,11", ["3 + 4?", "Total of 5 and 6?"]),
        ("Total,11\n5 + 6?,11", ["3 + 4?", "Total", "5 + 6?"]),
    ],
)
def test_a_last_row_of_totals_is_no_question(read, last_rows, texts):
    assert [each.text for each in read(f"question,gold\n3 + 4?,7\n{last_rows}\n").questions] == texts
