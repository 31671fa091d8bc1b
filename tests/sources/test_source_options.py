import gzip
import json
import os
import subprocess
import sys

import pytest

MAIL = b"Subject: hi\n\nhello\n"
MBOX = (b"From ann@example.org Tue Mar  3 09:15:00 2026\n" + MAIL + b"\n") * 2
LONG_TABLE = b"id,text\n" + (b"1," + b"hello " * 200 + b"\n") * 100


def inspected(result):
    return [json.loads(line) for line in result.stdout.splitlines()]


@pytest.mark.parametrize("source", [[], ["-"], ["/dev/stdin"]])
@pytest.mark.parametrize(
    ("stdin", "count"),
    [(MAIL, 1), (gzip.compress(MBOX), 2), (LONG_TABLE, 100), (b"hello\n", 1)],
    ids=["mail", "mbox", "table", "text"],
)
def test_pipes(hamsift, source, stdin, count):
    found = inspected(hamsift("inspect", "--json", *source, stdin=stdin))
    assert [entry["text"].split()[0] for entry in found] == ["hello"] * count


def test_texts_leave_standard_input_alone(hamsift):
    found = inspected(hamsift("inspect", "--json", "--text", "a", "--text", "안녕", stdin=MAIL))
    assert [entry["text"] for entry in found] == ["a", "안녕"]


def test_a_terminal_is_not_waited_for():
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "hamsift", "inspect"]
    result = subprocess.run(command, stdin=theirs, capture_output=True, timeout=60)
    os.close(ours)
    os.close(theirs)
    assert result.returncode != 0
    assert b"nothing to read" in result.stderr


def test_notes_cannot_drive_the_terminal(hamsift, save):
    result = hamsift("inspect", save("t.csv", "id,\x1b[2Jwords\n1,see you\n2,buy it\n"))
    assert b"[2Jwords" in result.stderr
    assert b"\x1b" not in result.stderr


def test_piped_text_cannot_name_files_to_read(hamsift, save):
    index = f"spam {save('private.eml', MAIL)}\n".encode()
    result = hamsift("inspect", stdin=index, status=1)
    assert b"by its path" in result.stderr
    assert not result.stdout
