# What the signals' memory keeps of a lesson. Its marks follow it.
cdef struct Record:
    unsigned long long salt  # of its user, or 0
    unsigned char for_everyone, is_spam
    char sketch[64]  # zeros for a short text
    unsigned int marks

ctypedef Record* RecordPointer
