cdef inline unsigned long long mix(unsigned long long key, unsigned long long value) noexcept:
    key = (key ^ value) * 0x9E3779B97F4A7C15ULL
    return key ^ key >> 29
