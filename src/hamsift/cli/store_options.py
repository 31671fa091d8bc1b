"""The options that name a store, an engine and the settings."""

from argparse import ArgumentParser, Namespace

from hamsift.cli.terminal import ProgressBar, say
from hamsift.settings import Settings
lazy from hamsift.filter import Filter
lazy from hamsift.store.location import local_folder, location_of, settings_in


def add_store_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--store",
        help="a folder or a postgresql:// URL (default: HAMSIFT_STORE, or your data folder)",
    )
    parser.add_argument("--engine", help="online (the default), graham, svm or rules")
    parser.add_argument(
        "--settings",
        metavar="FILE",
        help="default: HAMSIFT_SETTINGS, or settings.toml in the store",
    )


def settings_from(arguments: Namespace) -> Settings:
    """For commands that need the settings, but may have no store."""
    if arguments.settings:
        return Settings.load(arguments.settings)
    return settings_in(local_folder(location_of(arguments.store)))


def open_filter(arguments: Namespace, *, create: bool = False, wait: bool = True) -> Filter:
    settings = Settings.load(arguments.settings) if arguments.settings else None
    spam_filter = Filter(
        arguments.store, arguments.engine, settings=settings, create=create, wait=wait
    )
    spam_filter.backend.watching_rebuild = lambda: ProgressBar("rebuilding")
    if spam_filter.is_new:
        say(f"made a new store at {spam_filter.store}")
    return spam_filter
