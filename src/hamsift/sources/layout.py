"""How a CSV or TSV file is laid out: its delimiter, its quoting, and where its rows begin."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from hamsift.sources.columns import columns_of_labels, is_figure, is_label, role_of
from hamsift.sources.item import SourceOptions
from hamsift.sources.labels import SAMPLE_ROWS
from hamsift.sources.records import Record, split_records
from hamsift.sources.text import MAX_ROW, TextFile

_DELIMITERS = "\t;,|"  # the rarer in prose first, since the first wins a tie
_TITLE_ROWS = 30


class Layout(NamedTuple):
    delimiter: str
    quoting: bool
    width: int
    header: list[str]  # empty where there is none
    header_line: int  # lines before this one are a title
    sample: list[list[str]]  # the first rows of data
    named: bool  # the header has a name that is known
    labelled: bool  # a column holds labels
    evenness: float  # the share of rows that have the usual width


def find_layout(file: TextFile, options: SourceOptions) -> Layout:
    lines = list(_first_lines(file))
    layouts = [_layout(lines, delimiter, options) for delimiter in _DELIMITERS]
    best = max(layouts, key=lambda one: (one.width > 1, one.named, one.labelled, one.evenness))
    if best.width > 1 and (best.named or best.labelled):
        return best
    single = _layout(lines, ",", options, width=1)
    # Commas in a list of sentences do not make it a table.
    if best.width == 1 or best.evenness < 0.9 or single.named or _is_punctuation(best, lines):
        return single
    return best


def _is_punctuation(layout: Layout, lines: list[str]) -> bool:
    text = "".join(lines)
    marks = text.count(layout.delimiter)
    return layout.delimiter != "\t" and text.count(layout.delimiter + " ") == marks


def _first_lines(file: TextFile) -> Iterator[str]:
    size = filled = 0
    for line in file.lines():
        yield line
        size += len(line)
        filled += bool(line.strip(_DELIMITERS + " \r\n"))
        if filled > SAMPLE_ROWS or size > MAX_ROW:
            return


def _layout(lines: list[str], delimiter: str, options: SourceOptions, width: int = 0) -> Layout:
    records = list(split_records(iter(lines), delimiter))
    quoting = delimiter != "\t" or not _quotes_are_text(lines, records)
    if not quoting:
        records = list(split_records(iter(lines), delimiter, quoting))
    filled = [(line, cells) for line, cells, _ in records if cells and "".join(cells).strip()]
    rows = [cells for _, cells in filled]
    widths = Counter(len(row) for row in rows)
    usual = max(widths, key=lambda size: (widths[size] * min(size, 2), -size), default=1)
    width = width or usual
    at = _named_header(rows, width, options)
    named = at is not None
    labels = (
        columns_of_labels(rows[(at or 0) + named :], width, options, False) if width > 1 else []
    )
    if at is None:
        at, has_header = _start_without_names(rows, width, labels, options)
    else:
        has_header = True
    header = rows[at] if has_header else []
    sample = rows[at + has_header :]
    evenness = sum(len(row) == width for row in sample) / max(len(sample), 1)
    if not header and labels == [0] and evenness < 0.9:  # unquoted texts after their labels
        width = 2
    first = filled[at][0] if filled and (at or header) else 1
    return Layout(
        delimiter,
        quoting,
        len(header) or width,
        header,
        first,
        sample,
        named,
        bool(labels),
        evenness,
    )


def _quotes_are_text(lines: list[str], records: list[Record]) -> bool:
    """Spreadsheets quote a TSV's cells as they do a CSV's. Scripts just join them with tabs."""
    opened = sum(line.startswith('"') or '\t"' in line for line in lines)
    # The sample may end inside a quoted cell.
    faults = sum(record.misquoted for record in records) - (len(lines) > SAMPLE_ROWS)
    return faults > 0 and 4 * faults >= opened


def _named_header(rows: list[list[str]], width: int, options: SourceOptions) -> int | None:
    """The row near the top with the most known names. A title may be "Comments" too."""
    best, most = None, 0
    for at, row in enumerate(islice(rows, _TITLE_ROWS)):
        if (len(row) == 1) != (width == 1):
            continue
        labels = [column for column, cell in enumerate(row) if is_label(cell, options)]
        roles = {role_of(cell, options) for cell in row} - {None}
        if labels and _continues(rows, at, labels, options) and not (at == 0 and len(roles) > 1):
            # A row of data, unless "spam" heads a column of 1s and 0s.
            if not _asks_if_spam(rows, at, labels, options):
                break
        score = len(roles) and len(roles) + (sum(map(bool, row)) > 1)
        if score > most and (width > 1 or at < 3):
            best, most = at, score
    return best


def _continues(rows: list[list[str]], at: int, labels: list[int], options: SourceOptions) -> bool:
    """Whether the next row has a label where this one does."""
    below = rows[at + 1] if at + 1 < len(rows) else rows[at]
    return any(column < len(below) and is_label(below[column], options) for column in labels)


def _asks_if_spam(
    rows: list[list[str]], at: int, labels: list[int], options: SourceOptions
) -> bool:
    below = rows[at + 1 :]
    classes = columns_of_labels(below, len(rows[at]), options._replace(spam_label=None), named=True)
    return (
        bool(below)
        and all(
            rows[at][column].strip().lower() in ("no", "n")  # the head of a column of row numbers
            and all(is_figure(row[column]) for row in below[:5] if column < len(row))
            or (role_of(rows[at][column], options) == "label" and column not in classes)
            for column in labels
        )
    )


def _start_without_names(
    rows: list[list[str]], width: int, labels: list[int], options: SourceOptions
) -> tuple[int, bool]:
    """The first row after any title, and whether it is a header of names that are not known."""
    if width == 1:
        return 0, False
    # Columns of labels or figures show where the data begins.
    body = rows[len(rows) // 2 :]
    figures = [
        at for at in range(width) if all(at < len(row) and is_figure(row[at]) for row in body)
    ]

    def is_data(row: list[str]) -> bool:
        if sum(bool(cell.strip()) for cell in row) < 2:
            return False
        if not labels and not figures:
            return True
        return any(
            at < len(row) and (is_figure(row[at]) or _recurs(row[at], at, rows, options))
            for at in labels or figures
        )

    first = next((at for at, row in enumerate(rows[:_TITLE_ROWS]) if is_data(row)), 0)
    above = rows[first - 1] if first else []
    if sum(bool(cell.strip()) for cell in above) < 2:
        return first, False
    return first - 1, all(len(cell) <= 30 and cell.count(" ") < 3 for cell in above)


def _recurs(value: str, column: int, rows: list[list[str]], options: SourceOptions) -> bool:
    return is_label(value, options) or sum(row[column : column + 1] == [value] for row in rows) > 1
