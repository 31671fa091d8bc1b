cimport cython

from hamsift.learner.layout cimport Opinion, Table, Vector

@cython.final
cdef class Weights:
    cdef object _data
    cdef Table* _table
    cdef double _bayes

    cdef Opinion opinion(self, bytes example, Weights users, unsigned long long salt) except *
    cpdef (int, int) supports(self) noexcept
    cdef double _leaning(self, Vector* vector) noexcept
    cdef void _measure_familiarity(self, Opinion* opinion, Vector* vector, Table* theirs) noexcept
