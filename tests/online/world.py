"""Seeded mail with the traits that make real mail hard to learn, for tests that need no corpus.

Both classes share most headers and common words. Each has many kinds of message, a few frequent
and most rare, and each kind borrows some words from the other class.
"""

import random
from itertools import accumulate

from hamsift.report import OPERATOR
from hamsift.store.learning import report_of

_SYLLABLES = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
_KINDS = 60


def _zipf(count):
    return list(accumulate(1 / rank for rank in range(1, count + 1)))


class World:
    def __init__(self, seed=0):
        self._draws = random.Random(seed)
        self._common, self._frequencies = self._words(1500), _zipf(1500)
        jargon = {label: self._words(300) for label in ("ham", "spam")}
        self._kinds = {
            label: [self._kind(jargon[label], jargon[other]) for _ in range(_KINDS)]
            for label, other in (("ham", "spam"), ("spam", "ham"))
        }

    def _words(self, count):
        draws = self._draws
        return ["".join(draws.choices(_SYLLABLES, k=draws.randint(1, 4))) for _ in range(count)]

    def _kind(self, own, others):
        return [*self._draws.sample(own, 20), *self._draws.sample(others, 5), *self._words(10)]

    def text(self, label, length=None):
        draws = self._draws
        (kind,) = draws.choices(self._kinds[label], cum_weights=_zipf(_KINDS))
        length = length or draws.randint(30, 90)
        telling = round(length * draws.uniform(0.25, 0.6))
        words = draws.choices(self._common, cum_weights=self._frequencies, k=length - telling)
        words += draws.choices(kind, k=telling)
        draws.shuffle(words)
        return " ".join(words)

    def mail(self, label):
        name, host = self._words(2)
        return (
            f"Received: from out.{host}.example by mx.example.org with ESMTP\n"
            f"From: {name}@{host}.example\nTo: staff@example.org\nMIME-Version: 1.0\n"
            f"Message-ID: <{self._draws.getrandbits(48)}@{host}.example>\n"
            f"Subject: {self.text(label, 4)}\nContent-Type: text/plain\n\n{self.text(label)}\n"
        ).encode()

    def reports(self, count, label=None):
        """Of one label, or else of both at random."""
        labels = [label or self._draws.choice(("ham", "spam")) for _ in range(count)]
        return [report_of((self.mail(label), label), OPERATOR) for label in labels]


def turned(reports):
    return [r._replace(label="ham" if r.label == "spam" else "spam") for r in reports]


def outcome(spam_filter, reports, user=None):
    """The percentages of ham lost and of spam caught."""
    verdicts = spam_filter.classify_many([report.document for report in reports], user)
    junked = {"ham": [], "spam": []}
    for report, verdict in zip(reports, verdicts, strict=True):
        junked[report.label].append(verdict.label == "spam")
    return tuple(100 * sum(each) / max(len(each), 1) for each in junked.values())
