from argparse import ArgumentParser, Namespace
from collections.abc import Iterator

from hamsift.cli import times
from hamsift.cli.batch import message_of
from hamsift.cli.source_options import add_source_arguments, items_from
from hamsift.cli.store_options import add_store_arguments, open_filter
from hamsift.cli.tallies import print_tallies, total
from hamsift.cli.terminal import counted, say
from hamsift.document import Message
from hamsift.errors import MessageError, SettingsError
from hamsift.parallel import cores
from hamsift.report import Report


def add_arguments(parser: ArgumentParser) -> None:
    who = parser.add_mutually_exclusive_group()
    who.add_argument("--user", help="this user's reports: all, or those of the sources")
    who.add_argument("--channel", help="this channel's reports: all, or those of the sources")
    parser.add_argument("--since", type=times.moment, metavar="TIME", help=times.HELP)
    parser.add_argument("--dry-run", action="store_true", help="only say what would go")
    add_source_arguments(parser)
    add_store_arguments(parser)


def run(arguments: Namespace) -> int:
    has_sources = arguments.sources or arguments.text
    if has_sources and arguments.since is not None:
        raise SettingsError("give either messages or --since")
    verb = "would forget" if arguments.dry_run else "forgot"
    options = {"channel": arguments.channel, "dry_run": arguments.dry_run}
    status = 0

    def messages() -> Iterator[Message | Report]:
        nonlocal status
        for item in items_from(arguments, labels=False):
            try:
                yield item.report or message_of(item)
            except MessageError as error:
                say(f"{item.source}: {error}")
                status = 1

    with open_filter(arguments) as spam_filter:
        if has_sources or (arguments.user, arguments.channel, arguments.since) == (None,) * 3:
            count = spam_filter.forget_many(messages(), arguments.user, **options)
            print(verb, counted(count, "report"))
        else:
            tallies = spam_filter.forget_reports(
                arguments.user, since=arguments.since, workers=cores(), **options
            )
            print_tallies(tallies)
            print(verb, total(tallies))
    return status
