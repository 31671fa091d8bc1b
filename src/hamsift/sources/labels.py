"""Which of a table's values mean spam. Where that is not plain, the user must say."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from hamsift.document import Comment
from hamsift.errors import SourceError
from hamsift.sources.item import Item, Row, SourceOptions
from hamsift.verdict import Label

SAMPLE_ROWS = 500
_MOST_SPELLINGS = 1000


def _meaning(spam: str, ham: str) -> dict[str, Label]:
    return {**dict.fromkeys(spam.split(), "spam"), **dict.fromkeys(ham.split(), "ham")}


# These name a class, wherever they stand.
CLASS_NAMES = _meaning(
    "spam junk 垃圾 垃圾短信 垃圾邮件 垃圾评论 스팸",
    "ham notspam nonspam nospam legit legitimate 正常 正常短信 正常邮件 正常评论 非垃圾 정상",
)
# These answer a question, so they count only under a header that asks "is it spam?".
ANSWERS = _meaning(
    "1 true yes y t 是 예 네 wahr vrai verdadero",
    "0 false no n f 否 아니오 아니요 falsch faux falso",
)
KNOWN = CLASS_NAMES | ANSWERS
_UNDECIDED = {"", "?", "-", "na", "n/a", "#n/a", "nan", "null", "unsure", "unknown"}


@lru_cache(maxsize=256)
def _plain(value: str) -> str:
    value = unicodedata.normalize("NFKC", value).casefold().strip().strip("'\"").rstrip(".")
    return re.sub(r"(?<=\d)([.,]0+)?(e\+0+)?$|(?<=\w)[\s_-]+", "", value)


def spelling(value: str) -> str:
    """The same for "Not spam" and "not_spam", and for "1" and a spreadsheet's "1.0"."""
    return _plain(value[:80])


def count_labels(values: Iterable[str], options: SourceOptions) -> Counter[str]:
    """Labels to learn from are all seen first: a sorted table may show its 2s after all its 1s."""
    counts: Counter[str] = Counter()
    for value in values if options.labels else islice(values, SAMPLE_ROWS):
        value = spelling(value)
        counts[value if len(counts) < _MOST_SPELLINGS or value in counts else "…"] += 1
    spam = spelling(options.spam_label or "")
    for value in _UNDECIDED - {spam} | {""}:
        del counts[value]
    return counts


class Labels:
    """The meaning of one table's labels."""

    def __init__(
        self, name: str, counts: Counter[str], options: SourceOptions, column: str = ""
    ) -> None:
        self._required = options.labels
        if options.spam_label is None:
            self._meanings = KNOWN
            doubt = _doubt(counts, column)
        else:
            spam = spelling(options.spam_label)
            self._meanings = {value: CLASS_NAMES.get(value, "ham") for value in counts}
            self._meanings[spam] = "spam"
            doubt = ""
            if CLASS_NAMES.get(spam) == "ham":
                doubt = f'"{options.spam_label}" is the name of the other class'
            elif spam not in counts and len(counts) > 1:
                doubt = f'no label is "{options.spam_label}"'
        if doubt and self._required:
            raise SourceError(
                f"{name}: {doubt} (the labels are {_listed(counts)}); "
                "say which one means spam with --spam-label"
            )
        if doubt:
            self._meanings = {}
        self.summary = ""
        for label in ("spam", "ham") if self._required else ():
            if used := Counter({v: n for v, n in counts.items() if self._meanings.get(v) == label}):
                self.summary += f"; {label} is {_listed(used)}"

    def item(self, source: str, message: str | Comment, value: str, row: Row) -> Item:
        label = self._meanings.get(spelling(value))
        text = message if isinstance(message, str) else message.text
        if not text or text.isspace():
            return Item(source, None, label, "the text is empty", None, row)
        if label or not self._required:
            return Item(source, message, label, "", None, row)
        error = (
            f'the label "{value[:40]}" is not known' if value.strip() else "the label is missing"
        )
        return Item(source, None, None, error, None, row)


def _doubt(counts: Counter[str], column: str) -> str:
    """Why the usual spellings cannot be trusted here. A few odd labels are only bad rows."""
    odd = {value: count for value, count in counts.items() if value not in KNOWN}
    if 2 * sum(odd.values()) > counts.total():
        return "cannot tell which label means spam"
    if not ANSWERS.keys() & counts:
        return ""
    if re.search(
        r"(?i)ham\b|no[nt]?.?spam|approv|legit|valid|publish|clean|正常|정상|승인", column
    ):
        return f'"{column}" does not ask whether a text is spam'
    other_numbers = sum(count for value, count in odd.items() if re.fullmatch(r"-?\d+", value))
    both_classes = len({ANSWERS[value] for value in counts if value in ANSWERS}) == 2
    if other_numbers > (max(1, counts.total() // 100) if both_classes else 0):
        return "the labels are numbers other than 1 and 0"
    # WordPress writes 1 for an approved comment, 0 for a waiting one, and "spam".
    if {CLASS_NAMES[value] for value in counts if value in CLASS_NAMES} == {"spam"}:
        return "more than one label could mean spam"
    return ""


def _listed(counts: Counter[str]) -> str:
    values = ", ".join(f'"{value[:20]}"' for value, _ in counts.most_common(6))
    return values + (" and more" if len(counts) > 6 else "")
