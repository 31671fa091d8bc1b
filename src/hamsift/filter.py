"""The one way into hamsift, for programs, the command line and the servers."""

import contextlib
import functools
import os
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, Self, cast

from hamsift.document import Comment, Document, Message
from hamsift.engines.precedence import judge_each
from hamsift.envelope import Envelope
from hamsift.errors import MessageError, NotReady, SettingsError
from hamsift.ledger.base import Selection, Tally
from hamsift.reading import read
from hamsift.report import OPERATOR, SENT, Report, Reporter
from hamsift.settings import Settings
from hamsift.store.feed import Progress
from hamsift.store.location import location_of
from hamsift.store.setup import Setup
from hamsift.store.store import Store
from hamsift.system.batching import attempt, batches, has_failures, on_successes
from hamsift.system.parallel import ordered_map
from hamsift.verdict import Label, Verdict
lazy from hamsift.history.book import History
lazy from hamsift.reading.delivery import as_delivered
lazy from hamsift.reading.sent import read_sent
lazy from hamsift.store.doubtful import doubtful_reports, set_aside
lazy from hamsift.store.exporting import reports_in
lazy from hamsift.store.forgetting import Eraser
lazy from hamsift.store.learning import Outcome, Teaching, identity_of, learn_each
lazy from hamsift.store.namesakes import address_in, stored_identities
lazy from hamsift.store.reported import Reported
lazy from hamsift.store.status import status_of


