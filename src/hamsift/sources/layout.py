"""How a CSV or TSV file is laid out: its delimiter, its quoting, and where its rows begin."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from hamsift.sources.columns import columns_of_labels, is_figure, is_label, role_of
from hamsift.sources.item import SourceOptions
from hamsift.sources.labels import SAMPLE_ROWS
from hamsift.sources.records import Dialect, is_blank, split_records
from hamsift.sources.text import MAX_ROW, TextFile

_DELIMITERS = "\t;,|"  # the rarer in prose first, since the first wins a tie
_TITLE_ROWS = 30
_SHORT_TITLE = 6  # rows; a longer title needs a header that leaves no doubt


class Layout(NamedTuple):
    dialect: Dialect
    width: int
    header: list[str]  # empty where there is none
    header_line: int  # lines before this one are a title
    sample: list[list[str]]  # the first rows of data
    named: bool  # the header has a name that is known
    labelled: bool  # a column holds labels
    evenness: float  # the share of rows that have the usual width


def find_layout(file: TextFile, options: SourceOptions) -> Layout:
    lines = list(_first_lines(file))
    text = "".join(lines)
    layouts = [_layout(lines, _dialect(file, text, mark), options) for mark in _DELIMITERS]
    best = max(layouts, key=lambda one: (one.width > 1, one.named, one.labelled, one.evenness))
    if best.width > 1 and (best.named or best.labelled):
        return best
    single = _layout(lines, Dialect(","), options, width=1)
    # Commas in a list of sentences do not make it a table.
    if best.width == 1 or best.evenness < 0.9 or single.named or _is_punctuation(best, text):
        return single
    return best


def _is_punctuation(layout: Layout, text: str) -> bool:
    delimiter = layout.dialect.delimiter
    if delimiter == "\t" or _columns_of_figures(layout.sample, layout.width):
        return False
    return text.count(f"{delimiter} ") == text.count(delimiter)


def _first_lines(file: TextFile) -> Iterator[str]:
    size = filled = 0
    for line in file.lines():
        yield line
        size += len(line)
        filled += bool(line.strip(_DELIMITERS + " \r\n"))
        if filled > SAMPLE_ROWS or size > MAX_ROW:
            return


def _layout(lines: list[str], dialect: Dialect, options: SourceOptions, width: int = 0) -> Layout:
    records = split_records(iter(lines), dialect)
    filled = [(line, cells) for line, cells, _ in records if cells and not is_blank(cells)]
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
    width = len(header) or width
    return Layout(dialect, width, header, first, sample, named, bool(labels), evenness)


def _dialect(file: TextFile, start: str, delimiter: str) -> Dialect:
    if delimiter != "\t":
        spaced = start.count(f'{delimiter} "') > start.count(f'{delimiter}"')
        return Dialect(delimiter, spaced=spaced)
    # Spreadsheets quote a TSV's cells as they do a CSV's. Scripts just join them with tabs.
    opened = "\t" in start and sum(line.startswith('"') or '\t"' in line for line in file.lines())
    records = split_records(file.lines(), Dialect(delimiter)) if opened else ()
    faults = sum(record.misquoted for record in records)
    # One fault among several quoted cells may be a slip, or a file cut short.
    return Dialect(delimiter, quoting=opened > (4 if faults == 1 else 50 * faults))


def _named_header(rows: list[list[str]], width: int, options: SourceOptions) -> int | None:
    """The row near the top with the most known names. A title may be "Comment" too."""
    best, most = None, 0
    for at, row in enumerate(rows[:_TITLE_ROWS]):
        roles = {role_of(cell, options) for cell in row} - {None}
        if width == 1:
            fits = at < _SHORT_TITLE and len(row) == 1 and "text" in roles
        elif len(roles) > 1:
            fits = at == 0 or not _holds_a_label(row, rows[at + 1 :], options)
        else:
            # One known word may as well be a very short comment.
            fits = bool(roles) and at < _SHORT_TITLE and len(row) > 1
            fits = fits and not _holds_a_label(row, rows[at + 1 :], options)
        if fits and (score := len(roles) + (_filled(row) > 1)) > most:
            best, most = at, score
    return best


def _holds_a_label(row: list[str], below: list[list[str]], options: SourceOptions) -> bool:
    """Not so where "spam" heads a column of 1s and 0s, or "No" one of row numbers."""
    labels = columns_of_labels(below, len(row), options, named=False)
    classes = columns_of_labels(below, len(row), SourceOptions(), named=True)
    return any(
        is_label(cell, options)
        and (not below or at in (classes if role_of(cell, options) == "label" else labels))
        for at, cell in enumerate(row)
    )


def _start_without_names(
    rows: list[list[str]], width: int, labels: list[int], options: SourceOptions
) -> tuple[int, bool]:
    """The first row after any title, and whether it is a header of names that are not known."""
    if width == 1:
        return 0, False
    # Columns of labels or figures show where the data begins.
    telling = labels or _columns_of_figures(rows, width)

    def is_data(row: list[str]) -> bool:
        if _filled(row) < 2:
            return not row[0].strip()  # a title stands in the first column
        return not telling or any(
            is_figure(row[at])
            or is_label(row[at], options)
            or sum(other[at : at + 1] == [row[at]] for other in rows) > 1
            for at in telling
            if at < len(row)
        )

    first = next((at for at, row in enumerate(rows[:_TITLE_ROWS]) if is_data(row)), 0)
    for at in reversed(range(first)):
        if _filled(rows[at]) > 1:
            return at, all(len(cell) <= 30 and cell.count(" ") < 3 for cell in rows[at])
    return (first if first <= _SHORT_TITLE else 0), False


def _columns_of_figures(rows: list[list[str]], width: int) -> list[int]:
    body = [row for row in rows[len(rows) // 2 :] if len(row) >= width]
    return [at for at in range(width) if 2 * sum(is_figure(row[at]) for row in body) > len(body)]


def _filled(row: list[str]) -> int:
    return sum(bool(cell.strip()) for cell in row)
