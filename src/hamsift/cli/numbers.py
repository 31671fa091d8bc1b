"""Numbers as people type them in options."""

import contextlib
from argparse import ArgumentTypeError
from collections.abc import Callable


def at_least(least: int) -> Callable[[str], int]:
    def whole(text: str) -> int:
        if not text.isdecimal() or int(text) < least:
            raise ArgumentTypeError(f"{text!r} is no whole number of {least} or more")
        return int(text)

    return whole


def percent(text: str) -> float:
    with contextlib.suppress(ValueError):
        if 0 < (value := float(text.rstrip("% ").replace(",", "."))) < 100:
            return value
    raise ArgumentTypeError(f"{text!r} is no percentage between 0 and 100, such as 0.1")
