"""A real `hamsift serve`, for the tests and the benchmarks."""

import json
import re
import socket
import subprocess
import sys
import time
import tomllib
from pathlib import Path

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from hamsift import Filter, demo
from hamsift.servers.settings import PROTOCOLS


def trained_store(store, other_tables="", **settings):
    """A store that has learned the demo's examples, with these [serve] settings."""
    with Filter(store, settings={}, durable=False) as spam_filter:
        spam_filter.learn_many(demo.lessons())
    lines = [f"{name} = {json.dumps(value)}" for name, value in settings.items()]
    Path(spam_filter.folder, "settings.toml").write_text(
        "\n".join(["[serve]", *lines, other_tables])
    )
    return store


def wait_for(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.02)
    return result


class Server:
    """Listens on free ports of loopback, unless given addresses.

    With a database as its `location`, `store` is the node's folder.
    """

    def __init__(self, store, prefix=(), location=None, **addresses):
        self.store = Path(store)
        self._log = self.store.with_suffix(".log")
        addresses = dict.fromkeys(PROTOCOLS, "127.0.0.1:0") | addresses
        command = [*prefix, sys.executable, "-m", "hamsift", "serve", "--store", location or store]
        command += [f"--{protocol}={address}" for protocol, address in addresses.items()]
        with self._log.open("wb") as log:
            self.process = subprocess.Popen(command, stderr=log)
        wait_for(lambda: "milter is listening" in self.log() or self.process.poll() is not None)
        assert self.process.poll() is None, self.log()
        self.addresses = dict(re.findall(r"(\w+) is listening on (.+)", self.log()))
        self.keys = tomllib.loads((self.store / "keys.toml").read_text())
        self.anyone = self.client(None)
        self.site = self.client(self.keys["site"])
        self.operator = self.client(self.keys["operator"])

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        assert self.process.wait(60) == 0, self.log()
        assert "Traceback" not in self.log(), self.log()

    def client(self, key):
        address = self.addresses["http"]
        transport = httpx.HTTPTransport(
            uds=address if "/" in address else None,
            verify=False,  # there is no TLS, and loading certificates is slow
            limits=httpx.Limits(max_keepalive_connections=0),
        )
        return httpx.Client(
            base_url="http://localhost" if "/" in address else f"http://{address}",
            headers={"Authorization": f"Bearer {key}"} if key else {},
            transport=transport,
            timeout=60,
        )

    def log(self):
        return self._log.read_text()

    def port(self, protocol):
        return int(self.addresses[protocol].rpartition(":")[2])

    def connect(self, protocol):
        return socket.create_connection(("127.0.0.1", self.port(protocol)), timeout=30)

    def exchange(self, protocol, request):
        """Sends everything, closes its half, and reads to the end."""
        with self.connect(protocol) as connection:
            connection.sendall(request)
            connection.shutdown(socket.SHUT_WR)
            return connection.makefile("rb").read()

    def metric(self, name, **labels):
        return sum(
            sample.value
            for family in text_string_to_metric_families(self.site.get("/metrics").text)
            for sample in family.samples
            if sample.name == f"hamsift_{name}" and labels.items() <= sample.labels.items()
        )

    def reporters(self):
        """Each reporter's counts of spam and ham, by (user, channel)."""
        rows = self.operator.get("/v1/status").json()["reporters"]
        return {(row["user"], row["channel"]): (row["spam"], row["ham"]) for row in rows}

    def workers(self):
        return children_of(self.process.pid)


def children_of(process):
    return [child.pid for child in psutil.Process(process).children()]
