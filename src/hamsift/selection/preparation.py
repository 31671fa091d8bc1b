"""From segmented texts to a matrix of term counts, by the paper's rules."""

from array import array
from collections import Counter, defaultdict
from collections.abc import Iterable
from hashlib import blake2b
from itertools import count
from typing import NamedTuple

import numpy as np
from scipy import sparse

from hamsift.errors import NotReady
from hamsift.features.word_scan import split
from hamsift.features.words import is_chinese
from hamsift.selection.rankings import Columns, Flags, Matrix

FEWEST_OF_A_CLASS = 3


class TermCounts(NamedTuple):
    counts: Matrix
    is_spam: Flags
    terms: list[str]  # in alphabetical order, which settles ties between scores
    originals: Columns  # the rows that repeat no earlier row's words


def count_terms(
    texts: Iterable[tuple[str, bool]], stop_words: frozenset[str], *, chinese_only: bool = False
) -> TermCounts:
    """Takes (text, is_spam), the texts being from `Segmenter.spaced`. Rare terms are still in."""
    columns: defaultdict[str, int] = defaultdict(count().__next__)
    indices, values, starts, labels = array("i"), array("i"), array("i", [0]), []
    originals: dict[bytes, int] = {}
    for row, (text, is_spam) in enumerate(texts):
        words = split(text)
        originals.setdefault(blake2b(" ".join(words).encode(), digest_size=16).digest(), row)
        tally = Counter(words)
        indices.extend(map(columns.__getitem__, tally))
        values.extend(tally.values())
        starts.append(len(indices))
        labels.append(is_spam)
    check_classes(sum(labels), len(labels) - sum(labels))
    terms = sorted(
        word
        for word in columns.keys() - stop_words
        if (2 <= len(word) <= 4 if is_chinese(word) else not chinese_only)
    )
    parts = tuple(map(np.asarray, (values, indices, starts)))  # views, for a large store's sake
    counts = sparse.csr_matrix(parts, (len(labels), len(columns)))
    counts = counts[:, [columns[term] for term in terms]]
    counts.sort_indices()
    return TermCounts(counts, np.array(labels), terms, np.array(list(originals.values())))


def frequent_columns(counts: Matrix, min_count: int) -> Columns:
    columns = np.flatnonzero(counts.sum(axis=0) >= min_count)
    if not len(columns):
        raise NotReady(
            f"no term is left: apart from stop words, none occurs {min_count} times "
            f"in these {counts.shape[0]:,} messages"
        )
    return columns


def without_rare_terms(data: TermCounts, min_count: int) -> TermCounts:
    columns = frequent_columns(data.counts, min_count)
    return data._replace(counts=data.counts[:, columns], terms=[data.terms[c] for c in columns])


def sample_rows(is_spam: Flags, most: int) -> Columns:
    """At most so many rows of each class, and the same ones every time."""
    rows = np.random.default_rng(0).permutation(len(is_spam))
    return np.sort(np.concatenate([rows[is_spam[rows] == label][:most] for label in (False, True)]))


def check_classes(spam: int, ham: int) -> None:
    if bool(spam) != bool(ham):
        found, missing = ("spam", "ham") if spam else ("ham", "spam")
        raise NotReady(f"a single class: there is {found} but no {missing} to select terms from")
    if min(spam, ham) < FEWEST_OF_A_CLASS:
        raise NotReady(
            f"too few messages: selecting terms needs {FEWEST_OF_A_CLASS} of each class, "
            f"and there are {spam:,} spam and {ham:,} ham"
        )
