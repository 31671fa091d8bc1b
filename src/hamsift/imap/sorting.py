"""Judging the Inbox's new mail, and moving the spam."""

import contextlib
from collections.abc import Iterator

from hamsift.errors import MessageError, NotReady, StoreError
from hamsift.history.entry import Entry
from hamsift.history.recorder import entry_for
from hamsift.history.settings import history_settings, keeps_mail
from hamsift.imap.folders import INBOX
from hamsift.imap.mailbox import Mail, Mailbox, pages
from hamsift.imap.meaning import TOUCHED
from hamsift.imap.patience import Answer, Patience
from hamsift.imap.task import Outcome, Task
from hamsift.imap.tracker import Sighting, Stage
from hamsift.reading import read

_AT_HAND_BYTES = 32 << 20


class Sorter:
    """A move is noted before it is made, so a crash cannot make it look like the owner's."""

    def __init__(self, task: Task, outcome: Outcome, mailbox: Mailbox, patience: Patience) -> None:
        self._task, self._tracker, self._outcome = task, task.tracker, outcome
        self._mailbox, self._patience = mailbox, patience
        self._at_hand: dict[int, Mail] = {}
        self._room = _AT_HAND_BYTES
        self._judged: list[Entry] = []

    def hold(self, mail: Mail) -> None:
        """Spares a second download of mail that is about to be judged."""
        if len(mail.raw) <= self._room:
            self._at_hand[mail.uid] = mail
            self._room -= len(mail.raw)

    def judge(self, validity: int) -> None:
        for page in self._tracker.pending("unjudged", INBOX, validity):
            by_uid = {sighting.uid: sighting for sighting in page}
            for mails, gone, _ in self._mails(list(by_uid)):
                try:
                    stages = {uid: self._stage_for(mail) for uid, mail in mails.items()}
                except NotReady as problem:
                    self._outcome.not_ready = str(problem)
                    return
                stages.update(dict.fromkeys(gone, "left"))
                self._tracker.update(by_uid[uid]._replace(stage=to) for uid, to in stages.items())
                self._tracker.save()
                self._record()

    def _record(self) -> None:
        judged, self._judged = self._judged, []
        settings = history_settings(self._task.spam_filter.settings)
        history = self._task.spam_filter.history
        if not self._task.dry_run:
            with contextlib.suppress(StoreError):  # no reason to leave spam in the Inbox
                history.add(judged if settings.enabled else ())
                while history.tidy(settings):
                    pass

    def _mails(self, uids: list[int]) -> Iterator[Answer[Mail]]:
        at_hand = {uid: self._at_hand.pop(uid) for uid in uids if uid in self._at_hand}
        yield Answer(at_hand, set(), set())
        for answer in self._patience.mails(INBOX, [uid for uid in uids if uid not in at_hand]):
            self._tracker.note_download(sum(len(mail.raw) for mail in answer.found.values()))
            yield answer

    def _stage_for(self, mail: Mail) -> Stage:
        if mail.flags & TOUCHED:
            return "left"
        spam_filter, user = self._task.spam_filter, self._task.user
        try:
            verdict = spam_filter.classify(document := read(mail.raw), user)
        except MessageError:
            self._outcome.counts["unreadable"] += 1
            return "left"
        self._judged.append(
            entry_for(
                mail.identity, document, verdict, "imap", user=user or "",
                keeps_text=keeps_mail(spam_filter.settings),
                recipients=(self._mailbox.account.login,),
            )
        )  # fmt: skip
        if verdict.label != "spam":
            return "left"
        self._task.on_spam(mail, verdict)
        self._outcome.counts["moved"] += self._task.dry_run
        return "moving"

    def move(self, validity: int, junk: str) -> None:
        """Also finishes the moves that an earlier round began."""

        def send(_: str, uids: list[int]) -> dict[int, bool]:
            return self._mailbox.send_to(junk, uids)

        for page in self._tracker.pending("moving", INBOX, validity):
            copied = {sighting.uid for sighting in page if self._has_copy_in_junk(sighting)}
            there = self._mailbox.among(INBOX, (sighting.uid for sighting in page))
            self._mailbox.take_out(there & copied)
            self._outcome.counts["moved"] += len(there & copied)
            untouched = ("UNSEEN", "UNANSWERED", "UNFLAGGED", "UNDELETED")
            wanted = self._mailbox.among(INBOX, there - copied, *untouched)
            self._advance(page, {sighting.uid for sighting in page} - (there - copied), "moved")
            self._advance(page, there - copied - wanted, "left")
            for sent, _, _ in self._patience.ask(send, INBOX, pages(sorted(wanted))):
                self._mailbox.take_out(
                    uid for uid, is_still_there in sent.items() if is_still_there
                )
                self._outcome.counts["moved"] += len(sent)
                self._advance(page, set(sent), "moved")

    def _advance(self, page: list[Sighting], uids: set[int], stage: Stage) -> None:
        self._tracker.update(each._replace(stage=stage) for each in page if each.uid in uids)
        self._tracker.save()

    def _has_copy_in_junk(self, sighting: Sighting) -> bool:
        return any(
            other.role == "junk"
            and other[:3] == sighting[:3]
            and self._mailbox.holds(other.folder, other.validity, other.uid)
            for other in self._tracker.history(sighting.identity)
        )
