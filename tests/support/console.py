"""A running `sendq ui`."""

import http.client
import json
from contextlib import closing

from support.server import PATIENCE


class Console:
    def __init__(self, queue, *arguments):
        self.process = queue.spawn("ui", "--format", "json", *arguments)
        line = self.process.stdout.readline()
        assert line, self.process.stderr.read()
        started = json.loads(line)
        self.url, self.port, self.token = started["url"], started["port"], started["token"]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.authorized = {"Authorization": f"Bearer {self.token}"}

    def stop(self):
        if self.process.returncode is None:
            self.process.terminate()
            assert self.process.communicate(timeout=PATIENCE) == ("", "")

    def request(self, method, path, headers=None, body=None, timeout=PATIENCE):
        """The response, with its body as `text`."""
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout)) as connection:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            response.text = response.read().decode()
        return response
