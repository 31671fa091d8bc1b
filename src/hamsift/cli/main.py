"""Picks the command, imports that one alone, and turns its errors into one line."""

import argparse
import functools
import gc
import io
import os
import sys
from importlib import import_module
from typing import Any, NoReturn
lazy from importlib.metadata import version

from hamsift.cli.terminal import say
from hamsift.errors import HamsiftError, SettingsError

COMMANDS = {
    "demo": "learn the bundled examples in a throw-away store, and judge unseen ones",
    "learn": "learn messages as spam or ham",
    "classify": "judge messages",
    "explain": "judge messages and show why",
    "inspect": "show what the filter reads in messages",
    "filter": "copy one mail from standard input to standard output, with X-Spam-* headers",
    "forget": "take back the reports of messages, of a reporter or of a period",
    "evaluate": "replay labelled messages in a throw-away store, and measure the errors",
    "features": "rank, select and compare terms",
    "history": "search the verdicts that `serve` and `imap` gave",
    "status": "show what is stored, where, and who taught it",
    "rebuild": "refit the model from the stored reports",
    "export": "write every report to a file that `learn` restores",
    "backup": "copy the store, with its keys and settings, to one file; it may be in use",
    "restore": "put a backup in the store's place",
    "check": "look for damage in the store, and mend its models",
    "prune": "unlearn old reports",
    "serve": "answer over HTTP, spamd's protocol or as a milter",
    "wordpress": "print the plug-in that makes WordPress ask `serve` instead of Akismet",
    "imap": "filter a mailbox over IMAP, and learn from its owner's moves",
}


class _Parser(argparse.ArgumentParser):
    def __init__(self, prog: str, **options: Any) -> None:
        # Without a width, argparse imports shutil and its compressors to ask for one.
        options["formatter_class"] = functools.partial(argparse.HelpFormatter, width=80)
        argparse._ = str  # type: ignore[attr-defined]  # its search for translations imports locale
        super().__init__(prog, **options)

    def error(self, message: str) -> NoReturn:
        raise SettingsError(f"{message} (see `{self.prog} --help`)")


def main() -> NoReturn:
    gc.set_threshold(50_000)  # imports and batches make many objects, and next to no cycles
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        status = _run(sys.argv[1:])
        print(end="", flush=True)
    except BrokenPipeError:
        status = 141
    except KeyboardInterrupt:
        status = 130
    except (HamsiftError, OSError) as error:
        say(str(error))
        status = 2 if isinstance(error, SettingsError) else 1
    try:
        print(end="", flush=True)
    except OSError:  # Python would try once more at its exit, and complain
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    # These run once for each mail, and have closed all. Taking Python down would add a fifteenth.
    if sys.argv[1:2] in (["filter"], ["learn"]):
        os._exit(status)
    gc.freeze()  # spares the exit a walk through every object
    sys.exit(status)


def _run(words: list[str]) -> int:
    if not words or words[0] not in COMMANDS:
        return _without_command(words)
    name, *rest = words
    command = import_module(f"hamsift.cli.{name}")

    def parse() -> argparse.Namespace:
        parser = _Parser(prog=f"hamsift {name}", description=COMMANDS[name])
        command.add_arguments(parser)
        return parser.parse_intermixed_args(rest) if name != "features" else parser.parse_args(rest)

    # `filter` parses for itself, since even a mistyped option must not lose the mail.
    return int(command.run(parse if name == "filter" else parse()))


def _without_command(words: list[str]) -> int:
    if words == ["--version"]:
        print(f"hamsift {version('hamsift')}")
    elif not words or words[0] in ("-h", "--help", "help"):
        print("usage: hamsift COMMAND [OPTIONS]\n\nA spam filter that learns from reports.\n")
        for name, purpose in COMMANDS.items():
            print(f"  {name:10}{purpose}")
        print("\n`hamsift COMMAND --help` lists a command's options.")
    else:
        raise SettingsError(
            f"{words[0]!r} is no command; the first word is one of: {', '.join(COMMANDS)}"
        )
    return 0
