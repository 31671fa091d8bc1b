"""The `[graham]` table of the settings file."""

from typing import Any, NamedTuple

from hamsift.settings import Settings


class GrahamSettings(NamedTuple):
    method: str = "robinson"  # or "graham", the method as first published
    keep: str = "farthest"  # from 0.5, or "highest"
    words: int = 40  # how many to keep
    spam_threshold: float = 0.999
    ham_threshold: float = 0.4
    min_ham: int = 10  # in a message's script, before such a message is spam; 0 waives it
    hapax_threshold: int = 2  # a word in fewer documents than this is a hapax
    hapax_probability: float = 0.4
    strength: float = 0.3  # Robinson's s: the prior is worth so many documents
    prior: float = 0.5  # Robinson's x
    min_distance: float = 0.1  # a word closer to 0.5 is dropped
    stop_words: tuple[str, ...] = ()  # languages
    korean: str = "pairs"


_METHOD_DEFAULTS: dict[str, dict[str, Any]] = {
    "robinson": {},
    "graham": {"words": 15, "spam_threshold": 0.9, "min_ham": 5},
}
_ONLY_FOR = {
    "graham": ("hapax_threshold", "hapax_probability"),
    "robinson": ("strength", "prior", "min_distance"),
}
_RANGES = {
    "words": (1, 1000),
    "spam_threshold": (0.001, 1),
    "ham_threshold": (0, 1),
    "min_ham": (0, 10**9),
    "hapax_threshold": (0, 10**9),
    "hapax_probability": (0.01, 0.99),
    "strength": (0.001, 1000),
    "prior": (0.01, 0.99),
    "min_distance": (0, 0.49),
}


def graham_settings(settings: Settings) -> GrahamSettings:
    given, chosen = settings.table("graham"), settings.section("graham", GrahamSettings)
    for name, choices in (("method", _METHOD_DEFAULTS), ("keep", ("farthest", "highest"))):
        if (value := getattr(chosen, name)) not in choices:
            raise settings.error(f"graham.{name} must be {' or '.join(choices)}, not {value!r}")
    for method, names in _ONLY_FOR.items():
        for name in names:
            if name in given and method != chosen.method:
                raise settings.error(f'graham.{name} has no effect without method = "{method}"')
    for name, (least, most) in _RANGES.items():
        if not least <= getattr(chosen, name) <= most:
            raise settings.error(f"graham.{name} must be from {least:,} to {most:,}")
    defaults = _METHOD_DEFAULTS[chosen.method]
    chosen = chosen._replace(**{name: v for name, v in defaults.items() if name not in given})
    if "ham_threshold" in given and chosen.ham_threshold > chosen.spam_threshold:
        raise settings.error("graham.ham_threshold may not exceed graham.spam_threshold")
    return chosen
