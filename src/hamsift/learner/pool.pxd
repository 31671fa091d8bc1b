from hamsift.learner.layout cimport Slot

cdef class Pool:
    cdef Slot* slots
    cdef int size
    cdef object _slots_file, _examples_file
    cdef char* _examples
    cdef object _copied
    cdef long long _used, _room
    cdef dict _waiting

    cdef char* example(self, Slot* slot) except NULL
    cdef int _write(self, long long offset, bytes example) except -1
    cdef int erase(self, Slot* slot) except -1
