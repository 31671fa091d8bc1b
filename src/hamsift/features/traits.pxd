# The bits of a character's traits. Above the low byte stands one character for all of its kind.

cdef enum:
    HAN = 1  # or kana. It and the next also say how much shorter a gram is.
    HANGUL = 2
    JOINS_WORD = 4
    SPACE = 8
    KNOWN = 16
