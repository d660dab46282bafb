"""The manual, the completions, the installed layout and the Debian package."""

import os
import pty
import re
import shutil
import subprocess
from functools import cache
from pathlib import Path

import pytest

from support.machine import booted_machine, eventually
from support.programs import BIN, ROOT, SUCCEEDED, clean_environment, fate
from support.server import PATIENCE, Gate

PACKAGING = ROOT / "packaging"
LONG_OPTION = r"--[a-z][a-z-]*"


def output_of(*command, **options):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True, **options).stdout


def require(program):
    if not shutil.which(program):
        pytest.skip(f"{program} is not installed")


@cache
def help_of(command):
    program, *words = command.split()
    return output_of(BIN / program, *words, "--help")


def commands():
    return re.findall(r"^  (?!sendq )([a-z]+(?: [a-z]+)?) ", help_of("sendq"), re.M)


def options_of(command, pattern=LONG_OPTION):
    lines = "".join(re.findall(r"^ +-.*\n", help_of(command), re.M))
    return set(re.findall(pattern, lines))


def page(name):
    return (PACKAGING / "man" / f"{name}.scd").read_text()


def bold_in(name):
    return set(re.findall(r"\*([^*\s][^*\n]*)\*", page(name)))


def test_the_manual_has_every_command_and_option():
    assert {"submit", "dead", "dead retry"} <= set(commands()) <= bold_in("sendq.1")
    any_option = rf"{LONG_OPTION}|-\w(?=,)"
    for command in commands():
        assert options_of(f"sendq {command}", any_option) <= bold_in("sendq.1")
    assert options_of("sendqd", any_option) <= bold_in("sendqd.8")


def test_the_manual_has_every_setting_and_preset():
    sources = [*(ROOT / "daemon/config").glob("*.cpp"), ROOT / "schema/settings.cpp"]
    code = "".join(path.read_text() for path in sources)
    settings = set(re.findall(r'(?:name [=!]= |visit\()"(\w+)"', code))
    presets = {path.stem for path in (ROOT / "schema/presets").iterdir()}
    tables = set(re.findall(r"\*\[(\w+)", page("sendq.toml.5")))
    assert {"max_attempts", "token_url", "min_free_disk"} <= settings
    places = {"state_dir", "socket", "config"}
    assert (settings | presets) - places <= bold_in("sendq.toml.5") | tables


def test_the_example_configurations_are_valid(idle):
    for secret in ("billing.key", "crm.key", "crm"):
        idle.write(secret, "s3cret")
    shipped = (PACKAGING / "sendq.toml").read_text()
    uncommented = re.sub(r"^#(?=\S|  )", "", shipped, flags=re.M)
    in_the_manual = page("sendq.toml.5").split("```")[1]
    for toml, destinations in ((shipped, 0), (uncommented, 3), (in_the_manual, 1)):
        idle.configure(toml)
        checked = idle.run("--check-config", program="sendqd",
                           env={"CREDENTIALS_DIRECTORY": str(idle.folder)})
        assert f"is valid: {destinations} destination" in checked.out


def bash_offers(line, home):
    script = """source "$1"; shift; COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        _sendq "$1" "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"; echo "${COMPREPLY[@]}" """
    return output_of("bash", "-c", script, "-", PACKAGING / "completions/sendq.bash",
                     *line.split(" "), env=clean_environment(home)).split()


def fish_offers(line, home):
    offers = output_of("fish", "--no-config", "-c", "source $argv[1]; complete -C $argv[2]",
                       PACKAGING / "completions/sendq.fish", line, env=clean_environment(home))
    return [offer.split("\t")[0] for offer in offers.splitlines()]


def zsh_offers(line, home):
    """zsh completes only at a terminal, so this types the line and a tab into one."""
    shutil.copy(PACKAGING / "completions/sendq.zsh", home / "_sendq")
    (home / "offers").write_text("")
    (home / ".zshrc").write_text("""fpath=(~ $fpath); autoload compinit; compinit -u
        unsetopt auto_list
        compadd() {
          local -a offers
          if [[ ${@[1,(i)(-|--)]} != *-[ODA]\\ * ]]; then
            builtin compadd -O offers "$@"; print -rl -- $offers >>~/offers
          fi
          builtin compadd "$@"
        }
        complete-and-exit() { zle complete-word; exit }
        zle -N complete-and-exit; bindkey '^I' complete-and-exit""")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{line}\t".encode())
    subprocess.run(["zsh", "--no-globalrcs", "-i"], stdin=terminal, stdout=terminal,
                   env=clean_environment(home), start_new_session=True, timeout=PATIENCE)
    os.close(keyboard)
    os.close(terminal)
    return (home / "offers").read_text().split()


@pytest.mark.parametrize("shell", ["bash", "fish", "zsh"])
def test_completion_offers_every_command_and_option(shell, tmp_path):
    require(shell)

    def offers(line):
        ask = {"bash": bash_offers, "fish": fish_offers, "zsh": zsh_offers}[shell]
        return set(ask(line, tmp_path))

    assert offers("sendq ") == {command.split()[0] for command in commands()}
    assert offers("sendq --format json dead ") == {
        command.split()[1] for command in commands() if command.startswith("dead ")}
    for command in ["sendqd", *(f"sendq {command}" for command in commands())]:
        assert offers(f"{command} --") == options_of(command), command
    assert offers("sendq export --format ") == {"table", "json", "csv"}
    assert offers("sendq dead list --reason o") == {"outcome_unknown"}


