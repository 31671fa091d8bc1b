"""`cover`: forward selection on residuals, which also drops a term that several others imply.

Each message has a margin: the summed log-odds of its chosen terms, towards its own class. The
next term is the one that does most for the messages whose margins are still small.
"""

import numpy as np
from sklearn.model_selection import StratifiedKFold

from hamsift.selection.rankings import (
    Columns,
    Flags,
    Matrix,
    Scores,
    best_first,
    contingency,
    fit_svm,
    presence,
    svm_weights,
)

SIZES = (25, 50, 100, 150, 200, 300, 450, 700, 1000, 1500, 2000)
_FOLDS = 3
_ENOUGH_HELD_OUT = 1000  # messages; past this, further folds hardly sharpen the choice of size
# Past the first picks, each round takes several from a shortlist, which spares most of the work.
_EXACT_PICKS, _ROUND, _SHORTLIST = 200, 50, 250


def cover_order(counts: Matrix, is_spam: Flags, size: int) -> Columns:
    """The first `size` picks. A longer order starts with a shorter one."""
    a, b, _, _ = contingency(counts, is_spam)
    log_odds = np.log((a + 1) / (b + 1) * (~is_spam).sum() / is_spam.sum())
    # Counts alone overrate a term that the SVM, which sees all the others, has no use for.
    agreement = np.maximum(svm_weights(counts, is_spam) * np.sign(log_odds), 0)
    merit = np.tanh(log_odds / 3) * np.sqrt(agreement + 1e-3)

    by_term = presence(counts).T.tocsr()
    sign = np.where(is_spam, 1.0, -1.0)
    margins = np.zeros(len(is_spam))
    barred = np.zeros(len(merit))  # minus infinity once picked
    shortlist, holds = np.arange(len(merit)), by_term
    order = np.empty(min(size, len(merit)), dtype=np.intp)
    for pick in range(len(order)):
        # Early picks must each cover new messages; later ones may well back up earlier ones.
        needs = _needs(margins * 0.6 / np.sqrt(1 + pick / 20), is_spam)
        if pick >= _EXACT_PICKS and pick % _ROUND == 0:
            shortlist = best_first(by_term @ needs * merit + barred)[:_SHORTLIST]
            holds = by_term[shortlist]
        term = shortlist[np.argmax(holds @ needs * merit[shortlist] + barred[shortlist])]
        order[pick], barred[term] = term, -np.inf
        messages = by_term.indices[by_term.indptr[term] : by_term.indptr[term + 1]]
        margins[messages] += sign[messages] * log_odds[term]
    return order


def _needs(margins: Scores, is_spam: Flags) -> Scores:
    """The messages' exponential losses, summing to 1 over spam and to -1 over ham."""
    needs = np.empty(len(margins))
    for members, total in ((is_spam, 1), (~is_spam, -1)):
        own = margins[members]
        losses = np.exp(own.min() - own)
        needs[members] = losses * (total / losses.sum())
    return needs


def best_size(counts: Matrix, is_spam: Flags) -> int:
    """The smallest size whose held-out SVM loss is within half a standard error of the best."""
    sizes = sorted({min(size, counts.shape[1]) for size in SIZES})
    if len(sizes) == 1 or min(is_spam.sum(), (~is_spam).sum()) < _FOLDS:
        return int(sizes[-1])
    losses = np.empty((len(sizes), 0))
    for fit, held in StratifiedKFold(_FOLDS, shuffle=True, random_state=0).split(counts, is_spam):
        order = cover_order(counts[fit], is_spam[fit], sizes[-1])
        known, unseen = counts[fit][:, order], counts[held][:, order]
        margins = []
        for size in sizes:
            weighting, svm = fit_svm(known[:, :size], is_spam[fit])
            margins.append(svm.decision_function(weighting.transform(unseen[:, :size])))
        hinge = np.maximum(1 - np.array(margins) * np.where(is_spam[held], 1, -1), 0)
        losses = np.hstack([losses, hinge**2])
        if losses.shape[1] >= _ENOUGH_HELD_OUT:
            break
    means = losses.mean(axis=1)
    error = losses[means.argmin()].std() / np.sqrt(losses.shape[1])
    return int(sizes[np.argmax(means <= means.min() + error / 2)])
