"""Feeds the ledger's reports through trust to an engine: all for a build, or only the news."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from hamsift.document import Document
from hamsift.engines import make_engine
from hamsift.engines.base import Lesson
from hamsift.features.hashing import example_of
from hamsift.features.views import VERSION
from hamsift.ledger.base import Entry, Ledger, Removal
from hamsift.ledger.packing import unpack
from hamsift.report import MODERATOR, PRESUMED, SENT, Reporter
from hamsift.settings import Settings
from hamsift.store.reporters import Reporters
from hamsift.system.files import open_private
from hamsift.system.parallel import ordered_map
from hamsift.trust.claims import Claim
lazy from hamsift.trust.weighing import Trust, to_hear

Progress = Callable[[int], object]

STEP = 2000  # positions of news that are fitted at once
_TRUST_VERSION = 4  # changes whenever the same reports would get other weights


class News(NamedTuple):
    """What happened after a position, read from the ledger and ready to apply."""

    after: int
    until: int
    removed: list[int]
    reports: list[tuple[Entry, Any]]


class Feed:
    """All that lives in one model's folder. It knows nothing of locks, crashes or generations."""

    def __init__(self, engine: str, ledger: Ledger, settings: Settings) -> None:
        self.engine = make_engine(engine, settings)
        self.reporters = Reporters(settings)
        self.version = (self.engine.version, self.reporters.version, _TRUST_VERSION, VERSION)
        self._ledger = ledger
        self._folder = ""
        self._opened_trust: Trust | None = None

    def prepare(self, document: Document, role: str = "") -> Any:
        return self.engine.prepare_sent(document) if role == SENT else self.engine.prepare(document)

    def build(self, folder: str, until: int, workers: int, progress: Progress | None) -> None:
        """Fill an empty folder from the reports up to a position, and leave it open."""
        self.close()
        self._folder = folder
        trust = self._trust(create=True)
        claims, ahead = itertools.tee(map(self._claims, self._ledger.by_time(until)))
        heard = ordered_map(_features, (self._packed(to_hear(page)) for page in ahead), workers)
        for page, (_, features) in zip(claims, heard, strict=True):
            trust.update((), page, features, self._features_at)
            if progress:
                progress(0)  # a sign of life

        def lessons() -> Iterator[tuple[Lesson, Any]]:
            # Two at a time, so that the workers have enough to do during a fit.
            pairs = itertools.batched(self._ledger.by_identity(until), 2, strict=False)
            pages = (self._ledger.with_documents([*itertools.chain(*pair)]) for pair in pairs)
            for page, examples in ordered_map(self._prepare, pages, workers):
                weights = trust.weights([entry.position for entry, _ in page])
                entries = (entry for entry, _ in page)
                yield from self._lessons(zip(entries, examples, strict=True), weights)
                if progress:
                    progress(len(page))

        self.engine.build(folder, lessons())

    def open(self, folder: str) -> None:
        self._folder = folder
        self.engine.open(folder)

    def check(self) -> None:
        """Quick enough for every verdict. Raises Outdated or OSError on damage."""
        self.engine.check()

    def verify(self) -> None:
        """Reads the whole model, under the write lock. Raises Outdated on damage."""
        self.engine.verify()
        self._trust().verify()

    def is_stale(self) -> bool:
        return self.engine.is_stale() or os.access(f"{self._folder}/stale", os.F_OK)

    def close(self) -> None:
        self.engine.close()
        if self._opened_trust:
            self._opened_trust.close()
        self._opened_trust = None

    def trust_in(self, reporters: Sequence[Reporter]) -> list[tuple[float, int | None]]:
        """How much each one's reports count for everyone, from 0 to 1, and their standing."""
        return self._trust().trust_in([self.reporters.speaker(each) for each in reporters])

    def news(self, start: int, head: int, examples: Mapping[int, Any]) -> Iterator[News]:
        """`examples` has what `prepare` gave for those positions that the caller has at hand."""
        step = max(STEP, 2 * len(examples))  # those are in memory anyway, and one fit is quicker
        for after in range(start, head, step):
            until = min(head, after + step)
            changes = self._ledger.changes(after, until)
            entries = [change for change in changes if isinstance(change, Entry)]
            ready = [(entry, examples[entry[0]]) for entry in entries if entry[0] in examples]
            ready += self._fetch([entry for entry in entries if entry[0] not in examples])
            removed = [change.removed for change in changes if isinstance(change, Removal)]
            yield News(after, until, removed, sorted(ready, key=lambda pair: pair[0].position))

    def apply(self, news: News) -> None:
        """Needs the write lock. May raise Outdated."""
        claims = self._claims(entry for entry, _ in news.reports)
        features = self._features_at(to_hear(claims))
        weights, is_stale = self._trust().update(news.removed, claims, features, self._features_at)
        reweighed = sorted(weights.keys() - {claim.position for claim in claims})
        reports = self._fetch(self._ledger.at(reweighed)) + news.reports
        self.engine.update(news.removed + reweighed, [*self._lessons(reports, weights)])
        if is_stale:
            os.close(open_private(f"{self._folder}/stale"))

    def _trust(self, *, create: bool = False) -> Trust:
        self._opened_trust = self._opened_trust or Trust(self._folder, create=create)
        return self._opened_trust

    def _claims(self, entries: Iterable[Entry]) -> list[Claim]:
        return [self.reporters.claim(entry) for entry in entries if entry.reporter.role != SENT]

    def _lessons(
        self, reports: Iterable[tuple[Entry, Any]], weights: Mapping[int, float]
    ) -> Iterator[tuple[Lesson, Any]]:
        reports = list(reports)
        overruled = self._overruled([entry for entry, _ in reports])
        for (position, identity, is_spam, reporter, _), example in reports:
            is_sent = reporter.role == SENT
            if is_sent and example is None:
                continue
            is_own = reporter.role != PRESUMED and position not in overruled
            scope = self.reporters.current(reporter).scope if is_own else ""
            weight = 0.0 if is_sent else weights[position]
            yield Lesson(position, identity, is_spam, scope, weight), example

    def _overruled(self, entries: Sequence[Entry]) -> set[int]:
        """In a site's own verdicts, its moderator's word stands in for its visitors'."""
        visitors = {
            (identity, Reporter("", channel, MODERATOR)): position
            for position, identity, _, (user, channel, role), _ in entries
            if channel and not (user or role)
        }
        others = self._ledger.reports_of([identity for identity, _ in visitors])
        return {visitors.get((entry.identity, entry.reporter), 0) for entry in others} - {0}

    def _fetch(self, entries: Sequence[Entry]) -> list[tuple[Entry, Any]]:
        page = self._ledger.with_documents(entries)
        return [*zip([entry for entry, _ in page], self._prepare(page), strict=True)]

    def _features_at(self, positions: Sequence[int]) -> dict[int, bytes]:
        return _features(self._packed(positions))

    def _packed(self, positions: Sequence[int]) -> dict[int, bytes]:
        page = self._ledger.with_documents(self._ledger.at(positions))
        return {entry.position: packed for entry, packed in page}

    def _prepare(self, page: Sequence[tuple[Entry, bytes]]) -> list[Any]:
        documents = [(unpack(packed), entry.reporter.role) for entry, packed in page]
        return [*itertools.starmap(self.prepare, documents)]


def _features(packed: Mapping[int, bytes]) -> dict[int, bytes]:
    documents = [*map(unpack, packed.values())]
    return dict(zip(packed, map(example_of, documents), strict=True))
