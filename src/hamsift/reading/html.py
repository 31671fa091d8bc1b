# cython: language_level=3, boundscheck=False, wraparound=False
"""Separates the text that an HTML page shows from the text that it hides."""

from __future__ import annotations

import re
from functools import lru_cache
from typing import Any

import cython
from cython.cimports.hamsift.reading.writer import Writer

from hamsift.document import MAX_TEXT, Document, Link
from hamsift.reading import colours, css, direction, looks
from hamsift.reading.formulas import Formulas
from hamsift.reading.limits import MAX_LINKS, MAX_MARKUP, MAX_NAME, start_and_end
from hamsift.reading.pieces import pieces_of
from hamsift.reading.stylesheet import Stylesheet, stylesheet_of
from hamsift.reading.turbo import core
from hamsift.reading.urls import resolved, target_of

_MOST_MARKUP = cython.declare(cython.Py_ssize_t, MAX_MARKUP)
_LONGEST_VALUE = cython.declare(cython.Py_ssize_t, 100)  # of an attribute in `markup`
_MOST_ATTRIBUTES = cython.declare(cython.Py_ssize_t, 20)  # of a tag in `markup`
_SPACE = cython.declare(cython.int, looks.SPACE)
_LEGIBLE = cython.declare(cython.int, looks.LEGIBLE)
_PAPER = looks.paper()
_UNKNOWN_GROUND = looks.paper(colours.PICTURE)
_MOST_STYLE = cython.declare(cython.Py_ssize_t, 2_000_000)  # characters of different styles
_remembered_style = lru_cache(maxsize=4096)(css.declarations)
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
_FONT = cython.declare(cython.int, 256)
_PRE = cython.declare(cython.int, 512)
_DRAWING = cython.declare(cython.int, 1024)  # of SVG, where attributes style
_APART = cython.declare(cython.int, 2048)  # its direction is its own
_TRAITS = cython.declare(dict, {})
for _trait, _tags in {
    _BLOCK: "address article aside blockquote br caption center dd details div dl dt fieldset "
    "figcaption figure footer form h1 h2 h3 h4 h5 h6 header hr legend li main nav ol option p pre "
    "section summary table tr ul",
    _CELL: "td th text",
    _LINE: "br hr",
    _PICTURE: "img area input embed video",
    _NEVER_SHOWN: "title iframe noembed noframes datalist dialog rp desc metadata defs",
    _CODE: "script style template",
    _IMPLIED: "html body tbody",
    _COLOURED: "body table thead tbody tfoot tr td th marquee",
    _FONT: "font",
    _PRE: "pre",
    _DRAWING: "svg g text tspan",
    _APART: "bdo bdi",
}.items():
    for _tag in _tags.split():
        _TRAITS[_tag] = _TRAITS.get(_tag, 0) | _trait

# What an attribute is.
_PROSE = cython.declare(cython.int, 1)  # which a reader is not shown
_STYLE = cython.declare(cython.int, 2)
_CLASS = cython.declare(cython.int, 3)
_SIZE = cython.declare(cython.int, 4)
_COLOR = cython.declare(cython.int, 5)
_RARER = cython.declare(cython.int, 6)  # the other ones that bear on looks
_DRAWN = cython.declare(cython.int, 7)  # a CSS property, in SVG
_KINDS = cython.declare(dict, {"style": _STYLE, "class": _CLASS, "size": _SIZE, "color": _COLOR})
_KINDS |= dict.fromkeys(("alt", "title", "summary", "value", "aria-label", "placeholder"), _PROSE)
_KINDS |= dict.fromkeys(("href", "bgcolor", "id", "hidden", "background", "text", "link"), _RARER)
_KINDS |= dict.fromkeys(("xlink:href", "dir"), _RARER)
_KINDS |= dict.fromkeys(("display", "visibility", "opacity", "font-size"), _DRAWN)
# The parser repeats these in each later block until they are closed, attributes and all. Into the
# last it copies a whole option.
_REPEATED = (
    r"(?ai)</?(?:a|b|big|code|em|font|i|nobr|s|small|strike|strong|tt|u|selectedcontent)(?=[\s/>])"
)


