"""The receivers that SAUCEPAN_WEBHOOKS names."""

import base64
import hashlib
import hmac
from collections import Counter
from collections.abc import Collection
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from saucepan.core.feed import EventType, FeedEntry
from saucepan.core.limits import Name
from saucepan.errors import Invalid
from saucepan.formats.http import is_http_url

MAX_RECEIVERS = 100
# The least that Standard Webhooks allows.
MIN_SECRET_BYTES = 24


class Receiver(Struct, frozen=True, forbid_unknown_fields=True):
    """An address that gets one tenant's events.

    `name` stands for it in the store, in logs and in metrics, because a URL can hold a secret. `actions` limits a
    session's events to sessions with one of those decisions.
    """

    tenant: str
    url: str
    secret: str = ""
    types: Annotated[frozenset[EventType], Meta(min_length=1)] | None = None
    actions: Annotated[frozenset[Literal["stop", "escalate"]], Meta(min_length=1)] | None = None
    format: Literal["json", "slack"] = "json"
    name: Name = ""

    def __repr__(self) -> str:
        return f"Receiver({self.tenant!r}, name={self.name!r})"

    def wants(self, entry: FeedEntry) -> bool:
        if self.types is not None and entry.type not in self.types:
            return False
        return self.actions is None or entry.session is None or entry.action in self.actions

    def headers(self, id: str, timestamp: int, body: bytes) -> dict[str, str]:
        """Return the headers that Standard Webhooks specifies. There is no signature without a secret."""
        headers = {"webhook-id": id, "webhook-timestamp": str(timestamp)}
        if self.secret:
            digest = hmac.digest(_key(self.secret), f"{id}.{timestamp}.".encode() + body, "sha256")
            headers["webhook-signature"] = f"v1,{base64.b64encode(digest).decode()}"
        return headers


def parse_receivers(setting: str, tenants: Collection[str]) -> list[Receiver]:
    """Return the receivers of the JSON list in `setting`, each with a name. No error quotes a URL or a secret."""
    try:
        listed = msgspec.json.decode(setting or "[]", type=Annotated[list[Receiver], Meta(max_length=MAX_RECEIVERS)])
    except msgspec.DecodeError as error:
        raise Invalid(f'SAUCEPAN_WEBHOOKS must be a JSON list of {{"tenant", "url", "secret"}}: {error}') from None
    receivers: list[Receiver] = []
    uses: Counter[tuple[str, str]] = Counter()
    for number, receiver in enumerate(listed, 1):
        name = receiver.name or hashlib.sha256(receiver.url.encode()).hexdigest()[:12]
        uses[receiver.tenant, name] += 1
        repeats = uses[receiver.tenant, name]
        complaint = "has the name of an earlier one" if receiver.name and repeats > 1 else _fault(receiver, tenants)
        if complaint:
            raise Invalid(f"SAUCEPAN_WEBHOOKS: entry {number} {complaint}")
        receivers.append(replace(receiver, name=name if repeats == 1 else f"{name}-{repeats}"))
    return receivers


def _fault(receiver: Receiver, tenants: Collection[str]) -> str | None:
    if receiver.tenant not in tenants:
        return f"is for the tenant {receiver.tenant}, but the tenants are: {', '.join(sorted(tenants))}"
    if not is_http_url(receiver.url):
        return "needs a url that begins with http:// or https://"
    if (receiver.secret or receiver.format != "slack") and len(_key(receiver.secret)) < MIN_SECRET_BYTES:
        example = "whsec_ followed by the output of `openssl rand -base64 32`"
        return f"needs a secret of at least {MIN_SECRET_BYTES} bytes in base64, such as {example}"
    return None


def _key(secret: str) -> bytes:
    """Return the bytes of a secret, or none if it is not base64. Its padding is optional."""
    encoded = secret.removeprefix("whsec_").rstrip("=")
    try:
        return base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True)
    except ValueError:
        return b""
