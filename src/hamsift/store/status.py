"""What is stored, and where."""

import contextlib
import os
from typing import Any

from hamsift.ledger.base import FORMAT, Ledger, Selection
from hamsift.store.model import Model


def status_of(ledger: Ledger, model: Model, figures: dict[str, Any]) -> dict[str, Any]:
    tallies = ledger.tally(Selection())
    reporters = [
        {
            **tally.reporter._asdict(),
            "spam": tally.spam,
            "ham": tally.ham,
            "first": tally.first,
            "last": tally.last,
            "trust": None if "not_ready" in figures else model.standing(tally.reporter),
        }
        for tally in tallies
    ]
    return {
        "store": ledger.name,
        "format": FORMAT,
        "bytes": _bytes_under(ledger.folder),
        "spam": sum(tally.spam for tally in tallies),
        "ham": sum(tally.ham for tally in tallies),
        "engine": model.name,
        "model": figures,
        "reporters": reporters,
    }


def _bytes_under(top: str) -> int:
    total = 0
    for folder, _, names in os.walk(top):
        for name in names:
            with contextlib.suppress(FileNotFoundError):
                total += os.path.getsize(os.path.join(folder, name))
    return total
