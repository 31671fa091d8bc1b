"""Taking published comments that drew no report for ham, so that a spam button alone will do.

Silence says something only of a comment that readers saw, on a site where somebody reports.
"""

import itertools
import time
from dataclasses import dataclass

from hamsift.document import Document
from hamsift.engines import DEFAULT_ENGINE
from hamsift.errors import SettingsError
from hamsift.filter import Filter
from hamsift.history.entry import Entry, Query
from hamsift.ledger.base import Selection
from hamsift.report import PRESUMED, Report
from hamsift.signals import flood
from hamsift.store.model import Condition
from hamsift.system.ages import DAY

_AT_ONCE = 200  # entries
_MOMENT = 0.5  # seconds
_BETWEEN_LESSONS = 10  # comments, so that each is judged by nearly all before it
_MOST_UNSURE = 2000  # that are searched for a flood
_WATCHED_FOR = 30 * DAY  # after a report
_LOOKING_SHARE = 0.02  # of the time, at most, goes to asking who reports
# Until it knows this many of a site's hams, everything there looks a little like spam.
_FIRST_HAMS = 50
# Some spam goes unreported, so from then on a comment must not look like it.
_MOST_PROBABILITY = 0.7
_GROWTH = 0.05  # of a site's hams, between two checks of all that was presumed
# From here on, the text of plain ham is not worth keeping.
_PLENTY, _PLAIN_PROBABILITY = 10_000, 0.005


@dataclass
class _Site:
    is_watched: bool
    hams: int
    valid_until: float


class Presumer:
    """Each entry is looked at once, so a lesson that was undone stays so. Nodes may all run one."""

    def __init__(self, spam_filter: Filter) -> None:
        self._filter = spam_filter
        self._history = spam_filter.history
        self._sites: dict[str, _Site] = {}
        self._unchecked = 0  # lessons

    def presume(self, before: float) -> None:
        """The comments from before a time, or as many as it gets to in a moment."""
        deadline = time.monotonic() + _MOMENT
        while time.monotonic() < deadline and (due := self._history.due(before, _AT_ONCE)):
            self._teach(self._history.published(due))
            self._history.settle(due)

    def _teach(self, published: list[Entry]) -> None:
        sites = {name: self._site(name) for name in {entry.site for entry in published}}
        watched = [entry for entry in published if sites[entry.site].is_watched]
        for entries in itertools.batched(
            self._without_floods(watched), _BETWEEN_LESSONS, strict=False
        ):
            lessons = []
            for entry in entries:
                site = sites[entry.site]
                if entry.document and self._passes(entry.document, entry.site, site.hams):
                    lessons.append(self._lesson(entry, entry.document))
                    site.hams += 1
            if lessons:
                self._filter.learn_many(lessons)
                self._unchecked += len(lessons)
        if self._unchecked >= max([_FIRST_HAMS, *(s.hams * _GROWTH for s in sites.values())]):
            self._take_back_unreported_spam()

    def _take_back_unreported_spam(self) -> None:
        """Each one that was presumed makes the next pass, unless later reports can show it up."""
        setup, ledger = self._filter.backend.setup(), self._filter.backend.ledger
        # Anything else would have to wait for a model to be built.
        is_current = setup.model().condition(ledger.is_head) is Condition.CURRENT
        if is_current and setup.engine == DEFAULT_ENGINE:
            self._unchecked = 0
            self._filter.set_aside(lambda report: report.reporter.role == PRESUMED)

    def _without_floods(self, entries: list[Entry]) -> list[Entry]:
        """A flood's first copies were published like any comment."""
        if not (entries := [entry for entry in entries if flood.FLOOD.name not in entry.signals]):
            return []
        since, until = entries[0].time, entries[-1].time + flood.WINDOW
        later = Query(label="unsure", since=since, until=until, is_mail=False)
        floods = {
            flood.letters_key(entry.document)
            for entry in self._history.search(later, _MOST_UNSURE)
            if entry.document and flood.FLOOD.name in entry.signals
        }
        return [e for e in entries if e.document and flood.letters_key(e.document) not in floods]

    def _passes(self, comment: Document, site: str, hams: int) -> bool:
        verdict = self._filter.classify(comment, channel=site)
        if hams < _FIRST_HAMS:
            return verdict.label != "spam"
        least = _PLAIN_PROBABILITY if hams >= _PLENTY else 0.0
        return least <= verdict.probability < _MOST_PROBABILITY

    def _lesson(self, entry: Entry, comment: Document) -> Report:
        """Under the name that it was judged for, so that it is forgotten with that user."""
        reporters = self._filter.backend.setup().reporters
        try:
            reporter = reporters.reporter(entry.user, entry.site, PRESUMED)
        except SettingsError:  # none, or one that no user can have
            reporter = reporters.reporter(None, entry.site, PRESUMED)
        return Report(entry.identity, "ham", reporter, time.time(), comment)

    def _site(self, name: str) -> _Site:
        start = time.monotonic()
        if name not in self._sites or self._sites[name].valid_until < start:
            ledger, since = self._filter.backend.ledger, time.time() - _WATCHED_FOR
            hams = sum(tally.ham for tally in ledger.tally(Selection(channel=name)))
            is_watched = any(
                tally.spam for tally in ledger.tally(Selection(channel=name, since=since))
            ) or bool(self._history.search(Query(site=name, since=since, reported=True), 1))
            took = time.monotonic() - start
            self._sites[name] = _Site(is_watched, hams, start + took / _LOOKING_SHARE)
        return self._sites[name]
