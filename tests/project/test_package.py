import subprocess
import sys
import zipfile

import pytest

import saucepan
from tests.harness.shared import ROOT

SCRIPT = """
from typing import assert_type
from saucepan import AsyncClient, Client, SaucepanError, Tracker, Verdict
from saucepan import Clinet  # type: ignore[attr-defined]

def blocking(responses: list[object]) -> str | None:
    with Client("http://127.0.0.1:8000", timeout=2, on_unavailable="raise") as saucepan:
        session = saucepan.session("q", max_rounds=3, answer_kind="choice", profile="p")
        try:
            verdict = session.add_round(responses, final=True)
        except SaucepanError as error:
            return error.code
        assert_type(verdict.probability, float | None)
        assert_type(session.gate(min_support=0.5).passed, bool)
        saucepan.session(max_round=3)  # type: ignore[call-arg]
        return verdict.answer

async def awaiting(responses: list[object]) -> Verdict:
    async with AsyncClient() as saucepan:
        return await saucepan.session().add_round(responses)

assert_type(Tracker(max_rounds=3).add_round(["A"]).confidence, float)
"""


def python(*arguments, cwd):
    run = subprocess.run([sys.executable, *arguments], cwd=cwd, capture_output=True, text=True)
    assert run.returncode == 0, run.stdout + run.stderr
    return run.stdout


def test_released_names_stay():
    released = """AsyncClient AsyncSession Client Conflict Forbidden GateVerdict Invalid NotFound Profile RequestError
        SaucepanError Session SessionView Settings TooLarge Tracker Unauthorized Unavailable Verdict"""
    assert set(released.split()) <= set(saucepan.__all__) <= set(dir(saucepan))
    assert [getattr(saucepan, name).__name__ for name in saucepan.__all__] == saucepan.__all__


def test_importing_loads_few_modules(tmp_path):
    loaded = python("-c", "import saucepan, sys; print(*sys.modules)", cwd=tmp_path).split()
    assert 0 < sum(name.startswith("saucepan") for name in loaded) <= 20
    assert {"httpx", "numpy"}.isdisjoint(loaded)


def test_a_command_loads_no_other_command(tmp_path):
    script = "import atexit, sys, saucepan.cli.main as cli; atexit.register(lambda: print(*sys.modules)); cli.main()"
    loaded = python("-c", script, "serve", "--help", cwd=tmp_path).split()
    assert "saucepan.cli.serve" in loaded and {"saucepan.cli.debate", "httpx", "numpy"}.isdisjoint(loaded)


def test_the_public_names_load_nothing_of_the_server_or_of_an_sdk(tmp_path):
    loaded = python("-c", "from saucepan import *; import sys; print(*sys.modules)", cwd=tmp_path).split()
    assert "saucepan.tracker" in loaded
    assert {"fastapi", "starlette", "redis", "sklearn", "scipy", "sympy", "openai", "langgraph"}.isdisjoint(loaded)


@pytest.mark.slow
def test_a_users_script_passes_strict_mypy(tmp_path):
    (tmp_path / "script.py").write_text(SCRIPT)
    assert "Success" in python("-m", "mypy", "--strict", "script.py", cwd=tmp_path)


def test_the_wheel_holds_every_file_of_the_package(tmp_path):
    python("-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path, cwd=ROOT)
    files = {path for path in (ROOT / "app").rglob("*") if path.is_file() and "__pycache__" not in path.parts}
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        assert {"saucepan/py.typed", *(path.relative_to(ROOT / "app").as_posix() for path in files)} <= set(
            wheel.namelist()
        )
