"""The messages inside a forward or an abuse report (ARF, RFC 5965)."""

from collections.abc import Iterator

from hamsift.reading.fields import text_of
from hamsift.reading.headers import first_value
from hamsift.reading.mail import file_name
from hamsift.reading.parts import MESSAGE_TYPES, Part, parse


def attached_messages(raw: bytes) -> list[bytes]:
    """The originals that `raw` carries, each with the identity that it had on its own.

    A message attached to an original stays inside it. A report that quotes only the headers of
    its original has none. Raises MessageError past a limit.
    """
    originals = (part.content() for part in _own_parts(parse(raw)) if _is_message(part))
    return [original for original in originals if original.strip()]


def feedback_type(raw: bytes) -> str | None:
    """An ARF report's Feedback-Type in lower case, such as "abuse" or "not-spam"; else None."""
    for part in _own_parts(parse(raw)):
        if part.media_type == "message/feedback-report":
            value = first_value(parse(part.content().lstrip()).headers, b"feedback-type")
            return value.lower().partition("(")[0].strip() or None
    return None


def _own_parts(part: Part) -> Iterator[Part]:
    if part.media_type.startswith("multipart/"):
        for child in part.children:
            yield from _own_parts(child)
    else:
        yield part


def _is_message(part: Part) -> bool:
    return part.media_type in MESSAGE_TYPES or text_of(file_name(part)).lower().endswith(".eml")
