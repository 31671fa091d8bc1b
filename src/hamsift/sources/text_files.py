"""Telling apart the sources that are not mail, and reading the simplest of them."""

import io
import os
import re
from collections.abc import Iterator

from hamsift.errors import SourceError
from hamsift.sources.item import Item, Note, Row, SourceOptions
from hamsift.sources.kinds import JSON_SUFFIXES, TABLE_SUFFIXES, suffix_of
from hamsift.sources.labels import Labels, count_labels
from hamsift.sources.streams import HEAD_BYTES, STANDARD_INPUT, read_message_file, shown
from hamsift.sources.text import MAX_ROW, TOO_LONG, TextFile, text_file

_INDEX_LINE = r"(?i)\s*(spam|ham)[ \t]+(.*\S)"
_COMMENT_LINE = r"(?is)\s*<comment:(.*)>\s*<spam:([^<>]*)>\s*$"
_NOT_TEXT = {
    (b"PK\x03\x04",): "a zip archive or a spreadsheet: unpack it, or save it as CSV",
    (b"\xd0\xcf\x11\xe0", b"!BDN"): "an Excel or Outlook file: save it as CSV, .eml or mbox",
    (b"\xfd7zXZ", b"BZh9", b"\x28\xb5\x2f\xfd"): "compressed, and not with gzip: unpack it",
    (b"%PDF-", b"\x89PNG", b"\xff\xd8\xff", b"GIF8"): "a picture or a PDF, not mail or a table",
}


def read_text_file(
    path: str, head: bytes, stream: io.BufferedIOBase, options: SourceOptions, note: Note
) -> Iterator[Item]:
    for signatures, kind in _NOT_TEXT.items():
        if head.startswith(signatures):
            raise SourceError(f"{shown(path)}: this is {kind}")
    with text_file(path, head, stream) as file:
        items = _items(file, options, note)
        if file.guess:
            note(f"{shown(path)}: {file.guess}")
        yield from items


def _items(file: TextFile, options: SourceOptions, note: Note) -> Iterator[Item]:
    start = file.read(HEAD_BYTES).lstrip()
    if not start:
        return iter(())
    if len(re.findall(r"[\0-\x08\x0e-\x19]", start)) > 2 + len(start) // 50:
        raise SourceError(f"{shown(file.path)}: this is binary data, not mail or a table")
    lines = [line.strip() for line in re.split(r"[\r\n]+", start, maxsplit=20)[:20] if line.strip()]
    suffix = suffix_of(file.path)
    named_table = suffix in TABLE_SUFFIXES

    def opens_with(pattern: str) -> bool:
        """A title or a damaged line may come first, but one quoted line in a text is not enough."""
        matches = [re.match(pattern, line) is not None for line in lines]
        return matches[0] or (not named_table and 2 * sum(matches) >= len(matches))

    if suffix in JSON_SUFFIXES or opens_with(r'\{\s*".*":'):
        from hamsift.sources.json_lines import read_json_lines

        return read_json_lines(file, options, note)
    if suffix == ".json" or re.match(r'(\[\s*)?\{\s*"', start):
        raise SourceError(
            f"{shown(file.path)}: this is not JSON Lines, which has one object on each line; "
            "jq -c '.[]' converts a JSON list"
        )
    if opens_with(r"(?i)<comment:"):
        return _read_comment_file(file, options, note)
    if not named_table and _is_index(file.path, lines):
        # A piped comment may be anyone's, and must not get local files read.
        if file.path == STANDARD_INPUT or not os.path.isfile(file.path):
            raise SourceError(f"{shown(file.path)}: give a TREC index by its path, not by a pipe")
        return _read_index(file)

    from hamsift.sources.delimited import read_delimited

    return read_delimited(file, options, note, named_table) or _read_one_text(file, note)


def _is_index(path: str, lines: list[str]) -> bool:
    """Its lines are also those of a table of labels and texts, but the texts are file names."""
    names = [match[2] for line in lines if (match := re.match(_INDEX_LINE, line))]
    if 2 * len(names) < len(lines):
        return False
    if all(re.fullmatch(r"\.{0,2}/\S+", name) for name in names):
        return True
    folder = os.path.dirname(path)
    return 2 * sum(os.path.isfile(os.path.join(folder, name)) for name in names) >= len(names)


def _read_index(file: TextFile) -> Iterator[Item]:
    folder = os.path.dirname(file.path)
    shape = re.compile(_INDEX_LINE)
    for source, line in file.filled_lines():
        if "\0" not in line and (match := shape.match(line)):
            item = read_message_file(os.path.join(folder, match[2]))
            yield item._replace(label="spam" if match[1].lower() == "spam" else "ham")
        else:
            yield Item(source, None, error='the line is not "spam PATH" or "ham PATH"')


def _read_comment_file(file: TextFile, options: SourceOptions, note: Note) -> Iterator[Item]:
    shape = re.compile(_COMMENT_LINE)
    spellings = count_labels(
        (match[2] for line in file.lines() if (match := shape.match(line))), options
    )
    labels = Labels(shown(file.path), spellings, options)
    note(f"{shown(file.path)}: a comment file{labels.summary}")
    columns = ["comment", "spam"]
    for source, line in file.filled_lines():
        if match := shape.match(line):
            yield labels.item(
                source, match[1].strip(), match[2], Row(columns, [match[1], match[2]])
            )
        else:
            error = "the line is not <comment:TEXT><spam:LABEL>" if line else TOO_LONG
            yield Item(source, None, error=error, row=Row(columns, [line.strip()]))


def _read_one_text(file: TextFile, note: Note) -> Iterator[Item]:
    text = file.read(MAX_ROW + 1)
    if len(text) > MAX_ROW:
        error = f"it is not mail or a table, and is longer than a text's {MAX_ROW:,} characters"
        yield Item(file.path, None, error=error)
        return
    text = text.strip().replace("\r\n", "\n")
    if "\n" in text:
        note(f"{shown(file.path)}: read as one text; for a text on each line, use --text-column 1")
    yield Item(file.path, text)
