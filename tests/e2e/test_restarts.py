"""Crashes, orderly stops, and what may open a queue."""

import random
import sqlite3
import time
from collections import Counter
from contextlib import closing

import pytest

from support.programs import IN_DOUBT, QUICK, SUCCEEDED, fate, outcomes, posts
from support.server import Gate

CONCURRENCY = 8


def through_restarts(idle, serve, delivery, end):
    """Ends the daemon 20 times while it delivers 2,000 POSTs. Gives the doubts after each end."""
    chance = random.Random(7)
    allowed = 0

    def answer(request):
        # Requests past this round's share stay in flight until the round is over.
        for _ in range(300):
            if len(server.requests) <= allowed:
                break
            time.sleep(0.001)
        return 200

    server = serve(answer)
    idle.configure(f"{QUICK}concurrency = {CONCURRENCY}")
    idle.batch(posts(server.url, 2000, delivery=delivery))
    doubts = [0]
    for _ in range(20):
        target = len(server.requests) + chance.randint(1, 50)
        allowed = target + 20
        idle.start()
        doubts.append(idle.json("status")["jobs"]["dead"])
        server.wait_for(target)
        end()
    allowed = 10**6
    idle.start()
    doubts.append(idle.drain()["dead"])
    return server, idle.json_lines("list"), doubts


def test_at_most_once_through_kills(idle, serve):
    server, jobs, doubts = through_restarts(idle, serve, "at-most-once", idle.kill)
    assert max(Counter(server.keys).values()) == 1
    assert len(jobs) == 2000 and {fate(job) for job in jobs} == {SUCCEEDED, IN_DOUBT}
    assert {job["key"] for job in jobs if job["state"] == "succeeded"} <= set(server.keys)
    assert max(after - before for before, after in zip(doubts, doubts[1:])) <= CONCURRENCY


def test_idempotent_through_kills(idle, serve):
    server, jobs, _ = through_restarts(idle, serve, "idempotent", idle.kill)
    assert [fate(job) for job in jobs] == [SUCCEEDED] * 2000
    assert len({(request.key, request.body) for request in server.requests}) == 2000
    assert any(job["attempts"] > 1 for job in jobs)


def test_orderly_restarts_make_no_doubt(idle, serve):
    server, jobs, _ = through_restarts(idle, serve, "at-most-once", idle.stop)
    assert [fate(job) for job in jobs] == [SUCCEEDED] * 2000
    assert len(server.keys) == len(set(server.keys)) == 2000


def test_a_stop_lets_the_attempt_finish_and_starts_no_other(q, serve):
    gate = Gate()
    server = serve(gate)
    first = q.post(server.url)
    server.wait_for(1)
    q.daemon.terminate()
    q.wait_for_log("Stopping")
    second = q.post(server.url)
    gate.open()
    assert q.wait_for_exit() == 0
    assert [q.show(job)["state"] for job in (first, second)] == ["succeeded", "pending"]
    assert len(server.requests) == 1


def test_a_waiting_client_outlasts_a_restart(q, serve):
    server = serve(503)
    client = q.spawn("submit", server.url, "-d", "a", "--wait", "--backoff", "200ms")
    assert "503" in client.stderr.readline()
    q.stop()
    server.answer(200)
    q.start()
    client.communicate(timeout=60)
    assert client.returncode == 0


def test_a_crash_is_in_the_history_even_with_no_daemon(q, serve):
    server = serve(Gate())
    job = q.post(server.url)
    server.wait_for(1)
    q.kill()
    found = q.show(job)
    assert fate(found) == IN_DOUBT and outcomes(found) == ["unknown"]
    assert "crashed" in found["detail"]


def test_a_second_daemon_refuses_to_start(q, serve):
    for socket in (q.socket, q.folder / "other.sock"):
        assert "already running" in q.run("--socket", socket, program="sendqd", status=1).err
    other_state = ["--state-dir", q.folder / "other", "--socket", q.socket]
    assert "listening" in q.run(*other_state, program="sendqd", status=1).err
    assert fate(q.ended(q.post(serve().url))) == SUCCEEDED


def set_version(path):
    with closing(sqlite3.connect(path)) as database:
        database.execute("PRAGMA user_version = 999")


def overwrite(start, size):
    def damage(path):
        with path.open("r+b") as file:
            file.seek(int(path.stat().st_size * start) // 4096 * 4096)
            file.write(b"\xa5" * size)
    return damage


@pytest.mark.parametrize("damage, cause", [
    (set_version, "newer"), (overwrite(0, 100), "not a database"),
    (overwrite(0.6, 8192), "damaged|malformed"), (lambda path: path.write_bytes(b""), "damaged"),
    (lambda path: path.write_bytes(path.read_bytes()[:200000]), "damaged|malformed")])
def test_a_newer_or_damaged_database_is_left_untouched(idle, damage, cause):
    idle.batch(posts("http://127.0.0.1:1/", 2000))
    database = idle.state / "sendq.db"
    damage(database)
    before = database.read_bytes()
    message = idle.run(program="sendqd", status=1).err
    assert any(word in message for word in cause.split("|")) and str(database) in message
    idle.run("list", status=4)
    assert database.read_bytes() == before
