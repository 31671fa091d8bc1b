"""The page in a real Chromium."""

import contextlib
import http.server
import signal
import subprocess
import sys
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.review.examples import DOUBTFUL, copies
from tests.servers.examples import NOTICE, mail

CHINESE = "谢谢作者，想要资料的朋友可以加微信免费领取红包。"
KOREAN = "글 잘 읽었어요. 지금 바로 프로필 링크 클릭하고 무료 상담 신청하세요"
PHONE = {"viewport": {"width": 320, "height": 640}, "is_mobile": True, "has_touch": True}

expect.set_options(timeout=30_000)


@pytest.fixture(scope="module")
def browser(program):
    path = program("chromium")
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=path) as found:
        yield found


@pytest.fixture
def visit(browser):
    """Opens a page, which must run without error and ask nothing of any other server."""
    contexts, faults = [], []

    def open_page(url, **options):
        contexts.append(browser.new_context(**options))
        page, origin = contexts[-1].new_page(), url.partition("#")[0]
        page.on("pageerror", lambda error: faults.append(error))
        page.on("console", lambda line: "Policy" in line.text and faults.append(line.text))
        page.on("request", lambda r: r.url.startswith(origin) or faults.append(r.url))
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []


@pytest.fixture
def elsewhere():
    """Another site on loopback: its address, and the paths that it was asked for."""
    asked = []

    class Site(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            self.send_response(200)
            self.send_header("Content-Type", "text/html")
            self.end_headers()

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Site) as site:
        threading.Thread(target=site.serve_forever, args=[0.02]).start()
        yield f"http://127.0.0.1:{site.server_port}", asked
        site.shutdown()


def address(server, signed_in=True):
    return f"http://{server.addresses['http']}/" + signed_in * f"#key={server.keys['operator']}"


def post(server, text, **fields):
    path = "report" if "label" in fields else "classify"
    server.site.post(f"/v1/{path}", json={"text": text, **fields}).raise_for_status()


def test_a_moderator_needs_only_the_keyboard(start, visit):
    server = start(DOUBTFUL)
    for text, author, *_ in copies("Ann", "Ben", "Cy"):
        post(server, text, author=author, label="spam", user="alice")
    post(server, text, author=author, label="ham", user="bob")
    post(server, NOTICE)
    spam, ham = server.reporters()["", ""]
    page = visit(address(server, signed_in=False))
    keys, entries, done = page.keyboard, page.locator("#queue li"), page.locator("#done")

    for key in (server.keys["site"], "열쇠", server.keys["operator"]):
        expect(page.locator("#key")).to_be_focused()
        expect(entries).to_have_count(0)
        keys.insert_text(key)
        keys.press("Enter")
        if key != server.keys["operator"]:
            expect(page.get_by_role("alert")).to_have_text("That is not the operator's key.")
    expect(entries).to_have_count(2)
    expect(entries.first).to_contain_text("Reporters disagree · 3 copies")

    keys.type("jh")
    expect(done).to_have_text("Learned 1 message as ham.")
    keys.press("s")
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert server.reporters()["", ""] == (spam + 3, ham + 1)
    keys.type("uuk")
    expect(entries).to_have_count(2)
    assert server.reporters()["", ""] == (spam, ham)

    page.get_by_role("checkbox").first.press("Space")
    # With a Korean layout, the S key gives a jamo.
    page.dispatch_event("body", "keydown", {"key": "ㄴ", "code": "KeyS"})
    expect(done).to_have_text("Learned 2 messages as spam.")
    expect(page.get_by_role("checkbox")).to_have_count(0)
    expect(entries).to_have_count(2)

    page.get_by_role("link", name="Try").press("Enter")
    expect(page.locator("#pasted")).to_be_focused()
    keys.type("she should win a free prize")
    keys.press("Control+Enter")
    expect(page.locator("#tried mark.spam").first).to_be_visible()
    assert server.reporters()["", ""] == (spam + 2, ham)

    page.get_by_role("button", name="Sign out").press("Enter")
    expect(page.locator("#key")).to_be_visible()
    assert "harbour" not in page.content()


