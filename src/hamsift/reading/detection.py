# cython: language_level=3, boundscheck=False, wraparound=False
"""Asks a detector which legacy charset some bytes are in, and weighs that against their label."""

import cython

# Python's widest codec for each of the detector's answers.
_CODEC_OF = {
    "GBK": "gb18030", "Big5": "big5hkscs", "EUC-KR": "cp949", "Shift_JIS": "cp932",
    "EUC-JP": "euc_jis_2004", "KOI8-U": "koi8-u", "IBM866": "cp866", "windows-874": "cp874",
    **{f"windows-{number}": f"cp{number}" for number in range(1250, 1258)},
    **{f"ISO-8859-{number}": f"iso8859-{number}" for number in (2, 5, 6, 7, 8, 13)},
}  # fmt: skip
CODECS = frozenset(_CODEC_OF.values())
LATIN = frozenset(("cp1250", "cp1252", "cp1254", "cp1257", "iso8859-2", "iso8859-13", "iso8859-15"))
_DOUBLE_BYTE = ("gb18030", "big5hkscs", "cp949", "cp932", "euc_jis_2004")
_SAMPLE = cython.declare(cython.Py_ssize_t, 120)  # bytes that the detector is shown
_TELLING = cython.declare(cython.Py_ssize_t, 24)  # bytes beyond ASCII, to doubt a label
_HANGUL = 12  # syllables; so many Chinese characters in a row seldom all have their codes
_VARIED = 16  # different bytes; a sample with fewer is a rule or a frame
_PLAUSIBLE = 0.6  # a label stands if it scores this share of the best charset's score
# Western text has no use for these inside a word. They are ğ, ı, ş, ł, ą, ř, ě and the like.
_NOT_WESTERN = cython.declare(bytes, "ðýþÐÝÞ³±¶¼¾¿øìœŸ".encode("cp1252"))


def detected(data: bytes, declared: str) -> str:
    """The codec for bytes that are no Unicode. `declared` is one that reads them, or nothing."""
    if declared and declared not in LATIN:
        return _checked(data, declared)
    # Mailers write a Latin label without looking, and every byte means something under it.
    # Latin text has accents here and there; other scripts have runs of high bytes.
    latin: str = declared or "cp1252"
    run: cython.Py_ssize_t = _first_run(data, 3 if latin == "cp1252" else 6)
    if run >= 0:
        if (found := _best(data, run)) not in LATIN:
            return found
    elif not declared:
        run = _first_run(data, 2)  # one character, or two signs: …”
        if run >= 0 and (found := _best(data, run)) in _DOUBLE_BYTE:
            return found
    if latin != "cp1252" or _not_western(data) < (3 if declared else 1):
        return latin
    found = _best(data, 0)
    return found if found in LATIN else latin


@cython.cfunc
def _checked(data: bytes, declared: str) -> str:
    """The declared codec, unless there is enough text to tell that it makes nonsense of it."""
    if len(data) < _TELLING or declared not in CODECS:
        return declared
    sample: bytes = _sample(data, 0)[0]
    high: cython.Py_ssize_t = 0
    rare: cython.Py_ssize_t = 0
    byte: cython.uchar
    for byte in sample:
        high += byte > 127
        rare += 127 < byte < 0xA0
    if high < _TELLING:
        return declared
    # Korean scores nearly as well in the Chinese charsets as in its own.
    if declared in _DOUBLE_BYTE and _hangul(sample) >= _HANGUL and b" " in sample:
        return "cp949"
    # Rules and frames score badly in GBK, so it is doubted only for its rare characters.
    if declared == "gb18030" and rare * 4 < high:
        return declared
    scores = _scores(sample)
    found: str = next(iter(scores), declared)
    if found in LATIN or len(set(sample)) < _VARIED:
        return declared
    # One damaged character is enough to rule all double-byte charsets out.
    ruled_out = declared in _DOUBLE_BYTE and found not in _DOUBLE_BYTE
    if ruled_out and "\ufffd" in sample.decode(declared, "replace"):
        return declared
    # Big5 makes likely characters of GBK too.
    plausible = 0.85 if (declared, found) == ("big5hkscs", "gb18030") else _PLAUSIBLE
    return declared if scores.get(declared, 0) >= plausible else found


@cython.cfunc
def _best(data: bytes, start: cython.Py_ssize_t) -> str:
    """The likeliest codec. Damage in one sample is outvoted by the next two."""
    answers: list[str] = []
    while len(answers) < 3 and start < len(data):
        sample, start = _sample(data, start)
        if not sample:
            break
        ranked = iter(_scores(sample))
        found: str = next(ranked, "cp1252")
        hangul: cython.Py_ssize_t = _hangul(sample) if found in _DOUBLE_BYTE else -1
        if hangul >= _HANGUL:
            found = "cp949"
        elif hangul >= 0 and found == "euc_jis_2004":
            # Korean letters on their own, as in ㅋㅋ, have the codes of hiragana.
            found = "cp949" if 0xA4 in sample else next(ranked, found)
        if found in _DOUBLE_BYTE and len(set(sample)) >= _VARIED:
            return found
        answers.append(found)
    return max(answers, key=answers.count, default="cp1252")


