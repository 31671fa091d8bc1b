import json

import pytest

from hamsift import Filter
from hamsift.selection.comparison import Design, compare
from hamsift.selection.preparation import count_terms

SPAM = [f"pills {'cheap' if n % 2 else 'loans'} the s{n}" for n in range(30)]
HAM = [f"lunch the h{n}" for n in range(30)]
PAIRS = [*((text, "spam") for text in SPAM), *((text, "ham") for text in HAM)]


@pytest.fixture
def table(tmp_path):
    path = tmp_path / "messages.csv"
    path.write_text("text,label\n" + "".join(f"{text},{label}\n" for text, label in PAIRS))
    return path


def test_a_store_and_a_source_list_the_same_terms(tmp_path, table, hamsift):
    with Filter(tmp_path / "store", "rules") as spam_filter:
        spam_filter.learn_many(PAIRS)
        spam_filter.learn("pills " * 9, "ham", user="ann")
    words = ["features", "--method", "chi", "--terms", 2, "--json"]
    stored = hamsift(*words)
    assert b"left out 1 report " in stored.stderr
    assert stored.stdout == hamsift(*words, table).stdout
    assert json.loads(stored.stdout)["terms"] == [
        {"term": "lunch", "spam": 0, "ham": 30, "score": 60},
        {"term": "pills", "spam": 30, "ham": 0, "score": 60},
    ]


def test_a_large_source_lists_the_terms_that_a_model_of_it_keeps(tmp_path, hamsift):
    rows = [f"{text} {n},{label}\n" for n in range(510) for text, label in PAIRS]
    (tmp_path / "t.csv").write_text("text,label\n" + "".join(rows))
    words = ["features", "--method", "chi", "--terms", 20, tmp_path / "t.csv"]
    listed = hamsift(*words, "--json")
    found, saved = json.loads(listed.stdout), json.loads(hamsift(*words, "--save", "-").stdout)
    assert b"a sample of the 30,600 messages" in listed.stderr
    assert (found["spam"], found["ham"]) == (15_000, 15_000)
    assert [entry["term"] for entry in found["terms"]] == list(saved["terms"])


def test_each_redundant_term_is_shown_with_its_mask(table, hamsift):
    shown = hamsift("features", "--dropped", table).stdout.decode()
    assert "cheap  (masked by pills)" in shown
    assert "loans  (masked by pills)" in shown


def test_comparing_gives_a_table_json_and_a_plot(tmp_path, table, hamsift):
    pytest.importorskip("matplotlib", reason="needs the extra `plot`")
    words = ["features", "--compare", "--sizes", "1,3", "--draws", 2, table]
    shown = hamsift(*words, "--plot", tmp_path / "p.png").stdout.decode()
    assert "training on 15 and testing on 15" in shown
    assert ["cover", "100.00±0.00", "100.00±0.00"] in map(str.split, shown.splitlines())
    assert (tmp_path / "p.png").read_bytes().startswith(b"\x89PNG")
    [found] = json.loads(hamsift(*words, "--method", "ig", "--json").stdout)["comparisons"]
    assert found["accuracy"] == {"ig": [{"mean": 100, "standard_error": 0}] * 2}


def test_without_repeats_nothing_is_gained_by_remembering():
    texts = [(f"w{n} " * 5, n % 2 == 0) for n in range(20)] * 20
    data, design = count_terms(texts, frozenset()), Design((20,), ("ig",), draws=3)
    assert compare(data, design).all_terms.mean == 100
    assert compare(data, design._replace(repeats=False)).all_terms.mean == 50


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--method", "gini"], "unknown method 'gini'"),
        (["--plot", "p.png"], "--plot goes only with --compare or --paper"),
        (["--compare", "--sizes", "10,x"], "'x' is no whole number"),
        (["--dropped", "--method", "chi"], "only with the method ig-imp"),
        (["--compare", "--save", "m.json"], "not allowed with"),
    ],
)
def test_a_wrong_option_is_named(table, hamsift, words, cause):
    assert cause in hamsift("features", *words, table, status=2).stderr.decode()


def test_a_single_class_and_a_missing_store_are_named(tmp_path, hamsift):
    (tmp_path / "t.csv").write_text("text,label\n" + "".join(f"{t},spam\n" for t in SPAM))
    assert b"single class" in hamsift("features", tmp_path / "t.csv", status=1).stderr
    assert b"store" in hamsift("features", status=1).stderr


def test_the_papers_experiment(corpus, hamsift):
    words = ["--paper", "--draws", 3, "--sizes", "20,150", "--method", "ig,svm,cover", "--json"]
    drawn, distinct = json.loads(hamsift("features", *words, corpus("ccert2005")).stdout)[
        "comparisons"
    ]
    assert (drawn["design"]["train"], drawn["design"]["test"]) == (500, 3000)
    assert distinct["design"]["test"] < 1300
    for comparison in (drawn, distinct):
        assert comparison["all_terms"]["mean"] > 96.5
        assert all(lead["mean"] > 0 for lead in comparison["against_best_other"]["cover"])
