"""`saucepan calibrate`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import msgspec
import typer
from msgspec import UNSET
from msgspec.structs import replace
from typer import Argument, Option

from saucepan.cli.files import check_target, read_profile
from saucepan.cli.matcher import DEFAULT_SECONDS, MatcherModel, MatcherSeconds, MatcherUrl, model_judge
from saucepan.cli.offline import Agents, OutFile, SettingsFile, emit, load, require_extra
from saucepan.cli.terminal import progress, say
from saucepan.client.arguments import Filters
from saucepan.client.synchronous import Client
from saucepan.core.profiles import Profile
from saucepan.core.settings import DEFAULT_PROFILE, named
from saucepan.errors import Invalid, NotFound
from saucepan.inputs.histories import agent_columns, as_panel

if TYPE_CHECKING:
    from saucepan.certify.debates import Debate

NOT_CERTIFIED = 3
TIMEOUT_SECONDS = 30


def calibrate(
    logs: Annotated[
        list[Path] | None, Argument(help="Labelled logs or histories; or use --url.", metavar="LOG...")
    ] = None,
    agents: Agents = None,
    target_error: Annotated[float | None, Option(help="Certify a gate with at most this error, such as 0.1.")] = None,
    confidence: Annotated[float, Option(help="How sure the certificate must be.")] = 0.9,
    out: OutFile = None,
    settings: SettingsFile = None,
    url: Annotated[str | None, Option(help="A service: its sessions are read, unless logs are given.")] = None,
    profile: Annotated[str, Option(help="With --url: the profile to calibrate.")] = DEFAULT_PROFILE,
    apply: Annotated[
        bool, Option("--apply", help="With --url: store the result as the profile's next version.")
    ] = False,
    api_key: Annotated[str | None, Option(envvar="SAUCEPAN_API_KEY", help="--apply needs an admin's key.")] = None,
    matcher_url: MatcherUrl = None,
    matcher_model: MatcherModel = None,
    matcher_seconds: MatcherSeconds = DEFAULT_SECONDS,
) -> None:
    """Fit `probability`, and with --target-error certify a gate on it. Exits 3 if none can be certified."""
    for flag, value in (("--target-error", target_error), ("--confidence", confidence)):
        if value is not None and not 0 < value < 1:
            raise Invalid(f"{flag} is a fraction between 0 and 1: write 10% as 0.1")
    if not url and (apply or not logs):
        raise Invalid("--apply needs --url" if logs else "name a debate log, or a service with --url")
    if (columns := agent_columns(agents)) and not logs:
        raise Invalid("--agents names the columns of a CSV history, so name that file too")
    require_extra()
    check_target(out, *logs or ())
    from saucepan.certify import calibrating

    own = read_profile(settings)
    judge = model_judge(matcher_url, matcher_model, matcher_seconds)
    with Client(url or "http://127.0.0.1", api_key=api_key, timeout=TIMEOUT_SECONDS) as client:
        stored = _stored(client, profile, needed=not logs) if url else None
        base = _over(stored or Profile(), own)
        # A stored profile keeps its protocol, since its callers depend on that.
        if stored is None or base.protocol == "panel":
            base = as_panel(base, columns)
        if columns and base.target_error is UNSET and base.audit_rate is UNSET:
            # The service then audits sessions at a rate of its own, and watches the certificate.
            base = replace(base, target_error=target_error or UNSET)
        debates = load(logs, base, judge, columns) if logs else _sessions(client, profile, base, own)
        result = calibrating.calibrate(debates, base, target_error, confidence)
        say("\n".join(result.notes))
        if result.profile is None:
            raise typer.Exit(NOT_CERTIFIED)
        if out or not apply:
            emit(result.profile, out)
        if apply:
            version = client.put_profile(profile, result.profile).version
            say(f"Stored as version {version} of the profile {profile}. New sessions use it.")
            if (promise := client.promise(profile)).state != "none":
                say(f"Its promise is {promise.state}. {promise.message}")


def _stored(client: Client, name: str, *, needed: bool) -> Profile | None:
    try:
        return client.profile(name)
    except NotFound:
        if needed:
            raise
        return None


def _over(base: Profile, own: Profile) -> Profile:
    changes = named(own) | {"calibration": own.calibration or base.calibration}
    return replace(base, **changes)


def _sessions(client: Client, name: str, base: Profile, own: Profile) -> "list[Debate]":
    from saucepan.analysis.logs import read_debates
    from saucepan.certify.audited import without_sessions
    from saucepan.certify.sampling import like_the_newest

    # After a break, the earlier sessions no longer show the traffic.
    promise = client.promise(name)
    period: Filters = {"since": promise.since} if promise.state == "broken" and promise.since else {}
    audits = [each for each in client.audits(name) if not period or each.created_at >= period["since"]]
    lines = [
        (f"session {line['id']}", msgspec.json.encode(line))
        for line in progress(client.export(**period | {"profile": name}), "Fetching")
    ]
    if not lines:
        raise Invalid(f"the service has no sessions in the profile {name}{' since its promise broke' * bool(period)}")
    # Older sessions can be run again with the profile's present filter. Their other settings shaped what they hold.
    rerun = _over(Profile(filter=base.filter, assumed_entropy=base.assumed_entropy), own)
    debates = read_debates(progress(lines, "Reading"), rerun)
    sample = like_the_newest([*debates, *without_sessions(audits, debates, rerun)])
    for note in sample.notes:
        say(note)
    return sample.debates
