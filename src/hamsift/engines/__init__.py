"""The learners. Each is imported only when it is chosen."""

from importlib import import_module
from typing import Any

from hamsift.engines.base import Engine
from hamsift.errors import SettingsError
from hamsift.settings import Settings

DEFAULT_ENGINE = "online"
ENGINES = {
    "online": ("hamsift.engines.online.engine", "OnlineEngine"),
    "graham": ("hamsift.engines.graham.engine", "GrahamEngine"),
    "svm": ("hamsift.engines.svm.engine", "SvmEngine"),
    "rules": ("hamsift.engines.rules", "RulesEngine"),
}


def make_engine(name: str, settings: Settings) -> Engine[Any]:
    if name not in ENGINES:
        raise SettingsError(f"unknown engine {name!r}; choose from {', '.join(ENGINES)}")
    module, class_name = ENGINES[name]
    engine: Engine[Any] = getattr(import_module(module), class_name)(settings)
    return engine
