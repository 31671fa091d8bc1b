# cython: language_level=3, cdivision=True
# mypy: disable-error-code="misc, valid-type, no-any-return"
"""From the counts of a message's words to its log-odds of being spam."""

import cython
from cython.cimports.libc.math import exp, fabs, fmax, fmin, lgamma, log, log1p

from hamsift.engines.graham.settings import GrahamSettings


@cython.final
@cython.cclass
class Scorer:
    _is_robinson: cython.bint
    _keeps_highest: cython.bint
    _most: cython.int
    _hapax_threshold: cython.double
    _hapax_probability: cython.double
    _strength: cython.double
    _prior: cython.double
    _min_distance: cython.double

    def __init__(self, settings: GrahamSettings) -> None:
        self._is_robinson = settings.method == "robinson"
        self._keeps_highest = settings.keep == "highest"
        self._most = min(settings.words, 1000)
        self._hapax_threshold = max(settings.hapax_threshold, 1)
        self._hapax_probability = settings.hapax_probability
        self._strength = settings.strength
        self._prior = settings.prior
        self._min_distance = settings.min_distance if self._is_robinson else 0

    def score(
        self,
        counts: bytearray,
        all_spam: cython.double,
        all_ham: cython.double,
        kept: list[tuple[int, int, int, float]] | None = None,
        spam_worth: cython.double = 1,
    ) -> float:
        """`kept` gets the index, counts and probability of each word that was used.

        `spam_worth` is how much one spam document counts as a sighting of a word.
        """
        all_spam *= spam_worth
        pairs: cython.p_uint = cython.cast(cython.p_uint, cython.cast(cython.p_char, counts))
        best = cython.declare(cython.int[1001])  # indices, best first
        merits = cython.declare(cython.double[1001])
        size: cython.int = 0
        index: cython.int
        place: cython.int
        for index in range(len(counts) // 8):
            spam: cython.double = pairs[2 * index] * spam_worth
            ham: cython.double = pairs[2 * index + 1]
            p: cython.double = self._probability(spam, ham, all_spam, all_ham)
            if fabs(p - 0.5) + 1e-12 < self._min_distance:
                continue
            # Many words tie at 0.01 or 0.99. The fraction prefers those in more documents.
            merit: cython.double = p if self._keeps_highest else fabs(p - 0.5)
            merit = cython.cast(cython.int, 1e9 * merit + 0.5) - 0.5 / (1 + spam + ham)
            place = size
            while place and merits[place - 1] < merit:
                best[place], merits[place] = best[place - 1], merits[place - 1]
                place -= 1
            best[place], merits[place] = index, merit
            size += size < self._most

        spam_log: cython.double = 0  # of the product of p
        ham_log: cython.double = 0  # of the product of 1 - p
        for place in range(size):
            index = best[place]
            spam, ham = pairs[2 * index] * spam_worth, pairs[2 * index + 1]
            p = self._probability(spam, ham, all_spam, all_ham)
            spam_log += log(p)
            ham_log += log1p(-p)
            if kept is not None:
                kept.append((index, pairs[2 * index], pairs[2 * index + 1], p))
        if not (self._is_robinson and size):
            return spam_log - ham_log
        # Robinson's (1 + H - S) / 2, with each 1 - tail summed for itself so that no digit is lost.
        return _log_sum(_log_tail(-spam_log, size, True), _log_tail(-ham_log, size, False)) - (
            _log_sum(_log_tail(-ham_log, size, True), _log_tail(-spam_log, size, False))
        )

    @cython.cfunc
    @cython.inline
    @cython.exceptval(check=False)
    def _probability(
        self,
        spam: cython.double,
        ham: cython.double,
        all_spam: cython.double,
        all_ham: cython.double,
    ) -> cython.double:
        seen: cython.double = spam + ham
        p: cython.double = spam * all_ham / (spam * all_ham + ham * all_spam) if seen else 0
        if self._is_robinson:
            return (self._strength * self._prior + seen * p) / (self._strength + seen)
        if seen < self._hapax_threshold:
            return self._hapax_probability
        return cython.cast(cython.double, fmin(0.99, fmax(0.01, p)))


@cython.cfunc
@cython.exceptval(check=False)
def _log_tail(half: cython.double, count: cython.int, upper: cython.bint) -> cython.double:
    """The log of chi-square's upper or lower tail at 2 * half, for 2 * count degrees of freedom.

    These are the chances that a Poisson number with the mean `half` is below `count`, or is not.
    """
    upper_is_small: cython.bint = half > count
    index: cython.int = count - upper_is_small
    first: cython.double = index * log(half) - half - lgamma(index + 1)
    total: cython.double = 0
    term: cython.double = 1
    while term > 1e-17:
        total += term
        term *= index / half if upper_is_small else half / (index + 1)
        index += -1 if upper_is_small else 1
    small: cython.double = first + log(total)
    return small if upper == upper_is_small else log1p(-exp(small))


@cython.cfunc
@cython.exceptval(check=False)
def _log_sum(one: cython.double, other: cython.double) -> cython.double:
    total: cython.double = fmax(one, other) + log1p(exp(-fabs(one - other)))
    return total
