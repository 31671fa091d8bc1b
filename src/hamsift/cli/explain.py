from argparse import ArgumentParser, Namespace

from hamsift.cli import verdicts
from hamsift.sources import Item
from hamsift.verdict import Verdict


def add_arguments(parser: ArgumentParser) -> None:
    verdicts.add_judging_arguments(parser)


def run(arguments: Namespace) -> int:
    return verdicts.judge_sources(
        arguments, _print_json if arguments.json else _print, explain=True
    )


def _print(item: Item, verdict: Verdict | None) -> None:
    if verdict:
        heading = verdicts.verdict_line(item.source, verdict)
        print(heading, *verdicts.evidence_lines(verdict.evidence), sep="\n")


def _print_json(item: Item, verdict: Verdict | None) -> None:
    if verdict:
        evidence = [piece.as_json() for piece in verdict.evidence]
        print(verdicts.verdict_json(item.source, verdict, evidence=evidence))
