# cython: language_level=3
"""Chooses what a mail client would show of a mail's parts, and makes the Document."""

import re
from collections.abc import Callable
from functools import cache

import cython

from hamsift.document import MAX_TEXT, Document, Link
from hamsift.reading import limits
from hamsift.reading.decoding import text_and_codec
from hamsift.reading.fields import address_in, charset_named_in, parameters_of, text_of
from hamsift.reading.headers import first_value, header_lines
from hamsift.reading.limits import start_and_end
from hamsift.reading.parts import MESSAGE_TYPES, Part, parse

_HTML_TYPES = ("text/html", "application/xhtml+xml")
_NOT_PROSE = ("calendar", "vcalendar", "vcard", "x-vcard", "css", "rtf", "x-amp-html", "watch-html")
_PROSE_TYPES = ("message/delivery-status", "message/feedback-report", "application/xhtml+xml")
# Left to `re` to compile when first needed, since most mail needs none of them.
_TAG = rb"(?i)<(?:html|body|table|font|div|br|p)[\s>]"
_META_CHARSET = (
    rb"""(?is)<!--.*?(?:-->|\Z)|<meta\s[^<>]{0,200}?charset\s?=\s?["']?([\w:.-]{1,40})"""
)
_ENCRYPTED = (
    r"-----BEGIN PGP MESSAGE-----\s*+"
    r"(?:(?:Version|Comment|Charset|Hash): .{0,100}+\n\s*+|(?!)){0,5}+"
    r"(?:[A-Za-z0-9+/=]{16,}+\s*+|(?!))++"
    r"(?:(?:[A-Za-z0-9+/=]++\s*+){0,2}-----END PGP MESSAGE-----)?"
)
_UUENCODED = r"(?m)\nbegin [0-7]{3,4} (.+)\n(?:M[ -`]{60}\n|(?!))++(?:[ -`]{0,61}\n){0,2}(?:end$)?"


def read_mail(raw: bytes) -> Document:
    """The Document of a mail. Raises MessageError past a limit."""
    root = parse(raw)
    subject, sender = first_value(root.headers, b"subject"), first_value(root.headers, b"from")
    # Unlabelled bytes are most likely in the charset that the mail names elsewhere.
    label = _declared_charset(root) or charset_named_in(subject)
    body: _Body = _Body(label)
    body.show(root)
    if not body.text:
        body.show_instead(root)
    if body.codec and not (subject.isascii() and sender.isascii()):
        label = body.codec  # a body says far more of its charset
    fields = (
        body.text,
        text_of(subject, label)[: limits.MAX_SUBJECT],
        text_of(address_in(sender), label).lower()[: limits.MAX_NAME],
        header_lines(root.headers, label),
        body.markup,
        body.hidden,
        tuple(body.links),
        tuple(body.attachments),
        True,
    )
    return tuple.__new__(Document, fields)  # several times quicker than its constructor


def file_name(part: Part) -> str:
    """The raw name under which a part would be saved, or nothing."""
    name = parameters_of(part.disposition).get("filename") if "=" in part.disposition else ""
    return name or part.parameters.get("name", "")


