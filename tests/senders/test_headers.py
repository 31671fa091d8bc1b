"""Received and Authentication-Results, as real servers write them."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hamsift.features.origin import Origin, with_origin
from hamsift.reading import read


def origin(*lines):
    return Origin(read("\n".join([*lines, "From: a@news.bank.co.uk", "", "text"]).encode()))


@pytest.mark.parametrize(
    ("received", "relay"),
    [
        ("from bank.example (out.real.example [192.0.2.1]) by mx (Postfix)", "real.example"),
        ("from bank.example (unknown [192.0.2.1]) by mx (Postfix)", "192 0 2"),
        ("from [198.51.100.1] (unknown [192.0.2.1]) by mx (Postfix)", "192 0 2"),
        ("from x (unknown [IPv6:2001:db8:1:2::5]) by mx (Postfix)", "2001 db8 1"),
        ("from x (out.real.example. [2001:db8::5]) by mx.google.com", "real.example"),
        ("from x (root@out.real.example [192.0.2.1]) by mx (8.15.2)", "real.example"),
        ("from x (bank.example [192.0.2.1] (may be forged)) by mx (8.15.2)", "192 0 2"),
        ("from bank.example ([192.0.2.1]) by mx (8.15.2)", "192 0 2"),
        ("from out.real.example ([192.0.2.1]:25 helo=x) by mx with esmtp (Exim 4)", "real.example"),
        ("from [192.0.2.1] (helo=[198.51.100.1]) by mx with esmtp (Exim 4)", "192 0 2"),
        ("from [192.0.2.1] (port=2 helo=bank.example) by mx with esmtp (Exim 4)", "192 0 2"),
        ("from unknown (HELO [198.51.100.1]) (192.0.2.1) by mx with SMTP", "192 0 2"),
        ("from bank.example (192.0.2.1) by a.outlook.com (10.1.1.1) with Microsoft", "192 0 2"),
        ("from x (a.b.example [192.0.2.1]) by mx.c.example with ESMTPSA", "a login at c.example"),
    ],
)
def test_a_relay_is_what_the_receiver_saw(received, relay):
    inner = "Received: from localhost (localhost [127.0.0.1]) by mx with LMTP"
    assert origin(inner, f"Received: {received}").relays == (relay,)


@pytest.mark.parametrize(
    ("results", "outcome"),
    [
        (["mx; dmarc=pass (p=reject) header.from=news.bank.co.uk"], "proven"),
        (
            ['MX 1;\n dkim=pass (2048-bit key; unprotected) header.d=Bank.co.uk header.b="a/+="'],
            "proven",
        ),
        (["mx; dkim=pass header.i=@bank.co.uk header.s=s1 header.b=a/b;"], "proven"),
        (["mx; x-odd thing; spf=pass smtp.mailfrom=b+a=c.org@mail.bank.co.uk"], "proven"),
        (["mx; spf=fail smtp.mailfrom=bank.co.uk", "mx; dkim=pass header.d=bank.co.uk"], "proven"),
        ([f"mx; arc=pass ({'x' * 600}); dmarc=pass header.from=bank.co.uk"], "proven"),
        (["mx; dkim=pass header.d=evil.co.uk; spf=pass smtp.mailfrom=evil.co.uk"], "unproven"),
        (["mx; spf=pass smtp.mailfrom=bank.co.uk@evil.example"], "unproven"),
        (
            ['mx; spf=pass smtp.mailfrom="a; dkim=pass header.d=bank.co.uk;"@evil.example'],
            "unproven",
        ),
        (["mx; spf=none (; dmarc=pass header.from=bank.co.uk)"], "unproven"),
        (["mx; dmarc=pass"], "unproven"),
        (["mx; none"], "unproven"),
        (["mx.evil.example; dmarc=pass header.from=bank.co.uk"], "unproven"),
        (
            ["mx; dkim=fail header.d=list.example; spf=softfail smtp.mailfrom=bank.co.uk"],
            "unproven",
        ),
        (["spf=none; dmarc=fail action=oreject header.from=bank.co.uk;compauth=fail"], "failed"),
        (["mx; dmarc=fail header.from=bank.co.uk", "mx; dkim=pass header.d=bank.co.uk"], "failed"),
        (["a; spf=fail smtp.mailfrom=bank.co.uk", "b; dkim=pass header.d=bank.co.uk"], "failed"),
        (['mx; dkim=fail reason="signature verification failed" header.d=bank.co.uk'], "failed"),
    ],
)
def test_only_a_result_for_the_senders_domain_counts(results, outcome):
    found = origin(*(f"Authentication-Results: {result}" for result in results))
    assert (found.is_proven({"mx"}), found.has_failed) == (outcome == "proven", outcome == "failed")


PIECES = 'from by with ESMTPSA ( ) [ ] " \\ ; = @ . : é 192.0.2.1 dkim=fail dmarc=pass header.d= mx'
JUNK = st.lists(st.sampled_from([*PIECES.split(), " ", " "]), max_size=40).map("".join)


@given(JUNK, JUNK, JUNK)
def test_any_headers_give_an_origin(received, results, author):
    head = f"Received: {received}\nAuthentication-Results: {results}\nFrom: {author}\n"
    document = read(f"{head}\ntext".encode())
    found = Origin(document)
    assert found.relays and isinstance(found.name + found.own_domain, str)
    assert not (found.has_failed and found.passed_at)
    assert not (found.has_failed and with_origin(document)[0].sender)


@pytest.mark.parametrize("line", ["To: =?utf-8?q?a=0A{}?=", "X-A: a\r{}", "X-A: é\u2028{}"])
def test_no_result_hides_in_another_header(line):
    claim = "Authentication-Results: mx; dkim=pass header.d=bank.co.uk"
    encoded = claim.replace("=", "=3D").replace(" ", "_") if "=?" in line else claim
    assert not origin(line.format(encoded)).is_proven({"mx"})
