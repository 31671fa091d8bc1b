"""Example mail and comments in English, Chinese and Korean, for `hamsift demo`.

They are model-written and model-labelled. They show how the filter is used, and are far too few
and too tidy to measure it or to train a real store.
"""

import os

from hamsift.document import Message
from hamsift.errors import SourceError
from hamsift.sources import read_sources
from hamsift.verdict import Label


def lessons() -> list[tuple[Message, Label]]:
    """The examples to learn: as much spam as ham, in each language and kind."""
    return _examples("lessons")


def unseen() -> list[tuple[Message, Label]]:
    """New messages to judge: one for each language, kind and label."""
    return _examples("unseen")


def _examples(group: str) -> list[tuple[Message, Label]]:
    spam, ham = _read(f"{group}-spam.mbox", "spam"), _read(f"{group}-ham.mbox", "ham")
    mail = [example for pair in zip(spam, ham, strict=True) for example in pair]
    return mail + _read(f"{group}-comments.jsonl")


def _read(name: str, label: Label | None = None) -> list[tuple[Message, Label]]:
    examples = []
    for item in read_sources([os.path.join(os.path.dirname(__file__), name)]):
        known = label or item.label
        if item.message is None or known is None:
            raise SourceError(f"{item.source} is damaged: install hamsift again")
        examples.append((item.message, known))
    return examples
