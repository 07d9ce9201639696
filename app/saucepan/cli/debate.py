"""`saucepan debate`."""

import asyncio
import contextlib
import os
from collections import Counter
from pathlib import Path
from typing import Annotated, Any

import msgspec
from typer import Argument, Option

from saucepan.cli.files import check_target, read_profile
from saucepan.cli.matcher import DEFAULT_SECONDS, MatcherModel, MatcherSeconds, MatcherUrl, model_judge
from saucepan.cli.terminal import progress, say, show
from saucepan.client.asynchronous import AsyncClient
from saucepan.core.limits import MAX_AGENTS
from saucepan.core.wording import counted
from saucepan.debates.choices import NumericGold
from saucepan.debates.log import DebateLog
from saucepan.debates.members import Member
from saucepan.debates.protocols import PlayedRound
from saucepan.debates.questions import Question, read_questions
from saucepan.debates.runner import Runner
from saucepan.errors import Invalid, Unavailable
from saucepan.formats.decoding import decode
from saucepan.formats.http import is_http_url
from saucepan.formats.json_lines import located
from saucepan.providers.chat import ChatClient, PromptRefused, Sampling
from saucepan.verdict import Verdict

_STYLES = {"continue": None, "stop": "bold green", "escalate": "bold yellow"}
_QUESTION_FILES = (".jsonl", ".jsonl.gz", ".csv", ".tsv")
# The run ends once the model server has been unavailable for this many debates in a row.
MAX_FAILURES_IN_A_ROW = 5


def debate(
    base_url: Annotated[
        list[str],
        Option(
            envvar="OPENAI_BASE_URL", help="A model server such as http://127.0.0.1:8080/v1, or one for each model."
        ),
    ],
    model: Annotated[list[str], Option(help="The model. Repeat it to give each agent its own.")],
    question: Annotated[str | None, Argument(help="The question, or a file as for --questions.")] = None,
    questions: Annotated[
        Path | None, Option(help="JSON Lines or CSV of `question` and `gold`: run every round of each.")
    ] = None,
    key_env: Annotated[
        list[str] | None, Option(help="For each --base-url, the variable that holds its key, or - for none.")
    ] = None,
    out: Annotated[Path, Option(help="With questions: the debate log to write, or to resume.")] = Path("debates.jsonl"),
    numeric_gold: Annotated[
        NumericGold | None, Option(help="With questions that have `choices`: what a number as `gold` means.")
    ] = None,
    protocol: Annotated[str | None, Option(help="debate, dylan or panel.", show_default="debate")] = None,
    agents: Annotated[int | None, Option(min=2, max=MAX_AGENTS, help="How many agents.", show_default="3")] = None,
    max_rounds: Annotated[int | None, Option(help="The budget of rounds.", show_default="3")] = None,
    answer_kind: Annotated[
        str | None, Option(help="choice, number, math, text, json, meaning or auto.", show_default="auto")
    ] = None,
    answer_fields: Annotated[list[str] | None, Option(help="Under json: the fields that count, as a,b.c")] = None,
    answer_options: Annotated[list[str] | None, Option(help="The only answers allowed, as yes,no or as JSON.")] = None,
    answer_pattern: Annotated[str | None, Option(help="A regular expression whose group is the answer.")] = None,
    tolerance: Annotated[float | None, Option(help="Numbers this close are one vote.")] = None,
    non_answers: Annotated[list[str] | None, Option(help='A phrase that means "no answer". Repeat it.')] = None,
    matcher: Annotated[str | None, Option(help="Under meaning: words or model.", show_default="words")] = None,
    matcher_url: MatcherUrl = None,
    matcher_model: MatcherModel = None,
    matcher_seconds: MatcherSeconds = DEFAULT_SECONDS,
    url: Annotated[str | None, Option(help="A Saucepan service. Without one, verdicts are computed here.")] = None,
    profile: Annotated[str | None, Option(help="With --url: the profile to use.")] = None,
    settings: Annotated[Path | None, Option(help="Without --url: a profile file to use.")] = None,
    max_tokens: Annotated[int | None, Option(min=1, help="The most tokens in a reply.")] = None,
    temperature: Annotated[float, Option(min=0, help="The sampling temperature.")] = 0.7,
    top_p: Annotated[float, Option(min=0, max=1, help="The nucleus sampling threshold.")] = 0.9,
    no_temperature: Annotated[bool, Option("--no-temperature", help="Send no temperature.")] = False,
    no_top_p: Annotated[bool, Option("--no-top-p", help="Send no top_p.")] = False,
    top_logprobs: Annotated[int, Option(min=0, help="Alternatives a token; 0 for no logprobs.")] = 20,
    timeout: Annotated[float, Option(min=0, help="Seconds to wait for one reply.")] = 300,
    json: Annotated[bool, Option("--json", help="Print the last verdict as JSON, with `rounds`.")] = False,
) -> None:
    """Run a debate or a panel on OpenAI-compatible servers. Keys come from OPENAI_API_KEY and SAUCEPAN_API_KEY."""
    if question and (question.endswith(_QUESTION_FILES) or os.path.isfile(question)) and not questions:
        questions, question = Path(question), None
    if bool(question and question.strip()) == bool(questions):
        raise Invalid("give either a question or --questions FILE")
    if (settings and url) or (profile and not url):
        raise Invalid("--profile names a profile in the service at --url, and --settings is for running without one")
    if len(model) > 1 and agents not in (None, len(model)):
        raise Invalid(f"--agents is {agents}, but {len(model)} models are named; name one, or one for each agent")
    models = model if len(model) > 1 else model * (agents or (len(base_url) if len(base_url) > 1 else 3))
    endpoints = _endpoints(base_url, key_env, len(models))
    flags = {
        "profile": profile,
        "protocol": protocol,
        "max_rounds": max_rounds,
        "answer_kind": answer_kind,
        "answer_fields": _listed(answer_fields, "--answer-fields"),
        "answer_options": _listed(answer_options, "--answer-options"),
        "answer_pattern": answer_pattern,
        "tolerance": tolerance,
        "non_answers": non_answers or None,
        "matcher": matcher,
    }
    options: dict[str, Any] = {name: value for name, value in flags.items() if value is not None}
    sampling = Sampling(None if no_temperature else temperature, None if no_top_p else top_p, max_tokens, top_logprobs)
    judge = model_judge(matcher_url, matcher_model, matcher_seconds)

    async def run() -> None:
        async with contextlib.AsyncExitStack() as stack:
            servers = {
                endpoint: await stack.enter_async_context(ChatClient(*endpoint, sampling, timeout=timeout, notify=say))
                for endpoint in set(endpoints)
            }
            members = [Member(name, servers[endpoint]) for name, endpoint in zip(models, endpoints, strict=True)]
            client = await stack.enter_async_context(AsyncClient(url)) if url else None
            runner = await Runner.create(members, client, read_profile(settings), options, judge)
            if questions:
                await _run_file(runner, questions, out, numeric_gold)
            else:
                await _run_question(runner, question or "", json)

    asyncio.run(run())


