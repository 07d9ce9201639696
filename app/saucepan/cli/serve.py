"""`saucepan serve`."""

from typing import Annotated

from typer import Option


def serve(
    host: Annotated[str | None, Option(help="Address to listen on.", show_default="127.0.0.1")] = None,
    port: Annotated[int | None, Option(help="Port to listen on.", show_default="8000")] = None,
    store: Annotated[str | None, Option(help="The store's URL.", show_default="sqlite:///saucepan.db")] = None,
    workers: Annotated[int | None, Option(help="Worker processes.", show_default="1")] = None,
    no_auth: Annotated[bool, Option("--no-auth", help="Listen beyond loopback with no API keys.")] = False,
    allowed_hosts: Annotated[str | None, Option(help="With no keys: more names to answer to.")] = None,
    wait_replicas: Annotated[
        int | None, Option(help="Redis replicas that must have a write.", show_default="one, while one is up")
    ] = None,
    body_budget_mib: Annotated[
        int | None, Option(help="Bodies that a worker holds at once.", show_default="256")
    ] = None,
    queue_seconds: Annotated[float | None, Option(help="How long a body waits for room.", show_default="10")] = None,
    body_seconds: Annotated[float | None, Option(help="How long a body may take.", show_default="60")] = None,
    readers: Annotated[int | None, Option(help="A worker's processes for large bodies.", show_default="2")] = None,
    rate_limit: Annotated[
        str | None, Option(help="Requests a second for each tenant on each worker, such as 100 or 100,acme:500.")
    ] = None,
    max_waits: Annotated[
        int | None, Option(help="Waiting requests for each tenant on each worker.", show_default="4096")
    ] = None,
    max_open_rounds: Annotated[
        int | None, Option(help="Rounds that each tenant may have open.", show_default="100000")
    ] = None,
    no_feed: Annotated[bool, Option("--no-feed", help="Store no events.")] = False,
    public_url: Annotated[str | None, Option(help="Where people reach the console, for links in Slack.")] = None,
    matcher_url: Annotated[str | None, Option(help="An OpenAI-compatible server, for `matcher: model`.")] = None,
    matcher_model: Annotated[str | None, Option(help="The model to ask there.")] = None,
    matcher_seconds: Annotated[
        float | None, Option(help="The matcher's deadline for a round.", show_default="10")
    ] = None,
    log_level: Annotated[str | None, Option(help="debug, info, warning or error.", show_default="info")] = None,
) -> None:
    """Run the service. Each flag is also a variable, such as SAUCEPAN_STORE; keys come from variables only."""
    flags = locals() | {"no_auth": no_auth or None, "no_feed": no_feed or None}
    from saucepan.server import config, run

    run.serve(config.load(**flags))
