"""Keeps each report's weight what the reports, in the order of their times, make it."""

import contextlib
import hashlib
import itertools
import math
import os
from collections.abc import Callable, Iterable, Iterator, Sequence

from hamsift.mapped.file import MappedFolder
from hamsift.trust import rules
from hamsift.trust.book import Book, Note, opened
from hamsift.trust.claims import EARNERS, Claim, Rank, Speaker
from hamsift.trust.referee import Referee
from hamsift.trust.rules import HINDSIGHT, Voice

_REFEREES_START = 1000  # of each class: the latest reports of those who need not earn trust
_REFEREES_FILL = 4000  # in a larger store, it gets an ever smaller sample of those
# Credit stays as it was heard. So once this share of the reports has been taken back from under
# the referee, all are heard again.
_MOST_MISHEARD = 0.01

type Features = dict[int, bytes]  # by position, of those reports that still exist
type Fetch = Callable[[Sequence[int]], Features]


def to_hear(claims: Iterable[Claim]) -> list[int]:
    """The positions of those on which the referee is asked."""
    return [claim.position for claim in claims if claim.speaker.rank in EARNERS]


class Trust:
    """Lives in a model's folder, and is changed under its write lock. May raise Outdated."""

    def __init__(self, folder: str, *, create: bool = False) -> None:
        self._folder = folder
        self._files = MappedFolder(folder)
        if create:
            with opened(f"{folder}/trust", create=True):
                pass

    def update(
        self, removed: Sequence[int], claims: Iterable[Claim], features: Features, fetch: Fetch
    ) -> tuple[dict[int, float], bool]:
        """The weights of the new reports and of those they affect; and whether to start anew.

        `features` are those of the claims `to_hear`.
        """
        with self._book() as book:
            gone = book.take_out(removed)
            heard = {note.position for note in gone if not note.is_new}
            is_stale = False
            if heard:
                self._referee().forget(heard)
                is_stale = book.has_earners() and book.misheard(len(heard)) > _MOST_MISHEARD
            added = self._hear(book, sorted(claims), features, fetch)
            weights = {note.position: note.weight for note in added}
            weights |= _beside_moderators(book, [*gone, *added])
            return weights | _reweigh(book, [*gone, *added]), is_stale

    def weights(self, positions: Sequence[int]) -> dict[int, float]:
        with self._book() as book:
            return book.weights(positions)

    def trust_in(self, reporters: Iterable[Speaker]) -> list[tuple[float, int | None]]:
        """Each one's trust and, if they have to earn it, their standing."""
        with self._book() as book:

            def of(name: str, rank: int, given: float) -> tuple[float, int | None]:
                if rank not in EARNERS:
                    return given, None
                standing = _standing(book, book.earner(_hashed(name)))
                return rules.trust_of(standing, rank), standing

            return [of(*reporter) for reporter in reporters]

    def verify(self) -> None:
        with self._book() as book:
            book.verify()
            if book.has_earners():
                self._referee().verify()

    def close(self) -> None:
        self._files.close()

    def _hear(
        self, book: Book, claims: list[Claim], features: Features, fetch: Fetch
    ) -> list[Note]:
        """Write the reports down, each earner's with the referee's opinion at its time."""
        met: dict[str, tuple[int, int]] = {}  # each reporter's number as an earner, and standing
        sampled = 0x10000 * _REFEREES_FILL / max(book.size(), 1)
        added = []
        for earns, run in itertools.groupby(claims, lambda claim: claim.speaker.rank in EARNERS):
            if earns:
                referee = self._referee()
                self._brief(referee, book, fetch)
            notes = []
            for time, identity, (reporter, rank, trust), position, is_spam in run:
                earner = heard = standing = 0
                if earns and position in features:
                    if reporter not in met:
                        earner = book.enrol(_hashed(reporter))
                        met[reporter] = earner, _standing(book, earner)
                    earner, standing = met[reporter]
                    lesson = (position, features[position], is_spam, earner)
                    heard = rules.credit_by_referee(margin := referee.margin(*lesson[1:]))
                    if rules.sways_referee(standing, margin):
                        referee.learn([lesson])
                    standing = rules.standing_after(standing, heard)
                    met[reporter] = earner, standing
                    trust = rules.trust_of(standing, rank)  # as a rule, `_reweigh` leaves it so
                is_for_referee = not earns and int.from_bytes(identity[4:6]) < sampled
                known = (position, identity, time, is_spam, rank, earner, is_for_referee)
                notes.append(Note(*known, heard, heard, standing, trust, trust))
            book.add(notes)
            added += notes
        return added

    def _brief(self, referee: Referee, book: Book, fetch: Fetch) -> None:
        if notes := [note for note in book.take_new(_REFEREES_START) if note.trust == 1]:
            features = fetch([note.position for note in notes])
            referee.learn(
                [
                    (note.position, features[note.position], note.is_spam, note.identity[0])
                    for note in notes
                    if note.position in features
                ]
            )

    def _referee(self) -> Referee:
        self._files.check()
        return Referee(self._files, create=not os.path.exists(f"{self._folder}/referee-slots"))

    def _book(self) -> contextlib.AbstractContextManager[Book]:
        return opened(f"{self._folder}/trust")


