import json
import os
import pty
import stat
import subprocess
import sys
import time
from email import message_from_bytes
from email.message import EmailMessage

import pytest

from hamsift import Comment, Filter
from hamsift.cli.times import moment
from hamsift.report import OPERATOR
from hamsift.store.learning import report_of
from tests.store.stores import LESSONS, MAIL, PROBES, scores

OTHER = MAIL.replace(b"zorbly", b"wibbly")
YEAR = 365 * 86_400


def stored():
    with Filter(engine="graham") as spam_filter:
        return [
            (r.document.subject or r.document.text, r.label, str(r.reporter))
            for r in spam_filter.reports()
        ]


def teach(*rows):
    """Each row is a text, a label, a user and an age in years."""
    with Filter(engine="graham") as spam_filter:
        for text, label, user, age in rows:
            report = report_of((text, label), OPERATOR)._replace(time=time.time() - age * YEAR)
            spam_filter.learn_many([report], user)


def test_a_new_users_first_steps(hamsift, tmp_path, monkeypatch):
    monkeypatch.delenv("HAMSIFT_STORE")
    monkeypatch.setenv("HOME", str(tmp_path))
    first = hamsift("learn", "--spam", stdin=MAIL)
    assert f"made a new store at {tmp_path}".encode() in first.stderr
    assert first.stdout.startswith(b"learned 1 spam and 0 ham")
    assert b"1 already known" in hamsift("learn", "--spam", stdin=MAIL).stdout
    assert b"1 relabelled" in hamsift("learn", "--ham", stdin=MAIL).stdout
    assert hamsift("forget", "--dry-run", stdin=MAIL).stdout == b"would forget 1 report\n"
    assert hamsift("forget", stdin=MAIL).stdout == b"forgot 1 report\n"
    assert b"0 spam, 0 ham" in hamsift("status").stdout


def test_json_is_in_input_order_and_agrees_with_python(trained, hamsift, tmp_path):
    comments = [probe if isinstance(probe, str) else probe.text for probe in PROBES[-6:]] * 800
    path = tmp_path / 'odd "name" 김.jsonl'
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in comments))
    rows = [json.loads(line) for line in hamsift("classify", "--json", path).stdout.splitlines()]
    with Filter() as spam_filter:
        verdicts = spam_filter.classify_many(comments)
        why = spam_filter.explain(comments[0])
    assert rows == [
        {"source": f"{path}:{number}", "label": label, "probability": chance, "score": score}
        | {"signals": list(signals), "reason": reason}
        for number, (label, chance, score, _, signals, reason) in enumerate(verdicts, 1)
    ]
    explained = json.loads(hamsift("explain", "--json", "--text", comments[0]).stdout)
    evidence = [{"text": piece.text, "weight": piece.weight} for piece in why.evidence]
    assert evidence and explained == {**rows[0], "source": "--text", "evidence": evidence}


def test_a_terminal_obeys_no_message(trained, hamsift, tmp_path):
    (tmp_path / "\x1b[2J.eml").write_bytes(LESSONS[0][0].replace(b" ", b" \x1b[31m\x07"))
    shown = hamsift("explain", tmp_path / "\x1b[2J.eml").stdout
    assert b"\\x1b[2J.eml" in shown and b"\x1b" not in shown and b"\x07" not in shown


def test_export_and_learn_restore_a_store(store, new_store, hamsift, tmp_path):
    with Filter(store) as original:
        original.learn_many(LESSONS)
        original.learn(MAIL, "spam", "zoë")
        original.learn(
            Comment("line\u2028break \0 김", "ann", ip="192.0.2.1"), "ham", channel="site"
        )
        original.learn(LESSONS[0][0], "ham")
        original.forget(LESSONS[1][0])
        original.rebuild()
        expected = list(original.reports()), scores(original, "zoë")
    export = tmp_path / "export.jsonl"
    hamsift("export", export, umask=0)
    assert stat.S_IMODE(export.stat().st_mode) == 0o600
    assert b"--force" in hamsift("export", export, status=2).stderr
    assert hamsift("export").stdout == export.read_bytes()
    assert len(hamsift("export", "--user", "ZOË").stdout.splitlines()) == 1

    copy = new_store()
    hamsift("learn", "--store", copy, export)
    with Filter(copy) as restored:
        restored.rebuild()
        assert (list(restored.reports()), scores(restored, "zoë")) == expected
        assert restored.learn(MAIL, "spam", "zoë") == "known"


def test_an_export_is_private_when_redirected_and_a_cut_one_is_noticed(trained, hamsift, tmp_path):
    export = tmp_path / "export.jsonl"
    with export.open("wb") as file:
        export.chmod(0o644)
        subprocess.run([sys.executable, "-m", "hamsift", "export"], stdout=file, check=True)
    assert stat.S_IMODE(export.stat().st_mode) == 0o600
    os.truncate(export, export.stat().st_size - 20)
    cut = hamsift("learn", "--store", tmp_path / "new", "--engine", "graham", export, status=1)
    assert b"cut short" in cut.stderr


