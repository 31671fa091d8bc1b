"""Runs a command as a user would, and says what it cost."""

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import NamedTuple

HAMSIFT = str(Path(sys.executable).with_name("hamsift"))


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float  # with its workers'
    megabytes: int  # at the peak of its largest process


def cost_of(command: list[object], stdin: Path | None = None, statuses: tuple = (0,)) -> Cost:
    # A child's peak starts at its parent's, so a small process, GNU time, stands between them.
    reader, writer = os.pipe()
    timed = ["/usr/bin/time", "-q", "-f", "%M", "-o", f"/dev/fd/{writer}", *map(str, command)]
    with open(stdin or os.devnull, "rb") as source, open(reader) as peak:
        start = time.perf_counter()
        process = subprocess.Popen(
            timed,
            stdin=source,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            pass_fds=[writer],
        )
        os.close(writer)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode not in statuses:
            raise subprocess.CalledProcessError(process.returncode, command)
        return Cost(seconds, usage.ru_utime + usage.ru_stime, int(peak.read()) >> 10)
