"""What is counted in a document."""

import struct
from typing import NamedTuple

from hamsift.document import Document
from hamsift.features.scripts import NAMES, script_of
from hamsift.features.word_scan import distinct_keys, key_of, split
from hamsift.features.words import Segmenter, stop_words
from hamsift.reading.limits import start_and_end

# More of a mail measures worse: a long one always has enough words that stand out by chance.
_MAIL_TEXT = 5000
_MARKUP = 500
_LINKS, _LINK_LENGTH = 20, 60


class Tokens(NamedTuple):
    """The same word counts separately in each field. The text's field is ""."""

    fields: list[tuple[str, str]]  # a field and a text to split
    names: list[tuple[str, str]]  # a field and a text that counts as one word
    script: str  # empty if there are no letters

    def keys(self) -> bytes:
        return distinct_keys(self.fields) + packed([key_of(n, field) for field, n in self.names])

    def wording(self) -> dict[int, str]:
        """How to show each key."""
        words = [(field, word) for field, text in self.fields for word in split(text)]
        return {
            key_of(w, field): f"{field}: {w}" if field else w for field, w in words + self.names
        }


class Tokenizer:
    def __init__(self, korean: str, stop_languages: tuple[str, ...]) -> None:
        self._spaced = Segmenter(korean).spaced
        self._stop_words = stop_words(stop_languages)

    def tokens(self, document: Document) -> Tokens:
        text = start_and_end(document.text, _MAIL_TEXT) if document.is_mail else document.text
        fields = [("", self._spaced(text))]
        if document.is_mail:
            # Words as typed count too, since "FREE" says more than "free".
            fields += [("", text), ("subject", self._spaced(document.subject))]
            fields.append(("subject", document.subject))
        script = script_of(fields[0][1]) or script_of(document.subject)
        if self._stop_words:
            fields = [(field, self._without_stop_words(text)) for field, text in fields]
        fields += [("header", document.headers), ("html", document.markup[:_MARKUP].lower())]
        fields += [("link", link.url[:_LINK_LENGTH]) for link in document.links[:_LINKS]]

        names = [("sender", document.sender)] if document.sender else []
        if "@" in document.sender:
            names.append(("sender's domain", document.sender.rpartition("@")[2]))
        return Tokens(fields, names, NAMES[script] if script else "")

    def _without_stop_words(self, text: str) -> str:
        return " ".join(word for word in split(text) if word.lower() not in self._stop_words)


def packed(keys: list[int]) -> bytes:
    return struct.pack(f"{len(keys)}Q", *keys)
