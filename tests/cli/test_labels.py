import csv

import pytest

from saucepan import Client
from tests.harness.service import new_id, votes


class Sheet:
    """A profile's audited sessions, and the file in which they are labelled."""

    def __init__(self, service, cli, path):
        self.service, self.cli, self.path, self.profile = service, cli, path, new_id()
        service.http.put(f"/v1/profiles/{self.profile}", json={"audit_rate": 1, "max_rounds": 1}).raise_for_status()

    def add(self, *answers, id=None, **settings):
        id = id or "s-" + new_id()
        self.service.post(id, 1, votes(*answers), settings={"profile": self.profile, **settings}).raise_for_status()
        return id

    def export(self):
        return self.cli("labels", "export", "--url", self.service.url, "--profile", self.profile, "--out", self.path)

    def rows(self):
        assert self.export().status == 0
        with self.path.open(encoding="utf-8-sig", newline="") as file:
            return list(csv.DictReader(file))

    def load(self, text, *flags):
        self.path.write_text(text, "utf-8")
        return self.cli("labels", "import", self.path, "--url", self.service.url, *flags)

    def golds(self, id):
        return [outcome["gold"] for outcome in self.service.http.get(f"/v1/sessions/{id}").json()["outcomes"]]


@pytest.fixture
def sheet(plain, cli, tmp_path):
    return Sheet(plain, cli, tmp_path / "labels.csv")


def test_export_lists_the_sessions_whose_labels_would_count_and_are_missing(sheet, plain, monkeypatch):
    monkeypatch.setattr("saucepan.cli.labels.PAGE_SIZE", 2)
    waiting = sheet.add("Oslo", "Rome", "Rome", question="Which city, and\nwhy?")
    labelled, by_model = sheet.add("A", "A"), sheet.add("A", "A")
    sheet.add("A", "A", audit_rate=0)
    sheet.add("A", "B", max_rounds=2)
    with Client(plain.url, timeout=60) as client:
        client.session(labelled).set_outcome("A")
        client.session(by_model).set_outcome("A", source="model")
    first, second = sheet.rows()
    assert list(first.items()) == [
        ("session", waiting),
        ("question", "Which city, and\nwhy?"),
        ("answers", "Rome | Oslo"),
        ("gold", ""),
        ("note", ""),
    ]
    assert second["session"] == by_model


def test_formulas_and_number_like_cells_stay_text_and_come_back(sheet):
    sheet.add("3.10", "3.10", id="007", question="=1+1", answer_kind="text")
    sheet.add("@SUM(A1)", "@SUM(A1)", id="-1e5", question="+1")
    cells = [[row[name] for name in ("session", "question", "answers")] for row in sheet.rows()]
    assert cells == [["'007", "'=1+1", "'3.10"], ["'-1e5", "'+1", "'@SUM(A1)"]]
    assert sheet.load("session,gold\n" + "".join(f"{id},{answer}\n" for id, _, answer in cells)).status == 0
    assert (sheet.golds("007"), sheet.golds("-1e5")) == (["3.10"], ["@SUM(A1)"])


def test_import_counts_rows_without_gold_and_can_be_run_twice(sheet, plain):
    first, second = sheet.add("A", "B"), sheet.add("A", "B")
    text = f"\ufeffOur labels\n\nSession;Gold;Note\n{first};B;sure\n;;\n{second};;\n"
    assert "Stored 1 label" in (run := sheet.load(text, "--by", "ops")).out and "Skipped 1 row" in run.out
    assert "Stored 0 labels" in sheet.load(text).out and (sheet.golds(first), sheet.golds(second)) == (["B"], [])
    outcome = plain.http.get(f"/v1/sessions/{first}").json()["outcome"]
    assert (outcome["by"], outcome["note"]) == ("ops", "sure")
    assert "1 replaced" in sheet.load(f"session,gold\n{first},A\n").out and sheet.golds(first) == ["B", "A"]


def test_every_bad_row_is_named_and_nothing_is_stored(sheet):
    good, number = sheet.add("A", "B"), sheet.add("1", "2", answer_kind="number")
    rows = [f"{good},A", "missing,A", f"{number},many", f"{good},B", ",A", "no/id,A", f"{number},1,5"]
    run = sheet.load("session,gold\n" + "\n".join(rows))
    assert [line for line in range(2, 9) if f"labels.csv:{line}:" in run.err] == [3, 4, 5, 6, 7, 8]
    assert (run.status, sheet.golds(good)) == (2, [])


@pytest.mark.parametrize(
    ("answer", "saved"),
    [
        ("007", "7"),
        ("3.10", "3.1"),
        ("3.10", "3,1"),
        ("1/2", "02-Jan"),
        ("2020-03-05", "3/5/2020"),
        ("2020-03-05", "43895"),
        ("=x", "#NAME?"),
    ],
)
def test_a_gold_that_a_spreadsheet_changed_is_reported_unless_it_is_marked_as_text(sheet, answer, saved):
    id = sheet.add(answer, "other", answer_kind="text")
    run = sheet.load(f"session;gold\n{id};{saved}")
    assert run.status == 2 and "spreadsheet" in run.err
    assert sheet.load(f"session;gold\n{id};'{saved}").status == 0 and sheet.golds(id) == [saved]


