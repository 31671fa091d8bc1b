import stat
import time

import pytest

from hamsift import Filter
from hamsift.engines.graham.tokens import packed
from hamsift.features.word_scan import key_of
from tests.review.examples import DOUBTFUL, copies, text_of
from tests.servers.examples import NOTICE, SPAM, mail, spamd_request
from tests.servers.running import Server, trained_store
from tests.store.stores import files_holding, scores, words

REQUESTS = {
    "review": None,
    "review/answer": {"identities": [], "label": "spam"},
    "review/undo": {"identities": []},
    "review/try": {"text": "a"},
    "review/figures": {"today": 0},
}


def queue(server):
    return server.operator.get("/v1/review").json()["questions"]


def identities(question):
    return [copy["identity"] for copy in question["copies"]]


def test_only_the_operators_key_in_its_header_will_do(start):
    server = start()
    key = server.keys["operator"]
    for path, body in REQUESTS.items():
        method, url = "POST" if body else "GET", f"/v1/{path}"
        assert server.operator.request(method, url, json=body).status_code == 200
        assert server.site.request(method, url, json=body).status_code == 403
        as_cookie = {"Cookie": f"key={key}"}
        refused = server.anyone.request(method, f"{url}?key={key}", json=body, headers=as_cookie)
        assert refused.status_code == 401
    for wrong in ("../../keys.toml", "a" * 32 + "\n", "A" * 32):
        answer = {"identities": [wrong], "label": "ham"}
        assert server.operator.post("/v1/review/answer", json=answer).status_code == 400


@pytest.mark.parametrize("review_mail", [False, True])
def test_mail_is_neither_kept_nor_shown_until_that_is_turned_on(start, review_mail):
    server = start(DOUBTFUL, **({"review_mail": True} if review_mail else {}))
    for body in (NOTICE, "Minutes of the meeting. " * 20_000):
        server.exchange("spamd", spamd_request("CHECK", mail(body)))
    report = {"mail": mail("A private matter").decode(), "label": "spam", "user": "alice"}
    server.site.post("/v1/report", json=report).raise_for_status()
    files = list(server.store.glob("review/unsure/*"))
    assert (len(queue(server)), len(files)) == ((3, 2) if review_mail else (0, 0))
    assert all(stat.S_IMODE(file.stat().st_mode) == 0o600 for file in files)


@pytest.fixture(params=["sqlite", "postgresql"])
def server_on_either_store(request, tmp_path):
    store = location = tmp_path / "store"
    if request.param == "postgresql":
        url = request.getfixturevalue("postgres_url_factory")()
        location = f"{url}{'&' if '?' in url else '?'}node={store}"
    trained_store(location, DOUBTFUL, workers=2)
    with Server(store, location=location) as server:
        yield server, location


def test_an_answer_is_the_operators_label_and_undo_takes_back_no_other(server_on_either_store):
    server, location = server_on_either_store
    first, second = copies("Ann", "Ben")
    form = {"api_key": server.keys["site"], "comment_content": first.text, "comment_author": "Ann"}
    server.anyone.post("/1.1/comment-check", data=form)
    report = {"text": second.text, "author": "Ben", "label": "ham", "user": "bob"}
    server.site.post("/v1/report", json=report)
    before, (question,) = server.reporters(), queue(server)
    assert (question["said_ham"], len(question["copies"])) == (["bob"], 2)

    named = {"identities": [*identities(question), "0" * 32]}
    answer = server.operator.post("/v1/review/answer", json=named | {"label": "spam"}).json()
    assert answer == {"identities": identities(question)}
    assert queue(server) == []
    with Filter(location) as spam_filter:  # the library knows them as the same messages
        assert spam_filter.learn_many([(first, "spam"), (second, "spam")]) == {"known": 2}

    assert server.operator.post("/v1/review/undo", json=answer).json() == {"count": 2}
    assert server.reporters() == before
    assert [identities(q) for q in queue(server)] == [identities(question)]


def test_undo_takes_the_answer_out_of_every_model_and_file(start):
    server, word = start(DOUBTFUL), "zorblyflimflam"
    text = f"{word} " * 6 + words("undone", 20)
    server.site.post("/v1/classify", json={"text": text}).raise_for_status()
    named = {"identities": identities(*queue(server))}
    with Filter(server.store, "graham") as graham:
        before = scores(graham, probes=[text])
        server.operator.post("/v1/review/answer", json=named | {"label": "spam"})
        assert scores(graham, probes=[text]) != before
        answered = server.site.post("/v1/classify", json={"text": text}).json()["score"]
        (journal,) = server.store.glob("graham/*/journal")
        key = packed([key_of(word, "")])
        assert key in journal.read_bytes()

        assert server.operator.post("/v1/review/undo", json=named).json() == {"count": 1}
        # Only the queue's own copy stays, since the message is a question again.
        assert files_holding(server.store, text, word) == named["identities"]
        assert key not in journal.read_bytes()
        assert scores(graham, probes=[text]) == before
    assert server.site.post("/v1/classify", json={"text": text}).json()["score"] < answered


def test_a_trial_is_read_as_a_mail_or_a_comment_and_leaves_no_trace(start):
    server = start(DOUBTFUL, review_mail=True)

    def tried(text):
        return server.operator.post("/v1/review/try", json={"text": text}).json()

    for start_ in ("", "\n", "From pat@example.org Mon Jan  1 00:00:00 2024\n"):
        assert tried(start_ + SPAM.decode())["is_mail"]
    shown = tried("Note: 免费领取")
    assert (shown["is_mail"], text_of(shown["text"])) == (False, "Note: 免费领取")
    assert tried("long " * 50_000)["is_clipped"]
    figures = server.operator.post("/v1/review/figures", json={"today": time.time()}).json()
    assert (queue(server), sum(figures["verdicts_since_start"].values())) == ([], 0)


def test_verdicts_and_reports_go_on_when_nothing_can_be_kept(start):
    server = start(DOUBTFUL)
    (server.store / "review").touch()
    assert server.site.post("/v1/classify", json={"text": NOTICE}).json()["label"] == "unsure"
    report = {"text": NOTICE, "label": "ham"}
    assert server.site.post("/v1/report", json=report).json() == {"outcome": "learned"}
    assert "not kept for review" in server.log()
