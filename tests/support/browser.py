"""A headless Chromium, driven as a person would use it."""

import os
import shutil

from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException
from selenium.webdriver.chrome.service import Service
from selenium.webdriver.common.by import By
from selenium.webdriver.support.ui import WebDriverWait

from support.server import PATIENCE

CHROMIUM_FLAGS = [
    "--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
    "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
    "--no-proxy-server",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost",
]


class Browser:
    """Whatever looks for something on the page waits until it is there."""

    def __init__(self):
        chromium, driver = shutil.which("chromium"), shutil.which("chromedriver")
        assert chromium and driver, "install chromium and chromium-driver"
        options = webdriver.ChromeOptions()
        options.binary_location = chromium
        options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
        for flag in CHROMIUM_FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        self.driver = webdriver.Chrome(service=Service(driver), options=options)
        self.script = self.driver.execute_script

    def emulate(self, width=1280, height=800, scheme="light"):
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": width, "height": height, "deviceScaleFactor": 1, "mobile": False})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})

    def open(self, url):
        self.driver.get(url)

    def go(self, fragment):
        self.driver.execute_async_script(
            """const [fragment, done] = arguments;
            if (location.hash === fragment) return done();
            addEventListener("hashchange", () => done(), {once: true});
            location.hash = fragment;""", fragment)

    def until(self, condition, wanted="the condition"):
        wait = WebDriverWait(self.driver, PATIENCE, 0.05, [StaleElementReferenceException])
        try:
            return wait.until(lambda _: condition())
        except Exception as error:
            raise AssertionError(f"waited for {wanted} in:\n{self.find('body').text}") from error

    def all(self, selector):
        return self.driver.find_elements(By.CSS_SELECTOR, selector)

    def _having(self, selector, text):
        return next((element for element in self.all(selector) if text in element.text), None)

    def find(self, selector, text=""):
        return self.until(lambda: self._having(selector, text), f"{selector} with {text!r}")

    def gone(self, selector, text=""):
        self.until(lambda: not self._having(selector, text), f"no {selector} with {text!r}")

    def click(self, selector, text=""):
        self.find(selector, text).click()

    def click_in_row(self, row_text, button_text):
        row = self.find("tbody tr", row_text)
        row.find_element(By.XPATH, f".//button[text()='{button_text}']").click()

    def press(self, *keys):
        webdriver.ActionChains(self.driver).send_keys(*keys).perform()

    @property
    def focused(self):
        return self.driver.switch_to.active_element

    def complaints(self):
        """Script errors and breaches of the content security policy since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")
                if entry["level"] == "SEVERE" and entry["source"] != "network"]
