"""Errors of hamsift and its peers on the public corpora, by the protocol of the TREC spam track.

The peers take most of an hour. With --keep, their figures are saved and used again.
"""

import argparse
import json
import random
import statistics
from pathlib import Path

from benchmarks.corpora import MAIL, TEXTS, Labelled, load
from benchmarks.filters import FILTERS, Contestant
from benchmarks.tables import print_table
from hamsift.evaluation.measures import measure
from hamsift.evaluation.replay import Judged

OURS = ("hamsift", "graham")
FIRST_LESSONS = (10, 50, 200)
DRAWS, TESTED = 5, 400
ROCA = "one_minus_roca_percent"


def judged(contestant: Contestant, message: bytes | str, is_spam: bool) -> Judged:
    return Judged("", "spam" if is_spam else "ham", *contestant.judge(message)[:3])


def replayed(name: str, stream: list[Labelled], *, mistakes_only: bool) -> dict:
    results = []
    with FILTERS[name]() as contestant:
        for message, is_spam in stream:
            results.append(result := judged(contestant, message, is_spam))
            if not mistakes_only or result.label != result.truth:
                contestant.learn(message, is_spam)
    if name not in OURS:  # a peer's score is no probability
        results = [result._replace(probability=0.5) for result in results]
    return {ROCA: getattr(measure(results), ROCA), "late": measure(results[len(results) // 2 :])}


def first_lessons(name: str, stream: list[Labelled]) -> list[float]:
    """The mean error on unseen messages, after so many random lessons that hold both classes."""
    errors: list[list[float]] = [[] for _ in FIRST_LESSONS]
    draws = random.Random(0)
    while len(errors[0]) < DRAWS:
        drawn = draws.sample(stream, FIRST_LESSONS[-1] + TESTED)
        if len({is_spam for _, is_spam in drawn[: FIRST_LESSONS[0]]}) < 2:
            continue
        with FILTERS[name]() as contestant:
            for column, start, end in zip(errors, (0, *FIRST_LESSONS), FIRST_LESSONS, strict=False):
                for lesson in drawn[start:end]:
                    contestant.learn(*lesson)
                results = [judged(contestant, *test) for test in drawn[-TESTED:]]
                column.append(getattr(measure([r._replace(probability=0) for r in results]), ROCA))
    return [statistics.mean(column) for column in errors]


def figures_of(name: str, corpus: str, stream: list[Labelled], keep: Path | None) -> dict:
    saved = keep / f"{name} {corpus}.json" if keep and name not in OURS else None
    if saved and saved.exists():
        return json.loads(saved.read_text())
    figures = {
        "all": replayed(name, stream, mistakes_only=False),
        "mistakes": replayed(name, stream, mistakes_only=True),
        "first": first_lessons(name, stream),
    }
    if saved:
        saved.parent.mkdir(exist_ok=True)
        saved.write_text(json.dumps(figures))
    return figures


def print_tables(figures: dict[str, dict[str, dict]], names: list[str]) -> None:
    def compare(title: str, cell) -> None:
        rows = [
            [corpus, *(cell(row[name]) if name in row else None for name in names)]
            for corpus, row in figures.items()
        ]
        print_table(title, ["corpus", *names], rows)

    compare("(1−ROCA)%, every label learned", lambda f: f["all"][ROCA])
    compare("(1−ROCA)%, mistakes and unsures learned", lambda f: f["mistakes"][ROCA])
    compare(
        f"(1−ROCA)% after {' / '.join(map(str, FIRST_LESSONS))} lessons",
        lambda f: " / ".join(f"{error:.{1 if error >= 1 else 2}f}" for error in f["first"]),
    )
    for name in set(OURS) & set(names):
        columns = ["ham lost %", "spam caught %", "unsure %", "calibration error"]
        print_table(
            f"{name}'s verdicts over the second half: every label / mistakes and unsures",
            ["corpus", *columns],
            [[corpus, *_verdict_cells(row[name])] for corpus, row in figures.items()],
        )


def _verdict_cells(figures: dict) -> list[str]:
    both = [figures["all"]["late"], figures["mistakes"]["late"]]
    return [
        " / ".join(f"{m.ham_lost_percent:.2f}" for m in both),
        " / ".join(f"{100 - m.spam_missed_percent:.1f}" for m in both),
        " / ".join(f"{m.unsure_percent:.1f}" for m in both),
        " / ".join(f"{m.calibration_error:.3f}" for m in both),
    ]


def draw(figures: dict[str, dict[str, dict]], names: list[str], path: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    for name, marker in zip([n for n in names if n != "graham"], "osD^v", strict=False):
        points = [
            (row[name]["all"][ROCA], corpus) for corpus, row in figures.items() if name in row
        ]
        style = {"s": 90, "color": "black"} if name == "hamsift" else {"s": 36}
        axes.scatter(*zip(*points, strict=True), label=name, marker=marker, zorder=2, **style)
    axes.set(
        xscale="log", xlabel="(1−ROCA)%: pairs of ham and spam ranked wrongly. Left is better."
    )
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=5, frameon=False)
    figure.savefig(path, dpi=110)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the corpora")
    parser.add_argument("--filters", nargs="+", choices=FILTERS, default=list(FILTERS))
    parser.add_argument("--corpora", nargs="+", choices=MAIL + TEXTS, default=MAIL + TEXTS)
    parser.add_argument("--keep", type=Path, metavar="FOLDER", help="for the peers' figures")
    parser.add_argument("--plot", metavar="FILE")
    arguments = parser.parse_args()
    figures = {}
    for corpus in arguments.corpora:
        stream = load(arguments.folder, corpus)
        names = [n for n in arguments.filters if n != "scikit-learn" or corpus in TEXTS]
        figures[corpus] = {n: figures_of(n, corpus, stream, arguments.keep) for n in names}
    print_tables(figures, arguments.filters)
    if arguments.plot:
        draw(figures, arguments.filters, arguments.plot)


if __name__ == "__main__":
    main()
