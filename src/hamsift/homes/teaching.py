"""One run over mail homes. Safe to kill anywhere: a copy counts as read once it has taught."""

import contextlib
import itertools
import os
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Iterator, Sequence

from hamsift.errors import MessageError, SettingsError, SourceError
from hamsift.filter import Filter
from hamsift.homes.copies import Copies, Copy, head_of, header
from hamsift.homes.layout import Folder, Home, folders_of
from hamsift.homes.tracker import HomesTracker, Lesson, fingerprint
from hamsift.ledger.base import Entry
from hamsift.report import Report, Reporter
from hamsift.sources.special_folders import label_of
from hamsift.sources.streams import reason
from hamsift.store.learning import report_of
from hamsift.system.batching import attempt, batches
from hamsift.system.parallel import ordered_map
from hamsift.verdict import Label

_HOMES_AT_ONCE = 16


class Run:
    """`counts` has "spam", "ham", "replaced", "known", "sent", "verdicts" and "errors"."""

    def __init__(
        self, spam_filter: Filter, tracker: HomesTracker, tell: Callable[[str], object]
    ) -> None:
        self.counts: Counter[str] = Counter()
        self._filter, self._tracker, self._tell = spam_filter, tracker, tell
        self._reporters = spam_filter.backend.setup().reporters
        self._copies = Copies(tracker)
        self._on_the_way: deque[tuple[Copy, int]] = deque()
        self._sent_folders: list[tuple[Home, list[Folder]]] = []

    def learn(self, homes: Sequence[Home], workers: int, progress: Callable[[], object]) -> None:
        # Owners earn trust by agreeing with what others taught before, so they take turns.
        copies = _in_turn(map(self._new_in_home, homes), _HOMES_AT_ONCE)
        pages = ordered_map(lambda page: attempt(self._read, page), batches(copies), workers)
        reports = itertools.chain.from_iterable(itertools.starmap(self._lessons, pages))
        for outcome in self._filter.learn_each(reports, workers=workers):
            copy, key = self._on_the_way.popleft()
            self._tracker.note_read([copy.place])
            self._tracker.note_stored(key, copy.label)
            if isinstance(outcome, MessageError):
                self._complain(copy.source, outcome)
            else:
                self.counts.update({outcome, copy.label} if outcome != "known" else [outcome])
            progress()
        for home, folders in self._sent_folders:
            self._learn_sent(home, folders)
        self._tracker.note_read(self._copies.finished)
        self._tracker.save()

    def set_aside(self, workers: int) -> list[tuple[Report, str]]:
        """The presumed lessons that the rest contradict, with their sources where known."""

        def is_presumed(report: Report) -> bool:
            lesson = self._tracker.lesson(self._key(report))
            return lesson is not None and lesson.label == report.label and lesson.stage != "settled"

        if not self._tracker.has_unchecked():
            return []
        doubted = self._filter.set_aside(is_presumed, workers=workers)
        for report in doubted:
            self._tracker.note_lesson(self._key(report), Lesson(report.label, "settled", True))
        self._tracker.note_checked()
        self._tracker.save()
        return [(report, self._tracker.source(self._key(report))) for report in doubted]

    # Reading

    def _new_in_home(self, home: Home) -> Iterator[Copy]:
        try:
            self._reporters.user(home.owner or None)
            folders = folders_of(home)
        except (OSError, SettingsError) as error:
            self._complain(home.path, error)
            return
        self._sent_folders.append((home, [folder for folder in folders if folder.kind == "sent"]))
        junk, kept = (
            self._new_in(home, [folder for folder in folders if label_of(folder.kind) == label])
            for label in ("spam", "ham")
        )
        yield from _in_turn([junk, kept], 2)

    def _new_in(self, home: Home, folders: list[Folder]) -> Iterator[Copy]:
        for folder in folders:
            try:
                yield from self._copies.new_in(home, folder)
            except (OSError, SourceError) as error:
                self._complain(folder.path, error)

    def _read(self, copy: Copy) -> tuple[Report, Label | None] | None:
        """Its report, and the class by which hamsift's verdict had it delivered. In a worker."""
        if (raw := copy.raw()) is None:
            return None
        verdict = header(raw, rb"x-spam-verdict: *(?:(spam)|ham|unsure)\b")
        report = report_of((raw, copy.label), Reporter(self._reporters.user(copy.owner or None)))
        return report, verdict and ("spam" if verdict[1] else "ham")

    # What it teaches

    def _learn_sent(self, home: Home, folders: list[Folder]) -> None:
        places = []

        def heads() -> Iterator[bytes]:
            for copy in self._new_in(home, folders):
                with contextlib.suppress(MessageError):
                    if raw := copy.raw():
                        places.append(copy.place)
                        yield head_of(raw)

        self.counts["sent"] += self._filter.learn_sent(heads(), home.owner or None)["learned"]
        self._tracker.note_read(places)

    def _lessons(
        self, copies: list[Copy], results: list[tuple[Report, Label | None] | MessageError | None]
    ) -> list[Report]:
        identities = [result[0].identity for result in results if isinstance(result, tuple)]
        reported = set(map(self._key, self._filter.backend.ledger.reports_of(identities)))
        reports = []
        for copy, result in zip(copies, results, strict=True):
            if isinstance(result, MessageError):
                self._complain(copy.source, result)
                if isinstance(copy.content, bytes) or os.access(copy.content, os.R_OK):
                    self._tracker.note_read([copy.place])  # it would fail every night
            elif result:
                report, key = result[0], self._key(result[0])
                if lesson := self._meaning(copy, result[1], key, key in reported):
                    self._tracker.note_lesson(key, lesson, copy.source)
                    self._on_the_way.append((copy._replace(content=""), key))  # it may be large
                    reports.append(report._replace(time=time.time()))
                else:
                    self._tracker.note_read([copy.place])
        self._tracker.save()
        return reports

    def _meaning(
        self, copy: Copy, delivered_as: Label | None, key: int, is_reported: bool
    ) -> Lesson | None:
        """Mail that is not where it was, or where its verdict put it, was moved by its owner."""
        earlier, label = self._tracker.lesson(key), copy.label
        if earlier is None and not is_reported:
            if label == delivered_as == "spam":
                self.counts["verdicts"] += 1
                return None
            if delivered_as and label == "ham" and not copy.is_read:
                return None  # a rule may have filed it, with nobody looking
            return Lesson(label, "unchecked" if delivered_as in (None, label) else "settled")
        if earlier and earlier.label == label and not earlier.is_stored:
            return earlier
        if earlier and earlier.label != label:
            if earlier.stage != "unchecked":
                return Lesson(label, "settled")
            if label == "ham":  # of two copies that were found together, the kept one counts
                return Lesson(label, "unchecked")
        self.counts["known"] += 1
        return None

    def _key(self, report: Report | Entry) -> int:
        return fingerprint(*self._reporters.current(report.reporter), report.identity)

    def _complain(self, source: str, problem: Exception) -> None:
        self.counts["errors"] += 1
        self._tell(f"{source}: {reason(problem) if isinstance(problem, OSError) else problem}")


def _in_turn[Item](sources: Iterable[Iterator[Item]], at_once: int) -> Iterator[Item]:
    waiting = iter(sources)
    active = deque(itertools.islice(waiting, at_once))
    while active:
        source = active.popleft()
        if (item := next(source, None)) is None:
            active.extend(itertools.islice(waiting, 1))
        else:
            active.append(source)
            yield item
