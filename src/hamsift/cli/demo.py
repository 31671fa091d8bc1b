import tempfile
import textwrap
from argparse import ArgumentParser, Namespace

from hamsift import demo
from hamsift.cli.verdicts import evidence_lines, verdict_line
from hamsift.filter import Filter
from hamsift.reading import read


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--engine", help="online (the default), graham or svm")


def run(arguments: Namespace) -> int:
    with (
        tempfile.TemporaryDirectory(prefix="hamsift-demo-") as folder,
        Filter(folder, arguments.engine, settings={}, durable=False) as spam_filter,
    ):
        learned = spam_filter.learn_many(demo.lessons()).total()
        print(f"Learned {learned} examples in a throw-away store. Now some that it has not seen.")
        print("Each has its verdict, its probability of spam, and why: + for spam, - for ham.\n")
        labels = []
        for message, truth in demo.unseen():
            verdict, document = spam_filter.explain(message), read(message)
            labels.append("right" if verdict.label == truth else verdict.label)
            title = " ".join((document.subject or document.text).split())
            kind = "mail" if document.is_mail else "comment"
            print(verdict_line(f"{kind}: {textwrap.wrap(title, 56)[0]}", verdict))
            print(*evidence_lines(verdict.evidence[:3]), sep="\n")
    right, unsure = labels.count("right"), labels.count("unsure")
    print(f"\n{right} right, {unsure} unsure, {len(labels) - right - unsure} wrong.")
    print("Next, your own mail: hamsift learn --spam JUNK && hamsift learn --ham INBOX")
    return 0
