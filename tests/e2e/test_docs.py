"""The examples in the README and the guides run, and their links lead somewhere."""

import re
import subprocess

import pytest

from support.certificates import Authority
from support.programs import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def examples(*languages):
    """Those that would install or build are marked `console`, and have tests of their own."""
    return [pytest.param(language, code, id=f"{page.name}-{language}")
            for page in PAGES
            for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page.read_text(), re.M | re.S)
            if language in languages]


@pytest.mark.parametrize("language, code", examples("sh", "python", "js", "ini"))
def test_an_example_runs(idle, serve, language, code):
    server = serve(lambda r: 401 if r.headers.get("authorization") == "Bearer OLD" else 200)
    q = idle.start(f"destination.billing.url = '{server.url}'")
    for _ in range(2):
        q.ended(q.post(server.url, "-H", "Authorization: Bearer OLD"))
    if language == "ini":
        code = re.search("ExecStart=(.*)", code)[1].replace("%%", "%")
    program = {"python": ["python3", "-c"], "js": ["node", "--input-type=module", "-e"]}
    assert "://" not in code.replace("https://api.example.com", "").replace("http://sendq", "")
    done = subprocess.run(
        [*program.get(language, ["bash", "-ec"]),
         code.replace("https://api.example.com", server.url)],
        env={**q.env, "SENDQ_SOCKET": str(q.socket)}, cwd=q.folder, capture_output=True, timeout=60)
    assert done.returncode == 0, done.stderr
    assert q.drain()["succeeded"] > 0 or (language == "sh" and b"rejected|2" in done.stdout)


@pytest.mark.parametrize("language, code", examples("toml"))
def test_a_configuration_is_valid(idle, language, code):
    pem = "".join(path.read_text() for path in Authority(idle.folder).issue("client"))
    env = {name: "whsec_c2VjcmV0" for name in re.findall(r'env = "(\w+)"', code)}
    for name in re.findall(r'(?:file|credential|ca|cert) = "(.*?)"', code):
        is_pem = name.endswith((".pem", "-key"))
        idle.write(name, pem if is_pem else "http://127.0.0.1:1/")
    idle.configure(code)
    idle.run("--check-config", program="sendqd",
             env={**env, "CREDENTIALS_DIRECTORY": str(idle.folder)})


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.M) if anchor else []
        assert not anchor or anchor in [text.lower().replace(" ", "-") for text in headings]
