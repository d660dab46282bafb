"""Measures sendq. All traffic stays on loopback, and each case has a fixed count."""

import argparse
import json
import resource
import socket
import statistics
import subprocess
import tempfile
import threading
import time
from pathlib import Path

from bench.rig import Figures, rig, slow_sink, timed, tool
from support.certificates import Authority
from support.console import Console
from support.nginx import Nginx
from support.programs import ROOT, TOOLS

JOBS = 50_000
PEERS = ["graphile-worker", "pg-boss", "bullmq"]


def idle_latency_ms(queue):
    """From writing a submission to reading its request, with one job at a time."""
    with socket.create_server(("127.0.0.1", 0)) as sink, socket.socket(socket.AF_UNIX) as client:
        client.connect(str(queue.socket))
        job = json.dumps({"url": f"http://127.0.0.1:{sink.getsockname()[1]}", "body": "x" * 512})
        request = f"POST /v1/jobs HTTP/1.1\r\nContent-Length: {len(job)}\r\n\r\n{job}".encode()
        latencies, connection = [], None
        for _ in range(200):
            start = time.perf_counter()
            client.sendall(request)
            connection = connection or sink.accept()[0]
            assert connection.recv(4096).endswith(b"x" * 512)
            latencies.append(time.perf_counter() - start)
            connection.sendall(b"HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
            client.recv(4096)
            time.sleep(0.01)
        connection.close()
    return 1000 * statistics.median(latencies)


def main_case(figures, nginx, options):
    with rig() as queue:
        figures.add("sendq: bulk enqueue/s", queue.enqueue(nginx.url, JOBS))
        figures.add("sendq: drain/s", queue.drain_rate(JOBS))
        figures.add("sendq: peak memory, MB", queue.peak_memory_mb())
    for name, keyed in [("", ["keyed"]), (", random keys", [])]:
        with rig() as queue:
            figures.add(f"sendq: single enqueues/s, 32 clients{name}",
                        tool("submit_load", queue.socket, nginx.url, JOBS, 32, *keyed))
    with rig(paused=False) as queue:
        figures.add("sendq: idle latency p50, ms", idle_latency_ms(queue))
    figures.add("bare libcurl: requests/s", tool("bare_curl", nginx.url, JOBS, 100))
    for peer in PEERS if options.peers else []:
        result = json.loads(subprocess.check_output(
            [ROOT / "tests/bench/peers/run-peer", peer, nginx.url + "/", str(JOBS)]))
        for field, name in [("enqueue_per_s", "bulk enqueue/s"), ("drain_per_s", "drain/s"),
                            ("pss_mb", "peak memory, MB"),
                            ("single_per_s", "single enqueues/s, 32 clients"),
                            ("latency_ms", "idle latency p50, ms")]:
            figures.add(f"{peer}: {name}", result[field])


def conditions(figures, nginx, options):
    slow_disk = {"LD_PRELOAD": str(TOOLS / "libfaulty_sync.so"), "SYNC_DELAY_MS": "5"}
    with rig("defaults.concurrency = 256", **slow_disk) as queue:
        figures.add("5 ms syncs: single enqueues/s, 32 clients",
                    tool("submit_load", queue.socket, nginx.url, 5000, 32))
        queue.enqueue(nginx.url, 25_000)
        figures.add("5 ms syncs: drain/s at concurrency 256", queue.drain_rate(30_000))
    with rig(SSL_CERT_FILE=str(options.ca)) as queue:
        queue.enqueue(nginx.tls_url, JOBS)
        figures.add("HTTPS: drain/s", queue.drain_rate(JOBS))
    figures.add("HTTPS: bare libcurl, requests/s",
                tool("bare_curl", nginx.tls_url, JOBS, 100, options.ca))
    with rig("defaults.concurrency = 1000") as queue, slow_sink(100) as url:
        queue.enqueue(url, 2 * JOBS)
        figures.add("1,000 in flight, 100 ms server: drain/s, of an ideal 10,000",
                    queue.drain_rate(2 * JOBS))
    for size, count in [(100, JOBS), (16 << 10, 10_000), (1 << 20, 300)]:
        with rig() as queue:
            figures.add(f"{size:,}-byte bodies: bulk enqueue/s",
                        queue.enqueue(nginx.url, count, size))
            figures.add(f"{size:,}-byte bodies: drain/s", queue.drain_rate(count))


def destinations(figures, nginx, options):
    def named(url, count):
        toml = "".join(f"destination.d{n}.url = '{url}/{n}/'\n" for n in range(count))
        return toml, [f"{url}/{n}/" for n in range(count)]

    with slow_sink(600_000) as hanging:
        for count in (0, 200):
            toml, urls = named(hanging, count)
            with rig("defaults.concurrency = 100\n" + toml) as queue:
                if count:
                    queue.enqueue(urls, 100_000)
                queue.enqueue(nginx.url, JOBS)
                figures.add(f"drain/s beside {count} hanging destinations", queue.drain_rate(JOBS))
    for count in (10, 10_000):
        toml, urls = named(nginx.url, count)
        with rig("max_in_flight = 100\n" + toml) as queue:
            figures.add(f"{count:,} destinations: bulk enqueue/s", queue.enqueue(urls, JOBS))
            figures.add(f"{count:,} destinations: drain/s", queue.drain_rate(JOBS))
            figures.add(f"{count:,} destinations: sendq status, ms",
                        1000 * timed(queue.run, "status"))


def time_commands(figures, queue, label, commands):
    for command in commands:
        words = command.split()
        figures.add(f"{label}: sendq {command}, ms",
                    1000 * statistics.median(timed(queue.run, *words) for _ in range(5)))


def commands(figures, nginx, options):
    with rig(paused=False) as queue:
        job = json.dumps({"url": nginx.url, "body": "a=1"})
        curl = ["curl", "-sf", "--unix-socket", queue.socket, "-d", job, "http://sendq/v1/jobs"]
        runs = [(timed(queue.run, "submit", nginx.url, "-d", "a=1"),
                 timed(subprocess.run, curl, check=True, capture_output=True, env=queue.env))
                for _ in range(100)]
        for name, times in zip(["sendq submit", "curl to the socket"], zip(*runs)):
            figures.add(f"{name}, whole process, ms", 1000 * statistics.median(times))
        time_commands(figures, queue, "small queue", [
            "status", "show 1", "response 1", "wait 1", "list", "dead", "export", "metrics"])
        figures.add("small queue: sendq submit --wait, ms",
                    1000 * timed(queue.run, "submit", nginx.url, "--wait"))
        time.sleep(3)
        before = queue.wakeups()
        time.sleep(5)
        figures.add("wake-ups in 5 idle seconds", queue.wakeups() - before)
        queue.stop()
        time_commands(figures, queue, "no daemon", ["status"])


def longest_stall_ms(queue, url, work):
    """The slowest submit-and-deliver of a probe job while `work` runs."""
    worker, slowest = threading.Thread(target=work), 0
    worker.start()
    while worker.is_alive():
        slowest = max(slowest, timed(
            lambda: queue.ended(queue.api("POST", "/v1/jobs", {"url": url})[1]["id"])))
        time.sleep(0.01)
    return 1000 * slowest


def console_load_ms(queue):
    """From the start of a reload until the overview shows its destinations."""
    from support.browser import Browser  # only this needs Selenium

    console, browser = Console(queue), Browser()
    browser.driver.execute_cdp_cmd("Page.addScriptToEvaluateOnNewDocument", {"source": """
        new MutationObserver(() => {
          if (document.querySelector("tbody tr")) window.shownAt ??= performance.now();
        }).observe(document, {childList: true, subtree: true});"""})
    browser.open(console.url)
    times = []
    for _ in range(5):
        browser.driver.refresh()
        times.append(browser.until(lambda: browser.script("return window.shownAt")))
    browser.driver.quit()
    console.stop()
    return statistics.median(times)


def large(figures, nginx, options):
    million = 1_000_000
    probe = nginx.url.replace("127.0.0.1", "localhost")
    with rig() as queue:
        queue.enqueue(nginx.url + "/gone", 100_000, prefix="dead")
        queue.enqueue(nginx.url, 900_000, prefix="done")
        queue.drain_rate(million)
        queue.run("pause")
        figures.add("large: bulk enqueue/s", queue.enqueue(nginx.url, million))
        queue.stop()
        figures.add("large: ready after a stop, ms", 1000 * timed(queue.start))
        time_commands(figures, queue, "large", [
            "status", "show 5", "list", "list --state succeeded", "list --key job-7", "dead",
            "dead list", "metrics"])
        figures.add("large: the console's overview, in Chromium, ms", console_load_ms(queue))
        figures.add("large: drain/s", queue.drain_rate(JOBS, million + JOBS))
        queue.run("pause", nginx.url)
        figures.add("large: peak memory, MB", queue.peak_memory_mb())
        for name, words in [("export of 100,000", ["export", "--state", "dead"]),
                            ("retry of 100,000", ["dead", "retry", "--all", "--yes"]),
                            ("backup", ["backup", "copy.db"])]:
            start = time.perf_counter()
            stall = longest_stall_ms(queue, probe, lambda: queue.run(*words, timeout=600))
            figures.add(f"large: {name}, s", time.perf_counter() - start)
            figures.add(f"large: slowest other job during the {name}, ms", stall)
        queue.kill()
        figures.add("large: ready after kill -9, ms", 1000 * timed(queue.start))


SECTIONS = {"main": main_case, "conditions": conditions, "destinations": destinations,
            "commands": commands, "large": large}


def main():
    parser = argparse.ArgumentParser(prog="tests/bench/run", description=__doc__)
    parser.add_argument("sections", nargs="*", default="main", choices=[*SECTIONS, "all"])
    parser.add_argument("--peers", action="store_true", help=f"also measure {', '.join(PEERS)}")
    parser.add_argument("--rounds", type=int, default=3, help="figures are medians of this many")
    options = parser.parse_args()
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as folder:
        authority = Authority(Path(folder))
        options.ca = authority.certificate
        with Nginx(Path(folder), authority.issue("nginx")) as nginx:
            for name, section in SECTIONS.items():
                if name in options.sections or "all" in options.sections:
                    figures = Figures()
                    for _ in range(1 if section is large else options.rounds):
                        section(figures, nginx, options)
                    figures.print()
                    print(flush=True)


if __name__ == "__main__":
    main()
