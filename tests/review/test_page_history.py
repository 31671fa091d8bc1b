"""In a real Chromium: past verdicts, the figures, and the reporters."""

import datetime

from playwright.sync_api import expect

from hamsift import Filter, demo
from hamsift.report import MODERATOR, Reporter
from hamsift.store.learning import report_of
from hamsift.system.ages import DAY
from tests.history.entries import entry
from tests.review.examples import DOUBTFUL, OFFER, copies
from tests.review.moderating import address, await_history, go, hold, key_of, labels, post, press
from tests.servers.examples import HAM, HAM_COMMENT, NOTICE, SPAM_COMMENT
from tests.servers.running import Server, trained_store
from tests.store.stores import words

KOREAN = "도서관에서 주말에 강좌가 있어요"


def test_a_verdict_is_found_corrected_and_the_correction_undone(start, visit):
    server, link = start(), "https://blog.example.org/choir#comment-7"
    with Filter(server.store) as spam_filter:
        spam_filter.history.add(entry(words(n, 9), age=10 * DAY) for n in range(60))
    form = {"comment_content": SPAM_COMMENT, "comment_author": "Ann", "permalink": link}
    server.anyone.post("/1.1/comment-check", data=form | {"api_key": key_of(server, "blog")})
    post(server, KOREAN, author="민수")
    post(server, HAM)
    page = visit(address(server))
    go(page, "History")
    search, rows = page.locator("#search"), page.locator("#verdicts .case")

    expect(page.locator("#verdicts")).to_contain_text("These are 50 and there are more.")
    page.get_by_role("button", name="Show more").click()
    expect(rows).to_have_count(63)
    search.get_by_label("Period").select_option("Last 7 days")
    expect(rows).to_contain_text(["its text is not kept", KOREAN, SPAM_COMMENT])
    expect(rows).to_have_count(3)
    expect(rows.first.get_by_role("button", name="Not spam")).to_be_disabled()
    for field, value, text in (("Words", "강좌", KOREAN), ("Sender", "ANN", SPAM_COMMENT)):
        search.get_by_label(field).fill(value)
        page.keyboard.press("Enter")
        expect(rows.locator(".start")).to_have_text([text])
        search.get_by_label(field).clear()
    expect(rows).to_contain_text("site blog")
    expect(rows.get_by_role("link")).to_have_attribute("href", link)
    rows.locator("summary").click()
    expect(rows).to_contain_text("Verdict thenspam")

    for name, label in (("Not spam", "ham"), ("Spam", "spam")):
        rows.get_by_role("button", name=name, exact=True).click()
        expect(rows.locator(".ruling")).to_contain_text(f"Labelled {label}")
        assert labels(server) == {SPAM_COMMENT: label}
    press(page, "u")
    expect(rows.locator(".ruling")).to_contain_text("Labelled ham")
    assert labels(server) == {SPAM_COMMENT: "ham"}

    # The reply to an earlier search never replaces a later one.
    next_search = hold(page, "history")
    search.get_by_label("Verdict").select_option("spam")
    earlier = next_search()
    search.get_by_label("Site").fill("nowhere")
    with page.expect_event("requestfailed") as dropped:
        page.keyboard.press("Enter")
    next_search().continue_()
    expect(page.locator("#verdicts")).to_contain_text("No verdict was found.")
    assert dropped.value == earlier.request
    expect(page.get_by_role("alert")).to_be_hidden()


def test_errors_go_by_the_verdict_given_and_trusted_reports_and_survive_restarts(tmp_path, visit):
    store = trained_store(tmp_path / "store", workers=1)
    with Filter(store) as spam_filter:
        spam_filter.history.add([entry("From long ago", "spam", age=20 * DAY)])
    missed = [f"{HAM_COMMENT} Seen at number {n}." for n in range(10)]
    with Server(store) as server:
        assert {post(server, text)["label"] for text in missed} == {"ham"}
        assert post(server, SPAM_COMMENT, author="Ann")["label"] == "spam"
        for text in missed:
            post(server, text, label="spam", moderator=True)
        post(server, SPAM_COMMENT, author="Ann", label="ham", user="mallory")
        await_history(server)
    with Server(store) as server:
        page = visit(address(server))
        go(page, "Figures")
        traffic, period = page.locator("#traffic"), page.locator("#span")
        expect(traffic).to_have_text("12 verdicts: 2 spam 0 unsure 10 ham")
        counts = ["0 of 0 messages", "10 of 10 messages", "0 of 10 messages"]
        expect(page.locator("#errors .note")).to_have_text(counts)
        expect(page.locator("#numbers tr").last.locator("td")).to_have_text([*"10000"])

        period.get_by_label("Period").select_option("Last 24 hours")
        expect(traffic).to_have_text("11 verdicts: 1 spam 0 unsure 10 ham")
        period.get_by_label("Period").select_option("Between dates")
        for name, days in (("From", 25), ("To", 15)):
            date = datetime.date.today() - datetime.timedelta(days)
            period.get_by_label(name, exact=True).fill(str(date))
        expect(traffic).to_have_text("1 verdict: 1 spam 0 unsure 0 ham")
        expect(page.locator("#errors .rate")).to_have_text(["–"] * 3)


