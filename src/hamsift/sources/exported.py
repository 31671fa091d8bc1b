"""The format that `export` writes and `learn` restores: one report on each line, as JSON."""

import json
import re
from typing import Any

from hamsift.document import Document, Link
from hamsift.errors import MessageError, SourceError
from hamsift.report import Report, Reporter

VERSION_KEY = "hamsift_export"
VERSION = 1
_LAST_TIME = 253_402_300_799  # the end of the year 9999


def to_line(report: Report) -> str:
    """One line, without its line break."""
    record = {
        VERSION_KEY: VERSION,
        "identity": report.identity.hex(),
        "label": report.label,
        "user": report.reporter.user,
        "channel": report.reporter.channel,
        "time": report.time,
        **report.document._asdict(),
    }
    line = json.dumps(record, ensure_ascii=False)
    # JSON allows these in a string, but some readers break lines at them.
    return re.sub("[\x85\u2028\u2029]", lambda odd: f"\\u{ord(odd[0]):04x}", line)


def from_line(line: str) -> Report:
    """Raises MessageError for a damaged line, and SourceError for one of a newer format."""
    try:
        record = json.loads(line)
    except (ValueError, RecursionError):
        record = None
    if not isinstance(record, dict):
        raise MessageError("the line is not a JSON object; was the export cut short?")

    def field(name: str, *kinds: type) -> Any:
        value = record.get(name)
        _expect(type(value) in kinds and (_is_text(value) or str not in kinds), name)
        return value

    version = field(VERSION_KEY, int)
    if version > VERSION:
        raise SourceError(
            f"this export has format {version}, and this hamsift reads format {VERSION}: "
            "upgrade hamsift"
        )
    _expect(version == VERSION, VERSION_KEY)
    identity, label, time = field("identity", str), field("label", str), field("time", int, float)
    _expect(re.fullmatch("[0-9a-fA-F]{32}", identity) is not None, "identity")
    _expect(label in ("spam", "ham"), "label")
    _expect(0 <= time <= _LAST_TIME, "time")
    links, attachments = field("links", list), field("attachments", list)
    _expect(all(_is_strings(link) and len(link) == 2 for link in links), "links")
    _expect(_is_strings(attachments), "attachments")
    document = Document(
        **{
            name: field(name, type(default))
            for name, default in Document._field_defaults.items()
            if not isinstance(default, tuple)
        },
        links=tuple(Link(*link) for link in links),
        attachments=tuple(attachments),
    )
    reporter = Reporter(field("user", str), field("channel", str))
    return Report(bytes.fromhex(identity), label, reporter, float(time), document)


def _is_strings(value: object) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_text(value: object) -> bool:
    """JSON can spell half a surrogate pair, which no store can hold."""
    return isinstance(value, str) and (value.isascii() or not re.search("[\ud800-\udfff]", value))


def _expect(holds: bool, name: str) -> None:
    if not holds:
        raise MessageError(f'the exported report has no valid "{name}"')