@cython.final
@cython.cclass
class _Body:
    """Gathers the shown parts of one mail."""

    label: str | None
    codec: str  # of the first text that is not ASCII
    text: str
    markup: str
    hidden: str
    links: list[Link]
    attachments: list[str]
    unopened: list[Part]  # attachments that have text in them
    html_left: cython.Py_ssize_t
    tags_left: cython.Py_ssize_t
    encoded_messages: cython.Py_ssize_t

    def __init__(self, label: str | None) -> None:
        self.label = label
        self.codec = self.text = self.markup = self.hidden = ""
        self.links, self.attachments, self.unopened = [], [], []
        self.html_left, self.tags_left = limits.MAX_HTML_BYTES, limits.MAX_TAGS
        self.encoded_messages = 0

    @cython.cfunc
    def show(self, part: Part) -> None:
        if part.children and part.media_type.startswith("multipart/"):
            self._show_multipart(part)
        elif part.disposition[:10].lower() == "attachment" or not _has_text(part):
            self._attach(part)
        else:
            self._add_name_of(part)
            self._open(part)

    @cython.cfunc
    def show_instead(self, root: Part) -> None:
        """For a mail that shows nothing: what its reader would open, or else its preamble."""
        if self.unopened and "<img" not in self.markup:
            self._open(self.unopened[0])
        elif root.children and not self.markup and not self.attachments and not self.hidden:
            self._open(root._replace(children=[]))

    @cython.cfunc
    def _show_multipart(self, part: Part) -> None:
        if part.media_type == "multipart/alternative":
            # The last is the preferred one, but clients take HTML wherever it stands.
            for child in sorted(part.children, key=_has_html)[::-1]:
                before = self.text, self.markup
                self.show(child)
                if before != (self.text, self.markup):
                    break
        elif part.media_type == "multipart/related":
            # All but the page itself are its resources, and are not shown on their own.
            page = next(filter(_has_html, part.children), part.children[0])
            for child in part.children:
                if child is page:
                    self.show(child)
                else:
                    self._attach(child)
        else:
            for child in part.children:
                self.show(child)

    @cython.cfunc
    def _attach(self, part: Part) -> None:
        self._add_name_of(part)
        if _has_text(part):
            self.unopened.append(part)

    @cython.cfunc
    def _add_name_of(self, part: Part) -> None:
        if len(self.attachments) < limits.MAX_ATTACHMENTS and (name := file_name(part)):
            self._add_name(text_of(name, self.label))

    @cython.cfunc
    def _add_name(self, name: str) -> None:
        if name and len(self.attachments) < limits.MAX_ATTACHMENTS:
            self.attachments.append(start_and_end(name, limits.MAX_NAME).replace("\n", "…"))

    @cython.cfunc
    def _open(self, part: Part) -> None:
        if part.children:
            if part.media_type.startswith("message/") and len(self.text) < MAX_TEXT // 2:
                subject = first_value(part.children[0].headers, b"subject")
                self._add_text(text_of(subject, self.label))
            for child in part.children:
                self.show(child)
            return
        if part.media_type in MESSAGE_TYPES:
            # One in base64 is parsed anew, so only a few are opened, or the limits would multiply.
            self.encoded_messages += 1
            if self.encoded_messages <= 3:
                self._open(part._replace(children=[parse(part.content(limits.MAX_HTML_BYTES))]))
        elif part.media_type in _HTML_TYPES:
            self._add_html(part.content(max(self.html_left, 2000)), _charset(part))
        elif part.media_type.startswith("multipart/"):
            self._add_bare_body(part)
        else:
            self._add_plain(part.content(limits.MAX_PLAIN_BYTES), part)

    @cython.cfunc
    def _add_bare_body(self, part: Part) -> None:
        """For a multipart that has no parts, and so no type for its text."""
        content = part.content(limits.MAX_PLAIN_BYTES)
        if boundary := part.parameters.get("boundary"):
            content = (b"\n" + content).partition(b"\n--" + boundary.encode("latin-1"))[0]
        if re.search(_TAG, content[:1000]) and self.html_left > 0:
            self._add_html(content, _charset(part))
        else:
            self._add_plain(content, part)

    @cython.cfunc
    def _decoded(self, content: bytes, label: str | None) -> str:
        text, codec = text_and_codec(content, label or self.label)
        if not self.codec and not content.isascii():
            self.codec = codec
        return text

    @cython.cfunc
    def _add_plain(self, content: bytes, part: Part) -> None:
        text = self._decoded(content, _charset(part))
        if "\r" in text:
            text = text.replace("\r\n", "\n").replace("\r", "\n")
        if part.parameters.get("delsp", "").lower() == "yes":  # flowed lines break inside words
            text = text.replace(" \n", "")
        if "\nbegin " in text or text.startswith("begin "):
            pieces = re.split(_UUENCODED, "\n" + text)
            for name in pieces[1::2]:
                self._add_name(name)
            text = "\n".join(pieces[::2])
        self._add_text(text)

    @cython.cfunc
    def _add_html(self, content: bytes, label: str | None) -> None:
        read_html = _html_reader()
        if not label and not content.isascii():
            label = next(filter(None, re.findall(_META_CHARSET, content)), b"").decode()
        source = self._decoded(content, label)
        self.html_left -= len(content)
        tags, allowed = _tags_in(source), max(self.tags_left, 100)
        if tags > allowed:
            start = source[: -len(source.split("<", allowed // 2)[-1]) - 1]
            source = start + source[len(source.rsplit("<", allowed // 2)[0]) :]
        self.tags_left -= tags
        page = read_html(source)
        if not any(page) and "<!--" in source and "-->" not in source:
            page = read_html(source.replace("<!--", "<!"))  # an unclosed comment swallowed it all
        self._add_text(page.text)
        self.markup = (self.markup + page.markup)[: limits.MAX_MARKUP]
        self.hidden = f"{self.hidden}\n{page.hidden}".strip()[: limits.MAX_HIDDEN]
        self.links += page.links[: limits.MAX_LINKS - len(self.links)]

    @cython.cfunc
    def _add_text(self, text: str) -> None:
        if "-----BEGIN PGP MESSAGE" in text:
            text = re.sub(_ENCRYPTED, "", text)
        if text := text.strip():
            self.text = start_and_end(f"{self.text}\n\n{text}" if self.text else text, MAX_TEXT)


@cache
def _html_reader() -> Callable[[str], Document]:
    # Imported late, since the HTML parser takes longer to load than all else together.
    from hamsift.reading.html import read_html

    return read_html


@cython.cfunc
def _tags_in(source: str) -> cython.Py_ssize_t:
    count: cython.Py_ssize_t = 0
    character: cython.Py_UCS4
    for character in source:
        count += character == "<"
    return count


@cython.cfunc
def _charset(part: Part) -> str | None:
    return part.parameters.get("charset")


@cython.cfunc
def _declared_charset(part: Part) -> str | None:
    while part.children and not _charset(part):
        part = part.children[0]
    return _charset(part)


@cython.cfunc
def _has_text(part: Part) -> bool:
    kind, _, subtype = part.media_type.partition("/")
    if kind == "text":
        return subtype not in _NOT_PROSE
    is_message = part.media_type in MESSAGE_TYPES
    return kind == "multipart" or is_message or part.media_type in _PROSE_TYPES


def _has_html(part: Part) -> bool:
    return part.media_type in _HTML_TYPES or any(map(_has_html, part.children))
