"""`hamsift learn --mailboxes`."""

import json
import os
from argparse import Namespace
from collections import Counter

from hamsift.cli.doubts import set_aside_line
from hamsift.cli.store_options import open_filter
from hamsift.cli.terminal import ProgressBar, counted, printable, say
from hamsift.errors import SettingsError, SourceError
from hamsift.homes.copies import Copies
from hamsift.homes.layout import Home, find_homes, folders_of
from hamsift.homes.teaching import Run
from hamsift.homes.tracker import open_tracker
from hamsift.sources.special_folders import Kind, label_of
from hamsift.store.location import local_folder, location_of
from hamsift.system.parallel import cores


def run(arguments: Namespace) -> int:
    if arguments.sources or arguments.text or arguments.attached:
        raise SettingsError("--mailboxes takes only mail homes, which follow it")
    problems: list[str] = []
    homes = _with_owners(find_homes(arguments.mailboxes, problems), arguments.user)
    if not homes:
        raise SourceError("; ".join(problems[:3]) or "found no mail home: those are empty")
    for problem in problems:
        say(problem)
    errors = (_show_plan if arguments.dry_run else _learn)(homes, arguments, len(problems))
    return 1 if errors else 0


def _with_owners(homes: list[Home], user: str | None) -> list[Home]:
    """As with `hamsift imap`, one's own mail alone is the operator's."""
    if user is not None:
        if len(owners := {home.owner for home in homes}) > 1 or not user.strip():
            raise SettingsError(f"--user names one owner, and these homes have {len(owners)}")
        return [home._replace(owner=user) for home in homes]
    if all(home.directory == os.path.expanduser("~") for home in homes):
        return [home._replace(owner="") for home in homes]
    return homes


def _learn(homes: list[Home], arguments: Namespace, errors: int) -> int:
    with (
        open_filter(arguments, create=True) as spam_filter,
        open_tracker(spam_filter.folder, dry_run=False) as tracker,
    ):
        this = Run(spam_filter, tracker, say)
        with ProgressBar("learning") as progress:
            this.learn(homes, cores(), progress)
        doubted = this.set_aside(cores())
        model = spam_filter.describe()
    counts, owners = this.counts, {home.owner for home in homes}
    errors += counts["errors"]
    if arguments.json:
        summary = {key: counts[key] for key in ("spam", "ham", "replaced", "known", "sent")}
        listed = [
            {"source": source, "user": report.reporter.user, "label": report.label}
            | {"sender": report.document.sender, "subject": report.document.subject}
            for report, source in doubted
        ]
        more = {"mailboxes": len(owners), "own_verdicts": counts["verdicts"], "set_aside": listed}
        print(json.dumps({**summary, **more, "errors": errors, "model": model}))
        return errors
    for report, source in doubted:
        print(set_aside_line(report, source or str(report.reporter)))
    others = {
        "set aside": len(doubted),
        "sent, for their recipients": counts["sent"],
        "in Junk by hamsift's own verdict": counts["verdicts"],
    }
    print(
        f"learned {counts['spam']:,} spam and {counts['ham']:,} ham ({counts['replaced']:,} "
        f"relabelled) from the mail of {counted(len(owners), 'owner')}; "
        + "".join(f"{count:,} {what}; " for what, count in others.items() if count)
        + f"{counts['known']:,} already known; {counted(errors, 'error')}"
    )
    if len(owners) == 1 and (owner := owners.pop()) and counts["spam"] + counts["ham"]:
        say(f"until others agree with them, these lessons count only for --user {owner}")
    return errors


def _show_plan(homes: list[Home], arguments: Namespace, errors: int) -> int:
    """Makes no store."""
    plan, totals = [], Counter[str]()
    with open_tracker(local_folder(location_of(arguments.store)), dry_run=True) as tracker:
        for home in homes:
            lines = [f"{home.owner or 'the operator'}: {home.path}"]
            try:
                for folder in folders_of(home):
                    use = _use_of(folder.kind)
                    new = sum(1 for _ in Copies(tracker).new_in(home, folder)) if use else 0
                    totals[use] += new
                    lines.append(f"  {folder.name}: {f'{new:,} {use}' if use else 'left out'}")
                    plan.append({"user": home.owner, "path": folder.path, "use": use, "new": new})
            except (OSError, SourceError) as error:
                errors += 1
                say(f"{home.path}: {error}")
            if not arguments.json:
                print(*map(printable, lines), sep="\n")
    if arguments.json:
        print(json.dumps({key: totals[key] for key in ("spam", "ham", "sent")} | {"folders": plan}))
    else:
        print(
            f"would read {totals['spam']:,} spam, {totals['ham']:,} ham and "
            f"{totals['sent']:,} sent, which are new since the last run"
        )
    return errors


def _use_of(kind: Kind) -> str:
    return "sent" if kind == "sent" else label_of(kind) or ""
