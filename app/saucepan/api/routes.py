"""The routes. Each handler takes its input, calls the service and encodes the result.

Handlers take the bare request: FastAPI's own parsing would build Python objects for every token of a round.
"""

import asyncio
from collections.abc import AsyncIterator

import msgspec
from fastapi import Request, Response
from fastapi.responses import StreamingResponse
from msgspec import UNSET, Struct

from saucepan.api.bodies import Body
from saucepan.api.context import parts, path_name, query, small_document, tenant
from saucepan.api.queries import Filters, GateQuery, PageQuery, VersionQuery
from saucepan.api.table import Table
from saucepan.core.profiles import Profile, ProfileList
from saucepan.core.records import Session
from saucepan.core.settings import named
from saucepan.core.views import GateVerdict, Scored, SessionPage, SessionView, view
from saucepan.errors import invalid
from saucepan.intake.decoders import DebateDecoder, RoundDecoder
from saucepan.reading.documents import DebateInput, OutcomeInput, RoundInput
from saucepan.service.export import log_line
from saucepan.verdict import Verdict

LOG_MEDIA_TYPE = "application/x-ndjson"

table = Table()
_encoder = msgspec.json.Encoder()


class Health(Struct, frozen=True):
    status: str = "ok"


def _json(value: Struct, headers: dict[str, str] | None = None) -> Response:
    return Response(_encoder.encode(value), headers=headers, media_type="application/json")


@table.route("POST", "/v1/sessions/{id}/rounds", Verdict, body=RoundInput, errors=(409,), role="write")
async def add_round(request: Request) -> Response:
    """Add a round and return its verdict. Sending the same round again is safe."""
    owner, id, worker = tenant(request), path_name(request, "id"), parts(request)
    async with Body(request, worker.budget) as chunks, worker.intake.open(RoundDecoder, chunks) as posted:
        verdict, replayed = await worker.sessions.add_round(owner, id, posted)
    return _json(verdict, {"Idempotent-Replayed": "true"} if replayed else None)


@table.route("GET", "/v1/sessions/{id}", SessionView, errors=(404,), role="read", cached=True)
async def get_session(request: Request) -> Response:
    """The latest verdict, with every round, the effective settings and the outcome."""
    stored = await parts(request).sessions.get(tenant(request), path_name(request, "id"))
    headers = {"ETag": f'"{stored.revision.hex()}"', "Cache-Control": "private, no-cache"}
    held = [tag.strip().removeprefix("W/") for tag in request.headers.get("if-none-match", "").split(",")]
    if headers["ETag"] in held or "*" in held:
        return Response(status_code=304, headers=headers)
    return _json(view(stored.session), headers)


@table.route("GET", "/v1/sessions/{id}/gate", GateVerdict, query=GateQuery, errors=(404,), role="read")
async def gate(request: Request) -> Response:
    """Whether the latest round passes the gate, with any minimums given here in place of the session's."""
    owner, id, minimums = tenant(request), path_name(request, "id"), named(query(request, GateQuery))
    answer = minimums.pop("answer", None)
    return _json(await parts(request).sessions.gate(owner, id, minimums, answer), {"Cache-Control": "no-store"})


@table.route("DELETE", "/v1/sessions/{id}", None, errors=(404,), role="admin")
async def delete_session(request: Request) -> Response:
    """Forget a session, with its outcome."""
    await parts(request).sessions.delete(tenant(request), path_name(request, "id"))
    return Response(status_code=204)


@table.route("PUT", "/v1/sessions/{id}/outcome", SessionView, body=OutcomeInput, errors=(404,), role="write")
async def put_outcome(request: Request) -> Response:
    """Record the right answer, or a judgement of one answer, in place of any earlier outcome."""
    owner, id = tenant(request), path_name(request, "id")
    if (judged := (await small_document(request, OutcomeInput)).unparsed_outcome()) is None:
        raise invalid("gold", "is required, or else `answer` with `correct`")
    return _json(view(await parts(request).sessions.set_outcome(owner, id, judged)))


@table.route("GET", "/v1/sessions", SessionPage, query=PageQuery, role="read")
async def list_sessions(request: Request) -> Response:
    """Sessions, newest first."""
    owner, asked = tenant(request), query(request, PageQuery)
    found, cursor = await parts(request).sessions.page(owner, asked.as_query(), asked.cursor or None, asked.limit)
    return _json(SessionPage(tuple(map(view, found)), cursor))


@table.route("POST", "/v1/score", Scored, body=DebateInput, role="read")
async def score(request: Request) -> Response:
    """Every verdict of one whole debate in the log format. Nothing is stored."""
    owner, worker = tenant(request), parts(request)
    async with Body(request, worker.budget) as chunks, worker.intake.open(DebateDecoder, chunks) as posted:
        return _json(await worker.sessions.score(owner, posted))


@table.route("GET", "/v1/export", LOG_MEDIA_TYPE, query=Filters, role="read")
async def export(request: Request) -> Response:
    """Sessions as a debate log, newest first. If the store fails part-way, the connection is broken off."""
    pages = parts(request).sessions.scan(tenant(request), query(request, Filters).as_query())
    # Taken before the reply begins, so that a store that is away is still a 503.
    first = await anext(pages)

    def lines(page: list[Session]) -> bytes:
        return _encoder.encode_lines(map(log_line, page))

    async def stream() -> AsyncIterator[bytes]:
        yield lines(first)
        async for page in pages:
            yield lines(page)

    return StreamingResponse(stream(), media_type=LOG_MEDIA_TYPE)


@table.route("GET", "/v1/profiles", ProfileList, role="read")
async def list_profiles(request: Request) -> Response:
    """The latest version of every profile."""
    return _json(ProfileList(tuple(await parts(request).sessions.profiles.latest(tenant(request)))))


@table.route("GET", "/v1/profiles/{name}", Profile, query=VersionQuery, errors=(404,), role="read")
async def get_profile(request: Request) -> Response:
    """A profile's latest version, or an older one. Until it is first put, `default` is an empty version 0."""
    owner, name, version = tenant(request), path_name(request, "name"), query(request, VersionQuery).version
    return _json(await parts(request).sessions.profiles.get(owner, name, None if version is UNSET else version))


@table.route("PUT", "/v1/profiles/{name}", Profile, body=Profile, role="admin")
async def put_profile(request: Request) -> Response:
    """Add a version, which replaces the whole of the profile for new sessions."""
    owner, name = tenant(request), path_name(request, "name")
    return _json(await parts(request).sessions.profiles.add(owner, name, await small_document(request, Profile)))


@table.route("GET", "/healthz", Health)
async def healthz(request: Request) -> Response:
    """The process is alive."""
    return _json(Health())


@table.route("GET", "/readyz", Health, errors=(503,))
async def readyz(request: Request) -> Response:
    """The store answers."""
    await parts(request).store.ping()
    return _json(Health())


@table.route("GET", "/metrics", "text/plain", errors=(401, 403))
async def metrics(request: Request) -> Response:
    """Prometheus metrics, summed over this service's workers. With keys set, it takes the metrics key."""
    worker = parts(request)
    worker.access.check_metrics(request.headers.get("authorization", ""))
    return Response(await asyncio.to_thread(worker.metrics.exposition), media_type="text/plain; version=0.0.4")
