"""The web console, in headless Chromium."""
import os
import shutil
import signal

import pytest

from rig import network
from rig.cluster import Tail, needs_etcd, publishing
from rig.itch import adds, trades
from rig.waiting import wait_until
from rig.web import Api

webdriver = pytest.importorskip("selenium.webdriver")
Keys = webdriver.Keys

FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update", "--no-proxy-server",
         "--disable-dev-shm-usage", "--window-size=1400,1000"]
MARKUP = '<img src=x onerror="alert(1)">'


@pytest.fixture(scope="module")
def browser():
    chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (chromium and driver):
        pytest.skip("chromium and chromedriver are not on the PATH")
    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    for flag in FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    service = webdriver.chrome.service.Service(driver)
    with webdriver.Chrome(options=options, service=service) as started:
        yield started


class Page:
    def __init__(self, browser, api):
        self.browser = browser
        self.address = f"http://{api.address}/"
        self._token = api.token

    def open(self):
        self.browser.get(f"{self.address}#token={self._token}")

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def texts(self, selector):
        """Of what is visible, at one moment."""
        return self.browser.execute_script(
            "return [...document.querySelectorAll(arguments[0])]"
            ".filter(each => each.checkVisibility()).map(each => each.textContent)", selector)

    def wait_for(self, selector, words):
        wait_until(lambda: words in "\n".join(self.texts(selector)), f"'{words}' in {selector}")

    def type(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a")
        self.find(selector).send_keys(text)


@pytest.fixture
def api():
    return Api.new()


@pytest.fixture
def appliance(new_appliance, tmp_path, api):
    return new_appliance(api.table(tmp_path)).start()


@pytest.fixture
def page(browser, appliance, api):
    """Afterwards, no script may have failed, and nothing broken the content security policy."""
    yield Page(browser, api)
    browser.get("about:blank")
    assert [entry for entry in browser.get_log("browser")
            if entry["source"] != "network" or "404" in entry["message"].split()] == []


def test_it_asks_for_the_token_and_keeps_it_out_of_the_address(page, api):
    page.browser.get(page.address)
    page.type("#token", "wrong\n")
    page.wait_for("#sign-in-error", "The token is wrong")
    assert page.texts("#console") == []
    page.type("#token", api.token + "\n")
    page.wait_for("#verdict", "Nothing is being lost")
    page.find("#sign-out").click()
    wait_until(lambda: page.browser.execute_script("return sessionStorage.length") == 0, "the end")

    page.browser.get("about:blank")
    page.open()
    page.wait_for("#verdict", "Nothing is being lost")
    assert page.browser.current_url == page.address
    page.browser.refresh()
    page.wait_for("#graph", "There are none yet")
    fetched = page.browser.execute_script(
        "return performance.getEntriesByType('resource').map(each => each.name)")
    assert fetched and all(each.startswith(page.address) for each in fetched)


def test_a_revoked_token_leaves_nothing_in_the_page(page, appliance):
    appliance.add_feed().subscribe("secret", network.new_address())
    appliance.ctl("user", "add", "boss", "--role", "admin")
    page.browser.get(f"{page.address}#token={appliance.json('token', 'add', 'boss')['token']}")
    page.wait_for("#subscriptions", "secret")
    appliance.ctl("user", "rm", "boss")
    page.wait_for("#sign-in-error", "has been revoked")
    assert "secret" not in page.browser.page_source


def test_a_change_that_goes_unanswered_is_not_said_to_have_failed(page, appliance):
    appliance.add_feed().subscribe("desk", network.new_address())
    page.open()
    page.wait_for("#subscriptions", "desk")
    page.find("#subscriptions tr").click()
    page.browser.execute_script("""
        const real = fetch;
        window.fetch = async (path, options) => {
          const answer = await real(path, options);
          if (options.method === "PATCH") throw new TypeError("the answer is lost");
          return answer;
        };""")
    page.type("#filter", "shares == 3")
    wait_until(page.find("#apply").is_enabled, "the check")
    page.find("#apply").click()
    page.wait_for("#editor-note", "it may yet be applied")
    page.wait_for("#subscriptions", "shares == 3")


def test_troubles_come_first_and_lead_to_their_subscriptions(page, appliance, new_handler):
    feed = appliance.add_feed("--stale-after", "10m")
    appliance.ctl("derive", "blocks", "--from", "nasdaq", "--filter", "shares > 100")
    feed.subscribe("quick", new_handler().address)
    feed.subscribe("snail", new_handler().address, "--rate", 1, "--max-queue", 16)
    page.open()
    feed.play(trades(1, 200))
    page.wait_for("#verdict", "Slow subscribers")
    page.find("#troubles tr").click()
    wait_until(lambda: page.texts("#subscriptions td:first-child") == ["snail"], "the search")

    feed.next_number += 7
    feed.play(trades(201, 210))
    page.wait_for("#verdict", "Losing events")
    assert page.texts("#troubles tr:first-child td")[:4] == [
        "GAP", "nasdaq", "quick and 1 more", "7"]
    assert page.texts("#graph .name") == ["nasdaq", "blocks"]
    assert page.texts("#graph .gap .name") == ["nasdaq"]
    wait_until(lambda: "L" in page.find("#rate-chart path.first").get_attribute("d"), "a line")

    assert appliance.stop() == 0
    page.wait_for("#verdict", "No answer")
    assert page.find("#overview").get_attribute("class") == "outdated"


def test_a_filter_is_found_mended_previewed_and_applied(page, appliance, api):
    feed = appliance.add_feed()
    to = network.new_address()
    for number in range(60):
        api.json("/v1/subscriptions", {"name": f"desk{number:02}", "channel": "nasdaq", "to": to,
                                       "filter": f"shares == {1000 + number}"})
    page.open()
    page.wait_for("#subscriptions", "desk49")
    page.find("#next-page").click()
    wait_until(lambda: len(page.texts("#subscriptions tr")) == 10, "the second page")
    page.type("#search", "== 1007")
    wait_until(lambda: page.texts("#subscriptions td:first-child") == ["desk07"], "the search")
    page.find("#subscriptions tr").click()
    assert page.find("#filter").get_attribute("value") == "shares == 1007"

    page.type("#filter", "stock != 'é' &&\n stock != 'ü' && stok == 'A'")
    page.wait_for("#filter-error", "did you mean 'stock'")
    assert page.texts("#marks mark") == ["stok"] and not page.find("#apply").is_enabled()

    page.type("#filter", "stock == '<b>X</b>' && shares == 3")
    wait_until(lambda: feed.play(adds(1, 5, "<b>X</b>")) or page.texts("#events li"), "an event")
    assert all("shares=3 " in each and "<b>X</b>" in each for each in page.texts("#events li"))
    page.find("#apply").click()
    page.wait_for("#editor-note", "in force for desk07")
    assert api.json("/v1/subscriptions/desk07")["filter"] == "stock == '<b>X</b>' && shares == 3"

    page.type("#search", "<b>")
    page.wait_for("#subscriptions", "<b>X</b>")
    assert page.texts("#subscriptions b, #events b, #marks b") == []


def test_a_refused_overview_and_empty_pages_leave_the_search_working(page, appliance):
    appliance.add_feed().subscribe("desk", network.new_address())
    page.open()
    page.wait_for("#subscriptions", "desk")
    # A real empty page needs 100,000 subscriptions before it.
    page.browser.execute_script("""
        const [real, error] = [fetch, arguments[0]];
        window.fetch = async (path, options) => {
          if (path === "/v1/overview") return Response.json({error}, {status: 403});
          if (path.includes("after=&")) return Response.json({subscriptions: [], next: "a"});
          return real(path, options);
        };""", MARKUP)
    page.wait_for("#overview-error", f"Not allowed: {MARKUP}")
    assert page.texts("#overview") == []
    page.type("#search", "nobody")
    page.wait_for("#subscription-note", "none found")
    page.type("#search", "esk")
    page.wait_for("#subscriptions", "desk")


@needs_etcd
def test_a_cluster_shows_its_traffic_and_its_failures(browser, new_cluster, tmp_path):
    cluster = new_cluster()
    cluster.hosts["a"] = cluster.switch.add()
    api = Api(f"{cluster.hosts['a']}:8080", Api.new().token)
    cluster.prepare("a", api.table(tmp_path) + "plaintext = true\n")
    cluster.start_chain("abc")
    cluster.add_ticks("a", "--home", "a")
    Tail(cluster["c"])
    page = Page(browser, api)
    page.open()
    with publishing(cluster.at("a")):
        page.wait_for("#topology .flow.usual", "b to c")
        wait_until(lambda: "0" not in page.texts("#topology .flow text"), "the rates")
        assert page.texts("#topology .state") == ["leads 1", "up", "up"]
        cluster.signal("b", signal.SIGKILL)
        page.wait_for("#topology .flow.bypass", "a to c")
        page.wait_for("#timeline", "c gets ticks from a")
        page.wait_for("#timeline .outage", "b is down")
        assert page.texts("#topology .outage .name") == ["b"]
    browser.get("about:blank")
    assert [each for each in browser.get_log("browser") if each["source"] != "network"] == []
