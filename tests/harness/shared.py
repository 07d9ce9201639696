"""The reference data, which is read in place and is not part of the project, and other things a machine may lack."""

import gzip
import json
import os
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DATA = Path(os.environ.get("REFERENCE_DATA", ROOT.parent / "shared" / "data"))


def data(name):
    if not DATA.is_dir():
        pytest.skip("the recorded responses and debates are absent; REFERENCE_DATA names their folder")
    return DATA / name


def lines(name):
    with (gzip.open if name.endswith(".gz") else open)(data(name), "rt", encoding="utf-8") as file:
        return [json.loads(line) for line in file]


def program(name):
    return shutil.which(name) or pytest.skip(f"{name} is not on PATH")


def raw_debates():
    """Real unreduced debates, each with its rounds' expected verdicts."""
    expected = [line["verdicts"] for line in lines("debates/smollm2-raw.verdicts.jsonl")]
    return list(zip(lines("debates/smollm2-raw.jsonl.gz"), expected, strict=True))


def assert_matches(verdict, expected):
    got = verdict if isinstance(verdict, dict) else {name: getattr(verdict, name) for name in expected}
    assert {name: got[name] for name in expected} == pytest.approx(expected, abs=1e-6)
