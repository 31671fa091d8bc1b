# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Separates the text that an HTML page shows from the text that it hides."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Realloc
from cython.cimports.cpython.unicode import (
    Py_UNICODE_ISSPACE,
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from turbohtml import Element, Text, parse

from hamsift.document import Document, Link
from hamsift.reading import css, looks
from hamsift.reading.limits import MAX_LINKS, MAX_MARKUP, MAX_NAME, MAX_URL
from hamsift.reading.stylesheet import Stylesheet

_MOST_MARKUP = cython.declare(cython.Py_ssize_t, MAX_MARKUP)
_LONGEST_VALUE = cython.declare(cython.Py_ssize_t, 100)  # of an attribute in `markup`
_MOST_ATTRIBUTES = cython.declare(cython.Py_ssize_t, 20)  # of a tag in `markup`
_SPACE = cython.declare(cython.int, looks.SPACE)
_LEGIBLE = cython.declare(cython.int, looks.LEGIBLE)
_PAPER = looks.paper()
_LINK_BLUE = (0, 0, 238, 1)

# What a tag is, as bits.
_BLOCK = cython.declare(cython.int, 1)
_CELL = cython.declare(cython.int, 2)
_LINE = cython.declare(cython.int, 4)  # seen though it has no text
_PICTURE = cython.declare(cython.int, 8)
_NEVER_SHOWN = cython.declare(cython.int, 16)
_CODE = cython.declare(cython.int, 32)
_IMPLIED = cython.declare(cython.int, 64)
_COLOURED = cython.declare(cython.int, 128)
_TRAITS = cython.declare(dict, {})
for _trait, _tags in {
    _BLOCK: "address article aside blockquote br caption center dd details div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre "
    "section summary table tr ul",
    _CELL: "td th",
    _LINE: "br hr",
    _PICTURE: "img area input embed video",
    _NEVER_SHOWN: "title iframe noembed noframes datalist dialog rp desc metadata defs",
    _CODE: "script style",
    _IMPLIED: "html body tbody",
    _COLOURED: "body table thead tbody tfoot tr td th marquee",
}.items():
    for _tag in _tags.split():
        _TRAITS[_tag] = _TRAITS.get(_tag, 0) | _trait
_STYLING = cython.declare(
    set,
    {
        "style",
        "class",
        "id",
        "hidden",
        "href",
        "size",
        "background",
        "color",
        "text",
        "bgcolor",
        "link",
    },
)
# Attributes that hold prose, which a reader is not shown.
_PROSE = cython.declare(set, {"alt", "title", "summary", "value", "aria-label", "placeholder"})


def read_html(source: str) -> Document:
    """A Document with the page's text, hidden text, markup and links."""
    tree = parse(source, positions=False, allow_declarative_shadow_roots=False)
    sheets = [style.text for style in tree.select("style") if style.attr("media") != "print"]
    sheet = Stylesheet(sheets, len(source)) if sheets else None
    return _Page(sheet, len(source)).read(tree)


@cython.final
@cython.cclass
class _Writer:
    """Text that grows at its end."""

    codes: cython.p_uint
    size: cython.Py_ssize_t
    room: cython.Py_ssize_t
    gap: cython.uint  # the white space that is owed before the next word

    def __dealloc__(self) -> None:
        PyMem_Free(self.codes)

    @cython.cfunc
    def reserve(self, more: cython.Py_ssize_t) -> cython.void:
        if self.size + more >= self.room:
            room: cython.Py_ssize_t = self.size * 3 // 2 + more + 4000
            codes = cython.cast(cython.p_uint, PyMem_Realloc(self.codes, 4 * room))
            if not codes:
                raise MemoryError
            self.codes, self.room = codes, room

    @cython.cfunc
    @cython.exceptval(check=False)
    def part(self, gap: cython.uint) -> cython.void:
        """Owes a space or a line break. Of several in a row, one is written."""
        if gap and self.gap != 10:
            self.gap = gap

    @cython.cfunc
    def add_words(self, text: str, keep_lines: cython.bint) -> cython.void:
        self.reserve(len(text) + 1)
        codes: cython.p_uint = self.codes
        size: cython.Py_ssize_t = self.size
        gap: cython.uint = self.gap
        data: cython.p_void = PyUnicode_DATA(text)
        width: cython.int = PyUnicode_KIND(text)
        at: cython.Py_ssize_t
        for at in range(len(text)):
            code: cython.uint = PyUnicode_READ(width, data, at)
            if not 32 < code < 128 and Py_UNICODE_ISSPACE(code):
                gap = 10 if gap == 10 or (code == 10 and keep_lines) else 32
                continue
            if gap and size:
                codes[size] = gap
                size += 1
            codes[size], gap = code, 0
            size += 1
        self.size, self.gap = size, gap

    @cython.cfunc
    def add(self, text: str, most: cython.Py_ssize_t) -> cython.void:
        """Adds the start of `text` as it is."""
        length: cython.Py_ssize_t = min(len(text), most)
        self.reserve(length)
        data: cython.p_void = PyUnicode_DATA(text)
        width: cython.int = PyUnicode_KIND(text)
        end: cython.p_uint = self.codes + self.size
        at: cython.Py_ssize_t
        for at in range(length):
            end[at] = PyUnicode_READ(width, data, at)
        self.size += length

    @cython.cfunc
    def text(self, start: cython.Py_ssize_t, most: cython.Py_ssize_t) -> str:
        length: cython.Py_ssize_t = min(self.size - start, most)
        text: str = PyUnicode_FromKindAndData(4, self.codes + start, length) if length else ""
        return text


@cython.final
@cython.no_gc
@cython.freelist(64)
@cython.cclass
class _Open:
    """An element that the walk is inside."""

    tag: str
    traits: cython.int
    attributes: list[tuple[str, Any]]
    children: tuple[Any, ...]
    next_child: cython.Py_ssize_t
    look: Any
    shows: cython.int  # the look's `text`
    separator: cython.uint  # what parts its text from its neighbours', or 0
    preformatted: cython.bint
    url: str
    text_start: cython.Py_ssize_t


@cython.final
@cython.cclass
class _Page:
    """One walk over a page. An element counts only once something is seen inside it."""

    sheet: Any
    rules: dict[str, Any]  # the sheet's, by key
    stack: list[_Open]
    seen: cython.Py_ssize_t  # how many of the open elements have had something seen in them
    shown: _Writer
    hidden: _Writer
    markup: _Writer
    links: dict[Link, None]
    link_colour: css.Colour
    attributes_left: cython.Py_ssize_t

    def __init__(self, sheet: Stylesheet | None, length: int) -> None:
        # The parser repeats an unclosed <b> in each later block, however long its attributes are.
        self.attributes_left = min(20 * length, length + 5_000_000)
        self.sheet, self.rules = sheet, sheet.rules if sheet else {}
        self.shown, self.hidden, self.markup = _Writer(), _Writer(), _Writer()
        self.stack, self.links, self.link_colour = [], {}, _LINK_BLUE

    @cython.cfunc
    def read(self, tree: Any) -> Document:
        top: _Open = _Open()
        top.tag, top.traits, top.attributes, top.url = "html", _IMPLIED, [], ""
        top.children, top.look, top.shows = tree.children, _PAPER, _LEGIBLE
        self.stack.append(top)
        text_type, element_type = Text, Element
        while self.stack:
            top = self.stack[len(self.stack) - 1]
            if top.next_child == len(top.children):
                self.leave(top)
                continue
            node: Any = top.children[top.next_child]
            top.next_child += 1
            if type(node) is text_type:
                self.write(node.data, top)
            elif type(node) is element_type:
                self.enter(node, top)
        return Document(
            self.shown.text(0, self.shown.size),
            markup=self.markup.text(0, _MOST_MARKUP),
            hidden=self.hidden.text(0, self.hidden.size),
            links=tuple(self.links),
        )

    @cython.cfunc
    def write(self, text: str, parent: _Open) -> cython.void:
        if text.isspace():
            if parent.shows >= _SPACE:
                self.shown.part(10 if parent.preformatted and "\n" in text else 32)
        elif parent.shows == _LEGIBLE:
            self.mark_seen()
            self.shown.add_words(text, parent.preformatted)
        else:
            self.hidden.add_words(text, False)
            self.hidden.part(32)

    @cython.cfunc
    def enter(self, element: Any, parent: _Open) -> cython.void:
        tag: str = element.tag
        traits: cython.int = _TRAITS.get(tag, 0)
        if traits & _CODE:
            return
        this: _Open = _Open.__new__(_Open)
        this.tag, this.traits, this.url = tag, traits, ""
        this.attributes = element.attrs.items() if self.attributes_left > 0 else []
        this.look, this.shows = parent.look, parent.shows
        this.separator = 10 if traits & _BLOCK else 32 if traits & _CELL else 0
        if this.attributes or self.rules or traits & _NEVER_SHOWN:
            properties: dict[str, Any] = self.properties(element, this)
            if properties:
                this.look = parent.look.under(properties)
                this.shows = this.look.text
                if "display" in properties and tag != "br" and not traits & _CELL:
                    inline = properties["display"].startswith(("inline", "contents", "initial"))
                    this.separator = 0 if inline else 10
        this.preformatted = parent.preformatted or tag == "pre"
        this.children = () if traits & _LINE else element.children
        this.text_start = self.shown.size
        self.stack.append(this)
        if this.shows == _LEGIBLE:
            self.shown.part(this.separator)
        if traits & _PICTURE:
            if this.look.shows_pictures and element.attr("type") != "hidden":
                self.mark_seen()
        elif this.shows == _LEGIBLE and traits & _LINE:
            self.mark_seen()

    @cython.cfunc
    def leave(self, this: _Open) -> cython.void:
        self.stack.pop()
        was_seen: cython.bint = self.seen > len(self.stack)
        if was_seen:
            self.seen = len(self.stack)
            if this.url and len(self.links) < MAX_LINKS:
                words: str = self.shown.text(this.text_start, MAX_NAME + 1)
                words = words.replace("\n", " ").lstrip()[:MAX_NAME]
                self.links[tuple.__new__(Link, (this.url[:MAX_URL], words))] = None
        if was_seen or this.shows == _LEGIBLE:
            self.shown.part(this.separator)

    @cython.cfunc
    def mark_seen(self) -> cython.void:
        while self.seen < len(self.stack):
            this: _Open = self.stack[self.seen]
            self.seen += 1
            if this.shows != _LEGIBLE:
                self.shown.part(this.separator)
            if self.markup.size < _MOST_MARKUP and (this.attributes or not this.traits & _IMPLIED):
                _add_start_tag(self.markup, this)

    @cython.cfunc
    def properties(self, element: Any, this: _Open) -> dict[str, Any]:
        """The cascade: attributes, the sheet's rules, the inline style, then the !important."""
        tag: str = this.tag
        found: dict[str, Any] = {}
        keys: list[str] = []
        if self.rules and (tag in self.rules or "*" in self.rules):
            keys += "*", tag
        style: str = ""
        name: str
        if this.traits & _NEVER_SHOWN and not (tag == "dialog" and "open" in element.attrs):
            found["away tag"] = True
        for name, listed in this.attributes:
            value: str = listed if type(listed) is str else " ".join(listed)
            self.attributes_left -= 1 + len(value)
            if name not in _STYLING:
                continue
            if name == "style":
                style = value
            elif name == "class":
                if self.rules:
                    keys += ["." + each.lower() for each in listed]
            elif name == "id":
                if self.rules:
                    keys.append("#" + value.lower())
            elif name == "hidden":
                found["display"] = "none"
            elif name == "href" and (tag == "a" or tag == "area"):
                this.url = value.strip()
                found["colour"] = self.link_colour
            elif name == "size" and tag == "font":
                if _is_font_size(value):  # the smallest of these is still legible
                    found["size"] = css.NORMAL_SIZE
            elif name == "background" and this.traits & _COLOURED:
                if value:
                    found["picture"] = css.PICTURE
            elif (name == "color" and tag == "font") or (name == "text" and tag == "body"):
                _set_colour(found, "colour", value)
            elif name == "bgcolor" and this.traits & _COLOURED:
                _set_colour(found, "background", value)
            elif name == "link" and tag == "body":
                self.link_colour = css.attribute_colour(value[:128]) or _LINK_BLUE
        if keys or style:
            rules: list[Any] = self.sheet.matching(element, keys) if keys else []
            normal, important = css.declarations(style)
            for rule in rules:
                found.update(rule.normal)
            found.update(normal)
            for rule in rules:
                found.update(rule.important)
            if important:
                found.update(important)
        return found


@cython.cfunc
def _is_font_size(value: str) -> cython.bint:
    character: cython.Py_UCS4
    for character in value:
        if character not in " +-":
            return bool(character.isdigit())
    return False


@cython.cfunc
def _set_colour(properties: dict[str, Any], name: str, value: str) -> cython.void:
    if colour := css.attribute_colour(value[:128]):
        properties[name] = colour


@cython.cfunc
def _add_start_tag(markup: _Writer, element: _Open) -> cython.void:
    markup.add("<", 1)
    markup.add(element.tag, _MOST_MARKUP)
    name: str
    at: cython.Py_ssize_t
    for at in range(min(len(element.attributes), _MOST_ATTRIBUTES)):
        name, value = element.attributes[at]
        markup.add(" ", 1)
        markup.add(name, _MOST_MARKUP)
        if name not in _PROSE:
            markup.add('="', 2)
            markup.add(value if type(value) is str else " ".join(value), _LONGEST_VALUE)
            markup.add('"', 1)
    markup.add(">", 1)
