"""Where the spam line lies, given how much of each class has been learned.

A model that has seen little ham takes whatever is new to it for spam. So the line rises with
the ratio of spam to ham, overall and in the message's script.
"""

import math

from hamsift.engines.online.memory import Profile

LOWEST_LINE = 0.55
_PER_RATIO = 0.21  # for each factor of e by which spam outnumbers ham
_THIN, _THIN_HAMS = 0.12, 300  # more for a small store; half of it at so many hams
_TERSE, _TERSE_LENGTH = 0.2, 30  # more for a mail with hardly any text

# Where spam outnumbers ham so far, the script alone gives any text a score of about 1.
_FOREIGN_RATIO = 50
_FOREIGN_LINE, _FOREIGN_HAMS = 1.12, 200
FOREIGN_ROUTE = 0.4  # what such a mail's headers must score by themselves


def is_foreign(profile: Profile, script: int) -> bool:
    """Whether ham in this script is unknown, or next to unknown."""
    ham, spam = _counts(profile, script)
    return spam >= _FOREIGN_RATIO * ham


def foreign_line(profile: Profile) -> float:
    """Within reach only once much ham has come, and none of it in that script."""
    ham, _ = _counts(profile, 0)
    return _FOREIGN_LINE + _FOREIGN_HAMS / ham if ham else math.inf


def spam_line(profile: Profile, script: int, mail_length: int | None) -> float:
    """For a script that is not foreign."""
    ham, spam = _counts(profile, script)
    all_ham, all_spam = _counts(profile, 0)
    line = LOWEST_LINE + _PER_RATIO * math.log(max(spam / ham, all_spam / all_ham, 1.0))
    is_terse = mail_length is not None and mail_length < _TERSE_LENGTH
    return line + _THIN / (1 + (ham / _THIN_HAMS) ** 2) + _TERSE * is_terse


def _counts(profile: Profile, script: int) -> tuple[int, int]:
    return profile.by_script[2 * script], profile.by_script[2 * script + 1]