class _Swollen(Exception):
    """The parser has made far more of a page than its source holds."""


def read_html(source: str, *, is_comment: bool = False) -> Document:
    """A Document with the page's text, hidden text, markup and links.

    A comment keeps its line breaks, and hides nothing, since sites strip its styles.
    """
    try:
        return _read(source, is_comment, False)
    except _Swollen:  # under names that it does not know, the parser repeats nothing
        return _read(re.sub(_REPEATED, r"\g<0>-", source), is_comment, True)


@cython.cfunc
def _read(source: str, is_comment: cython.bint, renamed: cython.bint) -> Document:
    pieces: list[str] = pieces_of(source)
    page: _Page = _Page(stylesheet_of(pieces), len(source), is_comment, renamed)
    for piece in pieces:
        core.sax_dispatch(piece, page)
        page.top.look = _UNKNOWN_GROUND  # the next piece may lie in an element of any colour
    return page.document()


@cython.final
@cython.no_gc
@cython.freelist(64)
@cython.cclass
class _Open:
    """An element that the parser is inside."""

    tag: str
    traits: cython.int
    attributes: tuple[tuple[str, str | None], ...]
    look: Any
    shows: cython.int  # the look's `text`
    separator: cython.uint  # what parts its text from its neighbours', or 0
    preformatted: cython.bint
    url: str
    overrides: str  # the controls of direction that are open around its text
    control: str  # the one that it opened, if any
    text_start: cython.Py_ssize_t


