import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift.evaluation.measures import find_threshold, measure, worst_mistakes
from hamsift.evaluation.replay import Judged

BY_HAND = [
    Judged("a", "spam", "spam", 0.95, 3),
    Judged("b", "spam", "unsure", 0.55, 1),
    Judged("c", "ham", "unsure", 0.55, 1),
    Judged("d", "ham", "spam", 0.75, 2),
    Judged("e", "ham", "ham", 0.05, -1),
]


def test_figures_worked_by_hand():
    assert measure(BY_HAND) == pytest.approx((2, 3, 25, 100 / 3, 50, 40, 50, 0.95 / 5))
    assert [result.source for result in worst_mistakes(BY_HAND, 1)] == ["d", "b"]


@given(st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), max_size=30))
def test_the_area_agrees_with_scikit_learn(pairs):
    metrics = pytest.importorskip("sklearn.metrics", reason="needs the extra `svm`")
    pairs += [(True, 0), (False, 1)]
    results = [Judged("", "spam" if spam else "ham", "ham", 0, score) for spam, score in pairs]
    expected = 100 * (1 - metrics.roc_auc_score(*zip(*pairs, strict=True)))
    assert measure(results).one_minus_roca_percent == pytest.approx(expected, abs=1e-9)


def test_the_thresholds_interval_holds_the_true_line_nineteen_times_in_twenty():
    draws, held = random.Random(0), 0
    for _ in range(200):
        hams = [Judged("", "ham", "ham", 0, draws.random()) for _ in range(500)]
        threshold = find_threshold([*hams, BY_HAND[0]], 2)
        low, high = threshold.score_interval
        assert threshold.ham_lost_percent == 2
        held += low <= 0.98 <= high
    assert 186 <= held < 200


def test_too_little_ham_leaves_the_line_open_above():
    assert find_threshold(BY_HAND, 0.1).score_interval[1] is None
