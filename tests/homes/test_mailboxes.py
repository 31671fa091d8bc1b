"""`hamsift learn --mailboxes`."""

import itertools
import json
import mailbox
import os
import random
import shutil

import pytest

from hamsift import Filter
from hamsift.homes.layout import find_homes, folders_of
from hamsift.homes.teaching import Run
from hamsift.homes.tracker import HomesTracker, open_tracker
from hamsift.report import SENT
from tests.online.world import World, outcome

_numbers = itertools.count()


def mail(subject, headers=""):
    return (
        f"{headers}From: pat@example.net\nTo: {subject.replace(' ', '.')}@example.com\n"
        f"Subject: {subject}\n\nSome words.\n"
    ).encode()


def put(maildir, raw, flags="S"):
    for part in ("cur", "new", "tmp"):
        (maildir / part).mkdir(parents=True, exist_ok=True)
    name = f"{next(_numbers):09}.M1.host"  # so that they sort alike whichever tests ran before
    path = maildir / (f"new/{name}" if flags is None else f"cur/{name}:2,{flags}")
    path.write_bytes(raw)
    return path


def move(path, maildir):
    (maildir / "cur").mkdir(parents=True, exist_ok=True)
    return path.rename(maildir / "cur" / path.name)


def append(path, *mails):
    path.parent.mkdir(parents=True, exist_ok=True)
    box = mailbox.mbox(path)
    for raw in mails:
        box.add(raw)
    box.close()


def lessons():
    with Filter() as spam_filter:
        return sorted(
            (report.reporter.user, report.document.subject, report.label)
            for report in spam_filter.reports()
            if report.reporter.role != SENT
        )


@pytest.fixture
def homes(tmp_path):
    return tmp_path / "homes"


@pytest.fixture
def learn(hamsift, homes):
    def run(*options, **how):
        result = hamsift("learn", "--json", *options, "--mailboxes", homes, **how)
        return json.loads(result.stdout)

    return run


def test_what_each_folder_teaches(homes, learn, hamsift):
    alice, bob = homes / "alice/Maildir", homes / "bob/mail"
    for folder, subject, flags in [
        ("", "read", "RS"),
        ("", "unread", ""),
        ("", "just delivered", None),
        ("", "deleted", "ST"),
        (".Courrier ind&AOk-sirable", "junked", None),
        (".Junk.Not spam", "for training", "S"),
        (".Re&AOc-us.2020", "filed", ""),
        (".Gel&APY-schte Elemente", "thrown away", "S"),
        (".휴지통.Old", "also thrown away", "S"),
        (".Drafts", "draft", "S"),
        (".Gesendet", "sent", "S"),
    ]:
        put(alice / folder, mail(subject), flags)
    put(alice / ".Spam", mail("our verdict", "X-Spam-Verdict: spam\n"))
    (alice / ".Empty/cur").mkdir(parents=True)
    append(bob / "Posteingang", mail("seen", "Status: RO\n"), mail("old", "Status: O\n"))
    append(bob / "Posteingang", mail("seen too", "X-Mozilla-Status: 0001\n"))
    append(bob / "Junk", mail("junk"))
    append(bob / "Work.sbd/Plans", mail("plans"))
    append(bob / "Trash", mail("trash"))
    (bob / "Junk.msf").write_text("an index")
    (bob / "Empty").touch()

    plan = hamsift("learn", "--dry-run", "--mailboxes", homes).stdout.decode()
    assert f"alice: {alice}\n  INBOX: 1 ham\n  Courrier indésirable: 1 spam\n" in plan
    assert "  Gelöschte Elemente: left out\n" in plan and "3 spam, 5 ham and 1 sent" in plan
    assert not os.path.exists(os.environ["HAMSIFT_STORE"])

    summary = learn()
    assert [summary[key] for key in ("spam", "ham", "sent", "own_verdicts")] == [2, 5, 1, 1]
    assert lessons() == [
        ("alice", "filed", "ham"),
        ("alice", "junked", "spam"),
        ("alice", "read", "ham"),
        ("bob", "junk", "spam"),
        ("bob", "plans", "ham"),
        ("bob", "seen", "ham"),
        ("bob", "seen too", "ham"),
    ]
    assert [learn("--dry-run")[key] for key in ("spam", "ham", "sent")] == [0, 0, 0]


def test_whose_each_home_is(tmp_path):
    maildirs = {
        "home/alice/Maildir": "alice",
        "home/bob/.maildir": "bob",
        "vmail/example.org/carol": "carol@example.org",
        "vmail/example.org/spam": "spam@example.org",
        "vmail/example.org/j.doe/Maildir": "j.doe@example.org",
        "vmail/example.net/d/a/dave": "dave@example.net",
        "vmail/erin@example.com": "erin@example.com",
        "home/frank/Mail/INBOX": "frank",
    }
    for path in maildirs:
        put(tmp_path / path, mail("hello"))
    put(tmp_path / "home/nobody/Downloads/corpus", mail("not hers"))
    append(tmp_path / "var/mail/grace", mail("hello"))
    (tmp_path / "vmail/example.org/alias").symlink_to("carol")
    (tmp_path / "home/alice/Maildir/.Bob").symlink_to(tmp_path / "home/bob/.maildir")
    problems = []
    found = find_homes([str(tmp_path / each) for each in ("home", "vmail", "var/mail")], problems)
    assert [home.owner for home in found] == sorted([*maildirs.values(), "grace"])
    assert {(f.name, f.kind) for home in found for f in folders_of(home)} == {("INBOX", "inbox")}
    assert not problems


