"""What stays the same from round to round, and what a round has to tell."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from hamsift.filter import Filter
from hamsift.imap.mailbox import Mail
from hamsift.imap.tracker import MailboxTracker
from hamsift.report import Report
from hamsift.verdict import Verdict


class Task(NamedTuple):
    spam_filter: Filter
    tracker: MailboxTracker
    user: str | None
    dry_run: bool
    on_spam: Callable[[Mail, Verdict], object]
    on_set_aside: Callable[[Report, str], object]  # with its folder


@dataclass
class Outcome:
    # Of "spam", "ham" and "sent" learned, and of "moved", "large", "unreadable" and "set aside".
    counts: Counter[str] = field(default_factory=Counter)
    not_ready: str = ""  # why new mail cannot be judged
    backlog: int = 0  # messages that have not been asked for yet
    has_more: bool = False  # some of those can be read today
    refusal: str = ""  # why some work is left undone
