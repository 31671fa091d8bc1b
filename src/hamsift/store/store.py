"""An open store: its ledger, the settings as they are now, and a model that is ready to judge."""

import contextlib
import os
import time
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from hamsift.errors import (
    MissingExtra,
    NotReady,
    Outdated,
    SettingsError,
    StoreError,
    Unreachable,
    warn,
)
from hamsift.settings import Settings
from hamsift.store.feed import Progress
from hamsift.store.location import is_shared, open_ledger, settings_in
from hamsift.store.model import FEW, Condition, Effort, Model
from hamsift.store.setup import Setup
from hamsift.users import domains_in
lazy from hamsift.store.background import last_failure, sync_elsewhere

if TYPE_CHECKING:
    from hamsift.store.follower import Follower


_RETRY_SECONDS = 2.0


class Store:
    """Threads may share one, and a forked child may go on with it.

    Unless `wait` is set, whatever takes a model long is done by another process.
    """

    def __init__(
        self,
        location: str,
        engine: str | None,
        settings: Settings | None,
        *,
        create: bool,
        wait: bool,
        durable: bool,
    ) -> None:
        self.wait = wait
        self.on_settings: Callable[[Settings], object] | None = None
        self.watching_rebuild: Callable[[], contextlib.AbstractContextManager[Progress | None]]
        self.watching_rebuild = contextlib.nullcontext
        self.ledger = open_ledger(location, create=create, durable=durable)
        self._location = location
        self._engine = engine
        self._durable = durable
        self._follower: Follower | None = None
        self._asked_for_help = -_RETRY_SECONDS
        try:
            with self.failing():
                if is_shared(self.ledger):
                    from hamsift.store import follower

                    self._follower = follower.Follower(self.ledger, self._take_news)
                settings = settings or settings_in(self.ledger.folder)
                self._file = settings.file
                self._answering = self._adopt(self._new_setup(settings))
                if self._follower:
                    self._follower.start()
        except BaseException:
            self._disconnect()
            raise

    def close(self) -> None:
        if self._setup.process == os.getpid():
            self._setup.close()
        self._answering = self._setup
        self._disconnect()

    def _disconnect(self) -> None:
        if self._follower:
            self._follower.close()
        self.ledger.close()

    @contextlib.contextmanager
    def failing(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise self._failure(error) from error

    def _failure(self, error: OSError) -> StoreError:
        return StoreError(f"cannot use the store {self.ledger.name}: {error}")

    # Settings

    def setup(self) -> Setup:
        """As the settings are now. Asked before every verdict."""
        setup, follower = self._setup, self._follower
        if setup.process != os.getpid():  # the parent's threads may have held its locks
            self._answering = self._adopt(self._new_setup(setup.settings))
            if follower:
                follower.revive()
        elif follower and follower.others_domains != setup.others_domains:
            self._adopt(self._new_setup(setup.settings))
        if self._file and self._file.has_changed():
            self.reload_settings()
        return self._setup

    def agreed_setup(self) -> Setup:
        """With the other nodes' domains as of this moment."""
        self.setup()
        if self._follower:
            self._follower.exchange_domains()
        return self.setup()

    def reload_settings(self) -> None:
        if self._file is None:
            return
        self._file = self._file.as_of_now()
        try:
            settings = self._file.read()
            setup = self._new_setup(settings)
            if setup.engine != self._setup.engine:
                setup.judging.feed.engine.check_can_build()
            if self.on_settings:
                self.on_settings(settings)
        except (SettingsError, MissingExtra) as error:
            warn(f"{error}; the last good settings stay in force", "settings")
        else:
            self._adopt(setup)

    def _new_setup(self, settings: Settings) -> Setup:
        others = self._follower.others_domains if self._follower else []
        return Setup(self.ledger, settings, self._engine, others, durable=self._durable)

    def _adopt(self, setup: Setup) -> Setup:
        self._setup = setup
        if self._follower:
            self._follower.own_domains = domains_in(setup.settings)
        return setup

    # The model

    def judge[Result](self, work: Callable[[Setup], Result], workers: int = 1) -> Result:
        """Call `work` with a setup whose judging model is ready, and is its alone."""
        setup = self.setup()
        try:
            try:
                result = self._judge_by(setup, work, workers)
            except _BeingBuilt:
                # The model of the settings before answers until that of the new ones is built.
                with (earlier := self._answering).judging_lock:
                    if earlier.judging.can_answer():
                        return work(earlier)
                result = self._judge_by(setup, work, workers)
        except OSError as error:
            raise self._failure(error) from error
        self._answering = setup
        return result

    def judge_in_worker[Result](self, work: Callable[[Setup], Result]) -> Result:
        """In a process that was forked for bulk work: by the model that its parent last used."""
        try:
            return work(self._answering)
        except Outdated:
            self._answering.judging.note_damage()
            raise self._was_damaged() from None

    def _judge_by[Result](
        self, setup: Setup, work: Callable[[Setup], Result], workers: int
    ) -> Result:
        with setup.judging_lock:
            for _ in range(2):
                self._make_ready(setup, workers)
                try:
                    return work(setup)
                except Outdated:  # damage that no quick check shows
                    setup.judging.note_damage()
        raise self._was_damaged()

    def _was_damaged(self) -> StoreError:
        return StoreError(f"the model in {self.ledger.folder} was damaged: try again")

    def _make_ready(self, setup: Setup, workers: int) -> None:
        model, follower = setup.judging, self._follower
        is_cut_off = follower and follower.is_cut_off()
        condition = model.condition(follower.is_latest if follower else self.ledger.is_head)
        if condition is Condition.CURRENT or (is_cut_off and condition is Condition.BEHIND):
            return
        try:
            self.sync(setup, model, workers)
        except (StoreError, OSError) as error:
            # A database that is down, or a full disk, must not stop verdicts.
            is_borne = isinstance(error, Unreachable) or not self.wait
            if not is_borne or not model.can_answer():
                raise
        if not model.can_answer():
            model.feed.engine.check_can_build()
            if failure := last_failure(model):
                raise _BeingBuilt(f"the model could not be rebuilt: {failure}")
            raise _BeingBuilt("the model is being rebuilt from the ledger")

    def sync(self, setup: Setup, model: Model, workers: int = 1) -> None:
        """As far as `wait` allows, leaving the rest to another process."""
        if self.wait:
            self.sync_now(setup, model, workers)
        else:
            self._sync_soon(setup, model)

    def _sync_soon(self, setup: Setup, model: Model) -> None:
        has_help = (
            time.monotonic() - self._asked_for_help < _RETRY_SECONDS or model.is_being_synced()
        )
        if model.sync(Effort.QUICK) is not Condition.CURRENT and not has_help:
            self._asked_for_help = time.monotonic()
            self._sync_elsewhere(setup, wait=False)

    def sync_now(self, setup: Setup, model: Model, workers: int) -> None:
        """However long it takes, but in a way that slows no other thread unless `wait` is set."""
        if not self.wait and self.ledger.head().position > FEW:
            self._sync_elsewhere(setup, wait=True)
        with self.watching_rebuild() as progress:
            model.sync(Effort.FULL, workers=workers, progress=progress)

    def _sync_elsewhere(self, setup: Setup, *, wait: bool) -> None:
        sync_elsewhere(self._location, setup.engine, setup.effective, wait=wait)

    def _take_news(self) -> None:
        """Brings other nodes' reports to the model in use, and their removals to every model."""
        setup = self.setup()
        model = setup.model()
        is_behind = model.exists() and model.sync(Effort.NEWS) is not Condition.CURRENT
        if is_behind and model.holds_removed():
            try:
                self._sync_soon(setup, model)
            except MissingExtra:
                model.discard()
        for other in setup.other_models():
            if other.holds_removed():
                other.clear_of_removed()


class _BeingBuilt(NotReady):
    pass