def test_ones_own_home_is_the_operators(homes, hamsift, monkeypatch):
    put(homes / "alice/Maildir", mail("mine"))
    monkeypatch.setenv("HOME", str(homes / "alice"))
    hamsift("learn", "--mailboxes", homes / "alice/Maildir")
    hamsift("learn", "--user", "al", "--mailboxes", homes)
    assert lessons() == [("", "mine", "ham"), ("al", "mine", "ham")]


def test_a_rerun_learns_what_is_new_or_moved_and_nothing_else(homes, learn, hamsift):
    alice, bob = homes / "alice", homes / "bob"
    wavering, forgotten = put(alice, mail("wavering")), put(alice, mail("forgotten"))
    unread, reported = put(alice, mail("unread"), ""), put(alice, mail("reported"))
    for folder in (".Junk", ".Archive"):
        put(alice / folder, mail("twice"))
    for folder in ("Junk", "Saved"):
        append(bob / folder, mail("twice"))
    hamsift("learn", "--spam", "--user", "alice", reported)
    learn()
    hamsift("forget", forgotten)
    standing = [("alice", "reported", "spam"), ("alice", "twice", "ham"), ("bob", "twice", "ham")]
    assert lessons() == sorted([*standing, ("alice", "wavering", "ham")])
    assert [learn()[key] for key in ("spam", "ham", "known")] == [0, 0, 0]

    move(forgotten, alice / ".Archive")
    unread.rename(f"{unread}S")
    append(bob / "Junk", mail("more"))
    standing += [("alice", "unread", "ham"), ("bob", "more", "spam")]
    for folder, label in ((".Junk", "spam"), ("", "ham"), (".Junk", "spam"), (".Trash", "spam")):
        wavering = move(wavering, alice / folder)
        learn()
        assert lessons() == sorted([*standing, ("alice", "wavering", label)])


def test_mail_that_a_rule_may_have_filed_is_ham_only_once_it_is_read(homes, learn):
    judged = mail("ruled", "X-Spam-Verdict: spam\n")
    unread = put(homes / "alice/.Lists", judged, "")
    put(homes / "alice", mail("unread"), "")
    append(homes / "bob/mail/Lists", judged)
    learn()
    assert lessons() == []
    unread.rename(f"{unread}S")
    (homes / "bob/mail/Lists").unlink()
    append(homes / "bob/mail/Lists", b"Status: RO\n" + judged)
    learn()
    assert lessons() == [("alice", "ruled", "ham"), ("bob", "ruled", "ham")]


def test_a_restored_backup_learns_again_what_it_lacks(homes, learn, hamsift, tmp_path):
    put(homes / "alice", mail("before"))
    learn()
    hamsift("backup", tmp_path / "backup")
    put(homes / "alice", mail("after"))
    learn()
    hamsift("restore", "--force", tmp_path / "backup")
    assert learn()["ham"] == 1 and len(lessons()) == 2


def test_a_run_that_is_killed_loses_nothing(homes, learn, monkeypatch):
    rescued = put(homes / "alice/.Junk", mail("rescued"))
    learn()
    move(rescued, homes / "alice")
    put(homes / "alice", mail("new"))
    save = HomesTracker.__init__

    def dying(tracker, database):
        save(tracker, database)
        tracker.save = lambda: (database.commit(), 1 / 0)

    monkeypatch.setattr(HomesTracker, "__init__", dying)
    with (
        Filter() as spam_filter,
        open_tracker(spam_filter.folder, dry_run=False) as tracker,
        pytest.raises(ZeroDivisionError),
    ):
        Run(spam_filter, tracker, print).learn(find_homes([str(homes)], []), 1, lambda: None)
    assert lessons() == [("alice", "rescued", "spam")]
    learn()
    assert lessons() == [("alice", "new", "ham"), ("alice", "rescued", "ham")]


def test_bad_input_is_named_once_and_stops_nothing(homes, learn, hamsift, tmp_path):
    put(homes / "alice", mail("good"))
    put(homes / "alice", b"")
    put(homes / "bad\nname", mail("nobody's"))
    assert learn(status=1)["errors"] == 2 and lessons() == [("alice", "good", "ham")]
    shutil.rmtree(homes / "bad\nname")
    (tmp_path / "empty").mkdir()
    hamsift("learn", "--mailboxes", homes, tmp_path / "empty")
    assert (
        b"found no Maildir" in hamsift("learn", "--mailboxes", tmp_path / "store", status=1).stderr
    )
    assert b"No such file" in hamsift("learn", "--mailboxes", homes, "typo", status=1).stderr
    hamsift("learn", "--dry-run", "--spam", homes, status=2)


def test_slips_are_set_aside_and_moves_are_not(homes, learn):
    world, draws, slips = World(), random.Random(0), set()
    for number in range(1200):
        label, is_slip = draws.choice(("spam", "ham")), number % 50 == 0
        folder = ".Junk" if (label == "spam") != is_slip else ""
        path = put(homes / f"user{number % 11}" / folder, world.mail(label))
        slips |= {str(path)} if is_slip else set()
    rescued = b"X-Spam-Verdict: spam\n" + world.mail("spam")
    rescued = put(homes / "user0", rescued)
    listed = {each["source"] for each in learn()["set_aside"]}
    assert len(listed & slips) >= 17 and len(listed - slips) <= 4 and str(rescued) not in listed
    assert len(lessons()) == 1201 - len(listed)
    with Filter() as spam_filter:
        lost, caught = outcome(spam_filter, world.reports(600))
    assert lost == 0 and caught > 90

    assert learn()["set_aside"] == [] and len(lessons()) == 1201 - len(listed)


def test_a_rare_class_is_not_set_aside(homes, learn):
    world = World()
    for label, count in (("spam", 300), ("ham", 3)):
        for _ in range(count):
            put(homes / "alice" / (".Junk" if label == "spam" else ""), world.mail(label))
    assert learn()["set_aside"] == []