def _beside_moderators(book: Book, changed: list[Note]) -> dict[int, float]:
    """Channels' reports that a moderator's may have overruled, or ceased to."""
    notes = book.on_messages({note.identity for note in changed if note.rank == Rank.APPOINTED})
    return {n.position: n.weight for n in notes if n.rank in (Rank.VISITOR, Rank.APPOINTED)}


def _reweigh(book: Book, changed: list[Note]) -> dict[int, float]:
    """Follow a change through: credit on its message, standing, and the weights that rest on it."""
    since: dict[int, float] = {}  # for each earner, the time from which their standing is to redo

    def touch(note: Note) -> None:
        if note.earner:
            since[note.earner] = min(since.get(note.earner, math.inf), note.time)

    for note in changed:
        touch(note)
    messages = book.contested({note.identity for note in changed})
    for notes in _by_message(book, messages):
        voices = _voices(notes)
        for note, voice in zip(notes, voices, strict=True):
            if note.earner and (credit := rules.credit_of(voice, voices)) != note.credit:
                book.change(note.position, credit=credit)
                touch(note)
    for earner, time in since.items():
        messages.update(_restand(book, earner, time))
    weights = {}
    for notes in _by_message(book, messages):
        for note, weight in zip(notes, rules.weights_of(_voices(notes)), strict=True):
            if weight != note.weight:
                book.change(note.position, weight=weight)
                weights[note.position] = weight
    return weights


def _restand(book: Book, earner: int, since: float) -> Iterator[bytes]:
    """Redo an earner's standing from a time on. Yields the messages where their trust changed."""
    earlier, later = book.of_earner(earner, since, HINDSIGHT + 1)
    standings = [note.standing for note in earlier]
    for note in later:
        standings.append(rules.standing_after(standings[-1] if standings else 0, note.credit))
    for at, note in enumerate(earlier + later):
        trust = rules.trust_of(standings[min(at + HINDSIGHT, len(standings) - 1)], note.rank)
        if (standings[at], trust) != (note.standing, note.trust):
            book.change(note.position, standing=standings[at], trust=trust)
        if trust != note.trust:
            yield note.identity


def _standing(book: Book, earner: int) -> int:
    return sum(note.standing for note in book.of_earner(earner, math.inf, 1)[0])


def _by_message(book: Book, identities: set[bytes]) -> Iterable[list[Note]]:
    """Each message's notes, oldest first."""
    messages: dict[bytes, list[Note]] = {}
    for note in sorted(book.on_messages(identities), key=lambda note: (note.time, note.earner)):
        messages.setdefault(note.identity, []).append(note)
    return messages.values()


def _voices(notes: list[Note]) -> list[Voice]:
    return [Voice(bool(note.is_spam), note.rank, note.trust, note.heard) for note in notes]


def _hashed(name: str) -> bytes:
    return hashlib.blake2b(name.encode(), digest_size=16).digest()
