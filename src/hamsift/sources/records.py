"""CSV's rows, such that one stray quotation mark costs no other row."""

import csv
from collections.abc import Iterator
from typing import NamedTuple

from hamsift.sources.text import FENCE, MAX_ROW

_FENCES = {FENCE + kind for kind in ("", "csv", "tsv", "text")}


class Dialect(NamedTuple):
    delimiter: str
    quoting: bool = True
    spaced: bool = False  # a space follows each delimiter, even before a quotation mark


class Record(NamedTuple):
    line: int
    cells: list[str] | None  # None for a line past MAX_ROW
    misquoted: bool = False  # it breaks CSV's rules, so its quotation marks were taken as text


def is_blank(cells: list[str]) -> bool:
    return not "".join(cells).strip() or (len(cells) == 1 and cells[0] in _FENCES)


def split_records(lines: Iterator[str], dialect: Dialect) -> Iterator[Record]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_ROW))
    taken: list[str] = []  # the lines of the row being read
    waiting: list[str] = []  # a line to read before the next of `lines`

    def feed() -> Iterator[str]:
        size = 0
        while (line := waiting.pop() if waiting else next(lines, None)) is not None:
            size = size + len(line) if taken else len(line)
            taken.append(line)
            if not line or size > MAX_ROW:
                raise csv.Error
            yield line

    def reader(source: Iterator[str]) -> Iterator[list[str]]:
        return csv.reader(
            source,
            delimiter=dialect.delimiter,
            quoting=csv.QUOTE_MINIMAL if dialect.quoting else csv.QUOTE_NONE,
            skipinitialspace=dialect.spaced,
            strict=True,
        )

    def alone(number: int, line: str) -> Record:
        if not line:
            return Record(number, None)
        try:
            return Record(number, next(reader(iter([line.rstrip("\r\n ")]))))
        except csv.Error:
            return Record(number, line.rstrip("\r\n").split(dialect.delimiter), True)

    number = 1
    while True:
        try:
            for cells in reader(feed()):
                yield Record(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            # The line that showed the fault may begin a good row; those before it stand alone.
            if len(taken) > 1:
                waiting.append(taken.pop())
            for line in taken:
                yield alone(number, line)
                number += 1
            taken.clear()
