"""Which scripts a text is written in.

A word counter that has met a script only in spam takes the script itself for spam.
"""

import unicodedata
from collections import Counter
from functools import lru_cache

_SAMPLE = 1000


def main_scripts(folded: str) -> list[str]:
    """Those with a quarter or more of the letters, by their Unicode names: LATIN, CJK, HANGUL."""
    sample = folded[:_SAMPLE] + folded[_SAMPLE:][-_SAMPLE:]
    if sample.isascii():
        return ["LATIN"] if sample.islower() else []
    shares: dict[str, int] = {}
    for character, count in Counter(sample).items():
        script, weight = _script_of(character)
        shares[script] = shares.get(script, 0) + weight * count
    total = sum(shares.values())
    return sorted(script for script, share in shares.items() if share and 4 * share >= total)


@lru_cache(maxsize=1 << 14)
def _script_of(character: str) -> tuple[str, int]:
    if not character.isalpha():
        return "", 0
    is_wide = unicodedata.east_asian_width(character) == "W"  # says as much as about 3 letters
    return unicodedata.name(character, "OTHER").split()[0], 3 if is_wide else 1
