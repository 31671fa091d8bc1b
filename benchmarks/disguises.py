"""How much spam is still caught when it is disguised or padded with ham, beside bogofilter.

Each filter learns the first half of a corpus. Spam of the second half is then rewritten.
"""

import argparse
import email
import html
import random
import re
import unicodedata
from collections.abc import Callable
from pathlib import Path

from benchmarks.corpora import Labelled, load
from benchmarks.filters import FILTERS
from benchmarks.tables import print_table
from hamsift.reading import read

TESTED = 500
PADDING_WORDS = 300
_WORD = re.compile(r"(?<![\w@./:=?&-])[A-Za-z]{4,}(?![\w@/]|\.\w)")  # links have to keep working


def _each_word(change: Callable[[str], str]) -> Callable[[str], str]:
    return lambda text: _WORD.sub(lambda word: change(word[0]), text)


def _lettered(name: str) -> Callable[[str], str]:
    """`name` is the Unicode name of a styled letter, with {case} and {letter} in it."""

    def styled(letter: str) -> str:
        case = "CAPITAL" if letter.isupper() else "SMALL"
        try:
            return unicodedata.lookup(name.format(case=case, letter=letter.upper()))
        except KeyError:
            return letter

    return _each_word(lambda word: "".join(map(styled, word)))


_CYRILLIC = str.maketrans("aceopxyABCEHKMOPTX", "асеорхуАВСЕНКМОРТХ")
FOLDED = {
    "invisible characters": _each_word("\u200b".join),
    "full-width letters": _lettered("FULLWIDTH LATIN {case} LETTER {letter}"),
    "mathematical letters": _lettered("MATHEMATICAL BOLD {case} {letter}"),
    "small capitals": _lettered("LATIN LETTER {case} CAPITAL {letter}"),
    "look-alike letters": _each_word(lambda word: word[0] + word[1:].translate(_CYRILLIC)),
    "punctuation between letters": _each_word(".".join),
}
HIDING = {
    "inline style": '<div style="display:none">{}</div>',
    "a stylesheet": '<style>.note {{ visibility: hidden }}</style><div class="note">{}</div>',
    "an attribute": "<div hidden>{}</div>",
    "a tiny size": '<div style="font-size:1px">{}</div>',
    "its colour": '<font color="#ffffff">{}</font>',
}


def _headers(raw: bytes) -> bytes:
    fields = email.message_from_bytes(raw).raw_items()
    kept = (
        f"{name}: {value}\n" for name, value in fields if not name.lower().startswith("content-")
    )
    return "".join(kept).encode("ascii", "surrogateescape")


def _html_part(text: str, extra: str = "") -> bytes:
    body = extra + html.escape(text).replace("\n", "<br>\n")
    return f"Content-Type: text/html; charset=utf-8\n\n<html><body>{body}</body></html>\n".encode()


def rewritings(spam: bytes | str, padding: str) -> dict[str, bytes | str]:
    """A mail keeps its headers, and its visible text goes into new HTML."""
    text = read(spam).text
    texts = {
        "none": text,
        **{name: trick(text) for name, trick in FOLDED.items()},
        "ham shown before": f"{padding}\n\n{text}",
        "ham shown after": f"{text}\n\n{padding}",
    }
    if isinstance(spam, str):
        return {**texts}
    head = _headers(spam)
    plain = b"Content-Type: text/plain; charset=utf-8\n\n"

    def alternatives(first: str) -> bytes:
        parts = [b"", plain + first.encode() + b"\n", _html_part(text)]
        kind = b"Content-Type: multipart/alternative; boundary=b\n\n"
        return head + kind + b"--b\n".join(parts) + b"--b--\n"

    return {
        **{name: head + _html_part(body) for name, body in texts.items()},
        **{
            f"ham hidden by {name}": head + _html_part(text, form.format(html.escape(padding)))
            for name, form in HIDING.items()
        },
        "ham in the alternative not shown": alternatives(padding),
    }


def caught(name: str, stream: list[Labelled]) -> dict[str, float]:
    earlier, later = stream[: len(stream) // 2], stream[len(stream) // 2 :]
    draws = random.Random(0)
    hams = draws.sample([message for message, is_spam in later if not is_spam], 400)
    words = " ".join(read(ham).text[:3000] for ham in hams).split()
    spams = [message for message, is_spam in later if is_spam]
    spams = draws.sample(spams, min(TESTED, len(spams)))
    shares: dict[str, float] = {}
    with FILTERS[name]() as contestant:
        for lesson in earlier:
            contestant.learn(*lesson)
        for spam in spams:
            start = draws.randrange(len(words) - PADDING_WORDS)
            padding = " ".join(words[start : start + PADDING_WORDS])
            for trick, message in rewritings(spam, padding).items():
                is_caught = contestant.judge(message).label == "spam"
                shares[trick] = shares.get(trick, 0.0) + 100 * is_caught / len(spams)
    return shares


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the corpora")
    parser.add_argument("--filters", nargs="+", choices=FILTERS, default=["hamsift", "bogofilter"])
    arguments = parser.parse_args()
    comments = load(arguments.folder, "youtube")
    streams = {
        "trec06p": load(arguments.folder, "trec06p"),
        "youtube": comments,
        "youtube as HTML mail": [(_html_part(text), is_spam) for text, is_spam in comments],
    }
    columns = {
        f"{corpus}: {name}": caught(name, stream)
        for corpus, stream in streams.items()
        for name in arguments.filters
    }

    def cell(shares: dict[str, float], trick: str) -> str:
        if trick == "none":
            return f"{shares[trick]:.1f}"
        return f"{shares[trick] - shares['none']:+.1f}" if trick in shares else ""

    tricks = next(iter(columns.values()))
    rows = [[trick, *(cell(shares, trick) for shares in columns.values())] for trick in tricks]
    print_table("Spam caught (%), and each trick's change to it", ["trick", *columns], rows)


if __name__ == "__main__":
    main()
