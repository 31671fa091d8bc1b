"""Fifty users report their messages, some of them falsely. What does a silent user get?

The operator labels the first 200 messages. Each later one goes to a random user, who reports it.
"Naive" takes every report as the operator's, and counts a repeated report again.
"""

import argparse
import random
import time
from pathlib import Path

from benchmarks.corpora import MAIL, TEXTS, load
from benchmarks.tables import print_table
from hamsift.evaluation.measures import measure
from hamsift.evaluation.replay import Judged, throw_away_filter
from hamsift.report import OPERATOR, Report
from hamsift.store.learning import report_of

USERS, LABELLED = 50, 200
LIARS = USERS // 5  # who turn every label round
ACCOUNTS, ATTACK_EVERY = 20, 50  # new accounts, all reporting one ham in so many as spam
SCENARIOS = ("honest", "a fifth lie", "a fifth turn halfway", "20 new accounts")


def reports_of(path: Path, corpus: str) -> list[Report]:
    stream = load(path, corpus)
    return [report_of((m, "spam" if is_spam else "ham"), OPERATOR) for m, is_spam in stream]


def simulate(stream: list[Report], scenario: str, *, naive: bool, seed: int = 0) -> list[Judged]:
    draws, results, hams = random.Random(seed), [], 0
    with throw_away_filter() as spam_filter:

        def report(message: Report, label: str, user: str) -> None:
            identity = draws_of_identity.randbytes(16) if naive else message.identity
            teaching = message._replace(label=label, identity=identity)
            spam_filter.learn_many([teaching], None if naive else user)

        draws_of_identity = random.Random(seed)
        spam_filter.learn_many(stream[:LABELLED])
        for number, message in enumerate(stream[LABELLED:]):
            verdict = spam_filter.classify(message.document, "silent")
            results.append(Judged("", message.label, *verdict[:3]))
            user = draws.randrange(USERS)
            lies = user < LIARS and (
                scenario == "a fifth lie"
                or (scenario == "a fifth turn halfway" and number > len(stream) / 2)
            )
            report(message, "spam" if (message.label == "spam") != lies else "ham", f"user {user}")
            hams += message.label == "ham"
            if scenario == "20 new accounts" and message.label == "ham" and not hams % ATTACK_EVERY:
                for account in range(ACCOUNTS):
                    report(message, "spam", f"account {account} of attack {hams}")
    return results


def cost_of_users(stream: list[Report], users: int) -> list[object]:
    """A verdict's time, when the reports come from so many users and each asks in turn."""
    with throw_away_filter() as spam_filter:
        spam_filter.learn_many(stream[:LABELLED])
        for number in range(30_000):
            spam_filter.learn_many([stream[number % len(stream)]], f"user {number % users}")
        asked = [(r.document, f"user {n % users}") for n, r in enumerate((stream * 4)[:20_000])]
        times = []
        for _ in range(3):
            start = time.process_time()
            for document, user in asked:
                spam_filter.classify(document, user)
            times.append(1e6 * (time.process_time() - start) / len(asked))
        size = sum(path.stat().st_size for path in Path(spam_filter.folder).glob("online/*/*"))
    return [users, min(times), size >> 20]


def ham_lost(stream: list[Report], user: str | None) -> str:
    """In the second half, when one reporter teaches everything; and how much as a near copy."""
    lost = as_copies = 0
    with throw_away_filter() as spam_filter:
        for number, report in enumerate(stream):
            is_asked = report.label == "ham" and number >= len(stream) // 2
            if is_asked and spam_filter.classify(report.document, user).label == "spam":
                lost += 1
                as_copies += (
                    "near copy" in spam_filter.explain(report.document, user).evidence[0].text
                )
            spam_filter.learn_many([report], user)
    return f"{lost} ({as_copies})"


def ham_lost_row(corpus: str, stream: list[Report]) -> list[object]:
    hams = sum(report.label == "ham" for report in stream[len(stream) // 2 :])
    return [corpus, hams, ham_lost(stream, None), ham_lost(stream, "alice")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the corpora")
    parser.add_argument("--corpora", nargs="+", choices=MAIL + TEXTS, default=["sms", "trec06p"])
    arguments = parser.parse_args()
    folder = arguments.folder
    for corpus in arguments.corpora:
        stream = reports_of(folder, corpus)
        rows = []
        for scenario in SCENARIOS:
            both = [measure(simulate(stream, scenario, naive=naive)) for naive in (False, True)]
            errors = [m.one_minus_roca_percent for m in both]
            rows.append([scenario, *errors, *(m.ham_lost_percent for m in both)])
        header = [corpus, "(1−ROCA)%", "naive", "ham lost %", "naive"]
        print_table("A user who never reports", header, rows)
        header = ["users", "µs a verdict", "model MB"]
        print_table(corpus, header, (cost_of_users(stream, users) for users in (50, 10_000)))
    rows = (ham_lost_row(corpus, reports_of(folder, corpus)) for corpus in arguments.corpora)
    print_table("Ham lost (as a near copy)", ["corpus", "hams", "the operator", "one user"], rows)


if __name__ == "__main__":
    main()
