"""Every command, engine and interface, at a usual size and at ten times that.

Mail is trec06p's and comments are the four text corpora's, repeated with a number that makes each
one new. Needs GNU time, and 5 GB of disk.
"""

import argparse
import itertools
import json
import random
import statistics
import sys
import tempfile
import time
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path

import uvloop

from benchmarks.corpora import TEXTS, load, write_mbox
from benchmarks.load import Client, http_request, timed
from benchmarks.processes import HAMSIFT, cost_of
from benchmarks.tables import print_table
from hamsift import Filter
from hamsift.servers.settings import PROTOCOLS
from tests.servers.examples import milter_message, spamd_request
from tests.servers.running import Server

MAILS, COMMENTS = 30_000, 100_000
ENGINES = ("online", "graham", "svm")

Rows = Iterator[tuple[str, str]]


def _command(*words: object, stdin: Path | None = None, rounds: int = 1) -> str:
    costs = [cost_of([HAMSIFT, *words], stdin) for _ in range(rounds)]
    seconds, _, megabytes = statistics.median_low(costs)
    return f"{seconds:.{2 if seconds < 1 else 1}f} s, {megabytes} MB"


def _size(folder: Path, pattern: str, reports: int) -> str:
    total = sum(path.stat().st_size for path in folder.glob(pattern) if path.is_file())
    return f"{total // reports:,}"


def _numbered(raw: bytes, number: int) -> bytes:
    return raw.rstrip(b"\n") + b"\n%d\n" % number


def mail_rows(stream: list[tuple[bytes, bool]], count: int, work: Path) -> Rows:
    store = ("--store", work / "mail")
    for label in ("ham", "spam"):
        drawn = zip(range(count), itertools.cycle(stream), strict=False)
        mails = (_numbered(raw, n) for n, (raw, is_spam) in drawn if is_spam == (label == "spam"))
        write_mbox(work / label, mails)
        yield f"`learn` the {label}", _command("learn", f"--{label}", work / label, *store)
    yield "ledger, bytes a report", _size(work / "mail", "ledger*", count)
    one = work / "one"
    one.write_bytes(next(raw for raw, _ in stream if b"text/plain" in raw))
    for engine in ENGINES:
        options = (*store, "--engine", engine)
        yield f"{engine}: `rebuild`", _command("rebuild", *options)
        yield f"{engine}: model, bytes a report", _size(work / "mail", f"{engine}/**/*", count)
        yield f"{engine}: `classify` the ham", _command("classify", work / "ham", *options)
        yield f"{engine}: `filter` one", _command("filter", *options, stdin=one, rounds=5)
        yield f"{engine}: `explain` one", _command("explain", one, *options, rounds=5)
    for engine in ENGINES:
        yield from _in_process(stream, work / "mail", engine)
    yield from _served([raw for raw, _ in stream[:3000]], work)
    one.write_bytes(_numbered(one.read_bytes(), -1))
    yield "`learn` one", _command("learn", "--ham", one, *store)
    yield "`forget` one", _command("forget", one, *store)
    yield "`inspect` the ham", _command("inspect", work / "ham")
    yield "`status`", _command("status", *store)
    yield "`export`", _command("export", work / "export", *store)
    (work / "export").unlink()
    _command("learn", "--ham", "--user", "alice", one, *store)
    yield "`forget --user`, with all three engines", _command("forget", "--user", "alice", *store)


def _in_process(stream: list[tuple[bytes, bool]], store: Path, engine: str) -> Rows:
    def each(work) -> float:
        times = []
        for raw, is_spam in stream[:300]:
            start = time.perf_counter()
            work(raw + engine.encode(), "spam" if is_spam else "ham")
            times.append(time.perf_counter() - start)
        return 1000 * statistics.median(times)

    with Filter(store, engine) as spam_filter:
        verdict, lesson = each(lambda raw, _: spam_filter.classify(raw)), each(spam_filter.learn)
    yield f"{engine}: Python, a verdict / a lesson", f"{verdict:.2f} / {lesson:.2f} ms"


def _served(mails: list[bytes], work: Path) -> Rows:
    sockets = {protocol: str(work / protocol) for protocol in PROTOCOLS}
    with Server(work / "mail", **sockets) as server:
        headers = (f"Authorization: Bearer {server.keys['site']}", "Content-Type: message/rfc822")
        cases = {
            "http": ([http_request("/v1/classify", raw, *headers) for raw in mails], b"label"),
            "spamd": ([spamd_request("CHECK", raw) for raw in mails], b"Spam: "),
            "milter": ([milter_message(raw, b"a@example.org") for raw in mails], b"X-Spam"),
        }
        for name, (requests, expected) in cases.items():
            for _ in range(2):  # the first warms up
                asking = timed(lambda name=name: Client(name, sockets[name]), requests, expected, 8)
                rate = uvloop.run(asking).rate
            yield f"`serve --{name}`", f"{rate:,.0f} a second"


def comment_rows(stream: list[tuple[str, bool]], count: int, work: Path) -> Rows:
    store, table = ("--store", work / "comments"), work / "comments.jsonl"
    with table.open("w") as file:
        for number, (text, is_spam) in zip(range(count), itertools.cycle(stream), strict=False):
            label = "spam" if is_spam else "ham"
            print(json.dumps({"text": f"{text} {number}", "label": label}), file=file)
    start = time.time()
    yield "comments: `learn`", _command("learn", table, *store)
    halfway = datetime.fromtimestamp((start + time.time()) / 2).isoformat()
    yield "comments: store, bytes a report", _size(work / "comments", "**/*", count)
    yield "comments: `classify`", _command("classify", table, *store)
    yield (
        "comments: `classify --table`",
        _command("classify", table, "--table", work / "t.csv", *store),
    )
    yield "comments: `features`", _command("features", table)
    with table.open() as lines:
        (work / "tenth.jsonl").write_text("".join(itertools.islice(lines, count // 10)))
    yield "comments: `evaluate` a tenth", _command("evaluate", work / "tenth.jsonl")
    yield "comments: `prune` half", _command("prune", "--yes", "--before", halfway, *store)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the corpora")
    parser.add_argument("--times", type=float, nargs="+", default=[1, 10])
    arguments = parser.parse_args()
    mails = load(arguments.folder, "trec06p")
    comments = [pair for corpus in TEXTS for pair in load(arguments.folder, corpus)]
    random.Random(0).shuffle(comments)
    columns = {}
    for times in arguments.times:
        counts = int(times * MAILS), int(times * COMMENTS)
        with tempfile.TemporaryDirectory() as work:
            rows = itertools.chain(
                mail_rows(mails, counts[0], Path(work)),
                comment_rows(comments, counts[1], Path(work)),
            )
            column = columns["{:,} mails, {:,} comments".format(*counts)] = {}
            for name, cell in rows:
                column[name] = cell
                print(name, cell, file=sys.stderr)
    names = next(iter(columns.values()))
    rows = ([name, *(column[name] for column in columns.values())] for name in names)
    print_table("Time and peak memory", ["", *columns], rows)


if __name__ == "__main__":
    main()
