"""Keeps what the moderator's page needs as messages pass, within the operator's limits."""

import contextlib
import time

from hamsift.document import Document
from hamsift.errors import NotReady
from hamsift.filter import Filter, Outcome
from hamsift.report import Report
from hamsift.review.figures import DAY
from hamsift.review.kept import Kept
from hamsift.servers.settings import ServeSettings


class Keeper:
    """One for each worker. Raises OSError when the disk fails it."""

    def __init__(self, store_folder: str, settings: ServeSettings, workers: int = 1) -> None:
        self.kept = Kept(store_folder)
        self._settings = settings
        # Counting the messages is slow, so each worker makes room for a batch from all of them.
        self._batch = max(1, settings.review_messages // (10 * workers))
        self._after_trimming = max(0, settings.review_messages - workers * self._batch)
        self._room = 0

    @property
    def since(self) -> float:
        """Anything older is past review."""
        return time.time() - self._settings.review_days * DAY

    def wants(self, is_mail: bool) -> bool:
        return self._settings.review_messages > 0 and (self._settings.review_mail or not is_mail)

    def keep_unsure(self, identity: bytes, document: Document) -> None:
        if self.kept.holds(identity):
            return
        if not self._room:
            self.kept.trim(self.since, self._after_trimming)
            self._room = self._batch
        self._room -= 1
        self.kept.keep(identity, document)

    def expire(self) -> None:
        self.kept.trim(self.since, self._settings.review_messages)

    def drop_unwanted(self) -> None:
        """What earlier settings let in."""
        self.expire()
        for identity, _, document in self.kept.messages():
            if not self.wants(document.is_mail):
                self.kept.release(identity)

    def learn(
        self, store: Filter, report: Report, user: str | None = None, channel: str | None = None
    ) -> Outcome:
        """Store a report, and note what its reporter would have been told just before."""
        before = None
        with contextlib.suppress(NotReady):
            before = store.classify(report.document, user, channel=channel)
        outcome = next(store.learn_many([report], user, channel=channel).elements())
        if before and outcome == "learned":
            with contextlib.suppress(OSError):  # the report is stored, and must be acknowledged
                self.kept.note_verdict(report.identity, report.time, before.label)
        return outcome
