"""`saucepan replay`."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from saucepan.cli.offline import Agents
from saucepan.cli.terminal import progress, show
from saucepan.client.replay import Recording, check_profile, follow_debate, post_debate, post_outcome
from saucepan.client.synchronous import Client
from saucepan.core.profiles import Profile
from saucepan.core.settings import merge
from saucepan.core.wording import counted
from saucepan.errors import Conflict, Invalid
from saucepan.formats.json_lines import located
from saucepan.inputs.histories import agent_columns, log_or_history

TIMEOUT_SECONDS = 30


def replay(
    log: Annotated[Path, Argument(help="A debate log, gzipped or not, or a CSV history.")],
    agents: Agents = None,
    url: Annotated[str, Option(envvar="SAUCEPAN_URL", help="The service.")] = "http://127.0.0.1:8000",
    profile: Annotated[str | None, Option(help="Put every session under this profile and its gate.")] = None,
    audited: Annotated[
        bool, Option("--audited", help="The log is a fair sample that ran in full, so all its labels count.")
    ] = False,
    follow: Annotated[
        bool, Option("--follow", help="Post only the rounds, or a panel's members, that the verdicts ask for.")
    ] = False,
    prefix: Annotated[str, Option(help="Put this before each session's id.")] = "",
    outcomes: Annotated[bool, Option(help="Post each debate's label too.")] = True,
    api_key: Annotated[str | None, Option(envvar="SAUCEPAN_API_KEY", help="A key that may write.")] = None,
) -> None:
    """Post a log's rounds and outcomes to a running service. Running it again changes nothing."""
    decisions, rounds = Counter[str](), 0
    with Client(url, api_key=api_key, timeout=TIMEOUT_SECONDS) as client:
        stored = client.profile(profile) if profile else None
        columns, reading = agent_columns(agents), merge(stored or Profile()).reading
        first_step = client.plan(profile).steps[0] if profile and stored and stored.protocol == "panel" else ()

        def recordings() -> Iterator[tuple[str, Recording]]:
            for place, line in log_or_history(log, columns, reading):
                with located(place):
                    recording = Recording.of(line, prefix, stored, audited=audited)
                yield place, recording

        if not (debates := _check(client, recordings())):
            raise Invalid(f"{log} has no debates")
        for place, recording in progress(recordings(), "Replaying", debates):
            with located(place):
                try:
                    last = follow_debate(client, recording, first_step) if follow else post_debate(client, recording)
                    if outcomes:
                        post_outcome(client, recording)
                except Conflict as error:
                    raise Invalid(f"{error.detail}. --prefix gives every debate a new id") from None
            decisions[last.decision.action if last.decision else "undecided"] += 1
            rounds += last.round
    summary = ", ".join(f"{count:,} {action}" for action, count in decisions.most_common())
    show(f"Replayed {counted(debates, 'debate')} and {counted(rounds, 'round')}: {summary}.")


def _check(client: Client, recordings: Iterable[tuple[str, Recording]]) -> int:
    """Check the whole log first, so that nothing is posted if a line is malformed. Return its number of debates."""
    places: dict[str, str] = {}
    profiles = []
    for place, recording in recordings:
        with located(place):
            if places.setdefault(recording.id, place) != place:
                raise Invalid(f"the id {recording.id} is also that of {places[recording.id]}")
            if (wanted := (*recording.wanted_profile, recording.calibration)) not in profiles:
                check_profile(client, *wanted)
                profiles.append(wanted)
    return len(places)
