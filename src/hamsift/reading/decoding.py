"""The one place where bytes become text.

A label is believed when it reads the bytes, as in a mail client; otherwise chardet decides.
"""

import re
from functools import lru_cache

_SAMPLE = 256  # bytes, from the first that is not ASCII
_FIRST_WIDE = re.compile(rb"[\x80-\xff]")
_UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
_CANDIDATES = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp949", "cp932", "euc_jis_2004"),
    *("cp1252", "cp1251", "koi8-r", "cp1250", "cp1253", "cp1254", "cp1255", "cp1256", "cp874"),
)
_WESTERN_OR_NOT = _CANDIDATES[:13]  # under a Western label, no other Latin code page
# Mail clients read these, though browsers refuse to.
_MAIL_ONLY = {"iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz", "utf-7": "utf-7"}
_WIDER = {"gbk": "gb18030", "euc_jp": "euc_jis_2004", "iso2022_jp": "iso2022_jp_ext"}
# Bytes that are all ASCII still need decoding under these labels.
_SEVEN_BIT = ("iso-2022", "csiso2022", "hz", "utf-7", "utf-16")


def decode(data: bytes, label: str | None = None) -> str:
    """The text in `data`, which claims to be in the charset `label`. Damage becomes U+FFFD."""
    codec = encoding_of(data, label)
    if codec == "utf-7":  # the one codec that can yield lone surrogates
        return encodable(data.decode(codec, "replace"))
    return data.decode(codec, "replace")


def encodable(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, so that it can be stored as UTF-8."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def encoding_of(sample: bytes, label: str | None = None) -> str:
    """The name of the Python codec that reads `sample`, which may stop inside a character."""
    label = (label or "").strip().lower()
    if sample.startswith(b"\xef\xbb\xbf"):
        return "utf-8-sig"
    if not _has_wide_units(sample):
        if sample.isascii() and not label.startswith(_SEVEN_BIT):
            return "iso2022_jp_ext" if 0x1B in sample and b"\x1b$B" in sample else "utf-8"
        if not sample.isascii() and _is_utf8(sample, label):
            return "utf-8"
    declared = _codec(label[:40])
    # Every byte means something in cp1252, and mailers write that label without looking.
    if declared and declared != "cp1252" and _reads(sample, declared, damage=1 / 8):
        return _WIDER.get(declared, declared)
    return _detected(sample, _WESTERN_OR_NOT if declared == "cp1252" else _CANDIDATES)


def _has_wide_units(sample: bytes) -> bool:
    return sample.startswith(_UTF16_MARKS) or (0 in sample and sample.count(0, 0, _SAMPLE) > 4)


def _is_utf8(sample: bytes, label: str) -> bool:
    # A character or two of a double-byte charset can be valid UTF-8 by chance.
    if len(sample) <= 8 and label not in ("", "utf-8") and _codec(label[:40]) in _DOUBLE_BYTE:
        return False
    return _reads(sample, "utf-8", damage=1 / 2 if label == "utf-8" else 1 / 8)


_DOUBLE_BYTE = ("gbk", "gb18030", "big5hkscs", "cp949", "cp932", "euc_jp")


def _reads(sample: bytes, codec: str, damage: float) -> bool:
    """Whether the codec reads all but the share `damage` of the characters beyond ASCII."""
    text = sample.decode(codec, "replace")
    if "\ufffd" not in text:
        return True
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count("\ufffd") <= beyond_ascii * damage


@lru_cache(maxsize=256)
def _codec(label: str) -> str | None:
    if not label or label in _MAIL_ONLY:
        return _MAIL_ONLY.get(label)
    import webencodings

    found = webencodings.lookup(label)
    if found is None or found.name in ("replacement", "x-user-defined"):
        return None
    return str(found.codec_info.name)


def _detected(sample: bytes, candidates: tuple[str, ...]) -> str:
    import chardet

    first = _FIRST_WIDE.search(sample)
    start = max(0, first.start() - 32) & ~3 if first else 0
    found = chardet.detect(
        sample[start : start + _SAMPLE], include_encodings=candidates, compat_names=False
    )
    return found["encoding"] or "cp1252"