@cython.cfunc
def _scores(sample: bytes) -> dict[str, float]:
    """Each possible codec's score as a share of the best one's, which comes first."""
    from turbohtml.detect import detect_all

    scores = {
        _CODEC_OF[match.encoding]: match.confidence
        for match in detect_all(sample)
        if match.confidence and match.encoding in _CODEC_OF
    }
    # The detector is made for whole pages. Of one word it is too ready to say Cyrillic or Korean.
    if 4 <= len(sample) <= 10 and min(sample) > 127:
        for codec in scores.keys() & _DOUBLE_BYTE:
            scores[codec] *= (1 + 32 / len(sample) ** 2) * (1.03 if codec == "gb18030" else 1)
    ranked = sorted(scores, key=scores.__getitem__, reverse=True)
    return {codec: scores[codec] / scores[ranked[0]] for codec in ranked}


@cython.cfunc
def _sample(data: bytes, start: cython.Py_ssize_t) -> tuple[bytes, int]:
    """The words beyond ASCII from the one at `start` on, and where they end.

    No double-byte character is cut in two, rules such as ──── are cut short, and no <meta> tag
    can be among them.
    """
    words = cython.declare(cython.char[256])  # type: ignore[misc, valid-type]
    length: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t = start
    size: cython.Py_ssize_t = len(data)
    while at < size and length < _SAMPLE:
        if data[at] < 128:
            at += 1
            continue
        earliest: cython.Py_ssize_t = max(start, at - 10)
        while at > earliest and data[at - 1] >= 64:
            at -= 1
        if length:
            words[length] = 32
            length += 1
        while at < size and data[at] >= 64 and length < _SAMPLE + 20:
            is_pair: cython.bint = data[at] > 127 and (at + 1 == size or data[at + 1] >= 64)
            end: cython.Py_ssize_t = at + 1 + is_pair
            if end <= size and not (is_pair and at >= 4 and _is_third(data, at)):
                words[length], words[length + 1] = data[at], data[end - 1]
                length += end - at
            at = end
    sample: bytes = words[:length]
    return sample, at


@cython.cfunc
@cython.exceptval(check=False)
def _is_third(data: bytes, at: cython.Py_ssize_t) -> cython.bint:
    """Whether the two bytes at `at` are their third in a row."""
    return data[at] == data[at - 2] == data[at - 4] and data[at + 1] == data[at - 1] == data[at - 3]


@cython.cfunc
def _first_run(data: bytes, length: cython.Py_ssize_t) -> cython.Py_ssize_t:
    """Where the first word with so many high bytes in a row starts, or -1.

    Shift JIS and Big5 may put a letter between them, so that counts as a third of one.
    """
    thirds: cython.Py_ssize_t = 0
    last: cython.Py_ssize_t = -3
    at: cython.Py_ssize_t
    for at in range(len(data)):
        if data[at] > 127 and data[at] != 0xA0:
            if last == at - 1:
                thirds += 0 if data[at] == data[last] else 3  # a rule such as ——— is no run
            else:
                thirds = thirds + 2 if last == at - 2 and 64 <= data[at - 1] < 128 else 3
            if thirds >= 3 * length:
                start: cython.Py_ssize_t = at
                while start and data[start - 1] >= 64:
                    start -= 1
                return start
            last = at
    return -1


@cython.cfunc
def _not_western(data: bytes) -> cython.Py_ssize_t:
    count: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t
    for at in range(1, len(data)):
        if data[at] > 127 and data[at - 1] > 64:
            count += data[at] in _NOT_WESTERN
    return count


@cython.cfunc
def _hangul(sample: bytes) -> cython.Py_ssize_t:
    """How many common Hangul syllables cp949 makes of it; under 0 if it is unlike Korean."""
    syllables: cython.Py_ssize_t = 0
    at: cython.Py_ssize_t = 0
    while at + 1 < len(sample):
        if sample[at] > 127:
            code: cython.int = sample[at] << 8 | sample[at + 1]
            # Chinese characters, archaic letters, and the codes of katakana.
            if code >= 0xC900 or 0xA4D4 <= code < 0xA600 or sample[at + 1] < 64:
                return -1
            # Big5 and Shift JIS are full of the codes of rare syllables.
            syllables += code >= 0xB000 if sample[at + 1] > 0xA0 else -5
            at += 1
        at += 1
    return syllables