def _endpoints(urls: list[str], variables: list[str] | None, agents: int) -> list[tuple[str, str | None]]:
    """Return each agent's server and key. OPENAI_API_KEY is a default for one server only, so that it cannot leak."""
    if not all(map(is_http_url, urls)):
        raise Invalid("--base-url must be like http://127.0.0.1:8080/v1")
    if len(urls) not in (1, agents):
        raise Invalid(f"--base-url is given {len(urls)} times for {agents} agents; give it once, or once for each")
    keys: list[str | None]
    if variables:
        if len(variables) != len(urls):
            raise Invalid("give --key-env once for each --base-url, with - for a server that needs no key")
        if not all(name == "-" or name in os.environ for name in variables):
            raise Invalid("--key-env must name variables that are set, such as OPENAI_API_KEY, and not give a key")
        keys = [os.environ.get(name) for name in variables]
    else:
        key = os.environ.get("OPENAI_API_KEY")
        if key and len(set(urls)) > 1:
            say("There are several servers, so OPENAI_API_KEY is sent to none. Name each one's key with --key-env.")
            key = None
        keys = [key] * len(urls)
    return list(zip(urls, keys, strict=True)) * (agents // len(urls))


def _listed(values: list[str] | None, flag: str) -> object:
    """Return a repeated flag's values. Given once, it may hold them all: as JSON, or with commas between them."""
    if not values or len(values) > 1:
        return values or None
    if values[0].startswith(("[", "{")):
        with located(flag):
            return decode(values[0].encode(), object)
    return [value.strip() for value in values[0].split(",")]


async def _run_question(runner: Runner, question: str, json: bool) -> None:
    verdicts: list[Verdict] = []
    warned: set[str] = set()
    async for played in runner.run_until_done(Question(question)):
        verdicts.append(played.verdict)
        for line in _lines(played, warned):
            say(line) if json else show(line)
    last = verdicts[-1]
    if json:
        print(msgspec.json.encode(msgspec.structs.asdict(last) | {"rounds": verdicts}).decode())
    else:
        show(f"{last.action.capitalize()}: {last.message}", _STYLES[last.action])


def _lines(played: PlayedRound, warned: set[str]) -> list[str]:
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


async def _run_file(runner: Runner, path: Path, out: Path, numeric_gold: NumericGold | None) -> None:
    questions, ignored = read_questions(path, runner.settings.reading, numeric_gold)
    if ignored:
        say(f"Ignoring {counted(len(ignored), 'column')} of {path}: {', '.join(ignored)}.")
    check_target(out, path)
    log = DebateLog(out, runner.settings, [member.model for member in runner.members.values()])
    left = [question for question in questions if question.id not in log.done]
    if len(left) < len(questions):
        say(f"Resuming: {len(questions) - len(left):,} of {len(questions):,} questions are in {out} already.")
    refused = failed = failed_in_a_row = 0
    for question in progress(left, "Debating"):
        try:
            await runner.run_in_full(question, log)
            failed_in_a_row = 0
        except PromptRefused as error:
            refused += 1
            say(f'Left out {question.id} ("{question.text[:40]}"): {error}')
        except Unavailable as error:
            failed, failed_in_a_row = failed + 1, failed_in_a_row + 1
            say(f'Left out {question.id} ("{question.text[:40]}"): {error}')
            if failed_in_a_row == MAX_FAILURES_IN_A_ROW:
                break
    logged = sum(question.id in log.done for question in questions)
    if not logged and not failed:
        raise Invalid(f"the model server refused every question, so {out} has none of them")
    count = f"all {logged:,}" if logged == len(questions) else f"{logged:,} of {len(questions):,}"
    show(f"{out} holds {count} debates." + (f" The server refused {counted(refused, 'question')}." if refused else ""))
    if failed:
        raise Unavailable("the model server was unavailable for some debates; run the same command again to resume")
    show(f"Next: saucepan evaluate {out}, or saucepan calibrate {out}")
