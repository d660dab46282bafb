"""A throwaway machine with a real systemd. Nothing done in it reaches the host."""

import ctypes
import json
import socketserver
import struct
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path

import pytest

from support.server import PATIENCE, Server

UNSUPPORTED = 77
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/usr/sbin", "LANG": "C.UTF-8"}


def eventually(condition):
    """Returns the condition's first true value. For states that systemd does not announce."""
    give_up_at = time.monotonic() + PATIENCE
    while not (value := condition()):
        assert time.monotonic() < give_up_at, "it never happened"
        time.sleep(0.05)
    return value


@contextmanager
def booted_machine():
    """Skips the test where there can be none."""
    pipe = subprocess.PIPE
    with subprocess.Popen([Path(__file__).with_name("private-systemd")], text=True,
                          stdin=pipe, stdout=pipe, stderr=pipe) as keeper:
        init = keeper.stdout.readline().strip()
        if not init:
            reason = keeper.stderr.read().strip()
            assert keeper.wait() == UNSUPPORTED, reason
            pytest.skip(reason)
        machine = Machine(init)
        try:
            machine.systemctl("start", "systemd-journald")
            yield machine
        finally:
            for server in machine.servers:
                server.stop()
    assert not any(server.failed for server in machine.servers)


class NameServer(socketserver.UDPServer):
    """Says that every name is 127.0.0.1. Only for a Machine, since it takes port 53."""

    def __init__(self):
        super().__init__(("127.0.0.1", 53), None)
        self.failed = False
        threading.Thread(target=self.serve_forever, args=[0.05], daemon=True).start()

    def finish_request(self, request, client):
        query = request[0]
        question = query[12:query.index(0, 12) + 5]
        wants_ipv4 = question.endswith(struct.pack("!HH", 1, 1))
        header = query[:2] + struct.pack("!5H", 0x8180, 1, wants_ipv4, 0, 0)
        record = struct.pack("!HHHIH4B", 0xC00C, 1, 1, 60, 4, 127, 0, 0, 1)
        self.socket.sendto(header + question + record * wants_ipv4, client)

    def stop(self):
        self.shutdown()
        self.server_close()


class Machine:
    def __init__(self, init):
        self._init = init
        self.servers = []

    def spawn(self, *command, user="root"):
        enter = ["nsenter", "--target", self._init, "--all", "--root", "--wd"]
        become = ["setpriv", "--reuid", user, "--regid", user, "--init-groups"]
        home = "/root" if user == "root" else f"/home/{user}"
        pipe = subprocess.PIPE
        return subprocess.Popen([*enter, *become, *map(str, command)], stdin=pipe, stdout=pipe,
                                stderr=pipe, env={**ENVIRONMENT, "HOME": home}, umask=0o022)

    def run(self, *command, user="root", status=0, stdin=b""):
        """Asserts the exit status. The result has `out` and `err` as text."""
        process = self.spawn(*command, user=user)
        process.out, process.err = (
            stream.decode().strip() for stream in process.communicate(stdin, PATIENCE))
        assert status in (None, process.returncode), f"{command}: {process.err} {process.out}"
        return process

    def write(self, path, content, mode="644"):
        content = content.encode() if isinstance(content, str) else content
        self.run("sh", "-c", 'mkdir -p "${1%/*}" && cat >"$1" && chmod "$2" "$1"', "-", path, mode,
                 stdin=content)

    def unpack(self, folder, target):
        archive = subprocess.run(["tar", "-cC", folder, "."], capture_output=True, check=True)
        self.run("tar", "-xC", target, "--no-overwrite-dir", stdin=archive.stdout)

    def add_user(self, name, *groups):
        self.run("useradd", "--create-home", "--user-group", "--groups", ",".join(groups), name)

    def serve(self, *answers, kind=Server, **options):
        """A server on the machine's loopback. A socket stays in the network where it was made."""
        def start():
            with open(f"/proc/{self._init}/ns/net") as network:
                assert ctypes.CDLL(None).setns(network.fileno(), 0) == 0
            return kind(*answers, **options)

        with ThreadPoolExecutor(1) as thread:
            self.servers.append(thread.submit(start).result())
        return self.servers[-1]

    def systemctl(self, *arguments, **options):
        return self.run("systemctl", *arguments, **options).out

    def service(self, name):
        """A property of sendq.service."""
        return self.systemctl("show", "--value", "--property", name, "sendq.service")

    def override(self, settings):
        self.write("/etc/systemd/system/sendq.service.d/test.conf", f"[Service]\n{settings}\n")
        self.systemctl("daemon-reload")

    def journal(self, *matches):
        self.run("journalctl", "--sync")
        lines = self.run("journalctl", "--output", "json", *matches).out.splitlines()
        return [json.loads(line) for line in lines]

    def post(self, url, *arguments, **options):
        return int(self.run("sendq", "submit", url, "-d", "amount=5", *arguments, **options).out)

    def ended(self, job, **options):
        waited = self.run("sendq", "wait", job, "--format", "json", status=None, **options)
        assert waited.out, waited.err
        return json.loads(waited.out)
