"""Who a report is from, and how far the operator trusts them."""

import unicodedata

from hamsift.errors import SettingsError
from hamsift.ledger.base import Entry, Ledger, Selection
from hamsift.report import MODERATOR, OPERATOR, PRESUMED, Reporter
from hamsift.settings import Settings
from hamsift.trust.claims import EARNERS, Claim, Rank, Speaker
from hamsift.users import UserSettings, domains_in, local_name

MAX_NAME = 256
_MAIL_CHANNEL = "spamd"
_OPERATOR = Speaker("", Rank.OPERATOR, 1.0)


class Reporters:
    def __init__(self, settings: Settings) -> None:
        self._domains = set(domains_in(settings))
        sharing = settings.section("users", UserSettings).channels
        self._sharing_users = {_MAIL_CHANNEL, *(str(name).strip().lower() for name in sharing)}
        self.channels = dict(settings.table("channels"))
        for name, trust in self.channels.items():
            if type(trust) not in (int, float) or not 0 <= trust <= 1:
                raise settings.error(f"channels.{name} must be a number from 0 to 1")
        # All that decides what an engine is told of a stored report.
        self.version = (sorted(self._domains), sorted(self.channels.items()))

    def user(self, name: str | None) -> str:
        """One spelling for each user, and "" for none."""
        return "" if name is None else self._local(_checked(name, "user").lower())

    def _local(self, name: str) -> str:
        return local_name(name, self._domains)

    def current(self, stored: Reporter) -> Reporter:
        """A domain may have joined the settings after the report was stored."""
        return stored._replace(user=self._local(stored.user)) if "@" in stored.user else stored

    def checked(self, given: Reporter) -> Reporter:
        """The reporter of a report from elsewhere, such as an export."""
        user, channel, role = given
        return Reporter(
            self.user(user or None),
            channel and _checked(channel, "channel"),
            role and _checked(role, "role"),
        )

    def reporter(self, user: str | None, channel: str | None, role: str = "") -> Reporter:
        """Each site names its users as it likes, so one's "admin" is not another's."""
        channel = "" if channel is None else _checked(channel, "channel")
        if user is not None and channel in self._sharing_users:
            channel = ""
        return Reporter(self.user(user), channel, role and _checked(role, "role"))

    def selection(self, ledger: Ledger, user: str | None, channel: str | None) -> Selection:
        """A user's reports, under whichever name and role, else a channel's and all its users'.

        With no name, everyone's.
        """
        user, channel, _ = self.reporter(user, channel)
        if not user:
            return Selection(channel=channel or None)
        aliases = (name for name in ledger.addresses_of(user) if self._local(name) == user)
        return Selection((user, *aliases), channel)

    def is_among(self, stored: Reporter, user: str | None, channel: str | None) -> bool:
        """Whether `selection` takes this reporter's reports."""
        user, channel, _ = self.reporter(user, channel)
        if not user:
            return channel in ("", stored.channel)
        return self.current(stored)[:2] == (user, channel)

    def speaker(self, reporter: Reporter) -> Speaker:
        user, channel, role = reporter = self.current(reporter)
        if reporter == OPERATOR:
            return _OPERATOR
        name, given = "\0".join(reporter), None if user else self.channels.get(channel)
        if role == PRESUMED:
            return Speaker(name, Rank.PRESUMED, 1.0)
        if role == MODERATOR or given is not None:
            return Speaker(name, Rank.APPOINTED, 1.0 if given is None else given)
        return Speaker(name, Rank.USER if user else Rank.VISITOR, 0.0)

    def earns(self, reporter: Reporter) -> bool:
        """Whether their trust follows from their reports, and is not given."""
        return self.speaker(reporter).rank in EARNERS

    def claim(self, entry: Entry) -> Claim:
        position, identity, is_spam, reporter, time = entry
        return Claim(time, identity, self.speaker(reporter), position, is_spam)


def _checked(name: str, kind: str) -> str:
    if not isinstance(name, str):
        raise SettingsError(f"a {kind} name is a str, not {type(name).__name__}")
    # An empty name is refused, since it would pass for the operator.
    name = unicodedata.normalize("NFC", str.strip(name))
    if not 0 < len(name) <= MAX_NAME or not name.isprintable():
        raise SettingsError(f"a {kind} name must be 1 to {MAX_NAME} printable characters")
    return name
