import dataclasses
import os
import signal
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from hamsift.cli.doubts import set_aside_line
from hamsift.cli.store_options import add_store_arguments, open_filter
from hamsift.cli.terminal import counted, printable, say
from hamsift.errors import SettingsError, require
from hamsift.reading import read
from hamsift.report import Report
from hamsift.verdict import Verdict
lazy from hamsift.imap.account import ImapSettings, TryLater
lazy from hamsift.imap.mailbox import open_mailbox
lazy from hamsift.imap.running import catch_up, watch
lazy from hamsift.imap.task import Outcome, Task
lazy from hamsift.imap.tracker import open_tracker

if TYPE_CHECKING:
    from hamsift.imap.folders import Folders
    from hamsift.imap.mailbox import Mail


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--watch", action="store_true", help="keep running, and act on new mail")
    parser.add_argument(
        "--dry-run", action="store_true", help="say what would be learned and moved, and do neither"
    )
    parser.add_argument("--user", help="whose lessons these are (default: the operator's)")
    account = parser.add_argument_group(
        "the mailbox",
        "Each can also be set in the settings' [imap] table. Without a command, the secret is "
        "HAMSIFT_IMAP_PASSWORD or HAMSIFT_IMAP_TOKEN.",
    )
    account.add_argument("--host")
    account.add_argument("--port", type=int, help="default: 993, or 143 with --starttls")
    account.add_argument("--starttls", action="store_true", default=None, help="not TLS at once")
    account.add_argument("--ca-file", metavar="FILE", help="trust this authority's certificates")
    account.add_argument("--login", metavar="NAME")
    account.add_argument("--password-command", metavar="COMMAND", help="prints the password")
    account.add_argument("--token-command", metavar="COMMAND", help="prints an OAuth access token")
    account.add_argument("--junk", metavar="FOLDER", help="default: the one that the server marks")
    account.add_argument("--archive", metavar="FOLDER", help="default: likewise, if there is one")
    account.add_argument(
        "--skip",
        action="append",
        metavar="FOLDER",
        help="learn nothing from it; may have a *, and may be repeated",
    )
    account.add_argument(
        "--daily-megabytes",
        type=float,
        metavar="N",
        help="older mail waits once so much is downloaded in a day (default: 500)",
    )
    parser.allow_abbrev = False  # or `--password SECRET` would run the secret as a command
    add_store_arguments(parser)


def run(arguments: Namespace) -> int:
    require("imapclient", "imap")
    dry_run = arguments.dry_run
    if dry_run and arguments.watch:
        raise SettingsError("a dry run looks once: leave out --watch")
    _exit_on_sigterm(0 if arguments.watch else 143)
    given = {n: v for n in ImapSettings._fields if (v := getattr(arguments, n, None)) is not None}
    if given.keys() & {"password_command", "token_command"}:
        given = {"password_command": "", "token_command": "", **given}
    with open_filter(arguments, create=True) as spam_filter:
        account = spam_filter.settings.section("imap", ImapSettings)._replace(**given)
        account.check()
        with open_tracker(spam_filter.folder, account, dry_run=dry_run) as tracker:
            on_spam = _show_spam if dry_run else lambda *_: None
            task = Task(spam_filter, tracker, arguments.user, dry_run, on_spam, _show_set_aside)
            if arguments.watch:
                watch(account, task, _show_news, say)
            return _run_once(account, task)


def _exit_on_sigterm(status: int) -> None:
    def stop(*_: object) -> None:
        signal.alarm(5)  # to try again, since Python drops what is raised inside a finalizer
        sys.exit(status)

    signal.signal(signal.SIGTERM, stop)
    signal.signal(signal.SIGALRM, stop)


def _run_once(account: ImapSettings, task: Task) -> int:
    total = Outcome()

    def add(outcome: Outcome) -> None:
        nonlocal total
        total = dataclasses.replace(outcome, counts=total.counts + outcome.counts)
        if outcome.has_more:
            say(_summary(total, dry_run=task.dry_run))

    try:
        with open_mailbox(account) as mailbox:
            if task.dry_run:
                _show_folders(mailbox.folders())
            catch_up(mailbox, task, add)
    except TryLater as refusal:
        _show(total, dry_run=task.dry_run)
        say(f"work is left for the next run: {refusal}")
        return os.EX_TEMPFAIL
    _show(total, dry_run=task.dry_run)
    return 0


def _show_folders(folders: Folders) -> None:
    archives = [name for name, role in folders.kept.items() if role == "archive"]
    print(printable(f"Junk: {folders.junk}; Archive: {', '.join(archives) or 'none'}"))
    filed = [name for name, role in folders.kept.items() if role == "filed"]
    for title, names in (
        ("Your own folders", filed),
        ("Sent, for your correspondents", folders.sent),
    ):
        if names:
            print(printable(f"{title}: {', '.join(sorted(names))}"))


def _show_spam(mail: Mail, verdict: Verdict) -> None:
    document = read(mail.raw)
    print(printable(f"spam {verdict.probability:.3f}  {document.sender}  {document.subject}"))


def _show_set_aside(report: Report, folder: str) -> None:
    print(set_aside_line(report, folder))


def _show_news(outcome: Outcome) -> None:
    if outcome.counts.total():
        _show(outcome, dry_run=False)


def _show(outcome: Outcome, *, dry_run: bool) -> None:
    print(_summary(outcome, dry_run=dry_run), flush=True)
    if outcome.not_ready:
        say(f"new mail is not judged yet: {outcome.not_ready}")


def _summary(outcome: Outcome, *, dry_run: bool) -> str:
    counts = outcome.counts
    learned, moved = ("would learn", "would move") if dry_run else ("learned", "moved")
    later = "to go" if outcome.has_more else "left for tomorrow (see --daily-megabytes)"
    others = {
        "sent, for their recipients": counts["sent"],
        "set aside": counts["set aside"],
        "too large to download": counts["large"],
        "could not be read": counts["unreadable"],
        later: outcome.backlog,
    }
    return (
        f"{learned} {counts['spam']:,} spam and {counts['ham']:,} ham; "
        f"{moved} {counted(counts['moved'], 'message')} to Junk"
    ) + "".join(f"; {count:,} {what}" for what, count in others.items() if count)
