import contextlib
import itertools
import json
import random
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from typing import get_args

from hamsift.cli.batch import Batch
from hamsift.cli.learn import teaching_of
from hamsift.cli.numbers import at_least, percent
from hamsift.cli.output import private_output
from hamsift.cli.source_options import add_source_arguments, items_from
from hamsift.cli.store_options import add_store_arguments, settings_from
from hamsift.cli.terminal import ProgressBar, aligned, printable, say
from hamsift.engines.online.decision import LEAST_SPAM_SCORE
from hamsift.errors import MessageError, SourceError
from hamsift.evaluation import plots
from hamsift.evaluation.measures import Measures, Threshold, find_threshold, measure, worst_mistakes
from hamsift.evaluation.replay import Feedback, Judged, replay, throw_away_filter
from hamsift.report import OPERATOR, SENT, Report
from hamsift.sources import Item, SourceOptions, read_sources
from hamsift.store.learning import Teaching, report_of
from hamsift.system.parallel import cores, each
from hamsift.verdict import Label

_ROWS = {
    "one_minus_roca_percent": "(1-ROCA)%",
    "ham_lost_percent": "ham lost %",
    "spam_missed_percent": "spam missed %",
    "unsure_percent": "unsure %",
    "spam_missed_at_0_1_percent": "spam missed % at 0.1% ham lost",
    "calibration_error": "calibration error",
}


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    for label in ("spam", "ham"):
        help = f"a source that is all {label}; implies --shuffle"
        add(f"--{label}", action="append", default=[], metavar="SOURCE", help=help)
    add(
        "--feedback",
        choices=get_args(Feedback),
        default="all",
        help="what is learned: every label (the default); mistakes and unsures; the first 100 and "
        "then half of the wrongly delivered or junked; or the first third alone",
    )
    add("--delay", type=at_least(0), default=0, metavar="N", help="learn labels N messages late")
    add("--shuffle", type=int, metavar="SEED", help="replay in a random order")
    add("--ham-lost", type=percent, metavar="PERCENT", help="find the line that loses so much ham")
    add("--worst", type=at_least(0), default=5, metavar="N", help="mistakes to list for each class")
    add("--scores", metavar="FILE", help="write each message's verdict as JSON Lines")
    add("--plot", metavar="FILE", help="draw the ROC and learning curves")
    add("--force", action="store_true", help="replace the scores file if it exists")
    add("--json", action="store_true", help="print the figures as JSON")
    add_source_arguments(parser)
    add_store_arguments(parser)


def run(arguments: Namespace) -> int:
    figure = plots.new_figure(arguments.plot) if arguments.plot else None
    batch = Batch(_items(arguments), lambda item: teaching_of(item, None))
    with contextlib.ExitStack() as stack:
        if arguments.scores:
            output = stack.enter_context(private_output(arguments.scores, replace=arguments.force))
        results, engine = _replay(batch, arguments)
        if arguments.scores:
            output.writelines(json.dumps(result._asdict()) + "\n" for result in results)
    later = results[len(results) // 2 :]
    whole, second_half = measure(results), measure(later)
    worst = worst_mistakes(results, arguments.worst)
    threshold = find_threshold(later, arguments.ham_lost) if arguments.ham_lost else None
    if arguments.ham_lost and not threshold:
        say("found no threshold, since the second half lacks a class: try --shuffle 0")
    if figure:
        plots.draw(figure, results, arguments.plot)
    if arguments.json:
        figures = {"engine": engine, "messages": len(results), **whole._asdict()}
        figures["second_half"] = second_half._asdict()
        figures["threshold"] = threshold and threshold._asdict()
        print(json.dumps({**figures, "worst": [mistake._asdict() for mistake in worst]}))
    else:
        _print(engine, whole, second_half, worst)
        if threshold:
            _print_threshold(engine, threshold)
    return batch.status


def _items(arguments: Namespace) -> Iterator[Item]:
    def labelled(label: Label) -> Iterable[Item]:
        names = getattr(arguments, label)
        items = read_sources(names, SourceOptions(labels=False), say) if names else ()
        return (item._replace(label=item.label or label) for item in items)

    only_folders = (arguments.spam or arguments.ham) and not arguments.sources
    own = () if only_folders else items_from(arguments, labels=True)
    return itertools.chain(own, labelled("spam"), labelled("ham"))


def _replay(batch: Batch[Teaching], arguments: Namespace) -> tuple[list[Judged], str]:
    def reports(teachings: Iterable[Teaching]) -> Iterator[Report | MessageError]:
        return each(lambda teaching: report_of(teaching, OPERATOR), teachings, cores())

    stream: Iterable[tuple[str, Report]] = (
        (item.source, report._replace(reporter=OPERATOR))
        for item, report in batch.through(reports)
        if report and report.reporter.role != SENT
    )
    if arguments.shuffle is not None or arguments.spam or arguments.ham:
        stream = list(stream)
        random.Random(arguments.shuffle or 0).shuffle(stream)
    results = []
    with (
        throw_away_filter(arguments.engine, settings_from(arguments)) as judge,
        ProgressBar("replaying") as progress,
    ):
        for result in replay(judge, stream, arguments.feedback, arguments.delay):
            results.append(result)
            progress()
    if len({result.truth for result in results}) < 2:
        raise SourceError("evaluating needs both spam and ham, and these sources lack one")
    return results, judge.engine


def _print(engine: str, whole: Measures, second_half: Measures, worst: list[Judged]) -> None:
    rows = [[f"{engine}: {whole.spam:,} spam, {whole.ham:,} ham", "all", "second half"]]
    for key, title in _ROWS.items():
        values = (getattr(part, key) for part in (whole, second_half))
        rows.append([title, *("-" if value is None else f"{value:.4f}" for value in values)])
    print(*aligned(rows), sep="\n")
    if worst:
        print("\nworst mistakes")
    for source, truth, label, _, score in worst:
        print(f"  {truth:4} called {label:6} {score:+7.2f}  {printable(source)}")


def _print_threshold(engine: str, threshold: Threshold) -> None:
    low, high = ("unknown" if s is None else f"{s:.3f}" for s in threshold.score_interval)
    least, most = threshold.ham_lost_interval
    print(f"\nthe line for that loss is a score of {threshold.score:.3f} (95%: {low} to {high})")
    print(
        f"in the second half it loses {threshold.ham_lost_percent:.2f}% of ham (95%: {least:.2f} "
        f"to {most:.2f}) and misses {threshold.spam_missed_percent:.2f}% of spam"
    )
    if threshold.score_interval[1] is None:
        print("there is too little ham here to be sure of so small a loss")
    if engine == "online":
        line = max(threshold.score + 0.0005, LEAST_SPAM_SCORE)
        print(f"to lose no more, set spam_score = {line:.3f} under [online]")
