"""Showing whose reports are stored, or about to go."""

from collections.abc import Sequence

from hamsift.cli.terminal import aligned, counted, local_time, printable
from hamsift.ledger.base import Tally

SHOWN = 20


def print_tallies(tallies: Sequence[Tally], trust: Sequence[float | None] = ()) -> None:
    rows = [["reporter", "spam", "ham", "first", "last"]]
    for reporter, spam, ham, first, last in tallies[:SHOWN]:
        name = printable(f"user {reporter}" if reporter.user else str(reporter))
        rows.append([name, f"{spam:,}", f"{ham:,}", local_time(first), local_time(last)])
    if trust:
        for row, cell in zip(
            rows, ["trust", *("" if t is None else f"{t:.2f}" for t in trust)], strict=False
        ):
            row.append(cell)
    if tallies:
        print(*aligned(rows), sep="\n")
    if len(tallies) > SHOWN:
        print(f"and {counted(len(tallies) - SHOWN, 'more reporter')}")


def total(tallies: Sequence[Tally]) -> str:
    spam, ham = sum(t.spam for t in tallies), sum(t.ham for t in tallies)
    return f"{counted(spam + ham, 'report')} ({spam:,} spam, {ham:,} ham)"
