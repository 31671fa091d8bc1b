"""One round over a mailbox: list what is new, learn what its owner did, and move the spam.

Safe to kill anywhere: a message waits in the tracker from when it is listed until its lesson has
been learned, which can be done twice.
"""

import itertools
import time
from collections.abc import Collection, Iterable, Iterator, Sequence

from hamsift.imap.folders import INBOX, Folders
from hamsift.imap.mailbox import Mail, Mailbox, Status, pages
from hamsift.imap.meaning import Arrival, Circumstances
from hamsift.imap.patience import Answer, Patience
from hamsift.imap.sorting import Sorter
from hamsift.imap.task import Outcome, Task
from hamsift.imap.teaching import check_presumed, learn, learn_sent
from hamsift.imap.tracker import Cursor, Sighting
from hamsift.imap.waiting import Entry, Origin
from hamsift.verdict import Label

# How much older mail a round takes on, before the next one looks for new mail again.
_OUTLINES = 5_000  # of each folder
_SLICE = 2_000
_SLICE_BYTES = 32 << 20
_ENOUGH_HAM = 500  # to judge by, if throttling never lets a whole slice through; Junk goes first
_NUMBERING_SAMPLE = 50  # UIDs
_SHOWN = 3


class Round:
    def __init__(self, task: Task, mailbox: Mailbox, folders: Folders) -> None:
        self.outcome = Outcome()
        self.statuses: dict[str, Status] = {}  # of the folders that this round has listed
        self.review_seconds = 0.0
        self._task, self._tracker, self._waiting = task, task.tracker, task.tracker.waiting
        self._mailbox, self._folders = mailbox, folders
        self._patience = Patience(mailbox)
        self._sorter = Sorter(task, self.outcome, mailbox, self._patience)
        self._tracker.drop_unsaved()
        started, self._is_trained = self._tracker.first_run()
        self._known = Circumstances(
            mailbox.account.login, started, mailbox.leaves_mail_alone, self._is_gone
        )

    def run(self, *, review: bool, retry: bool) -> None:
        """New mail comes first. `review` goes on to the other folders and to older mail, and
        `retry` to the messages that the server has refused.
        """
        unchecked = self._tracker.unchecked()
        if not self._is_trained and unchecked.total() - unchecked["junk"] >= _ENOUGH_HAM:
            self._check_presumed()
        self._read_news()
        if retry:
            self._read_refused([INBOX, self._folders.junk])
        if review or self._has_unjudged():  # which may answer what was sent a moment ago
            self._read_sent(retry=retry)
        self._filter()
        if review:
            self._list_kept_folders()
            if retry:
                self._read_refused(self._folders.kept.keys() & self.statuses)
            self._read(self._next_slice())
        self.outcome.backlog = self._waiting.count(self.statuses)
        self.outcome.has_more = self.outcome.backlog > 0 and self._allowance() > 0
        if review and not (self._is_trained and self.outcome.has_more):
            self._check_presumed()
        self._filter()
        if review and not self.outcome.has_more:
            self._learn_what_stayed()
        self.outcome.refusal = self._work_left()
        self._tracker.save()

    # Listing

    def _list(self, folder: str) -> int:
        """Gives the number of UIDs that were handed out, to no message that is there now."""
        status = self._mailbox.status(folder)
        has_met = self._is_trained and self._tracker.has_met(folder)
        old: Origin = "renumbered" if has_met else "found"
        known = self._tracker.cursor(folder, status)
        _, first, found_below = known or Cursor(status.validity, 1, status.next_uid)
        uids = self._mailbox.uids(folder, first, status.next_uid)
        if not known:
            self._tracker.note_renumbered(folder)
        if not known or status.next_uid > first:
            self._tracker.set_cursor(folder, Cursor(status.validity, status.next_uid, found_below))
        origins = ((uid, old if uid < found_below else "new") for uid in uids)
        self._waiting.add(folder, self._folders.role(folder), status.validity, origins)
        self.statuses[folder] = status
        return max(0, status.next_uid - first - len(uids)) if first >= found_below else 0

    def _list_inbox_and_junk(self) -> None:
        """If mail left Junk unseen, any new mail in the Inbox may be that, and none is moved."""
        junk = self._folders.junk
        # In this order, whatever the Inbox has from Junk is missed in Junk.
        inbox_gaps, junk_gaps = self._list(INBOX), self._list(junk)
        unknown = self._waiting.without_outline(junk, refused=None)
        self._waiting.note_gone(junk, {*unknown} - self._mailbox.among(junk, unknown, "UNDELETED"))
        ours = sum(map(len, self._tracker.pending("moving", INBOX, self.statuses[INBOX].validity)))
        has_gap = junk_gaps > ours and not self._skips_uids(junk_gaps - ours, inbox_gaps)
        if self._waiting.forget_unknown(junk) or has_gap:
            self._waiting.doubt_the_inbox()
        self._tracker.save()

    def _skips_uids(self, junk_gaps: int, inbox_gaps: int) -> bool:
        """Whether gaps are too common to mean that mail came and went."""
        junk = self._folders.junk
        validity, next_uid, _ = self.statuses[junk]
        uids = self._tracker.latest_uids(junk, validity, _NUMBERING_SAMPLE)
        lately = next_uid - uids[-1] - len(uids) if uids else 0
        return max(lately, junk_gaps) + inbox_gaps > 1 + len(uids) / 4

    def _list_kept_folders(self) -> None:
        start = time.monotonic()
        for folder in self._folders.kept:
            with self._patience.dispensable():
                self._list(folder)
        self._tracker.save()
        self.review_seconds += time.monotonic() - start
        for folder in self._folders.kept.keys() & self.statuses:
            self._outline(folder, refused=False)

    # Downloading

    def _outline(self, folder: str, *, refused: bool) -> None:
        uids = self._waiting.without_outline(folder, _OUTLINES, refused=refused)
        for answer in self._patience.ask(self._mailbox.outlines, folder, pages(uids)):
            self.outcome.counts["large"] += self._waiting.set_outlines(folder, answer.found)
            self._note(folder, answer)

    def _read_news(self) -> None:
        self._list_inbox_and_junk()
        for folder in (self._folders.junk, INBOX):
            self._outline(folder, refused=False)
            while entries := self._waiting.news(folder, _SLICE):
                self._read(entries)

    def _read_sent(self, *, retry: bool) -> None:
        """Only headers, so no outline is needed and no message is too large."""
        refused = None if retry else False
        for folder in self._folders.sent:
            with self._patience.dispensable():
                self._list(folder)
                uids = self._waiting.without_outline(folder, _SLICE, refused=refused)
                for answer in self._patience.ask(self._mailbox.heads, folder, pages(uids)):
                    self._tracker.note_download(sum(map(len, answer.found.values())))
                    learn_sent(self._task, self.outcome, answer.found.values())
                    self._waiting.note_downloaded(folder, answer.found)
                    self._note(folder, answer)

    def _next_slice(self) -> list[Entry]:
        """The newest older mail, with Junk given an equal share so that both classes are met."""
        junk = self._folders.junk
        both = ([junk], self.statuses.keys() - {junk})
        in_turn = itertools.zip_longest(*(self._waiting.newest(each, _SLICE) for each in both))
        chosen, room = [], min(self._allowance(), _SLICE_BYTES)
        for entry in itertools.islice(filter(None, itertools.chain(*in_turn)), _SLICE):
            if room <= 0:
                break
            chosen.append(entry)
            room -= entry.size
        return chosen

    def _read_refused(self, folders: Collection[str]) -> None:
        for folder in {folder for folder, _ in self._waiting.stuck(folders)}:
            with self._patience.dispensable():
                self._outline(folder, refused=True)
            with self._patience.dispensable():
                self._read(self._waiting.refused(folder, _SLICE))

    def _read(self, entries: Sequence[Entry]) -> None:
        by_folder: dict[str, dict[int, Entry]] = {}
        for entry in entries:
            by_folder.setdefault(entry.folder, {})[entry.uid] = entry
        for folder, by_uid in by_folder.items():
            batches = pages(by_uid, (entry.size for entry in by_uid.values()))
            for answer in self._patience.ask(self._mailbox.mails, folder, batches):
                taken = self._take_in((by_uid[uid], mail) for uid, mail in answer.found.items())
                self._waiting.note_downloaded(folder, taken)
                self._waiting.note_refused(folder, answer.found.keys() - taken)
                self._note(folder, answer)

    def _note[Found](self, folder: str, answer: Answer[Found]) -> None:
        self._waiting.note_gone(folder, answer.gone)
        self._waiting.note_refused(folder, answer.refused)
        self._tracker.save()

    def _allowance(self) -> float:
        return self._mailbox.account.daily_megabytes * 1e6 - self._tracker.downloaded_today()

    def _work_left(self) -> str:
        junk, kept, sent = self._folders
        stuck = self._waiting.stuck([INBOX, junk, *kept, *sent])
        if not stuck and not self._patience.has_left_work:
            return ""
        which = [f"UID {uid} in {folder}" for folder, uid in stuck[:_SHOWN]]
        more = f" and {len(stuck) - _SHOWN:,} more" if stuck[_SHOWN:] else ""
        unread = f"could not get {', '.join(which)}{more}" if stuck else ""
        return "; ".join(filter(None, [self._patience.last_refusal, unread]))

    # Learning

    def _take_in(self, mails: Iterable[tuple[Entry, Mail]]) -> set[int]:
        """Gives the UIDs of all but those whose earlier place the server would not show."""
        lessons, taken = [], set()
        for entry, mail in mails:
            self._tracker.note_download(len(mail.raw))
            with self._patience.dispensable():
                if lesson := self._remember(entry, mail):
                    lessons.append((mail.raw, lesson))
                taken.add(entry.uid)
        learn(self._task, self.outcome, lessons)
        return taken

    def _remember(self, entry: Entry, mail: Mail) -> Label | None:
        role = self._folders.role(entry.folder)
        history = self._tracker.history(mail.identity) or [*self._undownloaded(entry)]
        lesson, stage = Arrival(mail, entry.origin, history, self._known).meaning(role)
        if lesson:
            self._tracker.settle(mail.identity)
        if stage == "unjudged":
            self._sorter.hold(mail)
        place = (role, entry.folder, entry.validity, entry.uid)
        self._tracker.add(Sighting(mail.identity, mail.checksum, mail.arrived, *place, stage))
        return lesson

    def _undownloaded(self, entry: Entry) -> Iterator[Sighting]:
        """Where a message may have been, while we knew only its size and its time of arrival."""
        for twin in self._waiting.twins(entry) if entry.arrived else ():
            place = (twin.role, twin.folder, twin.validity, twin.uid)
            is_unjudged = (twin.role, twin.origin) == ("inbox", "new")
            sighting = Sighting(
                b"", -1, twin.arrived, *place, "unjudged" if is_unjudged else "left"
            )
            if self._is_gone(sighting):
                yield sighting

    def _is_gone(self, sighting: Sighting) -> bool:
        folder = sighting.folder
        if folder not in (INBOX, self._folders.junk) and folder not in self._folders.kept:
            return True
        return not self._mailbox.holds(folder, sighting.validity, sighting.uid)

    def _check_presumed(self) -> None:
        check_presumed(self._task, self.outcome)
        self._is_trained = True

    def _learn_what_stayed(self) -> None:
        """Mail that taught nothing when it came is ham once it has been read and left there."""
        start = time.monotonic()
        for folder, status in self.statuses.items():
            with self._patience.dispensable():
                for page in self._tracker.pending("left", folder, status.validity):
                    self._learn_if_kept(folder, {sighting.uid: sighting for sighting in page})
        self.review_seconds += time.monotonic() - start

    def _learn_if_kept(self, folder: str, page: dict[int, Sighting]) -> None:
        there = self._mailbox.among(folder, page)
        read = self._mailbox.among(folder, there, "SEEN", "UNDELETED")
        now, due = time.time(), []
        for uid, sighting in page.items():
            since = (sighting.read_since or now) if uid in read else None
            if uid not in there:
                self._tracker.update([sighting._replace(stage="settled")])
            elif since != sighting.read_since:
                self._tracker.update([sighting._replace(read_since=since)])
            if since and now - since >= self._mailbox.account.kept_hours * 3600:
                due.append(uid)
        self._tracker.save()
        for mails, _, _ in self._patience.mails(folder, due if self._allowance() > 0 else ()):
            learn(self._task, self.outcome, [(mail.raw, "ham") for mail in mails.values()])
            self._tracker.note_download(sum(len(mail.raw) for mail in mails.values()))
            self._tracker.update(page[uid]._replace(stage="settled") for uid in mails)
            self._tracker.save()
            if self._allowance() <= 0:
                break

    # Filtering

    def _has_unjudged(self) -> bool:
        return any(self._tracker.pending("unjudged", INBOX, self.statuses[INBOX].validity))

    def _filter(self) -> None:
        while self._is_trained:
            validity, moved = self.statuses[INBOX].validity, self.outcome.counts["moved"]
            if self._has_unjudged():
                if self._tracker.unchecked()["junk"]:
                    self._check_presumed()
                with self._patience.dispensable():
                    self._sorter.judge(validity)
            if self._task.dry_run:
                return
            with self._patience.dispensable():
                self._sorter.move(validity, self._folders.junk)
            if self.outcome.counts["moved"] == moved:
                return
            self._read_news()  # at once, or a quick rescue of our own move would leave a gap
