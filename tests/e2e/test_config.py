"""The configuration file, the environment and reloading."""

from support.programs import SUCCEEDED, fate

A = "[destination.a]\nurl = 'http://127.0.0.1:1/'\n"
BAD = [
    ("\nmax_inflight = 3", "line 2", "unknown setting"),
    ("[defaults]\n\nmax_atempts = 3", "line 3", "max_atempts"),
    ("[defaults]\nmax_attempts = '3'", "line 2", "whole number"),
    ("[defaults]\ntimeout = '5 minutes'", "line 2", "duration"),
    ("[defaults]\ndelivery = 'twice'", "line 2", "at-most-once"),
    ("[defaults]\ncircuit = { failurs = 1 }", "line 2", "circuit.failurs"),
    ("[defaults]\nrate = 5", "line 2", "25/s"),
    ("[defaults\n", "line 1", "expected"),
    ("[limits]\nbody = '1 ton'", "line 2", "size"),
    ("[destination.a]\nrate = '1/s'", "line 1", "needs url"),
    (A + "preset = 'strip'", "line 3", "stripe"),
    (A + "auth = { bearer = 'inline' }", "line 3", "{ file"),
    (A + "auth = { bearer = { file = 'absent.key' } }", "line 3", "absent.key"),
    (A + "auth = { bearer = { env = 'UNSET' } }", "line 3", "UNSET"),
    (A + "rules = [\n{ status = 200 }]", "line 4", "outcome"),
    (A + "rules = [{ body_contains = 'busy', wait = '1s' }]", "line 3", "2xx"),
    (A.replace(":1/", ":1/api") + "paths = [{ prefix = '/pay' }]", "line 3", "whole path"),
    (A + "rules = [{ outcome = 'refused' }]", "line 3", "condition"),
    (A + "rules = [{ json = { ok = false }, outcome = 'refused' }]", "line 3", "pointer"),
    (A + "verify = { url = 'a/{{key}}', done = { status = 200 } }", "line 3", "not_done"),
    (A + A.replace(".a", ".b"), "line 3", "same url"),
    ("[metrics]\nlisten = '9464'", "line 2", "address and port"),
]


def test_a_wrong_setting_is_an_error_with_its_line(idle):
    assert "valid" in idle.run("--check-config", program="sendqd").out
    for toml, line, cause in BAD:
        idle.configure(toml)
        message = idle.run("--check-config", program="sendqd", status=2).err
        assert f"sendq.toml {line}" in message and cause in message, message
    idle.run(program="sendqd", status=2)
    assert not idle.state.exists()
    idle.config.unlink()
    assert "cannot read" in idle.run(program="sendqd", status=2).err


def test_a_wrong_variable_is_an_error_with_its_name(idle):
    for name, value in [("SENDQ_MAX_ATTEMPTS", "many"), ("SENDQ_MAX_ATEMPTS", "3"),
                        ("SENDQ_CIRCUIT_FAILURES", "0"), ("SENDQ_CIRCUIT_FUSES", "1")]:
        assert name in idle.run("--check-config", program="sendqd", env={name: value}, status=2).err
    assert "ignored" in idle.run("--check-config", program="sendqd", env={"SENDQ_X": "1"}).err


def test_precedence(idle):
    q = idle.start("""
        [defaults]
        timeout = "1s"
        max_attempts = 2
        [destination.own]
        url = "http://127.0.0.1:1/own"
        preset = "openai"
        timeout = "3s"
        [destination.preset]
        url = "http://127.0.0.1:1/preset"
        preset = "openai"
        """, env={"SENDQ_TIMEOUT": "2s"})

    def settings(path, *options):
        job = q.json("submit", "http://127.0.0.1:1" + path, "--dry-run", *options)
        return job["timeout_ms"], job["max_attempts"]

    assert [settings("/own", "-m", 4), settings("/own"), settings("/preset"), settings("/")] == [
        (4000, 2), (3000, 2), (600000, 2), (2000, 2)]


def test_a_bad_reload_keeps_the_old_configuration_and_says_why(idle, serve):
    server = serve()
    key = idle.write("a.key", "\ufefffirst\r\n")
    toml = f"[destination.a]\nurl = '{server.url}'\nauth = {{ bearer = {{ file = 'a.key' }} }}\n"
    q = idle.start(toml)
    key.write_text("second\n")
    assert "line 4" in q.reload(toml + "typo = 1")
    assert "old configuration" in q.run("status").out
    assert fate(q.ended(q.post(server.url))) == SUCCEEDED
    assert "reloaded" in q.reload(toml)
    q.ended(q.post(server.url))
    assert [r.headers["authorization"] for r in server.requests] == [
        "Bearer first", "Bearer second"]
    assert q.json("status")["warnings"] == []
