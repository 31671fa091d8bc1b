# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Where the spam line lies, given how much of each class has been learned.

A model that has seen little ham takes whatever is new to it for spam. So the line rises with
the ratio of spam to ham, overall and in the message's script.
"""

import cython
from cython.cimports.cpython.memoryview import PyMemoryView_GET_BUFFER
from cython.cimports.libc.math import INFINITY, log

from hamsift.engines.online.memory import Profile

LOWEST_LINE = 0.55
_PER_RATIO = cython.declare(cython.double, 0.21)  # for each factor of e that spam leads by
_THIN = cython.declare(cython.double, 0.12)  # more for a small store
_THIN_HAMS = cython.declare(cython.double, 300)  # half of that at so many hams
_TERSE = cython.declare(cython.double, 0.2)  # more for a mail with hardly any text
_STALE = cython.declare(cython.double, 0.1)  # more while no ham has come for a long run of spam
_STALE_STREAK = cython.declare(cython.double, 500)

# Where spam outnumbers ham so far, the script alone gives any text a score of about 1.
_FOREIGN_RATIO = cython.declare(cython.double, 50)
_FOREIGN_LINE, _FOREIGN_HAMS = 1.12, 200
_FOREIGN_ROUTE = 0.4  # what such a mail's headers must score by themselves


@cython.cfunc
def _counts(profile: Profile) -> cython.p_longlong:
    return cython.cast(cython.p_longlong, PyMemoryView_GET_BUFFER(profile.by_script).buf)


def is_foreign(profile: Profile, script: cython.int) -> bool:
    """Whether ham in this script is unknown, or next to unknown."""
    counts: cython.p_longlong = _counts(profile)
    return bool(counts[2 * script + 1] >= _FOREIGN_RATIO * counts[2 * script])


def foreign_line(profile: Profile, route: float) -> float:
    """Within reach only once much ham has come, and none of it in that script."""
    ham = profile.by_script[0]
    return _FOREIGN_LINE + _FOREIGN_HAMS / ham if ham and route > _FOREIGN_ROUTE else INFINITY


def spam_line(profile: Profile, script: cython.int, is_terse: cython.bint) -> float:
    """For a script that is not foreign."""
    counts: cython.p_longlong = _counts(profile)
    ham: cython.double = counts[2 * script]
    all_ham: cython.double = counts[0]
    streak: cython.double = profile.streak
    line: cython.double = LOWEST_LINE
    line += _PER_RATIO * log(max(counts[2 * script + 1] / ham, counts[1] / all_ham, 1.0))
    line += _STALE * min(max(streak, 0.0) / _STALE_STREAK, 1.0)
    return line + _THIN / (1 + (ham / _THIN_HAMS) ** 2) + _TERSE * is_terse
