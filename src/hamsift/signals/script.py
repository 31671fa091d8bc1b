# cython: language_level=3
"""How much ham has been learned in a message's script. With none, all in it looks like spam."""

import cython
from cython.cimports.hamsift.signals.memory import Memory

from hamsift.document import Document
from hamsift.features.scripts import NAMES, script_of
from hamsift.signals.case import Signal
from hamsift.signals.marks import mark_of
from hamsift.signals.memory import ANY

_MARKS = (ANY, *(mark_of(f"script {name}") for name in NAMES[1:]))
_SIGNALS = [
    Signal("foreign_script", f"too little ham in {name} script has been learned to be sure")
    for name in NAMES
]


def marks(document: Document) -> tuple[int, ...]:
    script = script_of(document.text or document.subject)
    return (_MARKS[script],) if script else ()


def hams_in_script(
    document: Document, memory: Memory, salt: cython.ulonglong
) -> tuple[int, Signal]:
    """How many of a scope's hams are in the message's script, and the signal that they are few."""
    script = script_of(document.text or document.subject)
    return memory.tally(salt, _MARKS[script])[0], _SIGNALS[script]
