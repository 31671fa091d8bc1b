"""Which of an account's folders are Junk, Archive and Trash."""

import unicodedata
from collections.abc import Sequence
from typing import NamedTuple

from hamsift.errors import SettingsError

INBOX = "INBOX"
# For servers that give folders no attributes.
_USUAL_NAMES = {
    "junk": (
        *("junk", "spam", "junk e-mail", "junk email", "junk mail", "bulk mail"),
        *("垃圾邮件", "垃圾郵件", "스팸메일함", "스팸편지함", "정크 메일"),
    ),
    "archive": ("archive", "archives", "归档", "存档", "보관함", "보관 편지함"),
    "trash": ("trash", "deleted items", "deleted messages", "已删除", "휴지통"),
}
_NO_ARCHIVE = {"all", "flagged", "important", "junk", "trash", "sent", "drafts"}
_SHOWN = 30


class Listed(NamedTuple):
    """A line of the server's folder list."""

    name: str
    attributes: frozenset[str] = frozenset()  # in lower case, without the backslash
    delimiter: str = "/"

    def holds_mail(self) -> bool:
        return not self.attributes & {"noselect", "nonexistent"}


class Folders(NamedTuple):
    junk: str
    archives: tuple[str, ...]
    trash: str | None


def choose_folders(
    listing: Sequence[Listed], prefixes: Sequence[str], junk_name: str, archive_name: str
) -> Folders:
    """`prefixes` are those of the person's own namespaces."""

    def named(*names: str) -> Listed | None:
        for name in names:
            exact = [folder for folder in listing if folder.name == name]
            spellings = {_plain(prefix + name) for prefix in ("", *prefixes, "INBOX.", "INBOX/")}
            for folder in exact or [f for f in listing if _plain(f.name) in spellings]:
                return folder
        return None

    def find(role: str, given: str = "") -> Listed | None:
        if given:
            if folder := named(given):
                return folder
            raise SettingsError(f"there is no folder {given!r}; {choices}")
        marked = (f for f in listing if role in f.attributes and f.holds_mail())
        return next(marked, None) or named(*_USUAL_NAMES[role])

    names = [folder.name for folder in listing if folder.holds_mail()]
    choices = f"there are: {', '.join(names[:_SHOWN])}{' and more' if names[_SHOWN:] else ''}"
    junk, archive, trash = find("junk", junk_name), find("archive", archive_name), find("trash")
    if junk is None or not junk.holds_mail():
        raise SettingsError(f"found no Junk folder: make one, or name it with --junk; {choices}")
    if junk in (trash, archive) or junk.name.upper() == INBOX or "all" in junk.attributes:
        raise SettingsError(f"{junk.name} cannot serve as the Junk folder: name another")

    def is_kept_mail(folder: Listed) -> bool:
        leaf = _plain(folder.name.rpartition(folder.delimiter or "/")[2])
        return not (
            folder.attributes & _NO_ARCHIVE
            or folder in (junk, trash)
            or folder.name.upper() == INBOX
            or leaf in ("all mail", *_USUAL_NAMES["junk"], *_USUAL_NAMES["trash"])
        )

    archives: list[Listed] = []
    if archive and is_kept_mail(archive):
        # Clients file archived mail by year, in folders below it.
        below = archive.name + archive.delimiter
        archives = [archive, *(f for f in listing if f.delimiter and f.name.startswith(below))]
    elif archive_name:
        raise SettingsError(
            f"{archive_name} holds mail that nobody chose to keep: it is no Archive"
        )
    return Folders(
        junk.name,
        tuple(folder.name for folder in archives if folder.holds_mail() and is_kept_mail(folder)),
        trash.name if trash and trash.holds_mail() else None,
    )


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()
