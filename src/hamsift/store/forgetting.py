"""Taking reports back, so that no file of the store goes on holding their text."""

import contextlib
from collections.abc import Collection, Sequence
from itertools import chain

from hamsift.errors import MissingExtra, NotReady, SettingsError
from hamsift.history.book import History
from hamsift.history.entry import Entry, Query
from hamsift.history.from_files import move_review_files
from hamsift.ledger.base import Selection, Tally
from hamsift.store.model import Effort
from hamsift.store.store import Store

# Up to this share of the reports, steps are quicker than a rebuild. Beyond it trust asks for one.
_SMALL_SHARE = 0.01
_LARGE = 50_000  # reports; a rebuild, which is exact, takes under half a minute with fewer


class Eraser:
    """Each method cleans up even if it removes nothing, which finishes one that was killed."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._ledger = store.ledger
        self._setup = store.setup()
        self._model = self._setup.model()
        self._history = History(store.ledger)
        with store.failing():
            move_review_files(store.ledger)  # so that they are erased from too

    def correcting(self, selections: Sequence[Selection], kept: Collection[bytes] = ()) -> int:
        """Remove a few reports, each by a correcting step, and count them.

        `kept` names the messages that go from the history too.
        """
        with self._store.failing():
            count = self._ledger.remove(selections)
            if kept:
                found = chain.from_iterable(self._history.of(kept).values())
                self._history.erase([e.id for e in found if self._concerns(selections[0], e)])
            self._erase_traces(workers=1)
        return count

    def quickly(self, selections: Sequence[Selection], workers: int) -> None:
        """Remove one report for each selection, by steps or by a rebuild."""
        with self._store.failing():
            self._remove(selections, by_steps=self._is_little(len(selections)))
            self._erase_traces(workers)

    def exactly(
        self,
        selection: Selection,
        dry_run: bool,
        workers: int,
        *,
        keep_classes: bool,
        keep_history: bool = False,
    ) -> list[Tally]:
        """Remove reports, and as a rule rebuild the model in use. Says whose they were."""
        if keep_classes:
            self._ledger.check_classes_survive(selection)
        tallies = self._ledger.tally(selection)
        if dry_run:
            return tallies
        with self._store.failing():
            if not keep_history:
                self._history.erase(self._history_of(selection))
            if tallies:
                count = sum(tally.spam + tally.ham for tally in tallies)
                by_steps = self._is_little(count) and self._ledger.head().position > _LARGE
                self._remove([selection], by_steps=by_steps, keep_classes=keep_classes)
                for other in self._setup.other_models():
                    other.discard()  # and rebuilt only if it is used again
            self._erase_traces(workers)
        if tallies:
            self._ledger.compact()
        return tallies

    def _is_little(self, count: int) -> bool:
        return count <= _SMALL_SHARE * self._ledger.head().position

    def _remove(
        self, selections: Sequence[Selection], *, by_steps: bool, keep_classes: bool = False
    ) -> None:
        if not by_steps:
            with self._setup.learning_lock:
                self._setup.learning.close()  # or the old model stays in memory beside the new
        with contextlib.nullcontext() if by_steps else self._model.spoiled():
            self._ledger.remove(selections, keep_classes=keep_classes)

    def _history_of(self, selection: Selection) -> list[int]:
        """A user's own verdicts, or old ones. Those on what they reported are other people's."""
        if selection.before is not None:
            return self._history.ids(Query(until=selection.before))
        if selection.role or not any(selection.users):
            return []
        found = self._history.each(Query(user=selection.users[0], since=selection.since))
        return [entry.id for entry in found if self._concerns(selection, entry)]

    def _concerns(self, selection: Selection, entry: Entry) -> bool:
        if not any(selection.users):
            return selection.channel in (None, entry.site)
        for name in filter(None, (entry.user, *entry.recipients)):
            with contextlib.suppress(SettingsError):  # a sender picks the recipient
                user, channel, _ = self._setup.reporters.reporter(name, entry.site or None)
                if user in selection.users and channel == selection.channel:
                    return True
        return False

    def _erase_traces(self, workers: int) -> None:
        with contextlib.ExitStack() as at_last:
            at_last.callback(self._ledger.scrub)
            at_last.callback(self._model.clear_of_removed)
            for other in self._setup.other_models():
                other.clear_of_removed()
            if self._model.exists():
                self._model.sync(Effort.NEWS)
            if self._model.holds_removed():  # it answers during its rebuild
                with contextlib.suppress(NotReady, MissingExtra):
                    self._store.sync_now(self._setup, self._model, workers)
