"""The manual's commands and snippets, run page by page against a real service and a replayed model."""

import itertools
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from saucepan.core.settings import Settings
from saucepan.core.warnings import Code
from saucepan.server.config import Config
from tests.harness.processes import environment
from tests.harness.service import Service
from tests.harness.shared import ROOT, program

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# These set up what the tests already run in, or need an engine, a cluster or a quiet machine.
NOT_RUN = ("make ", "docker ", "python -m benchmarks")
RUN_AGENTS = """
import openai
def run_agents():
    create = openai.OpenAI(base_url="http://127.0.0.1:8080/v1", api_key="none").chat.completions.create
    return [create(model="m", messages=[{"role": "user", "content": "?"}], logprobs=True) for _ in range(3)]
"""


def steps(page):
    """Each block to run, with the output that is shown straight after it."""
    blocks = re.findall(r"^```(\w+)\n(.*?)^```\n(?:\n```text\n(.*?)^```)?", page.read_text("utf-8"), re.S | re.M)
    return [block for block in blocks if block[0] in ("sh", "python") and not block[1].startswith(NOT_RUN)]


@pytest.mark.slow
@pytest.mark.parametrize("page", [*filter(steps, PAGES)], ids=lambda page: page.name)
def test_what_a_page_shows_is_what_happens(page, tmp_path, models):
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    env = environment(PATH=f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    program("curl")
    with Service(tmp_path) as service:
        for language, code, shown in steps(page):
            if language == "python":
                command = [sys.executable, "-c", RUN_AGENTS * ("run_agents" in code) + code]
            else:
                command = ["sh", "-ec", code.replace("curl -s", "curl -fsS")]
            command[-1] = command[-1].replace("http://127.0.0.1:8000", service.url)
            command[-1] = command[-1].replace("http://127.0.0.1:8080/v1", models.url)
            run = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True, timeout=120)
            output = run.stdout + run.stderr
            assert run.returncode == 0 and "judged locally" not in output, code + output
            for line in shown.splitlines():
                assert re.search(".*".join(map(re.escape, line.split("…"))), output), output


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.M)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings]


def test_every_setting_warning_and_flag_is_documented():
    manual = "".join(page.read_text("utf-8") for page in PAGES)
    flags = [
        name.upper() if name.endswith(("key", "keys", "webhooks")) else f"--{name.replace('_', '-')}"
        for name in Config.model_fields
    ]
    names = (f"`{name}`" for name in itertools.chain(Settings.__struct_fields__, get_args(Code)))
    assert [each for each in (*flags, *names) if each not in manual] == []
