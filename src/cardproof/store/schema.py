"""The tables, and the migrations that bring an older file up to date."""

import sqlite3
from collections.abc import Sequence

from cardproof.core.errors import InputError

APPLICATION_ID = 0x43505246  # "CPRF"

# Records are stored as JSON, so a new field with a default needs no migration. Where a key has several rows, the
# latest counts. Keys are JSON strings too, because ids from users' files can hold any character.
_TABLES_V1 = {
    "runs": "seq INTEGER PRIMARY KEY, run INTEGER NOT NULL, record TEXT NOT NULL",
    "claim_sets": "seq INTEGER PRIMARY KEY, record TEXT NOT NULL",
    "seeds": "seq INTEGER PRIMARY KEY, id TEXT NOT NULL, record TEXT NOT NULL",
    "links": "seq INTEGER PRIMARY KEY, claim_id TEXT NOT NULL, record TEXT NOT NULL",
    "mutations": "seq INTEGER PRIMARY KEY, record TEXT NOT NULL",
    "shrunk_mutants": "seq INTEGER PRIMARY KEY, id TEXT NOT NULL UNIQUE, record TEXT NOT NULL",
    "clips": "seq INTEGER PRIMARY KEY, record TEXT NOT NULL",
    "voice_checks": "seq INTEGER PRIMARY KEY, record TEXT NOT NULL",
    "replies": (
        "seq INTEGER PRIMARY KEY, call_id TEXT NOT NULL, role TEXT NOT NULL, outcome TEXT NOT NULL,"
        " run INTEGER NOT NULL, call TEXT NOT NULL, reply TEXT NOT NULL, raw TEXT NOT NULL"
    ),
    "judgements": "seq INTEGER PRIMARY KEY, panel TEXT NOT NULL, record TEXT NOT NULL",
    "votes": "seq INTEGER PRIMARY KEY, record TEXT NOT NULL",
    "samples": "seq INTEGER PRIMARY KEY, record TEXT NOT NULL",
    "journal": "seq INTEGER PRIMARY KEY, topic TEXT NOT NULL, record TEXT NOT NULL",
}

_VERSION_1 = [
    f"PRAGMA application_id = {APPLICATION_ID}",
    *(f"CREATE TABLE {name} ({columns})" for name, columns in _TABLES_V1.items()),
    "CREATE INDEX seeds_by_id ON seeds (id)",
    "CREATE INDEX replies_by_call ON replies (call_id)",
    "CREATE INDEX journal_by_topic ON journal (topic)",
    *(
        f"CREATE TRIGGER {name}_no_{action} BEFORE {action} ON {name}"
        " BEGIN SELECT RAISE(ABORT, 'evidence is only appended'); END"
        for name in _TABLES_V1
        for action in ("update", "delete")
    ),
]

# Entry N takes a file from version N to N + 1. Never edit a released entry: append another.
MIGRATIONS: Sequence[Sequence[str]] = (_VERSION_1,)
SCHEMA_VERSION = len(MIGRATIONS)


def migrate(db: sqlite3.Connection, name: str, migrations: Sequence[Sequence[str]] = MIGRATIONS) -> None:
    """Apply the missing migrations, all or none."""
    if _version(db, name, len(migrations)) == len(migrations):
        return
    db.execute("BEGIN IMMEDIATE")
    with db:
        # Read again under the write lock: another process may have got here first.
        for statements in migrations[_version(db, name, len(migrations)) :]:
            for statement in statements:
                db.execute(statement)
        db.execute(f"PRAGMA user_version = {len(migrations)}")


def _version(db: sqlite3.Connection, name: str, newest: int) -> int:
    version, application, tables = db.execute(
        "SELECT user_version, application_id, (SELECT count(*) FROM sqlite_master)"
        " FROM pragma_user_version, pragma_application_id"
    ).fetchone()
    if tables and application != APPLICATION_ID:
        raise InputError(f"{name} is another program's database. Choose another folder.")
    if version > newest:
        raise InputError(f"{name} has schema version {version}, and this cardproof knows {newest}. Upgrade cardproof.")
    return int(version)
