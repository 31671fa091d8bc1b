"""JSON Lines: a table of comments, or an export."""

import json
import re
from collections.abc import Iterator
from itertools import islice

from hamsift.errors import MessageError, SourceError
from hamsift.sources import exported
from hamsift.sources.columns import MAX_COLUMNS, find_columns
from hamsift.sources.item import Item, Note, Row, SourceOptions
from hamsift.sources.labels import SAMPLE_ROWS, Labels, count_labels
from hamsift.sources.streams import shown
from hamsift.sources.text import MAX_ROW, TOO_LONG, TextFile

_HALF_A_PAIR = re.compile("[\ud800-\udfff]")  # what is left of an emoji in a text cut short


def read_json_lines(file: TextFile, options: SourceOptions, note: Note) -> Iterator[Item]:
    sample = list(islice(_first_objects(file), SAMPLE_ROWS))
    if not sample:
        raise SourceError(f"{shown(file.path)}: no line is a JSON object, as JSON Lines needs")
    if exported.VERSION_KEY in sample[0]:
        return _read_export(file)
    return _read_table(file, sample, options, note)


def as_cell(value: object) -> str:
    """A JSON value as a table's cell."""
    if not isinstance(value, str):
        value = "" if value is None else json.dumps(value, ensure_ascii=False)
    return value if value.isascii() else _HALF_A_PAIR.sub("\ufffd", value)


def _parse(line: str) -> dict[str, object] | None:
    try:
        value = _decode(line.rstrip(", \t\r\n"))
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


_decode = json.JSONDecoder(strict=False).decode  # a tab inside a string is no reason to lose a row


def _first_objects(file: TextFile) -> Iterator[dict[str, object]]:
    size = 0
    for line in file.lines():
        if record := _parse(line):
            yield record
            size += len(line)
            if size > MAX_ROW:
                return


def _read_export(file: TextFile) -> Iterator[Item]:
    for source, line in file.filled_lines():
        try:
            report = exported.from_line(line)
        except MessageError as error:
            yield Item(source, None, error=str(error) if line else TOO_LONG)
        except SourceError as error:
            raise SourceError(f"{source}: {error}") from error
        else:
            yield Item(source, report.document, report.label, report=report)


def _read_table(
    file: TextFile, sample: list[dict[str, object]], options: SourceOptions, note: Note
) -> Iterator[Item]:
    table = shown(file.path)
    names = list(dict.fromkeys(name for record in sample for name in record))[:MAX_COLUMNS]
    rows = [[as_cell(record.get(name)) for name in names] for record in sample]
    columns = find_columns(table, names, rows, options)
    key = "" if columns.label is None else names[columns.label]
    values = (as_cell(record.get(key)) for line in file.lines() if (record := _parse(line)))
    labels = Labels(table, count_labels(values if key else (), options), options, key)
    note(f"{table}: {columns.describe(names, options.labels)}{labels.summary}")
    text = names[columns.text]
    used = [(at, names[at]) for at in (columns.text, *columns.poster.values())]
    cells = [""] * len(names)
    for source, line in file.filled_lines():
        record = _parse(line)
        if record is None and line.strip() in ("[", "]"):  # a list with an object on each line
            continue
        if record is None:
            error = "the line is not a JSON object" if line else TOO_LONG
            yield Item(source, None, error=error, row=Row([text], [line.strip()]))
            continue
        row = Row(list(record), list(record.values()))
        if text not in record or isinstance(record[text], dict | list):
            yield Item(source, None, error=f'the line has no text under "{text}"', row=row)
            continue
        for at, name in used:
            cells[at] = as_cell(record.get(name))
        yield labels.item(source, columns.message(cells), as_cell(record.get(key)), row)
