cimport cython

@cython.final
cdef class KeyTable:
    cdef object _file, _data
    cdef unsigned int* _start
    cdef Py_ssize_t _size

    cdef (int, int) get(self, unsigned long long key) except *
    cdef int add(self, unsigned long long key, int first, int second) except -1
    cdef Py_ssize_t _find(self, unsigned long long key) except -1
    cdef Py_ssize_t _insert(self, unsigned long long key) except -1
    cdef unsigned int* _words(self, long long at) except NULL
