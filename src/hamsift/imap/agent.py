"""One round over a mailbox: learn what the person did, then judge what is new."""

import time
from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from hamsift.errors import MessageError, NotReady
from hamsift.filter import Filter
from hamsift.imap import meaning
from hamsift.imap.folders import INBOX, Folders
from hamsift.imap.mailbox import PAGE, Mail, Mailbox, Status
from hamsift.imap.memory import Cursor, Memory, Role, Sighting
from hamsift.verdict import Label, Verdict

_HANDLED = {"\\seen", "\\answered", "\\flagged", "\\deleted"}


class Task(NamedTuple):
    """What stays the same from round to round."""

    spam_filter: Filter
    memory: Memory
    user: str | None
    kept_seconds: float
    dry_run: bool
    on_spam: Callable[[Mail, Verdict], object]
    progress: Callable[[int], object]


class _News(NamedTuple):
    """What has come into a folder since the last round."""

    status: Status
    cursor: Cursor
    uids: Sequence[int]

    @property
    def arrivals(self) -> int:
        is_known = self.cursor.next_uid >= self.cursor.found_below
        return self.status.next_uid - self.cursor.next_uid if is_known else 0

    @property
    def missed(self) -> int:
        """How many came and went without our seeing them."""
        return max(0, self.arrivals - len(self.uids))


