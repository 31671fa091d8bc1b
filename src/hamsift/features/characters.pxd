cdef unsigned short traits[0x110000]
cdef unsigned char latin[0x110000]

cdef unsigned int new_traits(unsigned int code) noexcept
cdef int meet_letters(str text, Py_ssize_t most) except -1
cdef int terseness(str text) except -1
