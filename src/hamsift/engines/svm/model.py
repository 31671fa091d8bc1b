"""A fitted model: one readable JSON file, which needs no store and no scikit-learn."""

import json
import math
import os
from collections import Counter
from typing import Any, Self

from hamsift.document import Document, Message
from hamsift.errors import SettingsError
from hamsift.features.scripts import NAMES, script_of
from hamsift.features.word_scan import split
from hamsift.features.words import WORDS_VERSION, Segmenter
from hamsift.reading import read
from hamsift.verdict import Evidence, Verdict, VerdictLabel

_FORMAT = f"hamsift-svm-1.{WORDS_VERSION}"
_SLOPE = 4.0  # from margin to log-odds
# TF-IDF scales a message to unit length, so that a lone term would count as much as fifty.
_FEWEST_TERMS_FOR_SPAM = 2
_MOST_BYTES = 1 << 27


def text_of(document: Document) -> str:
    return f"{document.subject}\n{document.text}"


class SvmModel:
    """`terms` maps each term, best first, to its IDF and its weight.

    `scripts` are those in which a message may be called spam, each with the score that it takes
    on top of `spam_score`.
    """

    def __init__(
        self,
        *,
        method: str,
        korean: str,
        spam_score: float,
        ham_score: float,
        scripts: dict[str, float],
        bias: float,
        terms: dict[str, tuple[float, float]],
    ) -> None:
        self.method = method
        self.terms = {term: (_finite(idf), _finite(w)) for term, (idf, w) in terms.items()}
        self._segmenter = Segmenter(korean)
        self._spam_score, self._ham_score = _finite(spam_score), _finite(ham_score)
        self._scripts = {script: _finite(extra) for script, extra in scripts.items()}
        self._bias = _finite(bias)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Self:
        """Raises SettingsError if the file is no model, and OSError if it cannot be read."""
        with open(path, "rb") as file:
            content = file.read(_MOST_BYTES)
        try:
            fields = json.loads(content)
            if (found := fields.pop("format")) == _FORMAT:
                return cls(**fields)
        except (ValueError, TypeError, LookupError, AttributeError, RecursionError) as error:
            raise SettingsError(f"{path} is not a whole hamsift SVM model") from error
        raise SettingsError(f"{path} has the format {found!r}, not {_FORMAT}: save it again")

    def to_json(self) -> str:
        """With one term a line."""
        fields = {
            "format": _FORMAT,
            "method": self.method,
            "korean": self._segmenter.korean,
            "spam_score": self._spam_score,
            "ham_score": self._ham_score,
            "scripts": self._scripts,
            "bias": self._bias,
        }
        return f'{{\n{_members(fields, 2)},\n  "terms": {{\n{_members(self.terms, 4)}\n  }}\n}}\n'

    def classify(self, message: Message) -> Verdict:
        return self._judge(read(message), explain=False)

    def explain(self, message: Message) -> Verdict:
        """The weights of the evidence add up to the score."""
        return self._judge(read(message), explain=True)

    def _judge(self, document: Document, *, explain: bool) -> Verdict:
        text, terms = self._segmenter.spaced(text_of(document)), self.terms
        counts = Counter(filter(terms.__contains__, split(text)))
        values = [count * terms[term][0] for term, count in counts.items()]
        length = math.hypot(*values) or 1.0
        parts = [
            value * terms[term][1] / length for term, value in zip(counts, values, strict=True)
        ]
        score = self._bias + sum(parts)

        label: VerdictLabel = "unsure"
        doubt = ""
        if score < self._ham_score:
            # To lack every term says something only in a script that the model knows.
            if counts or self._extra_score(text) < math.inf:
                label = "ham"
        elif score >= self._spam_score:
            if len(counts) < _FEWEST_TERMS_FOR_SPAM:
                doubt = "too few known terms to call it spam"
            elif score < self._spam_score + self._extra_score(text):
                doubt = "too little ham in this script to call it spam"
            else:
                label = "spam"
        evidence = []
        if explain:
            evidence = [
                Evidence(term, part, {"count": count})
                for (term, count), part in zip(counts.items(), parts, strict=True)
            ]
            evidence.append(Evidence("(bias)", self._bias))
            evidence.sort(key=lambda piece: -abs(piece.weight))
            if doubt:
                evidence.append(Evidence(f"({doubt})", 0.0))
        return Verdict(label, (1 + math.tanh(_SLOPE * score / 2)) / 2, score, tuple(evidence))

    def _extra_score(self, text: str) -> float:
        if script := script_of(text):
            return self._scripts.get(NAMES[script], math.inf)
        return max(self._scripts.values(), default=math.inf)


def _finite(number: float) -> float:
    if not abs(number) < 1e100:
        raise ValueError(number)
    return float(number)


def _members(values: dict[str, Any], indent: int) -> str:
    return ",\n".join(
        " " * indent + json.dumps({key: value}, ensure_ascii=False)[1:-1]
        for key, value in values.items()
    )
