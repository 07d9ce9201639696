"""The file's tables, as each version of the schema added them."""

import sqlite3

from saucepan.core.records import Session
from saucepan.errors import Unavailable
from saucepan.store.base import position
from saucepan.store.listing import state

# The columns that are derived from a session's record, in the order of `index_values`.
INDEX_COLUMNS = "position, profile, profile_version, state, expires_at, closes_at"

_VERSION_1 = (
    """CREATE TABLE sessions (
        tenant TEXT NOT NULL, id TEXT NOT NULL, position TEXT NOT NULL, profile TEXT NOT NULL,
        state TEXT NOT NULL, expires_at REAL NOT NULL, record BLOB NOT NULL, PRIMARY KEY (tenant, id))""",
    "CREATE INDEX sessions_by_state ON sessions (tenant, state, position, expires_at, id)",
    "CREATE INDEX sessions_by_profile ON sessions (tenant, profile, state, position, expires_at, id)",
    "CREATE INDEX sessions_by_expiry ON sessions (expires_at)",
    """CREATE TABLE profiles (
        tenant TEXT NOT NULL, name TEXT NOT NULL, version INTEGER NOT NULL, record BLOB NOT NULL,
        PRIMARY KEY (tenant, name, version))""",
)
_VERSION_2 = (
    "ALTER TABLE sessions ADD COLUMN profile_version INTEGER NOT NULL DEFAULT 0",
    "ALTER TABLE sessions ADD COLUMN closes_at REAL",
    "CREATE INDEX sessions_by_version ON sessions (tenant, profile, profile_version, state, position, expires_at)",
    "CREATE INDEX sessions_by_deadline ON sessions (tenant, closes_at, expires_at) WHERE closes_at IS NOT NULL",
    # A tenant's events are numbered from 1. Those up to `last_trimmed` have been removed.
    """CREATE TABLE tenants (
        tenant TEXT PRIMARY KEY, last_event INTEGER NOT NULL DEFAULT 0, last_trimmed INTEGER NOT NULL DEFAULT 0
        ) WITHOUT ROWID""",
    "INSERT INTO tenants (tenant) SELECT tenant FROM sessions UNION SELECT tenant FROM profiles",
    """CREATE TABLE events (
        tenant TEXT, number INTEGER, written_at REAL NOT NULL, record BLOB NOT NULL, PRIMARY KEY (tenant, number)
        ) WITHOUT ROWID""",
    """CREATE TABLE receivers (
        tenant TEXT, receiver TEXT, last_claimed INTEGER NOT NULL, PRIMARY KEY (tenant, receiver)) WITHOUT ROWID""",
    # Events that were claimed and are not yet acknowledged.
    """CREATE TABLE deliveries (
        tenant TEXT, receiver TEXT, number INTEGER, due_at REAL NOT NULL, attempts INTEGER NOT NULL,
        PRIMARY KEY (tenant, receiver, number)) WITHOUT ROWID""",
    "CREATE INDEX deliveries_by_time ON deliveries (tenant, receiver, due_at)",
    "CREATE TABLE states (tenant TEXT, name TEXT, value BLOB NOT NULL, PRIMARY KEY (tenant, name))",
    # The latest writes, which each worker polls.
    "CREATE TABLE notices (number INTEGER PRIMARY KEY, tenant TEXT NOT NULL, session TEXT, has_events INTEGER)",
)
_ADD_NEW = """INSERT INTO counts VALUES (new.tenant, new.profile, new.profile_version, new.state, 1)
    ON CONFLICT (tenant, profile, profile_version, state) DO UPDATE SET sessions = sessions + 1"""
_SUBTRACT_OLD = """UPDATE counts SET sessions = sessions - 1
    WHERE (tenant, profile, profile_version, state) = (old.tenant, old.profile, old.profile_version, old.state)"""
