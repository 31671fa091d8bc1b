"""The one place where bytes become text."""


def encoding_of(sample: bytes, label: str | None = None) -> str:
    """The name of the Python codec that reads `sample`, which claims to be in `label`."""
    import chardet

    candidates = ["utf-8", "utf-8-sig", "utf-16", "gb18030", "big5hkscs", "cp949", "cp1252"]
    found = chardet.detect(sample, include_encodings=candidates, prefer_superset=True)["encoding"]
    return "utf-8" if sample.isascii() and not found else found or "cp1252"


def decode(data: bytes, label: str | None = None) -> str:
    """The text in `data`, which claims to be in the charset `label`."""
    return data.decode("ascii" if data.isascii() else encoding_of(data[:1000], label), "replace")
