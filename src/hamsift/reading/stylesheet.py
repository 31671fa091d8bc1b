"""The rules in a page's <style> elements that bear on whether text can be seen."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Element

from hamsift.reading.css import Properties, declarations, without_comments

_LONGEST = 500_000  # characters of CSS
_MOST_TRIALS = 200_000  # of a rule against an element; bounds the work on a hostile page
_WINDOW = 800  # pixels: the width at which media queries are answered
_BRACE = re.compile(r"([^{}]*+)([{}]|\Z)")
_WIDTH = re.compile(r"\(\s*+(min|max)-(?:device-)?width\s*+:\s*+(\d{1,9})[\d.]*+([a-z]*+)\s*+\)")
_ANY_SCREEN = re.compile(r"@media|only|screen|all|and|\(prefers-color-scheme:\s*+light\)|\s")
_SIMPLE = re.compile(r"[.#]?[\w-]++|\*")
_BRACKETS = re.compile(r"\[[^\[\]]*+\]|\([^()]*+\)")
_COMBINATOR = re.compile(r"[\s>+~]++")
_NAME = re.compile(r"[.#:]?[\w-]++")


class Rule(NamedTuple):
    """One selector with its declarations. Rules sort in the order of the cascade."""

    specificity: int
    order: int
    selector: str  # empty if the key under which the rule is filed says it all
    normal: Properties
    important: Properties


class Stylesheet:
    """Rules, filed under the tag, class or id that their selectors end in."""

    def __init__(self, css: str) -> None:
        self.rules: dict[str, list[Rule]] = {}
        self._trials = 0
        order = 0
        for selectors, block in _blocks(css[:_LONGEST]):
            normal, important = declarations(block)
            if normal or important:
                for selector in selectors.split(","):
                    order += 1
                    self._file(selector.strip(), order, normal, important)

    def _file(self, selector: str, order: int, normal: Properties, important: Properties) -> None:
        if not 0 < len(selector) <= 200:
            return
        if _SIMPLE.fullmatch(selector):
            names, key, selector = [selector], selector, ""
        else:
            bare = _BRACKETS.sub(":_", selector)
            names = _NAME.findall(bare)
            last = [name for name in _NAME.findall(_COMBINATOR.split(bare)[-1]) if name[0] != ":"]
            key = last[-1] if last else "*"
        specificity = sum({"#": 10_000, ".": 100, ":": 100, "*": 0}.get(n[0], 1) for n in names)
        rule = Rule(specificity, order, selector, normal, important)
        self.rules.setdefault(key.lower(), []).append(rule)

    def matching(self, element: Element, keys: list[str]) -> list[Rule]:
        """The rules for an element, weakest first. `keys` are its tag, .classes and #id."""
        found = []
        for key in keys:
            for rule in self.rules.get(key, ()):
                self._trials += 1
                if self._trials > _MOST_TRIALS:
                    self.rules = {}
                    return []
                if not rule.selector or _matches(element, rule.selector):
                    found.append(rule)
        found.sort()
        return found


def _matches(element: Element, selector: str) -> bool:
    try:
        return element.matches(selector)
    except ValueError:  # browsers pass over a selector that they do not know
        return False


def _blocks(css: str) -> Iterator[tuple[str, str]]:
    """The selectors and the declarations of each rule that applies on a screen."""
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
