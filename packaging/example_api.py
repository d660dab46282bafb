"""The flaky API of quickstart's tour. Prints its URL, and then logs each request to stderr."""

import json
import sys
from collections import Counter
from http.server import BaseHTTPRequestHandler, HTTPServer

REFUSALS = 2

tries: Counter[str] = Counter()


class Handler(BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers.get("Content-Length", 0)))
        key = self.headers.get("Idempotency-Key", "")
        tries[key] += 1
        if self.path == "/refunds":
            self.tell(key, "refunded, then hung up without an answer")
        elif tries[key] <= REFUSALS:
            self.tell(key, "503, try later")
            self.answer(503, {"error": "overloaded"})
        else:
            self.tell(key, "201, charged")
            self.answer(201, {"charge": "ch_1", "status": "paid"})

    def tell(self, key: str, what: str) -> None:
        print(f"   [example API] POST {self.path}, key {key}: {what}", file=sys.stderr)

    def answer(self, status: int, document: dict[str, str]) -> None:
        body = json.dumps(document).encode() + b"\n"
        self.send_response_only(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def main() -> None:
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        print(f"http://127.0.0.1:{server.server_port}", flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
