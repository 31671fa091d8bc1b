"""Rspamd's Bayes classifier alone: no rules, no plug-ins and no network checks.

Its stock configuration calls outside hosts, so it gets its own, and runs with its Redis in an
empty network namespace. Both are reached through Unix sockets.
"""

import contextlib
import http.client
import json
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from typing import Self

PROGRAMS = ("rspamd", "redis-server", "unshare")

_CONFIGURATION = """
options {
    pidfile = "FOLDER/rspamd.pid";
    tempdir = "FOLDER";
    hs_cache_dir = "FOLDER";
    url_tld = "${SHAREDIR}/effective_tld_names.dat";
    filters = "";
    disable_monitoring = true;
    allow_raw_input = true;
    words_decay = 600;
    classify_headers = ["User-Agent", "X-Mailer", "Content-Type", "X-MimeOLE"];
    dns { nameserver = ["127.0.0.1"]; }
}
logging { type = "console"; level = "error"; }
lua = "FOLDER/probability.lua";
actions { reject = 15; }
redis { servers = "FOLDER/redis.sock"; timeout = 30s; }
classifier "bayes" {
    tokenizer { name = "osb"; }
    cache { }
    backend = "redis";
    new_schema = true;
    min_tokens = 1;
    min_learns = 1;
    statfile { symbol = "BAYES_HAM"; spam = false; }
    statfile { symbol = "BAYES_SPAM"; spam = true; }
}
worker "normal" { bind_socket = "FOLDER/scan.sock"; count = WORKERS; }
worker "controller" { bind_socket = "FOLDER/control.sock"; count = 1; }
"""

# The BAYES symbols round the probability, and are left out when it is near one half.
_PROBABILITY = """
rspamd_config:register_symbol({
    name = 'PROBABILITY',
    type = 'postfilter',
    callback = function(task)
        local probability = task:get_mempool():get_variable('bayes_prob', 'double')
        task:insert_result('PROBABILITY', 0.0, string.format('%.17g', probability or 0.5))
    end,
})
"""


class Rspamd:
    """An untrained Rspamd for the length of a `with` block. `scan_socket` answers /checkv2."""

    def __init__(self, workers: int = 1) -> None:
        self._workers = workers
        self.process_ids: list[int] = []  # of Redis, and of Rspamd's parent process

    def __enter__(self) -> Self:
        if missing := [name for name in PROGRAMS if not shutil.which(name)]:
            raise FileNotFoundError(f"Rspamd's benchmark needs {', '.join(missing)}")
        with contextlib.ExitStack() as self._stack:
            folder = self._stack.enter_context(tempfile.TemporaryDirectory(prefix="rspamd-"))
            self._log = Path(folder, "log")
            self.scan_socket = f"{folder}/scan.sock"
            self._control_socket = f"{folder}/control.sock"
            configuration = _CONFIGURATION.replace("WORKERS", str(self._workers))
            Path(folder, "rspamd.conf").write_text(configuration.replace("FOLDER", folder))
            Path(folder, "probability.lua").write_text(_PROBABILITY)
            redis = ["--port", "0", "--unixsocket", f"{folder}/redis.sock", "--save", ""]
            self._start(["redis-server", *redis, "--dir", folder], f"{folder}/redis.sock")
            places = [f"--var={name}={folder}" for name in ("DBDIR", "RUNDIR", "LOCAL_CONFDIR")]
            command = ["rspamd", "--no-fork", "--insecure", "-c", f"{folder}/rspamd.conf", *places]
            self._start(command, self.scan_socket, self._control_socket)
            self.score(b"Subject: ready?\n\nready?\n")
            self._stack = self._stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    def learn(self, raw: bytes, is_spam: bool) -> bool:
        """False if Rspamd declines the lesson."""
        status, body = _post(self._control_socket, "/learnspam" if is_spam else "/learnham", raw)
        if status in (401, 403) or status >= 500:
            raise RuntimeError(f"Rspamd answered {status}: {body.decode()}")
        return status == 200

    def score(self, raw: bytes) -> float:
        """The probability of spam, or 0.5 if the classifier gives none."""
        status, body = _post(self.scan_socket, "/checkv2", raw)
        if status != 200:
            raise RuntimeError(f"Rspamd answered {status}: {body.decode()}")
        symbols = json.loads(body.decode("utf-8", "replace"), strict=False)["symbols"]
        return float(symbols["PROBABILITY"]["options"][0]) if "PROBABILITY" in symbols else 0.5

    def _start(self, command: list[str], *sockets: str) -> None:
        with self._log.open("ab") as log:
            isolated = ["unshare", "--map-root-user", "--net", *command]
            process = subprocess.Popen(isolated, stdout=log, stderr=log)
        self.process_ids.append(process.pid)
        self._stack.callback(process.wait)
        self._stack.callback(process.terminate)
        deadline = time.monotonic() + 120
        while not all(map(_is_listening, sockets)):
            if process.poll() is not None or time.monotonic() > deadline:
                raise RuntimeError(f"{command[0]} did not start: {self._log.read_text()}")
            time.sleep(0.05)


def _is_listening(path: str) -> bool:
    with socket.socket(socket.AF_UNIX) as probe:
        return probe.connect_ex(path) == 0


def _post(socket_path: str, path: str, body: bytes) -> tuple[int, bytes]:
    with contextlib.closing(http.client.HTTPConnection("localhost")) as connection:
        connection.sock = socket.socket(socket.AF_UNIX)
        connection.sock.settimeout(120)
        connection.sock.connect(socket_path)
        connection.request("POST", path, body)
        response = connection.getresponse()
        return response.status, response.read()
