"""What the impersonation signal costs real ham, and how many forgeries it keeps from being ham."""

import argparse
from collections import Counter
from pathlib import Path

from benchmarks.ablation import forged, without
from benchmarks.corpora import MAIL, load
from benchmarks.tables import print_table
from hamsift.evaluation.replay import throw_away_filter
from hamsift.report import OPERATOR
from hamsift.store.learning import report_of

FIRST, TAUGHT = 6000, 3000


def row(folder: Path, name: str) -> list[object]:
    stream = load(folder, name)[:FIRST]
    reports = [report_of((m, "spam" if is_spam else "ham"), OPERATOR) for m, is_spam in stream]
    hams = [report.document for report in reports[TAUGHT:] if report.label == "ham"]
    kept = [report for report in reports[:TAUGHT] if report.label == "ham"]
    forgeries = [report.document for report in forged(kept)]
    with throw_away_filter() as spam_filter:
        spam_filter.learn_many(reports[:TAUGHT])

        def percentages() -> tuple[float, float, float]:
            labels = Counter(verdict.label for verdict in spam_filter.classify_many(hams))
            passed = sum(v.label == "ham" for v in spam_filter.classify_many(forgeries))
            lost, unsure = (100 * labels[label] / len(hams) for label in ("spam", "unsure"))
            return lost, unsure, 100 * passed / len(forgeries)

        with without("impersonation"):
            worse = percentages()
        cells = [f"{a:.2f} / {b:.2f}" for a, b in zip(percentages(), worse, strict=True)]
    return [name, len(hams), *cells]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the corpora")
    folder = parser.parse_args().folder
    heads = ["corpus", "hams", "ham lost %", "ham unsure %", "forgeries that are ham %"]
    print_table("With the signal / without", heads, (row(folder, name) for name in MAIL))


if __name__ == "__main__":
    main()
