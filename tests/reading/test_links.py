import socket
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift.document import Document, Link
from hamsift.reading.links import links_of, may_have_links
from hamsift.reading.urls import registered_domain


@pytest.fixture(autouse=True)
def no_network(monkeypatch):
    monkeypatch.delattr(socket, "socket")
    monkeypatch.delattr(socket, "getaddrinfo")


@pytest.mark.parametrize(
    ("host", "domain"),
    [
        ("WWW.Example.CO.UK.", "example.co.uk"),
        ("a.b.example.com.cn", "example.com.cn"),
        ("eve.github.io", "eve.github.io"),
        ("www.bücher.de", "xn--bcher-kva.de"),
        ("192.0.2.1", "192.0.2.1"),
        ("3221225985", "192.0.2.1"),
        ("localhost", "localhost"),
        ("", ""),
    ],
)
def test_registered_domain(host, domain):
    assert registered_domain(host) == domain


@pytest.mark.parametrize(
    ("url", "text", "domain", "shown"),
    [
        ("https://login.example.net/a", "https://www.example.com/", "example.net", "example.com"),
        ("https://login.example.net/a", "Visit Example.NET now", "example.net", ""),
        ("http://example.com@example.net:80/", "example.com에서", "example.net", "example.com"),
        ("http://example.net\\@example.com/", "Node.js 3.14", "example.net", ""),
        ("HTTP:%65xample.net?example.com", "", "example.net", ""),
        ("//example.net", "exаmple.net", "example.net", "xn--exmple-4nf.net"),
        ("http://[2001:db8::1]:80/", "", "2001:db8::1", ""),
        ("mailto:eve@example.net?subject=a", "ann@example.com", "example.net", "example.com"),
        ("#top", "example.com", "", ""),
    ],
)
def test_html_links(url, text, domain, shown):
    assert links_of(Document(text, links=(Link(url, text),))) == [(url, text, domain, shown)]


def test_addresses_written_out():
    text = (
        "See (http://a.example.com/x_(y)), www.example.org. 请看http://example.cn/a谢谢 bit.ly/abc "
        "https://example.kr에서 example.net, not setup.py, done.It or ann.com@example.com"
    )
    assert [(link.url, link.domain) for link in links_of(Document(text))] == [
        ("http://a.example.com/x_(y)", "example.com"),
        ("www.example.org", "example.org"),
        ("http://example.cn/a", "example.cn"),
        ("bit.ly/abc", "bit.ly"),
        ("https://example.kr", "example.kr"),
        ("example.net", "example.net"),
    ]


TARGET = "https://wiki.example.org/a_b?c=d&e=f"
QUOTED = quote(TARGET, safe="")
SAFE_LINK = f"https://eur01.safelinks.protection.outlook.com/?url={QUOTED}&data={'0' * 2000}"


@pytest.mark.parametrize(
    "url",
    [
        SAFE_LINK,
        f"https://www.google.com/url?sa=t&url={QUOTED}&usg=x",
        f"https://google.co.kr/url?q={quote(SAFE_LINK, safe='')}",
        f"https://www.google.com/amp/s/{TARGET[8:]}",
        f"https://l.facebook.com/l.php?u={QUOTED}&h=x",
        f"https://www.youtube.com/redirect?event=x&q={QUOTED}",
        f"https://urldefense.com/v3/__{TARGET}__;!!abc$",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__wiki.example.org_a-5Fb-3Fc-3Dd-26e-3Df&d=x",
        f"https://linkprotect.cudasvc.com/url?a={QUOTED}&c=x",
        f"https://secure-web.cisco.com/1abc/{QUOTED}",
        "https://www.bing.com/ck/a?!&&p=1&u=a1aHR0cHM6Ly93aWtpLmV4YW1wbGUub3JnL2FfYj9jPWQmZT1m&ntb=1",
    ],
    ids=lambda url: url[8:40],
)
def test_a_wrapper_leads_to_the_target_that_it_names(page, url):
    document = page(f'<a href="{url}">wiki.example.org</a>')
    assert document.links == (Link(TARGET, "wiki.example.org"),)
    assert links_of(document) == [(TARGET, "wiki.example.org", "example.org", "")]
    assert links_of(Document(f"See {url}."))[0].domain == "example.org"
    assert links_of(page(f'<a href="{url}">{url}</a>'))[0].shown_domain == ""


@pytest.mark.parametrize(
    ("url", "domain"),
    [
        (f"https://example.net/url?q={QUOTED}", "example.net"),
        (f"https://www.google.com.example.net/url?q={QUOTED}", "example.net"),
        (f"https://www.google.com@example.net/url?q={QUOTED}", "example.net"),
        (f"https://sites.google.com/url?q={QUOTED}", "google.com"),
        ("https://www.google.com/url?q=nothing", "google.com"),
        (f"https://example.org{'-x' * 2000}@a@example.net/", "example.net"),
        (f"https:{'/' * 2000}example.net/", "example.net"),
        (f"https://{'&#9;' * 2000}example.net/", "example.net"),
        (f"https://{'a.' * 2000}example.net/", "example.net"),
    ],
    ids=lambda url: url[8:40],
)
def test_no_other_host_or_padding_hides_where_a_link_leads(page, url, domain):
    assert [link.domain for link in links_of(page(f'<a href="{url}">go</a>'))] == [domain]


def test_relative_links_lead_from_the_first_base(page):
    links = (
        "<a href=fee>a</a><a href=/b>b</a><a href=//c.example/>c</a><a href=mailto:d@e.org>d</a>"
    )
    document = page(
        f"{links}<base target=x><base href=https://a.example/x/><base href=//z.example>"
    )
    urls = ["https://a.example/x/fee", "https://a.example/b", "//c.example/", "mailto:d@e.org"]
    assert [link.url for link in document.links] == urls


@given(st.text() | st.text("ab.:/@[]%0é\0"))
def test_any_address_is_listed(tail):
    url = "http://" + tail
    assert links_of(Document(url, links=(Link(url, tail),)))[0].url == url


@pytest.mark.parametrize(
    ("text", "urls"),
    [
        ("每斤3.5元，见example.com/a。", ["example.com/a"]),
        ("at 192.0.2.15/pay, not 1.5/2 or 3.14", ["192.0.2.15/pay"]),
        ("请看http://例子.cn/a", ["http://例子.cn/a"]),
        ("It costs 3.50. Or so: 再见.好的", []),
    ],
)
def test_the_quick_look_passes_over_no_address(text, urls):
    assert [link.url for link in links_of(Document(text))] == urls
    assert may_have_links(Document(text)) == bool(urls)
