import re
from pathlib import Path

import hamsift

POSSESSIVE_GROUP = re.compile(r"(\|\(\?!\))?\)(?:[*+?]|\{+[\d,]+\}+)\+")


def test_possessive_groups_are_written_so_that_python_3_11_2_matches_them_rightly():
    found = [
        (path.name, group[1] is not None)
        for path in Path(hamsift.__file__).parent.rglob("*.py")
        for group in POSSESSIVE_GROUP.finditer(path.read_text())
    ]
    assert found
    assert [name for name, is_guarded in found if not is_guarded] == []