# How many rows of `sessions` are in each state, so that a count need not step through them.
_COUNTS = (
    """CREATE TABLE counts (
        tenant TEXT, profile TEXT, profile_version INTEGER, state TEXT, sessions INTEGER NOT NULL,
        PRIMARY KEY (tenant, profile, profile_version, state)) WITHOUT ROWID""",
    "INSERT INTO counts SELECT tenant, profile, profile_version, state, count(*) FROM sessions GROUP BY 1, 2, 3, 4",
    f"CREATE TRIGGER count_insert AFTER INSERT ON sessions BEGIN {_ADD_NEW}; END",
    f"CREATE TRIGGER count_delete AFTER DELETE ON sessions BEGIN {_SUBTRACT_OLD}; END",
    f"""CREATE TRIGGER count_update AFTER UPDATE ON sessions
        WHEN (old.profile, old.profile_version, old.state) != (new.profile, new.profile_version, new.state)
        BEGIN {_SUBTRACT_OLD}; {_ADD_NEW}; END""",
)
# A process of an older release refuses this schema when it starts. This stops one that was running already.
_REFUSE_OLD_RECORD = """WHEN substr(new.record, 1, 1) < x'03'
    BEGIN SELECT RAISE(ABORT, 'a newer Saucepan has migrated it; upgrade this process'); END"""
_VERSION_3 = (
    "CREATE TABLE leases (name TEXT PRIMARY KEY, holder TEXT NOT NULL, expires_at REAL NOT NULL) WITHOUT ROWID",
    """CREATE TABLE audits (
        number INTEGER PRIMARY KEY AUTOINCREMENT, tenant TEXT NOT NULL, key TEXT NOT NULL, record BLOB NOT NULL,
        UNIQUE (tenant, key))""",
    "CREATE INDEX audits_by_change ON audits (tenant, number)",
    """CREATE TABLE counters (
        tenant TEXT, profile TEXT, day TEXT, name TEXT, counts TEXT NOT NULL, PRIMARY KEY (tenant, profile, day, name)
        ) WITHOUT ROWID""",
    "CREATE TABLE counting AS SELECT CAST(strftime('%s') AS INTEGER) AS since",
    # The format of the last migration of the records that was finished.
    "CREATE TABLE migrated (format INTEGER NOT NULL)",
    "INSERT INTO migrated VALUES (0)",
    # What the readiness check writes.
    "CREATE TABLE probe (id INTEGER PRIMARY KEY, filler BLOB)",
    f"CREATE TRIGGER refuse_old_session BEFORE INSERT ON sessions {_REFUSE_OLD_RECORD}",
    f"CREATE TRIGGER refuse_old_profile BEFORE INSERT ON profiles {_REFUSE_OLD_RECORD}",
)
_VERSIONS = (_VERSION_1, _VERSION_2 + _COUNTS, _VERSION_3)


def index_values(session: Session) -> tuple[str, str, int, str, float, float | None]:
    settings, expires_at = session.settings, session.expires_at.timestamp()
    closes_at = session.open_round.closes_at.timestamp() if session.open_round else None
    return position(session), settings.profile, settings.profile_version, state(session), expires_at, closes_at


def update_schema(db: sqlite3.Connection) -> bool:
    """Create or update the tables, and return whether that was needed. Raises `Unavailable` for a newer file."""
    if outdated := _version(db) < len(_VERSIONS):
        db.execute("BEGIN IMMEDIATE")
        with db:
            # The version is read again, since another worker may have done this while this one waited for the lock.
            for version in range(_version(db), len(_VERSIONS)):
                for statement in _VERSIONS[version]:
                    db.execute(statement)
                db.execute(f"PRAGMA user_version = {version + 1}")
    if (version := _version(db)) > len(_VERSIONS):
        raise Unavailable(
            f"the SQLite file has schema {version}, which a newer Saucepan wrote; upgrade", code="newer_format"
        )
    return outdated


def _version(db: sqlite3.Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])