def test_an_id_that_a_spreadsheet_changed_into_anothers_is_reported(sheet):
    sheet.add("A", "B", id="0042", question="First?")
    sheet.add("A", "B", id="42", question="Second?")
    assert "another question" in sheet.load("session,question,gold\n42,First?,A").err and sheet.golds("42") == []


def test_json_and_lists_are_read_as_gold(sheet, plain):
    structured, prose = sheet.add({"a": 1}, {"a": 2}, answer_kind="json"), sheet.add("NYC", "Rome")
    assert sheet.load(f'session,gold\n{structured},"{{""a"": 2}}"\n{prose},"[""NYC"", ""New York""]"').status == 0
    assert sheet.golds(structured) == ['{"a":2}']
    assert plain.http.get(f"/v1/sessions/{prose}").json()["outcome"]["also_right"] == ["New York"]


def test_export_does_not_overwrite_labels_that_were_never_imported(sheet):
    sheet.path.write_text(text := f"session,gold\n{sheet.add('A', 'B')},A\n")
    assert sheet.export().status == 2 and sheet.path.read_text() == text
    assert sheet.load(text).status == 0 and sheet.rows() == []


@pytest.mark.parametrize(
    "content",
    [
        "session,gold\n{id},Zürich\n".encode("cp1252"),
        "session\tgold\n{id}\tA\n".encode("utf-16"),
        b'session,gold\n{id},"A\n',
        b"session,right answer\n{id},A\n",
        b"session,gold\n{id},B\n",
        b"session,gold\nexpired,A\n",
        b"session,gold\n{id},,A\n",
        b"session,gold,note\n{id},,ask Ada\n",
        b"session,gold,second opinion\n{id},A,B\n",
    ],
)
def test_export_overwrites_nothing_that_the_service_lacks(sheet, content):
    id = sheet.add("A", "B")
    assert sheet.load(f"session,gold\n{id},A").status == 0
    sheet.path.write_bytes(content := content.replace(b"{id}", id.encode()))
    assert (run := sheet.export()).status == 2 and "name another file" in run.err
    assert sheet.path.read_bytes() == content


def test_export_overwrites_an_empty_file_and_its_own(sheet):
    sheet.add("A", "B", question="Which?")
    sheet.path.touch()
    assert len(sheet.rows()) == len(sheet.rows()) == 1


def test_rows_of_sessions_that_have_expired_are_listed_and_the_others_are_stored(sheet):
    first, last = sheet.add("A", "B"), sheet.add("A", "B")
    run = sheet.load(f"session,gold\n{first},A\nexpired,A\n{last},B\n")
    assert (run.status, sheet.golds(first), sheet.golds(last)) == (3, ["A"], ["B"])
    assert 'labels.csv:3: the service has no session "expired"' in run.err and "Stored 2 labels" in run.out


@pytest.mark.parametrize("kind", ["auto", "number", "math"])
@pytest.mark.parametrize("cell", ["1.250", "3,142", "-1.250 €"])
def test_a_number_with_two_readings_in_a_semicolon_file_is_refused_by_name(sheet, kind, cell):
    run = sheet.load(f"session;gold\n{(id := sheet.add('1', '2', answer_kind=kind))};{cell}")
    assert (run.status, sheet.golds(id)) == (2, [])
    assert f'labels.csv:2: gold has "{cell.strip("- €")}"' in run.err


def test_decimal_commas_in_a_column_make_such_a_number_doubtful_with_any_separator(sheet):
    first, second = sheet.add("1", "2"), sheet.add("1", "2")
    assert 'labels.csv:3: gold has "1.250"' in sheet.load(f"session\tgold\n{first}\t2,5\n{second}\t1.250").err


@pytest.mark.parametrize(
    ("kind", "separator", "cell", "answer"),
    [
        ("number", ";", "1234,567", "1234.567"),
        ("number", ";", "0,125", "0.125"),
        ("number", ";", "1.250,5", "1250.5"),
        ("number", ";", "1.250.000", "1250000"),
        ("number", ";", "3,1420", "3.142"),
        ("number", ";", "'3.142", "3.142"),
        ("number", ",", "3.142", "3.142"),
        ("number", ",", '"1,250"', "1250"),
        ("math", ";", "2,5", "2.5"),
        ("text", ";", "1.250", "1.250"),
    ],
)
def test_a_number_is_read_as_the_file_means_it(sheet, plain, kind, separator, cell, answer):
    id = sheet.add(answer, answer, answer_kind=kind)
    assert sheet.load(f"session{separator}gold\n{id}{separator}{cell}").status == 0
    assert plain.http.get(f"/v1/sessions/{id}/gate").json()["passed"]


def test_a_long_cell_is_read(sheet):
    id = sheet.add("A", "B")
    assert sheet.load(f"session,question,gold\n{id},{'x' * 200_000},B").status == 0 and sheet.golds(id) == ["B"]
    assert "note has 200,000 characters" in sheet.load(f"session,note,gold\n{id},{'x' * 200_000},B").err
