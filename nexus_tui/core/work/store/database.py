"""Holds the connection to `work.db`: opens it safely, migrates it, and turns SQLite's errors into ours."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Literal

from nexus_tui.core.base.disk import files
from nexus_tui.core.base.disk.writes import make_folder
from nexus_tui.core.base.errors import BadFile, Error, LockBusy, ReadOnly, WriteFailed
from nexus_tui.core.base.text import searchable
from nexus_tui.core.work.store import schema

Mode = Literal["read", "write", "rehearse"]
WAIT_SECONDS = 15.0
_QUICK_TRIES = 40


class Database:
    """Thread-safe. Until something is written there is no file, and an empty database in memory stands in."""

    def __init__(self, path: Path, *, readonly: bool = False) -> None:
        self.path, self._readonly = path, readonly
        self._turn = threading.RLock()
        self._connection: sqlite3.Connection | None = None
        self._inode: int | None = None
        self._in_memory = True
        self._openings = 0

    @contextmanager
    def transaction(self, mode: Mode) -> Iterator[sqlite3.Connection]:
        """A rehearsal does all that a write does, and is then rolled back."""
        if self._readonly and mode == "write":
            raise ReadOnly
        with self._turn, self._explained():
            connection = self._connect(to_write=mode == "write")
            if mode == "read":
                connection.execute("BEGIN")
            else:
                _begin_writing(connection)
            try:
                # A newer release may have migrated the file since it was opened.
                if connection.execute("PRAGMA user_version").fetchone()[0] != len(schema.MIGRATIONS):
                    self._version(connection)
                yield connection
                if mode == "write":
                    connection.commit()
            finally:
                connection.rollback()

    def stamp(self) -> tuple[int, int]:
        """Two numbers. The first changes when the file is opened anew, the second when another connection writes."""
        with self._turn, self._explained():
            changes = self._connect(to_write=False).execute("PRAGMA data_version").fetchone()[0]
            return self._openings, changes

    def close(self) -> None:
        with self._turn:
            if self._connection:
                self._connection.close()
            self._connection = None

    def _connect(self, *, to_write: bool) -> sqlite3.Connection:
        found = files.stamp(self.path)
        inode = found.inode if found else None
        if self._connection and inode == self._inode and not (self._in_memory and (found or to_write)):
            return self._connection
        self.close()
        current = found is not None and self._peek() == len(schema.MIGRATIONS)
        self._in_memory = not (current or to_write)
        connection = self._copy(found is not None) if self._in_memory else self._open()
        try:
            connection.execute("PRAGMA foreign_keys = ON")
            connection.create_function("holds", 2, _holds, deterministic=True)
            self._migrate(connection)
        except BaseException:
            connection.close()
            raise
        found = files.stamp(self.path)
        self._connection, self._inode = connection, found.inode if found else None
        self._openings += 1
        return connection

    def _peek(self) -> int:
        """The file's version, read in a way that cannot change it or leave anything beside it."""
        if not os.path.isfile(self.path):
            raise BadFile(self.path, "unreadable", "is not a regular file")
        with closing(self._reader()) as connection:
            return self._version(connection)

    def _reader(self) -> sqlite3.Connection:
        busy = any(os.path.exists(f"{self.path}-{ending}") for ending in ("wal", "journal"))
        return _connection(f"{self.path.as_uri()}?{'mode=ro' if busy else 'immutable=1'}")

    def _copy(self, exists: bool) -> sqlite3.Connection:
        """Looking never migrates the file: an older one is read through a migrated copy."""
        copy = _connection(":memory:")
        if exists:
            with closing(self._reader()) as source:
                source.backup(copy)
        return copy

    def _open(self) -> sqlite3.Connection:
        make_folder(self.path.parent, 0o700)
        new = not os.path.exists(self.path)
        connection = _connection(self.path.as_uri())
        if new:
            with suppress(OSError):
                self.path.chmod(0o600)
        deadline = time.monotonic() + WAIT_SECONDS
        while True:
            try:
                connection.execute("PRAGMA journal_mode = WAL")
                return connection
            except sqlite3.OperationalError as error:
                # This one statement does not wait for other processes that make the file at the same moment.
                if not _is_busy(error) or time.monotonic() > deadline:
                    connection.close()
                    raise
                time.sleep(0.01)

    def _migrate(self, connection: sqlite3.Connection) -> None:
        if self._version(connection) < len(schema.MIGRATIONS):
            connection.execute("BEGIN IMMEDIATE")
            for migration in schema.MIGRATIONS[self._version(connection) :]:
                for statement in migration:
                    connection.execute(statement)
            connection.execute(f"PRAGMA user_version = {len(schema.MIGRATIONS)}")
            connection.commit()

    def _version(self, connection: sqlite3.Connection) -> int:
        version, owner, used = connection.execute(
            "SELECT user_version, application_id, EXISTS (SELECT 1 FROM sqlite_master) "
            "FROM pragma_user_version, pragma_application_id"
        ).fetchone()
        if version > len(schema.MIGRATIONS):
            cause = (
                f"was written by a newer nexus-tui (format {version}) and is left as it is. Upgrade to use it"
            )
            raise BadFile(self.path, "foreign", cause)
        if (used or version) and owner != schema.APPLICATION_ID:
            raise BadFile(self.path, "foreign", "is another program's database and is left as it is")
        return int(version)

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.ProgrammingError, sqlite3.IntegrityError):
            raise
        except sqlite3.DatabaseError as error:
            raise self._explain(error) from error

    def _explain(self, error: sqlite3.DatabaseError) -> Error:
        name = getattr(error, "sqlite_errorname", "")
        if _is_busy(error):
            return LockBusy(f"{self.path} is locked by another program; nothing was written")
        if name.startswith(("SQLITE_FULL", "SQLITE_READONLY", "SQLITE_IOERR")):
            return WriteFailed(f"Cannot write {self.path}: {error}")
        self.close()
        if name.startswith(("SQLITE_CANTOPEN", "SQLITE_PERM")):
            return BadFile(self.path, "unreadable", f"cannot be opened: {error}")
        return BadFile(self.path, "damaged", f"is damaged: {error}")


def _connection(uri: str) -> sqlite3.Connection:
    return sqlite3.connect(uri, timeout=WAIT_SECONDS, isolation_level=None, check_same_thread=False, uri=True)


def _begin_writing(connection: sqlite3.Connection) -> None:
    """Left to itself, SQLite sleeps ever longer between its tries, and other writers keep getting in first."""
    connection.execute("PRAGMA busy_timeout = 1")
    try:
        for _ in range(_QUICK_TRIES):
            with suppress(sqlite3.OperationalError):
                connection.execute("BEGIN IMMEDIATE")
                return
    finally:
        connection.execute(f"PRAGMA busy_timeout = {WAIT_SECONDS * 1000:.0f}")
    connection.execute("BEGIN IMMEDIATE")


def _is_busy(error: sqlite3.DatabaseError) -> bool:
    return getattr(error, "sqlite_errorname", "").startswith(("SQLITE_BUSY", "SQLITE_LOCKED"))


def _holds(texts: str, query: str) -> bool:
    """For SQL: whether a JSON list of texts holds every word of a JSON string, in any script."""
    found = searchable(" ".join(str(text) for text in json.loads(texts) if text))
    return all(word in found for word in searchable(json.loads(query)).split())
