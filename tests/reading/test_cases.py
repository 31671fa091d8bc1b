"""Awkward messages, each of which stands for a kind of fault."""

import json
from pathlib import Path

import pytest

from hamsift.reading import read
from hamsift.reading.identity import identify

CASES = Path(__file__).parent / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


def with_ending(name, ending):
    return (CASES / name).read_bytes().replace(b"\r\n", b"\n").replace(b"\n", ending)


def test_every_case_has_an_expectation():
    assert {path.name for path in CASES.glob("*.eml")} == set(EXPECTED) != set()


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_cases_read_as_expected_through_inspect(hamsift, tmp_path, ending):
    for name in EXPECTED:
        (tmp_path / name).write_bytes(with_ending(name, ending))
    output = hamsift("inspect", "--json", *(tmp_path / name for name in EXPECTED)).stdout
    for (name, expected), line in zip(EXPECTED.items(), output.splitlines(), strict=True):
        folded = json.loads(line)["folded"]
        assert [each for each in expected["contains"] if each not in folded] == [], name
        assert [each for each in expected["lacks"] if each.lower() in folded] == [], name


@pytest.mark.parametrize("name", EXPECTED)
def test_every_copy_gives_one_document_and_one_identity(name):
    raw = with_ending(name, b"\n")
    from_mbox = b"From a@example.org Tue Mar  3 09:15:00 2026\nStatus: RO\n" + raw + b"\n"
    for copy in (with_ending(name, b"\r\n"), with_ending(name, b"\r"), from_mbox):
        assert read(copy) == read(raw)
        assert identify(copy) == identify(raw)
