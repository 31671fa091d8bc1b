# cython: language_level=3, boundscheck=False, wraparound=False
"""Undoes the disguises that keep a word legible to people and unknown to a filter.

The text is spread into one 32-bit cell for each character, which holds its plain form, its kind
and the Latin letter that it imitates. The passes then work on cells.
"""

from typing import Any

import cython
from cython.cimports.cpython.mem import PyMem_Free, PyMem_Malloc
from cython.cimports.cpython.unicode import (
    PyUnicode_DATA,
    PyUnicode_FromKindAndData,
    PyUnicode_KIND,
    PyUnicode_READ,
)
from cython.cimports.hamsift.reading.cells import code_in, kind_in
from cython.cimports.hamsift.reading.gaps import close_gaps, close_spaces

from hamsift.reading import cjk, han, letters, marks
from hamsift.reading.given import plain_text

_LATIN = cython.declare(cython.uint, letters.LATIN)
_FOREIGN = cython.declare(cython.uint, letters.FOREIGN)
_CASELESS = cython.declare(cython.uint, letters.CASELESS)
_SYLLABLE = cython.declare(cython.uint, letters.SYLLABLE)
_OTHER = cython.declare(cython.uint, letters.OTHER)
_INVISIBLE = cython.declare(cython.uint, letters.INVISIBLE)
_COMPOSITE = cython.declare(cython.uint, letters.COMPOSITE)
_JAMO = cython.declare(cython.uint, letters.JAMO)
_INDICATOR = cython.declare(cython.uint, letters.INDICATOR)
_FIRST_KANA = cython.declare(cython.uint, cjk.KANA[0])
_LAST_KANA = cython.declare(cython.uint, cjk.KANA[1])
_FIRST_HAN = cython.declare(cython.uint, cjk.HAN[0][0])
_LAST_HAN = cython.declare(cython.uint, cjk.HAN[1][1])

# By code point; 0 for a character that has no simpler form.
_simpler = cython.declare(cython.uint[0x10000])  # type: ignore[misc, valid-type]
# By code point; 0 until first seen.
_cells = cython.declare(cython.uint[0x110000])  # type: ignore[misc, valid-type]


def fold(given: Any) -> str:
    """The text in lower case, with disguised words made plain and real ones as they were."""
    text: str = given if type(given) is str else plain_text(given)
    spread: _Text = _Text(text)
    if spread.has(_INDICATOR):
        from hamsift.reading.flags import spelt_out

        text = spelt_out(text)
        spread = _Text(text)
    if spread.has(_CASELESS):
        from hamsift.reading.syllables import with_clusters_joined

        text = with_clusters_joined(text)
        spread = _Text(text)
    if spread.has(_COMPOSITE):
        spread = _Text(marks.undecorated(text))
    if spread.has(_JAMO) and spread.has_split_syllable():
        from hamsift.reading.jamo import joined

        spread = _Text(joined(spread.finished()))
    spread.join_words()
    if spread.has(_FOREIGN):
        if spread.has(_LATIN) and spread.replace_imitations(False):
            spread.replace_imitations(True)
        spread.end_sigmas()
    if spread.has(_SYLLABLE):
        spread.simplify()
    return spread.finished()


def composed(text: str) -> str:
    """The text with its accents and Hangul letters joined up, which macOS may save apart."""
    if PyUnicode_KIND(text) == 1:
        return text
    has_marks: cython.bint = False
    character: cython.Py_UCS4
    for character in text:
        code: cython.uint = ord(character)
        has_marks |= (code >= 0x300) & (code < 0x370) | (code > 0x1160) & (code < 0x1200)
        has_marks |= (code == 0x3099) | (code == 0x309A)
    return marks.composed(text) if has_marks else text


@cython.cfunc
def _load_simplifications() -> cython.void:
    for old, new in han.simplifications().items():
        if old < 0x10000:
            _simpler[old] = new | _SYLLABLE << 21
    _simpler[0] = 1  # says that they are loaded


@cython.cfunc
def _new_cell(code: cython.uint) -> cython.uint:
    plain, kind, imitated = letters.describe(chr(code))
    cell: cython.uint = ord(plain) | kind << 21 | (ord(imitated) if imitated else 0) << 25
    _cells[code] = cell
    return cell


