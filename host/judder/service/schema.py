"""The history's tables, and opening its file."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from judder.errors import JudderError

APPLICATION_ID = int.from_bytes(b"JDHI")
VERSION = 1

# Times are Unix seconds. records.py says what the columns mean, and trends.py does for `trends`.
TABLES = f"""
BEGIN;
PRAGMA application_id = {APPLICATION_ID};
PRAGMA user_version = {VERSION};
CREATE TABLE service (id INTEGER PRIMARY KEY, session TEXT, secret TEXT, alive REAL);
CREATE TABLE machines (
    id INTEGER PRIMARY KEY, name TEXT, source TEXT, first_seen REAL, seen REAL, label TEXT, board TEXT, model TEXT,
    level TEXT, state TEXT, hidden INTEGER, boots JSON, seqs JSON
);
CREATE TABLE entries (
    id INTEGER PRIMARY KEY, machine INTEGER, kind TEXT, at REAL, ended REAL, text TEXT, level TEXT, rise REAL,
    velocity REAL, about INTEGER, who TEXT, acknowledged INTEGER, changes INTEGER, evidence JSON, uptime REAL
);
CREATE INDEX entries_by_time ON entries (at);
CREATE INDEX entries_by_machine ON entries (machine, at);
CREATE INDEX entries_by_kind ON entries (kind, at);
CREATE INDEX entries_about ON entries (about) WHERE about IS NOT NULL;
CREATE INDEX entries_open ON entries (machine) WHERE ended IS NULL;
CREATE TABLE trends (
    span INTEGER, machine INTEGER, start INTEGER, windows INTEGER, running REAL, level INTEGER,
    score_sum REAL, score_peak REAL, rise_sum REAL, rise_peak REAL, velocity_sum REAL, velocity_peak REAL,
    PRIMARY KEY (span, machine, start)
) WITHOUT ROWID;
CREATE TABLE incidents (id INTEGER PRIMARY KEY, entry INTEGER, began REAL, lasted REAL, times INTEGER, told JSON);
CREATE TABLE messages (id INTEGER PRIMARY KEY, title TEXT, body TEXT, tone TEXT, delivered JSON);
COMMIT;
"""


def default_path() -> Path:
    data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local" / "share"
    return Path(os.environ.get("JUDDER_DB") or Path(data, "judder", "history.db"))


def open_for_writing(path: Path) -> sqlite3.Connection:
    """Makes the file if there is none. The caller sees to it that one thread at a time uses the connection."""
    with _explained(path):
        db = sqlite3.connect(path, timeout=1, check_same_thread=False)
        if not db.execute("SELECT 1 FROM sqlite_schema").fetchone():
            db.executescript(TABLES)
        _check(db, path)
        db.execute("PRAGMA journal_mode = WAL")  # readers then never hold up the writer
        db.execute("PRAGMA synchronous = FULL")  # an alert that the broker has been told to forget survives a power cut
        db.execute("PRAGMA journal_size_limit = 8000000")
    db.row_factory = sqlite3.Row
    return db


@contextmanager
def reading(path: Path) -> Iterator[sqlite3.Connection]:
    if not path.is_file():
        raise JudderError(f"{path}: there is no history here; `judder serve` keeps one, or give --db")
    # With no log beside it, nobody is writing. Unless it is told so, SQLite makes one, which the folder may not allow.
    file = path.resolve()
    access = "mode=ro" if Path(f"{file}-wal").exists() else "immutable=1"
    with _explained(path), closing(sqlite3.connect(f"{file.as_uri()}?{access}", uri=True)) as db:
        _check(db, path)
        db.row_factory = sqlite3.Row
        yield db


def _check(db: sqlite3.Connection, path: Path) -> None:
    if db.execute("PRAGMA application_id").fetchone()[0] != APPLICATION_ID:
        raise JudderError(f"{path}: is not a history of judder's; give --db another file")
    if (version := db.execute("PRAGMA user_version").fetchone()[0]) != VERSION:
        raise JudderError(f"{path}: is a history of version {version}, and this judder reads {VERSION}; upgrade judder")


@contextmanager
def _explained(path: Path) -> Iterator[None]:
    try:
        yield
    except sqlite3.DatabaseError as error:
        raise JudderError(f"{path}: cannot be used as the history ({error}); check --db") from error
