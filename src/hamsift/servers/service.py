"""What every protocol asks of a worker's Filter, within the time limit and with its metrics."""

import asyncio
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

from hamsift.document import Comment, Document, Message
from hamsift.envelope import Envelope
from hamsift.errors import HamsiftError, MessageError, NotReady
from hamsift.filter import Filter
from hamsift.reading import read_at_once
from hamsift.reading.delivery import as_delivered
from hamsift.reading.identity import identify
from hamsift.report import OPERATOR, Report
from hamsift.servers.metrics import Metrics
from hamsift.servers.readers import Readers
from hamsift.servers.recording import Recording
from hamsift.servers.settings import LiveSettings, ServeSettings
from hamsift.signals import flood
from hamsift.store.learning import Outcome
from hamsift.store.reporters import MAX_NAME
from hamsift.verdict import Label, Verdict

# A message up to this size is read on the spot, unless it has a PDF or the like to open.
SMALL = 100_000
_LOG_EVERY = 60.0
_OUTGOING_WAITS = 0.5  # seconds for a busy store, which then learns it later


class Caller(NamedTuple):
    """Who asks, and how. With neither user nor channel it is the operator."""

    interface: str
    user: str | None = None
    channel: str | None = None
    role: str = ""  # of a report
    envelope: Envelope | None = None  # of a mail in transit
    permalink: str = ""  # of the page that a comment is on
    holds: bool = True  # whether the client keeps an unsure comment back, or publishes it


class Unjudged(HamsiftError):
    """There is no verdict. `reason` is a label of the metric."""

    def __init__(self, reason: str, explanation: str) -> None:
        super().__init__(explanation)
        self.reason = reason


class _Overtime(BaseException):
    """Raised by the alarm. It is no Exception, so that the interrupted code cannot catch it."""


