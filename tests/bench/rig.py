"""A daemon under measurement, and the figures that are gathered."""

import json
import re
import socket
import statistics
import subprocess
import tempfile
import time
from collections import defaultdict
from contextlib import contextmanager
from pathlib import Path

from support.nginx import free_port, wait_for_port
from support.programs import BIN, TOOLS, Queue


class Figures:
    def __init__(self):
        self._values = defaultdict(list)

    def add(self, name, value):
        self._values[name].append(value)

    def print(self):
        for name, values in self._values.items():
            digits = 0 if min(values) >= 100 else 2
            low, median, high = (f"{value:,.{digits}f}" for value in (
                min(values), statistics.median(values), max(values)))
            print(f"{name:<62}{median:>10}" + (f"   ({low} to {high})" if len(values) > 1 else ""))
        self._values.clear()


def timed(action, *arguments, **options):
    start = time.perf_counter()
    action(*arguments, **options)
    return time.perf_counter() - start


def tool(name, *arguments):
    return float(subprocess.check_output([TOOLS / name, *map(str, arguments)], timeout=300))


class Rig(Queue):
    """Logs to a file, at the default level, so that no reader takes a share of the cores."""

    def start(self, toml=None, env=None, prefix=()):
        if toml is not None:
            self.configure(toml)
        notify = self.folder / "notify"
        notify.unlink(missing_ok=True)
        with socket.socket(socket.AF_UNIX, socket.SOCK_DGRAM) as manager:
            manager.bind(str(notify))
            manager.settimeout(60)
            with (self.folder / "log").open("w") as log:
                self.daemon = subprocess.Popen([BIN / "sendqd"], stderr=log, env={
                    **self.env, **(env or {}), "NOTIFY_SOCKET": str(notify)})
            assert b"READY=1" in manager.recv(4096)
        return self

    def wait_for_exit(self):
        status, self.daemon = self.daemon.wait(120), None
        return status

    def enqueue(self, urls, count, size=512, prefix="job", **fields):
        """Gives the jobs a second that `sendq batch` queued, as a whole process."""
        urls = [urls] if isinstance(urls, str) else urls
        more = json.dumps(fields)[1:-1] + ("," if fields else "")
        pad = "x" * (size - 10)
        with (self.folder / "jobs.jsonl").open("w") as file:
            file.writelines(f'{{{more}"url":"{urls[n % len(urls)]}","key":"{prefix}-{n}",'
                            f'"json":{{"pad":"{pad}"}}}}\n' for n in range(count))
        return count / timed(self.run, "batch", "jobs.jsonl", timeout=600)

    def drain_rate(self, count, last=None):
        """Resumes, and gives the jobs a second until the `count` up to job `last` are stored."""
        last = last or self.json_lines("list", "--limit", 1)[0]["id"]
        ids = ",".join(map(str, range(max(last - 100, last - count) + 1, last + 1)))
        start = time.perf_counter()
        self.api("POST", "/v1/resume")
        while True:
            jobs = self.api("GET", f"/v1/jobs?ids={ids}&wait=50s")[1]["jobs"]
            if all(job["finished_at"] for job in jobs):
                break
        elapsed = time.perf_counter() - start
        assert all(job["state"] == "succeeded" for job in jobs), jobs[0]
        return count / elapsed

    def wakeups(self):
        tasks = Path(f"/proc/{self.daemon.pid}/task").glob("*/status")
        return sum(int(re.search(r"^voluntary_ctxt_switches:\s+(\d+)", task.read_text(), re.M)[1])
                   for task in tasks)


@contextmanager
def rig(toml="defaults.concurrency = 100", paused=True, **env):
    with tempfile.TemporaryDirectory(prefix="sendq-") as folder:
        queue = Rig(Path(folder)).start(toml, env)
        try:
            if paused:
                queue.run("pause")
            yield queue
        finally:
            if queue.daemon:
                queue.kill()


@contextmanager
def slow_sink(milliseconds):
    port = free_port()
    with subprocess.Popen([TOOLS / "slow_sink", str(port), str(milliseconds)]) as sink:
        try:
            wait_for_port(port)
            yield f"http://127.0.0.1:{port}"
        finally:
            sink.kill()