class Filter:
    """A store of reports and an engine that judges by them. Threads may share one.

    It notices a fork, an edit of the settings file, and a backup in the store's place.
    With `wait=False` a verdict never waits for a long rebuild: that runs in another process,
    while the last good model answers or, if there is none, NotReady is raised.
    `durable=False` is for throw-away stores. `workers` above 1 forks, so use it only in
    programs without threads.
    """

    def __init__(
        self,
        store: str | os.PathLike[str] | None = None,
        engine: str | None = None,
        *,
        settings: Settings | Mapping[str, Any] | None = None,
        create: bool = True,
        wait: bool = True,
        durable: bool = True,
    ) -> None:
        if not isinstance(settings, Settings | None):
            settings = Settings(settings)
        self.backend = Store(
            location_of(store), engine, settings, create=create, wait=wait, durable=durable
        )
        ledger = self.backend.ledger
        self.store, self.folder, self.is_new = ledger.name, ledger.folder, ledger.is_new

    @property
    def settings(self) -> Settings:
        return self.backend.setup().settings

    @property
    def engine(self) -> str:
        return self.backend.setup().engine

    @property
    def history(self) -> History:
        """The verdicts that `serve` and `imap` gave."""
        return History(self.backend.ledger)

    @property
    def reported(self) -> Reported:
        """The reports, as the moderator's page looks through them."""
        return Reported(self.backend)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self.backend.close()

    # Judging

    def classify(
        self,
        message: Message,
        user: str | None = None,
        *,
        channel: str | None = None,
        envelope: Envelope | None = None,
    ) -> Verdict:
        """The verdict for a user, a channel or that channel's user, else the shared one.

        A mail that is still in transit needs its `envelope`.
        """
        return self._judge_one(_read(message, envelope), user, channel, explain=False)

    def explain(
        self,
        message: Message,
        user: str | None = None,
        *,
        channel: str | None = None,
        envelope: Envelope | None = None,
    ) -> Verdict:
        """The verdict, with the pieces of the message that led to it in `evidence`."""
        return self._judge_one(_read(message, envelope), user, channel, explain=True)

    def classify_many(
        self,
        messages: Iterable[Message],
        user: str | None = None,
        *,
        channel: str | None = None,
        workers: int = 1,
    ) -> list[Verdict]:
        """Raises MessageError if one cannot be read."""
        verdicts = list(self.classify_each(messages, user, channel=channel, workers=workers))
        if has_failures(verdicts):
            raise next(verdict for verdict in verdicts if isinstance(verdict, MessageError))
        return cast(list[Verdict], verdicts)

    def classify_each(
        self,
        messages: Iterable[Message],
        user: str | None = None,
        *,
        channel: str | None = None,
        explain: bool = False,
        workers: int = 1,
    ) -> Iterator[Verdict | MessageError]:
        """Streams a verdict, or the reason why there is none, for each message."""
        scope, parent = self.backend.setup().reporters.reporter(user, channel).scope, os.getpid()

        def verdicts(documents: list[Document]) -> list[Verdict]:
            work = functools.partial(_verdicts, documents, scope, explain)
            if os.getpid() != parent:
                return self.backend.judge_in_worker(work)
            return self.backend.judge(work, workers)

        def judge(batch: list[Message]) -> list[Verdict | MessageError]:
            return on_successes(verdicts, attempt(read, batch))

        judged = ordered_map(judge, batches(_many(messages)), workers)
        return chain.from_iterable(results for _, results in judged)

    def _judge_one(
        self, document: Document, user: str | None, channel: str | None, *, explain: bool
    ) -> Verdict:
        def verdict(setup: Setup) -> Verdict:
            scope = setup.reporters.reporter(user, channel).scope
            return _verdicts([document], scope, explain, setup)[0]

        return self.backend.judge(verdict)

    # Learning

    def learn(
        self,
        message: Message,
        label: Label,
        user: str | None = None,
        *,
        channel: str | None = None,
        role: str = "",
    ) -> Outcome:
        """Store a report durably. With neither user nor channel it is the operator's."""
        return next(
            self.learn_many([(message, label)], user, channel=channel, role=role).elements()
        )

    def learn_many(
        self,
        pairs: Iterable[Teaching],
        user: str | None = None,
        *,
        channel: str | None = None,
        role: str = "",
        workers: int = 1,
    ) -> Counter[Outcome]:
        """Learn all that can be read, then raise the first MessageError if there was one."""
        outcomes: Counter[Outcome] = Counter()
        failure = None
        for result in self.learn_each(pairs, user, channel=channel, role=role, workers=workers):
            if isinstance(result, MessageError):
                failure = failure or result
            else:
                outcomes[result] += 1
        if failure:
            raise failure
        return outcomes

    def learn_each(
        self,
        pairs: Iterable[Teaching],
        user: str | None = None,
        *,
        channel: str | None = None,
        role: str = "",
        workers: int = 1,
    ) -> Iterator[Outcome | MessageError]:
        """Streams each outcome once it is durable. A Report keeps its time and reporter,
        unless another reporter is named.
        """
        reporter = self.backend.setup().reporters.reporter(user, channel, role)
        return learn_each(self.backend, pairs, reporter, workers)

    def learn_sent(
        self, mails: Iterable[bytes], user: str | None = None, *, envelope: Envelope | None = None
    ) -> Counter[Outcome]:
        """Learn a user's correspondents from mail that they sent. Its headers are enough.

        Only the recipients and the Message-ID are stored. Automatic replies, and mails that name
        no recipient, are passed over.
        """

        def reports() -> Iterator[Report]:
            for mail in _many(mails):
                with contextlib.suppress(MessageError):
                    if sent := read_sent(mail, envelope):
                        yield Report(sent[0], "ham", Reporter(role=SENT), time.time(), sent[1])

        return self.learn_many(reports(), user, role=SENT)

    # Taking reports back

    def forget(
        self, message: Message, user: str | None = None, *, channel: str | None = None
    ) -> int:
        """Erase the reports of a message: everyone's, or one user's or channel's. Counts them."""
        return self.forget_many([message], user, channel=channel)

    def forget_many(
        self,
        messages: Iterable[Message | Report],
        user: str | None = None,
        *,
        channel: str | None = None,
        dry_run: bool = False,
    ) -> int:
        named = [(identity_of(message), address_in(message)) for message in _many(messages)]
        identities = {*dict(named), *stored_identities(self.backend.ledger, named)}
        whose = self._selection(user, channel)
        selections = [whose._replace(identity=identity) for identity in identities]
        if dry_run:
            tallies = chain.from_iterable(map(self.backend.ledger.tally, selections))
            return sum(tally.spam + tally.ham for tally in tallies)
        return self._eraser().correcting(selections, identities)

    def withdraw(self, identities: Iterable[bytes]) -> int:
        """Take back the operator's labels of messages, leaving others' reports. Counts them."""
        return self.reported.withdraw(identities, OPERATOR)

    def forget_reports(
        self,
        user: str | None = None,
        *,
        channel: str | None = None,
        role: str | None = None,
        since: float | None = None,
        dry_run: bool = False,
        workers: int = 1,
    ) -> list[Tally]:
        """Undo the reports that meet every given condition, exactly. Says whose they were."""
        if user is None and channel is None and not role and since is None:
            raise SettingsError("name a user, a channel or a time from which to forget")
        selection = self._selection(user, channel)._replace(role=role, since=since)
        return self._eraser().exactly(selection, dry_run, workers, keep_classes=False)

    def prune(self, before: float, *, dry_run: bool = False, workers: int = 1) -> list[Tally]:
        """Unlearn the reports older than a time, unless that would empty a class."""
        return self._eraser().exactly(Selection(before=before), dry_run, workers, keep_classes=True)

    def _eraser(self) -> Eraser:
        return Eraser(self.backend)

    def _selection(self, user: str | None, channel: str | None) -> Selection:
        return self.backend.agreed_setup().reporters.selection(self.backend.ledger, user, channel)

    # The store

    def rebuild(self, *, workers: int = 1, progress: Progress | None = None) -> None:
        """Refit the model. The result depends on the surviving reports alone."""
        with self.backend.failing():
            self.backend.setup().model().rebuild(workers, progress)

    def mend(self, *, workers: int = 1) -> bool:
        """Read the whole model, and rebuild it if it is damaged. Says whether it was."""
        setup = self.backend.setup()
        with self.backend.failing():
            if is_damaged := not (model := setup.model()).verify():
                self.backend.sync(setup, model, workers)
        return is_damaged

    def reports(self, user: str | None = None, *, channel: str | None = None) -> Iterator[Report]:
        """Every report, or one user's or channel's, in the order in which they were made.

        If any are damaged, DamagedReport is raised after all the others.
        """
        return reports_in(self.backend.ledger, self.backend.agreed_setup().reporters, user, channel)

    def doubtful(self, user: str | None = None) -> list[Report]:
        """The reports, everyone's or one user's, whose labels the others plainly contradict."""
        with self.backend.failing():
            return doubtful_reports(self.backend, user)

    def set_aside(self, is_presumed: Callable[[Report], bool], *, workers: int = 1) -> list[Report]:
        """Take back, and give, those doubtful reports that rest only on where mail was found."""
        with self.backend.failing():
            return set_aside(self.backend, is_presumed, workers)

    def status(self) -> dict[str, Any]:
        """What `hamsift status --json` prints."""
        figures = self.describe()
        with self.backend.failing():
            return status_of(self.backend.ledger, self.backend.setup().model(), figures)

    def describe(self) -> dict[str, int | float | str]:
        """The engine's figures on its model, or under `not_ready` why it has none."""
        try:
            return self.backend.judge(lambda setup: setup.judging.describe())
        except NotReady as problem:
            return {"not_ready": str(problem)}


def _read(message: Message, envelope: Envelope | None) -> Document:
    if envelope is None:
        return read(message)
    return as_delivered(read(message), envelope)


def _verdicts(documents: list[Document], scope: str, explain: bool, setup: Setup) -> list[Verdict]:
    engine = setup.judging.feed.engine
    return judge_each(documents, scope, setup.by_rule, engine.explain if explain else engine.judge)


def _many(messages: Iterable[Any]) -> Iterable[Any]:
    if isinstance(messages, str | bytes | bytearray | Comment) or hasattr(messages, "as_bytes"):
        raise TypeError("expected several messages, not one")
    return messages
