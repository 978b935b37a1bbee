"""A table whose rows are one kind of record, field for column."""

import datetime
import json
import sqlite3
from collections.abc import Iterable, Mapping
from dataclasses import Field, dataclass, fields
from typing import Any, ClassVar, Generic, Protocol, TypeVar


class _Dataclass(Protocol):
    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]


RecordT = TypeVar("RecordT", bound=_Dataclass)


@dataclass(frozen=True)
class RecordTable(Generic[RecordT]):
    name: str
    record: type[RecordT]
    # The terms of the table's unique index.
    key: tuple[str, ...]

    @property
    def columns(self) -> list[str]:
        return [column.name for column in fields(self.record)]

    def read(self, db: sqlite3.Connection) -> list[RecordT]:
        """Every record, in the order of its first import."""
        rows = db.execute(f"SELECT {', '.join(self.columns)} FROM {self.name} ORDER BY rowid")
        return [self.restore(dict(row)) for row in rows]

    def count(self, db: sqlite3.Connection) -> int:
        return int(db.execute(f"SELECT count(*) FROM {self.name}").fetchone()[0])

    def write(self, db: sqlite3.Connection, records: Iterable[RecordT]) -> None:
        """Add the records, or update those whose key is stored."""
        columns = self.columns
        db.executemany(
            f"INSERT INTO {self.name} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))}) "
            f"ON CONFLICT DO UPDATE SET {', '.join(f'{name} = excluded.{name}' for name in columns)}",
            ([stored(getattr(record, name)) for name in columns] for record in records),
        )

    def delete(self, db: sqlite3.Connection, records: Iterable[RecordT]) -> None:
        """Take out the rows that have the records' keys."""
        columns, key = self.columns, ", ".join(self.key)
        given = ", ".join(f"? AS {name}" for name in columns)
        db.executemany(
            f"DELETE FROM {self.name} WHERE ({key}) = (SELECT {key} FROM (SELECT {given}))",
            ([stored(getattr(record, name)) for name in columns] for record in records),
        )

    def restore(self, values: Mapping[str, Any]) -> RecordT:
        """The record with these stored values. A field that is left out, or null, takes its default."""
        given = {}
        for column in fields(self.record):
            if (value := values.get(column.name)) is None:
                continue
            if column.type == datetime.date | None:
                value = datetime.date.fromisoformat(value)
            elif column.type == tuple[str, ...]:
                value = tuple(json.loads(value))
            given[column.name] = value
        return self.record(**given)


def stored(value: object) -> object:
    """A field's value as its column holds it."""
    if isinstance(value, datetime.date):
        return value.isoformat()
    return json.dumps(value, ensure_ascii=False) if isinstance(value, tuple) else value
