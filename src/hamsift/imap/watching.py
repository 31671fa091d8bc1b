"""Round after round, for as long as the program runs."""

import time
from collections.abc import Callable
from typing import NoReturn

from hamsift.errors import StoreError
from hamsift.imap.account import ImapError, ImapSettings
from hamsift.imap.agent import Round, Task
from hamsift.imap.mailbox import open_mailbox

# In seconds.
_FIRST_PAUSE = 1.0
_LONGEST_PAUSE = 300.0
_REVIEW_EVERY = 600.0


def watch(
    account: ImapSettings,
    task: Task,
    on_round: Callable[[Round], object],
    say: Callable[[str], object],
) -> NoReturn:
    """Raises only if the very first login fails, which is likely a mistake in the settings."""
    pause, has_worked, next_review = _FIRST_PAUSE, False, 0.0
    while True:
        try:
            with open_mailbox(account) as mailbox:
                has_worked = True
                while True:
                    review = time.monotonic() >= next_review
                    this = Round(task, mailbox, mailbox.folders())
                    this.run(review=review)
                    on_round(this)
                    if review:
                        next_review = time.monotonic() + _REVIEW_EVERY
                    mailbox.wait(this.inbox, account.poll_seconds)
                    pause = _FIRST_PAUSE
        except (ImapError, StoreError) as error:
            if not has_worked:
                raise
            say(f"{error}; trying again in {pause:.0f} s")
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)
