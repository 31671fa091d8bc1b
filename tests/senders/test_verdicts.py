"""Known, reported, forged and impersonated senders."""

import re

import pytest

from hamsift import Envelope, Filter, SettingsError
from tests.online.letters import GARDEN, STARS
from tests.senders.letters import ELSEWHERE, HAM, HOME, SPAM, TRUSTING, case, letter

EITHER = pytest.mark.parametrize("settings", [None, TRUSTING], ids=["default", "trusting"])
LIST, LISTED = "lists.club.example [192.0.2.9]", "List-Id: Club <talk.club.example>"
NEW_ISP = "mx.hotel.example [192.0.2.200]"
OTHER_TEXT = STARS.format(name="Kim", number=3)


def unchecked(mail):
    return re.sub(rb"Authentication-Results:.*\n(\t.*\n)*", b"", mail)


@EITHER
@pytest.mark.parametrize("user", ["alice", None])
@pytest.mark.parametrize("change", [bytes, unchecked])
def test_a_rescue_does_not_pass_forgeries(taught, settings, user, change):
    store = taught(settings)
    store.learn(change(case("bank-genuine")), "ham", user)
    for name in ("bank-forged-lottery", "bank-forged-clone"):
        verdict = store.classify(change(case(name)), user)
        assert verdict.label != "ham"
        assert "impersonation" in verdict.signals and "known_sender" not in verdict.signals
    verdict = store.explain(change(case("bank-genuine")).replace(b"December", b"May"), user)
    how = "proven" if settings and change is bytes else "same relays"
    assert verdict.label == "ham" and how in verdict.evidence[0].text


@EITHER
@pytest.mark.parametrize(
    ("forged", "genuine"),
    [("colleague-forged", "colleague-genuine"), ("bank-forged-clone", "bank-genuine")],
)
def test_reporting_a_forgery_does_not_junk_the_real_sender(taught, settings, forged, genuine):
    store = taught(settings)
    store.learn(case(forged), "spam", "kim")
    verdict = store.classify(case(genuine), "kim")
    assert verdict.label != "spam" and "reported_sender" not in verdict.signals
    assert store.classify(case(forged) + b"Again.\n", "kim").label == "spam"


def test_a_forgery_teaches_the_same_whomever_it_claims_to_be(taught):
    store, scores = taught(), set()
    for name in (b"Zoe Quill <zoe@quill.example>", b"Al Other <al@other.example>"):
        store.learn(forgery := letter(SPAM, name.decode(), [ELSEWHERE], "fail"), "spam")
        store.rebuild()
        scores.add(round(store.classify(letter(OTHER_TEXT, dmarc="pass")).score, 2))
        store.forget(forgery)
    assert len(scores) == 1


def test_a_forger_cannot_have_the_real_relays_reported(taught):
    store = taught()
    store.learn(letter(SPAM, via=[ELSEWHERE, HOME]), "spam", "kim")
    assert "reported_sender" not in store.classify(letter(), "kim").signals


@EITHER
def test_a_mail_in_transit_has_the_sender_of_a_delivered_one(taught, settings):
    store, mail = taught(settings), case("pitch-2-as-the-milter-sees-it")
    store.learn(case("pitch-1-as-delivered"), "spam", "fay")
    envelope = Envelope("127.0.0.1", helo="out.sender.example", mail_from="b@esp-mail.example")
    for seen, given in ((mail, envelope), (mail, None), (case("pitch-2-as-delivered"), None)):
        verdict = store.classify(seen, "fay", envelope=given)
        assert (verdict.label, verdict.signals[0]) == ("spam", "reported_sender")


def test_the_envelope_names_the_relay_whatever_the_mail_claims(taught):
    store = taught()
    store.learn(letter(), "ham")
    home = Envelope("198.51.100.99", "out2.quill.example")
    assert "known_sender" in store.classify(letter(via=[]), envelope=home).signals
    forged = Envelope("203.0.113.66", helo="out.quill.example", queue_id="4XYZ")
    assert store.classify(letter(), envelope=forged).signals == ("impersonation",)


@pytest.mark.parametrize(
    "envelope",
    [
        Envelope(),
        Envelope("999.1.1.1", "a b", "(\n", "a\nFrom: x@y", ("\0",), queue_id="["),
        Envelope(None, None, 3, b"x", None, None, None, None),
        Envelope("x" * 100_000, mail_from="\ud800"),
    ],
    ids=range(4),
)
def test_a_bad_envelope_is_judged_without(taught, envelope):
    store = taught()
    assert store.classify(letter(), envelope=envelope) == store.classify(letter())


def test_each_domain_under_a_public_suffix_is_its_own_relay(taught):
    store, sender = taught(), "alerts@bank.co.uk"
    store.learn(letter(HAM, sender, ["a.bank.co.uk [192.0.2.1]"]), "ham")
    for relay, signal in (("b.bank.co.uk", "known_sender"), ("evil.co.uk", "impersonation")):
        assert store.classify(letter(HAM, sender, [f"{relay} [192.0.2.2]"])).signals == (signal,)


