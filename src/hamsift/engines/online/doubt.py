# cython: language_level=3, cdivision=True
"""How far above 0 a learner's score has to lie before the message can be called spam.

Whatever is new to a linear model scores a little like spam, since spam is the more varied class.
So the threshold rises with each ground for doubt: some belong to the store, some to the message.
`benchmarks.ablation` shows what each is worth.
"""

import cython
from cython.cimports.hamsift.learner.layout import Opinion
from cython.cimports.hamsift.learner.weights import Weights
from cython.cimports.hamsift.signals.memory import Memory

from hamsift.document import Document
from hamsift.learner.levels import Levels
from hamsift.signals import script
from hamsift.signals.case import Signal
from hamsift.signals.marks import mark_of
from hamsift.signals.memory import ANY

FEW_HAMS = Signal("few_hams", "too little ham has been learned to be sure")
HARD_HAM = Signal("hard_ham", "it is too near to ham, for how learned ham and spam have scored")
STRANGE_HEADERS = Signal("strange_headers", "its headers are unlike those of the learned spam")
STRANGE_WORDS = Signal("strange_words", "little of its wording is particular to the learned spam")

# A mail with a full set of headers has two witnesses, and a text has one.
_FULL_HEADERS = cython.declare(cython.double, 100)  # features
_MAIL_FLOOR = cython.declare(cython.double, 0.29)
_TEXT_FLOOR = cython.declare(cython.double, 0.5)
_THIN = 1.3  # with no ham in the message's script
_FEW = cython.declare(cython.double, 22)  # so many hams leave a quarter of that
# Taught spam wholesale and little ham, it scores unknown ham like spam. Reported mistakes do not
# count, being support vectors. With a higher bound they would, and it would feed on itself.
_LOPSIDED = 1.2
_EASY_PER_HAM = cython.declare(cython.double, 2)
_FLOOR_PER_HARD_HAM, _PER_HARD_HAM = 0.37, 0.7  # they are held out, and so a little too high
_BEYOND_HARD_HAM = cython.declare(cython.double, 0.22)
_TOWARD_WEAK_SPAM = 0.9  # room between the classes is given to ham, which changes with time
_USUAL_STRANGENESS = cython.declare(cython.double, 0.15)  # of the headers
_PER_STRANGENESS = 3.2
_MOST_STRANGENESS = 0.21  # or made-up headers would excuse any spam
_USUAL_TELLING = cython.declare(cython.double, 0.12)  # of the words
_PER_UNTELLING = 0.4
_PRIOR = 2.0  # how many times it is given back
# In a script with little ham, a mail's headers can bring the threshold down to these, if so many
# times their part of the score would pass alone.
_FOREIGN = cython.declare(cython.double, 0.78)
_FOREIGN_STRANGENESS = cython.declare(cython.double, 2.3)
_HEADERS_ALONE = 3.0
_OUT_OF_REACH = 0.3

_ANY = cython.declare(cython.ulonglong, ANY)
_LEVELS = cython.declare(cython.ulonglong, mark_of("levels"))
_HARD_HAM = cython.declare(cython.double, Levels().hard_ham)
_WEAK_SPAM = cython.declare(cython.double, Levels().weak_spam)
_FINE = cython.declare(cython.double, 1e6)  # notes are whole numbers


