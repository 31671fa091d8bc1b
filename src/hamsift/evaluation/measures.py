"""Figures from a replay. Shares are percentages, and None where a class is missing."""

import math
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from hamsift.evaluation.replay import Judged

_Z = 1.96  # of a 95% interval
_CALIBRATION_BINS = 10


class Measures(NamedTuple):
    spam: int
    ham: int
    one_minus_roca_percent: float | None
    ham_lost_percent: float | None
    spam_missed_percent: float | None  # called ham or unsure
    unsure_percent: float | None
    spam_missed_at_0_1_percent: float | None  # at the line that loses 0.1% of ham
    calibration_error: float | None


class Threshold(NamedTuple):
    """The score above which a wanted share of ham is lost. Intervals hold with 95% confidence."""

    score: float
    score_interval: tuple[float | None, float | None]  # None: beyond what so few hams can tell
    ham_lost_percent: float
    ham_lost_interval: tuple[float, float]
    spam_missed_percent: float


def measure(results: Sequence[Judged]) -> Measures:
    spam, ham = sorted_scores(results)
    verdicts = Counter((result.truth, result.label) for result in results)
    threshold = find_threshold(results, 0.1)
    return Measures(
        len(spam),
        len(ham),
        misranked_percent(spam, ham),
        _percent(verdicts["ham", "spam"], len(ham)),
        _percent(len(spam) - verdicts["spam", "spam"], len(spam)),
        _percent(verdicts["ham", "unsure"] + verdicts["spam", "unsure"], len(results)),
        threshold.spam_missed_percent if threshold else None,
        _calibration_error(results),
    )


def sorted_scores(results: Sequence[Judged]) -> tuple[list[float], list[float]]:
    """The spam's and the ham's."""
    spam, ham = (sorted(r.score for r in results if r.truth == label) for label in ("spam", "ham"))
    return spam, ham


def misranked_percent(spam: Sequence[float], ham: Sequence[float]) -> float | None:
    """(1−ROCA)%: the pairs of ham and spam ranked wrongly; a tie is half. `spam` is sorted."""
    wrong = sum(bisect_left(spam, score) + bisect_right(spam, score) for score in ham) / 2
    return _percent(wrong, len(spam) * len(ham))


def find_threshold(results: Sequence[Judged], ham_lost_percent: float) -> Threshold | None:
    spam, ham = sorted_scores(results)
    if not spam or not ham:
        return None
    share, highest = ham_lost_percent / 100, ham[::-1]
    score = highest[min(int(share * len(ham) + 1e-9), len(ham) - 1)]
    lost = len(ham) - bisect_right(ham, score)
    # How many hams lie above the true line is binomial, which brackets it between two of them.
    fewest, most = _binomial_range(len(ham), share)
    return Threshold(
        score,
        (highest[most] if most < len(ham) else None, highest[fewest - 1] if fewest else None),
        100 * lost / len(ham),
        _wilson_percent(lost, len(ham)),
        100 * bisect_right(spam, score) / len(spam),
    )


def worst_mistakes(results: Sequence[Judged], count: int) -> list[Judged]:
    """The ham that looked most like spam, then the spam that looked most like ham."""
    wrong = sorted((r for r in results if r.label != r.truth), key=lambda result: result.score)
    ham = [result for result in reversed(wrong) if result.truth == "ham"]
    return ham[:count] + [result for result in wrong if result.truth == "spam"][:count]


def _calibration_error(results: Sequence[Judged]) -> float | None:
    gaps = [0.0] * _CALIBRATION_BINS
    for result in results:
        index = min(int(result.probability * _CALIBRATION_BINS), _CALIBRATION_BINS - 1)
        gaps[index] += result.probability - (result.truth == "spam")
    return sum(map(abs, gaps)) / len(results) if results else None


def _binomial_range(trials: int, chance: float) -> tuple[int, int]:
    """The 2.5% and 97.5% points."""
    points, total = [], 0.0
    log_mass = trials * math.log1p(-chance)
    for count in range(trials + 1):
        total += math.exp(log_mass)
        if total >= 0.025:
            points.append(count)
        if total >= 0.975 or count == trials:
            break
        log_mass += math.log((trials - count) / (count + 1) * chance / (1 - chance))
    return points[0], points[-1]


def _wilson_percent(count: int, trials: int) -> tuple[float, float]:
    middle = count + _Z**2 / 2
    spread = _Z * math.sqrt(count * (trials - count) / trials + _Z**2 / 4)
    scale = 100 / (trials + _Z**2)
    return max(middle - spread, 0.0) * scale, (middle + spread) * scale


def _percent(part: float, whole: int) -> float | None:
    return 100 * part / whole if whole else None
