"""How fast mail is read and folded, what starting costs, and how extreme mail fares.

python -m benchmarks.reading CORPORA_FOLDER
"""

import resource
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

from hamsift.reading import read
from hamsift.reading.folding import fold

CORPORA = {
    "spamassassin": "data/*",
    "trec06p": "data/*",
    "trec06c-a": "data/*",
    "recent": "*/*",
}
HTML = b"Content-Type: text/html\n\n"
MULTIPART = b"Content-Type: multipart/mixed; boundary=b\n\n"
FIRST_MESSAGES = {
    "plain text": "Subject: lunch\n\n내일 점심".encode(),
    "HTML": HTML + b"<p style='color:navy'>lunch",
    "labelled GBK": "Content-Type: text/plain; charset=gb2312\n\n明天中午见".encode("gbk"),
    "unlabelled GBK": "Subject: lunch\n\n明天中午十二点见".encode("gbk"),
    "unlabelled GBK in HTML": HTML + "<p>明天中午十二点见".encode("gbk"),
}
EXTREMES: dict[str, Callable[[], bytes]] = {
    "a 25 MB attachment": lambda: (
        MULTIPART
        + b"--b\n\nhello\n--b\nContent-Type: image/png\nContent-Transfer-Encoding: base64\n\n"
        + (b"A" * 76 + b"\n") * 460_000
    ),
    "10 MB of HTML": lambda: HTML + b"<p style='color:red'>some <b>words</b></p>" * 240_000,
    "100,000 nested tags": lambda: HTML + b"<div>" * 100_000 + b"hello",
    "2,000 nested parts": lambda: b"".join(
        b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (n, n) for n in range(2000)
    ),
    "10,000 parts": lambda: MULTIPART + b"--b\n\nhello\n" * 10_000,
    "100,000 headers": lambda: b"X-Note: hello\n" * 100_000 + b"\nhello",
    "20,000 encoded words": lambda: b"Subject:" + b" =?utf-8?q?hello?=\n" * 20_000 + b"\nhello",
    "a single 10 MB line": lambda: b"Subject: long\n\n" + b"hello" * 2_000_000,
    "misnested formatting tags": lambda: (
        HTML + b"<p>" + b"".join(b"<b id=%d>" % n for n in range(400)) + b"<p>x" * 2_000_000
    ),
}
_ONE_MESSAGE = """
import re, sys, time, typing
raw, start = sys.stdin.buffer.read(), time.process_time()
from hamsift.errors import MessageError
from hamsift.reading import read
try:
    outcome = f"read {len(read(raw).text):,} characters"
except MessageError as error:
    outcome = f"refused: {error}"
print(time.process_time() - start, outcome)
"""


def in_new_process(raw: bytes) -> tuple[float, str]:
    """CPU seconds to import and read, with 1 GB of address space, and what came of it."""
    result = subprocess.run(
        [sys.executable, "-c", _ONE_MESSAGE],
        input=raw,
        stdout=subprocess.PIPE,
        check=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30)),
    )
    seconds, outcome = result.stdout.decode().strip().split(" ", 1)
    return float(seconds), outcome


def microseconds(paths: list[Path]) -> tuple[float, float]:
    """The mean CPU time to read a message, and to fold its first 8,000 characters."""
    messages = [path.read_bytes() for path in paths]
    start = time.process_time()
    texts = [read(raw).text[:8000] for raw in messages]
    middle = time.process_time()
    for text in texts:
        fold(text)
    return 1e6 * (middle - start) / len(paths), 1e6 * (time.process_time() - middle) / len(paths)


def main(folder: Path) -> None:
    for raw in FIRST_MESSAGES.values():
        read(raw)
    print("| Corpus | Read, µs a message | Fold, µs |\n|---|---|---|")
    for name, pattern in CORPORA.items():
        reading, folding = microseconds(sorted((folder / name).glob(pattern)))
        print(f"| `{name}` | {reading:.0f} | {folding:.0f} |")
    print("\n| First message | Import and read, ms |\n|---|---|")
    for name, raw in FIRST_MESSAGES.items():
        print(f"| {name} | {1000 * min(in_new_process(raw)[0] for _ in range(5)):.0f} |")
    print("\n| Message | Seconds | Outcome |\n|---|---|---|")
    for name, make in EXTREMES.items():
        seconds, outcome = in_new_process(make())
        print(f"| {name} | {seconds:.2f} | {outcome} |")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
