"""`saucepan replay`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from saucepan.cli.terminal import progress, show
from saucepan.client.replay import Recording, post_debate
from saucepan.client.synchronous import Client
from saucepan.errors import Invalid
from saucepan.reading.lines import located, numbered_lines

TIMEOUT_SECONDS = 30


def replay(
    log: Annotated[Path, Argument(help="A debate log, gzipped or not.")],
    url: Annotated[str, Option(envvar="SAUCEPAN_URL", help="The service.")] = "http://127.0.0.1:8000",
    profile: Annotated[str | None, Option(help="Put every session in this profile.")] = None,
    prefix: Annotated[str, Option(help="Put this before each session's id.")] = "",
    outcomes: Annotated[bool, Option(help="Post each debate's label too.")] = True,
    api_key: Annotated[str | None, Option(envvar="SAUCEPAN_API_KEY", help="A key that may write.")] = None,
) -> None:
    """Post a log's rounds and outcomes to a running service. Running it again changes nothing."""
    # The whole log is checked first, so that a malformed line posts nothing.
    places: dict[str, str] = {}
    for place, line in numbered_lines(log):
        with located(place):
            id = Recording.of(line, prefix, profile).id
            if places.setdefault(id, place) != place:
                raise Invalid(f"the id {id} is also that of {places[id]}")
    if not places:
        raise Invalid(f"{log} has no debates")

    decisions, rounds = Counter[str](), 0
    with Client(url, api_key=api_key, timeout=TIMEOUT_SECONDS) as client:
        for place, line in progress(numbered_lines(log), "Replaying", len(places)):
            with located(place):
                last = post_debate(client, Recording.of(line, prefix, profile), outcome=outcomes)
            decisions[last.decision.action if last.decision else "undecided"] += 1
            rounds += last.round
    summary = ", ".join(f"{count:,} {action}" for action, count in decisions.most_common())
    show(f"Replayed {len(places):,} debates and {rounds:,} rounds: {summary}.")
