# cython: language_level=3, boundscheck=False, wraparound=False, auto_pickle=False
"""Separates the text that an HTML page shows from the text that it hides."""

from __future__ import annotations

from typing import Any

import cython
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.cpython.unicode import (
    Py_UNICODE_ISSPACE,
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from cython.cimports.libc.math import sqrt
from turbohtml import Element, Text, parse

from hamsift.document import Document, Link
from hamsift.reading import css
from hamsift.reading.limits import MAX_LINKS, MAX_MARKUP, MAX_NAME, MAX_URL
from hamsift.reading.stylesheet import Stylesheet

_SMALLEST = cython.declare(cython.double, 4)  # pixels; smaller letters are specks
_FAINTEST = cython.declare(cython.double, 20)  # distance between colours, from 0 to 255
_MOST_MARKUP = cython.declare(cython.Py_ssize_t, MAX_MARKUP)
_LONGEST_VALUE = cython.declare(cython.Py_ssize_t, 100)  # of an attribute in `markup`
_MOST_ATTRIBUTES = cython.declare(cython.Py_ssize_t, 20)  # of a tag in `markup`
_BREAK = "\0"  # the parser lets no NUL through
_LINK_BLUE = (0, 0, 238, 1)

_NEVER_SHOWN = cython.declare(set, {
    "title", "iframe", "noembed", "noframes", "datalist", "dialog", "rp", "desc", "metadata", "defs"
})  # fmt: skip
_SEPARATORS = cython.declare(dict, {"td": " ", "th": " "} | dict.fromkeys((
    "address", "article", "aside", "blockquote", "br", "caption", "center", "dd", "details", "div",
    "dl", "dt", "fieldset", "figcaption", "figure", "footer", "form", "h1", "h2", "h3", "h4", "h5",
    "h6", "header", "hr", "legend", "li", "main", "nav", "ol", "option", "p", "pre", "section",
    "summary", "table", "tr", "ul",
), _BREAK))  # fmt: skip
_PICTURES = cython.declare(set, {"img", "area", "input", "embed", "video"})
_IMPLIED = cython.declare(set, {"html", "body", "tbody"})
_COLOURED = cython.declare(
    set, {"body", "table", "thead", "tbody", "tfoot", "tr", "td", "th", "marquee"}
)
_PROSE_ATTRIBUTES = cython.declare(
    set, {"alt", "title", "summary", "value", "aria-label", "placeholder"}
)


def read_html(source: str) -> Document:
    """A Document with the page's text, hidden text, markup and links."""
    tree = parse(source, positions=False, allow_declarative_shadow_roots=False)
    sheets = [style.text for style in tree.find_all("style") if style.attr("media") != "print"]
    sheet = Stylesheet(sheets, len(source)) if sheets else None
    return _Page(sheet, len(source)).read(tree)


@cython.final
@cython.no_gc
@cython.cclass
class _Look:
    """What text inherits from the elements around it."""

    gone: cython.bint  # no descendant can undo this
    visible: cython.bint
    size: cython.double
    opacity: cython.double
    colour: css.Colour
    background: css.Colour
    legible: cython.bint

    @cython.cfunc
    def under(self, properties: css.Properties) -> _Look:
        """The look inside an element with these properties."""
        look: _Look = _Look.__new__(_Look)
        look.gone, look.visible, look.opacity = self.gone, self.visible, self.opacity
        look.size, look.colour, look.background = self.size, self.colour, self.background
        name: str
        for name, value in properties.items():
            if name == "colour":
                look.colour = self.colour if value is css.CURRENT else value
            elif name == "size":
                look.size = value[0] + value[1] * self.size
            elif name == "visible":
                look.visible = value
            elif name == "opacity":
                look.opacity *= min(value, 1)
            elif name == "display":
                look.gone |= value == "none"
            elif value is True:
                look.gone |= _removes(name, properties)
        look.gone |= look.opacity < 0.08
        ground = properties.get("background")
        if ground is None or ground is css.TRANSPARENT:
            ground = properties.get("picture")
        if ground is not None:
            look.background = _over(
                look.colour if ground is css.CURRENT else ground, self.background
            )
        look.legible = (
            look.visible
            and not look.gone
            and look.size >= _SMALLEST
            and _distance(look.colour, look.background) * look.opacity >= _FAINTEST
        )
        return look


@cython.cfunc
def _removes(name: str, properties: css.Properties) -> cython.bint:
    """Whether this property, being true, takes the element off the screen."""
    if name.startswith("flat"):
        return properties.get("cropped") is True
    if name.startswith("far"):
        return properties.get("positioned") is True
    return name.startswith("away")


@cython.cfunc
def _over(top: css.Colour, ground: css.Colour) -> css.Colour:
    share: cython.double = top[3]
    if share >= 1 or share <= 0:
        return top if share >= 1 else ground
    rest: cython.double = 1 - share
    return (
        share * top[0] + rest * ground[0],
        share * top[1] + rest * ground[1],
        share * top[2] + rest * ground[2],
        1,
    )


@cython.cfunc
def _distance(ink: css.Colour, ground: css.Colour) -> cython.double:
    """How far text stands out from its ground, with each channel weighted as the eye does."""
    red: cython.double = ink[0] - ground[0]
    green: cython.double = ink[1] - ground[1]
    blue: cython.double = ink[2] - ground[2]
    share: cython.double = ink[3]
    apart: cython.double = sqrt(0.3 * red * red + 0.59 * green * green + 0.11 * blue * blue)
    return share * apart


_PAPER = cython.declare(_Look, _Look())
_PAPER.visible = _PAPER.legible = True
_PAPER.size, _PAPER.opacity = 16, 1
_PAPER.colour, _PAPER.background = (0, 0, 0, 1), (255, 255, 255, 1)


@cython.final
@cython.no_gc
@cython.cclass
class _Open:
    """An element that the walk is inside."""

    tag: str
    attributes: list[tuple[str, Any]]
    children: tuple[Any, ...]
    next_child: cython.Py_ssize_t
    look: _Look
    separator: str  # what parts its text from its neighbours'
    preformatted: cython.bint
    url: str
    first_piece: cython.Py_ssize_t


@cython.final
@cython.cclass
class _Page:
    """One walk over a page. An element counts only once something is seen inside it."""

    sheet: Stylesheet | None
    stack: list[_Open]
    seen: cython.Py_ssize_t  # how many of the open elements have had something seen in them
    shown: list[str]
    hidden: list[str]
    markup: list[str]
    markup_length: cython.Py_ssize_t
    links: dict[Link, None]
    link_colour: css.Colour
    attributes_left: cython.Py_ssize_t

    def __init__(self, sheet: Stylesheet | None, length: int) -> None:
        # The parser repeats an unclosed <b> in each later block, however long its attributes are.
        self.attributes_left = min(20 * length, length + 5_000_000)
        self.sheet = sheet if sheet and sheet.rules else None
        self.stack, self.shown, self.hidden, self.markup, self.links = [], [], [], [], {}
        self.link_colour = _LINK_BLUE

    @cython.cfunc
    def read(self, tree: Any) -> Document:
        top: _Open = _Open()
        top.tag, top.attributes, top.separator, top.url = "html", [], "", ""
        top.children, top.look = tree.children, _PAPER
        self.stack.append(top)
        while self.stack:
            top = self.stack[len(self.stack) - 1]
            if top.next_child == len(top.children):
                self.leave(top)
                continue
            node = top.children[top.next_child]
            top.next_child += 1
            if type(node) is Text:
                self.write(node.data, top)
            elif type(node) is Element:
                self.enter(node, top)
        return Document(
            text=_tidied(self.shown),
            markup="".join(self.markup),
            hidden=_tidied(self.hidden),
            links=tuple(self.links),
        )

    @cython.cfunc
    def write(self, text: str, parent: _Open) -> None:
        if text.isspace():
            if not parent.look.gone and parent.look.size > 0:
                self.shown.append(text.replace("\n", _BREAK) if parent.preformatted else " ")
        elif parent.look.legible:
            self.mark_seen()
            self.shown.append(text.replace("\n", _BREAK) if parent.preformatted else text)
        else:
            self.hidden.append(text)
            self.hidden.append(" ")

    @cython.cfunc
    def enter(self, element: Any, parent: _Open) -> None:
        tag: str = element.tag
        if tag == "script" or tag == "style":
            return
        this: _Open = _Open.__new__(_Open)
        this.tag, this.url = tag, ""
        this.attributes = element.attrs.items() if self.attributes_left > 0 else []
        this.look, this.separator = parent.look, _SEPARATORS.get(tag, "")
        styled: cython.bint = bool(this.attributes) or self.sheet is not None or tag in _NEVER_SHOWN
        if styled and (properties := self.properties(element, this)):
            this.look = parent.look.under(properties)
            if "display" in properties and tag != "br" and this.separator != " ":
                inline = properties["display"].startswith(("inline", "contents", "initial"))
                this.separator = "" if inline else _BREAK
        this.preformatted = parent.preformatted or tag == "pre"
        this.children, this.next_child = () if tag == "br" else element.children, 0
        this.first_piece = len(self.shown)
        self.stack.append(this)
        if this.look.legible and this.separator:
            self.shown.append(this.separator)
        if tag in _PICTURES:
            if this.look.visible and not this.look.gone and element.attr("type") != "hidden":
                self.mark_seen()
        elif this.look.legible and (tag == "br" or tag == "hr"):
            self.mark_seen()

    @cython.cfunc
    def leave(self, this: _Open) -> None:
        self.stack.pop()
        was_seen: cython.bint = self.seen > len(self.stack)
        if was_seen:
            self.seen = len(self.stack)
            if this.url and len(self.links) < MAX_LINKS:
                pieces = self.shown[this.first_piece : this.first_piece + MAX_NAME]
                words = "".join([piece[:MAX_URL] for piece in pieces]).replace(_BREAK, " ").split()
                self.links[Link(this.url[:MAX_URL], " ".join(words)[:MAX_NAME])] = None
        if this.separator and (was_seen or this.look.legible):
            self.shown.append(this.separator)

    @cython.cfunc
    def mark_seen(self) -> None:
        while self.seen < len(self.stack):
            this: _Open = self.stack[self.seen]
            self.seen += 1
            if this.separator and not this.look.legible:
                self.shown.append(this.separator)
            if self.markup_length < _MOST_MARKUP and (this.attributes or this.tag not in _IMPLIED):
                tag = _start_tag(this)
                self.markup.append(tag)
                self.markup_length += len(tag)

    @cython.cfunc
    def properties(self, element: Any, this: _Open) -> css.Properties:
        """The cascade: attributes, the sheet's rules, the inline style, then the !important."""
        tag: str = this.tag
        found: css.Properties = {}
        keys = ["*", tag] if self.sheet is not None else None
        style = ""
        name: str
        if tag in _NEVER_SHOWN and not (tag == "dialog" and "open" in element.attrs):
            found["away tag"] = True
        for name, value in this.attributes:
            self.attributes_left -= 1 + len(value if type(value) is str else "".join(value))
            if name == "style":
                style = value
            elif name == "class":
                if keys is not None:
                    keys += ["." + each.lower() for each in value]
            elif name == "id":
                if keys is not None:
                    keys.append("#" + value.lower())
            elif name == "hidden":
                found["display"] = "none"
            elif name == "href" and (tag == "a" or tag == "area"):
                this.url = value.strip()
                found["colour"] = self.link_colour
            elif name == "size" and tag == "font":
                if value.strip(" +-")[:1].isdigit():  # the smallest of these is still legible
                    found["size"] = css.NORMAL_SIZE
            elif name == "background" and tag in _COLOURED:
                if value:
                    found["picture"] = css.PICTURE
            elif (name == "color" and tag == "font") or (name == "text" and tag == "body"):
                _set_colour(found, "colour", value)
            elif name == "bgcolor" and tag in _COLOURED:
                _set_colour(found, "background", value)
            elif name == "link" and tag == "body":
                self.link_colour = css.attribute_colour(value[:128]) or _LINK_BLUE
        rules = self.sheet.matching(element, keys) if self.sheet is not None and keys else ()
        for rule in rules:
            found.update(rule.normal)
        if style:
            normal, important = css.declarations(style)
            found.update(normal)
        for rule in rules:
            found.update(rule.important)
        if style:
            found.update(important)
        return found


@cython.cfunc
def _set_colour(properties: css.Properties, name: str, value: str) -> None:
    if colour := css.attribute_colour(value[:128]):
        properties[name] = colour


@cython.cfunc
def _start_tag(element: _Open) -> str:
    tag: str = f"<{element.tag}"
    name: str
    for name, value in element.attributes[:_MOST_ATTRIBUTES]:
        text: str = value if type(value) is str else " ".join(value)
        text = text[:_LONGEST_VALUE]
        tag = f"{tag} {name}" if name in _PROSE_ATTRIBUTES else f'{tag} {name}="{text}"'
    return tag + ">"


@cython.cfunc
def _tidied(pieces: list[str]) -> str:
    """Lines without empty ones, and with one space for each run of white space."""
    text: str = "".join(pieces)
    tidy = cython.cast(cython.p_uint, PyMem_Malloc(4 * len(text) + 4))
    if not tidy:
        raise MemoryError
    data: cython.p_void = PyUnicode_DATA(text)
    width: cython.int = PyUnicode_KIND(text)
    size: cython.Py_ssize_t = 0
    gap: cython.uint = 0  # the white space that is owed before the next word
    at: cython.Py_ssize_t
    for at in range(len(text)):
        code: cython.uint = PyUnicode_READ(width, data, at)
        if code == 0 or Py_UNICODE_ISSPACE(code):
            gap = 10 if code == 0 or gap == 10 else 32
            continue
        if gap and size:
            tidy[size] = gap
            size += 1
        tidy[size], gap = code, 0
        size += 1
    try:
        text = PyUnicode_FromKindAndData(4, tidy, size)
    finally:
        PyMem_Free(tidy)
    return text
