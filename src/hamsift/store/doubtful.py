"""Finds the labels that are probably slips, such as real mail in a Junk folder."""

from collections.abc import Callable

from hamsift.engines import DEFAULT_ENGINE
from hamsift.ledger.base import Entry, Selection
from hamsift.ledger.packing import unpack
from hamsift.report import SENT, Report
from hamsift.store.forgetting import Eraser
from hamsift.store.model import Effort
from hamsift.store.store import Store

# Slips are few. Beyond these shares of a class, it is just too rare for the rest to vouch for it.
_MOST_SPAM, _MOST_HAM = 1 / 4, 1 / 10


def doubtful_reports(store: Store, user: str | None) -> list[Report]:
    """The default engine tells, whichever is in use: only it has held-out scores."""
    setup = store.agreed_setup()
    model, reporters = setup.model(DEFAULT_ENGINE), setup.reporters
    model.sync(Effort.FULL)
    entries = _plainest(store, model.doubtful())
    entries = [entry for entry in entries if reporters.is_among(entry.reporter, user, None)]
    return [
        Report(identity, "spam" if is_spam else "ham", reporter, time, unpack(packed))
        for (_, identity, is_spam, reporter, time), packed in store.ledger.with_documents(entries)
    ]


def set_aside(store: Store, is_presumed: Callable[[Report], bool], workers: int) -> list[Report]:
    doubted = [report for report in doubtful_reports(store, None) if is_presumed(report)]
    selections = [
        Selection((user,), channel, role, identity=identity)
        for identity, _, (user, channel, role), _, _ in doubted
    ]
    if doubted:
        Eraser(store).quickly(selections, workers)
    return doubted


def _plainest(store: Store, positions: list[int]) -> list[Entry]:
    rank = {position: at for at, position in enumerate(positions)}
    entries = sorted(store.ledger.at(positions), key=lambda entry: rank[entry.position])
    tallies = [t for t in store.ledger.tally(Selection()) if t.reporter.role != SENT]
    spam = [e for e in entries if e.is_spam][: int(_MOST_SPAM * sum(t.spam for t in tallies))]
    ham = [e for e in entries if not e.is_spam][: int(_MOST_HAM * sum(t.ham for t in tallies))]
    return sorted(spam + ham)
