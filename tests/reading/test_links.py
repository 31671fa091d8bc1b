import socket

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift.document import Document, Link
from hamsift.reading.links import links_of, registered_domain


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


@given(st.text() | st.text("ab.:/@[]%0é\0"))
def test_any_address_is_listed(tail):
    url = "http://" + tail
    assert links_of(Document(url, links=(Link(url, tail),)))[0].url == url
