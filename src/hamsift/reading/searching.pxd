# Searches in bytes, which Cython inlines into each module that cimports them.

from libc.string cimport memchr, memcmp


cdef inline Py_ssize_t find(const char* data, int byte, Py_ssize_t start, Py_ssize_t end) noexcept:
    """Where the byte is, or `end`."""
    cdef const char* found = NULL
    if start < end:
        found = <const char*> memchr(data + start, byte, end - start)
    return found - data if found else end


cdef inline Py_ssize_t next_line(const char* data, Py_ssize_t start, Py_ssize_t end) noexcept:
    """Where the line after the one at `start` begins, or `end`."""
    return min(find(data, 10, start, end) + 1, end)


cdef inline Py_ssize_t find_from(const char* data, Py_ssize_t start, Py_ssize_t end) noexcept:
    """Where "From " is, or `end`. Several times as fast as `bytes.find`."""
    start = find(data, 70, start, end)
    while start + 5 <= end:
        if memcmp(data + start, b"From ", 5) == 0:
            return start
        start = find(data, 70, start + 1, end)
    return end


cdef inline bint has_quoted_from(const char* data, Py_ssize_t size) noexcept:
    """Whether ">From " is in it."""
    cdef Py_ssize_t at = find_from(data, 1, size)
    while at < size and data[at - 1] != 62:
        at = find_from(data, at + 1, size)
    return at < size
