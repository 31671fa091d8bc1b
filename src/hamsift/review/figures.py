"""Reports over time, and how often the filter was wrong about messages that were then reported."""

from typing import NamedTuple

from hamsift.ledger.base import Ledger
from hamsift.report import OPERATOR
from hamsift.review.kept import Kept
from hamsift.review.questions import reports_by_identity
from hamsift.verdict import Label, VerdictLabel

DAY = 86_400


class Day(NamedTuple):
    start: float
    spam: int
    ham: int


def reports_by_day(ledger: Ledger, today: float, days: int) -> list[Day]:
    """`today` is the viewer's last midnight."""
    first = today - (days - 1) * DAY
    counts = [[0, 0] for _ in range(days)]
    for time, is_spam in ledger.times_since(first):
        counts[min(int((time - first) // DAY), days - 1)][is_spam] += 1
    return [Day(first + number * DAY, spam, ham) for number, (ham, spam) in enumerate(counts)]


def earlier_verdicts(ledger: Ledger, kept: Kept) -> dict[Label, dict[VerdictLabel, int]]:
    """For the messages now held to be ham, and spam: the verdicts before their first report.

    The truth is the operator's label, or else most reporters'. A tie is left out.
    """
    verdicts = kept.verdicts()
    counts: dict[Label, dict[VerdictLabel, int]] = {
        "ham": {"ham": 0, "unsure": 0, "spam": 0},
        "spam": {"ham": 0, "unsure": 0, "spam": 0},
    }
    for identity, reports in reports_by_identity(ledger, list(verdicts)).items():
        noted = verdicts[identity]
        if min(report.time for report in reports) < noted.time:
            continue  # the filter had been told already
        deciding = [report for report in reports if report.reporter == OPERATOR] or reports
        if lead := sum(1 if report.is_spam else -1 for report in deciding):
            counts["spam" if lead > 0 else "ham"][noted.label] += 1
    return counts
