"""Who is calling, and what they may do."""

import hashlib
import hmac
import ipaddress
import re
from collections.abc import Collection
from typing import Literal, NamedTuple

from saucepan.errors import Forbidden, Invalid, Unauthorized

Role = Literal["read", "write", "admin"]

ROLES: tuple[Role, ...] = ("read", "write", "admin")
_ENTRY = re.compile(r"([A-Za-z0-9._-]{1,64}):(read|write|admin):([!-~]+)")


class Caller(NamedTuple):
    tenant: str
    role: Role

    def may(self, role: str) -> bool:
        return ROLES.index(self.role) >= ROLES.index(role)

    def require(self, role: str) -> None:
        if not self.may(role):
            raise Forbidden(f"this needs a key with the role {role}, and this key's role is {self.role}")


ANYONE = Caller("default", "admin")


class Access:
    """Keys are held as digests, which are of one length and so compare in constant time."""

    def __init__(self, api_keys: str, metrics_key: str, hosts: Collection[str], *, networked: bool) -> None:
        self.keys: dict[bytes, Caller] = {}
        for number, entry in enumerate(filter(None, map(str.strip, re.split(r"[,\n]", api_keys))), 1):
            if (match := _ENTRY.fullmatch(entry)) is None:
                raise Invalid(
                    f"entry {number} of SAUCEPAN_API_KEYS is not tenant:role:key, with a role of read, write "
                    "or admin and a tenant of letters, digits and ._-"
                )
            if (key := digest(match[3])) in self.keys:
                raise Invalid(f"entry {number} of SAUCEPAN_API_KEYS repeats an earlier key")
            self.keys[key] = Caller(match[1], ROLES[ROLES.index(match[2])])
        self._metrics_key = digest(metrics_key.strip()) if metrics_key.strip() else None
        self._hosts = {host.lower() for host in hosts}
        self._networked = networked

    @property
    def tenants(self) -> set[str]:
        return {caller.tenant for caller in self.keys.values()} or {ANYONE.tenant}

    @property
    def metrics_locked(self) -> bool:
        return bool(self.keys) and self._metrics_key is None

    def caller(self, authorization: str) -> Caller:
        if not self.keys:
            return ANYONE
        if (key := self.known_key(_bearer(authorization))) is None:
            raise Unauthorized("send a valid API key as `Authorization: Bearer KEY`")
        return self.keys[key]

    def known_key(self, key: str) -> bytes | None:
        sent = digest(key)
        matches = [held for held in self.keys if hmac.compare_digest(held, sent)]
        return matches[0] if matches else None

    def check_metrics(self, authorization: str) -> None:
        if not self.keys and self._metrics_key is None:
            return
        if not hmac.compare_digest(self._metrics_key or b"", digest(_bearer(authorization))):
            raise Unauthorized("metrics span tenants; send SAUCEPAN_METRICS_KEY as `Authorization: Bearer KEY`")

    def check_host(self, header: str) -> None:
        """With no keys, refuse a name that a web page could have pointed at this machine (DNS rebinding)."""
        if self.keys:
            return
        host = (header.rpartition("]")[0][1:] or header.partition(":")[0]).lower()
        if host in ("127.0.0.1", "localhost") or host in self._hosts or "*" in self._hosts:
            return
        # A name with no dot, as in Compose or Kubernetes, cannot be anyone's on the public internet.
        if not (_is_address(host) or host.endswith(".localhost") or (self._networked and "." not in host)):
            raise Forbidden(
                "with no API keys, the service does not answer to this Host; "
                "set SAUCEPAN_API_KEYS, or list the name in --allowed-hosts",
                code="host_not_allowed",
            )


def digest(key: str) -> bytes:
    return hashlib.sha256(key.encode(errors="replace")).digest()


def _bearer(authorization: str) -> str:
    scheme, _, key = authorization.partition(" ")
    return key.strip() if scheme.lower() == "bearer" else ""


def _is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True
