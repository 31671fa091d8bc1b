"""The TOML settings file. Each part of hamsift declares its own table as a NamedTuple."""

import os
from collections.abc import Mapping
from typing import Any, TypeVar

from hamsift.errors import SettingsError

FILE_NAME = "settings.toml"
_KEYS = ("engine", "online", "graham", "svm", "rules", "users", "channels", "serve", "imap")

Section = TypeVar("Section", bound=tuple[Any, ...])


class Settings:
    def __init__(self, values: Mapping[str, Any] | None = None, origin: str = "settings") -> None:
        self.values = dict(values or {})
        self.origin = origin
        for key in self.values:
            if key not in _KEYS:
                raise self.error(f"unknown setting {key!r}; known: {', '.join(_KEYS)}")

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> "Settings":
        import tomllib

        try:
            with open(path, encoding="utf-8-sig") as file:
                values = tomllib.loads(file.read())
        except (OSError, ValueError) as error:
            raise SettingsError(f"cannot read the settings in {path}: {error}") from error
        return cls(values, os.fspath(path))

    def error(self, problem: str) -> SettingsError:
        return SettingsError(f"{self.origin}: {problem}")

    def table(self, name: str) -> Mapping[str, Any]:
        table = self.values.get(name, {})
        if not isinstance(table, Mapping):
            raise self.error(f"{name} must be a table, written [{name}]")
        return table

    def section(self, name: str, shape: type[Section]) -> Section:
        """The table `name` as the NamedTuple `shape`, whose defaults give each value's type."""
        defaults: dict[str, Any] = shape._field_defaults  # type: ignore[attr-defined]
        values = {}
        for key, value in self.table(name).items():
            if key not in defaults:
                raise self.error(f"unknown setting {name}.{key}; known: {', '.join(defaults)}")
            wanted = type(defaults[key])
            if (type(value), wanted) in ((int, float), (list, tuple)):
                value = wanted(value)
            if type(value) is not wanted or value != value:
                kind = "list" if wanted is tuple else wanted.__name__
                raise self.error(f"{name}.{key} must be of type {kind}, not {value!r}")
            values[key] = value
        return shape(**values)