def files_in(folder):
    return {str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file()}


def test_installing_gives_the_same_layout_under_any_prefix(tmp_path):
    output_of("cmake", "--install", BIN.parent, "--prefix", "/usr",
              env={**os.environ, "DESTDIR": str(tmp_path / "staged")})
    output_of("cmake", "--install", BIN.parent, "--prefix", "a prefix", cwd=tmp_path)
    prefix = tmp_path / "a prefix"
    assert files_in(tmp_path / "staged") == {f"usr/{name}" for name in files_in(prefix)}
    for unit in ("lib/systemd/system/sendq.service", "lib/systemd/user/sendq.service"):
        assert 'ExecStart="/usr/bin/sendqd"' in (tmp_path / "staged/usr" / unit).read_text()
        assert f'ExecStart="{prefix}/bin/sendqd"' in (prefix / unit).read_text()
    assert output_of(prefix / "bin/sendq", "--version").startswith("sendq ")


def test_the_package_has_the_version_of_the_programs():
    version = output_of(BIN / "sendq", "--version").split()[1]
    assert (PACKAGING / "debian/changelog").read_text().startswith(f"sendq ({version}) ")


@pytest.fixture(scope="module")
def package(tmp_path_factory):
    def checkout_state():
        return output_of("git", "-C", ROOT, "status", "--porcelain")

    before = checkout_state()
    path = output_of(PACKAGING / "build-deb", tmp_path_factory.mktemp("deb")).strip()
    assert checkout_state() == before
    return Path(path)


@pytest.mark.full
@pytest.mark.unsanitized
class TestDebianPackage:
    @pytest.fixture
    def machine(self, package):
        with booted_machine() as machine:
            machine.write("/root/sendq.deb", package.read_bytes())
            machine.run("dpkg", "--install", "/root/sendq.deb")
            yield machine

    def test_lintian_finds_no_errors(self, package):
        output_of("lintian", "--fail-on", "error", package)

    def test_installing_gives_a_working_service(self, machine):
        for check, answer in (("is-enabled", "enabled"), ("is-active", "active")):
            assert machine.systemctl(check, "sendq.socket", "sendq").split() == [answer] * 2
        machine.add_user("member", "sendq")
        job = machine.post(machine.serve().url, user="member")
        assert fate(machine.ended(job, user="member")) == SUCCEEDED
        machine.run("cat", "/etc/sendq/sendq.toml", user="member", status=1)
        machine.run("ls", *(f"/usr/share/{name}" for name in (
            "man/man1/sendq.1.gz", "man/man5/sendq.toml.5.gz", "man/man8/sendqd.8.gz",
            "bash-completion/completions/sendq", "zsh/vendor-completions/_sendq",
            "fish/vendor_completions.d/sendq.fish", "doc/sendq/examples/sendq.rules.yml")))

    def test_an_upgrade_drains_restarts_and_keeps_the_queue(self, machine):
        machine.run("sh", "-ec", """cd /root; dpkg-deb --raw-extract sendq.deb next
            sed -i 's/^Version: .*/&+1/' next/DEBIAN/control; dpkg-deb -Znone --build next""")
        machine.write("/etc/sendq/sendq.toml", "max_in_flight = 7")
        gate = Gate()
        server = machine.serve(gate, 200)
        in_flight, later = machine.post(server.url), machine.post(server.url, "--delay", "1h")
        server.wait_for(1)
        daemon = machine.service("MainPID")
        socket = machine.systemctl("show", "--property", "InvocationID", "sendq.socket")

        upgrade = machine.spawn("dpkg", "--install", "/root/next.deb")
        eventually(lambda: machine.service("StatusText").startswith("Stopping"))
        meanwhile = machine.post(server.url)
        gate.open()
        output = upgrade.communicate(timeout=PATIENCE)
        assert upgrade.returncode == 0, output

        assert machine.service("MainPID") not in (daemon, "0")
        assert machine.systemctl("show", "--property", "InvocationID", "sendq.socket") == socket
        assert fate(machine.ended(in_flight)) == fate(machine.ended(meanwhile)) == SUCCEEDED
        assert "pending" in machine.run("sendq", "show", later).out
        assert len(server.requests) == 2
        assert machine.run("cat", "/etc/sendq/sendq.toml").out == "max_in_flight = 7"
        assert machine.run("stat", "-c", "%G %a", "/etc/sendq").out == "sendqd 2750"

    @pytest.mark.parametrize("removal", ["--remove", "--purge"])
    def test_removal_stops_the_service_and_keeps_the_queue(self, machine, removal):
        server = machine.serve()
        machine.run("sendq", "pause")
        job = machine.post(server.url)
        machine.run("dpkg", removal, "sendq")
        machine.run("pgrep", "sendqd", status=1)
        machine.run("test", "-e", "/usr/bin/sendq", status=1)

        machine.run("dpkg", "--install", "/root/sendq.deb")
        machine.run("sendq", "resume")
        assert fate(machine.ended(job)) == SUCCEEDED
