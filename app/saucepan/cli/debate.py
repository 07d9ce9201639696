"""`saucepan debate`."""

import asyncio
import contextlib
import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import httpx
import msgspec
from typer import Argument, Option

from saucepan.cli.files import check_target, read_profile
from saucepan.cli.terminal import progress, say, show
from saucepan.client.asynchronous import AsyncClient
from saucepan.core.limits import MAX_AGENTS
from saucepan.debates.models import ModelServer, Sampling
from saucepan.debates.protocols import Played
from saucepan.debates.questions import DebateLog, read_questions
from saucepan.debates.runner import Runner
from saucepan.errors import Invalid
from saucepan.verdict import Verdict

_STYLES = {"continue": None, "stop": "bold green", "escalate": "bold yellow"}


def debate(
    base_url: Annotated[
        str, Option(envvar="OPENAI_BASE_URL", help="The model server, such as http://127.0.0.1:8080/v1.")
    ],
    model: Annotated[list[str], Option(help="The model. Repeat it to give each agent its own.")],
    question: Annotated[str | None, Argument(help="The question, or a .jsonl file as for --questions.")] = None,
    questions: Annotated[
        Path | None, Option(help="JSON Lines of `question` and `gold`: run every round of each.")
    ] = None,
    out: Annotated[Path, Option(help="With questions: the debate log to write, or to resume.")] = Path("debates.jsonl"),
    protocol: Annotated[str | None, Option(help="debate or dylan.", show_default="debate")] = None,
    agents: Annotated[int | None, Option(min=2, max=MAX_AGENTS, help="How many agents.", show_default="3")] = None,
    max_rounds: Annotated[int | None, Option(help="The budget of rounds.", show_default="3")] = None,
    answer_kind: Annotated[str | None, Option(help="choice, number, math, text or auto.", show_default="auto")] = None,
    url: Annotated[str | None, Option(help="A Saucepan service. Without one, verdicts are worked out here.")] = None,
    profile: Annotated[str | None, Option(help="With --url: the profile to use.")] = None,
    settings: Annotated[Path | None, Option(help="Without --url: a profile file to use.")] = None,
    max_tokens: Annotated[int | None, Option(min=1, help="The most tokens in a reply.")] = None,
    temperature: Annotated[float, Option(min=0)] = 0.7,
    top_p: Annotated[float, Option(min=0, max=1)] = 0.9,
    top_logprobs: Annotated[int, Option(min=0, help="Alternatives a token; 0 for no logprobs.")] = 20,
    timeout: Annotated[float, Option(min=0, help="Seconds to wait for one reply.")] = 300,
    json: Annotated[bool, Option("--json", help="Print the last verdict as JSON, with `rounds`.")] = False,
) -> None:
    """Run a debate on an OpenAI-compatible server. Keys come from OPENAI_API_KEY and SAUCEPAN_API_KEY."""
    if question and (question.endswith((".jsonl", ".jsonl.gz")) or os.path.isfile(question)) and not questions:
        questions, question = Path(question), None
    if bool(question and question.strip()) == bool(questions):
        raise Invalid("give either a question or --questions FILE")
    if (settings and url) or (profile and not url):
        raise Invalid("--profile names a profile in the service at --url, and --settings is for running without one")
    if len(model) > 1 and agents not in (None, len(model)):
        raise Invalid(f"--agents is {agents}, but {len(model)} models are named; name one, or one for each agent")
    if not base_url.startswith(("http://", "https://")):
        raise Invalid("--base-url must be like http://127.0.0.1:8080/v1")
    models = model if len(model) > 1 else model * (agents or 3)
    flags = {"protocol": protocol, "max_rounds": max_rounds, "answer_kind": answer_kind, "profile": profile}
    options: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    key = os.environ.get("OPENAI_API_KEY")

    async def run() -> None:
        async with contextlib.AsyncExitStack() as stack:
            headers = {"Authorization": f"Bearer {key}"} if key else {}
            http = await stack.enter_async_context(
                httpx.AsyncClient(base_url=base_url, headers=headers, timeout=timeout)
            )
            client = await stack.enter_async_context(AsyncClient(url)) if url else None
            server = ModelServer(http, Sampling(temperature, top_p, max_tokens, top_logprobs), say)
            runner = await Runner.create(server, models, client, read_profile(settings), options)
            await (_many(runner, questions, out) if questions else _one(runner, question or "", json))

    asyncio.run(run())


async def _one(runner: Runner, question: str, json: bool) -> None:
    verdicts: list[Verdict] = []
    warned: set[str] = set()
    async for played in runner.obeying(question):
        verdicts.append(played.verdict)
        for line in _lines(played, warned):
            say(line) if json else show(line)
    last = verdicts[-1]
    if json:
        print(msgspec.json.encode(msgspec.structs.asdict(last) | {"rounds": verdicts}).decode())
    else:
        show(f"{last.action.capitalize()}: {last.message}", _STYLES[last.action])


def _lines(played: Played, warned: set[str]) -> list[str]:
    verdict = played.verdict
    tally = Counter(verdict.votes).most_common()
    votes = ", ".join(f"{answer[:40]} ×{count}" for answer, count in tally) or "no answers"
    numbers = f"confidence {verdict.confidence:.2f}  support {verdict.support:.2f}"
    if verdict.probability is not None:
        numbers += f"  probability {verdict.probability:.2f}"
    lines = [played.ranking] if played.ranking else []
    lines.append(f"Round {verdict.round}  {votes}  {numbers}  → {verdict.action} ({verdict.reason})")
    for warning in verdict.warnings:
        if (line := f"  {f'agent {warning.agent}: ' if warning.agent else ''}{warning.message}") not in warned:
            warned.add(line)
            lines.append(line)
    return lines


async def _many(runner: Runner, path: Path, out: Path) -> None:
    questions = read_questions(path, runner.settings.answer_kind)
    check_target(out, path)
    log = DebateLog(out)
    left = [question for question in questions if question.id not in log.done]
    if len(left) < len(questions):
        say(f"Resuming: {len(questions) - len(left):,} of {len(questions):,} questions are in {out} already.")
    for question in progress(left, "Debating"):
        await runner.in_full(question, log)
    show(f"{out} holds all {len(questions):,} debates. Next: saucepan evaluate {out}, or saucepan calibrate {out}")