class Doubt:
    """doubt.pxd declares it."""

    def __init__(self, memory: Memory, weights: Weights) -> None:
        self._memory, self._weights = memory, weights
        # Read here, so that the ablation can change them and a verdict need not look them up.
        self._thin, self._lopsided, self._headers_alone = _THIN, _LOPSIDED, _HEADERS_ALONE
        self._floor_per_hard_ham, self._per_hard_ham = _FLOOR_PER_HARD_HAM, _PER_HARD_HAM
        self._per_strangeness, self._most_strangeness = _PER_STRANGENESS, _MOST_STRANGENESS
        self._toward_weak_spam, self._per_untelling = _TOWARD_WEAK_SPAM, _PER_UNTELLING
        self._prior = _PRIOR

    def note_levels(self, salt: int, levels: Levels) -> None:
        hard, weak = levels.hard_ham - _HARD_HAM, levels.weak_spam - _WEAK_SPAM
        self._memory.note(salt, _LEVELS, round(hard * _FINE), round(weak * _FINE))

    def threshold(
        self, document: Document, opinion: Opinion, salt: cython.ulonglong
    ) -> tuple[object, ...]:
        """By the lessons of one scope, with the weightiest ground for doubt."""
        hams: cython.double = self._memory.tally(salt, _ANY)[0]
        if not hams:
            return opinion.score + _OUT_OF_REACH, FEW_HAMS
        hard_ham, weak_spam = self._levels(salt)
        hard_ham = max(hard_ham, self._levels(0)[0], -0.3)

        as_mail: cython.double = min(opinion.header_features / _FULL_HEADERS, 1.0)
        headers: cython.double = as_mail * self._strange_headers(opinion)
        words: cython.double = (1 - as_mail) * self._strange_words(opinion)
        floor: cython.double = as_mail * _MAIL_FLOOR + (1 - as_mail) * _TEXT_FLOOR
        usual: cython.double = floor + headers + words + self._floor_per_hard_ham * hard_ham
        clear: cython.double = max(usual, self._per_hard_ham * hard_ham + _BEYOND_HARD_HAM, 0.1)
        thin: cython.double = max(
            self._for_few(hams), self._lopsided * self.lopsidedness(salt) - clear
        )
        spare: cython.double = hard_ham + self._toward_weak_spam * (weak_spam - hard_ham)
        needed: cython.double = max(clear + thin, spare)

        alike, foreign = script.hams_in_script(document, self._memory, salt)
        in_script: cython.double = clear + self._for_few(alike)
        if self._headers_alone * opinion.headers > needed:
            in_script = min(in_script, _FOREIGN + _FOREIGN_STRANGENESS * opinion.strange_headers)
        if needed < min(in_script, opinion.score):
            return in_script, foreign
        by_levels: cython.double = max(needed - thin - floor - headers - words, 0.0)
        ground = STRANGE_HEADERS if headers > words else STRANGE_WORDS
        if max(thin, by_levels) >= max(headers, words):
            ground = FEW_HAMS if thin > by_levels else HARD_HAM
        return max(needed, in_script), ground

    def lopsidedness(self, salt: cython.ulonglong) -> cython.double:
        """Near 1 where far more easy spam has been learned than ham, and else near 0."""
        hams, spams = self._memory.tally(salt, _ANY)
        easy_spams: cython.double = max(spams - self._weights.supports()[1], 0)
        share: cython.double = easy_spams / max(easy_spams + _EASY_PER_HAM * hams, 1.0)
        return share

    def _levels(self, salt: cython.ulonglong) -> tuple[cython.double, cython.double]:
        hard, weak = self._memory.tally(salt, _LEVELS)
        return _HARD_HAM + hard / _FINE, _WEAK_SPAM + weak / _FINE

    def _for_few(self, hams: cython.double) -> cython.double:
        left: cython.double = _FEW / (_FEW + hams)
        return self._thin * left * left

    def _strange_headers(self, opinion: Opinion) -> cython.double:
        strangeness: cython.double = opinion.strange_headers - _USUAL_STRANGENESS
        return self._per_strangeness * min(max(strangeness, 0.0), self._most_strangeness)

    def _strange_words(self, opinion: Opinion) -> cython.double:
        """Common words add up to a high score in any text that is longer than the learned ham.

        The style view's characters are in nearly every text, so it mostly says which class is the
        more frequent. That ham is, is no ground for doubt.
        """
        untelling: cython.double = max(1 - opinion.telling_words / _USUAL_TELLING, 0.0)
        length: cython.double = opinion.against_ham
        prior: cython.double = min(opinion.style, 0.0)
        return self._per_untelling * untelling * length * length + self._prior * prior
