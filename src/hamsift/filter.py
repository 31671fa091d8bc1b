"""The one way into hamsift, for programs, the command line and the servers."""

import contextlib
import functools
import os
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, Literal, Self, TypeAlias

from hamsift.document import Comment, Document, Message
from hamsift.engines import DEFAULT_ENGINE, ENGINES
from hamsift.errors import MessageError, NotReady, SettingsError, StoreError
from hamsift.ledger.base import Addition, Selection, Tally
from hamsift.ledger.packing import pack, unpack
from hamsift.parallel import attempt, batches, ordered_map
from hamsift.reading import read
from hamsift.report import OPERATOR, Report, Reporter
from hamsift.settings import Settings
from hamsift.store.location import default_location, open_ledger, settings_in
from hamsift.store.model import Model, Progress
from hamsift.verdict import Evidence, Label, Verdict

Outcome: TypeAlias = Literal["learned", "replaced", "known"]
Teaching: TypeAlias = tuple[Message, Label] | Report

GTUBE = "XJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X"
_GTUBE_VERDICT = Verdict("spam", 1.0, 1000.0, (Evidence("GTUBE, the test for filters", 1000.0),))


class Filter:
    """A store of reports and an engine that judges by them. Threads may share one.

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
        self._location = os.fspath(store or default_location())
        self._ledger = open_ledger(self._location, create=create, durable=durable)
        self._wait = wait
        self._durable = durable
        self._lock = threading.RLock()
        self._has_learned = False
        self._rule_verdict: Callable[[Document], Verdict | None] | None = None
        try:
            if settings is None:
                settings = settings_in(self._ledger.folder)
            self.settings = settings if isinstance(settings, Settings) else Settings(settings)
            self.engine = engine or str(self.settings.values.get("engine", DEFAULT_ENGINE))
            self._model = self._model_of(self.engine)
            if "rules" in self.settings.values:
                from hamsift.engines.rules import Rules

                self._rule_verdict = Rules(self.settings).verdict
        except BaseException:
            self._ledger.close()
            raise
        self.store = self._ledger.name
        self.folder = self._ledger.folder
        self.is_new = self._ledger.is_new

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        with self._lock:
            if self._has_learned:
                self._has_learned = False
                with contextlib.suppress(OSError):  # the ledger has it all
                    self._model.flush()
            self._model.close()
            self._ledger.close()

    # Judging

    def classify(
        self, message: Message, user: str | None = None, *, channel: str | None = None
    ) -> Verdict:
        """The verdict for a user, else for a channel, else the shared one."""
        return self._judge_one(message, user, channel, explain=False)

    def explain(
        self, message: Message, user: str | None = None, *, channel: str | None = None
    ) -> Verdict:
        """The verdict, with the pieces of the message that led to it in `evidence`."""
        return self._judge_one(message, user, channel, explain=True)

    def classify_many(
        self,
        messages: Iterable[Message],
        user: str | None = None,
        *,
        channel: str | None = None,
        workers: int = 1,
    ) -> list[Verdict]:
        verdicts = []
        for result in self.classify_each(messages, user, channel=channel, workers=workers):
            if isinstance(result, MessageError):
                raise result
            verdicts.append(result)
        return verdicts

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
        name, parent = self._model.reporters.reporter(user, channel).scope, os.getpid()

        def judge(batch: list[Message]) -> list[Verdict | MessageError]:
            with self._lock:
                if os.getpid() == parent:  # a forked worker may not use the ledger
                    self._refresh(workers)
                return attempt(lambda message: self._judge(read(message), name, explain), batch)

        for _, results in ordered_map(judge, batches(_many(messages)), workers):
            yield from results

    def _judge_one(
        self, message: Message, user: str | None, channel: str | None, *, explain: bool
    ) -> Verdict:
        document = read(message)
        with self._lock:
            self._refresh()
            return self._judge(
                document, self._model.reporters.reporter(user, channel).scope, explain
            )

    def _judge(self, document: Document, user: str, explain: bool) -> Verdict:
        if GTUBE in document.text:
            return _GTUBE_VERDICT
        if self._rule_verdict and (verdict := self._rule_verdict(document)):
            return verdict
        engine = self._model.engine
        return engine.explain(document, user) if explain else engine.judge(document, user)

    # Learning

    def learn(
        self, message: Message, label: Label, user: str | None = None, *, channel: str | None = None
    ) -> Outcome:
        """Store a report durably. With neither user nor channel it is the operator's."""
        return next(self.learn_many([(message, label)], user, channel=channel).elements())

    def learn_many(
        self,
        pairs: Iterable[Teaching],
        user: str | None = None,
        *,
        channel: str | None = None,
        workers: int = 1,
    ) -> Counter[Outcome]:
        """Learn all that can be read, then raise the first MessageError if there was one."""
        outcomes: Counter[Outcome] = Counter()
        failure = None
        for result in self.learn_each(pairs, user, channel=channel, workers=workers):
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
        workers: int = 1,
    ) -> Iterator[Outcome | MessageError]:
        """Streams each outcome once it is durable. A Report keeps its time and reporter,
        unless another reporter is named.
        """
        prepare = functools.partial(self._prepare, self._model.reporters.reporter(user, channel))
        followed = True
        self._has_learned = True
        with self._using_model():
            if not self._model.exists() and self._ledger.head() == 0:
                with contextlib.suppress(NotReady):
                    self._model.refresh()
        for _, results in ordered_map(functools.partial(attempt, prepare), batches(pairs), workers):
            ready = [result for result in results if not isinstance(result, MessageError)]
            with self._using_model():
                added = self._ledger.add([addition for addition, _ in ready])
                examples = {a.position: x for a, (_, x) in zip(added, ready, strict=True) if a[0]}
                followed = self._model.follow(examples)  # type: ignore[arg-type]
            outcomes: Iterator[Outcome] = (
                "replaced" if replaced else "learned" if position else "known"
                for position, replaced in added
            )
            for result in results:
                yield result if isinstance(result, MessageError) else next(outcomes)
        if not followed:
            with self._lock, contextlib.suppress(NotReady):
                self._refresh(workers)

    def _prepare(self, reporter: Reporter, teaching: Teaching) -> tuple[Addition, Any]:
        identity, label, reporter, when, document = report_of(teaching, reporter)
        addition = Addition(identity, label == "spam", reporter, when, pack(document))
        return addition, self._model.engine.prepare(document)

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
        reporter = self._reporter_or_all(user, channel)
        identities = {_identity(message) for message in _many(messages)}
        selections = [Selection(reporter, identity=identity) for identity in identities]
        with self._using_model():
            if dry_run:
                return sum(t.spam + t.ham for s in selections for t in self._ledger.tally(s))
            count = self._ledger.remove(selections)
            self._erase_from_review(identities)
            self._erase_traces()
        return count

    def forget_reports(
        self,
        user: str | None = None,
        *,
        channel: str | None = None,
        since: float | None = None,
        dry_run: bool = False,
        workers: int = 1,
    ) -> list[Tally]:
        """Undo a reporter, a period, or a reporter's period, exactly. Says whose reports went."""
        if user is None and channel is None and since is None:
            raise SettingsError("name a user, a channel or a time from which to forget")
        selection = Selection(self._reporter_or_all(user, channel), since=since)
        return self._remove(selection, dry_run, workers, keep_classes=False)

    def prune(self, before: float, *, dry_run: bool = False, workers: int = 1) -> list[Tally]:
        """Unlearn the reports older than a time, unless that would empty a class."""
        return self._remove(Selection(before=before), dry_run, workers, keep_classes=True)

    def _remove(
        self, selection: Selection, dry_run: bool, workers: int, *, keep_classes: bool
    ) -> list[Tally]:
        with self._using_model():
            tallies = self._ledger.tally(selection)
            if keep_classes:
                self._ledger.check_classes_survive(selection)
            if tallies and not dry_run:
                identities = {e.identity for p in self._ledger.by_position(selection) for e in p}
                self._ledger.remove([selection], keep_classes=keep_classes)
                self._erase_from_review(identities)
                for model in self._models():
                    if model.exists():
                        with contextlib.suppress(NotReady):
                            model.rebuild(workers)
                self._erase_traces()
                self._ledger.compact()
            return tallies

    def _erase_from_review(self, identities: set[bytes]) -> None:
        from hamsift.review.kept import Kept

        Kept(self.folder).erase(identities)

    def _erase_traces(self) -> None:
        had_model = self._model.exists()
        for model in self._models():
            model.erase_traces()
        self._ledger.scrub()
        self._has_learned = True
        if had_model:
            with contextlib.suppress(NotReady):
                self._refresh()

    def _reporter_or_all(self, user: str | None, channel: str | None) -> Reporter | None:
        everyone = user is None and channel is None
        return None if everyone else self._model.reporters.reporter(user, channel)

    # The store

    def rebuild(self, *, workers: int = 1, progress: Progress | None = None) -> None:
        """Refit the model. The result depends on the surviving reports alone."""
        with self._using_model():
            self._model.rebuild(workers, progress)

    def reports(self, user: str | None = None) -> Iterator[Report]:
        """Every report, or one user's, in the order in which they were made."""
        pages = self._ledger.by_position(Selection(self._reporter_or_all(user, None)))
        while True:
            with self._lock:
                page = self._ledger.with_documents(entries := next(pages, []))
            if not entries:
                return
            for (_, identity, is_spam, reporter, when), packed in page:
                yield Report(identity, "spam" if is_spam else "ham", reporter, when, unpack(packed))

    def status(self) -> dict[str, Any]:
        """What `hamsift status --json` prints."""
        from hamsift.store.status import status_of

        with self._lock:
            return status_of(self._ledger, self._model, self.describe())

    def describe(self) -> dict[str, int | float | str]:
        """The engine's figures on its model, or under `not_ready` why it has none."""
        with self._lock:
            try:
                self._refresh()
            except NotReady as problem:
                return {"not_ready": str(problem)}
            return self._model.engine.describe()

    def _model_of(self, engine: str) -> Model:
        return Model(engine, self._ledger, self.settings, durable=self._durable)

    def _models(self) -> Iterator[Model]:
        """The model of each engine that this store has been used with."""
        yield self._model
        for name in ENGINES.keys() & set(os.listdir(self.folder)) - {self.engine}:
            with contextlib.closing(self._model_of(name)) as model:
                yield model

    def _refresh(self, workers: int = 1) -> None:
        try:
            if self._wait:
                self._model.refresh(workers)
            else:
                self._model.refresh_quickly(self._refresh_in_background)
        except OSError as error:
            raise self._failure(error) from error

    def _refresh_in_background(self) -> None:
        from hamsift.store.background import refresh_in_background

        refresh_in_background(self._location, self.engine, self.settings)

    @contextlib.contextmanager
    def _using_model(self) -> Iterator[None]:
        try:
            with self._lock:
                yield
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> StoreError:
        return StoreError(f"cannot use the store {self.store}: {error}")


def report_of(teaching: Teaching, reporter: Reporter) -> Report:
    if isinstance(teaching, Report):
        return teaching if reporter == OPERATOR else teaching._replace(reporter=reporter)
    message, label = teaching
    if label not in ("spam", "ham"):
        raise MessageError(f'a label is "spam" or "ham", not {label!r}')
    document = read(message)
    return Report(_identity(message), label, reporter, time.time(), document)


def _identity(message: Message | Report) -> bytes:
    from hamsift.reading.identity import identify

    if isinstance(message, Report):
        return message.identity
    if isinstance(message, Document):
        raise TypeError("a Document has no identity: give the message itself, or a Report")
    return identify(message)


def _many(messages: Iterable[Any]) -> Iterable[Any]:
    if isinstance(messages, str | bytes | Comment):
        raise TypeError("expected several messages, not one")
    return messages