def test_status_shows_who_taught_what(store, hamsift):
    teach(("a", "spam", None, 2), ("b", "ham", None, 1), ("c", "spam", "Alice", 0))
    hamsift("learn", "--user", "bob", "--ham", "--text", "d")
    status = json.loads(hamsift("status", "--json").stdout)
    assert (status["spam"], status["ham"], status["format"]) == (2, 2, 2)
    rows = [(row["user"], row["spam"], row["ham"], row["trust"]) for row in status["reporters"]]
    assert rows == [("", 1, 1, 1), ("alice", 1, 0, 0), ("bob", 0, 1, 0)]
    assert status["reporters"][0]["last"] - status["reporters"][0]["first"] == pytest.approx(
        YEAR, abs=60
    )
    shown = hamsift("status").stdout.decode()
    assert status["folder"] in shown
    assert shown.splitlines()[-2].split()[:4] == ["user", "alice", "1", "0"]


def test_forget_a_user_or_a_period(hamsift):
    def forget(*words, **how):
        return hamsift("forget", "--engine", "graham", *words, **how).stdout.decode()

    teach(
        ("a", "ham", None, 3),
        ("b", "spam", "eve", 2),
        ("c", "ham", "eve", 0),
        ("d", "ham", None, 0),
    )
    before = stored()
    assert "would forget 2 reports (1 spam, 1 ham)" in forget("--user", "Eve", "--dry-run")
    assert "user eve" in forget("--since", "1y", "--dry-run")
    forget("--user", "eve", stdin=MAIL, status=2)  # surely that one mail was meant
    assert "forgot 0 reports" in forget("--user", "eve", "--text", "a")
    assert stored() == before
    assert "forgot 1 report " in forget("--user", "eve", "--since", "1y")
    assert "forgot 1 report " in forget("--since", "1y")
    assert "forgot 1 report " in forget("--user", "eve")
    assert stored() == [("a", "ham", "operator")]


def test_prune_says_what_goes_and_asks_a_terminal(hamsift):
    prune = ["prune", "--engine", "graham", "--older-than"]
    teach(
        ("a", "ham", None, 4), ("b", "spam", None, 2), ("c", "ham", None, 0), ("d", "ham", None, 2)
    )
    before = stored()
    assert b"no spam" in hamsift(*prune, "1y", status=1).stderr
    assert b"would unlearn 1 report (0 spam, 1 ham)" in hamsift(*prune, "3y", "--dry-run").stdout
    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"\n")
    asked = subprocess.run([sys.executable, "-m", "hamsift", *prune, "3y"], stdin=terminal)
    os.close(keyboard)
    os.close(terminal)
    assert (asked.returncode, stored()) == (1, before)
    assert b"will unlearn 1 report" in hamsift(*prune, "3y").stdout
    assert stored() == before[1:]


def test_rebuild_changes_engine_without_the_mail(hamsift, tmp_path):
    with Filter(durable=False) as spam_filter:
        spam_filter.learn_many(LESSONS)
    (tmp_path / "store/settings.toml").write_text('engine = "graham"\n', encoding="utf-8-sig")
    assert f"documents {len(LESSONS)}" in hamsift("rebuild").stdout.decode()
    assert b"settings.toml" in hamsift("status").stdout


def forward(*originals):
    wrapper = EmailMessage()
    wrapper["From"], wrapper["Subject"] = "bob@example.org", "Fwd: look"
    wrapper.set_content("Is this spam?")
    for original in originals:
        wrapper.add_attachment(message_from_bytes(original))
    return wrapper.as_bytes()


def arf(kind, original, media_type=b"message/rfc822"):
    return (
        b"From: abuse@example.net\nSubject: report\n"
        b"Content-Type: multipart/report; report-type=feedback-report; boundary=B\n\n"
        b"--B\n\nA report.\n--B\nContent-Type: message/feedback-report\n\n"
        b"Feedback-Type: %b\nUser-Agent: x/1\nVersion: 1\n\n--B\nContent-Type: %b\n\n%b\n--B--\n"
    ) % (kind, media_type, original)


def test_a_forward_teaches_its_originals(hamsift):
    hamsift("learn", "--attached", "--spam", "--user", "bob", stdin=forward(MAIL, OTHER))
    assert stored() == [("the zorbly order", "spam", "bob"), ("the wibbly order", "spam", "bob")]
    assert b"1 already known" in hamsift("learn", "--spam", "--user", "bob", stdin=MAIL).stdout
    inline = hamsift("learn", "--attached", "--spam", stdin=forward(), status=1)
    assert b"as an attachment" in inline.stderr
    hamsift("forget", "--attached", stdin=forward(MAIL, OTHER))
    assert stored() == []


def test_an_arf_report_brings_its_own_label(hamsift):
    hamsift("learn", "--attached", stdin=arf(b"abuse", MAIL))
    hamsift("learn", "--attached", stdin=arf(b"not-spam", OTHER))
    hamsift("learn", "--attached", "--spam", stdin=arf(b"not-spam", OTHER), status=1)
    hamsift("learn", "--attached", "--spam", stdin=arf(b"auth-failure", OTHER), status=1)
    headers_only = arf(b"abuse", OTHER.partition(b"\n\n")[0], b"text/rfc822-headers")
    hamsift("learn", "--attached", stdin=headers_only, status=1)
    assert [row[:2] for row in stored()] == [
        ("the zorbly order", "spam"),
        ("the wibbly order", "ham"),
    ]


@pytest.mark.parametrize(
    "text", ["2026-03-01T14:30Z", "2026/3/1 22:30+08:00", "2026. 3. 1. 23:30+09:00", "@1772375400"]
)
def test_times_as_people_type_them(text):
    assert moment(text) == 1772375400


def test_ages():
    for text, seconds in {"90min": 5400, "12h": 43_200, "2 weeks ago": 14 * 86_400}.items():
        assert time.time() - moment(text) == pytest.approx(seconds, abs=30)
