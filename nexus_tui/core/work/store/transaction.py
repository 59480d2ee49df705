"""One command's view of the database: typed rows, and who is asking, where and when."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, NamedTuple, TypeVar, cast

from pydantic import ValidationError

from nexus_tui.core.base.config.settings import Config
from nexus_tui.core.base.disk.jsonfile import Raw
from nexus_tui.core.base.errors import BadFile, InvalidInput, NotFound
from nexus_tui.core.base.home import Home
from nexus_tui.core.base.validation import explain
from nexus_tui.core.work.store.errors import Taken
from nexus_tui.core.work.store.models import Actor, OfTask, Task
from nexus_tui.core.work.store.records import Listing, Paging, Record, Stored, Versioned

S = TypeVar("S", bound=Stored)
V = TypeVar("V", bound=Versioned)

_LONGEST_PAGE = 1000
_SMALL_ROW_CHARS = 8192


class RowChange(NamedTuple):
    table: str
    id: str
    before: str | None
    after: str | None


class Where(NamedTuple):
    sql: str
    values: tuple[Any, ...] = ()


def all_of(*given: Where | None) -> Where:
    parts = list(filter(None, given))
    return Where(
        " AND ".join(f"({part.sql})" for part in parts) or "1", sum((part.values for part in parts), ())
    )


def matching(search: str, *fields: str) -> Where | None:
    """Rows in which two or more JSON paths together hold every word of `search`."""
    paths = ", ".join(f"'$.{each}'" for each in fields)
    return Where(f"holds(json_extract(body, {paths}), ?)", (json.dumps(search),)) if search.strip() else None


@dataclass
class Transaction:
    connection: sqlite3.Connection
    home: Home
    workspace: str
    config: Config
    actor: Actor
    now: int
    rehearsal: bool = False
    """It will be rolled back, so nothing outside the database may be changed."""
    changes: list[RowChange] = field(default_factory=list)

    def find(self, kind: type[S], record_id: str) -> S | None:
        return self.last(kind, id=record_id)

    def get(self, kind: type[S], record_id: str) -> S:
        found = self.find(kind, record_id.removeprefix(f"{kind.noun}:"))
        if found is None:
            raise NotFound(f"There is no {kind.noun} {record_id[:100]}")
        return found

    def expect(self, kind: type[V], record_id: str, version: int | None) -> V:
        """The record, provided that it is still at the version that the caller saw."""
        found = self.get(kind, record_id)
        if version not in (None, found.version):
            raise Taken(
                found,
                f"{kind.noun.capitalize()} {found.id} has changed: it is at version {found.version}, not {version}",
            )
        return found

    def all(self, kind: type[S], where: Where | None = None, **equal: Any) -> list[S]:
        """Oldest first. A column given as None is not compared."""
        return self._select(kind, _condition(where, equal), "seq")

    def latest(self, kind: type[S], most: int, where: Where | None = None, **equal: Any) -> list[S]:
        return self._select(kind, _condition(where, equal), f"seq DESC LIMIT {most}")

    def last(self, kind: type[S], **equal: Any) -> S | None:
        return next(iter(self.latest(kind, 1, **equal)), None)

    def page(self, kind: type[S], paging: Paging, where: Where | None = None, /, **equal: Any) -> Listing[S]:
        """Newest first."""
        order = f"seq DESC LIMIT {min(paging.limit, _LONGEST_PAGE)} OFFSET {paging.offset}"
        return Listing(self._select(kind, _condition(where, equal), order), self.count(kind, where, **equal))

    def count(self, kind: type[Stored], where: Where | None = None, /, **equal: Any) -> int:
        sql, values = _condition(where, equal)
        return int(self.rows(f"SELECT count(*) FROM {kind.table} WHERE {sql}", *values)[0][0])

    def ids(self, kind: type[Stored], where: Where | None = None, most: int = -1, **equal: Any) -> list[str]:
        """Newest first."""
        sql, values = _condition(where, equal)
        found = self.rows(f"SELECT id FROM {kind.table} WHERE {sql} ORDER BY seq DESC LIMIT {most}", *values)
        return [record_id for (record_id,) in found]

    def rows(self, sql: str, *values: Any) -> list[Any]:
        return self.connection.execute(sql, values).fetchall()

    def next_id(self, kind: type[Stored]) -> str:
        """An id that is never given out again."""
        self.rows(
            "INSERT INTO counters VALUES (?, 1) ON CONFLICT (name) DO UPDATE SET last = last + 1", kind.table
        )
        return f"{kind.prefix}{self.rows('SELECT last FROM counters WHERE name = ?', kind.table)[0][0]}"

    def add(self, kind: type[S], /, **fields: Any) -> S:
        fields["id"] = fields.get("id") or self.next_id(kind)
        times: dict[str, Any] = {
            "created_at": self.now,
            **({"updated_at": self.now} if issubclass(kind, Versioned) else {}),
        }
        return self.put(kind(**fields, **times))

    def revise(self, record: V, **changes: Any) -> V:
        """Stores the record's next version."""
        return self.put(record.but(**changes, version=record.version + 1, updated_at=self.now))

    def patch(self, record: V, fields: type[Record], changes: Raw) -> V:
        return self.revise(record, **record.patched(fields, changes))

    @contextmanager
    def savepoint(self) -> Iterator[None]:
        """If the block fails, only its own writes are taken back."""
        self.rows("SAVEPOINT part")
        try:
            yield
        except BaseException:
            if self.connection.in_transaction:
                self.rows("ROLLBACK TO part")
            raise
        self.rows("RELEASE part")

    def put(self, record: S) -> S:
        """Stores the record, unless it could not be read back."""
        body = json.dumps(record.model_dump(exclude_none=True, warnings=False), separators=(",", ":"))
        try:
            _parse(type(record), body)
        except ValidationError as error:
            raise InvalidInput(
                f"The {record.noun} {record.id} was not stored: {explain(error, [])}"
            ) from error
        self.write(record.table, record.id, body)
        if isinstance(record, OfTask):
            self._touch(record.task_id)
        return record

    def remove(self, record: Stored) -> None:
        self.write(record.table, record.id, None)
        if isinstance(record, OfTask):
            self._touch(record.task_id)

    def body(self, table: str, record_id: str) -> str | None:
        return next(
            (body for (body,) in self.rows(f"SELECT body FROM {table} WHERE id = ?", record_id)), None
        )

    def write(self, table: str, record_id: str, body: str | None) -> None:
        before = self.body(table, record_id)
        if body is None:
            self.rows(f"DELETE FROM {table} WHERE id = ?", record_id)
        elif before is None:
            self.rows(f"INSERT INTO {table} (id, body) VALUES (?, ?)", record_id, body)
        else:
            self.rows(f"UPDATE {table} SET body = ? WHERE id = ?", body, record_id)
        self.changes.append(RowChange(table, record_id, before, body))
        if table == Task.table:
            self._touch(record_id)

    def _touch(self, task_id: str) -> None:
        self.rows("INSERT OR REPLACE INTO touches (task_id) VALUES (?)", task_id)

    def _select(self, kind: type[S], where: Where, order: str) -> list[S]:
        found = self.rows(
            f"SELECT id, body FROM {kind.table} WHERE {where.sql} ORDER BY {order}", *where.values
        )
        return [self._decode(kind, record_id, body) for record_id, body in found]

    def _decode(self, kind: type[S], record_id: str, body: str) -> S:
        try:
            return _parse(kind, body)
        except ValueError as error:
            raise BadFile(
                self.home.database, "damaged", f"holds a damaged {kind.noun}, {record_id}"
            ) from error


def _parse(kind: type[S], body: str) -> S:
    """The same few rows are read again and again. Records are immutable, so the readers can share them."""
    parse = _parse_once if len(body) < _SMALL_ROW_CHARS else _parse_once.__wrapped__
    return cast(S, parse(kind, body))


@lru_cache(maxsize=256)
def _parse_once(kind: type[Stored], body: str) -> Stored:
    return kind.model_validate(json.loads(body))


def _condition(where: Where | None, equal: dict[str, Any]) -> Where:
    # As bytes, because a lone surrogate, as in a path that is not UTF-8, cannot be bound as text.
    parts = [
        Where(f"{column} = CAST(? AS TEXT) || ''", (value.encode(errors="surrogatepass"),))
        if isinstance(value, str)
        else Where(f"{column} = ?", (value,))
        for column, value in equal.items()
        if value is not None
    ]
    return all_of(*parts, where)
