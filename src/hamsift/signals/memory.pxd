cimport cython

from hamsift.mapped.table cimport KeyTable
from hamsift.signals.record cimport Record

@cython.final
cdef class Memory:
    cdef object _file, _index, _data
    cdef KeyTable _table

    cpdef (int, int) tally(self, unsigned long long salt, unsigned long long mark) except *
    cdef int _count(self, long long number, int step) except -1
    cdef Record* _record(self, long long number) except NULL
