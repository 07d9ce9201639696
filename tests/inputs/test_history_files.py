"""Histories as spreadsheets, R and pandas save them."""

import json

import pytest

from saucepan import Invalid
from saucepan.core.settings import Settings
from saucepan.inputs.histories import agent_columns, log_or_history

CLEAN = "a,b,a_cost,b_cost,gold\nyes,,0.5,,yes\n"


def read(tmp_path, text, **settings):
    (path := tmp_path / "history.csv").write_text(text)
    return [json.loads(line) for _, line in log_or_history(path, agent_columns("a,b"), Settings(**settings).reading)]


@pytest.mark.parametrize(
    "saved",
    [
        "A,B,A Cost,B Cost,Gold\nyes,,0.5,,yes\n",
        "a,b,a.cost,b.cost,gold\nyes,,0.5,NA,yes\n",
        "a,b,a_cost,b_cost,gold\nyes,#N/A,0.5,#N/A,yes\n",
        CLEAN + ",,0.5,0,\n",
    ],
    ids=["headings in words", "from R", "failed lookups", "a row of totals"],
)
def test_a_saved_history_is_read_as_the_clean_one(tmp_path, saved):
    (line,) = read(tmp_path, saved)
    assert [line] == read(tmp_path, CLEAN)
    assert [(agent.get("answer"), agent["cost"]) for agent in line["rounds"][0]["agents"]] == [
        ("yes", 0.5),
        (None, None),
    ]


def test_na_is_an_answer_only_if_it_is_declared(tmp_path):
    text = "a,b,gold\nNA,EU,NA\n"
    with pytest.raises(Invalid, match=r'history\.csv:2: a has "NA"'):
        read(tmp_path, text)
    assert read(tmp_path, text, answer_options=("NA", "EU"))[0]["gold"] == "NA"


def test_a_last_row_that_sums_numeric_answers_is_no_debate(tmp_path):
    rows = "question,a,b,gold\n3 + 4?,7,8,7\n5 + 6?,11,11,11\n"
    assert read(tmp_path, rows + "Total,18,19,18\n") == read(tmp_path, rows)


def test_a_question_is_one_group_in_either_unicode_form(tmp_path):
    first, second = read(tmp_path, "question,a,b,gold\nCaf\u00e9?,A,A,A\nCafe\u0301?,A,B,A\n")
    assert first["group"] == second["group"]
