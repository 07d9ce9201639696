"""Turns a Redis failure into an `Unavailable`.

Its own text goes to the caller, so it names no host. Its `__cause__` goes to the log, with the address and the remedy.
"""

import re

from saucepan.errors import Unavailable

Address = tuple[str, int]

_REMEDIES = {
    "IP address mismatch|Hostname mismatch": (
        "The server's certificate does not name this address. Use a name that it has. Sentinel and Cluster announce IP "
        "addresses unless you set announce-hostnames or cluster-preferred-endpoint-type hostname. Otherwise add the "
        "addresses to the certificate, or ?ssl_check_hostname=false to the store's URL"
    ),
    "certificate has expired": "Renew the server's certificate",
    "certificate verify failed": "Name the certificate's authority with ?ssl_ca_certs=FILE in the store's URL",
    "certificate required": "Give a client certificate with ?ssl_certfile=FILE&ssl_keyfile=FILE in the store's URL",
    "No such file": "Check the files that the store's URL names",
    "wrong version number|record layer failure": "The server does not use TLS on this port; write redis, not rediss",
    "NOAUTH|WRONGPASS|Authentication|AUTH ": "Check {credentials} in the store's URL, and percent-encode the password",
    "NOPERM|NoPermission|ACL failure|can't run this command|can't access": (
        "Give the Redis user the commands, keys and channel that docs/redis.md lists"
    ),
    "OOM |OutOfMemory": "Redis is full. Raise maxmemory, delete sessions, or shorten their retention",
    "READONLY|ReadOnly|MASTERDOWN": "This server is a replica. If that outlasts a failover, use the primary's address",
    "MISCONF": "Redis cannot write to its disk, and its own log says why",
    "NOREPLICAS": "Fewer replicas are connected than min-replicas-to-write",
    "No such master": "The sentinels do not monitor a primary with the name in the store's URL",
    "cluster support disabled": "This server is not a cluster node; write redis://, not redis+cluster://",
    "unknown command .SENTINEL": "This server is not a sentinel; give the sentinels' addresses, usually port 26379",
    "MovedError": "This server is a cluster node; write redis+cluster:// in the store's URL",
    "TryAgain|AskError": "A slot is migrating. If no resharding is running, finish it with redis-cli --cluster fix",
    "ClusterDown": "Some slots have no primary; see redis-cli --cluster check",
    "BusyLoading": "Redis is loading its data, and will answer when that is done",
    "max number of clients": "Raise Redis's maxclients",
    "not known|name resolution|nodename nor servname|No address": "Check the host name in the store's URL",
    "refused|Connect call failed": "Check that Redis is running, and the host and port in the store's URL",
    "reset by peer|closed by server": "Redis closed the connection. If it expects TLS, write rediss in the store's URL",
    "Timeout": "Redis did not answer in time. Check the network and its load, and whether it uses TLS (rediss)",
}


class Diagnosis(Exception):
    """The cause of a failure and its remedy, for the operator."""


def diagnose(error: BaseException, address: Address, *, sentinel: bool = False) -> Diagnosis:
    # Redis quotes the arguments of a command that it does not know, and they may be a password.
    cause = f"{type(error).__name__}: {error}".partition(", with args")[0].rstrip(":. ")
    remedy = next((remedy for pattern, remedy in _REMEDIES.items() if re.search(pattern, cause)), None)
    credentials = "?sentinel_password=… (and sentinel_username)" if sentinel else "the user and password"
    advice = f" {remedy.format(credentials=credentials)}." if remedy else ""
    return Diagnosis(f"{'Sentinel' if sentinel else 'Redis'} at {address[0]}:{address[1]}: {cause}.{advice}")


def unavailable(detail: str, cause: BaseException | None) -> Unavailable:
    error = Unavailable(detail)
    error.__cause__ = cause
    return error


def refused(reply: Exception, address: Address) -> Unavailable:
    """Return the error for a command that Redis answered with an error."""
    cause = diagnose(reply, address)
    if "Redis is full" in str(cause):
        return unavailable("Redis is full, so it refuses writes; reads and deletes still work", cause)
    return unavailable(f"Redis refused the command ({type(reply).__name__}); try again", cause)


def is_from_replica(reply: object) -> bool:
    """Return whether a reply says that the server is not a primary. Redis 6 wraps the errors of scripts in text."""
    return isinstance(reply, Exception) and bool(re.search("read only replica|Link with MASTER is down", str(reply)))
