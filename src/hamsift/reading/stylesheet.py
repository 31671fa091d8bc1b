# cython: language_level=3
"""The rules in a page's <style> elements that bear on whether text can be seen."""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

import cython
from turbohtml import Document, Element, parse

from hamsift.reading.css import Properties, declarations, without_comments

_STYLE_TAG = re.compile(r"<[sS][tT][yY][lL][eE]")
_MOST_CSS = 1_000_000  # characters
_WINDOW = 800  # pixels: the width at which media queries are answered
_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
_WIDTH = re.compile(r"\(\s*+(min|max)-(?:device-)?width\s*+:\s*+(\d{1,9})[\d.]*+([a-z]*+)\s*+\)")
_ANY_SCREEN = re.compile(r"@media|only|screen|all|and|\(prefers-color-scheme:\s*+light\)|\s")
_SIMPLE = re.compile(r"[.#]?[\w-]++|\*")
_BRACKETS = re.compile(r"\[[^\[\]]*+\]|\([^()]*+\)")
_COMBINATOR = re.compile(r"[\s>+~]++")
_QUADRATIC = re.compile(r":has|(?:~|:nth).*(?:~|:nth)|:\w*\\", re.IGNORECASE | re.DOTALL)
_NAME = re.compile(r"[.#:]?[\w-]++")


class Rule(NamedTuple):
    """One selector with its declarations. Rules sort in the order of the cascade."""

    specificity: int
    order: int
    selector: str  # empty if the key under which the rule is filed says it all
    normal: Properties
    important: Properties


@cython.final
@cython.cclass
class Stylesheet:
    """Rules, filed under the tag, class or id that their selectors end in."""

    rules = cython.declare(dict, visibility="readonly")  # lists of Rule; shared, so never changed
    _tree: Document
    _elements: list[Element]  # in the order in which they start; listed when first needed
    _trials_left: cython.longlong
    _scans_left: cython.longlong

    def __init__(self, tree: Document, page_length: int) -> None:
        sheets = [style.text for style in tree.select("style") if style.attr("media") != "print"]
        # Mail programs and newsletters send the same sheets again and again.
        is_small = sum(map(len, sheets)) < 20_000
        self.rules = (_remembered_rules if is_small else _rules_in)(tuple(sheets))
        self._tree, self._elements = tree, []
        # These bound the work on a hostile page, where one selector can scan all of it.
        self._trials_left = 10_000 + page_length // 4
        self._scans_left = 500_000_000 // page_length

    def matching(self, number: int, keys: tuple[str, ...]) -> list[Rule]:
        """The rules for the page's nth element, weakest first. `keys`: its tag, .classes, #id."""
        found = []
        for key in keys:
            for rule in self.rules.get(key, ()):
                self._trials_left -= 1
                if self._trials_left < 0:
                    return []
                if not rule.selector or self._matches(number, rule.selector):
                    found.append(rule)
        if len(found) > 1:
            found.sort()
        return found

    @cython.cfunc
    def _matches(self, number: int, selector: str) -> bool:
        self._scans_left -= 1
        self._elements = self._elements or self._tree.select("*")
        try:
            return self._scans_left >= 0 and self._elements[number].matches(selector)
        except ValueError:  # browsers pass over a selector that they do not know
            return False


def stylesheet_of(page: str) -> Stylesheet | None:
    """Most pages have none, and need no tree."""
    return Stylesheet(parse(page, positions=False), len(page)) if _STYLE_TAG.search(page) else None


def _rules_in(sheets: tuple[str, ...]) -> dict[str, list[Rule]]:
    rules: dict[str, list[Rule]] = {}
    order = 0
    for selectors, block in _blocks(sheets):
        normal, important = declarations(block)
        for selector in map(str.strip, selectors.split(",") if normal or important else ()):
            if 0 < len(selector) <= 200 and not _QUADRATIC.search(selector):
                order += 1
                key, specificity = _key_and_specificity(selector)
                rest = "" if key == selector else selector
                rule = Rule(specificity, order, rest, normal, important)
                rules.setdefault(key.lower(), []).append(rule)
    return rules


_remembered_rules = lru_cache(maxsize=32)(_rules_in)


@lru_cache(maxsize=1024)
def _key_and_specificity(selector: str) -> tuple[str, int]:
    if _SIMPLE.fullmatch(selector):
        names, key = [selector], selector
    else:
        bare = _BRACKETS.sub(":_", selector)
        names = _NAME.findall(bare)
        last = [name for name in _NAME.findall(_COMBINATOR.split(bare)[-1]) if name[0] != ":"]
        key = last[-1] if last else "*"
    return key, sum({"#": 10_000, ".": 100, ":": 100, "*": 0}.get(n[0], 1) for n in names)


def _blocks(sheets: tuple[str, ...]) -> Iterator[tuple[str, str]]:
    """The selectors and the declarations of each rule that applies on a screen."""
    room = _MOST_CSS
    for sheet in sheets:
        yield from _sheet_blocks(sheet[:room])
        room = max(room - len(sheet), 0)


def _sheet_blocks(css: str) -> Iterator[tuple[str, str]]:
    css = without_comments(css).replace("<!--", " ").replace("-->", " ")
    preludes: list[tuple[str, bool]] = []
    for text, brace in _BRACE.findall(css):
        if brace == "{":
            prelude = text.rpartition(";")[2].strip()
            applies = not prelude.startswith("@") or _on_screen(prelude.lower())
            preludes.append((prelude, applies and (not preludes or preludes[-1][1])))
        elif preludes:
            prelude, applies = preludes.pop()
            if applies and not prelude.startswith("@"):
                yield prelude, text


def _on_screen(at_rule: str) -> bool:
    if not at_rule.startswith("@media"):
        return at_rule.startswith(("@supports", "@layer")) and " not" not in at_rule
    for query in at_rule.split(","):
        fits = all(
            (int(width) * (16 if unit.endswith("em") else 1) <= _WINDOW) == (bound == "min")
            for bound, width, unit in _WIDTH.findall(query)
        )
        if fits and not _ANY_SCREEN.sub("", _WIDTH.sub("", query)):
            return True
    return False
