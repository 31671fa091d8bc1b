import json
import os
import re
from pathlib import Path

import pytest

from hamsift import demo
from hamsift.evaluation.replay import replay, throw_away_filter
from hamsift.report import OPERATOR
from hamsift.store.learning import report_of

EXAMPLES = Path(demo.__file__).parent
COMMENTS = EXAMPLES / "lessons-comments.jsonl"


def stream(pairs):
    return [("", report_of(pair, OPERATOR)) for pair in pairs]


@pytest.mark.parametrize("delay", [0, 2])
def test_a_label_is_learned_only_after_its_delay(delay):
    with throw_away_filter() as spam_filter:
        results = list(replay(spam_filter, stream([("win", "spam")] * 5), delay=delay))
    assert [result.score > 0 for result in results] == [n > delay for n in range(5)]


def test_feedback_on_mistakes_learns_those_and_the_unsures():
    with throw_away_filter() as spam_filter:
        results = list(replay(spam_filter, stream(demo.lessons()), "mistakes"))
        learned = len(list(spam_filter.reports()))
    assert learned == sum(result.label != result.truth for result in results) < len(results)


def test_figures_scores_and_curves(hamsift, tmp_path):
    pytest.importorskip("matplotlib", reason="needs the extra `plot`")
    scores, plot = tmp_path / "scores.jsonl", tmp_path / "curves.png"
    options = ["--json", "--scores", scores, "--plot", plot, "--ham-lost", "5%"]
    figures = json.loads(hamsift("evaluate", COMMENTS, *options).stdout)
    lines = [json.loads(line) for line in scores.read_text().splitlines()]
    assert figures["messages"] == len(lines) == len(COMMENTS.read_text().splitlines())
    unsure = sum(line["label"] == "unsure" for line in lines)
    assert figures["unsure_percent"] == pytest.approx(100 * unsure / len(lines))
    assert figures["threshold"]["ham_lost_percent"] <= 5
    assert plot.read_bytes().startswith(b"\x89PNG")
    assert not os.path.exists(os.environ["HAMSIFT_STORE"])


@pytest.mark.parametrize("command", [["evaluate"], ["features", "--compare"]])
def test_a_plot_with_nowhere_to_go_is_refused_before_the_work(hamsift, tmp_path, command):
    pytest.importorskip("matplotlib", reason="needs the extra `plot`")
    result = hamsift(*command, COMMENTS, "--plot", tmp_path / "none/p.png", status=1)
    (line,) = result.stderr.splitlines()  # and so no note on the table's columns
    assert b"cannot write" in line


def test_two_folders_are_shuffled_together(hamsift):
    spam, ham = (EXAMPLES / f"lessons-{label}.mbox" for label in ("spam", "ham"))
    figures = json.loads(hamsift("evaluate", "--json", "--spam", spam, "--ham", ham).stdout)
    assert figures["second_half"]["spam"] > 0 < figures["second_half"]["ham"]


@pytest.mark.parametrize("command", ["evaluate", "features"])
def test_an_empty_store_name_does_not_stand_for_the_default_settings(hamsift, command):
    assert b"name is empty" in hamsift(command, COMMENTS, "--store", "", status=2).stderr


def test_one_class_is_refused(hamsift):
    result = hamsift("evaluate", "--spam", EXAMPLES / "lessons-spam.mbox", status=1)
    assert b"both spam and ham" in result.stderr


@pytest.mark.parametrize("share", ["1", "30", "90"])
def test_the_suggested_line_can_be_set_and_loses_no_more(hamsift, tmp_path, share):
    advice = hamsift("evaluate", COMMENTS, "--ham-lost", share).stdout.decode()
    settings = tmp_path / "settings.toml"
    settings.write_text("[online]\n" + re.search(r"spam_score = \S+", advice)[0])
    figures = json.loads(hamsift("evaluate", COMMENTS, "--json", "--settings", settings).stdout)
    assert figures["second_half"]["ham_lost_percent"] <= float(share)