def test_chinese_and_korean_are_highlighted_and_fit_a_phone(start, visit):
    server = start(DOUBTFUL)
    for text in (CHINESE, KOREAN, "x" * 3000):
        post(server, text, author="y" * 200, label="spam", user="z" * 200)
    page = visit(address(server), **PHONE)
    shown = page.locator("#question .text")

    def fits():
        return page.evaluate("document.documentElement.scrollWidth") <= 320

    for text, language in (("x" * 3000, ""), (CHINESE, "zh"), (KOREAN, "ko")):
        page.locator("#queue button", has_text=text[:4]).tap()
        expect(shown).to_have_text(text)
        expect(shown).to_have_attribute("lang", language)
        expect(page.locator("#say-spam")).to_be_in_viewport()
        assert fits()
        if language:
            expect(shown.locator("mark.spam").first).to_be_in_viewport()
    page.locator("#say-spam").tap()
    expect(page.locator("#queue li")).to_have_count(2)
    page.get_by_role("link", name="Reports").tap()
    expect(page.locator("#reporters tr")).to_have_count(2)
    assert fits()


def test_markup_stays_text_and_loads_nothing(start, visit, elsewhere):
    server, (site, asked) = start(DOUBTFUL, review_mail=True), elsewhere
    markup = f'<img src="{site}/a"><script>document.title="run"</script><i>a</i>'
    post(server, markup, author=markup, url=f"{site}/b", label="spam", user=markup)
    html = mail(f'{markup}<a href="{site}/c">here</a>', markup, "Content-Type: text/html\n")
    server.site.post("/v1/classify", json={"mail": html.decode()})
    page = visit(address(server))
    elements = page.locator("main :is(img, script, i, a)")

    expect(page.locator("#question .text")).to_have_text(markup)
    expect(elements).to_have_count(0)
    page.keyboard.press("j")
    expect(page.locator("#question h2")).to_have_text(markup)
    expect(page.locator("#question")).to_contain_text(f"{site}/c")
    page.get_by_role("link", name="Try").click()
    page.locator("#pasted").fill(markup)
    page.get_by_role("button", name="Judge").click()
    expect(page.locator("#tried .text")).to_have_text(markup)
    page.get_by_role("link", name="Reports").click()
    expect(page.locator("#reporters")).to_contain_text(markup)
    expect(elements).to_have_count(0)
    assert (page.title(), asked) == ("hamsift", [])


def test_another_site_can_neither_use_the_sign_in_nor_frame_the_page(start, browser, elsewhere):
    server = start()
    before, ours = server.reporters(), address(server, signed_in=False)
    with contextlib.closing(browser.new_context()) as context:
        page = context.new_page()
        page.goto(address(server))
        expect(page.get_by_text("Nothing to review")).to_be_visible()
        assert "key" not in page.url
        page.goto(elsewhere[0])
        request = {"method": "POST", "mode": "no-cors", "credentials": "include"}
        with page.expect_response(f"{ours}v1/forget-reports") as answer:
            page.evaluate(
                "([url, request]) => { fetch(url, request).catch(() => {}); }",
                [f"{ours}v1/forget-reports", request | {"body": '{"since": 0}'}],
            )
        assert answer.value.status == 401
        page.set_content(f'<iframe src="{ours}"></iframe>')
        assert page.frames[1].url != ours
    assert server.reporters() == before


def test_the_demo_shows_figures_undoes_a_reporter_and_leaves_nothing(visit, tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    command = [sys.executable, "-m", "hamsift", "demo", "--serve"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            page = visit(next(line for line in demo.stdout if line.startswith("http")).strip())
            expect(page.locator("#queue")).to_contain_text("3 copies")
            page.get_by_role("link", name="Reports").click()
            expect(page.locator("#errors .rate")).to_contain_text(["%"] * 3)
            expect(page.locator("#days > div")).to_have_count(30)
            undo, prompts = page.get_by_label("Undo the reports of mallory"), []
            for reply in ("dismiss", "accept"):
                with page.expect_event("dialog") as opened:
                    undo.click(no_wait_after=True)
                prompts.append(opened.value.message)
                getattr(opened.value, reply)()
            expect(undo).to_have_count(0)
            assert prompts == ["Erase 3 reports of mallory? They cannot be restored."] * 2
        finally:
            demo.send_signal(signal.SIGINT)
    assert (demo.returncode, list(tmp_path.iterdir())) == (0, [])
