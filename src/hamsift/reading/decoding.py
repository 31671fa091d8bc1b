"""The one place where bytes become text.

A label is believed when it reads the bytes, as in a mail client; otherwise chardet decides.
"""

from functools import lru_cache

_SAMPLE = 160  # bytes that chardet is shown
_CANDIDATES = (
    *("utf-8", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("gb18030", "big5hkscs", "cp949", "cp932", "euc_jis_2004"),
    *("cp1252", "cp1250", "cp1254", "cp1251", "koi8-r", "cp1253", "cp1255", "cp1256", "cp874"),
)
_LATIN = ("cp1252", "cp1250", "cp1254", "iso8859-2", "iso8859-15")
# Mail clients read these, though browsers refuse to.
_MAIL_ONLY = {"iso-2022-kr": "iso2022_kr", "hz-gb-2312": "hz", "utf-7": "utf-7"}
_WIDER = {"gbk": "gb18030", "euc_jp": "euc_jis_2004", "iso2022_jp": "iso2022_jp_ext"}
_SEVEN_BIT = ("iso-2022", "csiso2022", "hz", "utf-7")  # ASCII bytes, yet not ASCII text
_HIGH = bytes(byte > 127 and byte != 0xA0 for byte in range(256))  # 1 beyond ASCII, but for NBSP


def decode(data: bytes, label: str | None = None) -> str:
    """The text in `data`, which claims to be in the charset `label`. Damage becomes U+FFFD."""
    codec = encoding_of(data, label)
    text = data.decode(codec, "replace")
    return encodable(text) if codec == "utf-7" else text


def encodable(text: str) -> str:
    """The text with U+FFFD for each lone surrogate, so that it can be stored as UTF-8."""
    if text.isascii():
        return text
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")


def encoding_of(sample: bytes, label: str | None = None) -> str:
    """The name of the Python codec that reads `sample`, which may stop inside a character."""
    label = label.strip()[:40].lower() if label else ""
    if sample.startswith(b"\xef\xbb\xbf"):
        return "utf-8-sig"
    if sample.startswith((b"\xff\xfe", b"\xfe\xff")):
        return _detected(sample[:_SAMPLE])
    if 0 in sample and label.startswith("utf-16"):
        return "utf-16-be" if label.endswith("be") else "utf-16-le"
    if 0 in sample and sample.count(0, 0, _SAMPLE) > 4:
        return _detected(sample[:_SAMPLE])
    if sample.isascii():
        if not label.startswith(_SEVEN_BIT):
            return "iso2022_jp_ext" if 0x1B in sample and b"\x1b$B" in sample else "utf-8"
    elif _is_utf8(sample, label):
        return "utf-8"
    declared = _codec(label)
    if declared and declared not in _LATIN and _reads(sample, declared, damage=1 / 8):
        return _WIDER.get(declared, declared)
    # Mailers write a Latin label without looking, and every byte means something under it.
    # Latin text has accents here and there; other scripts have runs of high bytes.
    high = sample.translate(_HIGH)
    if declared and declared in _LATIN[1:] and b"\1" * 6 not in high:
        return declared
    run = high.find(b"\1\1\1")
    if run < 0:  # Shift JIS and Big5 may alternate with ASCII bytes
        run = high.find(b"\1\0\1\0\1\0\1")
    if run < 0 and (declared == "cp1252" or high.count(1) <= 2):
        return "cp1252"
    start = max(high.find(1, sample.rfind(b" ", 0, max(run, 0)) + 1), 0)
    found = _detected(sample[start : start + _SAMPLE])
    return declared if declared and declared in _LATIN and found in _LATIN else found


def _is_utf8(sample: bytes, label: str) -> bool:
    if label == "utf-8":
        return _reads(sample, "utf-8", damage=1 / 2)
    # A word of a legacy charset can be valid UTF-8 by chance.
    too_short = len(sample) <= 8 and _codec(label) not in (None, "cp1252")
    return not too_short and _reads(sample, "utf-8", damage=1 / 8)


def _reads(sample: bytes, codec: str, damage: float) -> bool:
    """Whether the codec reads all but the share `damage` of the characters beyond ASCII."""
    text = sample.decode(codec, "replace")
    if "\ufffd" not in text:
        return True
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count("\ufffd") <= beyond_ascii * damage


@lru_cache(maxsize=256)
def _codec(label: str) -> str | None:
    if not label or label in _MAIL_ONLY or label in _CANDIDATES:
        return _MAIL_ONLY.get(label, label) or None
    import webencodings

    found = webencodings.lookup(label)
    if found is None or found.name in ("replacement", "x-user-defined"):
        return None
    return str(found.codec_info.name)


def _detected(sample: bytes) -> str:
    import chardet

    found = chardet.detect(sample, include_encodings=_CANDIDATES, compat_names=False)
    return found["encoding"] or "cp1252"
