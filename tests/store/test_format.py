"""A ledger of format 1 and its export, made of the example messages. Never make them anew."""

import json
import shutil
from pathlib import Path

from hamsift import Comment, Filter
from tests.store.stores import MAIL, scores

FOLDER = Path(__file__).with_name("format-1")


def test_the_ledger_opens_whole(tmp_path):
    shutil.copytree(FOLDER, tmp_path / "store")
    expected = [json.loads(line) for line in (FOLDER / "export.jsonl").read_bytes().splitlines()]
    with Filter(create=False) as spam_filter:
        reports = list(spam_filter.reports())
        assert len(reports) == len(expected) > 20
        for (identity, label, reporter, time, document), record in zip(
            reports, expected, strict=True
        ):
            found = {"identity": identity.hex(), "label": label, "time": time}
            found |= {"hamsift_export": 1, **reporter._asdict(), **document._asdict()}
            assert json.loads(json.dumps(found)) == record
            if not reporter.scope:
                assert (spam_filter.classify(document).score > 0) == (label == "spam")
        assert spam_filter.learn(MAIL, "spam", "zoë") == "known"
        assert spam_filter.forget(Comment("Thanks, 好文章", "김민"), channel="site") == 1
        assert spam_filter.learn(MAIL, "ham", "zoë") == "replaced"


def test_the_export_restores_the_same_store(tmp_path, hamsift):
    shutil.copytree(FOLDER, tmp_path / "kept")
    hamsift("learn", FOLDER / "export.jsonl")
    with Filter(tmp_path / "kept") as kept, Filter() as restored:
        restored.rebuild()
        assert list(restored.reports()) == list(kept.reports())
        assert scores(restored, "zoë") == scores(kept, "zoë")