@cython.final
@cython.cclass
class _Page:
    """Takes the parser's events. An element counts only once something is seen inside it."""

    sheet: Any
    rules: dict[str, Any]  # the sheet's, by key
    stack: list[_Open]
    top: _Open
    found: dict[str, Any]  # the properties of the element that is starting
    elements: cython.Py_ssize_t  # how many have started
    in_code: cython.Py_ssize_t  # how many open ones are code or inside it, and not on the stack
    seen: cython.Py_ssize_t  # how many on the stack have had something seen in them
    shown: Writer
    hidden: Writer
    markup: Writer
    links: dict[Any, Any]  # each address and its words as they are written, as keys
    base: str | None
    link_colour: colours.Colour
    styles: dict[str, Any]  # by their source
    formulas: Any
    style_left: cython.Py_ssize_t
    room: cython.Py_ssize_t  # for what the parser gives, in characters
    is_comment: cython.bint
    renamed: cython.bint

    def __init__(
        self,
        sheet: Stylesheet | None,
        length: cython.Py_ssize_t,
        is_comment: cython.bint,
        renamed: cython.bint,
    ) -> None:
        self.room = 400_000 + min(10 * length, length + 5_000_000)
        self.is_comment, self.renamed, self.base = is_comment, renamed, None
        self.styles, self.style_left, self.formulas = {}, _MOST_STYLE, Formulas()
        self.sheet, self.rules = sheet, sheet.rules if sheet else {}
        self.shown, self.hidden, self.markup = Writer(), Writer(), Writer()
        self.top, self.found = _Open(), {}
        self.top.tag, self.top.traits, self.top.attributes = "html", _IMPLIED, ()
        self.top.look, self.top.shows = _PAPER, _LEGIBLE
        self.top.preformatted, self.top.overrides = is_comment, ""
        self.stack, self.links, self.link_colour = [self.top], {}, _LINK_BLUE

    @cython.cfunc
    def document(self) -> Document:
        links: dict[Any, None] = {}
        for url, words in self.links:
            target = target_of(resolved(self.base, url) if self.base else url)
            links[tuple.__new__(Link, (target, direction.as_seen(words)))] = None
        return Document(
            direction.as_seen(start_and_end(self.shown.text(0, self.shown.size), MAX_TEXT)),
            markup=self.markup.text(0, _MOST_MARKUP),
            hidden=self.hidden.text(0, self.hidden.size),
            links=tuple(links),
        )

    def characters(self, text: str, /) -> None:
        if self.in_code:
            return
        if text.isspace():
            if self.top.shows >= _SPACE:
                self.shown.part(10 if self.top.preformatted and "\n" in text else 32)
        elif self.top.shows == _LEGIBLE:
            self.mark_seen()
            if self.top.overrides and self.shown.gap == 10:  # a line's end closes them
                text = self.top.overrides + text.lstrip()
            self.shown.add_words(text, self.top.preformatted)
        else:
            self.hidden.add_words(text, False)
            self.hidden.part(32)

    def start_element(self, tag: str, attributes: tuple[tuple[str, str | None], ...], /) -> None:
        name: str
        value: str | None
        for name, value in attributes:
            self.room -= len(name) + (len(value) if value else 0)
        self.room -= 12  # what any element costs
        if self.renamed:
            tag = tag.removesuffix("-")
        elif self.room < 0:
            raise _Swollen
        self.elements += 1
        traits: cython.int = _TRAITS.get(tag, 0)
        if self.in_code or traits & _CODE:
            self.in_code += 1
            return
        this: _Open = _Open.__new__(_Open)
        this.tag, this.traits, this.attributes, this.url = tag, traits, attributes, ""
        this.look, this.shows = self.top.look, self.top.shows
        this.separator = 10 if traits & _BLOCK else 32 if traits & _CELL else 0
        this.preformatted = self.top.preformatted or traits & _PRE != 0
        this.text_start = self.shown.size
        this.overrides, this.control = self.top.overrides, ""
        if attributes or self.rules or traits & (_NEVER_SHOWN | _APART):
            self.restyle(this)
        elif this.separator:
            this.overrides = ""
        self.stack.append(this)
        self.top = this
        if this.shows == _LEGIBLE:
            self.shown.part(this.separator)
        if this.control:
            opened: str = this.overrides if self.shown.gap == 10 else this.control
            self.shown.add_words(opened, False)
        if traits & _PICTURE:
            is_hidden = tag == "input" and ("type", "hidden") in attributes
            if this.look.shows_pictures and not is_hidden:
                self.mark_seen()
        elif this.shows == _LEGIBLE and traits & _LINE:
            self.mark_seen()

    def end_element(self, _tag: str, /) -> None:
        if self.in_code:
            self.in_code -= 1
            return
        this: _Open = self.stack.pop()
        self.top = self.stack[len(self.stack) - 1]
        if this.control:
            self.shown.add(direction.POP * (len(this.control) - 1) + direction.POP_ISOLATE, 2)
        was_seen: cython.bint = self.seen > len(self.stack)
        if was_seen:
            self.seen = len(self.stack)
            if this.url and len(self.links) < MAX_LINKS:
                words: str = self.shown.text(this.text_start, MAX_NAME + 1)
                words = words.replace("\n", " ").lstrip()[:MAX_NAME]
                self.links[this.url, self.top.overrides + words] = None
        if was_seen or this.shows == _LEGIBLE:
            self.shown.part(this.separator)

    def comment(self, *_: object) -> None:
        """Not shown, nor are the other two."""

    def doctype(self, *_: object) -> None: ...

    def processing_instruction(self, *_: object) -> None: ...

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
    def restyle(self, this: _Open) -> cython.void:
        found: dict[str, Any] = self.found
        self.cascade(this)
        is_apart: cython.bint = this.traits & _APART != 0
        if found:
            this.look = this.look.under(found, self.formulas)
            this.shows = _LEGIBLE if self.is_comment else this.look.text
            if "display" in found and this.tag != "br" and not this.traits & _CELL:
                inline = found["display"].startswith(("inline", "contents", "initial"))
                this.separator = 0 if inline else 10
                is_apart |= found["display"].startswith("inline-")
        if this.separator:
            this.overrides = ""
        if found.get("override", this.tag == "bdo") and this.shows == _LEGIBLE:
            override = direction.RIGHT_TO_LEFT if this.look.rtl else direction.LEFT_TO_RIGHT
            this.control = direction.ISOLATE + override
        elif this.overrides and (is_apart or "rtl" in found):
            this.control = direction.ISOLATE
        if this.control:
            this.overrides = (this.overrides + this.control)[:20]
        found.clear()

    @cython.cfunc
    def cascade(self, this: _Open) -> cython.void:
        """Fills `found`: attributes, the sheet's rules, the inline style, then the !important."""
        tag: str = this.tag
        found: dict[str, Any] = self.found
        keys: tuple[str, ...] = ()
        if self.rules and (tag in self.rules or "*" in self.rules):
            keys = ("*", tag)
        style: str = ""
        name: str
        if this.traits & _NEVER_SHOWN and not (tag == "dialog" and "open" in dict(this.attributes)):
            found["away tag"] = True
        for name, given in this.attributes:
            kind: cython.int = _kind(name)
            value: str = given or ""
            if kind == _STYLE:
                style = value
            elif kind == _CLASS and self.rules:
                keys += tuple(["." + each for each in value.lower().split()])
            elif kind == _SIZE and this.traits & _FONT and _is_font_size(value):
                found["size"] = css.NORMAL_SIZE  # the smallest of these is still legible
            elif kind == _COLOR and this.traits & _FONT:
                _set_colour(found, "colour", value)
            elif kind == _DRAWN and this.traits & _DRAWING:
                found.update(self.declarations(f"{name}:{value}")[0])
            elif kind != _RARER:
                continue
            elif name.endswith("href") and (tag == "a" or tag == "area"):
                this.url = value.strip()
                found["colour"] = self.link_colour
            elif name == "href" and tag == "base" and self.base is None:
                self.base = target_of(value.strip())
            elif name == "dir" and value.lower() in ("rtl", "ltr"):
                found["rtl"] = value.lower() == "rtl"
            elif name == "bgcolor" and this.traits & _COLOURED:
                _set_colour(found, "background", value)
            elif name == "id" and self.rules:
                keys += ("#" + value.lower(),)
            elif name == "hidden":
                found["display"] = "none"
            elif name == "background" and this.traits & _COLOURED and value:
                found["picture"] = colours.PICTURE
            elif name == "text" and tag == "body":
                _set_colour(found, "colour", value)
            elif name == "link" and tag == "body":
                self.link_colour = colours.attribute_colour(value[:128]) or _LINK_BLUE
        if keys or style:
            rules: list[Any] = self.sheet.matching(self.elements - 1, keys) if keys else []
            normal, important = self.declarations(style)
            for rule in rules:
                found.update(rule.normal)
            found.update(normal)
            for rule in rules:
                found.update(rule.important)
            if important:
                found.update(important)

    @cython.cfunc
    def declarations(self, style: str) -> Any:
        known = self.styles.get(style)
        if known is None:
            self.style_left -= len(style)
            if self.style_left < 0:
                return {}, {}
            known = (_remembered_style if len(style) < 1000 else css.declarations)(style)
            self.styles[style] = known
        return known


@cython.cfunc
def _kind(attribute: str) -> cython.int:
    kind: cython.int = _KINDS.get(attribute, 0)
    return kind


@cython.cfunc
def _is_font_size(value: str) -> cython.bint:
    character: cython.Py_UCS4
    for character in value:
        if character not in " +-":
            return bool(character.isdigit())
    return False


@cython.cfunc
def _set_colour(properties: dict[str, Any], name: str, value: str) -> cython.void:
    if colour := colours.attribute_colour(value[:128]):
        properties[name] = colour


@cython.cfunc
def _add_start_tag(markup: Writer, element: _Open) -> cython.void:
    markup.add("<", 1)
    markup.add(element.tag, _MOST_MARKUP)
    name: str
    at: cython.Py_ssize_t
    for at in range(min(len(element.attributes), _MOST_ATTRIBUTES)):
        name, value = element.attributes[at]
        markup.add(" ", 1)
        markup.add(name, _MOST_MARKUP)
        if _kind(name) != _PROSE:
            markup.add('="', 2)
            markup.add(value or "", _LONGEST_VALUE)
            markup.add('"', 1)
    markup.add(">", 1)
