"""Where a store is, and opening it."""

import os

from hamsift.ledger.base import Ledger
from hamsift.settings import FILE_NAME, Settings


def default_location() -> str:
    if named := os.environ.get("HAMSIFT_STORE"):
        return named
    import platformdirs

    return platformdirs.user_data_dir("hamsift")


def local_folder(location: str) -> str:
    """Where this machine keeps the store's models and settings."""
    return os.path.abspath(os.path.expanduser(location))


def open_ledger(location: str, *, create: bool, durable: bool) -> Ledger:
    from hamsift.ledger.sqlite import SqliteLedger

    return SqliteLedger(local_folder(location), create=create, durable=durable)


def settings_in(folder: str) -> Settings:
    """The file that HAMSIFT_SETTINGS names, else the store's own, else the defaults."""
    path = os.path.join(folder, FILE_NAME)
    if named := os.environ.get("HAMSIFT_SETTINGS"):
        return Settings.load(named)
    return Settings.load(path) if os.path.exists(path) else Settings()
