"""The store of finished runs: one SQLite file that holds only JSON.

Each run is its own transaction, so a kill or a full disk loses no earlier one. The connection holds an
exclusive lock, which keeps a second command out and lets the write-ahead log work on a network drive.
"""

import contextlib
import json
import sqlite3
import threading
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from causal.base.errors import InputError
from causal.base.files import write_file

VERSION = 1
Record = dict[str, Any]


class Store:
    """A run has an outcome (status, costs, failure), an estimate, and the measures made of that."""

    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection
        self._lock = threading.Lock()  # joblib draws its jobs on other threads

    def get(self, key: str) -> tuple[Record | None, Record]:
        """The outcome and the measures."""
        row = self._execute("SELECT outcome, measures FROM runs WHERE key = ?", key)
        return (json.loads(row[0]), json.loads(row[1])) if row else (None, {})

    def estimate(self, key: str) -> Record | None:
        row = self._execute("SELECT estimate FROM runs WHERE key = ?", key)
        return row and json.loads(row[0])

    def put(self, key: str, outcome: Record, estimate: Record | None, measures: Record) -> None:
        self._execute(
            "REPLACE INTO runs VALUES (?, ?, ?, ?)", key, *map(json.dumps, (outcome, measures, estimate))
        )

    def add_measures(self, key: str, measures: Record) -> None:
        self._execute(
            "UPDATE runs SET measures = ? WHERE key = ?", json.dumps(self.get(key)[1] | measures), key
        )

    def _execute(self, statement: str, *values: str) -> Any:
        with self._lock:
            return self._connection.execute(statement, values).fetchone()


@contextlib.contextmanager
def open_store(folder: Path, *, create: bool = True) -> Iterator[Store]:
    """Without `create`, a store that doesn't exist yet is an empty one in memory."""
    path = folder / ".store" / "runs.sqlite"
    if create and not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        write_file(path.with_name(".gitignore"), "*\n")
    place = path if create or path.exists() else ":memory:"
    try:
        connection = sqlite3.connect(place, timeout=1, isolation_level=None, check_same_thread=False)
        with contextlib.closing(connection):
            for setting in ("locking_mode = EXCLUSIVE", "journal_mode = WAL", "synchronous = NORMAL"):
                connection.execute(f"PRAGMA {setting}")
            connection.execute("BEGIN EXCLUSIVE")
            (version,) = connection.execute("PRAGMA user_version").fetchone()
            if version == 0:
                connection.execute("CREATE TABLE runs (key TEXT PRIMARY KEY, outcome, measures, estimate)")
                connection.execute(f"PRAGMA user_version = {VERSION}")
            elif version != VERSION:
                raise InputError(f"{path} has format {version}, and this release reads {VERSION}. Use --out.")
            connection.execute("COMMIT")
            yield Store(connection)
    except sqlite3.DatabaseError as error:
        if error.sqlite_errorcode == sqlite3.SQLITE_BUSY:
            raise InputError(
                f"Another command is using {folder}. Wait for it, or choose another --out."
            ) from None
        if isinstance(error, sqlite3.OperationalError):
            raise InputError(
                f"Can't write {path}: {error}. Finished runs are kept; make room and rerun."
            ) from None
        raise InputError(f"{path} is damaged: {error}. Move it away to start afresh.") from None
