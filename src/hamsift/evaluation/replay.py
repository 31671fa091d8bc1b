"""Start empty, judge each message, and only then learn its label."""

import contextlib
import tempfile
from collections import deque
from collections.abc import Iterable, Iterator
from typing import Literal, NamedTuple

from hamsift.errors import NotReady
from hamsift.filter import Filter
from hamsift.report import Report
from hamsift.settings import Settings
from hamsift.verdict import Label, Verdict, VerdictLabel

Feedback = Literal["all", "mistakes"]

_NO_OPINION = Verdict("unsure", 0.5, 0.0)


class Judged(NamedTuple):
    source: str
    truth: Label
    label: VerdictLabel
    probability: float
    score: float


@contextlib.contextmanager
def throw_away_filter(
    engine: str | None = None, settings: Settings | None = None
) -> Iterator[Filter]:
    with (
        tempfile.TemporaryDirectory(prefix="hamsift-") as folder,
        Filter(folder, engine, settings=settings or Settings(), durable=False) as spam_filter,
    ):
        yield spam_filter


def replay(
    spam_filter: Filter,
    stream: Iterable[tuple[str, Report]],
    feedback: Feedback = "all",
    delay: int = 0,
) -> Iterator[Judged]:
    """Feedback "mistakes" learns only mistakes and unsures. Labels come `delay` messages late."""
    pending: deque[Report | None] = deque()
    for source, report in stream:
        try:
            verdict = spam_filter.classify(report.document)
        except NotReady:
            verdict = _NO_OPINION
        yield Judged(source, report.label, verdict.label, verdict.probability, verdict.score)
        pending.append(report if feedback == "all" or verdict.label != report.label else None)
        if len(pending) > delay and (due := pending.popleft()):
            spam_filter.learn_many([due])
