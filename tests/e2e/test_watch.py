"""`sendq status --watch`."""

import itertools

from support.server import PATIENCE


def read_until(process, text):
    """A frame comes each second and has under ten lines, which bounds the wait."""
    lines = itertools.islice(process.stdout, 10 * PATIENCE)
    assert any(text in line for line in lines), text


def test_watch_follows_the_queue_across_a_restart(q, serve):
    server = serve(400)
    with q.spawn("status", "--watch") as watch:
        try:
            read_until(watch, "0 dead")
            q.ended(q.post(server.url))
            read_until(watch, "1 dead")
            read_until(watch, server.url)
            q.restart()
            q.run("pause")
            read_until(watch, "The queue is paused")
        finally:
            watch.terminate()


def test_watch_needs_a_daemon(idle):
    assert "nothing to watch" in idle.run("status", "--watch", status=4).err
