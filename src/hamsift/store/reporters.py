"""Who a report is from, and how far the operator trusts them."""

from typing import NamedTuple

from hamsift.engines.base import Lesson
from hamsift.errors import SettingsError
from hamsift.ledger.base import Entry
from hamsift.report import OPERATOR, Reporter
from hamsift.settings import Settings

MAX_NAME = 256


class UserSettings(NamedTuple):
    domains: tuple[str, ...] = ()  # alice@DOMAIN is the user alice; "*" stands for any domain


class Reporters:
    def __init__(self, settings: Settings) -> None:
        self._domains = {str(d).lower() for d in settings.section("users", UserSettings).domains}
        self.channels = dict(settings.table("channels"))
        for name, trust in self.channels.items():
            if type(trust) not in (int, float) or not 0 <= trust <= 1:
                raise settings.error(f"channels.{name} must be a number from 0 to 1")

    def user(self, name: str | None) -> str:
        """One spelling for each user, and "" for none."""
        if name is None:
            return ""
        name = _checked(name, "user").lower()
        local, _, domain = name.rpartition("@")
        return local if local and (domain in self._domains or "*" in self._domains) else name

    def reporter(self, user: str | None, channel: str | None) -> Reporter:
        if user is None and channel is not None:
            return Reporter(channel=_checked(channel, "channel"))
        return Reporter(self.user(user))

    def trust(self, reporter: Reporter) -> float | None:
        """None where trust has to be earned."""
        return 1.0 if reporter == OPERATOR else self.channels.get(reporter.channel)

    def lesson(self, entry: Entry) -> Lesson:
        position, identity, is_spam, reporter, _ = entry
        return Lesson(position, identity, is_spam, reporter, self.trust(reporter))


def _checked(name: str, kind: str) -> str:
    # An empty name is refused, since it would pass for the operator.
    name = name.strip()
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise SettingsError(f"a {kind} name must be 1 to {MAX_NAME} printable characters")
    return name