@cython.final
@cython.freelist(4)
@cython.cclass
class _Text:
    memory: cython.p_uint
    cells: cython.p_uint  # with a blank before the first and after the last, to stop every scan
    size: cython.Py_ssize_t
    kinds: cython.uint  # a bit for each kind that occurs

    def __init__(self, text: str) -> None:
        self.memory = cython.cast(cython.p_uint, PyMem_Malloc(4 * (len(text) + 2)))
        if not self.memory:
            raise MemoryError
        cells: cython.p_uint = self.memory + 1
        data: cython.p_void = PyUnicode_DATA(text)
        width: cython.int = PyUnicode_KIND(text)
        kinds: cython.uint = 0
        size: cython.Py_ssize_t = len(text)
        at: cython.Py_ssize_t
        for at in range(size):
            code: cython.uint = PyUnicode_READ(width, data, at)
            cell: cython.uint = _cells[code]
            if not cell:
                cell = _new_cell(code)
            cells[at] = cell
            kinds |= 1 << kind_in(cell)
        self.memory[0] = cells[size] = _OTHER << 21
        self.cells, self.size, self.kinds = cells, size, kinds
        if self.has(_INVISIBLE):
            self.drop_invisible()

    def __dealloc__(self) -> None:
        PyMem_Free(self.memory)

    @cython.cfunc
    def has(self, kind: cython.uint) -> cython.bint:
        return self.kinds >> kind & 1 != 0

    @cython.cfunc
    def finished(self) -> str:
        cells: cython.p_uint = self.cells
        at: cython.Py_ssize_t
        # Full-width punctuation is ordinary only in East Asian writing.
        narrowing: cython.uint = 0 if self.has(_SYLLABLE) else ord("！") - ord("!")
        for at in range(self.size):
            code: cython.uint = code_in(cells[at])
            cells[at] = code - narrowing if 0xFF01 <= code <= 0xFF5E else code
        text: str = PyUnicode_FromKindAndData(4, cells, self.size)
        return text

    @cython.cfunc
    @cython.exceptval(check=False)
    def has_split_syllable(self) -> cython.bint:
        """Whether a lone consonant has more around it than ㅋㅋ has."""
        cells: cython.p_uint = self.cells
        at: cython.Py_ssize_t
        for at in range(self.size):
            if kind_in(cells[at]) == _JAMO and cells[at - 1] != cells[at] != cells[at + 1]:
                return True
        return False

    @cython.cfunc
    def join_words(self) -> cython.void:
        closed: cython.Py_ssize_t = close_gaps(self.cells, self.size, False)
        if closed:
            self.drop_invisible()
        # Two letters around a dot are an abbreviation, unless the words around them are disguised.
        if closed >= 3 and close_gaps(self.cells, self.size, True):
            self.drop_invisible()
        if close_spaces(self.cells, self.size):
            self.drop_invisible()

    @cython.cfunc
    @cython.exceptval(check=False)
    def drop_invisible(self) -> cython.void:
        cells: cython.p_uint = self.cells
        size: cython.Py_ssize_t = 0
        at: cython.Py_ssize_t
        for at in range(self.size + 1):
            cells[size] = cells[at]
            size += kind_in(cells[at]) != _INVISIBLE
        self.size = size - 1

    @cython.cfunc
    def replace_imitations(self, whole_words_too: cython.bint) -> cython.bint:
        """Gives Latin words their own letters back.

        True if some were disguised and no word is truly foreign: then words made of imitations
        alone are disguises too.
        """
        cells: cython.p_uint = self.cells
        foreign: cython.Py_ssize_t = 0  # how many of the text's letters can only be foreign
        at: cython.Py_ssize_t
        for at in range(self.size):
            foreign += kind_in(cells[at]) == _FOREIGN and not cells[at] >> 25
        replaced: cython.bint = False
        end: cython.Py_ssize_t = 0
        while end < self.size:
            start: cython.Py_ssize_t = end
            latin: cython.Py_ssize_t = 0
            imitations: cython.Py_ssize_t = 0
            while kind_in(cells[end]) <= _FOREIGN:
                latin += kind_in(cells[end]) == _LATIN
                imitations += cells[end] >> 25 != 0
                end += 1
            if imitations and latin + imitations == end - start:
                # Amid real Russian or Greek, a mixture may be a brand with an ending, or a typo.
                disguised: cython.bint = latin > 0 or whole_words_too
                if foreign * 20 > self.size:
                    disguised = latin > imitations and kind_in(cells[end - 1]) == _LATIN
                if disguised:
                    replaced = True
                    for at in range(start, end):
                        if cells[at] >> 25:
                            cells[at] = cells[at] >> 25 | _LATIN << 21
            end += 1
        return replaced and not foreign

    @cython.cfunc
    def simplify(self) -> cython.void:
        """Makes traditional Chinese simplified. Japanese, which kana give away, stays."""
        cells: cython.p_uint = self.cells
        kana: cython.int = 0
        chinese: cython.int = 0
        at: cython.Py_ssize_t
        for at in range(self.size):
            code: cython.uint = code_in(cells[at])
            kana += (code >= _FIRST_KANA) & (code <= _LAST_KANA) & (kind_in(cells[at]) == _SYLLABLE)
            chinese += (code >= _FIRST_HAN) & (code <= _LAST_HAN)
        if chinese <= 8 * kana:
            return
        if not _simpler[0]:
            _load_simplifications()
        for at in range(self.size):
            code = code_in(cells[at])
            if 0 < code < 0x10000 and _simpler[code]:
                cells[at] = _simpler[code]

    @cython.cfunc
    def end_sigmas(self) -> None:
        """Greek writes a word's last sigma as ς, which lowering one letter at a time misses."""
        at: cython.Py_ssize_t
        for at in range(1, self.size):
            ends_word = kind_in(self.cells[at - 1]) == _FOREIGN < kind_in(self.cells[at + 1])
            if ends_word and self.cells[at] == _cells[0x3A3]:
                self.cells[at] = 0x3C2 | _FOREIGN << 21
