"""The commands that look after a store, on one of 300,000 mails that starts in format 1.

The mails are trec06p's, repeated with a number that makes each one new. A tenth are the reports of
200 users. Needs GNU time, and 5 GB of disk.
"""

import argparse
import contextlib
import itertools
import random
import shutil
import sqlite3
import sys
import tempfile
from pathlib import Path

from benchmarks.corpora import load
from benchmarks.processes import HAMSIFT, cost_of
from benchmarks.tables import print_table
from hamsift.ledger.packing import pack
from hamsift.reading import read

FORMAT_1 = Path(__file__).parents[1] / "tests/store/format-1/ledger.sqlite"


def fill(store: Path, corpora: Path, count: int) -> None:
    mails = [(read(raw), is_spam) for raw, is_spam in load(corpora, "trec06p")]
    draw = random.Random(0)
    store.mkdir()
    shutil.copy(FORMAT_1, store)
    with contextlib.closing(sqlite3.connect(store / FORMAT_1.name)) as ledger, ledger:
        ((last,),) = ledger.execute("SELECT position FROM head")
        for n, (document, is_spam) in zip(range(last + 1, count + 1), itertools.cycle(mails)):
            user = "" if n % 10 else f"user{draw.randrange(200)}"
            report = (n, draw.randbytes(16), is_spam, user, "", 1.7e9 + n)
            packed = pack(document._replace(text=f"{document.text} {n}"))
            ledger.execute("INSERT INTO reports VALUES (?, ?, ?, ?, ?, ?)", report)
            ledger.execute("INSERT INTO documents VALUES (?, ?)", (n, packed))
        ledger.execute("UPDATE head SET position = ?", [count])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="of the corpora")
    parser.add_argument("--reports", type=int, default=300_000)
    arguments = parser.parse_args()
    rows = []
    with tempfile.TemporaryDirectory() as work:
        fill(Path(work, "store"), arguments.folder, arguments.reports)
        mistake = Path(work, "mistake.eml")  # a spam of another corpus, which its owner wants
        mistake.write_bytes(next(m for m, is_spam in load(arguments.folder, "recent") if is_spam))
        commands = {
            "the move to format 2": ["serve", "--key", "site"],
            "`rebuild`": ["rebuild"],
            "`learn` of one mistake": ["learn", "--ham", mistake],
            "`forget` of that": ["forget", mistake],
            "`rebuild --engine graham`": ["rebuild", "--engine", "graham"],
            "`forget --user`, with both engines' models": ["forget", "--user", "user7"],
            "`check`": ["check"],
            "`backup`": ["backup", f"{work}/backup"],
            "`restore`": ["restore", "--force", f"{work}/backup"],
            "`export`": ["export", f"{work}/export"],
        }
        for name, words in commands.items():
            wall, cpu, megabytes = cost_of([HAMSIFT, *words, "--store", f"{work}/store"], None)
            rows.append([name, f"{wall:.2f}", f"{cpu:.2f}", str(megabytes)])
            print(*rows[-1], file=sys.stderr)
    print_table(f"{arguments.reports:,} reports", ["", "seconds", "CPU seconds", "MB"], rows)


if __name__ == "__main__":
    main()
