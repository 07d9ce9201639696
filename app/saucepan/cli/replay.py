"""`saucepan replay`."""

from collections import Counter
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from saucepan.cli.terminal import progress, show
from saucepan.client.replay import Recording, check_profile, post_debate
from saucepan.client.synchronous import Client
from saucepan.core.profiles import Profile
from saucepan.core.wording import counted
from saucepan.errors import Conflict, Invalid
from saucepan.formats.json_lines import located, numbered_lines

TIMEOUT_SECONDS = 30


def replay(
    log: Annotated[Path, Argument(help="A debate log, gzipped or not.")],
    url: Annotated[str, Option(envvar="SAUCEPAN_URL", help="The service.")] = "http://127.0.0.1:8000",
    profile: Annotated[str | None, Option(help="Put every session under this profile and its gate.")] = None,
    prefix: Annotated[str, Option(help="Put this before each session's id.")] = "",
    outcomes: Annotated[bool, Option(help="Post each debate's label too.")] = True,
    api_key: Annotated[str | None, Option(envvar="SAUCEPAN_API_KEY", help="A key that may write.")] = None,
) -> None:
    """Post a log's rounds and outcomes to a running service. Running it again changes nothing."""
    decisions, rounds = Counter[str](), 0
    with Client(url, api_key=api_key, timeout=TIMEOUT_SECONDS) as client:
        stored = client.profile(profile) if profile else None
        debates = _check(client, log, prefix, stored)
        for place, line in progress(numbered_lines(log), "Replaying", debates):
            with located(place):
                try:
                    last = post_debate(client, Recording.of(line, prefix, stored), outcome=outcomes)
                except Conflict as error:
                    raise Invalid(f"{error.detail}. --prefix gives every debate a new id") from None
            decisions[last.decision.action if last.decision else "undecided"] += 1
            rounds += last.round
    summary = ", ".join(f"{count:,} {action}" for action, count in decisions.most_common())
    show(f"Replayed {counted(debates, 'debate')} and {counted(rounds, 'round')}: {summary}.")


def _check(client: Client, log: Path, prefix: str, profile: Profile | None) -> int:
    """Check the whole log first, so that nothing is posted if a line is malformed. Return its number of debates."""
    places: dict[str, str] = {}
    profiles = []
    for place, line in numbered_lines(log):
        with located(place):
            recording = Recording.of(line, prefix, profile)
            if places.setdefault(recording.id, place) != place:
                raise Invalid(f"the id {recording.id} is also that of {places[recording.id]}")
            if (wanted := (*recording.wanted_profile, recording.calibration)) not in profiles:
                check_profile(client, *wanted)
                profiles.append(wanted)
    if not places:
        raise Invalid(f"{log} has no debates")
    return len(places)
