"""`learn --attached`: the originals inside forwards and abuse reports."""

from collections.abc import Iterable, Iterator

from hamsift.errors import MessageError
from hamsift.reading.attached import attached_messages, feedback_type
from hamsift.sources import Item
from hamsift.verdict import Label

_FEEDBACK_LABELS: dict[str, Label] = {
    "abuse": "spam",
    "fraud": "spam",
    "virus": "spam",
    "not-spam": "ham",
}


def originals(items: Iterable[Item]) -> Iterator[Item]:
    for item in items:
        try:
            yield from [item] if item.error else _inside(item)
        except MessageError as error:
            yield Item(item.source, None, None, str(error))


def _inside(item: Item) -> list[Item]:
    if not isinstance(item.message, bytes):
        raise MessageError("is no mail, so nothing is attached to it")
    label = item.label
    if feedback := feedback_type(item.message):
        if feedback not in _FEEDBACK_LABELS:
            raise MessageError(f"a feedback report of type {feedback} says neither spam nor ham")
        label = _FEEDBACK_LABELS[feedback]
    if not (attached := attached_messages(item.message)):
        raise MessageError("has no whole message attached: forward it as an attachment")
    return [Item(f"{item.source}#{n}", raw, label) for n, raw in enumerate(attached, 1)]
