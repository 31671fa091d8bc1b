# What the learner's modules share. Cython inlines it into each.

from libc.math cimport sqrt

# Asks for a cache line without waiting for it. (address, 0, 2) brings it as far as the L2 cache.
cdef extern from *:
    void prefetch "__builtin_prefetch"(const void* address, int to_write, int nearness) noexcept

cdef enum:
    VIEWS = 9  # as in features/views.py
    CELLS = 1 << 20
    LANES = 4  # lane 0 learns every lesson, and each other lane all but one fold of them
    UNIT = 1 << 20  # the integer that stands for a weight of 1

cdef struct Cell:
    int weight
    unsigned int counts  # of the support vectors with this feature: ham in the low half

# What verdicts read.
cdef struct Table:
    long long supports[2]
    long long features[2][2]  # how many those have in all: of headers and of content, by class
    Cell cells[CELLS]

# A lesson in the pool.
cdef struct Slot:
    long long position
    unsigned long long salt
    long long offset  # of its example, in the file of examples
    unsigned int length  # of that, in bytes
    float cap  # on each of its duals
    float margin  # that its score is to reach
    float held_out  # its score in the lane that is blind to it
    float duals[LANES][3]  # of the constraints on the whole, the headers and the content
    unsigned short rest  # how many more sweeps may pass it by
    unsigned char is_spam, fold, state
    unsigned char is_support, is_counted  # a support vector in any lane, and in lane 0

cdef enum:  # a slot's state
    SETTLED, MOVED, LEAVING, GONE

ctypedef Cell* CellPointer
ctypedef Table* TablePointer
ctypedef Slot* SlotPointer

# An example at unit length.
cdef struct Vector:
    const unsigned int* counts  # of each view's features
    const unsigned int* features
    int size
    double values[VIEWS]  # of each feature of a view
    double headers  # the share of the first view in the squared length

cdef struct Scores:
    double headers[LANES]
    double content[LANES]

# What the published weights make of an example.
cdef struct Opinion:
    double score  # -1 for ham, 1 for spam
    double shared  # without a user's own weights
    double headers  # their part of the score
    double style  # that view's part
    # Only one that leans to spam has the rest.
    int header_features
    double strange_headers  # the share that is in no spam
    double telling_words  # the share that is mostly in spam
    double against_ham  # its size, to the mean ham's

ctypedef Opinion* OpinionPointer
ctypedef int Lanes[LANES]
ctypedef float Sums[VIEWS][LANES]
ctypedef Vector* VectorPointer
ctypedef Scores* ScoresPointer


cdef inline void load(
    Vector* vector, const char* example, const double* weights, const double* few
) noexcept:
    """A view has its weight whatever its size, but half of it with only `few` features."""
    cdef double norm = 0
    cdef int view
    vector.counts = <const unsigned int*> example
    vector.features = vector.counts + VIEWS
    vector.size = 0
    for view in range(VIEWS):
        vector.values[view] = 0
        if vector.counts[view]:
            vector.values[view] = weights[view] / sqrt(vector.counts[view] + few[view])
            norm += vector.values[view] * vector.values[view] * vector.counts[view]
            vector.size += vector.counts[view]
    norm = 1 / sqrt(norm)
    for view in range(VIEWS):
        vector.values[view] *= norm
    vector.headers = vector.values[0] * vector.values[0] * vector.counts[0]


# All users share one table, each scattered over it by a salt and with random signs, so that the
# others are only faint noise (Weinberger et al., "Feature hashing for large scale multitask
# learning", 2009). Salt 0 leaves a feature as it is.
cdef inline unsigned int place(unsigned int feature, unsigned long long salt) noexcept:
    return (feature ^ salt) * 0x9E3779B97F4A7C15ULL >> 43 & (CELLS - 1) if salt else feature


cdef inline int sign(unsigned int feature, unsigned long long salt) noexcept:
    return 1 - 2 * <int> ((feature ^ salt) * 0x9E3779B97F4A7C15ULL >> 63) if salt else 1
