"""The `[svm]` table of the settings file."""

from typing import NamedTuple

from hamsift.settings import Settings


class SvmSettings(NamedTuple):
    method: str = "cover"
    terms: int = 0  # how many to keep; 0 leaves it to the method
    min_count: int = 5  # a word seen fewer times in all is no term
    stop_words: tuple[str, ...] = ("zh", "ko")
    korean: str = "pairs"
    spam_score: float = 0.9  # near the margin at 1, since ham strays far into the gap
    ham_score: float = 0.0
    min_ham: int = 10  # in a message's script, before any such message is called spam


def svm_settings(settings: Settings) -> SvmSettings:
    chosen = settings.section("svm", SvmSettings)
    for name, least in (("terms", 0), ("min_count", 1), ("min_ham", 1)):
        if getattr(chosen, name) < least:
            raise settings.error(f"svm.{name} must be at least {least}")
    if not -100 <= chosen.ham_score <= chosen.spam_score <= 100:
        raise settings.error("svm.ham_score may not exceed svm.spam_score; both lie in -100 to 100")
    return chosen
