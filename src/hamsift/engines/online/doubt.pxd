cimport cython

from hamsift.learner.layout cimport Opinion
from hamsift.learner.weights cimport Weights
from hamsift.signals.memory cimport Memory

@cython.final
cdef class Doubt:
    cdef Memory _memory
    cdef Weights _weights
    cdef double _thin, _lopsided, _floor_per_hard_ham, _per_hard_ham, _toward_weak_spam
    cdef double _per_strangeness, _most_strangeness, _per_untelling, _prior, _headers_alone

    cdef tuple threshold(self, object document, Opinion opinion, unsigned long long salt)
    cdef double lopsidedness(self, unsigned long long salt) except -1
    cdef (double, double) _levels(self, unsigned long long salt) except *
    cdef double _for_few(self, double hams) noexcept
    cdef double _strange_headers(self, Opinion opinion) noexcept
    cdef double _strange_words(self, Opinion opinion) noexcept
