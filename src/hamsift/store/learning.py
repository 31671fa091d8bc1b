"""Bringing new reports to the ledger, and from there to the model in use."""

import contextlib
import functools
import time
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from hamsift.document import Document, Message
from hamsift.errors import MessageError, NotReady, SettingsError
from hamsift.ledger.base import Addition
from hamsift.ledger.packing import pack
from hamsift.reading import read
from hamsift.reading.identity import identify
from hamsift.report import SENT, Report, Reporter
from hamsift.store.model import Condition, Effort
from hamsift.store.namesakes import address_in, as_stored
from hamsift.store.setup import Setup
from hamsift.store.store import Store
from hamsift.system.batching import attempt, batches, on_successes
from hamsift.system.parallel import ordered_map
from hamsift.verdict import Label

type Outcome = Literal["learned", "replaced", "known"]
type Teaching = tuple[Message, Label] | Report
type _Prepared = tuple[Addition, str, Any]  # with its poster's address, and any example

_COMMIT_BYTES = 1 << 22  # of messages; each commit rewrites much of the ledger's index


def learn_each(
    store: Store, teachings: Iterable[Teaching], reporter: Reporter, workers: int
) -> Iterator[Outcome | MessageError]:
    """The model takes reports batch by batch, while workers read the next.

    Those that earn trust are stored first and fitted once, as each may reweigh the ones before.
    """
    setup = store.setup()
    model, is_following = setup.learning, True
    with store.failing(), setup.learning_lock:
        if not model.exists() and not store.ledger.head().position:
            model.sync(Effort.FULL)  # so that the examples at hand need not be made again

    def add(ready: list[_Prepared]) -> list[Outcome]:
        nonlocal is_following
        with store.failing(), setup.learning_lock:
            added = store.ledger.add(as_stored(store.ledger, [each[:2] for each in ready]))
            reporters = {addition.reporter for addition, _, _ in ready}
            if is_following := is_following and not any(map(setup.reporters.earns, reporters)):
                at_hand = {at: each[2] for (at, _), each in zip(added, ready, strict=True) if at}
                is_following = model.sync(Effort.NEWS, at_hand) is Condition.CURRENT
        return ["replaced" if old else "learned" if at else "known" for at, old in added]

    prepare = functools.partial(_prepared, setup, reporter)
    for _, results in ordered_map(prepare, batches(teachings, _COMMIT_BYTES), workers):
        yield from on_successes(add, results)
    if not is_following:
        latest = store.setup()
        with store.failing(), latest.learning_lock, contextlib.suppress(NotReady):
            if latest.learning.sync(Effort.NEWS) is not Condition.CURRENT:
                store.sync(latest, latest.learning, workers)


def report_of(teaching: Teaching, reporter: Reporter) -> Report:
    if isinstance(teaching, Report):
        if teaching.reporter.role == SENT:
            reporter = reporter._replace(role=SENT)
        if not reporter.scope:  # a role alone must not make a user's report the operator's
            reporter = teaching.reporter._replace(role=reporter.role or teaching.reporter.role)
        return teaching._replace(reporter=reporter)
    message, label = teaching
    if label not in ("spam", "ham"):
        raise MessageError(f'a label is "spam" or "ham", not {label!r}')
    document = read(message)
    return Report(identity_of(message), label, reporter, time.time(), document)


def identity_of(message: Message | Report) -> bytes:
    if isinstance(message, Report):
        return message.identity
    if isinstance(message, Document):
        raise TypeError("a Document has no identity: give the message itself, or a Report")
    return identify(message)


def _prepared(
    setup: Setup, reporter: Reporter, batch: list[Teaching]
) -> list[_Prepared | MessageError]:
    """Stage by stage, which is a fifth quicker than message by message: the code stays cached."""

    def checked(teaching: Teaching) -> Report:
        report = report_of(teaching, reporter)
        if not isinstance(teaching, Report):
            return report
        try:
            return report._replace(reporter=setup.reporters.checked(report.reporter))
        except SettingsError as error:
            raise MessageError(str(error)) from None

    def prepared(reports: list[Report]) -> list[_Prepared]:
        additions = [
            Addition(identity, label == "spam", whose, when, pack(document))
            for identity, label, whose, when, document in reports
        ]
        earns, prepare = functools.cache(setup.reporters.earns), setup.learning.feed.prepare
        examples = [
            None if earns(whose) else prepare(document, whose.role)
            for _, _, whose, _, document in reports
        ]
        return [*zip(additions, map(address_in, reports), examples, strict=True)]

    return on_successes(prepared, attempt(checked, batch))
