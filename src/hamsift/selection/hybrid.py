"""`ig-imp`, the hybrid selection of Yan Qiao and Leng Chengchao (2012)."""

from typing import NamedTuple

import numpy as np

from hamsift.selection.rankings import (
    Columns,
    Contingency,
    Matrix,
    Scores,
    best_first,
    chi_square,
    information_gain,
    presence,
)

_BLOCK_CELLS = 4_000_000  # of the sparse term-by-term counts, in memory at one time


class Pruning(NamedTuple):
    """What became of each term. Every group is in the order of information gain."""

    kept: Columns
    negative: Columns  # dropped for a negative SVM weight
    weak: Columns  # dropped for a low chi-square
    redundant: Columns
    masked_by: Columns  # for each of `redundant`, the strongest term that makes it so


def prune(
    counts: Matrix,
    table: Contingency,
    weights: Scores,
    threshold: float = 0.95,
    weak_share: float = 0.1,
) -> Pruning:
    ranked = best_first(information_gain(table))
    by_chi = best_first(chi_square(table))
    is_weak = np.isin(ranked, by_chi[len(by_chi) - int(weak_share * len(by_chi)) :])
    is_negative = weights[ranked] < 0
    left = ranked[~is_negative & ~is_weak]

    # The paper's d(t). A stable sort leaves equally powerful terms in rank order.
    power = table.a**2 / np.maximum(table.a + table.b, 1)
    by_power = left[best_first(power[left])]
    masks = _first_companions(presence(counts[:, by_power]), threshold)
    masked_by = np.full(len(ranked), -1)
    masked_by[by_power] = np.where(masks < 0, -1, by_power[masks])
    is_redundant = masked_by[left] >= 0
    return Pruning(
        kept=left[~is_redundant],
        negative=ranked[is_negative],
        weak=ranked[is_weak & ~is_negative],
        redundant=left[is_redundant],
        masked_by=masked_by[left[is_redundant]],
    )


def _first_companions(holds: Matrix, threshold: float) -> Columns:
    """For each column x, the first earlier column y with P(y|x) >= threshold, or else -1."""
    terms = holds.shape[1]
    holds = holds.astype(np.int32)
    by_term = holds.T.tocsr()
    needed = threshold * np.diff(by_term.indptr) - 1e-9
    # A term meets no more terms than there are, nor than its messages hold.
    cells = np.cumsum(np.minimum(by_term @ np.diff(holds.indptr).astype(np.int64), terms))
    first = np.arange(terms)
    for block in np.split(np.arange(terms), np.flatnonzero(np.diff(cells // _BLOCK_CELLS)) + 1):
        together = (by_term[block] @ holds).tocoo()
        x = block[together.row]
        goes_with = together.data >= needed[x]
        np.minimum.at(first, x[goes_with], together.col[goes_with])
    return np.where(first < np.arange(terms), first, -1)
