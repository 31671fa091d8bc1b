import functools
import json
from argparse import ArgumentParser, Namespace
from collections import Counter

from hamsift.cli.batch import Batch, message_of
from hamsift.cli.source_options import add_source_arguments, items_from
from hamsift.cli.store_options import add_store_arguments, open_filter
from hamsift.cli.terminal import ProgressBar, counted, figures
from hamsift.errors import MessageError, SettingsError, SourceError
from hamsift.report import MODERATOR
from hamsift.sources import Item
from hamsift.store.learning import Teaching
from hamsift.system.parallel import cores
from hamsift.verdict import Label
lazy from hamsift.cli import mailboxes
lazy from hamsift.cli.attached import originals
lazy from hamsift.sources.special_folders import kind_of, label_of


def add_arguments(parser: ArgumentParser) -> None:
    labels = parser.add_mutually_exclusive_group()
    for label in ("spam", "ham"):
        labels.add_argument(
            f"--{label}", dest="label", action="store_const", const=label, help=f"all is {label}"
        )
    labels.add_argument(
        "--moved-to",
        metavar="FOLDER",
        help="spam if that names a Junk folder; no lesson if a trash, Sent or the like; else ham",
    )
    labels.add_argument(
        "--mailboxes",
        nargs="+",
        metavar="DIR",
        help="learn what is new in people's mail homes: Junk is spam, and read or filed mail ham",
    )
    parser.add_argument("--dry-run", action="store_true", help="with --mailboxes: show the plan")
    parser.add_argument("--user", help="whose reports these are (default: the operator's)")
    parser.add_argument(
        "--channel",
        type=str.lower,
        metavar="SITE",
        help="teach as the moderator of the site whose key has this name, or as its --user",
    )
    parser.add_argument(
        "--attached",
        action="store_true",
        help="learn the messages inside each forward or ARF report, and not the wrapper",
    )
    parser.add_argument("--json", action="store_true", help="print the summary as JSON")
    add_source_arguments(parser)
    add_store_arguments(parser)


def run(arguments: Namespace) -> int:
    if arguments.mailboxes:
        if arguments.channel is not None:
            raise SettingsError("--channel names a site, and --mailboxes learns people's mail")
        return mailboxes.run(arguments)
    if arguments.dry_run:
        raise SettingsError("--dry-run goes with --mailboxes")
    is_moved = arguments.moved_to is not None
    if is_moved:
        arguments.label = label_of(kind_of(arguments.moved_to))
    items = items_from(arguments, labels=arguments.label is None and not is_moved, teaching=True)
    if is_moved and arguments.label is None:
        items = filter(lambda _: False, items)  # still read, or a pipe's writer would fail
    if arguments.attached:
        items = originals(items)
    batch = Batch(items, lambda item: teaching_of(item, arguments.label))
    counts: Counter[str] = Counter()
    with open_filter(arguments, create=True) as spam_filter, ProgressBar("learning") as progress:
        user, channel = arguments.user, arguments.channel
        role = MODERATOR if channel and user is None else ""
        learn = functools.partial(
            spam_filter.learn_each, user=user, channel=channel, role=role, workers=cores()
        )
        for item, outcome in batch.through(learn):
            progress()
            if outcome in ("learned", "replaced"):
                counts[arguments.label or item.label or ""] += 1
            if outcome in ("replaced", "known"):
                counts[outcome] += 1
        summary = {key: counts[key] for key in ("spam", "ham", "replaced", "known")}
        model = spam_filter.describe()
    if arguments.json:
        print(json.dumps({**summary, "errors": batch.errors, "model": model}))
    else:
        print(
            f"learned {counts['spam']:,} spam and {counts['ham']:,} ham ({counts['replaced']:,} "
            f"relabelled); {counts['known']:,} already known; {counted(batch.errors, 'error')}"
        )
        if spam_filter.engine != "online":
            print(f"{spam_filter.engine}: {figures(model)}")
    # A table is learned without its bad rows. Any other error leaves a message unlearned.
    return 0 if counts and batch.errors == batch.bad_rows else batch.status


def teaching_of(item: Item, flag: Label | None) -> Teaching:
    message, label = message_of(item), item.label or flag
    if label is None:
        raise SourceError(f"{item.source} has no label of its own: say --spam or --ham")
    if flag not in (None, label):
        raise MessageError(f"is labelled {label}, so it was not learned as {flag}")
    return item.report or (message, label)