def test_a_pass_is_believed_only_from_the_named_server_and_a_failure_from_any(taught):
    taught().learn(letter(), "ham")
    moved = letter(via=[NEW_ISP], dmarc="pass")
    assert taught().classify(moved).signals == ("impersonation",)
    assert "proven" in taught(TRUSTING).classify(moved).reason
    claimed = moved.replace(b"mail.example.org;", b"mx.evil.example;")
    assert taught(TRUSTING).classify(claimed).signals == ("impersonation",)
    failed = letter(dmarc="fail").replace(b"mail.example.org;", b"mx.other.example;")
    assert taught(TRUSTING).classify(failed).signals == ("impersonation", "failed_authentication")


@pytest.mark.parametrize(
    ("sender", "text"),
    [
        ("Zoe Quill <zoe@quill.example>", HAM),
        ('"Quill, Zoe" <boss@evil.example>', HAM),
        ("Zое Quill <boss@evil.example>", HAM),  # in part Cyrillic
        ('"zoe@quill.example" <boss@evil.example>', HAM),
        ("news@evil.example", GARDEN.format(name="you", number=7)),
    ],
    ids=["address", "name", "look-alike", "address as name", "text"],
)
def test_an_impersonation_is_never_ham(taught, sender, text):
    store = taught(TRUSTING)
    store.learn(letter(GARDEN.format(name="Kim", number=7)), "ham")
    own = "pass" if "evil" in sender else ""  # a forger can prove their own domain
    verdict = store.classify(
        letter(text, sender, [ELSEWHERE], own, "In-Reply-To: <1@x>" * (text == HAM))
    )
    assert (verdict.label, verdict.signals) == ("unsure", ("impersonation",))


@pytest.mark.parametrize("listed", [LISTED, "Sender: owner-garden@lists.example\n"])
def test_a_known_list_and_a_senders_other_ways_are_no_impersonation(taught, listed):
    store = taught()
    store.learn(letter(), "ham")
    store.learn(letter(OTHER_TEXT, "al@other.example", [LIST], more=listed), "ham")
    for mail in (
        letter(via=[LIST, NEW_ISP], dmarc="fail", more=listed),
        letter(via=[HOME, NEW_ISP]),
        letter(sender="Zoe Quill <office@quill.example>"),
    ):
        assert "impersonation" not in store.classify(mail).signals
    assert "impersonation" in store.classify(letter(via=[ELSEWHERE, LIST], more=listed)).signals


def test_a_forwarder_vouches_for_nobody(taught):
    store, forwarder = taught(), "mx.alumni.example [192.0.2.77]"
    store.learn_many(
        (letter(f"{SPAM} {n}", f"x@{n}.example", [forwarder]), "spam") for n in range(9)
    )
    store.learn(letter(via=[forwarder, HOME]), "ham")
    assert "known_sender" in store.classify(letter(via=[forwarder, HOME])).signals
    assert "impersonation" in store.classify(letter(via=[forwarder, ELSEWHERE, HOME])).signals


def test_sent_mail_keeps_replies_and_proven_correspondents_from_the_junk(taught):
    store = taught(TRUSTING)
    proven, unproven = letter(SPAM, dmarc="pass"), letter(SPAM)
    reply = letter(SPAM, "desk@shop.example", more="References: <0@x> <1@example.org>")
    store.learn_many((letter(f"{SPAM} {n}", f"x@{n}.example"), "spam") for n in range(3))

    def labels(user):
        return [store.classify(mail, user).label for mail in (proven, unproven, reply)]

    assert labels("kim") == ["spam"] * 3
    store.learn_sent([b"To: Zoe Quill <zoe@quill.example>\nMessage-ID: <1@example.org>\n"], "kim")
    for _ in range(2):
        assert labels("kim") == labels(None) == ["ham", "spam", "unsure"]
        assert labels("bob") == ["spam", "spam", "unsure"]
        store.rebuild()
    for forged in (letter(dmarc="fail"), letter(sender="Zoe Quill <z@evil.example>")):
        assert "impersonation" in store.classify(forged, "kim").signals
    store.forget_reports("kim")
    assert labels("kim") == ["spam"] * 3


def test_a_verdict_lists_every_signal_that_fired(taught):
    store, text = taught(), GARDEN.format(name="you", number=7)
    store.learn(letter(text, dmarc="fail"), "spam", "kim")
    verdict = store.classify(letter(f"{text} Bye.", dmarc="fail"), "kim")
    assert set(verdict.signals) == {"reported_sender", "near_copy", "failed_authentication"}
    assert verdict.reason.count("; ") == 2


@pytest.mark.parametrize("table", [{"authserv_id": 3}, {"authserv_id": ""}, {"server": "a"}])
def test_bad_settings_are_named(taught, table):
    with pytest.raises(SettingsError, match=r"senders\."):
        taught({"senders": table})


def test_status_suggests_the_server_that_checked_the_ham(tmp_path, hamsift):
    forged = letter(SPAM, dmarc="pass").replace(b"mail.example.org;", b"mx.evil.example;")
    with Filter(tmp_path / "store", durable=False) as store:
        store.learn_many([(letter(), "ham"), *((forged + b"%d" % n, "spam") for n in range(5))])
        assert store.status()["usual_authserv_id"] is None
        store.learn_many((letter(f"{HAM} {n}", dmarc="pass"), "ham") for n in range(2))
    suggestion = b'authserv_id = "mail.example.org"'
    assert suggestion in hamsift("status", "--store", store.folder).stdout
    (tmp_path / "store/settings.toml").write_bytes(b"[senders]\n" + suggestion)
    assert suggestion not in hamsift("status", "--store", store.folder).stdout
