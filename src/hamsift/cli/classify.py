from argparse import ArgumentParser, Namespace

from hamsift.cli.verdicts import add_judging_arguments, judge_sources, verdict_json, verdict_line
from hamsift.sources import Item
from hamsift.verdict import Verdict


def add_arguments(parser: ArgumentParser) -> None:
    add_judging_arguments(parser)


def run(arguments: Namespace) -> int:
    render = verdict_json if arguments.json else verdict_line

    def show(item: Item, verdict: Verdict | None) -> None:
        if verdict:
            print(render(item.source, verdict))

    return judge_sources(arguments, show, explain=False)
