"""Typed access to parsed JSON. A field of the wrong type raises ValueError with its name."""

import math
import sys
from collections.abc import Collection
from typing import Any, TypeVar

T = TypeVar("T")
TYPE_NAMES: dict[type, str] = {str: "text", bool: "true or false", list: "a list", dict: "an object"}


def checked(value: object, kind: type[T], name: str) -> T:
    if not isinstance(value, kind):
        raise ValueError(f"'{name}' should be {TYPE_NAMES[kind]}")
    return value


def as_number(value: object, name: str) -> float:
    """NaN stands for whatever was not measured: null, and anything that is not finite."""
    if value is None:
        return math.nan
    if not isinstance(value, (int, float)):
        raise ValueError(f"'{name}' should be a number or null")
    return float(value) if abs(value) <= sys.float_info.max else math.nan


class Fields:
    """One JSON object. A field that is absent or null reads as empty."""

    def __init__(self, value: object, name: str) -> None:
        self.raw: dict[str, Any] = checked(value, dict, name)

    def _get(self, name: str, kind: type[T], default: T) -> T:
        value = self.raw.get(name)
        return default if value is None else checked(value, kind, name)

    def _list(self, name: str) -> list[Any]:
        return self._get(name, list, [])

    def text(self, name: str) -> str:
        return self._get(name, str, "")

    def flag(self, name: str, default: bool = False) -> bool:
        return self._get(name, bool, default)

    def choice(self, name: str, choices: Collection[str]) -> str:
        if self.text(name) not in choices:
            raise ValueError(f"'{name}' should be one of {', '.join(choices)}, not {self.text(name)[:40]!r}")
        return self.text(name)

    def number(self, name: str) -> float:
        return as_number(self.raw.get(name), name)

    def numbers(self, name: str) -> list[float]:
        return [as_number(item, name) for item in self._list(name)]

    def interval(self, name: str) -> tuple[float, float]:
        ends = self.numbers(name) or [math.nan, math.nan]
        if len(ends) != 2:
            raise ValueError(f"'{name}' should hold two numbers")
        return ends[0], ends[1]

    def texts(self, name: str) -> list[str]:
        return [checked(item, str, name) for item in self._list(name)]

    def text_rows(self, name: str) -> list[list[str]]:
        return [Fields({name: row}, name).texts(name) for row in self._list(name)]

    def number_rows(self, name: str) -> list[list[float]]:
        return [Fields({name: row}, name).numbers(name) for row in self._list(name)]

    def child(self, name: str) -> "Fields":
        return Fields(self._get(name, dict, {}), name)

    def children(self, name: str) -> list["Fields"]:
        return [Fields(item, name) for item in self._list(name)]