class Service:
    """Lives on a worker's main thread. Whatever writes, or may wait, runs on another."""

    def __init__(
        self,
        spam_filter: Filter,
        live: LiveSettings,
        metrics: Metrics,
        floods: flood.Floods,
        log: Callable[[str], None],
    ) -> None:
        self.metrics = metrics
        self._live = live
        self._floods = floods
        self._log = log
        self._logged: dict[str, float] = {}
        self._filter = spam_filter
        self._reporting = ThreadPoolExecutor(1)
        self._other_work = ThreadPoolExecutor(4)  # so that no report waits for it
        self._readers = Readers()
        self.folder = spam_filter.folder
        self._recording = Recording(spam_filter.history, live, self.complain)
        signal.signal(signal.SIGALRM, _raise_overtime)

    @property
    def settings(self) -> ServeSettings:
        return self._live.now

    def follow_settings(self, *, read_anyway: bool = False) -> None:
        if read_anyway:
            self._filter.backend.reload_settings()
        self._filter.backend.setup()

    async def close(self) -> None:
        await self._readers.close()
        for threads in (self._reporting, self._other_work):
            await asyncio.to_thread(threads.shutdown)
        await asyncio.to_thread(self._recording.close)
        self._filter.close()

    async def judge(
        self, message: bytes | Comment, caller: Caller, *, explain: bool = False
    ) -> Verdict:
        """Raises Unjudged, and nothing else."""
        start, limit = time.monotonic(), self.settings.time_limit
        judge = self._filter.explain if explain else self._filter.classify
        user, channel = _usable(caller.user), caller.channel
        identity = b""

        def judged(message: Message) -> tuple[Document, Verdict] | None:
            document = read_at_once(message)
            document = document and as_delivered(document, caller.envelope)
            return document and (document, judge(document, user, channel=channel))

        try:
            if _size(message) <= SMALL and (at_once := _within(limit, judged, message)):
                document, verdict = at_once
            else:
                async with asyncio.timeout(limit):
                    document, identity = await self._readers.read(message, with_identity=True)
                document = as_delivered(document, caller.envelope)
                verdict = _within(limit, partial(judge, user=user, channel=channel), document)
        except asyncio.CancelledError:
            raise
        except BaseException as error:  # a panic in a compiled library is no Exception
            if isinstance(message, bytes):
                self._recording.note_unjudged_mail(_reason(error), caller)
            raise self._unjudged(caller.interface, _reason(error), _safe_text(error)) from error
        if not document.is_mail and self._floods.note(document, channel or "", user or "", start):
            verdict = flood.held(verdict)
        if not identity and self._recording.is_on:
            identity = identify(message)
        self._recording.note(identity, document, verdict, caller)
        self.metrics.count("verdicts", caller.interface, verdict.label)
        self.metrics.time_verdict(time.monotonic() - start)
        return verdict

    async def verdict_or_none(
        self, message: bytes | Comment | None, caller: Caller, *, explain: bool = False
    ) -> Verdict | None:
        """For protocols that let a message pass unjudged. None is one that was too large.

        Outgoing mail teaches its writer's correspondents, and by default has no verdict.
        """
        if caller.envelope and caller.envelope.login:
            if isinstance(message, bytes):
                await self._learn_sent(message, caller.envelope)
            if not self.settings.judge_outgoing:
                return None
        if message is None:
            self._recording.note_unjudged_mail(self.too_large(caller.interface).reason, caller)
            return None
        try:
            return await self.judge(message, caller, explain=explain)
        except Unjudged:
            return None

    async def _learn_sent(self, mail: bytes, envelope: Envelope) -> None:
        def learn(start: bytes) -> None:
            try:
                self._filter.learn_sent([start], envelope.writer(), envelope=envelope)
            except Exception as error:
                self.complain("the recipients of outgoing mail were not stored", error)

        learning = asyncio.wrap_future(self._reporting.submit(learn, mail[:SMALL]))
        await asyncio.wait([learning], timeout=_OUTGOING_WAITS)

    def too_large(self, interface: str) -> Unjudged:
        limit = f"it is over serve.max_bytes ({self.settings.max_bytes:,})"
        return self._unjudged(interface, "too_large", limit)

    def check_health(self) -> None:
        _within(self.settings.time_limit, self._filter.classify, "health")

    async def report(self, message: bytes | Comment, label: Label, caller: Caller) -> Outcome:
        """Returns once the report is durable."""
        interface, user, channel, role = caller[:4]
        try:
            report = await self._report_of(message, label)
            learning = self._reporting.submit(
                self._filter.learn_many, [report], user, channel=channel, role=role
            )
            outcome = next((await asyncio.wrap_future(learning)).elements())
        except Exception as error:
            self.metrics.count("failed_reports", interface)
            self.complain(f"{interface}: a report was not stored", error)
            raise
        self.metrics.count("reports", interface, label)
        return outcome

    async def forget(self, message: bytes | Comment, caller: Caller) -> int:
        """The caller's reports of a message or, for the operator, everyone's."""
        report = await self._report_of(message, "ham")
        return await self.with_store(
            lambda store: store.forget_many([report], caller.user, channel=caller.channel)
        )

    async def with_store[Result](self, work: Callable[[Filter], Result]) -> Result:
        return await asyncio.wrap_future(self._other_work.submit(work, self._filter))

    async def read(self, message: bytes | Comment) -> tuple[Document, bytes]:
        """With its identity, and within the time limit."""
        limit = self.settings.time_limit
        try:
            if _size(message) <= SMALL and (document := _within(limit, read_at_once, message)):
                return document, identify(message)
            async with asyncio.timeout(limit):
                return await self._readers.read(message, with_identity=True)
        except TimeoutError as error:
            raise Unjudged("timeout", _safe_text(error)) from error

    def complain(self, what: str, error: BaseException) -> None:
        """Log a failure, without message text, and the same kind at most once a minute."""
        now, kind = time.monotonic(), f"{what} {type(error)}"
        if now - self._logged.get(kind, -_LOG_EVERY) >= _LOG_EVERY:
            self._logged[kind] = now
            self._log(f"{what}: {_safe_text(error)}")

    async def _report_of(self, message: bytes | Comment, label: Label) -> Report:
        document, identity = await self.read(message)
        return Report(identity, label, OPERATOR, time.time(), document)

    def _unjudged(self, interface: str, reason: str, explanation: str) -> Unjudged:
        problem = Unjudged(reason, explanation)
        self.metrics.count("unjudged", interface, reason)
        self.complain(f"{interface}: no verdict ({reason})", problem)
        return problem


def _within[Result](seconds: float, work: Callable[[Message], Result], message: Message) -> Result:
    try:
        signal.setitimer(signal.ITIMER_REAL, seconds)
        try:
            return work(message)
        finally:
            signal.setitimer(signal.ITIMER_REAL, 0)
    except _Overtime:
        raise TimeoutError from None


def _raise_overtime(*_: object) -> None:
    raise _Overtime


def _size(message: bytes | Comment) -> int:
    return len(message) if isinstance(message, bytes) else sum(map(len, message))


def _usable(user: str | None) -> str | None:
    """A sender picks the recipient, so an odd name gets the shared verdict and not none."""
    return user if user and user.strip() and len(user) <= MAX_NAME and user.isprintable() else None


def _reason(error: BaseException) -> str:
    kinds = {TimeoutError: "timeout", MessageError: "unreadable", NotReady: "not_ready"}
    return next((reason for kind, reason in kinds.items() if isinstance(error, kind)), "error")


def _safe_text(error: BaseException) -> str:
    """Errors about a message, and other libraries' errors, might quote it."""
    if isinstance(error, TimeoutError):
        return "it took longer than serve.time_limit"
    if isinstance(error, BufferError):
        return "verdicts came faster than they could be written, so some are left out"
    if isinstance(error, MessageError):
        return "the message is past a limit of parts, nesting or header fields"
    if isinstance(error, HamsiftError):
        return str(error)
    return type(error).__name__
