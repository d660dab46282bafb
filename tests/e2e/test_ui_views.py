"""What the console shows, and how its page is confined, in a real browser."""

import pytest
from selenium.webdriver.common.keys import Keys

from support.console import Console
from support.programs import QUICK, SUCCEEDED, fate, posts
from support.server import reply


def test_the_overview_follows_the_queue(q, page, serve):
    page.find(".empty", "No jobs yet")
    good, bad, down = serve(), serve(400), serve(started=False)
    q.reload(f"{QUICK}[destination.crm]\nurl = '{down.url}'\n"
             "circuit = { failures = 1, recovery = '1h' }")
    q.batch(posts(good.url, 7) + posts(bad.url, 2))
    q.drain()
    page.find(".legend", "7 succeeded")
    page.find(".legend .failed", "2 failed attempts")
    page.find(".legend .died", "2 died")
    assert page.all("rect.succeeded") and page.all("rect.died")
    page.find(".tile", "Dead letters\n2")
    row = page.find("tbody tr", good.url).text
    assert "Closed" in row and "100%" in row

    q.post(down.url)
    assert "Open" in page.find("tbody tr:first-child", "Next probe at").text
    page.find(".tile", "Backlog\n1")
    page.find("[data-key='Oldest waiting']", " s")


def test_pause_and_resume(q, page, serve):
    server = serve()
    q.ended(q.post(server.url))
    page.click_in_row(server.url, "Pause")
    page.find("tbody tr", "Paused")
    assert q.destination(server.url)["paused"]
    job = q.post(server.url)
    page.click("button", "Pause queue")
    page.find(".notice", "The queue is paused by")
    page.click_in_row(server.url, "Resume")
    page.find("#news", "The whole queue is still paused")
    assert q.show(job)["attempts"] == 0
    page.click("button", "Resume queue")
    assert fate(q.ended(job)) == SUCCEEDED


def test_the_browser_itself_refuses_to_parse_markup(page):
    assert page.script("""try { document.body.innerHTML = "<b>"; }
                          catch (error) { return error.name; }""") == "TypeError"
    assert page.complaints()


@pytest.mark.parametrize("body, shown", [
    (b"\x00\xff\x01\x02", "4 bytes of binary data"), ("ab " * 50_000, "only the start of the body"),
    ("pay \u202e001", "pay \\u202e001")], ids=["binary", "long", "direction mark"])
def test_awkward_replies(q, page, serve, body, shown):
    page.go(f"#/jobs/{q.post(serve(reply(400, body)).url)}")
    page.find("[data-key=Response]", shown)


def test_search_by_key_id_and_tag_and_paging(q, page, serve):
    url = serve().url
    job = q.post(url + "/needle", "--idempotency-key", "a+b&c=d#e", "--tag", "rare",
                 "--delay", "1h")
    # More than the daemon looks at for one page, so the tag's first page is empty.
    q.batch(posts(url, 21_000, delay="1h"))
    for text, section in ("a+b&c=d#e", "By key"), (str(job), "By id"), ("rare", "By tag"):
        page.press("/", text, Keys.ENTER)
        page.find(f"[data-key='{section}']", "/needle")
        assert len(page.all("tbody tr")) == 1
    page.press("/", "nothing", Keys.ENTER)
    page.find(".empty", "No jobs match")
    page.go("#/jobs/99999")
    page.find(".empty", "There is no such job")

    page.go("#/jobs?state=pending&before=61")
    page.click(".more a", "Older")
    page.find("tbody tr", "/needle")
    assert [row.get_attribute("data-key") for row in page.all("tbody tr")] == [
        str(n) for n in range(10, 0, -1)]


def test_every_view_fits_a_phone_and_has_a_dark_form(q, page, serve):
    long = "x" * 200
    job = q.ended(q.post(f"{serve(reply(400, long * 9)).url}/{'a/' * 90}", "--idempotency-key",
                         long))["id"]
    background = "return getComputedStyle(document.body).backgroundColor"
    light = page.script(background)
    page.emulate(width=360, scheme="dark")
    assert page.script(background) != light
    for view in "#/", "#/dead", "#/jobs?state=dead", f"#/jobs/{job}", f"#/search?q={long}":
        page.go(view)
        page.find("tbody tr, pre.body")
        assert page.script("const root = document.documentElement;"
                           "return root.scrollWidth - root.clientWidth") == 0, view


def test_it_says_what_is_disconnected_and_recovers(q, console, page):
    q.stop()
    page.find("#trouble", "The daemon is not answering")
    page.find("main.stale")
    q.start()
    page.gone("#trouble .notice")
    console.stop()
    page.find("#trouble", "The console is not answering")
    again = Console(q, "--port", console.port)
    try:
        page.find("#trouble", "This page needs its token")
        page.open(again.url)
        page.gone("#trouble .notice")
        page.find("h1", "Delivering")
    finally:
        again.stop()


def test_the_token_leaves_the_address_and_stays_with_its_origin(q, console, page, serve):
    assert console.token not in page.driver.current_url
    page.driver.refresh()
    page.find("h1", "Delivering")
    loaded = page.script("return performance.getEntriesByType('resource').map((r) => r.name)")
    assert loaded and all(url.startswith(console.origin + "/") for url in loaded)

    neighbour = serve(reply(200, "<p>neighbour", {"Content-Type": "text/html"}))
    page.script("location = arguments[0]", neighbour.url)
    page.find("p", "neighbour")
    assert console.token not in str(neighbour.requests[0].header_list)
    assert "referer" not in neighbour.requests[0].headers
    outcome = page.driver.execute_async_script(
        """const [url, headers, done] = arguments;
        fetch(url, {method: "POST", headers}).then(() => done("sent"), () => done("refused"));""",
        console.origin + "/v1/pause", console.authorized)
    assert outcome == "refused" and not q.json("status")["paused"]
    assert all("CORS" in complaint for complaint in page.complaints())

    page.open(f"http://localhost:{console.port}/")
    page.find("#trouble", "This page needs its token")
    assert page.find("main").text == ""
