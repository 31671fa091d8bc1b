import signal
import sys
from argparse import ArgumentParser, Namespace
from typing import TYPE_CHECKING

from hamsift.cli.store_options import add_store_arguments, open_filter
from hamsift.cli.terminal import ProgressBar, counted, printable, say
from hamsift.errors import SettingsError, require
from hamsift.reading import read
from hamsift.verdict import Verdict

if TYPE_CHECKING:
    from hamsift.imap.agent import Round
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
    parser.allow_abbrev = False  # or `--password SECRET` would run the secret as a command
    add_store_arguments(parser)


def run(arguments: Namespace) -> int:
    require("imapclient", "imap")
    from hamsift.imap.account import ImapSettings
    from hamsift.imap.agent import Round, Task
    from hamsift.imap.mailbox import open_mailbox
    from hamsift.imap.memory import open_memory
    from hamsift.imap.watching import watch

    dry_run = arguments.dry_run
    if dry_run and arguments.watch:
        raise SettingsError("a dry run looks once: leave out --watch")
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0 if arguments.watch else 143))
    given = {n: v for n in ImapSettings._fields if (v := getattr(arguments, n, None)) is not None}
    if given.keys() & {"password_command", "token_command"}:
        given = {"password_command": "", "token_command": "", **given}
    with open_filter(arguments, create=True) as spam_filter:
        account = spam_filter.settings.section("imap", ImapSettings)._replace(**given)
        account.check()
        with (
            open_memory(spam_filter.folder, account, dry_run=dry_run) as memory,
            ProgressBar("reading", wanted=not arguments.watch) as progress,
        ):
            on_spam = _show_spam if dry_run else lambda *_: None
            kept = account.kept_hours * 3600
            task = Task(spam_filter, memory, arguments.user, kept, dry_run, on_spam, progress)
            if arguments.watch:
                watch(account, task, _show_news, say)
            with open_mailbox(account) as mailbox:
                folders = mailbox.folders()
                if dry_run:
                    archives = ", ".join(folders.archives) or "none"
                    print(printable(f"Junk: {folders.junk}; Archive: {archives}"))
                only = Round(task, mailbox, folders)
                only.run(review=True)
    _show(only, dry_run=dry_run)
    return 0


def _show_spam(mail: "Mail", verdict: Verdict) -> None:
    document = read(mail.raw)
    print(printable(f"spam {verdict.probability:.3f}  {document.sender}  {document.subject}"))


def _show_news(this: "Round") -> None:
    if this.counts.total():
        _show(this, dry_run=False)


def _show(this: "Round", *, dry_run: bool) -> None:
    counts = this.counts
    learned, moved = ("would learn", "would move") if dry_run else ("learned", "moved")
    line = (
        f"{learned} {counts['spam']:,} spam and {counts['ham']:,} ham; "
        f"{moved} {counted(counts['moved'], 'message')} to Junk"
    )
    if counts["unreadable"]:
        line += f"; {counts['unreadable']:,} could not be read"
    print(line, flush=True)
    if this.not_ready:
        say(f"new mail is not judged yet: {this.not_ready}")