class Round:
    """Safe to kill anywhere: a lesson is noted after it is learned, which can be done twice,
    and a move before it is made.
    """

    def __init__(self, task: Task, mailbox: Mailbox, folders: Folders) -> None:
        self.counts: Counter[str] = Counter()  # spam and ham learned, moved, unreadable
        self.not_ready = ""
        self._task, self._memory = task, task.memory
        self._mailbox, self._folders = mailbox, folders
        self._memory.drop_unsaved()
        self._started, self._is_trained = self._memory.first_run()
        names = (folders.junk, *folders.archives, INBOX)
        self._news = {name: self._look(name) for name in names}
        self.inbox = self._news[INBOX].status

    def run(self, *, review: bool) -> None:
        """`review` also looks at the mail that stays in the Inbox, which takes longer."""
        junk = self._folders.junk
        unfinished = sum(map(len, self._memory.pending("moving", self.inbox.validity, PAGE)))
        may_be_rescued = self._news[junk].missed > unfinished
        filed = self._trashed() + sum(self._news[n].arrivals for n in self._folders.archives)
        self._learn_strays(self._scan(junk, "junk"), filed)
        for name in self._folders.archives:
            self._scan(name, "archive")
        self._scan(INBOX, "inbox")
        if not self._is_trained:
            self._finish_first_run()
        if review:
            self._learn_kept()
        self._judge(may_be_rescued)
        if not self._task.dry_run and self._move():
            self._news[junk] = self._look(junk)
            self._scan(junk, "junk")
        self._memory.save()

    def _look(self, folder: str) -> _News:
        status = self._mailbox.status(folder)
        cursor = self._memory.cursor(folder, status)
        return _News(status, cursor, self._mailbox.uids(folder, cursor.next_uid, status.next_uid))

    def _trashed(self) -> int:
        """Trash is only counted, never read."""
        if not (trash := self._folders.trash):
            return 0
        status = self._mailbox.status(trash)
        count = _News(status, self._memory.cursor(trash, status), ()).arrivals
        self._memory.advance(trash, status.next_uid)
        return count

    # Learning

    def _scan(self, folder: str, role: Role) -> dict[int, bool]:
        """Learns from a folder's new mail. Gives the UIDs of strays, and whether each is read."""
        status, cursor, uids = self._news[folder]
        strays = {}
        for batch in self._mailbox.read(folder, uids):
            lessons = []
            for mail in batch:
                lesson, stage, is_stray = self._meaning(mail, role, mail.uid < cursor.found_below)
                if lesson:
                    lessons.append((mail.raw, lesson))
                    self._memory.settle(mail.identity)
                if is_stray:
                    strays[mail.uid] = "\\seen" in mail.flags
                place = (role, folder, status.validity, mail.uid)
                self._memory.add(
                    Sighting(mail.identity, mail.checksum, mail.arrived, *place, stage)
                )
                self._memory.advance(folder, mail.uid + 1)
            self._learn(lessons)
            self._memory.save()
            self._task.progress(len(batch))
        self._memory.advance(folder, status.next_uid)
        return strays

    def _meaning(self, mail: Mail, role: Role, was_there: bool) -> meaning.Meaning:
        if was_there and not self._is_trained:
            return meaning.at_first_run(mail, role)
        return meaning.later(
            mail,
            role,
            self._memory.history(mail.identity),
            is_gone=self._is_gone,
            renumbered=was_there,
            first_run=self._started,
        )

    def _is_gone(self, sighting: Sighting) -> bool:
        news = self._news.get(sighting.folder)
        return not (
            news
            and news.status.validity == sighting.validity
            and self._mailbox.among(sighting.folder, [sighting.uid], "UNDELETED")
        )

    def _learn_strays(self, strays: dict[int, bool], filed_elsewhere: int) -> None:
        """The provider put a stray in Junk, unless it passed through the Inbox between rounds."""
        missed = self._news[INBOX].missed
        if len(strays) == missed - filed_elsewhere:
            uids = list(strays)
        else:
            uids = [uid for uid, is_read in strays.items() if is_read]
        if len(uids) <= missed:
            for batch in self._mailbox.read(self._folders.junk, uids):
                self._learn([(mail.raw, "spam") for mail in batch])

    def _learn_kept(self) -> None:
        """Mail that we left in the Inbox is ham once the person has read it and let it stay."""
        now = time.time()
        for page in self._memory.pending("left", self.inbox.validity, PAGE):
            uids = [sighting.uid for sighting in page]
            there = self._mailbox.among(INBOX, uids)
            read = self._mailbox.among(INBOX, uids, "SEEN", "UNDELETED")
            changed, kept = [], []
            for sighting in page:
                since = (sighting.read_since or now) if sighting.uid in read else None
                if since is not None and now - since >= self._task.kept_seconds:
                    kept.append(sighting.uid)
                    changed.append(sighting._replace(stage="settled"))
                elif sighting.uid not in there:
                    changed.append(sighting._replace(stage="settled"))
                elif since != sighting.read_since:
                    changed.append(sighting._replace(read_since=since))
            for batch in self._mailbox.read(INBOX, kept):
                self._learn([(mail.raw, "ham") for mail in batch])
            self._memory.update(changed)
            self._memory.save()

    def _learn(self, lessons: Sequence[tuple[bytes, Label]]) -> None:
        if self._task.dry_run:
            self.counts.update(label for _, label in lessons)
        elif lessons:
            outcomes = self._task.spam_filter.learn_each(lessons, self._task.user)
            for (_, label), outcome in zip(lessons, outcomes, strict=True):
                if isinstance(outcome, MessageError):
                    self.counts["unreadable"] += 1
                elif outcome != "known":
                    self.counts[label] += 1

    def _finish_first_run(self) -> None:
        if not self._task.dry_run and self.counts:
            try:
                self._task.spam_filter.rebuild()  # which mixes the folders' lessons
            except NotReady as problem:
                self.not_ready = str(problem)
        self._memory.finish_first_run()
        self._memory.save()

    # Judging

    def _judge(self, may_be_rescued: bool) -> None:
        """If mail left Junk unseen, any new mail in the Inbox may be that, and none is moved."""
        for page in self._memory.pending("unjudged", self.inbox.validity, PAGE):
            spam = set()
            for batch in self._mailbox.read(INBOX, [] if may_be_rescued else [s.uid for s in page]):
                for mail in batch:
                    try:
                        if not mail.flags & _HANDLED and self._is_spam(mail):
                            spam.add(mail.uid)
                    except NotReady as problem:
                        self.not_ready = str(problem)
                        return
            self._memory.update(
                [s._replace(stage="moving" if s.uid in spam else "left") for s in page]
            )
            self._memory.save()

    def _is_spam(self, mail: Mail) -> bool:
        try:
            verdict = self._task.spam_filter.classify(mail.raw, self._task.user)
        except MessageError:
            self.counts["unreadable"] += 1
            return False
        if verdict.label == "spam":
            self._task.on_spam(mail, verdict)
            self.counts["moved"] += self._task.dry_run
        return verdict.label == "spam"

    def _move(self) -> bool:
        """Also finishes the moves that an earlier round began. Says whether there were any."""
        page: list[Sighting] = []
        for page in self._memory.pending("moving", self.inbox.validity, PAGE):
            copied = [sighting.uid for sighting in page if self._has_copy_in_junk(sighting)]
            if half_moved := self._mailbox.among(INBOX, copied):
                self._mailbox.finish_move(sorted(half_moved))
            others = [sighting.uid for sighting in page if sighting.uid not in copied]
            if unmoved := self._mailbox.among(INBOX, others, "UNDELETED"):
                self._mailbox.move_from_inbox(sorted(unmoved), self._folders.junk)
            self.counts["moved"] += len(half_moved) + len(unmoved)
            self._memory.update([sighting._replace(stage="moved") for sighting in page])
            self._memory.save()
        return bool(page)

    def _has_copy_in_junk(self, sighting: Sighting) -> bool:
        return any(
            other.role == "junk" and other[:3] == sighting[:3] and not self._is_gone(other)
            for other in self._memory.history(sighting.identity)
        )
