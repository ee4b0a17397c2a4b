"""What a model's Jinja gets in place of relations and the adapter. None of it can connect."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NoReturn

from dbt_cascade.cascade.model_sql import THIS, Way

# The adapter's methods that only work on text. Any other may run a query.
_OFFLINE_METHODS = ("Relation", "dispatch", "quote", "quote_as_configured", "type")


class NeedsWarehouseError(Exception):
    def __init__(self, call: str) -> None:
        super().__init__(f"asks the warehouse while it renders, through {call}")


@dataclass(frozen=True, eq=False)
class Placeholder(Mapping[str, Any]):
    """A relation that prints as a table name, which encodes the parent and how it is read."""

    _position: int | None
    """None for `this`."""
    _way: Way
    _real: Callable[[], Any]
    """Returns dbt's real relation, for Jinja that uses its attributes."""

    def __str__(self) -> str:
        return THIS if self._position is None else self._way.table(self._position)

    def render(self) -> str:
        return THIS if self._position is None else Way.WHOLE.table(self._position)

    def __getattr__(self, name: str) -> Any:
        # Jinja's sandbox asks every object for such attributes.
        if name.startswith(("_", "jinja_")) or name in ("unsafe_callable", "alters_data"):
            raise AttributeError(name)
        return getattr(self._real(), name)

    def __getitem__(self, key: str) -> Any:
        return self._real()[key]

    def get(self, key: str, default: Any = None) -> Any:
        return self._real().get(key, default)

    def __iter__(self) -> Iterator[str]:
        return iter(self._real())

    def __len__(self) -> int:
        return len(self._real())

    def __bool__(self) -> bool:
        return True

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Placeholder) and self._position == other._position

    def __hash__(self) -> int:
        return hash(self._position)


@dataclass(frozen=True)
class NamedColumn:
    """A column whose name is known from a parent's SQL. Only the warehouse knows its type."""

    name: str
    column: str
    quoted: str

    def __getattr__(self, name: str) -> NoReturn:
        if name.startswith("_"):
            raise AttributeError(name)
        raise NeedsWarehouseError(f"a column's {name}")


@dataclass(frozen=True)
class OfflineAdapter:
    _wrapper: Any
    _columns_of: Callable[[object], tuple[str, ...] | None]

    def get_columns_in_relation(self, relation: object) -> list[NamedColumn]:
        names = self._columns_of(relation)
        if names is None:
            raise NeedsWarehouseError("adapter.get_columns_in_relation()")
        return [NamedColumn(name, name, self._wrapper.quote(name)) for name in names]

    def __getattr__(self, name: str) -> Any:
        if name in _OFFLINE_METHODS:
            return getattr(self._wrapper, name)
        if name.startswith("_"):
            raise AttributeError(name)
        raise NeedsWarehouseError(f"adapter.{name}()")
