import csv
import json
import os

import pytest

from hamsift.errors import SourceError
from hamsift.sources.verdict_table import VerdictTable
from hamsift.verdict import Verdict

ADDED = ["hamsift_label", "hamsift_probability", "hamsift_score", "hamsift_error"]
JUDGED = ["ham", "0.250000", "-1.500000", ""]


@pytest.fixture
def write_back(tmp_path, read):
    def run(*sources, name="out.csv"):
        with VerdictTable(str(tmp_path / name), map(str, sources)) as table:
            for item in read(*sources):
                table.write(item, None if item.error else Verdict("ham", 0.25, -1.5))
        return tmp_path / name

    return run


def cells(path, delimiter=","):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.reader(file, delimiter=delimiter))


def test_every_row_and_column_is_kept_in_order(save, write_back):
    content = 'March\nx,text,x\n1,"내일 점심 같이\n먹을까요",a\n\n2,,b\n3,one,c,extra\n'
    out = write_back(save("in.csv", content.encode("cp949")))
    assert out.read_bytes().startswith(b"\xef\xbb\xbf")
    title, header, first, blank, empty, long = cells(out)
    assert (title, header, blank) == (["March"], ["x", "text", "x", "column 4", *ADDED], [])
    assert first == ["1", "내일 점심 같이\n먹을까요", "a", "", *JUDGED]
    assert empty == ["2", "", "b", "", "", "", "", "the text is empty"]
    assert long[:5] == ["3", "one", "c", "extra", ""]


@pytest.mark.parametrize("formula", ["=1+1", "+A1", "-2+3", "@SUM(A1)", "\tx", " =1", "＝1"])
def test_no_cell_is_a_formula(save, write_back, formula):
    out = write_back(save("in.jsonl", json.dumps({"text": formula, formula: -3})))
    assert cells(out) == [["text", f"'{formula}", *ADDED], [f"'{formula}", "-3", *JUDGED]]


def test_no_formula_appears_under_another_delimiter(save, write_back):
    out = write_back(save("in.jsonl", json.dumps({"text": "a;=1\n+SUM(A1)\n- milk, @ann"})))
    assert cells(out)[1][0] == "a;'=1\n'+SUM(A1)\n- milk, @ann"


def test_semicolons_come_back_with_decimal_commas(save, write_back):
    out = write_back(save("in.csv", "sep=;\nid;text\n1;hello\n"))
    assert cells(out, ";")[1] == ["1", "hello", "ham", "0,250000", "-1,500000", ""]


def test_sources_with_different_columns_share_one_header(save, write_back):
    mail = save("a.eml", "Subject: hi\n\nhello\n")
    out = write_back(save("in.jsonl", '{"text": "a"}\n{"id": 2, "text": "b"}\n'), mail)
    expected = [["text", "id", "source"], ["a", "", ""], ["b", "2", ""], ["", "", str(mail)]]
    assert [row[:3] for row in cells(out)] == expected


def test_json_values_keep_their_types(save, write_back):
    record = {"text": "=a", "id": 2, "tags": ["x"]}
    out = write_back(save("in.jsonl", json.dumps(record)), name="out.jsonl")
    added = dict(zip(ADDED, ["ham", 0.25, -1.5, None], strict=True))
    assert json.loads(out.read_text()) == record | added


def test_old_verdicts_are_replaced_and_never_learned(save, read, write_back):
    once = write_back(save("in.csv", "text\nhello\nsee you\n"))
    assert cells(write_back(once, name="twice.csv")) == cells(once)
    with pytest.raises(SourceError, match="no label found"):
        read(once, labels=True)


def test_the_input_is_never_overwritten(tmp_path, save):
    source = save("in.csv", "text\nhello\n")
    os.link(source, tmp_path / "hard.csv")
    os.symlink(source, tmp_path / "soft.csv")
    for out, given in [(source, source), ("hard.csv", source), ("soft.csv", tmp_path)]:
        with pytest.raises(SourceError, match="among the input"):
            VerdictTable(str(tmp_path / out), [str(given)])


def test_a_failed_run_leaves_the_old_table(tmp_path, save, write_back):
    save("out.csv", "old")
    with pytest.raises(SourceError):
        write_back(save("in.csv", "text,body\na,b\n"))
    assert (tmp_path / "out.csv").read_text() == "old"
    assert sorted(os.listdir(tmp_path)) == ["in.csv", "out.csv"]
