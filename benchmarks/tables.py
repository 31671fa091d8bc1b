"""Figures as Markdown, ready for the docs."""

from collections.abc import Iterable


def print_table(title: str, header: Iterable[str], rows: Iterable[Iterable[object]]) -> None:
    header = list(header)
    print(f"\n{title}\n\n| {' | '.join(header)} |\n{'|---' * len(header)}|")
    for row in rows:
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:,.0f}" if value >= 100 else f"{value:.{2 if value < 0.1 else 3}g}"
    return "" if value is None else f"{value:,}" if isinstance(value, int) else str(value)
