"""A rebuild in a process of its own, for callers that must not wait for it."""

import os
import pickle
import subprocess
import sys

from hamsift.settings import Settings
from hamsift.store.location import open_ledger
from hamsift.store.model import Model


def refresh_in_background(location: str, engine: str, settings: Settings) -> None:
    # Standard input carries the location, which may hold a password.
    subprocess.run(
        [sys.executable, "-P", "-m", __name__],
        input=pickle.dumps((location, engine, settings)),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        start_new_session=True,
    )


def _main() -> None:
    location, engine, settings = pickle.load(sys.stdin.buffer)
    if os.fork() == 0:  # the caller waits only for the parent, and is left no zombie
        ledger = open_ledger(location, create=False, durable=True)
        Model(engine, ledger, settings, durable=True).refresh()
        ledger.close()


if __name__ == "__main__":
    _main()
