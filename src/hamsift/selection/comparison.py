"""The paper's experiment: every method at every size, on the same random draws."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hamsift.errors import NotReady
from hamsift.selection.preparation import FEWEST_OF_A_CLASS, TermCounts, frequent_columns
from hamsift.selection.rankings import Columns, Matrix, fit_svm
from hamsift.selection.selectors import METHODS, CoverSelector, HybridSelector, make_selector


class Design(NamedTuple):
    """The defaults are the paper's. Numbers of messages are for each class, and upper limits."""

    sizes: tuple[int, ...] = (20, 50, 80, 100, 150, 200, 300, 447)
    methods: tuple[str, ...] = METHODS
    draws: int = 20
    train: int = 500
    test: int = 3000
    repeats: bool = True  # whether a body may be drawn more than once
    min_count: int = 5
    seed: int = 0


class Estimate(NamedTuple):
    mean: float
    standard_error: float  # over the draws


class Comparison(NamedTuple):
    """Accuracies are percentages. Differences are paired, draw by draw."""

    design: Design  # with the numbers of messages really drawn
    terms: Estimate
    all_terms: Estimate
    accuracy: dict[str, list[Estimate]]  # for each method, at each size
    against_all_terms: dict[str, list[Estimate]]
    against_best_other: dict[str, list[Estimate]]  # the other method with the best mean there
    own_size: dict[str, Estimate]  # of the methods that find one
    own_accuracy: dict[str, Estimate]


def compare(data: TermCounts, design: Design) -> Comparison:
    rows = np.arange(len(data.is_spam)) if design.repeats else data.originals()
    spam, ham = rows[data.is_spam[rows]], rows[~data.is_spam[rows]]
    fewest = min(len(spam), len(ham))
    if fewest < 2 * FEWEST_OF_A_CLASS:
        raise NotReady(
            f"too few messages: comparing needs {2 * FEWEST_OF_A_CLASS} of each class, and there "
            f"are {len(spam):,} spam and {len(ham):,} ham{'' if design.repeats else ' that differ'}"
        )
    train = design.train if design.train < fewest else fewest // 2
    design = design._replace(train=train, test=min(design.test, fewest - train))
    results = defaultdict(list)
    for draw in range(design.draws):
        random = np.random.default_rng([design.seed, draw])
        drawn = np.array([random.permutation(rows)[: train + design.test] for rows in (spam, ham)])
        for key, value in _trial(data, drawn[:, :train].ravel(), drawn[:, train:].ravel(), design):
            results[key].append(value)
    return _summary({key: np.array(values) for key, values in results.items()}, design)


def _trial(
    data: TermCounts, train: Columns, test: Columns, design: Design
) -> list[tuple[str, float | list[float]]]:
    columns = frequent_columns(data.counts[train], design.min_count)
    known, unseen = data.counts[train][:, columns], data.counts[test][:, columns]

    def accuracy(chosen: Columns) -> float:
        if not len(chosen):
            return 50.0  # nothing to go by, and the classes are of one size
        weighting, svm = fit_svm(known[:, chosen], data.is_spam[train])
        return 100 * float(svm.score(weighting.transform(unseen[:, chosen]), data.is_spam[test]))

    results: list[tuple[str, float | list[float]]] = [
        ("terms", len(columns)),
        ("all", accuracy(np.arange(len(columns)))),
    ]
    for method in design.methods:
        selector = make_selector(method, max(design.sizes)).fit(known, data.is_spam[train])
        results.append((method, [accuracy(selector.order_[:size]) for size in design.sizes]))
        if isinstance(selector, HybridSelector | CoverSelector):
            own = make_selector(method).fit(known, data.is_spam[train]).order_
            results += [(f"{method} size", len(own)), (f"{method} own", accuracy(own))]
    return results


def _summary(results: dict[str, Matrix], design: Design) -> Comparison:
    def lead(method: str) -> list[Estimate]:
        others = np.array([results[other] for other in design.methods if other != method])
        best = others.mean(axis=1).argmax(axis=0)
        return [_estimate(results[method][:, s] - others[b, :, s]) for s, b in enumerate(best)]

    sized = [method for method in design.methods if f"{method} size" in results]
    return Comparison(
        design,
        _estimate(results["terms"]),
        _estimate(results["all"]),
        {m: [_estimate(draws) for draws in results[m].T] for m in design.methods},
        {m: [_estimate(draws - results["all"]) for draws in results[m].T] for m in design.methods},
        {m: lead(m) for m in design.methods if len(design.methods) > 1},
        {m: _estimate(results[f"{m} size"]) for m in sized},
        {m: _estimate(results[f"{m} own"]) for m in sized},
    )


def _estimate(draws: Sequence[float]) -> Estimate:
    return Estimate(float(np.mean(draws)), float(np.std(draws, ddof=1) / np.sqrt(len(draws))))