def test_every_reporter_can_be_reached_and_a_liar_stands_out(start, visit):
    server = start()
    with Filter(server.store, durable=False) as spam_filter:
        crowd = [(words(n, 9), "ham") for n in range(230)]
        spam_filter.learn_many(report_of(x, Reporter(f"user{n:03}")) for n, x in enumerate(crowd))
        lies = [(m, "spam") for m, label in demo.lessons() if label == "ham"]
        spam_filter.learn_many([lie for lie in lies if not isinstance(lie[0], bytes)][:3], "liar")
    page = visit(address(server))
    go(page, "Reporters")
    people = page.locator(".reporter")

    for listed in (50, 100, 150, 200):
        expect(page.locator("#people")).to_contain_text(f"These are {listed} of 232.")
        page.get_by_role("button", name="Show more").click()
    expect(people).to_have_count(232)
    expect(people.filter(has_text="liar").locator(".tag")).to_have_text("Contradicted")
    page.get_by_label("Name").fill("user229")
    page.keyboard.press("Enter")
    expect(people.locator(".tag")).to_have_text(["New"])
    people.locator("summary").click()
    expect(people.locator(".case summary")).to_have_text(f"said ham{crowd[229][0]}")


def test_undoing_a_reporter_leaves_other_peoples_questions_and_errors(start, visit):
    server = start(DOUBTFUL)
    for text in (NOTICE, KOREAN, HAM_COMMENT):
        post(server, text, author="Ann")
        post(server, text, author="Ann", label="spam", user="mallory")
    post(server, KOREAN, author="Ann", label="ham", user="bob")
    post(server, HAM_COMMENT, author="Ann", label="ham", moderator=True)
    page, prompts = visit(address(server)), []
    go(page, "Reporters")
    undo = page.get_by_label("Undo the reports of mallory")
    for reply in ("dismiss", "accept"):
        with page.expect_event("dialog") as opened:
            undo.click(no_wait_after=True)
        prompts.append(opened.value.message)
        getattr(opened.value, reply)()
    expect(undo).to_have_count(0)
    assert prompts == ["Erase 3 reports of mallory of channel site? They cannot be restored."] * 2
    assert ("mallory", "site") not in server.reporters()

    go(page, "Review")
    expect(page.locator("#queue li")).to_contain_text([KOREAN, "Arrived unsure"])
    go(page, "Figures")
    expect(page.locator("#errors .note").last).to_have_text("1 of 1 message")


def test_a_sites_moderator_sees_and_labels_only_that_site(start, visit):
    server, link = start(DOUBTFUL), "https://blog.example.org/harbour"
    for (text, author, *_), site in zip(copies("Ann", "Ben"), ("blog", "shop"), strict=True):
        post(server, text, site, author=author, permalink=link.replace("blog", site))
        post(server, NOTICE, site, label="ham", user=f"{site}-reader", author=author)
        post(server, NOTICE, site, label="ham", moderator=True, author=author)
    page = visit(address(server, key_of(server, "blog", moderator=True)))

    expect(page.locator("#who")).to_have_text("Moderator of blog")
    expect(page.locator("#question .origin")).to_contain_text(f"site blog · {link}")
    press(page, "s")
    expect(page.locator("#done")).to_have_text("Learned 1 message as spam.")
    ours = labels(server, Reporter("", "blog", MODERATOR))
    assert (ours, labels(server)) == ({NOTICE: "ham", OFFER.format("Ann"): "spam"}, {})
    go(page, "History")
    expect(page.locator(".case")).to_contain_text("Labelled spam, by channel blog (moderator)")
    go(page, "Figures")
    expect(page.locator("#traffic")).to_contain_text("1 verdict:")
    expect(page.locator("#reported")).to_contain_text("3 reports:")
    go(page, "Reporters")
    expect(page.locator(".reporter")).to_have_count(2)
    assert "shop" not in page.content()
    assert "Ben" not in page.content()
